//! The methods of one function: the one that calls it, and overloads that only make views.

use askama::Template;

use super::call::Call;
use super::holds;
use super::javadoc::javadoc;
use super::names::{self, Names, highest};
use super::result::Part;
use super::syntax::Code;
use crate::base::error::Result;
use crate::generate::backend::render;
use crate::model::interface::{
    Access, Argument, Callable, CallableKind, Dtype, Scalar, TensorType, Value,
};

/// How an overload takes the tensors whose dtype is known and whose shape follows from their size.
/// It takes them all alike, so a function has four methods at most.
#[derive(Clone, Copy)]
enum Form {
    Any,
    Array,
    Buffer,
    Segment,
}

#[derive(Template)]
#[template(path = "java/wrapper/Method.java.j2", escape = "none")]
pub(super) struct Method<'a> {
    names: &'a Names<'a>,
    function: &'a Callable,
    /// The class's, for a constructor.
    name: String,
    call: Call<'a>,
    result: Option<Part<'a>>,
}

/// The function's methods and records. `class` is None for a function of the library itself.
pub(super) fn members(
    names: &Names<'_>,
    class: Option<&str>,
    function: &Callable,
) -> Result<Vec<String>> {
    let method = Method {
        names,
        function,
        name: match (class, function.kind) {
            (Some(class), CallableKind::Constructor) => class.into(),
            _ => names::method(function, class.is_some()),
        },
        call: Call { names, function },
        result: Part::whole(names, function),
    };
    let mut members = vec![render(&method)?.trim_end().into()];
    let forms = [Form::Array, Form::Buffer, Form::Segment];
    members.extend(forms.into_iter().filter_map(|form| method.overload(form)));
    if let Some(result) = &method.result {
        members.extend(result.records(&method.name)?);
    }
    Ok(members)
}

impl Method<'_> {
    fn is_constructor(&self) -> bool {
        self.function.kind == CallableKind::Constructor
    }

    /// The doc and the signature, up to the opening brace.
    fn start(&self, form: Form) -> String {
        let (function, name) = (self.function, &self.name);
        let returns = self.result.as_ref().map_or("void".into(), Part::java_type);
        let head = match function.kind {
            CallableKind::Constructor => format!("public {name}"),
            CallableKind::Method => format!("public {returns} {name}"),
            CallableKind::Function => format!("public static {returns} {name}"),
        };
        let declared = (function.arguments().iter()).map(|it| {
            let ty = form.java_type(&it.ty);
            let ty = ty.unwrap_or_else(|| self.argument_type(&it.ty));
            format!("{ty} {}", names::parameter(&it.cased))
        });
        let mut tags = Vec::from_iter(function.arguments().iter().map(|it| {
            let tag = format!("@param {}", names::parameter(&it.cased));
            (tag, describe(&it.ty, form))
        }));
        let result = self.result.iter().filter(|_| !self.is_constructor());
        tags.extend(result.map(|it| ("@return".into(), it.describe())));
        let fallback = format!("Calls `{}`.", function.c.symbol);
        let doc = javadoc(&function.doc, &fallback, &tags, 2);
        let annotation = match names::is_to_string(function) {
            true => "  @Override\n",
            false => "",
        };
        let signature = Code::call(head, declared).lines(2, " {");
        format!("{doc}\n{annotation}{signature}")
    }

    fn argument_type(&self, ty: &Value) -> String {
        match (ty.required(), ty) {
            (Value::Scalar { name }, Value::Optional { .. }) => names::boxed(*name),
            (Value::Scalar { name }, _) => names::primitive(*name).into(),
            (Value::Enum { name } | Value::Handle { name, .. }, _) => {
                self.names.of_type(name).into()
            }
            (Value::Text, _) => "String".into(),
            _ => "TensorLike".into(),
        }
    }

    /// None if it would be the same as the first method.
    fn overload(&self, form: Form) -> Option<String> {
        let arguments = self.function.arguments();
        arguments.iter().find_map(|it| form.java_type(&it.ty))?;
        if matches!(form, Form::Array) && self.keeps_written_tensor() {
            return None;
        }
        let passed = arguments.iter().map(|Argument { name, cased, ty }| {
            let variable = names::parameter(cased);
            let Some((dtype, shape)) = form.java_type(ty).and(inferable(ty)) else {
                return Code::from(variable);
            };
            let extents = shape.iter().map(|extent| match *extent {
                None => "-1".into(),
                Some(extent) if extent > i32::MAX as u64 => format!("{extent}L"),
                Some(extent) => extent.to_string(),
            });
            let start = [format!("\"{name}\""), variable, self.names.dtype(dtype)];
            Code::call("NativeArguments.view", start.into_iter().chain(extents))
        });
        let head = match &self.result {
            _ if self.is_constructor() => "this".into(),
            Some(_) => format!("return {}", self.name),
            None => self.name.clone(),
        };
        let body = Code::call(head, passed).lines(4, ";");
        Some(format!("{}\n{body}\n  }}", self.start(form)))
    }

    /// An array is always refused for such a parameter, because the library would write to a copy.
    fn keeps_written_tensor(&self) -> bool {
        let is_written = |ty: &Value| matches!(ty, Value::Tensor(it) if it.access == Access::Write);
        let mut parameters = self.function.parameters.iter().enumerate();
        parameters.any(|(index, it)| is_written(&it.ty) && holds::involves(self.function, index))
    }

    fn ending(&self) -> Option<String> {
        let result = self.result.as_ref()?;
        let statement = match result.handle().filter(|_| self.is_constructor()) {
            Some(handle) => handle.after("this.handle = "),
            None => result.read().after("return "),
        };
        Some(statement.lines(6, ";"))
    }
}

impl Form {
    /// None for a parameter that is as in the first method.
    fn java_type(self, ty: &Value) -> Option<String> {
        let (dtype, _) = inferable(ty)?;
        match self {
            Self::Any => None,
            Self::Array => array_element(dtype).map(|element| format!("{element}[]")),
            Self::Buffer => Some("Buffer".into()),
            Self::Segment => Some("MemorySegment".into()),
        }
    }
}

/// The dtype and the extents of a tensor that flat memory can stand for. An optional one is left
/// out, because overloads would make a null argument ambiguous.
fn inferable(ty: &Value) -> Option<(&Dtype, &[Option<u64>])> {
    let Value::Tensor(TensorType { dtype, shape, .. }) = ty else {
        return None;
    };
    let shape = shape.as_deref().unwrap_or(&[None]);
    let open = shape.iter().filter(|extent| extent.is_none()).count();
    (open <= 1 && !shape.is_empty()).then_some((dtype.as_ref()?, shape))
}

fn array_element(dtype: &Dtype) -> Option<&'static str> {
    Some(match &*dtype.name {
        "bool" => "boolean",
        "int8" | "uint8" => "byte",
        "int16" | "uint16" | "float16" | "bfloat16" => "short",
        "int32" | "uint32" => "int",
        "int64" | "uint64" => "long",
        "float32" | "complex64" => "float",
        "float64" | "complex128" => "double",
        _ => return None,
    })
}

/// For a tag.
fn describe(ty: &Value, form: Form) -> String {
    match ty {
        Value::Optional { of } => format!("null, or {}", describe(of, Form::Any)),
        Value::Scalar { name: Scalar::Bool } => "true or false".into(),
        Value::Scalar { name: Scalar::U64 } => "the bits of an unsigned number".into(),
        Value::Scalar {
            name: Scalar::Usize,
        } => "0 or more".into(),
        Value::Scalar { name } => highest(*name).map_or("a number".into(), |highest| {
            format!("from 0 to {}", highest.trim_end_matches('L'))
        }),
        Value::Text => "text without U+0000".into(),
        Value::Enum { .. } => "a constant".into(),
        Value::Handle {
            access: Access::Write,
            ..
        } => "an open object, which may be changed".into(),
        Value::Handle { .. } | Value::Tuple { .. } => "an open object".into(),
        Value::Tensor(tensor) => {
            let mut shown = tensor.clone();
            let mut ending = "";
            if tensor.access == Access::Own {
                shown.access = Access::Read;
                ending = ", which the library may keep: a `Tensor` is shared, and a view is copied";
            }
            let source = match form {
                _ if form.java_type(ty).is_none() => "",
                Form::Buffer => "what remains in it is ",
                _ => "its elements are ",
            };
            let sentence = shown.to_string().replacen('A', "a", 1);
            format!("{source}{}{ending}", sentence.trim_end_matches('.'))
        }
    }
}
