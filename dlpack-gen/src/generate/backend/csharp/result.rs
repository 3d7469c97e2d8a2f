//! The statements that turn a call's fields into a value and return it.

use super::scope::Scope;
use crate::model::interface::{CType, Holder, Ownership, Reading, Scalar};

pub(super) struct ResultReader<'a> {
    scope: Scope<'a>,
    /// The local `NativeResult`, if a field can be refused while another needs an owner.
    parts: Option<String>,
}

impl<'a> ResultReader<'a> {
    pub(super) fn new(scope: Scope<'a>) -> Self {
        let types = || scope.function.c.fields.iter().map(|it| &it.ty);
        let can_refuse = match scope.interface.is_plain() {
            true => types().any(|it| !matches!(it, CType::Scalar { .. })),
            false => {
                types().any(|it| matches!(it, CType::Tensor { .. }))
                    && types().filter(|it| it.is_pointer()).count() > 1
            }
        };
        let parts = can_refuse.then(|| scope.local("parts"));
        Self { scope, parts }
    }

    pub(super) fn statements(&self, depth: usize) -> Vec<String> {
        let Scope {
            names, function, ..
        } = self.scope;
        let (Some(returns), Some(reading)) = (&function.returns, &function.c.reading) else {
            return Vec::new();
        };
        let returns_handle = self.scope.constructs_from_handle();
        let statement = |start: &str| match reading {
            _ if returns_handle => format!("{start}{};", self.handle(0)),
            Reading::Tuple { items } => {
                let items = Vec::from_iter(items.iter().map(|it| self.read(it)));
                self.scope.list(&format!("{start}("), &items, ");", depth)
            }
            Reading::Field { .. } | Reading::Optional { .. } => {
                let statement = self.scope.list(start, &[self.read(reading)], ";", depth);
                statement.replace(" \n", "\n")
            }
        };
        let Some(parts) = &self.parts else {
            return vec![statement("return ")];
        };
        let value = self.scope.local("value");
        let ty = match returns_handle {
            true => "void*".into(),
            false => names.value_type(returns),
        };
        vec![
            format!("{} {parts} = default;", names.helper("NativeResult")),
            statement(&format!("{ty} {value} = ")),
            format!("{parts}.Check();"),
            format!("return {value};"),
        ]
    }

    fn read(&self, reading: &Reading) -> String {
        match reading {
            Reading::Field { index } => self.with_holds(*index, self.read_field(*index)),
            Reading::Optional { index, of } => {
                let is_pointer = self.scope.function.c.fields[*index].ty.is_pointer();
                let absent = if is_pointer { "is null" } else { "== 0" };
                let field = self.scope.field(*index);
                format!("{field} {absent} ? null : {}", self.read(of))
            }
            Reading::Tuple { items } => {
                let items = Vec::from_iter(items.iter().map(|it| self.read(it)));
                format!("({})", items.join(", "))
            }
        }
    }

    /// Makes `value`, which reads the field at `index`, hold the arguments that it points to.
    fn with_holds(&self, index: usize, value: String) -> String {
        let holds = (self.scope.holds()).filter(|it| it.by == Holder::Field { index });
        holds.fold(value, |value, hold| {
            format!(
                "{}.KeepFor({value})",
                self.scope.local_of(hold.held, "Hold")
            )
        })
    }

    fn read_field(&self, index: usize) -> String {
        let Scope {
            interface,
            names,
            function,
            ..
        } = self.scope;
        let field = self.scope.field(index);
        let release = || names.native_function(&interface.release_text);
        let object = |name| format!("new {}({})", names.of_type(name), self.handle(index));
        match (&function.c.fields[index].ty, &self.parts) {
            (CType::Scalar { name: Scalar::Bool }, _) => format!("{field} != 0"),
            (CType::Enum { .. }, Some(parts)) if interface.is_plain() => {
                format!("{parts}.Member({field})")
            }
            (CType::Text { owned: false }, Some(parts)) => format!("{parts}.TakeText({field})"),
            (CType::Text { .. }, Some(parts)) => {
                format!("{parts}.TakeText({field}, {})", release())
            }
            (CType::Text { .. }, None) => {
                format!(
                    "{}.Take({field}, {})",
                    names.helper("NativeText"),
                    release()
                )
            }
            (CType::Tensor { .. }, Some(parts)) => format!("{parts}.TakeTensor({field})"),
            (CType::Tensor { .. }, None) => format!("{}.FromRaw({field})", names.helper("Tensor")),
            (CType::PlainTensor(tensor), Some(parts)) => {
                let is_lent = tensor.ownership == Ownership::Lent;
                let verb = if is_lent { "Copy" } else { "Take" };
                let declared = names.declared_result(function, index);
                format!("{parts}.{verb}Tensor({field}, {}.{declared})", names.native)
            }
            (CType::Handle { name, .. }, Some(parts)) => format!("{parts}.Own({})", object(name)),
            (CType::Handle { name, .. }, None) => object(name),
            _ => field,
        }
    }

    fn handle(&self, index: usize) -> String {
        let field = self.scope.field(index);
        match &self.parts {
            Some(parts) if self.scope.interface.is_plain() => format!("{parts}.Required({field})"),
            _ => field,
        }
    }
}
