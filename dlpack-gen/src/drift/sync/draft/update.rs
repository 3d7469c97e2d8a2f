//! Brings a file's old entries up to date, and leaves their answers and comments as they are.

use std::collections::HashSet;

use toml_edit::{DocumentMut, Item, TableLike};

use super::keys::Keys;
use super::names::Scope;
use super::survey::key_of_type;
use super::types::Drafter;
use crate::base::document::Spanned;
use crate::base::encoding::with_line_ends_of;
use crate::base::source::Source;
use crate::base::text::counted;
use crate::drift::observed::Ty;
use crate::drift::sync::document::{append, tables};
use crate::spec::interface::answers::OPEN;
use crate::spec::interface::format::{EnumTable, ValueTable, c_name};

/// The file's text, and a line about each change.
pub(super) fn update(source: &Source, drafter: &mut Drafter<'_>) -> (String, Vec<String>) {
    let mut remarks = Vec::new();
    let Ok(mut document) = source.text.replace("\r\n", "\n").parse::<DocumentMut>() else {
        return (source.text.clone(), remarks);
    };
    let file = drafter.file;
    let mut grow = |table: &mut dyn TableLike, name: &str, key: &str, new: Vec<Keys>| {
        new.iter().for_each(|it| append(table, key, it.to_table()));
        let noun = key.trim_end_matches('s');
        remarks.extend(
            (!new.is_empty()).then(|| format!("added {} to {name}", counted(new.len(), noun))),
        );
    };
    for (table, entry) in tables(document.get_mut("enum"))
        .into_iter()
        .zip(&file.enums)
    {
        grow(
            table,
            &entry.name.value.0,
            "members",
            drafter.new_members(entry),
        );
    }
    for (table, entry) in tables(document.get_mut("struct"))
        .into_iter()
        .zip(&file.structs)
    {
        let new = drafter.new_fields(
            &c_name(&entry.name, entry.c_name.as_ref()),
            &entry.fields,
            false,
        );
        grow(table, &entry.name.value.0, "fields", new);
    }
    let mut settled = 0;
    for (table, entry) in tables(document.get_mut("handle"))
        .into_iter()
        .zip(&file.handles)
    {
        let in_c = c_name(&entry.name, entry.c_name.as_ref());
        let new = drafter.new_fields(&in_c, &entry.fields, true);
        grow(
            table,
            &entry.name.value.0,
            "fields",
            new.into_iter().map(|it| it.open(["settable"])).collect(),
        );
        if drafter
            .release_by_convention(key_of_type(drafter.api(), &in_c.value), &in_c.value)
            .is_some()
        {
            settled += remove_open(table, &["release"]);
        }
    }
    for (table, entry) in tables(document.get_mut("function"))
        .into_iter()
        .zip(&file.functions)
    {
        settled += drafter.settle(table, &c_name(&entry.name, entry.c_name.as_ref()).value);
    }
    if settled > 0 {
        remarks.push(format!(
            "removed {} that the conventions answer",
            counted(settled, "question")
        ));
    }
    match remarks.is_empty() {
        true => (source.text.clone(), remarks),
        false => (
            with_line_ends_of(&source.text, &document.to_string()),
            remarks,
        ),
    }
}

impl Drafter<'_> {
    fn new_members(&self, entry: &EnumTable) -> Vec<Keys> {
        let in_c = c_name(&entry.name, entry.c_name.as_ref()).value;
        let Some(ty @ Ty::Enum { .. }) = self.api().types.get(&in_c) else {
            return Vec::new();
        };
        let (mut scope, mut known) = (Scope::default(), HashSet::new());
        for member in &entry.members {
            scope.claim(&member.name.value.0, "value");
            // A member whose value has changed is for `verify` to report.
            let in_c = c_name(&member.name, member.c_name.as_ref()).value;
            known.extend(
                self.api()
                    .values
                    .iter()
                    .find(|it| it.name == in_c)
                    .map(|it| it.value),
            );
            known.insert(member.value.value);
        }
        self.members(ty, &known, &mut scope)
    }

    /// Those at the end of the struct, if the entry has all before them. Other changes are for `verify`.
    fn new_fields(
        &mut self,
        in_c: &Spanned<String>,
        old: &[ValueTable],
        is_in_handle: bool,
    ) -> Vec<Keys> {
        let api = self.api();
        let Some((ty, found)) = api
            .pointee(&in_c.value)
            .and_then(|it| Some((it, api.aggregate(it)?)))
        else {
            return Vec::new();
        };
        let names = old
            .iter()
            .filter_map(|it| Some(c_name(it.name.as_ref()?, it.c_name.as_ref()).value));
        if old.is_empty()
            || !names.eq(found
                .fields
                .iter()
                .take(old.len())
                .map(|it| it.0.name.clone()))
        {
            return Vec::new();
        }
        let mut scope = Scope::default();
        for field in old {
            scope.claim(field.name(), "field");
        }
        self.fields(ty, old.len(), is_in_handle, &mut scope).0
    }

    /// Removes the questions that a draft would no longer ask, and tells how many.
    fn settle(&mut self, table: &mut dyn TableLike, in_c: &str) -> usize {
        let count = self.entries.len();
        let signature = self.signature(in_c);
        self.undo(count);
        let Ok(signature) = signature else {
            return 0;
        };
        let parameters = tables(table.get_mut("parameters"))
            .into_iter()
            .zip(&signature.parameters);
        let removed: usize = parameters
            .map(|(old, new)| remove_open(old, &new.settled))
            .sum();
        let is_usual = signature.status.is_some() && !signature.asks_fails;
        removed
            + if is_usual {
                remove_open(table, &["fails"])
            } else {
                0
            }
    }
}

fn remove_open(table: &mut dyn TableLike, keys: &[&str]) -> usize {
    let is_open = |key: &&&str| table.get(key).and_then(Item::as_str) == Some(OPEN);
    let open = Vec::from_iter(keys.iter().filter(is_open));
    for key in &open {
        // The space before an inline table's brace belongs to its last value.
        let removed = table.remove(key).and_then(|it| it.into_value().ok());
        let space = removed
            .as_ref()
            .and_then(|it| it.decor().suffix()?.as_str());
        if let (Some(" "), Some((_, Item::Value(last)))) = (space, table.iter_mut().last()) {
            last.decor_mut().set_suffix(" ");
        }
    }
    open.len()
}
