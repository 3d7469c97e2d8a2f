//! The classes of a library's wrapper.

use std::collections::HashSet;

use askama::Template;

use super::javadoc::javadoc;
use super::names::{JDK_IMPORTS, LAYOUTS, Names, importable_helpers, release_of};
use super::{Class, method, upper};
use crate::base::error::Result;
use crate::base::text::code_words;
use crate::generate::backend::{render, wrapper_banner};
use crate::model::interface::{Callable, Enumeration};

const FAILURES: &str = "A refused argument and a failure in the library each throw \
    `TensorException`. A closed tensor or object throws `IllegalStateException`.";

#[derive(Template)]
#[template(path = "java/wrapper/Library.java.j2", escape = "none")]
struct Library<'a> {
    names: &'a Names<'a>,
    members: Vec<String>,
}

#[derive(Template)]
#[template(path = "java/wrapper/Object.java.j2", escape = "none")]
struct Object<'a> {
    names: &'a Names<'a>,
    name: &'a str,
    doc: String,
    members: Vec<String>,
}

#[derive(Template)]
#[template(path = "java/wrapper/Enum.java.j2", escape = "none")]
struct EnumClass<'a> {
    names: &'a Names<'a>,
    name: &'a str,
    item: &'a Enumeration,
}

#[derive(Template)]
#[template(path = "java/wrapper/Native.java.j2", escape = "none")]
struct Native<'a> {
    names: &'a Names<'a>,
}

#[derive(Template)]
#[template(path = "java/wrapper/File.java.j2", escape = "none")]
struct File<'a> {
    names: &'a Names<'a>,
    /// The members of `ValueLayout` that the class uses.
    layouts: Vec<&'a str>,
    imports: Vec<String>,
    class: &'a str,
}

pub(super) fn classes(names: &Names<'_>) -> Result<Vec<Class>> {
    let interface = names.interface;
    let members = |class: Option<&str>, functions: &[Callable]| {
        Vec::from_iter(
            functions
                .iter()
                .flat_map(|it| method::members(names, class, it)),
        )
    };
    let library = Library {
        names,
        members: members(None, &interface.functions),
    };
    let mut classes = vec![
        source(names, &names.library, &library)?,
        source(names, &names.native, &Native { names })?,
    ];
    for item in &interface.enums {
        let name = names.of_type(&item.name);
        classes.push(source(names, name, &EnumClass { names, name, item })?);
    }
    for class in &interface.classes {
        let name = names.of_type(&class.name);
        let summary = or_else(&class.doc, format!("An object of `{}`.", interface.name));
        let threads = match interface.is_plain() {
            true => "Any thread may close it, and several may use it if the library allows that.",
            false => "Any thread may use it or close it.",
        };
        let usage = "If nobody closes it, it is released after it has been collected.";
        let object = Object {
            names,
            name,
            doc: doc(&format!("{summary}\n{threads} {usage}"), 0),
            members: members(Some(name), &class.functions),
        };
        classes.push(source(names, name, &object)?);
    }
    Ok(classes)
}

impl Library<'_> {
    fn doc(&self) -> String {
        let interface = self.names.interface;
        let summary = format!("The functions of `{}`.", interface.name);
        doc(
            &format!("{}\n{FAILURES}", or_else(&interface.doc, summary)),
            0,
        )
    }
}

/// A whole file, with the imports that its class uses.
fn source(names: &Names<'_>, name: &str, class: &impl Template) -> Result<Class> {
    let class = render(class)?;
    let words: HashSet<_> = code_words(&class).into_iter().map(|it| it.1).collect();
    let helpers = importable_helpers()
        .filter(|_| names.package != names.helpers.name)
        .map(|it| [&names.helpers.name, it].join("."));
    let mut imports = Vec::from_iter(helpers.chain(JDK_IMPORTS.iter().map(|it| (*it).into())));
    imports.retain(|path| path.rsplit('.').next().is_some_and(|it| words.contains(it)));
    imports.sort();
    let file = File {
        names,
        layouts: Vec::from_iter(LAYOUTS.split(' ').filter(|it| words.contains(it))),
        imports,
        class: &class,
    };
    super::class(name, &file)
}

fn or_else(doc: &str, fallback: String) -> String {
    if doc.trim().is_empty() {
        fallback
    } else {
        doc.into()
    }
}

fn doc(text: &str, indent: usize) -> String {
    javadoc(text, "", &[], indent)
}

/// The doc of an enum or a constant, or else its name.
fn named_doc(text: &str, name: &str, indent: usize) -> String {
    javadoc(text, &format!("The library's `{name}`."), &[], indent)
}
