//! The Java types of C's numbers.

use std::borrow::Borrow;

use super::names::boxed;
use crate::model::interface::Scalar;

pub(super) struct Number {
    scalar: Scalar,
    /// What callers see. An unsigned type gets the next wider one, if there is one.
    pub(super) java_type: &'static str,
    /// The type of the same width.
    pub(super) carrier: &'static str,
    /// The method that turns the carrier into the Java type, where a cast would extend the sign.
    pub(super) widen: Option<&'static str>,
    /// The highest value, if the Java type has values that are refused.
    pub(super) highest: Option<&'static str>,
}

impl Number {
    pub(super) fn of(&scalar: &Scalar) -> Self {
        let same = |java_type| (java_type, java_type, None, None);
        let (java_type, carrier, widen, highest) = match scalar {
            Scalar::Bool => same("boolean"),
            Scalar::I8 => same("byte"),
            Scalar::I16 => same("short"),
            Scalar::I32 => same("int"),
            Scalar::I64 | Scalar::Isize | Scalar::U64 => same("long"),
            Scalar::F32 => same("float"),
            Scalar::F64 => same("double"),
            Scalar::U8 => ("int", "byte", Some("Byte.toUnsignedInt"), Some("255")),
            Scalar::U16 => ("int", "char", None, Some("65535")),
            Scalar::U32 => {
                let widen = Some("Integer.toUnsignedLong");
                ("long", "int", widen, Some("4294967295L"))
            }
            // A negative size is a mistake, while any 64 bits can be a hash or a seed.
            Scalar::Usize => ("long", "long", None, Some("Long.MAX_VALUE")),
        };
        Self {
            scalar,
            java_type,
            carrier,
            widen,
            highest,
        }
    }

    pub(super) fn layout(&self) -> String {
        format!("JAVA_{}", self.carrier.to_ascii_uppercase())
    }

    /// A `uint8_t` is passed as an `int`, because the JDK would extend a `byte`'s sign.
    pub(super) fn parameter_layout(&self) -> String {
        match self.scalar == Scalar::U8 {
            true => "NativeLibrary.UINT8".into(),
            false => self.layout(),
        }
    }

    /// The Java type of that layout.
    pub(super) fn parameter_carrier(&self) -> &'static str {
        match self.scalar == Scalar::U8 {
            true => "int",
            false => self.carrier,
        }
    }

    /// The expression for the Java type's value of one of the carrier.
    pub(super) fn widened(&self, bits: String) -> String {
        match self.widen {
            Some(widen) => format!("{widen}({bits})"),
            None => bits,
        }
    }

    /// What stands before a `long` to make it the carrier.
    pub(super) fn cast_from_long(&self) -> String {
        cast_from_long(self.carrier)
    }

    pub(super) fn parameter_cast_from_long(&self) -> String {
        cast_from_long(self.parameter_carrier())
    }

    /// A value of the C type, in the parameter's carrier.
    pub(super) fn parameter_literal(&self, value: impl Borrow<i64>) -> String {
        let value = *value.borrow();
        match self.scalar == Scalar::Bool {
            true => (value != 0).to_string(),
            false => format!("{}{value}L", self.parameter_cast_from_long()),
        }
    }

    /// The highest value of an integer that a `long` holds too.
    pub(super) fn max(&self) -> String {
        let of_signed = || format!("{}.MAX_VALUE", boxed(self.java_type));
        self.highest.map_or_else(of_signed, String::from)
    }
}

/// javac warns of a cast that changes nothing.
fn cast_from_long(carrier: &str) -> String {
    match carrier {
        "long" => String::new(),
        other => format!("({other}) "),
    }
}
