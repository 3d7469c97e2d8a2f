//! The statements that bind a function, pass its arguments and tell whether it failed.

use super::names::{c_scalar, parameter};
use super::result::ResultReader;
use super::scope::Scope;
use crate::model::interface::{
    CParameter, CType, CallableKind, Failure, Holder, Message, Ownership, PlainCall, Return, Role,
    Scalar, Sign, Value,
};

pub(super) struct Call<'a>(pub(super) Scope<'a>);

/// The code that gets one C parameter to the library.
#[derive(Default)]
struct Passing {
    /// The declaration in a `fixed` statement.
    pin: Option<String>,
    /// Statements before the call. Unlike `value`, they may throw.
    before: Vec<String>,
    value: String,
    /// For a plain function's tensor, its address without giving it up.
    tensor: Option<String>,
    /// A statement for when the call has succeeded.
    after: Option<String>,
}

impl Call<'_> {
    /// They come first, because a missing or stale function throws, and because nothing may run
    /// between a failure and the question for its message.
    pub(super) fn bindings(&self) -> String {
        let Scope {
            names, function, ..
        } = self.0;
        let types = function.c.parameters.iter().map(|it| match it.role {
            Role::Out { field } => names.c_type(&function.c.fields[field].ty, function) + "*",
            _ => names.c_type(&it.ty, function),
        });
        let returns = match function.c.plain.as_ref().map(|it| &it.returns) {
            None => "int".into(),
            Some(Return::Void) => "void".into(),
            Some(Return::Status { ty }) => c_scalar(*ty),
            Some(Return::Field) => names.c_type(&function.c.fields[0].ty, function),
        };
        let mut text = self.binding("function", &function.c.symbol, types.chain([returns]));
        let failure = function.c.plain.as_ref().and_then(|it| it.failure.as_ref());
        if let Some(Message { symbol, status }) = failure.and_then(|it| it.message.as_ref()) {
            let types = status.map(c_scalar).into_iter().chain(["byte*".into()]);
            text = format!("{text}\n{}", self.binding("message", symbol, types));
        }
        text
    }

    fn binding(&self, local: &str, symbol: &str, types: impl Iterator<Item = String>) -> String {
        let start = format!("var {} = (delegate* unmanaged[Cdecl]<", self.0.local(local));
        let cast = self.0.list(&start, &Vec::from_iter(types), ">)", 1);
        let function = self.0.names.native_function(symbol);
        format!("{cast}\n    {function}.Address;")
    }

    pub(super) fn pins(&self) -> Vec<String> {
        self.passings().filter_map(|it| it.pin).collect()
    }

    pub(super) fn statements(&self, depth: usize) -> String {
        let scope = self.0;
        let (mut lines, mut values, mut afterwards) = (Vec::new(), Vec::new(), Vec::new());
        for passing in self.passings() {
            lines.extend(passing.before);
            values.push(passing.value);
            afterwards.extend(passing.after);
        }
        let call = |start: &str| {
            let start = format!("{start}{}(", scope.local("function"));
            scope.list(&start, &values, ");", depth)
        };
        if let Some(plain) = &scope.function.c.plain {
            lines.extend(self.overlap_checks(plain, depth));
            lines.extend(self.holds_by_arguments());
            lines.extend(self.plain(plain, call, depth));
        } else {
            let (status, error) = (scope.local("status"), scope.local("error"));
            lines.push(call(&format!("int {status} = ")));
            let message = scope.names.native_function(&scope.interface.whole_message);
            let start = format!("{}.Check(", scope.names.helper("NativeError"));
            lines.push(scope.list(&start, &[status, format!("&{error}"), message], ");", depth));
        }
        lines.extend(afterwards);
        lines.extend(ResultReader::new(scope).statements(depth));
        lines.join("\n")
    }

    fn overlap_checks(&self, plain: &PlainCall, depth: usize) -> Vec<String> {
        let address = |index: usize| {
            let mut parameters = self.0.function.c.parameters.iter();
            let parameter = parameters.find(|it| it.role == Role::Argument { index })?;
            self.passing(index, &parameter.ty).tensor
        };
        let check = |&(earlier, later): &(usize, usize)| {
            let both_tensors = "the model pairs only tensor parameters";
            let start = format!("{}.CheckDisjoint(", self.declared(later));
            let items = [
                address(later).expect(both_tensors),
                self.declared(earlier),
                address(earlier).expect(both_tensors),
            ];
            self.0.list(&start, &items, ");", depth)
        };
        plain.disjoint.iter().map(check).collect()
    }

    /// They come last before the call, so that a refused argument leaves nothing held.
    fn holds_by_arguments(&self) -> impl Iterator<Item = String> {
        let local = |index| self.0.local_of(index, "Hold");
        self.0.holds().filter_map(move |hold| match hold.by {
            Holder::Argument { index } => {
                Some(format!("{}.KeepFor({});", local(hold.held), local(index)))
            }
            Holder::Field { .. } => None,
        })
    }

    /// The field that describes the plain tensor parameter at `index`.
    fn declared(&self, index: usize) -> String {
        let Scope {
            names, function, ..
        } = self.0;
        let field = names.declared_argument(function, index);
        format!("{}.{field}", names.native)
    }

    /// `call` makes the statement of the call, given its start.
    fn plain(&self, plain: &PlainCall, call: impl Fn(&str) -> String, depth: usize) -> Vec<String> {
        let Scope {
            names, function, ..
        } = self.0;
        let mut lines = Vec::new();
        if !function.c.fields.is_empty() {
            let (ty, result) = (names.result_type(function), self.0.local("result"));
            lines.push(format!("{ty} {result} = default;"));
        }
        let (start, returned) = match plain.returns {
            Return::Void => Default::default(),
            Return::Field => (format!("{} = ", self.0.field(0)), self.0.field(0)),
            Return::Status { ty } => {
                let status = self.0.local("status");
                (format!("{} {status} = ", c_scalar(ty)), status)
            }
        };
        lines.push(call(&start));
        let Some(Failure { when, message }) = &plain.failure else {
            return lines;
        };
        let (test, shown) = match when {
            Sign::Nonzero => ("!= 0", &*returned),
            Sign::Zero => ("== 0", &*returned),
            Sign::Negative => ("< 0", &*returned),
            Sign::Null => ("is null", "null"),
        };
        let mut items = vec![format!("\"{}\"", function.c.symbol), shown.into()];
        items.extend(message.iter().map(|it| {
            let status = it.status.map_or("", |_| &returned);
            format!("{}({status})", self.0.local("message"))
        }));
        let start = format!("throw {}.Failure(", names.helper("NativeError"));
        let throw = self.0.list(&start, &items, ");", depth + 1);
        let throw = throw.replace('\n', "\n    ");
        let gap = if function.returns.is_some() { "\n" } else { "" };
        lines.push(format!("if ({returned} {test})\n{{\n    {throw}\n}}{gap}"));
        lines
    }

    fn passings(&self) -> impl Iterator<Item = Passing> {
        let scope = self.0;
        let out = |ty: String, name: String| Passing {
            before: vec![format!("{ty} {name};")],
            value: format!("&{name}"),
            ..Passing::default()
        };
        let passing = move |CParameter { role, ty }: &CParameter| match role {
            Role::Argument { index } => self.passing(*index, ty),
            Role::Result if scope.function.c.fields.is_empty() => Passing {
                value: "null".into(),
                ..Passing::default()
            },
            Role::Result => out(
                scope.names.result_type(scope.function),
                scope.local("result"),
            ),
            Role::Error => out(scope.names.helper("NativeError"), scope.local("error")),
            Role::Out { field } => Passing {
                value: format!("&{}", scope.field(*field)),
                ..Passing::default()
            },
        };
        scope.function.c.parameters.iter().map(passing)
    }

    fn passing(&self, index: usize, ty: &CType) -> Passing {
        let Scope {
            interface,
            names,
            function,
            class,
        } = self.0;
        let argument = &function.parameters[index];
        let is_this = function.kind == CallableKind::Method && index == 0;
        let name = if is_this {
            "this".into()
        } else {
            parameter(argument)
        };
        let label = format!("\"{}\"", argument.name);
        let local = |suffix: &str| self.0.local_of(index, suffix);
        let helper = |name| names.helper(name);
        let number = |ty: &CType, value: &str| match ty {
            CType::Scalar { name: Scalar::Bool } => format!("{value} ? (byte)1 : (byte)0"),
            _ => value.into(),
        };
        let may_be_null = is_this || matches!(argument.ty, Value::Optional { .. });
        let required = match interface.is_plain() && !may_be_null {
            true => format!("{}.Required({name}, {label})", helper("NativeArguments")),
            false => name.clone(),
        };
        let declared = || self.declared(index);
        let (loan, transfer, hold) = (local("Loan"), local("Transfer"), local("Hold"));
        let mut passing = Passing::default();
        let mut lend = || {
            let (data, storage, class) = (local("Data"), local("Storage"), helper("NativeLoan"));
            passing.pin = Some(format!("{data} = {name}"));
            passing.before = vec![
                format!("{} {storage};", helper("NativeStorage")),
                format!("using {class} {loan} = {name}.Lend({data}, &{storage}, {label});"),
            ];
        };
        passing.value = match ty {
            CType::Tensor { owned: false } => {
                lend();
                format!("{loan}.Managed")
            }
            CType::PlainTensor(_) if self.0.is_held(index) => {
                passing.before = vec![format!("using var {hold} = {}.Hold({name});", declared())];
                passing.tensor = Some(format!("{hold}.Handle"));
                format!("{hold}.Handle")
            }
            CType::PlainTensor(tensor) if tensor.ownership == Ownership::Lent => {
                lend();
                let pointer = local("Pointer");
                let check = format!("void* {pointer} = {}.Lend({loan});", declared());
                passing.before.push(check);
                passing.tensor = Some(pointer.clone());
                pointer
            }
            CType::Tensor { owned: true } => {
                let export = format!("new {}({name}, {label})", helper("NativeTransfer"));
                passing.before = vec![format!("using var {transfer} = {export};")];
                format!("({}){transfer}.Take()", names.c_type(ty, function))
            }
            CType::PlainTensor(tensor) => {
                let export = format!("{}.Give({name})", declared());
                passing.before = vec![format!("using var {transfer} = {export};")];
                passing.tensor = Some(format!("{transfer}.Pointer"));
                if tensor.ownership == Ownership::GivenOnSuccess {
                    passing.after = Some(format!("{transfer}.Take();"));
                    format!("{transfer}.Pointer")
                } else {
                    format!("{transfer}.Take()")
                }
            }
            CType::Text { .. } if self.0.is_held(index) => {
                let copy = format!("{}.OfText({required}, {label})", helper("NativeHold"));
                passing.before = vec![format!("using var {hold} = {copy};")];
                format!("(byte*){hold}.Handle")
            }
            CType::Text { .. } => {
                let (text, class) = (local("Text"), helper("NativeText"));
                passing.pin = Some(format!("{text} = {class}.Encode({required}, {label})"));
                text
            }
            CType::Handle { .. } if interface.is_plain() => {
                let class = helper("NativeHold");
                passing.before = vec![format!("using var {hold} = new {class}({required});")];
                format!("{hold}.Handle")
            }
            CType::Handle { .. } => {
                let collector = names.external("System", "GC");
                passing.after = Some(format!("{collector}.KeepAlive({name});"));
                match class {
                    Some(_) => format!("HandleOf({name})"),
                    None => format!("{}.HandleOf({name})", helper("NativeObject")),
                }
            }
            CType::Enum { .. } if interface.is_plain() => {
                let class = helper("NativeArguments");
                passing.before = vec![format!("{class}.CheckMember({name}, {label});")];
                name
            }
            CType::Nullable { to } => {
                let (copy, ty) = (local("Value"), names.c_type(to, function));
                let value = number(to, &format!("{name}.GetValueOrDefault()"));
                passing.before = vec![format!("{ty} {copy} = {value};")];
                format!("{name}.HasValue ? &{copy} : null")
            }
            _ => number(ty, &name),
        };
        passing
    }
}
