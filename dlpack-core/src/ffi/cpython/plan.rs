//! A function's call plan, read from the objects that its wrapper makes with `_exported.py`.

use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;

use dlpack_convention::{Status, field_offset};

use super::connection::Connection;
use super::number::{Integer, Number};
use super::object::{Object, PyResult, Raised};
use crate::ffi::entries::SlotsFunction;

/// As many as `#[export]` allows.
pub(super) const MOST_PARAMETERS: usize = 64;

pub(super) struct Plan {
    pub(super) connection: &'static Connection,
    pub(super) function: SlotsFunction,
    pub(super) inputs: Vec<Input>,
    pub(super) outputs: Vec<Output>,
    /// The size of the outputs' struct, in bytes.
    pub(super) outputs_size: usize,
    pub(super) reading: Option<Reading>,
    pub(super) has_stream: bool,
    /// Whether it takes or returns an object, which may keep a given tensor.
    pub(super) has_objects: bool,
}

pub(super) struct Input {
    pub(super) kind: InputKind,
    pub(super) is_optional: bool,
    /// Whether its C argument is a pointer, whose target must outlive the call.
    pub(super) needs_loan: bool,
    /// The helpers' converter. It gives a ctypes value or `bytes`, or raises.
    pub(super) to_c: Object,
}

pub(super) enum InputKind {
    Number(Number),
    Enum { class: Object },
    Text,
    Tensor(Access),
    Object { class: Object, is_mutable: bool },
    Stream,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
    Own,
}

pub(super) struct Output {
    pub(super) kind: OutputKind,
    pub(super) offset: usize,
}

pub(super) enum OutputKind {
    Number(Number),
    /// `from_c` takes the value, and gives the member.
    Enum {
        from_c: Object,
    },
    Text,
    Tensor,
    /// `from_c` takes the key, and gives an instance that closes it.
    Object {
        from_c: Object,
    },
}

impl OutputKind {
    /// The integer that has the bits of its field.
    #[inline(always)]
    pub(super) fn storage(&self) -> Integer {
        match self {
            Self::Number(number) => number.storage(),
            Self::Enum { .. } => Integer::ENUM,
            Self::Text | Self::Tensor | Self::Object { .. } => Integer::ADDRESS,
        }
    }

    /// That of its field in a C struct. On 32-bit x86, it is 4 for the types of 8 bytes.
    fn alignment(&self) -> usize {
        self.storage().size().min(align_of::<u64>())
    }
}

/// How the outputs make up the result. The numbers are indices of outputs.
pub(super) enum Reading {
    Field(usize),
    /// `None` if that output is false or null.
    Optional(usize, Box<Reading>),
    Tuple(Vec<Reading>),
}

impl Plan {
    pub(super) fn read(
        connection: &'static Connection,
        function: SlotsFunction,
        plan: &Object,
    ) -> PyResult<Self> {
        let reader = Reader(connection);
        let inputs = plan.get(c"inputs")?.map_items(|it| reader.input(it))?;
        if inputs.len() > MOST_PARAMETERS {
            return Err(reader.unknown("number of parameters"));
        }
        let mut outputs_size = 0;
        let outputs = plan.get(c"outputs")?.map_items(|it| {
            let kind = reader.output(it)?;
            let offset = field_offset(outputs_size, kind.alignment());
            outputs_size = offset + kind.storage().size();
            Ok(Output { kind, offset })
        })?;
        let reading = Some(plan.get(c"reading")?).filter(|it| !it.is(&connection.none));
        let takes = |wanted: fn(&InputKind) -> bool| inputs.iter().any(|it| wanted(&it.kind));
        let returns_object =
            (outputs.iter()).any(|it| matches!(it.kind, OutputKind::Object { .. }));
        Ok(Self {
            connection,
            function,
            has_stream: takes(|kind| matches!(kind, InputKind::Stream)),
            has_objects: returns_object || takes(|kind| matches!(kind, InputKind::Object { .. })),
            reading: reading.map(|it| reader.reading(&it)).transpose()?,
            inputs,
            outputs,
            outputs_size,
        })
    }
}

struct Reader(&'static Connection);

impl Reader {
    fn input(&self, input: &Object) -> PyResult<Input> {
        let object = |is_mutable| {
            let class = input.get(c"cls")?;
            Ok(InputKind::Object { class, is_mutable })
        };
        let kind = match input.get(c"kind")?.to_str()? {
            "enum" => InputKind::Enum {
                class: input.get(c"cls")?,
            },
            "text" => InputKind::Text,
            "read_tensor" => InputKind::Tensor(Access::Read),
            "written_tensor" => InputKind::Tensor(Access::Write),
            "given_tensor" => InputKind::Tensor(Access::Own),
            "object" => object(false)?,
            "mutable_object" => object(true)?,
            "stream" => InputKind::Stream,
            name => InputKind::Number(self.number(name)?),
        };
        let is_optional = input.get(c"is_optional")?.is(&self.0.yes);
        let needs_loan = match kind {
            InputKind::Number(_) | InputKind::Enum { .. } => is_optional,
            InputKind::Text | InputKind::Tensor(_) => true,
            InputKind::Object { .. } | InputKind::Stream => false,
        };
        Ok(Input {
            kind,
            is_optional,
            needs_loan,
            to_c: input.get(c"to_c")?,
        })
    }

    fn output(&self, output: &Object) -> PyResult<OutputKind> {
        let from_c = output.get(c"from_c")?;
        Ok(match output.get(c"kind")?.to_str()? {
            "enum" => OutputKind::Enum { from_c },
            "text" => OutputKind::Text,
            "tensor" => OutputKind::Tensor,
            "object" => OutputKind::Object { from_c },
            name => OutputKind::Number(self.number(name)?),
        })
    }

    fn number(&self, name: &str) -> PyResult<Number> {
        Number::named(name).ok_or_else(|| self.unknown(name))
    }

    fn reading(&self, reading: &Object) -> PyResult<Reading> {
        let index = reading.get(c"output")?.to_bits()? as usize;
        let mut parts = reading.get(c"parts")?.map_items(|it| self.reading(it))?;
        match (reading.get(c"kind")?.to_str()?, parts.len()) {
            ("field", 0) => Ok(Reading::Field(index)),
            ("optional", 1) => Ok(Reading::Optional(index, parts.remove(0).into())),
            ("tuple", _) => Ok(Reading::Tuple(parts)),
            (name, _) => Err(self.unknown(name)),
        }
    }

    fn unknown(&self, what: &str) -> Raised {
        let message = format!(
            "the library does not know this wrapper's `{what}`; build it with the dlpack-core that \
             goes with your dlpack-gen"
        );
        self.0.fail(Status::Stale as i32, message.as_bytes())
    }
}
