//! The `[conversion]` settings: their errors, and the file for the user's functions.

use std::fs;

use crdsmith::{ConversionRule, Diagnostics, Generated, Layout, Settings};
use crdsmith_tests::{fixture, scratch::Scratch};
use serde_json::json;

fn generate(config: &str, layout: Layout) -> Result<Generated, Diagnostics> {
    let mut settings = Settings::from_toml("crdsmith.toml", config)?;
    settings.inputs = vec![fixture("conversion/caravan.yaml").into()];
    settings.layout = layout;
    crdsmith::generate(&settings)
}

/// A rule whose keys are parted by `; `.
fn rule(from: &str, to: &str, keys: &str) -> String {
    let keys = keys.replace("; ", "\n");
    format!("[[conversion.rule]]\nkind = 'Caravan'\nversions = ['{from}', '{to}']\n{keys}\n")
}

#[track_caller]
fn assert_refused(config: &str, expected: &str) {
    let error = generate(config, Layout::Inline).expect_err(config).to_string();
    assert!(error.contains("error: crdsmith.toml:"), "{error}");
    assert!(error.contains(expected), "{config}\n{error}");
}

#[test]
fn a_rule_is_checked_against_both_schemas() {
    for (keys, expected) in [
        ("from = 'spec.leeder'; to = 'spec.site'", "did you mean `leader`?"),
        ("from = 'spec.leader'; to = 'spec.crew.laeder'", "v2 has no field `spec.crew.laeder`"),
        ("from = 'spec..leader'; carry = true", "is not a path"),
        ("from = 'metadata.name'; to = 'spec.site'", "`metadata` of a resource cannot be changed"),
        ("from = 'spec.stops.town'; to = 'spec.site'", "not within the same list item"),
        ("from = 'spec.leader[*]'; to = 'spec.site'", "has no list or map"),
        ("from = 'spec.stops[*].town'; to = 'spec.site'", "not within the same list item"),
        ("from = 'spec.camels[*].nick'; to = 'spec.animals[*].name'", "a rule for the list too"),
        ("from = 'spec.left'; to = 'spec.left'", "changes nothing"),
        ("from = 'spec.days'; to = 'spec.port'", "write `change = \"scalar\"`"),
        ("from = 'spec.weightKg'; to = 'spec.tolls'", "write `change = \"list\"`"),
        ("from = 'spec.permit'; to = 'spec.permit'; change = 'scalar'", "with `functions`"),
        ("from = 'spec.tolls'; to = 'spec.tolls'; change = 'scalar'", "end both paths with `[*]`"),
        ("from = 'spec.pace'; to = 'spec.pace'; values = { slw = 'Slow' }", "did you mean `slow`?"),
        ("from = 'spec.pace'; to = 'spec.pace'; values = { slow = 1 }", "spec.pace: Invalid value"),
        ("to = 'spec.port'; supply = '80'", "must be of type integer"),
        (
            "to = 'spec.animals'; supply = [{ age = -1 }]",
            "spec.animals[0].age in body should be greater",
        ),
        ("from = 'spec.water'; supply = 256", "should be less than"),
        ("to = 'spec.crew'; supply = { sise = 1 }", "did you mean `size`?"),
        ("to = 'spec.days'; supply = 1", "has a place for `spec.days`"),
        ("from = 'spec.left'; carry = true", "has a place for `spec.left`"),
        ("to = 'spec.crew.size'; carry = true", "carry `spec.crew` instead"),
        ("from = 'spec.leader'", "needs both `from` and `to`"),
        ("carry = true", "names no field"),
        ("to = 'spec.port'; carry = true; supply = 1", "both `supply` and `carry`"),
        ("from = 'spec.address'; to = ['spec.host', 'spec.port']", "only `functions`"),
        ("from = 'spec.days'; to = 'spec.days'; functions = ['a b', 'c']", "not a Rust name"),
        ("from = 'spec.days'; to = 'spec.days'; functions = ['a', 'b']", "crate::conversions"),
        ("from = 'spec.days'; to = 'spec.days'; chnage = 'scalar'", "did you mean `change`?"),
        ("from = 3", "expected a path"),
    ] {
        assert_refused(&rule("v1", "v2", keys), expected);
    }
}

#[test]
fn a_supplied_value_is_judged_as_the_server_would_judge_it() {
    let settings = Settings::from_file(&fixture("faults/supply-invalid/crdsmith.toml")).unwrap();
    let errors = Vec::from_iter(crdsmith::generate(&settings).unwrap_err());
    let expected = [
        (7, "should match '^[a-z]+$'"),
        (12, "spec.owner.name: Required value"),
        (17, "should be a multiple of 5"),
    ];
    assert_eq!(errors.len(), expected.len(), "{errors:?}");
    for (error, (line, text)) in errors.iter().zip(expected) {
        assert!(error.place.line == Some(line) && error.message.contains(text), "{error}");
    }
}

#[test]
fn a_supplied_object_may_get_its_required_field_from_another_rule() {
    let supply = |path: &str| ConversionRule::new("Widget", ["v1", "v2"]).to(path);
    let mut settings = Settings::default();
    settings.inputs = vec![fixture("faults/supply-invalid/crds.yaml").into()];
    settings.conversion.rules =
        vec![supply("spec.owner").supply(json!({})), supply("spec.owner.name").supply("nobody")];
    assert_eq!(crdsmith::generate(&settings).unwrap().warnings().iter().count(), 0);
}

#[test]
fn a_path_may_leave_out_the_star_before_a_key() {
    let code = |from: &str, to: &str| {
        let list = rule("v1", "v2", "from = 'spec.camels'; to = 'spec.animals'");
        let config = list + &rule("v1", "v2", &format!("from = '{from}'; to = '{to}'"));
        let generated = generate(&config, Layout::Inline).unwrap();
        generated.files().map(|(_, text)| text).collect::<String>()
    };
    assert_eq!(
        code("spec.camels.nick", "spec.animals.name"),
        code("spec.camels[*].nick", "spec.animals[*].name")
    );
}

#[test]
fn rules_are_checked_against_each_other_and_the_crds() {
    let carry = |from, to| rule(from, to, "from = 'spec.permit'; carry = true");
    let (first, moves) = (carry("v1", "v2"), "from = 'spec.crew'; to = 'spec.team'");
    assert_refused(&first.repeat(2), "`spec.permit` of v1 is named twice");
    assert_refused(
        &(first.clone() + &rule("v2", "v3", moves) + &carry("v1", "v3")),
        "already lead",
    );
    assert_refused(&first.replace("Caravan", "Caravn"), "did you mean `Caravan`?");
    assert_refused(&carry("v1", "v9"), "Caravan has no version `v9`");
    assert_refused(&carry("v1", "v1"), "two different versions");
    assert_refused(&format!("exclude = ['v2']\n{first}"), "which is not generated");
    assert_refused("[conversion]\nhubs = { Caravan = 'v9' }", "has no version `v9`");
    assert_refused("[conversion]\nundecided = 'cary'", "did you mean `carry`?");
}

#[test]
fn versions_without_rules_link_to_the_hub() {
    let links = |config| {
        let generated = generate(config, Layout::Crate).unwrap();
        let (_, text) =
            generated.files().find(|(path, _)| path.ends_with("tables/conversion.rs")).unwrap();
        let pairs = text.lines().filter_map(|line| line.trim().strip_prefix("versions: ["));
        pairs.collect::<String>()
    };
    // Versions are numbered from the newest.
    assert_eq!(links(""), "1, 0],2, 1],");
    assert_eq!(links("[conversion]\nhubs = { Caravan = 'v3' }"), "1, 0],2, 0],");
}

#[test]
fn the_users_file_is_seeded_once_and_never_touched() {
    let config =
        rule("v1", "v2", "from = 'spec.weightKg'; to = 'spec.weight'; functions = ['up', 'down']");
    for (layout, file) in
        [(Layout::Crate, "src/conversions.rs"), (Layout::Module, "conversions.rs")]
    {
        let scratch = Scratch::default();
        let write =
            |config: &str| generate(config, layout).unwrap().write(&scratch.path("")).unwrap();
        write(&config);
        let seed = scratch.read(file);
        assert!(seed.contains("// pub fn up(value: i64) -> Result<String, String>"), "{seed}");
        // With no function in it, each one is a compile error until the user writes it.
        assert!(seed.lines().all(|line| line.is_empty() || line.starts_with("//")));

        scratch.write(file, "// mine");
        assert_eq!(write(&config), []);
        write("");
        write(&config.replace("up", "other"));
        assert_eq!(scratch.read(file), "// mine");

        fs::remove_file(scratch.path(file)).unwrap();
        scratch.write(&file.replace(".rs", "/mod.rs"), "// mine");
        write(&config);
        assert!(!scratch.path(file).exists());
    }
}

#[test]
fn a_single_version_brings_no_conversion_code() {
    let generated = generate("include = ['v2']", Layout::Crate).unwrap();
    let mut paths = generated.files().map(|(path, _)| path);
    assert_eq!(paths.find(|path| path.starts_with("src/") && path.contains("conver")), None);
}
