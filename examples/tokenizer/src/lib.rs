//! Turns batches of text into GPT-2's tokens.

use std::error::Error;

use dlpack_core::{IntoDLTensor, export};
use tiktoken_rs::CoreBPE;

dlpack_core::library!();

/// The token that ends a document. It also fills the rows of shorter texts.
#[export]
pub const END_OF_TEXT: u32 = 50256;

/// A row for each text.
#[derive(IntoDLTensor)]
#[dlpack(shape = [rows, columns])]
pub struct Ids {
    #[dlpack(data)]
    values: Vec<u32>,
    rows: usize,
    columns: usize,
}

/// The tokens of several texts.
#[export(record)]
pub struct Batch {
    /// A row for each text, as long as the longest.
    pub ids: Ids,
    /// For each text, where each of its tokens starts and ends, in characters.
    pub offsets: Vec<Vec<Offset>>,
}

/// A token's place in its text. A character of several tokens is in each of them.
#[export(record)]
pub struct Offset {
    pub start: i32,
    pub end: i32,
}

/// GPT-2's byte pair encoding.
#[export]
pub struct Tokenizer(CoreBPE);

#[export]
impl Tokenizer {
    pub fn new() -> Result<Self, Box<dyn Error>> {
        Ok(Self(tiktoken_rs::r50k_base()?))
    }

    /// The tokens of each text, cut off after `most_tokens`.
    #[export(default(most_tokens = 1024))]
    pub fn encode(&self, texts: &[&str], most_tokens: usize) -> Result<Batch, Box<dyn Error>> {
        let mut rows = Vec::from_iter(texts.iter().map(|text| self.0.encode_ordinary(text)));
        rows.iter_mut().for_each(|row| row.truncate(most_tokens));
        let offsets = rows
            .iter()
            .map(|row| self.offsets_of(row))
            .collect::<Result<_, _>>()?;

        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        rows.iter_mut()
            .for_each(|row| row.resize(columns, END_OF_TEXT));
        let (values, rows) = (rows.concat(), rows.len());
        let ids = Ids {
            values,
            rows,
            columns,
        };
        Ok(Batch { ids, offsets })
    }

    /// The text of these tokens.
    pub fn decode(&self, ids: &[u32]) -> Result<String, Box<dyn Error>> {
        Ok(self.0.decode(ids)?)
    }

    fn offsets_of(&self, tokens: &[u32]) -> Result<Vec<Offset>, Box<dyn Error>> {
        let continues_a_character = |byte: &u8| byte & 0xc0 == 0x80;
        let (mut offsets, mut end) = (Vec::new(), 0);
        for &token in tokens {
            let bytes = self.0.decode_bytes(&[token])?;
            let start = end - i32::from(bytes.first().is_some_and(continues_a_character));
            end += bytes.iter().filter(|it| !continues_a_character(it)).count() as i32;
            offsets.push(Offset { start, end });
        }
        Ok(offsets)
    }
}
