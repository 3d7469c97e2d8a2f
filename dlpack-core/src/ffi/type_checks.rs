//! Questions about a type's description, for the checks that `#[export]` makes at compile time.

use dlpack_convention::MOST_NESTING;

use super::description::Json;

const fn are_equal(one: &str, other: &str) -> bool {
    let (mut one, mut other) = (one.as_bytes(), other.as_bytes());
    while let ([first, rest @ ..], [second, others @ ..]) = (one, other)
        && *first == *second
    {
        (one, other) = (rest, others);
    }
    one.is_empty() && other.is_empty()
}

/// Runs `$body` for each value inside another. Constants have neither iterators nor closures.
macro_rules! for_each_part {
    ($part:ident in $json:ident => $body:expr) => {{
        let mut index = 0;
        while let Some($part) = $json.part(index) {
            $body;
            index += 1;
        }
    }};
}

impl Json {
    const fn part(&self, index: usize) -> Option<&'static Self> {
        match *self {
            Self::List(items) if index < items.len() => Some(&items[index]),
            Self::Map(entries) if index < entries.len() => Some(&entries[index].1),
            Self::Hidden(content) if index == 0 => Some(content),
            _ => None,
        }
    }

    /// Whether it describes a type of this kind, such as `blob`.
    pub const fn is(&self, kind: &str) -> bool {
        matches!(self, Self::Map([(_, Self::Text(own)), ..]) if are_equal(own, kind))
    }

    /// Whether the two describe the same type. With `ignoring_dtypes`, their tensors may differ in those.
    pub const fn is_same_as(&self, other: &Self, ignoring_dtypes: bool) -> bool {
        let mut index = 0;
        loop {
            match (self.part(index), other.part(index)) {
                (Some(one), Some(other)) if one.is_same_as(other, ignoring_dtypes) => index += 1,
                (None, None) if index > 0 => return true,
                (None, None) if ignoring_dtypes && matches!(self, Self::Dtype(_)) => return true,
                (None, None) => return self.checksum() == other.checksum(),
                _ => return false,
            }
        }
    }

    /// Whether there is a tensor or an object in it.
    pub const fn has_borrows(&self) -> bool {
        for_each_part!(part in self => if part.has_borrows() {
            return true;
        });
        self.is("tensor") || self.is("handle")
    }

    /// Why it cannot cross, if it cannot.
    pub const fn refusal(&self) -> Option<&'static str> {
        for_each_part!(part in self => if let Some(reason) = part.refusal() {
            return Some(reason);
        });
        match *self {
            Self::Refused(reason) => Some(reason),
            _ => None,
        }
    }

    /// The type of a record's field, with `reason` if that field is itself unsupported.
    pub const fn or_refused(self, reason: &'static str) -> Self {
        match self {
            Self::Refused(_) => Self::Refused(reason),
            _ => self,
        }
    }

    const fn nesting(&self) -> usize {
        let mut deepest = 0;
        for_each_part!(part in self => {
            let nesting = part.nesting();
            deepest = if nesting > deepest { nesting } else { deepest };
        });
        let is_compound = self.is("list") || self.is("record") || self.is("tuple");
        deepest + (is_compound || self.is("array") || self.is("callback")) as usize
    }

    /// Why a function cannot have this type in its signature, if it cannot.
    pub const fn fault(&self) -> Option<&'static str> {
        match self.refusal() {
            None if self.nesting() > MOST_NESTING => {
                Some("a type has at most 16 lists, records and tuples inside each other")
            }
            refusal => refusal,
        }
    }
}
