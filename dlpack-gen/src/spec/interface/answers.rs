//! The values of an interface file's keys. A draft leaves many of them open.

use toml::de::DeValue;

use crate::base::document::{Scalar, choice, scalar};
use crate::base::limits::NAME_BYTES;

/// What `sync` writes where a header does not tell.
pub(crate) const OPEN: &str = "?";
/// The answer that gives up a check of a tensor.
pub(crate) const ANY: &str = "any";
/// The answer where no function or object is to be named.
pub(crate) const NOTHING: &str = "nothing";
/// What other keys call the C result.
pub(crate) const RETURN: &str = "return";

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

/// A C function, where there may be none.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum Symbol {
    #[default]
    Open,
    Nothing,
    Named(String),
}

impl Symbol {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        match text {
            OPEN => Some(Self::Open),
            NOTHING => Some(Self::Nothing),
            name => CName::accepts(name).then(|| Self::Named(name.into())),
        }
    }

    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::Named(name) => Some(name),
            Self::Open | Self::Nothing => None,
        }
    }
}

scalar!(
    Symbol,
    "a C identifier, or \"nothing\"",
    { "type": "string", "pattern": "^([A-Za-z_][A-Za-z0-9_]*|\\?)$", "maxLength": NAME_BYTES },
    |value| value.as_str().and_then(Self::parse)
);

/// The value of the `out` key.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Out {
    #[default]
    Open,
    No,
    Yes,
    Both,
}

scalar!(Out, "true, false or \"both\"", { "enum": [true, false, "both", OPEN] }, |value| {
    match (value.as_bool(), value.as_str()) {
        (Some(true), _) => Some(Self::Yes),
        (Some(false), _) => Some(Self::No),
        (_, Some("both")) => Some(Self::Both),
        (_, Some(OPEN)) => Some(Self::Open),
        _ => None,
    }
});

/// The value of the `array` key.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum Array {
    #[default]
    Open,
    No,
    /// One for each axis.
    Lengths(Vec<Count>),
}

/// The length of an array along one axis.
#[derive(Clone, PartialEq)]
pub(crate) enum Count {
    Fixed(u64),
    Named(String),
}

const MOST_AXES: usize = 8;

fn count(value: &DeValue<'_>) -> Option<Count> {
    let fixed = u32::try_from(i64::from_value(value).unwrap_or(0)).ok();
    let fixed = fixed.filter(|it| *it > 0).map(|it| Count::Fixed(it.into()));
    fixed.or(value.as_str().map(|name| Count::Named(name.into())))
}

scalar!(
    Array,
    "false, or the length: a parameter's name, a positive number, or up to 8 of those in brackets",
    { "anyOf": [
        { "const": false },
        { "type": ["string", "integer"] },
        { "type": "array", "items": { "type": ["string", "integer"] }, "maxItems": MOST_AXES },
    ] },
    |value| match value {
        DeValue::Boolean(false) => Some(Self::No),
        DeValue::String(text) if text == OPEN => Some(Self::Open),
        DeValue::Array(axes) if (1..=MOST_AXES).contains(&axes.len()) => {
            let counts = axes.iter().map(|it| count(it.get_ref()));
            counts.collect::<Option<_>>().map(Self::Lengths)
        }
        one => count(one).map(|it| Self::Lengths(vec![it])),
    }
);

/// The value of the `on_error` key. `None` is open.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fallback(pub(crate) Option<i64>);

scalar!(
    Fallback,
    "an integer, true or false",
    { "anyOf": [{ "type": ["integer", "boolean"] }, { "const": OPEN }] },
    |value| match value {
        DeValue::Boolean(truth) => Some(Self(Some(i64::from(*truth)))),
        DeValue::String(text) if text == OPEN => Some(Self(None)),
        number => i64::from_value(number).ok().map(|it| Self(Some(it))),
    }
);
