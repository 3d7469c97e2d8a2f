//! Copies of the model's constants: its version and its flags.

use super::lists::{List, Numbering};
use crate::drift::audit::File;
use crate::drift::audit::vocabulary::{Mark, plain};
use crate::drift::observed::{Observed, Value};
use crate::model::{Constant, Model};

pub(super) fn observe(file: &File<'_>, list: &List, observed: &mut Observed) {
    if !list.form.defines() || !file.may_have_abi_name {
        return;
    }
    let tokens = file.tokens;
    let constants = &file.vocabulary.model.constants;
    for entry in &list.entries {
        let written = tokens.name(entry.name);
        if entry.numbering != Numbering::Written || entry.tuple.is_some() {
            continue;
        }
        let name = plain(written);
        let is_it = |constant: &&Constant| match constant.bit {
            Some(_) => names_flag(file, &name, list, constant),
            None => constant.name == written.trim_start_matches('_'),
        };
        let is_former = |it: &&Constant| it.former_names.iter().any(|name| name == written);
        let present = constants.iter().find(is_it);
        if let Some(constant) = present.or_else(|| constants.iter().find(is_former)) {
            observed.constants.push(Value {
                name: file.name(entry.name, Some(&constant.name), present.is_none()),
                value: Some(entry.value),
                literal: (entry.literal.clone())
                    .filter(|_| constant.version_part.is_none())
                    .map(|it| file.place(it)),
            });
        }
    }
}

/// The words that a flag's name shares with all the others', and the rest in plain form.
fn flag_words<'m>(model: &Model, flag: &'m Constant) -> (Vec<&'m str>, String) {
    let mut words: Vec<&str> = flag.cased.snake.split('_').collect();
    let flags = model.constants.iter().filter(|it| it.bit.is_some());
    let is_shared = |at: &usize| {
        (flags.clone()).all(|it| it.cased.snake.split('_').nth(*at) == Some(words[*at]))
    };
    let shared = (0..words.len() - 1).take_while(is_shared).count();
    let own = words.split_off(shared).concat();
    (words, own)
}

/// What each name of a flag ends with, in plain form: `readonly`, `copied`.
pub(crate) fn flag_ending(model: &Model, flag: &Constant) -> String {
    let (_, own) = flag_words(model, flag);
    own.strip_prefix("is").unwrap_or(&own).into()
}

/// `DLPACK_FLAG_BITMASK_READ_ONLY` is also `FlagBitmaskReadOnly`, `DLPACK_FLAG_READ_ONLY`, and
/// `READ_ONLY` inside `DLPackFlags`.
fn names_flag(file: &File<'_>, name: &str, list: &List, flag: &Constant) -> bool {
    if name.as_bytes().last() != flag.cased.snake.as_bytes().last() {
        return false;
    }
    let (shared, own) = flag_words(file.vocabulary.model, flag);
    let bare = flag_ending(file.vocabulary.model, flag);
    let Some(prefix) = name.strip_suffix(&own).or_else(|| name.strip_suffix(&bare)) else {
        return false;
    };
    let title = list.title_in(file.tokens);
    let title = plain(title.map_or("", |at| file.tokens.text(at)));
    let mark = |text: &str| {
        let rest = (shared.iter()).fold(text.to_string(), |text, word| text.replace(word, ""));
        (rest.len() < text.len()).then(|| file.vocabulary.mark(&rest))
    };
    (shared.len() > 1 && prefix.ends_with(&shared.concat()) && file.mentions)
        || name == plain(&flag.name)
        || mark(prefix).is_some_and(|mark| mark >= Mark::Short)
        || mark(&format!("{title}{prefix}")).is_some_and(|mark| mark >= Mark::Short)
}
