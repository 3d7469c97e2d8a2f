//! Types as a file has them, with aliases resolved.

use std::fmt;
use std::sync::Arc;

use crate::base::text::{joined, printable};
use crate::model::Target;

/// The size of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    Bytes(u64),
    /// `size_t`, `usize`, `IntPtr`.
    Pointer,
}

/// The type of a field, a parameter or a result. `item` is the spec's name for a named one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ty {
    /// Agrees with anything.
    Unknown,
    /// Known to be nothing that a spec can describe, such as a union or a bit-field.
    Other(String),
    Void,
    Int {
        width: Width,
        /// `None` for `char`, and in a language without unsigned integers.
        signed: Option<bool>,
    },
    Float {
        bytes: u64,
    },
    Enum {
        written: String,
        item: Option<String>,
        bytes: Option<u64>,
        /// `None` where the compiler chooses.
        signed: Option<bool>,
        /// Whether a value without a name is undefined behaviour, as in a Rust `enum`.
        closed: bool,
    },
    Struct {
        written: String,
        item: Option<String>,
    },
    Pointer {
        to: Box<Ty>,
        mutable: Option<bool>,
    },
    /// A pointer to a function.
    Function {
        item: Option<String>,
        signature: Option<Arc<Signature>>,
    },
    Array {
        of: Box<Ty>,
        length: u64,
    },
}

/// What a function takes and gives.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Signature {
    /// Each with its name, which may be empty.
    pub(crate) parameters: Vec<(String, Ty)>,
    pub(crate) returns: Ty,
    /// What makes it other than a plain C function, such as `variadic` or `stdcall`.
    pub(crate) oddity: Option<String>,
}

impl Width {
    pub(crate) fn on(self, target: &Target) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Pointer => target.pointer_size,
        }
    }
}

impl Ty {
    /// As it is displayed, but with a function's signature in place of its name.
    pub(crate) fn with_signature(&self) -> String {
        match self {
            Self::Function {
                signature: Some(signature),
                ..
            } => signature.to_string(),
            _ => self.to_string(),
        }
    }
}

/// As a spec would write it.
impl fmt::Display for Ty {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = |signed: bool| if signed { 'i' } else { 'u' };
        match self {
            Self::Unknown => formatter.write_str("_"),
            Self::Void => formatter.write_str("void"),
            Self::Other(written) | Self::Struct { written, .. } => {
                formatter.write_str(&printable(written))
            }
            Self::Int { width, signed } => match (width, signed) {
                (Width::Bytes(1), None) => formatter.write_str("c_char"),
                (Width::Bytes(bytes), _) => {
                    let letter = letter(signed.unwrap_or(true));
                    write!(formatter, "{letter}{}", bytes.saturating_mul(8))
                }
                (Width::Pointer, _) => write!(formatter, "{}size", letter(signed.unwrap_or(true))),
            },
            Self::Float { bytes } => write!(formatter, "f{}", bytes.saturating_mul(8)),
            Self::Enum {
                written,
                bytes,
                signed,
                ..
            } => {
                formatter.write_str(&printable(written))?;
                match (bytes.map(|bytes| bytes.saturating_mul(8)), signed) {
                    (Some(bits), Some(signed)) => write!(formatter, " ({}{bits})", letter(*signed)),
                    (Some(bits), None) => write!(formatter, " ({bits} bits)"),
                    (None, _) => Ok(()),
                }
            }
            Self::Pointer { to, mutable } => match mutable {
                Some(false) => write!(formatter, "*const {to}"),
                _ => write!(formatter, "*mut {to}"),
            },
            Self::Function { item, .. } => formatter.write_str(item.as_deref().unwrap_or("fn")),
            Self::Array { of, length } => write!(formatter, "[{of}; {length}]"),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(oddity) = &self.oddity {
            write!(formatter, "{} ", printable(oddity))?;
        }
        let parameters = joined(self.parameters.iter().map(|(_, ty)| ty), ", ");
        write!(formatter, "fn({parameters}) -> {}", self.returns)
    }
}
