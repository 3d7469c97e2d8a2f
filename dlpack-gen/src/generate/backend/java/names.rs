//! What a library's types, functions and parameters are called in Java.

use std::collections::{HashMap, HashSet};

use super::{HELPERS, Package, camel, package_name, upper};
use crate::base::error::{Error, Result};
use crate::generate::backend::Options;
use crate::generate::backend::clash::{escaped, is_among};
use crate::model::Cased;
use crate::model::interface::{Callable, CallableKind, Dtype, Interface, Value};

/// What a wrapper may import from the JDK, in the order of the imports.
pub(super) const JDK_IMPORTS: &[&str] = &[
    "java.lang.foreign.MemorySegment",
    "java.nio.Buffer",
    "java.util.Optional",
    "java.util.OptionalDouble",
    "java.util.OptionalInt",
    "java.util.OptionalLong",
];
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
const LOCALS: &str = "call failure result returned";
/// The start of the locals for arguments' C values, which are numbered.
pub(super) const C_VALUE: &str = "raw";
/// The same for what is taken from fields.
pub(super) const TAKEN: &str = "taken";

pub(super) struct Names<'a> {
    pub(super) helpers: &'a Package<'a>,
    pub(super) interface: &'a Interface,
    pub(super) package: String,
    /// The class of the functions that belong to no other.
    pub(super) library: String,
    /// The class that loads the library.
    pub(super) native: String,
    types: HashMap<&'a str, String>,
    /// In lower case, because each class is a file, and file names may have no case.
    taken: HashSet<String>,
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
            types: HashMap::new(),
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

        let enums = interface.enums.iter().map(|it| &it.name);
        for name in enums.chain(interface.classes.iter().map(|it| &it.name)) {
            let claimed = names.claim(name);
            names.types.insert(name, claimed);
        }
        let pascal = &interface.cased.pascal;
        let suffix = if names.is_free(pascal) { "" } else { "Library" };
        names.library = names.claim(&format!("{pascal}{suffix}"));
        names.native = names.claim(&format!("{pascal}Native"));
        Ok(names)
    }

    fn is_free(&self, name: &str) -> bool {
        let is_imported = |path: &&str| path.rsplit('.').next() == Some(name);
        !(self.taken.contains(&name.to_lowercase())
            || is_among(name, USED_TYPES)
            || is_among(name, LAYOUTS)
            || JDK_IMPORTS.iter().any(is_imported))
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
        name
    }

    /// Of an enum or a class of the interface.
    pub(super) fn of_type(&self, name: &str) -> &str {
        &self.types[name]
    }

    /// The dtype's constant in `DLDataTypeScalar`, if it has one.
    pub(super) fn dtype_constant(&self, dtype: &Dtype) -> Option<String> {
        let mut scalars = self.helpers.model.dtypes.iter().flat_map(|it| &it.scalars);
        let scalar = scalars.find(|it| it.name == dtype.name)?;
        Some(upper(&scalar.cased))
    }
}

/// The classes that a wrapper may import from the helpers' package.
pub(super) fn importable_helpers() -> impl Iterator<Item = &'static str> {
    let classes = HELPERS.iter().map(|it| it.0.trim_end_matches(".java"));
    (classes.filter(|class| class.starts_with("Native"))).chain(PUBLIC_HELPERS.split(' '))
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
    match stem != name && [C_VALUE, TAKEN].contains(&stem) {
        true => name + "_",
        false => name,
    }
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
