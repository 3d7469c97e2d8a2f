//! A crate that two libraries depend on. Each of them gets its own copy of the count.

use std::sync::atomic::{AtomicUsize, Ordering};

use dlpack_core::export;

static BOOKS: AtomicUsize = AtomicUsize::new(0);

#[export]
pub struct Book(u32);

#[export]
impl Book {
    pub fn new(pages: u32) -> Self {
        BOOKS.fetch_add(1, Ordering::SeqCst);
        Self(pages)
    }

    pub fn pages(&self) -> u32 {
        self.0
    }
}

impl Drop for Book {
    fn drop(&mut self) {
        BOOKS.fetch_sub(1, Ordering::SeqCst);
    }
}

#[export]
pub fn books() -> usize {
    BOOKS.load(Ordering::SeqCst)
}
