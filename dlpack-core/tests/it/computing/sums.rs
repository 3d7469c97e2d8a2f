//! Sums of floats are as accurate as pairwise summation, in every layout.

use dlpack_core::shape::{AnyRank, Rank};
use dlpack_core::{Error, IntoDLTensor, Layout, Tensor, Zip};

use crate::oracle::for_each_seed;
use crate::scattered::Scattered;

#[test]
#[cfg_attr(miri, ignore = "too long")]
fn a_column_of_twenty_million_ones_has_that_sum() -> Result<(), Error> {
    let table = vec![[1.0f32; 2]; 20_000_000].into_dltensor()?;
    let column = table.view::<f32, Rank<2>>()?.index_axis(1, 0)?;
    assert_eq!(column.sum(), 20_000_000.0);
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too long")]
fn the_error_stays_small_in_every_layout() -> Result<(), Error> {
    const COUNT: i64 = 1_000_000;
    let layouts: [(&[i64], &[i64]); 7] = [
        (&[COUNT], &[1]),
        (&[COUNT], &[2]),
        (&[COUNT], &[0]),
        (&[1000, 1000], &[1, 1000]),
        (&[1000, 1000], &[1001, 1]),
        (&[COUNT / 2, 2], &[3, 1]),
        (&[100, 100, 100], &[1, 0, 101]),
    ];
    for (shape, strides) in layouts {
        let layout = Layout::new(shape).with_strides(strides).read_only();
        let tensor = Tensor::from_buffer(vec![0.1f32; 2 * COUNT as usize], layout)?;
        let sum = f64::from(tensor.view::<f32, AnyRank>()?.sum());
        let exact = f64::from(0.1f32) * COUNT as f64;
        // That is two units in the last place. One running sum is off by 1e-2.
        assert!((sum / exact - 1.0).abs() < 2e-7, "{strides:?}: {sum}");
    }
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too long")]
fn a_dot_product_is_as_accurate() -> Result<(), Error> {
    let (tenths, twos) = (vec![0.1f32; 1_000_000], vec![2.0f32; 1_000_000]);
    let product = Zip::from(&tenths).and(&twos)?.map_sum(|a, b| a * b);
    assert!((product / 200_000.0 - 1.0).abs() < 3e-7, "{product}");
    Ok(())
}

#[test]
fn floats_are_each_counted_once() {
    for_each_seed(200, |rng| {
        let (ndim, longest) = [(1, 3000), (2, 60), (3, 12)][rng.usize(..3)];
        let case = Scattered::random(rng, ndim, if cfg!(miri) { 5 } else { longest });
        let value = |position| position as f64;
        let sum = case.import(value).view::<f64, AnyRank>().unwrap().sum();
        assert_eq!(sum, case.values(value).iter().sum::<f64>(), "{case:?}");
    });
}

#[test]
#[cfg_attr(miri, ignore = "too long")]
fn contiguous_floats_of_every_length_are_each_counted_once() -> Result<(), Error> {
    let ramp = Vec::from_iter((1..=3300).map(f64::from)).into_dltensor()?;
    for length in 0..=3300 {
        let start = ramp.view::<f64, Rank<1>>()?.slice_axis(0, ..length)?;
        assert_eq!(start.sum(), (length * (length + 1) / 2) as f64);
    }
    Ok(())
}

#[cfg(feature = "half")]
#[test]
#[cfg_attr(miri, ignore = "too long")]
fn half_floats_are_rounded_once() -> Result<(), Error> {
    use half::{bf16, f16};

    // The first half alone is past the largest `f16`.
    let mut values = vec![f16::from_f32(100.0); 2000];
    values.extend([f16::from_f32(-100.0); 1999]);
    let values = values.into_dltensor()?;
    assert_eq!(values.view::<f16, AnyRank>()?.sum().to_f32(), 100.0);

    let table = vec![[bf16::from_f32(0.1); 2]; 5000].into_dltensor()?;
    let column = table.view::<bf16, Rank<2>>()?.index_axis(1, 0)?;
    let exact = bf16::from_f32(0.1).to_f64() * 5000.0;
    assert_eq!(column.sum(), bf16::from_f64(exact));
    Ok(())
}
