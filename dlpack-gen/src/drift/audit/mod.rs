//! `dlpack-gen audit`: finds hand-written copies of the ABI in source files, and judges them.
//!
//! A file goes through a word search, the lexer, and the finders: `layouts` and `values`.
//! They decide what is a copy of what, and `compare` decides whether it is right.

pub(crate) mod fix;
mod layouts;
mod search;
mod silence;
mod syntax;
mod tree;
mod values;
mod vocabulary;

use std::cell::{LazyCell, OnceCell};
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use self::search::{Found, WordSearch};
use self::syntax::{Feature, Language, Tokens};
pub(crate) use self::tree::{Exemption, Settings, Survey, survey};
use self::values::{Conflict, Obstacles};
use self::vocabulary::{Reading, Vocabulary, plain};
use crate::base::encoding::{decode, has_cr_line_ends, is_utf16};
use crate::base::limits::{
    AUDIT_COPIES, AUDIT_FILE_BYTES, AUDIT_FINDINGS, AUDIT_LINE_BYTES, NAME_BYTES,
};
use crate::base::source::{Place, Source};
use crate::base::text::{counted, printable, quoted};
use crate::drift::compare::compare;
use crate::drift::observed::{Name, Observed, Origin};
use crate::drift::report::{Checked, Finding, Rule};
use crate::model::{Enum, Model};

/// Why a file was not audited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Skip {
    OtherKind,
    Binary,
    TooLarge,
    Minified,
    CrLineEnds,
    Link,
    Special,
    Unreadable,
}

impl Skip {
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::OtherKind => "not source code",
            Self::Binary => "binary, or UTF-16 with no byte order mark",
            Self::TooLarge => "too large",
            Self::Minified => "minified",
            Self::CrLineEnds => "with CR line ends, not LF or CRLF",
            Self::Link => "symbolic link",
            Self::Special => "not a plain file",
            Self::Unreadable => "unreadable",
        }
    }
}

/// What one file holds.
#[derive(Debug, Default)]
pub(crate) struct Audited {
    pub(crate) findings: Vec<Finding>,
    pub(crate) checked: Vec<Checked>,
    pub(crate) remarks: Vec<String>,
    /// How many findings comments have silenced.
    pub(crate) silenced: usize,
    /// The copies, and what starts a comment among them. `adopt` works from these.
    pub(crate) observed: Option<Observed>,
    pub(crate) comment_leader: &'static str,
    /// The strings of C that are given to `cdef`.
    pub(crate) embedded_c: Vec<Range<usize>>,
    /// The bytes at which the members start whose implicit numbers depend on the build.
    pub(crate) depends_on_build: HashSet<usize>,
    conflicts: Vec<Conflict>,
}

/// A model, prepared for auditing many files.
pub(crate) struct Auditor<'m> {
    vocabulary: Vocabulary<'m>,
    search: WordSearch,
}

/// A file that is being read for copies.
struct File<'a> {
    tokens: &'a Tokens<'a>,
    vocabulary: &'a Vocabulary<'a>,
    source: &'a Arc<Source>,
    /// Whether its name or its text, comments included, speaks of the ABI.
    mentions: bool,
    /// Whether the word search found something like one of the ABI's names.
    may_have_abi_name: bool,
    /// The plain form of each word in its code.
    words: OnceCell<FxHashSet<String>>,
    names_abi_in_code: OnceCell<bool>,
}

impl<'m> Auditor<'m> {
    pub(crate) fn new(model: &'m Model) -> Self {
        let vocabulary = Vocabulary::new(model);
        let search = WordSearch::new(&vocabulary);
        Self { vocabulary, search }
    }

    /// Audits any bytes as the file `name`, whose extension tells the language. It does no I/O.
    pub(crate) fn audit(&self, name: &str, bytes: &[u8]) -> Result<Audited, Skip> {
        let language = Language::of(name).ok_or(Skip::OtherKind)?;
        if bytes.len() as u64 > AUDIT_FILE_BYTES {
            return Err(Skip::TooLarge);
        }
        // Most files end at the word search, for which only UTF-16 needs decoding.
        let text = LazyCell::new(|| decode(bytes).text);
        let is_wide = is_utf16(bytes);
        let narrow = if is_wide { text.as_bytes() } else { bytes };
        if memchr::memchr(0, &narrow[..narrow.len().min(8 << 10)]).is_some() {
            return Err(Skip::Binary);
        }
        if has_cr_line_ends(narrow) {
            return Err(Skip::CrLineEnds);
        }
        match self.search.run(narrow) {
            _ if self.is_named_after_abi(name) => {
                self.parse(name, &text, language, Found::EVERYTHING)
            }
            found if found.is_nothing() => Ok(Audited::default()),
            found => self.parse(name, &text, language, found),
        }
    }

    /// Audits a text without the word search, which changes no result.
    #[cfg(feature = "__fuzz")]
    pub(crate) fn audit_unfiltered(&self, name: &str, bytes: &[u8]) -> Result<Audited, Skip> {
        let language = Language::of(name).ok_or(Skip::OtherKind)?;
        self.parse(name, &decode(bytes).text, language, Found::EVERYTHING)
    }

    fn is_named_after_abi(&self, path: &str) -> bool {
        let file_name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        self.vocabulary.mentions_in(file_name.as_bytes()) > 0
    }

    fn parse(
        &self,
        name: &str,
        text: &str,
        language: Language,
        found: Found,
    ) -> Result<Audited, Skip> {
        let may_have_abi_name = found.abi_name;
        if text.len() > AUDIT_LINE_BYTES && text.lines().any(|it| it.len() > AUDIT_LINE_BYTES) {
            return Err(Skip::Minified);
        }
        let source = Source::new(printable(name), text);
        let tokens = Tokens::new(&source.text, 0..text.len(), language).ok_or(Skip::TooLarge)?;
        let mentions = self.is_named_after_abi(name)
            || (may_have_abi_name && self.vocabulary.mentions_in(text.as_bytes()) > 1);
        let (mut observed, mut obstacles) = (Observed::new(Origin::Copy), Obstacles::default());
        let mut observe = |tokens: &Tokens<'_>| {
            let file = File {
                tokens,
                vocabulary: &self.vocabulary,
                source: &source,
                mentions,
                may_have_abi_name,
                words: OnceCell::new(),
                names_abi_in_code: OnceCell::new(),
            };
            let enum_types = match found.structs {
                true => layouts::observe(&file, &mut observed),
                false => Vec::new(),
            };
            values::observe(&file, &enum_types, &mut observed, &mut obstacles);
        };
        observe(&tokens);
        let embedded_c: Vec<_> = c_declarations(&tokens).collect();
        let lexed = |part: &Range<usize>| Tokens::new(&source.text, part.clone(), Language::C);
        (embedded_c.iter().filter_map(lexed)).for_each(|tokens| observe(&tokens));
        let values = observed.constants.len() + observed.enums.len() + observed.dtypes.len();
        if values + observed.structs.len() > AUDIT_COPIES {
            return Err(Skip::TooLarge);
        }
        Ok(Audited {
            embedded_c,
            depends_on_build: obstacles.depends_on_build,
            ..self.judge(observed, &tokens, &source, obstacles.conflicts)
        })
    }

    fn judge(
        &self,
        observed: Observed,
        tokens: &Tokens<'_>,
        source: &Source,
        conflicts: Vec<Conflict>,
    ) -> Audited {
        let model = self.vocabulary.model;
        let mut findings = compare(&observed, model, &model.targets[0]);
        let found = findings.len();
        let mut unknown = Vec::new();
        let allowances = silence::allowances(tokens, &mut unknown);
        findings.retain(|finding| !allowances.iter().any(|it| it.covers(finding)));
        let silenced = found - findings.len();
        let remark = |(at, id): &(usize, String)| {
            let (line, hint) = (source.line_at(*at).0, Rule::suggestion(id));
            let (path, id) = (&source.name, quoted(id));
            format!("{path}:{line}: there is no rule {id}; {hint}")
        };
        let mut remarks: Vec<String> = unknown.iter().take(10).map(remark).collect();
        if findings.len() > AUDIT_FINDINGS {
            let rest = counted(findings.len() - AUDIT_FINDINGS, "more finding");
            remarks.push(format!("{}: {rest} not shown", source.name));
            findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
            findings.truncate(AUDIT_FINDINGS);
        }
        fix::withdraw(&mut findings, &conflicts);
        Audited {
            findings,
            checked: checked(&observed, model),
            remarks,
            silenced,
            observed: Some(observed),
            comment_leader: tokens.language.comments[0],
            conflicts,
            ..Audited::default()
        }
    }
}

/// The strings of C that Python's cffi and LuaJIT are given with `cdef`.
fn c_declarations<'t>(tokens: &'t Tokens<'t>) -> impl Iterator<Item = Range<usize>> + 't {
    let inside = |call: usize| {
        let at = call + 1 + usize::from(tokens.text(call + 1) == "(");
        let text = Some(tokens.text(at)).filter(|_| tokens.is_text(at))?;
        let inside = (text.trim_start_matches('r')).trim_start_matches(['"', '\'', '[']);
        let start = tokens.bytes(at).end.checked_sub(inside.len())?;
        Some(start..start + inside.trim_end_matches(['"', '\'', ']']).len())
    };
    let all = (0..tokens.len()).take_while(|_| tokens.has(Feature::Cdef));
    (all.filter(|at| tokens.text(*at) == "cdef")).filter_map(inside)
}

/// The copies, so that a clean report shows what it covers.
fn checked(observed: &Observed, model: &Model) -> Vec<Checked> {
    let enums =
        (observed.enums.iter()).map(|it| (&it.name, Some(counted(it.members.len(), "value"))));
    let structs =
        (observed.structs.iter()).map(|it| (&it.name, Some(counted(it.fields.len(), "field"))));
    let constants = observed.constants.iter().map(|it| (&it.name, None));
    let line = |(name, size): (&Name, Option<String>)| {
        let mut what = name.item.clone().unwrap_or_default();
        if what != name.written {
            what += &format!(" as {}", quoted(&name.written));
        }
        what.extend(size.map(|size| format!(", {size}")));
        let source = &name.place.source;
        Checked {
            path: source.name.clone(),
            line: source.line_at(name.place.range.start).0,
            what,
        }
    };
    let copies = enums.chain(structs).chain(constants).map(line);
    // A table whose codes are in a copy of the enum already has a line.
    let tables = observed.dtypes.iter().map(|it| &it.rows);
    let tables = tables.filter(|rows| !rows.iter().any(|it| it.is_code_checked));
    let dtypes = tables.filter_map(|rows| {
        let written = model.dtypes.as_ref()?.struct_name.clone();
        let name = Name {
            item: Some(written.clone()),
            written,
            ..rows.first()?.name.clone()
        };
        Some(line((&name, Some(counted(rows.len(), "dtype")))))
    });
    copies.chain(dtypes).collect()
}

impl File<'_> {
    fn place(&self, tokens: Range<usize>) -> Place {
        let [first, last] = [tokens.start, tokens.end - 1].map(|at| self.tokens.bytes(at));
        self.source.place(first.start..last.end)
    }

    fn name(&self, token: usize, item: Option<&String>, former: bool) -> Name {
        let written = self.tokens.name(token).chars();
        Name {
            written: written.take(NAME_BYTES).collect(),
            item: item.cloned(),
            former,
            place: self.place(token..token + 1),
        }
    }

    /// The name of a group that has none of its own.
    fn untitled(&self, first: usize, item: &Enum) -> Name {
        let (written, name) = (item.name.clone(), self.name(first, Some(&item.name), false));
        Name { written, ..name }
    }

    /// The member that a token names. In a file about the ABI, NumPy's `"f"` names one too.
    fn read(&self, token: usize) -> Option<Reading<'_>> {
        match self.tokens.name(token) {
            letter if letter.len() == 1 && !self.tokens.is_word(token) => {
                self.vocabulary.read_kind(letter).filter(|_| self.mentions)
            }
            name => self.vocabulary.read(name),
        }
    }

    fn words(&self) -> &FxHashSet<String> {
        self.words.get_or_init(|| {
            let words = (0..self.tokens.len()).filter(|at| self.tokens.is_word(*at));
            let distinct: FxHashSet<&str> = words.map(|at| self.tokens.text(at)).collect();
            distinct.into_iter().map(plain).collect()
        })
    }

    /// Whether the code has a name, given in plain form.
    fn has_word(&self, word: &str) -> bool {
        self.words().contains(word)
    }

    /// Unlike `mentions`, this leaves out comments and strings.
    fn names_abi_in_code(&self) -> bool {
        let structs = &self.vocabulary.model.structs;
        let marks = &self.vocabulary.full_marks;
        *self.names_abi_in_code.get_or_init(|| {
            (self.words().iter()).any(|word| marks.iter().any(|mark| word.contains(mark)))
                || structs.iter().any(|it| self.has_word(&plain(&it.name)))
        })
    }
}
