//! Rules for several kinds, paths and fields at once.

use crdsmith_tests::crd::{file, generate, object, versioned};
use serde_json::{Value, json};

/// Widgets and gadgets, each with two links whose fields differ between the versions.
fn crds(versions: [&str; 2]) -> [Value; 2] {
    let text = json!({"type": "string"});
    let old = object(json!({"url": text, "label": text, "rel": text, "rev": text}));
    let new = object(json!({"target": object(json!({"href": text, "title": text}))}));
    let [old, new] = [old, new].map(|link| {
        let links = json!({"home": link, "more": {"type": "array", "items": link}});
        object(json!({"spec": object(links)}))
    });
    ["Widget", "Gadget"]
        .map(|kind| versioned(kind, [(versions[0], old.clone()), (versions[1], new.clone())]))
}

const SHORT: &str = "
    rule = [{ kind = ['Widget', 'Gadget'], within = 'spec', use = 'links' }]
    [conversion.set]
    links = [{ within = ['home', 'more[*]'], use = 'link' }]
    link = [
      { to = 'target', rename = { label = 'title', url = 'href' } },
      { from = ['rel', 'rev'], drop = true },
    ]";

fn tables(versions: [&str; 2], config: &str) -> String {
    let generated = generate(&crds(versions), config).unwrap_or_else(|error| panic!("{error}"));
    file(&generated, "src/tables/conversion.rs").to_owned()
}

fn spelt_out([old, new]: [&str; 2]) -> String {
    let mut config = String::new();
    for kind in ["Widget", "Gadget"] {
        let head = format!("[[conversion.rule]]\nkind = '{kind}'\nversions = ['{old}', '{new}']\n");
        for at in ["spec.home", "spec.more[*]"] {
            config += &format!("{head}from = '{at}.label'\nto = '{at}.target.title'\n");
            config += &format!("{head}from = '{at}.url'\nto = '{at}.target.href'\n");
            config += &format!("{head}from = '{at}.rel'\ndrop = true\n");
            config += &format!("{head}from = '{at}.rev'\ndrop = true\n");
        }
    }
    config
}

#[test]
fn shorthand_means_the_rules_that_it_stands_for() {
    for (versions, given) in [
        (["v1beta1", "v1"], ""),
        (["v1", "v2alpha1"], ""),
        (["v2", "v1"], "versions = ['v2', 'v1']"),
        (["old", "new"], "versions = ['old', 'new']"),
    ] {
        let short = tables(versions, &format!("[conversion]\n{given}{SHORT}"));
        assert!(short.contains("\"href\""));
        assert_eq!(short, tables(versions, &spelt_out(versions)));
    }
}

#[test]
fn an_error_in_a_set_names_its_line_and_each_kind_and_path() {
    let config = format!("[conversion]{}", SHORT.replace("'href'", "'herf'"));
    let mut errors = Vec::from_iter(generate(&crds(["v1", "v2"]), &config).unwrap_err());
    errors.retain(|problem| problem.severity == crdsmith::Severity::Error);
    assert!(errors.iter().all(|error| error.place.line == Some(6)), "{errors:?}");
    assert_eq!(
        Vec::from_iter(errors.iter().map(|error| error.place.subject().unwrap())),
        [
            "Gadget at spec.home.target.herf",
            "Gadget at spec.more[*].target.herf",
            "Widget at spec.home.target.herf",
            "Widget at spec.more[*].target.herf",
        ]
    );
}

#[test]
fn mistakes_in_shorthand_are_reported_where_they_are() {
    for (right, wrong, line, expected) in [
        (
            "use = 'links'",
            "use = 'linsk'",
            2,
            "there is no set `linsk`\n  help: did you mean `links`?",
        ),
        ("use = 'links'", "use = 'link'", 4, "no rule uses the set `links`"),
        ("use = 'link' }", "use = ['link', 'links'] }", 4, "the set `links` uses itself"),
        ("use = 'link' }", "use = 'link', lossy = true }", 4, "both `use` and `lossy`"),
        ("use = 'link' }", "use = 'link', rename = { a = 'b' } }", 4, "both `use` and `rename`"),
        ("[{ within = ['home', 'more[*]'], use = 'link' }]", "[]", 2, "`links` has no rules"),
        ("drop = true", "drop = true, kind = 'Widget'", 7, "of a set has no `kind` or `versions`"),
        ("kind = ['Widget', 'Gadget'], ", "", 2, "the rule has no `kind`"),
        ("['Widget', 'Gadget']", "[]", 2, "a list of one or more"),
        ("'Gadget'", "'Gadgte'", 2, "did you mean `Gadget`?"),
        ("'more[*]'", "'less'", 6, "has no field `spec.less`"),
        ("to = 'target'", "to = ['target']", 6, "beside `use` or `rename`, this is one path"),
        ("label = ", "a.label = ", 6, "a key with dots needs quotes"),
        ("rule = ", "versions = ['v1', 'v3']\nrule = ", 2, "Widget has no version `v3`"),
    ] {
        let config = format!("[conversion]{}", SHORT.replace(right, wrong));
        let errors = generate(&crds(["v1", "v2"]), &config).expect_err(wrong);
        let mut here = errors.iter().filter(|error| error.place.line == Some(line));
        assert!(here.any(|error| error.to_string().contains(expected)), "{wrong}\n{errors}");
    }
    let errors = generate(&crds(["old", "new"]), &format!("[conversion]{SHORT}")).unwrap_err();
    assert!(errors.to_string().contains("does not say which versions of Widget"), "{errors}");
}

#[test]
fn sets_within_sets_have_limits() {
    for (depth, within, expected) in
        [(40, "''", "more than 32 deep"), (20, "['', '']", "more than 100000")]
    {
        let mut config = "[conversion]\nrule = [{ kind = 'Widget', use = '0' }]\n".to_owned();
        for level in 0..depth {
            config += &format!("set.{level} = [{{ within = {within}, use = '{}' }}]\n", level + 1);
        }
        config += &format!("set.{depth} = [{{ from = 'spec.home.rel', drop = true }}]");
        let errors = generate(&crds(["v1", "v2"]), &config).unwrap_err().to_string();
        assert!(errors.contains(expected), "{errors}");
    }
}
