//! Describes the value of an exported constant, or of a default, at compile time.

use alloc::string::String;
use core::marker::PhantomData;
use std::path::{Path, PathBuf};

use super::description::Json;

/// A type whose values other languages can spell.
///
/// A trait cannot have a `const fn`, so this names a type with an inherent one, `__literal`.
#[diagnostic::on_unimplemented(
    message = "a value of `{Self}` cannot be an exported constant or a default",
    note = "use a number, `bool`, text or an exported enum. Callers can also leave out an `Option`"
)]
pub trait Constant {
    /// It has `const fn __literal(value) -> Json`.
    type Writer;
    /// Names the bound.
    const CHECKED: bool = true;
}

#[derive(Debug)]
pub struct Literal<T>(PhantomData<T>);

macro_rules! literals {
    ($($($type:ty),+ => |$value:ident| $json:expr;)+) => {$($(
        #[diagnostic::do_not_recommend]
        impl Constant for $type {
            type Writer = Literal<$type>;
        }

        impl Literal<$type> {
            pub const fn __literal($value: $type) -> Json {
                $json
            }
        }
    )+)+};
}

literals! {
    i8, i16, i32, i64, isize, u8, u16, u32, u64, usize => |value| Json::Number(value as i128);
    f32, f64 => |value| Json::Number(value.to_bits() as i128);
    bool => |value| Json::Bool(value);
}

impl Literal<&'static str> {
    pub const fn __literal(value: &'static str) -> Json {
        Json::Text(value)
    }
}

macro_rules! texts {
    ($($type:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl Constant for $type {
            type Writer = Literal<&'static str>;
        }
    )+};
}

texts!(&str, String, &Path, PathBuf);

#[diagnostic::do_not_recommend]
impl<T: Constant> Constant for Option<T> {
    type Writer = T::Writer;
}
