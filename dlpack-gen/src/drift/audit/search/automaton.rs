//! Tells which of many words are in the [`plain`] form of a text, in one pass over the text itself.
//!
//! Every byte of every file comes through here, so there is no branch for a byte or for a match:
//! the pass only notes the states that it reaches, and the words are looked up afterwards.
//!
//! [`plain`]: crate::drift::audit::vocabulary::plain

use std::array;

use aho_corasick::Anchored;
use aho_corasick::automaton::Automaton as _;
use aho_corasick::nfa::contiguous::NFA;
use rustc_hash::FxHashMap;

const ALPHABET: &[u8; 36] = b"abcdefghijklmnopqrstuvwxyz0123456789";
/// The column of the bytes that the plain form leaves out.
const SEPARATOR: usize = ALPHABET.len();
/// For each byte, its column in the table of transitions.
const COLUMNS: [u8; 256] = {
    let (mut columns, mut column) = ([SEPARATOR as u8; 256], 0);
    while column < ALPHABET.len() {
        columns[ALPHABET[column] as usize] = column as u8;
        columns[ALPHABET[column].to_ascii_uppercase() as usize] = column as u8;
        column += 1;
    }
    columns
};
/// Each step waits for the one before, so this many parts of a text are read side by side.
const PARTS: usize = 6;

/// How a word occurs in a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Occurrence {
    None,
    Anywhere,
    /// With no letter or digit right after it.
    AtEnd,
}

pub(super) struct Automaton {
    /// By state and column. The first state is the start.
    transitions: Vec<[u16; SEPARATOR + 1]>,
    /// The states at which words end, each with those words and how they occur.
    matches: Vec<(usize, Vec<usize>, Occurrence)>,
    words: usize,
    longest_word: usize,
}

impl Automaton {
    /// Returns `None` if the words need too many states.
    pub(super) fn new(words: &[String]) -> Option<Self> {
        let nfa = NFA::builder().prefilter(false).build(words).ok()?;
        // A state is one of the NFA's, which reads plain text, and how its words occur.
        let start = (nfa.start_state(Anchored::No).ok()?, Occurrence::Anywhere);
        let (mut states, mut numbers) = (vec![start], FxHashMap::from_iter([(start, 0)]));
        let (mut transitions, mut matches) = (Vec::new(), Vec::new());
        while let Some(&(id, occurrence)) = states.get(transitions.len()) {
            if nfa.is_match(id) {
                let words = (0..nfa.match_len(id)).map(|it| nfa.match_pattern(id, it).as_usize());
                matches.push((transitions.len(), words.collect(), occurrence));
            }
            let mut row = [0; SEPARATOR + 1];
            for (column, cell) in row.iter_mut().enumerate() {
                let next = match ALPHABET.get(column) {
                    Some(it) => (nfa.next_state(Anchored::No, id, *it), Occurrence::Anywhere),
                    None if nfa.is_match(id) => (id, Occurrence::AtEnd),
                    None => (id, occurrence),
                };
                let number = numbers.entry(next).or_insert_with(|| {
                    states.push(next);
                    states.len() - 1
                });
                *cell = u16::try_from(*number).ok()?;
            }
            transitions.push(row);
        }
        Some(Self {
            transitions,
            matches,
            words: words.len(),
            longest_word: nfa.max_pattern_len(),
        })
    }

    /// For each word, how it occurs.
    pub(super) fn find(&self, text: &[u8]) -> Vec<Occurrence> {
        let mut reached = vec![false; self.transitions.len()];
        let mut step = |state: &mut usize, byte: u8| {
            // Noting the old state does not have to wait for the new one.
            reached[*state] = true;
            *state = self.transitions[*state][usize::from(COLUMNS[usize::from(byte)])].into();
        };
        let parts = self.parts(text);
        let shortest = parts.iter().map(|it| it.len()).min().unwrap_or(0);
        let starts = parts.map(|it| &it[..shortest]);
        let mut states = [0; PARTS];
        for at in 0..shortest {
            for (state, start) in states.iter_mut().zip(starts) {
                step(state, start[at]);
            }
        }
        for (state, part) in states.iter_mut().zip(parts) {
            part[shortest..].iter().for_each(|byte| step(state, *byte));
        }
        step(&mut states[PARTS - 1], b'\n');
        states.into_iter().for_each(|last| reached[last] = true);

        let mut occurrences = vec![Occurrence::None; self.words];
        for (_, words, occurrence) in self.matches.iter().filter(|it| reached[it.0]) {
            for word in words {
                occurrences[*word] = occurrences[*word].max(*occurrence);
            }
        }
        occurrences
    }

    /// The parts overlap, so that each word is whole in one of them, with the byte after it.
    fn parts<'t>(&self, text: &'t [u8]) -> [&'t [u8]; PARTS] {
        array::from_fn(|index| {
            let [cut, end] = [index, index + 1].map(|it| it * text.len() / PARTS);
            let mut letters = (0..cut)
                .rev()
                .filter(|at| text[*at].is_ascii_alphanumeric());
            &text[letters.nth(self.longest_word).unwrap_or(0)..end]
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{Automaton, Occurrence};

    #[test]
    fn a_word_is_found_wherever_the_text_is_cut() {
        let words = ["cuda", "cudahost", "host", "cpu"].map(String::from);
        let automaton = Automaton::new(&words).unwrap();
        let cases = [
            ("CUDA__Host", [Occurrence::AtEnd; 3]),
            ("kCudaHosts", [Occurrence::Anywhere; 3]),
        ];
        for (name, expected) in cases {
            for before in 0..=80 {
                let text = format!("{}{name}{}", "x".repeat(before), " ".repeat(80 - before));
                let found = automaton.find(text.as_bytes());
                assert_eq!(found[..3], expected, "{text}");
                assert_eq!(found[3], Occurrence::None);
            }
        }
    }

    #[test]
    fn too_many_words_are_refused() {
        let words = Vec::from_iter((0..70_000).map(|it| it.to_string()));
        assert!(Automaton::new(&words).is_none());
    }
}
