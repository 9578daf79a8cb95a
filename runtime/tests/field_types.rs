//! The typed accessors of timestamps, durations, bytes, quantities and numbers.

use crdsmith_runtime::{Bytes, Date, Duration, Number, Quantity, Timestamp};

#[test]
fn timestamps_parse_whatever_their_offset_case_and_precision() {
    for text in
        ["2024-01-02T03:04:05Z", "2024-01-02t04:04:05+01:00", "2024-01-02T03:04:05.0000000001z"]
    {
        assert_eq!(Timestamp::from_text(text).parse().unwrap().as_second(), 1_704_164_645);
    }
    assert!(Timestamp::from_text("2024-01-02T03:04:05").parse().is_err());
    assert_eq!(Timestamp::now().parse().unwrap().subsec_nanosecond(), 0);
    assert_eq!(Date::from_text("2024-02-29").parse().unwrap().day(), 29);
}

#[test]
fn durations_take_gos_syntax_and_the_servers_loose_one() {
    for (text, millis) in [
        ("0", Some(0)),
        ("1h30m", Some(5_400_000)),
        ("-1.5s", Some(-1500)),
        ("1 week", Some(604_800_000)),
        ("P1D", Some(86_400_000)),
        ("x 5s y", Some(5000)),
        ("5", None),
        ("1y", None),
        ("", None),
    ] {
        assert_eq!(
            Duration::from_text(text).parse().ok().map(|span| span.as_millis()),
            millis,
            "{text}"
        );
    }
}

#[test]
fn quantities_round_away_from_zero() {
    for (text, whole, millis) in [
        ("500m", 1, 500),
        ("1.5Ki", 1536, 1_536_000),
        ("-.0001", -1, -1),
        ("2e3", 2000, 2_000_000),
        ("+1k", 1000, 1_000_000),
    ] {
        let quantity = Quantity::from(text);
        assert_eq!((quantity.to_i64(), quantity.to_millis()), (Ok(whole), Ok(millis)), "{text}");
    }
    assert_eq!(Quantity::from("250m").to_f64(), Ok(0.25));
    for text in ["", "Gi", "1gb", "1.2.3", "8Ei", "1e99"] {
        assert!(Quantity::from(text).to_i64().is_err(), "{text}");
    }
}

#[test]
fn numbers_compare_by_exact_value() {
    assert_eq!(Number::from(4), Number::from(4.0));
    assert!(Number::from(9_007_199_254_740_993_i64) > Number::from(9_007_199_254_740_992.0));
    assert!(Number::from(0.5) > Number::from(0));
}

#[test]
fn values_survive_their_text_and_no_text_panics() {
    let mut random = fastrand::Rng::with_seed(3);
    let alphabet: Vec<_> = "0019.-+:eEiKmsµhTZ =".chars().collect();
    for _ in 0..5000 * std::env::var("CRDSMITH_FUZZ").map_or(1, |it| it.parse().unwrap()) {
        let span = std::time::Duration::from_nanos(random.u64(..1 << 62) >> random.u32(..62));
        assert_eq!(Duration::from(span).parse().unwrap().unsigned_abs(), span);
        let bytes: Vec<_> = (0..random.usize(..9)).map(|_| random.u8(..)).collect();
        assert_eq!(Bytes::encode(&bytes).decode().unwrap(), bytes);

        let text: String =
            (0..random.usize(..12)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
        let _ = (Duration::from_text(&text).parse(), Timestamp::from_text(&text).parse());
        let quantity = Quantity::from(text);
        if let Ok(whole) = quantity.to_i64() {
            assert!(
                (whole as f64 - quantity.to_f64().unwrap()).abs()
                    <= 1.0 + whole.abs() as f64 * 1e-12
            );
        }
    }
}
