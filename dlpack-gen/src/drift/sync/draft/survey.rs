//! What only a look at all of a library's functions shows: which types are handles, and which functions
//! may release them.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::names::{Names, after_prefix, has_word};
use crate::drift::observed::{Api, Slot, Ty};
use crate::model::interface::TensorStruct;
use crate::spec::interface::format::{InterfaceFile, c_name};

/// A habit of the library counts as a convention if it shows this often.
pub(super) const OFTEN: usize = 3;
/// A function with one of these words is offered as a `release`. It is never taken for one.
const RELEASING: &str =
    "close dealloc decref deinit delete destroy dispose drop finalize free release unref";

pub(super) struct Survey<'a> {
    api: &'a Api,
    /// Those in the header itself, and those with the library's prefix in what it includes.
    pub(super) own: Vec<&'a str>,
    /// The structs that a function makes, and the types that the file or a release shows to be handles.
    handles: HashSet<String>,
    /// For each type, the functions that look as if they release it.
    releases: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(file: &InterfaceFile, api: &'a Api) -> Self {
        let is_own = |name: &&String| {
            api.functions[*name].is_direct || after_prefix(name, Names::prefix_of(file)).is_some()
        };
        let own = Vec::from_iter(api.function_order.iter().filter(is_own).map(String::as_str));
        let (mut made, mut copied, mut filled) = (HashSet::new(), HashSet::new(), HashSet::new());
        let mut releases = HashMap::<_, Vec<_>>::new();
        for &name in &own {
            let function = &api.functions[name];
            if let [only] = &function.parameters[..]
                && let (true, Some(key)) = (may_release(name), key_of(only))
            {
                releases.entry(key).or_default().push(name);
                continue;
            }
            let parameters = function.parameters.iter().map(|it| (it, false));
            for (slot, is_result) in parameters.chain([(&function.returns, true)]) {
                let (pointers, Ty::Struct { written, .. }) = Api::peel(&slot.ty) else {
                    continue;
                };
                match (&pointers[..], is_result) {
                    ([], _) => copied.insert(written.as_str()),
                    ([true], true) | ([true, true], false) => made.insert(written.as_str()),
                    ([true], false) => filled.insert(written.as_str()),
                    _ => false,
                };
            }
        }
        let released = releases.keys().filter(|it| !filled.contains(*it));
        let found = made
            .iter()
            .chain(released)
            .filter(|it| !copied.contains(*it));
        let mut handles = HashSet::from_iter(found.map(|it| it.to_string()));
        for table in &file.structs {
            handles.remove(key_of_type(
                api,
                &c_name(&table.name, table.c_name.as_ref()).value,
            ));
        }
        let declared = file
            .handles
            .iter()
            .map(|it| c_name(&it.name, it.c_name.as_ref()).value);
        handles.extend(declared.map(|it| key_of_type(api, &it).to_owned()));
        Self {
            api,
            own,
            handles,
            releases,
        }
    }

    /// What tells a handle's type from the others, if this is one or points to one.
    pub(super) fn handle_in<'s>(&self, slot: &'s Slot) -> Option<&'s str> {
        let (pointers, base) = Api::peel(&slot.ty);
        let key = key_of(slot)?;
        let is_handle = match base {
            // A typedef of a pointer to integers, such as a string's, is no handle.
            Ty::Int { .. } => self.handles.contains(key) && self.api.types.get(key) == Some(base),
            _ if pointers.is_empty() => false,
            Ty::Struct { item: None, .. } => {
                self.api.aggregate(base).is_none() || self.handles.contains(key)
            }
            Ty::Void => true,
            _ => self.handles.contains(key),
        };
        is_handle.then_some(key)
    }

    pub(super) fn releases_of(&self, key: &str) -> &[&'a str] {
        self.releases.get(key).map_or(&[], Vec::as_slice)
    }
}

pub(super) fn may_release(function: &str) -> bool {
    has_word(function, RELEASING)
}

pub(super) fn tensor_struct(base: &Ty) -> Option<TensorStruct> {
    let Ty::Struct { item, written } = base else {
        return None;
    };
    let name = item.as_ref().unwrap_or(written);
    let mut all = TensorStruct::NAMED.into_iter();
    all.find(|it| it.0 == name).map(|it| it.1)
}

/// A struct of the library is the same under any typedef. Other types differ only by their typedefs.
pub(super) fn key_of(slot: &Slot) -> Option<&str> {
    match Api::peel(&slot.ty).1 {
        Ty::Struct {
            written,
            item: None,
        } => Some(written),
        Ty::Struct { written, .. } => slot.spelling.as_deref().filter(|it| it != written),
        Ty::Void | Ty::Int { .. } => slot.spelling.as_deref(),
        _ => None,
    }
}

/// As [`key_of`], for a type's name.
pub(super) fn key_of_type<'n>(api: &'n Api, name: &'n str) -> &'n str {
    match api.pointee(name) {
        Some(Ty::Struct {
            written,
            item: None,
        }) => written,
        _ => name,
    }
}

/// How most functions that seem to release a handle are named after it, and how many are.
pub(super) fn release_pattern(survey: &Survey<'_>, api: &Api) -> Option<(String, usize)> {
    let pattern = |name: &&str| {
        let [only] = &api.functions[*name].parameters[..] else {
            return None;
        };
        survey
            .handle_in(only)
            .filter(|key| survey.releases_of(key).contains(name))?;
        let in_c = only.spelling.as_deref().or(key_of(only))?;
        let stem = in_c.strip_suffix("_t").unwrap_or(in_c);
        name.contains(stem).then(|| name.replacen(stem, "{}", 1))
    };
    commonest(survey.own.iter().filter_map(pattern)).filter(|it| it.1 >= OFTEN)
}

pub(super) fn commonest(texts: impl Iterator<Item = String>) -> Option<(String, usize)> {
    let mut counts = BTreeMap::new();
    texts.for_each(|it| *counts.entry(it).or_insert(0) += 1);
    counts.into_iter().max_by_key(|it| it.1)
}
