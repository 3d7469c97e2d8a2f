//! Turns an interface file, which describes a C library's functions, into an [`Interface`].

pub(crate) mod format;
mod function;
mod relations;
mod tensor;
mod value;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use self::format::{EnumTable, InterfaceFile, NEWEST_FORMAT, c_name};
use self::function::Functions;
pub(crate) use self::function::check_parameter_count;
use self::value::Types;
pub(crate) use self::value::scalar_named;
use super::library::{is_ours, is_version};
use super::prose::notes;
use crate::base::document::{self, Identifier, Spanned};
use crate::base::error::{Problem, Problems, Result};
use crate::base::input::read_source;
use crate::base::limits::DOCUMENT_BYTES;
use crate::base::source::{Place, Source};
use crate::base::text::quoted;
use crate::model::interface::{
    CallableKind, Class, Convention, Enumeration, Interface, TensorStruct, Variant,
};
use crate::model::{Cased, Model};

/// `model` names the dtypes and the devices.
pub(crate) fn read(path: &Path, model: &Model) -> Result<Interface> {
    load(&read_source(path, DOCUMENT_BYTES)?, model).map(|(_, interface)| interface)
}

/// The file as it is written, and what it means.
pub(crate) fn load(source: &Arc<Source>, model: &Model) -> Result<(InterfaceFile, Interface)> {
    let mut problems = Problems::default();
    let file = parse(source, &mut problems)?;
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

    let mut scope = Scope::default();
    let mut enums = Vec::from_iter(file.enums.iter().map(|it| Enumeration {
        name: it.name.value.0.clone(),
        cased: scope.claim_type(&it.name, problems),
        doc: notes(&it.doc).plain(),
        notes: notes(&it.doc),
        members: members(it, problems),
    }));
    let mut classes = Vec::from_iter(file.handles.iter().map(|it| Class {
        name: it.name.value.0.clone(),
        cased: scope.claim_type(&it.name, problems),
        doc: notes(&it.doc).plain(),
        notes: notes(&it.doc),
        release: it.release.value.0.clone(),
        functions: Vec::new(),
    }));
    enums.sort_by(|one, other| one.name.cmp(&other.name));
    classes.sort_by(|one, other| one.name.cmp(&other.name));

    check_symbols(file, problems);
    let resolver = Functions::new(file, Types::new(file, model));
    let mut scopes = HashMap::<_, (Scope, Vec<_>)>::new();
    for table in &file.functions {
        let mut own = Scope::default();
        for name in table.parameters.iter().flat_map(|it| &it.name) {
            own.claim(name, problems);
        }
        if let Some((class, function)) = resolver.callable(table, problems) {
            let (scope, functions) = scopes.entry(class).or_default();
            scope.claim(&table.name, problems);
            functions.push(function);
        }
    }
    let mut functions_of = |class: Option<String>| {
        let (_, mut functions) = scopes.remove(&class).unwrap_or_default();
        functions.sort_by_cached_key(|it| (it.kind != CallableKind::Constructor, it.name.clone()));
        functions
    };
    for class in &mut classes {
        class.functions = functions_of(Some(class.name.clone()));
    }
    Interface {
        name: name.clone(),
        cased,
        version: version.clone(),
        doc: notes(&file.doc).plain(),
        notes: notes(&file.doc),
        convention: Convention::Plain,
        enums,
        classes,
        records: Vec::new(),
        errors: Vec::new(),
        constants: Vec::new(),
        cells: Vec::new(),
        functions: functions_of(None),
        release_result: String::new(),
        release_text: (file.release_string.as_ref()).map_or(String::new(), |it| it.value.0.clone()),
        whole_message: String::new(),
        lookup: String::new(),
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
    let releases = file.handles.iter().map(|it| &it.release);
    let releases: HashSet<_> = (releases.chain(&file.release_string))
        .map(|it| &it.value.0)
        .collect();
    let mut seen = HashMap::new();
    for function in &file.functions {
        let Spanned { value, place } = c_name(&function.name, function.c_name.as_ref());
        if releases.contains(&value) {
            let problem = Problem::at(&place, format!("`{value}` is a release function"));
            problems.push(problem.help("remove this entry; wrappers call it for you"));
        } else if let Some(first) = seen.insert(value.clone(), place.clone()) {
            let problem = Problem::at(&place, format!("`{value}` is described twice"));
            problems.push(problem.label(&first, "the other"));
        }
    }
}

/// Names that must differ in more than case and underscores, which languages change.
#[derive(Default)]
struct Scope(HashMap<String, Place>);

impl Scope {
    fn claim(&mut self, name: &Spanned<Identifier>, problems: &mut Problems) -> Cased {
        let (cased, place) = (Cased::new(&name.value.0), &name.place);
        if let Some(first) = self.0.insert(cased.pascal.to_lowercase(), place.clone()) {
            let problem = Problem::at(place, format!("the name `{}` is taken", name.value.0));
            let help = "names must differ in more than case and underscores";
            problems.push(problem.label(&first, "by this").help(help));
        }
        cased
    }

    fn claim_type(&mut self, name: &Spanned<Identifier>, problems: &mut Problems) -> Cased {
        let text = &name.value.0;
        let is_tensor = TensorStruct::NAMED.iter().any(|(it, _)| it == text);
        if is_tensor || !text.starts_with(|first: char| first.is_ascii_uppercase()) {
            let message = format!("expected a type's name such as `Decoder`, found `{text}`");
            problems.push(Problem::at(&name.place, message).help("`c_name` holds the name in C"));
        }
        self.claim(name, problems)
    }
}
