//! Gives each entry the keys that `[conventions]` states for all.

use super::answers::{Array, Fails, NoShape, OPEN, Out, Owner, Strides, Symbol, Use};
use super::format::{ConventionsTable, DefaultsTable, InterfaceFile, ValueTable, c_name};
use super::spelling::{Kind, Names, Spelled};
use crate::base::document::{ArrayOr, Spanned};
use crate::base::error::{Problem, Problems};
use crate::base::source::Place;
use crate::base::text::quoted;
use crate::model::interface::TensorStruct;

/// The parameters that one table of the conventions is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Group {
    Tensors { has_deleter: bool },
    Handles,
    Strings,
    OutPointers { has_owner: bool },
}

impl ConventionsTable {
    pub(crate) fn defaults(&self, group: Group) -> Option<&DefaultsTable> {
        match group {
            Group::Tensors { .. } => self.tensors.as_ref(),
            Group::Handles => self.handles.as_ref(),
            Group::Strings => self.strings.as_ref(),
            Group::OutPointers { .. } => self.out_pointers.as_ref(),
        }
    }
}

impl DefaultsTable {
    /// Whether it has that key, even if that is open.
    pub(crate) fn has(&self, key: &str) -> bool {
        match key {
            "out" => self.out.is_some(),
            "array" => self.array.is_some(),
            "ownership" => self.ownership.is_some(),
            "access" => self.access.is_some(),
            "dtype" => self.dtype.is_some(),
            "shape" => self.shape.is_some(),
            "device" => self.device.is_some(),
            "contiguous" => self.contiguous.is_some(),
            "kept_by" => self.kept_by.is_some(),
            _ => false,
        }
    }
}

/// What the `release` of the conventions calls that of a handle.
pub(crate) fn release_of(pattern: &str, handle: &str) -> String {
    pattern.replace("{}", handle.strip_suffix("_t").unwrap_or(handle))
}

/// An open convention is reported once, and not for each entry that it reaches.
pub(super) fn apply(file: &mut InterfaceFile, problems: &mut Problems) {
    let Some(mut conventions) = file.conventions.take() else {
        return;
    };
    report_open(&mut conventions, problems);
    let names = Names::new(file);
    let groups = file
        .functions
        .iter()
        .map(|it| groups(&it.parameters, &names));
    let groups = Vec::from_iter(groups);
    for (function, groups) in file.functions.iter_mut().zip(groups) {
        for (parameter, group) in function.parameters.iter_mut().zip(groups) {
            if let Some((group, defaults)) =
                group.zip(group.and_then(|it| conventions.defaults(it)))
            {
                fill(parameter, group, defaults);
            }
        }
        let status = conventions.status.as_ref().map(|it| it.value.trim());
        if status.is_some() && function.returns.as_ref().map(|it| it.ty.value.trim()) == status {
            fill_key(&mut function.fails, &conventions.fails);
        }
    }
    if let Some(Spanned { value, place }) = &conventions.release {
        for handle in file.handles.iter_mut().filter(|it| it.release.is_none()) {
            let in_c = c_name(&handle.name, handle.c_name.as_ref());
            let symbol = Symbol::parse(&release_of(value, &in_c.value));
            let mut place = if symbol.is_some() {
                in_c.place
            } else {
                place.clone()
            };
            place.already_faulted |= conventions
                .release
                .iter()
                .any(|it| it.place.already_faulted);
            let value = symbol.unwrap_or_default();
            handle.release = Some(Spanned { value, place });
        }
    }
    file.conventions = Some(conventions);
}

fn groups(parameters: &[ValueTable], names: &Names<'_>) -> Vec<Option<Group>> {
    let spelled = Vec::from_iter(parameters.iter().map(|it| names.spelled(it).ok()));
    let is_integer = |ty: &Spelled<'_>| ty.integer().is_some();
    let integers = spelled.iter().flatten().filter(|it| is_integer(it)).count();
    let group = |(table, ty): (&ValueTable, &Option<Spelled<'_>>)| {
        let ty = ty.as_ref().filter(|_| table.lengths().is_empty())?;
        let has_integer = integers > usize::from(is_integer(ty));
        match (ty.kind, ty.depth()) {
            (_, 0) if table.is_out() => None,
            (Kind::Tensor(form), 0) => Some(Group::Tensors {
                has_deleter: form != TensorStruct::Borrowed,
            }),
            (Kind::Handle(_), 0) => Some(Group::Handles),
            (Kind::Char, 0) => Some(Group::Strings),
            (kind, 1) if ty.is_mutable() && !kind.is_struct() && !has_integer => {
                let has_owner = matches!(kind, Kind::Char | Kind::Tensor(_) | Kind::Handle(_));
                Some(Group::OutPointers { has_owner })
            }
            _ => None,
        }
    };
    parameters.iter().zip(&spelled).map(group).collect()
}

fn fill(parameter: &mut ValueTable, group: Group, defaults: &DefaultsTable) {
    let has_owner = match group {
        Group::Tensors { has_deleter } => has_deleter,
        Group::Handles | Group::Strings => true,
        Group::OutPointers { has_owner } => has_owner,
    };
    if has_owner {
        fill_key(&mut parameter.ownership, &defaults.ownership);
    }
    fill_key(&mut parameter.out, &defaults.out);
    fill_key(&mut parameter.array, &defaults.array);
    fill_key(&mut parameter.access, &defaults.access);
    fill_key(&mut parameter.dtype, &defaults.dtype);
    fill_key(&mut parameter.shape, &defaults.shape);
    fill_key(&mut parameter.device, &defaults.device);
    fill_key(&mut parameter.contiguous, &defaults.contiguous);
    fill_key(&mut parameter.kept_by, &defaults.kept_by);
}

fn fill_key<T: Clone>(own: &mut Option<T>, usual: &Option<T>) {
    if own.is_none() {
        own.clone_from(usual);
    }
}

fn report_open(conventions: &mut ConventionsTable, problems: &mut Problems) {
    fn place_if<T: PartialEq>(key: &mut Option<Spanned<T>>, open: T) -> Option<&mut Place> {
        let key = key.as_mut().filter(|it| it.value == open)?;
        Some(&mut key.place)
    }
    if let Some(Spanned { value, place }) = &mut conventions.release
        && Symbol::parse(&release_of(value, "a")).is_none()
    {
        let message = format!(
            "expected a pattern such as \"{{}}_free\", found {}",
            quoted(value)
        );
        problems.push(Problem::at(place, message));
        place.already_faulted = true;
    }
    if let (Some(fails), None) = (&conventions.fails, &conventions.status) {
        let message = "`fails` needs `status`, the type of the results that it is about";
        problems.push(Problem::at(&fails.place, message));
    }
    let mut open = vec![
        ("fails", place_if(&mut conventions.fails, Fails::Open)),
        ("message", place_if(&mut conventions.message, Symbol::Open)),
        ("release", place_if(&mut conventions.release, OPEN.into())),
    ];
    let tables = [
        &mut conventions.tensors,
        &mut conventions.handles,
        &mut conventions.strings,
        &mut conventions.out_pointers,
    ];
    for table in tables.into_iter().flatten() {
        let shape = match &mut table.shape {
            Some(ArrayOr::Word(word)) if word.value == NoShape::Open => Some(&mut word.place),
            _ => None,
        };
        open.extend([
            ("out", place_if(&mut table.out, Out::Open)),
            ("array", place_if(&mut table.array, Array::Open)),
            ("ownership", place_if(&mut table.ownership, Owner::Open)),
            ("access", place_if(&mut table.access, Use::Open)),
            ("dtype", place_if(&mut table.dtype, OPEN.into())),
            ("shape", shape),
            ("device", place_if(&mut table.device, OPEN.into())),
            ("contiguous", place_if(&mut table.contiguous, Strides::Open)),
            ("kept_by", place_if(&mut table.kept_by, OPEN.into())),
        ]);
    }
    for (key, place) in open {
        let Some(place) = place else { continue };
        let help = "state what holds for the library, or remove the key and answer for each entry";
        problems
            .push(Problem::at(place, format!("the convention `{key}` is left open")).help(help));
        place.already_faulted = true;
    }
}
