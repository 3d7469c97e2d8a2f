//! A function's result: its Java type, the code that reads it, and the records of its tuples.

use askama::Template;

use super::holds;
use super::javadoc::javadoc;
use super::names::{self, Names};
use super::syntax::Code;
use crate::base::error::Result;
use crate::generate::backend::render;
use crate::model::Cased;
use crate::model::interface::{CType, Callable, Ownership, Reading, Scalar, Value};

const ORDINALS: [&str; 8] = [
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth",
];

/// A result, or an item of a tuple in one.
pub(super) struct Part<'a> {
    names: &'a Names<'a>,
    function: &'a Callable,
    ty: &'a Value,
    reading: &'a Reading,
    /// What its record is called, if it is a tuple.
    stem: String,
}

#[derive(Template)]
#[template(path = "java/wrapper/Record.java.j2", escape = "none")]
struct Record {
    doc: String,
    declaration: String,
    /// The statements that close what it owns.
    closing: Vec<String>,
}

impl<'a> Part<'a> {
    pub(super) fn whole(names: &'a Names<'a>, function: &'a Callable) -> Option<Self> {
        Some(Self {
            names,
            function,
            ty: function.returns.as_ref()?,
            reading: function.c.reading.as_ref()?,
            stem: format!("{}Result", function.cased.pascal),
        })
    }

    /// The content of an option, or the items of a tuple.
    fn parts(&self) -> Vec<Self> {
        let part = |ty, reading, suffix: &str| Self {
            ty,
            reading,
            stem: format!("{}{suffix}", self.stem),
            ..*self
        };
        match (self.ty, self.reading) {
            (Value::Optional { of }, Reading::Optional { of: reading, .. }) => {
                vec![part(of, reading, "")]
            }
            (Value::Tuple { items }, Reading::Tuple { items: readings }) => (items.iter())
                .zip(readings)
                .enumerate()
                .map(|(at, (ty, reading))| part(ty, reading, &Cased::new(&component(at)).pascal))
                .collect(),
            _ => Vec::new(),
        }
    }

    pub(super) fn java_type(&self) -> String {
        match self.ty {
            Value::Scalar { name } => names::primitive(*name).into(),
            Value::Text => "String".into(),
            Value::Tensor(_) => "Tensor".into(),
            Value::Enum { name } | Value::Handle { name, .. } => self.names.of_type(name).into(),
            Value::Tuple { .. } => self.names.unused(&self.stem),
            Value::Optional { of } => match (optional_class(of), &**of) {
                ("Optional", Value::Scalar { name }) => {
                    format!("Optional<{}>", names::boxed(*name))
                }
                ("Optional", _) => format!("Optional<{}>", self.parts()[0].java_type()),
                (class, _) => class.into(),
            },
        }
    }

    /// For a tag.
    pub(super) fn describe(&self) -> String {
        match self.ty {
            Value::Scalar {
                name: Scalar::U64 | Scalar::Usize,
            } => "the bits of an unsigned number".into(),
            Value::Scalar { name: Scalar::Bool } => "true or false".into(),
            Value::Scalar { .. } => "a number".into(),
            Value::Text => "text".into(),
            Value::Enum { .. } => "a constant".into(),
            Value::Tensor(_) => "a tensor, which the caller should close".into(),
            Value::Handle { .. } => "an object, which the caller should close".into(),
            Value::Tuple { .. } if self.owns() => "a record, which the caller should close".into(),
            Value::Tuple { .. } => "a record".into(),
            Value::Optional { .. } => format!("nothing, or {}", self.parts()[0].describe()),
        }
    }

    /// An expression over the locals `call` and `result`.
    pub(super) fn read(&self) -> Code {
        let (&Reading::Field { index } | &Reading::Optional { index, .. }) = self.reading else {
            let items = self.parts();
            return Code::call(
                format!("new {}", self.java_type()),
                items.iter().map(Self::read),
            );
        };
        let field = self.field(index);
        match self.ty {
            Value::Scalar { name: Scalar::U8 } => Code::call("Byte.toUnsignedInt", [field]),
            Value::Scalar { name: Scalar::U16 } => format!("(int) {field}").into(),
            Value::Scalar { name: Scalar::U32 } => Code::call("Integer.toUnsignedLong", [field]),
            Value::Scalar { .. } | Value::Tuple { .. } => field.into(),
            Value::Enum { .. } if self.function.c.plain.is_some() => {
                let lookup = format!("{}::fromValue", self.java_type());
                Code::call("call.parts().constant", [field, lookup])
            }
            Value::Enum { .. } => Code::call(format!("{}.fromValue", self.java_type()), [field]),
            Value::Tensor(_) => match &self.function.c.fields[index].ty {
                CType::PlainTensor(tensor) => {
                    let is_lent = tensor.ownership == Ownership::Lent;
                    let verb = if is_lent { "copy" } else { "take" };
                    let head = format!("Downcall.{}.{verb}", names::declared(false, index));
                    let taken = Code::call(head, ["call.parts()".into(), field]);
                    holds::by_field(self.function, index, taken)
                }
                _ => Code::call("call.parts().takeTensor", [field]),
            },
            Value::Text if self.function.c.fields[index].ty == (CType::Text { owned: false }) => {
                Code::call("call.parts().copyText", [field])
            }
            Value::Text => {
                let release = format!("{}.RELEASE_TEXT", self.names.native);
                Code::call("call.parts().takeText", [field, release])
            }
            Value::Handle { .. } => Code::call(format!("new {}", self.java_type()), self.handle()),
            Value::Optional { of } => {
                let class = optional_class(of);
                let is_present = match self.function.c.fields[index].ty.is_pointer() {
                    true => format!("{field}.address() != 0"),
                    false => field,
                };
                // What cannot be taken over is null until closing the call throws.
                let may_fail = matches!(**of, Value::Text | Value::Tensor(_));
                let make = if may_fail { "ofNullable" } else { "of" };
                let some = Code::call(format!("{class}.{make}"), [self.parts()[0].read()]);
                Code::Choice(is_present, [some, format!("{class}.empty()").into()].into())
            }
        }
    }

    /// The expression for an object's `NativeHandle`, if it is an object.
    pub(super) fn handle(&self) -> Option<Code> {
        let (Value::Handle { name, .. }, Reading::Field { index }) = (self.ty, self.reading) else {
            return None;
        };
        let release = format!("{}.{}", self.names.native, names::release_of(name));
        let taken = Code::call("call.parts().takeHandle", [self.field(*index), release]);
        Some(holds::by_field(self.function, *index, taken))
    }

    fn field(&self, index: usize) -> String {
        let field = &self.function.c.fields[index];
        let layout = names::layout_of(&field.ty);
        format!("result.get({layout}, {})", field.offset)
    }

    /// The declarations of the records in it, the outermost first.
    pub(super) fn records(&self, method: &str) -> Result<Vec<String>> {
        let mut records = Vec::new();
        if matches!(self.ty, Value::Tuple { .. }) {
            records.push(render(&self.record(method))?.trim_end().into());
        }
        for part in self.parts() {
            records.extend(part.records(method)?);
        }
        Ok(records)
    }

    fn record(&self, method: &str) -> Record {
        let parts = self.parts();
        let components = || (parts.iter().enumerate()).map(|(at, part)| (component(at), part));
        let tags = components().map(|(name, part)| (format!("@param {name}"), part.describe()));
        let owned = components().filter(|(_, part)| part.owns());
        let closing = Vec::from_iter(owned.map(|(name, part)| match part.ty {
            Value::Optional { .. } => {
                format!("{name}.ifPresent({}::close);", part.parts()[0].java_type())
            }
            _ => format!("{name}.close();"),
        }));
        let ending = match closing.is_empty() {
            true => " {}",
            false => " implements AutoCloseable {",
        };
        let declared = components().map(|(name, part)| format!("{} {name}", part.java_type()));
        let summary = format!("Values that `{method}` returns.");
        Record {
            doc: javadoc(&summary, "", &Vec::from_iter(tags), 2),
            declaration: Code::call(format!("public record {}", self.java_type()), declared)
                .lines(2, ending),
            closing,
        }
    }

    fn owns(&self) -> bool {
        matches!(self.ty, Value::Tensor(_) | Value::Handle { .. })
            || self.parts().iter().any(Self::owns)
    }
}

fn component(index: usize) -> String {
    (ORDINALS.get(index)).map_or_else(|| format!("item{}", index + 1), |it| (*it).into())
}

fn optional_class(of: &Value) -> &'static str {
    let Value::Scalar { name } = of else {
        return "Optional";
    };
    match names::primitive(*name) {
        "int" => "OptionalInt",
        "long" => "OptionalLong",
        "double" => "OptionalDouble",
        _ => "Optional",
    }
}
