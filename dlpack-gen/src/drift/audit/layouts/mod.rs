//! Finds the copies of the model's structs in a file.

mod declarations;
mod fields;
mod matching;
mod types;

pub(super) use self::declarations::STRUCT_KEYWORDS;
use self::declarations::{Declaration, Declarations};
pub(super) use self::matching::{FEWEST_FIELDS, MANY_FIELDS, field_endings};
use self::matching::{Fit, Naming, certainty, counterparts, is_merged_version, is_version, size};
use self::types::Types;
use super::File;
use super::syntax::LayoutRule;
use super::values::integer;
use super::vocabulary::plain;
use crate::drift::observed::{Certainty, Field, Name, Observed, Record, Ty};
use crate::model::{Struct, Type};

/// A struct in the file that is recognised as one of the model's.
#[derive(Clone)]
struct Copy<'m> {
    item: &'m Struct,
    name: Name,
    fields: Vec<Field>,
    /// The structs whose fields it spells out in line.
    inlined: Vec<Copy<'m>>,
}

struct Finder<'a> {
    file: &'a File<'a>,
    declarations: Declarations<'a>,
    /// By declaration.
    fields: Vec<Option<Vec<Field>>>,
    copies: Vec<Option<Copy<'a>>>,
    held: Vec<Held>,
    certainty: Vec<Certainty>,
}

/// Whether another copy holds a struct, and so whether its size matters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Held {
    No,
    /// As the last field of a copy that declares only its first fields.
    AtOpenEnd,
    Whole,
}

/// Adds the copies of structs. Returns the types of their enum fields, each with the enum's name.
pub(super) fn observe(file: &File<'_>, observed: &mut Observed) -> Vec<(String, String)> {
    let mut declarations = Declarations::scan(file.tokens);
    let types = Types {
        file,
        locals: std::mem::take(&mut declarations.locals),
    };
    let count = declarations.structs.len();
    let read = |it| fields::read(&types, it);
    let mut finder = Finder {
        file,
        fields: declarations.structs.iter().map(read).collect(),
        declarations,
        copies: vec![None; count],
        held: vec![Held::No; count],
        certainty: vec![Certainty::Likely; count],
    };
    // A second round knows the structs that are declared after those that hold them.
    for _ in 0..2 {
        let before = finder.copies.iter().flatten().count();
        for index in 0..count {
            if finder.copies[index].is_none() {
                finder.copies[index] = finder.identify(index);
            }
        }
        if finder.copies.iter().flatten().count() == before {
            break;
        }
    }
    finder.follow_fields();
    let mut enum_types = Vec::new();
    for (index, copy) in finder.copies.iter().enumerate() {
        let Some(copy) = copy else { continue };
        let declaration = &finder.declarations.structs[index];
        let certainty = finder.certainty[index];
        let mut record = finder.record(copy, finder.held[index], certainty, &mut enum_types);
        record.pack = setting(file, declaration, &["Pack", "_pack_"]);
        record.size = setting(file, declaration, &["Size"]);
        record.reorderable = declaration.layout_rule == LayoutRule::None;
        observed.structs.push(record);
        let record = |inlined| finder.record(inlined, Held::Whole, certainty, &mut enum_types);
        observed.structs.extend(copy.inlined.iter().map(record));
    }
    enum_types.sort();
    enum_types.dedup();
    enum_types
}

/// A number such as `Pack = 1` in a struct's header or attributes. 0 stands for the default.
fn setting(file: &File<'_>, declaration: &Declaration, names: &[&str]) -> Option<u64> {
    let tokens = file.tokens;
    let mut header = declaration.header.clone().take(256);
    let at = header.find(|at| names.contains(&tokens.text(*at)) && tokens.text(at + 1) == "=")?;
    let value = integer(tokens.text(at + 2), tokens.language)?;
    u64::try_from(value).ok().filter(|value| *value > 0)
}

impl<'a> Finder<'a> {
    fn declaration_of(&self, ty: &Ty) -> Option<usize> {
        match ty {
            Ty::Struct { written, .. } => self.declarations.by_name.get(written.as_str()).copied(),
            _ => None,
        }
    }

    /// A type with what is known so far of the struct that it names.
    fn resolved(&self, ty: &Ty) -> Ty {
        let copy = (self.declaration_of(ty)).and_then(|index| self.copies[index].as_ref());
        let mut ty = ty.clone();
        if let (Ty::Struct { item, .. }, Some(copy)) = (&mut ty, copy) {
            item.get_or_insert_with(|| copy.item.name.clone());
        }
        ty
    }

    /// A declaration's fields as written, then after each folding of fields that spell out a
    /// struct in line. Each form comes with the structs folded so far.
    fn forms(&self, index: usize) -> Vec<(Vec<Field>, Vec<Copy<'a>>)> {
        let Some(written) = &self.fields[index] else {
            return Vec::new();
        };
        let resolve = |field: &Field| Field {
            ty: self.resolved(&field.ty),
            ..field.clone()
        };
        let mut forms = vec![(written.iter().map(resolve).collect::<Vec<_>>(), Vec::new())];
        let structs = &self.file.vocabulary.model.structs;
        for item in structs {
            let (fields, inlined) = &forms[forms.len() - 1];
            let count = item.fields.len();
            let holds = |ty: &Type| matches!(ty, Type::Struct { name } if *name == item.name);
            let mut holders = structs.iter().flat_map(|it| &it.fields);
            let holder = holders.find(|it| holds(&it.ty) && count > 1 && fields.len() > count);
            let Some(holder) = holder else {
                continue;
            };
            let is_ours = |it: &[Field]| counterparts(item, it).iter().all(Option::is_some);
            let matched: Vec<bool> = fields.chunks(1).map(is_ours).collect();
            let is_whole = |start: &usize| {
                let part = *start..start + count;
                !matched[part.clone()].contains(&false) && is_ours(&fields[part])
            };
            let Some(start) = (0..=fields.len() - count).find(is_whole) else {
                continue;
            };
            let (mut fields, mut inlined) = (fields.clone(), inlined.clone());
            let first = fields[start].clone();
            let named = |written: &String| Name {
                written: written.clone(),
                ..first.name.clone()
            };
            let ty = Ty::Struct {
                written: item.name.clone(),
                item: Some(item.name.clone()),
            };
            let folded = Field {
                name: named(&holder.name),
                ty,
                offset: first.offset,
            };
            let mut held: Vec<Field> = fields.splice(start..start + count, [folded]).collect();
            for field in &mut held {
                let both = field.offset.zip(first.offset);
                field.offset = both.map(|(it, base)| it.saturating_sub(base));
            }
            inlined.push(Copy {
                item,
                name: named(&item.name),
                fields: held,
                inlined: Vec::new(),
            });
            forms.push((fields, inlined));
        }
        forms
    }

    fn copy(&self, index: usize, item: &'a Struct, form: (Vec<Field>, Vec<Copy<'a>>)) -> Copy<'a> {
        let name = self.declarations.structs[index].name;
        Copy {
            item,
            name: self.file.name(name, None, false),
            fields: form.0,
            inlined: form.1,
        }
    }

    fn identify(&self, index: usize) -> Option<Copy<'a>> {
        let (file, declaration) = (self.file, &self.declarations.structs[index]);
        let written = file.tokens.name(declaration.name);
        let mut forms = self.forms(index);
        let mut best: Option<(Fit, &Struct, usize)> = None;
        for item in &file.vocabulary.model.structs {
            let naming = Naming::of(file, written, item);
            for (at, (fields, _)) in forms.iter().enumerate() {
                if naming != Naming::Same && fields.len() < item.fields.len() {
                    continue;
                }
                let fit = matching::fit(file, item, fields, naming, declaration.layout_rule);
                if fit > best.map(|(fit, ..)| fit) {
                    best = fit.map(|fit| (fit, item, at));
                }
            }
        }
        let (_, item, at) = best?;
        Some(self.copy(index, item, forms.swap_remove(at)))
    }

    /// A struct in the place of `DLTensor.device` is a copy of `DLDevice`, whatever its name and
    /// fields, and is as certain as its holder.
    fn follow_fields(&mut self) {
        let structs = &self.file.vocabulary.model.structs;
        let mut waiting: Vec<usize> = (0..self.copies.len()).collect();
        while let Some(index) = waiting.pop() {
            let Some(copy) = self.copies[index].clone() else {
                continue;
            };
            let layout_rule = self.declarations.structs[index].layout_rule;
            let certainty = self.certainty[index].max(certainty(self.file, &copy, layout_rule));
            self.certainty[index] = certainty;
            let is_cut_short = copy.fields.len() < copy.item.fields.len();
            let open_end = copy.fields.last().filter(|_| is_cut_short);
            let parts = std::iter::once(&copy).chain(&copy.inlined);
            for (field, expected) in parts.flat_map(|it| expected_types(it).into_iter()) {
                let held = self.declaration_of(&field.ty);
                let (Some(held), Some(Type::Struct { name })) = (held, expected) else {
                    continue;
                };
                let how = match open_end {
                    Some(last) if std::ptr::eq(last, field) => Held::AtOpenEnd,
                    _ => Held::Whole,
                };
                self.held[held] = self.held[held].max(how);
                if self.certainty[held] < certainty {
                    self.certainty[held] = certainty;
                    waiting.push(held);
                }
                let item = structs.iter().find(|it| it.name == *name);
                let Some(item) = item.filter(|_| self.copies[held].is_none()) else {
                    continue;
                };
                let distance = |form: &(Vec<Field>, _)| form.0.len().abs_diff(item.fields.len());
                let form = self.forms(held).into_iter().min_by_key(distance);
                // A struct of one field is an opaque stand-in, except for a version.
                let form = form.filter(|it| it.0.len() > 1 || is_merged_version(item, &it.0));
                if let Some(form) = form {
                    self.copies[held] = Some(self.copy(held, item, form));
                    waiting.push(held);
                }
            }
        }
    }

    fn record(
        &self,
        copy: &Copy<'_>,
        held: Held,
        certainty: Certainty,
        enum_types: &mut Vec<(String, String)>,
    ) -> Record {
        let (file, item) = (self.file, copy.item);
        let all = counterparts(item, &copy.fields);
        let mut fields = Vec::new();
        for ((field, expected), counterpart) in expected_types(copy).into_iter().zip(&all) {
            let mut field = field.clone();
            field.name.item = counterpart.map(|it| item.fields[it.index].name.clone());
            field.name.former = counterpart.is_some_and(|it| it.former);
            field.ty = self.as_compared(&field.ty, expected);
            if let (Some(Type::Enum { name, .. }), Ty::Enum { written, .. }) = (expected, &field.ty)
                && certainty == Certainty::Certain
            {
                enum_types.push((written.clone(), name.clone()));
            }
            fields.push(field);
        }
        let naming = Naming::of(file, &copy.name.written, item);
        if naming != Naming::Same && held == Held::No {
            fields.truncate(item.fields.len());
        }
        // Code that only reads through a pointer may declare no more than the start.
        let is_start = (all.iter().enumerate()).all(|(at, it)| it.is_some_and(|it| it.index == at));
        let lacking = item.fields.get(fields.len()..).unwrap_or_default();
        let is_unused = lacking.iter().all(|it| !file.has_word(&plain(&it.name)));
        let lacks_only_last = lacking.len() == 1 && fields.len() > 2;
        let may_stop = match held {
            Held::No => is_unused && !lacks_only_last,
            Held::AtOpenEnd => true,
            Held::Whole => false,
        };
        let written = &copy.name.written;
        let former = (file.vocabulary).names_type(written, &item.name, &item.former_names);
        Record {
            name: Name {
                item: Some(item.name.clone()),
                former: former == Some(true),
                ..copy.name.clone()
            },
            fields,
            partial: is_start && may_stop,
            pack: None,
            size: None,
            align: None,
            reorderable: false,
            certainty,
        }
    }

    /// A field's type as it is compared. It is unknown where it only covers the right bytes in
    /// another way, as `int[2]` does for a device.
    fn as_compared(&self, ty: &Ty, expected: Option<&Type>) -> Ty {
        let model = self.file.vocabulary.model;
        let fields = (self.declaration_of(ty)).and_then(|index| self.fields[index].as_deref());
        match (expected, ty) {
            (Some(Type::Struct { name }), Ty::Int { .. } | Ty::Array { .. }) => {
                let held = model.structs.iter().find(|it| it.name == *name);
                let fits = size(ty) == held.map(|it| it.layout(&model.targets[0]).size);
                // The parts of a version are read one by one, so one number cannot stand for them.
                let is_merged = held.is_some_and(is_version) && matches!(ty, Ty::Int { .. });
                match size(ty).is_none() || (fits && !is_merged) {
                    true => Ty::Unknown,
                    false => ty.clone(),
                }
            }
            // A reference, a box or a marshalled array may well be one pointer.
            (_, Ty::Other(written)) if !written.starts_with("Vec<") => Ty::Unknown,
            (Some(Type::Struct { .. }) | None, _) => self.resolved(ty),
            // Bindings take an enum's sign from the C compiler, which is free to choose it.
            (Some(Type::Enum { storage, .. }), _) if size(ty) == storage.fixed_size() => {
                let mut ty = ty.clone();
                if let Ty::Int { signed, .. } | Ty::Enum { signed, .. } = &mut ty {
                    *signed = None;
                }
                ty
            }
            // A wrapper of one field is that field.
            (_, Ty::Struct { item: None, .. }) => match (fields, self.resolved(ty)) {
                (_, copy @ Ty::Struct { item: Some(_), .. }) => copy,
                (Some([only]), _) if !matches!(only.ty, Ty::Struct { .. }) => only.ty.clone(),
                _ => Ty::Unknown,
            },
            // A pointer to bytes, or to a type from another file, counts as any pointer.
            (_, Ty::Pointer { to, .. })
                if !matches!(**to, Ty::Int { .. } | Ty::Float { .. } | Ty::Pointer { .. })
                    || size(to) == Some(1) && matches!(**to, Ty::Int { signed: None, .. }) =>
            {
                types::pointer(Ty::Unknown)
            }
            _ => ty.clone(),
        }
    }
}

/// Each field with the model's type for it, by its name, or else by its place.
fn expected_types<'c, 'm>(copy: &'c Copy<'m>) -> Vec<(&'c Field, Option<&'m Type>)> {
    let all = counterparts(copy.item, &copy.fields);
    let is_free = |at: &usize| !all.iter().flatten().any(|it| it.index == *at);
    let expected = |at: usize| {
        let index = all[at].map(|it| it.index).or(Some(at).filter(is_free))?;
        Some(&copy.item.fields.get(index)?.ty)
    };
    copy.fields.iter().zip((0..).map(expected)).collect()
}
