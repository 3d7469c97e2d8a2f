//! Generates DLPack bindings for Rust, C, C#, Java and Python from one spec.
//!
//! This library is `dlpack-gen generate` for build scripts: see [`Generator`]. Turn off the default
//! `cli` feature there, and only what generating needs is compiled.

#![forbid(unsafe_code)]
// Parts of the model and the config serve only the program's other commands.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod base;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod drift;
mod generate;
mod model;
#[cfg(feature = "cli")]
mod packing;
mod spec;

#[cfg(feature = "__fuzz")]
#[doc(hidden)]
pub mod fuzz;

pub use crate::base::error::Error;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use crate::cli::main;
pub use crate::generate::{Generator, Outcome};
