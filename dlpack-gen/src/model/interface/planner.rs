//! Lowers the functions of both conventions to plans.

use super::plan::{Converter, Input, Output, Passed, Plan, Report, Step};
use super::{
    Access, CField, CType, Callable, CallableKind, FieldAccess, Hold, Holder, Interface, Ownership,
    PlainCall, Reading, Return, Role, Scalar, Sign, Value,
};

impl Interface {
    /// Gives each function its plan. The interface has passed all of its checks.
    pub(crate) fn with_plans(mut self) -> Self {
        let plan = |function| Planner::new(&self, function).plan();
        let plans = Vec::from_iter(self.callables().map(plan));
        let methods = self.classes.iter_mut().flat_map(|it| &mut it.functions);
        for (function, plan) in self.functions.iter_mut().chain(methods).zip(plans) {
            function.plan = plan;
        }
        self
    }
}

struct Planner<'a> {
    interface: &'a Interface,
    function: &'a Callable,
    /// Set for a function of an interface file.
    plain: Option<&'a PlainCall>,
}

impl<'a> Planner<'a> {
    fn new(interface: &'a Interface, function: &'a Callable) -> Self {
        Self {
            interface,
            function,
            plain: function.c.plain.as_ref(),
        }
    }

    fn plan(&self) -> Plan {
        let inputs = Vec::from_iter(self.arguments().map(|(index, ty)| self.input(index, ty)));
        let reading = &self.function.c.reading;
        let mut takes = Vec::new();
        reading
            .iter()
            .for_each(|it| add_takes(it, None, &mut takes));
        let fields = self.function.c.fields.iter().enumerate();
        let outputs = Vec::from_iter(fields.map(|(index, it)| self.output(index, it, &takes)));

        // All that can refuse an argument comes before anything is held or given.
        let mut steps = Vec::from_iter(self.bind());
        steps.extend(inputs.iter().map(prepare));
        steps.extend(self.overlap_checks());
        steps.extend(self.prepared_outputs(&outputs));
        steps.extend(self.holds_by_arguments(|it| it != Ownership::GivenOnSuccess));
        steps.extend(self.gives(Ownership::Given));
        steps.push(self.call());
        steps.extend(self.test_failure());
        steps.extend(self.holds_by_arguments(|it| it == Ownership::GivenOnSuccess));
        steps.extend(self.gives(Ownership::GivenOnSuccess));

        // A result may point into the arguments, so it is taken while they are still lent.
        let unreported = self.plain.map_or(Vec::new(), |_| self.callbacks());
        let defers_failure = could_leak(&outputs) || !unreported.is_empty();
        steps.extend(takes.iter().map(|&(output, only_if)| Step::Take {
            output,
            only_if,
            defers_failure,
        }));
        steps.extend((unreported.iter()).map(|&input| Step::CheckCallback { input }));
        steps.extend(defers_failure.then_some(Step::CheckResult));
        let by_results = (self.all_holds()).filter(|it| matches!(it.by, Holder::Field { .. }));
        steps.extend(by_results.copied().map(Step::Hold));

        let lent = inputs.iter().filter(|it| it.converter.is_lent());
        steps.extend(lent.rev().map(|it| Step::Release { input: it.index }));
        steps.extend(reading.clone().map(|reading| Step::Return { reading }));
        Plan {
            inputs,
            outputs,
            outputs_size: self.function.c.fields_size(),
            steps,
        }
    }

    /// The index and the C type of each of the function's parameters, in their order.
    fn arguments(&self) -> impl Iterator<Item = (usize, &'a CType)> {
        let parameters = self.function.c.parameters.iter();
        let mut arguments = Vec::from_iter(parameters.filter_map(|it| match it.role {
            Role::Argument { index } | Role::ByAddress { index, .. } | Role::Elements { index } => {
                Some((index, &it.ty))
            }
            Role::Result | Role::Error | Role::Out { .. } => None,
            Role::Context { .. } | Role::Prepared { .. } => None,
        }));
        arguments.sort_by_key(|(index, _)| *index);
        arguments.into_iter()
    }

    fn input(&self, index: usize, ty: &CType) -> Input {
        let value = &self.function.parameters[index].ty;
        let is_written =
            matches!(value.required(), Value::Tensor(it) if it.access == Access::Write);
        Input {
            index,
            converter: self.converter(ty, is_written),
            is_receiver: index == 0 && self.function.kind == CallableKind::Method,
            is_optional: matches!(value, Value::Optional { .. }),
            is_trusted: self.plain.is_some(),
            is_held: self.all_holds().any(|hold| hold.held == index),
        }
    }

    fn output(&self, index: usize, field: &CField, takes: &[Take]) -> Output {
        let is_taken = takes.iter().any(|it| it.0 == index);
        Output {
            index,
            name: field.name.clone(),
            offset: field.offset,
            converter: self.converter(&field.ty, false),
            needs_check: self.plain.is_some(),
            is_scratch: self.plain.is_some() && !is_taken,
        }
    }

    fn converter(&self, ty: &CType, is_written: bool) -> Converter {
        match ty {
            CType::Scalar { name } => Converter::Number { name: *name },
            CType::Enum { name } => Converter::Enum { name: name.clone() },
            CType::Nullable { to } => self.converter(to, is_written),
            CType::TextCell => Converter::Text {
                has_length: true,
                release: None,
            },
            CType::Cell { cell } => Converter::Compound {
                cell: *cell,
                release: self.interface.release_result.clone(),
            },
            CType::PlainCell { cell, release, .. } => Converter::Compound {
                cell: *cell,
                release: release.clone().unwrap_or_default(),
            },
            CType::Inline { cell, release } => Converter::Inline {
                cell: *cell,
                release: release.clone(),
            },
            CType::Array(array) => Converter::Array(array.clone()),
            CType::Address => Converter::Address,
            CType::Callback { cell, signature } => Converter::Callback {
                cell: *cell,
                signature: signature.clone(),
            },
            CType::Text { owned, release } => Converter::Text {
                has_length: self.plain.is_none(),
                release: owned.then(|| {
                    release
                        .as_ref()
                        .unwrap_or(&self.interface.release_text)
                        .clone()
                }),
            },
            CType::Tensor { owned } => Converter::Tensor {
                is_given: *owned,
                is_written,
                contract: None,
            },
            CType::PlainTensor(tensor) => Converter::Tensor {
                is_given: tensor.ownership != Ownership::Lent,
                is_written,
                contract: Some(tensor.clone()),
            },
            CType::Handle {
                name,
                mutable,
                ownership,
                release,
            } => {
                let class = self.interface.class(name);
                let usual = &class.expect("unknown classes are refused").release;
                Converter::Object {
                    class: name.clone(),
                    is_mutable: *mutable,
                    release: release.as_ref().unwrap_or(usual).clone(),
                    is_given: *ownership != Ownership::Lent,
                }
            }
            CType::Stream => Converter::Stream,
            CType::Fields | CType::Error => unreachable!("these are neither arguments nor fields"),
        }
    }

    fn field_access(&self) -> Option<FieldAccess> {
        self.plain?.field
    }

    fn bind(&self) -> Option<Step> {
        let failure = self.plain.and_then(|it| it.failure.as_ref());
        self.field_access().is_none().then(|| Step::Bind {
            symbol: self.function.c.symbol.clone(),
            checksum: self.function.checksum.clone(),
            message: failure.and_then(|it| it.message.clone()),
        })
    }

    /// The steps that set outputs before the call. A capacity may come from another output.
    fn prepared_outputs(&self, outputs: &[Output]) -> Vec<Step> {
        let measures = self.plain.into_iter().flat_map(|it| &it.measures);
        let mut steps = Vec::from_iter(measures.cloned().map(Step::Measure));
        let mut reserves = Vec::new();
        for parameter in &self.function.c.parameters {
            match parameter.role {
                Role::ByAddress { index, field } => steps.push(Step::Store {
                    input: index,
                    output: field,
                }),
                Role::Prepared { field } if outputs[field].converter.is_pointer() => {
                    reserves.push(Step::Reserve { output: field });
                }
                _ => {}
            }
        }
        steps.extend(reserves);
        steps
    }

    fn overlap_checks(&self) -> impl Iterator<Item = Step> {
        let pairs = self.plain.into_iter().flat_map(|it| &it.disjoint);
        pairs.map(|&(first, second)| Step::CheckDisjoint { first, second })
    }

    fn all_holds(&self) -> impl Iterator<Item = &'a Hold> {
        self.plain.into_iter().flat_map(|it| &it.holds)
    }

    /// What is given only on success is not held after a failure, so that it can be given again.
    fn holds_by_arguments(&self, is_wanted: fn(Ownership) -> bool) -> Vec<Step> {
        let ownerships = Vec::from_iter(self.arguments().map(|(_, ty)| self.ownership(ty)));
        let holds = self.all_holds().filter(|it| {
            matches!(it.by, Holder::Argument { .. }) && is_wanted(ownerships[it.held])
        });
        holds.copied().map(Step::Hold).collect()
    }

    /// A step for each argument that changes owner in that way.
    fn gives(&self, wanted: Ownership) -> impl Iterator<Item = Step> {
        let given = (self.arguments()).filter(move |(_, ty)| self.ownership(ty) == wanted);
        given.map(|(input, _)| Step::Give { input })
    }

    /// Of an argument, or of those tensors and objects in it that change owner.
    fn ownership(&self, ty: &CType) -> Ownership {
        match ty {
            CType::Tensor { owned: true } => Ownership::Given,
            CType::Cell { cell } if self.interface.cells[*cell].has_given => Ownership::Given,
            CType::PlainTensor(tensor) => tensor.ownership,
            CType::PlainCell { ownership, .. } | CType::Handle { ownership, .. } => *ownership,
            CType::Scalar { .. }
            | CType::Enum { .. }
            | CType::Text { .. }
            | CType::TextCell
            | CType::Tensor { .. }
            | CType::Cell { .. }
            | CType::Inline { .. }
            | CType::Array(_)
            | CType::Address
            | CType::Callback { .. }
            | CType::Stream
            | CType::Nullable { .. }
            | CType::Fields
            | CType::Error => Ownership::Lent,
        }
    }

    fn callbacks(&self) -> Vec<usize> {
        let callbacks = (self.arguments()).filter(|(_, ty)| matches!(ty, CType::Callback { .. }));
        callbacks.map(|(index, _)| index).collect()
    }

    fn call(&self) -> Step {
        let c = &self.function.c;
        match self.field_access() {
            Some(field) if c.fields.is_empty() => return Step::SetField(field),
            Some(field) => return Step::GetField(field),
            None => {}
        }
        let arguments = c.parameters.iter().map(|it| match it.role {
            Role::Argument { index } => Passed::Input { index },
            Role::Elements { index } => Passed::Elements { index },
            Role::Context { index } => Passed::Context { index },
            Role::Out { field } | Role::ByAddress { field, .. } => Passed::Output { index: field },
            Role::Prepared { field } => Passed::Prepared { index: field },
            Role::Result if c.fields.is_empty() => Passed::Null,
            Role::Result => Passed::Outputs,
            Role::Error => Passed::Error,
        });
        let status = Return::Status { ty: Scalar::I32 };
        Step::Call {
            arguments: arguments.collect(),
            returns: self.plain.map_or(status, |it| it.returns.clone()),
            zeroes_outputs: self.plain.is_some(),
        }
    }

    fn test_failure(&self) -> Option<Step> {
        let Some(plain) = self.plain else {
            return Some(Step::TestFailure {
                when: Sign::Nonzero,
                report: Report::Status {
                    whole_message: self.interface.whole_message.clone(),
                    throws: self.function.throws.clone(),
                    callbacks: self.callbacks(),
                },
            });
        };
        plain.failure.as_ref().map(|failure| Step::TestFailure {
            when: failure.when,
            report: Report::Failed {
                symbol: self.function.c.symbol.clone(),
                message: failure.message.clone(),
                callbacks: self.callbacks(),
            },
        })
    }
}

fn prepare(input: &Input) -> Step {
    match input.converter.is_lent() {
        true => Step::Lend { input: input.index },
        false => Step::Check { input: input.index },
    }
}

/// Whether an output can be refused while another one owns something.
fn could_leak(outputs: &[Output]) -> bool {
    let taken = || outputs.iter().filter(|it| !it.is_scratch);
    let may_own =
        |it: &Output| it.converter.is_pointer() || matches!(it.converter, Converter::Inline { .. });
    let another_owns = |output: &Output| taken().any(|it| it.index != output.index && may_own(it));
    taken().any(|it| it.can_be_refused() && another_owns(it))
}

/// An output, and the one that says whether it is there.
type Take = (usize, Option<usize>);

/// An absent value's fields are all zero, so only the innermost option needs a test.
fn add_takes(reading: &Reading, only_if: Option<usize>, to: &mut Vec<Take>) {
    match reading {
        Reading::Field { index } => to.push((*index, only_if)),
        Reading::Optional { index, of } => add_takes(of, Some(*index), to),
        Reading::Tuple { items } => items.iter().for_each(|it| add_takes(it, only_if, to)),
    }
}
