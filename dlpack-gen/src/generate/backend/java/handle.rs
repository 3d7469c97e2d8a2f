//! The C type of a class's handles, and how they are released.

use askama::Template;

use super::names::Names;
use super::number::Number;
use super::trimmed;
use crate::model::interface::{Class, Scalar};

pub(super) struct Handle<'a> {
    names: &'a Names<'a>,
    pub(super) class: &'a Class,
}

#[derive(Template)]
#[template(path = "java/wrapper/Release.java.j2", escape = "none")]
struct Release<'a> {
    handle: &'a Handle<'a>,
    symbol: &'a str,
}

impl<'a> Names<'a> {
    pub(super) fn handle(&'a self, class: &str) -> Handle<'a> {
        let class = self.interface.class(class);
        Handle {
            names: self,
            class: class.expect("unknown classes are refused"),
        }
    }
}

impl Handle<'_> {
    /// None for a pointer.
    pub(super) fn integer(&self) -> Option<Number> {
        self.class.integer.as_ref().map(Number::of)
    }

    /// The integer that has its bits.
    pub(super) fn number(&self) -> Number {
        self.integer().unwrap_or_else(|| Number::of(&Scalar::Usize))
    }

    pub(super) fn layout(&self) -> String {
        self.integer().map_or("ADDRESS".into(), |it| it.layout())
    }

    /// The `NativeRelease` of the function with this symbol, which is empty for none.
    pub(super) fn release(&self, symbol: &str) -> String {
        trimmed(Release {
            handle: self,
            symbol,
        })
    }
}
