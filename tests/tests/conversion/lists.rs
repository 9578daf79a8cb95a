//! Items of a list without keys keep their carried fields through edits, and never get another's.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{caravan, edited, try_convert};

/// Stops, each written as `<town><nights>` and then the inn that v1 lacks: `a1X b2`.
fn stops(text: &str) -> Value {
    let stop = |word: &str| {
        let mut stop = json!({"town": &word[..1], "nights": word[1..2].parse::<u8>().unwrap()});
        if word.len() > 2 {
            stop["inn"] = word[2..].into();
        }
        stop
    };
    text.split_whitespace().map(stop).collect()
}

/// Checks that a client of v1 which turns `before` into what it sees of `after` gets `after`.
#[track_caller]
fn check(before: &str, after: &str) {
    let seen = Vec::from_iter(after.split_whitespace().map(|word| &word[..2])).join(" ");
    let spec = json!({"stops": stops(before)});
    let spec = edited("v2", spec, "v1", |spec| spec["stops"] = stops(&seen));
    assert_eq!(spec["stops"], stops(after), "from {before}");
}

#[test]
fn an_item_keeps_its_data_while_its_strings_stay_the_same() {
    check("a1A", "a2A");
    check("a1A b1B c1C", "a1A b5B c1C");
    check("a1A b2B c3C", "a4A b5B c6C");
    check("a2A b3B", "a3A b2B");
}

#[test]
fn reordering_inserting_and_deleting_move_the_data_with_its_item() {
    check("a1A b1B c1C", "c1C a1A b1B");
    check("a1A b1B c1C", "b1B c1C d1");
    check("a1A b1B", "x1 a1A y1 b1B");
    check("a1A b1 c1C", "b1");
    check("a2A", "a3 a2A");
}

#[test]
fn an_item_that_is_edited_and_moved_at_once_is_known_by_its_strings() {
    check("a1A b1B", "x1 a2A b1B");
    check("a2A b2B", "b3B a3A");
    check("a2A b2B c2C", "b3B c3C d3");
}

#[test]
fn an_item_with_another_string_gets_nothing() {
    check("a2A", "z2");
    check("a2A b2B c2C", "a2A x2 c2C");
}

#[test]
fn look_alikes_keep_their_data_only_where_the_answer_is_certain() {
    check("a1A a2B", "a2B");
    check("a1A a2B", "a2B a1A");
    check("a1A b1 a1B", "a1A a1B");
    check("a1A a1A a1A", "a1A a2A");
    // Either could have gone, been edited or been added.
    check("a1A a1B", "a1");
    check("a1A a1", "a1");
    check("a1A a2B", "a3 a4");
    check("a1A", "a1 a1");
}

#[test]
fn what_the_server_defaults_is_no_edit() {
    let before = json!({"stops": [{"town": "a", "inn": "A"}, {"town": "b", "inn": "B"}]});
    let spec = edited("v2", before, "v1", |spec| spec["stops"] = stops("b1 a1"));
    assert_eq!(spec["stops"], stops("b1B a1A"));
}

/// `count` stops in distinct towns, of which about one in `rarity` has an inn.
fn journey(count: usize, rarity: usize, rng: &mut Rng) -> Vec<Value> {
    let stop = |index| {
        let mut stop = json!({"town": format!("t{index}"), "nights": rng.u8(1..4)});
        if rng.usize(..rarity) == 0 {
            stop["inn"] = format!("i{index}").into();
        }
        stop
    };
    (0..count).map(stop).collect()
}

/// The most stops with an inn each that v1 can carry, to the nearest hundred.
fn limit() -> usize {
    let fits = |count: &usize| {
        let stops = journey(*count, 1, &mut Rng::with_seed(0));
        try_convert(&caravan("v2", json!({"stops": stops})), "v1").is_ok()
    };
    Vec::from_iter((100..20_000).step_by(100)).partition_point(fits) * 100
}

/// What a client of v1 makes of `before` by writing what it sees of `after`.
fn through_v1(before: &[Value], after: &[Value]) -> Value {
    let seen = after.iter().map(|stop| json!({"town": stop["town"], "nights": stop["nights"]}));
    edited("v2", json!({"stops": before}), "v1", |spec| spec["stops"] = seen.collect())["stops"]
        .take()
}

#[test]
fn random_writes_to_lists_up_to_the_limit_keep_all_the_data() {
    let limit = limit();
    assert!(limit >= 4000, "only {limit} fit");
    for seed in 0..crdsmith_tests::cases(400) {
        let rng = &mut Rng::with_seed(seed);
        let (count, rarity) = match seed {
            0..5 => (limit - 100, 1),
            5..10 => (20_000, 50),
            _ => (rng.usize(1..100), rng.usize(1..20)),
        };
        let before = journey(count, rarity, rng);
        let mut after = before.clone();
        match seed % 5 {
            0 => after[rng.usize(..count)]["nights"] = rng.u8(4..9).into(),
            1 => after.iter_mut().for_each(|stop| stop["nights"] = rng.u8(4..9).into()),
            2 => rng.shuffle(&mut after),
            3 => after.retain(|_| rng.u8(..4) > 0),
            _ => after.insert(rng.usize(..=count), json!({"town": "new", "nights": 1})),
        }
        assert!(through_v1(&before, &after) == json!(after), "seed {seed}");
    }
}

#[test]
fn any_mixture_of_changes_that_keeps_the_strings_keeps_the_data() {
    for seed in 0..crdsmith_tests::cases(2000) {
        let rng = &mut Rng::with_seed(seed);
        let before = journey(rng.usize(1..12), 1, rng);
        let mut after = before.clone();
        for stop in &mut after {
            if rng.u8(..3) == 0 {
                stop["nights"] = rng.u8(4..9).into();
            }
        }
        after.retain(|_| rng.u8(..5) > 0);
        for serial in 0..rng.u8(..3) {
            after.insert(
                rng.usize(..=after.len()),
                json!({"town": format!("new {serial}"), "nights": 9}),
            );
        }
        if rng.bool() {
            rng.shuffle(&mut after);
        }
        assert_eq!(through_v1(&before, &after), json!(after), "seed {seed}");
    }
}

/// A long list has prints of only some items, and the rest may share their towns or be just like them.
#[test]
fn deleting_from_a_long_list_gives_no_item_the_data_of_another() {
    for seed in 0..crdsmith_tests::cases(500) {
        let rng = &mut Rng::with_seed(seed);
        let mut before = journey(70, 10, rng);
        for (index, stop) in before.iter_mut().enumerate() {
            // Only items without data are ever just alike, so every answer is certain.
            stop["town"] = format!("t{}", index / 6 * 2 + rng.usize(..2)).into();
            stop["nights"] = if stop["inn"].is_null() { rng.usize(2..4) } else { 9 + index }.into();
        }
        let mut after = before.clone();
        after.retain(|_| rng.bool());
        assert!(through_v1(&before, &after) == json!(after), "seed {seed}");
    }
}
