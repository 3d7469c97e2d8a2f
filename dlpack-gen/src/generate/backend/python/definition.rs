//! The `def` that users call, and the overloads that give its results their types.

use askama::Template;

use super::arrays::{Arrays, leader_of, result_dtypes};
use super::converter::{Part, Spelling};
use super::doc;
use super::names::identifier;
use crate::generate::backend::clash::escaped;
use crate::model::interface::{
    Access, Callable, CallableKind, Converter, Input, Interface, Reading, Step, TensorType, Value,
};

/// The names that the module's annotations and decorators use. No function may hide one.
const USED: &str = "annotations bool float int staticmethod str tuple";

#[derive(Template)]
#[template(path = "python/definition.py.j2", escape = "none")]
pub(super) struct Definition<'a> {
    interface: &'a Interface,
    function: &'a Callable,
    is_in_class: bool,
    is_overload: bool,
    arrays: Arrays,
}

/// The annotation of a result, or of a part of one.
#[derive(Template)]
#[template(path = "python/result-type.py.j2", escape = "none")]
struct ResultType<'a> {
    definition: &'a Definition<'a>,
    reading: &'a Reading,
}

impl<'a> Definition<'a> {
    /// The function's overloads, if it needs any, and then the function.
    pub(super) fn all(
        interface: &'a Interface,
        function: &'a Callable,
        is_in_class: bool,
    ) -> Vec<Self> {
        let definition = |is_overload, arrays| Self {
            interface,
            function,
            is_in_class,
            is_overload,
            arrays,
        };
        let Some(leader) = leader_of(interface, function) else {
            return vec![definition(false, Arrays::Other)];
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
        let name = &self.function.cased.snake;
        match self.function.kind {
            CallableKind::Constructor => "__init__".into(),
            CallableKind::Function | CallableKind::Method => match name.as_str() {
                "close" if self.is_in_class => "close_".into(),
                name => escaped(&identifier(name), USED),
            },
        }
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
        self.is_overload && leader_of(self.interface, self.function) == Some(input.index)
    }

    fn parameter_type(&self, input: &Input) -> String {
        let spelling = Spelling::of_input(self.interface, self.function, input);
        if self.is_leader(input) {
            return (spelling.for_arrays(self.arrays, None)).part(Part::ArgumentType);
        }
        spelling.part(Part::ArgumentType) + if input.is_optional { " | None" } else { "" }
    }

    /// Whether callers may leave it out, which needs all later ones to be optional too.
    fn has_default(&self, input: &Input) -> bool {
        let mut rest = (self.parameters().into_iter()).filter(|it| it.index >= input.index);
        rest.all(|it| it.is_optional && !self.is_narrowed(it))
    }

    fn result_type(&self) -> Option<ResultType<'_>> {
        let Some(Step::Return { reading }) = self.function.plan.steps.last() else {
            return None;
        };
        (self.function.kind != CallableKind::Constructor).then_some(ResultType {
            definition: self,
            reading,
        })
    }

    fn docstring(&self) -> Option<String> {
        let text = function_doc(self.function);
        (!text.is_empty()).then(|| doc(&text, self.margin().len() + 4))
    }
}

impl<'a> ResultType<'a> {
    fn of(&self, reading: &'a Reading) -> Self {
        Self { reading, ..*self }
    }

    fn output_type(&self, index: &usize) -> String {
        let Definition {
            interface,
            function,
            arrays,
            ..
        } = self.definition;
        let outputs = &function.plan.outputs;
        let earlier = outputs[..*index].iter();
        let tensors = earlier.filter(|it| matches!(it.converter, Converter::Tensor { .. }));
        let dtype = result_dtypes(function).get(tensors.count()).copied();
        let spelling = Spelling::of_output(interface, &outputs[*index]);
        (spelling.for_arrays(*arrays, dtype.flatten())).part(Part::ResultType)
    }
}

/// The function's doc, and what the annotations leave unsaid of its tensors.
fn function_doc(function: &Callable) -> String {
    let notes = function.arguments().iter().filter_map(|it| {
        let Value::Tensor(tensor) = it.ty.required() else {
            return None;
        };
        // The caller's own object stays usable, so the owner does not change here.
        let note = match tensor.access {
            Access::Own => {
                let lent = TensorType {
                    access: Access::Read,
                    ..tensor.clone()
                };
                format!("{lent} The library may keep it, with no copy.")
            }
            _ => tensor.to_string(),
        };
        Some(format!("\n:param {}: {note}", identifier(&it.cased.snake)))
    });
    format!("{}\n{}", function.doc, String::from_iter(notes))
        .trim()
        .into()
}
