//! What a header or a hand-written copy says about the ABI.
//!
//! Whoever reads the file also decides which of the spec's items each name stands for. What it
//! could not work out is `None` or [`Ty::Unknown`], and is never a finding.

mod api;
mod ty;

pub(crate) use self::api::{Aggregate, Api, Enumerator, Prototype, Slot};
pub(crate) use self::ty::{Signature, Ty, Width};
use crate::base::source::Place;
use crate::model::Version;

/// The declarations of one file.
#[derive(Clone, Debug)]
pub(crate) struct Observed {
    pub(crate) origin: Origin,
    pub(crate) constants: Vec<Value>,
    pub(crate) enums: Vec<Group>,
    pub(crate) dtypes: Vec<DtypeTable>,
    pub(crate) structs: Vec<Record>,
    pub(crate) functions: Vec<Function>,
}

/// What kind of file it is, which decides how strictly it is judged.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    /// It has every item up to its version and no others, with the spec's names and types.
    Header {
        version: Version,
        /// Where what it lacks is reported.
        place: Place,
    },
    /// It may leave items out, add its own, and use any type that has the same bits.
    Copy,
}

/// How sure it is that a declaration stands for the spec's item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    /// It resembles the item, or stands near a mention of the ABI. It is never rewritten.
    Likely,
    /// The code ties it to the ABI, or its right numbers could not be chance.
    Certain,
}

/// A name in the file.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub(crate) written: String,
    /// The spec's present name for it (for a field, without the struct's), if it has one.
    pub(crate) item: Option<String>,
    /// Whether it was recognised by one of the item's former names.
    pub(crate) former: bool,
    pub(crate) place: Place,
}

/// A constant, or a member of an enum.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub(crate) name: Name,
    pub(crate) value: Option<i64>,
    /// The literal that spells the value, where replacing it would be a safe fix.
    pub(crate) literal: Option<Place>,
}

/// Values that stand together as one enum.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub(crate) name: Name,
    pub(crate) members: Vec<Value>,
    /// Whether it is not meant to list every member, as an enum of additions is not.
    pub(crate) partial: bool,
    pub(crate) certainty: Certainty,
}

/// Dtypes that stand together, each with a name, a code and a width.
#[derive(Clone, Debug)]
pub(crate) struct DtypeTable {
    /// There is at least one.
    pub(crate) rows: Vec<Dtype>,
    pub(crate) certainty: Certainty,
}

/// The numbers that a file gives to a scalar type's name.
#[derive(Clone, Debug)]
pub(crate) struct Dtype {
    pub(crate) name: Name,
    pub(crate) code: i64,
    pub(crate) bits: i64,
    /// Whether the name is also in a [`Group`], whose comparison covers the code.
    pub(crate) is_code_checked: bool,
    /// Whether it has an older type's code, as projects do on purpose: `bool` as `uint8`.
    pub(crate) is_stand_in: bool,
}

/// A struct.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub(crate) name: Name,
    /// In the order of their offsets, without padding.
    pub(crate) fields: Vec<Field>,
    /// Whether it may have further fields that could not be read.
    pub(crate) partial: bool,
    /// The most that a field is aligned to, where the struct is packed.
    pub(crate) pack: Option<u64>,
    /// Whether the compiler may put the fields in another order.
    pub(crate) reorderable: bool,
    pub(crate) size: Option<u64>,
    pub(crate) align: Option<u64>,
    pub(crate) certainty: Certainty,
}

/// A field of a struct.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) name: Name,
    pub(crate) ty: Ty,
    /// Without it, C's rules and [`Record::pack`] place the field.
    pub(crate) offset: Option<u64>,
}

/// A named function-pointer type.
#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub(crate) name: Name,
    pub(crate) signature: std::sync::Arc<Signature>,
}

impl Certainty {
    pub(crate) fn given(is_certain: bool) -> Self {
        if is_certain {
            Self::Certain
        } else {
            Self::Likely
        }
    }
}

impl Observed {
    pub(crate) fn new(origin: Origin) -> Self {
        Self {
            origin,
            constants: Vec::new(),
            enums: Vec::new(),
            dtypes: Vec::new(),
            structs: Vec::new(),
            functions: Vec::new(),
        }
    }
}

impl Name {
    /// Recognises a name spelled exactly as one of `items`: present names with their former ones.
    pub(crate) fn among<'a>(
        written: &str,
        place: Place,
        items: impl IntoIterator<Item = (&'a String, &'a Vec<String>)>,
    ) -> Self {
        let item = items
            .into_iter()
            .find(|(name, former)| *name == written || former.iter().any(|it| it == written))
            .map(|(name, _)| name.clone());
        Self {
            written: written.into(),
            former: item.as_ref().is_some_and(|name| name != written),
            item,
            place,
        }
    }

    pub(crate) fn is(&self, item: &str) -> bool {
        self.item.as_deref() == Some(item)
    }
}
