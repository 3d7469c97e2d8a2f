//! Prints cases as compare.awk reads them.

use dlpack_core::{Element, Tensor};

use crate::fixture::{Counter, Error, Options, Rounding};

/// Prints the values, or the first error.
macro_rules! case {
    ($name:literal, $($value:expr),+) => {
        $crate::show::report($name, || Ok(vec![$($value.show()),+]))
    };
}
pub(crate) use case;

pub(crate) fn report(name: &str, values: impl FnOnce() -> Result<Vec<String>, Error>) {
    const WORDS: &str = "OK VERSION MALFORMED TOO_LARGE OUT_OF_BOUNDS MISMATCH WRONG_DEVICE \
        READ_ONLY MISALIGNED NOT_CONTIGUOUS INVALID_VALUE UNSUPPORTED PARSE OUT_OF_MEMORY RELEASED \
        OVERLAP BUSY FAILED PANIC STALE";
    let (status, text) = match values() {
        Ok(values) => (0, values.join(" ")),
        Err(error) => (error.status() as usize, error.to_string()),
    };
    println!("{name}\t{}\t{text}", WORDS.split(' ').nth(status).unwrap());
}

pub(crate) trait Show {
    fn show(&self) -> String;
}

macro_rules! shown {
    ($($type:ty)+ => |$it:pat_param| $text:expr) => {$(
        impl Show for $type {
            fn show(&self) -> String {
                let $it = self;
                $text.to_string()
            }
        }
    )+};
}

shown!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64 bool String => |it| it);
shown!(() => |_| "done");
shown!(Rounding => |it| *it as i32);
shown!(Options => |it| it.leaf_size);
shown!(Counter => |it| it.value().unwrap());
shown!(Tensor => |it| {
    let values = elements::<f32>(it).or(elements::<i32>(it));
    let values = values.or(elements::<i64>(it)).or(elements::<u64>(it)).unwrap();
    format!("{it}: {values}").trim_end().to_owned()
});

fn elements<T: Element + Show>(tensor: &Tensor) -> Option<String> {
    Some(tensor.as_slice::<T>().ok()?.to_vec().show())
}

impl<T: Show> Show for Option<T> {
    fn show(&self) -> String {
        self.as_ref().map_or("none".into(), T::show)
    }
}

impl<T: Show> Show for Vec<T> {
    fn show(&self) -> String {
        Vec::from_iter(self.iter().map(T::show)).join(" ")
    }
}

impl<A: Show, B: Show> Show for (A, B) {
    fn show(&self) -> String {
        format!("{} {}", self.0.show(), self.1.show())
    }
}
