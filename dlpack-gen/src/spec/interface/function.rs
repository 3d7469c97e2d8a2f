//! A function's C signature, and how it fails.

use std::collections::HashMap;

use super::format::{Fails, FunctionTable, InterfaceFile, ValueTable, c_name, is_set};
use super::relations::Relations;
use super::value::{Typed, Types};
use crate::base::error::{Problem, Problems};
use crate::base::limits::PARAMETERS;
use crate::base::source::Place;
use crate::base::text::{quoted, suggestion};
use crate::model::Cased;
use crate::model::interface::{
    Argument, CFunction, CParameter, CType, Callable, CallableKind, Failure, Message, Ownership,
    PlainCall, Plan, Return, Role, Scalar, Sign, Value,
};
use crate::spec::prose::notes;

pub(super) struct Functions<'a> {
    types: Types<'a>,
    by_symbol: HashMap<String, &'a FunctionTable>,
    format: i64,
}

impl<'a> Functions<'a> {
    pub(super) fn new(file: &'a InterfaceFile, types: Types<'a>) -> Self {
        let entry = |it: &'a FunctionTable| (c_name(&it.name, it.c_name.as_ref()).value, it);
        Self {
            types,
            by_symbol: file.functions.iter().map(entry).collect(),
            format: file.format.value.0,
        }
    }

    /// The function and the class that it belongs to. None after a problem with a type.
    pub(super) fn callable(
        &self,
        table: &FunctionTable,
        problems: &mut Problems,
    ) -> Option<(Option<String>, Callable)> {
        let count = check_parameter_count(table.parameters.len(), &table.name.place);
        count.map_err(|it| problems.push(it)).ok()?;
        let typed = |(index, it)| self.parameter(index, it, problems);
        let all = Vec::from_iter(table.parameters.iter().enumerate().map(typed));
        if self.format > 1 {
            require_array_keys(table, &all, problems);
        }
        let returned = match &table.returns {
            Some(returns) => Some(self.result(returns, problems)?),
            None => None,
        };
        let failure = self.failure(table, returned.as_ref());
        let failure = failure.map_err(|it| problems.push(it)).ok()?;

        let is_status = matches!(
            failure,
            Some(Failure {
                when: Sign::Nonzero | Sign::Zero,
                ..
            })
        );
        let (returns, mut results) = match returned {
            None => (Return::Void, Vec::new()),
            Some(it) if is_status => (
                Return::Status {
                    ty: integer(&it.c)?,
                },
                Vec::new(),
            ),
            Some(it) => (Return::Field, vec![it]),
        };
        let mut relations = Relations::default();
        if let (Some(typed), Some(written)) = (results.first(), &table.returns) {
            relations.add_field(written, &typed.c);
        }
        let (mut parameters, mut c_parameters) = (Vec::new(), Vec::new());
        for (entry, written) in all.into_iter().zip(&table.parameters) {
            let (name, typed) = entry?;
            if is_set(&written.out) {
                let (field, ty) = (results.len(), CType::Fields);
                c_parameters.push(CParameter {
                    role: Role::Out { field },
                    ty,
                });
                relations.add_field(written, &typed.c);
                results.push(typed);
                continue;
            }
            if matches!(&typed.c, CType::PlainTensor(it) if it.ownership == Ownership::GivenOnSuccess)
                && failure.is_none()
            {
                let message = "\"given_on_success\" needs `fails`, to tell what success is";
                problems.push(Problem::at(&written.ty.place, message));
            }
            relations.add_argument(written, &typed.c);
            let role = Role::Argument {
                index: parameters.len(),
            };
            c_parameters.push(CParameter { role, ty: typed.c });
            parameters.push(Argument {
                cased: Cased::new(&name),
                name,
                ty: typed.value,
                doc: Vec::new(),
                default: None,
            });
        }

        let symbol = c_name(&table.name, table.c_name.as_ref()).value;
        let results = results.into_iter().map(|it| (it.value, it.c)).collect();
        let call = PlainCall {
            returns,
            failure,
            holds: relations.holds(problems),
            disjoint: relations.disjoint(problems),
        };
        let (c, returns) = CFunction::plain(symbol, c_parameters, results, call);
        let name = &table.name.value.0;
        let receiver = parameters.first().filter(|it| it.name == "self");
        let (kind, class) = match (receiver.map(|it| &it.ty), &returns) {
            (Some(Value::Handle { name, .. }), _) => (CallableKind::Method, Some(name.clone())),
            (_, Some(Value::Handle { name: class, .. })) if name == "new" => {
                (CallableKind::Constructor, Some(class.clone()))
            }
            _ => (CallableKind::Function, None),
        };
        let callable = Callable {
            name: name.clone(),
            cased: Cased::new(name),
            doc: notes(&table.doc).plain(),
            notes: notes(&table.doc),
            kind,
            special: None,
            returns_doc: Vec::new(),
            throws: None,
            parameters,
            returns,
            checksum: None,
            c,
            plan: Plan::default(),
        };
        Some((class, callable))
    }

    fn parameter(
        &self,
        index: usize,
        table: &ValueTable,
        problems: &mut Problems,
    ) -> Option<(String, Typed)> {
        let is_out = is_set(&table.out);
        let typed = self.types.typed(table, is_out, problems);
        let Some(name) = &table.name else {
            problems.push(Problem::at(&table.ty.place, "this parameter has no `name`"));
            return None;
        };
        let typed = typed?;
        let is_receiver = index == 0 && !is_out && matches!(typed.value, Value::Handle { .. });
        if name.value.0.eq_ignore_ascii_case("self") && !(is_receiver && name.value.0 == "self") {
            let message = "only a first parameter that is a required handle can be `self`";
            problems.push(Problem::at(&name.place, message));
        }
        Some((name.value.0.clone(), typed))
    }

    fn result(&self, table: &ValueTable, problems: &mut Problems) -> Option<Typed> {
        if table.name.is_some() || table.out.is_some() {
            let message = "`name` and `out` are only for parameters";
            problems.push(Problem::at(&table.ty.place, message));
            return None;
        }
        self.types.typed(table, true, problems)
    }

    fn failure(
        &self,
        table: &FunctionTable,
        returned: Option<&Typed>,
    ) -> Result<Option<Failure>, Problem> {
        use Scalar::{I8, I16, I32, I64, Isize};
        let is_required =
            |it: &Typed| it.c.is_pointer() && !matches!(it.value, Value::Optional { .. });
        let is_pointer = returned.is_some_and(is_required);
        let status = returned.and_then(|it| integer(&it.c));
        let (fails, place) = match &table.fails {
            Some(stated) => (stated.value, &stated.place),
            None if is_pointer => (Fails::Null, &table.name.place),
            None => (Fails::Never, &table.name.place),
        };
        let (when, fits, needed) = match fails {
            Fails::Open => {
                let message = format!("how `{}` fails is left open", table.name.value.0);
                let help = "expected \"never\", \"nonzero\", \"zero\", \"negative\" or \"null\"";
                return Err(Problem::at(place, message).help(help));
            }
            Fails::Never => {
                let refuse = |it: &crate::base::document::Spanned<_>| {
                    Err(Problem::at(
                        &it.place,
                        "a `message` needs `fails`, to tell when to ask",
                    ))
                };
                return table.message.as_ref().map_or(Ok(None), refuse);
            }
            Fails::Nonzero => (Sign::Nonzero, status.is_some(), "an integer or an enum"),
            Fails::Zero => (Sign::Zero, status.is_some(), "an integer or an enum"),
            Fails::Negative => {
                let is_signed = |it: &Typed| {
                    matches!(
                        it.c,
                        CType::Scalar {
                            name: I8 | I16 | I32 | I64 | Isize
                        }
                    )
                };
                (
                    Sign::Negative,
                    returned.is_some_and(is_signed),
                    "a signed integer",
                )
            }
            Fails::Null => (Sign::Null, is_pointer, "a pointer that is not optional"),
        };
        if !fits {
            let found = (table.returns.as_ref()).map_or("none".into(), |it| quoted(&it.ty.value));
            let message = format!("to fail so, a function returns {needed}; found {found}");
            return Err(Problem::at(place, message));
        }
        let message = self.message(table, status)?;
        Ok(Some(Failure { when, message }))
    }

    /// `status` is the type of the result that tells of the failure, unless that is a pointer.
    fn message(
        &self,
        table: &FunctionTable,
        status: Option<Scalar>,
    ) -> Result<Option<Message>, Problem> {
        let Some(named) = &table.message else {
            return Ok(None);
        };
        let symbol = named.value.0.clone();
        let Some(function) = self.by_symbol.get(&symbol) else {
            let mut known = Vec::from_iter(self.by_symbol.keys().map(String::as_str));
            known.sort_unstable();
            let message = format!("no [[function]] has the C name `{symbol}`");
            return Err(Problem::at(&named.place, message).help(suggestion(&symbol, known)));
        };
        // Its own entry reports the problems with its types.
        let c_type =
            |it, is_result| Some(self.types.typed(it, is_result, &mut Problems::default())?.c);
        let gives_text = (function.returns.as_ref()).and_then(|it| c_type(it, true))
            == Some(CType::Text { owned: false });
        let takes_status =
            |it| status.is_some() && c_type(it, false).and_then(|it| integer(&it)) == status;
        let status = match &function.parameters[..] {
            [] if gives_text => None,
            [only] if gives_text && takes_status(only) => status,
            _ => {
                let message = format!(
                    "expected a function that returns a lent string, and takes nothing or the \
                     result of `{}`",
                    table.name.value.0
                );
                return Err(
                    Problem::at(&named.place, message).label(&function.name.place, "found this")
                );
            }
        };
        Ok(Some(Message { symbol, status }))
    }
}

pub(crate) fn check_parameter_count(count: usize, place: &Place) -> Result<(), Problem> {
    if count <= PARAMETERS {
        return Ok(());
    }
    let message = format!("this function has {count} parameters, past the limit of {PARAMETERS}");
    Err(Problem::at(place, message))
}

/// An out-pointer next to an integer may be an array and its length, so the file has to say.
fn require_array_keys(
    table: &FunctionTable,
    parameters: &[Option<(String, Typed)>],
    problems: &mut Problems,
) {
    let is_integer = |typed: &Typed| {
        matches!(typed.c, CType::Scalar { name } if name != Scalar::Bool)
            && integer(&typed.c).is_some()
    };
    for (at, (written, typed)) in table.parameters.iter().zip(parameters).enumerate() {
        if typed.is_none() || !is_set(&written.out) || written.array.is_some() {
            continue;
        }
        let mut others = parameters[..at]
            .iter()
            .chain(&parameters[at + 1..])
            .flatten();
        if let Some((length, _)) = others.find(|(_, it)| is_integer(it)) {
            let ty = quoted(&written.ty.value);
            let message = format!("{ty} may be an array whose length is `{length}`");
            let help = "if the function stores exactly one value there, add `array = false`";
            problems.push(Problem::at(&written.ty.place, message).help(help));
        }
    }
}

/// The type of an integer, a `bool` or an enum.
fn integer(ty: &CType) -> Option<Scalar> {
    match ty {
        CType::Scalar {
            name: Scalar::F32 | Scalar::F64,
        } => None,
        CType::Scalar { name } => Some(*name),
        CType::Enum { .. } => Some(Scalar::I32),
        _ => None,
    }
}
