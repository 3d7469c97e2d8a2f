//! Safe references to Python's objects.

use alloc::vec::Vec;
use core::ffi::{CStr, c_void};
use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::ops::Deref;
use core::ptr::{self, NonNull};
use core::{slice, str};

use super::api::{self, MOST_ARGUMENTS, Raw};

/// An exception is set on this thread.
#[derive(Debug)]
pub(super) struct Raised;

pub(super) type PyResult<T> = Result<T, Raised>;

/// Proof that the C API's addresses are set, and that this thread is attached to the interpreter.
#[derive(Clone, Copy)]
pub(super) struct Python(PhantomData<Raw>);

/// A strong reference. It is not `Send`, so it has the same proof as a [`Python`].
#[repr(transparent)]
pub(super) struct Object(NonNull<c_void>);

impl Python {
    /// # Safety
    ///
    /// The addresses are set, and the thread is attached for as long as the result is used.
    #[inline(always)]
    pub(super) unsafe fn assume_attached() -> Self {
        Self(PhantomData)
    }

    /// Runs `work` with the GIL released. Being `Send`, it has no object.
    #[inline(always)]
    pub(super) fn detached<R>(self, work: impl FnOnce() -> R + Send) -> R {
        // SAFETY: the thread is attached, and is so again before anything uses an object. Our
        // callers are `extern "C"`, so a panic would end the process.
        unsafe {
            let thread = api::PyEval_SaveThread();
            let result = work();
            api::PyEval_RestoreThread(thread);
            result
        }
    }

    #[inline(always)]
    pub(super) fn signed(self, number: i64) -> PyResult<Object> {
        // SAFETY: the thread is attached, and the result is a new reference or null.
        unsafe { Object::from_new(api::PyLong_FromLongLong(number)) }
    }

    #[inline(always)]
    pub(super) fn unsigned(self, number: u64) -> PyResult<Object> {
        // SAFETY: the thread is attached, and the result is a new reference or null.
        unsafe { Object::from_new(api::PyLong_FromUnsignedLongLong(number)) }
    }

    #[inline(always)]
    pub(super) fn float(self, number: f64) -> PyResult<Object> {
        // SAFETY: the thread is attached, and the result is a new reference or null.
        unsafe { Object::from_new(api::PyFloat_FromDouble(number)) }
    }

    /// It raises unless the bytes are UTF-8.
    pub(super) fn text(self, utf8: &[u8]) -> PyResult<Object> {
        let (start, size) = (utf8.as_ptr().cast(), utf8.len() as isize);
        // SAFETY: the thread is attached, there are `size` bytes, and the result is new or null.
        unsafe { Object::from_new(api::PyUnicode_FromStringAndSize(start, size)) }
    }

    pub(super) fn bytes(self, bytes: &[u8]) -> PyResult<Object> {
        let (start, size) = (bytes.as_ptr().cast(), bytes.len() as isize);
        // SAFETY: the thread is attached, there are `size` bytes, and the result is new or null.
        unsafe { Object::from_new(api::PyBytes_FromStringAndSize(start, size)) }
    }

    /// An interned string, which Python finds faster as an attribute or a keyword.
    pub(super) fn name(self, name: &CStr) -> PyResult<Object> {
        // SAFETY: the thread is attached, the text ends in a zero, and the result is new or null.
        unsafe { Object::from_new(api::PyUnicode_InternFromString(name.as_ptr())) }
    }

    /// A tuple of `item(0)` to `item(length - 1)`.
    pub(super) fn tuple_with(
        self,
        length: usize,
        item: impl FnMut(usize) -> PyResult<Object>,
    ) -> PyResult<Object> {
        // Making an item can run Python code, which must not come across a tuple with gaps.
        self.tuple((0..length).map(item).collect::<PyResult<Vec<_>>>()?)
    }

    pub(super) fn tuple(self, items: Vec<Object>) -> PyResult<Object> {
        // SAFETY: the thread is attached. Nothing else has the new tuple, so setting an item within
        // its length cannot fail, and takes that item's reference.
        unsafe {
            let tuple = Object::from_new(api::PyTuple_New(items.len() as isize))?;
            for (index, item) in items.into_iter().enumerate() {
                api::PyTuple_SetItem(tuple.as_raw(), index as isize, item.into_raw());
            }
            Ok(tuple)
        }
    }

    pub(super) fn list(self, items: Vec<Object>) -> PyResult<Object> {
        // SAFETY: as for a tuple.
        unsafe {
            let list = Object::from_new(api::PyList_New(items.len() as isize))?;
            for (index, item) in items.into_iter().enumerate() {
                api::PyList_SetItem(list.as_raw(), index as isize, item.into_raw());
            }
            Ok(list)
        }
    }

    /// Clears the exception that is set, and gives it with its traceback.
    #[cold]
    pub(super) fn take_exception(self, _: Raised) -> Object {
        let [mut class, mut value, mut traceback] = [ptr::null_mut(); 3];
        // SAFETY: an exception is set, so this gives new references to its class and to an instance,
        // and to a traceback or null.
        unsafe {
            api::PyErr_Fetch(&mut class, &mut value, &mut traceback);
            api::PyErr_NormalizeException(&mut class, &mut value, &mut traceback);
            if let Ok(traceback) = Object::from_new(traceback) {
                api::PyException_SetTraceback(value, traceback.as_raw());
            }
            drop(Object::from_new(class));
            Object::from_new(value).expect("an exception is set")
        }
    }

    /// `value`, unless it is the one that says that an exception may be set, and one is.
    #[inline(always)]
    fn checked<T: PartialEq>(self, value: T, failure: T) -> PyResult<T> {
        // SAFETY: the thread is attached.
        match value == failure && !unsafe { api::PyErr_Occurred() }.is_null() {
            true => Err(Raised),
            false => Ok(value),
        }
    }
}

impl Object {
    /// # Safety
    ///
    /// The thread is attached. `raw` is a reference that is given up, or null with an exception set.
    #[inline(always)]
    pub(super) unsafe fn from_new(raw: Raw) -> PyResult<Self> {
        NonNull::new(raw).map(Self).ok_or(Raised)
    }

    /// # Safety
    ///
    /// The thread is attached, and `count` objects at `first` stay alive for `'a`.
    #[inline(always)]
    pub(super) unsafe fn borrow_all<'a>(first: *const Raw, count: usize) -> &'a [Self] {
        match count {
            0 => &[],
            // SAFETY: the type is transparent, and nothing drops what a shared slice holds.
            _ => unsafe { slice::from_raw_parts(first.cast(), count) },
        }
    }

    #[inline(always)]
    pub(super) fn as_raw(&self) -> Raw {
        self.0.as_ptr()
    }

    #[inline(always)]
    pub(super) fn into_raw(self) -> Raw {
        ManuallyDrop::new(self).as_raw()
    }

    #[inline(always)]
    pub(super) fn py(&self) -> Python {
        Python(PhantomData)
    }

    #[inline(always)]
    pub(super) fn is(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    #[inline(always)]
    pub(super) fn class(&self) -> Self {
        // SAFETY: the object is live, so this gives a new reference to its type.
        unsafe { Self(NonNull::new_unchecked(api::PyObject_Type(self.as_raw()))) }
    }

    /// # Safety
    ///
    /// `base` is a class.
    #[inline(always)]
    pub(super) unsafe fn is_instance_of(&self, base: &Self) -> bool {
        let class = self.class();
        // SAFETY: both are live classes.
        class.is(base) || unsafe { api::PyType_IsSubtype(class.as_raw(), base.as_raw()) } != 0
    }

    #[inline(always)]
    pub(super) fn attribute(&self, name: &Self) -> PyResult<Self> {
        // SAFETY: both are live, and the result is a new reference or null.
        unsafe { Self::from_new(api::PyObject_GetAttr(self.as_raw(), name.as_raw())) }
    }

    /// As [`attribute`](Self::attribute), where speed does not matter.
    pub(super) fn get(&self, name: &CStr) -> PyResult<Self> {
        self.attribute(&self.py().name(name)?)
    }

    #[inline(always)]
    pub(super) fn call<const N: usize>(&self, arguments: [&Self; N]) -> PyResult<Self> {
        const { assert!(N <= MOST_ARGUMENTS) };
        let raw = |index| (arguments.get(index)).map_or(ptr::null_mut(), |it: &&Self| it.as_raw());
        // SAFETY: all are live, and the result is a new reference or null.
        unsafe { Self::from_new(api::call(self.as_raw(), core::array::from_fn(raw))) }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> PyResult<usize> {
        // SAFETY: the object is live. A negative size comes with an exception.
        usize::try_from(unsafe { api::PyObject_Size(self.as_raw()) }).map_err(|_| Raised)
    }

    /// A call with any number of arguments.
    pub(super) fn call_with(&self, arguments: Vec<Self>) -> PyResult<Self> {
        let arguments = self.py().tuple(arguments)?;
        // SAFETY: both are live, and the result is a new reference or null.
        unsafe { Self::from_new(api::PyObject_CallObject(self.as_raw(), arguments.as_raw())) }
    }

    /// An instance of this class, without running its `__new__` or its `__init__`.
    ///
    /// # Safety
    ///
    /// It is a class that is written in Python, and that has no built-in base but `object`.
    #[inline(always)]
    pub(super) unsafe fn blank_instance(&self) -> PyResult<Self> {
        // SAFETY: this is what `object.__new__` does for such a class. The result is new or null.
        unsafe { Self::from_new(api::PyType_GenericAlloc(self.as_raw(), 0)) }
    }

    #[inline(always)]
    pub(super) fn set(&self, name: &Self, value: &Self) -> PyResult<()> {
        // SAFETY: all are live.
        match unsafe { api::PyObject_GenericSetAttr(self.as_raw(), name.as_raw(), value.as_raw()) }
        {
            0 => Ok(()),
            _ => Err(Raised),
        }
    }

    /// The items of a sequence as they are now. Another thread may change a list.
    pub(super) fn items(&self) -> PyResult<Items> {
        // SAFETY: the object is live, and the result is a new reference or null.
        let tuple = unsafe { Self::from_new(api::PySequence_Tuple(self.as_raw())) }?;
        let count = tuple.len()?;
        Ok(Items { tuple, count })
    }

    /// Each item of a sequence, converted.
    pub(super) fn map_items<T>(
        &self,
        mut convert: impl FnMut(&Self) -> PyResult<T>,
    ) -> PyResult<Vec<T>> {
        self.items()?.iter().map(|it| convert(&it)).collect()
    }

    /// An integer, or `None` if it does not fit.
    #[inline(always)]
    pub(super) fn to_i64(&self) -> PyResult<Option<i64>> {
        let mut overflow = 0;
        // SAFETY: the object is live, and there is room for the flag.
        let number = unsafe { api::PyLong_AsLongLongAndOverflow(self.as_raw(), &mut overflow) };
        Ok(Some(self.py().checked(number, -1)?).filter(|_| overflow == 0))
    }

    /// The low 64 bits of an integer, in two's complement.
    #[inline(always)]
    pub(super) fn to_bits(&self) -> PyResult<u64> {
        // SAFETY: the object is live.
        let bits = unsafe { api::PyLong_AsUnsignedLongLongMask(self.as_raw()) };
        self.py().checked(bits, u64::MAX)
    }

    #[inline(always)]
    pub(super) fn to_f64(&self) -> PyResult<f64> {
        // SAFETY: the object is live.
        let number = unsafe { api::PyFloat_AsDouble(self.as_raw()) };
        self.py().checked(number, -1.0)
    }

    /// The text of a `str`. A zero byte follows it.
    #[inline(always)]
    pub(super) fn to_str(&self) -> PyResult<&str> {
        let mut size = 0;
        // SAFETY: the object is live. On success it keeps `size` bytes of UTF-8 for as long as it lives.
        unsafe {
            match api::PyUnicode_AsUTF8AndSize(self.as_raw(), &mut size) {
                start if start.is_null() => Err(Raised),
                start => Ok(str::from_utf8_unchecked(slice::from_raw_parts(
                    start.cast(),
                    size as usize,
                ))),
            }
        }
    }

    /// The content of a `bytes`.
    pub(super) fn to_bytes(&self) -> PyResult<&[u8]> {
        let (mut start, mut size) = (ptr::null(), 0);
        // SAFETY: the object is live. On success it keeps `size` bytes for as long as it lives.
        unsafe {
            match api::PyBytes_AsStringAndSize(self.as_raw(), &mut start, &mut size) {
                0 => Ok(slice::from_raw_parts(start.cast(), size as usize)),
                _ => Err(Raised),
            }
        }
    }

    /// The pointer in a capsule of this name.
    #[inline(always)]
    pub(super) fn capsule_pointer(&self, name: Option<&CStr>) -> PyResult<NonNull<c_void>> {
        let name = name.map_or(ptr::null(), CStr::as_ptr);
        // SAFETY: the object is live, and the name is null or ends in a zero.
        NonNull::new(unsafe { api::PyCapsule_GetPointer(self.as_raw(), name) }).ok_or(Raised)
    }

    /// Raises this exception.
    #[cold]
    pub(super) fn raise(&self) -> Raised {
        // SAFETY: both are live. If it is no exception, Python raises a `SystemError`.
        unsafe { api::PyErr_SetObject(self.class().as_raw(), self.as_raw()) };
        Raised
    }

    /// Clears the exception that is set, if it is of this class.
    #[cold]
    pub(super) fn catch(&self, _: Raised) -> PyResult<()> {
        // SAFETY: the class is live, and an exception is set.
        unsafe {
            if api::PyErr_ExceptionMatches(self.as_raw()) == 0 {
                return Err(Raised);
            }
            api::PyErr_Clear();
        }
        Ok(())
    }
}

/// An exact `tuple`, which keeps its items alive.
pub(super) struct Items {
    tuple: Object,
    pub(super) count: usize,
}

impl Items {
    #[inline(always)]
    pub(super) fn iter(&self) -> impl Iterator<Item = impl Deref<Target = Object>> {
        // SAFETY: the index is within the tuple, so this gives a live object. It is only borrowed, for
        // no longer than `self`.
        (0..self.count).map(|index| unsafe {
            let item = api::PyTuple_GetItem(self.tuple.as_raw(), index as isize);
            ManuallyDrop::new(Object(NonNull::new_unchecked(item)))
        })
    }

    pub(super) fn into_tuple(self) -> Object {
        self.tuple
    }
}

impl Clone for Object {
    #[inline(always)]
    fn clone(&self) -> Self {
        // SAFETY: the object is live, and the thread is attached.
        unsafe { api::Py_IncRef(self.as_raw()) };
        Self(self.0)
    }
}

impl Drop for Object {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the reference is ours, and the thread is attached.
        unsafe { api::Py_DecRef(self.as_raw()) };
    }
}

/// The C function behind a built-in method, if it has the calling convention `flags`.
pub(super) fn c_function_of(method: &Object, flags: i32) -> PyResult<Option<*const c_void>> {
    // SAFETY: the object is live. Both calls raise unless it is a built-in function.
    unsafe {
        let found = (method.py()).checked(api::PyCFunction_GetFlags(method.as_raw()), -1)?;
        Ok((found == flags).then(|| api::PyCFunction_GetFunction(method.as_raw())))
    }
}
