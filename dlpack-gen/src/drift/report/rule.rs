//! The kinds of finding. Their ids are public and never change; docs/rules.md lists them.

use crate::base::text::suggestion;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

macro_rules! rules {
    ($($rule:ident, $id:literal, $severity:ident, $meaning:literal;)*) => {
        /// A kind of finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Rule {
            $($rule,)*
        }

        impl Rule {
            pub(crate) const ALL: &[Self] = &[$(Self::$rule,)*];

            pub(crate) fn id(self) -> &'static str {
                match self { $(Self::$rule => $id,)* }
            }

            pub(crate) fn severity(self) -> Severity {
                match self { $(Self::$rule => Severity::$severity,)* }
            }

            pub(crate) fn meaning(self) -> &'static str {
                match self { $(Self::$rule => $meaning,)* }
            }
        }
    };
}

impl Rule {
    pub(crate) fn named(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id)
    }

    /// Advice for an id that names no rule.
    pub(crate) fn suggestion(id: &str) -> String {
        suggestion(id, Self::ALL.iter().map(|rule| rule.id()))
    }
}

rules! {
    WrongValue, "wrong-value", Error, "A constant or a member has another value than in the spec.";
    WrongWidth, "wrong-width", Error, "A copy gives a dtype another width than its name has.";
    ValueCollision, "value-collision", Error, "A copy's private value is one that upstream has assigned.";
    VendorCollision, "vendor-collision", Error, "A header assigns a value that a vendor claims.";
    ReservedRange, "reserved-range", Error, "A header assigns a value in a range that a vendor reserves.";
    UnknownItem, "unknown-item", Error, "A header has an item that the spec lacks.";
    MissingItem, "missing-item", Error, "A header lacks an item that the spec or an interface file has.";
    MissingField, "missing-field", Error, "A struct lacks a field.";
    ExtraField, "extra-field", Error, "A struct has a field that the spec lacks.";
    FieldName, "field-name", Error, "A header's field has a name that the spec lacks.";
    FieldOrder, "field-order", Error, "A field stands in another's place.";
    FieldType, "field-type", Error, "A field has the wrong width, kind, sign or pointee.";
    WrongLayout, "wrong-layout", Error, "A struct has the right fields, and the wrong offsets, size or alignment.";
    WrongSignature, "wrong-signature", Error, "A function or a function type has the wrong parameters, result or calling convention.";
    NewerVersion, "newer-version", Warning, "The file is of a later minor version than the spec.";
    MissingMembers, "missing-members", Warning, "A copy of an enum lacks members that upstream has.";
    VendorValue, "vendor-value", Warning, "A copy's private value is at odds with a vendor's.";
    ClosedEnum, "closed-enum", Warning, "A field is an enum for which unknown values are undefined behaviour.";
    UnfixedLayout, "unfixed-layout", Warning, "A copy of a struct leaves the order of its fields to the compiler.";
    LooseType, "loose-type", Warning, "A type differs in a way that leaves the bits as they are.";
    FormerName, "former-name", Note, "An item goes by a name that it has since lost.";
}
