//! Computing on views, over seeded layouts, against plain loops.

#[cfg(all(feature = "rayon", unix, not(miri)))]
mod forks;
mod items;
mod parts;
mod sums;
mod zips;

use dlpack_core::shape::OfRank;
use dlpack_core::{Item, Tensor, View, Zip};

use crate::scattered::{Scattered, indices};

fn numbered(case: &Scattered) -> Tensor {
    case.import(|position| position as u32)
}

/// Every way of reading `view` gives `value` of each index of `shape`.
#[track_caller]
fn assert_holds<T: Item + PartialEq + std::fmt::Debug, const N: usize>(
    view: View<'_, T, impl OfRank<N>>,
    shape: [usize; N],
    value: impl Fn([usize; N]) -> T,
) {
    let all = Vec::from_iter(
        indices(&shape)
            .into_iter()
            .map(|index| index.try_into().unwrap()),
    );
    let expected = Vec::from_iter(all.iter().map(|&index| value(index)));
    assert_eq!((view.extents(), view.element_count()), (shape, all.len()));
    assert_eq!(
        Vec::from_iter(all.iter().map(|&index| view[index])),
        expected
    );
    assert!(view.iter().eq(&expected));
    assert!(view.rows().flatten().eq(&expected));
    assert_eq!(view.to_vec().unwrap(), expected);
    assert_eq!(view.as_slice().unwrap_or(&expected), expected);
    let copy = Zip::from(view).map_collect(|&item| item).unwrap();
    assert_eq!(copy.as_slice::<T>().unwrap(), expected);
}
