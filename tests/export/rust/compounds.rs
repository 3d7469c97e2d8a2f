//! The cases of records, lists, several dtypes, errors and callbacks.

use std::num::ParseIntError;

use crate::fixture::*;
use crate::show::{Show, case};
use crate::{V, tensor};

fn with_leaf_size(leaf_size: usize) -> Options {
    Options {
        leaf_size,
        ..Options::default()
    }
}

fn texts(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|it| it.to_string()).collect()
}

pub(crate) fn records() {
    case!("record_defaults", show_options(&Options::default())?);
    let options = Options {
        leaf_size: 3,
        rounding: Some(Rounding::Up),
        label: "é".into(),
        radius: 1.5,
    };
    let usual = Sample::new(200, -0.5, [1., 2., 3.], (-2, 1 << 40), options);
    assert!(usual.is_set);
    let sample = Sample {
        is_set: false,
        limit: Some(0),
        ..usual
    };
    case!("record_argument", show_sample(&sample)?);
    let it = make_sample().unwrap();
    let Options {
        leaf_size,
        rounding,
        label,
        radius,
    } = it.options;
    case!(
        "record_result",
        it.tag,
        it.weight,
        it.is_set,
        it.position.to_vec(),
        it.span,
        it.limit,
        leaf_size,
        rounding,
        label,
        radius
    );
    case!(
        "optional_record",
        echo_optional_options(Some(&with_leaf_size(2)))?,
        echo_optional_options(None)?
    );
    let found = neighbours(2).unwrap();
    case!("record_with_tensor", found.ids, found.labels);
    case!(
        "record_goes_back",
        show_neighbours(&found)?,
        show_neighbours(&neighbours(0)?)?
    );
    let kept = bundle(4, true).unwrap();
    case!("record_with_objects", kept.counter, kept.spare, live()?, {
        drop(kept);
        live()?
    });
    let (mut values, two) = (V, Counter::new(2).unwrap());
    let (target, source) = values.split_at_mut(2);
    let plan = Transfer {
        factor: Some(&two),
        ..Transfer::new(target.into(), (&*source).into())
    };
    transfer(plan).unwrap();
    case!("record_with_views", values.to_vec());
    let wrong = Neighbours {
        ids: tensor(&[0f32], &[1]),
        labels: Vec::new(),
    };
    case!("wrong_field", show_neighbours(&wrong)?);

    let pair = || (1, "a".into());
    case!(
        "tuples_and_arrays",
        show_pair(pair(), [2, -3], Some((4, 5)))?,
        show_pair(pair(), [2, -3], None)?
    );
    case!(
        "blob",
        reverse_blob(&[1, 0, 255])?.to_vec(),
        reverse_blob(&[])?.len()
    );
    let path = join_path("données".as_ref(), "a.bin".as_ref()).unwrap();
    case!("path", path.display().to_string().replace('\\', "/"));
    case!(
        "constants",
        MOST_NEIGHBOURS,
        USUAL_ROUNDING,
        TENTH == 0.1,
        HIGHEST == u64::MAX,
        GREETING == "\"naïve\" \\ 🦀\n"
    );
    #[expect(deprecated)]
    let one = outdated();
    case!("deprecated_and_hidden", one?, unlisted()?);
}

pub(crate) fn lists() {
    case!(
        "list_of_text",
        join_texts(&["a", "", "é"])?,
        join_texts(&texts(&[]))?.len()
    );
    case!("zero_in_list", split_lines(&["a\0b"])?[0][0].len());
    let lines = split_lines(&["a b", "", "c"]).unwrap();
    case!(
        "nested_result",
        Vec::from_iter(lines.iter().map(Vec::len)),
        lines.concat()
    );
    let rows = [vec![Some(Rounding::Up), None], vec![]];
    case!(
        "nested_argument",
        show_nested(Some(&rows), &[(vec![1, 2].into(), -1)])?,
        show_nested(None, &[])?
    );
    case!(
        "optional_items",
        reverse_options(Some(&[Some(with_leaf_size(2)), None]))?,
        reverse_options(Some(&[]))?.map(|it| it.1),
        reverse_options(None)?
    );
    case!("list_of_views", sum_batches(&[&V[..1], &V[1..], &V])?);
    case!(
        "wrong_item",
        sum_batches(&[tensor(&V, &[4]), tensor(&[0i32], &[1])])?
    );
    let mut values = V;
    number_batches(values.rchunks_mut(2).collect()).unwrap();
    case!("list_of_written", values.to_vec());
    let made = ramps(2).unwrap();
    case!("list_of_tensors", made.len(), made[0], {
        drop(made);
        live()?
    });
    case!("broken_item", ramps_with_a_broken_one()?);
    let last = last_given(vec![(ramp(2).unwrap(), [0]), (ramp(1).unwrap(), [0])]).unwrap();
    case!("given_in_list", last, live()?);
    drop(last);
    let mut all = counters(3).unwrap();
    increment_all(all.iter_mut().collect()).unwrap();
    case!(
        "list_of_objects",
        total_of(&[&all[0], &all[2], &all[2]])?,
        live()?
    );
    drop(all);
    case!("nothing_of_lists_is_left", live()?);
}

pub(crate) fn dtypes() {
    let (mut floats, mut integers) = (tensor(&V, &[4]), tensor(&[1i32, 2], &[2]));
    case!(
        "each_dtype",
        scale(&mut floats.as_tensor_mut(), &tensor(&[2f32], &[1]))?,
        crate::elements(&floats),
        scale(&mut integers.as_tensor_mut(), &tensor(&[3i32], &[1]))?,
        integers.as_slice::<i32>().unwrap().to_vec()
    );
    let (small, large) = (tensor(&[0i32], &[1]), || tensor(&[0i64], &[1]));
    case!(
        "two_dtypes",
        widths(&[[0f64]], &small)?,
        widths(&[[0u8]], &large())?
    );
    case!(
        "no_such_dtype",
        scale(&mut large().as_tensor_mut(), &large())?
    );
    case!(
        "mixed_dtypes",
        widths(&[tensor(&[0f64], &[1]), tensor(&[0u8], &[1])], &small)?
    );
}

fn thrown<T: std::fmt::Debug>(outcome: Result<T, Error<ShelfError>>) -> String {
    match outcome.unwrap_err().into_variant().unwrap() {
        ShelfError::Width { expected, got } => format!("Width {expected} {got}"),
        ShelfError::Missing { value } => format!("Missing {value}"),
        ShelfError::Taken { message, status } => (message, status).show(),
        other => format!("{other:?}"),
    }
}

pub(crate) fn classes() {
    let mut shelf = Shelf::new(4, None).unwrap();
    shelf.put("ab").unwrap();
    shelf.put("c").unwrap();
    case!(
        "properties",
        shelf.width()?,
        shelf.count()?,
        format!("{shelf}"),
        Shelf::new(9, Some(&with_leaf_size(2)))?.options()?
    );
    let loaded = Shelf::from_bytes(&shelf.to_bytes().unwrap()).unwrap();
    case!("saved", loaded.to_string()?, loaded.width()?);
    case!("error_message", shelf.put("lengthy")?);
    case!(
        "error_fields",
        thrown(shelf.put("lengthy")),
        thrown(shelf.find("x"))
    );
    case!(
        "error_without_fields",
        thrown(Shelf::new(4, None)?.find("x")),
        thrown(Shelf::from_bytes(&[]))
    );
    case!("error_with_tensor", thrown(shelf.put("c")), live()?);
}

pub(crate) fn callbacks() {
    let mut seen = Vec::new();
    let count = repeat(10, |number| {
        seen.push(number);
        Ok(number != 2)
    });
    case!("callback", seen, count?);
    let cause = "x".parse::<u8>().unwrap_err();
    let own = Error::other(cause.clone());
    let error = repeat(3, |_| Err(own.clone())).unwrap_err();
    case!(
        "callback_throws",
        error == own && error.downcast_ref::<ParseIntError>() == Some(&cause)
    );
    case!(
        "exception_is_swallowed",
        swallow(|| Ok(()))?,
        swallow(|| Err(Error::other("no")))?
    );
    case!(
        "optional_callback",
        rename_all(
            &["a", "b"],
            Some(&mut |word, at| Ok((at > 0).then(|| format!("{word}{at}"))))
        )?,
        rename_all(&["a", "b"], None)?
    );
    case!(
        "callback_with_records",
        choose_options(|items| Ok(items.into_iter().rev().collect()))?
    );
    let mut state = tensor(&V, &[4]);
    let stepped = euler_step(&mut state.as_tensor_mut(), |state, change| {
        let state = state.as_slice::<f32>().map_err(Error::other)?;
        let change = change.as_mut_slice::<f32>().map_err(Error::other)?;
        change
            .iter_mut()
            .zip(state)
            .for_each(|(to, from)| *to = 2. * from);
        Ok(())
    });
    case!(
        "callback_with_views",
        stepped.map(|()| crate::elements(&state))?
    );
    let mut value = 0;
    let traded = trade(|counter, ramp| {
        value = counter.value()?;
        Ok(ramp)
    });
    case!(
        "callback_with_resources",
        value,
        { traded?.show() },
        live()?
    );
    case!(
        "callback_gives_tensor",
        sum_from(|| Ok(tensor(&[1., 2f64], &[2])))?
    );
    case!(
        "callback_gives_wrong_dtype",
        sum_from(|| Ok(tensor(&V, &[4])))?
    );
    case!(
        "callback_reenters",
        repeat(2, |_| Ok(repeat(3, |_| Ok(true))? == 3))?
    );
}
