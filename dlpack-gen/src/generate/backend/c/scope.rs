//! The names that the C header of a library declares, and those that must not clash with them.

use std::collections::HashSet;

use super::names::HELPER_WORDS;
use super::{RESERVED, library};
use crate::base::error::{Error, Result};
use crate::generate::backend::clash::is_among;
use crate::generate::backend::linked::{Holding, holdings};
use crate::model::interface::{
    Argument, Callable, Cell, Class, Constant, ErrorType, ErrorVariant, Field, Interface, Record,
};
use crate::model::{Cased, Model};

/// Lower-case macros of the standard headers and of Windows.
const MACROS: &str = "alloca assert cdecl complex far imaginary interface near noreturn pascal \
    small stderr stdin stdout va_arg va_copy va_end va_start";
/// The names that the wrappers' own code uses inside a function.
const LOCALS: &str = "error memset result thrown";

pub(super) struct Scope<'a> {
    pub(super) interface: &'a Interface,
    /// The folder of the tensor helpers, with its slash.
    pub(super) folder: &'a str,
    /// What the include guards start with.
    pub(super) guard: String,
    pub(super) holdings: Vec<Holding>,
    /// The names of the library's types and functions, to which the header's other names give way.
    items: HashSet<String>,
    /// All that the header declares and that another name could hide.
    globals: HashSet<String>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(model: &'a Model, interface: &'a Interface) -> Result<Self> {
        let path = &model.header.path;
        let mut scope = Self {
            interface,
            folder: &path[..path.rfind('/').map_or(0, |slash| slash + 1)],
            guard: format!("DLPACK_LIBRARY_{}_", interface.cased.upper),
            holdings: holdings(interface),
            items: HashSet::new(),
            globals: HashSet::new(),
        };
        scope.items = scope.items()?;
        scope.globals = scope.items.iter().cloned().chain(scope.others()).collect();
        Ok(scope)
    }

    /// Fails if two items get one name, as the function `Index_add` and the method `Index::add` do.
    fn items(&self) -> Result<HashSet<String>> {
        let mut globals = Vec::new();
        for item in &self.interface.enums {
            globals.push(self.global(&item.name));
            globals.extend(
                item.members
                    .iter()
                    .map(|it| self.member(&item.name, &it.cased)),
            );
        }
        for class in &self.interface.classes {
            globals.extend([self.global(&class.name), self.release(&class.name)]);
        }
        globals.extend(
            self.interface
                .records
                .iter()
                .map(|it| self.global(&it.name)),
        );
        for item in &self.interface.errors {
            globals.push(self.global(&item.name));
            globals.extend(item.variants.iter().map(|it| self.variant(item, it)));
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

    fn others(&self) -> Vec<String> {
        let mut names = vec![
            self.text(),
            self.text_of(),
            self.text_length(),
            self.release_result(),
        ];
        let Interface {
            cells, constants, ..
        } = self.interface;
        names.extend(cells.iter().map(|it| self.spare(&it.struct_name)));
        names.extend(constants.iter().map(|it| self.constant(it)));
        names
    }

    /// As [`Self::global`], with underscores after it while one of the library's items has the name.
    pub(super) fn spare(&self, name: &str) -> String {
        let mut name = self.global(name);
        while self.items.contains(&name) {
            name += "_";
        }
        name
    }

    /// The struct of text with a length.
    pub(super) fn text(&self) -> String {
        self.spare("text")
    }

    pub(super) fn text_of(&self) -> String {
        self.spare("text_of")
    }

    pub(super) fn text_length(&self) -> String {
        self.spare("text_length")
    }

    pub(super) fn release_result(&self) -> String {
        self.spare("free_result")
    }

    pub(super) fn constant(&self, constant: &Constant) -> String {
        self.spare(&constant.cased.upper)
    }

    pub(super) fn defaults(&self, record: &Record) -> String {
        self.spare(&format!("{}_defaults", record.name))
    }

    pub(super) fn variant(&self, item: &ErrorType, variant: &ErrorVariant) -> String {
        self.member(&item.name, &variant.cased)
    }

    pub(super) fn variant_fields(&self, item: &ErrorType, variant: &ErrorVariant) -> String {
        self.spare(&format!("{}_{}_Fields", item.name, variant.cased.pascal))
    }

    pub(super) fn callback_arguments(&self, cell: &Cell) -> String {
        self.spare(&format!("{}_Arguments", cell.struct_name))
    }

    /// The private function that releases the tensors that a cell gives.
    pub(super) fn discard(&self, cell: &Cell) -> String {
        self.spare(&format!("discard_{}_", cell.name))
    }

    /// The private twin of a function, which takes text with its length.
    pub(super) fn sized_function(&self, class: Option<&Class>, function: &Callable) -> String {
        self.spare(&(stem(class, function) + "_sized_"))
    }

    pub(super) fn field(&self, field: &Field) -> String {
        self.escaped(&field.cased.snake)
    }

    /// A namespace cannot have the name of a global function or struct.
    pub(super) fn namespace(&self) -> String {
        let name = &self.interface.cased.snake;
        match library::is_global(name) {
            true => format!("{name}_"),
            false => self.escaped(name),
        }
    }

    /// A type's name in C++, where a variant or a base class cannot hide it.
    pub(super) fn qualified(&self, name: &str) -> String {
        format!("{}::{}", self.namespace(), self.escaped(name))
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

    pub(super) fn member(&self, enumeration: &str, member: &Cased) -> String {
        self.global(&format!("{enumeration}_{}", member.pascal))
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
