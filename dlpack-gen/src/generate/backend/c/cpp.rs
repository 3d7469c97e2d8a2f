//! The C++ wrapper of a library's functions, over its C header.

use askama::Template;

use super::function::{Function, Part};
use super::wrapper::{Header, doc_line, enum_value};
use super::{doc, library};
use crate::generate::backend::linked::{cannot_occur, compact, returned};
use crate::generate::backend::wrapper_banner;
use crate::model::interface::{CallableKind, Converter, Passed, Reading, Report, Step};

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
        doc([&self.c.interface.doc, FAILURES].join("\n\n").trim(), 0)
    }

    /// A namespace cannot have the name of a global function or struct.
    fn namespace(&self) -> String {
        let name = &self.c.interface.cased.snake;
        match library::is_global(name) {
            true => format!("{name}_"),
            false => self.c.escaped(name),
        }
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
