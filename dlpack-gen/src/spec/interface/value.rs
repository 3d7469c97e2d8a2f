//! The types of parameters and results, and who owns what they point to.

use std::collections::HashSet;

use super::format::{Answer, InterfaceFile, Owner, ValueTable, is_set};
use super::tensor::{self, Unstated};
use crate::base::error::{Problem, Problems};
use crate::base::text::{closest, quoted};
use crate::model::Model;
use crate::model::interface::{Access, CType, Ownership, Scalar, TensorStruct, Value};
use crate::spec::type_syntax::TypeSyntax;

const SCALARS: [(&str, Scalar); 14] = [
    ("bool", Scalar::Bool),
    ("i8", Scalar::I8),
    ("i16", Scalar::I16),
    ("i32", Scalar::I32),
    ("i64", Scalar::I64),
    ("isize", Scalar::Isize),
    ("u8", Scalar::U8),
    ("u16", Scalar::U16),
    ("u32", Scalar::U32),
    ("u64", Scalar::U64),
    ("usize", Scalar::Usize),
    ("f32", Scalar::F32),
    ("f64", Scalar::F64),
    ("c_int", Scalar::I32),
];
const SUPPORTED: &str = "expected `bool`, a number such as `i32`, `usize` or `f64`, an [[enum]], \
    `*const c_char`, or a pointer to a [[handle]], DLTensor, DLManagedTensor or \
    DLManagedTensorVersioned";

pub(crate) fn scalar_named(name: &str) -> Option<Scalar> {
    SCALARS.iter().find(|it| it.0 == name).map(|it| it.1)
}

/// What a type's name can refer to.
pub(super) struct Types<'a> {
    model: &'a Model,
    enums: HashSet<&'a str>,
    handles: HashSet<&'a str>,
    releases_strings: bool,
    /// What it means if a tensor argument lacks a key.
    unstated: Unstated,
}

/// A parameter or a result, as callers see it and as C does.
pub(super) struct Typed {
    pub(super) value: Value,
    pub(super) c: CType,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Scalar(Scalar),
    Enum,
    Text,
    Handle,
    Tensor(TensorStruct),
}

impl<'a> Types<'a> {
    pub(super) fn new(file: &'a InterfaceFile, model: &'a Model) -> Self {
        Self {
            model,
            enums: file.enums.iter().map(|it| &*it.name.value.0).collect(),
            handles: file.handles.iter().map(|it| &*it.name.value.0).collect(),
            releases_strings: file.release_string.is_some(),
            unstated: match file.format.value.0 {
                1 => Unstated::ContiguousOnCpu,
                _ => Unstated::Refused,
            },
        }
    }

    /// For an out-pointer, it is the type that is stored. None after a problem with the type.
    pub(super) fn typed(
        &self,
        table: &ValueTable,
        is_result: bool,
        problems: &mut Problems,
    ) -> Option<Typed> {
        refuse_array(table).map_err(|it| problems.push(it)).ok()?;
        let parsed = self.parse(table, is_result);
        let (kind, name, mutable) = parsed.map_err(|it| problems.push(it)).ok()?;
        refuse_stray_keys(table, kind, is_result, problems);
        let name = name.to_owned();
        let (value, c) = match kind {
            Kind::Scalar(name) => (Value::Scalar { name }, CType::Scalar { name }),
            Kind::Enum => (Value::Enum { name: name.clone() }, CType::Enum { name }),
            Kind::Text => {
                let owned = ownership(table, kind, is_result, problems) == Ownership::Given;
                if owned && !self.releases_strings {
                    let problem = Problem::at(&table.ty.place, "nothing releases this string");
                    problems.push(problem.help("set `release_string` at the top of the file"));
                }
                (Value::Text, CType::Text { owned })
            }
            Kind::Handle => {
                ownership(table, kind, is_result, problems);
                let access = match (is_result, mutable) {
                    (true, _) => Access::Own,
                    (false, true) => Access::Write,
                    (false, false) => Access::Read,
                };
                let c = CType::Handle {
                    name: name.clone(),
                    mutable,
                };
                (Value::Handle { name, access }, c)
            }
            Kind::Tensor(form) => {
                let passing = (form, ownership(table, kind, is_result, problems));
                let unstated = if is_result {
                    Unstated::Any
                } else {
                    self.unstated
                };
                let tensor =
                    tensor::resolve(table, passing, is_result, unstated, self.model, problems);
                let shown = Value::Tensor(tensor.shown(is_result));
                (shown, CType::PlainTensor(tensor.into()))
            }
        };
        let value = match is_set(&table.optional) {
            true => Value::Optional { of: value.into() },
            false => value,
        };
        Some(Typed { value, c })
    }

    /// The kind, its name, and whether a pointer to it is `*mut`.
    fn parse<'t>(
        &self,
        table: &'t ValueTable,
        is_result: bool,
    ) -> Result<(Kind, &'t str, bool), Problem> {
        let (text, place) = (&table.ty.value, &table.ty.place);
        let refuse = |what: &str| {
            let message = format!("{} is {what}, which an interface cannot hold", quoted(text));
            Problem::at(place, message)
        };
        if text.contains('(') {
            return Err(refuse("a callback").help(SUPPORTED));
        }
        let syntax = TypeSyntax::parse(text).map_err(|why| Problem::at(place, why))?;
        if syntax.array_length.is_some() {
            return Err(refuse("an array").help(SUPPORTED));
        }
        let kind = self.kind(syntax.name).ok_or_else(|| {
            let built_in = SCALARS.iter().map(|it| it.0);
            let known = (built_in.chain(TensorStruct::NAMED.map(|it| it.0)))
                .chain(self.enums.iter().chain(&self.handles).copied());
            let help = closest(syntax.name, std::collections::BTreeSet::from_iter(known))
                .map_or(SUPPORTED.into(), |near| format!("did you mean `{near}`?"));
            match syntax.name {
                "void" if syntax.pointers.is_empty() => {
                    refuse("no value").help("for no result, leave `returns` out")
                }
                "void" => refuse("an untyped pointer")
                    .help("if it is a handle, add a [[handle]] with `c_name = \"void\"`"),
                name => Problem::at(place, format!("unknown type `{name}`")).help(help),
            }
        })?;
        let pointers = match (is_set(&table.out), &syntax.pointers[..]) {
            (true, [true, stored @ ..]) => stored,
            (true, _) => {
                let message = format!("expected `*mut T` for `out`, found {}", quoted(text));
                return Err(Problem::at(place, message));
            }
            (false, all) => match &table.out {
                // Its own problem is reported, and this one would only follow from it.
                Some(out) if out.place.already_faulted => return Err(Problem::at(&out.place, "")),
                _ => all,
            },
        };
        let is_number = matches!(kind, Kind::Scalar(_) | Kind::Enum);
        match pointers {
            [] if is_number => Ok((kind, syntax.name, false)),
            [] if kind == Kind::Text => Err(refuse("a single character or a buffer")),
            [] => Err(refuse(match is_set(&table.out) {
                true => "a struct that is filled in place",
                false => "a struct by value",
            })
            .help(SUPPORTED)),
            [true] if kind == Kind::Text && !is_result => Err(refuse("a buffer for text")
                .help("a string that the function only reads is `*const c_char`")),
            [mutable] if !is_number => Ok((kind, syntax.name, *mutable)),
            [true, ..] if !is_result => Err(refuse("an array or a value that is changed in place")
                .help("if the function only stores one value there, add `out = true`")),
            _ => Err(refuse("a pointer to an array").help("pass arrays as tensors")),
        }
    }

    fn kind(&self, name: &str) -> Option<Kind> {
        let tensor = TensorStruct::NAMED.iter().find(|it| it.0 == name);
        (scalar_named(name).map(Kind::Scalar))
            .or(tensor.map(|it| Kind::Tensor(it.1)))
            .or((name == "c_char").then_some(Kind::Text))
            .or(self.enums.contains(name).then_some(Kind::Enum))
            .or(self.handles.contains(name).then_some(Kind::Handle))
    }
}

/// A wrapper passes room for one value, which a function that expects an array would overrun.
fn refuse_array(table: &ValueTable) -> Result<(), Problem> {
    let Some(stated) = &table.array else {
        return Ok(());
    };
    let ty = quoted(&table.ty.value);
    let (message, help) = match stated.value {
        Answer::No => return Ok(()),
        Answer::Open => (
            format!("whether {ty} is an `array` is left open"),
            "expected false if the function uses exactly one value or one zero-terminated string \
             there, and otherwise true",
        ),
        Answer::Yes => (
            format!("{ty} is an array, which an interface cannot hold"),
            "remove this function, or describe a C function of your own that takes the array as \
             a DLTensor and calls it",
        ),
    };
    Err(Problem::at(&stated.place, message).help(help))
}

fn refuse_stray_keys(table: &ValueTable, kind: Kind, is_result: bool, problems: &mut Problems) {
    let is_pointer = !matches!(kind, Kind::Scalar(_) | Kind::Enum);
    let is_tensor = matches!(kind, Kind::Tensor(_));
    let pointer = (is_pointer, "a pointer");
    let any_pointer = (is_pointer || is_set(&table.out), "a pointer");
    let tensor = (is_tensor, "a tensor");
    let tensor_argument = (is_tensor && !is_result, "a tensor argument");
    let pointer_argument = (
        is_pointer && !is_result,
        "a tensor, handle or string argument",
    );
    let returned_object = (
        is_result && (is_tensor || kind == Kind::Handle),
        "a returned handle or tensor",
    );
    for (key, is_present, (fits, holder)) in [
        ("array", table.array.is_some(), any_pointer),
        ("optional", table.optional.is_some(), pointer),
        ("ownership", table.ownership.is_some(), pointer),
        ("access", table.access.is_some(), tensor),
        ("dtype", table.dtype.is_some(), tensor),
        ("shape", table.shape.is_some(), tensor),
        ("device", table.device.is_some(), tensor),
        ("contiguous", table.contiguous.is_some(), tensor),
        (
            "may_overlap",
            !table.may_overlap.is_empty(),
            tensor_argument,
        ),
        ("kept_by", table.kept_by.is_some(), pointer_argument),
        ("independent", table.independent.is_some(), returned_object),
    ] {
        if is_present && !fits {
            let found = quoted(&table.ty.value);
            let message = format!("`{key}` is only for {holder}, found it on {found}");
            problems.push(Problem::at(&table.ty.place, message));
        }
    }
}

/// The key may be left out only for an argument that cannot be given.
fn ownership(
    table: &ValueTable,
    kind: Kind,
    is_result: bool,
    problems: &mut Problems,
) -> Ownership {
    use Owner::{Given, GivenOnSuccess, Lent};
    let (what, allowed, words): (_, &[_], _) = match (kind, is_result) {
        (Kind::Tensor(TensorStruct::Borrowed), _) => {
            ("a DLTensor, which has no deleter,", &[Lent], "\"lent\"")
        }
        (Kind::Tensor(_), false) => (
            "a managed tensor",
            &[Lent, Given, GivenOnSuccess],
            "\"lent\", \"given\" or \"given_on_success\"",
        ),
        (Kind::Handle, true) => ("a returned handle", &[Given], "\"given\""),
        (Kind::Handle, false) => ("a handle as an argument", &[Lent], "\"lent\""),
        (_, true) => ("a result", &[Lent, Given], "\"lent\" or \"given\""),
        (_, false) => ("a string as an argument", &[Lent], "\"lent\""),
    };
    let (owner, place) = match &table.ownership {
        Some(stated) => (stated.value, &stated.place),
        None if allowed == [Lent] => (Lent, &table.ty.place),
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
