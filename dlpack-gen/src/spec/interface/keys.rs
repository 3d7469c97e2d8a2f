//! Which keys a parameter or a result may have, and who owns what it points to.

use super::answers::{NOTHING, Owner, Symbol};
use super::format::ValueTable;
use super::passing::{Entry, Passing};
use super::spelling::Kind;
use crate::base::error::{Problem, Problems};
use crate::base::limits::PARAMETERS;
use crate::base::source::Place;
use crate::base::text::quoted;
use crate::model::interface::{Ownership, TensorStruct};

/// Each optional key, and whether the table has it.
fn present(table: &ValueTable) -> [(&'static str, bool); 18] {
    [
        ("c_name", table.c_name.is_some()),
        ("doc", table.doc.is_some()),
        ("out", table.out.is_some()),
        ("array", table.array.is_some()),
        ("used", table.used.is_some()),
        ("context", table.context.is_some()),
        ("settable", table.settable.is_some()),
        ("release", table.release.is_some()),
        ("optional", table.optional.is_some()),
        ("ownership", table.ownership.is_some()),
        ("access", table.access.is_some()),
        ("dtype", table.dtype.is_some()),
        ("shape", table.shape.is_some()),
        ("device", table.device.is_some()),
        ("contiguous", table.contiguous.is_some()),
        ("may_overlap", !table.may_overlap.is_empty()),
        ("kept_by", table.kept_by.is_some()),
        ("independent", table.independent.is_some()),
    ]
}

/// `rule` says of a key whether it fits, and what it is for.
fn refuse_stray(
    table: &ValueTable,
    problems: &mut Problems,
    rule: impl Fn(&str) -> (bool, &'static str),
) {
    for (key, _) in present(table).into_iter().filter(|it| it.1) {
        if let (false, holder) = rule(key) {
            let found = quoted(&table.ty.value);
            let message = format!("`{key}` is only for {holder}, found it on {found}");
            problems.push(Problem::at(&table.ty.place, message));
        }
    }
}

pub(super) fn check_entry(entry: &Entry<'_>, problems: &mut Problems) {
    let Entry {
        ty,
        passing,
        is_result,
        ..
    } = entry;
    let is_tensor = matches!(ty.kind, Kind::Tensor(_));
    let is_handle = matches!(ty.kind, Kind::Handle(_));
    let is_callback = matches!(ty.kind, Kind::Callback(_));
    let is_elements = *passing == Passing::Array && matches!(ty.kind, Kind::Scalar(_) | Kind::Void);
    let is_pointer = match passing {
        Passing::Value => ty.kind.is_pointer() || is_callback,
        Passing::Pointer | Passing::Array => true,
        Passing::LibraryArray | Passing::Reserved | Passing::Filled | Passing::ByAddress { .. } => {
            false
        }
    };
    let is_in_library = matches!(passing, Passing::Pointer | Passing::LibraryArray) && *is_result;
    let has_owner = ty.kind.is_pointer() || is_handle || is_in_library;
    let can_be_kept = match passing {
        Passing::ByAddress { .. } => is_handle,
        Passing::Pointer => ty.kind.is_struct(),
        Passing::Value => !ty.kind.is_number() && !matches!(ty.kind, Kind::Void),
        Passing::Array => true,
        Passing::LibraryArray | Passing::Reserved | Passing::Filled => false,
    };
    let is_released = match (ty.kind, passing) {
        (Kind::Handle(_) | Kind::Char | Kind::Struct(_), Passing::Value) => *is_result,
        _ => is_in_library,
    };
    refuse_stray(entry.table, problems, |key| match key {
        "out" | "array" => (!ty.pointers.is_empty(), "a pointer"),
        "optional" => (is_pointer, "a pointer that can be null"),
        "ownership" => (has_owner, "a pointer or a handle"),
        "access" | "device" => (is_tensor || is_elements, "a tensor or an array of numbers"),
        "dtype" | "shape" | "contiguous" => (is_tensor, "a tensor"),
        "may_overlap" => (
            !is_result && (is_tensor || is_elements || ty.kind.is_struct()),
            "a tensor argument",
        ),
        "kept_by" => (
            !is_result && (can_be_kept || entry.table.kept_by.iter().any(|it| it.value == NOTHING)),
            "a tensor, handle, string, struct, array or callback argument",
        ),
        "independent" => (
            *is_result && (is_tensor || is_handle || ty.kind.is_struct()),
            "a returned handle or tensor",
        ),
        "release" => (is_released, "a returned handle, string, struct or array"),
        "used" => (
            *passing == Passing::Reserved,
            "an `out` array that the wrapper makes",
        ),
        "context" => (is_callback, "a callback"),
        _ => (false, "a field"),
    });
}

pub(super) fn check_field(
    table: &ValueTable,
    kind: Kind<'_>,
    is_in_handle: bool,
    problems: &mut Problems,
) {
    let is_tensor = matches!(kind, Kind::Tensor(_));
    let is_array = !table.lengths().is_empty();
    refuse_stray(table, problems, |key| match key {
        "c_name" | "doc" | "array" => (true, ""),
        "optional" => (
            kind.is_pointer() && !is_array,
            "one string, handle or tensor",
        ),
        "settable" => (is_in_handle, "a handle's field"),
        "ownership" => (
            is_in_handle && matches!(kind, Kind::Char | Kind::Handle(_)),
            "a string or a handle in a handle",
        ),
        "access" | "dtype" | "shape" | "device" | "contiguous" => (is_tensor, "a tensor"),
        _ => (false, "a parameter or a result"),
    });
}

/// The key may be left out where only one answer is possible, and for a handle that goes in.
pub(super) fn ownership(entry: &Entry<'_>, problems: &mut Problems) -> Ownership {
    use Owner::{Given, GivenOnSuccess, Lent};
    const ONLY_LENT: (&[Owner], &str) = (&[Lent], "\"lent\"");
    const RESULT: (&[Owner], &str) = (&[Lent, Given], "\"lent\" or \"given\"");
    const ARGUMENT: (&[Owner], &str) = (
        &[Lent, Given, GivenOnSuccess],
        "\"lent\", \"given\" or \"given_on_success\"",
    );
    let Entry {
        table,
        ty,
        passing,
        is_result,
    } = entry;
    let (what, (allowed, words)) = match (ty.kind, passing) {
        (Kind::Handle(_), _) if *is_result => ("a result", RESULT),
        (Kind::Handle(_), _) => ("a handle", ARGUMENT),
        (_, Passing::LibraryArray) => ("a result", RESULT),
        (_, Passing::Array | Passing::Reserved) => ("what such an array holds", ONLY_LENT),
        (Kind::Tensor(TensorStruct::Borrowed), _) => {
            ("a DLTensor, which has no deleter,", ONLY_LENT)
        }
        (Kind::Void, _) => ("an opaque pointer that is no [[handle]]", ONLY_LENT),
        _ if *is_result => ("a result", RESULT),
        (Kind::Tensor(_), _) => ("a managed tensor", ARGUMENT),
        _ => ("a string as an argument", ONLY_LENT),
    };
    let is_lent_by_default = match ty.kind {
        Kind::Handle(handle) => {
            !is_result || (handle.release.iter()).any(|it| it.value == Symbol::Nothing)
        }
        _ => allowed == [Lent],
    };
    let (owner, place) = match &table.ownership {
        Some(stated) => (stated.value, &stated.place),
        None if is_lent_by_default => (Lent, &table.ty.place),
        None => (Owner::Open, &table.ty.place),
    };
    if owner == Owner::Open {
        let message = format!(
            "the `ownership` of {} is left open",
            quoted(&table.ty.value)
        );
        let help = format!("the library's docs say who releases it; expected {words}");
        problems.push(Problem::at(place, message).help(help));
    } else if !allowed.contains(&owner) {
        problems.push(Problem::at(place, format!("{what} can only be {words}")));
    }
    match owner {
        Given if allowed.contains(&owner) => Ownership::Given,
        GivenOnSuccess if allowed.contains(&owner) => Ownership::GivenOnSuccess,
        _ => Ownership::Lent,
    }
}

pub(super) fn check_parameter_count(count: usize, place: &Place) -> Result<(), Problem> {
    if count <= PARAMETERS {
        return Ok(());
    }
    let message = format!("this function has {count} parameters, past the limit of {PARAMETERS}");
    Err(Problem::at(place, message))
}
