//! Keeps the spec's names apart from the others in C's one namespace, macros included.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::{HELPERS, is_field_type, library, name, vendor_members};
use crate::base::text::code_words;
use crate::generate::backend::clash::{self, Item, is_among, unescaped};
use crate::model::{Enum, Model, Type};

pub(super) fn without_clashes(model: &Model, has_helpers: bool) -> Cow<'_, Model> {
    let mut scope = Scope::new(model, has_helpers);
    clash::avoiding(model, |item, written| {
        scope.is_taken(item, written) || !scope.claim(item, written)
    })
}

struct Scope<'a> {
    has_helpers: bool,
    /// The header's own macros.
    macros: HashSet<String>,
    /// The constants so far. They are macros too, but come after the declarations.
    constants: HashSet<String>,
    /// The version's constants, which come before some declarations.
    versions: HashSet<&'a str>,
    /// The words after the constants, which a constant of their name would replace.
    replaceable: [(bool, &'static str); 3],
    fields: HashSet<&'a str>,
    /// The types that functions return.
    results: HashSet<&'a str>,
    /// The types of fields, parameters and results.
    used: HashSet<&'a str>,
    enums: HashMap<&'a str, &'a Enum>,
    /// Every enum's functions, and those of the enums so far.
    lookups: HashSet<String>,
    claimed_lookups: HashSet<String>,
}

impl<'a> Scope<'a> {
    fn new(model: &'a Model, has_helpers: bool) -> Self {
        let versions = model
            .constants
            .iter()
            .filter(|it| it.version_part.is_some());
        let fields = model.structs.iter().flat_map(|it| &it.fields);
        let parameters = model.functions.iter().flat_map(|it| &it.parameters);
        let results = model.functions.iter().map(|it| &it.returns);
        let used = (fields.clone().map(|it| &it.ty))
            .chain(parameters.map(|it| &it.ty))
            .chain(results.clone());
        Self {
            has_helpers,
            macros: own_macros(model),
            constants: HashSet::new(),
            versions: versions.map(|it| it.name.as_str()).collect(),
            replaceable: [
                (true, "defined"),
                (!model.enums.is_empty(), "left name right value"),
                (!model.structs.is_empty(), "first second"),
            ],
            fields: fields.map(|it| it.name.as_str()).collect(),
            results: results.filter_map(Type::named).collect(),
            used: used.filter_map(Type::named).collect(),
            enums: model
                .enums
                .iter()
                .map(|it| (it.name.as_str(), it))
                .collect(),
            lookups: model
                .enums
                .iter()
                .flat_map(|it| lookups(it, &it.name))
                .collect(),
            claimed_lookups: HashSet::new(),
        }
    }

    fn is_taken(&self, item: Item, written: &str) -> bool {
        let word = &name(written);
        let is_generated =
            self.macros.contains(word) || (!item.is_local() && self.lookups.contains(word));
        let may_be_foreign =
            library::may_have(word) || word.starts_with("DLPACK_") || word.starts_with("dlpack");
        if is_generated || !(may_be_foreign || item == Item::Constant || item.is_local()) {
            return is_generated;
        }
        let is_called_macro = || library::is_integer_macro(word, &["C"]);
        let is_taken_for_item = match item {
            Item::Constant => {
                // A constant gives way to a field, unless other code depends on its name.
                let gives_way = !is_needed_by_helpers(word) && !self.versions.contains(written);
                (gives_way && self.fields.contains(written))
                    || clash::is_used(word, &self.replaceable)
                    || is_called_macro()
            }
            Item::Field => self.constants.contains(word),
            Item::Parameter => {
                self.constants.contains(word) && self.versions.contains(unescaped(word))
            }
            // A function's result stands before a parenthesis, where a macro would be called.
            _ => {
                library::is_basic_type(word)
                    || (self.results.contains(written) && is_called_macro())
            }
        };
        is_taken_for_item
            || library::is_integer_macro(word, &["MIN", "MAX", "WIDTH"])
            || (self.has_helpers && self.is_taken_by_helpers(item, word))
    }

    fn is_taken_by_helpers(&self, item: Item, word: &str) -> bool {
        let is_theirs = word.starts_with("DLPACK_") || word.starts_with("dlpack");
        let is_defined_in = |text: &str| text.contains(&format!("#define {word} "));
        library::is_macro(word)
            || match item {
                _ if is_needed_by_helpers(word) => false,
                Item::Field | Item::Parameter => {
                    is_theirs && HELPERS.iter().any(|(_, text)| is_defined_in(text))
                }
                _ if is_among(word, library::INCLUDED_LATE) => true,
                Item::Constant => HELPER_WORDS.contains(word),
                _ if is_theirs => HELPER_WORDS.contains(word),
                _ => {
                    is_among(word, library::INCLUDED_EARLY)
                        || (item.is_type() && is_among(word, library::CPP_STRUCTS))
                        || (library::is_cpp_function(word) && !self.is_bare_tag(word))
                }
            }
    }

    /// Whether C++ has the name only after `enum`, where a function's does not hide it.
    fn is_bare_tag(&self, name: &str) -> bool {
        self.enums.get(name).is_some_and(|item| {
            is_field_type(&item.storage)
                && vendor_members(item).is_empty()
                && !self.used.contains(name)
        })
    }

    /// Takes what a name brings with it, if that is free.
    fn claim(&mut self, item: Item, written: &str) -> bool {
        match item {
            Item::Constant => self.constants.insert(name(written)),
            // The enums `Kind` and `Kind_short` would both have a `Kind_short_name`.
            Item::Enum => lookups(self.enums[unescaped(written)], written)
                .all(|it| self.claimed_lookups.insert(it)),
            _ => true,
        }
    }
}

/// The words in the helpers that a macro would replace.
pub(super) static HELPER_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let words = HELPERS.iter().flat_map(|(_, text)| {
        let is_kept = |at| {
            ["#include <", "DLPACK_DTYPE("]
                .iter()
                .any(|it| text[..at].ends_with(it))
        };
        code_words(text)
            .into_iter()
            .filter(move |(at, _)| !is_kept(*at))
    });
    words.map(|(_, word)| word).collect()
});

/// Whether it is spelled as DLPack's own names are, which the helpers use and do not declare.
fn is_needed_by_helpers(word: &str) -> bool {
    let is_constant = word.starts_with("DLPACK_FLAG_")
        || is_among(word, "DLPACK_MAJOR_VERSION DLPACK_MINOR_VERSION");
    is_constant || word.starts_with("kDL")
}

/// The functions that an enum gets, if it goes by the name `stem`.
fn lookups(item: &Enum, stem: &str) -> impl Iterator<Item = String> {
    let fixed = ["name", "short_name", "from_name", "from_short_name"].map(String::from);
    let facts = item
        .facts
        .iter()
        .map(|fact| format!("is_{}", fact.cased.snake));
    fixed
        .into_iter()
        .chain(facts)
        .map(move |suffix| format!("{stem}_{suffix}"))
}

/// The macros that the header defines beside the spec's constants.
fn own_macros(model: &Model) -> HashSet<String> {
    let (header, prefix) = (&model.header, model.name.to_ascii_uppercase());
    let linkage = ["EXTERN_C", "DLL"].iter().filter(|_| header.linkage_macros);
    let dtypes = model.dtypes.iter().flat_map(|dtypes| {
        let scalars = dtypes
            .scalars
            .iter()
            .map(|it| clash::escaped(&it.cased.upper, "SCALARS"));
        scalars
            .chain(["SCALARS".into()])
            .map(|suffix| format!("{}_{suffix}", dtypes.struct_name))
    });
    let has_version = model.constants.iter().any(|it| it.version_part.is_some());
    (linkage.map(|suffix| format!("{prefix}_{suffix}")))
        .chain(model.enums.iter().map(|it| format!("{}_BOUND", it.name)))
        .chain(dtypes)
        .chain(header.old_version_macro.clone().filter(|_| !has_version))
        .chain([header.guard.clone()])
        .collect()
}
