//! Writes a function's C entry point and its description. The checks and their proofs are the runtime's.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::Path;

use super::checks::{self, checked, parameter_check, types_of_parameter};
use super::constant::default;
use super::function::{Callee, Function, Instance, Owner};
use super::options::Flavour;
use super::symbols::{register, scope, stem, symbol};
use crate::field_refs::local;

/// A function, and the names that all that is written for it shares.
struct Entry<'a> {
    krate: &'a Path,
    function: &'a Function,
    /// Each of the next three has one item for each parameter.
    conditions: Vec<&'a TokenStream>,
    names: Vec<&'a str>,
    locals: Vec<Ident>,
    result_check: Ident,
}

fn locals(stem: &str, count: usize) -> Vec<Ident> {
    Vec::from_iter((0..count).map(|index| local(&format!("{stem}{index}"), Span::call_site())))
}

pub(super) fn expand(krate: &Path, function: &Function) -> TokenStream {
    let Function {
        named, parameters, ..
    } = function;
    let entry = Entry {
        krate,
        function,
        conditions: parameters.iter().map(|it| &it.conditions).collect(),
        names: parameters.iter().map(|it| it.name.as_str()).collect(),
        locals: locals("__argument", parameters.len()),
        result_check: format_ident!("__DLPACK_RESULT"),
    };
    let name = &named.name;
    // No method's name starts with a digit, so ours cannot clash with one.
    let stem = stem(&match (&function.owner, &function.callee) {
        (None, _) => name.clone(),
        (Some(owner), Callee::Function(_)) => format!("{}_{name}", owner.name),
        (Some(owner), Callee::Field(_)) => format!("{}_0_{name}", owner.name),
        (Some(owner), Callee::Display) => format!("{}_0", owner.name),
    });
    let alias = function.owner.as_ref().map(|Owner { ty, class, .. }| {
        quote! {
            const __DLPACK_CLASS: &::core::primitive::str = #class;
            type __DlpackSelf = <#ty as __ffi::After<{ !__DLPACK_CLASS.is_empty() }>>::Same;
        }
    });
    let items = [
        checks::constants(function),
        entry.functions(&stem),
        entry.description(&stem),
    ];
    scope(krate, &named.conditions, quote!(#alias #(#items)*))
}

impl Entry<'_> {
    /// `<Type as Argument>` for each parameter.
    fn arguments(&self, instance: &Instance) -> Vec<TokenStream> {
        let parameters = self.function.parameters.iter().enumerate();
        let types =
            parameters.map(|(at, it)| checked(&it.received_as(instance), &parameter_check(at)));
        types.map(|ty| quote!(<#ty as __ffi::Argument>)).collect()
    }

    fn throws(&self, instance: &Instance) -> TokenStream {
        checks::throws(
            &instance.substitute(&self.function.result),
            &self.result_check,
        )
    }

    fn functions(&self, stem: &TokenStream) -> TokenStream {
        let Self {
            conditions, locals, ..
        } = self;
        let arguments = self.arguments(&self.function.instances[0]);
        let signature = quote! {
            (
                #(#conditions #locals: <#arguments::Raw as __ffi::Passed>::Parameter,)*
                __out: *mut ::core::ffi::c_void,
                __error: *mut ::core::ffi::c_void,
            ) -> ::core::ffi::c_int
        };
        let (checksum_symbol, symbol) = (
            symbol(quote!(checksum), stem),
            symbol(quote!(function), stem),
        );
        let registration = register(
            &symbol,
            quote!(__DLPACK_ITEM.checksum()),
            quote!(Some(__dlpack_from_slots)),
        );
        let body = self.dispatch();
        quote! {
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
            #[allow(unused_mut)]
            extern "C" fn __dlpack_entry #signature {
                #body
            }
        }
    }

    /// Runs the one instance, or else the one that the tensors' dtypes choose.
    fn dispatch(&self) -> TokenStream {
        let Self {
            conditions, locals, ..
        } = self;
        let instances = &self.function.instances;
        let call = |instance: &Instance, explain: TokenStream| {
            let (body, throws) = (self.body(instance, &explain), self.throws(instance));
            quote!({
                let __body = || { #body };
                unsafe { __ffi::call(__out, __error, const { #throws::ERROR.is_some() }, __body) }
            })
        };
        if let [only] = &instances[..] {
            return call(only, quote!());
        }
        let fits = instances.iter().map(|instance| {
            let arguments = self.arguments(instance);
            quote!({
                let mut __fit = <__ffi::Fit as ::core::default::Default>::default();
                #(#conditions unsafe { #arguments::fit_parameter(#locals, &mut __fit) };)*
                __fit
            })
        });
        let calls = instances
            .iter()
            .map(|it| call(it, quote!(.map_err(|__it| __choice.explain(__it)))));
        let positions = 0..instances.len();
        quote! {
            let __choice = __ffi::Choice([#(#fits),*]);
            match __choice.instance() {
                #(#positions => #calls)*
                _ => ::core::unreachable!(),
            }
        }
    }

    /// The steps of a call. The user's function is outside any `unsafe`, so it gets no licence from here.
    fn body(&self, instance: &Instance, explain: &TokenStream) -> TokenStream {
        let Self {
            krate,
            function,
            conditions,
            names,
            locals,
            ..
        } = self;
        let (arguments, values) = (
            self.arguments(instance),
            self::locals("__value", locals.len()),
        );
        let closures = (function.parameters.iter().zip(&values).enumerate()).filter_map(
            |(at, (it, value))| {
                let callback = it
                    .callback
                    .as_ref()?
                    .with_types(|ty| instance.substitute(ty));
                let statements = callback.closure(krate, value, &it.name, &parameter_check(at));
                let conditions = &it.conditions;
                Some(quote!(#(#conditions #statements)*))
            },
        );
        let result = self.result(instance, &values);
        let delivered =
            checks::delivered(&instance.substitute(&function.result), &self.result_check);
        let throws = self.throws(instance);
        quote! {
            // All are received before any is refused, so that each given tensor is released.
            #(#conditions let #locals = unsafe { #arguments::receive_parameter(#locals) };)*
            #(#conditions let mut #locals = #locals.map_err(|__it| __it.of_argument(#names))?;)*
            let __guard = __ffi::acquire(
                [#(#conditions (#names, #arguments::borrow(&#locals))),*],
                |__visit| {
                    #(#conditions #arguments::each_borrow(&#locals, &__ffi::Place::Argument(#names), __visit);)*
                },
            )?;
            #(#conditions let #values = unsafe { #arguments::lend(&mut #locals) }
                .map_err(|__it| __it.of_argument(#names)) #explain?;)*
            #(#closures)*
            let __result = #result;
            let __failure = {
                #[allow(unused_imports)]
                use __ffi::{BoxedError as _, DirectError as _, NoCauses as _};
                (&&&__ffi::Inspect(&__result)).failure()
            };
            let __prepared = #delivered::prepare(#throws::unless_failed(__result, __failure)?)?;
            ::core::mem::drop(__guard);
            #(#conditions #arguments::finish(#locals)?;)*
            ::core::result::Result::Ok(__prepared)
        }
    }

    fn result(&self, instance: &Instance, values: &[Ident]) -> TokenStream {
        let Self {
            function,
            conditions,
            ..
        } = self;
        match &function.callee {
            Callee::Function(ident) => {
                let owner = function
                    .owner
                    .as_ref()
                    .map(|Owner { ty, .. }| quote!(<#ty>::));
                let dtypes = instance.0.iter().map(|(_, ty)| ty);
                let dtypes = (!instance.0.is_empty()).then(|| quote!(::<#(#dtypes),*>));
                quote!(#owner #ident #dtypes(#(#conditions #values),*))
            }
            Callee::Field(field) => {
                let ty = checked(&function.result, &self.result_check);
                quote!(<#ty as ::core::clone::Clone>::clone(&#(#values)*.#field))
            }
            Callee::Display => {
                quote!(<__DlpackSelf as __ffi::Shown<{ <__ffi::Probe<__DlpackSelf>>::IS_DISPLAY }>>::shown(#(#values)*))
            }
        }
    }

    fn description(&self, stem: &TokenStream) -> TokenStream {
        let Self {
            krate,
            function,
            conditions,
            names,
            ..
        } = self;
        let keys = function.named.keys();
        let owner = match &function.owner {
            Some(_) => quote!(__ffi::Json::Text(__DLPACK_CLASS)),
            None => quote!(__ffi::Json::Null),
        };
        let role = match (&function.callee, function.flavour) {
            (Callee::Display, _) => quote!(if <__ffi::Probe<__DlpackSelf>>::IS_DISPLAY {
                "display"
            } else {
                "unused"
            }),
            (Callee::Field(_), _) => quote!("field"),
            (Callee::Function(_), Some(Flavour::Property)) => quote!("property"),
            (Callee::Function(_), Some(Flavour::Len)) => quote!("len"),
            (Callee::Function(_), Some(Flavour::Save)) => quote!("save"),
            (Callee::Function(_), Some(Flavour::Load)) => quote!("load"),
            (Callee::Function(_), _) => quote!("plain"),
        };
        let types = (0..names.len()).map(types_of_parameter);
        let defaults = function.parameters.iter().enumerate().map(|(at, it)| {
            default(
                &checked(
                    &it.received_as(&function.instances[0]),
                    &parameter_check(at),
                ),
                it.default.as_ref(),
            )
        });
        let throws = self.throws(&function.instances[0]);
        quote! {
            #krate::__describe! {
                #stem, "function";
                #keys
                "owner": #owner,
                "role": __ffi::Json::Text(#role),
                "parameters": __ffi::Json::List(&[#(
                    #conditions
                    __ffi::Json::Map(&[
                        ("name", __ffi::Json::Text(#names)),
                        ("types", __ffi::Json::List(#types)),
                        ("default", #defaults),
                    ])
                ),*]),
                "results": __ffi::Json::List(__DLPACK_RESULTS),
                "throws": #throws::ERROR,
            }
        }
    }
}
