//! Records, errors and constants with awkward names and values, and forms that the fixture lacks.

#![allow(deprecated)]

use std::fmt;
use std::path::PathBuf;

use dlpack_core::{Tensor, View, export};

#[export]
pub const EOF: i64 = i64::MIN;
#[export]
pub const PATH_MAX: f32 = f32::NAN;
#[export]
pub const RGB: &str = "a\0??/ */";
#[export]
#[deprecated(note = "*/ \" \\")]
pub const OLD: Kind = Kind::Old;

#[export]
#[derive(Clone, Copy, Debug)]
#[deprecated]
pub enum Kind {
    New,
    #[deprecated]
    Old,
}

/// Its *doc*/ has `*`/ in it.
#[export(record)]
#[derive(Debug)]
#[deprecated]
pub struct RGB {
    #[export(default = Some(7))]
    pub class: Option<u8>,
    #[export(default = Some("é\0"))]
    pub r#type: Option<String>,
    #[export(default = Kind::Old)]
    #[deprecated]
    pub errno: Kind,
    #[export(default = "é")]
    pub value: PathBuf,
    pub cell: Option<[u8; 2]>,
}

/// It gives a tensor, and goes both ways.
#[export(record)]
#[derive(Debug)]
pub struct Result {
    pub result: Option<Tensor>,
    pub place: Vec<Tensor>,
}

/// It only goes in.
#[export(record)]
pub struct Value<'a> {
    pub record: Result,
    pub loan: Vec<View<'a, f32>>,
    pub numbers: &'a mut [i32],
}

#[export(error)]
#[derive(Debug)]
pub enum Error {
    Error {
        what: u8,
        fields: u8,
        default: u8,
    },
    Result(Result),
    #[deprecated]
    Default(Kind),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&"x".repeat(600))
    }
}

/// The header has a struct by this name.
#[export]
pub fn text(thrown: RGB, list_text: Vec<String>, path: Option<PathBuf>) -> String {
    format!("{thrown:?} {list_text:?} {path:?}")
}

/// The header has a function by this name. It fails with its argument, if that has a result.
#[export]
pub fn free_result(failure: Result) -> std::result::Result<Result, Error> {
    match failure.result {
        Some(_) => Err(Error::Result(failure)),
        None => Ok(failure),
    }
}

/// Writes the number of tensors in each.
#[export]
pub fn cells(loan: Vec<Value<'_>>) {
    for value in loan {
        value
            .numbers
            .fill((value.record.place.len() + value.loan.len()) as i32);
    }
}
