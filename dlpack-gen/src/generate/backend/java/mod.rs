//! Java: constants for Java 8, and in files of their own, layouts for `java.lang.foreign`.

mod call;
mod callback;
mod cell;
mod cells;
mod converter;
mod handle;
mod helpers;
mod items;
mod javadoc;
mod literal;
mod method;
mod names;
mod number;
mod package;
mod result;
mod tensor;
mod wrapper;

use std::borrow::Cow;
use std::collections::HashSet;

use askama::Template;

use self::helpers::HELPERS;
use super::block::{Block, Form};
use super::clash::{self, Item, escaped};
use super::comment::{Style, escape_markup, member_doc, open_enum_doc};
use super::packaging::{Job, Packed};
use super::{Backend, File, Language, Options, Reply, banner, render, with_constants};
use crate::base::error::{Error, Result};
use crate::base::text::{joined, quoted};
use crate::model::interface::Interface;
use crate::model::{Cased, Constant, Dtypes, Enum, Model, Primitive, Struct, Target, Type};
use crate::spec::config::{Visibility, check_namespace};

pub(super) const LANGUAGE: Language = Language {
    name: "java",
    backend: &Java,
    extensions: &["java"],
    render_region: |block| render(&Region { block }),
};

/// Keywords, and the names that the generated code uses itself.
const RESERVED: &str = "abstract assert boolean break byte case catch char class const continue \
    default do double else enum extends false final finally float for goto if implements import \
    instanceof int interface long native new null package permits private protected public record \
    return sealed short static strictfp super switch synchronized this throw throws transient true \
    try var void volatile while yield BOUND Optional OptionalInt String";
/// The types of `java.lang`, but for those that end in `Exception` or `Error`.
const JAVA_LANG: &str = "Appendable AutoCloseable Boolean Byte CharSequence Character Class \
    ClassLoader ClassValue Cloneable Comparable Deprecated Double Enum Float FunctionalInterface \
    IO InheritableThreadLocal Integer Iterable Long Math Module ModuleLayer Number Object \
    Override Package Process ProcessBuilder ProcessHandle Readable Record Runnable Runtime \
    RuntimePermission SafeVarargs ScopedValue SecurityManager Short StableValue \
    StackTraceElement StackWalker StrictMath String StringBuffer StringBuilder SuppressWarnings \
    System Thread ThreadDeath ThreadGroup ThreadLocal Throwable Void";
/// The first release in which `java.lang.foreign` is final.
const FOREIGN_RELEASE: u32 = 22;
/// A manifest's lines have 72 bytes at most, and a continued one starts with a space.
const MANIFEST_WIDTH: usize = 71;

struct Java;

/// A source file's name and text.
type Class = (String, String);

/// What every file of the package starts from.
struct Package<'a> {
    model: &'a Model,
    name: String,
    /// With its trailing space, if any.
    visibility: &'a str,
}

#[derive(Template)]
#[template(path = "java/Constants.java.j2", escape = "none")]
struct Constants<'a> {
    package: &'a Package<'a>,
}

#[derive(Template)]
#[template(path = "java/Enum.java.j2", escape = "none")]
struct EnumClass<'a> {
    package: &'a Package<'a>,
    item: &'a Enum,
}

#[derive(Template)]
#[template(path = "java/Scalar.java.j2", escape = "none")]
struct Scalars<'a> {
    package: &'a Package<'a>,
    dtypes: &'a Dtypes,
}

#[derive(Template)]
#[template(path = "java/Layout.java.j2", escape = "none")]
struct LayoutClass<'a> {
    package: &'a Package<'a>,
    item: &'a Struct,
    /// The JDK's linker exists only where pointers have 64 bits.
    target: &'a Target,
}

#[derive(Template)]
#[template(path = "java/Descriptors.java.j2", escape = "none")]
struct Descriptors<'a> {
    package: &'a Package<'a>,
}

#[derive(Template)]
#[template(path = "java/javac.args.j2", escape = "none")]
struct Arguments<'a> {
    package: &'a Package<'a>,
    release: u32,
    sources: &'a [File],
}

#[derive(Template)]
#[template(path = "java/Region.java.j2", escape = "none")]
struct Region<'a> {
    block: &'a Block,
}

impl Backend for Java {
    fn generate(&self, model: &Model, options: &Options) -> Result<Reply> {
        options.allow_only("java", &["namespace", "visibility", "release"])?;
        output(model, None, options)
    }

    fn wrap(&self, model: &Model, library: &Interface, options: &Options) -> Result<Option<Reply>> {
        options.allow_only("java", &["namespace", "visibility", "release", "package"])?;
        output(model, Some(library), options).map(Some)
    }

    fn wraps_plain(&self) -> bool {
        true
    }

    fn pack(&self, job: &Job<'_>) -> Result<Option<Packed>> {
        package::repository(job).map(Some)
    }
}

fn output(model: &Model, interface: Option<&Interface>, options: &Options) -> Result<Reply> {
    let release = release(options)?;
    let model = &*without_clashes(model, release >= FOREIGN_RELEASE, options.helpers);
    let package = &Package::new(model, options)?;
    let mut classes = package.constant_classes()?;
    if release >= FOREIGN_RELEASE {
        classes.extend(package.foreign_classes()?);
        let helpers = HELPERS.iter().filter(|_| options.helpers);
        classes.extend(helpers.map(|(file, text)| ((*file).into(), package.adopt(text))));
    }

    let mut reply = Reply::default();
    add_classes(&mut reply, &package.name, classes);
    if let Some(interface) = interface {
        if release < FOREIGN_RELEASE {
            let message =
                format!("a wrapper needs Java {FOREIGN_RELEASE}, but `release` is {release}");
            return Err(Error::new(message));
        }
        let names = names::Names::new(package, interface, options)?;
        add_classes(&mut reply, &names.package, wrapper::classes(&names)?);
    }
    if options.build_files {
        let arguments = render(&Arguments {
            package,
            release,
            sources: &reply.files,
        })?;
        reply.add("javac.args", arguments);
        reply.add("MANIFEST.MF", package.manifest());
    }
    Ok(reply)
}

fn add_classes(reply: &mut Reply, package: &str, classes: Vec<Class>) {
    let folder = package.replace('.', "/");
    for (file, text) in classes {
        reply.add(format!("{folder}/{file}"), text);
    }
}

/// Identifiers with dots between them, as a name that the JVM accepts.
fn package_name(dotted: &str) -> Result<String> {
    check_namespace(dotted).map_err(Error::new)?;
    let mut name = joined(dotted.split('.').map(name), ".");
    // The JVM loads no other class into its own packages.
    if name.split('.').next() == Some("java") {
        name.insert("java".len(), '_');
    }
    Ok(name)
}

/// The text of a `MANIFEST.MF`, which has no comments.
fn manifest(entries: &[(&str, &str)]) -> String {
    let entries = [("Manifest-Version", "1.0")].iter().chain(entries);
    let folded = entries.map(|(key, value)| {
        let line = format!("{key}: {value}");
        let pieces = line.as_bytes().chunks(MANIFEST_WIDTH);
        joined(pieces.map(String::from_utf8_lossy), "\n ") + "\n"
    });
    folded.collect()
}

impl<'a> Package<'a> {
    fn new(model: &'a Model, options: &Options) -> Result<Self> {
        Ok(Self {
            model,
            name: package_name(options.namespace.as_deref().unwrap_or(&model.name))?,
            visibility: match options.visibility {
                Visibility::Public => "public ",
                Visibility::Internal => "",
            },
        })
    }

    /// What Java 8 compiles.
    fn constant_classes(&self) -> Result<Vec<Class>> {
        let (package, model) = (self, self.model);
        let constants = format!("{}Constants", model.title);
        let mut classes = vec![class(&constants, &Constants { package })?];
        for item in &model.enums {
            classes.push(class(&name(&item.name), &EnumClass { package, item })?);
        }
        if let Some(dtypes) = &model.dtypes {
            let scalars = format!("{}Scalar", dtypes.struct_name);
            classes.push(class(&scalars, &Scalars { package, dtypes })?);
        }
        Ok(classes)
    }

    /// What needs `java.lang.foreign`.
    fn foreign_classes(&self) -> Result<Vec<Class>> {
        let (package, model) = (self, self.model);
        let mut classes = Vec::new();
        for item in &model.structs {
            let layout = LayoutClass {
                package,
                item,
                target: &model.targets[0],
            };
            classes.push(class(&format!("{}Layout", item.name), &layout)?);
        }
        if !model.functions.is_empty() {
            let descriptors = format!("{}Descriptors", model.title);
            classes.push(class(&descriptors, &Descriptors { package })?);
        }
        Ok(classes)
    }

    /// A hand-written file as a member of this package.
    fn adopt(&self, text: &str) -> String {
        let title = &self.model.title;
        let text = with_constants(text, self.model, upper)
            .replace("DLPackDescriptors", &format!("{title}Descriptors"))
            .replacen("package dlpack;", &format!("package {};", self.name), 1)
            .replace("\npublic ", &format!("\n{}", self.visibility));
        format!("// {}\n\n{text}", banner(self.model))
    }

    /// The module's name is what `--enable-native-access` takes.
    fn manifest(&self) -> String {
        manifest(&[
            ("Comment", &banner(self.model)),
            ("Automatic-Module-Name", &self.name),
            ("Implementation-Version", &self.model.version.to_string()),
        ])
    }
}

/// An enum becomes a class of its name, and a struct one with `Layout` after it. Each needs a file
/// of its own, also where file names have no case.
fn without_clashes(model: &Model, has_layouts: bool, has_helpers: bool) -> Cow<'_, Model> {
    let (title, has_helpers) = (&model.title, has_layouts && has_helpers);
    let helpers = HELPERS.iter().filter(|_| has_helpers);
    let mut files: HashSet<_> = (helpers.map(|(file, _)| file.trim_end_matches(".java").into()))
        .chain([format!("{title}Constants")])
        .chain((has_layouts && !model.functions.is_empty()).then(|| format!("{title}Descriptors")))
        .chain(
            model
                .dtypes
                .iter()
                .map(|it| format!("{}Scalar", it.struct_name)),
        )
        .map(|class: String| class.to_lowercase())
        .collect();
    let structs = model.structs.iter().filter(|_| has_layouts);
    let layouts: HashSet<_> = structs
        .clone()
        .map(|it| format!("{}Layout", it.name).to_lowercase())
        .collect();
    let widening: HashSet<_> = (structs.flat_map(|it| &it.fields))
        .filter_map(|field| access(&field.ty)?.widen?.split('.').next())
        .collect();
    let hides_used = |name: &str| {
        (name == "UnsupportedOperationException" && !layouts.is_empty())
            || widening.contains(name)
            || (has_helpers && would_hide_from_helpers(name))
    };
    clash::avoiding(model, |item, written| match item {
        Item::Enum => {
            let file = name(written).to_lowercase();
            hides_used(written) || layouts.contains(&file) || !files.insert(file)
        }
        Item::Struct if has_layouts => {
            clash::is_among(written, "Memory Struct Value")
                || !files.insert(format!("{written}Layout").to_lowercase())
        }
        _ => false,
    })
}

/// A class in the helpers' package hides one of `java.lang`, which needs no import.
fn would_hide_from_helpers(name: &str) -> bool {
    let is_throwable = name.ends_with("Exception") || name.ends_with("Error");
    let is_implicit =
        clash::is_among(name, JAVA_LANG) || (is_throwable && name.starts_with(char::is_uppercase));
    is_implicit && clash::is_in_helpers(name, &HELPERS)
}

fn class(name: &str, template: &impl Template) -> Result<Class> {
    Ok((format!("{name}.java"), render(template)?))
}

/// The oldest Java that must compile the output.
fn release(options: &Options) -> Result<u32> {
    let Some(given) = options.settings.get("release") else {
        return Ok(FOREIGN_RELEASE);
    };
    let release = given.parse().ok().filter(|release| *release >= 8);
    release.ok_or_else(|| {
        Error::new(format!(
            "expected a Java release from 8 up, found {}",
            quoted(given)
        ))
    })
}

fn doc(text: &str, indent: usize) -> String {
    const STYLE: Style = Style {
        width: 100,
        escape: escape_javadoc,
        code: ("<code>", "</code>"),
        short: ("/** ", " */"),
        long: ("/**", " * ", " */"),
    };
    STYLE.comment(text, indent)
}

/// javac reads `\u` escapes even in comments, and before Java 18, in the system's own encoding.
fn escape_javadoc(word: &str) -> String {
    let mut text = String::new();
    for character in escape_markup(word).chars() {
        if character.is_ascii() && !"\\@*".contains(character) {
            text.push(character);
        } else {
            text += &format!("&#{};", u32::from(character));
        }
    }
    text
}

fn name(text: &str) -> String {
    escaped(text, RESERVED)
}

fn upper(cased: &Cased) -> String {
    name(&cased.upper)
}

fn camel(cased: &Cased) -> String {
    name(&cased.camel)
}

/// The Java type of the same width.
fn carrier(primitive: &Primitive) -> &'static str {
    match primitive {
        Primitive::I8 | Primitive::U8 | Primitive::CChar => "byte",
        Primitive::I16 | Primitive::U16 => "short",
        Primitive::I32 | Primitive::U32 | Primitive::CInt => "int",
        Primitive::I64 | Primitive::U64 | Primitive::Usize => "long",
        Primitive::F32 => "float",
        Primitive::F64 => "double",
    }
}

/// Narrow integers are `int`, so that unsigned ones keep their value.
fn number_type(primitive: &Primitive) -> &'static str {
    if primitive.fixed_size().is_some_and(|size| size < 4) {
        "int"
    } else {
        carrier(primitive)
    }
}

fn literal(ty: &Primitive, value: &i64) -> String {
    match (number_type(ty), i32::try_from(*value)) {
        ("long", _) => format!("{value}L"),
        (_, Ok(_)) => value.to_string(),
        (_, Err(_)) => format!("{value:#X}"),
    }
}

fn value(constant: &Constant) -> String {
    match constant.bit {
        Some(bit) => format!("{} << {bit}", literal(&constant.ty, &1)),
        None => literal(&constant.ty, &constant.value),
    }
}

fn value_layout(primitive: &Primitive) -> String {
    format!(
        "ValueLayout.JAVA_{}",
        carrier(primitive).to_ascii_uppercase()
    )
}

fn layout(ty: &Type) -> String {
    match ty {
        Type::Primitive { name } | Type::Enum { storage: name, .. } => value_layout(name),
        Type::Struct { name } => format!("{name}Layout.LAYOUT"),
        Type::Array { of, length } => format!(
            "MemoryLayout.sequenceLayout({length}, {})",
            value_layout(of)
        ),
        Type::Void | Type::Function { .. } | Type::Pointer { .. } => "ValueLayout.ADDRESS".into(),
    }
}

/// How a field that is one value is read and written.
struct Access {
    ty: &'static str,
    /// What turns the bits that were read into `ty`.
    widen: Option<&'static str>,
    /// The cast that turns `ty` back.
    narrow: String,
}

/// `None` for a field that is a region of its own: a struct or an array.
fn access(ty: &Type) -> Option<Access> {
    match ty {
        Type::Struct { .. } | Type::Array { .. } => None,
        Type::Primitive { name } | Type::Enum { storage: name, .. } => Some(Access {
            ty: number_type(name),
            widen: match name {
                Primitive::U8 => Some("Byte.toUnsignedInt"),
                Primitive::U16 => Some("Short.toUnsignedInt"),
                _ => None,
            },
            narrow: if number_type(name) == carrier(name) {
                String::new()
            } else {
                format!("({}) ", carrier(name))
            },
        }),
        _ => Some(Access {
            ty: "MemorySegment",
            widen: None,
            narrow: String::new(),
        }),
    }
}

/// The text of a template that is only a part of a line, or a few lines.
fn trimmed(template: impl Template) -> String {
    template.to_string().trim().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_package_name_is_folded_in_the_manifest() {
        let package = Package {
            model: &crate::spec::Inputs::default().load().unwrap(),
            name: ["tensors"; 30].join("."),
            visibility: "",
        };
        let manifest = package.manifest();
        assert!(manifest.lines().all(|line| line.len() <= 72));
        let entry = format!("\nAutomatic-Module-Name: {}\n", package.name);
        assert!(manifest.replace("\n ", "").contains(&entry));
    }
}
