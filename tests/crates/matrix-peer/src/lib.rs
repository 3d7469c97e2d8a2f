//! The Rust peer of the exchange matrix, on `dlpack-core`. `tests/matrix/peer.h` is its contract.

mod case;

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, Ordering};
use std::{hint, ptr, thread};

use dlpack_core::abi::{DLDataType, DLDevice};
use dlpack_core::shape::AnyRank;
use dlpack_core::{Element, Layout, Storage, Tensor};

use crate::case::{Case, Outcome};

const VERSIONED: i32 = 0;
const LEGACY: i32 = 1;
const READ_ONLY: i32 = 2;

static RELEASED: AtomicI64 = AtomicI64::new(0);
static HELD: Mutex<Option<Held>> = Mutex::new(None);

trait Number: Element + From<u8> + PartialEq + Send + 'static {}
impl<T: Element + From<u8> + PartialEq + Send + 'static> Number for T {}

/// Calls a function that is generic over the element type.
macro_rules! for_dtype {
    ($dtype:expr, $function:ident($($argument:expr),*)) => {
        match $dtype {
            DLDataType::UINT8 => $function::<u8>($($argument),*),
            DLDataType::INT16 => $function::<i16>($($argument),*),
            DLDataType::INT32 => $function::<i32>($($argument),*),
            DLDataType::INT64 => $function::<i64>($($argument),*),
            DLDataType::FLOAT32 => $function::<f32>($($argument),*),
            DLDataType::FLOAT64 => $function::<f64>($($argument),*),
            other => Err(format!("the Rust peer has no type for {other}").into()),
        }
    };
}

struct Counted<T: Number>(Vec<T>);

impl<T: Number> Storage for Counted<T> {
    type Item = T;

    fn items(&self) -> &[T] {
        &self.0
    }

    fn items_mut(&mut self) -> Option<&mut [T]> {
        Some(&mut self.0)
    }
}

impl<T: Number> Drop for Counted<T> {
    fn drop(&mut self) {
        self.0.fill(T::from(0xEE));
        hint::black_box(&self.0);
        RELEASED.fetch_add(1, Ordering::SeqCst);
    }
}

fn numbers<T: Number>(values: impl IntoIterator<Item = i64>) -> Outcome<Vec<T>> {
    let number = |value| Ok(T::from(u8::try_from(value)?));
    values.into_iter().map(number).collect()
}

fn produce<T: Number>(case: &Case, form: i32, first: &mut *mut c_void) -> Outcome<*mut c_void> {
    let mut buffer = Counted(numbers::<T>(0..case.length.try_into()?)?);
    *first = buffer.0.as_mut_ptr().wrapping_add(case.offset).cast();
    let layout = Layout::new(&case.shape)
        .with_strides(&case.strides)
        .with_offset(case.offset);
    let repeats = (1..case.values.len()).any(|at| case.values[..at].contains(&case.values[at]));
    let is_read_only = form == READ_ONLY || repeats;
    let layout = if is_read_only {
        layout.read_only()
    } else {
        layout
    };
    let mut tensor = Tensor::from_buffer(buffer, layout).map_err(dlpack_core::Error::from)?;
    if repeats && form != READ_ONLY {
        // SAFETY: no driver writes to the elements.
        unsafe { tensor.assume_writable() };
    }
    Ok(match form {
        LEGACY => tensor.into_legacy_raw()?.cast(),
        _ => tensor.into_raw().cast(),
    })
}

struct Held {
    tensor: Tensor,
    case: Case,
    form: i32,
    first: usize,
}

fn require(holds: bool, fault: &str) -> Outcome<()> {
    if holds { Ok(()) } else { Err(fault.into()) }
}

fn check<T: Number>(held: &Held) -> Outcome<()> {
    let Held { tensor, case, .. } = held;
    let is_alike = tensor.shape() == case.shape && tensor.device() == DLDevice::CPU;
    require(is_alike, &format!("got {tensor}"))?;
    let is_read_only = held.form != VERSIONED;
    require(
        tensor.is_read_only() == is_read_only,
        "wrong read-only flag",
    )?;
    let values: Vec<T> = tensor.view::<T, AnyRank>()?.iter().copied().collect();
    require(values == numbers(case.values.clone())?, "wrong values")?;
    if values.is_empty() {
        return Ok(());
    }
    let mut axes = tensor.strides().zip(&case.strides).zip(&case.shape);
    let is_alike = axes.all(|((found, &wanted), &extent)| extent == 1 || found == wanted);
    require(is_alike, "wrong strides")?;
    let first = tensor.data().addr() + usize::try_from(tensor.byte_offset())?;
    require(first == held.first, "not the producer's memory")
}

/// Null, or a message that lasts until this thread's next one.
fn verdict(outcome: Outcome<()>) -> *const c_char {
    thread_local!(static MESSAGE: RefCell<CString> = RefCell::default());
    let Err(fault) = outcome else {
        return ptr::null();
    };
    MESSAGE.set(CString::new(fault.to_string()).unwrap_or_default());
    MESSAGE.with_borrow(|message| message.as_ptr())
}

/// # Safety
///
/// `row` is a C string.
unsafe fn case_at(row: *const c_char) -> Outcome<Case> {
    // SAFETY: the caller's promise.
    Case::parse(unsafe { CStr::from_ptr(row) }.to_str()?)
}

/// Exports the row's tensor.
///
/// # Safety
///
/// `row` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn peer_produce(
    row: *const c_char,
    form: i32,
    first: &mut *mut c_void,
) -> *mut c_void {
    // SAFETY: the caller's promise.
    let case = unsafe { case_at(row) };
    let managed = case.and_then(|case| for_dtype!(case.dtype, produce(&case, form, first)));
    managed.unwrap_or_else(|fault| {
        eprintln!("{fault}");
        ptr::null_mut()
    })
}

/// Counts the buffers released so far.
#[unsafe(no_mangle)]
pub extern "C" fn peer_released() -> i64 {
    RELEASED.load(Ordering::SeqCst)
}

/// Imports a tensor, checks it and holds it.
///
/// # Safety
///
/// `row` is a C string, and `managed` is a live struct of that `form`, which the caller gives up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn peer_consume(
    managed: *mut c_void,
    form: i32,
    row: *const c_char,
    first: *const c_void,
) -> *const c_char {
    // SAFETY: the caller's promise; and no driver writes to the elements.
    let (tensor, case) = unsafe {
        match form {
            LEGACY => (Tensor::from_legacy_raw(managed.cast()), case_at(row)),
            _ => (Tensor::from_raw(managed.cast()), case_at(row)),
        }
    };
    verdict(case.and_then(|case| {
        let mut slot = HELD.lock()?;
        let held = slot.insert(Held {
            tensor: tensor?,
            case,
            form,
            first: first.addr(),
        });
        for_dtype!(held.case.dtype, check(held))
    }))
}

fn finish(on_new_thread: bool) -> Outcome<()> {
    let held = HELD.lock()?.take().ok_or("no tensor is held")?;
    for_dtype!(held.case.dtype, check(&held))?;
    if on_new_thread {
        let dropped = thread::spawn(move || drop(held)).join();
        return require(dropped.is_ok(), "the drop panicked");
    }
    Ok(())
}

/// Checks the held tensor again, and drops it.
#[unsafe(no_mangle)]
pub extern "C" fn peer_finish(on_new_thread: i32) -> *const c_char {
    verdict(finish(on_new_thread != 0))
}
