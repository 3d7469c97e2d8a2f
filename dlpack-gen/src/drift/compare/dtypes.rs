//! The codes and widths that a copy gives to named dtypes.

use super::{Comparison, titled};
use crate::drift::observed::Dtype;
use crate::drift::report::{Finding, Rule};
use crate::model::ScalarType;

impl Comparison<'_> {
    pub(super) fn dtypes(&mut self) {
        let (observed, model) = (self.observed, self.model);
        for table in &observed.dtypes {
            let start = self.findings.len();
            for seen in &table.rows {
                let mut scalars = model.dtypes.iter().flat_map(|it| &it.scalars);
                if let Some(scalar) = scalars.find(|it| seen.name.is(&it.name)) {
                    self.dtype(scalar, seen);
                }
            }
            self.soften_from(start, table.certainty);
        }
    }

    fn dtype(&mut self, scalar: &ScalarType, seen: &Dtype) {
        let (title, place) = (titled(&scalar.name, &seen.name), &seen.name.place);
        let [expected, found] = [scalar.code.value, seen.code].map(|it| self.described_code(it));
        let (code, bits) = (&scalar.code, scalar.bits);
        if seen.is_stand_in {
            let message = format!(
                "{title} has code {found} and width {}, so others take it for another type; \
                 expected {expected} and {bits}",
                seen.bits
            );
            let finding = Finding::new(Rule::LooseType, place, &code.name, message);
            self.findings.push(finding.sides(code.value, seen.code));
            return;
        }
        if seen.code != code.value && !seen.is_code_checked {
            let message = format!("{title} has code {found}, expected {expected}");
            let finding = Finding::new(Rule::WrongValue, place, &code.name, message);
            self.findings.push(finding.sides(code.value, seen.code));
        }
        if seen.bits != bits {
            let message = format!("{title} has width {}, expected {bits} bits", seen.bits);
            let finding = Finding::new(Rule::WrongWidth, place, &scalar.name, message);
            self.findings.push(finding.sides(bits, seen.bits));
        }
    }

    /// A code's number, with its name if it has one.
    fn described_code(&self, value: i64) -> String {
        let scalars = self.model.dtypes.iter().flat_map(|it| &it.scalars);
        match scalars.map(|it| &it.code).find(|it| it.value == value) {
            Some(code) => format!("{value} (`{}`)", code.name),
            None => value.to_string(),
        }
    }
}
