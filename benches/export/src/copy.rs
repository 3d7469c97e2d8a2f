//! Copying a strided tensor to C order, into fresh memory.

use std::fmt::Debug;
use std::sync::Arc;

use dlpack_core::{Element, Layout, Tensor};
use ndarray::{ArrayView, Dimension, IntoDimension};

use crate::timing::{Row, race, time};

const ROUNDS: usize = 11;

enum Peer {
    Ndarray,
    ToVec,
}

/// Compares copies of a compact array of `shape` whose axes are then put in `order`.
fn compare<T, const N: usize>(
    name: &str,
    (shape, order): ([usize; N], [usize; N]),
    value: fn(usize) -> T,
    peer: Peer,
    goal: Option<f64>,
) -> Row
where
    T: Element + PartialEq + Debug,
    [usize; N]: IntoDimension<Dim: Dimension>,
{
    let values = Arc::new(Vec::from_iter((0..shape.iter().product()).map(value)));
    let array = ArrayView::from_shape(shape.into_dimension(), &values)
        .unwrap()
        .permuted_axes(order);
    let shape = Vec::from_iter(array.shape().iter().map(|&extent| extent as i64));
    let strides = Vec::from_iter(array.strides().iter().map(|&stride| stride as i64));
    let tensor =
        Tensor::from_buffer(values.clone(), Layout::new(&shape).with_strides(&strides)).unwrap();
    assert!(
        array
            .iter()
            .eq(tensor.to_contiguous().unwrap().as_slice::<T>().unwrap())
    );

    let (peer_name, peer): (_, &dyn Fn() -> f64) = match peer {
        Peer::Ndarray => ("ndarray", &|| time(1, || array.as_standard_layout())),
        Peer::ToVec => ("to_vec", &|| time(1, || values.to_vec())),
    };
    let [ours, peer] = race(
        ROUNDS,
        [&|| time(1, || tensor.to_contiguous().unwrap()), peer],
    );
    Row {
        name: format!("copy {name}, against {peer_name}"),
        ours: ours / 1e6,
        peer: peer / 1e6,
        goal,
        unit: "ms",
    }
}

pub fn all() -> Vec<Row> {
    use Peer::{Ndarray, ToVec};

    let (float, byte) = (|i| i as f32, |i| (i % 251) as u8);
    let (square, oblong) = (([4096, 4096], [1, 0]), ([4000, 4200], [1, 0]));
    let mut rows = vec![
        compare(
            "transposed 4096x4096 float32",
            square,
            float,
            Ndarray,
            Some(0.5),
        ),
        compare(
            "transposed 4000x4200 float32",
            oblong,
            float,
            ToVec,
            Some(1.25),
        ),
        compare("transposed 4096x4096 uint8", square, byte, Ndarray, None),
        compare(
            "1080x1920x3 uint8 to planes",
            ([1080, 1920, 3], [2, 0, 1]),
            byte,
            Ndarray,
            None,
        ),
        compare(
            "3x1080x1920 float32 to pixels",
            ([3, 1080, 1920], [1, 2, 0]),
            float,
            Ndarray,
            None,
        ),
    ];
    // The copy asks for huge pages, and `to_vec` does not. This shows it without that help.
    #[cfg(target_os = "linux")]
    {
        // SAFETY: it only changes how this process's later page faults are served.
        assert_eq!(
            unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, 1, 0, 0, 0) },
            0
        );
        rows.push(compare(
            "transposed 4000x4200 float32, huge pages off",
            oblong,
            float,
            ToVec,
            None,
        ));
    }
    rows
}
