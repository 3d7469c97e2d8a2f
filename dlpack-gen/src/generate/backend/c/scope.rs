//! The names that the C header of a library declares, and those that must not clash with them.

use std::collections::HashSet;

use super::names::HELPER_WORDS;
use super::{RESERVED, library};
use crate::base::error::{Error, Result};
use crate::generate::backend::clash::is_among;
use crate::model::Model;
use crate::model::interface::{Argument, Callable, Class, Enumeration, Interface, Variant};

/// Lower-case macros of the standard headers and of Windows.
const MACROS: &str = "alloca assert cdecl complex far imaginary interface near noreturn pascal \
    small stderr stdin stdout va_arg va_copy va_end va_start";
/// The names that the wrappers' own code uses inside a function.
const LOCALS: &str = "error memset result";

pub(super) struct Scope<'a> {
    pub(super) interface: &'a Interface,
    /// The folder of the tensor helpers, with its slash.
    pub(super) folder: &'a str,
    /// What the include guards start with.
    pub(super) guard: String,
    /// All that the header declares.
    globals: HashSet<String>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(model: &'a Model, interface: &'a Interface) -> Result<Self> {
        let path = &model.header.path;
        let mut scope = Self {
            interface,
            folder: &path[..path.rfind('/').map_or(0, |slash| slash + 1)],
            guard: format!("DLPACK_LIBRARY_{}_", interface.cased.upper),
            globals: HashSet::new(),
        };
        scope.globals = scope.globals()?;
        Ok(scope)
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
        let classes = self.interface.classes.iter();
        let methods =
            classes.flat_map(|class| class.functions.iter().map(move |it| (Some(class), it)));
        for (class, function) in
            (self.interface.functions.iter().map(|it| (None, it))).chain(methods)
        {
            globals.extend([
                self.function(class, function),
                self.result_struct(class, function),
            ]);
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

    pub(super) fn function(&self, class: Option<&Class>, function: &Callable) -> String {
        self.global(&stem(class, function))
    }

    pub(super) fn result_struct(&self, class: Option<&Class>, function: &Callable) -> String {
        self.global(&(stem(class, function) + "_Result"))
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

    pub(super) fn member(&self, item: &Enumeration, member: &Variant) -> String {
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

/// What follows the library's name: `Index_add`.
fn stem(class: Option<&Class>, function: &Callable) -> String {
    match class {
        Some(class) => format!("{}_{}", class.name, function.name),
        None => function.name.clone(),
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
