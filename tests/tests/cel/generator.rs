//! What the generator makes of rules, good and bad.

use std::collections::BTreeSet;
use std::fs;

use crdsmith::{Diagnostic, Layout, Settings};
use fastrand::Rng;
use serde_json::{Value, json};

/// The warnings and the code for these rules on an object with a field of each sort.
fn generate(rules: &[Value]) -> (Vec<Diagnostic>, String) {
    let spec = json!({
        "type": "object",
        "x-kubernetes-validations": rules,
        "properties": {
            "count": { "type": "integer" },
            "text": { "type": "string" },
            "list": { "type": "array", "items": { "type": "string" } },
            "map": { "type": "object", "additionalProperties": { "type": "number" } },
            "free": { "x-kubernetes-preserve-unknown-fields": true },
        },
    });
    let schema = json!({ "type": "object", "properties": { "spec": spec, "status": spec } });
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": { "name": "things.example.com" },
        "spec": {
            "group": "example.com",
            "scope": "Cluster",
            "names": { "kind": "Thing", "plural": "things" },
            "versions": [
                { "name": "v1", "served": true, "storage": true, "schema": { "openAPIV3Schema": schema } },
            ],
        },
    });
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("crd.json"), folder.path().join("out"));
    fs::write(&input, format!("{crd:#}")).unwrap();
    let mut settings = Settings::default();
    settings.inputs.push(input.into());
    settings.layout = Layout::Inline;
    let generated = crdsmith::generate(&settings).unwrap();
    generated.write(&output).unwrap();
    let in_spec = |warning: &&Diagnostic| !warning.place.path.as_ref().unwrap().contains("status");
    // Whether the server would take the rules is for the tests of `lint`.
    let is_lint =
        |text: &str| ["API server", "more findings", "is empty"].iter().any(|it| text.contains(it));
    let warnings = generated.warnings().iter().filter(|warning| !is_lint(&warning.message));
    let warnings = warnings.filter(in_spec).cloned().collect();
    (warnings, fs::read_to_string(output.join("crds.rs")).unwrap())
}

#[test]
fn equal_rules_are_one_static_with_their_text_and_tree() {
    let (warnings, code) = generate(&[json!({ "rule": "self.count > 1" })]);
    assert_eq!(warnings, []);
    assert_eq!(code.matches("Rule::new(").count(), 1);
    assert_eq!(
        code.matches(r#"Call(Function::Greater, &[Field(&This, "count"), Int(1)])"#).count(),
        1
    );
}

#[test]
fn a_bad_rule_is_a_warning_with_its_place() {
    for (rule, why) in [
        ("self.count >", "line 1"),
        ("self.cuont > 1", "there is no field `cuont`"),
        ("other", "there is no variable `other`"),
        ("self.count == 'a'", "`==` does not take `(int, string)`"),
        ("self.count", "the result must be `bool`, not `int`"),
        ("self.list.shuffle() == []", "no function `shuffle`"),
        ("self.list.includes(1)", "1.34 has no function `includes`, which came in 1.37"),
        ("self.list.sortBy(x, [x]) == []", "needs a key that has an order"),
        ("self.text.all(c, true)", "`all` needs a list or map"),
        ("self.list.all(a, a, true)", "must be distinct names"),
        ("has(self.free)", "the field `free` has no type"),
        ("self.text.matches('(')", "error parsing regexp"),
    ] {
        let (warnings, code) = generate(&[json!({ "rule": rule })]);
        let [Diagnostic { message, place, .. }] = &warnings[..] else { panic!("{warnings:?}") };
        assert!(message.contains(why), "{rule}: {message}");
        assert!(place.path.as_ref().unwrap().ends_with("x-kubernetes-validations[0].rule"));
        assert!(place.source_line.as_ref().unwrap().contains(rule));
        assert!(code.contains("Rule::uncompiled("));
    }
}

#[test]
fn a_fault_in_the_wording_leaves_the_rule_in_force() {
    let rule =
        json!({ "rule": "false", "messageExpression": "1", "fieldPath": ".x", "reason": "No" });
    let (warnings, code) = generate(&[rule]);
    assert_eq!(warnings.len(), 3, "{warnings:?}");
    assert!(code.contains("Rule::new(") && !code.contains("Rule::uncompiled("));
}

/// Rules that nest `depth` deep in each way there is.
fn nested(depth: usize) -> Vec<String> {
    let around = |open: &str, middle: &str, close: &str| {
        format!("{}{middle}{}", open.repeat(depth), close.repeat(depth))
    };
    vec![
        around("dyn(", "true", ")"),
        around("[", "self", "]") + " != []",
        around("", "1", "+1") + " > 0",
        around("", "self.text", ".trim()") + " == ''",
        around("", "dyn(1)", ".a"),
        around("true?true:", "true", ""),
        around("[1].all(x,", "true", ")"),
        around("", "[self]", ".map(x,{x:x})") + " != []",
    ]
}

#[test]
fn rules_are_compiled_up_to_the_limits_and_refused_past_them() {
    let wide = vec!["self.count==1"; 600].join("||");
    let within = nested(240).into_iter().chain([wide]).map(|rule| json!({ "rule": rule }));
    assert_eq!(generate(&Vec::from_iter(within)).0, []);

    let longest = ["1+".repeat(49_990) + "1>0", "true?1:".repeat(4_999) + "1", "!".repeat(100_001)];
    let past = nested(260).into_iter().chain(longest).map(|rule| json!({ "rule": rule }));
    let past = Vec::from_iter(past);
    assert_eq!(generate(&past).0.len(), past.len());
}

/// A rule that parses, and is often well typed, since `dyn` suits any place.
fn random_rule(random: &mut Rng, depth: u8) -> String {
    const LEAVES: &str = "self oldSelf self.count self.text self.list self.map x 1 1u 1.5 'é\\n' \
        b'\\xff' true null [] {} int -9223372036854775808 '\\u202e*/`' optional.none()";
    const FORMS: &str = "(@) dyn(@) dyn(@) dyn(@) !@ -@ @&&@ @||@ @==@ @<@ @+@ @%@ (@?@:@) @[@] \
        @[?@] @.a @.?a has(@.a) [@,?@] {@:@,?@:@} size(@) @.all(x,@) @.map(x,@,@) @.filter(c,@) \
        @.exists(x,old,@) @.transformMap(fn,x,@) @.optMap(x,@) @.orValue(@) @.matches(@) @.sum() \
        @.getHours(@) string(@) semver(@) @.findAll(@) google.protobuf.Duration{nanos:@}";
    let forms: Vec<_> = if depth == 0 { LEAVES } else { FORMS }.split_whitespace().collect();
    let mut parts = forms[random.usize(..forms.len())].split('@');
    let mut rule = parts.next().unwrap().to_owned();
    for part in parts {
        let below = random.u8(..depth);
        let inner = random_rule(random, below);
        rule += &if random.bool() { format!("dyn({inner})") } else { inner };
        rule += part;
    }
    rule
}

#[test]
fn any_text_is_compiled_or_warned_of() {
    let mut random = Rng::with_seed(3);
    for _ in 0..crdsmith_tests::cases(4) {
        let mut rule = || {
            let mut rule = format!("dyn({})", random_rule(&mut random, 4));
            if random.u8(..3) == 0 {
                let at = rule.floor_char_boundary(random.usize(..rule.len()));
                let end = rule.ceil_char_boundary(at + random.usize(..4));
                let noise = ["", "'", "\"\"\"", "\\", "é", "\0", "\n", "`", "0x", "1e", ".", "r'"];
                rule.replace_range(at..end, noise[random.usize(..noise.len())]);
            }
            json!({ "rule": rule })
        };
        let rules: Vec<_> = (0..200).map(|_| rule()).collect();
        let (warnings, code) = generate(&rules);
        assert!((20..180).contains(&warnings.len()), "{} warnings", warnings.len());
        // Equal rules are one static.
        let text = |rule: &Value| rule["rule"].as_str().unwrap().trim().to_owned();
        let distinct = BTreeSet::from_iter(rules.iter().map(text)).len();
        let refused = BTreeSet::from_iter(warnings.iter().map(|warning| {
            let (_, index) = warning.place.path.as_ref().unwrap().rsplit_once('[').unwrap();
            text(&rules[index.trim_end_matches("].rule").parse::<usize>().unwrap()])
        }));
        assert_eq!(code.matches("Rule::uncompiled(").count(), refused.len());
        assert_eq!(code.matches("Rule::new(").count(), distinct - refused.len());
    }
}
