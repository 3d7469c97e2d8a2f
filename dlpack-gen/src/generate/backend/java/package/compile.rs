//! Runs javac and javadoc, each once for all modules.

use std::{env, path};

use super::module::Module;
use crate::base::error::{Error, Result};
use crate::base::text::joined;
use crate::generate::backend::packaging::{Compiler, Files};

const JAVAC: Compiler = Compiler {
    program: "javac",
    needs: "a JDK 22 or later",
    environment: &[],
};
const JAVADOC: Compiler = Compiler {
    program: "javadoc",
    ..JAVAC
};

/// Both end before the optimising compiler would pay off.
const SHARED_FLAGS: &str =
    "-J-XX:TieredStopAtLevel=1 -d out -encoding UTF-8 --module-source-path src";
const JAVAC_FLAGS: &str = "-parameters -proc:none";
/// With these, the pages depend on no clock and no locale.
const JAVADOC_FLAGS: &str = "-J-Duser.language=en -J-Duser.country=US -notimestamp -docencoding UTF-8 -Xdoclint:none -quiet";
/// Newer JDKs add 4 MB of these, and a browser has its own.
const FONTS: &str = "resource-files/fonts/";

pub(super) struct Built {
    /// Below the name of each one's module.
    classes: Files,
    pub(super) javadoc: Files,
}

/// With `has_dependencies`, the jars on the user's `CLASSPATH` are modules that these may require.
pub(super) fn build(modules: &[&Module], release: u32, has_dependencies: bool) -> Result<Built> {
    let mut sources = Files::new();
    for Module {
        name, sources: own, ..
    } in modules
    {
        sources.extend(
            own.iter()
                .map(|(path, it)| (format!("src/{name}/{path}"), it.clone())),
        );
    }
    let mut arguments = Vec::from_iter(SHARED_FLAGS.split(' ').map(String::from));
    arguments.push(format!("--release={release}"));
    arguments.push(format!(
        "--module={}",
        joined(modules.iter().map(|it| &it.name), ",")
    ));
    if has_dependencies {
        arguments.extend(module_path()?.map(|path| format!("--module-path={path}")));
    }
    let run = |tool: &Compiler, flags: &'static str| {
        let arguments = arguments.iter().map(String::as_str).chain(flags.split(' '));
        tool.run(&Vec::from_iter(arguments), &sources)
    };
    let classes = run(&JAVAC, JAVAC_FLAGS)?;
    let mut javadoc = run(&JAVADOC, JAVADOC_FLAGS)?;
    javadoc.retain(|path, _| !path.starts_with(FONTS));
    Ok(Built { classes, javadoc })
}

impl Built {
    pub(super) fn classes_of(&self, module: &Module) -> Files {
        let folder = format!("{}/", module.name);
        let own = |(path, bytes): (&String, &Vec<u8>)| {
            Some((path.strip_prefix(&folder)?.to_owned(), bytes.clone()))
        };
        self.classes.iter().filter_map(own).collect()
    }
}

/// Its entries are absolute, because the tools run in another folder.
fn module_path() -> Result<Option<String>> {
    let Some(given) = env::var_os("CLASSPATH") else {
        return Ok(None);
    };
    let entries = env::split_paths(&given).filter_map(|it| path::absolute(it).ok());
    let path = env::join_paths(entries)
        .map_err(|cause| Error::new(format!("cannot use CLASSPATH: {cause}")))?;
    Ok(Some(path.to_string_lossy().into()))
}
