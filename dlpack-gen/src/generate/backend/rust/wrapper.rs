//! A safe Rust module over a built library. It links to the library, and needs `dlpack-core`.

use askama::Template;

use super::function::{Function, Part};
use super::spelling::{doc_line, type_name};
use super::{allow_type_name, doc, snake};
use crate::base::error::Result;
use crate::base::text::joined;
use crate::generate::backend::linked::{c_parameters, cannot_occur};
use crate::generate::backend::{Reply, render, wrapper_banner};
use crate::model::interface::{Callable, Interface, Passed, Status, Step, Variant};

const HELPERS: &[(&str, &str)] = helpers! { "rust": "call.rs", };

#[derive(Template)]
#[template(path = "rust/wrapper.rs.j2", escape = "none")]
struct Wrapper<'a> {
    interface: &'a Interface,
    visibility: &'a str,
}

pub(super) fn add(reply: &mut Reply, interface: &Interface, visibility: &str) -> Result<()> {
    let (folder, wrapper) = (
        snake(&interface.cased),
        Wrapper {
            interface,
            visibility,
        },
    );
    reply.add(format!("{folder}/mod.rs"), render(&wrapper)?);
    for (name, text) in HELPERS {
        let text = format!("// {}\n\n{text}", wrapper_banner(interface));
        reply.add(format!("{folder}/{name}"), text);
    }
    Ok(())
}

impl Wrapper<'_> {
    fn introduction(&self) -> String {
        let Interface {
            name, doc: text, ..
        } = self.interface;
        let comment = doc(
            format!("{text}\n\nA safe wrapper of the `{name}` library.").trim(),
            0,
        );
        joined(
            comment.lines().map(|line| line.replacen("///", "//!", 1)),
            "\n",
        )
    }

    fn function<'s>(&'s self, callable: &'s Callable, margin: usize) -> Function<'s> {
        Function {
            callable,
            plan: &callable.plan,
            visibility: self.visibility,
            margin,
        }
    }
}

fn variant(member: &Variant) -> String {
    match member.cased.pascal.as_str() {
        "Self" => "Self_".into(),
        name => name.into(),
    }
}
