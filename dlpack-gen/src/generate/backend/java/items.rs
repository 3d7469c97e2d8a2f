//! The classes of records, tuples and errors, and the interfaces of callbacks.

use std::collections::HashSet;

use askama::Template;

use super::cell::Cell;
use super::javadoc::{Doc, flattened, spans};
use super::literal;
use super::names::{self, Names, TupleNames, component_name};
use crate::base::text::code_words;
use crate::model::interface::{self, Direction, ErrorType, ErrorVariant, Field, Form, Span, Value};

#[derive(Template)]
#[template(path = "java/wrapper/Record.java.j2", escape = "none")]
pub(super) struct Record<'a> {
    names: &'a Names<'a>,
    pub(super) name: &'a str,
    item: &'a interface::Record,
    components: Vec<Component<'a>>,
}

/// A field of a record or of an error.
struct Component<'a> {
    field: &'a Field,
    cell: Cell<'a>,
    name: String,
    java_type: String,
    default: Option<String>,
}

#[derive(Template)]
#[template(path = "java/wrapper/Tuple.java.j2", escape = "none", blocks = ["record", "interface"])]
pub(super) struct Tuple<'a> {
    pub(super) names: &'a Names<'a>,
    pub(super) tuple: &'a TupleNames,
    pub(super) length: usize,
}

#[derive(Template)]
#[template(path = "java/wrapper/Error.java.j2", escape = "none")]
pub(super) struct ErrorClass<'a> {
    names: &'a Names<'a>,
    pub(super) name: &'a str,
    item: &'a ErrorType,
    pub(super) variants: Vec<Variant<'a>>,
}

pub(super) struct Variant<'a> {
    pub(super) name: String,
    pub(super) item: &'a ErrorVariant,
    components: Vec<Component<'a>>,
}

/// The functional interface of one parameter.
#[derive(Template)]
#[template(path = "java/wrapper/Callback.java.j2", escape = "none")]
pub(super) struct Callback<'a> {
    pub(super) names: &'a Names<'a>,
    pub(super) name: &'a str,
    pub(super) method: &'a str,
    pub(super) parameter: &'a str,
    pub(super) parameters: Vec<Cell<'a>>,
    pub(super) result: Option<Cell<'a>>,
}

impl<'a> Component<'a> {
    fn new(names: &'a Names<'a>, field: &'a Field, name: String, direction: Direction) -> Self {
        let cell = names.cell(&field.member.cell);
        let default = field.default.as_ref();
        Self {
            field,
            cell,
            name,
            java_type: cell.java_type(direction),
            default: default.map(|it| literal::expression(names, &field.ty, it)),
        }
    }

    /// For a tag.
    fn doc(&self) -> Vec<Span> {
        match flattened(&self.field.notes) {
            empty if empty.is_empty() => spans(&self.cell.noun()),
            written => written,
        }
    }

    fn accessor_doc(&self) -> Doc {
        Doc::named(&self.field.notes, &self.field.name).tag("@return", &spans(&self.cell.noun()))
    }

    fn is_serializable(&self) -> bool {
        use Value::{Array, Blob, Enum, Scalar, Text};
        matches!(
            self.field.ty.required(),
            Scalar { .. } | Enum { .. } | Text | Blob | Array { .. }
        )
    }

    /// Whether a record's accessor has to be declared, to carry a mark.
    fn is_marked(&self) -> bool {
        self.field.notes.deprecated.is_some() || self.field.notes.is_hidden
    }
}

impl<'a> Record<'a> {
    pub(super) fn new(names: &'a Names<'a>, item: &'a interface::Record) -> Self {
        // One that callers can get has a `Tensor`, where the others take any `TensorLike`.
        let direction = match names.cell(&item.cell).model.comes_out {
            true => Direction::Out,
            false => Direction::In,
        };
        let component = |it: &'a Field| Component::new(names, it, names::component(it), direction);
        Self {
            names,
            name: names.of_type(&item.name),
            item,
            components: item.fields.iter().map(component).collect(),
        }
    }

    fn doc(&self) -> Doc {
        let doc = Doc::named(&self.item.notes, &self.item.name);
        with_parameters(doc, &self.components)
    }

    fn required(&self) -> Vec<&Component<'a>> {
        Vec::from_iter(self.components.iter().filter(|it| it.default.is_none()))
    }

    fn short_constructor_doc(&self) -> Doc {
        let doc = Doc::new("Gives each component that has a default its default.");
        with_parameters(doc, self.required())
    }

    fn wither_doc(&self, component: &Component<'_>) -> Doc {
        let mut notes = component.field.notes.clone();
        notes.blocks.clear();
        let summary = format!("Returns a copy with another `{}`.", component.name);
        with_parameters(Doc::of(&notes, &summary), [component]).tag("@return", &spans("the copy"))
    }

    fn component_names(&self) -> Vec<&str> {
        Vec::from_iter(self.components.iter().map(|it| &*it.name))
    }

    fn has_arrays(&self) -> bool {
        self.components.iter().any(|it| it.cell.has_array())
    }
}

fn with_parameters<'a>(doc: Doc, components: impl IntoIterator<Item = &'a Component<'a>>) -> Doc {
    let add = |doc: Doc, it: &Component<'_>| doc.tag(&format!("@param {}", it.name), &it.doc());
    components.into_iter().fold(doc, add)
}

fn has_resources(components: &[Component<'_>]) -> bool {
    components.iter().any(|it| it.cell.model.has_resources)
}

impl Tuple<'_> {
    /// Each component's name and type parameter.
    fn components(&self) -> Vec<(String, String)> {
        Vec::from_iter((0..self.length).map(|at| (component_name(at), format!("T{}", at + 1))))
    }

    fn component_names(&self) -> Vec<String> {
        Vec::from_iter((0..self.length).map(component_name))
    }

    /// The record, with a wildcard for each type.
    fn any_record(&self) -> String {
        format!(
            "{}<{}>",
            self.tuple.record,
            vec!["?"; self.length].join(", ")
        )
    }

    fn type_parameters(&self) -> String {
        Vec::from_iter(self.components().into_iter().map(|it| it.1)).join(", ")
    }

    fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let cells = self.names.interface.cells.iter();
        let own = cells
            .filter(|it| matches!(&it.form, Form::Tuple { items } if items.len() == self.length));
        own.map(|it| self.names.cell(&it.index))
    }

    fn is_closeable(&self) -> bool {
        (self.cells()).any(|it| it.model.comes_out && it.model.has_resources)
    }

    fn has_arrays(&self) -> bool {
        self.cells().any(|it| it.has_array())
    }
}

impl<'a> ErrorClass<'a> {
    pub(super) fn new(names: &'a Names<'a>, item: &'a ErrorType) -> Self {
        let component = |field: &'a Field| {
            let mut it = Component::new(names, field, names::error_field(field), Direction::Out);
            it.java_type = names.inside_exception(&it.java_type);
            it
        };
        let variant = |item: &'a ErrorVariant| Variant {
            name: item.cased.pascal.clone(),
            item,
            components: item.fields.iter().map(component).collect(),
        };
        let name = names.of_type(&item.name);
        let mut variants = Vec::from_iter(item.variants.iter().map(variant));

        // A variant's class would hide a type of its name from all the variants.
        let types = variants.iter().flat_map(|it| &it.components);
        let words = types.flat_map(|it| code_words(&it.java_type));
        let used: HashSet<_> = (words.map(|it| it.1).chain([name]))
            .chain(names::IN_EXCEPTIONS.split(' '))
            .map(String::from)
            .collect();
        for variant in &mut variants {
            while used.contains(&variant.name) {
                variant.name.push('_');
            }
        }
        Self {
            names,
            name,
            item,
            variants,
        }
    }
}

impl Callback<'_> {
    fn doc(&self) -> Doc {
        Doc::new(&format!("The `{}` of `{}`.", self.parameter, self.method))
    }

    fn method_doc(&self) -> Doc {
        let mut doc = Doc::new(match self.names.interface.is_plain() {
            true => "Runs during the call, on whichever thread the library chooses.",
            false => "Runs on the thread that called the library.",
        });
        for (at, cell) in self.parameters.iter().enumerate() {
            let owned = match cell.model.has_resources {
                true => ", whose tensors and objects the callback should close",
                false => "",
            };
            let tag = format!("@param {}", component_name(at));
            doc = doc.tag(&tag, &spans(&(cell.noun() + owned)));
        }
        match &self.result {
            Some(result) => doc.tag("@return", &spans(&result.noun())),
            None => doc,
        }
    }
}
