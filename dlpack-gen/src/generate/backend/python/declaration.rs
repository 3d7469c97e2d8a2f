//! The C function behind each `def` of a wrapper, and how its values cross.

use super::KEYWORDS;
use super::expression::Expression;
use crate::generate::backend::clash::escaped;
use crate::model::interface::{
    Argument, CType, Callable, Failure, Interface, Ownership, PlainCall, PlainTensor, Reading,
    Return, Role, Sign, TensorStruct, Value,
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
            Role::Argument { index } => Some(self.argument(&function.parameters[index], &it.ty)),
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
            returns, failure, ..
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
        }
        Expression::call(
            &format!("{} = _library.{method}", self.variable(function)),
            items,
        )
        .lines(0)
    }

    fn argument(&self, argument: &Argument, ty: &CType) -> Expression {
        let kind = match argument.ty {
            Value::Optional { .. } => Expression::call("_kinds.optional", [self.kind(ty)]),
            _ => self.kind(ty),
        };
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
            CType::PlainTensor(it) => tensor(it),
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

fn tensor(tensor: &PlainTensor) -> Expression {
    let named = TensorStruct::NAMED.iter().filter(|it| it.1 == tensor.form);
    let ownership = if tensor.ownership == Ownership::Lent {
        "lent"
    } else {
        "given"
    };
    let words = named.map(|it| it.0).chain([ownership]);
    let mut items = Vec::from_iter(words.map(|it| Expression::from(format!("\"{it}\""))));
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
