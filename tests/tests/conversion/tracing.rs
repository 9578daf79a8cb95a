//! Where a field of one version is in another.

use crdsmith_engine::convert::{Handling, Kind, Tracer};
use crdsmith_engine::{Pointer, Segment, type_of};
use crdsmith_runtime::CustomObject;
use serde_json::{Value, json};

use crate::crds::trips_example_com::v1::Caravan;
use crate::ferries::{self, crds::trips_example_com::v1::Ferry, ferry};
use crate::support::{VERSIONS, caravan, convert};
use crate::{random_ferries, random_trips};

fn tracer<'a>(kind: &'a Kind<'a>, objects: [&'a Value; 2]) -> Tracer<'a> {
    kind.tracer(objects.map(|it| type_of(it).0), objects).unwrap()
}

/// A field within `spec`, written as `menu.0.price`.
fn field(path: &str) -> Pointer {
    let step = |word: &str| word.parse().map_or(Segment::Key(word.into()), Segment::Index);
    Pointer(["spec"].into_iter().chain(path.split('.')).map(step).collect())
}

fn fields(paths: &str) -> Vec<Pointer> {
    paths.split_whitespace().map(field).collect()
}

#[test]
fn a_field_is_traced_through_swaps_splits_and_several_links() {
    let old = caravan("v1", json!({"address": "inn:80", "leader": "Ada"}));
    let new = convert(&old, "v3");
    let tracer = tracer(Caravan::conversions().unwrap(), [&old, &new]);
    for (from, to, handling) in [
        ("left", "right", Handling::Moved),
        ("leader", "team.chief", Handling::Moved),
        ("camels.3.nick", "animals.3.name", Handling::Moved),
        ("address", "host port", Handling::Split),
    ] {
        let trace = tracer.trace(&field(from));
        assert_eq!((trace.places, trace.handling), (fields(to), handling), "{from}");
    }
    assert_eq!(tracer.outermost(&field("leader")), fields("team"));
}

#[test]
fn an_item_of_a_keyed_list_is_traced_by_its_key() {
    let item = |name, price| json!({"name": name, "price": price});
    let list = ferry("v2", json!({"menu": [item("tea", 1), item("tea", 2), item("ale", 3)]}));
    let (map, kind) = (ferries::convert(&list, "v1"), Ferry::conversions().unwrap());
    let there = tracer(kind, [&list, &map]);
    // The map has only the last item of each key, and no field but the price.
    for (from, to) in [("1.price", "menu.tea"), ("2", "menu.ale"), ("0.price", ""), ("2.note", "")]
    {
        assert_eq!(there.trace(&field(&format!("menu.{from}"))).places, fields(to), "{from}");
    }
    assert_eq!(there.trace(&field("menu.2.name")).handling, Handling::Converted);

    let back = tracer(kind, [&map, &list]);
    assert_eq!(back.trace(&field("menu.ale")).places, fields("menu.2.price menu.2.name"));
    assert_eq!(back.outermost(&field("menu.ale")), fields("menu.2"));
}

/// Checks each scalar at or below `at` that is said to arrive unchanged, and counts them.
fn check_scalars(tracer: &Tracer<'_>, at: &Pointer, [old, new]: [&Value; 2]) -> usize {
    let below = |inner: Pointer| check_scalars(tracer, &inner, [old, new]);
    match at.get(old).unwrap() {
        Value::Object(fields) => fields.keys().map(|key| below(at.key(key))).sum(),
        Value::Array(items) => (0..items.len()).map(|index| below(at.index(index))).sum(),
        scalar => {
            let trace = tracer.trace(at);
            let place = trace.places.first().filter(|_| trace.handling <= Handling::Rewrapped);
            let Some(arrived) = place.and_then(|it| it.get(new)) else { return 0 };
            assert_eq!(arrived, scalar, "{at} at {trace:?}\n{old}\n{new}");
            1
        }
    }
}

#[test]
fn conversion_puts_each_value_where_it_is_traced_to() {
    let checked = std::cell::Cell::new(0);
    let check = |kind: &Kind<'_>, old: &Value| {
        for version in VERSIONS {
            let new = kind.convert(old.clone(), &format!("trips.example.com/{version}")).unwrap();
            let (objects, spec) = ([old, &new], Pointer::from_iter(["spec"]));
            checked.set(checked.get() + check_scalars(&tracer(kind, objects), &spec, objects));
        }
    };
    random_trips::for_each_object(|_, old, _| check(Caravan::conversions().unwrap(), &old));
    random_ferries::for_each_object(|_, old, _| check(Ferry::conversions().unwrap(), &old));
    assert!(checked.get() > 1000, "{checked:?}");
}
