//! Turns an interface file, which describes a C library's functions, into an [`Interface`].

pub(crate) mod answers;
mod arrays;
mod callbacks;
mod cells;
pub(crate) mod conventions;
mod failure;
pub(crate) mod format;
mod function;
mod handles;
mod keys;
mod passing;
mod relations;
mod scope;
mod signature;
pub(crate) mod spelling;
mod tensor;
mod value;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use self::failure::Messages;
use self::format::{EnumTable, InterfaceFile, NEWEST_FORMAT, c_name};
use self::scope::Scope;
use self::value::Types;
use super::library::{is_ours, is_version};
use super::prose::notes;
use crate::base::document::{self, Spanned};
use crate::base::error::{Problem, Problems, Result};
use crate::base::input::read_source;
use crate::base::limits::DOCUMENT_BYTES;
use crate::base::source::Source;
use crate::base::text::quoted;
use crate::model::interface::{
    Callable, CallableKind, Convention, Enumeration, Interface, Variant,
};
use crate::model::{Cased, Model};

/// `model` names the dtypes and the devices.
pub(crate) fn read(path: &Path, model: &Model) -> Result<Interface> {
    load(&read_source(path, DOCUMENT_BYTES)?, model).map(|(_, interface)| interface)
}

/// The file with its conventions filled in, and what it means.
pub(crate) fn load(source: &Arc<Source>, model: &Model) -> Result<(InterfaceFile, Interface)> {
    let mut problems = Problems::default();
    let mut file = parse(source, &mut problems)?;
    conventions::apply(&mut file, &mut problems);
    let interface = resolve(&file, model, &mut problems);
    problems.finish().map(|()| (file, interface.with_plans()))
}

/// The file as it is written, in any format.
pub(crate) fn parse(source: &Arc<Source>, problems: &mut Problems) -> Result<InterfaceFile> {
    document::parse_up_to(NEWEST_FORMAT, source, problems)
}

fn resolve(file: &InterfaceFile, model: &Model, problems: &mut Problems) -> Interface {
    let (name, version) = (&file.name.value.0, &file.version.value);
    let cased = Cased::new(name);
    if is_ours(&cased, model) {
        let message = format!("`{name}` is the tensor helpers' name; expected the library's");
        problems.push(Problem::at(&file.name.place, message));
    }
    if !is_version(version) {
        let message = format!(
            "expected a version such as `1.2.3`, found {}",
            quoted(version)
        );
        problems.push(Problem::at(&file.version.place, message));
    }

    check_type_names(file, problems);
    check_symbols(file, problems);
    let mut enums = Vec::from_iter(file.enums.iter().map(|it| Enumeration {
        name: it.name.value.0.clone(),
        cased: Cased::new(&it.name.value.0),
        doc: notes(&it.doc).plain(),
        notes: notes(&it.doc),
        members: members(it, problems),
    }));
    let mut types = Types::new(file, model, problems);
    let mut classes = Vec::from_iter(file.handles.iter().map(|it| types.class(it)));
    let mut records = Vec::from_iter(
        file.structs
            .iter()
            .filter_map(|it| types.record(it).cloned()),
    );
    for callback in &file.callbacks {
        types.add_callback(callback);
    }
    let mut by_class = functions_by_class(&mut types);
    for class in &mut classes {
        class.functions = by_class
            .remove(&Some(class.name.clone()))
            .unwrap_or_default();
        class.is_ever_given = types.given_classes.contains(&*class.name);
    }
    enums.sort_by(|one, other| one.name.cmp(&other.name));
    classes.sort_by(|one, other| one.name.cmp(&other.name));
    records.sort_by(|one, other| one.name.cmp(&other.name));
    Interface {
        name: name.clone(),
        cased,
        version: version.clone(),
        doc: notes(&file.doc).plain(),
        notes: notes(&file.doc),
        convention: Convention::Plain,
        enums,
        classes,
        records,
        errors: Vec::new(),
        constants: Vec::new(),
        cells: types.cells.into_vec(),
        functions: by_class.remove(&None).unwrap_or_default(),
        release_result: String::new(),
        release_text: (file.release_string.as_ref()).map_or(String::new(), |it| it.value.0.clone()),
        whole_message: String::new(),
        lookup: String::new(),
    }
}

/// Those of no class are under `None`.
fn functions_by_class(types: &mut Types<'_>) -> HashMap<Option<String>, Vec<Callable>> {
    let file = types.file;
    let (messages, problem) = Messages::new(file);
    problem.into_iter().for_each(|it| types.problems.push(it));
    let mut scopes = HashMap::<_, (Scope, Vec<_>)>::new();
    let symbols = file
        .functions
        .iter()
        .map(|it| c_name(&it.name, it.c_name.as_ref()).value);
    let mut symbols = HashSet::<_>::from_iter(symbols);
    for handle in &file.handles {
        let unused = |mut symbol: String| {
            while !symbols.insert(symbol.clone()) {
                symbol.push('0');
            }
            symbol
        };
        let Some(properties) = types.properties(handle, unused) else {
            continue;
        };
        let (scope, functions) = scopes.entry(Some(handle.name.value.0.clone())).or_default();
        for name in handle.fields.iter().flat_map(|it| &it.name) {
            // Two fields of one name have been reported.
            scope.claim(name, &mut Problems::default());
        }
        functions.extend(properties);
    }
    for table in &file.functions {
        if let Some((class, function)) = types.function(table, &messages) {
            let (scope, functions) = scopes.entry(class).or_default();
            scope.claim(&table.name, types.problems);
            functions.push(function);
        }
    }
    let sorted = |(class, (_, mut functions)): (_, (_, Vec<Callable>))| {
        functions.sort_by_cached_key(|it| (it.kind != CallableKind::Constructor, it.name.clone()));
        (class, functions)
    };
    scopes.into_iter().map(sorted).collect()
}

fn check_type_names(file: &InterfaceFile, problems: &mut Problems) {
    let names = (file.enums.iter().map(|it| &it.name))
        .chain(file.handles.iter().map(|it| &it.name))
        .chain(file.structs.iter().map(|it| &it.name))
        .chain(file.callbacks.iter().map(|it| &it.name));
    let mut scope = Scope::default();
    for name in names {
        scope.claim_type(name, problems);
    }
}

fn members(table: &EnumTable, problems: &mut Problems) -> Vec<Variant> {
    if table.members.is_empty() {
        let message = "expected an enum with `members`, found none";
        problems.push(Problem::at(&table.name.place, message));
    }
    let (mut scope, mut values) = (Scope::default(), HashMap::new());
    let variant = |member: &format::MemberTable| {
        let Spanned { value, place } = &member.value;
        if let Some(first) = values.insert(*value, place.clone()) {
            let problem = Problem::at(place, format!("two members have the value {value}"));
            problems.push(problem.label(&first, "the other").help("keep one name"));
        }
        Variant {
            name: member.name.value.0.clone(),
            cased: scope.claim(&member.name, problems),
            doc: notes(&member.doc).plain(),
            notes: notes(&member.doc),
            value: i32::try_from(*value).unwrap_or_else(|_| {
                let message = format!("expected a value that fits `i32`, found {value}");
                problems.push(Problem::at(place, message));
                0
            }),
        }
    };
    table.members.iter().map(variant).collect()
}

/// A caller who could reach a release function would free what the wrapper frees again.
fn check_symbols(file: &InterfaceFile, problems: &mut Problems) {
    let releases = HashSet::<_>::from_iter(file.releases());
    let mut seen = HashMap::new();
    for function in &file.functions {
        let Spanned { value, place } = c_name(&function.name, function.c_name.as_ref());
        if releases.contains(&*value) {
            let problem = Problem::at(&place, format!("`{value}` is a release function"));
            problems.push(problem.help("remove this entry; wrappers call it for you"));
        } else if let Some(first) = seen.insert(value.clone(), place.clone()) {
            let problem = Problem::at(&place, format!("`{value}` is described twice"));
            problems.push(problem.label(&first, "the other"));
        }
    }
}
