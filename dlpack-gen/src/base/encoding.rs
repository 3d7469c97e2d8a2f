//! Turns a file's bytes into text, and puts edits of that text back into the bytes.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// What to tell someone whose text has a NUL character.
pub(crate) const NUL_HELP: &str =
    "it has NUL bytes, as UTF-16 with no byte order mark does; save it as UTF-8";

/// UTF-8 or UTF-16 bytes, and their text.
pub(crate) struct Decoded<'a> {
    /// Without a byte order mark, and with U+FFFD for whatever is not Unicode.
    pub(crate) text: Cow<'a, str>,
    /// Whether some bytes are not Unicode.
    pub(crate) is_lossy: bool,
    bytes: &'a [u8],
    encoding: &'static Encoding,
}

pub(crate) fn is_utf16(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(marked, _)| marked != UTF_8)
}

/// Whether lines end with CR alone. We read such a text as one line.
pub(crate) fn has_cr_line_ends(text: &[u8]) -> bool {
    !text.contains(&b'\n') && text.contains(&b'\r')
}

/// New text for a file, with CRLF if the old text has any.
pub(crate) fn with_line_ends_of(old: &str, new: &str) -> String {
    match old.contains("\r\n") {
        true => new.replace("\r\n", "\n").replace('\n', "\r\n"),
        false => new.into(),
    }
}

/// UTF-8, unless a byte order mark says otherwise.
pub(crate) fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (text, encoding, is_lossy) = UTF_8.decode(bytes);
    Decoded {
        text,
        is_lossy,
        bytes,
        encoding,
    }
}

/// UTF-8 with one `?` for each invalid byte, so that another program's byte offsets hold in it.
pub(crate) fn decode_in_place(bytes: &[u8]) -> String {
    let mend = |chunk: std::str::Utf8Chunk<'_>| {
        chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len())
    };
    bytes.utf8_chunks().map(mend).collect()
}

impl Decoded<'_> {
    /// The bytes of another text, in the same encoding and after the same byte order mark.
    pub(crate) fn replaced(&self, text: &str) -> Vec<u8> {
        let mark = Encoding::for_bom(self.bytes).map_or(0, |(_, length)| length);
        [&self.bytes[..mark], &self.encode(text)].concat()
    }

    /// The bytes with ranges of the text replaced, and all others as they were, valid or not.
    ///
    /// The ranges are in order, and each end is next to an ASCII character.
    pub(crate) fn spliced(&self, edits: &[(Range<usize>, String)]) -> Vec<u8> {
        // Decoding keeps every ASCII character, so the nth in the text is the nth in the bytes.
        let width = if self.encoding == UTF_8 { 1 } else { 2 };
        let is_ascii = |unit: &[u8]| match *unit {
            [low, 0] if self.encoding == UTF_16LE => low.is_ascii(),
            [0, low] if self.encoding == UTF_16BE => low.is_ascii(),
            _ => width == 1 && unit.is_ascii(),
        };
        let units = self.bytes.chunks_exact(width).enumerate();
        let in_bytes = units.filter_map(|(index, unit)| is_ascii(unit).then_some(index * width));
        let in_text = self.text.match_indices(|it: char| it.is_ascii());
        let mut pairs = in_text.map(|(at, _)| at).zip(in_bytes).peekable();
        let mut locate = |offset: usize| {
            while pairs.next_if(|(at, _)| at + 1 < offset).is_some() {}
            let beside = |&(at, byte): &(usize, usize)| byte + usize::from(at < offset) * width;
            pairs.peek().map_or(self.bytes.len(), beside)
        };
        let (mut new, mut copied) = (Vec::with_capacity(self.bytes.len()), 0);
        for (range, text) in edits {
            new.extend(&self.bytes[copied..locate(range.start)]);
            new.extend(self.encode(text));
            copied = locate(range.end);
        }
        new.extend(&self.bytes[copied..]);
        new
    }

    /// encoding_rs has no encoder for UTF-16.
    fn encode(&self, text: &str) -> Vec<u8> {
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn an_edit_keeps_the_invalid_bytes_around_it() {
        let utf16 = |number: u8, order: fn(u16) -> [u8; 2]| -> Vec<u8> {
            let units = [0xfeff, 0xd800, 0x4100, number.into(), 0xdc00, 0x41];
            units.into_iter().flat_map(order).chain([0x41]).collect()
        };
        let files = |number: u8| {
            [
                [
                    b"\xef\xbb\xbf\xe9 \xf0\x9f\x98\xc3\xa9",
                    &[number][..],
                    b"\xe2\x82",
                ]
                .concat(),
                utf16(number, u16::to_le_bytes),
                utf16(number, u16::to_be_bytes),
            ]
        };
        for (old, new) in files(b'1').iter().zip(files(b'2')) {
            let decoded = decode(old);
            let at = decoded.text.find('1').unwrap();
            assert!(decoded.is_lossy);
            assert_eq!(decoded.spliced(&[(at..at + 1, "2".into())]), new);
        }
    }
}
