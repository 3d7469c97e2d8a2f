//! Rust's aliasing rule, checked at run time for the arguments of a call.

use alloc::boxed::Box;
use core::mem::ManuallyDrop;

use arrayvec::ArrayVec;
use dlpack_convention::Status;

use super::failure::Failure;
use super::object_locks::{ObjectLocks, Request};
use crate::TensorRef;
use crate::layout::borrows::Access;
use crate::tensor::claims::Claim;

/// What an argument borrows, and whether it does so exclusively.
#[derive(Clone, Copy, Debug)]
pub enum Borrow<'a> {
    /// It is a plain value.
    Nothing,
    /// A tensor's elements, for the call.
    Lent(&'a TensorRef<'a>, bool),
    /// A tensor's elements, for as long as the library keeps it.
    Given(&'a TensorRef<'a>, bool),
    /// The object at this address.
    Object(usize, bool),
}

type Named<'a> = (&'static str, Borrow<'a>);

/// While it lives, nothing else in the library gets a borrow that conflicts with the call's.
#[derive(Debug)]
pub struct Guard {
    /// Dropped first, so that the next call on these objects does not run into them.
    _claims: Claims,
    _objects: Option<ObjectLocks>,
}

/// A linked list, which is nearly always empty.
///
/// It is one word, and is dropped out of line. With a `Vec`, a small call takes twice as long.
#[derive(Debug, Default)]
struct Claims(ManuallyDrop<Option<Box<(Claim, Claims)>>>);

impl Drop for Claims {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn release(_: Box<(Claim, Claims)>) {}

        if let Some(first) = self.0.take() {
            release(first);
        }
    }
}

/// Fails if two of the named arguments alias and one is exclusive. Then waits for their objects,
/// and checks the lent tensors against those that the library keeps.
///
/// The kinds of the borrows are constants, so for one tensor and no object this is one load.
#[inline(always)]
pub fn acquire<const N: usize>(arguments: [Named<'_>; N]) -> Result<Guard, Failure> {
    let (mut tensors, mut objects) = (0, 0);
    for (_, borrow) in &arguments {
        tensors += usize::from(matches!(borrow, Borrow::Lent(..) | Borrow::Given(..)));
        objects += usize::from(matches!(borrow, Borrow::Object(..)));
    }
    if tensors > 1 || objects > 1 {
        check_pairs(&arguments)?;
    }
    let objects = (objects > 0)
        .then(|| lock_objects(&arguments))
        .transpose()?;
    let mut claims = Claims::default();
    if tensors > 0 && Claim::any_exists() {
        unlikely();
        for (name, borrow) in arguments {
            if let Borrow::Lent(tensor, writes) = borrow {
                // A copy, so that the tensor itself can stay in registers.
                claims = check_kept(name, &tensor.reborrow(), writes, claims)?;
            }
        }
    }
    Ok(Guard {
        _claims: claims,
        _objects: objects,
    })
}

/// Makes the compiler lay the branch that calls this out of the usual path.
#[cold]
#[inline]
fn unlikely() {}

/// `#[export]` limits the number of arguments, and so that of pairs.
fn check_pairs(arguments: &[Named<'_>]) -> Result<(), Failure> {
    for (index, &(name, borrow)) in arguments.iter().enumerate() {
        for &(other, earlier) in &arguments[..index] {
            let relation = match (borrow, earlier) {
                (
                    Borrow::Lent(left, writes) | Borrow::Given(left, writes),
                    Borrow::Lent(right, also_writes) | Borrow::Given(right, also_writes),
                ) if (writes || also_writes) && left.region().overlaps(&right.region()) => {
                    "may share memory with"
                }
                (Borrow::Object(left, writes), Borrow::Object(right, also_writes))
                    if (writes || also_writes) && left == right =>
                {
                    "is the same object as"
                }
                _ => continue,
            };
            let message =
                alloc::format!("{relation} `{other}`, and the function can change one of them");
            return Err(Failure::new(Status::Overlap, message).of_argument(name));
        }
    }
    Ok(())
}

#[inline(always)]
fn lock_objects<const N: usize>(arguments: &[Named<'_>; N]) -> Result<ObjectLocks, Failure> {
    let mut requests = ArrayVec::<Request, N>::new();
    for &(argument, borrow) in arguments {
        // An object comes twice only to be read.
        if let Borrow::Object(address, is_exclusive) = borrow
            && !requests.iter().any(|it| it.address == address)
        {
            requests.push(Request {
                argument,
                address,
                is_exclusive,
            });
        }
    }
    requests.sort_unstable_by_key(|it| it.address);
    ObjectLocks::acquire(&requests)
}

/// Checks a lent tensor against the kept ones, and adds its claim if it needs one.
#[cold]
#[inline(never)]
fn check_kept(
    name: &str,
    tensor: &TensorRef<'_>,
    writes: bool,
    claims: Claims,
) -> Result<Claims, Failure> {
    let access = if writes { Access::Write } else { Access::Read };
    match Claim::for_lent(tensor, access) {
        Ok(None) => Ok(claims),
        Ok(Some(claim)) => Ok(Claims(ManuallyDrop::new(Some(Box::new((claim, claims)))))),
        Err(error) => Err(Failure::from(error).of_argument(name)),
    }
}
