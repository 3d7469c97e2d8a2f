//! The C type of a class's handles, and how one that comes out gets its owner.

use askama::Template;

use super::names::{Names, scalar_type};
use super::scope::Scope;
use crate::model::interface::{Access, Class, Converter, Output};

#[derive(Template)]
#[template(path = "csharp/wrapper/Handle.cs.j2", escape = "none")]
struct Handle<'a> {
    names: &'a Names<'a>,
    class: &'a Class,
    /// The expression of its C value.
    raw: &'a str,
    /// None if it is borrowed, and empty if it is given and nothing releases it.
    release: Option<&'a str>,
}

impl Names<'_> {
    /// The type of a class's handles, unless they are pointers.
    pub(super) fn handle_integer(&self, class: &str) -> Option<&'static str> {
        self.class(class).integer.as_ref().map(scalar_type)
    }

    /// What an object's internal constructor takes.
    pub(super) fn bare_handle_type(&self) -> String {
        match self.interface.is_plain() {
            true => self.helper("NativeHandle"),
            false => "void*".into(),
        }
    }

    pub(super) fn handle_in_output(
        &self,
        class: &str,
        raw: &str,
        is_given: &bool,
        release: &str,
    ) -> askama::Result<String> {
        let handle = Handle {
            names: self,
            class: self.class(class),
            raw,
            release: is_given.then_some(release),
        };
        handle.render()
    }

    pub(super) fn handle_in_cell(&self, class: &str, access: &Access) -> askama::Result<String> {
        let raw = format!("*({}*)cell", self.handle_integer(class).unwrap_or("void*"));
        let is_given = *access == Access::Own;
        self.handle_in_output(class, &raw, &is_given, &self.class(class).release)
    }

    fn class(&self, name: &str) -> &Class {
        let class = self.interface.class(name);
        class.expect("unknown classes are refused")
    }
}

impl Scope<'_> {
    pub(super) fn is_integer_handle(&self, output: &Output) -> bool {
        matches!(&output.converter, Converter::Object { class, .. }
            if self.names.handle_integer(class).is_some())
    }
}
