//! The body of the method that calls a function, which spells the function's plan.

use askama::Template;

use super::converter::{Argument, Field};
use super::names::Names;
use super::number::Number;
use super::result::Part;
use crate::model::interface::{
    Callable, CallableKind, Converter, Extent, FieldAccess, Form, Holder, Message, Passed, Plan,
    Report, Return, Sign, Step,
};

#[derive(Template)]
#[template(path = "java/wrapper/Call.java.j2", escape = "none")]
pub(super) struct Call<'a> {
    pub(super) names: &'a Names<'a>,
    plan: &'a Plan,
    /// None for a field's accessor or setter.
    pub(super) symbol: Option<&'a str>,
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
        let fields = Vec::from_iter(
            plan.outputs
                .iter()
                .map(|it| Field::new(names, function, it)),
        );
        let (mut c_arguments, mut returned, mut result) = (&[][..], None, None);
        let mut bound = None;
        for step in &plan.steps {
            if let Step::Bind { symbol, .. } = step {
                bound = Some(symbol.as_str());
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

    /// Whether there are outputs, and they need their memory from this step on.
    fn is_first_use_of_outputs(&self, step: &Step) -> bool {
        let first = self.plan.steps.iter().find(|step| {
            matches!(
                step,
                Step::Measure(_)
                    | Step::Store { .. }
                    | Step::Reserve { .. }
                    | Step::Call { .. }
                    | Step::GetField(_)
            )
        });
        !self.fields.is_empty() && first == Some(step)
    }

    fn zeroes_outputs(&self) -> bool {
        let mut steps = self.plan.steps.iter();
        steps.any(|it| {
            matches!(
                it,
                Step::Call {
                    zeroes_outputs: true,
                    ..
                }
            )
        })
    }

    fn size_of(&self, field: &FieldAccess) -> u64 {
        let cells = &self.names.interface.cells;
        let Form::Tuple { items } = &cells[field.cell].form else {
            unreachable!("the layout of a handle's struct is a tuple");
        };
        cells[items[field.member].cell].size
    }

    pub(super) fn takes_receiver_over(&self) -> bool {
        let mut receiver = self.plan.inputs.iter().filter(|it| it.is_receiver);
        receiver.any(|it| matches!(it.converter, Converter::Object { is_given: true, .. }))
    }

    /// The method of `NativeCall` that keeps hidden arenas open around the downcall, if there are any.
    fn guard(&self) -> Option<&'static str> {
        let is_needed = self.arguments.iter().any(Argument::hides_arenas);
        is_needed.then(|| match self.returned.is_none() || self.returns("int") {
            true => "guarded",
            false => "guardedValue",
        })
    }

    fn returns(&self, carrier: &str) -> bool {
        (self.returned.as_ref()).is_some_and(|it| it.carrier == carrier)
    }

    fn returns_struct(&self) -> bool {
        self.returns("MemorySegment")
            && matches!(self.fields[0].output.converter, Converter::Inline { .. })
    }

    /// The expression for a failure's text, unless `NativeFunction.failure` asks for that itself.
    fn message_text(&self, message: Option<&Message>) -> Option<String> {
        let message = message?;
        match &message.object {
            Some(index) => Some(format!(
                "Downcall.MESSAGE.textOf({})",
                self.argument(index).local
            )),
            None => (message.out_pointers > 0).then(|| "Downcall.MESSAGE.storedText(call)".into()),
        }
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
