//! The `[conventions]` of a new file: the questions that most of a library's functions would repeat.

use heck::ToSnakeCase;

use super::keys::Keys;
use super::names::{after_prefix, has_word};
use super::survey::{OFTEN, commonest, release_pattern};
use super::types::Drafter;
use crate::base::text::{counted, joined};
use crate::drift::observed::{Api, Ty};
use crate::spec::interface::answers::OPEN;
use crate::spec::interface::conventions::Group;
use crate::spec::interface::format::InterfaceFile;

/// What libraries usually do in one way. Which tensors they write to and keep differs by the function.
const SHARED: [(&str, &[&str]); 4] = [
    (
        "tensors",
        &["ownership", "dtype", "shape", "device", "contiguous"],
    ),
    ("handles", &["ownership", "kept_by"]),
    ("strings", &["kept_by"]),
    ("out_pointers", &["out", "array"]),
];

/// The table's first lines, with the prefix of most of the header's functions.
pub(super) fn start(file: &InterfaceFile, api: &Api) -> String {
    let direct = Vec::from_iter(
        api.function_order
            .iter()
            .filter(|it| api.functions[*it].is_direct),
    );
    let is_most = |count: usize| 2 * count > direct.len();
    let has_name = direct
        .iter()
        .filter(|it| after_prefix(it, &file.name.value.0).is_some());
    let words = direct
        .iter()
        .filter_map(|it| Some(it.to_snake_case().split_once('_')?.0.to_owned()));
    let prefix = match commonest(words) {
        Some((word, count)) if is_most(count) && !is_most(has_name.count()) => {
            format!("prefix = \"{word}\"\n")
        }
        _ => String::new(),
    };
    format!("\n# What holds for each entry that does not say otherwise.\n[conventions]\n{prefix}")
}

pub(super) fn questions(drafter: &mut Drafter<'_>) -> String {
    let (survey, api) = (drafter.survey, drafter.api());
    let signatures = survey
        .own
        .iter()
        .filter_map(|name| drafter.attempt(|it| it.signature(name)).ok());
    let signatures = Vec::from_iter(signatures);
    let mut text = String::new();
    let status = commonest(signatures.iter().filter_map(|it| it.status.clone()));
    if let Some((status, count)) = status.filter(|it| it.1 >= OFTEN && 2 * it.1 > signatures.len())
    {
        let functions = counted(count, "function");
        text += &format!(
            "status = \"{status}\"\nfails = \"{OPEN}\"  # of the {functions} with that result\n"
        );
    }
    let gives_text = |name: &&&str| {
        let function = &api.functions[**name];
        let mut outputs = function
            .parameters
            .iter()
            .filter(|it| matches!(Api::peel(&it.ty).0[..], [true, _]))
            .chain([&function.returns]);
        has_word(name, "err errmsg error errstr strerror")
            && !has_word(name, "set")
            && outputs.any(|it| matches!(Api::peel(&it.ty).1, Ty::Int { signed: None, .. }))
    };
    let messages = joined(survey.own.iter().filter(gives_text), " or ");
    if !messages.is_empty() {
        text += &format!("message = \"{OPEN}\"  # {messages}?\n");
    }
    if let Some((pattern, count)) = release_pattern(survey, api) {
        text += &format!(
            "release = \"{OPEN}\"  # \"{pattern}\" fits {}\n",
            counted(count, "handle")
        );
    }
    for (table, keys) in SHARED {
        let asked = signatures
            .iter()
            .flat_map(|it| &it.groups)
            .filter(|it| table_of(it.0) == table);
        let is_often = |key: &&str| asked.clone().filter(|it| it.1 == *key).count() >= OFTEN;
        let keys = Vec::from_iter(keys.iter().copied().filter(is_often));
        if !keys.is_empty() {
            text += &format!("{table} = {}\n", Keys::default().open(keys));
        }
    }
    text
}

fn table_of(group: Group) -> &'static str {
    match group {
        Group::Tensors { .. } => "tensors",
        Group::Handles => "handles",
        Group::Strings => "strings",
        Group::OutPointers { .. } => "out_pointers",
    }
}
