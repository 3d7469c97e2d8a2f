//! What the output of `#[export]` calls. docs/c.md describes the C convention.
//!
//! A call goes through these steps, and a failure in any of them releases what the earlier ones took:
//!
//! 1. [`Argument::receive`] validates each C parameter.
//! 2. [`acquire`] refuses arguments that alias, and locks the objects among them.
//! 3. [`Argument::lend`] gives the Rust values, and the function runs.
//! 4. [`Delivered::prepare`] does all that can fail to the result.
//! 5. [`Argument::finish`] drops each object that was closed in mid-call.
//! 6. [`call`] writes the result, or the message.
//!
//! Inside a list or a record, a value is a *cell*, which has the same layout in both directions.
//! [`Argument`] reads cells, and [`Outgoing`] makes them.
//!
//! A panic in a destructor aborts the process if another panic is unwinding. So the user's values
//! are always dropped inside a `catch_unwind` of their own.

#[expect(unsafe_code)]
mod argument;
#[expect(unsafe_code)]
mod block;
mod borrows;
#[expect(unsafe_code)]
mod callback;
#[expect(unsafe_code)]
mod cell;
#[expect(unsafe_code)]
mod class;
mod constant;
pub mod cpython;
mod description;
mod dtype_choice;
mod entries;
mod failure;
#[expect(unsafe_code)]
mod lendable;
mod library;
#[expect(unsafe_code)]
mod lists;
#[expect(unsafe_code)]
mod message;
mod object_locks;
mod objects;
#[expect(unsafe_code)]
mod outgoing;
#[expect(unsafe_code)]
mod records;
#[expect(unsafe_code)]
mod reference;
#[expect(unsafe_code)]
mod result;
#[expect(unsafe_code)]
mod scalars;
mod signature;
mod stream;
#[expect(unsafe_code)]
mod tensors;
#[expect(unsafe_code)]
mod text;
mod type_checks;
#[expect(unsafe_code)]
mod typed_error;
mod user_error;

pub use alloc::string::String;

pub use argument::{Argument, next_slot};
pub use block::{Block, free_block};
pub use borrows::{Borrow, Place, Visit, acquire};
pub use callback::{Callback, Reply};
pub use cell::{Cell, Passed, Struct};
pub use class::{Class, NewObject, OpenHandle};
pub use constant::Constant;
pub use description::Json;
pub use dlpack_convention::symbol_prefix;
pub use dlpack_derive::{ExportedType, crate_docs, link_dependencies};
pub use dtype_choice::{Choice, Fit};
pub use entries::{Entry, Slot, SlotsFunction, lookup};
pub use failure::Failure;
pub use inventory::submit;
pub use lendable::Lendable;
pub use message::whole_message;
pub use objects::{Handle, free_object};
pub use outgoing::Outgoing;
pub use records::{FieldArgument, FieldResult};
pub use reference::Referenced;
pub use result::{Delivered, Returned, call};
pub use scalars::Scalar;
pub use signature::{After, Otherwise, Probe, Shown};
pub use stream::Stream;
pub use text::{Blob, free_text};
pub use typed_error::{ErrorEnum, Throws};
pub use user_error::{BoxedError, DirectError, Inspect, NoCauses};
