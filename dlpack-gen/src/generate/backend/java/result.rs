//! How fields make up a function's result, and the records of its tuples.

use askama::Template;

use super::converter::{Field, trimmed};
use super::javadoc::javadoc;
use super::names::{Names, boxed, optional_class};
use crate::model::Cased;
use crate::model::interface::Reading;

const ORDINALS: [&str; 8] = [
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth",
];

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
#[template(path = "java/wrapper/Record.java.j2", escape = "none")]
struct Record<'a> {
    name: &'a str,
    /// The one that returns it.
    method: &'a str,
    items: &'a [Component<'a>],
    is_closeable: bool,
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
    pub(super) fn records(&self, method: &str) -> Vec<String> {
        match self {
            Self::Single(_) => Vec::new(),
            Self::Optional { of, .. } => of.records(method),
            Self::Tuple { record, items } => {
                let own = Record {
                    name: record,
                    method,
                    items,
                    is_closeable: self.close_method().is_some(),
                };
                let inner = items.iter().flat_map(|it| it.part.records(method));
                [own.to_string()].into_iter().chain(inner).collect()
            }
        }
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
    fn doc(&self) -> String {
        let tags = self.items.iter();
        let tags = tags.map(|it| (format!("@param {}", it.name), it.part.doc()));
        let summary = format!("Values that `{}` returns.", self.method);
        javadoc(&summary, "", &Vec::from_iter(tags), 2)
    }
}

fn component_name(index: usize) -> String {
    (ORDINALS.get(index)).map_or_else(|| format!("item{}", index + 1), |it| (*it).into())
}
