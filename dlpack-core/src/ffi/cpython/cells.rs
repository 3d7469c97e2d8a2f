//! From the cells that the library has made to Python's values.

use alloc::vec::Vec;
use core::ffi::c_void;
use core::{ptr, slice};

use super::converter::{Converter, Kind, Member, Members};
use super::number::{Integer, Number};
use super::object::{Object, PyResult, Python};
use super::results::Destination;
use crate::ffi::cell::Span;

/// Takes each tensor and handle that it reads, and leaves null in its place. Whoever owns the cells
/// releases the rest.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub(super) py: Python,
    pub(super) destination: &'a Destination<'a>,
}

/// # Safety
///
/// `cell` is a pointer that can be written.
#[inline(always)]
pub(super) unsafe fn take_pointer(cell: *mut u8) -> *mut c_void {
    // SAFETY: this is the function's own condition.
    unsafe { cell.cast::<*mut c_void>().replace(ptr::null_mut()) }
}

impl Reader<'_> {
    /// # Safety
    ///
    /// `cell` is of the converter's type, this library has made it, and nothing else uses it.
    pub(super) unsafe fn read(self, converter: &Converter, mut cell: *mut u8) -> PyResult<Object> {
        // SAFETY: an optional cell is null, the value's own pointer, or else a pointer to its cell.
        unsafe {
            if converter.is_optional {
                let target = cell.cast::<*mut u8>().read();
                if target.is_null() {
                    return Ok(self.destination.connection.none.clone());
                }
                cell = if converter.kind.is_pointer() {
                    cell
                } else {
                    target
                };
            }
            self.read_present(converter, cell)
        }
    }

    /// # Safety
    ///
    /// As for [`read`](Self::read), of a cell that is not optional.
    #[inline(always)]
    pub(super) unsafe fn read_present(
        self,
        converter: &Converter,
        cell: *mut u8,
    ) -> PyResult<Object> {
        let Self { py, destination } = self;
        // SAFETY: each kind's cell is read as the type that it has. A tensor is taken once, and a span
        // of the library's is never null.
        unsafe {
            let bytes = || {
                let Span { first, count } = cell.cast::<Span<u8>>().read();
                slice::from_raw_parts(first, count)
            };
            match &converter.kind {
                Kind::Number(number) => self.number(*number, number.storage().bits_at(cell)),
                Kind::Enum { .. } => {
                    let number = Integer::ENUM.to_python(py, Integer::ENUM.bits_at(cell))?;
                    converter.from_c.call([&number])
                }
                Kind::Text => py.text(bytes()),
                Kind::Path => converter.from_c.call([&py.bytes(bytes())?]),
                Kind::Blob => py.bytes(bytes()),
                Kind::Tensor(_) => destination.receive(py, take_pointer(cell).cast()),
                Kind::Object { .. } => {
                    // It stays in its cell until an instance has it. Closing it twice does no harm.
                    let key = py.unsigned(Integer::ADDRESS.bits_at(cell))?;
                    let instance = converter.from_c.call([&key])?;
                    take_pointer(cell);
                    Ok(instance)
                }
                Kind::List(item) => self.list(item, cell.cast::<Span<u8>>().read()),
                Kind::Tuple(items) => py.tuple(self.members(items, cell)?),
                Kind::Record { class, fields } => {
                    let record = class.blank_instance()?;
                    self.set_fields(&record, fields, cell).map(|()| record)
                }
                Kind::View(_) | Kind::Stream | Kind::Callback(_) => {
                    unreachable!("no result has one, and a callback reads its own views")
                }
            }
        }
    }

    #[inline(always)]
    fn number(self, number: Number, bits: u64) -> PyResult<Object> {
        match number {
            Number::Bool => Ok(self.destination.connection.truth(bits != 0)),
            Number::Integer(integer) => integer.to_python(self.py, bits),
            Number::F32 => self.py.float(f32::from_bits(bits as u32).into()),
            Number::F64 => self.py.float(f64::from_bits(bits)),
        }
    }

    /// # Safety
    ///
    /// As for [`read`](Self::read), of each cell in `span`.
    #[inline(never)]
    unsafe fn list(self, item: &Converter, span: Span<u8>) -> PyResult<Object> {
        let (mut items, size) = (Vec::with_capacity(span.count), item.cell_layout().size());
        for index in 0..span.count {
            // SAFETY: the cells lie side by side.
            items.push(unsafe { self.read(item, span.first.cast_mut().add(index * size)) }?);
        }
        self.py.list(items)
    }

    /// # Safety
    ///
    /// As for [`read`](Self::read), of the struct that has the member.
    #[inline(always)]
    pub(super) unsafe fn member(self, member: &Member, cells: *mut u8) -> PyResult<Object> {
        // SAFETY: the struct has the member's cell at this offset.
        unsafe { self.read(&member.converter, cells.add(member.offset)) }
    }

    /// # Safety
    ///
    /// As for [`member`](Self::member).
    unsafe fn members(self, members: &Members, cells: *mut u8) -> PyResult<Vec<Object>> {
        // SAFETY: this is the function's own condition.
        (members
            .all
            .iter()
            .map(|it| unsafe { self.member(it, cells) }))
        .collect()
    }

    /// # Safety
    ///
    /// As for [`member`](Self::member).
    pub(super) unsafe fn set_fields(
        self,
        on: &Object,
        fields: &Members,
        cells: *mut u8,
    ) -> PyResult<()> {
        for field in &fields.all {
            // SAFETY: this is the function's own condition.
            on.set(&field.attribute, &unsafe { self.member(field, cells) }?)?;
        }
        Ok(())
    }
}
