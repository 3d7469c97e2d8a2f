use dlpack_core::shape::{Any, Fixed};
use dlpack_core::{View, ViewMut, export};

dlpack_core::library!();

/// Adds `step` to every coordinate.
#[export]
pub fn translate(mut points: ViewMut<f32, (Any, Fixed<3>)>, step: f32) {
    points.map_inplace(|value| *value += step);
}

/// Each point's distance from the origin.
#[export]
pub fn lengths(points: View<f32, (Any, Fixed<3>)>) -> Vec<f32> {
    let length = |point: View<f32, _>| point.iter().map(|x| x * x).sum::<f32>().sqrt();
    points.rows().map(length).collect()
}
