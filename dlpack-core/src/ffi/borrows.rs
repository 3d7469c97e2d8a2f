//! Rust's aliasing rule, checked at run time for the arguments of a call.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;
use core::mem::ManuallyDrop;

use arrayvec::ArrayVec;
use dlpack_convention::Status;

use super::failure::Failure;
use super::object_locks::{ObjectLocks, Request};
use crate::TensorRef;
use crate::layout::borrows::{Access, Index};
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
    /// Any number of those, in a list or a record.
    Several,
    /// Nothing, but the caller's code will run during the call.
    Callback,
}

impl Borrow<'_> {
    /// That of a list or a record.
    #[inline(always)]
    pub fn within(has_borrows: bool) -> Self {
        if has_borrows {
            Self::Several
        } else {
            Self::Nothing
        }
    }

    /// How the two conflict, if they do.
    #[inline(always)]
    fn conflict_with(self, other: Self) -> Option<&'static str> {
        match (self, other) {
            (
                Self::Lent(left, writes) | Self::Given(left, writes),
                Self::Lent(right, also_writes) | Self::Given(right, also_writes),
            ) if (writes || also_writes) && left.region().overlaps(&right.region()) => {
                Some("may share memory with")
            }
            (Self::Object(left, writes), Self::Object(right, also_writes))
                if (writes || also_writes) && left == right =>
            {
                Some("is the same object as")
            }
            _ => None,
        }
    }
}

/// Where a borrow is among a call's arguments. It prints as `batches[1].points`.
#[derive(Debug)]
pub enum Place<'a> {
    /// A whole argument.
    Argument(&'a str),
    /// An item of a list.
    Item(&'a Self, usize),
    /// A member of a record or a tuple, such as `.points` or `[1]`.
    Member(&'a Self, &'a str),
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument(name) => f.write_str(name),
            Self::Item(list, index) => write!(f, "{list}[{index}]"),
            Self::Member(whole, member) => write!(f, "{whole}{member}"),
        }
    }
}

/// Is shown borrows that last for `'a`.
pub type Visit<'visit, 'a> = dyn FnMut(&Place<'_>, Borrow<'a>) + 'visit;

type Named<'a> = (&'static str, Borrow<'a>);

/// While it lives, nothing else in the library gets a borrow that conflicts with the call's.
#[derive(Debug)]
pub struct Guard {
    /// Dropped first, so that the next call on these objects does not run into them.
    _claims: Claims,
    _objects: Option<ObjectLocks>,
}

/// They are nearly always none.
///
/// This is one word, and is dropped out of line. With a plain `Vec`, a small call takes twice as long.
#[derive(Debug, Default)]
#[expect(clippy::box_collection, reason = "see above")]
struct Claims(ManuallyDrop<Option<Box<Vec<Claim>>>>);

impl Claims {
    fn with(mut self, claim: Option<Claim>) -> Self {
        if let Some(claim) = claim {
            self.0.get_or_insert_default().push(claim);
        }
        self
    }
}

impl Drop for Claims {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn release(_: impl Sized) {}

        if let Some(all) = self.0.take() {
            release(all);
        }
    }
}

/// Fails if two of the named arguments alias and one is exclusive. Then waits for their objects,
/// and checks the lent tensors against those that the library keeps.
///
/// `each_borrow` shows every borrow of the same arguments. It is used only if one has several. The
/// kinds of the borrows are constants, so for one tensor and no object this is one load.
#[inline(always)]
pub fn acquire<'a, const N: usize>(
    arguments: [Named<'a>; N],
    each_borrow: impl Fn(&mut Visit<'_, 'a>),
) -> Result<Guard, Failure> {
    let (mut tensors, mut objects, mut others) = (0, 0, 0);
    for (_, borrow) in &arguments {
        tensors += usize::from(matches!(borrow, Borrow::Lent(..) | Borrow::Given(..)));
        objects += usize::from(matches!(borrow, Borrow::Object(..)));
        others += usize::from(matches!(borrow, Borrow::Several | Borrow::Callback));
    }
    if others > 0 {
        return AllBorrows::new(&each_borrow).acquire();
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
            if let Some(relation) = borrow.conflict_with(earlier) {
                return Err(overlap(name, relation, other));
            }
        }
    }
    Ok(())
}

#[cold]
fn overlap(name: &str, relation: &str, other: &str) -> Failure {
    let message = alloc::format!("{relation} `{other}`, and the function can change one of them");
    Failure::new(Status::Overlap, message).of_argument(name)
}

#[inline(always)]
fn lock_objects<const N: usize>(arguments: &[Named<'_>; N]) -> Result<ObjectLocks, Failure> {
    let mut requests = ArrayVec::<Request, N>::new();
    for &(_, borrow) in arguments {
        // An object comes twice only to be read.
        if let Borrow::Object(address, is_exclusive) = borrow
            && !requests.iter().any(|it| it.address == address)
        {
            requests.push(Request {
                address,
                is_exclusive,
            });
        }
    }
    requests.sort_unstable_by_key(|it| it.address);
    ObjectLocks::acquire(&requests).map_err(|(address, failure)| {
        let is_refused = |it: &&Named<'_>| matches!(it.1, Borrow::Object(at, _) if at == address);
        failure.of_argument(arguments.iter().find(is_refused).map_or("", |it| it.0))
    })
}

fn access(writes: bool) -> Access {
    if writes { Access::Write } else { Access::Read }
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
    match Claim::for_lent(tensor, access(writes)) {
        Ok(claim) => Ok(claims.with(claim)),
        Err(error) => Err(Failure::from(error).of_argument(name)),
    }
}

/// The borrows of a call with a list, a record or a callback. There may be too many to compare in pairs.
struct AllBorrows<'walk, 'a> {
    borrows: Vec<Borrow<'a>>,
    each_borrow: &'walk dyn Fn(&mut Visit<'_, 'a>),
}

impl<'walk, 'a> AllBorrows<'walk, 'a> {
    fn new(each_borrow: &'walk dyn Fn(&mut Visit<'_, 'a>)) -> Self {
        let mut borrows = Vec::new();
        each_borrow(&mut |_, borrow| borrows.push(borrow));
        Self {
            borrows,
            each_borrow,
        }
    }

    fn acquire(&self) -> Result<Guard, Failure> {
        self.check_tensors()?;
        let objects = self.lock_objects()?;
        Ok(Guard {
            _claims: self.claim_tensors()?,
            _objects: objects,
        })
    }

    /// Places are spelled only for a message, by walking the arguments again.
    #[cold]
    fn place_of(&self, position: usize) -> String {
        let (mut next, mut found) = (0, String::new());
        (self.each_borrow)(&mut |place, _| {
            if next == position {
                found = place.to_string();
            }
            next += 1;
        });
        found
    }

    /// Fails if the borrow at `position` conflicts with an earlier one.
    #[cold]
    fn check_against_earlier(&self, position: usize) -> Result<(), Failure> {
        for (at, &earlier) in self.borrows[..position].iter().enumerate() {
            if let Some(relation) = self.borrows[position].conflict_with(earlier) {
                return Err(overlap(
                    &self.place_of(position),
                    relation,
                    &self.place_of(at),
                ));
            }
        }
        Ok(())
    }

    fn check_tensors(&self) -> Result<(), Failure> {
        let tensors = (self.borrows.iter().enumerate()).filter_map(|(at, borrow)| match *borrow {
            Borrow::Lent(tensor, writes) | Borrow::Given(tensor, writes) => {
                Some((at, tensor, writes))
            }
            _ => None,
        });
        if !tensors.clone().any(|(_, _, writes)| writes) {
            return Ok(());
        }
        let mut earlier = Index::new();
        for (position, tensor, writes) in tensors {
            if earlier.conflicts_with(tensor.region(), access(writes)) {
                self.check_against_earlier(position)?;
            }
            earlier.insert(tensor.region(), access(writes));
        }
        Ok(())
    }

    fn lock_objects(&self) -> Result<Option<ObjectLocks>, Failure> {
        let objects = (self.borrows.iter().enumerate()).filter_map(|(at, borrow)| match *borrow {
            Borrow::Object(address, is_exclusive) => Some((address, at, is_exclusive)),
            _ => None,
        });
        let mut objects = Vec::from_iter(objects);
        objects.sort_unstable();
        let mut requests = Vec::<Request>::new();
        for &(address, position, is_exclusive) in &objects {
            match requests.last().filter(|last| last.address == address) {
                Some(same) if same.is_exclusive || is_exclusive => {
                    self.check_against_earlier(position)?
                }
                Some(_) => {}
                None => requests.push(Request {
                    address,
                    is_exclusive,
                }),
            }
        }
        let locks = (!requests.is_empty()).then(|| ObjectLocks::acquire(&requests));
        locks.transpose().map_err(|(address, failure)| {
            let (_, position, _) = objects[objects.partition_point(|it| it.0 < address)];
            failure.of_argument(self.place_of(position))
        })
    }

    /// A callback can pass a lent tensor to the library again, so then each one needs a claim.
    fn claim_tensors(&self) -> Result<Claims, Failure> {
        let is_reentrant = (self.borrows.iter()).any(|it| matches!(it, Borrow::Callback));
        let mut claims = Claims::default();
        for (position, &borrow) in self.borrows.iter().enumerate() {
            if let Borrow::Lent(tensor, writes) = borrow {
                let claim = match is_reentrant {
                    true => Claim::for_reentrant(tensor, access(writes)).map(Some),
                    false => Claim::for_lent(tensor, access(writes)),
                };
                let refuse = |error| Failure::from(error).of_argument(self.place_of(position));
                claims = claims.with(claim.map_err(refuse)?);
            }
        }
        Ok(claims)
    }
}
