//! Tests of the program, as users run it.

mod adopt;
mod audit;
mod config;
mod docs;
mod generate;
mod interface;
mod library;
mod limits;
mod names;
mod plan;
#[cfg(unix)]
mod plugins;
mod regions;
#[cfg(unix)]
mod rewriting;
mod saved_files;
mod show;
#[cfg(unix)]
mod signals;
mod spec_errors;
mod stored;
mod style;
mod support;
mod templates;
mod verify;
#[cfg(windows)]
mod windows;
