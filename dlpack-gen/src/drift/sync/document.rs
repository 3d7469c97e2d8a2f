//! Edits to a spec that leave its comments, order and spacing as they are.

use std::sync::Arc;

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike, Value, value};

use super::additions::Entry;
use crate::base::encoding::with_line_ends_of;
use crate::base::error::{Problem, Result};
use crate::base::source::Source;
use crate::model::Version;

pub(super) struct SpecDocument {
    document: DocumentMut,
    spec: Arc<Source>,
}

impl SpecDocument {
    pub(super) fn parse(spec: &Arc<Source>) -> Result<Self> {
        let document = spec.text.replace("\r\n", "\n").parse();
        let document = document.map_err(|cause: toml_edit::TomlError| {
            Problem::at(
                &spec.place(0..0),
                format!("invalid TOML: {}", cause.message()),
            )
        })?;
        Ok(Self {
            document,
            spec: spec.clone(),
        })
    }

    pub(super) fn into_text(self) -> String {
        with_line_ends_of(&self.spec.text, &self.document.to_string())
    }

    pub(super) fn raise_version(&mut self, old: Version, new: Version) {
        if let Some(version) = self
            .document
            .get_mut("version")
            .and_then(Item::as_value_mut)
        {
            let decor = version.decor().clone();
            *version = new.to_string().into();
            *version.decor_mut() = decor;
        }
        // Without `since`, an item is as new as the spec, and must not become newer with it.
        let pin = |table: &mut dyn TableLike| {
            if table.contains_key("since") {
                return;
            }
            // The space before an inline table's brace belongs to its last value.
            if let Some((_, Item::Value(last))) = table.iter_mut().last()
                && last.decor().suffix().and_then(|it| it.as_str()) == Some(" ")
            {
                last.decor_mut().set_suffix("");
            }
            table.insert("since", value(old.to_string()));
        };
        for key in ["constant", "enum", "struct", "function"] {
            for table in tables(self.document.get_mut(key)) {
                pin(table);
                tables(table.get_mut("member")).into_iter().for_each(pin);
            }
        }
    }

    pub(super) fn add(
        &mut self,
        Entry {
            within, key, table, ..
        }: Entry,
    ) {
        let root = self.document.as_table_mut();
        let Some(within) = within else {
            return append(root, key, table);
        };
        let is_it =
            |item: &&mut dyn TableLike| item.get("name").and_then(Item::as_str) == Some(&within);
        if let Some(item) = tables(root.get_mut("enum")).into_iter().find(is_it) {
            append(item, key, table);
        }
    }
}

/// The tables in a list, whether it is written with double brackets or inline.
pub(super) fn tables(list: Option<&mut Item>) -> Vec<&mut dyn TableLike> {
    match list {
        Some(Item::ArrayOfTables(list)) => list.iter_mut().map(|it| it as _).collect(),
        Some(Item::Value(Value::Array(list))) => {
            let tables = list.iter_mut().filter_map(Value::as_inline_table_mut);
            tables.map(|it| it as _).collect()
        }
        _ => Vec::new(),
    }
}

/// Appends in the style that the list has.
pub(super) fn append(parent: &mut dyn TableLike, key: &str, table: Table) {
    if !parent.contains_key(key) {
        parent.insert(key, ArrayOfTables::new().into());
    }
    match parent.get_mut(key) {
        Some(Item::ArrayOfTables(list)) => list.push(table),
        Some(Item::Value(Value::Array(list))) => {
            let before = list
                .iter()
                .last()
                .and_then(|it| it.decor().prefix()?.as_str());
            let indent = before
                .and_then(|it| it.rsplit_once('\n'))
                .map(|(_, indent)| indent);
            let mut prefix = indent.map_or(" ".into(), |indent| format!("\n{indent}"));
            // A comment after the last item is kept in the list's trailing text, and stays with it.
            let trailing = list.trailing().as_str().unwrap_or_default().to_owned();
            if let Some((comments, closing)) =
                trailing.rsplit_once('\n').filter(|_| indent.is_some())
            {
                prefix.insert_str(0, comments);
                list.set_trailing(format!("\n{closing}"));
            }
            list.push_formatted(Value::from(table.into_inline_table()).decorated(prefix, ""));
        }
        _ => {}
    }
}
