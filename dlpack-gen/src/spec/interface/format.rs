//! The keys of an interface file. The doc lines become its JSON Schema.

use super::answers::{
    Answer, Array, CName, Count, Fails, Fallback, NoShape, Out, Owner, Strides, Symbol, Use,
};
use crate::base::document::{ArrayOr, Identifier, Spanned, scalar, table};

/// The format of new files. Unlike format 1, it has no defaults for what a function assumes of a
/// tensor argument.
pub(crate) const NEWEST_FORMAT: i64 = 2;

type Name = Spanned<Identifier>;
type Text = Spanned<String>;
type Flag = Option<Spanned<bool>>;

/// The value of the `format` key.
#[derive(Default)]
pub(crate) struct Format(pub(crate) i64);

scalar!(Format, "1 or 2", { "enum": [1, NEWEST_FORMAT] }, |value| {
    let number = <i64 as crate::base::document::Scalar>::from_value(value).ok();
    number.filter(|it| (1..=NEWEST_FORMAT).contains(it)).map(Self)
});

table! {
    /// The functions of a C library.
    InterfaceFile {
        /// The version of this file format. New files have 2.
        "format" => format: Spanned<Format>,
        /// The name of the library's file, without `lib` and the extension.
        "name" => name: Name,
        /// The version of its packages, such as `1.2.3`.
        "version" => version: Text,
        /// What the library is for.
        "doc" => doc: Option<Text>,
        /// The C name of the function that frees the strings that are `given` to the caller.
        "release_string" => release_string: Option<Spanned<CName>>,
        /// What holds for the whole library, unless an entry says otherwise.
        "conventions" => conventions: Option<ConventionsTable>,
        /// Closed sets of named `int` values.
        "enum" => enums: Vec<EnumTable>,
        /// Objects that live in the library. Each becomes a class.
        "handle" => handles: Vec<HandleTable>,
        /// Structs that are copied to and from the library. Each becomes a record.
        "struct" => structs: Vec<StructTable>,
        /// The types of functions that callers pass.
        "callback" => callbacks: Vec<CallbackTable>,
        /// The functions to wrap.
        "function" => functions: Vec<FunctionTable>,
    }
}

table! {
    /// What holds for the whole library, unless an entry says otherwise.
    ConventionsTable {
        /// The start of the library's C names, which `sync` drops. Defaults to the library's name.
        "prefix" => prefix: Option<Text>,
        /// The C names of the functions that `sync` leaves out.
        "skip" => skip: Vec<Spanned<CName>>,
        /// The `type` of the results that `fails` is about.
        "status" => status: Option<Text>,
        /// How each function that returns `status` fails.
        "fails" => fails: Option<Spanned<Fails>>,
        /// The function that gives an error's text, for each function that can give it its argument.
        "message" => message: Option<Spanned<Symbol>>,
        /// The name of each handle's `release`, with `{}` for the handle's C name without `_t`.
        "release" => release: Option<Text>,
        /// Keys for each argument that is a tensor.
        "tensors" => tensors: Option<DefaultsTable>,
        /// Keys for each argument that is a handle.
        "handles" => handles: Option<DefaultsTable>,
        /// Keys for each argument that is a string.
        "strings" => strings: Option<DefaultsTable>,
        /// Keys for each `*mut` pointer to a number, an enum or a pointer, where no other parameter is
        /// an integer or points to one.
        "out_pointers" => out_pointers: Option<DefaultsTable>,
    }
}

table! {
    /// Keys that a parameter gets unless it has its own.
    DefaultsTable {
        /// As a parameter's.
        "out" => out: Option<Spanned<Out>>,
        /// As a parameter's.
        "array" => array: Option<Spanned<Array>>,
        /// As a parameter's. A `DLTensor` is always lent.
        "ownership" => ownership: Option<Spanned<Owner>>,
        /// As a parameter's.
        "access" => access: Option<Spanned<Use>>,
        /// As a parameter's.
        "dtype" => dtype: Option<Text>,
        /// As a parameter's.
        "shape" => shape: Option<ArrayOr<Spanned<i64>, NoShape>>,
        /// As a parameter's.
        "device" => device: Option<Text>,
        /// As a parameter's.
        "contiguous" => contiguous: Option<Spanned<Strides>>,
        /// As a parameter's.
        "kept_by" => kept_by: Option<Text>,
    }
}

table! {
    /// A closed set of named `int` values.
    EnumTable {
        /// Its name in this file and in wrappers, such as `Channel`.
        "name" => name: Name,
        /// Its name in C. Defaults to `name`.
        "c_name" => c_name: Option<Spanned<CName>>,
        /// What it means.
        "doc" => doc: Option<Text>,
        /// Its values.
        "members" => members: Vec<MemberTable>,
    }
}

table! {
    /// A value of an enum.
    MemberTable {
        /// Its name in wrappers.
        "name" => name: Name,
        /// Its name in C. Defaults to `name`.
        "c_name" => c_name: Option<Spanned<CName>>,
        /// The number, which fits an `int32_t`.
        "value" => value: Spanned<i64>,
        /// What it means.
        "doc" => doc: Option<Text>,
    }
}

table! {
    /// An object in the library. Types spell it `*mut NAME` or `*const NAME`, and an `integer` `NAME`.
    HandleTable {
        /// Its name in this file and in wrappers, such as `Decoder`.
        "name" => name: Name,
        /// The C type that it points to, `void`, or a typedef of the handle. Defaults to `name`.
        "c_name" => c_name: Option<Spanned<CName>>,
        /// Its type if it is no pointer, such as `usize`.
        "integer" => integer: Option<Text>,
        /// The C name of the function that releases one, or `nothing`. An integer that it returns is
        /// ignored.
        "release" => release: Option<Spanned<Symbol>>,
        /// Whether that function takes the handle's address.
        "release_by_address" => release_by_address: Flag,
        /// The first or all fields of the struct that it points to. Each becomes a property.
        "fields" => fields: Vec<ValueTable>,
        /// Whether callers may set the fields that are no pointers. Defaults to false.
        "settable" => settable: Option<Spanned<Answer>>,
        /// What it is.
        "doc" => doc: Option<Text>,
    }
}

table! {
    /// A struct that is copied to and from the library.
    StructTable {
        /// Its name in this file and in wrappers, such as `Options`.
        "name" => name: Name,
        /// Its name in C. Defaults to `name`.
        "c_name" => c_name: Option<Spanned<CName>>,
        /// What it is.
        "doc" => doc: Option<Text>,
        /// All of its fields, in C's order.
        "fields" => fields: Vec<ValueTable>,
    }
}

table! {
    /// The type of a function that callers pass, and that the library calls only during that call.
    CallbackTable {
        /// Its name in this file, such as `Progress`.
        "name" => name: Name,
        /// The typedef of it in C, if there is one.
        "c_name" => c_name: Option<Spanned<CName>>,
        /// Its parameters, in C's order. All are lent.
        "parameters" => parameters: Vec<ValueTable>,
        /// The name of the parameter that gets the user data, which callers do not see.
        "context" => context: Option<Name>,
        /// Its result: a number, an enum or `*mut void`. Defaults to none.
        "returns" => returns: Option<ValueTable>,
        /// Its result if the caller's function throws. It should make the library stop.
        "on_error" => on_error: Option<Spanned<Fallback>>,
    }
}

table! {
    /// A C function. It is a method if its first parameter is a handle called `self`.
    FunctionTable {
        /// Its name in wrappers. One called `new` that returns a handle is a constructor.
        "name" => name: Name,
        /// Its name in C. Defaults to `name`.
        "c_name" => c_name: Option<Spanned<CName>>,
        /// What it does.
        "doc" => doc: Option<Text>,
        /// Its parameters, in C's order.
        "parameters" => parameters: Vec<ValueTable>,
        /// Its result in C. Defaults to none.
        "returns" => returns: Option<ValueTable>,
        /// The results that are errors. Defaults to `null` for a pointer that is not optional.
        "fails" => fails: Option<Spanned<Fails>>,
        /// The C name of a function here that gives an error's text, or `nothing`.
        "message" => message: Option<Spanned<Symbol>>,
    }
}

table! {
    /// A parameter, a result or a field. An out-pointer's keys describe what is stored through it.
    ValueTable {
        /// A parameter's or a field's name.
        "name" => name: Option<Name>,
        /// A field's name in C. Defaults to `name`.
        "c_name" => c_name: Option<Spanned<CName>>,
        /// What a field is.
        "doc" => doc: Option<Text>,
        /// The C type, such as `i32`, `*const c_char` or `*mut *mut DLManagedTensor`.
        "type" => ty: Text,
        /// Whether the function only stores through the pointer (true), only reads (false), or does
        /// `both`. Wrappers return what it stores.
        "out" => out: Option<Spanned<Out>>,
        /// The length of the array that it points to, or false for one value or one string. Format 2
        /// requires it of an out-pointer if another parameter is an integer.
        "array" => array: Option<Spanned<Array>>,
        /// What tells how much of an `out` array was filled: an out-pointer's name, or `return`.
        "used" => used: Option<Text>,
        /// For a callback, the name of the parameter that takes its user data.
        "context" => context: Option<Name>,
        /// Whether callers may set this field of a handle. Defaults to the handle's `settable`, and for
        /// a pointer to false.
        "settable" => settable: Option<Spanned<Answer>>,
        /// The C name of the function that releases this result, or `nothing`. Defaults to the handle's
        /// `release`, or to `release_string`.
        "release" => release: Option<Spanned<Symbol>>,
        /// Whether the pointer may be null, which wrappers show as their language's none.
        "optional" => optional: Flag,
        /// Whether the side that receives the pointer must release it (`given`) or not (`lent`).
        "ownership" => ownership: Option<Spanned<Owner>>,
        /// Whether the side that receives the tensor may write to its elements.
        "access" => access: Option<Spanned<Use>>,
        /// The tensor's dtype, such as `float32`, or `any`. Format 2 requires it of an argument.
        /// Otherwise it defaults to any.
        "dtype" => dtype: Option<Text>,
        /// The tensor's extents, with -1 for any extent, or `any`. Defaults to any shape.
        "shape" => shape: Option<ArrayOr<Spanned<i64>, NoShape>>,
        /// The tensor's type of device, such as `cpu` or `cuda`, or `any`. Format 2 requires it of
        /// an argument, where format 1 defaults to `cpu`. A result defaults to any.
        "device" => device: Option<Text>,
        /// True if the tensor's elements must lie side by side in C order, or `any`. Format 2
        /// requires it of an argument, where format 1 defaults to true. A result defaults to any.
        "contiguous" => contiguous: Option<Spanned<Strides>>,
        /// The other tensor parameters that may share memory with this one, though one is written.
        "may_overlap" => may_overlap: Vec<Name>,
        /// What still points to this lent argument after the call: the name of a handle parameter
        /// or an out-pointer, `return` for the C result, or `nothing`, which is the default.
        "kept_by" => kept_by: Option<Text>,
        /// Whether this returned handle or given tensor stays valid after the function's handle
        /// arguments are released. By default it holds them.
        "independent" => independent: Flag,
    }
}

/// An item's name in C, and where that stands.
pub(crate) fn c_name(name: &Name, c_name: Option<&Spanned<CName>>) -> Text {
    let (value, place) = c_name.map_or((&name.value.0, &name.place), |it| (&it.value.0, &it.place));
    Spanned {
        value: value.clone(),
        place: place.clone(),
    }
}

pub(crate) fn is_set(flag: &Flag) -> bool {
    flag.as_ref().is_some_and(|it| it.value)
}

impl ValueTable {
    pub(crate) fn name(&self) -> &str {
        (self.name.as_ref()).map_or(super::answers::RETURN, |it| &it.value.0)
    }

    /// One for each axis, and none unless it is an array.
    pub(crate) fn lengths(&self) -> &[Count] {
        match self.array.as_ref().map(|it| &it.value) {
            Some(Array::Lengths(lengths)) => lengths,
            Some(Array::Open | Array::No) | None => &[],
        }
    }

    /// Whether its `array` or its `used` has that name.
    pub(super) fn names_length(&self, name: &str) -> bool {
        self.lengths().contains(&Count::Named(name.into()))
            || self.used.iter().any(|it| it.value == name)
    }

    pub(super) fn is_out(&self) -> bool {
        self.out.as_ref().is_some_and(|it| it.value == Out::Yes)
    }
}

impl InterfaceFile {
    /// Each function that wrappers call to release something.
    pub(crate) fn releases(&self) -> impl Iterator<Item = &str> {
        let values = (self.functions.iter()).flat_map(|it| it.parameters.iter().chain(&it.returns));
        let handles = self.handles.iter().map(|it| &it.release);
        let symbols = handles.chain(values.map(|it| &it.release)).flatten();
        (symbols.filter_map(|it| it.value.name()))
            .chain(self.release_string.iter().map(|it| &*it.value.0))
    }
}
