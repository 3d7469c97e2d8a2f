//! A function's entry, from its parameters to a [`Callable`].

use super::answers::Owner;
use super::failure::{Messages, sign, status_type};
use super::format::{FunctionTable, ValueTable, c_name};
use super::keys::{check_entry, check_parameter_count};
use super::passing::{Entry, Passing};
use super::scope::Scope;
use super::signature::Signature;
use super::spelling::Kind;
use super::value::Types;
use crate::base::document::Spanned;
use crate::base::error::Problem;
use crate::base::text::quoted;
use crate::model::Cased;
use crate::model::interface::{
    Access, CFunction, Callable, CallableKind, Failure, FieldAccess, PlainCall, Plan, Return, Sign,
    Value,
};
use crate::spec::prose::notes;

/// What a plain function does besides passing its values.
pub(super) struct Call {
    pub(super) symbol: String,
    pub(super) returns: Return,
    pub(super) failure: Option<Failure>,
    pub(super) field: Option<FieldAccess>,
}

impl<'a> Types<'a> {
    /// The function and the class that it belongs to.
    pub(super) fn function(
        &mut self,
        table: &'a FunctionTable,
        messages: &Messages<'a>,
    ) -> Option<(Option<String>, Callable)> {
        self.report(check_parameter_count(
            table.parameters.len(),
            &table.name.place,
        ))?;
        let mut scope = Scope::default();
        let entries = Vec::from_iter(
            (0..table.parameters.len()).map(|at| self.parameter(table, at, &mut scope)),
        );
        let returned = match &table.returns {
            Some(returns) => Some(self.result(returns)?),
            None => None,
        };
        let when = self.report(sign(table, returned.as_ref()));
        let mut entries: Vec<_> = entries.into_iter().collect::<Option<_>>()?;
        self.require_array_keys(table, &entries);
        let when = when?;

        let status = returned.as_ref().and_then(status_type);
        let returns = match (returned, status) {
            (None, _) => Return::Void,
            (_, Some(ty)) if matches!(when, Some(Sign::Nonzero | Sign::Zero)) => {
                Return::Status { ty }
            }
            (Some(returned), _) => {
                entries.insert(0, returned);
                Return::Field
            }
        };
        let signature = self.signature(&entries)?;
        let failure = match when {
            Some(when) => {
                let message = self.report(messages.of(table, status, &signature.arguments))?;
                Some(Failure { when, message })
            }
            None => self.refuse_gifts_on_success(table),
        };
        let symbol = c_name(&table.name, table.c_name.as_ref()).value;
        let call = Call {
            symbol,
            returns,
            failure,
            field: None,
        };
        let mut callable = self.callable(&table.name.value.0, &table.doc, signature, call);
        let receiver = callable.parameters.first().filter(|it| it.name == "self");
        let (kind, class) = match (receiver.map(|it| &it.ty), &callable.returns) {
            (Some(Value::Handle { name, .. }), _) => (CallableKind::Method, Some(name.clone())),
            (
                _,
                Some(Value::Handle {
                    name,
                    access: Access::Own,
                }),
            ) if callable.name == "new" => (CallableKind::Constructor, Some(name.clone())),
            _ => (CallableKind::Function, None),
        };
        callable.kind = kind;
        Some((class, callable))
    }

    pub(super) fn callable(
        &mut self,
        name: &str,
        doc: &Option<Spanned<String>>,
        signature: Signature<'a>,
        call: Call,
    ) -> Callable {
        let plain = PlainCall {
            returns: call.returns,
            failure: call.failure,
            holds: signature.relations.holds(self.problems),
            disjoint: signature.relations.disjoint(self.problems),
            measures: signature.measures,
            field: call.field,
        };
        let (c, returns) = CFunction::plain(
            call.symbol,
            signature.parameters,
            signature.fields,
            plain,
            &self.cells,
        );
        Callable {
            name: name.into(),
            cased: Cased::new(name),
            doc: notes(doc).plain(),
            notes: notes(doc),
            kind: CallableKind::Function,
            special: None,
            returns_doc: Vec::new(),
            throws: None,
            parameters: signature.arguments,
            returns,
            checksum: None,
            c,
            plan: Plan::default(),
        }
    }

    fn parameter(
        &mut self,
        function: &'a FunctionTable,
        at: usize,
        scope: &mut Scope,
    ) -> Option<Entry<'a>> {
        let table = &function.parameters[at];
        let Some(name) = &table.name else {
            return self.fail(Problem::at(&table.ty.place, "this parameter has no `name`"));
        };
        scope.claim(name, self.problems);
        let ty = self.spelled(table)?;
        let contexts = || function.parameters.iter().flat_map(|it| &it.context);
        let is_context = contexts().any(|it| it.value.0 == name.value.0);
        let entry = match (ty.kind, ty.depth()) {
            // User data needs no `array`, since it is the wrapper's own.
            (Kind::Void, 0) if is_context && table.array.is_none() && table.out.is_none() => {
                Entry {
                    table,
                    ty,
                    passing: Passing::Value,
                    is_result: false,
                }
            }
            _ => self.report(Entry::parameter(table, ty))?,
        };
        check_entry(&entry, self.problems);
        let is_receiver = at == 0
            && matches!(entry.ty.kind, Kind::Handle(_))
            && matches!(entry.passing, Passing::Value | Passing::ByAddress { .. })
            && !entry.is_result
            && !super::format::is_set(&table.optional);
        if name.value.0.eq_ignore_ascii_case("self") && !(is_receiver && name.value.0 == "self") {
            let message = "only a first parameter that is a required handle can be `self`";
            self.problems.push(Problem::at(&name.place, message));
        }
        Some(entry)
    }

    fn result(&mut self, table: &'a ValueTable) -> Option<Entry<'a>> {
        if table.name.is_some() || table.out.is_some() {
            return self.fail(Problem::at(
                &table.ty.place,
                "`name` and `out` are only for parameters",
            ));
        }
        let ty = self.spelled(table)?;
        let entry = self.report(Entry::result(table, ty))?;
        check_entry(&entry, self.problems);
        Some(entry)
    }

    /// A pointer to one value next to an integer may be an array and its length, so the file has to say.
    fn require_array_keys(&mut self, function: &FunctionTable, entries: &[Entry<'a>]) {
        for (at, entry) in entries.iter().enumerate() {
            let may_be_array = match entry.passing {
                Passing::Value => entry.is_result && self.file.format.value.0 > 1,
                Passing::Pointer | Passing::ByAddress { .. } | Passing::Filled => true,
                Passing::Array | Passing::LibraryArray | Passing::Reserved => false,
            };
            let mut others = entries[..at].iter().chain(&entries[at + 1..]);
            let is_length =
                |it: &&Entry<'_>| it.ty.integer().is_some() && it.table.lengths().is_empty();
            let mut values = function.parameters.iter().chain(&function.returns);
            let is_a_length = values.any(|it| it.names_length(entry.table.name()));
            if may_be_array
                && !is_a_length
                && entry.table.array.is_none()
                && let Some(length) = others.find(is_length)
            {
                let (ty, length) = (quoted(&entry.table.ty.value), length.table.name());
                let message = format!("{ty} may be an array whose length is `{length}`");
                let help =
                    "add `array` with its length, or `array = false` if it is exactly one value";
                self.problems
                    .push(Problem::at(&entry.table.ty.place, message).help(help));
            }
        }
    }

    fn refuse_gifts_on_success(&mut self, table: &FunctionTable) -> Option<Failure> {
        let is_conditional = |it: &&ValueTable| {
            it.ownership
                .iter()
                .any(|it| it.value == Owner::GivenOnSuccess)
        };
        let message = "\"given_on_success\" needs `fails`, to tell what success is";
        let conditional = table.parameters.iter().find(is_conditional)?;
        self.fail(Problem::at(&conditional.ty.place, message))
    }
}
