//! The one entry point for Python, and the built-in functions that it gives the wrapper.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec;
use core::ffi::{CStr, c_void};
use core::ptr;

use super::api;
use super::capsule::{Builtin, builtin};
use super::connection::Connection;
use super::object::{Object, PyResult, Python};
use super::plan::Plan;
use crate::ffi::entries::Entry;
use crate::ffi::objects::free_object;

/// Gives the tuple `(bind, close, shut_down)`, or null with an exception set.
///
/// # Safety
///
/// The thread is attached. `functions` has the address of each of [`NEEDS`](super::NEEDS), in that
/// order, and `helpers` is the namespace that a generated wrapper's `_exported.py` makes.
pub unsafe fn connect(functions: *const *const c_void, helpers: *mut c_void) -> *mut c_void {
    // SAFETY: this function requires the addresses, an attached thread and a live object.
    let borrowed = unsafe {
        api::set_addresses(functions);
        Object::borrow_all(&raw const helpers, 1)
    };
    builtins_for(&borrowed[0]).map_or(ptr::null_mut(), Object::into_raw)
}

fn builtins_for(helpers: &Object) -> PyResult<Object> {
    let (py, connection) = (helpers.py(), &*Box::leak(Connection::new(helpers)?.into()));
    let entries = inventory::iter::<Entry>.into_iter();
    let entries = entries.map(|it| (it.symbol, it)).collect();
    py.tuple(vec![
        builtin(py, Bind(connection, entries))?,
        builtin(py, Close(connection))?,
        builtin(py, ShutDown(connection))?,
    ])
}

/// `bind(plan)` gives the function that runs the plan, or `None` if the wrapper is stale.
struct Bind(&'static Connection, BTreeMap<&'static str, &'static Entry>);

impl Builtin for Bind {
    const NAME: &CStr = c"bind";

    fn call(&self, py: Python, arguments: &[Object]) -> PyResult<Object> {
        let Self(connection, entries) = self;
        let plan = arguments.first().unwrap_or(&connection.none);
        let checksum = plan.get(c"checksum")?.to_bits()?;
        let entry = entries.get(plan.get(c"symbol")?.to_str()?);
        let entry = entry.filter(|it| u64::from(it.checksum) == checksum);
        match entry.and_then(|it| it.from_slots) {
            Some(function) => builtin(py, Plan::read(connection, function, plan)?),
            None => Ok(connection.none.clone()),
        }
    }
}

/// `close(key)` releases an object of any class.
struct Close(&'static Connection);

impl Builtin for Close {
    const NAME: &CStr = c"close";

    fn call(&self, py: Python, arguments: &[Object]) -> PyResult<Object> {
        let key = arguments.first().unwrap_or(&self.0.none).to_bits()?;
        // The object's `Drop` may take long, or wait for a thread that needs the GIL.
        py.detached(|| free_object(ptr::without_provenance(key as usize)));
        self.0.releases.flush(py);
        Ok(self.0.none.clone())
    }
}

/// `shut_down()` is for `atexit`. Calls still work after it.
struct ShutDown(&'static Connection);

impl Builtin for ShutDown {
    const NAME: &CStr = c"shut_down";

    fn call(&self, py: Python, _: &[Object]) -> PyResult<Object> {
        self.0.releases.stop_scheduling(py);
        Ok(self.0.none.clone())
    }
}
