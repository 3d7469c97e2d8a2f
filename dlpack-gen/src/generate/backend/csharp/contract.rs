//! The static `NativeTensor` that checks a tensor of an interface file.

use askama::Template;

use super::names::Names;
use crate::model::interface::{PlainTensor, TensorStruct};

#[derive(Template)]
#[template(path = "csharp/wrapper/TensorContract.cs.j2", escape = "none")]
struct Declaration<'a> {
    names: &'a Names<'a>,
    field: &'a str,
    contract: &'a PlainTensor,
    /// What messages call an argument. A result has none.
    label: Option<&'a str>,
    is_optional: bool,
}

impl Names<'_> {
    pub(super) fn argument_contract(
        &self,
        field: &str,
        contract: &PlainTensor,
        label: &str,
        is_optional: bool,
    ) -> askama::Result<String> {
        let declaration = Declaration {
            names: self,
            field,
            contract,
            label: Some(label),
            is_optional,
        };
        declaration.render()
    }

    pub(super) fn result_contract(
        &self,
        field: &str,
        contract: &PlainTensor,
    ) -> askama::Result<String> {
        let declaration = Declaration {
            names: self,
            field,
            contract,
            label: None,
            is_optional: false,
        };
        declaration.render()
    }
}
