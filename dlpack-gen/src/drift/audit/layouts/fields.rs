//! Reads a struct's fields in each of the styles.

use std::ops::Range;

use super::declarations::{Declaration, Style};
use super::types::{FUNCTION, Types, array, int, is_qualifier, pointer, primitive};
use crate::base::limits::AUDIT_FIELDS;
use crate::drift::audit::syntax::Feature::*;
use crate::drift::audit::syntax::{Tokens, directive_in};
use crate::drift::audit::values::integer;
use crate::drift::observed::{Field, Ty};

/// Words that show a statement to be no field.
const NOT_FIELDS: &str = "static typedef using friend template constexpr operator event class pass";

/// The fields in the order of their offsets, unless there are too many for a copy.
pub(super) fn read(types: &Types<'_>, declaration: &Declaration) -> Option<Vec<Field>> {
    let mut reader = Reader {
        types,
        tokens: types.file.tokens,
        fields: Vec::new(),
    };
    let (tokens, body) = (reader.tokens, declaration.body.clone());
    let is_listed = matches!(declaration.style, Style::Ctypes | Style::JavaLayout);
    let is_record = declaration.style == Style::TypeFirst && tokens.before(body.start) == "(";
    let parts: Box<dyn Iterator<Item = Range<usize>>> = match is_listed || is_record {
        true => Box::new(tokens.items(body.clone())),
        false => Box::new(statements(tokens, body.clone())),
    };
    for part in parts {
        let count = reader.fields.len();
        _ = match declaration.style {
            Style::TypeFirst => reader.type_first(part, true),
            Style::WholeTypeFirst => reader.whole_type_first(part, true),
            Style::NameFirst => reader.name_first(part),
            Style::Ctypes => reader.ctypes(part),
            Style::JavaLayout => reader.java_layout(part),
        };
        if reader.fields.len() > AUDIT_FIELDS || (is_listed && reader.fields.len() == count) {
            return None;
        }
    }
    let mut fields = without_alternatives(tokens, body.start, reader.fields);
    fields.retain(|field| !types.takes_no_room(field));
    if tokens.has(ForeignLayouts) && declaration.style == Style::TypeFirst {
        put_in_jna_order(tokens, declaration.header.start..body.end, &mut fields);
    } else if fields.iter().all(|field| field.offset.is_some()) {
        fields.sort_by_key(|field| field.offset);
    }
    Some(fields)
}

/// Keeps the first branch of each `#if`, and the first of two fields with `#[cfg]`. Either branch
/// may be the one that is built, so a type on which they disagree becomes unknown.
fn without_alternatives(tokens: &Tokens<'_>, body: usize, all: Vec<Field>) -> Vec<Field> {
    let mut kept: Vec<Field> = Vec::new();
    // For each open `#if`: where its fields start, and in a later branch the next one to compare.
    let mut open: Vec<(usize, Option<usize>)> = Vec::new();
    let (mut from, mut follows_cfg) = (tokens.bytes(body.saturating_sub(1)).end, false);
    for field in all {
        let start = field.name.place.range.start;
        let gap = std::mem::replace(&mut from, start)..start;
        let gap = tokens.source.get(gap).unwrap_or_default();
        for line in gap.lines().filter(|_| tokens.has(Preprocessor)) {
            match (directive_in(line.as_bytes()).0, open.last_mut()) {
                (b"if" | b"ifdef" | b"ifndef", _) => open.push((kept.len(), None)),
                (b"else" | b"elif", Some((first, next))) if *first < kept.len() => {
                    *next = Some(*first)
                }
                (b"endif", _) => _ = open.pop(),
                _ => {}
            }
        }
        let has_cfg = gap.contains("#[cfg(");
        let in_branch = (open.iter_mut()).find_map(|(_, next)| next.replace((*next)? + 1));
        let is_twin = |it: &Field| {
            it.name.written == field.name.written && it.name.written != "paddingLayout"
        };
        let replaced = in_branch.or(kept.iter().position(is_twin));
        let replaced = replaced.or((has_cfg && follows_cfg).then(|| kept.len() - 1));
        follows_cfg = has_cfg && replaced.is_none();
        match replaced.map(|at| kept.get_mut(at)) {
            Some(Some(other)) if other.ty != field.ty && other.ty != Ty::Void => {
                other.ty = Ty::Unknown
            }
            Some(_) => {}
            None => kept.push(field),
        }
    }
    kept
}

/// JNA goes by a list of names, and not by the declarations.
fn put_in_jna_order(tokens: &Tokens<'_>, class: Range<usize>, fields: &mut [Field]) {
    let mut class = class.take(1 << 12);
    if class.any(|at| tokens.text(at).ends_with("FieldOrder")) {
        let strings = class.filter(|at| tokens.is_text(*at));
        let names: Vec<&str> = strings.map(|at| tokens.name(at)).collect();
        let place = |field: &Field| names.iter().position(|it| *it == field.name.written);
        if fields.iter().all(|field| place(field).is_some()) {
            fields.sort_by_key(place);
        }
    }
}

fn statements<'t>(
    tokens: &'t Tokens<'t>,
    body: Range<usize>,
) -> impl Iterator<Item = Range<usize>> + 't {
    let (by_line, by_comma) = (tokens.has(FieldsByLine), tokens.has(FieldsByComma));
    let mut start = body.start;
    std::iter::from_fn(move || {
        let first = (start < body.end).then_some(start)?;
        let mut angles = 0_i32;
        let is_end = |at: &usize| {
            angles += match tokens.text(*at) {
                "<" => 1,
                ">" => -1,
                _ => 0,
            };
            let is_label = matches!(tokens.before(*at), "public" | "private" | "protected");
            // A method or a property ends with its braces.
            let is_after_braces = tokens.before(*at) == "}";
            let is_nested = matches!(tokens.text(first), "struct" | "union" | "enum");
            match tokens.text(*at) {
                ";" => true,
                "," => by_comma && angles <= 0,
                ":" if is_label => true,
                _ if *at == first => false,
                _ => (by_line && tokens.starts_line(*at)) || (is_after_braces && !is_nested),
            }
        };
        let end = tokens.until(first..body.end, is_end);
        start = end + usize::from(matches!(tokens.text(end), ";" | "," | ":"));
        start = start.max(first + 1);
        // What is indented under a line of Julia is a constructor's code.
        if tokens.has(ColonColon) && tokens.starts_line(first) && tokens.text(end) != ";" {
            start = start.max(tokens.block_end(first).unwrap_or(0));
        }
        Some(first..end)
    })
}

struct Reader<'a> {
    types: &'a Types<'a>,
    tokens: &'a Tokens<'a>,
    fields: Vec<Field>,
}

impl Reader<'_> {
    fn push(&mut self, name: usize, ty: Ty, offset: Option<u64>) -> Option<()> {
        let name = self.types.file.name(name, None, false);
        self.fields.push(Field { name, ty, offset });
        Some(())
    }

    fn type_first(&mut self, statement: Range<usize>, may_nest: bool) -> Option<()> {
        let (tokens, language) = (self.tokens, self.tokens.language);
        let mut start = tokens.undecorated(statement.start);
        let attributes = statement.start..start;
        let attribute = |name| tokens.arguments_of(name, attributes.clone()).next();
        let offset = attribute("FieldOffset");
        let offset =
            offset.map(|it| integer(tokens.text(it.start), language).filter(|_| it.len() == 1));
        let offset = offset.flatten().map(i64::unsigned_abs);
        // `alignas(8)`, or a macro for an attribute.
        if tokens.text(start + 1) == "("
            && tokens.is_word(tokens.after(start + 1))
            && tokens.has(CDeclarations)
        {
            start = tokens.after(start + 1);
        }
        let mut end = statement.end;
        // An empty member, and a flexible array, take no room.
        let is_flexible = tokens.has(CDeclarations) && tokens.text(end.wrapping_sub(2)) == "[";
        let is_empty = (attributes.clone()).any(|at| tokens.text(at) == "no_unique_address");
        (!is_flexible && !is_empty).then_some(())?;
        if let Some(open) = tokens.find(start..end, "{") {
            let is_property = tokens.text(open + 1) == "get" && tokens.text(open + 2) == ";";
            match tokens.text(start) {
                "struct" if start + 1 == open && tokens.after(open) + 1 == end => {
                    return self.push(end - 1, self.types.read(end - 1..end), offset);
                }
                "union" | "struct" if tokens.after(open) < end => {
                    return self.push(end - 1, Ty::Unknown, offset);
                }
                "union" if may_nest => {
                    return self.type_first(statements(tokens, tokens.inside(open)).next()?, false);
                }
                "struct" | "enum" | "union" => return None,
                _ if tokens.has(CDeclarations) || is_property => end = open,
                _ if tokens.find(start..open, "=").is_some() => {}
                _ => return None,
            }
        }
        let is_value = |at: &usize| matches!(tokens.text(*at), "=" | "=>");
        let head = tokens.level(start..end).find(is_value).unwrap_or(end);
        let is_excluded = |at: usize| {
            NOT_FIELDS.split(' ').any(|it| it == tokens.text(at))
                || (tokens.text(at) == "const" && tokens.has(Delegates))
        };
        (tokens.text(head) != "=>" && !tokens.level(start..head).any(is_excluded)).then_some(())?;

        if let Some(open) = tokens.find(start..head, "(") {
            let inside = tokens.inside(open);
            let is_pointer = tokens.find(inside.clone(), "*").is_some()
                && tokens.text(tokens.after(open)) == "(";
            return is_pointer.then(|| self.push(inside.end - 1, FUNCTION, offset))?;
        }
        if tokens.text(head - 1) == "function" || tokens.find(start..head, "<").is_some() {
            let name = head.checked_sub(1)?;
            return self.push(name, self.types.read(start..name), offset);
        }

        let mut base = None;
        for declarator in tokens.items(start..end).take(AUDIT_FIELDS + 1) {
            let is_after = |at: &usize| {
                matches!(tokens.text(*at), "=" | ":")
                    || (tokens.text(*at) == "[" && tokens.text(at + 1) != "]")
            };
            let after = tokens.until(declarator.clone(), is_after);
            let name = (declarator.start..after).next_back()?;
            tokens.is_word(name).then_some(())?;
            // In C a star belongs to one name, and in C# to all.
            let is_star = |at: &usize| tokens.text(*at) == "*" && !tokens.has(Delegates);
            let stars = (declarator.start..name).filter(is_star);
            let base = base.get_or_insert(start..stars.clone().next().unwrap_or(name));
            base.clone().find(|at| !is_qualifier(tokens.text(*at)))?;
            let ty = self.types.read(base.clone());
            let ty = stars.take(8).fold(ty, |ty, _| pointer(ty));
            let ty = match tokens.text(after) {
                _ if attribute("MarshalAs").is_some() => Ty::Unknown,
                "[" => array(tokens, ty, after + 1),
                ":" if after < declarator.end => Ty::Unknown,
                _ => ty,
            };
            self.push(name, ty, offset);
        }
        Some(())
    }

    /// A statement of D. Of `version (X) { ... } else { ... }`, it reads the names in the first
    /// branch. Their types are unknown, since either branch may be built.
    fn whole_type_first(&mut self, statement: Range<usize>, may_nest: bool) -> Option<()> {
        let tokens = self.tokens;
        let mut start = statement.start;
        let mut is_conditional = false;
        while start < statement.end {
            start = match (tokens.text(start), tokens.text(start + 1)) {
                ("static", "if") => start + 1,
                ("version" | "if" | "align" | "extern" | "deprecated", "(") => {
                    is_conditional |= matches!(tokens.text(start), "version" | "if");
                    tokens.after(start + 1)
                }
                ("@", _) => tokens.undecorated(start).max(start + 1),
                (":" | "nothrow" | "pure" | "deprecated" | "package", _) => start + 1,
                _ => break,
            };
        }
        if may_nest && (tokens.text(start) == "{" || tokens.text(start) == "union") {
            let is_union = tokens.text(start) == "union";
            let inside = tokens.inside(start + usize::from(is_union));
            let count = if is_union { 1 } else { AUDIT_FIELDS };
            let earlier = self.fields.len();
            for inner in statements(tokens, inside).take(count) {
                self.whole_type_first(inner, false);
            }
            if is_conditional {
                (self.fields[earlier..].iter_mut()).for_each(|field| field.ty = Ty::Unknown);
            }
            return Some(());
        }
        let is_excluded = |at: usize| {
            let text = tokens.text(at);
            matches!(text, "else" | "alias" | "enum" | "import" | "mixin" | "{")
                || NOT_FIELDS.split(' ').any(|it| it == text)
        };
        let mut declarators = tokens.items(start..statement.end).map(|item| {
            let end = tokens.find(item.clone(), "=").unwrap_or(item.end);
            end.saturating_sub(1)
        });
        let first = declarators
            .next()
            .filter(|it| *it > start && tokens.is_word(*it))?;
        // A method has its name before its parameters.
        let is_method = tokens.level(start..first).any(|at| {
            let before = tokens.before(at);
            tokens.text(at) == "(" && !is_qualifier(before) && !matches!(before, "function" | "!")
        });
        if is_method || tokens.level(start..first).any(is_excluded) {
            return None;
        }
        let ty = match is_conditional {
            true => Ty::Unknown,
            false => self.types.read(start..first),
        };
        for name in [first]
            .into_iter()
            .chain(declarators)
            .take(AUDIT_FIELDS + 1)
        {
            self.push(name, ty.clone(), None);
        }
        Some(())
    }

    fn name_first(&mut self, statement: Range<usize>) -> Option<()> {
        let tokens = self.tokens;
        let mut name = tokens.undecorated(statement.start);
        if matches!(tokens.text(name), "pub" | "const") {
            name = tokens.after(name + usize::from(tokens.text(name + 1) == "("));
        }
        let is_end =
            |at: &usize| tokens.text(*at) == "=" || tokens.is_text(*at) && tokens.has(BareTypes);
        let end = tokens.until(name..statement.end, is_end);
        (name < end && tokens.is_word(name)).then_some(())?;
        if !tokens.has(BareTypes) {
            matches!(tokens.text(name + 1), ":" | "::").then_some(())?;
            return self.push(name, self.types.read(name + 2..end), None);
        }
        // `Shape, Strides *int64`, or an embedded type alone.
        let mut names = (name..end).step_by(2);
        let last = names.find(|at| tokens.text(at + 1) != ",")?;
        let ty = self.types.read((last + 1).min(end - 1)..end);
        for name in (name..=last).step_by(2).take(AUDIT_FIELDS + 1) {
            self.push(name, ty.clone(), None);
        }
        Some(())
    }

    fn ctypes(&mut self, item: Range<usize>) -> Option<()> {
        let tokens = self.tokens;
        let mut parts = tokens.items(tokens.inside(item.start));
        let name = parts.next().filter(|it| tokens.is_text(it.start))?;
        let ty = self.types.read(parts.next()?);
        // A third part makes it a bit field.
        self.push(name.start, parts.next().map_or(ty, |_| Ty::Unknown), None)
    }

    fn java_layout(&mut self, item: Range<usize>) -> Option<()> {
        let tokens = self.tokens;
        let argument = |method: &str| {
            let level = tokens.level(item.clone());
            Some(level.filter(|at| tokens.text(*at) == method).last()? + 2)
        };
        let path = item.start..tokens.path_end(item.start) + 1;
        let label = argument("withName");
        let name = label.or_else(|| argument("paddingLayout").map(|at| at - 2));
        let ty = if let Some(bytes) = argument("paddingLayout") {
            array(tokens, int(1, None), bytes)
        } else if argument("structLayout").or(argument("ofStruct")).is_some() {
            let written = label.map(|at| tokens.name(at).into());
            written.map_or(Ty::Unknown, |written| Ty::Struct {
                written,
                item: None,
            })
        } else if let Some(target) = argument("withTargetLayout") {
            let mut words = tokens.inside(target - 1).map(|at| tokens.text(at));
            let element = words.rfind(|it| it.starts_with("JAVA_"));
            pointer((element.and_then(|it| primitive(it, tokens.language))).unwrap_or(Ty::Unknown))
        } else {
            let words = path.clone().step_by(2);
            let mut types = words.map(|at| self.types.named(at..at + 1, 0));
            types.find(|ty| *ty != Ty::Unknown).unwrap_or(Ty::Unknown)
        };
        self.push(name.unwrap_or(path.end - 1), ty, None)
    }
}
