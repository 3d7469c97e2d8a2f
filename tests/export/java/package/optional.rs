//! A second library, with the names that Java's wrapper needs and the types that the fixture lacks.

#![allow(deprecated)]

use dlpack_core::export;
use dlpack_core::shape::{Fixed, Rank};
use dlpack_core::{Blob, View, ViewMut};

dlpack_core::library!();

#[export]
pub struct Tensor(f32);

#[export]
impl Tensor {
    pub fn new(call: View<f32, (Fixed<3>,)>, failure: Option<u16>) -> Self {
        Self(call.iter().sum::<f32>() + f32::from(failure.unwrap_or(0)))
    }

    pub fn hash_code(&self) -> f32 {
        self.0
    }
}

#[export]
pub enum Throwable {
    Only,
}

#[export]
pub struct SplitResult;

type Parts = (Option<Vec<f32>>, Option<(Tensor, Throwable)>, Option<f32>);

#[export]
pub fn split(first: Option<f32>, second: Option<u32>, third: Option<i8>) -> Parts {
    let numbers = || Some(vec![first?, second? as f32, third?.into()]);
    (numbers(), Some((Tensor(4.0), Throwable::Only)), first)
}

#[export]
pub fn paint(mut image: ViewMut<u8, Rank<2>>, value: u8) {
    image.iter_mut().for_each(|it| *it = value);
}

#[export]
pub const ADDRESS: i8 = -1;

#[export]
pub const COMMENT: &str = "\" /* \\u0022 \r\0";

#[export]
pub enum Kind {
    #[deprecated]
    Old,
}

#[export(record)]
pub struct Path {
    #[export(default = "é/a")]
    pub to_string: std::path::PathBuf,
    #[export(default = usize::MAX)]
    pub class: usize,
    #[deprecated]
    pub close: Vec<f32>,
    pub value: [u8; 2],
}

#[export(record)]
#[deprecated]
pub struct List {
    pub java: Vec<Option<u16>>,
    pub r#in: Option<Vec<f32>>,
}

#[export(record)]
pub struct Object {
    pub failure: Blob,
}

#[export(record)]
pub struct Tuple2 {
    pub first: bool,
}

#[export(error)]
pub enum Error {
    Error,
    Kind { kind: Kind, get_message: String },
    Path(Path),
    TensorException { failure: Vec<List> },
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("awkward")
    }
}

/// Sets the flags through the callback, and gives their bytes.
#[export(default(out = usize::MAX))]
pub fn flags(
    _parts: (Option<Vec<f32>>, Option<(&Tensor, Throwable)>, Option<f32>),
    arguments: impl FnOnce(&mut [bool], Path, Object) -> Result<(), dlpack_core::Error>,
    out: usize,
) -> Result<Vec<u8>, Error> {
    let mut flags = [false; 2];
    let path = Path {
        to_string: "a".into(),
        class: out,
        close: Vec::new(),
        value: [0, 255],
    };
    let failure = Blob::from(Vec::new());
    arguments(&mut flags, path, Object { failure }).map_err(|_| Error::Error)?;
    Ok(flags.map(u8::from).into())
}

#[export]
pub fn refuse(path: Path) -> Result<(), Error> {
    Err(Error::Path(path))
}
