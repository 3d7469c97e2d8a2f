//! Installs into a Python environment, with that environment's own installer.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::base::error::{Error, Result};
use crate::base::text::shown;

pub(crate) struct Environment {
    pub(crate) python: PathBuf,
    /// The uv that installs, for an environment that has no pip.
    uv: Option<PathBuf>,
}

impl Environment {
    /// That of `python`, or else the active one, or else the nearest `.venv`.
    pub(crate) fn find(python: Option<&Path>) -> Result<Self> {
        let python = python
            .map(Into::into)
            .or_else(default_python)
            .ok_or_else(|| {
                Error::new("no Python environment is active").help(
                    "make one with `python -m venv .venv` and activate it, or pass --python FILE",
                )
            })?;
        let has_pip = Command::new(&python)
            .args(["-I", "-c", "import pip"])
            .stderr(Stdio::null())
            .status()
            .map_err(|cause| Error::io("run", &python, &cause))?;
        let uv = (!has_pip.success()).then(|| which::which("uv")).transpose();
        let uv = uv.map_err(|_| {
            Error::new(format!(
                "{} has no pip, and uv is not on the PATH",
                shown(&python)
            ))
            .help("run `python -m ensurepip`")
        })?;
        Ok(Self { python, uv })
    }

    /// Replaces what is there, also if it has the same version. Dependencies that are there stay.
    pub(crate) fn install(&self, wheel: &Path, dependencies: &[String]) -> Result<()> {
        if !dependencies.is_empty() {
            self.pip_install(dependencies)?;
        }
        let flags = ["--force-reinstall", "--no-deps", "--no-cache-dir"].map(OsStr::new);
        self.pip_install(flags.into_iter().chain([wheel.as_os_str()]))
    }

    fn pip_install(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<()> {
        let program = self.uv.as_ref().unwrap_or(&self.python);
        let mut command = Command::new(program);
        match self.uv {
            Some(_) => command
                .args(["pip", "install", "--python"])
                .arg(&self.python),
            None => command.args(["-m", "pip", "install", "--disable-pip-version-check"]),
        };
        // The installer's output is progress, and stdout is for our result.
        let status = command.args(arguments).stdout(io::stderr()).status();
        match status
            .map_err(|cause| Error::io("run", program, &cause))?
            .success()
        {
            true => Ok(()),
            false => Err(Error::new(format!(
                "cannot install into {}",
                shown(&self.python)
            ))),
        }
    }
}

fn default_python() -> Option<PathBuf> {
    let [in_venv, in_conda] = match cfg!(windows) {
        true => ["Scripts/python.exe", "python.exe"],
        false => ["bin/python", "bin/python"],
    };
    let active = |variable: &str, python: &str| {
        let root = std::env::var_os(variable).filter(|it| !it.is_empty())?;
        Some(Path::new(&root).join(python))
    };
    let nearest = || {
        let here = std::env::current_dir().ok()?;
        let mut pythons = here.ancestors().map(|it| it.join(".venv").join(in_venv));
        pythons.find(|it| it.exists())
    };
    (active("VIRTUAL_ENV", in_venv))
        .or_else(|| active("CONDA_PREFIX", in_conda))
        .or_else(nearest)
}
