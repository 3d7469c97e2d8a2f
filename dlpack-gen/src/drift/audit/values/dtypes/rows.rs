//! Pairs a dtype's name with the code and width that a file gives it.

use std::ops::Range;

use super::numbers::{Label, Numbers, Reader};
use crate::drift::audit::syntax::Feature::{BareTypes, ComplexByPart};
use crate::drift::audit::syntax::{Head, Kind};
use crate::drift::audit::values::constant_at;
use crate::model::ScalarType;

/// The most tokens that are read of one head.
const HEAD_TOKENS: usize = 128;

/// How a name is tied to its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Link {
    /// `"int8": (0, 8)`, `INT8 = (0, 8)` or `int8() { return {0, 8}; }`
    Definition,
    /// `if name == "int8": return (0, 8)`
    Branch,
    /// `("int8", 0, 8)`
    SameList,
    /// `if code == 0 and bits == 8: return "int8"`
    Result,
}

/// A dtype's name in the file.
#[derive(Clone, Debug)]
pub(super) struct Name<'a> {
    pub(super) token: usize,
    pub(super) scalar: &'a ScalarType,
    /// The words before the dtype's, in plain form. The rows of one table share them.
    pub(super) prefix: String,
}

#[derive(Clone, Debug)]
pub(super) struct Row<'a> {
    pub(super) name: Name<'a>,
    pub(super) numbers: Numbers,
    pub(super) link: Link,
    /// The block or bracket of its table.
    pub(super) scope: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum HeadKind {
    /// `if a == b`, `case a:`, `a =>`
    Condition,
    /// `else`, `default:`, or a condition with a negation.
    Otherwise,
    Other,
}

impl<'a> Reader<'a> {
    /// The file's rows, each found at its code or else at its name.
    pub(super) fn rows(&self) -> Vec<Row<'a>> {
        let mut rows = Vec::new();
        for at in 0..self.file.tokens.len() {
            if let Some(numbers) = self.numbers_at(at) {
                rows.extend(self.named_rows(at, numbers).unwrap_or_default());
            } else if let Some(row) = self.result_row(at) {
                rows.push(row);
            }
        }
        rows.retain(|row| !self.has_other_convention(row));
        rows
    }

    pub(super) fn name(&self, token: usize) -> Option<Name<'a>> {
        let tokens = self.file.tokens;
        let may_be_name = tokens.is_text(token)
            || (tokens.is_word(token) && !matches!(tokens.text(token + 1), "." | "::"));
        // `kDLBool` is a code, and no dtype.
        if !may_be_name || self.symbol(token).is_some() {
            return None;
        }
        let (scalar, prefix) = self.file.vocabulary.scalars.read(tokens.name(token))?;
        // `ComplexF32` and `complex<double>` name the type of a part.
        let outer = tokens.text(token.wrapping_sub(2));
        let is_part = prefix.ends_with("complex")
            || (tokens.before(token) == "<" && outer.eq_ignore_ascii_case("complex"));
        (!is_part).then_some(Name {
            token,
            scalar,
            prefix,
        })
    }

    /// NumPy's `"i8"` counts bytes, and Rust's `Complex64` counts the bits of one part.
    fn has_other_convention(&self, row: &Row<'_>) -> bool {
        let (tokens, token) = (self.file.tokens, row.name.token);
        let (width, bits) = (row.numbers.width, row.name.scalar.bits);
        (tokens.is_text(token) && tokens.name(token).len() <= 3 && width == 8 * bits)
            || (tokens.has(ComplexByPart)
                && tokens.text(token).starts_with("Complex")
                && width == 2 * bits)
    }

    fn kind_of(&self, head: &Head) -> HeadKind {
        let tokens = self.file.tokens;
        let level = || tokens.level(head.tokens.clone()).map(|at| tokens.text(at));
        let is_condition = level().any(|it| {
            matches!(
                it,
                "if" | "elif" | "elsif" | "elseif" | "case" | "when" | "=>"
            )
        });
        let mut all = head.tokens.clone().take(HEAD_TOKENS);
        let is_negated = all.any(|at| match tokens.text(at) {
            "!=" | "not" | "else" if at > head.tokens.start => true,
            "!" => !tokens.text(at + 1).contains("cmp"),
            _ => false,
        });
        match (is_condition, tokens.text(head.tokens.start)) {
            _ if head.tokens.is_empty() => HeadKind::Other,
            (_, "default" | "_") | (false, "else") => HeadKind::Otherwise,
            (true, _) if is_negated => HeadKind::Otherwise,
            (true, _) => HeadKind::Condition,
            (false, _) => HeadKind::Other,
        }
    }

    /// The rows of the nearest names that lead to the numbers at `at`.
    fn named_rows(&self, at: usize, numbers: Numbers) -> Option<Vec<Row<'a>>> {
        let tokens = self.file.tokens;
        let mut visited = None;
        for head in tokens.heads(at) {
            let rows = |names: Vec<Name<'a>>, link, scope| {
                let row = |name| Row {
                    name,
                    numbers,
                    link,
                    scope,
                };
                Some(names.into_iter().map(row).collect())
            };
            match self.kind_of(&head) {
                HeadKind::Otherwise => return None,
                HeadKind::Condition => {
                    return rows(self.tested_names(&head)?, Link::Branch, head.scope);
                }
                HeadKind::Other => {}
            }
            if let Some(name) = self.defined_name(&head) {
                return rows(vec![name], Link::Definition, head.scope);
            }
            let list = head.scope.filter(|it| tokens.is_opener(*it));
            let Some(list) = list.filter(|it| visited.replace(*it) != Some(*it)) else {
                continue;
            };
            if let Some(name) = self.listed_name(list) {
                return rows(vec![name], Link::SameList, tokens.scope(list));
            }
            // In `int8 = empty(shape, (0, 16))`, the name is another thing's.
            let is_later_argument = tokens.text(list) == "("
                && tokens.before(head.tokens.start) == ","
                && !tokens.level(head.tokens.clone()).eq([at - 2, at - 1]);
            if is_later_argument {
                return None;
            }
        }
        None
    }

    /// The names that a condition tests for, if any one of them is enough.
    fn tested_names(&self, head: &Head) -> Option<Vec<Name<'a>>> {
        let tokens = self.file.tokens;
        let is_end = |at: &usize| matches!(tokens.text(*at), "=>" | "return" | "then");
        let end = tokens.until(head.tokens.clone(), is_end);
        let condition = (head.tokens.start..end).take(HEAD_TOKENS);
        let names: Vec<_> = condition.clone().filter_map(|at| self.name(at)).collect();
        let has_and = (condition.into_iter()).any(|at| matches!(tokens.text(at), "&" | "and"));
        (!has_and || names.len() == 1).then_some(names)
    }

    /// The name in a head that is a key, or that declares a constant, a function or a trait.
    fn defined_name(&self, head: &Head) -> Option<Name<'a>> {
        let tokens = self.file.tokens;
        let has = |word| tokens.find(head.tokens.clone(), word).is_some();
        let is_defined = |at: &usize| {
            let before = tokens.before(tokens.path_start(*at));
            let is_type = matches!(before, "->" | "as" | "]")
                || (before == ":" && matches!(tokens.text(at + 1), "=" | "{"))
                || (tokens.has(BareTypes) && tokens.is_word(at.wrapping_sub(1)) && {
                    !matches!(before, "var" | "const" | "func") && !tokens.starts_line(*at)
                });
            match tokens.text(at + 1) {
                _ if is_type => false,
                ">" => before == "<" && (tokens.text(at + 2) == "(" || has("struct")),
                // `np.dtype(np.int8):` and `["int8"] =`
                ")" | "]" => {
                    let is_function = has("def") || has("fn") || has("func");
                    matches!(before, "(" | "[")
                        && matches!(tokens.text(at + 2), ":" | "=" | "->")
                        && !is_function
                }
                next => {
                    tokens.scope(*at) == head.scope
                        && matches!(next, ":" | "=" | ":=" | "->" | "<-" | "to" | "(" | "{")
                }
            }
        };
        let candidates = head.tokens.clone().take(HEAD_TOKENS).filter(is_defined);
        candidates.into_iter().find_map(|at| self.name(at))
    }

    /// The only name that is a whole item of a short list.
    fn listed_name(&self, list: usize) -> Option<Name<'a>> {
        let tokens = self.file.tokens;
        let inside = Some(tokens.inside(list)).filter(|it| it.len() <= HEAD_TOKENS / 2)?;
        let is_lone = |item: &Range<usize>| tokens.path_end(item.start) + 1 == item.end;
        let items = tokens.items(inside).filter(is_lone);
        let mut names = items.filter_map(|item| self.name(item.end - 1));
        names.next().filter(|_| names.next().is_none())
    }

    /// A name that is the result of the conditions around it.
    fn result_row(&self, at: usize) -> Option<Row<'a>> {
        let tokens = self.file.tokens;
        (tokens.is_word(at) || tokens.is_text(at)).then_some(())?;
        let mut value = tokens.path_start(at)..at + 1;
        // `Ok(Int8)`, `np.dtype("int8")`
        while tokens
            .opener(value.end)
            .is_some_and(|it| it + 1 == value.start)
            && tokens.text(value.end) == ")"
            && tokens.is_word(value.start.wrapping_sub(2))
        {
            value = tokens.path_start(value.start - 2)..value.end + 1;
        }
        let is_result = matches!(
            tokens.before(value.start),
            "return" | "=>" | "->" | ":" | "=" | "then"
        ) || tokens
            .opener(value.end)
            .is_some_and(|it| it + 1 == value.start);
        let name = is_result.then(|| self.name(at))??;
        (self.value_at(value.start) == value).then_some(())?;
        let heads = tokens.heads(value.start);
        let mut tested = Tested::default();
        for (index, head) in heads.iter().enumerate() {
            if self.kind_of(head) == HeadKind::Otherwise {
                return None;
            }
            self.read_tests(head, &heads[index + 1..], &mut tested)?;
            if let Some(numbers) = tested.numbers() {
                return Some(Row {
                    name,
                    numbers,
                    link: Link::Result,
                    scope: head.scope,
                });
            }
        }
        None
    }

    /// Adds what a head tests for. Returns `None` if it allows several codes or widths.
    fn read_tests(&self, head: &Head, outer: &[Head], tested: &mut Tested) -> Option<()> {
        let tokens = self.file.tokens;
        let mut here = Tested::default();
        for at in head.tokens.clone().take(HEAD_TOKENS) {
            let tuple = tokens
                .is_opener(at.wrapping_sub(1))
                .then(|| self.numbers_at(at));
            if let Some(numbers) = tuple.flatten() {
                set_once(&mut here.code, (numbers.code, numbers.is_of_abi))?;
                set_once(&mut here.width, (numbers.width, numbers.is_in_bits))?;
            } else if let Some(code) = self.symbol(at) {
                set_once(&mut here.code, (code, true))?;
            } else if tokens.kind(at) == Some(Kind::Number)
                && let Some((number, _)) = constant_at(tokens, at)
            {
                match self.compared_with(at, head, outer) {
                    Some(Label::Code) => set_once(&mut here.code, (number, false))?,
                    Some(label) => set_once(&mut here.width, (number, label == Label::Bits))?,
                    None => {}
                }
            }
        }
        tested.code = tested.code.or(here.code);
        tested.width = tested.width.or(here.width);
        Some(())
    }

    /// What a number in a head is compared with: `bits` in `t.bits() == 8`, and in
    /// `switch (t.bits) { case 8: }`.
    fn compared_with(&self, at: usize, head: &Head, outer: &[Head]) -> Option<Label> {
        let tokens = self.file.tokens;
        let label = |it: usize| Label::of(tokens.text(it));
        // JavaScript's `===` is two tokens.
        let operator = (at.saturating_sub(2)..at).find(|it| tokens.text(*it) == "==");
        if let Some(operator) = operator {
            let last = operator.checked_sub(1)?;
            return label(tokens.opener(last).map_or(last, |it| it.saturating_sub(1)));
        }
        let is_case = at == head.tokens.start || matches!(tokens.before(at), "case" | "|" | "when");
        if !is_case || tokens.scope(at) != head.scope {
            return None;
        }
        let switch = outer.iter().find(|it| it.scope != head.scope)?;
        switch.tokens.clone().rev().take(8).find_map(label)
    }
}

/// What the conditions around a result have tested so far.
#[derive(Default)]
struct Tested {
    /// With [`Numbers::is_of_abi`].
    code: Option<(i64, bool)>,
    /// With [`Numbers::is_in_bits`].
    width: Option<(i64, bool)>,
}

impl Tested {
    fn numbers(&self) -> Option<Numbers> {
        let ((code, is_of_abi), (width, is_in_bits)) = self.code.zip(self.width)?;
        Some(Numbers {
            code,
            width,
            is_of_abi,
            is_in_bits,
        })
    }
}

/// Returns `None` if the slot already has another number.
fn set_once(slot: &mut Option<(i64, bool)>, new: (i64, bool)) -> Option<()> {
    (slot.get_or_insert(new).0 == new.0).then_some(())
}
