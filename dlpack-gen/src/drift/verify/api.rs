//! Reads the functions of a library's headers.

use std::path::{Path, PathBuf};

use super::declarations::{CType, Declarations, Dialect, Kind, Location, Pass};
use super::installed::Installed;
use super::launch;
use super::places::Places;
use super::resolve::Types;
use crate::base::error::Result;
use crate::drift::observed::{Aggregate, Api, Enumerator, Prototype, Slot, Ty};
use crate::model::{Model, Target};

/// What `headers` declare together on each target, with only the named `macros`.
pub(crate) fn read_api(
    headers: &[PathBuf],
    include_dirs: &[PathBuf],
    macros: &[String],
    targets: &[Target],
    model: &Model,
) -> Result<Vec<Api>> {
    let (installed, mut places) = (Installed::default(), Places::default());
    let read = |header: &Path, dialect| {
        let pass = |target: &Target| Pass {
            dialect,
            target: target.clone(),
        };
        let passes = Vec::from_iter(targets.iter().map(pass));
        launch::read(header, include_dirs, &passes, Some(macros), &installed)
    };
    let mut apis = Vec::from_iter(targets.iter().map(|target| Api {
        pointer_size: target.pointer_size,
        int64_align: target.int64_align,
        ..Api::default()
    }));
    for header in headers {
        // A library in C++ may never have meant its header for C.
        let all = read(header, Dialect::C)
            .or_else(|error| read(header, Dialect::Cpp).map_err(|_| error))?;
        for (api, declarations) in apis.iter_mut().zip(&all) {
            observe(header, declarations, model, &mut places, api);
        }
    }
    Ok(apis)
}

fn observe(
    header: &Path,
    declarations: &Declarations,
    model: &Model,
    places: &mut Places,
    api: &mut Api,
) {
    let types = Types::new(declarations, model, places);
    for (name, definition) in &declarations.types {
        let ty = types.resolve_name(name);
        if let (Kind::Struct(found), Ty::Struct { written, .. }, Some(location)) =
            (&definition.kind, &ty, &definition.location)
        {
            let (_, place) = places.next(written, &mut location.clone());
            let mut location = location.clone();
            let field = |(name, ty, offset): &(String, CType, _)| {
                let (name, place) = places.next(name, &mut location);
                let (spelling, ty) = (spelling(ty), types.resolve(ty));
                (
                    Slot {
                        name,
                        place,
                        ty,
                        spelling,
                    },
                    *offset,
                )
            };
            let aggregate = Aggregate {
                fields: found.fields.iter().map(field).collect(),
                place,
                size: found.size,
                align: found.align,
            };
            api.structs.insert(written.clone(), aggregate);
        }
        api.types.insert(name.clone(), ty);
    }
    for value in &declarations.values {
        let Some(mut location) = value.location.clone() else {
            continue;
        };
        let (name, place) = places.next(&value.name, &mut location);
        let of = value.of.as_ref().map(|of| types.resolve_name(of));
        api.values.push(Enumerator {
            name,
            place,
            value: value.value,
            of,
        });
    }
    for (name, ty, location) in &declarations.functions {
        let CType::Function {
            parameters,
            returns,
            oddity,
        } = ty
        else {
            continue;
        };
        let mut slot = |name: &str, ty, location: &mut Location| {
            let (name, place) = places.next(name, location);
            Slot {
                name,
                place,
                ty: without_harmless_array(types.resolve(ty)),
                spelling: spelling(ty),
            }
        };
        let is_direct = std::path::absolute(header).is_ok_and(|it| it == Path::new(&location.file))
            || api.functions.get(name).is_some_and(|it| it.is_direct);
        let mut location = location.clone();
        let prototype = Prototype {
            is_direct,
            returns: slot(name, returns, &mut location),
            parameters: (parameters.iter())
                .map(|(name, ty)| slot(name, ty, &mut location))
                .collect(),
            oddity: oddity.clone(),
        };
        if api.functions.insert(name.clone(), prototype).is_none() {
            api.function_order.push(name.clone());
        }
    }
}

/// A parameter `T value[1]` is a pointer to one value, and `char text[]` is a string. Any other
/// array stays one, which only a type with its length agrees with.
fn without_harmless_array(mut ty: Ty) -> Ty {
    if let Ty::Pointer { to, .. } = &mut ty
        && let Ty::Array { of, length } = &**to
        && matches!((length, &**of), (1, _) | (0, Ty::Int { signed: None, .. }))
    {
        *to = of.clone();
    }
    ty
}

fn spelling(ty: &CType) -> Option<String> {
    match ty {
        CType::Pointer { to, .. } | CType::Array(to, _) => spelling(to),
        CType::Named(name) => Some(name.clone()),
        _ => None,
    }
}
