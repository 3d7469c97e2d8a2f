//! The statements that bind a function, pass its arguments and tell whether it failed.

use super::holds;
use super::names::{self, Names, highest};
use super::syntax::{Code, LINE_WIDTH};
use crate::generate::backend::declared::Declared;
use crate::model::interface::{
    Access, Argument, CParameter, CType, Callable, CallableKind, Failure, Ownership, PlainCall,
    Return, Role, Scalar, Sign, Value,
};

pub(super) struct Call<'a> {
    pub(super) names: &'a Names<'a>,
    pub(super) function: &'a Callable,
}

impl Call<'_> {
    /// The declarations in the class `Downcall`.
    pub(super) fn constants(&self) -> Vec<String> {
        let Callable { c, checksum, .. } = self.function;
        let constant = |declaration: &str, value: Code| {
            let start = format!("      static final {declaration} =");
            let line = format!("{start} {}", value.lines(0, ";"));
            match line.len() <= LINE_WIDTH {
                true => line,
                false => format!("{start}\n{}", value.lines(10, ";")),
            }
        };
        let bind = |method: &str, symbol: &str, items: Vec<String>| {
            let head = format!("{}.LIBRARY.{method}", self.names.native);
            Code::call(head, [format!("\"{symbol}\"")].into_iter().chain(items))
        };
        let layouts = c.parameters.iter().map(|it| parameter_layout(&it.ty));
        let Some(plain) = &c.plain else {
            let checksum = (checksum.iter())
                .flat_map(|it| [format!("\"{}\"", it.symbol), format!("{:#010x}", it.value)]);
            let handle = bind("bind", &c.symbol, checksum.chain(layouts).collect());
            return vec![constant("MethodHandle HANDLE", handle)];
        };
        let returns = self.returned_type(plain);
        let returns = returns.as_ref().map_or("null".into(), names::layout_of);
        let items = [returns].into_iter().chain(layouts).collect();
        let mut constants = vec![constant(
            "MethodHandle HANDLE",
            bind("bindPlain", &c.symbol, items),
        )];
        if let Some(message) = plain.failure.as_ref().and_then(|it| it.message.as_ref()) {
            let status = (message.status).map(|name| parameter_layout(&CType::Scalar { name }));
            let items = ["ADDRESS".into()].into_iter().chain(status).collect();
            constants.push(constant(
                "MethodHandle MESSAGE",
                bind("bindPlain", &message.symbol, items),
            ));
        }
        constants.extend(Declared::all(self.function).map(|it| {
            let name = names::declared(it.argument.is_some(), it.index);
            let literals = it.literals(|extents| format!("new long[] {{{extents}}}"));
            let traits = (it.traits().into_iter())
                .map(|it| format!("NativeTensor.Trait.{}", it.to_ascii_uppercase()));
            let value = Code::call("new NativeTensor", literals.into_iter().chain(traits));
            constant(&format!("NativeTensor {name}"), value)
        }));
        constants
    }

    /// Those up to the reading of the result.
    pub(super) fn statements(&self) -> Vec<String> {
        let c = &self.function.c;
        let mut lines = Vec::from_iter(c.fields.last().map(|last| {
            let size = (last.offset + last.ty.size()).next_multiple_of(8);
            // A plain function may leave an out-pointer's target as it is.
            let fill = c.plain.as_ref().map_or("", |_| ".fill((byte) 0)");
            format!("      MemorySegment result = call.allocate({size}, 8){fill};")
        }));
        let passed = c.parameters.iter().map(|it| self.pass(it));
        let invocation = Code::call("Downcall.HANDLE.invokeExact", passed);
        match &c.plain {
            Some(plain) => lines.extend(self.plain(plain, invocation)),
            None => {
                let message = format!("{}.WHOLE_MESSAGE", self.names.native);
                let items = [invocation.after("(int) "), message.into()];
                lines.push(Code::call("call.check", items).lines(6, ";"));
            }
        }
        lines
    }

    fn plain(&self, plain: &PlainCall, invocation: Code) -> Vec<String> {
        let returned = self.returned_type(plain);
        let invocation = match &returned {
            Some(ty) => {
                let carrier = match ty {
                    CType::Scalar { name } => names::carrier(*name),
                    CType::Enum { .. } => "int",
                    _ => "MemorySegment",
                };
                invocation.after(&format!("{carrier} returned = ({carrier}) "))
            }
            None => invocation,
        };
        let steps = (plain.disjoint.iter().map(|pair| self.disjoint(*pair)))
            .chain([invocation, "call.returned()".into()])
            .chain(holds::by_arguments(self.function));
        let mut lines = Vec::from_iter(steps.map(|step| step.lines(6, ";")));
        let Some(ty) = returned else {
            return lines;
        };
        lines.extend(plain.failure.iter().map(|it| self.failure(it, &ty)));
        if plain.returns == Return::Field {
            let layout = names::layout_of(&ty);
            lines.push(format!("      result.set({layout}, 0, returned);"));
        }
        lines
    }

    fn disjoint(&self, (first, second): (usize, usize)) -> Code {
        let items = [first, second].into_iter().flat_map(|index| {
            let Argument { name, cased, .. } = &self.function.parameters[index];
            [format!("\"{name}\""), names::parameter(cased)]
        });
        Code::call("NativeArguments.disjoint", items)
    }

    fn failure(&self, failure: &Failure, ty: &CType) -> String {
        let is = |name| *ty == CType::Scalar { name };
        let test = match failure.when {
            Sign::Nonzero if is(Scalar::Bool) => "returned",
            Sign::Zero if is(Scalar::Bool) => "!returned",
            Sign::Nonzero => "returned != 0",
            Sign::Zero => "returned == 0",
            Sign::Negative => "returned < 0",
            Sign::Null => "returned.address() == 0",
        };
        let number = match ty {
            CType::Scalar { name } => match name {
                Scalar::Bool => "returned ? 1L : 0L",
                Scalar::U8 => "Byte.toUnsignedLong(returned)",
                Scalar::U32 => "Integer.toUnsignedLong(returned)",
                _ if names::carrier(*name) == "long" => "returned",
                _ => "(long) returned",
            },
            _ => "null",
        };
        let message = (failure.message.as_ref()).map_or("null", |_| "Downcall.MESSAGE");
        let symbol = format!("\"{}\"", self.function.c.symbol);
        let throw = Code::call("throw call.failure", [&*symbol, number, message]);
        format!("      if ({test}) {{\n{}\n      }}", throw.lines(8, ";"))
    }

    fn returned_type(&self, plain: &PlainCall) -> Option<CType> {
        match plain.returns {
            Return::Void => None,
            Return::Status { ty } => Some(CType::Scalar { name: ty }),
            Return::Field => Some(self.function.c.fields[0].ty.clone()),
        }
    }

    fn pass(&self, parameter: &CParameter) -> Code {
        let index = match parameter.role {
            Role::Result if self.function.c.fields.is_empty() => {
                return "java.lang.foreign.MemorySegment.NULL".into();
            }
            Role::Result => return "result".into(),
            Role::Out { field } => {
                return format!("result.asSlice({})", self.function.c.fields[field].offset).into();
            }
            Role::Error => return "call.error()".into(),
            Role::Argument { index } => index,
        };
        let Argument { name, cased, ty } = &self.function.parameters[index];
        let (name, variable) = (format!("\"{name}\""), names::parameter(cased));
        let is_plain = self.function.c.plain.is_some();
        let required = (is_plain && !matches!(ty, Value::Optional { .. }))
            .then(|| format!("NativeArguments.required({name}, {variable})"));
        let is_in_hold = holds::involves(self.function, index);
        match &parameter.ty {
            CType::Scalar { name: scalar } => number(*scalar, &name, &variable, false).into(),
            CType::Enum { .. } => {
                format!("NativeArguments.constant({name}, {variable}).value()").into()
            }
            CType::Nullable { to } => {
                let value = match **to {
                    CType::Scalar { name: scalar } => number(scalar, &name, &variable, true),
                    _ => format!("{variable}.value()"),
                };
                let boxed = match value == variable {
                    true => value,
                    false => format!("{variable} == null ? null : {value}"),
                };
                Code::call("call.optional", [boxed])
            }
            CType::Text { .. } if is_in_hold => {
                let items = [index.to_string(), name, required.unwrap_or(variable)];
                Code::call("call.holds().text", items)
            }
            CType::Text { .. } => Code::call("call.text", [name, required.unwrap_or(variable)]),
            CType::Tensor { owned: true } => Code::call("call.give", [name, variable]),
            CType::Tensor { owned: false } => {
                let is_written =
                    matches!(ty.required(), Value::Tensor(it) if it.access == Access::Write);
                let lend = if is_written {
                    "call.lendWritable"
                } else {
                    "call.lend"
                };
                Code::call(lend, [variable])
            }
            CType::PlainTensor(_) if is_in_hold => {
                let head = format!("Downcall.{}.lendToHold", names::declared(true, index));
                Code::call(head, ["call".into(), index.to_string(), variable])
            }
            CType::PlainTensor(tensor) => {
                let verb = match tensor.ownership {
                    Ownership::Lent => "lend",
                    Ownership::Given => "give",
                    Ownership::GivenOnSuccess => "giveOnSuccess",
                };
                let head = format!("Downcall.{}.{verb}", names::declared(true, index));
                Code::call(head, ["call".into(), variable])
            }
            _ => {
                let handle = match required {
                    _ if index == 0 && self.function.kind == CallableKind::Method => {
                        "this.handle".into()
                    }
                    Some(object) => format!("{object}.handle"),
                    None => format!("{variable} == null ? null : {variable}.handle"),
                };
                if is_in_hold {
                    return Code::call("call.holds().handle", [index.to_string(), name, handle]);
                }
                let name = is_plain.then_some(name);
                Code::call("call.handle", name.into_iter().chain([handle]))
            }
        }
    }
}

fn parameter_layout(ty: &CType) -> String {
    match ty {
        CType::Scalar { name: Scalar::U8 } => "NativeLibrary.UINT8".into(),
        _ => names::layout_of(ty),
    }
}

/// A checked number, as the downcall takes it or as it is stored.
fn number(scalar: Scalar, name: &str, variable: &str, is_stored: bool) -> String {
    let Some(highest) = highest(scalar) else {
        return variable.into();
    };
    let cast = match scalar {
        Scalar::Usize => String::new(),
        Scalar::U8 if !is_stored => "(int) ".into(),
        _ => format!("({}) ", names::carrier(scalar)),
    };
    format!("{cast}NativeArguments.unsigned({name}, {variable}, {highest})")
}
