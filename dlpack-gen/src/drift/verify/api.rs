//! Reads the functions of a library's headers.

use std::path::{Path, PathBuf};

use super::declarations::{CType, Declarations, Dialect, Kind, Location, Pass};
use super::installed::Installed;
use super::launch;
use super::places::Places;
use super::resolve::Types;
use crate::base::error::Result;
use crate::drift::observed::{Api, Enumerator, Prototype, Slot, Ty};
use crate::model::{Model, Target};

/// What `headers` declare together on each target, with only the named `functions`.
pub(crate) fn read_api(
    headers: &[PathBuf],
    include_dirs: &[PathBuf],
    functions: &[String],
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
        launch::read(header, include_dirs, &passes, Some(functions), &installed)
    };
    let mut apis = Vec::from_iter(targets.iter().map(|_| Api::default()));
    for header in headers {
        // A library in C++ may never have meant its header for C.
        let all = read(header, Dialect::C)
            .or_else(|error| read(header, Dialect::Cpp).map_err(|_| error))?;
        for (api, declarations) in apis.iter_mut().zip(&all) {
            observe(declarations, model, &mut places, api);
        }
    }
    Ok(apis)
}

fn observe(declarations: &Declarations, model: &Model, places: &mut Places, api: &mut Api) {
    let types = Types::new(declarations, model, places);
    for (name, definition) in &declarations.types {
        api.types.insert(name.clone(), types.resolve_name(name));
        if matches!(definition.kind, Kind::Opaque) {
            api.opaque.insert(name.clone());
        }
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
        let mut location = location.clone();
        let prototype = Prototype {
            returns: slot(name, returns, &mut location),
            parameters: (parameters.iter())
                .map(|(name, ty)| slot(name, ty, &mut location))
                .collect(),
            oddity: oddity.clone(),
        };
        api.functions.insert(name.clone(), prototype);
    }
}

/// A parameter `T value[1]` is a pointer to one value, and `char text[]` is a string. Any other
/// array stays one, which no type in an interface file agrees with.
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
