//! Arguments that can outlive the call.

use alloc::boxed::Box;
use alloc::vec::Vec;

use pyo3::Borrowed;
use pyo3::prelude::*;

use super::autograd::watch_writes;
use super::receive::fetch;
use crate::abi::DLDeviceType;
use crate::device::backend::Stream;
use crate::device::streams;
use crate::frameworks::Library;
use crate::memory::lock::Lock;
use crate::python::borrows::{Access, Term};
use crate::python::raw::argument::{HandBack, Incoming};
use crate::python::raw::interpreter::release_waiting;
use crate::{ErrorKind, Tensor};

pub(super) fn lease<'py>(
    object: Borrowed<'_, 'py, PyAny>,
    incoming: &mut Incoming<'py>,
) -> PyResult<Tensor> {
    release_waiting(object.py());
    fetch(object, incoming, Term::Open)?;
    if incoming.access == Access::Write && incoming.library == Library::Torch {
        incoming.set_release_hook(Box::new(watch_writes(object)?));
    }
    let device = incoming.contents().device;
    let has_queue =
        !device.device_type.is_cpu_readable() || device.device_type == DLDeviceType::CUDA_MANAGED;
    let hand_back = has_queue.then(|| {
        // Its allocator reuses the memory on that stream, whichever is current at the release.
        let stream = incoming.stream.unwrap_or(Stream::default_of(device));
        Box::new(move |memory| hand_back(stream, memory)) as HandBack
    });
    incoming.tensor(hand_back)
}

/// Makes the producer's stream wait for the work that we queued, and then lets go of its memory.
///
/// That wait is illegal while the stream is captured into a graph. The memory is then kept, and tried
/// again at the next release that succeeds.
fn hand_back(stream: Stream, memory: Box<dyn Send>) {
    static POSTPONED: Lock<Vec<(Stream, Box<dyn Send>)>> = Lock::new(Vec::new());

    let release = |(stream, memory)| {
        let ordered = Python::try_attach(|py| py.detach(|| streams::hand_over(stream)));
        // A device that fails in any other way fails its next user too, who can report it.
        let must_wait =
            matches!(ordered, Some(Err(error)) if error.kind() == ErrorKind::Unsupported);
        if must_wait {
            POSTPONED.lock().push((stream, memory));
        }
        !must_wait
    };
    if release((stream, memory)) {
        let postponed = core::mem::take(&mut *POSTPONED.lock());
        postponed.into_iter().for_each(|entry| _ = release(entry));
    }
}

/// An argument of any dtype, shape and device, which can be kept and sent to other threads.
///
/// It is read-only, and no mutable view of its memory is granted while it lives. To write, take a
/// [`WritableTensor`](crate::python::WritableTensor).
impl FromPyObject<'_, '_> for Tensor {
    type Error = PyErr;

    #[cfg(feature = "python-stubs")]
    const INPUT_TYPE: crate::python::hints::Hint = crate::python::hints::argument(None);

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        lease(object, &mut Incoming::new(object.py(), Access::Read))
    }
}
