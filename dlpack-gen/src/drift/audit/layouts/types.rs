//! Types as each language spells them, followed through the file's own aliases.

use std::collections::HashMap;
use std::ops::Range;

use super::matching::size;
use crate::drift::audit::File;
use crate::drift::audit::syntax::Feature::*;
use crate::drift::audit::syntax::{Language, Tokens};
use crate::drift::audit::values::integer;
use crate::drift::observed::{Field, Ty, Width};

const MOST_DEPTH: usize = 12;
const MOST_TOKENS: usize = 64;
const QUALIFIERS: &str = "? :: const mut volatile struct enum unsafe restrict __restrict \
    __restrict__ mutable final public private protected internal readonly pub _Nullable fixed \
    immutable shared";
const FUNCTIONS: &str = "fn func delegate CFUNCTYPE PYFUNCTYPE extern";
pub(super) const FUNCTION: Ty = Ty::Function {
    item: None,
    signature: None,
};

/// What a name of the file's own stands for.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Local {
    Alias(Range<usize>),
    /// With the tokens of its underlying type, if it states one.
    Enum(Option<Range<usize>>),
    Function,
    Struct,
    /// A struct without fields.
    Empty,
    /// Declared in several ways, as by the branches of an `#if`.
    Unclear,
}

pub(super) struct Types<'a> {
    pub(super) file: &'a File<'a>,
    pub(super) locals: HashMap<&'a str, Local>,
}

pub(super) fn is_qualifier(word: &str) -> bool {
    QUALIFIERS.split(' ').any(|it| it == word)
}

pub(super) fn pointer(to: Ty) -> Ty {
    Ty::Pointer {
        to: Box::new(to),
        mutable: None,
    }
}

impl Types<'_> {
    pub(super) fn read(&self, range: Range<usize>) -> Ty {
        self.nested(range, 0)
    }

    /// Whether a field is a zero-sized marker. If its type is from elsewhere, its name tells.
    pub(super) fn takes_no_room(&self, field: &Field) -> bool {
        let name = field.name.written.to_ascii_lowercase();
        let is_marker = name == "_" || name.contains("marker") || name.contains("phantom");
        field.ty == Ty::Void || (is_marker && matches!(field.ty, Ty::Unknown | Ty::Other(_)))
    }

    fn nested(&self, mut range: Range<usize>, depth: usize) -> Ty {
        let tokens = self.file.tokens;
        if depth > MOST_DEPTH || range.len() > MOST_TOKENS {
            return Ty::Unknown;
        }
        if tokens.has(WholeTypes)
            && let Some(ty) = self.postfix_type(range.clone(), depth)
        {
            return ty;
        }
        while !range.is_empty()
            && is_qualifier(tokens.text(range.start))
            && tokens.text(range.start + 1) != "."
        {
            range.start += 1;
        }
        while !range.is_empty() && is_qualifier(tokens.text(range.end - 1)) {
            range.end -= 1;
        }
        if range.is_empty() {
            return Ty::Unknown;
        }
        let (start, end) = (range.start, range.end);
        let inner = |range: Range<usize>| self.nested(range, depth + 1);
        let other = || Ty::Other(written(tokens, &range));
        let last = tokens.path_end(start).min(end - 1);
        if FUNCTIONS.split(' ').any(|it| it == tokens.text(last)) {
            return FUNCTION;
        }
        match (tokens.text(start), tokens.text(end - 1)) {
            ("*", _) => return pointer(inner(start + 1..end)),
            ("[", _) if tokens.text(start + 1) == "*" => {
                return pointer(inner(tokens.after(start)..end));
            }
            ("(", ")") | ("{", "}") if range.len() == 2 => return Ty::Void,
            ("[", _) if tokens.text(start + 1) == "0" && tokens.text(start + 2) == "]" => {
                return Ty::Void;
            }
            ("[", "]") => {
                let Some(at) = tokens.find(start + 1..end, ";") else {
                    return other();
                };
                return array(tokens, inner(start + 1..at), at + 1);
            }
            ("&" | "[" | "(", _) | (_, "&" | "]") => return other(),
            (_, "*") => return pointer(inner(start..end - 1)),
            _ if tokens.before(end - 1) == "*" => {
                return array(tokens, inner(start..end - 2), end - 1);
            }
            _ => {}
        }
        let name = tokens.text(last);
        match (tokens.text(last + 1), name) {
            (_, "PhantomData" | "PhantomPinned" | "HostLayout" | "u0") => Ty::Void,
            _ if last + 1 == end => self.named(start..end, depth),
            (_, "POINTER" | "Ptr" | "NonNull" | "UnsafeMutablePointer" | "UnsafePointer") => {
                pointer(inner(last + 2..end - 1))
            }
            (_, "Option" | "MaybeUninit") => inner(last + 2..end - 1),
            ("<" | "{", _) => other(),
            _ if tokens.is_word(last + 1) => c_integer(tokens, range).unwrap_or(Ty::Unknown),
            _ => Ty::Unknown,
        }
    }

    /// D's `R function(A)`, `T*`, `T[2]` and `const(T)`.
    fn postfix_type(&self, range: Range<usize>, depth: usize) -> Option<Ty> {
        let tokens = self.file.tokens;
        let inner = |range: Range<usize>| self.nested(range, depth + 1);
        let last = range.clone().next_back()?;
        if tokens.find(range.clone(), "function").is_some() {
            return Some(FUNCTION);
        }
        Some(match (tokens.text(last), tokens.opener(last)) {
            ("*", _) => pointer(inner(range.start..last)),
            ("]", Some(open)) if open + 1 < last => {
                array(tokens, inner(range.start..open), open + 1)
            }
            (")", Some(open)) if is_qualifier(tokens.before(open)) => inner(open + 1..last),
            _ => return None,
        })
    }

    /// The type that a path names.
    pub(super) fn named(&self, path: Range<usize>, depth: usize) -> Ty {
        let (tokens, vocabulary) = (self.file.tokens, self.file.vocabulary);
        let written = match tokens.text(path.end - 1) {
            // JNA passes a struct by value, unless its type says otherwise.
            "ByValue" => tokens.text(path.start),
            "ByReference" => return pointer(Ty::Unknown),
            name => name,
        };
        let is_it = |name, former| vocabulary.names_type(written, name, former).is_some();
        let mut enums =
            (vocabulary.model.enums.iter()).filter(|it| is_it(&it.name, &it.former_names));
        let enumeration = |item: Option<String>, storage: Ty, closed: bool| {
            let (bytes, signed) = match storage {
                Ty::Int { signed, .. } => (size(&storage), signed),
                _ => (None, None),
            };
            Ty::Enum {
                written: written.into(),
                item,
                bytes,
                signed,
                closed,
            }
        };
        let structure = |item: Option<String>| Ty::Struct {
            written: written.into(),
            item,
        };
        match self.locals.get(written) {
            Some(Local::Alias(range)) if !range.contains(&path.start) => {
                self.nested(range.clone(), depth + 1)
            }
            Some(Local::Enum(storage)) => {
                let is_closed = tokens.has(ClosedEnums);
                let storage = match storage {
                    Some(range) if self::written(tokens, range) == "C" => int(4, None),
                    Some(range) => self.nested(range.clone(), depth + 1),
                    None => int(if is_closed { 1 } else { 4 }, None),
                };
                enumeration(enums.next().map(|it| it.name.clone()), storage, is_closed)
            }
            Some(Local::Function) => FUNCTION,
            Some(Local::Struct) => structure(None),
            Some(Local::Empty) => Ty::Void,
            Some(Local::Unclear) => Ty::Unknown,
            _ => primitive(written, tokens.language).unwrap_or_else(|| {
                let mut structs = vocabulary.model.structs.iter();
                let found = structs.find(|it| is_it(&it.name, &it.former_names));
                match (found, enums.next()) {
                    (Some(item), _) => structure(Some(item.name.clone())),
                    (_, Some(item)) => enumeration(Some(item.name.clone()), Ty::Unknown, false),
                    _ => Ty::Unknown,
                }
            }),
        }
    }
}

fn written(tokens: &Tokens<'_>, range: &Range<usize>) -> String {
    range.clone().take(16).map(|at| tokens.text(at)).collect()
}

pub(super) fn array(tokens: &Tokens<'_>, of: Ty, length: usize) -> Ty {
    match integer(tokens.text(length), tokens.language) {
        Some(0) => Ty::Void,
        length => Ty::Array {
            of: Box::new(of),
            length: length.map_or(0, i64::unsigned_abs),
        },
    }
}

pub(super) fn int(bytes: u64, signed: Option<bool>) -> Ty {
    Ty::Int {
        width: Width::Bytes(bytes),
        signed,
    }
}

/// `unsigned long long int` and the like.
fn c_integer(tokens: &Tokens<'_>, range: Range<usize>) -> Option<Ty> {
    let words: Vec<&str> = range.map(|at| tokens.text(at)).collect();
    let is_size = |word: &&str| !matches!(*word, "int" | "signed" | "unsigned" | "const");
    let size: String = words.iter().copied().filter(is_size).collect();
    let sign = if words.contains(&"unsigned") { "u" } else { "" };
    let size = if size.is_empty() { "int" } else { &size };
    primitive(&format!("{sign}{size}"), Language::C)
}

/// A built-in type, under any of the names that languages and their C bindings have for it.
pub(super) fn primitive(written: &str, language: Language) -> Option<Ty> {
    let lower = written.trim_end_matches("$LAYOUT").to_ascii_lowercase();
    let has_capital_c = language.has(CapitalC) && written.starts_with('C');
    let prefixes = ["java_", "c_", "npy_", "__"];
    let bare = prefixes.iter().find_map(|it| lower.strip_prefix(it));
    let is_c = bare.is_some() || has_capital_c;
    let name = bare.unwrap_or(&lower[usize::from(has_capital_c)..]);
    let name = name.strip_suffix("_t").unwrap_or(name).replace('_', "");
    // Elsewhere a capital shows a type of the project's own, such as `Int` or `Size`.
    (language.has(CapitalTypes) || lower == written || written.starts_with("Py_")).then_some(())?;
    let sign = |signed: bool| (!language.has(SignedOnly)).then_some(signed);
    let pointer_sized = |signed: bool| Ty::Int {
        width: Width::Pointer,
        signed: sign(signed),
    };
    let (is_signed, stem) = match name.strip_prefix('u') {
        Some(stem) => (false, stem),
        None => (true, &*name),
    };
    Some(match (&*name, stem) {
        ("void" | "anyopaque" | "nothing", _) => Ty::Void,
        ("voidp" | "charp" | "pyobject" | "pointer" | "address", _) => pointer(Ty::Void),
        ("intbyreference", _) => pointer(int(4, None)),
        ("longbyreference", _) => pointer(int(8, None)),
        ("string" | "object", _) => Ty::Other(written.into()),
        ("float" | "f32" | "float32" | "single", _) => Ty::Float { bytes: 4 },
        ("double" | "f64" | "float64", _) => Ty::Float { bytes: 8 },
        ("unsigned", _) => int(4, Some(false)),
        ("size" | "usize" | "nuint", _) => pointer_sized(false),
        ("ssize" | "isize" | "nint" | "ptrdiff" | "pyssize" | "nativelong", _) => {
            pointer_sized(true)
        }
        (_, "intptr") => pointer_sized(is_signed),
        ("char", _) if language.has(FixedWidths) && !is_c && !language.has(WholeTypes) => {
            int(2, None)
        }
        ("char", _) => int(1, None),
        ("byte", _) => int(1, sign(is_c || language.has(WholeTypes))),
        ("sbyte" | "schar", _) | (_, "char" | "byte") => int(1, sign(is_signed)),
        (_, "short") => int(2, sign(is_signed)),
        (_, "int") if language.has(WideInt) && !is_c => pointer_sized(is_signed),
        (_, "int") => int(4, sign(is_signed)),
        (_, "long") if !language.has(FixedWidths) => pointer_sized(is_signed),
        (_, "long" | "longlong") => int(8, sign(is_signed)),
        _ => {
            let digits = (stem.strip_prefix("int").or(stem.strip_prefix('i')))
                .or((!is_signed).then_some(stem))?;
            let widths = ["8", "16", "32", "64", "128"];
            let bits = widths.iter().position(|it| *it == digits)?;
            int(1 << bits, sign(is_signed))
        }
    })
}
