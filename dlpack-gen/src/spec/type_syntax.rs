//! Type expressions: `i32`, `*mut *const c_char`, `[i64; 3]`.

use crate::base::document::Identifier;
use crate::base::limits::NESTING;
use crate::base::text::quoted;

/// A type as written, with its name not yet looked up.
#[derive(Debug, PartialEq)]
pub(crate) struct TypeSyntax<'a> {
    /// For each pointer, outermost first, whether it is `*mut`.
    pub(crate) pointers: Vec<bool>,
    pub(crate) name: &'a str,
    pub(crate) array_length: Option<u64>,
}

impl<'a> TypeSyntax<'a> {
    /// Fails with what was expected.
    pub(crate) fn parse(text: &'a str) -> Result<Self, String> {
        let mut rest = text.trim();
        let mut pointers = Vec::new();
        while let Some(after_star) = rest.strip_prefix('*') {
            let (word, pointee) = after_star
                .trim_start()
                .split_once(char::is_whitespace)
                .filter(|(word, _)| matches!(*word, "mut" | "const"))
                .ok_or("expected `*mut T` or `*const T`")?;
            if pointers.len() == NESTING {
                return Err(format!("expected at most {NESTING} levels of pointers"));
            }
            pointers.push(word == "mut");
            rest = pointee.trim_start();
        }
        let mut array_length = None;
        if let Some(inside) = rest.strip_prefix('[') {
            let (element, length) = inside
                .strip_suffix(']')
                .and_then(|inside| inside.split_once(';'))
                .ok_or("expected an array such as `[i64; 3]`")?;
            let length = length.trim().parse().ok().filter(|length| *length > 0);
            array_length = Some(length.ok_or("expected an array length of 1 or more")?);
            rest = element.trim();
        }
        if !Identifier::accepts(rest) {
            let hint = if rest.ends_with('*') {
                "; a pointer is written `*mut T`"
            } else {
                ""
            };
            return Err(format!(
                "expected a type's name, found {}{hint}",
                quoted(rest)
            ));
        }
        Ok(Self {
            pointers,
            name: rest,
            array_length,
        })
    }
}
