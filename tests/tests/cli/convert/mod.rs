//! `crdsmith convert`.

mod changes;
mod collections;
mod kustomize;
mod manifests;

use std::fs;

use crdsmith_tests::command::{assert_says, stderr};
use crdsmith_tests::scratch::Scratch;
use crdsmith_tests::{crdsmith, fixture};
use serde_json::{Value, json};

const CONFIG: &str = r#"
inputs = ["ferry.yaml"]

[conversion]
undecided = "carry"
versions = ["v1", "v2"]

[[conversion.set.all]]
rename = { grace = "graceSeconds" }
change = "seconds"

[[conversion.set.all]]
rename = { ownerName = "owner.name", unit = "shownIn" }

[[conversion.set.all]]
from = "menu"
to = "menu"
change = "keyed-list"
value-field = "price"

[[conversion.set.all]]
from = "length"
to = "metres"
functions = ["crate::there", "crate::back"]

[[conversion.set.all]]
from = "steam.boiler"
to = "motor"
functions = ["crate::motor", "crate::boiler"]

[[conversion.set.all]]
from = "sails"
drop = true

[[conversion.set.all]]
to = "home.namespace"
supply = "harbour"

[[conversion.rule]]
kind = "Ferry"
within = "spec"
use = "all"
"#;

fn project() -> Scratch {
    let scratch = Scratch::default();
    scratch.write("ferry.yaml", fs::read(fixture("conversion/ferry.yaml")).unwrap());
    scratch.write("crdsmith.toml", CONFIG);
    scratch
}

/// A manifest whose `spec` starts on line 5.
fn ferry(version: &str, spec: &str) -> String {
    format!(
        "apiVersion: trips.example.com/{version}\nkind: Ferry\nmetadata:\n  name: a\nspec:{spec}\n"
    )
}

/// The exit code and the two outputs.
fn run(scratch: &Scratch, arguments: &str) -> (i32, String, String) {
    let output = crdsmith!(scratch, &format!("convert {arguments}")).output().unwrap();
    let messages = stderr(&output);
    assert!(!messages.contains("panicked"), "{messages}");
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap(), messages)
}

/// The result for a file that converts with no error.
#[track_caller]
fn converted(text: &str, to: &str) -> String {
    let scratch = project();
    scratch.write("in.yaml", text);
    let (code, out, messages) = run(&scratch, &format!("in.yaml --to {to}"));
    assert_eq!(code, 0, "{messages}");
    assert_eq!(scratch.read("in.yaml"), text);
    out
}

fn parse(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

const BEFORE: &str = r#"# The fleet.
---
apiVersion: v1
kind:   ConfigMap   # untouched
metadata: {name: "x"}
--- # the ferry
kind: Ferry
apiVersion: trips.example.com/v1 # was v1
metadata:
    name: 'a'

spec:
    port: "north" # stays
    # How long to wait.
    grace: 1m0s # at most
    unit: m
    # Who owns it,

    # in two paragraphs.
    ownerName: 'on'
    menu:
        tea: 2 # hot
        # Cold.
        ale: 5
    fare: {class: first}
# The end.
"#;

const AFTER: &str = r#"# The fleet.
---
apiVersion: v1
kind:   ConfigMap   # untouched
metadata: {name: "x"}
--- # the ferry
kind: Ferry
apiVersion: trips.example.com/v2 # was v1
metadata:
    name: 'a'

spec:
    port: "north" # stays
    # How long to wait.
    graceSeconds: 60 # at most
    shownIn: m
    # Who owns it,

    # in two paragraphs.
    owner:
      name: 'on'
    menu:
      # Cold.
      - name: ale
        price: 5
      - name: tea
        price: 2 # hot
    fare: {class: first}
# The end.
"#;

#[test]
fn comments_order_and_other_resources_are_kept() {
    assert_eq!(converted(BEFORE, "v2"), AFTER);
    assert_eq!(converted(AFTER, "v2"), AFTER);
    let crlf = |text: &str| text.replace('\n', "\r\n");
    assert_eq!(converted(&crlf(BEFORE), "trips.example.com/v2"), crlf(AFTER));
}

#[test]
fn json_and_lists_keep_their_form() {
    let object = |version, spec| {
        format!(
            r#"{{"kind":"Ferry","apiVersion":"trips.example.com/{version}","metadata":{{"name":"a"}},"spec":{spec}}}"#
        )
    };
    let [old, new] =
        [object("v1", r#"{"port":"x","unit":"m"}"#), object("v2", r#"{"port":"x","shownIn":"m"}"#)];
    assert_eq!(converted(&format!("{old}\n{old}\n"), "v2"), format!("{new}\n{new}\n"));
    let list = |item: &str| {
        format!(
            "apiVersion: v1\nkind: List\nitems:\n# First.\n- {item}\n- {{apiVersion: v1, kind: Pod}}\n"
        )
    };
    let out = converted(&list(&old), "v2");
    assert_eq!(parse(&out), parse(&list(&new)));
    assert_says(&out, &["items:\n# First.\n- {", "- {apiVersion: v1, kind: Pod}"]);

    let typed =
        "apiVersion: trips.example.com/v1\nkind: FerryList\nitems:\n- metadata: {name: a}\n";
    let typed = parse(&converted(typed, "v2"));
    assert_eq!(
        [&typed["apiVersion"], &typed["items"][0]["apiVersion"]],
        ["trips.example.com/v2"; 2]
    );
}

#[test]
fn an_edit_to_an_anchor_does_not_reach_its_aliases() {
    let out = converted(&ferry("v1", "\n  home: &h {name: x} # ours\n  flag: *h"), "v2");
    let spec = json!({"home": {"name": "x", "namespace": "harbour"}, "flag": {"name": "x"}});
    assert_eq!(parse(&out)["spec"], spec);
    assert_says(&out, &["home: # ours"]);
}

#[test]
fn a_field_with_no_place_is_named_and_never_dropped_unasked() {
    let scratch = project();
    let old = ferry("v2", "\n  port: x\n  tugs:\n  - id: 1\n    uid: u\n  ticket: {code: A}");
    scratch.write("in.yaml", &old);
    let (code, out, messages) = run(&scratch, "in.yaml --to v1");
    assert_eq!(code, 1);
    assert_says(
        &messages,
        &["no place for `spec.tugs[0].uid`", "in.yaml:9:5", "`spec.ticket.code`"],
    );
    assert_eq!(parse(&converted(&out, "v2")), parse(&old), "the printed result has it all");

    assert_eq!(run(&scratch, "in.yaml --to v1 --in-place").0, 1);
    assert_eq!(scratch.read("in.yaml"), old);
    let (code, _, messages) = run(&scratch, "in.yaml --to v1 --in-place --drop-carried");
    assert_eq!((code, messages.matches("so it is left out").count()), (0, 2), "{messages}");
    assert_eq!(
        scratch.read("in.yaml"),
        ferry("v1", "\n  port: x\n  tugs:\n  - id: 1\n  ticket: {}")
    );
}

#[test]
fn what_an_exported_object_carries_for_a_third_version_is_named_too() {
    let scratch = project();
    scratch.write("v3.yaml", ferry("v3", " {pilot: {login: ada}}"));
    scratch.write("v1.yaml", run(&scratch, "v3.yaml --to v1").1);
    let (code, out, messages) = run(&scratch, "v1.yaml --to v2");
    assert_eq!(code, 1);
    assert_says(&messages, &["v2 has no place for `spec.pilot.login` of v3"]);
    assert_eq!(parse(&converted(&out, "v3"))["spec"], json!({"pilot": {"login": "ada"}}));
}

#[test]
fn a_dropped_field_gets_a_warning_and_a_duration_is_rounded_only_by_consent() {
    let scratch = project();
    let convert = |grace: &str, flag: &str| {
        scratch.write("in.yaml", ferry("v1", &format!("\n  sails: 2\n  grace: {grace}")));
        run(&scratch, &format!("in.yaml --to v2 {flag}"))
    };
    let (code, out, messages) = convert("1m", "");
    assert_eq!((code, out), (0, ferry("v2", "\n  graceSeconds: 60")));
    assert!(messages.contains("a rule drops `spec.sails`") && !messages.contains("`spec.grace`"));

    let (code, _, messages) = convert("1500ms", "");
    assert_eq!(code, 1);
    assert_says(&messages, &[r#"between "1500ms" and "1s" in `spec.grace`"#]);
    let rounded = ferry("v2", "\n  graceSeconds: 1");
    assert_eq!(convert("1500ms", "--drop-carried").1, rounded);
    scratch.write("crdsmith.toml", CONFIG.replace("\"seconds\"", "\"seconds\"\nlossy = true"));
    let (code, out, messages) = convert("1500ms", "");
    assert_eq!((code, out), (0, rounded));
    assert_says(&messages, &[r#"cannot tell "1500ms" from "1s""#]);
}

#[test]
fn each_field_that_needs_a_function_or_a_rule_is_named_and_its_object_stays() {
    let scratch = project();
    let old = ferry("v1", "\n  length: 3\n  steam: {boiler: b}\n  crossing: 1h");
    scratch.write("in.yaml", &old);
    scratch.write("crdsmith.toml", CONFIG.replace("undecided = \"carry\"", ""));
    let (code, out, messages) = run(&scratch, "in.yaml --to v2");
    assert_eq!((code, out), (1, old));
    assert_says(
        &messages,
        &[
            "`spec.length` of v1 needs the Rust function `crate::there`",
            "in.yaml:6:3",
            "`spec.steam.boiler` of v1 needs the Rust function `crate::motor`",
            "`spec.crossing` of v1 needs a conversion rule",
        ],
    );
}

#[test]
fn a_repository_moves_in_place_but_for_files_with_errors() {
    let scratch = project();
    let (good, invalid) = (ferry("v1", " {unit: m}"), ferry("v1", " {unit: mile}"));
    scratch.write("apps/good.yaml", format!("\u{feff}{good}"));
    scratch.write("apps/invalid.yaml", &invalid);
    scratch.write("apps/values.yaml", "a: {{ b }}\n");
    scratch.write("apps/kustomization.yaml", "patches:\n- path: patch.yaml\n");
    scratch.write("apps/patch.yaml", ferry("v1", " {unit: dam, home: {name: x}}"));
    let (code, out, messages) = run(&scratch, "apps --to v2 --in-place");
    assert_eq!((code, out.as_str()), (1, ""));
    assert_says(
        &messages,
        &["invalid in v2: spec.shownIn", "2 objects to v2 in 2 files", "1 file with errors"],
    );
    assert_eq!(scratch.read("apps/good.yaml"), format!("\u{feff}{}", ferry("v2", " {shownIn: m}")));
    assert_eq!(scratch.read("apps/invalid.yaml"), invalid);
    let patch = ferry("v2", " {shownIn: dam, home: {name: x}}");
    assert_eq!(scratch.read("apps/patch.yaml"), patch, "a patch is supplied with nothing");

    assert_eq!(run(&scratch, "apps --to v2 --in-place --allow-invalid").0, 0);
    assert_eq!(scratch.read("apps/invalid.yaml"), ferry("v2", " {shownIn: mile}"));

    let broken = format!("{good}---\napiVersion: [\n");
    scratch.write("apps/broken.yaml", &broken);
    assert_eq!(run(&scratch, "apps --to v2 --in-place").0, 2);
    assert_eq!(scratch.read("apps/broken.yaml"), broken);
}

#[cfg(unix)]
#[test]
fn a_link_the_owner_and_permissions_outlast_the_write() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

    let scratch = project();
    let file = scratch.write("real.yaml", ferry("v1", " {}"));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    // Only root can give the file away. For anyone else it stays their own.
    drop(chown(&file, Some(4711), Some(4712)));
    let owner = || fs::metadata(&file).map(|it| (it.uid(), it.gid())).unwrap();
    let before = owner();
    symlink(&file, scratch.path("link.yaml")).unwrap();
    assert_eq!(run(&scratch, "link.yaml real.yaml --to v2 -i").0, 0);
    assert_eq!(owner(), before);
    assert!(scratch.path("link.yaml").is_symlink());
    assert_eq!(scratch.read("real.yaml"), ferry("v2", " {}"));
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_long_stream_comes_back_whole() {
    let stream = |version, key| {
        let document =
            |n| format!("{}# {n} {}\n", ferry(version, &format!("\n  {key}: m")), "x".repeat(999));
        Vec::from_iter((0..300).map(document)).join("---\n")
    };
    assert!(converted(&stream("v1", "unit"), "v2") == stream("v2", "shownIn"));
}

#[test]
fn mistakes_in_the_arguments_are_explained() {
    let scratch = project();
    scratch.write("in.yaml", ferry("v1", " {}"));
    let (code, _, messages) = run(&scratch, "in.yaml --to v22");
    assert_eq!(code, 2);
    assert_says(&messages, &["no CRD has the version `v22`", "did you mean `v2`"]);
    scratch.write("old.yaml", ferry("v0", " {}"));
    assert_says(&run(&scratch, "old.yaml --to v2").2, &["has no version `trips.example.com/v0`"]);
    assert_says(&run(&scratch, "- --to v2 -i").2, &["standard input cannot be converted in place"]);
    fs::remove_file(scratch.path("crdsmith.toml")).unwrap();
    assert_says(&run(&scratch, "in.yaml --to v2").2, &["there is no CRD", "--crds"]);
    assert_eq!(run(&scratch, "in.yaml --to v2 --crds ferry.yaml").1, ferry("v2", " {}"));
}

/// Whatever the spelling, the result has the converted value and every comment.
#[test]
fn random_spellings_convert_to_the_same_value() {
    let texts = [
        "on",
        "1_000",
        "a: b",
        "# c",
        "two\nlines\n",
        "",
        " x",
        "é\u{85}\u{2028}",
        "[a, b]",
        "0o7",
    ];
    let mut random = fastrand::Rng::with_seed(15);
    let (mut stream, mut expected) = (String::new(), Vec::new());
    for case in 0..crdsmith_tests::cases(300) {
        let [owner, dish] = [(); 2].map(|()| random.choice(texts).unwrap());
        let quoted = |text: &str| {
            json!(text).to_string().replace('\u{85}', "\\N").replace('\u{2028}', "\\L")
        };
        let pad = " ".repeat(random.usize(1..5));
        let mut fields = vec![
            match owner {
                "two\nlines\n" => {
                    format!("ownerName: | # c{case}a\n{pad}{pad}two\n{pad}{pad}lines")
                }
                _ => format!("ownerName: {} # c{case}a", quoted(owner)),
            },
            match random.bool() {
                true => format!("menu: {{{}: 1}} # c{case}b", quoted(dish)),
                false => format!("menu:\n# c{case}b\n{pad}{pad}{}: 1", quoted(dish)),
            },
            format!(
                "# c{case}c\n{pad}home: {}",
                random.choice(["{name: x}", "{<<: {name: x}}", "&h {name: x}"]).unwrap()
            ),
        ];
        random.shuffle(&mut fields);
        stream += &format!(
            "---\n{}",
            ferry("v1", &format!("\n{pad}{}", fields.join(&format!("\n{pad}"))))
        );
        expected.push(json!({
            "owner": {"name": owner},
            "menu": [{"name": dish, "price": 1}],
            "home": {"name": "x", "namespace": "harbour"},
        }));
    }
    let out = converted(&stream, "v2");
    let documents = Vec::from_iter(out.split("---\n").skip(1));
    assert_eq!(documents.len(), expected.len());
    for (case, (document, spec)) in documents.into_iter().zip(expected).enumerate() {
        assert_eq!(parse(document)["spec"], spec, "{document}");
        assert_says(
            document,
            &["a", "b", "c"].map(|it| format!("# c{case}{it}")).each_ref().map(String::as_str),
        );
    }
}

#[test]
fn a_very_large_value_is_refused_and_its_file_is_kept() {
    for (megabytes, limit) in [(9, "8 MB of text"), (34, "limit of 32 MiB")] {
        let (scratch, text) =
            (project(), ferry("v1", &format!("\n  port: {}", "x".repeat(megabytes * 1_000_000))));
        scratch.write("in.yaml", &text);
        let (code, _, messages) = run(&scratch, "in.yaml --to v2 --in-place");
        assert_says(&messages, &[limit]);
        assert!(code != 0 && scratch.read("in.yaml") == text);
    }
}
