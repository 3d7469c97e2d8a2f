//! Enums as Ruby's FFI declares them.

use std::ops::Range;

use super::lists::{Entry, Form, Scanner};

impl Scanner<'_> {
    /// Whether a word starts Ruby's `enum :name, [...]`, `enum(...)` or `FFI::Enum.new([...])`.
    pub(super) fn is_symbol_enum(&self, keyword: usize) -> bool {
        let tokens = self.tokens;
        let is_call =
            tokens.text(keyword) == "enum" || tokens.text(keyword.wrapping_sub(2)) == "Enum";
        let next = keyword + 1;
        is_call && matches!(tokens.text(next), ":" | "(" | "[" | "FFI") && !tokens.starts_line(next)
    }

    /// Symbols, each followed by its number unless it counts on: `[:cpu, 1, :cuda]`.
    pub(super) fn symbol_enum(&mut self, keyword: usize) -> usize {
        let tokens = self.tokens;
        let first = keyword + 1;
        let arguments = match tokens.text(first) {
            "(" => tokens.inside(first),
            _ => {
                let is_end = |at: &usize| tokens.starts_line(*at) && tokens.before(*at) != ",";
                first..tokens.until(first..tokens.len(), is_end)
            }
        };
        let array = tokens.find(arguments.clone(), "[");
        let symbol = |item: &Range<usize>| {
            (item.len() == 2 && tokens.text(item.start) == ":").then_some(item.start + 1)
        };
        let tag = array.and_then(|_| tokens.items(arguments.clone()).find_map(|it| symbol(&it)));
        let start = tokens.path_start(keyword);
        let constant = (tokens.before(start) == "=").then(|| start.saturating_sub(2));
        let list = array.map_or(arguments.clone(), |open| tokens.inside(open));
        let mut items = tokens.items(list).peekable();
        let mut next = Some(0_i64);
        while let Some(name) = items.next().as_ref().and_then(symbol) {
            let entry = match items.next_if(|it| symbol(it).is_none()) {
                Some(value) => (self.literal(value.start))
                    .filter(|number| number.end == value.end)
                    .map(|number| Entry::new(name, number)),
                None => next.map(|value| Entry::counted(name, value)),
            };
            next = entry.as_ref().and_then(|entry| entry.value.checked_add(1));
            if let Some(entry) = entry {
                let scope = Some(array.unwrap_or(keyword));
                self.add(Form::Members, scope, constant.or(tag), entry);
            }
        }
        arguments.end
    }
}
