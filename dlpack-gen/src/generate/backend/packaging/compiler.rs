//! Runs a compiler for a back end, which itself touches no disk: files in, files out.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use walkdir::WalkDir;

use super::Files;
use crate::base::error::{Error, Result};
use crate::base::interrupt::scratch_folder;
use crate::base::limits::{COMPILER_SECONDS, PLUGIN_OUTPUT_BYTES};
use crate::base::process::{Child, command};
use crate::base::text::joined;

/// A program on the PATH that a language's packages need.
pub(crate) struct Compiler {
    pub(crate) program: &'static str,
    /// What to install, as in "the .NET SDK 8 or later".
    pub(crate) needs: &'static str,
    pub(crate) environment: &'static [(&'static str, &'static str)],
}

impl Compiler {
    /// Runs it in a temporary folder that holds `sources`, and gives what it left in `out/` there.
    pub(crate) fn run(&self, arguments: &[impl AsRef<str>], sources: &Files) -> Result<Files> {
        let Self { program, needs, .. } = self;
        let path = which::which(program).map_err(|_| {
            Error::new(format!("cannot find `{program}` on the PATH"))
                .help(format!("this package is compiled, so install {needs}"))
        })?;
        let failed = |cause: io::Error| Error::new(format!("cannot run `{program}`: {cause}"));
        let (folder, _cleanup) = scratch_folder().map_err(failed)?;
        write_tree(folder.path(), sources).map_err(failed)?;

        let command = command(&path, arguments)
            .map_err(failed)?
            .env_extend(self.environment.iter().copied())
            .cwd(folder.path());
        let mut child = Child::start_merged(command).map_err(failed)?;
        let time = Duration::from_secs(COMPILER_SECONDS);
        if let Err(failure) = child.output(time, PLUGIN_OUTPUT_BYTES) {
            let output = child.kill();
            let help =
                format!("unless a hand-written file is at fault, check that you have {needs}");
            return Err(Error::new(format!("`{program}` {failure}\n{output}")).help(help));
        }
        read_tree(&folder.path().join("out")).map_err(failed)
    }
}

fn write_tree(root: &Path, files: &Files) -> io::Result<()> {
    fs::create_dir(root.join("out"))?;
    files.iter().try_for_each(|(path, bytes)| {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        fs::write(path, bytes)
    })
}

fn read_tree(root: &Path) -> io::Result<Files> {
    let mut files = Files::new();
    for entry in WalkDir::new(root) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let parts = entry.path().iter().skip(root.iter().count());
            let path = joined(parts.map(|part| part.display()), "/");
            files.insert(path, fs::read(entry.path())?);
        }
    }
    Ok(files)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const SHELL: Compiler = Compiler {
        program: "sh",
        needs: "a shell",
        environment: &[("FOLDER", "out/b")],
    };

    #[test]
    fn gives_the_files_that_the_program_made() {
        let sources = Files::from([("a/source".into(), b"text".into())]);
        let made = SHELL.run(&["-c", "echo noise; cp -R a $FOLDER"], &sources);
        assert_eq!(made.unwrap(), [("b/source".into(), b"text".into())].into());
    }

    #[test]
    fn a_failure_shows_both_streams() {
        let failed = SHELL.run(&["-c", "echo one; echo two >&2; exit 3"], &Files::new());
        let message = failed.unwrap_err().to_string();
        for part in ["`sh` failed", "one", "two", "a shell"] {
            assert!(message.contains(part), "{message}");
        }
    }
}
