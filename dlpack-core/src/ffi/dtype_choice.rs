//! Chooses among the instances of a function that is exported for several dtypes.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;

use super::failure::Failure;
use crate::abi::DLDataType;

/// How far a call's tensors have the dtypes that one instance needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fit {
    /// The number of tensors before the first that does not.
    count: usize,
    /// What that one would need.
    needed: Option<DLDataType>,
}

impl Fit {
    #[inline(always)]
    pub(super) fn compare(&mut self, needed: DLDataType, found: DLDataType) {
        match self.needed {
            Some(_) => {}
            None if needed == found => self.count += 1,
            None => self.needed = Some(needed),
        }
    }
}

/// The fit of each instance.
#[derive(Debug)]
pub struct Choice<const N: usize>(pub [Fit; N]);

impl<const N: usize> Choice<N> {
    /// The first instance that fits, or else the one that comes closest, and will refuse the call.
    #[inline(always)]
    pub fn instance(&self) -> usize {
        let fitting = self.0.iter().position(|it| it.needed.is_none());
        fitting.unwrap_or_else(|| self.closest().next().map_or(0, |(index, _)| index))
    }

    fn closest(&self) -> impl Iterator<Item = (usize, &Fit)> {
        let most = self.0.iter().map(|it| it.count).max();
        (self.0.iter().enumerate()).filter(move |(_, it)| Some(it.count) == most)
    }

    /// Makes that refusal name each dtype that would have done.
    #[cold]
    pub fn explain(&self, failure: Failure) -> Failure {
        let mut names = Vec::new();
        for (_, fit) in self.closest() {
            match fit.needed.map(|it| it.to_string()) {
                Some(name) if names.contains(&name) => {}
                Some(name) => names.push(name),
                None => return failure,
            }
        }
        let all = format!("expected {}[", names.join(" or "));
        failure.replacing(&format!("expected {}[", names[0]), &all)
    }
}
