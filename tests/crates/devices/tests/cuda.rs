//! CUDA against the mock in `tests/devices/mock_cuda.c`. No GPU is involved.

use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cudarc::driver::result::{self, ctx};
use cudarc::driver::{CudaContext, CudaStream, sys};
use device_tests::kernel::{Add, Matrix};
use dlpack_core::abi::{DLDataType, DLDevice, DLDeviceType};
use dlpack_core::device::{Cuda, Device, register};
use dlpack_core::{ErrorKind, IntoDLTensor, Tensor};

use crate::support::{Foreign, assert_refused, round_trip};
use device_tests::trips::{self, CONTIGUOUS, OFFSET, TRANSPOSED};

const CPU: DLDevice = DLDevice::CPU;

fn cuda(device_id: i32) -> DLDevice {
    DLDevice::new(DLDeviceType::CUDA, device_id)
}

/// Sole use of the mock. Nothing may be left on its devices afterwards.
struct Mock(#[expect(dead_code, reason = "it is held")] MutexGuard<'static, ()>);

impl Mock {
    fn lock() -> Self {
        static IN_USE: Mutex<()> = Mutex::new(());
        let mock = Self(IN_USE.lock().unwrap_or_else(PoisonError::into_inner));
        result::init().unwrap();
        mock
    }

    fn call(&self, function: &str, argument: &CStr) -> i32 {
        type Hook = unsafe extern "C" fn(*const c_char) -> i32;
        // SAFETY: each of the mock's hooks has this type. A real driver has none of them.
        unsafe { sys::culib().get::<Hook>(function).expect("the mock")(argument.as_ptr()) }
    }

    fn count(&self, what: &CStr) -> i32 {
        self.call("mock_count", what)
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        for ordinal in 0..3 {
            CudaContext::new(ordinal).unwrap().synchronize().unwrap();
        }
        if !std::thread::panicking() {
            assert_eq!((self.count(c"allocations"), self.count(c"events")), (0, 0));
        }
    }
}

/// Zeros in a slice of `stream`, to which a kernel on `writer` has yet to add 1.
fn pending_ones(stream: &Arc<CudaStream>, writer: &CudaStream) -> Matrix {
    let values = stream.alloc_zeros(8).unwrap();
    let mut matrix = Matrix { values, rows: 2 };
    let add = Add::load(stream.context()).unwrap();
    add.to_matrix(&mut matrix, writer, 1.0, 0).unwrap();
    matrix
}

fn floats(tensor: &Tensor) -> Vec<f32> {
    tensor.copy_to_device(CPU).unwrap().to_vec().unwrap()
}

/// What a consumer reads on `stream`, with no wait of its own.
fn read_on(stream: &CudaStream, tensor: &Tensor) -> [f32; 8] {
    let mut values = [0.0; 8];
    stream.context().bind_to_thread().unwrap();
    // SAFETY: the tensor has eight floats, and the copy is done before `values` moves.
    unsafe { result::memcpy_dtoh_async(&mut values, tensor.data() as u64, stream.cu_stream()) }
        .unwrap();
    stream.synchronize().unwrap();
    values
}

#[test]
#[ignore = "needs the mock driver; `tests/run devices` runs it"]
fn every_layout_travels_and_the_current_context_stays() {
    let _mock = Mock::lock();
    assert_eq!(ctx::get_current().unwrap(), None);
    trips::visit([cuda(0), cuda(1)]);
    assert_eq!(ctx::get_current().unwrap(), None);

    let callers = CudaContext::new(2).unwrap();
    let moved = TRANSPOSED.on(cuda(0)).to_device(cuda(1)).unwrap();
    assert_eq!(moved.strides(), [1, 4], "not through the host");
    assert_eq!(OFFSET.on(cuda(0)).byte_offset(), 0, "it is in the address");
    drop(moved);
    assert_eq!(ctx::get_current().unwrap(), Some(callers.cu_ctx()));
}

#[test]
#[ignore = "needs the mock driver; `tests/run devices` runs it"]
fn a_slice_is_exported_after_its_writers_without_blocking() {
    let mock = Mock::lock();
    let context = CudaContext::new(0).unwrap();
    let [own, other] = [(); 2].map(|()| context.new_stream().unwrap());
    for (stream, writer) in [
        (&own, &own),
        (&own, &other),
        (&context.default_stream(), &other),
    ] {
        let [owned, lent] = [(); 2].map(|()| pending_ones(stream, writer));
        let blocks = mock.count(c"blocks");
        let tensor = round_trip(owned.into_dltensor().unwrap());
        assert_eq!(mock.count(c"blocks"), blocks);
        assert_eq!(tensor.to_string(), "float32[2, 4] on cuda:0");
        assert!(!tensor.is_read_only() && !tensor.is_copied());
        assert_eq!(floats(&tensor), [1.0; 8]);

        let copy = lent.with_dltensor(|tensor| tensor.copy_to_device(CPU));
        assert_eq!(copy.unwrap().unwrap().as_slice::<f32>().unwrap(), [1.0; 8]);
    }
}

#[test]
#[ignore = "needs the mock driver; `tests/run devices` runs it"]
fn a_slice_is_waited_for_on_the_host_when_no_event_can_be_had() {
    let mock = Mock::lock();
    let stream = CudaContext::new(0).unwrap().new_stream().unwrap();
    let matrix = pending_ones(&stream, &stream);
    mock.call("mock_fail", c"cuEventCreate");
    let tensor = matrix.into_dltensor().unwrap();
    mock.call("mock_fail", c"");
    assert_eq!(floats(&tensor), [1.0; 8]);
}

#[test]
#[ignore = "needs the mock driver; `tests/run devices` runs it"]
fn a_consumer_sees_the_values_only_after_its_stream_waits() {
    let mock = Mock::lock();
    let context = CudaContext::new(0).unwrap();
    let [own, consumer] = [(); 2].map(|()| context.new_stream().unwrap());
    let tensor = pending_ones(&own, &own).into_dltensor().unwrap();
    assert_ne!(read_on(&consumer, &tensor), [1.0; 8]);

    let (device, blocks) = (Cuda::get(0).unwrap(), mock.count(c"blocks"));
    assert_eq!(device.stream(), Some(1));
    // SAFETY: both streams are live.
    unsafe { device.order_streams(1, consumer.cu_stream().addr()) }.unwrap();
    assert_eq!(mock.count(c"blocks"), blocks);
    assert_eq!(read_on(&consumer, &tensor), [1.0; 8]);
}

#[test]
#[ignore = "needs the mock driver; `tests/run devices` runs it"]
fn release_waits_for_consumers_and_keeps_the_current_context() {
    let _mock = Mock::lock();
    let context = CudaContext::new(0).unwrap();
    let [own, consumer] = [(); 2].map(|()| context.new_stream().unwrap());
    let from_slice =
        |stream: &Arc<CudaStream>| pending_ones(stream, stream).into_dltensor().unwrap();
    let uploaded = vec![1.0f32; 8]
        .into_dltensor()
        .unwrap()
        .to_device(cuda(0))
        .unwrap();
    for tensor in [
        from_slice(&own),
        from_slice(&context.default_stream()),
        uploaded,
    ] {
        let mut values = [0.0f32; 8];
        let (address, stream) = (tensor.data() as u64, consumer.cu_stream());
        context.bind_to_thread().unwrap();
        // SAFETY: the stream is live, and the copy is done before `values` is used.
        unsafe {
            Cuda::get(0)
                .unwrap()
                .order_streams(1, stream.addr())
                .unwrap();
            result::memcpy_dtoh_async(&mut values, address, stream).unwrap();
        }
        let callers = CudaContext::new(1).unwrap();
        drop(round_trip(tensor));
        assert_eq!(ctx::get_current().unwrap(), Some(callers.cu_ctx()));
        // The mock aborts if a free on either of these comes before the consumer's copy.
        own.synchronize().unwrap();
        context.default_stream().synchronize().unwrap();
        consumer.synchronize().unwrap();
        assert_eq!(values, [1.0; 8]);
    }

    let tensor = from_slice(&own);
    let on_new_thread = std::thread::spawn(|| {
        drop(tensor);
        ctx::get_current().unwrap().is_none()
    });
    assert!(on_new_thread.join().unwrap());
    context.check_err().unwrap();
}

#[test]
#[ignore = "needs the mock driver; `tests/run devices` runs it"]
fn an_import_goes_to_a_kernel_on_a_stream_of_our_choice() {
    let _mock = Mock::lock();
    let stream = CudaContext::new(2).unwrap().new_stream().unwrap();
    let device = register(Cuda::new(stream.clone()).unwrap()).unwrap();
    assert!(ptr::eq(device, Cuda::get(2).unwrap()));
    assert_eq!(device.stream(), Some(stream.cu_stream().addr()));

    let whole = vec![1.0f32; 4]
        .into_dltensor()
        .unwrap()
        .to_device(cuda(2))
        .unwrap();
    let foreign = Foreign::over(whole.data(), DLDataType::FLOAT32, &[2]);
    let foreign = foreign.with(|f| (f.tensor.device, f.tensor.byte_offset) = (cuda(2), 4));
    let mut middle = foreign.import().unwrap();
    let add = Add::load(stream.context()).unwrap();
    // SAFETY: `whole` outlives the kernel.
    unsafe { add.to_tensor(device, middle.as_tensor_mut(), 2.0, 0) }.unwrap();
    // The peer's copy must come after the kernel.
    assert_eq!(
        floats(&whole.to_device(cuda(0)).unwrap()),
        [1.0, 3.0, 3.0, 1.0]
    );
}

#[test]
#[ignore = "needs the mock driver; `tests/run devices` runs it"]
fn kernel_arguments_are_checked() {
    let mock = Mock::lock();
    let device = Cuda::get(0).unwrap();
    let mut tensor = CONTIGUOUS.on(cuda(0));
    assert_eq!(
        device.arg::<i32>(&tensor).unwrap().address(),
        tensor.data() as u64
    );
    assert_refused(
        device.arg_mut::<i32>(tensor.as_tensor_mut()),
        ErrorKind::ReadOnly,
        "read-only",
    );
    let words = "expected float32[...] on cuda:0, got int32[3, 4] on cuda:0";
    assert_refused(device.arg::<f32>(&tensor), ErrorKind::Mismatch, words);
    for elsewhere in [CPU, cuda(1)] {
        let words = format!("on cuda:0, got int32[3, 4] on {elsewhere}");
        assert_refused(
            device.arg::<i32>(&CONTIGUOUS.on(elsewhere)),
            ErrorKind::WrongDevice,
            words,
        );
    }
    assert_refused(
        device.arg::<i32>(&TRANSPOSED.on(cuda(0))),
        ErrorKind::NotContiguous,
        "[1, 4]",
    );
    let skewed = Foreign::over(tensor.data().wrapping_byte_add(1), DLDataType::INT32, &[1]);
    let skewed = skewed.with(|f| f.tensor.device = cuda(0)).import().unwrap();
    assert_refused(
        device.arg::<i32>(&skewed),
        ErrorKind::Misaligned,
        "to 4 bytes",
    );

    let managed = Foreign::new(&[5i32], &[1])
        .with(|f| f.tensor.device.device_type = DLDeviceType::CUDA_MANAGED);
    let managed = managed.import().unwrap().to_device(cuda(0)).unwrap();
    assert!(!managed.is_copied());
    assert_eq!(
        device.arg::<i32>(&managed).unwrap().address(),
        managed.data() as u64
    );
    // The CPU reads it in place, but only after the kernels that may have had it.
    let blocks = mock.count(c"blocks");
    managed.copy_to_device(CPU).unwrap();
    assert!(!managed.to_device(CPU).unwrap().is_copied());
    assert_eq!(mock.count(c"blocks"), blocks + 2);
}

#[test]
#[ignore = "needs the mock driver; `tests/run devices` runs it"]
fn a_failing_driver_call_hands_the_source_back() {
    let mock = Mock::lock();
    for (call, source, target) in [
        (c"cuMemAlloc_v2", CPU, cuda(0)),
        (c"cuMemcpyHtoDAsync_v2", CPU, cuda(0)),
        (c"cuMemcpyPeerAsync", cuda(0), cuda(1)),
        (c"cuMemcpyDtoHAsync_v2", cuda(0), CPU),
        (c"cuStreamSynchronize", cuda(0), cuda(1)),
    ] {
        let tensor = TRANSPOSED.on(source);
        mock.call("mock_fail", call);
        let refused = tensor.to_device(target).unwrap_err();
        mock.call("mock_fail", c"");
        assert_refused::<()>(
            Err(refused.error().clone()),
            ErrorKind::Device,
            "CUDA_ERROR_UNKNOWN",
        );
        assert_eq!(ctx::get_current().unwrap(), None);
        TRANSPOSED.assert_in(&refused.into_owner());
    }
}

#[test]
#[ignore = "needs the mock driver; `tests/run devices` runs it"]
fn refusals() {
    let _mock = Mock::lock();
    assert_refused(
        Cuda::get(3),
        ErrorKind::Device,
        "expected one of the 3 CUDA devices, got cuda:3",
    );
    assert_refused(Cuda::get(-1), ErrorKind::Device, "got cuda:-1");
    let words = "cuda:0 could not allocate 1099511627776 bytes: CUDA_ERROR_OUT_OF_MEMORY";
    assert_refused(
        Cuda::get(0).unwrap().allocate(1 << 40),
        ErrorKind::OutOfMemory,
        words,
    );

    let context = CudaContext::new(0).unwrap();
    assert_refused(
        Cuda::new(context.per_thread_stream()),
        ErrorKind::Unsupported,
        "per-thread",
    );
    // SAFETY: the handles are live, and the result is never dropped, which would destroy them.
    let other =
        unsafe { CudaContext::from_raw_context(0, context.cu_device(), context.cu_ctx()) }.unwrap();
    assert_refused(
        Cuda::new(other.default_stream()),
        ErrorKind::Unsupported,
        "another context",
    );
    std::mem::forget(other);
}
