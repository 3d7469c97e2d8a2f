//! Finds names in a header's text. bindgen locates a type, but not its fields or members.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::declarations::Location;
use crate::base::encoding::decode_in_place;
use crate::base::input::read_bytes;
use crate::base::limits::HEADER_BYTES;
use crate::base::source::{Place, Source};
use crate::base::text::{code_words, shown};

/// The files that have been looked into, by clang's name for them.
#[derive(Default)]
pub(super) struct Places(HashMap<String, Indexed>);

struct Indexed {
    source: Arc<Source>,
    /// Where each word stands outside comments and strings.
    words: HashMap<String, Vec<usize>>,
}

impl Places {
    /// The first `name` from `location` on, with its spelling in C. Moves `location` past it.
    pub(super) fn next(&mut self, name: &str, location: &mut Location) -> (String, Place) {
        let file = self.file(&location.file);
        // bindgen puts `_` after a name that is a keyword in Rust.
        let name = match name.strip_suffix('_') {
            Some(stem) if file.find(name, location.offset).is_none() => stem,
            _ => name,
        };
        let start = location.offset.min(file.source.text.len());
        let range = file
            .find(name, start)
            .map_or(start..start, |at| at..at + name.len());
        location.offset = range.end;
        (name.into(), file.source.place(range))
    }

    /// `Inner`, where bindgen says `Outer_Inner` for a type that is defined inside another.
    pub(super) fn inner_name<'a>(&mut self, name: &'a str, location: &Location) -> Option<&'a str> {
        let (file, at) = (self.file(&location.file), location.offset);
        let tails = name.match_indices('_').map(|(end, _)| &name[end + 1..]);
        // `typedef struct { ... } date_struct` is located at its keyword.
        let mut tails = tails.filter(|tail| !["struct", "enum", "union", "class"].contains(tail));
        tails.find(|tail| file.find(tail, at) == Some(at))
    }

    fn file(&mut self, path: &str) -> &Indexed {
        (self.0.entry(path.into())).or_insert_with(|| Indexed::read(Path::new(path)))
    }
}

impl Indexed {
    /// A file that cannot be read again only loses its excerpts.
    fn read(path: &Path) -> Self {
        let bytes = read_bytes(path, HEADER_BYTES).unwrap_or_default();
        let text = decode_in_place(&bytes);
        Self {
            words: words(&text),
            source: Source::new(shown(path), text),
        }
    }

    fn find(&self, word: &str, from: usize) -> Option<usize> {
        let offsets = self.words.get(word)?;
        offsets
            .get(offsets.partition_point(|at| *at < from))
            .copied()
    }
}

fn words(text: &str) -> HashMap<String, Vec<usize>> {
    let mut words: HashMap<String, Vec<usize>> = HashMap::new();
    for (at, word) in code_words(text) {
        words.entry(word.into()).or_default().push(at);
    }
    words
}
