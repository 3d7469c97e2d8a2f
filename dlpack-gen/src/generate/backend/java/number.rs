//! The Java types of C's numbers.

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
}
