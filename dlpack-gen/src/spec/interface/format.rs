//! The keys of an interface file. The doc lines become its JSON Schema.

use crate::base::document::{ArrayOr, Identifier, Spanned, choice, scalar, table};
use crate::base::limits::NAME_BYTES;

/// What `sync` writes where a header does not tell.
pub(crate) const OPEN: &str = "?";
/// The answer that gives up a check of a tensor.
pub(crate) const ANY: &str = "any";
/// The format of new files. Unlike format 1, it has no defaults for what a function assumes of a
/// tensor argument.
pub(crate) const NEWEST_FORMAT: i64 = 2;

type Name = Spanned<Identifier>;
type Text = Spanned<String>;
type Flag = Option<Spanned<bool>>;

/// The value of the `format` key.
#[derive(Default)]
pub(crate) struct Format(pub(crate) i64);

scalar!(Format, "1 or 2", { "enum": [1, NEWEST_FORMAT] }, |value| {
    let number = <i64 as crate::base::document::Scalar>::from_value(value).ok();
    number.filter(|it| (1..=NEWEST_FORMAT).contains(it)).map(Self)
});

/// A truth value that a draft may leave open.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Answer {
    #[default]
    Open,
    Yes,
    No,
}

scalar!(Answer, "true or false", { "enum": [true, false, OPEN] }, |value| {
    match (value.as_bool(), value.as_str()) {
        (Some(true), _) => Some(Self::Yes),
        (Some(false), _) => Some(Self::No),
        (_, Some(OPEN)) => Some(Self::Open),
        _ => None,
    }
});

/// The value of the `contiguous` key.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Strides {
    #[default]
    Open,
    Contiguous,
    Any,
}

scalar!(Strides, "true or \"any\"", { "enum": [true, false, ANY, OPEN] }, |value| {
    match (value.as_bool(), value.as_str()) {
        (Some(true), _) => Some(Self::Contiguous),
        (Some(false), _) | (_, Some(ANY)) => Some(Self::Any),
        (_, Some(OPEN)) => Some(Self::Open),
        _ => None,
    }
});

/// What stands for a `shape` that is not a list of extents.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum NoShape {
    #[default]
    Open,
    Any,
}

scalar!(NoShape, "an array of extents, or \"any\"", { "enum": [ANY, OPEN] }, |value| {
    match value.as_str() {
        Some(ANY) => Some(Self::Any),
        Some(OPEN) => Some(Self::Open),
        _ => None,
    }
});

/// A C identifier.
#[derive(Default)]
pub(crate) struct CName(pub(crate) String);

impl CName {
    pub(crate) fn accepts(text: &str) -> bool {
        text.len() <= NAME_BYTES
            && text.starts_with(|first: char| !first.is_ascii_digit())
            && (text.bytes()).all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    }
}

scalar!(
    CName,
    "a C identifier",
    { "type": "string", "pattern": "^[A-Za-z_][A-Za-z0-9_]*$", "maxLength": NAME_BYTES },
    |value| value.as_str().filter(|text| Self::accepts(text)).map(|text| Self(text.into()))
);

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Owner {
    #[default]
    Open,
    Lent,
    Given,
    GivenOnSuccess,
}

choice!(
    Owner,
    [
        ("lent", Owner::Lent),
        ("given", Owner::Given),
        ("given_on_success", Owner::GivenOnSuccess),
        (OPEN, Owner::Open)
    ]
);

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Use {
    #[default]
    Open,
    Read,
    Write,
}

choice!(
    Use,
    [
        ("read", Use::Read),
        ("write", Use::Write),
        (OPEN, Use::Open)
    ]
);

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Fails {
    #[default]
    Open,
    Never,
    Nonzero,
    Zero,
    Negative,
    Null,
}

choice!(
    Fails,
    [
        ("never", Fails::Never),
        ("nonzero", Fails::Nonzero),
        ("zero", Fails::Zero),
        ("negative", Fails::Negative),
        ("null", Fails::Null),
        (OPEN, Fails::Open)
    ]
);

table! {
    /// The functions of a C library.
    InterfaceFile {
        /// The version of this file format. New files have 2.
        "format" => format: Spanned<Format>,
        /// The name of the library's file, without `lib` and the extension.
        "name" => name: Name,
        /// The version of its packages, such as `1.2.3`.
        "version" => version: Text,
        /// What the library is for.
        "doc" => doc: Option<Text>,
        /// The C name of the function that frees the strings that are `given` to the caller.
        "release_string" => release_string: Option<Spanned<CName>>,
        /// Closed sets of named `int` values.
        "enum" => enums: Vec<EnumTable>,
        /// Opaque pointers. Each becomes a class.
        "handle" => handles: Vec<HandleTable>,
        /// The functions to wrap.
        "function" => functions: Vec<FunctionTable>,
    }
}

table! {
    /// A closed set of named `int` values.
    EnumTable {
        /// Its name in this file and in wrappers, such as `Channel`.
        "name" => name: Name,
        /// Its name in C. Defaults to `name`.
        "c_name" => c_name: Option<Spanned<CName>>,
        /// What it means.
        "doc" => doc: Option<Text>,
        /// Its values.
        "members" => members: Vec<MemberTable>,
    }
}

table! {
    /// A value of an enum.
    MemberTable {
        /// Its name in wrappers.
        "name" => name: Name,
        /// Its name in C. Defaults to `name`.
        "c_name" => c_name: Option<Spanned<CName>>,
        /// The number, which fits an `int32_t`.
        "value" => value: Spanned<i64>,
        /// What it means.
        "doc" => doc: Option<Text>,
    }
}

table! {
    /// An opaque pointer, which types spell `*mut NAME` or `*const NAME`.
    HandleTable {
        /// Its name in this file and in wrappers, such as `Decoder`.
        "name" => name: Name,
        /// The C type that it points to, `void`, or a typedef of the pointer. Defaults to `name`.
        "c_name" => c_name: Option<Spanned<CName>>,
        /// The C name of the function that releases one. An integer that it returns is ignored.
        "release" => release: Spanned<CName>,
        /// What it is.
        "doc" => doc: Option<Text>,
    }
}

table! {
    /// A C function. It is a method if its first parameter is a handle called `self`.
    FunctionTable {
        /// Its name in wrappers. One called `new` that returns a handle is a constructor.
        "name" => name: Name,
        /// Its name in C. Defaults to `name`.
        "c_name" => c_name: Option<Spanned<CName>>,
        /// What it does.
        "doc" => doc: Option<Text>,
        /// Its parameters, in C's order.
        "parameters" => parameters: Vec<ValueTable>,
        /// Its result in C. Defaults to none.
        "returns" => returns: Option<ValueTable>,
        /// The results that are errors. Defaults to `null` for a pointer that is not optional.
        "fails" => fails: Option<Spanned<Fails>>,
        /// The C name of a function here that gives an error's text, from nothing or the result.
        "message" => message: Option<Spanned<CName>>,
    }
}

table! {
    /// A parameter or a result. An out-pointer's keys describe what is stored through it.
    ValueTable {
        /// A parameter's name.
        "name" => name: Option<Name>,
        /// The C type, such as `i32`, `*const c_char` or `*mut *mut DLManagedTensor`.
        "type" => ty: Text,
        /// Whether it points to one value that the function only stores. Wrappers return that.
        "out" => out: Flag,
        /// Whether the function takes the pointer for an array, which cannot be wrapped. Format 2
        /// requires it of an out-pointer if another parameter is an integer.
        "array" => array: Option<Spanned<Answer>>,
        /// Whether the pointer may be null, which wrappers show as their language's none.
        "optional" => optional: Flag,
        /// Whether the side that receives the pointer must release it (`given`) or not (`lent`).
        "ownership" => ownership: Option<Spanned<Owner>>,
        /// Whether the side that receives the tensor may write to its elements.
        "access" => access: Option<Spanned<Use>>,
        /// The tensor's dtype, such as `float32`, or `any`. Format 2 requires it of an argument.
        /// Otherwise it defaults to any.
        "dtype" => dtype: Option<Text>,
        /// The tensor's extents, with -1 for any extent, or `any`. Defaults to any shape.
        "shape" => shape: Option<ArrayOr<Spanned<i64>, NoShape>>,
        /// The tensor's type of device, such as `cpu` or `cuda`, or `any`. Format 2 requires it of
        /// an argument, where format 1 defaults to `cpu`. A result defaults to any.
        "device" => device: Option<Text>,
        /// True if the tensor's elements must lie side by side in C order, or `any`. Format 2
        /// requires it of an argument, where format 1 defaults to true. A result defaults to any.
        "contiguous" => contiguous: Option<Spanned<Strides>>,
        /// The other tensor parameters that may share memory with this one, though one is written.
        "may_overlap" => may_overlap: Vec<Name>,
        /// What still points to this lent argument after the call: the name of a handle parameter
        /// or an out-pointer, `return` for the C result, or `nothing`, which is the default.
        "kept_by" => kept_by: Option<Text>,
        /// Whether this returned handle or given tensor stays valid after the function's handle
        /// arguments are released. By default it holds them.
        "independent" => independent: Flag,
    }
}

/// An item's name in C, and where that stands.
pub(crate) fn c_name(name: &Name, c_name: Option<&Spanned<CName>>) -> Text {
    let (value, place) = c_name.map_or((&name.value.0, &name.place), |it| (&it.value.0, &it.place));
    Spanned {
        value: value.clone(),
        place: place.clone(),
    }
}

pub(crate) fn is_set(flag: &Flag) -> bool {
    flag.as_ref().is_some_and(|it| it.value)
}
