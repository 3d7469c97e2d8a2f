//! How fields make up a function's result, and the records of its tuples.

use askama::Template;

use super::converter::Field;
use super::javadoc::{Doc, spans};
use super::names::{Names, boxed, component_name, optional_class};
use super::trimmed;
use crate::model::Cased;
use crate::model::interface::Reading;

/// A result, or a part of one.
pub(super) enum Part<'a> {
    Single(Field<'a>),
    Optional {
        condition: Field<'a>,
        of: Box<Part<'a>>,
    },
    Tuple {
        record: String,
        items: Vec<Component<'a>>,
    },
}

/// A component of a record.
pub(super) struct Component<'a> {
    name: String,
    part: Part<'a>,
}

#[derive(Template)]
#[template(
    path = "java/wrapper/Result.java.j2",
    escape = "none",
    blocks = ["java_type", "doc", "expression"]
)]
struct Spelling<'a> {
    part: &'a Part<'a>,
}

#[derive(Template)]
#[template(path = "java/wrapper/ResultRecord.java.j2", escape = "none")]
struct Record<'a> {
    names: &'a Names<'a>,
    name: &'a str,
    /// The one that returns it.
    method: &'a str,
    items: &'a [Component<'a>],
    is_closeable: bool,
    /// Set if some function takes such a tuple.
    as_argument: Option<AsArgument>,
}

/// How a result's record can be passed as a generic tuple.
struct AsArgument {
    interface: String,
    tuple: String,
    expression: String,
}

impl<'a> Part<'a> {
    /// `record` names it if it is a tuple, and starts the names of the records inside it.
    pub(super) fn new(
        names: &Names<'_>,
        fields: &[Field<'a>],
        reading: &Reading,
        record: &str,
    ) -> Self {
        match reading {
            Reading::Field { index } => Self::Single(fields[*index].clone()),
            Reading::Optional { index, of } => Self::Optional {
                condition: fields[*index].clone(),
                of: Self::new(names, fields, of, record).into(),
            },
            Reading::Tuple { items } => {
                let items = items.iter().enumerate().map(|(index, item)| {
                    let name = component_name(index);
                    let inner = record.to_owned() + &Cased::new(&name).pascal;
                    let part = Self::new(names, fields, item, &inner);
                    Component { name, part }
                });
                Self::Tuple {
                    record: names.unused(record),
                    items: items.collect(),
                }
            }
        }
    }

    pub(super) fn java_type(&self) -> String {
        trimmed(Spelling { part: self }.as_java_type())
    }

    /// For a tag.
    pub(super) fn doc(&self) -> String {
        trimmed(Spelling { part: self }.as_doc())
    }

    /// Puts it together from what has been taken.
    pub(super) fn expression(&self) -> String {
        trimmed(Spelling { part: self }.as_expression())
    }

    /// The declarations of the records in it, the outermost first.
    pub(super) fn records(&self, names: &Names<'_>, method: &str) -> Vec<String> {
        match self {
            Self::Single(_) => Vec::new(),
            Self::Optional { of, .. } => of.records(names, method),
            Self::Tuple { record, items } => {
                let own = Record {
                    names,
                    name: record,
                    method,
                    items,
                    is_closeable: self.close_method().is_some(),
                    as_argument: self.as_argument(names, items.len()),
                };
                let inner = items.iter().flat_map(|it| it.part.records(names, method));
                [own.to_string()].into_iter().chain(inner).collect()
            }
        }
    }

    fn as_argument(&self, names: &Names<'_>, length: usize) -> Option<AsArgument> {
        let (tuple, expression) = self.as_cell(names, "this")?;
        let generic = &names.tuples[&length];
        names.tuple_arguments.contains(&tuple).then(|| AsArgument {
            interface: tuple.replacen(&generic.record, &generic.interface, 1),
            tuple,
            expression,
        })
    }

    /// The type that it would have inside a list, and the expression that turns `value` into that.
    fn as_cell(&self, names: &Names<'_>, value: &str) -> Option<(String, String)> {
        Some(match self {
            Self::Single(field) => (boxed(field.java_type()), value.into()),
            Self::Optional { of, .. } => {
                let (java_type, content) = of.as_cell(names, &format!("{value}.orElseThrow()"))?;
                (java_type, format!("{value}.isEmpty() ? null : {content}"))
            }
            Self::Tuple { items, .. } => {
                let record = &names.tuples.get(&items.len())?.record;
                let items = (items.iter())
                    .map(|it| it.part.as_cell(names, &format!("{value}.{}()", it.name)));
                let (types, values): (Vec<_>, Vec<_>) = items.collect::<Option<_>>()?;
                let (types, values) = (types.join(", "), values.join(", "));
                (
                    format!("{record}<{types}>"),
                    format!("new {record}<>({values})"),
                )
            }
        })
    }

    fn is_list(&self) -> bool {
        matches!(self, Self::Single(field) if field.java_type().contains('<'))
    }

    /// The method that releases it, or an option's content. None if it owns nothing.
    fn close_method(&self) -> Option<String> {
        match self {
            Self::Single(field) => field.close_method(),
            Self::Optional { of, .. } => of.close_method(),
            Self::Tuple { items, .. } => {
                let owns = items.iter().any(|it| it.part.close_method().is_some());
                owns.then(|| "close".into())
            }
        }
    }
}

impl Record<'_> {
    fn component_names(&self) -> Vec<&str> {
        Vec::from_iter(self.items.iter().map(|it| &*it.name))
    }

    fn has_arrays(&self) -> bool {
        self.items
            .iter()
            .any(|it| it.part.java_type().contains("[]"))
    }

    fn doc(&self) -> String {
        let mut doc = Doc::new(&format!("Values that `{}` returns.", self.method));
        for item in self.items {
            doc = doc.tag(&format!("@param {}", item.name), &spans(&item.part.doc()));
        }
        doc.spell(self.names, 2)
    }
}
