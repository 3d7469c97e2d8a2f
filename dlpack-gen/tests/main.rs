//! Tests of the program, as users run it.

mod audit;
mod config;
mod docs;
mod generate;
mod limits;
#[cfg(unix)]
mod plugins;
mod regions;
mod saved_files;
mod show;
mod spec_errors;
mod stored;
mod support;
mod verify;
