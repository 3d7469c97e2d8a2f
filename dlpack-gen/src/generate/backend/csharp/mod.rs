//! C#: blittable structs and cdecl function pointers, in C# 9.

mod arrays;
mod callbacks;
mod cells;
mod contract;
mod converter;
mod docs;
mod handles;
mod items;
mod literal;
mod method;
mod names;
mod package;
mod parameters;
mod scope;
mod steps;
mod wrapper;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use askama::Template;

use super::block::{Block, Form};
use super::clash::{self, Item, escaped};
use super::comment::{Style, escape_markup, member_doc, open_enum_doc};
use super::packaging::{Job, Packed};
use super::{Backend, Language, Options, Reply, banner, render, with_constants};
use crate::base::error::Result;
use crate::base::text::joined;
use crate::model::interface::{Interface, Status};
use crate::model::{
    Cased, Constant, Dtypes, Fact, Field, Function, Model, Primitive, Struct, Type,
};
use crate::spec::config::Visibility;

pub(super) const LANGUAGE: Language = Language {
    name: "csharp",
    backend: &CSharp,
    extensions: &["cs"],
    render_region: |block| render(&Region { block }),
};

/// Hand-written files that go beside the ABI, by name.
const HELPERS: &[(&str, &str)] = helpers!(
    "csharp":
    "BorrowedOwner.cs",
    "DLDataType.cs",
    "DLDevice.cs",
    "ElementLayout.cs",
    "Guard.cs",
    "LentView.cs",
    "MemoryWatch.cs",
    "NativeArena.cs",
    "NativeCallback.cs",
    "NativeClosure.cs",
    "NativeElements.cs",
    "NativeEnum.cs",
    "NativeError.cs",
    "NativeFunction.cs",
    "NativeHandle.cs",
    "NativeHold.cs",
    "NativeLength.cs",
    "NativeLoan.cs",
    "NativeObject.cs",
    "NativeReader.Plain.cs",
    "NativeReader.cs",
    "NativeRequired.cs",
    "NativeResources.cs",
    "NativeRoom.cs",
    "NativeSlice.cs",
    "NativeTensor.cs",
    "NativeText.cs",
    "NativeTransfer.cs",
    "NativeUse.cs",
    "NativeWriter.Plain.cs",
    "NativeWriter.cs",
    "NetStandard.cs",
    "Portable.cs",
    "ReadOnlyTensorArgument.cs",
    "SpanGuard.cs",
    "Tensor.Elements.cs",
    "Tensor.Exchange.cs",
    "Tensor.Sources.cs",
    "Tensor.cs",
    "TensorAccess.cs",
    "TensorArgument.cs",
    "TensorAxes.cs",
    "TensorElement.cs",
    "TensorException.cs",
    "TensorExports.cs",
    "TensorLoan.cs",
    "TensorMemory.cs",
    "TensorMetadata.cs",
    "TensorOwner.cs",
    "TensorRegion.cs",
    "TensorShaping.cs",
    "TensorSource.cs",
    "TensorText.cs",
    "TensorView.cs",
    "USize.cs",
    "VectorArguments.cs",
);

const LINE_WIDTH: usize = 120;
const DOC_STYLE: Style = Style {
    width: LINE_WIDTH,
    escape: escape_markup,
    code: ("<c>", "</c>"),
    short: ("/// <summary>", "</summary>"),
    long: ("/// <summary>", "/// ", "/// </summary>"),
};

const KEYWORDS: &str = "abstract as base bool break byte case catch char checked class const \
    continue decimal default delegate do double else enum event explicit extern false finally fixed \
    float for foreach goto if implicit in int interface internal is lock long namespace new null \
    object operator out override params private protected public readonly ref return sbyte sealed \
    short sizeof stackalloc static string struct switch this throw true try typeof uint ulong \
    unchecked unsafe ushort using virtual void volatile while";
/// The names that the generated code uses or inherits.
const RESERVED: &str =
    "Equals GetHashCode GetType MemberwiseClone ReferenceEquals Scalars ToString";
/// The types without type parameters that the helpers declare or use, but for exceptions, and
/// their keywords that a type would override.
const HELPER_TYPES: &str = "Action AppContext AppDomain Array Assembly Attribute AttributeTargets \
    AttributeUsageAttribute BindingFlags BorrowedOwner Buffer CallConvCdecl CallingConvention \
    CharSet Complex Console CriticalFinalizerObject CultureInfo Delegate DllImportAttribute \
    DllImportSearchPath DoesNotReturnIfAttribute DynamicallyAccessedMemberTypes \
    DynamicallyAccessedMembersAttribute EditorBrowsableAttribute EditorBrowsableState \
    ElementLayout Encoding Enum Enumerable Environment EventArgs ExceptionDispatchInfo \
    FieldOffsetAttribute File FixedBufferAttribute FlagsAttribute FormattableString GC GCHandle \
    GCHandleType GCLatencyMode GCSettings Guard Half HashCode IConvertible IDisposable IEnumerable \
    IEnumerator IFormatProvider IFormattable IPinnable ITensorMemory ITuple ImmutableArray \
    InlineArrayAttribute Int128 IntPtr Interlocked LentView ManualResetEventSlim Marshal Math \
    MemoryHandle MemoryMarshal MemoryWatch MethodImplAttribute MethodImplOptions \
    MonoPInvokeCallbackAttribute NativeArena NativeCallback NativeClosure NativeConvention \
    NativeElements NativeEnum NativeError NativeFunction NativeHandle NativeHold NativeLength \
    NativeLibrary NativeLoan NativeMemory NativeObject NativeReader NativeRequired NativeResources \
    NativeRoom NativeSlice NativeStorage NativeTensor NativeText NativeTraits NativeTransfer \
    NativeUse NativeWriter NotNullAttribute NotNullIfNotNullAttribute NumberStyles OSPlatform \
    OperatingSystem Path Portable ReadOnlyStructsArgument ReadOnlyTensorArgument \
    RuntimeInformation SpanGuard SpinWait Stopwatch StringComparison StructsArgument Tensor \
    TensorAccess TensorArgument TensorAxes TensorElement TensorErrorKind TensorExports TensorHold \
    TensorLending TensorLoan TensorMetadata TensorOwner TensorRegion TensorShaping TensorSource \
    TensorText Thread Type USize UTF8Encoding UnconditionalSuppressMessageAttribute \
    UnmanagedCallersOnlyAttribute UnmanagedFunctionPointerAttribute Unsafe Vector2 Vector3 Vector4 \
    Volatile nameof nint unmanaged";
/// What the helpers add to the struct of element types.
const HELPER_DTYPE_MEMBERS: &str = "Alignment Of Parse TensorElement TryParse TryParseNumber \
    Width";

struct CSharp;

#[derive(Template)]
#[template(path = "csharp/Abi.cs.j2", escape = "none")]
struct Abi<'a> {
    model: &'a Model,
    namespace: &'a str,
    visibility: &'a str,
    functions: HashMap<&'a str, &'a Function>,
    has_helpers: bool,
    /// How the namespace `System` is written.
    system: &'a str,
}

#[derive(Template)]
#[template(path = "csharp/Project.csproj.j2", escape = "none")]
struct Project<'a> {
    model: &'a Model,
    namespace: &'a str,
}

#[derive(Template)]
#[template(path = "csharp/Region.cs.j2", escape = "none")]
struct Region<'a> {
    block: &'a Block,
}

/// The helper that has the numbers of `dlpack-convention`.
#[derive(Template)]
#[template(path = "csharp/TensorErrorKind.cs.j2", escape = "none")]
struct ErrorKinds {
    kinds: Vec<Status>,
    /// The status that is no kind, because .NET has an exception of its own for it.
    released: i32,
}

impl ErrorKinds {
    fn new() -> Self {
        let released = dlpack_convention::Status::Released as i32;
        let mut kinds = Status::all();
        kinds.retain(|it| it.value != released);
        Self { kinds, released }
    }
}

impl Backend for CSharp {
    fn generate(&self, model: &Model, options: &Options) -> Result<Reply> {
        options.allow_only("csharp", &["namespace", "visibility"])?;
        let model = &*without_clashes(model, options.helpers);
        let namespace = &helper_namespace(model, options)?;
        let visibility = visibility(options);
        let functions = model
            .functions
            .iter()
            .map(|it| (it.name.as_str(), it))
            .collect();
        let mut reply = Reply::default();
        let abi = Abi {
            model,
            namespace,
            visibility,
            functions,
            has_helpers: options.helpers,
            system: system(model, namespace),
        };
        reply.add(format!("{}Abi.cs", model.title), render(&abi)?);
        let error_kinds = render(&ErrorKinds::new())?;
        let generated = [("TensorErrorKind.cs", error_kinds.as_str())];
        for (file, text) in HELPERS.iter().chain(&generated).filter(|_| options.helpers) {
            let text = in_namespace(&with_constants(text, model, pascal), namespace)
                .replace("\npublic ", &format!("\n{visibility} "));
            reply.add(*file, format!("// {}\n\n{text}", banner(model)));
        }
        if options.build_files {
            reply.add(
                format!("{namespace}.csproj"),
                render(&Project { model, namespace })?,
            );
        }
        Ok(reply)
    }

    fn wrap(
        &self,
        model: &Model,
        interface: &Interface,
        options: &Options,
    ) -> Result<Option<Reply>> {
        let mut reply = self.generate(model, options)?;
        wrapper::add(&mut reply, model, interface, options)?;
        Ok(Some(reply))
    }

    fn wraps_plain(&self) -> bool {
        true
    }

    fn pack(&self, job: &Job<'_>) -> Result<Option<Packed>> {
        package::pack(job).map(Some)
    }
}

fn helper_namespace(model: &Model, options: &Options) -> Result<String> {
    let escape_part: fn(&str) -> String = match options.helpers {
        true => namespace_part,
        false => |part| escaped(&name(part), "nuint"),
    };
    options.namespace_or(&model.title, escape_part)
}

/// These are keywords only while nothing in scope has their name.
fn namespace_part(part: &str) -> String {
    escaped(&name(part), "nameof nint nuint")
}

fn visibility(options: &Options) -> &'static str {
    match options.visibility {
        Visibility::Public => "public",
        Visibility::Internal => "internal",
    }
}

/// The spec's version, and a number to raise when a release changes the helpers. A program whose
/// packages each carry them gets the copy with the highest version.
fn package_version(model: &Model) -> String {
    format!("{}.3", model.version)
}

fn without_clashes(model: &Model, has_helpers: bool) -> Cow<'_, Model> {
    let mut classes = HashSet::from([format!("{}Constants", model.title)]);
    classes.extend(model.enums.iter().map(|it| format!("{}Info", it.name)));
    let types = [
        (true, "nuint var"),
        (
            !model.structs.is_empty(),
            "LayoutKind StructLayoutAttribute",
        ),
        (has_helpers, HELPER_TYPES),
    ];
    // Inside an enum's `Info` class, these would hide the enum.
    let mut hidden = HashSet::from([
        "All",
        "Bound",
        "Finalize",
        "FromName",
        "FromShortName",
        "Name",
        "ShortName",
        "name",
    ]);
    for item in &model.enums {
        let is_predicate = |fact: &Fact| item.name.strip_prefix("Is") == Some(&fact.cased.pascal);
        hidden.extend(
            item.facts
                .iter()
                .any(is_predicate)
                .then_some(item.name.as_str()),
        );
    }
    clash::avoiding(model, |item, name| {
        let is_exception =
            has_helpers && name.ends_with("Exception") && clash::is_in_helpers(name, HELPERS);
        let is_taken = is_exception || classes.contains(name) || clash::is_used(name, &types);
        (item.is_type() && is_taken) || (item == Item::Enum && hidden.contains(name))
    })
}

/// It needs `global::` where the output has something else of that name.
fn system(model: &Model, namespace: &str) -> &'static str {
    let scalars = model.dtypes.iter().flat_map(|it| &it.scalars);
    let mut names = (model.enums.iter().map(|it| it.name.as_str()))
        .chain(model.structs.iter().map(|it| it.name.as_str()))
        .chain(scalars.map(|it| it.cased.pascal.as_str()))
        .chain(namespace.split('.'));
    if names.any(|name| name == "System") {
        "global::System"
    } else {
        "System"
    }
}

/// A helper in a namespace. Its `using` lines go inside, where no outer namespace, such as
/// `Acme.Math`, hides what they import.
fn in_namespace(text: &str, namespace: &str) -> String {
    let (head, body) = text
        .split_once("\nnamespace DLPack;\n")
        .unwrap_or(("", text));
    let (pragmas, usings) = head.split_at(head.find("\nusing ").unwrap_or(head.len()));
    let usings = usings.replace(" System", " global::System");
    format!("{pragmas}\nnamespace {namespace};\n{usings}{body}")
}

impl Abi<'_> {
    fn constant_name(&self, constant: &Constant) -> String {
        escaped(
            &pascal(&constant.cased),
            &format!("{}Constants", self.model.title),
        )
    }

    /// A property of the struct of element types. .NET spells its unsigned types `UInt8`.
    fn scalar_name(&self, dtypes: &Dtypes, cased: &Cased) -> String {
        let is_unsigned = |bits: &&str| bits.parse::<u8>().is_ok();
        if let Some(bits) = cased.snake.strip_prefix("uint").filter(is_unsigned) {
            return format!("UInt{bits}");
        }
        let helpers = if self.has_helpers {
            HELPER_DTYPE_MEMBERS
        } else {
            ""
        };
        let taken = format!(
            "Bits Code Lanes LayoutKind {} {} {helpers}",
            dtypes.struct_name, dtypes.enum_name
        );
        escaped(&pascal(cased), &taken)
    }

    fn spell(&self, ty: &Type) -> String {
        match ty {
            Type::Void => "void".into(),
            Type::Primitive { name } | Type::Array { of: name, .. } => primitive(name).into(),
            Type::Enum { name: text, .. } | Type::Struct { name: text } => type_name(text),
            Type::Pointer { to, .. } => format!("{}*", self.spell(to)),
            Type::Function { name, .. } => {
                let function = self.functions[name.as_str()];
                let types = function
                    .parameters
                    .iter()
                    .map(|each| &each.ty)
                    .chain([&function.returns]);
                format!(
                    "delegate* unmanaged[Cdecl]<{}>",
                    joined(types.map(|ty| self.spell(ty)), ", ")
                )
            }
        }
    }

    fn declare(&self, item: &Struct, field: &Field) -> String {
        let (ty, name) = (self.spell(&field.ty), field_name(item, field));
        match field.ty {
            Type::Array { length, .. } => format!("fixed {ty} {name}[{length}]"),
            _ => format!("{ty} {name}"),
        }
    }

    /// Whether it is a function pointer in a struct that the helpers use, and so has to load on Mono.
    fn is_function_for_helpers(&self, item: &Struct, field: &Field) -> bool {
        self.has_helpers
            && matches!(field.ty, Type::Function { .. })
            && clash::is_in_helpers(&item.name, HELPERS)
    }

    /// A function pointer has no name in C#, so its field's doc also says what it does.
    fn field_doc(&self, field: &Field) -> String {
        match &field.ty {
            Type::Function { name, .. } => {
                format!("{}\n{}", field.doc, self.functions[name.as_str()].doc)
            }
            _ => field.doc.clone(),
        }
    }
}

fn doc(text: &str, indent: usize) -> String {
    DOC_STYLE.comment(text, indent)
}

fn name(text: &str) -> String {
    escaped(&escaped(text, KEYWORDS), RESERVED)
}

/// C# keeps type names of lower-case letters for future keywords, unless they start with `@`.
fn type_name(text: &str) -> String {
    let name = name(text);
    let at = if name.bytes().all(|it| it.is_ascii_lowercase()) {
        "@"
    } else {
        ""
    };
    format!("{at}{name}")
}

fn pascal(cased: &Cased) -> String {
    name(&cased.pascal)
}

fn camel(cased: &Cased) -> String {
    name(&cased.camel)
}

/// A member cannot have its type's name.
fn field_name(item: &Struct, field: &Field) -> String {
    escaped(&pascal(&field.cased), &name(&item.name))
}

/// The enum that a struct's attribute names, which a field of its name would hide.
fn layout_kind(item: &Struct) -> &'static str {
    match item.fields.iter().any(|it| it.cased.pascal == "LayoutKind") {
        true => "global::System.Runtime.InteropServices.LayoutKind",
        false => "LayoutKind",
    }
}

/// Whether a struct gets a constructor and equality. A fixed buffer can be neither passed nor compared.
fn is_value(item: &Struct) -> bool {
    let is_number = |field: &Field| matches!(field.ty, Type::Primitive { .. } | Type::Enum { .. });
    item.plain && item.fields.iter().all(is_number)
}

fn primitive(primitive: &Primitive) -> &'static str {
    match primitive {
        Primitive::I8 => "sbyte",
        Primitive::U8 | Primitive::CChar => "byte",
        Primitive::I16 => "short",
        Primitive::U16 => "ushort",
        Primitive::I32 | Primitive::CInt => "int",
        Primitive::U32 => "uint",
        Primitive::I64 => "long",
        Primitive::U64 => "ulong",
        Primitive::F32 => "float",
        Primitive::F64 => "double",
        Primitive::Usize => "nuint",
    }
}

fn value(constant: &Constant) -> String {
    match constant.bit {
        Some(bit) if constant.ty == Primitive::U64 => format!("1UL << {bit}"),
        _ => constant.value.to_string(),
    }
}
