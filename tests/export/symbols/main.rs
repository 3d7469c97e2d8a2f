//! As main.c, through the Rust wrappers. One of the two libraries is second for the linker.

pub mod aligned;
pub mod clock;

fn books() -> [usize; 2] {
    [clock::books().unwrap(), aligned::books().unwrap()]
}

#[expect(deprecated)]
fn awkward_items() {
    use aligned::{Error_, RGB, Result_, Value};
    use dlpack_core::IntoDLTensor;

    assert!(aligned::EOF == i64::MIN && aligned::PATH_MAX.is_nan() && aligned::RGB == "a\0??/ */");
    let record = RGB {
        cell: Some([1, 2]),
        ..RGB::default()
    };
    assert_eq!(
        aligned::text(&record, &["a"], Some("b".as_ref())).unwrap(),
        r#"RGB { class: Some(7), type: Some("é\0"), errno: Old, value: "é", cell: Some([1, 2]) } ["a"] Some("b")"#
    );

    let tensor = || vec![0f32; 2].into_dltensor().unwrap();
    let mut given = aligned::free_result(Result_::new(vec![tensor()])).unwrap();
    given.result = Some(tensor());
    let error = aligned::free_result(given).unwrap_err();
    assert_eq!(error.to_string().len(), 600);
    let Some(Error_::Result { value: record }) = error.into_variant() else {
        panic!("another variant")
    };
    let (lent, numbers) = (tensor(), &mut [0]);
    let loan = vec![(&lent).into(), (&[1f32]).into()];
    aligned::cells(vec![Value {
        record,
        loan,
        numbers,
    }])
    .unwrap();
    assert_eq!(numbers, &[3]);
}

fn main() {
    awkward_items();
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
