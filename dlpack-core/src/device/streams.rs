//! Keeping tensors ready as they cross to and from libraries with streams of their own.
//!
//! Streams are numbered as in Python's `__dlpack__`.

use super::Device;
use super::registry::{find, registered};
use crate::Error;
use crate::abi::{DLDevice, DLDeviceType};

/// CUDA's legacy default stream. The Python protocol forbids its other name, 0.
pub(super) const CUDA_LEGACY: usize = 1;

/// The stream that `stream=None` and a null handle stand for.
fn default_stream(device: DLDevice) -> Option<usize> {
    match device.device_type {
        DLDeviceType::CUDA | DLDeviceType::CUDA_MANAGED => Some(CUDA_LEGACY),
        DLDeviceType::ROCM => Some(0),
        _ => None,
    }
}

/// The device whose queue works on memory that is on `device`.
fn worker(device: DLDevice) -> DLDevice {
    match device.device_type {
        DLDeviceType::CUDA_MANAGED => DLDevice::new(DLDeviceType::CUDA, device.device_id),
        _ => device,
    }
}

/// Blocks until what we queued for memory on `device` is done. With no back end there is nothing.
pub(super) fn finish(device: DLDevice) -> Result<(), Error> {
    registered(worker(device)).map_or(Ok(()), Device::synchronize)
}

fn or_default(device: DLDevice, stream: Option<usize>) -> Option<usize> {
    (stream.filter(|&stream| stream != 0)).or(default_stream(device).or(stream))
}

fn is_default(device: DLDevice, stream: Option<usize>) -> bool {
    stream == default_stream(device) || stream == Some(0)
}

/// The `stream` to ask a producer on `device` for. With `None`, pass none.
pub(crate) fn ours(device: DLDevice) -> Option<usize> {
    find(worker(device)).ok()?.stream()
}

/// Makes tensors on `device` ready for the stream `consumer`, or for the default one. It blocks
/// only where the device has no streams.
///
/// # Safety
///
/// `consumer` is a live stream of `device`.
pub(crate) unsafe fn hand_over(device: DLDevice, consumer: Option<usize>) -> Result<(), Error> {
    let consumer = or_default(device, consumer);
    let worker = match find(worker(device)) {
        Ok(worker) => worker,
        // With no back end, tensors were asked for on the default stream and nothing was queued.
        Err(_) if is_default(device, consumer) => return Ok(()),
        Err(error) => return Err(error),
    };
    match (worker.stream(), consumer) {
        (Some(ours), Some(theirs)) if ours == theirs => Ok(()),
        // SAFETY: one stream is the back end's own, and the caller vouches for the other.
        (Some(ours), Some(theirs)) => unsafe { worker.order_streams(ours, theirs) },
        _ => worker.synchronize(),
    }
}

/// Makes a tensor that was just imported from `device` ready for our queue, and for the CPU if that
/// can read it. `producer` is the stream that it is ready for now; `None` is the default one.
///
/// # Safety
///
/// `producer` is a live stream of `device`.
pub(crate) unsafe fn take_over(device: DLDevice, producer: Option<usize>) -> Result<(), Error> {
    let producer = or_default(device, producer);
    let worker = match find(worker(device)) {
        Ok(worker) => worker,
        Err(_) if is_default(device, producer) => return Ok(()),
        Err(error) => return Err(error),
    };
    if let (Some(theirs), Some(ours)) = (producer, worker.stream())
        && theirs != ours
    {
        // SAFETY: one stream is the back end's own, and the caller vouches for the other.
        unsafe { worker.order_streams(theirs, ours) }?;
    }
    if device.device_type.is_cpu_readable() {
        worker.synchronize()?;
    }
    Ok(())
}
