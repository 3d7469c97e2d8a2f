//! The C++ wrapper of a library's functions, over its C header.

use askama::Template;

use super::cell::CellCode;
use super::doxygen::{self, Described};
use super::function::{Function, Part};
use super::library;
use super::wrapper::{Header, enum_value};
use crate::generate::backend::clash::is_among;
use crate::generate::backend::linked::{cannot_occur, compact, has_callbacks, returned};
use crate::generate::backend::wrapper_banner;
use crate::model::interface::{
    CallableKind, Class, Constant, Converter, ErrorType, ErrorVariant, Field, Form, Literal,
    Passed, Reading, Report, Special, Step, Value,
};

const FAILURES: &str = "Failures are thrown as `dlpack::Error`.";

#[derive(Template)]
#[template(path = "c/wrapper.hpp.j2", escape = "none")]
pub(super) struct Wrapper<'a> {
    pub(super) c: &'a Header<'a>,
}

#[derive(Template)]
#[template(path = "c/body.hpp.j2", escape = "none")]
struct Body<'a> {
    function: &'a Function<'a>,
}

/// The type or the value of a result, or of a part of one.
#[derive(Template)]
#[template(path = "c/reading.hpp.j2", escape = "none")]
struct Compound<'a> {
    function: &'a Function<'a>,
    reading: &'a Reading,
    is_type: bool,
}

impl Wrapper<'_> {
    fn introduction(&self) -> String {
        doxygen::comment(&self.c.interface.notes, &[FAILURES.into()], 0)
    }

    fn has_paths(&self) -> bool {
        self.c.cells().any(|it| it.cell.form == Form::Path)
    }

    /// Records that own objects come after the classes, and the others before, since a method's
    /// default argument needs a complete type. Each comes after those inside it.
    fn records(&self, has_objects: bool) -> Vec<CellCode<'_>> {
        let records = self
            .c
            .cells()
            .filter(|it| matches!(it.cell.form, Form::Record { .. }));
        records
            .filter(|it| it.holding.has_objects == has_objects)
            .collect()
    }

    fn constant_name(&self, constant: &Constant) -> String {
        let name = &constant.cased.upper;
        let is_taken = is_among(name, library::COMMON_MACROS)
            || library::is_integer_macro(name, &["MIN", "MAX", "WIDTH"])
            || self.c.interface.type_names().any(|it| it == name);
        match is_taken {
            true => format!("{name}_"),
            false => self.c.escaped(name),
        }
    }

    /// A nested class cannot have the name of the one around it.
    fn variant_name(&self, item: &ErrorType, variant: &ErrorVariant) -> String {
        let name = self.c.escaped(&variant.cased.pascal);
        match name == self.c.escaped(&item.name) {
            true => name + "_",
            false => name,
        }
    }

    /// Each exception inherits `status` and `what`.
    fn accessor_name(&self, field: &Field) -> String {
        match field.cased.snake.as_str() {
            name @ ("status" | "what") => format!("{name}_"),
            _ => self.c.field(field),
        }
    }

    /// The method that `size()` calls, unless the class has a `size` of its own.
    fn counter<'s>(&'s self, class: &'s Class) -> Option<Function<'s>> {
        let has_size = class.functions.iter().any(|it| it.cased.snake == "size");
        let callable = class.special(Special::Len).filter(|_| !has_size)?;
        Some(Function::new(self.c, Some(class), callable))
    }
}

impl Function<'_> {
    /// Each class inherits a `close`.
    fn cpp_name(&self) -> String {
        match self.callable.cased.snake.as_str() {
            "close" if self.class.is_some() => "close_".into(),
            name => self.c.escaped(name),
        }
    }

    fn is_constructor(&self) -> bool {
        self.callable.kind == CallableKind::Constructor
    }

    fn is_const(&self) -> bool {
        self.plan.inputs.iter().any(|it| {
            it.is_receiver
                && matches!(it.converter, Converter::Object { is_mutable, .. } if !is_mutable)
        })
    }

    /// The default of a parameter, or nothing. Only the last ones can be left out.
    fn default_argument(&self, index: &usize) -> String {
        let parameters = &self.callable.parameters;
        let is_in_tail = parameters[*index..].iter().all(|it| {
            it.default.is_some() || matches!(it.ty, Value::Optional { .. } | Value::Stream)
        });
        let parameter = &parameters[*index];
        match &parameter.default {
            _ if !is_in_tail && parameter.ty != Value::Stream => String::new(),
            None | Some(Literal::None) => self.input(index, Part::Absent),
            Some(literal) => self.c.cpp_literal(&parameter.ty, literal),
        }
    }

    fn cpp_body(&self) -> String {
        compact(&Body { function: self })
    }

    fn cpp_result(&self) -> String {
        match returned(self.plan) {
            Some(reading) => self.type_of(reading),
            None => "void".into(),
        }
    }

    fn type_of(&self, reading: &Reading) -> String {
        compact(&Compound {
            function: self,
            reading,
            is_type: true,
        })
    }

    fn value_of(&self, reading: &Reading) -> String {
        compact(&Compound {
            function: self,
            reading,
            is_type: false,
        })
    }
}
