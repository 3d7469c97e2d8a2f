//! Names of distributions, and dependencies on them, by PEP 508.

use std::fmt;
use std::str::FromStr;

use pep440_rs::VersionSpecifiers;

use crate::base::error::{Error, Result};
use crate::base::text::{joined, quoted};

/// A dependency such as `scipy[test]>=1.10; python_version < "3.13"`. Its marker is not checked.
#[derive(Clone, PartialEq)]
pub(super) struct Requirement {
    /// In its normal form.
    pub(super) name: String,
    /// All that comes before the marker.
    head: String,
    marker: Option<String>,
    pub(super) has_url: bool,
}

impl Requirement {
    pub(super) fn parse(text: &str) -> Result<Self> {
        Self::parts_of(text.trim()).ok_or_else(|| {
            Error::new(format!(
                "expected a Python dependency such as `scipy>=1.10`, found {}",
                quoted(text)
            ))
        })
    }

    fn parts_of(text: &str) -> Option<Self> {
        let (name, rest) = text.split_at(text.find(|it| !is_in_name(it)).unwrap_or(text.len()));
        let rest = match rest.trim_start().strip_prefix('[') {
            Some(extras) => {
                let (extras, rest) = extras.split_once(']')?;
                extras
                    .split(',')
                    .all(|it| is_name(it.trim()))
                    .then_some(rest)?
            }
            None => rest,
        };
        let has_url = rest.trim_start().starts_with('@');
        // A URL may hold a semicolon, so its marker comes after a space.
        let separator = if has_url { " ;" } else { ";" };
        let (head, marker) = match text.split_once(separator) {
            Some((head, marker)) => (head, Some(marker.trim())),
            None => (text, None),
        };
        let versions = rest.split(separator).next()?.trim();
        let bare = versions
            .strip_prefix('(')
            .and_then(|it| it.strip_suffix(')'));
        let is_valid = match has_url {
            true => versions.contains(':'),
            false => VersionSpecifiers::from_str(bare.unwrap_or(versions)).is_ok(),
        };
        (is_valid && is_name(name) && marker != Some("")).then(|| Self {
            name: normalized(name, "-"),
            head: head.trim().into(),
            marker: marker.map(Into::into),
            has_url,
        })
    }

    /// The same dependency, for only those who ask for `extra`.
    pub(super) fn for_extra(self, extra: &str) -> Self {
        let own = self.marker.iter().map(|it| format!("({it})"));
        let marker = joined(own.chain([format!("extra == \"{extra}\"")]), " and ");
        Self {
            marker: Some(marker),
            ..self
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.marker {
            Some(marker) => write!(formatter, "{} ; {marker}", self.head),
            None => formatter.write_str(&self.head),
        }
    }
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_.".contains(character)
}

pub(super) fn is_name(text: &str) -> bool {
    let is_end = |it: char| it.is_ascii_alphanumeric();
    text.starts_with(is_end) && text.ends_with(is_end) && text.chars().all(is_in_name)
}

/// A name in lower case, with one `separator` between its words.
pub(super) fn normalized(name: &str, separator: &str) -> String {
    let words = name.split(['-', '_', '.']).filter(|it| !it.is_empty());
    joined(words, separator).to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_form() {
        for (text, name, with_extra) in [
            ("SciPy", "scipy", r#"SciPy ; extra == "x""#),
            (
                "a_b[c, d] (>=1,<2)",
                "a-b",
                r#"a_b[c, d] (>=1,<2) ; extra == "x""#,
            ),
            (
                "a>1;os_name=='nt'",
                "a",
                r#"a>1 ; (os_name=='nt') and extra == "x""#,
            ),
            ("a @ file:///b;c", "a", r#"a @ file:///b;c ; extra == "x""#),
        ] {
            let requirement = Requirement::parse(text).unwrap();
            assert_eq!(requirement.name, name);
            assert_eq!(requirement.for_extra("x").to_string(), with_extra);
        }
    }

    #[test]
    fn refuses_the_rest() {
        for text in [
            "", "-r x", "a = 1", "a^1", "a 1.0", "a b", "a[b", "a;", "a @",
        ] {
            assert!(Requirement::parse(text).is_err(), "{text}");
        }
    }
}
