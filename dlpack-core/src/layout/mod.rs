//! Dtypes, shapes, strides and their validation. It is all arithmetic, and touches no element.

#![forbid(unsafe_code)]

pub(crate) mod axes;
#[cfg(all(feature = "std", feature = "derive"))]
pub(crate) mod borrows;
pub(crate) mod dtype;
#[cfg(feature = "__strided")]
pub(crate) mod foreign;
pub(crate) mod grid;
pub(crate) mod loops;
pub(crate) mod metadata;
pub(crate) mod offsets;
pub(crate) mod part;
pub(crate) mod pattern;
pub(crate) mod plan;
#[cfg_attr(not(all(feature = "std", feature = "derive")), allow(dead_code))]
pub(crate) mod region;
pub mod shape;
pub(crate) mod text;
pub(crate) mod validate;
pub(crate) mod window;
