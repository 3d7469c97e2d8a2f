//! Checks a library's descriptions against each other, and joins them.

use std::collections::{BTreeMap, HashSet};

use dlpack_convention::symbol_prefix;

use super::checker::{Checker, notes};
use super::format::{self, Item, Kind, Role};
use super::functions::{self, Unlowered};
use crate::base::error::{Error, Result};
use crate::base::text::{joined, quoted};
use crate::model::Model;
use crate::model::interface::{
    Callable, CallableKind, Cells, Class, Constant, Convention, Enumeration, ErrorType,
    ErrorVariant, Field, Interface, Literal, Member, Notes, Record, Special, Value, Variant,
};
use crate::spec::prose;

pub(super) fn interface(
    file: &str,
    mut records: Vec<format::Record>,
    model: &Model,
) -> Result<Interface> {
    records.sort_by(|one, other| one.item.name.cmp(&other.item.name));
    let checker = &mut Checker::new(file, model, &records);
    let mut interface = empty_interface(checker, the_library(file, &records)?);
    let mut by_owner = BTreeMap::<_, Vec<_>>::new();
    for format::Record { checksum, item } in &records {
        match &item.kind {
            Kind::Library { .. } => {}
            Kind::Enum { members } => interface.enums.push(enumeration(checker, item, members)),
            Kind::Class => interface.classes.push(class(checker, item)),
            Kind::Record { fields } => interface.records.push(record(checker, item, fields)),
            Kind::Error { variants } => interface.errors.push(error(checker, item, variants)),
            Kind::Constant { ty, value } => {
                interface.constants.push(constant(checker, item, ty, value))
            }
            Kind::Function(signature) if signature.role == Role::Unused => {}
            Kind::Function(signature) => (by_owner.entry(signature.owner.as_deref()).or_default())
                .push(functions::resolve(checker, item, signature, *checksum)),
        }
    }
    for class in &mut interface.classes {
        class.functions = methods(
            by_owner
                .remove(&Some(class.name.as_str()))
                .unwrap_or_default(),
        );
        check_class(checker, class);
    }
    interface.functions = methods(by_owner.remove(&None).unwrap_or_default());
    for owner in by_owner.into_keys().flatten() {
        checker.fault(format!(
            "it has methods of {}, but no such struct",
            quoted(owner)
        ));
    }
    check_names(checker, &interface);

    // Lowering follows the names of types, so those have to exist.
    std::mem::take(&mut checker.problems).finish()?;
    lower(checker, &mut interface);
    std::mem::take(&mut checker.problems)
        .finish()
        .map(|()| interface.with_plans())
}

/// What the one `library!()` wrote, its version and its summary.
type Library<'a> = (&'a Item, &'a str, &'a str);

fn the_library<'a>(file: &str, records: &'a [format::Record]) -> Result<Library<'a>> {
    let libraries = Vec::from_iter(records.iter().filter_map(|it| match &it.item.kind {
        Kind::Library { version, summary } => Some((&it.item, version.as_str(), summary.as_str())),
        _ => None,
    }));
    match libraries[..] {
        [only] => Ok(only),
        [] if records.is_empty() => Err(Error::new(format!(
            "{file} describes no exported functions"
        ))
        .help("put `#[export]` on each, and `dlpack_core::library!();` once in the crate")),
        [] => Err(
            Error::new(format!("{file} has exported items, but no `library!()`"))
                .help("put `dlpack_core::library!();` once in the crate"),
        ),
        _ => {
            let names = joined(
                libraries.iter().take(8).map(|(it, ..)| quoted(&it.name)),
                ", ",
            );
            Err(
                Error::new(format!("{file} has a `library!()` in each of {names}")).help(
                    "keep the one in the `cdylib`; its dependencies' items are exported with it",
                ),
            )
        }
    }
}

fn empty_interface(
    checker: &mut Checker<'_>,
    (library, version, summary): Library<'_>,
) -> Interface {
    let summary = Notes {
        blocks: prose::blocks(summary),
        ..Notes::default()
    };
    let symbol = |prefix: &str| prefix.to_owned() + &library.name;
    Interface {
        name: library.name.clone(),
        cased: checker.library_name(&library.name),
        version: checker.version(version),
        doc: summary.plain(),
        notes: Some(notes(&library.notes))
            .filter(|it| !it.blocks.is_empty())
            .unwrap_or(summary),
        convention: Convention::Export,
        enums: Vec::new(),
        classes: Vec::new(),
        records: Vec::new(),
        errors: Vec::new(),
        constants: Vec::new(),
        cells: Vec::new(),
        functions: Vec::new(),
        release_text: symbol(symbol_prefix!(release_text)),
        release_result: symbol(symbol_prefix!(release_result)),
        lookup: symbol(symbol_prefix!(lookup)),
        whole_message: symbol(symbol_prefix!(whole_message)),
    }
}

fn expect_any<T>(checker: &mut Checker<'_>, parts: &[T], item: &Item, sort: &str, what: &str) {
    if parts.is_empty() {
        checker.fault(format!("the {sort} {} has no {what}", quoted(&item.name)));
    }
}

fn enumeration(checker: &mut Checker<'_>, item: &Item, members: &[format::Member]) -> Enumeration {
    let members = Vec::from_iter(members.iter().map(|member| {
        let notes = notes(&member.notes);
        Variant {
            name: member.name.clone(),
            cased: checker.name(&member.name),
            doc: notes.plain(),
            notes,
            value: member.value,
        }
    }));
    checker.distinct(&item.name, members.iter().map(|it| (&it.name, &it.cased)));
    expect_any(checker, &members, item, "enum", "variants");
    let notes = notes(&item.notes);
    Enumeration {
        name: item.name.clone(),
        cased: checker.type_name(&item.name),
        doc: notes.plain(),
        notes,
        members,
    }
}

fn class(checker: &mut Checker<'_>, item: &Item) -> Class {
    let notes = notes(&item.notes);
    Class {
        name: item.name.clone(),
        cased: checker.type_name(&item.name),
        doc: notes.plain(),
        notes,
        release: checker.symbol(symbol_prefix!(close), item),
        releases_by_address: false,
        integer: None,
        is_ever_given: false,
        functions: Vec::new(),
    }
}

fn fields(checker: &mut Checker<'_>, owner: &str, described: &[format::Field]) -> Vec<Field> {
    let fields = Vec::from_iter(described.iter().map(|field| {
        let (notes, ty) = (
            notes(&field.notes),
            checker.value(std::slice::from_ref(&field.ty)),
        );
        Field {
            name: field.name.clone(),
            cased: checker.name(&field.name),
            doc: notes.plain(),
            notes,
            default: (field.default.first()).map(|it| checker.literal(&field.name, &ty, it)),
            ty,
            member: Member::default(),
        }
    }));
    checker.distinct(owner, fields.iter().map(|it| (&it.name, &it.cased)));
    fields
}

fn record(checker: &mut Checker<'_>, item: &Item, described: &[format::Field]) -> Record {
    expect_any(checker, described, item, "record", "fields");
    let (notes, mut fields) = (notes(&item.notes), fields(checker, &item.name, described));
    for field in fields
        .iter_mut()
        .filter(|it| matches!(it.ty, Value::Optional { .. }))
    {
        field.default.get_or_insert(Literal::None);
    }
    Record {
        name: item.name.clone(),
        cased: checker.type_name(&item.name),
        doc: notes.plain(),
        notes,
        fields,
        cell: 0,
    }
}

fn error(checker: &mut Checker<'_>, item: &Item, variants: &[format::Variant]) -> ErrorType {
    let variants = Vec::from_iter(variants.iter().map(|variant| {
        let notes = notes(&variant.notes);
        ErrorVariant {
            name: variant.name.clone(),
            cased: checker.name(&variant.name),
            doc: notes.plain(),
            notes,
            fields: fields(checker, &variant.name, &variant.fields),
        }
    }));
    checker.distinct(&item.name, variants.iter().map(|it| (&it.name, &it.cased)));
    expect_any(checker, &variants, item, "error", "variants");
    let notes = notes(&item.notes);
    ErrorType {
        name: item.name.clone(),
        cased: checker.type_name(&item.name),
        doc: notes.plain(),
        notes,
        variants,
    }
}

fn constant(
    checker: &mut Checker<'_>,
    item: &Item,
    ty: &Value,
    value: &format::Literal,
) -> Constant {
    let (notes, ty) = (notes(&item.notes), checker.value(std::slice::from_ref(ty)));
    if !matches!(ty, Value::Scalar { .. } | Value::Text | Value::Enum { .. }) {
        checker.fault(format!(
            "the constant {} is no number, text or enum",
            quoted(&item.name)
        ));
    }
    Constant {
        name: item.name.clone(),
        cased: checker.name(&item.name),
        doc: notes.plain(),
        notes,
        value: checker.literal(&item.name, &ty, value),
        ty,
    }
}

/// The constructor comes first. A method that the author wrote takes the place of a field's property, or
/// of `Display`, that has the same name.
fn methods(all: Vec<Unlowered>) -> Vec<Callable> {
    let is_implicit = |it: &Unlowered| matches!(it.role, Role::Field | Role::Display);
    let written = all.iter().filter(|it| !is_implicit(it));
    let written = HashSet::<_>::from_iter(written.map(|it| it.callable.name.clone()));
    let kept =
        (all.into_iter()).filter(|it| !(is_implicit(it) && written.contains(&it.callable.name)));
    let mut methods = Vec::from_iter(kept.map(|it| it.callable));
    methods.sort_by_key(|it| it.kind != CallableKind::Constructor);
    methods
}

fn check_class(checker: &mut Checker<'_>, class: &Class) {
    checker.distinct(
        &class.name,
        class.functions.iter().map(|it| (&it.name, &it.cased)),
    );
    let count = |wanted| {
        class
            .functions
            .iter()
            .filter(|it| it.special == Some(wanted))
            .count()
    };
    let [len, display, save, load] =
        [Special::Len, Special::Display, Special::Save, Special::Load].map(count);
    if len > 1 || display > 1 || save > 1 || save != load {
        let name = quoted(&class.name);
        checker.fault(format!(
            "{name} may have one `len`, and one `save` with one `load`; remove the others"
        ));
    }
}

fn check_names(checker: &mut Checker<'_>, interface: &Interface) {
    let functions = interface.functions.iter().map(|it| (&it.name, &it.cased));
    let constants = interface.constants.iter().map(|it| (&it.name, &it.cased));
    checker.distinct(&interface.name, functions.chain(constants));
    let types = (interface.enums.iter().map(|it| (&it.name, &it.cased)))
        .chain(interface.classes.iter().map(|it| (&it.name, &it.cased)))
        .chain(interface.records.iter().map(|it| (&it.name, &it.cased)))
        .chain(interface.errors.iter().map(|it| (&it.name, &it.cased)));
    checker.distinct(&interface.name, types);
}

/// Gives each record, error and function its C form.
fn lower(checker: &mut Checker<'_>, interface: &mut Interface) {
    let declared = interface.records.clone();
    let mut cells = Cells::new(&declared);
    let place = |fields: &mut [Field], members: Vec<Member>| {
        (fields.iter_mut().zip(members)).for_each(|(field, member)| field.member = member);
    };
    for record in &mut interface.records {
        match cells.add_record(&record.name) {
            Ok((cell, members)) => {
                record.cell = cell;
                place(&mut record.fields, members);
            }
            Err(kind) => checker.fault(format!("{} has {kind}", quoted(&record.name))),
        }
    }
    for variant in interface.errors.iter_mut().flat_map(|it| &mut it.variants) {
        match cells.add_thrown(&variant.fields) {
            Ok(members) => place(&mut variant.fields, members),
            Err(kind) => checker.fault(format!("{} has {kind}", quoted(&variant.name))),
        }
    }
    let methods = interface
        .classes
        .iter_mut()
        .flat_map(|it| &mut it.functions);
    for function in interface.functions.iter_mut().chain(methods) {
        functions::lower(checker, function, &mut cells);
    }
    interface.cells = cells.into_vec();
}
