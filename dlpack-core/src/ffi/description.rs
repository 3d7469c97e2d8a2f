//! Writes the description of an exported item at compile time, for `dlpack-gen` to read.

use dlpack_convention::DESCRIPTION_FORMAT;

use crate::abi::DLDataType;

/// A JSON value that constants can build.
#[derive(Clone, Copy, Debug)]
pub enum Json {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// An integer.
    Number(i128),
    /// A string.
    Text(&'static str),
    /// An array.
    List(&'static [Json]),
    /// An object.
    Map(&'static [(&'static str, Json)]),
    /// Lines as one string.
    Lines(&'static [&'static str]),
    /// Its content, which the checksum leaves out. So a new doc makes no wrapper stale.
    Unchecked(&'static Json),
    /// `null`, for a type that cannot cross. The text says why.
    Refused(&'static str),
    /// `null`, whose content counts in the checksum alone.
    Hidden(&'static Json),
    /// An object of `code`, `bits` and `lanes`, or `null`.
    Dtype(Option<DLDataType>),
    /// An array of extents and `null`s, or `null`.
    Shape(Option<&'static [Option<usize>]>),
}

pub(super) const fn optional(of: Json) -> [(&'static str, Json); 2] {
    [("kind", Json::Text("optional")), ("of", of)]
}

impl Json {
    /// Whether it is anything but `Null`.
    pub const fn is_some(&self) -> bool {
        !matches!(self, Self::Null)
    }

    /// A hash of all but the docs.
    pub const fn checksum(&self) -> u32 {
        let mut writer = Writer::new(&mut [], true);
        writer.number(DESCRIPTION_FORMAT as i128);
        writer.value(self);
        writer.hash
    }

    /// The length of [`record`](Self::record).
    pub const fn record_len(&self) -> usize {
        self.write_record(&mut []) + 1
    }

    /// This item with the format's number and its checksum, and then a zero byte.
    pub const fn record<const N: usize>(&self) -> [u8; N] {
        let mut bytes = [0; N];
        self.write_record(&mut bytes);
        bytes
    }

    const fn write_record(&self, bytes: &mut [u8]) -> usize {
        let mut writer = Writer::new(bytes, false);
        writer.map(&[
            ("format", Self::Number(DESCRIPTION_FORMAT as i128)),
            ("checksum", Self::Number(self.checksum() as i128)),
            ("item", *self),
        ]);
        writer.len
    }
}

/// Fills `bytes` as far as they go, and counts and hashes everything.
struct Writer<'a> {
    bytes: &'a mut [u8],
    len: usize,
    /// FNV-1a.
    hash: u32,
    is_for_checksum: bool,
}

/// Writes items with a separator between them. Constants have neither iterators nor closures.
macro_rules! separated {
    ($writer:ident, $separator:literal, |$item:ident in $items:ident| $write:expr) => {{
        let mut rest = $items;
        while let [$item, later @ ..] = rest {
            $write;
            $writer.raw(if later.is_empty() { "" } else { $separator });
            rest = later;
        }
    }};
}

impl<'a> Writer<'a> {
    const fn new(bytes: &'a mut [u8], is_for_checksum: bool) -> Self {
        Self {
            bytes,
            len: 0,
            hash: 0x811c_9dc5,
            is_for_checksum,
        }
    }

    const fn value(&mut self, value: &Json) {
        match *value {
            Json::Hidden(content) if self.is_for_checksum => self.value(content),
            Json::Unchecked(_) if self.is_for_checksum => {}
            Json::Unchecked(content) => self.value(content),
            Json::Null | Json::Hidden(_) | Json::Refused(_) => self.raw("null"),
            Json::Dtype(None) | Json::Shape(None) => self.raw("null"),
            Json::Bool(value) => self.raw(if value { "true" } else { "false" }),
            Json::Number(number) => self.number(number),
            Json::Text(text) => self.lines(&[text]),
            Json::Lines(lines) => self.lines(lines),
            Json::Map(entries) => self.map(entries),
            Json::Dtype(Some(dtype)) => self.map(&[
                ("code", Json::Number(dtype.code.0 as i128)),
                ("bits", Json::Number(dtype.bits as i128)),
                ("lanes", Json::Number(dtype.lanes as i128)),
            ]),
            Json::List(items) => {
                self.raw("[");
                separated!(self, ",", |item in items| self.value(item));
                self.raw("]");
            }
            Json::Shape(Some(extents)) => {
                self.raw("[");
                separated!(self, ",", |extent in extents| match *extent {
                    Some(extent) => self.number(extent as i128),
                    None => self.raw("null"),
                });
                self.raw("]");
            }
        }
    }

    const fn map(&mut self, entries: &[(&str, Json)]) {
        self.raw("{");
        separated!(self, ",", |entry in entries| {
            self.lines(&[entry.0]);
            self.raw(":");
            self.value(&entry.1);
        });
        self.raw("}");
    }

    const fn lines(&mut self, lines: &[&str]) {
        self.raw("\"");
        separated!(self, "\\n", |line in lines| self.escaped(line));
        self.raw("\"");
    }

    const fn escaped(&mut self, text: &str) {
        const DIGITS: &[u8; 16] = b"0123456789abcdef";
        let mut rest = text.as_bytes();
        while let &[byte, ref later @ ..] = rest {
            if matches!(byte, ..b' ' | b'"' | b'\\') {
                self.raw("\\u00");
                self.byte(DIGITS[byte as usize / 16]);
                self.byte(DIGITS[byte as usize % 16]);
            } else {
                self.byte(byte);
            }
            rest = later;
        }
    }

    const fn number(&mut self, number: i128) {
        if number < 0 {
            self.raw("-");
        }
        if number.abs() >= 10 {
            self.number(number.abs() / 10);
        }
        self.byte(b'0' + (number.abs() % 10) as u8);
    }

    const fn raw(&mut self, text: &str) {
        let mut rest = text.as_bytes();
        while let [byte, later @ ..] = rest {
            self.byte(*byte);
            rest = later;
        }
    }

    const fn byte(&mut self, byte: u8) {
        if self.len < self.bytes.len() {
            self.bytes[self.len] = byte;
        }
        self.len += 1;
        self.hash = (self.hash ^ byte as u32).wrapping_mul(0x0100_0193);
    }
}
