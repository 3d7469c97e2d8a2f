//! How a wrapper spells a library's names and types.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::callbacks::{Signatures, signatures};
use super::{HELPER_TYPES, KEYWORDS};
use crate::generate::backend::clash::is_among;
use crate::model::Cased;
use crate::model::interface::{
    Callable, CallbackSignature, Class, Converter, Dtype, ErrorType, ErrorVariant, Field, Form,
    Input, Interface, Output, Record, Scalar, Special, TensorType,
};

/// What every class inherits.
const INHERITED: &str =
    "Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString";
/// What the class of a library's object inherits besides.
const INHERITED_BY_OBJECTS: &str = "Dispose HandleOf";
/// What a record has besides, or may not have.
const OF_RECORDS: &str = "Clone Deconstruct Dispose EqualityContract PrintMembers";
/// What the class of an error has besides.
const OF_EXCEPTIONS: &str = "Data Dispose GetBaseException GetObjectData HResult HelpLink \
    InnerException Kind Message SerializeObjectState Source StackTrace TargetSite";
/// The names that expressions in the class of native methods use, which its fields would hide.
const USED_BY_SYMBOLS: &str = "Find NativeTraits";
/// The most parameters of a `Func`.
const MOST_FUNC_PARAMETERS: usize = 16;

pub(super) struct Names<'a> {
    pub(super) interface: &'a Interface,
    /// The namespace of the tensor helpers.
    pub(super) helpers: &'a str,
    /// The wrapper's own, if it has one.
    pub(super) namespace: Option<&'a str>,
    /// The class that holds everything. It is static, unless a class or a record of the library has
    /// its name. C# allows no nested type that name, so the two are then one type.
    pub(super) library: String,
    /// The private class inside it that holds the symbols.
    pub(super) native: String,
    /// The private class inside it that reads and writes cells.
    pub(super) cells: String,
    /// The names that the wrapper declares, which hide those from outside.
    declared: HashSet<&'a str>,
    /// Those of methods, properties and variants, which hide the library's types inside a class.
    members: HashSet<&'a str>,
    variants: HashSet<&'a str>,
    /// The types in the library's class, as C# spells them.
    types: HashSet<String>,
    /// What else that class has, if it is also one of the library's types.
    instance_members: HashSet<String>,
    /// The callbacks that no `Func` can describe, by their cells.
    delegates: HashMap<usize, String>,
    pub(super) signatures: Signatures<'a>,
    symbols: HashSet<&'a str>,
}

impl<'a> Names<'a> {
    pub(super) fn new(
        interface: &'a Interface,
        helpers: &'a str,
        namespace: Option<&'a str>,
    ) -> Self {
        let pascal = |cased: &'a Cased| cased.pascal.as_str();
        let variants = || interface.errors.iter().flat_map(|it| &it.variants);
        let methods = interface.classes.iter().flat_map(|it| &it.functions);
        let fields = (interface.records.iter().flat_map(|it| &it.fields))
            .chain(variants().flat_map(|it| &it.fields));
        let members: HashSet<_> = (methods.map(|it| &it.cased))
            .chain(fields.map(|it| &it.cased))
            .chain(variants().map(|it| &it.cased))
            .map(pascal)
            .collect();
        let declared: HashSet<_> = (interface.functions.iter().map(|it| &it.cased))
            .chain(interface.constants.iter().map(|it| &it.cased))
            .chain([&interface.cased])
            .map(pascal)
            .chain(interface.type_names().map(String::as_str))
            .chain(members.iter().copied())
            .collect();
        let mut names = Self {
            interface,
            helpers,
            namespace,
            library: library_name(interface, helpers, namespace),
            native: unused("NativeMethods", |name| declared.contains(name)),
            cells: unused("NativeCells", |name| declared.contains(name)),
            declared,
            members,
            variants: variants().map(|it| pascal(&it.cased)).collect(),
            types: HashSet::new(),
            instance_members: HashSet::new(),
            delegates: HashMap::new(),
            signatures: signatures(interface),
            symbols: HashSet::from_iter(symbols(interface)),
        };
        // Each of these gives way to those before it.
        names.types = interface.type_names().map(|it| names.of_type(it)).collect();
        names.instance_members = names.members_of_library_type();
        names.name_delegates();
        names
    }

    /// The class that is named like the library.
    pub(super) fn library_class(&self) -> Option<&'a Class> {
        let class = self.interface.class(&self.library);
        class.filter(|it| !is_among(&it.name, INHERITED))
    }

    /// The record that is named like the library.
    pub(super) fn library_record(&self) -> Option<&'a Record> {
        let records = &self.interface.records;
        let at = records.binary_search_by_key(&&self.library, |it| &it.name);
        let record = at.ok().map(|at| &records[at]);
        record.filter(|it| !is_among(&it.name, INHERITED) && !is_among(&it.name, OF_RECORDS))
    }

    /// Whether this type is the library's class itself, and not inside it.
    pub(super) fn is_library(&self, name: &str) -> bool {
        name == self.library && (self.library_class().is_some() || self.library_record().is_some())
    }

    fn members_of_library_type(&self) -> HashSet<String> {
        let mut members = HashSet::new();
        if let Some(class) = self.library_class() {
            let methods = class.functions.iter();
            members.extend(methods.map(|it| self.of_function(it, Some(class))));
            members.extend(INHERITED_BY_OBJECTS.split(' ').map(String::from));
            members.insert(self.of_factory(class));
        }
        if let Some(record) = self.library_record() {
            members.extend(record.fields.iter().map(|it| self.of_field(record, it)));
            members.extend(OF_RECORDS.split(' ').map(String::from));
        }
        members
    }

    /// Each is named after the first parameter of its type.
    fn name_delegates(&mut self) {
        let cells = &self.interface.cells;
        for function in self.interface.callables() {
            for (input, parameter) in function.plan.inputs.iter().zip(&function.parameters) {
                let Converter::Callback { cell, .. } = input.converter else {
                    continue;
                };
                let Form::Callback { parameters, .. } = &cells[cell].form else {
                    unreachable!("a callback has a callback's cell");
                };
                // A ref struct cannot be a type argument.
                let has_view =
                    (parameters.iter()).any(|it| matches!(cells[it.cell].form, Form::View(_)));
                let is_needed = has_view || parameters.len() > MOST_FUNC_PARAMETERS;
                if is_needed && !self.delegates.contains_key(&cell) {
                    let wanted = [&function.cased.pascal, &parameter.cased.pascal, "Callback"];
                    let name = unused(&wanted.concat(), |name| {
                        self.declared.contains(name)
                            || self.types.contains(name)
                            || is_among(name, HELPER_TYPES)
                    });
                    self.types.insert(name.clone());
                    self.delegates.insert(cell, name);
                }
            }
        }
    }

    pub(super) fn signatures_of(&self, cell: &usize) -> &[&CallbackSignature] {
        self.signatures.get(cell).map_or(&[], Vec::as_slice)
    }

    /// The delegate type that has one of those signatures.
    pub(super) fn of_entry(&self, cell: &usize, signature: &CallbackSignature) -> String {
        let known = self.signatures_of(cell).iter();
        let position = known.take_while(|it| **it != signature).count();
        format!("Entry{position}_{}", self.interface.cells[*cell].name)
    }

    pub(super) fn of_delegate(&self, cell: &usize) -> Option<&str> {
        self.delegates.get(cell).map(String::as_str)
    }

    /// The name of a `using` alias, which nothing in the wrapper hides.
    pub(super) fn alias(&self, name: &str) -> String {
        unused(name, |name| self.declared.contains(name))
    }

    /// The field that binds a symbol.
    pub(super) fn of_symbol(&self, symbol: &str) -> String {
        let name = unused(symbol, |name| {
            (name != symbol && self.symbols.contains(name))
                || name == self.native
                || is_among(name, INHERITED)
                || is_among(name, USED_BY_SYMBOLS)
        });
        verbatim(&name)
    }

    pub(super) fn native_function(&self, symbol: &str) -> String {
        format!("{}.{}", self.native, self.of_symbol(symbol))
    }

    /// The static field that an input's converter may declare.
    pub(super) fn of_input_field(&self, function: &Callable, input: &Input) -> String {
        self.beside_symbols(function, &format!("Argument{}", input.index))
    }

    /// The same for an output.
    pub(super) fn of_output_field(&self, function: &Callable, output: &Output) -> String {
        self.beside_symbols(function, &format!("Result{}", output.index))
    }

    pub(super) fn of_result_struct(&self, function: &Callable) -> String {
        self.beside_symbols(function, "Result")
    }

    fn beside_symbols(&self, function: &Callable, suffix: &str) -> String {
        let name = format!("{}_{suffix}", symbol_of(function));
        unused(&name, |name| self.symbols.contains(name))
    }

    /// A type from outside, with its namespace if the wrapper hides it.
    pub(super) fn external(&self, namespace: &str, name: &str) -> String {
        let attribute = format!("{name}Attribute");
        match self.declared.contains(name) || self.declared.contains(attribute.as_str()) {
            true => format!("global::{namespace}.{name}"),
            false => name.into(),
        }
    }

    pub(super) fn interop(&self, name: &str) -> String {
        self.external("System.Runtime.InteropServices", name)
    }

    pub(super) fn helper(&self, name: &str) -> String {
        self.external(self.helpers, name)
    }

    /// A type's name where it is declared.
    pub(super) fn of_type(&self, name: &str) -> String {
        if self.is_library(name) {
            return name.into();
        }
        unused(name, |name| {
            let is_record = || (self.interface.records.iter()).any(|it| it.name == name);
            name == self.library
                || is_among(name, INHERITED)
                || is_among(name, INHERITED_BY_OBJECTS)
                || (is_among(name, OF_RECORDS) && (is_record() || self.library_record().is_some()))
        })
    }

    /// A type's name where it is used. Inside an error's class, a variant may hide it.
    pub(super) fn type_reference(&self, name: &str) -> String {
        self.path_unless_visible(name, &self.variants)
    }

    /// An enum's member in an expression, where any member of a class may hide the enum.
    pub(super) fn enum_value(&self, name: &str, member: &Cased) -> String {
        let path = self.path_unless_visible(name, &self.members);
        format!("{path}.{}", member.pascal)
    }

    fn path_unless_visible(&self, name: &str, hiding: &HashSet<&str>) -> String {
        let spelled = self.of_type(name);
        // The parameters of a record do not see the types inside it.
        if !hiding.contains(name) && self.library_record().is_none() {
            return spelled;
        }
        let outer = (!self.is_library(name)).then_some(self.library.as_str());
        let parts = Vec::from_iter(self.namespace.into_iter().chain(outer).chain([&*spelled]));
        format!("global::{}", parts.join("."))
    }

    /// A function or a constant of the library's class.
    pub(super) fn of_static(&self, cased: &Cased) -> String {
        unused(&cased.pascal, |name| {
            name == self.library
                || self.types.contains(name)
                || self.instance_members.contains(name)
                || is_among(name, INHERITED)
        })
    }

    pub(super) fn of_function(&self, function: &Callable, class: Option<&Class>) -> String {
        let Some(class) = class else {
            return self.of_static(&function.cased);
        };
        let is_taken = |name: &str| {
            self.is_taken_in(&class.name, name) || is_among(name, INHERITED_BY_OBJECTS)
        };
        // .NET calls the number of items `Count`.
        let is_count = function.special == Some(Special::Len)
            && !is_taken("Count")
            && class.functions.iter().all(|it| it.cased.pascal != "Count");
        match is_count {
            true => "Count".into(),
            false => unused(&function.cased.pascal, is_taken),
        }
    }

    pub(super) fn of_field(&self, record: &Record, field: &Field) -> String {
        unused(&field.cased.pascal, |name| {
            self.is_taken_in(&record.name, name) || is_among(name, OF_RECORDS)
        })
    }

    pub(super) fn of_variant(&self, error: &ErrorType, variant: &ErrorVariant) -> String {
        unused(&variant.cased.pascal, |name| {
            self.is_taken_in(&error.name, name) || is_among(name, OF_EXCEPTIONS)
        })
    }

    pub(super) fn of_error_field(
        &self,
        error: &ErrorType,
        variant: &ErrorVariant,
        field: &Field,
    ) -> String {
        unused(&field.cased.pascal, |name| {
            name == self.of_variant(error, variant)
                || is_among(name, INHERITED)
                || is_among(name, OF_EXCEPTIONS)
        })
    }

    /// Whether no member of one of the library's types may have this name.
    fn is_taken_in(&self, owner: &str, name: &str) -> bool {
        name == self.of_type(owner)
            || is_among(name, INHERITED)
            || (self.is_library(owner) && self.types.contains(name))
    }

    /// The private method that makes the call for a constructor.
    pub(super) fn of_factory(&self, class: &Class) -> String {
        unused("CreateHandle", |name| {
            let mut methods = class.functions.iter();
            self.is_taken_in(&class.name, name)
                || methods.any(|it| self.of_function(it, Some(class)) == name)
        })
    }

    /// The .NET type of a tensor's elements, if its dtype is known and has one.
    pub(super) fn of_element(&self, tensor: &TensorType) -> Option<String> {
        self.of_dtype(tensor.dtype.as_ref()?)
    }

    pub(super) fn of_dtype(&self, dtype: &Dtype) -> Option<String> {
        Some(match dtype.name.as_str() {
            "bool" => "bool".into(),
            "int8" => "sbyte".into(),
            "int16" => "short".into(),
            "int32" => "int".into(),
            "int64" => "long".into(),
            "uint8" => "byte".into(),
            "uint16" => "ushort".into(),
            "uint32" => "uint".into(),
            "uint64" => "ulong".into(),
            "float16" => self.alias("Float16"),
            "float32" => "float".into(),
            "float64" => "double".into(),
            "complex128" => "global::System.Numerics.Complex".into(),
            _ => return None,
        })
    }
}

pub(super) fn verbatim(name: &str) -> String {
    let at = if is_among(name, KEYWORDS) { "@" } else { "" };
    format!("{at}{name}")
}

/// `item1_0` keeps its underscore, so that it differs from any other.
pub(super) fn field_name(output: &Output) -> String {
    let name = &output.name;
    let first_digit = name.find(|it: char| it.is_ascii_digit());
    let (words, numbers) = name.split_at(first_digit.unwrap_or(name.len()));
    Cased::new(words).pascal + numbers
}

/// A name with underscores after it for as long as it is taken. No name of a library ends in one.
pub(super) fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = name.to_owned();
    while is_taken(&name) {
        name.push('_');
    }
    name
}

fn library_name(interface: &Interface, helpers: &str, namespace: Option<&str>) -> String {
    let root = helpers.split('.').next().unwrap_or(helpers);
    // What the helpers have in the wrapper's namespace.
    let inner = namespace.and_then(|it| helpers.strip_prefix(it)?.strip_prefix('.'));
    let is_beside = |name: &str| match inner {
        Some(inner) => inner.split('.').next() == Some(name),
        None => namespace == Some(helpers) && is_among(name, HELPER_TYPES),
    };
    // Its project and its folder must differ from the helpers' in more than letter case.
    unused(&interface.cased.pascal, |name| {
        is_among(name, "Microsoft System") || name.eq_ignore_ascii_case(root) || is_beside(name)
    })
}

fn symbols(interface: &Interface) -> impl Iterator<Item = &str> {
    let functions = interface.callables().map(symbol_of);
    functions.chain(support_symbols(interface))
}

/// That of a field's getter or setter is only a name that no other function has.
pub(super) fn symbol_of(function: &Callable) -> &str {
    &function.c.symbol
}

/// The functions that release results and that give an error's message.
pub(super) fn support_symbols(interface: &Interface) -> BTreeSet<&str> {
    let classes = interface.classes.iter().map(|it| &*it.release);
    let others = [
        &*interface.release_text,
        &*interface.release_result,
        &*interface.whole_message,
    ];
    let outputs = interface.callables().flat_map(|it| &it.plan.outputs);
    let of_outputs = outputs.filter_map(|it| release_of(&it.converter));
    let mut symbols = BTreeSet::from_iter(classes.chain(others).chain(of_outputs));
    symbols.remove("");
    for function in interface.callables().filter(|it| !is_accessor(it)) {
        symbols.remove(symbol_of(function));
    }
    symbols
}

/// Whether it reads or writes a field, and calls nothing.
pub(super) fn is_accessor(function: &Callable) -> bool {
    (function.c.plain.iter()).any(|it| it.field.is_some())
}

fn release_of(converter: &Converter) -> Option<&str> {
    match converter {
        Converter::Text { release, .. } | Converter::Inline { release, .. } => release.as_deref(),
        Converter::Object { release, .. } | Converter::Compound { release, .. } => Some(release),
        Converter::Array(array) => array.release.as_deref(),
        Converter::Number { .. } | Converter::Enum { .. } | Converter::Address => None,
        Converter::Tensor { .. } | Converter::Stream | Converter::Callback { .. } => None,
    }
}

/// A `bool` is not blittable.
pub(super) fn c_scalar_type(scalar: &Scalar) -> &'static str {
    let is_bool = *scalar == Scalar::Bool;
    scalar_type(if is_bool { &Scalar::U8 } else { scalar })
}

pub(super) fn scalar_type(scalar: &Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::I8 => "sbyte",
        Scalar::I16 => "short",
        Scalar::I32 => "int",
        Scalar::I64 => "long",
        Scalar::Isize => "nint",
        Scalar::U8 => "byte",
        Scalar::U16 => "ushort",
        Scalar::U32 => "uint",
        Scalar::U64 => "ulong",
        Scalar::Usize => "nuint",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}
