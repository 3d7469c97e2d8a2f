//! Small kernels on views, beside ndarray and plain slices.
//!
//! Both sides work on the same memory, so that neither has the better alignment. Making the view is
//! not timed.

use std::cell::RefCell;
use std::hint::black_box;

use dlpack_core::shape::{Any, AnyRank, Fixed, Rank};
use dlpack_core::{IntoDLTensor, Tensor, View, ViewMut, Zip};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

use crate::timing::{Row, race, time, time_all_threads};

type Matrix<'a> = View<'a, f32, Rank<2>>;
type MatrixMut<'a> = ViewMut<'a, f32, Rank<2>>;

/// One that fits the second-level cache, and one that does not.
const SIDES: [usize; 2] = [100, 1000];

fn matrix(rows: usize, columns: usize) -> Tensor {
    let values = Array2::from_shape_fn((rows, columns), |(i, j)| ((i + j) % 7) as f32);
    values.into_dltensor().unwrap()
}

/// Times `ours` and `peer`, which each get the tensor and a number of calls to time.
fn compare(
    name: &str,
    goal: Option<f64>,
    tensor: Tensor,
    ours: impl Fn(&mut Tensor, u32) -> f64,
    peer: impl Fn(&mut Tensor, u32) -> f64,
) -> Row {
    let calls = (2_000_000 / tensor.element_count()) as u32;
    let name = format!("{name}, {:?}", tensor.shape());
    let tensor = RefCell::new(tensor);
    let [ours, peer] = race(
        101,
        [&|| ours(&mut tensor.borrow_mut(), calls) / 1e3, &|| {
            peer(&mut tensor.borrow_mut(), calls) / 1e3
        }],
    );
    Row {
        name,
        ours,
        peer,
        goal,
        unit: "us",
    }
}

/// Compares kernels that write to a matrix.
fn writing(
    name: &str,
    goal: Option<f64>,
    tensor: Tensor,
    ours: impl Fn(MatrixMut<'_>),
    peer: impl Fn(ArrayViewMut2<'_, f32>),
) -> Row {
    compare(
        name,
        goal,
        tensor,
        |tensor, calls| {
            let mut view = tensor.view_mut().unwrap();
            time(calls, || ours(black_box(view.reborrow())))
        },
        |tensor, calls| {
            let mut array = ArrayViewMut2::from(tensor.view_mut::<f32, Rank<2>>().unwrap());
            time(calls, || peer(black_box(array.view_mut())))
        },
    )
}

/// Compares kernels that read a matrix, by the clock of all threads.
fn reading<A, B>(
    name: &str,
    tensor: Tensor,
    ours: impl Fn(Matrix<'_>) -> A,
    peer: impl Fn(ArrayView2<'_, f32>) -> B,
) -> Row {
    compare(
        name,
        None,
        tensor,
        |tensor, calls| {
            let view = tensor.view().unwrap();
            time_all_threads(calls, || ours(black_box(view)))
        },
        |tensor, calls| {
            let array = tensor.view::<f32, Rank<2>>().unwrap().as_array();
            time_all_threads(calls, || peer(black_box(array)))
        },
    )
}

fn elementwise(side: usize) -> [Row; 4] {
    let other = matrix(side, side);
    let b = other.view::<f32, Rank<2>>().unwrap();
    let add = |name, goal, b: Matrix<'_>| {
        let array = b.as_array();
        writing(
            name,
            goal,
            matrix(side, side),
            |a| Zip::from(a).and(b).unwrap().for_each(|a, b| *a += b),
            |a| ndarray::Zip::from(a).and(array).for_each(|a, b| *a += b),
        )
    };
    [
        add("a += b vs ndarray Zip", Some(1.0), b),
        add("a += b.t() vs ndarray Zip", None, b.t()),
        writing(
            "add 1 to a transpose vs ndarray mapv_inplace",
            Some(1.0),
            matrix(side, side),
            |a| a.t().map_inplace(|value| *value += 1.0),
            |a| a.reversed_axes().mapv_inplace(|value| value + 1.0),
        ),
        reading(
            "map vs ndarray mapv",
            matrix(side, side),
            |a| Zip::from(a).map_collect(|value| value * 2.0).unwrap(),
            |a| a.mapv(|value| value * 2.0),
        ),
    ]
}

fn translate(count: usize) -> Row {
    #[inline(never)]
    fn ours(mut points: ViewMut<'_, [f32; 3]>, offset: [f32; 3]) {
        points.map_inplace(|point| *point = std::array::from_fn(|i| point[i] + offset[i]));
    }
    #[inline(never)]
    fn plain(points: &mut [[f32; 3]], offset: [f32; 3]) {
        for point in points {
            *point = std::array::from_fn(|i| point[i] + offset[i]);
        }
    }

    let offset = black_box([0.0, 0.5, 1.0]);
    compare(
        "translate vs a loop over a slice",
        Some(1.1),
        matrix(count, 3),
        |tensor, calls| {
            let mut points = tensor.view_mut::<_, AnyRank>().unwrap();
            time(calls, || ours(points.reborrow(), offset))
        },
        |tensor, calls| {
            let points = tensor.as_mut_slice().unwrap();
            time(calls, || plain(points, offset))
        },
    )
}

fn indexing(count: usize) -> Row {
    #[inline(never)]
    fn ours(x: View<'_, f32, (Any, Fixed<3>)>) -> f32 {
        let [count, _] = x.extents();
        (0..count).map(|i| x[[i, 0]] * x[[i, 2]]).sum()
    }
    #[inline(never)]
    fn peer(x: ArrayView2<'_, f32>) -> f32 {
        (0..x.nrows()).map(|i| x[[i, 0]] * x[[i, 2]]).sum()
    }

    compare(
        "sum of x[[i, 0]] * x[[i, 2]] vs ndarray indexing",
        Some(1.05),
        matrix(count, 3),
        |tensor, calls| {
            let view = tensor.view().unwrap();
            time(calls, || ours(black_box(view)))
        },
        |tensor, calls| {
            let array = tensor.view::<f32, Rank<2>>().unwrap().as_array();
            time(calls, || peer(black_box(array)))
        },
    )
}

fn reductions(rows: usize, columns: usize) -> [Row; 3] {
    [
        reading(
            "sum of squares of each row vs ndarray rows",
            matrix(rows, columns),
            |a| Vec::from_iter(a.rows().map(|row| row.iter().map(|x| x * x).sum::<f32>())),
            |a| {
                Vec::from_iter(
                    a.rows()
                        .into_iter()
                        .map(|row| row.iter().map(|x| x * x).sum::<f32>()),
                )
            },
        ),
        reading(
            "sum over axis 0 vs ndarray sum_axis",
            matrix(rows, columns),
            |a| {
                let mut sums = vec![0.0; a.extents()[1]];
                for row in a.axis_iter(0) {
                    Zip::from(&mut sums)
                        .and(row)
                        .unwrap()
                        .for_each(|sum, x| *sum += x);
                }
                sums
            },
            |a| a.sum_axis(Axis(0)),
        ),
        reading(
            "sum over axis 1 vs ndarray sum_axis",
            matrix(rows, columns),
            |a| Vec::from_iter(a.rows().map(|row| row.sum())),
            |a| a.sum_axis(Axis(1)),
        ),
    ]
}

pub fn all() -> Vec<Row> {
    let mut rows = Vec::from_iter(SIDES.into_iter().flat_map(elementwise));
    rows.extend([3_000, 300_000].map(translate));
    rows.push(indexing(3_000));
    rows.extend(reductions(100_000, 3));
    rows.extend(reductions(1000, 1000));
    rows.push(reading(
        "parallel map vs ndarray par_map_collect",
        matrix(1000, 1000),
        |a| Zip::from(a).par_map_collect(|value| value.exp()).unwrap(),
        |a| ndarray::Zip::from(a).par_map_collect(|value| value.exp()),
    ));
    rows
}
