//! How a parameter or a result crosses, from its pointers and its `out` and `array` keys.

use super::answers::{Array, Out};
use super::format::{ValueTable, is_set};
use super::spelling::{Kind, Spelled};
use crate::base::error::Problem;
use crate::base::text::quoted;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Passing {
    /// As it is: a number, a string, a handle, a tensor, a struct or a callback.
    Value,
    /// A pointer to a struct, or to a number that is optional.
    Pointer,
    /// The address of a copy of the argument. If that is changed, the wrapper returns it.
    ByAddress { is_changed: bool },
    /// A pointer to an array that goes in.
    Array,
    /// A pointer to an array in the library's memory.
    LibraryArray,
    /// A pointer to an array that the wrapper makes, and the library fills.
    Reserved,
    /// A pointer to a tensor's struct that the wrapper makes, and the library fills.
    Filled,
}

/// A parameter or a result, before its type is lowered.
pub(super) struct Entry<'a> {
    pub(super) table: &'a ValueTable,
    pub(super) ty: Spelled<'a>,
    pub(super) passing: Passing,
    /// True for the C result, and for what an out-pointer stores.
    pub(super) is_result: bool,
}

impl<'a> Entry<'a> {
    pub(super) fn parameter(table: &'a ValueTable, ty: Spelled<'a>) -> Result<Self, Problem> {
        check_form(table, &ty)?;
        let out = table.out.as_ref().map(|it| it.value);
        if matches!(out, Some(Out::Yes | Out::Both)) && !ty.is_mutable() {
            let message = format!(
                "expected `*mut T` for `out`, found {}",
                quoted(&table.ty.value)
            );
            return Err(Problem::at(&table.ty.place, message));
        }
        let is_result = out == Some(Out::Yes);
        let passing = match (is_result, table.lengths()) {
            (true, []) if ty.depth() == 0 && matches!(ty.kind, Kind::Tensor(_)) => Passing::Filled,
            (true, []) => single_result(table, &ty, ty.depth() - 1)?,
            (true, _) => match array_depth(&ty, 2) {
                1 => Passing::Reserved,
                2 => Passing::LibraryArray,
                _ => return Err(no_array(table)),
            },
            (false, []) => single_argument(table, &ty, out)?,
            (false, _) if array_depth(&ty, 1) == 1 => Passing::Array,
            (false, _) => return Err(no_array(table)),
        };
        Ok(Self {
            table,
            ty,
            passing,
            is_result,
        })
    }

    /// The C result, or what a callback is given.
    pub(super) fn result(table: &'a ValueTable, ty: Spelled<'a>) -> Result<Self, Problem> {
        check_form(table, &ty)?;
        if table.out.is_some() {
            return Err(Problem::at(
                &table.ty.place,
                "`out` is only for a function's parameters",
            ));
        }
        let passing = match table.lengths() {
            [] => single_result(table, &ty, ty.depth())?,
            _ if array_depth(&ty, 1) == 1 => Passing::LibraryArray,
            _ => return Err(no_array(table)),
        };
        Ok(Self {
            table,
            ty,
            passing,
            is_result: true,
        })
    }

    /// Whether it is an array of bytes or characters, and not of raw pointers or strings.
    pub(super) fn is_buffer(&self) -> bool {
        let most_pointers = if self.table.is_out() { 2 } else { 1 };
        let is_array = !self.table.lengths().is_empty();
        is_array && is_buffer(&self.ty, most_pointers)
    }
}

pub(super) fn refuse(table: &ValueTable, what: &str) -> Problem {
    let message = format!("{} is {what}", quoted(&table.ty.value));
    Problem::at(&table.ty.place, message)
}

/// `out` and `array` decide what the pointers mean, so nothing is judged while one is open.
pub(super) fn check_answered(table: &ValueTable) -> Result<(), Problem> {
    let ty = quoted(&table.ty.value);
    if let Some(out) = table.out.as_ref().filter(|it| it.value == Out::Open) {
        let help =
            "expected true if the function only stores there, false if it only reads, or \"both\"";
        return Err(Problem::at(&out.place, format!("`out` of {ty} is left open")).help(help));
    }
    if let Some(array) = table.array.as_ref().filter(|it| it.value == Array::Open) {
        let message = format!("whether {ty} is an `array` is left open");
        let help = "expected its length, as a name or a number; or false for one value, one \
                    zero-terminated string or an opaque pointer";
        return Err(Problem::at(&array.place, message).help(help));
    }
    Ok(())
}

fn check_form(table: &ValueTable, ty: &Spelled<'_>) -> Result<(), Problem> {
    check_answered(table)?;
    match (ty.kind, ty.depth()) {
        _ if ty.length.is_some() => Err(refuse(
            table,
            "an array by value, which only a field can be",
        )
        .help("write `*const T` or `*mut T`, with its length in `array`")),
        (Kind::Void, -1) => {
            Err(refuse(table, "no value").help("for no result, leave `returns` out"))
        }
        (Kind::Char, -1) => Err(refuse(table, "a single character").help("write `i8` or `u8`")),
        (_, -1) => Err(refuse(table, "only passed by pointer").help("write `*mut` before it")),
        _ => Ok(()),
    }
}

fn is_buffer(ty: &Spelled<'_>, most_pointers: usize) -> bool {
    matches!(ty.kind, Kind::Char | Kind::Void) && ty.pointers.len() <= most_pointers
}

/// The pointers before an array's elements. Those of a buffer are its bytes.
fn array_depth(ty: &Spelled<'_>, most_pointers_of_buffer: usize) -> isize {
    ty.depth() + isize::from(is_buffer(ty, most_pointers_of_buffer))
}

fn no_array(table: &ValueTable) -> Problem {
    refuse(table, "no array that an interface can hold").help(
        "expected one pointer to the elements; tensors and handles are pointers themselves, as in \
         `*const *mut DLTensor`",
    )
}

fn needs_length(table: &ValueTable) -> Problem {
    refuse(table, "a pointer to an array").help(
        "state its length in `array`; if no parameter tells it, write `*mut void` for a raw address",
    )
}

fn single_result(table: &ValueTable, ty: &Spelled<'_>, depth: isize) -> Result<Passing, Problem> {
    match (ty.kind, depth) {
        (Kind::Callback(_), _) => Err(refuse(table, "a callback, which only an argument can be")
            .help("for a raw pointer to a function, write `*mut void`")),
        (_, 0) => Ok(Passing::Value),
        (kind, 1) if kind.is_struct() => Ok(Passing::Pointer),
        (Kind::Handle(_), -1) => Err(refuse(table, "a handle, which is not filled in place")
            .help("remove `out`, or describe it as a [[struct]]")),
        _ => Err(needs_length(table)),
    }
}

fn single_argument(
    table: &ValueTable,
    ty: &Spelled<'_>,
    out: Option<Out>,
) -> Result<Passing, Problem> {
    let is_data = ty.kind.is_number() || ty.kind.is_struct();
    let may_be_written = ty.is_mutable() && out.is_none();
    match (ty.kind, ty.depth()) {
        (_, 1) if is_data && out == Some(Out::Both) => Ok(Passing::ByAddress { is_changed: true }),
        _ if out == Some(Out::Both) => Err(refuse(table, "no number, struct or array")
            .help("only those can have `out = \"both\"`")),
        (Kind::Char, 0) if may_be_written => Err(refuse(table, "a buffer for text").help(
            "add `out = true` with its length in `array`, or `out = false` if the function only reads it",
        )),
        (Kind::Void, 0) if table.array.is_none() => Err(refuse(table, "an untyped pointer").help(
            "add `array` with a buffer's length in bytes, or `array = false` for an opaque pointer",
        )),
        (_, 0) => Ok(Passing::Value),
        (_, 1) if may_be_written => Err(refuse(table, "an array or a value that may be changed in place")
            .help("if the function only stores one value there, add `out = true`; else false or \"both\"")),
        (kind, 1) if kind.is_struct() => Ok(Passing::Pointer),
        (_, 1) if table.array.is_none() => {
            Err(needs_length(table).help("state its length in `array`, or false for one value"))
        }
        (kind, 1) if kind.is_number() && is_set(&table.optional) => Ok(Passing::Pointer),
        (Kind::Scalar(_) | Kind::Enum(_) | Kind::Handle(_) | Kind::Void, 1) => {
            Ok(Passing::ByAddress { is_changed: false })
        }
        _ => Err(needs_length(table)),
    }
}
