//! As main.c, through the Rust wrappers. One of the two libraries is second for the linker.

pub mod aligned;
pub mod clock;

fn books() -> [usize; 2] {
    [clock::books().unwrap(), aligned::books().unwrap()]
}

fn main() {
    let first = clock::Book::new(1).unwrap();
    assert_eq!(books(), [1, 0]);
    let second = aligned::Book::new(2).unwrap();
    assert_eq!(books(), [1, 1]);
    assert_eq!((first.pages(), second.pages()), (Ok(1), Ok(2)));
    drop(second);
    assert_eq!(books(), [1, 0]);
    drop(first);
    assert_eq!(books(), [0, 0]);

    assert!(std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() > 0);
    assert_eq!((clock::gettime(), aligned::alloc(4)), (Ok(12), Ok(5)));
    assert_eq!(aligned::String_::new().unwrap().text().unwrap(), "text");
}
