//! Generating into a folder that already holds files.

use std::fs;

use crdsmith::{Change, ChangeKind, Diagnostics};
use crdsmith_tests::crd::{crd, generate, object};
use crdsmith_tests::scratch::Scratch;
use serde_json::{Value, json};

fn widget() -> Value {
    crd("Widget", object(json!({ "size": { "type": "integer" } })))
}

/// Its pattern needs one more feature of the runtime.
fn gadget() -> Value {
    crd("Gadget", object(json!({ "name": { "type": "string", "pattern": "^a+$" } })))
}

fn write(scratch: &Scratch, crds: &[Value]) -> Result<Vec<Change>, Diagnostics> {
    generate(crds, "").unwrap().write(&scratch.path("out"))
}

#[test]
fn unchanged_files_are_not_touched() {
    let scratch = Scratch::default();
    write(&scratch, &[widget()]).unwrap();
    let path = "out/src/example_com/v1/widget.rs";
    // As git checks it out on Windows.
    scratch.write(path, scratch.read(path).replace('\n', "\r\n"));
    let modified = || fs::metadata(scratch.path(path)).unwrap().modified().unwrap();
    let before = modified();
    assert_eq!(write(&scratch, &[widget()]).unwrap(), []);
    assert_ne!(write(&scratch, &[widget(), gadget()]).unwrap(), []);
    assert_eq!(modified(), before);
}

#[test]
fn stale_files_of_ours_go_and_the_users_stay() {
    let scratch = Scratch::default();
    write(&scratch, &[widget(), gadget()]).unwrap();
    let copy = scratch
        .write("out/src/example_com/v1/copy.rs", scratch.read("out/src/example_com/v1/gadget.rs"));
    let taken_over = scratch.write("out/src/example_com/gadget.crd.json", "Mine now.\n");
    let readme = scratch.write("out/README.md", "Mine too.\n");

    let changes = write(&scratch, &[widget()]).unwrap();
    assert!(
        changes
            .iter()
            .any(|change| change.kind == ChangeKind::Remove && change.path.ends_with("gadget.rs"))
    );
    assert!(!scratch.path("out/src/example_com/v1/gadget.rs").exists());
    assert!(copy.exists() && taken_over.exists());
    assert_eq!(fs::read_to_string(readme).unwrap(), "Mine too.\n");
    assert!(
        !scratch.read("out/Cargo.toml").contains("regex"),
        "an unedited manifest follows the code"
    );
}

#[test]
fn a_strangers_file_stops_the_whole_write() {
    for path in ["out/src/lib.rs", "out/Cargo.toml", "out/.crdsmith"] {
        let scratch = Scratch::default();
        scratch.write(path, "# Mine.\n");
        let error = write(&scratch, &[widget()]).unwrap_err().to_string();
        assert!(error.contains(path) && error.contains("will not overwrite"), "{error}");
        assert_eq!(scratch.read(path), "# Mine.\n");
        assert_eq!(fs::read_dir(scratch.path("out")).unwrap().count(), 1);
    }
}

#[test]
fn edits_to_the_manifest_survive_and_new_features_arrive() {
    let scratch = Scratch::default();
    write(&scratch, &[widget()]).unwrap();
    let edited = scratch
        .read("out/Cargo.toml")
        .replace("0.1.0", "2.3.4")
        .replace("serde = \"1\"", "serde = \"1.0.200\" # pinned\nlog = \"0.4\"");
    scratch.write("out/Cargo.toml", &edited);
    assert_eq!(write(&scratch, &[widget()]).unwrap(), []);

    write(&scratch, &[widget(), gadget()]).unwrap();
    let merged = scratch.read("out/Cargo.toml");
    let without_feature = merged.replace(", \"regex\"]", "]");
    assert!(merged != edited && without_feature == edited, "{merged}");
    write(&scratch, &[widget()]).unwrap();
    assert_eq!(scratch.read("out/Cargo.toml"), merged);
}

#[test]
fn the_record_cannot_reach_outside_the_folder() {
    let scratch = Scratch::default();
    write(&scratch, &[widget()]).unwrap();
    let outside = scratch.write("outside.rs", scratch.read("out/src/lib.rs"));
    let record = format!("{}../outside.rs\n{}\n", scratch.read("out/.crdsmith"), outside.display());
    scratch.write("out/.crdsmith", record);
    write(&scratch, &[widget()]).unwrap();
    assert!(outside.exists());
}
