//! The estimated cost, pinned on a real server: it takes a CRD at the limit, and not one item more.

use std::fs;

use crdsmith::Release;
use crdsmith_tests::command::assert_says;
use crdsmith_tests::crd::{crd, object};
use crdsmith_tests::fixture;
use regex::Regex;
use serde_json::{Value, json};

use crate::{Judge, assert_none, lint};

const LIMIT: u64 = 10_000_000;

fn with_spec(spec: Value) -> Value {
    crd("Widget", object(json!({ "spec": spec })))
}

/// A CRD in which `rule` runs `times` times, on an object with a field of every sort.
fn repeated(rule: &str, times: u64) -> Value {
    let mut node: Value =
        serde_saphyr::from_str(include_str!("../../fixtures/lint/fields.yaml")).unwrap();
    node["x-kubernetes-validations"] = json!([{ "rule": rule }]);
    with_spec(json!({ "type": "object", "maxProperties": times, "additionalProperties": node }))
}

/// Checks that the server has lint's verdict on a rule, and its estimate if there is one.
/// Returns whether the rule is acceptable.
pub async fn pin_rule(judge: &Judge, rule: &str) -> Result<bool, String> {
    let said = lint(&repeated(rule, LIMIT + 1), judge.release).findings.to_string();
    let cost = Regex::new("it costs ([0-9,]+)").unwrap().captures(&said);
    let cost = cost.map(|found| found[1].replace(',', "").parse::<u64>().unwrap());
    let outcome = match cost.filter(|cost| *cost <= LIMIT) {
        Some(cost) => pin(judge, LIMIT / cost, |times| repeated(rule, times)).await.map(|()| true),
        None => {
            judge.agreed_verdict(&repeated(rule, if said.is_empty() { LIMIT + 1 } else { 1 })).await
        }
    };
    outcome.map_err(|why| format!("{rule}\n  at a cost of {cost:?}, {why}"))
}

/// Checks that both the server and lint accept `make(most)`, and refuse `make(most + 1)`.
async fn pin(judge: &Judge, most: u64, make: impl Fn(u64) -> Value) -> Result<(), String> {
    match [judge.agreed_verdict(&make(most)).await?, judge.agreed_verdict(&make(most + 1)).await?] {
        [true, false] => Ok(()),
        verdicts => Err(format!("{most} and one more are accepted as {verdicts:?}")),
    }
}

#[tokio::test]
async fn each_kind_of_call_costs_what_the_server_says() {
    let Some(judge) = Judge::new().await else { return };
    let (rules, mut wrong) = (fs::read_to_string(fixture("lint/rules.txt")).unwrap(), Vec::new());
    for line in rules.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let rule = line.trim_start_matches("REFUSED ");
        let is_too_new = judge.release < Release::V1_34 && rule.to_lowercase().contains("semver");
        match pin_rule(&judge, rule).await {
            Ok(is_accepted) if is_accepted == (rule == line && !is_too_new) => {}
            Ok(is_accepted) => wrong.push(format!("{line}\n  accepted by both: {is_accepted}")),
            Err(why) => wrong.push(why),
        }
    }
    assert_none(&wrong);
}

/// The greatest number for which lint accepts the CRD that `make` gives.
fn most_accepted(release: Release, make: impl Fn(u64) -> Value) -> u64 {
    let (mut accepted, mut refused) = (0, 1 << 28);
    while refused - accepted > 1 {
        let middle = u64::midpoint(accepted, refused);
        *if lint(&make(middle), release).refused == 0 { &mut accepted } else { &mut refused } =
            middle;
    }
    accepted
}

fn list(most: u64, rules: Value) -> Value {
    let items = json!({ "type": "integer" });
    json!({ "type": "array", "maxItems": most, "items": items, "x-kubernetes-validations": rules })
}

#[tokio::test]
async fn each_limit_is_where_the_server_has_it() {
    let Some(judge) = Judge::new().await else { return };
    let check = json!({ "rule": "self.all(n, n > 0)" });
    let message = json!({ "rule": "true", "messageExpression": "1 in self ? 'a' : 'b'" });
    let around = |items| json!({ "type": "array", "maxItems": 1000, "items": items });
    let makers: [(u64, &dyn Fn(u64) -> Value); 4] = [
        (1_999_999, &|most| with_spec(list(most, json!([check])))),
        // A message is not multiplied by the lists around it.
        (9_999_999, &|most| with_spec(around(list(most, json!([message]))))),
        (999_999, &|most| with_spec(list(most, json!(vec![&check; 20])))),
        (4_999_999, &|most| with_spec(list(most, json!(vec![&message; 20])))),
    ];
    for (most, make) in makers {
        pin(&judge, most, make).await.unwrap();
    }
}

#[tokio::test]
async fn what_has_no_bound_is_bounded_by_the_size_of_a_request() {
    let Some(judge) = Judge::new().await else { return };
    let text = |format| json!({ "type": "string", "format": format });
    let fields = json!({ "on": { "type": "boolean" }, "at": text("date-time"), "given": { "type": "integer", "default": 1 } });
    let required =
        json!({ "type": "object", "required": ["on", "at", "given"], "properties": fields });
    let embedded = json!({ "type": "object", "required": ["kind"], "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true });
    let others = [
        json!({ "type": "number" }),
        json!({ "x-kubernetes-int-or-string": true }),
        required,
        embedded,
    ];
    // A test that costs exactly `cost`, and a little more that is the same every time.
    let costing = |cost| format!("'{}'.matches('{}')", "a".repeat(9), "aaaa".repeat(cost as usize));
    for element in ["", "byte", "duration", "date"].map(text).into_iter().chain(others) {
        for (ty, keyword) in [("array", "items"), ("object", "additionalProperties")] {
            for is_on_element in [false, true] {
                let make = |cost: u64| {
                    let mut spec = json!({ "type": ty, keyword: element });
                    let (node, rule) = match is_on_element {
                        true => (&mut spec[keyword], costing(cost.min(1000))),
                        false => (&mut spec, format!("self.all(x, {})", costing(cost.min(1000)))),
                    };
                    node["x-kubernetes-validations"] = json!([{ "rule": rule }]);
                    with_spec(spec)
                };
                let outcome = pin(&judge, most_accepted(judge.release, make), make).await;
                outcome.unwrap_or_else(|why| panic!("{keyword}: {element}: {why}"));
            }
        }
    }
}

#[test]
fn a_dear_rule_is_told_which_bounds_to_add() {
    let mut names = json!({ "type": "array", "items": { "type": "string" } });
    let mut spec = object(json!({ "names": names }));
    spec["x-kubernetes-validations"] = json!([{ "rule": "self.names.all(n, n.contains('a'))" }]);
    let said = |spec| lint(&with_spec(spec), Release::default()).findings.to_string();
    assert_says(&said(spec), &["add `maxItems` to `self.names`, `maxLength` to `self.names[*]`"]);

    names["items"]["maxLength"] = 50.into();
    names["items"]["x-kubernetes-validations"] = json!([{ "rule": "self.contains('a')" }]);
    let phrases =
        ["it costs 21 and can run 1,048,576 times", "add `maxItems` to the list at crd.json:"];
    assert_says(&said(names), &phrases);

    let rules = json!([{ "rule": "true", "messageExpression": "'size ' + string(size(self))" }]);
    assert_says(&said(list(1, rules)), &["is beyond counting", "`'%d'.format([n])`"]);
}

#[test]
fn the_estimate_follows_the_release() {
    let mut root = object(json!({}));
    root["x-kubernetes-validations"] =
        json!([{ "rule": "self.metadata.name.contains(self.metadata.name)" }]);
    let refused = |crd: &Value| Release::ALL.map(|release| lint(crd, release).refused);
    assert_eq!(refused(&crd("Widget", root)), [1, 1, 1, 1, 0]);

    let rules = json!([{ "rule": "self.contains(self)" }]);
    let either = json!({ "x-kubernetes-int-or-string": true, "maxLength": 9, "x-kubernetes-validations": rules });
    assert_eq!(refused(&with_spec(either)), [1, 0, 0, 0, 0]);
}

/// No server that the tests run takes these in a new CRD, so the costs are worked out from cel-go.
#[test]
fn the_lists_library_has_costs_from_the_release_that_takes_it() {
    for (call, cost) in [
        ("self.reverse()", 1 + 10 + 11),
        ("self.slice(2, 5)", 1 + 3 + 11),
        ("lists.range(7)", 7 + 11),
        ("[self].flatten()", 11 + 1 + 11),
        ("self.distinct()", 1 + 200 + 11),
        ("self.sort()", 1 + 200 + 11),
        ("self.sortBy(n, n)", 12 + (12 + 10 * 13) + 200 + 11),
    ] {
        let items = list(10, json!([{ "rule": format!("size({call}) > 0") }]));
        let crd = with_spec(json!({ "type": "array", "maxItems": LIMIT, "items": items }));
        let said = |release| lint(&crd, release).findings.to_string();
        assert_says(&said(Release::V1_34), &["1.35 is the first to take it"]);
        assert_says(&said(Release::V1_35), &[&format!("it costs {} and", cost + 2)]);
    }
}
