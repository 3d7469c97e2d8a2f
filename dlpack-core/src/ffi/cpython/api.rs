//! The C API functions that we call, at the addresses that the wrapper has found.
//!
//! All are in the stable ABI of Python 3.10, and have the same signatures without the GIL.

#![expect(non_snake_case, reason = "these are CPython's names")]

use core::ffi::{c_char, c_int, c_void};
use core::sync::atomic::{AtomicPtr, Ordering};
use core::{mem, ptr};

/// A `PyObject *`.
pub(super) type Raw = *mut c_void;
pub(super) type Destructor = unsafe extern "C" fn(capsule: Raw);
pub(super) type PendingCall = unsafe extern "C" fn(*mut c_void) -> c_int;

pub(super) const PY_TP_DESCR_GET: c_int = 54;
pub(super) const METH_KEYWORDS: c_int = 0x2;
pub(super) const METH_NOARGS: c_int = 0x4;
pub(super) const METH_FASTCALL: c_int = 0x80;

/// A `PyMethodDef` with [`METH_FASTCALL`].
#[repr(C)]
pub(super) struct MethodDef {
    pub(super) name: *const c_char,
    pub(super) function: unsafe extern "C" fn(Raw, *const Raw, isize) -> Raw,
    pub(super) flags: c_int,
    pub(super) doc: *const c_char,
}

/// Runs a call into CPython that may wait for the GIL.
///
/// Until 3.13, a daemon thread that does so during shutdown is ended by `pthread_exit`, which unwinds.
/// Our destructors would then run without the GIL. So the thread stops here, as it does from 3.14 on.
#[inline(always)]
pub(super) fn stopping_at_shutdown<R>(call: impl FnOnce() -> R) -> R {
    struct Stop;

    impl Drop for Stop {
        fn drop(&mut self) {
            loop {
                std::thread::sleep(core::time::Duration::MAX);
            }
        }
    }

    let stop = Stop;
    let result = call();
    mem::forget(stop);
    result
}

macro_rules! functions {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)+) => {
        /// Each function's name and a space, and then a zero byte.
        pub const NEEDS: &str =
            concat!($(stringify!($name), " ",)+ "PyObject_CallFunctionObjArgs \0");

        /// The place of each function's address, in the order of [`NEEDS`].
        #[expect(non_camel_case_types)]
        enum Index {
            $($name,)+
            PyObject_CallFunctionObjArgs,
        }

        $(
            /// # Safety
            ///
            /// [`set_addresses`] has run, and the call is one that CPython's manual allows.
            #[inline(always)]
            pub(super) unsafe fn $name($($parameter: $type),*) $(-> $result)? {
                type Function = unsafe extern "C-unwind" fn($($type),*) $(-> $result)?;
                // SAFETY: the address is that of the function with this name, and so this signature.
                unsafe {
                    let function = mem::transmute::<Raw, Function>(address_of(Index::$name));
                    stopping_at_shutdown(|| function($($parameter),*))
                }
            }
        )+
    };
}

functions! {
    fn Py_AddPendingCall(function: PendingCall, argument: *mut c_void) -> c_int;
    fn Py_DecRef(object: Raw);
    fn Py_IncRef(object: Raw);
    fn PyBytes_AsStringAndSize(bytes: Raw, first: *mut *const c_char, size: *mut isize) -> c_int;
    fn PyBytes_FromStringAndSize(first: *const c_char, size: isize) -> Raw;
    fn PyCapsule_GetContext(capsule: Raw) -> *mut c_void;
    fn PyCapsule_GetPointer(capsule: Raw, name: *const c_char) -> *mut c_void;
    fn PyCapsule_IsValid(capsule: Raw, name: *const c_char) -> c_int;
    fn PyCapsule_New(pointer: *mut c_void, name: *const c_char, destructor: Destructor) -> Raw;
    fn PyCapsule_SetContext(capsule: Raw, context: *mut c_void) -> c_int;
    fn PyCFunction_GetFlags(function: Raw) -> c_int;
    fn PyCFunction_GetFunction(function: Raw) -> *const c_void;
    fn PyCFunction_NewEx(definition: *const MethodDef, this: Raw, module: Raw) -> Raw;
    fn PyErr_Clear();
    fn PyErr_ExceptionMatches(class: Raw) -> c_int;
    fn PyErr_Fetch(class: *mut Raw, value: *mut Raw, traceback: *mut Raw);
    fn PyErr_NormalizeException(class: *mut Raw, value: *mut Raw, traceback: *mut Raw);
    fn PyErr_Occurred() -> Raw;
    fn PyErr_SetObject(class: Raw, value: Raw);
    fn PyEval_RestoreThread(thread: *mut c_void);
    fn PyEval_SaveThread() -> *mut c_void;
    fn PyException_SetTraceback(exception: Raw, traceback: Raw) -> c_int;
    fn PyFloat_AsDouble(number: Raw) -> f64;
    fn PyFloat_FromDouble(number: f64) -> Raw;
    fn PyList_New(length: isize) -> Raw;
    fn PyList_SetItem(list: Raw, index: isize, item: Raw) -> c_int;
    fn PyLong_AsLongLongAndOverflow(number: Raw, overflow: *mut c_int) -> i64;
    fn PyLong_AsUnsignedLongLongMask(number: Raw) -> u64;
    fn PyLong_FromLongLong(number: i64) -> Raw;
    fn PyLong_FromUnsignedLongLong(number: u64) -> Raw;
    fn PyObject_CallObject(function: Raw, arguments: Raw) -> Raw;
    fn PyObject_GenericSetAttr(object: Raw, name: Raw, value: Raw) -> c_int;
    fn PyObject_GetAttr(object: Raw, name: Raw) -> Raw;
    fn PyObject_Size(object: Raw) -> isize;
    fn PyObject_Type(object: Raw) -> Raw;
    fn PySequence_Tuple(sequence: Raw) -> Raw;
    fn PyThreadState_Get() -> *mut c_void;
    fn PyTuple_GetItem(tuple: Raw, index: isize) -> Raw;
    fn PyTuple_New(length: isize) -> Raw;
    fn PyTuple_SetItem(tuple: Raw, index: isize, item: Raw) -> c_int;
    fn PyType_GenericAlloc(class: Raw, items: isize) -> Raw;
    fn PyType_GetSlot(class: Raw, slot: c_int) -> *const c_void;
    fn PyType_IsSubtype(class: Raw, base: Raw) -> c_int;
    fn PyUnicode_AsUTF8AndSize(text: Raw, size: *mut isize) -> *const c_char;
    fn PyUnicode_FromStringAndSize(utf8: *const c_char, size: isize) -> Raw;
    fn PyUnicode_InternFromString(utf8: *const c_char) -> Raw;
}

/// The most arguments that [`call`] passes.
pub(super) const MOST_ARGUMENTS: usize = 4;

/// `PyObject_CallFunctionObjArgs`. `PyObject_Vectorcall` is no symbol before Python 3.11.
///
/// # Safety
///
/// As for the other functions. The first null ends the arguments.
#[inline(always)]
pub(super) unsafe fn call(function: Raw, [a, b, c, d]: [Raw; MOST_ARGUMENTS]) -> Raw {
    type Call = unsafe extern "C-unwind" fn(Raw, ...) -> Raw;
    // SAFETY: the address is that of the function with this signature, and a null ends the list.
    unsafe {
        let call = mem::transmute::<Raw, Call>(address_of(Index::PyObject_CallFunctionObjArgs));
        stopping_at_shutdown(|| call(function, a, b, c, d, ptr::null_mut::<c_void>()))
    }
}

const COUNT: usize = Index::PyObject_CallFunctionObjArgs as usize + 1;

/// A process has one CPython, so each import stores the same addresses.
static ADDRESSES: [AtomicPtr<c_void>; COUNT] = [const { AtomicPtr::new(ptr::null_mut()) }; COUNT];

#[inline(always)]
fn address_of(index: Index) -> Raw {
    ADDRESSES[index as usize].load(Ordering::Relaxed)
}

/// # Safety
///
/// `addresses` has the address of each function in [`NEEDS`], in that order.
pub(super) unsafe fn set_addresses(addresses: *const *const c_void) {
    for (index, address) in ADDRESSES.iter().enumerate() {
        // SAFETY: there is one for each function.
        let given = unsafe { addresses.add(index).read() };
        address.store(given.cast_mut(), Ordering::Relaxed);
    }
}
