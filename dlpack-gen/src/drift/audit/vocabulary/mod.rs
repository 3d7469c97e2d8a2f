//! The model's names, and the ways in which people respell them.

mod scalars;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use heck::ToSnakeCase;
use rustc_hash::FxHashMap;

use self::scalars::ScalarNames;
use crate::base::limits::NAME_BYTES;
use crate::model::{Cased, Enum, Member, Model, Type};

/// Words that people put between the ABI's mark and a member's name, besides those of the enums.
const FILLERS: [&str; 7] = ["k", "dev", "dtype", "kind", "enum", "to", "s"];

/// A name's letters and digits in lower case, so that `CUDA_HOST` and `CudaHost` are the same.
pub(super) fn plain(name: &str) -> String {
    let mut plain = String::with_capacity(name.len());
    let kept = name.bytes().filter(u8::is_ascii_alphanumeric);
    kept.for_each(|byte| plain.push(char::from(byte.to_ascii_lowercase())));
    plain
}

/// The bytes of a name's [`plain`] form from the last to the first, without an allocation.
fn plain_backwards(name: &str) -> impl DoubleEndedIterator<Item = u8> + Clone {
    let kept = name.bytes().rev().filter(u8::is_ascii_alphanumeric);
    kept.map(|byte| byte.to_ascii_lowercase())
}

/// Takes a word off the end of a name that is read backwards, if it ends with that word.
fn strip_end(name: &mut (impl Iterator<Item = u8> + Clone), word: &str) -> bool {
    let mut rest = name.clone();
    let is_end = word.bytes().rev().all(|byte| rest.next() == Some(byte));
    if is_end {
        *name = rest;
    }
    is_end
}

/// How clearly a name belongs to the ABI. A mark is the ABI's name, or a prefix such as `kDL`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mark {
    None,
    /// The mark stands among other words, as in `USE_DLPACK_CUDA`.
    Buried,
    /// A mark that others use too, as in `DL_CUDA`.
    Short,
    /// As in `kDLCUDA` and `DLPACK_DEVICE_CUDA`.
    Full,
}

/// One spelling of a member, without a prefix: `cudahost`, `cpupinned`, `f32`.
#[derive(Debug)]
pub(super) struct Spelling<'m> {
    pub(super) stem: String,
    /// Indices into the model's enums, and into that enum's members.
    pub(super) index: (usize, usize),
    pub(super) member: &'m Member,
    pub(super) former: bool,
    /// The width of the scalar type of this name.
    pub(super) bits: Option<i64>,
    /// Whether it names one of several scalar types of the member, as `float32` does.
    pub(super) is_sized: bool,
}

/// A name in a file, split into a member's spelling and the words around it.
#[derive(Debug)]
pub(super) struct Reading<'v> {
    pub(super) spelling: &'v Spelling<'v>,
    /// What is around the stem, in plain form. The members of one copy share it.
    pub(super) prefix: String,
    pub(super) suffix: &'v str,
    pub(super) mark: Mark,
}

pub(super) struct Vocabulary<'m> {
    pub(super) model: &'m Model,
    /// By their last two bytes, the longest first.
    spellings: FxHashMap<[u8; 2], Vec<Spelling<'m>>>,
    /// The ABI's name, then the members' prefixes that are long enough to be its alone.
    pub(super) full_marks: Vec<String>,
    /// The capitals of those prefixes, which the names of types start with too.
    pub(super) short_marks: Vec<String>,
    /// Words that may stand between a mark and a member's name, the longest first.
    pub(super) fillers: Vec<String>,
    pub(super) scalars: ScalarNames<'m>,
    /// The names of the enums and structs.
    types: Vec<&'m str>,
    pub(super) prefixes: BTreeSet<&'m str>,
}

impl<'m> Vocabulary<'m> {
    pub(super) fn new(model: &'m Model) -> Self {
        let prefixes = model.enums.iter().flat_map(|item| &item.prefixes);
        let prefixes = prefixes.map(String::as_str);
        let prefixes = BTreeSet::from_iter(prefixes.filter(|it| plain(it).len() > 2));
        let marks = prefixes.iter().map(|prefix| plain(prefix));
        let capitals = (prefixes.iter()).map(|it| plain(it.trim_start_matches(char::is_lowercase)));
        let short_marks = Vec::from_iter(capitals.filter(|mark| mark.len() > 1));
        let words = (model.enums.iter()).flat_map(|item| item.cased.snake.split('_'));
        let words = words.filter(|word| !short_marks.iter().any(|mark| mark == word));
        let mut fillers: Vec<String> = words.chain(FILLERS).map(String::from).collect();
        fillers.sort_by_key(|word| Reverse(word.len()));
        let enums = model.enums.iter().map(|item| item.name.as_str());
        let structs = model.structs.iter().map(|item| item.name.as_str());
        let mut spellings: FxHashMap<_, Vec<Spelling<'_>>> = FxHashMap::default();
        let ends = fillers.iter().flat_map(|it| it.as_bytes().last_chunk());
        spellings.extend(ends.map(|it| (*it, Vec::new())));
        for spelling in spellings_of(model) {
            if let Some(key) = spelling.stem.as_bytes().last_chunk() {
                let same_end = spellings.entry(*key).or_default();
                match same_end.iter_mut().find(|it| it.stem == spelling.stem) {
                    Some(first) => first.bits = first.bits.or(spelling.bits),
                    None => same_end.push(spelling),
                }
            }
        }
        (spellings.values_mut()).for_each(|all| all.sort_by_key(|it| Reverse(it.stem.len())));
        Self {
            model,
            spellings,
            full_marks: std::iter::once(plain(&model.name)).chain(marks).collect(),
            short_marks,
            fillers,
            scalars: ScalarNames::new(model),
            types: enums.chain(structs).collect(),
            prefixes,
        }
    }

    pub(super) fn spellings(&self) -> impl Iterator<Item = &Spelling<'m>> {
        self.spellings.values().flatten()
    }

    /// The fillers that may follow a member's name too, as in `CUDA_DEVICE`.
    pub(super) fn suffixes(&self) -> impl Iterator<Item = &str> {
        self.fillers
            .iter()
            .map(String::as_str)
            .filter(|it| it.len() > 3)
    }

    /// The member that a name ends with, if any.
    pub(super) fn read(&self, written: &str) -> Option<Reading<'_>> {
        (written.len() <= NAME_BYTES).then_some(())?;
        // What is left of the name, in plain form and backwards. Most names need no more than that.
        let mut rest = plain_backwards(written);
        let mut suffix = "";
        for _ in 0..3 {
            let mut end = rest.clone();
            let [last, before] = [end.next()?, end.next()?];
            let mut same_end = self.spellings.get(&[before, last])?.iter();
            if let Some(spelling) = same_end.find(|it| strip_end(&mut rest, &it.stem)) {
                let prefix = String::from_iter(rest.rev().map(char::from));
                let mut mark = self.mark(&prefix);
                // Such a name is as likely a variable that holds a device or a tensor.
                let is_lower_case = !written.bytes().any(|byte| byte.is_ascii_uppercase());
                if is_lower_case || !matches!(suffix, "" | "type" | "code") {
                    mark = mark.min(Mark::Buried);
                }
                return Some(Reading {
                    spelling,
                    prefix,
                    suffix,
                    mark,
                });
            }
            let filler = self.suffixes().find(|it| strip_end(&mut rest, it))?;
            suffix = if suffix.is_empty() { filler } else { suffix };
        }
        None
    }

    /// How a prefix, or the name of a group, is marked. Both are in plain form.
    pub(super) fn mark(&self, name: &str) -> Mark {
        let mut best = Mark::None;
        let mut rest = name;
        while !rest.is_empty() {
            let kinds = [
                (&self.full_marks, Mark::Full),
                (&self.short_marks, Mark::Short),
                (&self.fillers, Mark::None),
            ];
            let next = kinds.into_iter().find_map(|(words, mark)| {
                let tail = words.iter().find_map(|it| rest.strip_prefix(it.as_str()));
                Some((tail?, mark))
            });
            let Some((tail, mark)) = next else {
                let is_buried = self.full_marks.iter().any(|it| name.contains(it));
                return if is_buried { Mark::Buried } else { Mark::None };
            };
            (rest, best) = (tail, best.max(mark));
        }
        best
    }

    /// A type's plain name without the mark in front.
    pub(super) fn unmarked<'n>(&self, name: &'n str) -> Option<&'n str> {
        let mut marks = self.full_marks.iter().chain(&self.short_marks);
        marks.find_map(|mark| name.strip_prefix(mark.as_str()))
    }

    /// Whether a type's name is one of these, give or take case, underscores, the form of the
    /// mark, and a tag such as `_t`.
    pub(super) fn names_type(&self, written: &str, name: &str, former: &[String]) -> Option<bool> {
        let written = (written.len() <= NAME_BYTES).then(|| plain(written))?;
        let tags = " t c ffi native raw layout struct enum".split(' ');
        let matches = |name: &str| {
            let name = plain(name);
            let is_it = |bare: &str| {
                let stem = self.unmarked(bare);
                bare == name || (stem.is_some() && stem == self.unmarked(&name))
            };
            let mut forms = (tags.clone())
                .flat_map(|tag| [written.strip_suffix(tag), written.strip_prefix(tag)]);
            forms.any(|bare| bare.is_some_and(is_it))
        };
        match matches(name) {
            true => Some(false),
            false => former.iter().any(|name| matches(name)).then_some(true),
        }
    }

    /// How surely some text speaks of the ABI: 0 for not, 1 if it has one short name of a type,
    /// which another project may use too, and more otherwise.
    pub(super) fn mentions_in(&self, text: &[u8]) -> usize {
        const LONG: usize = 12;
        let has = |text: &[u8], part: &str| memchr::memmem::find(text, part.as_bytes()).is_some();
        let types = self.types.iter().filter(|name| has(text, name));
        let is_sure = self.prefixes.iter().any(|prefix| has(text, prefix))
            || has(&text.to_ascii_lowercase(), &self.model.name);
        match is_sure {
            true => 2,
            false => types.map(|name| 1 + usize::from(name.len() >= LONG)).sum(),
        }
    }

    /// The member that one of NumPy's letters for a kind of element stands for.
    pub(super) fn read_kind(&self, letter: &str) -> Option<Reading<'_>> {
        let kinds = ["bool", "complex", "float", "int", "uint"];
        self.read(kinds.iter().find(|kind| kind[..1] == *letter)?)
    }

    /// The plain names of the other fields of the struct that holds an enum, such as `device_id`.
    pub(super) fn sibling_fields(&self, item: &Enum) -> Option<Vec<String>> {
        let holds = |ty: &Type| matches!(ty, Type::Enum { name, .. } if *name == item.name);
        let mut structs = self.model.structs.iter();
        let holder = structs.find(|it| it.fields.iter().any(|field| holds(&field.ty)))?;
        let others = holder.fields.iter().filter(|field| !holds(&field.ty));
        Some(others.map(|field| plain(&field.name)).collect())
    }

    /// Whether a prefix has only marks and filler words, as in `kCPU` or `DEVICE_TYPE_CPU`.
    pub(super) fn is_filler(&self, prefix: &str) -> bool {
        let marked = format!("{}{prefix}", self.full_marks[0]);
        self.mark(&marked) == Mark::Full
    }
}

fn spellings_of(model: &Model) -> Vec<Spelling<'_>> {
    let mut all = Vec::new();
    for (outer, item) in model.enums.iter().enumerate() {
        for (inner, member) in item.members.iter().enumerate() {
            let mut add = |name: &str, former, bits, is_sized| {
                all.push(Spelling {
                    stem: plain(name),
                    index: (outer, inner),
                    member,
                    former,
                    bits,
                    is_sized,
                });
            };
            add(&member.short_name, false, None, false);
            for (at, name) in member.names().enumerate() {
                add(Cased::stem(name, &item.prefixes), at > 0, None, false);
            }
            let scalars = scalars_of(model, item, member);
            for (name, bits) in &scalars {
                add(name, false, Some(*bits), scalars.len() > 1);
                if let Some(short) = abbreviated(name) {
                    add(&short, false, Some(*bits), scalars.len() > 1);
                }
            }
        }
    }
    all
}

fn scalars_of<'m>(model: &'m Model, item: &Enum, member: &Member) -> Vec<(&'m str, i64)> {
    let dtypes = model.dtypes.iter().filter(|it| it.enum_name == item.name);
    let scalars = dtypes.flat_map(|dtypes| &dtypes.scalars);
    let scalars = scalars.filter(|scalar| scalar.code.name == member.name);
    scalars.map(|it| (it.name.as_str(), it.bits)).collect()
}

/// `f32` for `float32`, `u8` for `uint8`, `bf16` for `bfloat16`.
pub(super) fn abbreviated(scalar: &str) -> Option<String> {
    let (word, digits) = scalar.split_at(scalar.find(|it: char| it.is_ascii_digit())?);
    let letters = word.strip_suffix("loat").or(word.get(..1))?;
    let is_number = word.ends_with("float") || word.ends_with("int");
    (is_number && digits.parse::<u32>().is_ok()).then(|| format!("{letters}{digits}"))
}

/// The words of a name, in lower case.
pub(super) fn words(name: &str) -> Vec<String> {
    let name = shortened(name);
    // Converting is slow, and most names need none.
    let is_lower_case = |it: u8| it.is_ascii_lowercase() || it.is_ascii_digit();
    let is_word = |it: &str| !it.is_empty() && it.bytes().all(is_lower_case);
    match name.split('_').all(is_word) {
        true => name.split('_').map(String::from).collect(),
        false => name.to_snake_case().split('_').map(String::from).collect(),
    }
}

fn shortened(name: &str) -> &str {
    name.get(..NAME_BYTES).unwrap_or(name)
}
