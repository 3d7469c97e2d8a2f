//! What a function needs of a plugin.
//!
//! No pattern here has `_ =>` or `..`. So a new variant or field does not compile until it names its
//! kind, and a plugin that does not list that kind never sees it.

use std::collections::BTreeSet;
use std::fmt;

use heck::ToSnakeCase;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::interface::{
    Access, Callable, Cell, Class, Convention, Converter, Elements, ErrorType, Form, Input,
    Interface, Message, Output, Passed, Plan, Reading, Report, Return, Step, Value,
};

pub(crate) type Kinds = BTreeSet<Kind>;

/// Something that a plugin may support. Later releases add some, so a name that is not here is ignored.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    /// An integer, a float or a `bool`.
    Number,
    Enum,
    Text,
    Path,
    Blob,
    /// A tensor that is lent, or is a result.
    Tensor,
    /// A tensor argument that changes owner, and the step `give`.
    GivenTensor,
    /// A class, and its handles.
    Object,
    Stream,
    Optional,
    Tuple,
    Array,
    List,
    Record,
    /// An error enum that a function throws.
    Error,
    Callback,
    /// A tensor that the library lends to a callback.
    View,
    /// A function of an interface file, with the checks that its wrapper makes.
    InterfaceFile,
    /// The step `hold`.
    Hold,
    /// A cell in a function of an interface file.
    PlainCell,
    /// A raw pointer. This and the kinds below are only in interface files.
    Address,
    /// A `DLDevice` or a `DLDataType`.
    DlpackStruct,
    /// A C array with its length: the steps `measure` and `reserve`, and the converter `array`.
    CArray,
    /// A number or a handle that goes by address: the step `store`.
    ByAddress,
    /// A tensor's struct that the library fills in.
    FilledTensor,
    /// A callback with a C signature of its own.
    CCallback,
    /// A field of a handle's struct.
    Field,
    /// A handle that is an integer, is released by address or never, or is borrowed or given away.
    OtherHandle,
    /// A message that comes from a handle, or through an out-pointer.
    OtherMessage,
}

impl Kind {
    /// Those of a plugin that lists none, which was written before there were others. It never grows.
    pub(super) const ASSUMED: [Self; 19] = [
        Self::Number,
        Self::Enum,
        Self::Text,
        Self::Path,
        Self::Blob,
        Self::Tensor,
        Self::GivenTensor,
        Self::Object,
        Self::Stream,
        Self::Optional,
        Self::Tuple,
        Self::Array,
        Self::List,
        Self::Record,
        Self::Error,
        Self::Callback,
        Self::View,
        Self::InterfaceFile,
        Self::Hold,
    ];

    pub(super) fn named(name: &str) -> Option<Self> {
        serde_json::from_value(name.into()).ok()
    }
}

/// As a reply spells it.
impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_snake_case())
    }
}

/// The kinds that each item of an interface needs.
pub(super) struct Needs<'a> {
    interface: &'a Interface,
    /// For each cell, with those of the cells inside it.
    cells: Vec<Kinds>,
}

impl<'a> Needs<'a> {
    pub(super) fn new(interface: &'a Interface) -> Self {
        let cells = Vec::new();
        let mut needs = Self { interface, cells };
        for cell in &interface.cells {
            needs.cells.push(needs.of_form(cell));
        }
        needs
    }

    pub(super) fn of_cell(&self, index: usize) -> Kinds {
        self.cells[index].clone()
    }

    pub(super) fn of_class(&self, class: &Class) -> Kinds {
        let Class {
            name: _,
            cased: _,
            doc: _,
            notes: _,
            release,
            releases_by_address,
            integer,
            is_ever_given,
            functions: _,
        } = class;
        let is_other =
            release.is_empty() || *releases_by_address || integer.is_some() || *is_ever_given;
        [Kind::Object]
            .into_iter()
            .chain(is_other.then_some(Kind::OtherHandle))
            .collect()
    }

    pub(super) fn of_error(&self, error: &ErrorType) -> Kinds {
        let fields = error.variants.iter().flat_map(|it| &it.fields);
        self.around(Kind::Error, fields.map(|it| it.member.cell))
    }

    pub(super) fn of_function(&self, function: &Callable) -> Kinds {
        let Plan {
            inputs,
            outputs,
            outputs_size: _,
            steps,
        } = &function.plan;
        let mut kinds = match self.interface.convention {
            Convention::Export => Kinds::new(),
            Convention::Plain => [Kind::InterfaceFile].into(),
        };
        let types = function.parameters.iter().map(|it| &it.ty);
        kinds.extend(types.chain(&function.returns).flat_map(Self::of_type));
        kinds.extend(inputs.iter().flat_map(|it| self.of_input(it)));
        kinds.extend(outputs.iter().flat_map(|it| self.of_output(it)));
        kinds.extend(steps.iter().flat_map(|it| self.of_step(it)));
        kinds
    }

    /// A record's fields are left to its cell.
    pub(super) fn of_type(ty: &Value) -> Kinds {
        let (kind, parts): (_, Vec<&Value>) = match ty {
            Value::Scalar { name: _ } => (Kind::Number, vec![]),
            Value::Enum { name: _ } => (Kind::Enum, vec![]),
            Value::Text => (Kind::Text, vec![]),
            Value::Path => (Kind::Path, vec![]),
            Value::Blob => (Kind::Blob, vec![]),
            Value::Handle { name: _, access: _ } => (Kind::Object, vec![]),
            Value::Tensor(_) => (Kind::Tensor, vec![]),
            Value::View { of: _ } => (Kind::View, vec![]),
            Value::Stream => (Kind::Stream, vec![]),
            Value::Address => (Kind::Address, vec![]),
            Value::Device | Value::DataType => (Kind::DlpackStruct, vec![]),
            Value::Record { name: _ } => (Kind::Record, vec![]),
            Value::Optional { of } => (Kind::Optional, vec![of]),
            Value::List { of } => (Kind::List, vec![of]),
            Value::Array { of, length: _ } => (Kind::Array, vec![of]),
            Value::Tuple { items } => (Kind::Tuple, items.iter().collect()),
            Value::Callback {
                parameters,
                returns,
            } => {
                let parts = parameters.iter().chain(returns.as_deref());
                (Kind::Callback, parts.collect())
            }
        };
        let inner = parts.into_iter().flat_map(Self::of_type);
        inner.chain([kind]).collect()
    }

    fn of_form(&self, cell: &Cell) -> Kinds {
        let mut kinds = match &cell.form {
            Form::Number { name: _ } => [Kind::Number].into(),
            Form::Enum { name: _ } => [Kind::Enum].into(),
            Form::Text => [Kind::Text].into(),
            Form::Path => [Kind::Path].into(),
            Form::Blob => [Kind::Blob].into(),
            Form::Tensor(tensor) if cell.goes_in && tensor.access == Access::Own => {
                [Kind::Tensor, Kind::GivenTensor].into()
            }
            Form::Tensor(_) => [Kind::Tensor].into(),
            Form::View(_) => [Kind::View].into(),
            Form::CString | Form::Chars { length: _ } => [Kind::Text].into(),
            Form::PlainTensor(_) => [Kind::Tensor].into(),
            Form::Address => [Kind::Address].into(),
            Form::Device | Form::DataType => [Kind::DlpackStruct].into(),
            Form::Object { class, access: _ } => self.of_class_named(class),
            Form::Optional { of, is_boxed: _ } => self.around(Kind::Optional, [*of]),
            Form::List { of } => self.around(Kind::List, [*of]),
            Form::Array { of, length: _ } => self.around(Kind::Array, [*of]),
            Form::Tuple { items } => self.around(Kind::Tuple, items.iter().map(|it| it.cell)),
            Form::Record { name } => {
                let fields = self.interface.record(name).fields.iter();
                self.around(Kind::Record, fields.map(|it| it.member.cell))
            }
            Form::Callback { parameters, result } => {
                let cells = parameters.iter().map(|it| it.cell);
                self.around(Kind::Callback, cells.chain(*result))
            }
        };
        kinds.extend(self.interface.is_plain().then_some(Kind::PlainCell));
        kinds
    }

    fn of_input(&self, input: &Input) -> Kinds {
        let Input {
            index: _,
            converter,
            is_receiver: _,
            is_optional,
            is_trusted: _,
            is_held,
        } = input;
        let mut kinds = self.of_converter(converter);
        kinds.extend(is_optional.then_some(Kind::Optional));
        kinds.extend(is_held.then_some(Kind::Hold));
        kinds
    }

    fn of_output(&self, output: &Output) -> Kinds {
        let Output {
            index: _,
            name: _,
            offset: _,
            converter,
            needs_check: _,
            // The steps that set such an output have kinds of their own.
            is_scratch: _,
        } = output;
        let mut kinds = self.of_converter(converter);
        if let Converter::Object {
            class,
            release,
            is_given,
            is_mutable: _,
        } = converter
            && (!is_given
                || self
                    .interface
                    .class(class)
                    .is_some_and(|it| it.release != *release))
        {
            kinds.insert(Kind::OtherHandle);
        }
        kinds
    }

    fn of_converter(&self, converter: &Converter) -> Kinds {
        match converter {
            Converter::Number { name: _ } => [Kind::Number].into(),
            Converter::Enum { name: _ } => [Kind::Enum].into(),
            Converter::Text {
                has_length: _,
                release: _,
            } => [Kind::Text].into(),
            Converter::Tensor {
                is_given: _,
                is_written: _,
                contract,
            } => {
                let filled = contract.iter().filter(|it| it.is_filled);
                filled
                    .map(|_| Kind::FilledTensor)
                    .chain([Kind::Tensor])
                    .collect()
            }
            Converter::Object {
                class,
                is_mutable: _,
                release: _,
                is_given: _,
            } => self.of_class_named(class),
            Converter::Stream => [Kind::Stream].into(),
            Converter::Address => [Kind::Address].into(),
            Converter::Compound { cell, release: _ }
            | Converter::Inline { cell, release: _ }
            | Converter::Callback {
                cell,
                signature: None,
            } => self.of_cell(*cell),
            Converter::Callback {
                cell,
                signature: Some(_),
            } => self.around(Kind::CCallback, [*cell]),
            Converter::Array(array) => match array.of {
                Elements::List { cell } => self.around(Kind::CArray, [cell]),
                Elements::Numbers { dtype: _ }
                | Elements::Bytes
                | Elements::Text { stops_at_zero: _ } => [Kind::CArray].into(),
            },
        }
    }

    fn of_step(&self, step: &Step) -> Kinds {
        match step {
            Step::Bind {
                symbol: _,
                checksum: _,
                message: _,
            }
            | Step::Check { input: _ }
            | Step::Lend { input: _ }
            | Step::Take {
                output: _,
                only_if: _,
                defers_failure: _,
            }
            | Step::CheckResult
            | Step::Release { input: _ } => Kinds::new(),
            Step::CheckDisjoint {
                first: _,
                second: _,
            } => [Kind::InterfaceFile].into(),
            Step::Measure(_) => [Kind::CArray].into(),
            // Its output has the kind.
            Step::Reserve { output: _ } => Kinds::new(),
            Step::Store {
                input: _,
                output: _,
            } => [Kind::ByAddress].into(),
            Step::GetField(field) | Step::SetField(field) => self.around(Kind::Field, [field.cell]),
            Step::CheckCallback { input: _ } => [Kind::CCallback].into(),
            Step::Hold(_) => [Kind::Hold].into(),
            Step::Give { input: _ } => [Kind::GivenTensor].into(),
            Step::Call {
                arguments,
                returns,
                zeroes_outputs: _,
            } => (arguments.iter().filter_map(of_passed))
                .chain(of_return(returns))
                .collect(),
            Step::TestFailure { when: _, report } => self.of_report(report),
            Step::Return { reading } => of_reading(reading),
        }
    }

    fn of_report(&self, report: &Report) -> Kinds {
        match report {
            Report::Status {
                whole_message: _,
                throws,
                callbacks: _,
            } => (self.interface.errors.iter())
                .filter(|it| Some(&it.name) == throws.as_ref())
                .flat_map(|it| self.of_error(it))
                .collect(),
            Report::Failed {
                symbol: _,
                message,
                callbacks: _,
            } => (message.iter().filter_map(of_message))
                .chain([Kind::InterfaceFile])
                .collect(),
        }
    }

    fn of_class_named(&self, name: &str) -> Kinds {
        let class = self.interface.class(name);
        self.of_class(class.expect("unknown classes are refused"))
    }

    fn around(&self, kind: Kind, cells: impl IntoIterator<Item = usize>) -> Kinds {
        let inner = cells.into_iter().flat_map(|it| self.of_cell(it));
        inner.chain([kind]).collect()
    }
}

fn of_passed(passed: &Passed) -> Option<Kind> {
    match passed {
        Passed::Input { index: _ } | Passed::Outputs | Passed::Null | Passed::Error => None,
        Passed::Output { index: _ } | Passed::Prepared { index: _ } => Some(Kind::InterfaceFile),
        Passed::Elements { index: _ } => Some(Kind::CArray),
        Passed::Context { index: _ } => Some(Kind::CCallback),
    }
}

fn of_message(message: &Message) -> Option<Kind> {
    let Message {
        symbol: _,
        status: _,
        object,
        out_pointers,
    } = message;
    (object.is_some() || *out_pointers > 0).then_some(Kind::OtherMessage)
}

fn of_return(returns: &Return) -> Option<Kind> {
    match returns {
        Return::Status { ty: _ } => None,
        Return::Void | Return::Field => Some(Kind::InterfaceFile),
    }
}

fn of_reading(reading: &Reading) -> Kinds {
    match reading {
        Reading::Field { index: _ } => Kinds::new(),
        Reading::Optional { index: _, of } => &of_reading(of) | &[Kind::Optional].into(),
        Reading::Tuple { items } => (items.iter().flat_map(of_reading))
            .chain([Kind::Tuple])
            .collect(),
    }
}
