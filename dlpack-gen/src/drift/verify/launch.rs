//! Starts the worker, with a libclang that loads.

use std::env;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::declarations::{Declarations, Job, Pass, Reply};
use super::installed::Installed;
use crate::base::error::{Error, Result};
use crate::base::input::read_bytes;
use crate::base::interrupt::scratch_folder;
use crate::base::limits::HEADER_BYTES;
use crate::base::text::{joined, printable, shown};

/// The hidden command that runs the worker.
pub(crate) const WORKER_COMMAND: &str = "internal-read-header";
const LIBCLANG_PATH: &str = "LIBCLANG_PATH";
const INSTALL_LIBCLANG: &str =
    "install one with `pip install libclang` or `conda install -c conda-forge libclang13`";

/// What a header declares in each pass.
pub(super) fn read(
    header: &Path,
    include_dirs: &[PathBuf],
    passes: &[Pass],
    library_macros: Option<&[String]>,
    installed: &Installed,
) -> Result<Vec<Declarations>> {
    check_is_text(header).map_err(|cause| Error::io("read", header, &cause))?;
    let (scratch, _cleanup) =
        scratch_folder().map_err(|cause| Error::io("write in", &env::temp_dir(), &cause))?;
    let absolute = for_clang(header)?;
    // Its own folder and the one above, so that `<dlpack/dlpack.h>` is found from beside it.
    let near = Path::new(&absolute).ancestors().skip(1).take(2);
    let job = Job {
        include_dirs: (include_dirs.iter().map(|it| for_clang(it))).collect::<Result<_>>()?,
        near_dirs: near.map(for_clang).collect::<Result<_>>()?,
        header: absolute,
        passes: passes.into(),
        library_macros: library_macros.map(|names| names.iter().cloned().collect()),
        scratch: for_clang(scratch.path())?.into(),
    };
    let chosen = env::var_os(LIBCLANG_PATH).filter(|path| !path.is_empty());
    let libclangs = match &chosen {
        Some(path) => vec![Some(path.into())],
        // Without a folder, clang-sys searches the system.
        None => installed
            .libclangs()
            .into_iter()
            .map(Some)
            .chain([None])
            .collect(),
    };
    let mut failures = Vec::new();
    for libclang in libclangs {
        let reply = ask(&job, libclang.as_deref())
            .map_err(|cause| Error::new(format!("cannot start a process for libclang: {cause}")))?;
        match reply {
            Reply::Read(declarations) => return Ok(declarations),
            Reply::Refused(reason) => return Err(refusal(header, &reason, passes)),
            Reply::NoLibclang(cause) => failures.push(cause),
        }
    }
    Err(no_libclang(chosen.as_deref().map(Path::new), &failures))
}

/// Refuses early what clang would wait on for ever, or choke on slowly.
fn check_is_text(header: &Path) -> io::Result<()> {
    if !fs::metadata(header)?.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    match read_bytes(header, HEADER_BYTES)?.contains(&0) {
        true => Err(io::Error::other(
            "expected C source, found binary data or UTF-16",
        )),
        false => Ok(()),
    }
}

fn for_clang(path: &Path) -> Result<String> {
    let absolute = std::path::absolute(path).map_err(|cause| Error::io("find", path, &cause))?;
    let text = absolute
        .to_str()
        .filter(|text| !text.contains(['"', '\n', '\r']));
    text.map(Into::into).ok_or_else(|| {
        let path = shown(path);
        Error::new(format!(
            "{path}: clang needs a path in Unicode, without quotes or line breaks"
        ))
    })
}

fn ask(job: &Job, libclang: Option<&Path>) -> io::Result<Reply> {
    let mut command = Command::new(env::current_exe()?);
    command.arg(WORKER_COMMAND).env_remove(LIBCLANG_PATH);
    command.envs(libclang.map(|folder| (LIBCLANG_PATH, folder)));
    // These are meant for a build, and would override the target.
    for (name, _) in env::vars_os() {
        if name
            .to_string_lossy()
            .starts_with("BINDGEN_EXTRA_CLANG_ARGS")
        {
            command.env_remove(name);
        }
    }
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let request = serde_json::to_vec(job)?;
    let mut child = command.spawn()?;
    let sent = child
        .stdin
        .take()
        .map(|mut stdin| stdin.write_all(&request));
    let output = child.wait_with_output()?;
    sent.transpose()?;
    let crashed = |_| Reply::Refused(format!("libclang crashed on it ({})", output.status));
    Ok(serde_json::from_slice(&output.stdout).unwrap_or_else(crashed))
}

fn refusal(header: &Path, reason: &str, passes: &[Pass]) -> Error {
    let cut = |line: &str| printable(&line.chars().take(400).collect::<String>()).into_owned();
    let lines = joined(reason.lines().map(cut), "\n");
    let error = Error::new(format!("cannot read {}: {lines}", shown(header)));
    let first = passes.first().map(|it| &it.target.triple);
    let mut triples = passes.iter().map(|it| &it.target.triple);
    if triples.any(|it| Some(it) != first && reason.contains(&format!(" for {it}\n"))) {
        error.help("it compiles for other targets; choose yours with --target")
    } else if reason.contains("file not found") {
        error.help("name the folder of the missing file with --include-dir")
    } else {
        error
    }
}

fn no_libclang(chosen: Option<&Path>, failures: &[String]) -> Error {
    let mut message = String::from("reading a header needs libclang, and there is none");
    if let Some(path) = chosen {
        message += &format!(" in {LIBCLANG_PATH} ({})", shown(path));
    }
    for failure in failures
        .iter()
        .filter(|it| it.contains("could not be opened"))
    {
        message += &format!("\n{}", printable(failure));
    }
    Error::new(message).help(match chosen {
        Some(_) => format!("unset {LIBCLANG_PATH} to have one found; {INSTALL_LIBCLANG}"),
        None => INSTALL_LIBCLANG.into(),
    })
}
