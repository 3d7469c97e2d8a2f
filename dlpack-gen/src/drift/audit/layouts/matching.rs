//! Which of the model's structs, if any, a list of fields is a copy of.

use super::Copy;
use crate::drift::audit::File;
use crate::drift::audit::syntax::LayoutRule;
use crate::drift::audit::vocabulary::{Mark, plain, words};
use crate::drift::observed::{Certainty, Field, Ty, Width};
use crate::model::{self, Struct, Type};

/// Words that people use in place of those in fields' names.
const SYNONYMS: &str = "context=ctx dev=device idx=id index=id lane=lanes mgr=manager ndims=ndim \
    rank=ndim shapes=shape stride=strides";
/// With this many fields, their names alone can show a copy.
pub(crate) const MANY_FIELDS: usize = 5;
/// A struct with fewer fields is known only by its name, or by the copy that holds it.
pub(crate) const FEWEST_FIELDS: usize = 3;

/// The model's field that a name stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Counterpart {
    pub(super) index: usize,
    pub(super) former: bool,
    is_exact: bool,
}

fn counterpart(item: &Struct, written: &str) -> Option<Counterpart> {
    let name = plain(written.strip_prefix("m_").unwrap_or(written));
    let found = |index, former, is_exact| Counterpart {
        index,
        former,
        is_exact,
    };
    let is_former =
        |it: &model::Field, name: &str| it.former_names.iter().any(|it| plain(it) == name);
    if let Some(index) = item.fields.iter().position(|it| plain(&it.name) == name) {
        return Some(found(index, false, true));
    } else if let Some(index) = item.fields.iter().position(|it| is_former(it, &name)) {
        return Some(found(index, true, true));
    }
    let words = words(written);
    let synonyms = SYNONYMS.split(' ').filter_map(|it| it.split_once('='));
    let synonym = |word: &'_ str| synonyms.clone().find(|it| it.0 == word).map(|it| it.1);
    let words: Vec<&str> = words.iter().map(|it| synonym(it).unwrap_or(it)).collect();
    let is_like = |it: &(usize, &model::Field)| {
        let last = it.1.cased.snake.rsplit('_').next();
        last == words.last().copied()
            || it.1.name == words.concat()
            || is_former(it.1, &words.concat())
    };
    let mut alike = item.fields.iter().enumerate().filter(is_like);
    let (index, _) = alike.next().filter(|_| alike.next().is_none())?;
    Some(found(index, false, false))
}

/// Each name that [`counterpart`] takes for a field has one of these, in plain form.
pub(crate) fn field_endings(field: &model::Field) -> Vec<String> {
    let names = field.former_names.iter().chain([&field.name]);
    let mut endings: Vec<String> = names.filter_map(|name| words(name).pop()).collect();
    let synonyms = SYNONYMS.split(' ').filter_map(|it| it.split_once('='));
    let synonyms = synonyms.filter(|(_, word)| endings.iter().any(|it| it == word));
    let synonyms: Vec<String> = synonyms.map(|(synonym, _)| synonym.into()).collect();
    endings.extend(synonyms);
    endings
}

/// For each field, the model's. No two share one, and an exact name comes first.
pub(super) fn counterparts(item: &Struct, fields: &[Field]) -> Vec<Option<Counterpart>> {
    let names = fields.iter().map(|it| &it.name.written);
    let mut all: Vec<_> = names.map(|it| counterpart(item, it)).collect();
    let mut claimed = vec![false; item.fields.len()];
    for is_exact in [true, false] {
        for slot in &mut all {
            if let Some(it) = slot.filter(|it| it.is_exact == is_exact)
                && std::mem::replace(&mut claimed[it.index], true)
            {
                *slot = None;
            }
        }
    }
    all
}

pub(super) fn is_version(item: &Struct) -> bool {
    item.fields.first().is_some_and(|it| it.name == "major")
}

/// Whether the only field is an integer as wide as the two parts of a version.
pub(super) fn is_merged_version(item: &Struct, fields: &[Field]) -> bool {
    is_version(item) && matches!(fields, [only] if is_other_width(&item.fields[0].ty, &only.ty))
}

/// How a declaration's name relates to a struct's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Naming {
    Other,
    /// As `DLPackTensor`, which is as often a wrapper.
    Marked,
    Same,
}

impl Naming {
    pub(super) fn of(file: &File<'_>, written: &str, item: &Struct) -> Self {
        let is_inside = |name: &String| plain(written).contains(&plain(name));
        match (file.vocabulary).names_type(written, &item.name, &item.former_names) {
            None => Self::Other,
            Some(_) if item.former_names.iter().chain([&item.name]).any(is_inside) => Self::Same,
            Some(_) => Self::Marked,
        }
    }
}

/// How well a declaration fits a struct, to be compared in order: whether all the fields match,
/// how its name relates to the struct's, and the matched fields less the unmatched.
pub(super) type Fit = (bool, Naming, isize);

/// How well fields fit a struct, if well enough for a copy.
pub(super) fn fit(
    file: &File<'_>,
    item: &Struct,
    fields: &[Field],
    naming: Naming,
    layout_rule: LayoutRule,
) -> Option<Fit> {
    let is_high_level = fields.iter().any(|it| matches!(it.ty, Ty::Other(_)));
    let is_exact = |it: &Field| matches!(it.ty, Ty::Int { width, .. } if width != Width::Pointer);
    let is_declared = naming == Naming::Same
        && (layout_rule == LayoutRule::Requested
            || (layout_rule == LayoutRule::Customary && fields.iter().all(is_exact)));
    (is_declared || (is_for_ffi(item, fields, layout_rule) && !is_high_level)).then_some(())?;
    let all = counterparts(item, fields);
    let (wanted, matched) = (item.fields.len(), all.iter().flatten().count());
    let is_copy = match naming {
        Naming::Same => {
            let is_unlabelled = fields.len() == wanted && layout_rule == LayoutRule::Requested;
            (matched > 0 && 2 * matched >= wanted.min(fields.len()))
                || is_unlabelled
                || is_merged_version(item, fields)
        }
        _ => {
            layout_rule != LayoutRule::None
                && is_known_by_fields(file, item, fields, &all, naming, layout_rule)
        }
    };
    let is_whole = matched == wanted && fields.len() == wanted;
    let closeness = 2 * matched as isize - fields.len().max(wanted) as isize;
    is_copy.then_some((is_whole, naming, closeness))
}

/// Whether a struct is meant for foreign code, and is not only the project's own record.
fn is_for_ffi(item: &Struct, fields: &[Field], layout_rule: LayoutRule) -> bool {
    let is_pointer = |it: &Field| matches!(it.ty, Ty::Pointer { .. } | Ty::Function { .. });
    matches!(layout_rule, LayoutRule::Requested | LayoutRule::Implied)
        || fields.iter().any(is_pointer)
        || is_merged_version(item, fields)
}

/// Certain if it is for foreign code, and has the struct's name, a field named like `dl_tensor`,
/// or many fields with all their names in order.
pub(super) fn certainty(file: &File<'_>, copy: &Copy<'_>, layout_rule: LayoutRule) -> Certainty {
    let all = counterparts(copy.item, &copy.fields);
    let exact = all.iter().flatten().filter(|it| it.is_exact);
    let is_marked = |it: &Counterpart| {
        let first = copy.item.fields[it.index].cased.snake.split('_').next();
        file.vocabulary.mark(first.unwrap_or_default()) >= Mark::Short
    };
    let is_whole = all.len() >= MANY_FIELDS && exact.clone().map(|it| it.index).eq(0..all.len());
    let is_named = Naming::of(file, &copy.name.written, copy.item) != Naming::Other;
    let is_tied = is_named || is_whole || exact.into_iter().any(is_marked);
    Certainty::given(is_tied && is_for_ffi(copy.item, &copy.fields, layout_rule))
}

/// A struct under another name may be the project's own, so it may have only a few faults.
fn is_known_by_fields(
    file: &File<'_>,
    item: &Struct,
    fields: &[Field],
    all: &[Option<Counterpart>],
    naming: Naming,
    layout_rule: LayoutRule,
) -> bool {
    let wanted = item.fields.len();
    let Some(head) = all.get(..wanted) else {
        return false;
    };
    let pairs = || {
        (head.iter().zip(fields))
            .filter_map(|(it, field)| Some((&item.fields[it.as_ref()?.index].ty, &field.ty)))
    };
    let order: Vec<usize> = head.iter().flatten().map(|it| it.index).collect();
    let exact = head.iter().flatten().filter(|it| it.is_exact).count();
    let is_other_kind = |(expected, found): (&Type, &Ty)| match expected {
        Type::Struct { .. } => {
            matches!(found, Ty::Int { .. } | Ty::Enum { .. } | Ty::Pointer { .. })
        }
        _ => matches!(found, Ty::Array { .. }),
    };
    let misfits = pairs().filter(|it| is_other_width(it.0, it.1)).count();
    let holds_copy = pairs().any(|pair| match pair {
        (Type::Struct { name }, Ty::Struct { item, .. }) => item.as_ref() == Some(name),
        _ => false,
    });
    let is_extended = fields.len() > wanted;
    if pairs().any(is_other_kind) || (is_extended && (!order.is_sorted() || misfits > 0)) {
        return false;
    }
    let is_whole = order.len() == wanted;
    // An unknown name may only replace the field that belongs in its place.
    if (0..wanted).any(|at| head[at].is_none() && order.contains(&at)) {
        return false;
    }
    let is_for_foreign_code = layout_rule == LayoutRule::Requested && file.mentions;
    match wanted {
        _ if naming == Naming::Marked && is_whole && !is_extended => true,
        MANY_FIELDS.. => {
            let is_named = exact == wanted
                || ((file.mentions || holds_copy)
                    && order.len() + 1 >= wanted
                    && exact + 2 >= wanted);
            let is_in_any_order = is_for_foreign_code && exact == wanted && wanted == MANY_FIELDS;
            is_in_any_order || (is_named && is_nearly_sorted(&order) && misfits <= 2)
        }
        FEWEST_FIELDS.. if is_whole && !is_extended => match holds_copy {
            true => exact + 1 >= wanted || order.is_sorted(),
            false => is_for_foreign_code && misfits + usize::from(!order.is_sorted()) <= 1,
        },
        _ => false,
    }
}

fn is_other_width(expected: &Type, found: &Ty) -> bool {
    let (Type::Primitive { name } | Type::Enum { storage: name, .. }) = expected else {
        return false;
    };
    (name.fixed_size().zip(size(found))).is_some_and(|(one, other)| one != other)
}

/// The bytes of an integer, an enum or an array of them, on a 64-bit target.
pub(super) fn size(ty: &Ty) -> Option<u64> {
    match ty {
        Ty::Int { width, .. } => Some(if let Width::Bytes(it) = width { *it } else { 8 }),
        Ty::Enum { bytes, .. } => *bytes,
        Ty::Array { of, length } => Some(size(of)?.saturating_mul(*length)),
        _ => None,
    }
}

/// Whether one swap, or moving one item, would sort it.
fn is_nearly_sorted(order: &[usize]) -> bool {
    let mut sorted = order.to_vec();
    sorted.sort_unstable();
    let without = |left_out: usize| order.iter().filter(|it| **it != left_out).is_sorted();
    let moved = order.iter().zip(&sorted).filter(|it| it.0 != it.1);
    moved.count() <= 2 || order.iter().any(|left_out| without(*left_out))
}
