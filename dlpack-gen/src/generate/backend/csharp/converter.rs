//! What a wrapper asks of the converter of a kind of type.
//!
//! The converters are in `templates/csharp/wrapper/converters`, one for each kind.

use askama::Template;

use super::cells::CellPart;
use super::names::{c_scalar_type, scalar_type};
use super::scope::Scope;
use crate::model::interface::{
    Access, Converter, Elements, Input, Output, Scalar, TensorType, Value,
};

/// A piece of C# about an argument. A converter leaves empty those that its kind does not need.
#[derive(Clone, Copy)]
pub(super) enum InputPart {
    /// The parameter's type, with any modifier.
    Type,
    /// What stands for no value, if the parameter may be left out.
    Absent,
    /// What the type leaves unsaid, as plain text for the doc comment.
    Doc,
    /// The blittable type that the library takes.
    CType,
    /// A field of the class of native methods, for what all calls share.
    StaticField,
    /// The head of a `fixed` statement around the whole call.
    Pin,
    /// The statements of a `check` or `lend` step. For an input in a `hold` step, they declare a
    /// `NativeHold` in the local with the suffix `Hold`.
    Prepare,
    /// The statements of a `give` step.
    Give,
    /// The expression that the library gets.
    Pass,
    /// The statements of a `release` step, unless a `using` does it.
    Release,
}

/// A piece of C# about a field of the result.
#[derive(Clone, Copy)]
pub(super) enum OutputPart {
    /// The type of the taken value.
    Type,
    /// The blittable type that the library fills in.
    CType,
    /// A field of the class of native methods, for what all calls share.
    StaticField,
    /// The expression of the `NativeRoom` that a `reserve` step makes.
    Reserve,
    /// The expression of a `take` step. To refuse the value, it releases it and throws.
    Take,
    /// The statements that release a taken value, which may be null, because another was refused.
    Discard,
}

#[derive(Clone, Copy)]
enum Part<'a> {
    Input(&'a Input, InputPart),
    Output(&'a Output, OutputPart),
}

impl Part<'_> {
    fn converter(&self) -> &Converter {
        match self {
            Self::Input(input, _) => &input.converter,
            Self::Output(output, _) => &output.converter,
        }
    }
}

#[derive(Template)]
#[template(path = "csharp/wrapper/Converter.cs.j2", escape = "none")]
struct Conversion<'a> {
    scope: Scope<'a>,
    part: Part<'a>,
}

impl Scope<'_> {
    pub(super) fn input(&self, input: &Input, part: InputPart) -> askama::Result<String> {
        self.convert(Part::Input(input, part))
    }

    pub(super) fn output(&self, output: &Output, part: OutputPart) -> askama::Result<String> {
        self.convert(Part::Output(output, part))
    }

    fn convert(&self, part: Part<'_>) -> askama::Result<String> {
        let text = Conversion { scope: *self, part }.render()?;
        Ok(text.trim().into())
    }

    /// The type of the local that gets all outputs. A single one needs no struct around it.
    pub(super) fn outputs_type(&self) -> askama::Result<String> {
        if let [only] = self.outputs() {
            return self.output(only, OutputPart::CType);
        }
        let name = self.names.of_result_struct(self.function);
        Ok(format!("{}.{name}", self.names.native))
    }

    /// The declarations that the function's converters add to the class of native methods.
    pub(super) fn static_fields(&self) -> askama::Result<Vec<String>> {
        let inputs = (self.inputs().iter()).map(|it| self.input(it, InputPart::StaticField));
        let outputs = (self.outputs().iter()).map(|it| self.output(it, OutputPart::StaticField));
        non_empty(inputs.chain(outputs))
    }
}

/// Whether an output's `take` needs a `NativeReader` in a local, which then knows each object in it.
pub(super) fn has_reader(output: &Output) -> bool {
    match &output.converter {
        Converter::Compound { .. } => output.needs_check,
        Converter::Inline { .. } => true,
        Converter::Array(array) => matches!(array.of, Elements::List { .. }),
        Converter::Number { .. } | Converter::Enum { .. } | Converter::Address => false,
        Converter::Text { .. } | Converter::Tensor { .. } | Converter::Object { .. } => false,
        Converter::Stream | Converter::Callback { .. } => false,
    }
}

/// The parts for which a converter had something to say.
pub(super) fn non_empty(
    parts: impl Iterator<Item = askama::Result<String>>,
) -> askama::Result<Vec<String>> {
    let mut parts: Vec<_> = parts.collect::<askama::Result<_>>()?;
    parts.retain(|it| !it.is_empty());
    Ok(parts)
}

/// For a doc comment that says in its own words what the library does with the tensor.
fn without_access(tensor: &TensorType) -> TensorType {
    TensorType {
        access: Access::Read,
        ..tensor.clone()
    }
}
