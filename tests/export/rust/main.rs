//! Runs the cases of cases.tsv from Rust, through the wrapper of the built library.

#![warn(missing_docs, unreachable_pub, clippy::undocumented_unsafe_blocks)]

mod careless;
mod compounds;
#[rustfmt::skip]
mod driver;
// rust.sh puts this file beside the wrapper.
pub mod fixture;
pub mod made_up;
mod show;
// It is only linted: there is no such library to link.
#[cfg(clippy)]
pub mod gamma;

use dlpack_core::abi::{DLDataType, DLTensor};
use dlpack_core::{Element, IntoDLTensor, Layout, Stream, Tensor, TensorMut};

use self::fixture::*;
use self::show::{Show, case};

const P: [f32; 6] = [0., 3., 4., 1., 2., 2.];
const V: [f32; 4] = [1., 2., 3., 4.];

fn tensor<T: Element>(values: &[T], shape: &[i64]) -> Tensor {
    Tensor::from_buffer(values.to_vec(), Layout::new(shape)).unwrap()
}

fn read_only(mut tensor: Tensor) -> Tensor {
    tensor.make_read_only();
    tensor
}

/// Lends `tensor` to `call`, with its description as `change` leaves it.
fn changed<R>(
    tensor: &mut Tensor,
    change: impl FnOnce(&mut DLTensor),
    call: impl FnOnce(&mut TensorMut<'_>) -> R,
) -> R {
    let mut raw = *tensor.as_raw();
    change(&mut raw);
    // SAFETY: each case stays inside the tensor's memory, or is refused before that is read.
    call(&mut unsafe { TensorMut::from_raw(&raw, 0) }.unwrap())
}

fn step(points: &mut TensorMut<'_>) -> Result<(), Error> {
    translate(points, 1.)
}

fn elements(tensor: &Tensor) -> Vec<f32> {
    tensor.as_slice().unwrap().to_vec()
}

fn values() {
    case!(
        "signed_limits",
        echo_i8(i8::MIN)?,
        echo_i16(i16::MIN)?,
        echo_i32(i32::MIN)?,
        echo_i64(i64::MIN)?,
        echo_isize(isize::MIN)?
    );
    case!(
        "unsigned_limits",
        echo_u8(!0)?,
        echo_u16(!0)?,
        echo_u32(!0)?,
        echo_u64(!0)?,
        echo_usize(!0)?
    );
    case!("floats", echo_f32(1.5)?, echo_f64(-0.25)?);
    case!("bools", echo_bool(true)?, echo_bool(false)?);
    case!("text", echo_text("naïve 漢字 🦀")?);
    case!("empty_text", echo_text("")?.len());
    case!(
        "optional_text",
        greet("Ada", None)?,
        greet("Ada", Some("hi"))?
    );
    case!(
        "optional_text_result",
        echo_optional_text(Some("a"))?,
        echo_optional_text(None)?
    );
    case!("zero_in_text", echo_text("a\0b")? == "a\0b");
    case!("zero_in_result", character(0)?.map(|it| it.len()));
    case!(
        "enums",
        echo_rounding(Rounding::Down)?,
        echo_rounding(Rounding::Nearest)?,
        echo_rounding(Rounding::Up)?
    );
    case!(
        "optional_scalars",
        echo_optional_u8(Some(0))?,
        echo_optional_u8(None)?,
        echo_optional_bool(Some(false))?,
        echo_optional_bool(None)?,
        echo_optional_rounding(Some(Rounding::Up))?,
        echo_optional_rounding(None)?
    );
    case!("optional_tuple", divide(7, 2)?, divide(7, 0)?);
    let (a, b, c, d, e, f) = mixed().unwrap();
    case!("mixed_tuple", a, b, c, d, e, f);
    case!("no_error", fail("x", 0)?);
    case!("own_error", fail("naïve", 1)?);
    case!(
        "long_error",
        fail("é", 1000).unwrap_err().to_string().chars().count()
    );
    case!("panic", explode("boom")?);
    case!("keywords", switch(1, 2, 3, 4, 5, 6, 7, 8, Keyword::None)?);
    let it = Awkward::new().unwrap();
    case!(
        "taken_names",
        it.close()?,
        it.dispose()?,
        it.free()?,
        it.delete(1, 3)?,
        it.wait()?,
        it.awkward()?,
        it.to_string()?
    );
}

fn lent() {
    let (points, cuda) = (|| tensor(&P, &[2, 3]), "cuda:1".parse().unwrap());
    let (mut whole, mut strided, mut vector, mut bytes) =
        (points(), tensor(&P, &[6]), tensor(&V, &[4]), [0; 3]);
    let (mut row, mut apart, mut repeated) = ([1, 3], [6, 2], [0, 1]);
    let first_row = |it: &mut DLTensor| {
        (it.ndim, it.shape, it.strides) = (2, row.as_mut_ptr(), apart.as_mut_ptr())
    };
    case!(
        "translate",
        step(&mut whole.as_tensor_mut()).map(|()| elements(&whole))?
    );
    case!(
        "translate_strided",
        changed(&mut strided, first_row, step).map(|()| elements(&strided))?
    );
    case!("lengths", lengths(&points())?);
    case!("empty_tensor", lengths(&tensor::<f32>(&[], &[0, 3]))?);
    let reversed = Layout::new(&[3]).with_strides(&[-1]).with_offset(2);
    case!(
        "negative_stride",
        total(&Tensor::from_buffer(vec![1., 2., 4f64], reversed).unwrap())?
    );
    case!("rank_zero", total(&tensor(&[2.5f64], &[]))?);
    case!("slice", sum(&[1, 2, 3])?);
    case!(
        "mutable_slice",
        fill(&mut bytes, 9).map(|()| bytes.to_vec())?
    );
    case!(
        "optional_tensor",
        count_set(Some(&tensor(&[true, false, true], &[3])))?,
        count_set(None)?
    );
    case!("read_only_is_read", lengths(&read_only(points()))?);
    case!(
        "any_device",
        changed(
            &mut tensor(&[0i64; 8], &[4, 2]),
            |it| it.device = cuda,
            |it| describe(it)
        )?
    );
    case!(
        "any_dtype",
        clear(&mut vector.as_tensor_mut()).map(|()| elements(&vector))?
    );
    case!(
        "wrong_dtype",
        step(&mut tensor(&[0f64; 6], &[2, 3]).as_tensor_mut())?
    );
    case!(
        "wrong_shape",
        step(&mut tensor(&P, &[3, 2]).as_tensor_mut())?
    );
    case!("wrong_rank", step(&mut tensor(&V, &[4]).as_tensor_mut())?);
    case!(
        "wrong_device",
        changed(&mut points(), |it| it.device = cuda, step)?
    );
    case!("read_only", step(&mut read_only(points()).as_tensor_mut())?);
    case!(
        "read_only_any",
        clear(&mut read_only(tensor(&V, &[4])).as_tensor_mut())?
    );
    let mut roomy =
        Tensor::from_buffer(vec![0f32; 8], Layout::new(&[2, 3]).with_strides(&[3, 1])).unwrap();
    case!(
        "misaligned",
        changed(&mut roomy, |it| it.byte_offset = 1, step)?
    );
    case!(
        "invalid_bool",
        changed(
            &mut tensor(&[1u8, 2], &[2]),
            |it| it.dtype = DLDataType::BOOL,
            |it| count_set(Some(it))
        )?
    );
    case!(
        "repeated_element",
        changed(&mut points(), |it| it.strides = repeated.as_mut_ptr(), step)?
    );
    let mut halves = V;
    let (target, source) = halves.split_at_mut(2);
    let added =
        target.with_dltensor_mut(|mut to| source.with_dltensor(|from| add_to(&mut to, &from)));
    case!(
        "adjacent",
        added.unwrap().unwrap().map(|()| halves.to_vec())?
    );
    case!("shared_twice", dot(&V, &V)?);
}

fn streams() {
    let handle = |number| Stream::from_raw(std::ptr::without_provenance_mut(number));
    let (vector, stream, none) = (tensor(&V, &[4]), handle(4096), Stream::default());
    case!(
        "stream",
        stream_of(&vector, stream)?,
        stream_of(&vector, none)?
    );
    case!(
        "stream_keeps_all_bits",
        (stream_of(&vector, handle(usize::MAX))? == usize::MAX)
    );
    case!(
        "stream_between",
        stream_between(1, stream, 2)?,
        stream_between(1, none, 2)?
    );
    case!(
        "stream_with_given",
        on_stream(ramp(1)?, Some(&vector), stream)?,
        on_stream(ramp(1)?, None, none)?
    );
}

fn owned() {
    let kept = ramp(2).unwrap();
    case!("result_is_released", kept.show(), live()?, {
        drop(kept);
        live()?
    });
    case!(
        "result_is_lent",
        elements(&lengths(&ramp(1).unwrap())?)[0].powi(2).round()
    );
    case!("optional_result", count_to(3)?, count_to(0)?);
    case!("broken_result", broken_ramps()?);
    let chosen = choose(ramp(1).unwrap(), &[1], ramp(2).ok()).unwrap();
    case!("given", chosen.show(), live()?);
    drop(chosen);
    case!("given_then_panic", choose(ramp(1)?, &[2], Some(ramp(2)?))?);

    let mut first = Counter::new(1).unwrap();
    case!("object", first.add(2)?, first.value()?, live()?, {
        drop(first);
        live()?
    });
    case!("failed_constructor", Counter::new(-1)?);
    case!(
        "static_function",
        Counter::parse("12")?,
        Counter::parse("x")?
    );
    case!("objects_in_tuple", token_and_counter()?.1);
    let mut two = Counter::new(2).unwrap();
    case!("optional_object", sum_counters(&two, None)?);
    case!("object_shared_twice", sum_counters(&two, Some(&two))?);
    case!(
        "object_keeps_tensor",
        two.keep(Some(ramp(1)?)).and_then(|()| live())?,
        two.keep(None).and_then(|()| live())?
    );
    let mut five = Counter::new(5).unwrap();
    case!("object_after_panic", five.explode().err().map(|_| five));
}

fn resident_kibibytes() -> u64 {
    let process = std::process::id().to_string();
    let mut command = std::process::Command::new("ps");
    let output = command.args(["-o", "rss=", "-p", &process]).output();
    let text = String::from_utf8(output.unwrap().stdout).unwrap();
    text.trim().parse().unwrap()
}

fn does_not_grow() -> Result<bool, Error> {
    let (mut points, mut settled) = (tensor(&P, &[2, 3]), 0);
    let mut full = Shelf::from_bytes(b"\x04c")?;
    for done in 0..=1_000_000 / 7 {
        if done == 100_000 / 7 {
            settled = resident_kibibytes();
        }
        step(&mut points.as_tensor_mut())?;
        echo_text("some text that is long enough to show if it leaks")?;
        ramp(4)?;
        Counter::new(0)?;
        split_lines(&["some words"])?;
        full.put("c").unwrap_err();
        fail("x", 100).unwrap_err();
    }
    Ok(resident_kibibytes() < settled + (16 << 10))
}

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("stale") => {
            case!("stale_signature", twice(2)?);
            case!("stale_enum", echo_rounding(Rounding::Up)?);
            case!("stale_others", greet("Ada", None)?);
        }
        Some("careless") => careless::run(),
        Some("made_up") => driver::run().unwrap(),
        Some("growth") => case!("million_calls", does_not_grow()?),
        _ => {
            values();
            lent();
            owned();
            streams();
            compounds::records();
            compounds::lists();
            compounds::dtypes();
            compounds::classes();
            compounds::callbacks();
            case!("nothing_is_left", live()?);
        }
    }
}
