//! Builders, setters, getters of defaults, and `Debug`.

use crdsmith_runtime::Nullable;
use serde_json::json;

use crate::live::live_example_com::v1::depot::spec::{Login, Retry};
use crate::live::live_example_com::v1::station::{self, spec::Mode};
use crate::live::live_example_com::v1::{DepotSpec, StationSpec};

fn spec() -> DepotSpec {
    DepotSpec::builder().user("u").login(Login::new(1, "s")).host("h").build()
}

#[test]
fn required_fields_are_named_and_optional_ones_chained() {
    let spec = spec().with_replicas(5).with_retry(Retry::new().with_count(1));
    let login = json!({"port": 1, "secret": "s"});
    assert_eq!(
        json!(spec),
        json!({"host": "h", "user": "u", "login": login, "replicas": 5, "retry": {"count": 1}})
    );
    let spec = StationSpec::new()
        .with_note("n")
        .with_memory("1Gi")
        .with_ratio(0.5)
        .with_backup(Default::default());
    assert_eq!(json!(spec), json!({"note": "n", "memory": "1Gi", "ratio": 0.5, "backup": {}}));
}

#[test]
fn a_getter_gives_the_servers_default_for_an_absent_field() {
    assert_eq!(
        (spec().replicas_or_default(), spec().with_replicas(0).replicas_or_default()),
        (2, 0)
    );
    assert_eq!(spec().retry_or_default().count, Some(3));
    let mut station = StationSpec::new();
    assert_eq!((station.mode_or_default(), station.note_or_default()), (&Mode::Slow, Some("none")));
    station.note = Nullable::Null;
    assert_eq!(station.note_or_default(), None);
}

#[test]
fn debug_shows_what_is_set_under_a_name_that_is_true() {
    let mut backup = station::status::Backup::new().with_hour(3);
    assert_eq!(format!("{backup:?}"), "Backup { hour: Some(3) }");
    backup.unknown_fields.insert("newer".into(), true.into());
    assert!(format!("{backup:?}").ends_with(r#"unknown_fields: {"newer": Bool(true)} }"#));
    assert!(std::any::type_name_of_val(&backup).ends_with("::shared::station::Backup"));
}
