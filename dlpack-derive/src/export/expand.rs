//! Writes each item's C functions and description. The checks and their proofs are the runtime's.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Path;

use super::lifetimes::{check_parameter, check_result};
use super::model::{Exported, Function, Named};
use crate::field_refs::local;

pub(super) fn item(krate: &Path, item: &Exported<'_>) -> TokenStream {
    let scope = |named: &Named<'_>, items: TokenStream| {
        let conditions = &named.conditions;
        quote! {
            #conditions
            #[allow(deprecated)]
            const _: () = {
                use #krate::__private::ffi as __ffi;
                #items
            };
        }
    };
    match item {
        Exported::Functions(functions) => functions
            .iter()
            .map(|it| scope(&it.named, function(krate, it)))
            .collect(),
        Exported::Struct(named) => scope(named, class(krate, named)),
        Exported::Enum(named, variants) => scope(named, enumeration(krate, named, variants)),
    }
}

/// What follows the prefix in each of an item's symbols: the crate's name, an underscore and `name`.
fn stem(name: &str) -> TokenStream {
    quote!(::core::concat!(::core::env!("CARGO_CRATE_NAME"), "_", #name))
}

/// An item's symbol of that `kind`.
fn symbol(kind: TokenStream, stem: &TokenStream) -> TokenStream {
    quote!(::core::concat!(__ffi::symbol_prefix!(#kind), #stem))
}

/// Lets the library's lookup find `__dlpack_entry`.
///
/// The function that is exported as `symbol` only forwards to that one, which is never inlined. So
/// the optimiser cannot merge the two, and give the lookup a symbol that another library replaces.
fn register(symbol: &TokenStream, checksum: TokenStream, from_slots: TokenStream) -> TokenStream {
    quote! {
        __ffi::submit! {
            __ffi::Entry {
                symbol: #symbol,
                checksum: #checksum,
                address: || __dlpack_entry as *const ::core::ffi::c_void,
                from_slots: ::core::option::Option::#from_slots,
            }
        }
    }
}

/// `<Type as Trait>`, in a form that adds no error of its own once the constant `check` has failed.
fn as_trait(ty: &TokenStream, name: TokenStream, check: &Ident) -> TokenStream {
    quote!(<<#ty as __ffi::After<#check>>::Same as #name>)
}

fn function(krate: &Path, function: &Function<'_>) -> TokenStream {
    let Function {
        named: Named {
            ident, name, docs, ..
        },
        owner,
        parameters,
        result,
        ..
    } = function;
    let (stem, path, alias, owner) = match owner {
        Some((ty, spelled)) => (
            stem(&format!("{spelled}_{name}")),
            quote!(<#ty>::#ident),
            quote! {
                type __DlpackSelf =
                    <#ty as __ffi::After<{ !<#ty as __ffi::Class>::NAME.is_empty() }>>::Same;
            },
            quote!(__ffi::Json::Text(<__DlpackSelf as __ffi::Class>::NAME)),
        ),
        None => (
            stem(name),
            quote!(#ident),
            quote!(),
            quote!(__ffi::Json::Null),
        ),
    };
    let names: Vec<_> = parameters.iter().map(|it| &it.name).collect();
    let conditions: Vec<_> = parameters.iter().map(|it| &it.conditions).collect();
    let (checks, traits): (Vec<_>, Vec<_>) = (parameters.iter().enumerate())
        .map(|(index, it)| {
            let check = format_ident!("__DLPACK_PARAMETER_{index}");
            (
                check_parameter(&check, it),
                as_trait(&it.ty, quote!(__ffi::Argument), &check),
            )
        })
        .unzip();
    let locals: Vec<_> = (0..parameters.len())
        .map(|index| local(&format!("__argument{index}"), Span::call_site()))
        .collect();
    let values: Vec<_> = (0..parameters.len())
        .map(|index| local(&format!("__value{index}"), Span::call_site()))
        .collect();
    let result_constant = format_ident!("__DLPACK_RESULT");
    let result_check = check_result(&result_constant, function);
    let returned = as_trait(result, quote!(__ffi::Returned), &result_constant);
    let signature = quote! {
        (
            #(#conditions #locals: #traits::Raw,)*
            __out: *mut ::core::ffi::c_void,
            __error: *mut ::core::ffi::c_void,
        ) -> ::core::ffi::c_int
    };
    let checksum_symbol = symbol(quote!(checksum), &stem);
    let symbol = symbol(quote!(function), &stem);
    let registration = register(
        &symbol,
        quote!(__DLPACK_ITEM.checksum()),
        quote!(Some(__dlpack_from_slots)),
    );
    // The user's function is called outside any `unsafe`, so it gets no licence from here.
    quote! {
        #alias
        #(#checks)*
        #result_check
        #registration

        #[unsafe(export_name = #checksum_symbol)]
        static __DLPACK_CHECKSUM: ::core::primitive::u32 = __DLPACK_ITEM.checksum();

        #[unsafe(export_name = #symbol)]
        extern "C" fn __dlpack_exported #signature {
            __dlpack_entry(#(#conditions #locals,)* __out, __error)
        }

        #[allow(unused_mut)]
        unsafe fn __dlpack_from_slots(
            mut __slots: *const __ffi::Slot,
            __out: *mut ::core::ffi::c_void,
            __error: *mut ::core::ffi::c_void,
        ) -> ::core::ffi::c_int {
            #(#conditions let #locals = unsafe { __ffi::next_slot(&mut __slots) };)*
            __dlpack_entry(#(#conditions #locals,)* __out, __error)
        }

        #[inline(never)]
        extern "C" fn __dlpack_entry #signature {
            let __body = || {
                // All are received before any is refused, so that each given tensor is released.
                #(#conditions let #locals = unsafe { #traits::receive(#locals) };)*
                #(#conditions let mut #locals = #locals.map_err(|__it| __it.of_argument(#names))?;)*
                let __guard = __ffi::acquire([#(#conditions (#names, #traits::borrow(&#locals))),*])?;
                #(#conditions let #values = unsafe { #traits::lend(&mut #locals) }
                    .map_err(|__it| __it.of_argument(#names))?;)*
                let __result = #path(#(#conditions #values),*);
                if let ::core::option::Option::Some(__failure) = {
                    #[allow(unused_imports)]
                    use __ffi::{BoxedError as _, DirectError as _, NoCauses as _};
                    (&&&__ffi::Inspect(&__result)).failure()
                } {
                    return ::core::result::Result::Err(__failure.after_dropping(__result));
                }
                let __prepared = #returned::prepare(__result)?;
                ::core::mem::drop(__guard);
                #(#conditions #traits::finish(#locals)?;)*
                ::core::result::Result::Ok(__prepared)
            };
            unsafe { __ffi::call(__out, __error, __body) }
        }

        #krate::__describe! {
            #stem, "function";
            "name": __ffi::Json::Text(#name),
            "owner": #owner,
            "doc": __ffi::Json::Doc(&[#(#docs),*]),
            "parameters": __ffi::Json::List(&[#(
                #conditions
                __ffi::Json::Map(&[("name", __ffi::Json::Text(#names)), ("type", #traits::TYPE)])
            ),*]),
            "returns": #returned::TYPE,
        }
    }
}

fn class(krate: &Path, named: &Named<'_>) -> TokenStream {
    let Named {
        ident, name, docs, ..
    } = named;
    let stem = stem(name);
    let symbol = symbol(quote!(close), &stem);
    let registration = register(&symbol, quote!(0), quote!(None));
    quote! {
        impl __ffi::Class for #ident {
            const NAME: &'static ::core::primitive::str = #name;
        }

        unsafe impl __ffi::Returned for #ident {
            const TYPE: __ffi::Json = __ffi::Json::Map(&__ffi::NewObject::describe(#name));
            type Prepared = __ffi::NewObject;

            fn prepare(self) -> ::core::result::Result<__ffi::NewObject, __ffi::Failure> {
                ::core::result::Result::Ok(__ffi::NewObject::new::<#ident>(self))
            }
        }

        #registration

        #[unsafe(export_name = #symbol)]
        extern "C" fn __dlpack_exported(__handle: __ffi::Handle) {
            __dlpack_entry(__handle);
        }

        #[inline(never)]
        extern "C" fn __dlpack_entry(__handle: __ffi::Handle) {
            __ffi::free_object(__handle);
        }

        #krate::__describe! {
            #stem, "class";
            "name": __ffi::Json::Text(#name),
            "doc": __ffi::Json::Doc(&[#(#docs),*]),
        }
    }
}

fn enumeration(krate: &Path, named: &Named<'_>, variants: &[Named<'_>]) -> TokenStream {
    let Named {
        ident, name, docs, ..
    } = named;
    let stem = stem(name);
    let (mut members, mut checks, mut arms) = (quote!(), quote!(), quote!());
    for variant in variants {
        let Named {
            ident: variant,
            name,
            docs,
            conditions,
        } = variant;
        let value = quote!((#ident::#variant as ::core::primitive::i128));
        members.extend(quote! {
            #conditions
            __ffi::Json::Map(&[
                ("name", __ffi::Json::Text(#name)),
                ("doc", __ffi::Json::Doc(&[#(#docs),*])),
                ("value", __ffi::Json::Number(#value)),
            ]),
        });
        let place = Span::call_site().located_at(variant.span());
        checks.extend(quote_spanned! {place=>
            #conditions
            const _: () = ::core::assert!(
                #value as ::core::primitive::i32 as ::core::primitive::i128 == #value,
                "the value of an exported variant must fit `i32`",
            );
        });
        arms.extend(quote! {
            #conditions
            _ if #value == __raw as ::core::primitive::i128 => ::core::result::Result::Ok(Self::#variant),
        });
    }
    quote! {
        #checks
        const __DLPACK_MEMBERS: __ffi::Json = __ffi::Json::List(&[#members]);

        unsafe impl __ffi::Scalar for #ident {
            // A function's checksum covers the values of its enums.
            const TYPE: __ffi::Json = __ffi::Json::Map(&[
                ("kind", __ffi::Json::Text("enum")),
                ("name", __ffi::Json::Text(#name)),
                ("members", __ffi::Json::Hidden(&__DLPACK_MEMBERS)),
            ]);
            type Raw = ::core::primitive::i32;

            fn from_raw(__raw: ::core::primitive::i32) -> ::core::result::Result<Self, __ffi::Failure> {
                match __raw {
                    #arms
                    _ => ::core::result::Result::Err(__ffi::Failure::unknown_variant(#name, __raw)),
                }
            }

            fn into_raw(self) -> ::core::primitive::i32 {
                self as ::core::primitive::i32
            }
        }

        #krate::__scalar!(#ident);
        #krate::__describe! {
            #stem, "enum";
            "name": __ffi::Json::Text(#name),
            "doc": __ffi::Json::Doc(&[#(#docs),*]),
            "members": __DLPACK_MEMBERS,
        }
    }
}
