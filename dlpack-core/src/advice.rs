//! What a message tells its reader to do, in the words of that reader's language.

/// One piece of advice.
#[cfg_attr(not(all(feature = "std", feature = "derive")), allow(dead_code))]
pub(crate) struct Advice {
    pub(crate) rust: &'static str,
    /// For the callers of an exported function, in any language.
    neutral: &'static str,
    python: &'static str,
}

pub(crate) const CONTIGUOUS: Advice = Advice {
    rust: "copy it with `to_contiguous`",
    neutral: "pass a contiguous copy",
    python: "pass `numpy.ascontiguousarray(x)`, or `x.contiguous()` in PyTorch",
};

pub(crate) const ALIGNED: Advice = Advice {
    rust: "copy it with `to_vec` or `to_contiguous`",
    neutral: "pass an aligned copy",
    python: "pass `x.copy()`, or `x.clone()` in PyTorch",
};

pub(crate) const ON_HOST: Advice = Advice {
    rust: "copy it to the host first, with `to_device`",
    neutral: "pass a copy that is on the CPU",
    python: "pass a copy that is on the CPU, such as `x.cpu()` in PyTorch",
};

#[cfg(all(feature = "std", feature = "derive"))]
pub(crate) use self::translation::{for_any_caller, for_python};

/// It goes by the text, so it also works on an error that a function has turned into a `String`.
#[cfg(all(feature = "std", feature = "derive"))]
mod translation {
    use alloc::string::String;

    use super::{ALIGNED, Advice, CONTIGUOUS, ON_HOST};

    const ALL: [Advice; 3] = [CONTIGUOUS, ALIGNED, ON_HOST];

    pub(crate) fn for_any_caller(message: String) -> String {
        (ALL.iter()).fold(message, |text, it| text.replace(it.rust, it.neutral))
    }

    pub(crate) fn for_python(message: String) -> String {
        let neutral = for_any_caller(message);
        (ALL.iter()).fold(neutral, |text, it| text.replace(it.neutral, it.python))
    }
}
