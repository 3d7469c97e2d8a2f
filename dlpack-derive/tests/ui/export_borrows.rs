use std::borrow::Cow;

use dlpack_core::{IntoDLTensor, export};

#[export]
fn slice(values: &[f32]) -> &[f32] { // refused
    values
}

#[export]
fn either<'a>(left: &'a mut [f32], _right: &'a mut [f32]) -> &'a mut [f32] { // refused
    left
}

#[export]
fn nested(values: &[f32]) -> Result<(u8, Option<&[f32]>), String> { // refused
    Ok((0, Some(values)))
}

#[derive(IntoDLTensor)]
struct Row<'a>(Cow<'a, [f32]>);

#[export]
struct Index(Vec<f32>);

#[export]
impl Index {
    #[allow(unknown_lints, mismatched_lifetime_syntaxes)]
    pub fn hidden(&self) -> Row { // refused
        Row(Cow::Borrowed(&self.0))
    }
}

fn main() {}
