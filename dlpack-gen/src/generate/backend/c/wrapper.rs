//! The C header of a library's functions, and the names in it.

use std::collections::HashSet;

use askama::Template;

use super::function::{Function, Part};
use super::names::HELPER_WORDS;
use super::{RESERVED, doc, library};
use crate::base::error::{Error, Result};
use crate::generate::backend::clash::is_among;
use crate::generate::backend::linked::{c_parameters, cannot_occur};
use crate::generate::backend::wrapper_banner;
use crate::model::Model;
use crate::model::interface::{Argument, Class, Enumeration, Interface, Passed, Step, Variant};

const CONVENTION: &str = "\
Each function returns `DLPACK_OK`, or else a status, with a message in `error` and zeros in \
`result`. Either may be NULL. A constant tensor is lent for the call: see `dlpack_lend`. Any other \
is given up, even if the call fails. The caller releases each tensor, text and handle in a result.";
/// Lower-case macros of the standard headers and of Windows.
const MACROS: &str = "alloca assert cdecl complex far imaginary interface near noreturn pascal \
    small stderr stdin stdout va_arg va_copy va_end va_start";
/// The names that the wrappers' own code uses inside a function.
const LOCALS: &str = "error memset result";

#[derive(Template)]
#[template(path = "c/wrapper.h.j2", escape = "none")]
pub(super) struct Header<'a> {
    pub(super) interface: &'a Interface,
    /// The folder of the tensor helpers, with its slash.
    pub(super) folder: &'a str,
    /// What the include guards start with.
    pub(super) guard: String,
    /// All that the header declares.
    globals: HashSet<String>,
}

impl<'a> Header<'a> {
    pub(super) fn new(model: &'a Model, interface: &'a Interface) -> Result<Self> {
        let path = &model.header.path;
        let mut header = Self {
            interface,
            folder: &path[..path.rfind('/').map_or(0, |slash| slash + 1)],
            guard: format!("DLPACK_LIBRARY_{}_", interface.cased.upper),
            globals: HashSet::new(),
        };
        header.globals = header.globals()?;
        Ok(header)
    }

    /// The functions that belong to no class.
    pub(super) fn free_functions(&self) -> Vec<Function<'_>> {
        let functions = self.interface.functions.iter();
        functions.map(|it| Function::new(self, None, it)).collect()
    }

    pub(super) fn methods<'s>(&'s self, class: &'s Class) -> Vec<Function<'s>> {
        let method = |it| Function::new(self, Some(class), it);
        class.functions.iter().map(method).collect()
    }

    fn all_functions(&self) -> Vec<Function<'_>> {
        let mut all = self.free_functions();
        let classes = self.interface.classes.iter();
        all.extend(classes.flat_map(|it| self.methods(it)));
        all
    }

    /// Fails if two items get one name, as the function `Index_add` and the method `Index::add` do.
    fn globals(&self) -> Result<HashSet<String>> {
        let mut globals = Vec::new();
        for item in &self.interface.enums {
            globals.push(self.global(&item.name));
            globals.extend(item.members.iter().map(|it| self.member(item, it)));
        }
        for class in &self.interface.classes {
            globals.extend([self.global(&class.name), self.release(&class.name)]);
        }
        for function in self.all_functions() {
            globals.extend([function.c_name(), function.result_struct()]);
        }
        globals.extend([self.release_text(), self.whole_message()]);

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
        doc([&self.interface.doc, CONVENTION].join("\n\n").trim(), 0)
    }

    pub(super) fn file_name(&self) -> String {
        let name = &self.interface.name;
        escaped_if(library::is_header(name), name) + ".h"
    }

    /// `LIBRARY_NAME`, with an underscore after it if C or the helpers already have that name.
    pub(super) fn global(&self, name: &str) -> String {
        let name = format!("{}_{name}", self.interface.name);
        let is_helper = name.starts_with("dlpack_") && HELPER_WORDS.contains(name.as_str());
        let is_taken = is_helper || is_reserved(&name) || library::is_system_name(&name);
        escaped_if(is_taken, &name)
    }

    pub(super) fn release_text(&self) -> String {
        self.global("free_String")
    }

    /// For a class named `String` it gets an underscore, to differ from [`Self::release_text`].
    pub(super) fn release(&self, class: &str) -> String {
        escaped_if(class == "String", &self.global(&format!("free_{class}")))
    }

    /// It gets an underscore if the library has a function of that name.
    pub(super) fn whole_message(&self) -> String {
        const STEM: &str = "whole_message";
        let is_taken = self.interface.functions.iter().any(|it| it.name == STEM);
        escaped_if(is_taken, &self.global(STEM))
    }

    fn member(&self, item: &Enumeration, member: &Variant) -> String {
        self.global(&format!("{}_{}", item.name, member.cased.pascal))
    }

    /// The name, with an underscore after it if it is a keyword or a macro, or would hide a global.
    pub(super) fn escaped(&self, name: &str) -> String {
        let is_helper =
            name.to_ascii_lowercase().starts_with("dlpack_") || name.starts_with("DLManaged");
        let is_taken = is_helper || self.globals.contains(name) || is_reserved(name);
        escaped_if(is_taken, name)
    }

    pub(super) fn local(&self, argument: &Argument) -> String {
        match &argument.cased.snake {
            name if is_among(name, LOCALS) => escaped_if(true, name),
            name => self.escaped(name),
        }
    }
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
