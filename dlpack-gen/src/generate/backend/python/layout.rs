//! The Python files of a wheel: generated, hand-written, and PyInstaller's hook.

use std::path::Path;

use askama::Template;

use super::{Python, name, unshadowing, wrapper};
use crate::base::error::{Error, Result};
use crate::base::text::{joined, quoted, shown};
use crate::generate::backend::packaging::{Files, Job, files_of};
use crate::generate::backend::{self, Options, check_paths, render, wrapper_banner};
use crate::spec::config::check_namespace;

const INIT: &str = "__init__.py";
/// Where the generated module goes if `__init__.py` is hand-written.
const NATIVE: &str = "_native.py";

#[derive(Template)]
#[template(path = "python/package/hooks.py.j2", escape = "none")]
struct Hooks<'a> {
    banner: &'a str,
}

#[derive(Template)]
#[template(path = "python/package/hook.py.j2", escape = "none")]
struct Hook<'a> {
    banner: &'a str,
    module: &'a str,
    arrays: Option<&'a String>,
}

#[derive(Template)]
#[template(path = "python/package/editable.py.j2", escape = "none")]
struct EditableInit<'a> {
    banner: &'a str,
    /// The generated module, unless `__init__.py` is hand-written.
    generated: Option<String>,
    folder: String,
}

/// The files of the package that users import, by their paths in a wheel.
pub(super) struct Layout {
    module: String,
    pub(super) folder: String,
    banner: String,
    generated: Files,
    hand_written: Files,
}

impl Layout {
    pub(super) fn of(job: &Job<'_>) -> Result<Self> {
        let module = module_of(job)?;
        let mut layout = Self {
            folder: module.replace('.', "/"),
            module,
            banner: wrapper_banner(job.interface),
            generated: Files::new(),
            hand_written: job.package.sources.clone(),
        };
        layout.hand_written.retain(|path, _| !is_bytecode(path));
        layout.add_wrapper(job)?;
        layout.add_hook(job)?;
        layout.make_room()?;
        Ok(layout)
    }

    fn path(&self, file: &str) -> String {
        format!("{}/{file}", self.folder)
    }

    /// The wrapper is generated under the library's name. Its imports are relative, so it can move.
    fn add_wrapper(&mut self, job: &Job<'_>) -> Result<()> {
        let default = wrapper::package_of(job.interface);
        let namespace = job.options.namespace.clone();
        let namespace = namespace.unwrap_or_else(|| format!("{}._dlpack", self.module));
        let namespace = match namespace.strip_prefix(&self.module) {
            Some(inner) if inner.is_empty() || inner.starts_with('.') => {
                format!("{default}{inner}")
            }
            _ => namespace,
        };
        let mut options = Options {
            namespace: Some(namespace),
            build_files: false,
            ..job.options.clone()
        };
        options.settings.remove("module");
        let reply = backend::wrap(&Python, "python", job.model, job.interface, &options)?;
        for (path, text) in files_of(reply) {
            let inner = path.strip_prefix(&format!("{default}/"));
            let path = inner.map_or_else(|| path.clone(), |it| self.path(it));
            self.generated.insert(path, text);
        }
        Ok(())
    }

    fn add_hook(&mut self, job: &Job<'_>) -> Result<()> {
        let Self { banner, module, .. } = &*self;
        let hook = render(&Hook {
            banner,
            module,
            arrays: job.options.settings.get("arrays"),
        })?;
        let files = [
            (
                self.path("_pyinstaller/__init__.py"),
                render(&Hooks { banner })?.into(),
            ),
            (
                self.path(&format!("_pyinstaller/hook-{module}.py")),
                hook.into(),
            ),
        ];
        self.generated.extend(files);
        Ok(())
    }

    /// The entry point through which PyInstaller finds the hook.
    pub(super) fn hook_dirs(&self) -> String {
        format!("{}._pyinstaller:hook_dirs", self.module)
    }

    /// Fails unless each hand-written file has a place of its own in the package.
    fn make_room(&mut self) -> Result<()> {
        let folder = self.path("");
        if let Some(path) = (self.hand_written.keys()).find(|it| !it.starts_with(&folder)) {
            let message = format!(
                "expected each of the Python `sources` below {folder}, found {}",
                quoted(path)
            );
            return Err(
                Error::new(message).help("move it there, or set `module` to its folder's name")
            );
        }
        if self.hand_written.contains_key(&self.path(INIT)) {
            let module = self.generated.remove(&self.path(INIT)).unwrap_or_default();
            self.generated.insert(self.path(NATIVE), module);
        }
        self.hand_written.remove(&self.path("py.typed"));
        let paths = self.generated.keys().chain(self.hand_written.keys());
        check_paths(&Vec::from_iter(paths.map(String::as_str))).map_err(|fault| {
            Error::new(format!("with the Python `sources`, the wheel has {fault}"))
                .help("rename the hand-written file")
        })
    }

    pub(super) fn into_files(mut self) -> Files {
        self.generated.append(&mut self.hand_written);
        self.generated
    }

    /// The files of an install that imports hand-written modules from the folder `sources`.
    pub(super) fn into_editable_files(mut self, sources: &Path) -> Result<Files> {
        let folder = sources.join(&self.folder);
        let folder = (folder.to_str())
            .ok_or_else(|| Error::new(format!("the path {} is not UTF-8", shown(&folder))))?;
        let generated = self.generated.get(&self.path(INIT));
        let init = render(&EditableInit {
            banner: &self.banner,
            generated: generated.map(|it| String::from_utf8_lossy(it).into()),
            // A JSON string is a Python string.
            folder: serde_json::Value::from(folder).to_string(),
        })?;
        self.generated.insert(self.path(INIT), init.into());
        // Type checkers follow no `__path__`, so they get each module as a stub, which Python ignores.
        // A hand-written stub sorts after its module, and replaces it.
        for (path, bytes) in self.hand_written {
            let stub = path.strip_suffix(".py").map(|stem| format!("{stem}.pyi"));
            self.generated.insert(stub.unwrap_or(path), bytes);
        }
        Ok(self.generated)
    }
}

/// The name that users import, where the author has not chosen one.
pub(crate) fn default_module(library: &str) -> String {
    unshadowing(name(library), true)
}

fn module_of(job: &Job<'_>) -> Result<String> {
    let Some(module) = job.options.settings.get("module") else {
        return Ok(wrapper::package_of(job.interface));
    };
    check_namespace(module).map_err(Error::new)?;
    let escaped = unshadowing(joined(module.split('.').map(name), "."), true);
    if escaped != *module {
        let message = format!("the `module` `{module}` has a name that Python itself uses");
        return Err(Error::new(message).help(format!("choose another, such as `{escaped}`")));
    }
    Ok(escaped)
}

/// Whether Python left the file there when it imported the sources.
pub(crate) fn is_bytecode(path: &str) -> bool {
    path.split('/').any(|it| it == "__pycache__") || path.ends_with(".pyc")
}
