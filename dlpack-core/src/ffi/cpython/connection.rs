//! What one interpreter has given us: its helpers, its constants and its frameworks.

use alloc::string::ToString;
use std::sync::OnceLock;

use super::numpy::Numpy;
use super::object::{Object, PyResult, Raised};
use super::releases::Releases;
use super::torch::Torch;
use crate::ffi::failure::status_of;
use crate::frameworks::Library;
use crate::{Error, advice};

/// It is never dropped, since results and given tensors can outlive the interpreter.
pub(super) struct Connection {
    /// The wrapper's Python functions. It has the next functions, and more that are rarely needed.
    pub(super) helpers: Object,
    pub(super) current_stream: Object,
    pub(super) note_given: Object,
    pub(super) result_of: Object,
    library_of: Object,

    pub(super) none: Object,
    pub(super) yes: Object,
    pub(super) no: Object,
    pub(super) list: Object,
    pub(super) tuple: Object,
    exception: Object,

    pub(super) names: Names,
    pub(super) releases: Releases,
    /// That of results with no array argument to follow.
    pub(super) default_library: Library,
    /// Each is set by the first array of its library. `None` leaves its arrays to the helpers.
    numpy: OnceLock<Option<Numpy>>,
    torch: OnceLock<Option<Torch>>,
}

/// Attributes that calls read.
pub(super) struct Names {
    pub(super) base: Object,
    pub(super) kept: Object,
    pub(super) key: Object,
    pub(super) value: Object,
}

impl Connection {
    pub(super) fn new(helpers: &Object) -> PyResult<Self> {
        let (py, builtins) = (helpers.py(), helpers.get(c"builtins")?);
        let yes = builtins.get(c"True")?;
        let is_main_interpreter = helpers.get(c"is_main_interpreter")?.call([])?.is(&yes);
        let mut connection = Self {
            helpers: helpers.clone(),
            current_stream: helpers.get(c"current_stream")?,
            note_given: helpers.get(c"note_given")?,
            result_of: helpers.get(c"result_of")?,
            library_of: helpers.get(c"library_of")?,
            none: builtins.get(c"None")?,
            yes,
            no: builtins.get(c"False")?,
            list: builtins.get(c"list")?,
            tuple: builtins.get(c"tuple")?,
            exception: builtins.get(c"Exception")?,
            names: Names {
                base: py.name(c"base")?,
                kept: py.name(c"_kept")?,
                key: py.name(c"_key")?,
                value: py.name(c"value")?,
            },
            releases: Releases::new(is_main_interpreter),
            default_library: Library::Other,
            numpy: OnceLock::new(),
            torch: OnceLock::new(),
        };
        connection.default_library = connection.meet(&helpers.get(c"default_array")?)?;
        Ok(connection)
    }

    #[inline(always)]
    pub(super) fn truth(&self, is_true: bool) -> Object {
        if is_true { &self.yes } else { &self.no }.clone()
    }

    /// Turns an `Exception` into `None`, since the helpers will find it again and explain it. An
    /// interrupt is no `Exception`.
    #[inline(always)]
    pub(super) fn attempt<T>(&self, result: PyResult<Option<T>>) -> PyResult<Option<T>> {
        result.or_else(|raised| self.exception.catch(raised).map(|()| None))
    }

    /// The wrapper's exception for a `dlpack_status`. `class` is a variant of an exported error, or `None`.
    #[cold]
    pub(super) fn failure(&self, status: i32, message: &str, class: &Object) -> PyResult<Object> {
        let (py, message) = (self.helpers.py(), advice::for_python(message.into()));
        let (status, message) = (py.signed(status.into())?, py.text(message.as_bytes())?);
        (self.helpers.get(c"failure_of_status")?).call([&status, &message, class])
    }

    /// Raises that exception.
    #[cold]
    pub(super) fn fail(&self, status: i32, message: &str) -> Raised {
        (self.failure(status, message, &self.none)).map_or_else(|raised| raised, |it| it.raise())
    }

    #[cold]
    pub(super) fn refuse(&self, error: Error) -> Raised {
        self.fail(status_of(error.kind()) as i32, &error.to_string())
    }

    #[inline(always)]
    pub(super) fn numpy(&self) -> Option<&Numpy> {
        self.numpy.get()?.as_ref()
    }

    #[inline(always)]
    pub(super) fn torch(&self) -> Option<&Torch> {
        self.torch.get()?.as_ref()
    }

    /// Asks the helpers whose array `value` is, and gets ready for more of them.
    #[cold]
    pub(super) fn meet(&self, value: &Object) -> PyResult<Library> {
        let name = self.library_of.call([value])?;
        let name = name.to_str()?;
        let library = (LIBRARIES.iter().find(|it| it.1 == name)).map_or(Library::Other, |it| it.0);
        let parts = |function| self.helpers.get(function)?.call([value]);
        // No Python code runs inside `set`, so it never waits for the GIL.
        if library == Library::Numpy && self.numpy.get().is_none() {
            let numpy = parts(c"numpy_parts").and_then(|it| Numpy::new(&it));
            let _ = self.numpy.set(self.attempt(numpy)?);
        } else if library == Library::Torch && self.torch.get().is_none() {
            let torch = parts(c"torch_parts").and_then(|it| Torch::new(&it, &self.no));
            let _ = self.torch.set(self.attempt(torch)?);
        }
        Ok(library)
    }
}

/// As the helpers name them.
const LIBRARIES: [(Library, &str); 3] = [
    (Library::Numpy, "numpy"),
    (Library::Torch, "torch"),
    (Library::Jax, "jax"),
];

/// It is empty for any other library.
pub(super) fn name_of(library: Library) -> &'static str {
    (LIBRARIES.iter().find(|it| it.0 == library)).map_or("", |it| it.1)
}
