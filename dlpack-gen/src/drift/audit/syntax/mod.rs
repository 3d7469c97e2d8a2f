//! As much of many languages' syntax as finding declarations takes. Nothing here can fail: broken
//! code gives tokens that match no pattern.

mod blocks;
mod heads;
mod language;
mod lexer;
mod tokens;

pub(super) use self::heads::Head;
pub(super) use self::language::{Feature, Language, LayoutRule};
pub(super) use self::lexer::{Kind, directive_in};
pub(super) use self::tokens::Tokens;
