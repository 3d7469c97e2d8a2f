//! The keys of one drafted parameter, field or enum member.

use std::fmt;

use crate::base::text::joined;
use crate::spec::interface::answers::OPEN;

/// Each with its value as TOML. Text in them is a name or a type, which needs no escapes.
#[derive(Default)]
pub(super) struct Keys {
    pairs: Vec<(&'static str, String)>,
    /// The questions that are left out, since the file's conventions have those keys.
    pub(super) settled: Vec<&'static str>,
}

impl Keys {
    pub(super) fn text(self, key: &'static str, text: &str) -> Self {
        self.value(key, format!("\"{text}\""))
    }

    pub(super) fn value(mut self, key: &'static str, value: impl ToString) -> Self {
        self.pairs.push((key, value.to_string()));
        self
    }

    pub(super) fn open(self, questions: impl IntoIterator<Item = &'static str>) -> Self {
        questions
            .into_iter()
            .fold(self, |keys, key| keys.text(key, OPEN))
    }

    pub(super) fn to_table(&self) -> toml_edit::Table {
        let value = |text: &String| {
            text.parse::<toml_edit::Value>()
                .unwrap_or_else(|_| OPEN.into())
        };
        self.pairs
            .iter()
            .map(|(key, text)| (*key, value(text)))
            .collect()
    }
}

impl fmt::Display for Keys {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = self
            .pairs
            .iter()
            .map(|(key, value)| format!("{key} = {value}"));
        write!(formatter, "{{ {} }}", joined(pairs, ", "))
    }
}

/// A key whose value has one table on each line, or nothing for no tables.
pub(super) fn list(key: &str, tables: &[Keys]) -> String {
    if tables.is_empty() {
        return String::new();
    }
    let lines = joined(tables.iter().map(|it| format!("    {it},\n")), "");
    format!("{key} = [\n{lines}]\n")
}
