//! Unions, and the other helpers for writing a value by hand.

use crdsmith_runtime::admission::fill;
use crdsmith_runtime::{Nullable, prelude::*};
use serde_json::{Value, from_value, json};

use self::crds::unions_example_com::v1::courier::spec::{self, Counted, Filter, Via, via::Choice};
use self::crds::unions_example_com::v1::courier::status::parents::ParentRef;
use self::crds::unions_example_com::v1::{Courier, CourierSpec, CourierStatus};

mod crds {
    crdsmith_tests::include_fixture!("unions");
}

fn courier(spec: Value) -> Courier {
    from_value(json!({"metadata": {"name": "a", "resourceVersion": "1"}, "spec": spec})).unwrap()
}

#[test]
fn a_setter_clears_the_other_members_and_a_match_covers_the_choices() {
    let via = Via::bike("red").with_van(3);
    assert_eq!(json!(via), json!({"van": 3}));
    match via.choice() {
        Some(Choice::Van(size)) => assert_eq!(*size, 3),
        Some(Choice::Bike(_)) | None => panic!("{via:?}"),
    }
    assert_eq!(json!(Counted::namespace("n", 2).with_a("x")), json!({"a": "x", "weight": 2}));
    assert_eq!(
        json!(spec::AtMostOne::default_(true).with_note("n")),
        json!({"default": true, "note": "n"})
    );
    assert_eq!(json!(spec::Many::a("x").with_i("y")), json!({"i": "y"}));
    let prose = spec::Prose { night: Nullable::Null, ..spec::Prose::new() };
    assert_eq!(json!(prose.with_day("d")), json!({"day": "d"}));
}

#[test]
fn a_discriminator_follows_the_member() {
    let filter = Filter::redirect("there");
    assert_eq!(json!(filter), json!({"type": "Redirect", "redirect": "there"}));
    assert_eq!(
        json!(filter.with_mirror(Default::default())),
        json!({"type": "Mirror", "mirror": {}})
    );
}

#[test]
fn a_stored_union_with_two_members_or_a_misfit_is_kept_until_a_member_is_set() {
    for stored in [json!({"bike": "red", "van": 3}), json!({"van": "large"})] {
        let via = *courier(json!({"via": stored})).spec.via.unwrap();
        assert_eq!((via.choice(), json!(via)), (None, stored));
        assert_eq!(json!(via.with_bike("blue")), json!({"bike": "blue"}));
    }
}

/// The field of the spec, its other fields, its members, and whether the view has a choice.
type Case = (&'static str, Value, Value, fn(CourierSpec) -> bool);

#[test]
fn each_union_agrees_with_validation_for_every_pattern_of_members() {
    let cases: [Case; 7] = [
        ("via", json!({}), json!({"bike": "", "van": 1}), |it| it.via.unwrap().choice().is_some()),
        (
            "atMostOne",
            json!({"note": ""}),
            json!({"exact": "", "prefix": "", "default": true}),
            |it| it.at_most_one.unwrap().choice().is_some(),
        ),
        ("sized", json!({}), json!({"a": "", "b": ""}), |it| it.sized.unwrap().choice().is_some()),
        ("counted", json!({"weight": 1}), json!({"a": "", "b": "", "namespace": ""}), |it| {
            it.counted.unwrap().choice().is_some()
        }),
        ("twice", json!({"c": ""}), json!({"a": "", "b": ""}), |it| {
            it.twice.unwrap().a_or_b().is_some()
        }),
        ("twice", json!({}), json!({"c": "", "d": ""}), |it| it.twice.unwrap().c_or_d().is_some()),
        ("filter", json!({}), json!({"mirror": {}, "redirect": ""}), |it| {
            it.filter.unwrap().choice().is_some()
        }),
    ];
    for (key, others, members, has_choice) in cases {
        let members = members.as_object().unwrap();
        for pattern in 1..1_u32 << members.len() {
            let mut value = others.clone();
            let set = members.iter().enumerate().filter(|(index, _)| pattern >> index & 1 == 1);
            set.for_each(|(_, (member, sample))| value[member] = sample.clone());
            // Only the filter has a `type`. The server prunes it elsewhere.
            let objects = ["Mirror", "Redirect", "Drop"].map(|name| {
                value["type"] = name.into();
                courier(json!({key: value}))
            });
            let is_valid = objects.iter().any(|object| object.validate().is_ok());
            assert_eq!(is_valid, pattern.count_ones() == 1, "{key}: {value}");
            assert_eq!(has_choice(objects[0].spec.clone()), is_valid, "{key}: {value}");
        }
    }
}

#[test]
fn fields_that_may_be_set_together_are_no_union() {
    assert_eq!(json!(spec::ByValue::new().with_a("1").with_b("2")), json!({"a": "1", "b": "2"}));
    assert_eq!(json!(spec::AtLeastOne::new().with_a("1").with_b("2")), json!({"a": "1", "b": "2"}));
    assert_eq!(json!(spec::Chain::new().with_a("1").with_c("3")), json!({"a": "1", "c": "3"}));
}

#[test]
fn a_cursor_clears_the_other_members_only_when_it_sets_something() {
    let mut partial = Courier::partial("a");
    partial.spec().filter().redirect().set("there");
    partial.spec().filter().mirror().host().unset();
    assert_eq!(
        partial.as_json()["spec"]["filter"],
        json!({"type": "Redirect", "redirect": "there"})
    );
    partial.spec().filter().mirror().host().set("h");
    assert_eq!(
        partial.as_json()["spec"]["filter"],
        json!({"type": "Mirror", "mirror": {"host": "h"}})
    );
}

#[test]
fn a_default_never_replaces_the_member_that_a_user_chose() {
    let mut object = courier(json!({"via": {"van": 3}, "filter": {"type": "Drop"}}));
    let defaults = fill(&mut object, |it| {
        it.spec().via().bike().set("red");
        it.spec().filter().redirect().set("there");
        it.spec().sized().a().set("x");
    });
    defaults.unwrap();
    assert_eq!(
        json!(object.spec),
        json!({"via": {"van": 3}, "filter": {"type": "Drop"}, "sized": {"a": "x"}})
    );
}

#[test]
fn nor_does_a_default_that_is_added_to_a_set() {
    let mut object = courier(json!({"tagged": {"name": "mine"}}));
    fill(&mut object, |it| it.spec().tagged().tags().insert("x")).unwrap();
    assert_eq!(json!(object.spec), json!({"tagged": {"name": "mine"}}));
}

#[test]
fn a_union_in_the_settings_needs_optional_fields_of_the_struct() {
    let crd = std::fs::read_to_string(crdsmith_tests::fixture("types/unions.yaml")).unwrap();
    for (members, why) in
        [("'a', 'bb'", "no such field"), ("'a', 'weight'", "always set"), ("'a'", "two or more")]
    {
        let config = format!(
            "override = [{{ kind = 'Courier', path = 'spec.counted', union = [{members}] }}]"
        );
        let error = crdsmith_tests::crd::generate(&[&crd], &config).unwrap_err().to_string();
        assert!(error.contains(why) && error.contains("crdsmith.toml:1"), "{error}");
    }
}

#[test]
fn an_option_is_given_in_one_call() {
    let spec = |via: Option<Via>| CourierSpec::new().maybe(CourierSpec::with_via, via);
    assert_eq!(json!(spec(Some(Via::van(1)))), json!({"via": {"van": 1}}));
    assert_eq!(json!(spec(None)), json!({}));
    assert_eq!(Via::new().maybe(Via::with_bike, Some("red")), Via::bike("red"));
}

#[test]
fn a_controller_finds_its_own_entry_whatever_defaults_the_server_has_filled_in() {
    let stored =
        |name| json!({"controllerName": name, "parentRef": {"kind": "Gateway", "name": "g"}});
    let mut status: CourierStatus =
        from_value(json!({"parents": [stored("other"), stored("mine")]})).unwrap();
    for parent in [ParentRef::new("g"), ParentRef::new("g").with_kind("Mesh")] {
        status
            .parent_entry(&parent, "mine")
            .set_condition(StatusCondition::new("Accepted", true, "Ok"));
    }
    let accepted = status.parents.iter().flatten().map(|it| it.is_condition_true("Accepted"));
    assert_eq!(Vec::from_iter(accepted), [false, true, true]);
}
