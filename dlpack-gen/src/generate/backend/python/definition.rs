//! The `def` that users call, and the overloads that give its results their types.

use askama::Template;

use super::arrays::{Arrays, Leader, leader_of};
use super::converter::takes_sequences;
use super::docstring::{self, LINE_WIDTH};
use super::names::{Scope, identifier};
use super::value::{Part, string_literal};
use crate::generate::backend::clash::escaped;
use crate::model::interface::{Callable, CallableKind, Input, Special, Value};

/// Built-in names that no function may take. Annotations reach the others by their module if need be.
const USED: &str = "annotations bool float int staticmethod str tuple";

#[derive(Template)]
#[template(path = "python/definition.py.j2", escape = "none")]
pub(super) struct Definition<'a> {
    scope: &'a Scope<'a>,
    function: &'a Callable,
    is_in_class: bool,
    is_overload: bool,
    arrays: Arrays,
}

/// What callers call a function.
pub(super) fn name_of(function: &Callable, is_in_class: bool) -> String {
    match (
        function.kind,
        function.special,
        function.cased.snake.as_str(),
    ) {
        (CallableKind::Constructor, ..) => "__init__".into(),
        (_, Some(Special::Len), _) => "__len__".into(),
        (_, Some(Special::Display), _) => "__repr__".into(),
        (.., "close") if is_in_class => "close_".into(),
        (.., name) => escaped(&identifier(name), USED),
    }
}

impl<'a> Definition<'a> {
    /// The function's overloads, if it needs any, and then the function.
    pub(super) fn all(
        scope: &'a Scope<'a>,
        function: &'a Callable,
        is_in_class: bool,
    ) -> Vec<Self> {
        let definition = |is_overload, arrays| Self {
            scope,
            function,
            is_in_class,
            is_overload,
            arrays,
        };
        let leader = match leader_of(scope.interface, function) {
            Leader::None => return vec![definition(false, Arrays::Other)],
            Leader::Nested => return vec![definition(false, Arrays::Any)],
            Leader::Parameter(index) => index,
        };
        let mut all = vec![
            definition(true, Arrays::Numpy),
            definition(true, Arrays::Same),
            definition(true, Arrays::Other),
        ];
        if function.plan.inputs[leader].is_optional {
            all.push(definition(true, Arrays::Absent));
        }
        all.push(definition(false, Arrays::Any));
        all
    }

    fn name(&self) -> String {
        name_of(self.function, self.is_in_class)
    }

    fn margin(&self) -> &str {
        if self.is_in_class { "    " } else { "" }
    }

    fn parameter_name(&self, input: &Input) -> String {
        identifier(&self.function.parameters[input.index].cased.snake)
    }

    /// Those that callers pass.
    fn parameters(&self) -> Vec<&Input> {
        let inputs = self.function.plan.inputs.iter();
        Vec::from_iter(inputs.filter(|it| !it.is_receiver && !it.is_stream()))
    }

    /// Whether this overload is for one kind of array as that input, so that `None` is not in it.
    fn is_narrowed(&self, input: &Input) -> bool {
        self.is_leader(input) && self.arrays != Arrays::Absent
    }

    /// Whether this is an overload, and the results follow that input.
    fn is_leader(&self, input: &Input) -> bool {
        self.is_overload
            && leader_of(self.scope.interface, self.function) == Leader::Parameter(input.index)
    }

    fn parameter_type(&self, input: &Input) -> String {
        let ty = &self.function.parameters[input.index].ty;
        match self.is_leader(input) {
            true if self.arrays == Arrays::Absent => "None".into(),
            true => self
                .scope
                .spell(ty.required(), Part::ArgumentType, self.arrays),
            false if takes_sequences(&self.function.plan, input) => {
                let ty = self.scope.spell(ty, Part::ArgumentType, Arrays::Any);
                format!("_types.SequenceOf[float] | {ty}")
            }
            false => self.scope.spell(ty, Part::ArgumentType, Arrays::Any),
        }
    }

    /// It has one only if all later parameters do too.
    fn default_of(&self, input: &Input) -> Option<String> {
        let parameter = |input: &Input| &self.function.parameters[input.index];
        let has_default = |it: &Input| {
            parameter(it).default.is_some() || (it.is_optional && !self.is_narrowed(it))
        };
        let mut rest = (self.parameters().into_iter()).filter(|it| it.index >= input.index);
        let given = parameter(input).default.as_ref();
        let literal = || {
            given.map_or("None".into(), |it| {
                self.scope.literal(&parameter(input).ty, it)
            })
        };
        let is_setter = self.function.special == Some(Special::Setter);
        (rest.all(has_default) && !is_setter).then(literal)
    }

    fn parameter(&self, input: &Input) -> String {
        let default = self
            .default_of(input)
            .map_or(String::new(), |it| format!(" = {it}"));
        format!(
            "{}: {}{default}",
            self.parameter_name(input),
            self.parameter_type(input)
        )
    }

    /// A constructor has none.
    fn result(&self) -> Option<&Value> {
        (self.function.returns.as_ref()).filter(|_| self.function.kind != CallableKind::Constructor)
    }

    fn result_type(&self) -> String {
        (self.result()).map_or("None".into(), |it| {
            self.scope.spell(it, Part::ResultType, self.arrays)
        })
    }

    /// Whether a formatter would break a type over lines. Ours stay on one, however long that is.
    fn is_long(&self) -> bool {
        const PUNCTUATION: usize = "    def (self) -> : ...".len();
        let parameters = self.parameters();
        let name = if parameters.is_empty() {
            self.name().len()
        } else {
            0
        };
        let longest = parameters.iter().map(|it| self.parameter(it).len()).max();
        longest.unwrap_or(0).max(name + self.result_type().len()) + PUNCTUATION > LINE_WIDTH
    }

    fn docstring(&self) -> Option<String> {
        docstring::of_function(self.function, self.margin().len() + 4)
    }
}
