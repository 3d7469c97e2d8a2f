//! How a wrapper spells a library's names and types.

use std::collections::{BTreeSet, HashSet};

use super::KEYWORDS;
use crate::generate::backend::clash::is_among;
use crate::model::Cased;
use crate::model::interface::{
    Callable, Class, Input, Interface, Output, Scalar, Step, TensorType,
};

/// What every class inherits.
const INHERITED: &str =
    "Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString";
/// What the class of a library's object inherits besides.
const INHERITED_BY_OBJECTS: &str = "Dispose HandleOf";
/// The names that expressions in the class of native methods use, which its fields would hide.
const USED_BY_SYMBOLS: &str = "Find NativeTraits";

pub(super) struct Names<'a> {
    interface: &'a Interface,
    /// The namespace of the tensor helpers.
    pub(super) helpers: &'a str,
    /// The static class that holds everything.
    pub(super) library: String,
    /// The private class inside it that holds the symbols.
    pub(super) native: String,
    /// The names that the wrapper declares, which hide those from outside.
    declared: HashSet<&'a str>,
    symbols: HashSet<&'a str>,
}

impl<'a> Names<'a> {
    pub(super) fn new(interface: &'a Interface, helpers: &'a str) -> Self {
        let declared: HashSet<_> = (type_names(interface))
            .chain(interface.callables().map(|it| it.cased.pascal.as_str()))
            .chain([interface.cased.pascal.as_str()])
            .collect();
        let root = helpers.split('.').next().unwrap_or(helpers);
        // Its package and its folder must differ from the helpers' in more than letter case.
        let library = unused(&interface.cased.pascal, |name| {
            is_among(name, "Microsoft System") || name.eq_ignore_ascii_case(root)
        });
        Self {
            interface,
            helpers,
            library,
            native: unused("NativeMethods", |name| declared.contains(name)),
            declared,
            symbols: HashSet::from_iter(symbols(interface)),
        }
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

    pub(super) fn helper(&self, name: &str) -> String {
        self.external(self.helpers, name)
    }

    pub(super) fn of_type(&self, name: &str) -> String {
        unused(name, |name| {
            name == self.library
                || is_among(name, INHERITED)
                || is_among(name, INHERITED_BY_OBJECTS)
        })
    }

    pub(super) fn of_function(&self, function: &Callable, class: Option<&Class>) -> String {
        unused(&function.cased.pascal, |name| {
            let is_taken = match class {
                Some(class) => {
                    name == self.of_type(&class.name) || is_among(name, INHERITED_BY_OBJECTS)
                }
                None => {
                    name == self.library
                        || type_names(self.interface).any(|it| self.of_type(it) == name)
                }
            };
            is_taken || is_among(name, INHERITED)
        })
    }

    /// The private method that makes the call for a constructor.
    pub(super) fn of_factory(&self, class: &Class) -> String {
        unused("CreateHandle", |name| {
            let mut methods = class.functions.iter();
            name == self.of_type(&class.name)
                || methods.any(|it| self.of_function(it, Some(class)) == name)
        })
    }

    /// The .NET type of a tensor's elements, if its dtype is known and has one.
    pub(super) fn of_element(&self, tensor: &TensorType) -> Option<String> {
        Some(match tensor.dtype.as_ref()?.name.as_str() {
            "bool" => "bool".into(),
            "int8" => "sbyte".into(),
            "int16" => "short".into(),
            "int32" => "int".into(),
            "int64" => "long".into(),
            "uint8" => "byte".into(),
            "uint16" => "ushort".into(),
            "uint32" => "uint".into(),
            "uint64" => "ulong".into(),
            "float16" => self.external("System", "Half"),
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

fn type_names(interface: &Interface) -> impl Iterator<Item = &str> {
    let enums = interface.enums.iter().map(|it| it.name.as_str());
    enums.chain(interface.classes.iter().map(|it| it.name.as_str()))
}

fn symbols(interface: &Interface) -> impl Iterator<Item = &str> {
    let functions = interface.callables().map(symbol_of);
    functions.chain(support_symbols(interface))
}

pub(super) fn symbol_of(function: &Callable) -> &str {
    let Some(Step::Bind { symbol, .. }) = function.plan.steps.first() else {
        unreachable!("a plan starts by finding its function");
    };
    symbol
}

/// The functions that release results and that give an error's message.
pub(super) fn support_symbols(interface: &Interface) -> BTreeSet<&str> {
    let classes = interface.classes.iter().map(|it| &*it.release);
    let others = [&*interface.release_text, &*interface.whole_message];
    let mut symbols = BTreeSet::from_iter(classes.chain(others));
    symbols.remove("");
    for function in interface.callables() {
        symbols.remove(symbol_of(function));
    }
    symbols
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
