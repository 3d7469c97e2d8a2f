//! From Python's lists, tuples, records, paths and bytes to cells, in the memory of a call.

use alloc::format;
use alloc::vec::Vec;
use core::alloc::Layout;
use core::iter::zip;
use core::mem::MaybeUninit;
use core::ptr;

use dlpack_convention::{MOST_ITEMS, Status};

use super::converter::{Converter, Kind, Member, Members};
use super::inputs::{Arena, Inputs, Loan, span_of};
use super::object::{Items, Object, PyResult, Raised};
use super::torch::Description;
use crate::ffi::cell::Span;
use crate::ffi::entries::Slot;

impl Inputs<'_> {
    pub(super) fn arena(&mut self) -> &mut Arena {
        self.arena.get_or_insert_default()
    }

    /// Room for `count` values of this layout.
    pub(super) fn allocate(&mut self, layout: Layout, count: usize) -> PyResult<*mut u8> {
        let mut memory = Vec::<Slot>::new();
        let slots = layout
            .size()
            .saturating_mul(count)
            .div_ceil(size_of::<Slot>());
        if memory.try_reserve_exact(slots).is_err() {
            let message = format!("cannot allocate a copy of {count} items");
            return Err(self.connection.fail(Status::OutOfMemory as i32, &message));
        }
        let first = memory.as_mut_ptr().cast();
        self.arena().memory.push(memory);
        Ok(first)
    }

    /// The address of a new cell for a value that is present. The caller keeps `value` alive.
    #[inline(never)]
    pub(super) fn new_cell(&mut self, converter: &Converter, value: &Object) -> PyResult<*mut u8> {
        let cell = self.allocate(converter.layout, 1)?;
        // SAFETY: it has the converter's layout, and lasts as long as `self`.
        unsafe { self.write_present(converter, value, cell) }.map(|()| cell)
    }

    /// # Safety
    ///
    /// `cell` has room for the converter's cell. It and `value` last until the library has read it.
    #[inline(always)]
    pub(super) unsafe fn write(
        &mut self,
        converter: &Converter,
        value: &Object,
        cell: *mut u8,
    ) -> PyResult<()> {
        let is_absent = converter.is_optional && value.is(&self.connection.none);
        // SAFETY: an optional cell is null, the value's own pointer, or else a pointer to its cell.
        unsafe {
            if is_absent {
                cell.cast::<*const u8>().write(ptr::null());
            } else if converter.is_optional && !converter.kind.is_pointer() {
                cell.cast::<*const u8>()
                    .write(self.new_cell(converter, value)?);
            } else {
                self.write_present(converter, value, cell)?;
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`write`](Self::write), of a cell that is not optional.
    unsafe fn write_present(
        &mut self,
        converter: &Converter,
        value: &Object,
        cell: *mut u8,
    ) -> PyResult<()> {
        // SAFETY: each kind's cell is written as the type that it has. A slot starts with its value.
        unsafe {
            let put_slot = |slot: Slot| {
                cell.copy_from_nonoverlapping(slot.as_ptr().cast(), converter.layout.size())
            };
            let put_span = |span| cell.cast::<Span<u8>>().write(span);
            match &converter.kind {
                Kind::Number(_) | Kind::Enum { .. } => self.scalar(converter, value).map(put_slot),
                Kind::Text => self.text(converter, value).map(put_span),
                Kind::Path | Kind::Blob => self.bytes(converter, value).map(put_span),
                Kind::Tensor(_) | Kind::Object { .. } => {
                    self.pointer(converter, value, cell).map(put_slot)
                }
                Kind::List(item) => self.list(converter, item, value).map(put_span),
                Kind::Tuple(members) => self.write_tuple(converter, members, value, cell),
                Kind::Record { class, fields } => {
                    if !value.class().is(class) {
                        converter.to_c.call([value])?;
                    }
                    self.write_record(fields, value, cell)
                }
                Kind::View(_) | Kind::Stream | Kind::Callback(_) => {
                    unreachable!("none is in a cell")
                }
            }
        }
    }

    fn bytes(&mut self, converter: &Converter, value: &Object) -> PyResult<Span<u8>> {
        let bytes = converter.to_c.call([value])?;
        let span = span_of(bytes.to_bytes()?);
        self.arena().keepers.push(bytes);
        Ok(span)
    }

    /// A tensor or a handle, as it would be passed by itself.
    fn pointer(&mut self, converter: &Converter, value: &Object, cell: *mut u8) -> PyResult<Slot> {
        let count = usize::from(matches!(converter.kind, Kind::Tensor(_)));
        let mut unused = MaybeUninit::uninit();
        let description = match self.allocate(Layout::new::<Description>(), count)? {
            _ if count == 0 => &mut unused,
            // SAFETY: it has that layout, and nothing else uses it.
            memory => unsafe { &mut *memory.cast() },
        };
        let mut loan = Loan::new(description);
        let slot = self.parameter(converter, value, &mut loan, cell)?;
        self.arena().keepers.extend(loan.keeper);
        Ok(slot.expect("it is a pointer"))
    }

    /// The helpers refuse a `str`, too many items, and a tuple or an array of another length.
    fn items(&self, converter: &Converter, value: &Object) -> PyResult<Items> {
        let class = value.class();
        let is_usual = (class.is(&self.connection.list) || class.is(&self.connection.tuple))
            && value.len()? <= MOST_ITEMS;
        let usual = is_usual.then(|| value.items()).transpose()?;
        let is_whole = |items: &Items| match &converter.kind {
            Kind::Tuple(members) => members.all.len() == items.count,
            _ => true,
        };
        match usual.filter(is_whole) {
            Some(items) => Ok(items),
            None => converter.to_c.call([value])?.items(),
        }
    }

    fn list(&mut self, list: &Converter, item: &Converter, value: &Object) -> PyResult<Span<u8>> {
        let (items, layout) = (self.items(list, value)?, item.cell_layout());
        let (first, count) = (self.allocate(layout, items.count)?, items.count);
        for (index, value) in items.iter().enumerate() {
            // SAFETY: there is room for each item's cell, and the arena keeps that and the items.
            unsafe { self.write(item, &value, first.add(index * layout.size())) }
                .map_err(|raised| self.failed_at(raised, &format!("[{index}]")))?;
        }
        self.arena().keepers.push(items.into_tuple());
        Ok(Span { first, count })
    }

    /// # Safety
    ///
    /// As for [`write`](Self::write).
    unsafe fn write_tuple(
        &mut self,
        tuple: &Converter,
        members: &Members,
        value: &Object,
        cells: *mut u8,
    ) -> PyResult<()> {
        let items = self.items(tuple, value)?;
        assert_eq!(items.count, members.all.len(), "the helpers check this");
        for (member, value) in zip(&members.all, items.iter()) {
            // SAFETY: the struct has this member, and the arena keeps the items.
            unsafe { self.write_member(member, &value, cells) }?;
        }
        self.arena().keepers.push(items.into_tuple());
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`write`](Self::write).
    unsafe fn write_record(
        &mut self,
        fields: &Members,
        record: &Object,
        cells: *mut u8,
    ) -> PyResult<()> {
        for field in &fields.all {
            // The record may get another value meanwhile, so it does not keep this one alive.
            let value = record.attribute(&field.attribute)?;
            // SAFETY: the struct has this member, and the arena keeps the value.
            unsafe { self.write_member(field, &value, cells) }?;
            self.arena().keepers.push(value);
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`write`](Self::write), of the struct that has the member.
    unsafe fn write_member(
        &mut self,
        member: &Member,
        value: &Object,
        cells: *mut u8,
    ) -> PyResult<()> {
        // SAFETY: the struct has the member's cell at this offset.
        unsafe { self.write(&member.converter, value, cells.add(member.offset)) }
            .map_err(|raised| self.failed_at(raised, &member.place))
    }

    #[cold]
    fn failed_at(&mut self, raised: Raised, place: &str) -> Raised {
        self.arena().path.insert_str(0, place);
        raised
    }
}
