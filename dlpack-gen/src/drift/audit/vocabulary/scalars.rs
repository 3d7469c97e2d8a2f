//! The names of scalar types: `float32`, `TYPE_FP32`, `kF32` and `float32_t` are all one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{abbreviated, plain, plain_backwards, shortened, strip_end, words};
use crate::model::{Model, ScalarType};

/// Other words for a scalar type. `float`, `int` and `long` are none, since their widths vary.
const SYNONYMS: [(&str, &str); 3] = [
    ("boolean", "bool"),
    ("double", "float64"),
    ("half", "float16"),
];
/// Words after a name that add nothing to it.
const TAGS: [&str; 3] = ["t", "type", "dtype"];

pub(crate) struct ScalarNames<'m> {
    names: FxHashMap<String, &'m ScalarType>,
    /// The last byte of each name, and the one before it.
    ends: FxHashSet<[Option<u8>; 2]>,
}

fn end_of(mut backwards: impl Iterator<Item = u8>) -> [Option<u8>; 2] {
    [backwards.next(), backwards.next()]
}

impl<'m> ScalarNames<'m> {
    pub(crate) fn new(model: &'m Model) -> Self {
        let mut names = FxHashMap::default();
        let scalars = model.dtypes.iter().flat_map(|it| &it.scalars);
        // A handle is as wide as the target's pointers.
        for scalar in scalars.filter(|it| it.name != "handle") {
            let synonyms = SYNONYMS.iter().filter(|it| it.1 == scalar.name);
            // `fp32`, but not `fp8_e4m3`, which is CUDA's name for `float8_e4m3fn`.
            let fp = (!scalar.name.contains('_')).then(|| scalar.name.replace("float", "fp"));
            let spellings = std::iter::once(scalar.name.clone())
                .chain(fp)
                .chain(abbreviated(&scalar.name))
                .chain(synonyms.map(|it| it.0.into()));
            names.extend(spellings.map(|name| (plain(&name), scalar)));
        }
        let ends = names.keys().map(|it| end_of(plain_backwards(it))).collect();
        Self { names, ends }
    }

    /// Rules out most names by their last letters, before they are split into words.
    fn may_be_in(&self, written: &str) -> bool {
        let written = shortened(written);
        let has_end_before = |tag: &str| {
            let mut rest = plain_backwards(written);
            strip_end(&mut rest, tag) && {
                let [last, before] = end_of(rest);
                self.ends.contains(&[last, before]) || self.ends.contains(&[last, None])
            }
        };
        // The lower case of another letter may be in ASCII.
        has_end_before("") || TAGS.into_iter().any(has_end_before) || !written.is_ascii()
    }

    /// The scalar type that a name ends with, and the plain form of the words before that.
    pub(in crate::drift::audit) fn read(&self, written: &str) -> Option<(&'m ScalarType, String)> {
        let mut words = self.may_be_in(written).then(|| words(written))?;
        words.pop_if(|last| TAGS.contains(&&**last));
        (0..words.len()).find_map(|start| {
            let scalar = self.names.get(&plain(&words[start..].concat()))?;
            Some((*scalar, plain(&words[..start].concat())))
        })
    }
}
