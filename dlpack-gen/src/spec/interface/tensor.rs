//! What a wrapper checks of a tensor.

use super::answers::{ANY, Count, NoShape, OPEN, Strides, Use};
use super::format::ValueTable;
use crate::base::document::{ArrayOr, Spanned};
use crate::base::error::{Problem, Problems};
use crate::base::source::Place;
use crate::base::text::{joined, quoted, suggestion};
use crate::model::Model;
use crate::model::interface::{DeviceType, Dtype, Ownership, PlainTensor, Scalar, TensorStruct};

/// What it means if `dtype`, `device` or `contiguous` is left out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unstated {
    /// For a result, which describes itself to its receiver.
    Any,
    /// For an argument in format 1. Any dtype passes.
    ContiguousOnCpu,
    /// For an argument in later formats.
    Refused,
}

pub(super) fn resolve(
    table: &ValueTable,
    (form, ownership): (TensorStruct, Ownership),
    is_result: bool,
    unstated: Unstated,
    model: &Model,
    problems: &mut Problems,
) -> PlainTensor {
    // A result with flags tells by itself, and one that is lent is copied.
    let is_told = is_result && (form != TensorStruct::Legacy || ownership == Ownership::Lent);
    let (access, place) = match &table.access {
        Some(stated) => (stated.value, &stated.place),
        None if is_told => (Use::Write, &table.ty.place),
        None => (Use::Open, &table.ty.place),
    };
    if access == Use::Open {
        let message = format!("the `access` to {} is left open", quoted(&table.ty.value));
        let help = "expected \"read\" or \"write\"; `const` covers the struct, not its elements. \
                    If the function fills the struct itself in, add `out = true`";
        problems.push(Problem::at(place, message).help(help));
    }
    let keys = Keys { table, unstated };
    let dtype = problems
        .keep(keys.dtype(model).map_err(Into::into))
        .flatten();
    let device = problems.keep(keys.device(model).map_err(Into::into));
    let contiguous = problems.keep(keys.contiguous().map_err(Into::into));
    let mut tensor = PlainTensor {
        form,
        ownership,
        is_filled: false,
        writable: access == Use::Write,
        shape: keys.shape(problems),
        device: device.flatten(),
        contiguous: contiguous.unwrap_or_default(),
        alignment: dtype.as_ref().map_or(1, alignment),
        dtype,
        expected: String::new(),
    };
    tensor.expected = expected(&tensor);
    tensor
}

/// What a C array goes in as. Without a dtype, it is a buffer of any tensor's bytes.
pub(super) fn of_array(
    table: &ValueTable,
    dtype: Option<Dtype>,
    writable: bool,
    model: &Model,
) -> Result<PlainTensor, Problem> {
    let extent = |count: &Count| match count {
        Count::Fixed(count) => Some(*count),
        Count::Named(_) => None,
    };
    let unstated = Unstated::ContiguousOnCpu;
    let mut tensor = PlainTensor {
        form: TensorStruct::Borrowed,
        ownership: Ownership::Lent,
        is_filled: false,
        writable,
        shape: (dtype.as_ref()).map(|_| table.lengths().iter().map(extent).collect()),
        device: Keys { table, unstated }.device(model)?,
        contiguous: true,
        alignment: dtype.as_ref().map_or(1, alignment),
        dtype,
        expected: String::new(),
    };
    tensor.expected = expected(&tensor);
    Ok(tensor)
}

/// The dtype of a number that has one size on every target.
pub(super) fn dtype_of(scalar: Scalar, place: &Place, model: &Model) -> Result<Dtype, Problem> {
    let bits = 8 * scalar.fixed_size().unwrap_or_default();
    let value = match scalar {
        Scalar::Bool => "bool".into(),
        _ if !scalar.is_integer() => format!("float{bits}"),
        _ if scalar.is_signed_integer() => format!("int{bits}"),
        _ => format!("uint{bits}"),
    };
    let place = place.clone();
    dtype(&Spanned { value, place }, model)
}

/// Reads the keys that say what a function assumes of a tensor. `None` stands for any.
struct Keys<'a> {
    table: &'a ValueTable,
    unstated: Unstated,
}

impl Keys<'_> {
    fn dtype(&self, model: &Model) -> Result<Option<Dtype>, Problem> {
        let open = |place| self.left_open("dtype", "a name such as \"float32\"", place);
        match (&self.table.dtype, self.unstated) {
            (Some(name), _) if name.value == OPEN => Err(open(&name.place)),
            (Some(name), _) if name.value == ANY => Ok(None),
            (Some(name), _) => dtype(name, model).map(Some),
            (None, Unstated::Any | Unstated::ContiguousOnCpu) => Ok(None),
            (None, Unstated::Refused) => Err(open(&self.table.ty.place)),
        }
    }

    fn device(&self, model: &Model) -> Result<Option<DeviceType>, Problem> {
        let open = |place| self.left_open("device", "a name such as \"cpu\"", place);
        match (&self.table.device, self.unstated) {
            (Some(name), _) if name.value == OPEN => Err(open(&name.place)),
            (Some(name), _) if name.value == ANY => Ok(None),
            (Some(name), _) => device(&name.value, &name.place, model).map(Some),
            (None, Unstated::Any) => Ok(None),
            (None, Unstated::ContiguousOnCpu) => {
                device("cpu", &self.table.ty.place, model).map(Some)
            }
            (None, Unstated::Refused) => Err(open(&self.table.ty.place)),
        }
    }

    fn contiguous(&self) -> Result<bool, Problem> {
        let open = |place| self.left_open("contiguous", "true", place);
        match (&self.table.contiguous, self.unstated) {
            (Some(stated), _) => match stated.value {
                Strides::Open => Err(open(&stated.place)),
                Strides::Contiguous => Ok(true),
                Strides::Any => Ok(false),
            },
            (None, Unstated::Any) => Ok(false),
            (None, Unstated::ContiguousOnCpu) => Ok(true),
            (None, Unstated::Refused) => Err(open(&self.table.ty.place)),
        }
    }

    fn shape(&self, problems: &mut Problems) -> Option<Vec<Option<u64>>> {
        let extents = match self.table.shape.as_ref()? {
            ArrayOr::Array(extents) => extents,
            ArrayOr::Word(word) => {
                if word.value == NoShape::Open {
                    problems.push(self.left_open("shape", "extents such as [-1, 3]", &word.place));
                }
                return None;
            }
        };
        let extent = |Spanned { value, place }: &Spanned<i64>| {
            if *value < -1 {
                let message = format!("expected an extent, or -1 for any, found {value}");
                problems.push(Problem::at(place, message));
            }
            u64::try_from(*value).ok()
        };
        Some(extents.iter().map(extent).collect())
    }

    fn left_open(&self, key: &str, example: &str, place: &Place) -> Problem {
        let message = format!("`{key}` of {} is left open", quoted(&self.table.ty.value));
        let help =
            format!("expected {example}, or \"{ANY}\" if the function checks it or takes any");
        Problem::at(place, message).help(help)
    }
}

/// A scalar's name, with `x4` after it for four lanes.
fn dtype(name: &Spanned<String>, model: &Model) -> Result<Dtype, Problem> {
    let scalars = || model.dtypes.iter().flat_map(|it| &it.scalars);
    let with_lanes = |stem: &str, lanes: u16| {
        let scalar = scalars().find(|it| it.name.eq_ignore_ascii_case(stem))?;
        Some(Dtype {
            name: match lanes {
                0 => return None,
                1 => scalar.name.clone(),
                _ => format!("{}x{lanes}", scalar.name),
            },
            code: scalar.code.value.try_into().ok()?,
            bits: scalar.bits.try_into().ok()?,
            lanes,
        })
    };
    let vector = || {
        let (stem, lanes) = name.value.rsplit_once('x')?;
        with_lanes(stem, lanes.parse().ok()?)
    };
    with_lanes(&name.value, 1).or_else(vector).ok_or_else(|| {
        Problem::at(
            &name.place,
            format!("unknown dtype {}", quoted(&name.value)),
        )
        .help(suggestion(&name.value, scalars().map(|it| &*it.name)))
    })
}

fn device(name: &str, place: &Place, model: &Model) -> Result<DeviceType, Problem> {
    let types = || (model.enum_named("DLDeviceType").into_iter()).flat_map(|it| &it.members);
    let found = types().find(|it| it.short_name.eq_ignore_ascii_case(name));
    let found = found.ok_or_else(|| {
        let message = format!("unknown type of device {}", quoted(name));
        Problem::at(place, message).help(suggestion(name, types().map(|it| &*it.short_name)))
    })?;
    Ok(DeviceType {
        name: found.short_name.clone(),
        value: found.value,
    })
}

/// That of one number. A complex number is two.
fn alignment(dtype: &Dtype) -> u64 {
    let parts = if dtype.name.starts_with("complex") {
        2
    } else {
        1
    };
    let bytes = u64::from(dtype.bits) / 8 / parts;
    if bytes.is_power_of_two() { bytes } else { 1 }
}

fn expected(tensor: &PlainTensor) -> String {
    let extent = |extent: &Option<u64>| extent.map_or("?".into(), |it| it.to_string());
    let shape = (tensor.shape.as_ref()).map(|it| joined(it.iter().map(extent), ", "));
    let kind = match (&tensor.dtype, shape) {
        (Some(dtype), shape) => format!("{}[{}]", dtype.name, shape.as_deref().unwrap_or("...")),
        (None, Some(shape)) => format!("a tensor of shape [{shape}]"),
        (None, None) => "a tensor".into(),
    };
    let device = (tensor.device.as_ref()).map_or(String::new(), |it| format!(" on {}", it.name));
    let order = if tensor.contiguous { " in C order" } else { "" };
    format!("{kind}{device}{order}")
}
