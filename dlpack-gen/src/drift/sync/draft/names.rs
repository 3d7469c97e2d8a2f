//! The names of drafted entries: C's, without the library's prefix, and each only once in its scope.

use std::collections::{HashMap, HashSet};

use heck::{ToSnakeCase, ToUpperCamelCase};

use crate::base::document::Identifier;
use crate::base::limits::NAME_BYTES;
use crate::spec::interface::format::InterfaceFile;
use crate::spec::interface::spelling::built_in;

/// Names that differ in more than case and underscores.
#[derive(Clone, Default)]
pub(super) struct Scope(HashSet<String>);

impl Scope {
    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains(&key(name))
    }

    /// `wanted` if that is a free identifier, and otherwise something like it.
    pub(super) fn claim(&mut self, wanted: &str, filler: &str) -> String {
        const ROOM_FOR_A_NUMBER: usize = 16;
        let letters = wanted
            .chars()
            .filter(|it| it.is_ascii_alphanumeric() || *it == '_');
        let wanted = String::from_iter(letters.take(NAME_BYTES - ROOM_FOR_A_NUMBER));
        let wanted = wanted.trim_matches('_');
        let stem = [wanted.into(), format!("{filler}_{wanted}")]
            .into_iter()
            .find(|it| Identifier::accepts(it));
        let stem = stem.unwrap_or(filler.into());
        let numbered = (2..).map(|number| format!("{stem}{number}"));
        let mut candidates = std::iter::once(stem.clone()).chain(numbered);
        candidates
            .find(|it| self.0.insert(key(it)))
            .unwrap_or(stem.clone())
    }

    pub(super) fn free(&mut self, name: &str) {
        self.0.remove(&key(name));
    }
}

fn key(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

pub(super) struct Names<'a> {
    prefix: &'a str,
    pub(super) types: Scope,
    /// Those of each class, and under `None` the library's own.
    pub(super) functions: HashMap<Option<String>, Scope>,
}

impl<'a> Names<'a> {
    pub(super) fn prefix_of(file: &InterfaceFile) -> &str {
        let stated = file.conventions.as_ref().and_then(|it| it.prefix.as_ref());
        stated.map_or(&file.name.value.0, |it| &it.value)
    }

    /// With the names that the file has.
    pub(super) fn new(file: &'a InterfaceFile) -> Self {
        let types = (file.enums.iter().map(|it| &it.name))
            .chain(file.handles.iter().map(|it| &it.name))
            .chain(file.structs.iter().map(|it| &it.name))
            .chain(file.callbacks.iter().map(|it| &it.name))
            .map(|it| key(&it.value.0));
        let mut functions = HashMap::<_, Scope>::new();
        for handle in &file.handles {
            let fields = handle.fields.iter().map(|it| key(it.name()));
            functions.insert(Some(handle.name.value.0.clone()), Scope(fields.collect()));
        }
        for function in &file.functions {
            let values = || function.parameters.iter().chain(&function.returns);
            let object = match &*function.name.value.0 {
                "new" => values().rfind(|it| functions.contains_key(&Some(type_in(&it.ty.value)))),
                _ => function.parameters.first().filter(|it| it.name() == "self"),
            };
            let scope = functions
                .entry(object.map(|it| type_in(&it.ty.value)))
                .or_default();
            scope.0.insert(key(&function.name.value.0));
        }
        Self {
            prefix: Self::prefix_of(file),
            types: Scope(types.chain(built_in().map(|it| key(it.0))).collect()),
            functions,
        }
    }

    /// `decode` for `wav_decode`, and `TensorToDLPack` for `TVMFFITensorToDLPack` in `tvm_ffi`.
    pub(super) fn stem<'n>(&self, name: &'n str) -> &'n str {
        after_prefix(name, self.prefix).unwrap_or(name)
    }

    /// `Meter` for `wav_meter_t`. Each wrapper has an `Error` of its own.
    pub(super) fn claim_type(&mut self, in_c: &str) -> String {
        match self.stem(without_suffix(in_c)).to_upper_camel_case() {
            name if name == "Error" => self.types.claim("Status", "Type"),
            name => self.types.claim(&name, "Type"),
        }
    }
}

fn type_in(spelled: &str) -> String {
    spelled.split_whitespace().last().unwrap_or_default().into()
}

/// A type's name without what only says that it is one.
pub(super) fn without_suffix(in_c: &str) -> &str {
    let stems = ["_t", "Handle", "_handle"]
        .iter()
        .filter_map(|it| in_c.strip_suffix(it));
    stems.into_iter().find(|it| !it.is_empty()).unwrap_or(in_c)
}

/// `name` after the words of `prefix`, in any case, if it has them all and more.
pub(super) fn after_prefix<'n>(name: &'n str, prefix: &str) -> Option<&'n str> {
    let strip = |rest: &'n str, word: &str| {
        let (start, rest) = rest.split_at_checked(word.len())?;
        let ends_word = !rest.starts_with(|it: char| it.is_ascii_lowercase());
        (ends_word && start.eq_ignore_ascii_case(word)).then(|| rest.trim_start_matches('_'))
    };
    let stem = prefix.split('_').try_fold(name, strip);
    stem.filter(|it| it.starts_with(|first: char| first.is_ascii_alphabetic()))
}

/// The members' names without the words that all of them start with. One of those stays before a digit.
pub(super) fn member_names(in_c: &[&str]) -> Vec<String> {
    let snake = Vec::from_iter(in_c.iter().map(|it| it.to_snake_case()));
    let all = Vec::from_iter(snake.iter().map(|it| Vec::from_iter(it.split('_'))));
    let is_shared = |at: &usize| {
        all.len() > 1
            && all
                .iter()
                .all(|it| *at + 1 < it.len() && it[*at] == all[0][*at])
    };
    let shared = (0..).take_while(is_shared).count();
    let name = |words: &Vec<&str>| {
        let starts_with_digit = words[shared].starts_with(|it: char| it.is_ascii_digit());
        words[shared.saturating_sub(usize::from(starts_with_digit))..].join("_")
    };
    all.iter().map(name).collect()
}

pub(super) fn has_word(name: &str, words: &str) -> bool {
    let snake = name.to_snake_case().replace("dec_ref", "decref");
    snake
        .split('_')
        .any(|it| words.split(' ').any(|word| word == it))
}
