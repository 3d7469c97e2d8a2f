//! The ways in which a call can fail. Every language's list is generated from this one.

macro_rules! statuses {
    ($(#[doc = $doc:literal] $name:ident = $value:literal, $phrase:literal;)+) => {
        /// A `dlpack_status` other than 0, which is success.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Status {
            $(#[doc = $doc] $name = $value,)+
        }

        impl Status {
            /// All of them, in the order of their values.
            pub const ALL: &[Self] = &[$(Self::$name),+];

            /// Its name, in Pascal case.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($name),)+
                }
            }

            /// One sentence on what it means.
            pub const fn doc(self) -> &'static str {
                match self {
                    $(Self::$name => $doc.trim_ascii(),)+
                }
            }

            /// A few words, for a message.
            pub const fn phrase(self) -> &'static str {
                match self {
                    $(Self::$name => $phrase,)+
                }
            }
        }
    };
}

statuses! {
    /// The producer follows another major version of DLPack.
    Version = 1, "other major version";
    /// The metadata describes no tensor: a negative extent, say, or a null pointer.
    Malformed = 2, "malformed";
    /// The rank or a size is over its limit.
    TooLarge = 3, "too large";
    /// An index is outside the shape, or a layout does not fit its buffer.
    OutOfBounds = 4, "out of bounds";
    /// The dtype, the shape or the object is not the one asked for.
    Mismatch = 5, "mismatch";
    /// The elements are on another device than the one that needs them.
    WrongDevice = 6, "wrong device";
    /// The tensor is read-only.
    ReadOnly = 7, "read-only";
    /// The elements are not aligned for their type.
    Misaligned = 8, "misaligned";
    /// The elements do not lie side by side in C order.
    NotContiguous = 9, "not contiguous";
    /// An element or an argument is no value of its type.
    InvalidValue = 10, "invalid value";
    /// The other side has no way to express this tensor, type or memory.
    Unsupported = 11, "unsupported";
    /// The text names no dtype or device.
    Parse = 12, "unknown name";
    /// An allocation failed.
    OutOfMemory = 13, "out of memory";
    /// The tensor was released or exported, or was never filled; or the handle is closed.
    Released = 14, "released";
    /// What may be written to can also be reached by another index or another argument.
    Overlap = 15, "overlap";
    /// An object is in use, and waiting for it would never end.
    Busy = 16, "busy";
    /// A library's function returned an error of its own.
    Failed = 17, "failed";
    /// A library's function panicked.
    Panic = 18, "panic";
    /// A library's function has changed since its wrapper was generated.
    Stale = 19, "stale wrapper";
}
