//! The C header of a library's functions.

use std::collections::{HashMap, HashSet};

use askama::Template;

use super::names::HELPER_WORDS;
use super::{LINE_WIDTH, RESERVED, doc, library};
use crate::base::error::{Error, Result};
use crate::generate::backend::clash::is_among;
use crate::generate::backend::wrapper_banner;
use crate::model::Model;
use crate::model::interface::{
    Argument, CParameter, CType, Callable, Enumeration, Interface, Role, Scalar, Value, Variant,
};

const CONVENTION: &str = "\
Each function returns `DLPACK_OK`, or else a status, with a message in `error` and zeros in \
`result`. Either may be NULL. A constant tensor is lent for the call: see `dlpack_lend`. Any other \
is given up, even if the call fails. The caller releases each tensor, text and handle in a result.";
/// Lower-case macros of the standard headers and of Windows.
const MACROS: &str = "alloca assert cdecl complex far imaginary interface near noreturn pascal \
    small stderr stdin stdout va_arg va_copy va_end va_start";
/// What the wrappers' own code names inside a function.
const LOCALS: &str = "error memset result";

#[derive(Template)]
#[template(path = "c/wrapper.h.j2", escape = "none")]
pub(super) struct Header<'a> {
    pub(super) interface: &'a Interface,
    /// Of the tensor helpers, with its slash.
    pub(super) folder: &'a str,
    /// What the include guards start with.
    pub(super) guard: String,
    /// By its symbol, what follows the library's name in each function's: `Index_add`.
    stems: HashMap<&'a str, String>,
    /// All that the header declares.
    globals: HashSet<String>,
}

impl<'a> Header<'a> {
    pub(super) fn new(model: &'a Model, interface: &'a Interface) -> Result<Self> {
        let path = &model.header.path;
        let functions = interface.functions.iter().map(|it| (it, it.name.clone()));
        let methods = interface.classes.iter().flat_map(|class| {
            (class.functions.iter()).map(|it| (it, format!("{}_{}", class.name, it.name)))
        });
        let stems = (functions.chain(methods)).map(|(it, stem)| (it.c.symbol.as_str(), stem));
        let mut header = Self {
            interface,
            folder: &path[..path.rfind('/').map_or(0, |slash| slash + 1)],
            guard: format!("DLPACK_LIBRARY_{}_", interface.cased.upper),
            stems: stems.collect(),
            globals: HashSet::new(),
        };
        header.globals = header.globals()?;
        Ok(header)
    }

    /// Fails if two items get one name, as the function `Index_add` and the method `Index::add` do.
    fn globals(&self) -> Result<HashSet<String>> {
        let Interface { enums, classes, .. } = self.interface;
        let members = enums
            .iter()
            .flat_map(|it| it.members.iter().map(|of| self.member(it, of)));
        let functions = self.interface.callables();
        let globals = (enums.iter().map(|it| self.global(&it.name)))
            .chain(members)
            .chain(
                classes
                    .iter()
                    .flat_map(|it| [self.global(&it.name), self.release(&it.name)]),
            )
            .chain(functions.flat_map(|it| [self.function_name(it), self.result_struct(it)]))
            .chain([self.release_text(), self.whole_message()]);
        let mut seen = HashSet::new();
        for name in globals {
            if !seen.insert(name.clone()) {
                let message = format!("`{name}` would mean two things in C");
                return Err(Error::new(message).help("rename the item or the crate"));
            }
        }
        Ok(seen)
    }

    fn introduction(&self) -> String {
        doc(format!("{}\n\n{CONVENTION}", self.interface.doc).trim(), 0)
    }

    pub(super) fn file_name(&self) -> String {
        let name = &self.interface.name;
        format!("{}.h", escaped_if(library::is_header(name), name))
    }

    /// The name after the library's, with an underscore after it if C or the helpers have that.
    pub(super) fn global(&self, name: &str) -> String {
        let name = format!("{}_{name}", self.interface.name);
        let is_helper = name.starts_with("dlpack_") && HELPER_WORDS.contains(name.as_str());
        let is_taken = is_helper || is_reserved(&name) || library::is_system_name(&name);
        escaped_if(is_taken, &name)
    }

    pub(super) fn function_name(&self, function: &Callable) -> String {
        self.global(&self.stems[function.c.symbol.as_str()])
    }

    fn result_struct(&self, function: &Callable) -> String {
        self.global(&format!(
            "{}_Result",
            self.stems[function.c.symbol.as_str()]
        ))
    }

    pub(super) fn release_text(&self) -> String {
        self.global("free_String")
    }

    /// That of a struct `String` gives way to [`Self::release_text`].
    pub(super) fn release(&self, class: &str) -> String {
        escaped_if(class == "String", &self.global(&format!("free_{class}")))
    }

    /// It gives way to a function of the library's own.
    pub(super) fn whole_message(&self) -> String {
        const STEM: &str = "whole_message";
        let is_taken = self.interface.functions.iter().any(|it| it.name == STEM);
        escaped_if(is_taken, &self.global(STEM))
    }

    fn member(&self, item: &Enumeration, member: &Variant) -> String {
        self.global(&format!("{}_{}", item.name, member.cased.pascal))
    }

    /// The name, with an underscore after it if it is a keyword or a macro, or would hide a global.
    pub(super) fn free(&self, name: &str) -> String {
        let is_helper =
            name.to_ascii_lowercase().starts_with("dlpack_") || name.starts_with("DLManaged");
        let is_taken = is_helper || self.globals.contains(name) || is_reserved(name);
        escaped_if(is_taken, name)
    }

    pub(super) fn local(&self, argument: &Argument) -> String {
        match &argument.cased.snake {
            name if is_among(name, LOCALS) => format!("{name}_"),
            name => self.free(name),
        }
    }

    pub(super) fn spell(&self, ty: &CType, function: &Callable) -> String {
        let constant = |is_constant: bool| if is_constant { "const " } else { "" };
        match ty {
            CType::Scalar { name } => scalar(*name),
            CType::Enum { name } => self.global(name),
            CType::Text { owned } => format!("{}char*", constant(!owned)),
            CType::Tensor { owned } => {
                format!("{}struct DLManagedTensorVersioned*", constant(!owned))
            }
            CType::Handle { name, mutable } => {
                format!("{}{}*", constant(!mutable), self.global(name))
            }
            CType::Nullable { to } => format!("const {}*", self.spell(to, function)),
            CType::Fields if function.c.fields.is_empty() => "void*".into(),
            CType::Fields => format!("{}*", self.result_type(function)),
            CType::Error => "dlpack_error*".into(),
            CType::PlainTensor(_) => unreachable!("C wraps no interface file"),
        }
    }

    /// One field needs no struct around it.
    pub(super) fn result_type(&self, function: &Callable) -> String {
        match &function.c.fields[..] {
            [only] => self.spell(&only.ty, function),
            _ => self.result_struct(function),
        }
    }

    fn parameter_name(&self, parameter: &CParameter, function: &Callable) -> String {
        match parameter.role {
            Role::Argument { index } => self.local(&function.parameters[index]),
            Role::Result | Role::Out { .. } => "result".into(),
            Role::Error => "error".into(),
        }
    }

    /// `start`, and then the function's parameters with their types.
    fn signature(&self, start: &str, function: &Callable, indent: usize) -> String {
        self.list(start, function, function.c.parameters.iter(), indent)
    }

    fn list<'p>(
        &self,
        start: &str,
        function: &Callable,
        parameters: impl Iterator<Item = &'p CParameter>,
        indent: usize,
    ) -> String {
        let declare = |it: &CParameter| {
            format!(
                "{} {}",
                self.spell(&it.ty, function),
                self.parameter_name(it, function)
            )
        };
        with_list(start, parameters.map(declare), indent)
    }

    fn declaration(&self, function: &Callable) -> String {
        let start = format!(
            "static inline dlpack_status {}",
            self.function_name(function)
        );
        let parameters = function.c.parameters.iter();
        self.list(
            &start,
            function,
            parameters.filter(|it| !is_null(it, function)),
            0,
        )
    }

    /// `start`, and then the function's parameters as arguments.
    fn forward(&self, start: &str, function: &Callable) -> String {
        let parameters = function.c.parameters.iter();
        with_list(
            start,
            parameters.map(|it| match is_null(it, function) {
                true => "NULL".into(),
                false => self.parameter_name(it, function),
            }),
            4,
        )
    }

    fn given_tensors(&self, function: &Callable) -> Vec<String> {
        let parameters = function.c.parameters.iter();
        let given = parameters.filter(|it| it.ty == CType::Tensor { owned: true });
        given.map(|it| self.parameter_name(it, function)).collect()
    }

    fn function_doc(&self, function: &Callable) -> String {
        let doc = self.doc_with_notes(function, |ty| match (ty.required(), ty) {
            (Value::Tensor(tensor), Value::Optional { .. }) => {
                Some(format!("{tensor} May be NULL."))
            }
            (Value::Tensor(tensor), _) => Some(tensor.to_string()),
            (_, Value::Optional { .. }) => Some("May be NULL.".into()),
            _ => None,
        });
        match (&function.returns, function.c.fields.len()) {
            (Some(Value::Optional { .. }), 1) => {
                format!("{doc}\n@param result Is set to NULL for none.")
                    .trim()
                    .into()
            }
            _ => doc,
        }
    }

    /// The function's doc, and a `note` of what each parameter's type leaves unsaid.
    pub(super) fn doc_with_notes(
        &self,
        function: &Callable,
        note: impl Fn(&Value) -> Option<String>,
    ) -> String {
        let notes = function.arguments().iter();
        let notes =
            notes.filter_map(|it| Some(format!("\n@param {} {}", self.local(it), note(&it.ty)?)));
        format!("{}\n{}", function.doc, String::from_iter(notes))
            .trim()
            .into()
    }
}

fn is_null(parameter: &CParameter, function: &Callable) -> bool {
    parameter.role == Role::Result && function.c.fields.is_empty()
}

fn escaped_if(is_taken: bool, name: &str) -> String {
    format!("{name}{}", if is_taken { "_" } else { "" })
}

fn is_reserved(name: &str) -> bool {
    is_among(name, RESERVED)
        || is_among(name, MACROS)
        || library::is_macro(name)
        || library::is_basic_type(name)
}

pub(super) fn scalar(scalar: Scalar) -> String {
    let name = scalar.to_string();
    match scalar {
        Scalar::Bool => name,
        Scalar::F32 => "float".into(),
        Scalar::F64 => "double".into(),
        Scalar::Isize => "ptrdiff_t".into(),
        Scalar::Usize => "size_t".into(),
        _ => format!("{}_t", name.replace('i', "int").replace('u', "uint")),
    }
}

pub(super) fn enum_value(member: &Variant) -> String {
    match member.value {
        i32::MIN => "INT32_MIN".into(),
        value => value.to_string(),
    }
}

/// A comment and its line break, or nothing for an empty doc.
pub(super) fn doc_line(text: &str, indent: usize) -> String {
    match text {
        "" => String::new(),
        _ => doc(text, indent) + "\n",
    }
}

/// `start(a, b)`, indented, on one line if it fits and otherwise with an item on each.
pub(super) fn with_list(start: &str, items: impl Iterator<Item = String>, indent: usize) -> String {
    const ROOM_FOR_ENDING: usize = " const {".len();
    let (items, margin) = (Vec::from_iter(items), " ".repeat(indent));
    let line = format!("{margin}{start}({})", items.join(", "));
    if items.is_empty() || line.len() + ROOM_FOR_ENDING <= LINE_WIDTH {
        return line;
    }
    let separator = format!("\n{margin}    ");
    format!(
        "{margin}{start}({separator}{})",
        items.join(&format!(",{separator}"))
    )
}
