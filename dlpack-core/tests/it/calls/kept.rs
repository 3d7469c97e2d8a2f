//! A tensor that the library keeps, and later calls on the same memory.

use std::sync::Arc;

use dlpack_core::abi::DLPACK_FLAG_BITMASK_READ_ONLY;
use dlpack_core::shape::Rank;
use dlpack_core::{Error, Tensor, View, ViewMut, export};

use super::*;
use crate::support::Drops;

entry_points! {
    fn Keeper_new(*mut Managed) -> Handle;
    fn Keeper_write(Handle) -> ();
    fn Keeper_write_through_borrow(Handle) -> ();
    fn Keeper_copy_from(Handle, *const Managed) -> ();
    fn Keeper_share(Handle) -> *mut Managed;
    fn write_and_return(*mut Managed) -> *mut Managed;
    fn write_lent(*const Managed) -> ();
    fn read_lent(*const Managed) -> i32;
    close Keeper as close;
}

#[export]
struct Keeper(Arc<Tensor>);

#[export]
impl Keeper {
    pub fn new(tensor: Tensor) -> Self {
        Self(tensor.into())
    }

    pub fn write(&mut self) -> Result<(), Error> {
        self.tensor().view_mut().map(write_lent)
    }

    pub fn write_through_borrow(&mut self) -> Result<(), Error> {
        self.tensor().as_tensor_mut().view_mut().map(write_lent)
    }

    pub fn copy_from(&mut self, source: &[i32]) -> Result<(), Error> {
        self.tensor().as_mut_slice()?.copy_from_slice(source);
        Ok(())
    }

    pub fn share(&self) -> Tensor {
        self.0.share()
    }

    fn tensor(&mut self) -> &mut Tensor {
        Arc::get_mut(&mut self.0).unwrap()
    }
}

#[export]
fn write_and_return(mut tensor: Tensor) -> Result<Tensor, Error> {
    write_lent(tensor.view_mut()?);
    Ok(tensor)
}

#[export]
fn write_lent(mut values: ViewMut<i32, Rank<1>>) {
    values.map_inplace(|value| *value += 1);
}

#[export]
fn read_lent(values: View<i32, Rank<1>>) -> i32 {
    values.iter().sum()
}

fn keep(tensor: Foreign) -> Outcome<Handle> {
    let raw = tensor.into_raw();
    result_of!(Keeper_new(raw))
}

fn write(tensor: Foreign) -> Outcome {
    lending(tensor, |it| call!(write_lent(it)))
}

fn read(tensor: Foreign) -> Outcome<i32> {
    lending(tensor, |it| result_of!(read_lent(it)))
}

fn release(raw: *mut Managed) {
    // SAFETY: it is a result, which is ours.
    drop(unsafe { Tensor::from_raw(raw) }.unwrap());
}

#[test]
fn no_call_writes_to_a_kept_tensor() {
    for flags in [0, DLPACK_FLAG_BITMASK_READ_ONLY] {
        let array = Array::new();
        let keeper = keep(array.whole().with(|it| it.flags = flags)).unwrap();
        let message = "argument `values`: int32[1] on cpu may share memory with a tensor that the \
            library keeps, and the function can change it; pass a copy, or release what keeps it. A call with a callback keeps its tensors until it returns";
        assert_eq!(write(array.part(7, 1, 1)), Err((OVERLAP, message.into())));
        assert_eq!(read(array.whole()), Ok(0));
        c::close(keeper);
        assert_eq!(write(array.whole()), Ok(()));
    }
}

#[test]
fn neighbours_and_other_columns_are_free() {
    let array = Array::new();
    let keeper = keep(array.part(0, 3, 2)).unwrap();
    call!(Keeper_write(keeper)).unwrap();
    write(array.part(1, 4, 2)).unwrap();
    write(array.part(5, 3, 1)).unwrap();
    assert_eq!(status(write(array.part(4, 2, 1))), OVERLAP);
    c::close(keeper);
    assert_eq!(read(array.whole()), Ok(10));
}

/// The newest few claims are stored apart from the others.
#[test]
fn each_of_many_kept_tensors_is_guarded_until_it_is_released() {
    let array = Array::new();
    let element = |at| array.part(at, 1, 1);
    let keepers = Vec::from_iter((0..8).map(|at| keep(element(at)).unwrap()));
    let mut kept = vec![1, 6, 4, 0, 7, 3, 5, 2];
    while let Some(next) = kept.last().copied() {
        assert_eq!(status(read(element(next))), 0);
        call!(Keeper_write(keepers[next])).unwrap();
        assert_eq!(status(read(element(next))), OVERLAP);
        c::close(keepers[next]);
        kept.pop();
        for at in 0..8 {
            let expected = if kept.contains(&at) { OVERLAP } else { 0 };
            assert_eq!(status(write(element(at))), expected, "element {at}");
        }
    }
}

#[test]
fn a_kept_tensor_that_was_written_to_has_no_other_readers() {
    let (array, drops) = (Array::new(), Drops::default());
    let keeper = keep(array.whole()).unwrap();
    call!(Keeper_write(keeper)).unwrap();
    assert_eq!(status(read(array.whole())), OVERLAP);
    assert_eq!(status(keep(array.whole().counted_by(&drops))), OVERLAP);
    assert_eq!(drops.count(), 1);
    c::close(keeper);
    assert_eq!(read(array.whole()), Ok(8));
}

#[test]
fn several_objects_keep_one_array_until_one_of_them_writes() {
    let array = Array::new();
    let [one, other] = [(); 2].map(|()| keep(array.whole()).unwrap());
    assert_eq!(status(call!(Keeper_write(one))), OVERLAP);
    assert_eq!(status(call!(Keeper_write_through_borrow(one))), READ_ONLY);
    c::close(other);
    call!(Keeper_write_through_borrow(one)).unwrap();
    assert_eq!(status(read(array.whole())), OVERLAP);
    c::close(one);
}

#[test]
fn a_method_cannot_write_to_what_it_was_lent() {
    let array = Array::new();
    let keeper = keep(array.whole()).unwrap();
    let outcome = lending(array.whole(), |it| call!(Keeper_copy_from(keeper, it)));
    assert_eq!(status(outcome), OVERLAP);
    call!(Keeper_write(keeper)).unwrap();
    c::close(keeper);
}

#[test]
fn a_shared_result_can_be_passed_back() {
    let array = Array::new();
    let keeper = keep(array.whole()).unwrap();
    call!(Keeper_write(keeper)).unwrap();
    let shared = result_of!(Keeper_share(keeper)).unwrap();
    assert_eq!(result_of!(read_lent(shared)), Ok(8));
    release(shared);
    call!(Keeper_write(keeper)).unwrap();
    assert_eq!(status(read(array.whole())), OVERLAP);
    c::close(keeper);
}

#[test]
fn a_returned_tensor_is_the_caller_s_again() {
    let array = Array::new();
    let given = array.whole().into_raw();
    let returned = result_of!(write_and_return(given)).unwrap();
    assert_eq!(returned, given);
    call!(write_lent(returned)).unwrap();
    assert_eq!(result_of!(read_lent(returned)), Ok(16));
    release(returned);
}
