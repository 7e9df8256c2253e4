use std::sync::Arc;

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

fn number(text: &str) -> Number {
    text.parse().unwrap()
}

#[test]
fn a_number_has_one_form_however_it_is_spelled() {
    for (spellings, plain) in [
        (&["80", "80.0", "8e1", "+800e-1", "5p4"][..], "80"),
        (&["-0", "0.000", "0e99"], "0"),
        (&["1.8446744073709551615e19"], "18446744073709551615"),
        (&["-.5", "-1p-1"], "-0.5"),
        (&["1e-7"], "0.0000001"),
    ] {
        for spelling in spellings {
            assert_eq!(
                (number(spelling), number(spelling).to_string()),
                (number(plain), plain.into())
            );
        }
    }
    assert_eq!(number("1e9999").to_string().len(), 10_000);
    for text in [
        "",
        ".",
        "1e",
        "1_0",
        "0x10",
        " 1",
        "NaN",
        "Inf",
        "1e10000",
        "1e-10001",
        "1e99999999999999",
    ] {
        assert!(text.parse::<Number>().is_err(), "{text}");
    }
}

#[test]
fn the_engines_refined_unknown_survives() {
    let prefixed = [0xc7, 0x09, 0x0c, 0x82, 0x01, 0xc2, 0x02, 0xa4, b'p', b'r', b'e', b'-'];
    let value = msgpack::decode(&prefixed, &Type::String).unwrap();
    let refined =
        Refinements { null: Some(false), prefix: Some("pre-".into()), ..Default::default() };
    assert_eq!(value, Value::Unknown(Some(Arc::new(refined))));
    assert_eq!(msgpack::encode(&value, &Type::String).unwrap(), prefixed);

    let (lower, upper) = (Some((number("0.1"), true)), Some((number("1e30"), false)));
    let bounded = Refinements {
        lower,
        upper,
        min_length: Some(1),
        max_length: Some(300),
        ..Default::default()
    };
    let value = Value::Unknown(Some(Arc::new(bounded)));
    assert_eq!(
        msgpack::decode(&msgpack::encode(&value, &Type::Number).unwrap(), &Type::Number),
        Ok(value)
    );
}

#[test]
fn set_elements_that_hold_an_unknown_never_merge() {
    let open = Value::list([1.into(), Value::UNKNOWN]);
    let closed = Value::list([1.into(), 2.into()]);
    let set = Value::set([open.clone(), closed.clone(), open.clone(), closed.clone()]);
    assert_eq!(set.children(), [closed, open.clone(), open]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn numbers_keep_their_order_and_floats_their_value(a in proptest::num::f64::NORMAL, b in any::<i64>()) {
        let (float, whole) = (Number::from_f64(a).unwrap(), Number::from(b >> 11));
        prop_assert_eq!(float.to_f64(), a);
        prop_assert_eq!(Some(float.cmp(&whole)), a.partial_cmp(&((b >> 11) as f64)));
    }

    #[test]
    fn damaged_msgpack_is_refused_or_has_the_type(place in 0..40usize, byte in any::<u8>(), cut in 30..50usize) {
        let ty = Type::from_json(br#"["object",{"a":["set","number"],"b":"dynamic","c":["map","bool"]}]"#).unwrap();
        let value = Value::object([
            ("a", Value::set([1.into(), Value::Number(number("0.1")), Value::unknown_not_null()])),
            ("b", Value::dynamic(Type::String, Value::string("text"))),
            ("c", Value::Map([("k".into(), Value::Bool(true))].into_iter().collect())),
        ]);
        let mut bytes = msgpack::encode(&value, &ty).unwrap();
        let place = place % bytes.len();
        bytes[place] = byte;
        bytes.truncate(cut);
        if let Ok(read) = msgpack::decode(&bytes, &ty) {
            prop_assert!(msgpack::encode(&read, &ty).is_ok());
        }
    }
}
