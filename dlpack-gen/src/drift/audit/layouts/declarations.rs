//! Finds a file's structs, and the aliases and enums that their fields may use.

use std::collections::HashMap;
use std::ops::Range;

use super::types::Local;
use crate::drift::audit::syntax::Feature::*;
use crate::drift::audit::syntax::{LayoutRule, Tokens};

/// Each declaration of a struct has one of these, as a word or as a part of one.
pub(crate) const STRUCT_KEYWORDS: [&str; 3] = ["struct", "class", "_fields_"];

/// How a struct's fields are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    /// `int64_t *shape;`
    TypeFirst,
    /// `long* shape, strides;`
    WholeTypeFirst,
    /// `shape: *mut i64,`
    NameFirst,
    /// `("shape", POINTER(c_int64)),`
    Ctypes,
    /// `ADDRESS.withName("shape"),`
    JavaLayout,
}

#[derive(Clone, Debug)]
pub(super) struct Declaration {
    pub(super) name: usize,
    /// Its header and attributes.
    pub(super) header: Range<usize>,
    pub(super) body: Range<usize>,
    pub(super) style: Style,
    pub(super) layout_rule: LayoutRule,
}

pub(super) struct Declarations<'a> {
    tokens: &'a Tokens<'a>,
    pub(super) structs: Vec<Declaration>,
    pub(super) locals: HashMap<&'a str, Local>,
    /// Indices into `structs`, by each name that they go by.
    pub(super) by_name: HashMap<&'a str, usize>,
}

impl<'a> Declarations<'a> {
    pub(super) fn scan(tokens: &'a Tokens<'a>) -> Self {
        let mut found = Self {
            tokens,
            structs: Vec::new(),
            locals: HashMap::new(),
            by_name: HashMap::new(),
        };
        for at in (0..tokens.len()).filter(|at| tokens.is_word(*at)) {
            _ = match tokens.text(at) {
                "_fields_" if tokens.has(Ctypes) => found.ctypes(at),
                "class" if tokens.has(Ctypes) => found.subclass(at),
                "structLayout" | "ofStruct" if tokens.has(ForeignLayouts) => found.java_layout(at),
                "struct" | "class" => found.structure(at),
                "enum" | "cenum" => found.enumeration(at),
                "typedef" | "ctypedef" => found.typedef(at),
                "delegate" if tokens.has(Delegates) => found.delegate(at),
                _ if tokens.text(at + 1) == "=" || tokens.before(at) == "type" => found.alias(at),
                _ => None,
            };
        }
        found
    }

    fn define(&mut self, name: usize, local: Local) -> Option<()> {
        let tokens = self.tokens;
        let texts = |range: &Range<usize>| range.clone().take(64).map(|at| tokens.text(at));
        let name = tokens.name(name);
        let known = self.locals.entry(name).or_insert(local.clone());
        *known = match (&*known, local) {
            (Local::Alias(one), Local::Alias(other)) if !texts(one).eq(texts(&other)) => {
                Local::Unclear
            }
            // `typedef struct X X;`
            (Local::Alias(_), local) => local,
            _ => return Some(()),
        };
        Some(())
    }

    fn add(&mut self, names: &[usize], declaration: Declaration) -> Option<()> {
        for name in names.iter().chain([&declaration.name]) {
            self.define(*name, Local::Struct);
            let index = self.structs.len();
            self.by_name.entry(self.tokens.name(*name)).or_insert(index);
        }
        self.structs.push(declaration);
        Some(())
    }

    /// The scope that the declaration with this keyword opens.
    fn scope_after(&self, keyword: usize) -> Option<usize> {
        let tokens = self.tokens;
        if tokens.has(Indented) {
            return Some(tokens.line_start(keyword));
        }
        let is_end = |at: &usize| matches!(tokens.text(*at), "{" | ";" | "=" | "*" | ")" | ">");
        let is_generic = |at: &usize| tokens.text(*at) == ">" && !tokens.has(CDeclarations);
        let mut level = tokens.level(keyword..keyword + 128).take(32);
        let end = level.find(|at| is_end(at) && !is_generic(at))?;
        (tokens.text(end) == "{").then_some(end)
    }

    fn structure(&mut self, keyword: usize) -> Option<()> {
        let tokens = self.tokens;
        if tokens.has(TupleStructs) && tokens.text(keyword + 2) == ";" {
            return self.define(keyword + 1, Local::Empty);
        } else if tokens.has(TupleStructs) && tokens.text(keyword + 2) == "(" {
            let inside = tokens.inside(keyword + 2);
            tokens.find(inside.clone(), ",").is_none().then_some(())?;
            return self.define(keyword + 1, Local::Alias(inside));
        }
        let is_record = tokens.before(keyword) == "record" && tokens.text(keyword + 2) == "(";
        let scope = match is_record {
            true => keyword + 2,
            false => self.scope_after(keyword)?,
        };
        let header = tokens.decorated(tokens.header(scope));
        let has = |word: &str| header.clone().take(256).any(|at| tokens.text(at) == word);
        let fits = |words: &str| words.split_whitespace().all(has);
        let (_, layout_rule) = *tokens.language.structs.iter().find(|it| fits(it.0))?;
        // A base class brings fields that are not listed here, and C supplies an extern layout.
        let is_function = tokens.before(scope) == ")" && !has("__attribute__");
        let has_base = has(":") && !tokens.has(WholeTypes);
        let is_other = tokens.has(CDeclarations) && (has("enum") || has_base || is_function);
        (!(is_other || (tokens.has(Indented) && tokens.is_extern(scope)))).then_some(())?;
        let style = match tokens.has(NameFirstFields) {
            true => Style::NameFirst,
            false if tokens.has(WholeTypes) => Style::WholeTypeFirst,
            false => Style::TypeFirst,
        };
        // `struct { ... } device;` goes by its field's name.
        let field = Some(tokens.after(scope)).filter(|at| tokens.text(at + 1) == ";");
        let name = tokens.title(scope).or(field)?;
        let tag = Some(keyword + 1).filter(|at| tokens.is_word(*at) && *at + 1 == scope);
        // In C++ an empty struct takes a byte.
        if tokens.body(scope).is_empty() && style == Style::NameFirst {
            return self.define(name, Local::Empty);
        }
        let declaration = Declaration {
            name,
            header,
            body: tokens.body(scope),
            style,
            layout_rule,
        };
        self.add(tag.as_slice(), declaration)
    }

    fn enumeration(&mut self, keyword: usize) -> Option<()> {
        let tokens = self.tokens;
        let scope = self.scope_after(keyword)?;
        let header = tokens.header(scope);
        let name = tokens.title(scope)?;
        let separator = if tokens.has(ColonColon) { "::" } else { ":" };
        let colon = tokens.find(keyword..header.end, separator);
        let is_packed = (header.start..tokens.after(scope) + 6)
            .filter(|at| !tokens.inside(scope).contains(at))
            .take(1 << 12)
            .any(|at| tokens.text(at).contains("packed"));
        let storage = match colon {
            _ if is_packed && tokens.has(CDeclarations) => {
                return self.define(name, Local::Unclear);
            }
            _ if tokens.has(ObjectEnums) => return None,
            _ if tokens.has(ClosedEnums) => {
                let reprs = tokens.arguments_of("repr", tokens.decorated(header));
                reprs.last().map(|it| it.end.saturating_sub(1)..it.end)
            }
            _ if tokens.has(TaggedEnums) => Some(tokens.inside(keyword + 1)),
            Some(colon) if tokens.has(MacroEnums) => Some(colon + 1..colon + 2),
            _ if tokens.has(IndentedEnums) => None,
            _ => colon.map(|colon| colon + 1..header.end),
        };
        self.define(name, Local::Enum(storage))
    }

    fn typedef(&mut self, keyword: usize) -> Option<()> {
        let tokens = self.tokens;
        let end = match tokens.has(Indented) {
            true => tokens.line_end(keyword),
            false => tokens.find(keyword..keyword + 96, ";")?,
        };
        let is_special = |at: &usize| tokens.is_opener(*at) || tokens.text(*at) == ":";
        match tokens.level(keyword..end).find(is_special) {
            Some(open) if tokens.text(open) == "(" && tokens.text(open + 1) == "*" => {
                self.define(open + 2, Local::Function)
            }
            None if end > keyword + 2 => self.define(end - 1, Local::Alias(keyword + 1..end - 1)),
            _ => None,
        }
    }

    fn delegate(&mut self, keyword: usize) -> Option<()> {
        let open = self.tokens.find(keyword..keyword + 8, "(")?;
        (open > keyword + 2).then(|| self.define(open - 1, Local::Function))?
    }

    /// `type X = T`, `using X = T`, `const X = T`, and in Python `X = T`.
    fn alias(&mut self, name: usize) -> Option<()> {
        let tokens = self.tokens;
        let before = tokens.before(name);
        let is_alias = tokens.language.aliases.contains(&before)
            || (tokens.has(Ctypes) && tokens.starts_line(name) && tokens.scope(name).is_none())
            || (tokens.has(ForeignLayouts)
                && (before.ends_with("Layout") || before.starts_with("Of")));
        let start = name + 1 + usize::from(tokens.text(name + 1) == "=");
        is_alias.then_some(())?;
        let end = (tokens.find(start..start + 64, ";")).filter(|_| !tokens.has(BareTypes));
        let end = end.unwrap_or_else(|| tokens.line_end(start));
        self.define(name, Local::Alias(start..end))
    }

    /// `class DLDeviceType(ctypes.c_int)`
    fn subclass(&mut self, keyword: usize) -> Option<()> {
        let tokens = self.tokens;
        let base = tokens.items(tokens.inside(keyword + 2)).next()?;
        tokens.before(base.end).starts_with("c_").then_some(())?;
        self.define(keyword + 1, Local::Alias(base))
    }

    fn ctypes(&mut self, fields: usize) -> Option<()> {
        let tokens = self.tokens;
        let open = tokens.find(fields..tokens.line_end(fields), "=")? + 1;
        // A sum of lists is more than can be read here.
        tokens.starts_line(tokens.closer(open)? + 1).then_some(())?;
        let class = (tokens.scope(fields)).filter(|_| tokens.before(fields) != ".");
        let name = match class {
            Some(class) => tokens.title(class)?,
            None => fields.checked_sub(2)?,
        };
        let base = tokens.text(tokens.inside(name + 1).end - 1);
        (class.is_none() || !self.by_name.contains_key(base) && base != "Union").then_some(())?;
        let declaration = Declaration {
            name,
            header: class.map_or(0..0, |class| class..open),
            body: tokens.inside(open),
            style: Style::Ctypes,
            layout_rule: LayoutRule::Requested,
        };
        self.add(&[], declaration)
    }

    /// A layout is named by its `withName` or its variable, or by its class if those are generic.
    fn java_layout(&mut self, call: usize) -> Option<()> {
        let tokens = self.tokens;
        let close = tokens.closer(call + 1)?;
        let start = tokens.path_start(call);
        let says = |at: &usize| {
            let name = tokens.name(*at).trim_start_matches('$').to_lowercase();
            !matches!(&*name, "layout" | "struct" | "struct$layout") && !name.starts_with("anon$")
        };
        let label = (tokens.text(close + 2) == "withName").then_some(close + 4);
        let variable = (tokens.before(start) == "=").then(|| start.saturating_sub(2));
        let names: Vec<usize> = label.into_iter().chain(variable).filter(says).collect();
        let class = || tokens.title(tokens.scope(call)?);
        let declaration = Declaration {
            name: names.first().copied().or_else(class)?,
            header: 0..0,
            body: tokens.inside(call + 1),
            style: Style::JavaLayout,
            layout_rule: LayoutRule::Requested,
        };
        self.add(&names, declaration)
    }
}
