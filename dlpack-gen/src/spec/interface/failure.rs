//! How a function fails, and where its message comes from.

use std::collections::HashMap;

use super::answers::{Fails, Owner, Symbol};
use super::format::{FunctionTable, InterfaceFile, ValueTable, c_name, is_set};
use super::passing::{Entry, Passing};
use super::spelling::{Kind, Names, scalar_named};
use crate::base::document::Spanned;
use crate::base::error::Problem;
use crate::base::text::{quoted, suggestion};
use crate::model::interface::{Access, Argument, Message, Scalar, Sign, Value};

/// Which C results are failures, if any are.
pub(super) fn sign(
    table: &FunctionTable,
    returned: Option<&Entry<'_>>,
) -> Result<Option<Sign>, Problem> {
    let is_pointer =
        returned.is_some_and(|it| !it.ty.pointers.is_empty() && !is_set(&it.table.optional));
    let handle = returned.and_then(integer_of_handle);
    let number = returned
        .filter(|it| matches!(it.ty.kind, Kind::Scalar(_)))
        .and_then(status_type);
    let (fails, place) = match &table.fails {
        Some(stated) => (stated.value, &stated.place),
        None if is_pointer => (Fails::Null, &table.name.place),
        None => (Fails::Never, &table.name.place),
    };
    let is_status = returned.and_then(status_type).is_some();
    let (sign, fits, needed) = match fails {
        Fails::Open => {
            let message = format!("how `{}` fails is left open", table.name.value.0);
            let help = "expected \"never\", \"nonzero\", \"zero\", \"negative\" or \"null\"";
            return Err(Problem::at(place, message).help(help));
        }
        Fails::Never => {
            return match table
                .message
                .as_ref()
                .filter(|it| it.value != Symbol::Nothing)
            {
                Some(it) => Err(Problem::at(
                    &it.place,
                    "a `message` needs `fails`, to tell when to ask",
                )),
                None => Ok(None),
            };
        }
        Fails::Nonzero => (Sign::Nonzero, is_status, "an integer or an enum"),
        Fails::Zero => (Sign::Zero, is_status, "an integer or an enum"),
        Fails::Negative => {
            let is_signed = number.or(handle).is_some_and(Scalar::is_signed_integer);
            (Sign::Negative, is_signed, "a signed integer")
        }
        Fails::Null => (
            Sign::Null,
            is_pointer || handle.is_some(),
            "a pointer that is not optional",
        ),
    };
    if !fits {
        let found = (table.returns.as_ref()).map_or("none".into(), |it| quoted(&it.ty.value));
        let message = format!("to fail so, a function returns {needed}; found {found}");
        return Err(Problem::at(place, message));
    }
    Ok(Some(sign))
}

/// The type of an integer, a `bool` or an enum that goes by value.
pub(super) fn status_type(entry: &Entry<'_>) -> Option<Scalar> {
    match entry.ty.kind {
        _ if !entry.ty.pointers.is_empty() => None,
        Kind::Scalar(Scalar::F32 | Scalar::F64) => None,
        Kind::Scalar(name) => Some(name),
        Kind::Enum(_) => Some(Scalar::I32),
        _ => None,
    }
}

fn integer_of_handle(entry: &Entry<'_>) -> Option<Scalar> {
    match entry.ty.kind {
        Kind::Handle(handle) if entry.ty.pointers.is_empty() => {
            scalar_named(&handle.integer.as_ref()?.value)
        }
        _ => None,
    }
}

/// The functions that can give a failure's text.
pub(super) struct Messages<'a> {
    names: Names<'a>,
    by_symbol: HashMap<String, &'a FunctionTable>,
    /// That of the conventions.
    usual: Option<Source<'a>>,
}

/// A function that gives a failure's text.
#[derive(Clone, Copy)]
struct Source<'a> {
    symbol: &'a str,
    takes: Takes<'a>,
}

#[derive(Clone, Copy)]
enum Takes<'a> {
    Nothing,
    Status(Scalar),
    Object(&'a str),
    OutPointers(usize),
}

impl<'a> Messages<'a> {
    pub(super) fn new(file: &'a InterfaceFile) -> (Self, Option<Problem>) {
        let entry = |it: &'a FunctionTable| (c_name(&it.name, it.c_name.as_ref()).value, it);
        let mut messages = Self {
            names: Names::new(file),
            by_symbol: file.functions.iter().map(entry).collect(),
            usual: None,
        };
        let usual = file.conventions.as_ref().and_then(|it| it.message.as_ref());
        let problem = match usual.map_or(Ok(None), |it| messages.source(it)) {
            Ok(usual) => {
                messages.usual = usual;
                None
            }
            Err(problem) => Some(problem),
        };
        (messages, problem)
    }

    /// `status` is the type of the result that tells of the failure, unless that is a pointer.
    pub(super) fn of(
        &self,
        table: &'a FunctionTable,
        status: Option<Scalar>,
        arguments: &[Argument],
    ) -> Result<Option<Message>, Problem> {
        let Some(named) = &table.message else {
            return Ok(self.usual.and_then(|it| it.message(status, arguments)));
        };
        let Some(source) = self.source(named)? else {
            return Ok(None);
        };
        source.message(status, arguments).map(Some).ok_or_else(|| {
            let (symbol, name) = (source.symbol, &table.name.value.0);
            let message = format!(
                "`{symbol}` takes neither the result of `{name}` nor a handle that is lent to it"
            );
            Problem::at(&named.place, message)
        })
    }

    fn source(&self, named: &'a Spanned<Symbol>) -> Result<Option<Source<'a>>, Problem> {
        let symbol = match &named.value {
            Symbol::Named(symbol) => symbol,
            Symbol::Nothing => return Ok(None),
            Symbol::Open => {
                let help = "expected the C name of the function that gives an error's text, or \"nothing\"";
                return Err(Problem::at(&named.place, "`message` is left open").help(help));
            }
        };
        let Some(function) = self.by_symbol.get(symbol) else {
            let mut known = Vec::from_iter(self.by_symbol.keys().map(String::as_str));
            known.sort_unstable();
            let message = format!("no [[function]] has the C name `{symbol}`");
            return Err(Problem::at(&named.place, message).help(suggestion(symbol, known)));
        };
        let takes = self.takes(function).ok_or_else(|| {
            let message = "expected a function that gives a lent string, and takes nothing, a status, \
                           a handle, or only out-pointers to pointers";
            Problem::at(&named.place, message).label(&function.name.place, "found this")
        })?;
        Ok(Some(Source { symbol, takes }))
    }

    /// Its own entry reports the problems with its types.
    fn takes(&self, function: &'a FunctionTable) -> Option<Takes<'a>> {
        let parameter =
            |it: &'a ValueTable| Entry::parameter(it, self.names.spelled(it).ok()?).ok();
        let parameters: Vec<_> = function
            .parameters
            .iter()
            .map(parameter)
            .collect::<Option<_>>()?;
        let result = |it: &'a ValueTable| Entry::result(it, self.names.spelled(it).ok()?).ok();
        let returned = function.returns.as_ref().and_then(result);
        let is_lent_pointer = |it: &Entry<'_>| {
            let is_given = (it.table.ownership.iter()).any(|it| it.value == Owner::Given);
            it.is_result && it.passing == Passing::Value && it.ty.kind.is_pointer() && !is_given
        };
        let is_text = |it: &Entry<'_>| is_lent_pointer(it) && matches!(it.ty.kind, Kind::Char);
        if !returned.as_ref().is_some_and(is_text) {
            let is_ignorable = returned.as_ref().is_none_or(|it| status_type(it).is_some());
            let stores_text =
                parameters.first().is_some_and(is_text) && parameters.iter().all(is_lent_pointer);
            return (is_ignorable && stores_text).then_some(Takes::OutPointers(parameters.len()));
        }
        match &parameters[..] {
            [] => Some(Takes::Nothing),
            [only] if matches!(only.ty.kind, Kind::Handle(_)) && only.ty.depth() == 0 => {
                Some(Takes::Object(only.ty.name))
            }
            [only] => status_type(only).map(Takes::Status),
            _ => None,
        }
    }
}

impl Source<'_> {
    /// None if the failed call has nothing to give it.
    fn message(self, status: Option<Scalar>, arguments: &[Argument]) -> Option<Message> {
        let mut message = Message {
            symbol: self.symbol.into(),
            status: None,
            object: None,
            out_pointers: 0,
        };
        match self.takes {
            Takes::Nothing => {}
            Takes::Status(ty) => message.status = Some(status.filter(|it| *it == ty)?),
            Takes::Object(class) => {
                let is_it = |it: &Argument| matches!(&it.ty, Value::Handle { name, access } if name == class && *access != Access::Own);
                message.object = Some(arguments.iter().position(is_it)?);
            }
            Takes::OutPointers(count) => message.out_pointers = count,
        }
        Some(message)
    }
}
