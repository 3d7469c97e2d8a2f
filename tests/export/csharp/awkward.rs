//! Names and texts that C# has a use for. It is built as `tokenizer` and as `point`, so that a
//! class and then a record is named like its crate. ]]> </summary> &amp;
#![allow(deprecated, dead_code, non_upper_case_globals, unused_variables)]

use dlpack_core::shape::Rank;
use dlpack_core::{Element, Error as Failure, View, export};

dlpack_core::library!();

#[export]
pub const NativeCells: &str = "\u{2028}\u{85}\u{ffff}\0{}\r\\u0041";
#[export]
pub const MOST: usize = usize::MAX;
#[export]
pub const LEAST: isize = isize::MIN;
#[export]
pub const DISPOSE: f32 = f32::NAN;

#[export]
#[deprecated]
pub enum Mode {
    Mode,
    #[deprecated = "\u{2028}\""]
    Equals,
}

#[doc = "a\u{2028}b\u{ffff} [link](https://example.com/?a=1&b=2)"]
#[export(record)]
pub struct Point {
    #[export(default = Mode::Equals)]
    pub mode: Mode,
    #[export(default = -3)]
    pub point: i8,
    #[export(default = Some(usize::MAX))]
    pub clone: Option<usize>,
    #[export(default = Some(Mode::Equals))]
    pub to_string: Option<Mode>,
    #[export(default = -4)]
    pub deconstruct: isize,
    #[export(default = "\"")]
    pub class: String,
    pub native_resources: Vec<f32>,
    pub options: Options,
}

#[export(record)]
pub struct Options {
    #[export(default = isize::MAX)]
    pub far: isize,
    pub sizes: [usize; 2],
}

#[export(record)]
pub struct Clone {
    pub tensor: Vec<u8>,
}

#[export(record)]
pub struct Func {
    pub system: bool,
}

#[export(record)]
pub struct Optional {
    pub u_size: Option<(usize, bool)>,
}

#[export(error)]
pub enum Error {
    Error,
    Message { kind: u8, failure: u8, data: String },
    Options(Options),
    Width { width: u8, options: Options },
    Dispose { dispose: Vec<f32>, r#in: Mode },
    TensorException,
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("no")
    }
}

#[export]
pub struct Tokenizer(usize);

#[export]
impl Tokenizer {
    #[export(default(size = 3))]
    pub fn new(size: usize) -> Self {
        Self(size)
    }

    #[export(len)]
    pub fn len(&self) -> usize {
        self.0
    }

    #[export(property)]
    pub fn mode(&self) -> Mode {
        Mode::Mode
    }

    #[export(default(mode = Mode::Equals))]
    pub fn encode(&self, mode: Mode) -> i32 {
        mode as i32
    }

    pub fn native_reader(&self) -> Vec<Tokenizer> {
        vec![Self(self.0 + 1)]
    }
}

#[export]
pub fn encode(tokenizer: &Tokenizer) -> usize {
    tokenizer.0
}

#[export]
pub fn echo(point: Point, clone: Option<Clone>, func: Option<Func>, optional: Option<Optional>) -> Point {
    point
}

/// It fails with its own error, after both callbacks have had their turn.
#[export]
pub fn both(
    failure: impl Fn() -> Result<(), Failure>,
    failure_callback: impl Fn(usize) -> Result<usize, Failure>,
) -> Result<(), Error> {
    let _ = (failure_callback(1), failure());
    let options = Options { far: 1, sizes: [2, 3] };
    Err(Error::Width { width: 4, options })
}

#[export(T = [f32, i32])]
pub fn visit<T: Element>(
    values: View<'_, T, Rank<1>>,
    visitor: impl Fn(View<'_, T, Rank<1>>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    visitor(values)
}
