//! The C function behind each `def` of a wrapper, and how its values cross.

use super::KEYWORDS;
use super::expression::Expression;
use crate::generate::backend::clash::escaped;
use crate::model::interface::{
    Access, Argument, CType, Callable, Failure, Hold, Holder, Interface, Ownership, PlainCall,
    PlainTensor, Reading, Return, Role, Sign, TensorStruct, Value,
};

pub(super) struct Declarer<'a>(pub(super) &'a Interface);

impl Declarer<'_> {
    /// The module's name for the function. A plain symbol may be anything, even `library`.
    pub(super) fn variable(&self, function: &Callable) -> String {
        let prefix = if self.0.is_plain() { "_c_" } else { "_" };
        format!("{prefix}{}", function.c.symbol)
    }

    pub(super) fn declaration(&self, function: &Callable) -> String {
        let c = &function.c;
        let mut items = vec![Expression::from(format!("\"{}\"", c.symbol))];
        if let Some(checksum) = &function.checksum {
            let pair = [
                format!("\"{}\"", checksum.symbol),
                format!("0x{:08X}", checksum.value),
            ];
            items.push(Expression::call("checksum=", pair));
        }
        // The helpers add the pointers to an exported function's result and message.
        let entries = Vec::from_iter(c.parameters.iter().filter_map(|it| match it.role {
            Role::Argument { index } => Some(self.argument(function, index, &it.ty)),
            Role::Out { field } => Some(format!("\"*{}\": {field}", c.fields[field].name).into()),
            Role::Result | Role::Error => None,
        }));
        let (method, key) = match c.plain {
            Some(_) => ("plain_function", "parameters={"),
            None => ("function", "arguments={"),
        };
        if !entries.is_empty() {
            items.push(Expression::list(key, entries, "}"));
        }
        if !c.fields.is_empty() {
            let fields = c.fields.iter().map(|it| self.field(&it.ty));
            items.push(Expression::list("fields=[", fields, "]"));
        }
        let compound = (c.reading.iter()).filter(|it| !matches!(it, Reading::Field { index: 0 }));
        items.extend(compound.map(|it| reading(it).between("reading=", "")));
        if let Some(PlainCall {
            returns,
            failure,
            holds,
            disjoint,
        }) = &c.plain
        {
            items.extend(match returns {
                Return::Void => None,
                Return::Status { ty } => Some(
                    self.kind(&CType::Scalar { name: *ty })
                        .between("returns=", ""),
                ),
                Return::Field => Some("returns=0".into()),
            });
            items.extend(failure.iter().map(|it| fails(it, function)));
            let name = |index: usize| quoted(&function.parameters[index].name);
            if !holds.is_empty() {
                let pairs = holds.iter().map(|&Hold { held, by }| {
                    let holder = match by {
                        Holder::Argument { index } => name(index),
                        Holder::Field { index } => index.to_string().into(),
                    };
                    Expression::call("", [name(held), holder])
                });
                items.push(Expression::list("holds=[", pairs, "]"));
            }
            if !disjoint.is_empty() {
                let pairs = (disjoint.iter())
                    .map(|&(first, second)| Expression::call("", [name(first), name(second)]));
                items.push(Expression::list("disjoint=[", pairs, "]"));
            }
        }
        Expression::call(
            &format!("{} = _library.{method}", self.variable(function)),
            items,
        )
        .lines(0)
    }

    fn argument(&self, function: &Callable, index: usize, ty: &CType) -> Expression {
        let argument = &function.parameters[index];
        let mut holds = function.c.plain.iter().flat_map(|it| &it.holds);
        let mut kind = match ty {
            CType::PlainTensor(it) if holds.any(|it| it.held == index) => tensor(it, "held"),
            CType::Tensor { owned: false } if is_written(argument) => {
                "_kinds.WRITTEN_TENSOR".into()
            }
            CType::Handle {
                name,
                mutable: true,
            } if !self.0.is_plain() => self.helper("mutable_instance_of", [identifier(name)]),
            other => self.kind(other),
        };
        if matches!(argument.ty, Value::Optional { .. }) {
            kind = Expression::call("_kinds.optional", [kind]);
        }
        kind.between(&format!("\"{}\": ", argument.name), "")
    }

    /// A call of the helper that suits the library's convention.
    fn helper(
        &self,
        name: &str,
        items: impl IntoIterator<Item = impl Into<Expression>>,
    ) -> Expression {
        let module = if self.0.is_plain() {
            "_plain"
        } else {
            "_kinds"
        };
        Expression::call(&format!("{module}.{name}"), items)
    }

    fn kind(&self, ty: &CType) -> Expression {
        match ty {
            CType::Scalar { name } => format!("_kinds.{}", name.to_string().to_uppercase()).into(),
            CType::Enum { name } => self.helper("member_of", [identifier(name)]),
            CType::Text { .. } => "_kinds.TEXT".into(),
            CType::Tensor { owned: false } => "_kinds.LENT_TENSOR".into(),
            CType::Tensor { owned: true } => "_kinds.OWNED_TENSOR".into(),
            CType::PlainTensor(it) => match it.ownership {
                Ownership::Lent => tensor(it, "lent"),
                Ownership::Given | Ownership::GivenOnSuccess => tensor(it, "given"),
            },
            CType::Handle { name, .. } => self.helper("instance_of", [identifier(name)]),
            CType::Nullable { to } => self.kind(to),
            CType::Fields | CType::Error => unreachable!("these are neither arguments nor fields"),
        }
    }

    fn field(&self, ty: &CType) -> Expression {
        match ty {
            CType::Text { owned: true } => {
                self.helper("owned_text", [release(&self.0.release_text)])
            }
            CType::Text { owned: false } => "_plain.LENT_TEXT".into(),
            CType::Handle { name, .. } => {
                let class = self.0.class(name).into_iter();
                let items = class.flat_map(|it| [identifier(name).into(), release(&it.release)]);
                self.helper("owned_instance_of", items)
            }
            _ => self.kind(ty),
        }
    }
}

pub(super) fn identifier(name: &str) -> String {
    escaped(name, KEYWORDS)
}

/// An identifier or a symbol, which needs no escapes, as a string.
pub(super) fn quoted(name: &str) -> Expression {
    format!("\"{name}\"").into()
}

fn is_written(argument: &Argument) -> bool {
    matches!(argument.ty.required(), Value::Tensor(it) if it.access == Access::Write)
}

fn tensor(tensor: &PlainTensor, ownership: &str) -> Expression {
    let named = TensorStruct::NAMED.iter().filter(|it| it.1 == tensor.form);
    let words = named.map(|it| it.0).chain([ownership]);
    let mut items = Vec::from_iter(words.map(quoted));
    items.push(
        format!(
            "writable={}",
            if tensor.writable { "True" } else { "False" }
        )
        .into(),
    );
    items.extend(
        tensor
            .dtype
            .iter()
            .map(|it| format!("dtype=\"{}\"", it.name).into()),
    );
    let extent = |it: &Option<u64>| it.map_or("None".into(), |it| it.to_string());
    items.extend(
        tensor
            .shape
            .iter()
            .map(|it| Expression::list("shape=[", it.iter().map(extent), "]")),
    );
    items.extend(
        tensor
            .device
            .iter()
            .map(|it| format!("device=\"{}\"", it.name).into()),
    );
    items.extend(tensor.contiguous.then(|| "contiguous=True".into()));
    Expression::call("_plain.tensor", items)
}

fn fails(Failure { when, message }: &Failure, function: &Callable) -> Expression {
    let mut items = vec![Expression::from(match when {
        Sign::Nonzero => "\"nonzero\"",
        Sign::Zero => "\"zero\"",
        Sign::Negative => "\"negative\"",
        Sign::Null => "\"null\"",
    })];
    if let Some(message) = message {
        items.push(format!("\"{}\"", message.symbol).into());
        items.extend(message.status.map(|_| "takes_status=True".into()));
    }
    let kept =
        Vec::from_iter(
            function
                .c
                .parameters
                .iter()
                .filter_map(|it| match (it.role, &it.ty) {
                    (Role::Argument { index }, CType::PlainTensor(tensor))
                        if tensor.ownership == Ownership::GivenOnSuccess =>
                    {
                        Some(format!("\"{}\"", function.parameters[index].name))
                    }
                    _ => None,
                }),
        );
    if !kept.is_empty() {
        items.push(Expression::list("kept=[", kept, "]"));
    }
    Expression::call("fails=_plain.Failure", items)
}

fn release(symbol: &str) -> Expression {
    Expression::call("_library.release", [format!("\"{symbol}\"")])
}

fn reading(of: &Reading) -> Expression {
    match of {
        Reading::Field { index } => index.to_string().into(),
        Reading::Optional { index, of } => {
            Expression::call("_calls.Maybe", [index.to_string().into(), reading(of)])
        }
        Reading::Tuple { items } => Expression::list("[", items.iter().map(reading), "]"),
    }
}
