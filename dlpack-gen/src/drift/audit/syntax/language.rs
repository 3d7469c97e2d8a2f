//! The table of languages. The rest of `audit` asks for a feature, and never for a language.

use self::Feature::*;
use self::LayoutRule::{Customary, Implied, Requested};

/// A piece of syntax, or a rule, that some languages have.
#[derive(Clone, Copy, Debug)]
#[rustfmt::skip]
pub(crate) enum Feature {
    Indented,           // indentation, and not braces, ends a block
    Preprocessor,       // `#if`, `#define`
    NestedComments,
    PlusComments,       // `/+ text +/`, which nest
    SingleQuotes,       // `'text'`
    TripleQuotes,       // `"""text"""`
    LongStrings,        // a `"` string can hold a line break
    PrefixedStrings,    // `f'text'`
    HashStrings,        // `r#"text"#`
    TaggedStrings,      // `R"tag(text)tag"`
    VerbatimStrings,    // `@"text"`
    BracketStrings,     // `[[text]]`
    LineStrings,        // `\\text`
    Backticks,          // `` `text` ``, without escapes
    Templates,          // `` `text` ``, with escapes
    BareOctal,          // `010` is 8
    Casts,              // `(int)2`
    BracketAttributes,  // `[Flags]`
    CDeclarations,      // `int API x{2};`, and macros around the names of types
    BareTypes,          // `x int`
    ColonColon,         // `x::Int`, `integer :: x`
    ExportStars,        // `x* = 2`
    LeftArrows,         // `x <- 2`
    ManyTargets,        // `a, b = 1, 2`
    SExpressions,       // `(def x 2)`, `{:cpu 1}`
    Equations,          // `toEnum 2 = Cuda`
    BarArms,            // `|` starts an arm
    BareKeys,           // `{cpu: 1}` has the string "cpu"
    CountsFromOne,
    ConstBlocks,        // `const ( A = iota ... )`
    MacroEnums,         // `@enum Name A B`
    IndentedEnums,      // `cdef enum Name:`, `Name = enum`
    CaseEnums,          // `case a, b`, with numbers only if the raw type is an integer
    TaggedEnums,        // numbers only in `enum(i32)`
    ClosedEnums,        // numbers only with `repr` or `=`, and other values are undefined
    ObjectEnums,        // numbers only through `ordinal`
    EnumArguments,      // `CUDA(2)`
    SymbolEnums,        // `enum :name, [:cpu, 1, :cuda]`
    FieldsByLine,
    FieldsByComma,
    NameFirstFields,    // `shape: *mut i64`
    TupleStructs,       // `struct Code(u8);`
    Delegates,          // `delegate void F();`; also `const` is static, and `int* a, b` two pointers
    WholeTypes,         // the type is all before the name: `void function(int) f`, `const(int)* p`
    Ctypes,             // `_fields_ = [...]`
    Cdef,               // strings of C, given to `cdef`
    ForeignLayouts,     // `structLayout(...)`
    CapitalTypes,       // `Int32` is built in
    CapitalC,           // `Cint` is C's `int`
    SignedOnly,
    FixedWidths,        // `char` has 16 bits, and `long` 64
    WideInt,            // `int` is as wide as a pointer
    ComplexByPart,      // `Complex32` has two parts of 32 bits
}

/// Whether a language promises that a struct is laid out as C would.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LayoutRule {
    /// The author asked for it, and so means the struct for foreign code.
    Requested,
    /// Every struct is.
    Implied,
    /// The usual compiler does so, in a language whose structs are mostly for its own use.
    Customary,
    /// The compiler may reorder the fields.
    None,
}

/// A language, or a family that is read alike.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Language {
    extensions: &'static str,
    /// What starts a line comment, and what opens and closes a block comment.
    pub(crate) comments: [&'static str; 3],
    features: u128,
    /// The keywords before the name of a type's alias.
    pub(crate) aliases: &'static [&'static str],
    /// The layout rule of a struct is that of the first row whose words are all in its header. A
    /// struct that fits no row is not read.
    pub(crate) structs: &'static [(&'static str, LayoutRule)],
}

const SLASHES: [&str; 3] = ["//", "/*", "*/"];

#[rustfmt::skip]
const LANGUAGES: [Language; 18] = [
    row("c h cc cpp cxx c++ hh hpp hxx h++ cu cuh hip inc inl ipp tcc tpp txx cppm ixx m mm", SLASHES, &[Preprocessor, TaggedStrings, BareOctal, Casts, CDeclarations], &["using"], &[("", Implied)]),
    row("d di", SLASHES, &[PlusComments, Backticks, LongStrings, CDeclarations, WholeTypes, FixedWidths], &["alias"], &[("struct", Implied)]),
    row("cs csx", SLASHES, &[Preprocessor, TripleQuotes, VerbatimStrings, Casts, BracketAttributes, Delegates, CapitalTypes, FixedWidths], &["using"], &[("Sequential", Requested), ("Explicit", Requested), ("Auto", LayoutRule::None), ("struct", Implied)]),
    row("py pyi pyw mojo", ["#", "", ""], &[Indented, SingleQuotes, TripleQuotes, PrefixedStrings, ManyTargets, Ctypes, Cdef], &[], &[]),
    row("pyx pxd pxi", ["#", "", ""], &[Indented, SingleQuotes, TripleQuotes, PrefixedStrings, ManyTargets, Ctypes, IndentedEnums, FieldsByLine], &[], &[("struct", Implied)]),
    row("rs", SLASHES, &[NestedComments, LongStrings, HashStrings, ClosedEnums, FieldsByComma, NameFirstFields, TupleStructs, ComplexByPart], &["type"], &[("repr C", Requested), ("", LayoutRule::None)]),
    row("go", SLASHES, &[Backticks, BareOctal, BareTypes, ManyTargets, ConstBlocks, FieldsByLine, NameFirstFields, CapitalTypes, WideInt], &["type"], &[("", Customary)]),
    row("java kt kts scala groovy", SLASHES, &[TripleQuotes, BareOctal, Casts, ObjectEnums, EnumArguments, ForeignLayouts, CapitalTypes, SignedOnly, FixedWidths], &[], &[("extends Structure", Requested)]),
    row("js jsx mjs cjs ts tsx mts cts dart php", SLASHES, &[SingleQuotes, TripleQuotes, Templates, BareKeys, EnumArguments], &[], &[]),
    row("jl", ["#", "#=", "=#"], &[Indented, NestedComments, TripleQuotes, LongStrings, ColonColon, ManyTargets, CountsFromOne, MacroEnums, FieldsByLine, NameFirstFields, CapitalTypes, CapitalC, WideInt], &["const"], &[("", Customary)]),
    row("zig", ["//", "", ""], &[LineStrings, TaggedEnums, FieldsByComma, NameFirstFields], &["const"], &[("extern", Requested)]),
    row("swift", SLASHES, &[NestedComments, TripleQuotes, CaseEnums], &[], &[]),
    row("rb rake r nim nims ex exs cr pm", ["#", "=begin", "=end"], &[Indented, SingleQuotes, TripleQuotes, ExportStars, LeftArrows, ManyTargets, IndentedEnums, SymbolEnums], &[], &[]),
    row("lua", ["--", "--[[", "]]"], &[Indented, SingleQuotes, BracketStrings, ManyTargets, CountsFromOne, Cdef], &[], &[]),
    row("hs hsc lean", ["--", "{-", "-}"], &[Indented, NestedComments, Equations], &[], &[]),
    row("ml mli fs fsi fsx", ["//", "(*", "*)"], &[Indented, NestedComments, TripleQuotes, LongStrings, BarArms], &[], &[]),
    row("clj cljc cljs lisp scm rkt", [";", "", ""], &[Indented, LongStrings, SExpressions], &[], &[]),
    row("f90 f95 f03 f08", ["!", "", ""], &[Indented, SingleQuotes, ColonColon], &[], &[]),
];

const fn row(
    extensions: &'static str,
    comments: [&'static str; 3],
    mut listed: &[Feature],
    aliases: &'static [&'static str],
    structs: &'static [(&'static str, LayoutRule)],
) -> Language {
    let mut features = 0;
    while let [first, rest @ ..] = listed {
        (features, listed) = (features | 1 << *first as u32, rest);
    }
    Language {
        extensions,
        comments,
        features,
        aliases,
        structs,
    }
}

impl Language {
    pub(crate) const C: Self = LANGUAGES[0];

    /// A template such as `dlpack.h.in` counts as what it becomes.
    pub(crate) fn of(file_name: &str) -> Option<Self> {
        let name = file_name.strip_suffix(".in").unwrap_or(file_name);
        let (_, extension) = name.rsplit_once('.')?;
        let is_it = |known: &str| known.eq_ignore_ascii_case(extension);
        (LANGUAGES.into_iter()).find(|it| it.extensions.split_ascii_whitespace().any(is_it))
    }

    pub(crate) fn has(&self, feature: Feature) -> bool {
        self.features >> feature as u32 & 1 == 1
    }
}
