//! Functions on lists, records and callbacks, exported by our macro and by uniffi's.
//!
//! They are apart from `library`, whose import is timed, since records need Python's `dataclasses`.

use dlpack_core::{Error, ViewMut, export};

dlpack_core::library!();
uniffi::setup_scaffolding!();

/// A small record.
#[export(record)]
#[derive(uniffi::Record)]
pub struct Hit {
    pub id: u32,
    pub score: f64,
    pub label: String,
}

/// The bytes in all the texts.
#[export]
#[uniffi::export]
pub fn count_bytes(texts: Vec<String>) -> u64 {
    texts.iter().map(|it| it.len() as u64).sum()
}

/// That many records.
#[export]
#[uniffi::export]
pub fn hits(count: u32) -> Vec<Hit> {
    let hit = |id| Hit {
        id,
        score: f64::from(id) / 2.0,
        label: "label".into(),
    };
    (0..count).map(hit).collect()
}

/// How many of the numbers below `count` the callback accepts.
#[export]
pub fn count_accepted(
    count: u32,
    accepts: impl Fn(u32) -> Result<bool, Error>,
) -> Result<u32, Error> {
    (0..count).map(|it| accepts(it).map(u32::from)).sum()
}

/// Writes to each vector, so no two may overlap.
#[export]
pub fn fill(vectors: Vec<ViewMut<f32>>) {
    for mut vector in vectors {
        vector.map_inplace(|value| *value = 1.0);
    }
}

/// An object to lock.
#[export]
pub struct Cell(u32);

/// That many objects.
#[export]
pub fn cells(count: u32) -> Vec<Cell> {
    (0..count).map(Cell).collect()
}

/// Changes each object.
#[export]
pub fn touch(cells: Vec<&mut Cell>) {
    cells.into_iter().for_each(|cell| cell.0 ^= 1);
}

/// What uniffi has in place of a callback.
#[uniffi::export(callback_interface)]
pub trait Filter {
    fn accepts(&self, number: u32) -> bool;
}

/// As [`count_accepted`].
#[uniffi::export]
pub fn count_filtered(count: u32, filter: Box<dyn Filter>) -> u32 {
    (0..count).map(|it| u32::from(filter.accepts(it))).sum()
}
