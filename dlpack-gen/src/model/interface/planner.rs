//! Lowers the functions of both conventions to plans.

use super::plan::{Converter, Input, Output, Passed, Plan, Report, Step};
use super::{
    Access, CField, CType, Callable, CallableKind, Hold, Holder, Interface, Ownership, PlainCall,
    Reading, Return, Role, Scalar, Sign, Value,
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
        let fields = self.function.c.fields.iter().enumerate();
        let outputs = Vec::from_iter(fields.map(|(index, field)| self.output(index, field)));

        // All that can refuse an argument comes before anything is held or given.
        let mut steps = vec![self.bind()];
        steps.extend(inputs.iter().map(prepare));
        steps.extend(self.overlap_checks());
        steps.extend(self.holds(|by| matches!(by, Holder::Argument { .. })));
        steps.extend(self.gives(Ownership::Given));
        steps.push(self.call());
        steps.extend(self.test_failure());
        steps.extend(self.gives(Ownership::GivenOnSuccess));

        // A result may point into the arguments, so it is taken while they are still lent.
        let defers_failure = could_leak(&outputs);
        let reading = &self.function.c.reading;
        if let Some(reading) = reading {
            add_takes(reading, None, defers_failure, &mut steps);
        }
        steps.extend(defers_failure.then_some(Step::CheckResult));
        steps.extend(self.holds(|by| matches!(by, Holder::Field { .. })));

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
            Role::Argument { index } => Some((index, &it.ty)),
            Role::Result | Role::Error | Role::Out { .. } => None,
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

    fn output(&self, index: usize, field: &CField) -> Output {
        Output {
            index,
            name: field.name.clone(),
            offset: field.offset,
            converter: self.converter(&field.ty, false),
            needs_check: self.plain.is_some(),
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
            CType::Callback { cell } => Converter::Callback { cell: *cell },
            CType::Text { owned } => Converter::Text {
                has_length: self.plain.is_none(),
                release: owned.then(|| self.interface.release_text.clone()),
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
            CType::Handle { name, mutable } => {
                let class = self.interface.class(name);
                Converter::Object {
                    class: name.clone(),
                    is_mutable: *mutable,
                    release: class.expect("unknown classes are refused").release.clone(),
                }
            }
            CType::Stream => Converter::Stream,
            CType::Fields | CType::Error => unreachable!("these are neither arguments nor fields"),
        }
    }

    fn bind(&self) -> Step {
        let failure = self.plain.and_then(|it| it.failure.as_ref());
        Step::Bind {
            symbol: self.function.c.symbol.clone(),
            checksum: self.function.checksum.clone(),
            message: failure.and_then(|it| it.message.clone()),
        }
    }

    fn overlap_checks(&self) -> impl Iterator<Item = Step> {
        let pairs = self.plain.into_iter().flat_map(|it| &it.disjoint);
        pairs.map(|&(first, second)| Step::CheckDisjoint { first, second })
    }

    fn all_holds(&self) -> impl Iterator<Item = &'a Hold> {
        self.plain.into_iter().flat_map(|it| &it.holds)
    }

    fn holds(&self, is_wanted: fn(Holder) -> bool) -> impl Iterator<Item = Step> {
        let holds = self.all_holds().filter(move |it| is_wanted(it.by));
        holds.copied().map(Step::Hold)
    }

    /// A step for each tensor that changes owner in that way.
    fn gives(&self, wanted: Ownership) -> impl Iterator<Item = Step> {
        let cells = &self.interface.cells;
        let given = self.arguments().filter(move |(_, ty)| match ty {
            CType::Tensor { owned } => *owned && wanted == Ownership::Given,
            CType::PlainTensor(tensor) => wanted == tensor.ownership,
            CType::Cell { cell } => cells[*cell].has_given && wanted == Ownership::Given,
            CType::Scalar { .. }
            | CType::Enum { .. }
            | CType::Text { .. }
            | CType::TextCell
            | CType::Callback { .. }
            | CType::Handle { .. }
            | CType::Stream
            | CType::Nullable { .. }
            | CType::Fields
            | CType::Error => false,
        });
        given.map(|(input, _)| Step::Give { input })
    }

    fn call(&self) -> Step {
        let c = &self.function.c;
        let arguments = c.parameters.iter().map(|it| match it.role {
            Role::Argument { index } => Passed::Input { index },
            Role::Out { field } => Passed::Output { index: field },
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
            let callbacks = self
                .arguments()
                .filter(|(_, ty)| matches!(ty, CType::Callback { .. }));
            return Some(Step::TestFailure {
                when: Sign::Nonzero,
                report: Report::Status {
                    whole_message: self.interface.whole_message.clone(),
                    throws: self.function.throws.clone(),
                    callbacks: callbacks.map(|(index, _)| index).collect(),
                },
            });
        };
        plain.failure.as_ref().map(|failure| Step::TestFailure {
            when: failure.when,
            report: Report::Failed {
                symbol: self.function.c.symbol.clone(),
                message: failure.message.clone(),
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
    let another_owns = |output: &Output| {
        let mut others = outputs.iter().filter(|it| it.index != output.index);
        others.any(|it| it.converter.is_pointer())
    };
    outputs
        .iter()
        .any(|it| it.can_be_refused() && another_owns(it))
}

/// An absent value's fields are all zero, so only the innermost option needs a test.
fn add_takes(reading: &Reading, only_if: Option<usize>, defers_failure: bool, to: &mut Vec<Step>) {
    match reading {
        Reading::Field { index } => to.push(Step::Take {
            output: *index,
            only_if,
            defers_failure,
        }),
        Reading::Optional { index, of } => add_takes(of, Some(*index), defers_failure, to),
        Reading::Tuple { items } => {
            for item in items {
                add_takes(item, only_if, defers_failure, to);
            }
        }
    }
}
