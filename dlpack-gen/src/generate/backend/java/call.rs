//! The body of the method that calls a function, which spells the function's plan.

use askama::Template;

use super::converter::{Argument, Field};
use super::names::Names;
use super::number::Number;
use super::result::Part;
use crate::model::interface::{
    Callable, CallableKind, Converter, Holder, Passed, Plan, Report, Return, Sign, Step,
};

#[derive(Template)]
#[template(path = "java/wrapper/Call.java.j2", escape = "none")]
pub(super) struct Call<'a> {
    pub(super) names: &'a Names<'a>,
    plan: &'a Plan,
    pub(super) symbol: &'a str,
    pub(super) is_constructor: bool,
    pub(super) arguments: Vec<Argument<'a>>,
    fields: Vec<Field<'a>>,
    /// Those of the plan's `call` step. Java needs their layouts to bind the function.
    c_arguments: &'a [Passed],
    /// None for `void`.
    returned: Option<Returned>,
    pub(super) result: Option<Part<'a>>,
}

/// The type of a C result.
struct Returned {
    carrier: String,
    layout: String,
    /// The method that reads an unsigned status.
    widen: Option<&'static str>,
}

impl<'a> Call<'a> {
    pub(super) fn new(names: &'a Names<'a>, function: &'a Callable) -> Self {
        let plan = &function.plan;
        let arguments = plan.inputs.iter();
        let fields = Vec::from_iter(plan.outputs.iter().map(|it| Field::new(names, it)));
        let (mut c_arguments, mut returned, mut result) = (&[][..], None, None);
        let mut bound = "";
        for step in &plan.steps {
            if let Step::Bind { symbol, .. } = step {
                bound = symbol;
            } else if let Step::Call {
                arguments, returns, ..
            } = step
            {
                c_arguments = arguments;
                returned = Returned::new(returns, &fields);
            } else if let Step::Return { reading } = step {
                let record = [&function.cased.pascal, "Result"].concat();
                result = Some(Part::new(names, &fields, reading, &record));
            }
        }
        Self {
            names,
            plan,
            symbol: bound,
            is_constructor: function.kind == CallableKind::Constructor,
            arguments: Vec::from_iter(arguments.map(|it| Argument::new(names, function, it))),
            fields,
            c_arguments,
            returned,
            result,
        }
    }

    fn argument(&self, index: &usize) -> &Argument<'a> {
        &self.arguments[*index]
    }

    fn field(&self, index: &usize) -> &Field<'a> {
        &self.fields[*index]
    }

    /// The declarations that converters need in the class `Downcall`.
    fn constants(&self) -> Vec<String> {
        let of_arguments = self.arguments.iter().filter_map(Argument::constant);
        Vec::from_iter(of_arguments.chain(self.fields.iter().filter_map(Field::constant)))
    }

    fn needs_guard(&self) -> bool {
        self.arguments.iter().any(Argument::hides_tensors)
    }

    fn returns_boolean(&self) -> bool {
        (self.returned.as_ref()).is_some_and(|it| it.carrier == "boolean")
    }

    fn widen_status(&self) -> Option<&'static str> {
        self.returned.as_ref()?.widen
    }
}

impl Returned {
    fn new(returns: &Return, fields: &[Field<'_>]) -> Option<Self> {
        match returns {
            Return::Void => None,
            Return::Status { ty } => {
                let number = Number::of(ty);
                Some(Self {
                    carrier: number.carrier.into(),
                    layout: number.layout(),
                    widen: number.widen,
                })
            }
            Return::Field => Some(Self {
                carrier: fields[0].carrier(),
                layout: fields[0].layout(),
                widen: None,
            }),
        }
    }
}
