//! The declarations of a library's functions, constants and types. Each is rendered without its margin.

use askama::Template;

use super::cells::CellPart;
use super::docs::{self, Comment};
use super::literal::{expression, is_constant};
use super::method::Method;
use super::names::{Names, scalar_type, unused, verbatim};
use super::parameters::{Omitted, Parameter, Parameters};
use super::scope::Scope;
use crate::model::interface::{
    Callable, Class, Constant, Enumeration, ErrorType, ErrorVariant, Field, Notes, Record, Special,
    Value,
};

#[derive(Clone, Copy)]
pub(super) struct Items<'a> {
    pub(super) names: &'a Names<'a>,
    /// That of the library's class.
    pub(super) visibility: &'a str,
}

#[derive(Template)]
#[template(path = "csharp/wrapper/items/Constant.cs.j2", escape = "none")]
struct ConstantItem<'a> {
    items: Items<'a>,
    constant: &'a Constant,
}

#[derive(Template)]
#[template(path = "csharp/wrapper/items/Enum.cs.j2", escape = "none")]
struct EnumItem<'a> {
    items: Items<'a>,
    item: &'a Enumeration,
}

#[derive(Template)]
#[template(path = "csharp/wrapper/items/Class.cs.j2", escape = "none")]
struct ClassItem<'a> {
    items: Items<'a>,
    class: &'a Class,
}

#[derive(Template)]
#[template(path = "csharp/wrapper/items/Record.cs.j2", escape = "none")]
struct RecordItem<'a> {
    items: Items<'a>,
    record: &'a Record,
}

#[derive(Template)]
#[template(path = "csharp/wrapper/items/Error.cs.j2", escape = "none")]
struct ErrorItem<'a> {
    items: Items<'a>,
    error: &'a ErrorType,
}

impl Items<'_> {
    pub(super) fn method(
        &self,
        function: &Callable,
        class: Option<&Class>,
    ) -> askama::Result<String> {
        let scope = Scope {
            names: self.names,
            function,
            class,
        };
        Method { scope }.render()
    }

    pub(super) fn constant(&self, constant: &Constant) -> askama::Result<String> {
        ConstantItem {
            items: *self,
            constant,
        }
        .render()
    }

    pub(super) fn enumeration(&self, item: &Enumeration) -> askama::Result<String> {
        EnumItem { items: *self, item }.render()
    }

    pub(super) fn class(&self, class: &Class) -> askama::Result<String> {
        ClassItem {
            items: *self,
            class,
        }
        .render()
    }

    pub(super) fn record(&self, record: &Record) -> askama::Result<String> {
        RecordItem {
            items: *self,
            record,
        }
        .render()
    }

    pub(super) fn error(&self, error: &ErrorType) -> askama::Result<String> {
        ErrorItem {
            items: *self,
            error,
        }
        .render()
    }

    /// The doc comment and the attributes of the item with this name.
    fn notes(&self, notes: &Notes, name: &str) -> askama::Result<String> {
        summary(notes, name).with_attributes(self.names, notes)
    }

    fn visibility_of(&self, name: &str) -> &str {
        match self.names.is_library(name) {
            true => self.visibility,
            false => "public",
        }
    }

    /// The fields that have a tensor or an object anywhere in them.
    fn with_resources<'f>(&self, fields: &'f [Field]) -> Vec<&'f Field> {
        let cells = &self.names.interface.cells;
        Vec::from_iter(
            fields
                .iter()
                .filter(|it| cells[it.member.cell].has_resources),
        )
    }
}

impl ConstantItem<'_> {
    fn spelled_type(&self) -> String {
        match &self.constant.ty {
            Value::Scalar { name } => scalar_type(name).into(),
            Value::Enum { name } => self.items.names.type_reference(name),
            Value::Text => "string".into(),
            _ => unreachable!("other constants are refused"),
        }
    }
}

impl RecordItem<'_> {
    fn notes(&self) -> askama::Result<String> {
        let (names, record) = (self.items.names, self.record);
        let mut comment = summary(&record.notes, &record.name);
        for field in &record.fields {
            let first = field.notes.blocks.first();
            let text = first.map(|it| docs::inline(&it.spans)).unwrap_or_default();
            comment.add_parameter(&names.of_field(record, field), &text);
        }
        comment.with_attributes(names, &record.notes)
    }

    fn parameters(&self) -> askama::Result<String> {
        let names = self.items.names;
        let parameter = |field: &Field| {
            let default = field.default.as_ref();
            Ok(Parameter {
                ty: names.cell(&field.member.cell, CellPart::Type)?,
                name: names.of_field(self.record, field),
                omitted: default.map_or(Omitted::Never, |it| Omitted::of(names, &field.ty, it)),
            })
        };
        let all = self.record.fields.iter().map(parameter);
        Parameters::new(names, all.collect::<askama::Result<_>>()?).render()
    }
}

impl ErrorItem<'_> {
    /// A variant's class inherits the classes of the others, which a property may hide.
    fn is_variant(&self, name: &str) -> bool {
        let mut variants = self.error.variants.iter();
        variants.any(|it| self.items.names.of_variant(self.error, it) == name)
    }
}

fn summary(notes: &Notes, name: &str) -> Comment {
    Comment::of(notes, &format!("The library's `{name}`."))
}

/// The constructor's parameter for the exception that has the kind and the message.
fn failure_parameter(variant: &ErrorVariant) -> String {
    unused("failure", |name| {
        variant.fields.iter().any(|it| it.cased.camel == name)
    })
}
