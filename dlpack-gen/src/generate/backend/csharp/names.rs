//! How a wrapper spells a library's names and types.

use std::collections::{BTreeSet, HashSet};

use super::KEYWORDS;
use crate::generate::backend::clash::is_among;
use crate::model::Cased;
use crate::model::interface::{
    Access, Argument, CField, CType, Callable, Class, Dtype, Interface, Scalar, TensorType, Value,
};

/// What every class inherits.
const INHERITED: &str =
    "Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString";
/// What the class of a library's object inherits besides.
const INHERITED_BY_OBJECTS: &str = "Dispose HandleOf";
/// What the class of the symbols names in expressions.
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

    /// The field that describes a plain function's tensor parameter.
    pub(super) fn declared_argument(&self, function: &Callable, index: usize) -> String {
        self.beside_symbols(function, &format!("Argument{index}"))
    }

    /// The same for a field of its result.
    pub(super) fn declared_result(&self, function: &Callable, index: usize) -> String {
        self.beside_symbols(function, &format!("Result{index}"))
    }

    pub(super) fn result_struct(&self, function: &Callable) -> String {
        self.beside_symbols(function, "Result")
    }

    fn beside_symbols(&self, function: &Callable, suffix: &str) -> String {
        let name = format!("{}_{suffix}", function.c.symbol);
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

    /// A type as callers see it.
    pub(super) fn value_type(&self, ty: &Value) -> String {
        match ty {
            Value::Scalar { name } => scalar(*name).into(),
            Value::Text => "string".into(),
            Value::Enum { name } | Value::Handle { name, .. } => self.of_type(name),
            Value::Tensor(tensor) => self.tensor_type(tensor),
            // A ref struct cannot be nullable, so its default stands for none.
            Value::Optional { of } if is_lent(of) => self.value_type(of),
            Value::Optional { of } => format!("{}?", self.value_type(of)),
            Value::Tuple { items } => {
                let items = Vec::from_iter(items.iter().map(|it| self.value_type(it)));
                format!("({})", items.join(", "))
            }
        }
    }

    fn tensor_type(&self, tensor: &TensorType) -> String {
        let name = self.helper(match tensor.access {
            Access::Own => return self.helper("Tensor"),
            Access::Read => "ReadOnlyTensorArgument",
            Access::Write => "TensorArgument",
        });
        match tensor.dtype.as_ref().and_then(|it| self.element(it)) {
            Some(element) => format!("{name}<{element}>"),
            None => name,
        }
    }

    /// The .NET type of a dtype, if it has one.
    fn element(&self, dtype: &Dtype) -> Option<String> {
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
            "float16" => self.external("System", "Half"),
            "float32" => "float".into(),
            "float64" => "double".into(),
            "complex128" => "global::System.Numerics.Complex".into(),
            _ => return None,
        })
    }

    /// A type as the library sees it. All are blittable, so a call needs no marshalling stub.
    pub(super) fn c_type(&self, ty: &CType, function: &Callable) -> String {
        match ty {
            CType::Scalar { name } => c_scalar(*name),
            CType::Enum { name } => self.of_type(name),
            CType::Text { .. } => "byte*".into(),
            CType::Tensor { .. } => self.helper("DLManagedTensorVersioned") + "*",
            CType::Handle { .. } | CType::PlainTensor(_) => "void*".into(),
            CType::Nullable { to } => self.c_type(to, function) + "*",
            CType::Fields if function.c.fields.is_empty() => "void*".into(),
            CType::Fields => self.result_type(function) + "*",
            CType::Error => self.helper("NativeError") + "*",
        }
    }

    /// One field needs no struct around it.
    pub(super) fn result_type(&self, function: &Callable) -> String {
        match &function.c.fields[..] {
            [only] => self.c_type(&only.ty, function),
            _ => format!("{}.{}", self.native, self.result_struct(function)),
        }
    }
}

pub(super) fn parameter(argument: &Argument) -> String {
    verbatim(&argument.cased.camel)
}

fn verbatim(name: &str) -> String {
    let at = if is_among(name, KEYWORDS) { "@" } else { "" };
    format!("{at}{name}")
}

/// `item1_0` keeps its underscore, so that it differs from any other.
pub(super) fn field_name(field: &CField) -> String {
    let (words, numbers) = (field.name)
        .split_at((field.name.find(|it: char| it.is_ascii_digit())).unwrap_or(field.name.len()));
    Cased::new(words).pascal + numbers
}

pub(super) fn is_lent(ty: &Value) -> bool {
    matches!(ty.required(), Value::Tensor(tensor) if tensor.access != Access::Own)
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
    let functions = interface.callables().map(|it| &*it.c.symbol);
    functions.chain(support_symbols(interface))
}

/// The functions that release results and that give an error's message.
pub(super) fn support_symbols(interface: &Interface) -> BTreeSet<&str> {
    let mut fields = interface.callables().flat_map(|it| &it.c.fields);
    let has_text = fields.any(|it| it.ty == CType::Text { owned: true });
    let classes = interface.classes.iter().map(|it| &*it.release);
    let text = has_text.then_some(&*interface.release_text);
    let message = (!interface.is_plain()).then_some(&*interface.whole_message);
    BTreeSet::from_iter(classes.chain(text).chain(message))
}

/// A `bool` is not blittable.
pub(super) fn c_scalar(name: Scalar) -> String {
    let is_bool = name == Scalar::Bool;
    scalar(if is_bool { Scalar::U8 } else { name }).into()
}

fn scalar(scalar: Scalar) -> &'static str {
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
