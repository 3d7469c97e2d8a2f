//! Lists, errors and callbacks, where a wrapper could not show it: malformed cells, and what is released.

use std::ffi::c_void;
use std::fmt;
use std::panic::resume_unwind;
use std::ptr::{self, null, null_mut};

use dlpack_core::__private::ffi::free_block;
use dlpack_core::shape::Rank;
use dlpack_core::{Error, IntoDLTensor, Tensor, View, ViewMut, export};

use super::*;
use crate::allocations::assert_balanced;
use crate::support::Drops;

#[derive(Clone, Copy)]
#[repr(C)]
struct Span<T>(*const T, usize);

fn span<T>(items: &[T]) -> Span<T> {
    Span(items.as_ptr(), items.len())
}

type Enter = unsafe extern "C" fn(*mut c_void, *mut *mut Managed, *mut c_void, *mut u8) -> c_int;

#[repr(C)]
struct Callback(Option<Enter>, *mut c_void);

entry_points! {
    fn total_length(*const Span<Span<u8>>) -> usize;
    fn drop_all(*const c_void) -> ();
    fn write_all(*const Span<*mut Managed>) -> ();
    fn owners(u8) -> *mut Span<[*mut c_void; 2]>;
    fn fragile_list() -> *mut c_void;
    fn lend_columns(*const Callback) -> ();
}

#[export]
fn total_length(texts: &[&str]) -> usize {
    texts.iter().map(|it| it.len()).sum()
}

#[test]
fn a_span_may_be_null_only_if_it_is_empty() {
    let total = |texts: Span<Span<u8>>| result_of!(total_length(&texts));
    assert_eq!(total(Span(null(), 0)), Ok(0));
    assert_eq!(total(span(&[span(b"ab"), Span(null(), 0)])), Ok(2));
    let message = |texts| total(texts).unwrap_err().1;
    assert_eq!(
        message(Span(null(), 1)),
        "argument `texts`: expected a list, got null"
    );
    assert_eq!(
        message(span(&[span(b"a"), Span(null(), 1)])),
        "argument `texts[1]`: expected text, got null"
    );
    let vast = Span(b"a".as_ptr(), usize::MAX);
    assert!(message(span(&[vast])).contains("cannot allocate"));
}

#[export]
enum Side {
    Left,
}

#[export]
fn drop_all(_items: Vec<(Tensor, Side)>) {}

#[test]
fn each_given_tensor_is_released_once_wherever_a_list_fails() {
    #[repr(C)]
    struct Item(*mut Managed, i32);

    for wrong in 0..4 {
        let drops = Drops::default();
        let tensor = || Foreign::new(&[1], &[1]).counted_by(&drops).into_raw();
        let items = [0, 1, 2].map(|at| Item(tensor(), i32::from(at == wrong)));
        let outcome = call!(drop_all(ptr::from_ref(&span(&items)).cast()));
        assert_eq!((outcome.is_ok(), drops.count()), (wrong == 3, 3));
    }
}

#[export]
fn write_all(_columns: Vec<ViewMut<i32, Rank<1>>>) {}

#[test]
fn many_columns_of_one_table_do_not_overlap_until_one_comes_twice() {
    const COUNT: usize = if cfg!(miri) { 20 } else { 2000 };
    let mut table = vec![0; 3 * COUNT];
    let first = table.as_mut_ptr();
    let column = |at| {
        let data = first.wrapping_add(at).cast();
        Foreign::over(data, DLDataType::INT32, &[3])
            .strides(&[COUNT as i64])
            .into_raw()
    };
    let columns = Vec::from_iter((0..COUNT).chain([7]).map(column));
    assert_eq!(call!(write_all(&span(&columns[..COUNT]))), Ok(()));
    let (status, message) = call!(write_all(&span(&columns))).unwrap_err();
    assert_eq!(status, OVERLAP);
    assert!(message.starts_with(&format!(
        "argument `_columns[{COUNT}]`: may share memory with `_columns[7]`"
    )));
    for column in columns {
        // SAFETY: it was only lent.
        drop(unsafe { Tensor::from_raw(column) });
    }
}

#[export]
fn owners(count: u8) -> Vec<(Vec<u8>, Option<String>)> {
    (0..count)
        .map(|it| (vec![it], Some(it.to_string())))
        .collect()
}

#[test]
fn releasing_a_result_leaves_only_what_was_taken() {
    assert_balanced(|| {
        let mut list = null_mut();
        call!(owners(3) => &raw mut list).unwrap();
        // SAFETY: it is a list of three pairs, each of which starts with a tensor.
        let taken = unsafe {
            let second = (*list).0.add(1).cast::<*mut Managed>().cast_mut();
            let taken = Tensor::from_raw(second.replace(null_mut())).unwrap();
            free_block(list.cast());
            taken
        };
        assert_eq!(taken.as_slice::<u8>().unwrap(), [1]);
    });
}

/// It does not fit its shape, and panics when it is dropped.
#[derive(IntoDLTensor)]
#[dlpack(shape = [2])]
struct Fragile(Vec<u8>);

impl Drop for Fragile {
    fn drop(&mut self) {
        resume_unwind(Box::new("in drop"));
    }
}

#[export]
fn fragile_list() -> Vec<Fragile> {
    vec![
        Fragile(vec![0, 0]),
        Fragile(vec![]),
        Fragile(vec![]),
        Fragile(vec![]),
    ]
}

#[test]
fn a_list_whose_items_all_panic_does_not_abort() {
    assert_balanced(|| assert_eq!(status(call!(fragile_list())), PANIC));
}

#[export(error)]
enum Refusal {
    With(Vec<u8>),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("no")
    }
}

#[export]
fn refuse_with_tensor() -> Result<(), Refusal> {
    Err(Refusal::With(vec![1]))
}

#[test]
fn an_error_that_the_caller_does_not_ask_for_is_released() {
    unsafe extern "C" {
        fn dlpack_fn_it_refuse_with_tensor(result: *mut (), error: *mut ()) -> c_int;
    }

    // SAFETY: the declaration is what the C convention gives.
    let refuse = || unsafe { dlpack_fn_it_refuse_with_tensor(null_mut(), null_mut()) };
    assert_balanced(|| assert_eq!(refuse(), FAILED));
}

#[export]
fn lend_columns(look: impl Fn(View<[i32; 2], Rank<1>>) -> Result<(), Error>) -> Result<(), Error> {
    let table = vec![[1, 2], [3, 4], [5, 6]].into_dltensor()?;
    look(table.view::<_, Rank<1>>()?.step_axis(0, 2))
}

#[test]
fn a_callback_is_lent_a_view_with_its_strides_and_the_axes_of_its_items() {
    unsafe extern "C" fn look(
        seen: *mut c_void,
        arguments: *mut *mut Managed,
        _: *mut c_void,
        _: *mut u8,
    ) -> c_int {
        // SAFETY: the context is the `String` below, and the one argument is a tensor.
        unsafe {
            let lent = &**arguments;
            let tensor = dlpack_core::TensorRef::from_raw(&lent.dl_tensor, lent.flags).unwrap();
            let values = tensor.view::<i32, Rank<2>>().unwrap().to_vec().unwrap();
            *seen.cast() = format!("{tensor} {} {values:?}", tensor.is_read_only());
        }
        0
    }

    let mut seen = String::new();
    call!(lend_columns(&Callback(Some(look), (&raw mut seen).cast()))).unwrap();
    assert_eq!(seen, "int32[2, 2] on cpu true [1, 2, 5, 6]");
    let message = call!(lend_columns(&Callback(None, null_mut())))
        .unwrap_err()
        .1;
    assert_eq!(message, "argument `look`: expected a callback, got null");
}
