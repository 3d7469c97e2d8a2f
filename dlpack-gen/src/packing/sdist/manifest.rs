//! Rewrites a `Cargo.toml` to stand without its workspace.
//!
//! `cargo package` does that too, but drops each dependency's path, as if it were published.

use std::path::Path;

use toml::{Table, Value};

use crate::base::error::Result;

const DEPENDENCY_KEYS: [&str; 3] = ["dependencies", "build-dependencies", "build_dependencies"];
/// What a library's build does not need. Its files may be missing from the sdist.
const UNUSED_KEYS: [&str; 6] = [
    "dev-dependencies",
    "dev_dependencies",
    "bin",
    "example",
    "test",
    "bench",
];

/// Copies the crate in a folder, and gives its new path from this manifest.
type Relocate<'a> = &'a mut dyn FnMut(&Path) -> Result<String>;

pub(super) struct Manifest<'a> {
    table: Table,
    folder: &'a Path,
    /// The manifest of the workspace's root, which may be this one.
    root: &'a Table,
    root_folder: &'a Path,
}

impl<'a> Manifest<'a> {
    pub(super) fn new(
        table: Table,
        folder: &'a Path,
        root: &'a Table,
        root_folder: &'a Path,
    ) -> Self {
        let mut manifest = Self {
            table,
            folder,
            root,
            root_folder,
        };
        for key in ["workspace", "patch", "profile"] {
            manifest.table.remove(key);
        }
        manifest.inherit();
        manifest
    }

    fn shared(&self, key: &str) -> Option<&'a Value> {
        self.root.get("workspace")?.get(key)
    }

    fn inherit(&mut self) {
        let (package, lints) = (self.shared("package"), self.shared("lints"));
        if let Some(Value::Table(own)) = self.table.get_mut("package") {
            own.remove("workspace");
            own.remove("default-run");
            for (key, value) in own.iter_mut().filter(|(_, it)| is_inherited(it)) {
                if let Some(shared) = package.and_then(|it| it.get(key)) {
                    *value = shared.clone();
                }
            }
        }
        if let Some(lints) = lints.filter(|_| self.table.get("lints").is_some_and(is_inherited)) {
            self.table.insert("lints".into(), lints.clone());
        }
    }

    pub(super) fn set_package_key(&mut self, key: &str, value: String) {
        if let Some(Value::Table(package)) = self.table.get_mut("package") {
            package.insert(key.into(), value.into());
        }
    }

    /// Makes it the root of a workspace of its own, with the settings of the one that it leaves.
    pub(super) fn make_root(&mut self, excluded: &str) {
        let mut workspace = Table::from_iter([("exclude".into(), vec![excluded].into())]);
        let has_resolver =
            (self.table.get("package")).is_some_and(|it| it.get("resolver").is_some());
        if let Some(resolver) = self.shared("resolver").filter(|_| !has_resolver) {
            workspace.insert("resolver".into(), resolver.clone());
        }
        self.table.insert("workspace".into(), workspace.into());
        for key in ["patch", "profile"] {
            self.table
                .extend(self.root.get(key).map(|it| (key.into(), it.clone())));
        }
    }

    pub(super) fn finish(mut self, relocate: Relocate<'_>) -> Result<Table> {
        let mut table = std::mem::take(&mut self.table);
        self.rewrite_dependencies(&mut table, relocate)?;
        for platform in tables_in(table.get_mut("target")) {
            self.rewrite_dependencies(platform, relocate)?;
        }
        for registry in tables_in(table.get_mut("patch")) {
            for (_, patch) in registry {
                repoint(patch, self.root_folder, relocate)?;
            }
        }
        Ok(table)
    }

    fn rewrite_dependencies(&self, table: &mut Table, relocate: Relocate<'_>) -> Result<()> {
        table.retain(|key, _| !UNUSED_KEYS.contains(&key));
        for key in DEPENDENCY_KEYS {
            let dependencies = table.get_mut(key).and_then(Value::as_table_mut);
            for (name, dependency) in dependencies.into_iter().flatten() {
                match self.shared("dependencies").and_then(|it| it.get(name)) {
                    Some(shared) if is_inherited(dependency) => {
                        *dependency = merged(shared, dependency).into();
                        repoint(dependency, self.root_folder, relocate)?;
                    }
                    _ => repoint(dependency, self.folder, relocate)?,
                }
            }
        }
        Ok(())
    }
}

fn is_inherited(value: &Value) -> bool {
    value.get("workspace").and_then(Value::as_bool) == Some(true)
}

fn tables_in(value: Option<&mut Value>) -> impl Iterator<Item = &mut Table> {
    let entries = value.and_then(Value::as_table_mut).into_iter().flatten();
    entries.filter_map(|(_, it)| it.as_table_mut())
}

/// A workspace's dependency, with what a member adds to it.
fn merged(shared: &Value, own: &Value) -> Table {
    let mut table = match shared {
        Value::Table(table) => table.clone(),
        version => Table::from_iter([("version".into(), version.clone())]),
    };
    for (key, value) in own.as_table().into_iter().flatten() {
        match (key.as_str(), table.get_mut(key), value) {
            // A member can turn the default features on, and not off.
            ("workspace", ..) | ("default-features", _, Value::Boolean(false)) => {}
            ("features", Some(Value::Array(all)), Value::Array(more)) => all.extend(more.clone()),
            _ => _ = table.insert(key.clone(), value.clone()),
        }
    }
    table
}

/// `base` is the folder that the dependency's path starts from, if it has one.
fn repoint(dependency: &mut Value, base: &Path, relocate: Relocate<'_>) -> Result<()> {
    if let Some(Value::String(path)) = dependency.get_mut("path") {
        *path = relocate(&base.join(&*path))?;
    }
    Ok(())
}
