//! Reads our TOML files into structs that remember where each value stood.
//!
//! serde stops at the first mistake. This reader reports each one and goes on with a placeholder.

mod scalar;
mod table;

use std::sync::Arc;

use serde_json::{Value, json};
use toml::de::{DeTable, DeValue};

pub(crate) use self::scalar::{Identifier, Scalar, ShortName, choice, scalar};
pub(crate) use self::table::{Keyed, TableReader, table, table_schema};
use crate::base::error::{Problem, Problems, Result};
use crate::base::source::{Place, Source};

/// The newest `format` of specs, extensions and configs.
pub(crate) const FORMAT: i64 = 1;

/// A value and where it stood.
#[derive(Clone, Debug)]
pub(crate) struct Spanned<T> {
    pub(crate) value: T,
    pub(crate) place: Place,
}

/// What stands under a key, if anything does.
pub(crate) struct Node<'a> {
    key: &'a str,
    value: Option<&'a DeValue<'a>>,
    /// The value's place, or its table's where it is absent.
    place: Place,
}

impl<'a> Node<'a> {
    fn child(&self, key: &'a str, value: &'a toml::Spanned<DeValue<'a>>) -> Self {
        Self {
            key,
            value: Some(value.get_ref()),
            place: self.place.source.place(value.span()),
        }
    }

    fn mismatch(&self, expected: &str) -> Problem {
        let key = crate::base::text::quoted(self.key);
        let message = match self.value {
            Some(found) => format!(
                "{key} must be {expected}, found {}",
                scalar::describe(found)
            ),
            None => format!("{key} is missing; expected {expected}"),
        };
        Problem::at(&self.place, message)
    }
}

/// A part of a document.
pub(crate) trait FromToml: Sized {
    /// Whether leaving the key out is a mistake.
    const REQUIRED: bool = true;

    fn read(node: Node<'_>, problems: &mut Problems) -> Self;

    /// The JSON Schema of what [`Self::read`] accepts.
    fn schema() -> Value;
}

impl<T: FromToml> FromToml for Option<T> {
    const REQUIRED: bool = false;

    fn read(node: Node<'_>, problems: &mut Problems) -> Self {
        node.value.is_some().then(|| T::read(node, problems))
    }

    fn schema() -> Value {
        T::schema()
    }
}

impl<T: FromToml> FromToml for Vec<T> {
    const REQUIRED: bool = false;

    fn read(node: Node<'_>, problems: &mut Problems) -> Self {
        let Some(value) = node.value else {
            return Self::new();
        };
        let Some(items) = value.as_array() else {
            let problem = node.mismatch("an array");
            problems.push(match value {
                DeValue::Table(_) => problem.help("an array of tables has two brackets: [[...]]"),
                _ => problem.help("put the value in brackets"),
            });
            return Self::new();
        };
        if items.len() > crate::base::limits::ITEMS {
            let expected = format!("an array of at most {} items", crate::base::limits::ITEMS);
            problems.push(node.mismatch(&expected));
            return Self::new();
        }
        items
            .iter()
            .map(|item| T::read(node.child(node.key, item), problems))
            .collect()
    }

    fn schema() -> Value {
        json!({ "type": "array", "items": T::schema() })
    }
}

/// An array, or in its place a word such as `"any"`.
#[derive(Clone)]
pub(crate) enum ArrayOr<T, W> {
    Array(Vec<T>),
    Word(Spanned<W>),
}

impl<T: FromToml, W: Scalar> FromToml for ArrayOr<T, W> {
    fn read(node: Node<'_>, problems: &mut Problems) -> Self {
        match node.value {
            Some(DeValue::String(_)) => Self::Word(FromToml::read(node, problems)),
            _ => Self::Array(FromToml::read(node, problems)),
        }
    }

    fn schema() -> Value {
        json!({ "anyOf": [<Vec<T>>::schema(), W::schema()] })
    }
}

/// Reads a whole file. Fails only where the rest cannot be judged: bad syntax or a newer format.
pub(crate) fn parse<T: FromToml>(source: &Arc<Source>, problems: &mut Problems) -> Result<T> {
    parse_up_to(FORMAT, source, problems)
}

/// As [`parse`], for a kind of file whose newest format is `newest`.
pub(crate) fn parse_up_to<T: FromToml>(
    newest: i64,
    source: &Arc<Source>,
    problems: &mut Problems,
) -> Result<T> {
    let root = DeTable::parse(&source.text).map_err(|cause| {
        let place = source.place(cause.span().unwrap_or_default());
        let problem = Problem::at(&place, format!("invalid TOML: {}", cause.message()));
        let line = &source.text[source.line_at(place.range.start).1];
        match line.chars().find(|character| is_lookalike(*character)) {
            Some(found) => problem.help(format!(
                "this line has U+{:04X}, which only looks like a space or a quote",
                u32::from(found)
            )),
            None => problem,
        }
    })?;
    if let Some(format) = root.get_ref().get("format")
        && let Ok(number) = i64::from_value(format.get_ref())
        && number > newest
    {
        let message = format!("this file has format {number}, and this dlpack-gen reads {newest}");
        let problem = Problem::at(&source.place(format.span()), message);
        return Err(problem.help("install a newer dlpack-gen").into());
    }
    let root = DeValue::Table(root.into_inner());
    Ok(T::read(
        Node {
            key: "",
            value: Some(&root),
            place: source.place(0..0),
        },
        problems,
    ))
}

/// What word processors and web pages put in place of a space or a quote.
fn is_lookalike(character: char) -> bool {
    (character.is_whitespace() && !character.is_ascii()) || "‘’“”\u{200b}".contains(character)
}

/// The JSON Schema of a whole file.
pub(crate) fn schema<T: FromToml>(title: &str) -> Value {
    let mut schema = T::schema();
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["title"] = title.into();
    schema
}

/// The value of a file's `format` key.
#[derive(Default)]
pub(crate) struct Format;

impl Scalar for Format {
    fn from_value(value: &DeValue<'_>) -> Result<Self, String> {
        (i64::from_value(value) == Ok(FORMAT))
            .then_some(Self)
            .ok_or_else(Self::expected)
    }

    fn expected() -> String {
        FORMAT.to_string()
    }

    fn schema() -> Value {
        json!({ "const": FORMAT })
    }
}
