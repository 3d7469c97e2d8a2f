//! What a library's types, functions and parameters are called in Java.

use std::borrow::Borrow;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::{HELPERS, Package, camel, package_name, upper, would_hide_from_helpers};
use crate::base::error::{Error, Result};
use crate::base::text::code_words;
use crate::generate::backend::Options;
use crate::generate::backend::clash::{escaped, is_among};
use crate::model::Cased;
use crate::model::interface::{
    Callable, CallableKind, Converter, Dtype, Field, Form, Interface, Member, Value,
};

/// What a wrapper may import from the JDK, in the order of the imports.
const JDK_IMPORTS: &[&str] = &[
    "java.lang.foreign.MemorySegment",
    "java.nio.Buffer",
    "java.util.Optional",
    "java.util.OptionalDouble",
    "java.util.OptionalInt",
    "java.util.OptionalLong",
];
/// What it imports unless the library has a type of that name, and then spells in full.
const YIELDING_JDK_IMPORTS: [&str; 3] = [
    "java.lang.foreign.MemoryLayout",
    "java.nio.file.Path",
    "java.util.List",
];
const YIELDING_HELPERS: [&str; 3] = ["DLDevice", "TensorException", "TensorView"];
/// The helpers that it may import, besides those whose names start with `Native`.
const PUBLIC_HELPERS: &str = "DLDataType DLDataTypeScalar Tensor TensorLike";
/// The members of `ValueLayout` that it may import.
pub(super) const LAYOUTS: &str = "ADDRESS JAVA_BOOLEAN JAVA_BYTE JAVA_CHAR JAVA_DOUBLE JAVA_FLOAT \
    JAVA_INT JAVA_LONG JAVA_SHORT";
/// The other types that it names.
const USED_TYPES: &str = "AutoCloseable Boolean Byte Double Downcall Float \
    IllegalArgumentException Integer Long Override Short String Throwable";
const OBJECT_METHODS: &str =
    "clone equals finalize getClass hashCode notify notifyAll toString wait";
const EXCEPTION_METHODS: &str = "fillInStackTrace getCause getLocalizedMessage getMessage \
    getStackTrace getSuppressed kind printStackTrace";
/// The types that each class of exceptions names.
pub(super) const IN_EXCEPTIONS: &str =
    "AutoCloseable Deprecated NativeRecords Override SuppressWarnings TensorException";
const ORDINALS: [&str; 8] = [
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth",
];
const LOCALS: &str = "call failure result returned";
/// The start of the locals for arguments' C values, which are numbered.
pub(super) const C_VALUE: &str = "raw";
/// The same for what is taken from fields.
pub(super) const TAKEN: &str = "taken";
/// The same for memory that the library fills.
pub(super) const ROOM: &str = "room";

pub(super) struct Names<'a> {
    pub(super) helpers: &'a Package<'a>,
    pub(super) interface: &'a Interface,
    pub(super) package: String,
    /// The class of the functions that belong to no other.
    pub(super) library: String,
    /// The class that loads the library.
    pub(super) native: String,
    /// The class that reads and writes cells.
    pub(super) cells: String,
    /// What follows `read` and `write` in the names of each cell's methods.
    pub(super) cell_names: Vec<String>,
    /// Whether each cell may have memory of a caller's arena in it: a tensor, or a raw pointer.
    pub(super) cells_with_arenas: Vec<bool>,
    /// By their length.
    pub(super) tuples: BTreeMap<usize, TupleNames>,
    /// The tuples that are whole arguments, as the Java types that callers would get them as.
    pub(super) tuple_arguments: HashSet<String>,
    /// Whether the wrapper's own code may use something deprecated.
    pub(super) has_deprecated: bool,
    /// The interface of each callback, by its function's symbol and its parameter's index.
    callbacks: HashMap<(&'a str, usize), String>,
    types: HashMap<&'a str, String>,
    /// Each class of the wrapper's package.
    classes: HashSet<String>,
    /// In lower case, because each class is a file, and file names may have no case.
    taken: HashSet<String>,
}

/// The generic types for the tuples of one length.
pub(super) struct TupleNames {
    pub(super) record: String,
    /// What both that and the records of functions' results implement.
    pub(super) interface: String,
    /// Whether some function takes one, and so needs that interface.
    pub(super) is_argument: bool,
}

impl<'a> Names<'a> {
    pub(super) fn new(
        helpers: &'a Package<'a>,
        interface: &'a Interface,
        options: &Options,
    ) -> Result<Self> {
        let is_internal = helpers.visibility.is_empty();
        let package = match options.settings.get("package") {
            Some(_) if is_internal => {
                return Err(Error::new("an internal wrapper cannot have a `package`")
                    .help("it goes beside the helpers, so set `namespace`"));
            }
            Some(given) => package_name(given)?,
            None if is_internal => helpers.name.clone(),
            None if interface.cased.snake == helpers.name => format!("{}_", helpers.name),
            None => package_name(&interface.cased.snake)?,
        };
        let mut names = Self {
            helpers,
            interface,
            package,
            library: String::new(),
            native: String::new(),
            cells: String::new(),
            cell_names: cell_names(interface),
            cells_with_arenas: cells_with_arenas(interface),
            tuples: BTreeMap::new(),
            tuple_arguments: HashSet::new(),
            has_deprecated: has_deprecated(interface),
            callbacks: HashMap::new(),
            types: HashMap::new(),
            classes: HashSet::new(),
            taken: HashSet::new(),
        };
        let mut neighbours = helpers.constant_classes()?;
        neighbours.extend(helpers.foreign_classes()?);
        let files = (neighbours.iter().map(|it| &*it.0)).chain(HELPERS.iter().map(|it| it.0));
        let shares_package = names.package == helpers.name;
        names.taken = (files.map(|file| file.trim_end_matches(".java")))
            .filter(|class| shares_package || importable_helpers().any(|it| it == *class))
            .map(str::to_lowercase)
            .collect();

        for name in interface.type_names() {
            let claimed = names.claim(name);
            names.types.insert(name, claimed);
        }
        let pascal = &interface.cased.pascal;
        let suffix = if names.is_free(pascal) { "" } else { "Library" };
        names.library = names.claim(&format!("{pascal}{suffix}"));
        names.native = names.claim(&format!("{pascal}Native"));
        names.cells = names.claim(&format!("{pascal}Cells"));
        names.name_tuples();
        names.name_callbacks();
        Ok(names)
    }

    fn name_tuples(&mut self) {
        let interface = self.interface;
        if interface.is_plain() {
            // Its only tuples are the layouts of handles' structs.
            return;
        }
        let inputs = interface.callables().flat_map(|it| &it.plan.inputs);
        let arguments: HashSet<_> = inputs
            .filter_map(|input| match input.converter {
                Converter::Compound { cell, .. } => Some(cell),
                _ => None,
            })
            .collect();
        for cell in &interface.cells {
            let Form::Tuple { items } = &cell.form else {
                continue;
            };
            let length = items.len();
            let mut tuple = self.tuples.remove(&length).unwrap_or_else(|| TupleNames {
                record: self.claim(&format!("Tuple{length}")),
                interface: self.claim(&format!("Tuple{length}Like")),
                is_argument: false,
            });
            let is_argument = arguments.contains(&cell.index);
            tuple.is_argument |= is_argument;
            self.tuples.insert(length, tuple);
            if is_argument {
                let java_type = self.cell(&cell.index).out_type();
                self.tuple_arguments.insert(java_type);
            }
        }
    }

    /// Each is a member of its function's class.
    fn name_callbacks(&mut self) {
        let classes = self.interface.classes.iter().map(|it| &it.functions);
        for functions in classes.chain([&self.interface.functions]) {
            let mut members = HashSet::new();
            for function in functions {
                let parameters = function.parameters.iter().enumerate();
                for (index, parameter) in
                    parameters.filter(|(_, it)| matches!(it.ty.required(), Value::Callback { .. }))
                {
                    let (method, parameter) = (&function.cased.pascal, &parameter.cased.pascal);
                    let mut name = format!("{method}{parameter}Callback");
                    while !self.is_free(&name) || !members.insert(name.to_lowercase()) {
                        name.push('_');
                    }
                    self.callbacks.insert((&function.c.symbol, index), name);
                }
            }
        }
    }

    fn is_free(&self, name: &str) -> bool {
        let is_imported = |path: &&str| path.rsplit('.').next() == Some(name);
        !(self.taken.contains(&name.to_lowercase())
            || is_among(name, USED_TYPES)
            || is_among(name, LAYOUTS)
            || JDK_IMPORTS.iter().any(is_imported)
            || (self.package == self.helpers.name && would_hide_from_helpers(name)))
    }

    /// `name`, with underscores after it until it hides no class.
    pub(super) fn unused(&self, name: &str) -> String {
        let mut name = name.to_owned();
        while !self.is_free(&name) {
            name.push('_');
        }
        name
    }

    fn claim(&mut self, name: &str) -> String {
        let name = self.unused(name);
        self.taken.insert(name.to_lowercase());
        self.classes.insert(name.clone());
        name
    }

    /// Of an enum, a class, a record or an error of the interface.
    pub(super) fn of_type(&self, name: &str) -> &str {
        &self.types[name]
    }

    pub(super) fn tuple_record(&self, items: &[Member]) -> &str {
        &self.tuples[&items.len()].record
    }

    pub(super) fn of_callback(&self, function: &'a Callable, index: usize) -> &str {
        &self.callbacks[&(&*function.c.symbol, index)]
    }

    /// `setCount` for the field `count`, unless another method of the class has that name.
    pub(super) fn of_setter(&self, setter: &Callable) -> String {
        let class = match &setter.parameters[0].ty {
            Value::Handle { name, .. } => self.interface.class(name),
            _ => None,
        };
        let mut name = format!("set{}", setter.cased.pascal);
        let mut methods = class.iter().flat_map(|it| &it.functions);
        if methods.any(|it| it.cased.camel == name) {
            name.push('_');
        }
        name
    }

    /// The expression for the address of a function that the helpers call.
    pub(super) fn address_of(&self, symbol: &str) -> String {
        format!("{}.LIBRARY.address(\"`{symbol}`\")", self.native)
    }

    /// The function that releases some text, unless that is the library's usual one.
    pub(super) fn own_text_release<'s>(&self, release: Option<&'s str>) -> Option<&'s str> {
        release.filter(|it| *it != self.interface.release_text)
    }

    /// A field of that name would hide a type or a layout from expressions.
    pub(super) fn of_constant(&self, cased: &Cased) -> String {
        let mut name = upper(cased);
        while self.classes.contains(&name) || is_among(&name, LAYOUTS) {
            name.push('_');
        }
        name
    }

    /// How to spell a type of another package, which one of the library's may hide.
    pub(super) fn outside(&self, path: &str) -> String {
        let simple = path.rsplit('.').next().unwrap_or(path);
        let is_hidden = self.classes.contains(simple);
        if is_hidden { path } else { simple }.into()
    }

    /// The same for one of `YIELDING_HELPERS`.
    pub(super) fn helper(&self, class: &str) -> String {
        self.outside(&[&self.helpers.name, class].join("."))
    }

    /// A type as it is spelled where `TensorException.Kind` is inherited.
    pub(super) fn inside_exception(&self, java_type: &str) -> String {
        let mut spelled = java_type.to_owned();
        for (at, word) in code_words(java_type).into_iter().rev() {
            if word == "Kind" {
                spelled.insert_str(at, &format!("{}.", self.package));
            }
        }
        spelled
    }

    /// All that a wrapper's file may import, in order.
    pub(super) fn importable(&self) -> Vec<String> {
        let helpers = (importable_helpers().chain(YIELDING_HELPERS))
            .filter(|_| self.package != self.helpers.name)
            .map(|class| [&self.helpers.name, class].join("."));
        let jdk = JDK_IMPORTS.iter().chain(&YIELDING_JDK_IMPORTS);
        let mut paths = Vec::from_iter(helpers.chain(jdk.map(|it| (*it).into())));
        paths.retain(|path| self.outside(path) != *path);
        paths.sort();
        paths
    }

    /// The dtype's constant in `DLDataTypeScalar`, if it has one.
    pub(super) fn dtype_constant(&self, dtype: &Dtype) -> Option<String> {
        let mut scalars = self.helpers.model.dtypes.iter().flat_map(|it| &it.scalars);
        let scalar = scalars.find(|it| it.name == dtype.name)?;
        Some(upper(&scalar.cased))
    }
}

/// The classes that a wrapper may import from the helpers' package.
fn importable_helpers() -> impl Iterator<Item = &'static str> {
    let classes = HELPERS.iter().map(|it| it.0.trim_end_matches(".java"));
    (classes.filter(|class| class.starts_with("Native"))).chain(PUBLIC_HELPERS.split(' '))
}

fn cell_names(interface: &Interface) -> Vec<String> {
    let mut seen = HashSet::new();
    let names = interface.cells.iter().map(|cell| {
        let name = Cased::new(&cell.name).pascal;
        match seen.insert(name.clone()) {
            true => name,
            false => format!("{name}_{}", cell.index),
        }
    });
    names.collect()
}

fn cells_with_arenas(interface: &Interface) -> Vec<bool> {
    let mut found: Vec<bool> = Vec::new();
    for cell in &interface.cells {
        let has_address = match &cell.form {
            Form::List { of } => found[*of],
            Form::Record { name } => {
                (interface.record(name).fields.iter()).any(|it| found[it.member.cell])
            }
            other => *other == Form::Address,
        };
        found.push(cell.has_tensors || has_address);
    }
    found
}

/// A function is used only inside its own class, where that gives no warning.
fn has_deprecated(interface: &Interface) -> bool {
    let (enums, errors) = (interface.enums.iter(), interface.errors.iter());
    let members = enums.clone().flat_map(|it| &it.members);
    let variants = errors.clone().flat_map(|it| &it.variants);
    let fields = interface.records.iter().flat_map(|it| &it.fields);
    (enums.map(|it| &it.notes))
        .chain(members.map(|it| &it.notes))
        .chain(interface.classes.iter().map(|it| &it.notes))
        .chain(interface.records.iter().map(|it| &it.notes))
        .chain(fields.map(|it| &it.notes))
        .chain(errors.map(|it| &it.notes))
        .chain(variants.map(|it| &it.notes))
        .any(|notes| notes.deprecated.is_some())
}

/// The constant with the address of the function that closes an object.
pub(super) fn release_of(class: &str) -> String {
    format!("FREE_{}", Cased::new(class).upper)
}

/// Whether it can be the class's own `toString`.
pub(super) fn is_to_string(function: &Callable) -> bool {
    function.cased.camel == "toString"
        && function.kind == CallableKind::Method
        && function.arguments().is_empty()
        && function.returns == Some(Value::Text)
}

pub(super) fn method(function: &Callable, is_in_class: bool) -> String {
    let name = camel(&function.cased);
    match &*name {
        "close" if is_in_class => "close_".into(),
        _ if is_to_string(function) => name,
        _ => escaped(&name, OBJECT_METHODS),
    }
}

pub(super) fn parameter(cased: &Cased) -> String {
    let name = escaped(&camel(cased), LOCALS);
    let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
    match stem != name && [C_VALUE, TAKEN, ROOM].contains(&stem) {
        true => name + "_",
        false => name,
    }
}

/// Of a record's field.
pub(super) fn component(field: &Field) -> String {
    escaped(&escaped(&camel(&field.cased), OBJECT_METHODS), "close")
}

pub(super) fn error_field(field: &Field) -> String {
    escaped(&component(field), EXCEPTION_METHODS)
}

/// Of a tuple's item, or of a callback's parameter.
pub(super) fn component_name(index: impl Borrow<usize>) -> String {
    let index = *index.borrow();
    (ORDINALS.get(index)).map_or_else(|| format!("item{}", index + 1), |it| (*it).into())
}

pub(super) fn numbered(stem: &str, index: usize) -> String {
    format!("{stem}{index}")
}

pub(super) fn is_primitive(java_type: &str) -> bool {
    is_among(java_type, "boolean byte short int long float double")
}

/// The class of a primitive, and any other type as it is.
pub(super) fn boxed(java_type: impl AsRef<str>) -> String {
    match java_type.as_ref() {
        "int" => "Integer".into(),
        primitive if is_primitive(primitive) => Cased::new(primitive).pascal,
        class => class.into(),
    }
}

/// The class of an optional result.
pub(super) fn optional_class(java_type: impl AsRef<str>) -> &'static str {
    match java_type.as_ref() {
        "int" => "OptionalInt",
        "long" => "OptionalLong",
        "double" => "OptionalDouble",
        _ => "Optional",
    }
}
