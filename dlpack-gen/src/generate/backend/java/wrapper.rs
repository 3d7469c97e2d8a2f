//! The classes of a library's wrapper.

use std::collections::HashSet;

use askama::Template;

use super::cells::Cells;
use super::helpers::REVISION;
use super::items::{ErrorClass, Record, Tuple};
use super::javadoc::Doc;
use super::names::{self, LAYOUTS, Names, release_of};
use super::number::Number;
use super::{Class, literal, method, upper};
use crate::base::error::Result;
use crate::base::text::code_words;
use crate::generate::backend::{render, wrapper_banner};
use crate::model::interface::{
    self, Callable, CallableKind, Constant, Enumeration, Special, Value,
};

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
    class: &'a interface::Class,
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
        let object = Object {
            names,
            name,
            class,
            members: members(Some(name), &class.functions),
        };
        classes.push(source(names, name, &object)?);
    }
    classes.extend(classes_of_cells(names)?);
    Ok(classes)
}

/// Records, tuples and errors, and the class that converts them.
fn classes_of_cells(names: &Names<'_>) -> Result<Vec<Class>> {
    let (interface, mut classes) = (names.interface, Vec::new());
    for item in &interface.records {
        let record = Record::new(names, item);
        classes.push(source(names, record.name, &record)?);
    }
    for item in &interface.errors {
        let error = ErrorClass::new(names, item);
        classes.push(source(names, error.name, &error)?);
    }
    for (&length, tuple) in &names.tuples {
        let template = Tuple {
            names,
            tuple,
            length,
        };
        classes.push(source(names, &tuple.record, &template.as_record())?);
        if tuple.is_argument {
            classes.push(source(names, &tuple.interface, &template.as_interface())?);
        }
    }
    if !interface.cells.is_empty() || !interface.errors.is_empty() {
        classes.push(source(names, &names.cells, &Cells { names })?);
    }
    Ok(classes)
}

impl Library<'_> {
    fn doc(&self) -> Doc {
        let interface = self.names.interface;
        let summary = format!("The functions of `{}`.", interface.name);
        Doc::of(&interface.notes, &summary).and(FAILURES)
    }

    fn type_of(&self, constant: &Constant) -> &str {
        match &constant.ty {
            Value::Scalar { name } => Number::of(name).java_type,
            Value::Enum { name } => self.names.of_type(name),
            Value::Text => "String",
            other => unreachable!("a constant is never {other:?}"),
        }
    }
}

impl Object<'_> {
    fn doc(&self) -> Doc {
        let interface = self.names.interface;
        let threads = match interface.is_plain() {
            true => "Any thread may close it, and several may use it if the library allows that.",
            false => "Any thread may use it or close it.",
        };
        let usage = "If nobody closes it, it is released after it has been collected.";
        let summary = format!("An object of `{}`.", interface.name);
        Doc::of(&self.class.notes, &summary).and(&format!("{threads} {usage}"))
    }

    /// The method that `size` calls, unless the class has a `size` of its own.
    fn length_method(&self) -> Option<String> {
        let has_size = (self.class.functions.iter()).any(|it| it.cased.camel == "size");
        let length = self.class.special(Special::Len).filter(|_| !has_size)?;
        Some(names::method(length, true))
    }

    /// Whether its own constructor starts with an object of this class, as that for subclasses does.
    fn has_copy_constructor(&self) -> bool {
        let functions = self.class.functions.iter();
        let constructors = functions.filter(|it| it.kind == CallableKind::Constructor);
        let mut firsts =
            constructors.filter_map(|it| it.parameters.iter().find(|it| it.ty != Value::Stream));
        firsts.any(
            |it| matches!(it.ty.required(), Value::Handle { name, .. } if *name == self.class.name),
        )
    }
}

/// A whole file, with the imports that its class uses.
fn source(names: &Names<'_>, name: &str, class: &impl Template) -> Result<Class> {
    let class = render(class)?;
    let words: HashSet<_> = code_words(&class).into_iter().map(|it| it.1).collect();
    let mut imports = names.importable();
    imports.retain(|path| path.rsplit('.').next().is_some_and(|it| words.contains(it)));
    let file = File {
        names,
        layouts: Vec::from_iter(LAYOUTS.split(' ').filter(|it| words.contains(it))),
        imports,
        class: &class,
    };
    super::class(name, &file)
}
