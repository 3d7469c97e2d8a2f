//! The sources of one jar, which is a named module.

use std::collections::BTreeSet;

use askama::Template;

use crate::base::encoding::decode;
use crate::base::error::{Error, Result};
use crate::base::text::quoted;
use crate::generate::backend::packaging::Files;
use crate::generate::backend::{MARKER, check_paths, render};

const DESCRIPTOR: &str = "module-info.java";

pub(super) struct Module {
    /// That of its main package.
    pub(super) name: String,
    pub(super) sources: Files,
    /// The author's other files, which go into the jar as they are.
    pub(super) resources: Files,
}

#[derive(Template)]
#[template(path = "java/package/module-info.java.j2", escape = "none")]
struct Descriptor<'a> {
    name: &'a str,
    /// The module of the helpers, unless they are in this one.
    helpers: Option<&'a str>,
    packages: BTreeSet<String>,
}

impl Module {
    /// The library's module, and that of the helpers unless they are in its package or below it.
    pub(super) fn split(
        mut generated: Files,
        library: &str,
        helpers: &str,
    ) -> (Self, Option<Self>) {
        generated.retain(|path, _| path.ends_with(".java"));
        if format!("{helpers}.").starts_with(&format!("{library}.")) {
            return (Self::new(library, generated), None);
        }
        let (shared, own) = (generated.into_iter()).partition(|it| package_of(&it.0) == helpers);
        (Self::new(library, own), Some(Self::new(helpers, shared)))
    }

    fn new(name: &str, sources: Files) -> Self {
        Self {
            name: name.into(),
            sources,
            resources: Files::new(),
        }
    }

    /// Of its main package, with a slash at the end.
    pub(super) fn folder(&self) -> String {
        self.name.replace('.', "/") + "/"
    }

    /// A class at the top of the author's folder goes into the main package.
    pub(super) fn add_hand_written(&mut self, files: &Files) -> Result<()> {
        let folder = self.folder();
        let mut paths = Vec::from_iter(self.sources.keys().cloned());
        // What an editor has compiled beside the sources would replace our own classes.
        for (path, bytes) in files.iter().filter(|it| !it.0.ends_with(".class")) {
            if !path.ends_with(".java") {
                self.resources.insert(path.clone(), bytes.clone());
                continue;
            }
            let place = match path.contains('/') {
                true if path.starts_with(&folder) => path.clone(),
                false if path == DESCRIPTOR => path.clone(),
                false => format!("{folder}{path}"),
                true => {
                    let found = quoted(path);
                    let message = format!("expected Java `sources` below {folder}, found {found}");
                    return Err(Error::new(message).help("`settings.package` sets that package"));
                }
            };
            // javac refuses a byte order mark.
            let decoded = decode(bytes);
            if decoded.is_lossy {
                let message = format!("expected UTF-8 in the Java source {}", quoted(path));
                return Err(Error::new(message).help("save it as UTF-8"));
            }
            paths.push(place.clone());
            self.sources.insert(place, decoded.text.into_owned().into());
        }
        check_paths(&Vec::from_iter(paths.iter().map(String::as_str))).map_err(|fault| {
            Error::new(format!("the Java `sources` and the wrapper have {fault}"))
                .help("to extend a generated class, write a subclass with another name")
        })
    }

    /// It exports every package, unless the author has written a descriptor.
    pub(super) fn add_descriptor(&mut self, helpers: Option<&Self>) -> Result<()> {
        if !self.sources.contains_key(DESCRIPTOR) {
            let text = render(&Descriptor {
                name: &self.name,
                helpers: helpers.map(|it| &*it.name),
                packages: self.sources.keys().map(|it| package_of(it)).collect(),
            })?;
            self.sources.insert(DESCRIPTOR.into(), text.into());
        }
        Ok(())
    }

    /// For the helpers' own module.
    pub(super) fn with_descriptor(mut self) -> Result<Self> {
        self.add_descriptor(None).map(|()| self)
    }
}

fn package_of(path: &str) -> String {
    path.rsplit_once('/')
        .unwrap_or_default()
        .0
        .replace('/', ".")
}
