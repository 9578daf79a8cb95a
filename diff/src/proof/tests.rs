//! Holds proofs about random edits of random rules against the engine's verdicts on many objects.

use std::borrow::Cow;

use crdsmith_compiler::compile::Compiler;
use crdsmith_compiler::{Diagnostics, Input, load, schema};
use crdsmith_engine::validate::{Unknown, Version};
use fastrand::Rng;
use serde_json::{Value, json};

use super::*;

const TEXTS: [&str; 4] = ["", "a", "ab", "b"];
const ORDERS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];

/// The newer revision has the fields `added` and `filled`, and the mode `C`.
fn crd(rule: &str, is_newer: bool) -> Value {
    let text = json!({"type": "string", "maxLength": 2});
    let list = |items: &Value| json!({"type": "array", "maxItems": 3, "items": items});
    let modes = &["A", "B", "C"][..2 + usize::from(is_newer)];
    let mut item = json!({"type": "object", "required": ["name"], "properties": {
        "name": text,
        "note": {"type": "string", "maxLength": 2, "pattern": "^a"},
        "size": {"type": "integer", "minimum": 0, "maximum": 3},
        "mode": {"type": "string", "enum": modes},
    }});
    if is_newer {
        item["properties"]["added"] = text.clone();
        item["properties"]["filled"] = json!({"type": "integer", "default": 1});
    }
    let (mut spec, mut inner, mut keyed, mut set) =
        (item.clone(), item.clone(), list(&item), list(&text));
    inner["x-kubernetes-validations"] = json!([{"rule": "has(self.size) || has(self.note)"}, {"rule": "self.name == oldSelf.name"}]);
    keyed["x-kubernetes-list-type"] = "map".into();
    keyed["x-kubernetes-list-map-keys"] = json!(["name"]);
    set["x-kubernetes-list-type"] = "set".into();
    let labels = json!({"type": "object", "maxProperties": 3, "additionalProperties": text});
    inner["not"] = json!({"required": ["mode", "note"]});
    let mut nullable = list(&item);
    nullable["nullable"] = true.into();
    let fields = json!({"inner": inner, "keyed": keyed, "set": set, "list": list(&item), "nullable": nullable, "labels": labels});
    spec["properties"].as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    spec["required"] = json!(["name", "list", "set"]);
    spec["x-kubernetes-validations"] = json!([{"rule": rule}]);
    let root = json!({"type": "object", "properties": {"spec": spec}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "names": {"kind": "Widget", "plural": "widgets"},
            "scope": "Cluster",
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": root}}],
        },
    })
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn item(rng: &mut Rng) -> Value {
    let mut item = json!({"name": pick(rng, &TEXTS)});
    let optional = [
        ("note", json!(pick(rng, &["a", "ab"]))),
        ("size", json!(rng.u8(..4))),
        ("mode", json!(pick(rng, &["A", "B"]))),
    ];
    optional.into_iter().filter(|_| rng.u8(..4) > 0).for_each(|(key, value)| item[key] = value);
    item
}

fn object(rng: &mut Rng) -> Value {
    let mut spec = item(rng);
    let items = |rng: &mut Rng| Value::from_iter((0..rng.u8(..4)).map(|_| item(rng)));
    spec["list"] = items(rng);
    spec["set"] = TEXTS[1..].iter().filter(|_| rng.bool()).copied().collect();
    let keys = Vec::from_iter(TEXTS[1..].iter().filter(|_| rng.bool()));
    let labels = Value::from_iter(keys.into_iter().map(|key| (*key, pick(rng, &TEXTS))));
    let optional =
        [("inner", item(rng)), ("keyed", items(rng)), ("nullable", items(rng)), ("labels", labels)];
    optional.into_iter().filter(|_| rng.u8(..4) > 0).for_each(|(key, value)| spec[key] = value);
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}, "spec": spec})
}

/// Writes rules. Each part of a rule has a seed of its own, so that an edit of one part leaves the others alone.
struct Writer {
    /// Decides the edits, for the newer rule.
    edits: Option<Rng>,
    has_old: bool,
}

impl Writer {
    /// A rule about `items`, each of which names a value with the fields of [`item`].
    fn rule(&mut self, seed: u64, items: &[&str], depth: u8) -> String {
        match self.edits.as_mut().map(|rng| (rng.u8(..24), rng.u64(..))) {
            Some((0, other)) => self.unedited(other, items, depth.min(1)),
            Some((sort @ 1..=4, other)) => {
                let (own, more) =
                    (self.unedited(seed, items, depth), self.unedited(other, items, 0));
                format!("({more} {} {own})", if sort == 1 { "&&" } else { "||" })
            }
            _ => self.unedited(seed, items, depth),
        }
    }

    /// One of `choices`, which an edit may exchange for another.
    fn word<T: Copy>(&mut self, rng: &mut Rng, choices: &[T]) -> T {
        let own = pick(rng, choices);
        self.edits
            .as_mut()
            .and_then(|rng| (rng.u8(..5) == 0).then(|| pick(rng, choices)))
            .unwrap_or(own)
    }

    fn unedited(&mut self, seed: u64, items: &[&str], depth: u8) -> String {
        let rng = &mut Rng::with_seed(seed);
        let Some(below) = depth.checked_sub(1) else { return self.test(rng, items) };
        let seeds = [(); 3].map(|()| rng.u64(..));
        let sort = rng.u8(..12);
        if sort < 7 {
            let [a, b, c] = seeds.map(|seed| self.rule(seed, items, below));
            return match sort {
                0 => format!("!({a})"),
                1 => format!("({a} ? {b} : {})", if rng.bool() { &c } else { "true" }),
                2 => format!(
                    "[{a}, {b}].{}(it, it)",
                    self.word(rng, &["all", "exists", "exists_one"])
                ),
                3 => self.test(rng, items),
                _ => format!("({a} {} {b})", self.word(rng, &["&&", "||", "||", "==", "!="])),
            };
        }
        // A variable may hide another of its name.
        let (list, name) =
            (pick(rng, &["list", "list", "keyed", "nullable"]), pick(rng, &["x", "y"]));
        let inner = [&items[items.len() - 1..], &[name]].concat();
        let test = self.rule(seeds[0], &inner, below);
        match self.word(rng, &["all", "all", "exists", "exists_one", "filter"]) {
            "filter" => {
                let (order, count) = (self.word(rng, &ORDERS), self.word(rng, &[0, 1, 2]));
                format!("(size(self.{list}.filter({name}, {test})) {order} {count})")
            }
            "all" if sort == 7 => format!("self.{list}.all(i, {name}, i == 0 || {test})"),
            looping => format!("self.{list}.{looping}({name}, {test})"),
        }
    }

    fn test(&mut self, rng: &mut Rng, items: &[&str]) -> String {
        let (it, other) = (items[items.len() - 1], pick(rng, items));
        let it = if it == "self" && rng.u8(..4) == 0 { "self.inner" } else { it };
        let (order, number) = (self.word(rng, &ORDERS), self.word(rng, &[0, 1, 2, 3]));
        let (text, key) =
            (self.word(rng, &TEXTS), self.word(rng, &["name", "note", "size", "mode"]));
        let is_newer = self.edits.is_some();
        let test = match rng.u8(..if self.has_old { 24 } else { 17 }) {
            0 | 1 => format!("has({it}.{key})"),
            2 => format!("{it}.size {order} {number}"),
            3 => format!("{it}.name {order} '{text}'"),
            4 => format!("{it}.note in ['{text}', 'b']"),
            5 => format!("{it}.mode != '{}'", self.word(rng, &["A", "B", "C"])),
            6 => format!("{it}.{key} {order} {other}.{key}"),
            7 => format!("{it}.{key} == {other}.{key}"),
            8 => format!("{it}.?size.orValue(1) {order} {number}"),
            9 => format!("{it}.note.matches('{}')", self.word(rng, &["^a", "^a?", "b$", "^ab$"])),
            10 => format!(
                "size(self.{}) {order} {number}",
                pick(rng, &["list", "set", "labels", "name"])
            ),
            11 => format!("'{text}' in self.{}", pick(rng, &["set", "labels"])),
            12 => format!("self.labels.all(k, k != '{text}' || self.labels[k] == {it}.name)"),
            13 => format!("self.set.all(a, self.set.exists_one(b, a {order} b))"),
            14 if is_newer => format!("has({it}.added) || {it}.filled {order} {number}"),
            14 | 15 => {
                format!("has(self.{})", pick(rng, &["inner", "keyed", "nullable", "labels"]))
            }
            16 => format!("self.?inner.?note.optMap(n, n.size() {order} {number}).orValue(true)"),
            17 | 18 => self
                .word(
                    rng,
                    &[
                        "self == oldSelf",
                        "oldSelf == self",
                        "self.inner == oldSelf.inner",
                        "self != oldSelf",
                        "self.inner != oldSelf.inner",
                    ],
                )
                .to_owned(),
            19 => format!("has(self.{key}) == has(oldSelf.{key})"),
            20 => format!("self.?inner.?{key} == oldSelf.?inner.?{key}"),
            21 => format!("oldSelf.{key} {order} self.{key}"),
            _ => format!(
                "self.{0} == oldSelf.{0}",
                self.word(rng, &["name", "inner.name", "inner", "list", "set"])
            ),
        };
        format!("({test})")
    }
}

fn passes(version: &Version<'_>, object: &Value, old: Option<&Value>) -> bool {
    version.validate(Cow::Borrowed(object), old.map(Cow::Borrowed), Unknown::Refuse).is_ok()
}

#[test]
fn no_object_that_passed_fails_a_rule_that_is_proved() {
    let cases = std::env::var("CRDSMITH_FUZZ").map_or(1, |it| it.parse().unwrap()) * 1_000_u64;
    let rng = &mut Rng::with_seed(1);
    // Each object, and itself before an update of one field.
    let updates = Vec::from_iter((0..150).map(|_| {
        let (after, other) = (object(rng), object(rng));
        let (mut before, key) =
            (after.clone(), pick(rng, &["name", "note", "size", "inner", "list", "set"]));
        before["spec"][key] = other["spec"][key].clone();
        (after, before)
    }));
    let (mut edits, mut proved) = (0, 0);
    for seed in 0..cases {
        let rules = [None, Some(Rng::with_seed(!seed))].map(|edits| {
            Writer { edits, has_old: seed % 3 == 0 }.rule(seed, &["self"], (seed % 4) as u8)
        });
        if rules[0] == rules[1] {
            continue;
        }
        let (arena, problems) = (Arena::default(), &mut Diagnostics::default());
        let crds = [0, 1].map(|side| {
            let input = Input::Text {
                name: "crd.json".into(),
                text: crd(&rules[side], side == 1).to_string(),
            };
            schema::check(load::load(&[input], &Default::default(), problems).crds, problems)
                .remove(0)
        });
        let mut compiler = Compiler::new(&arena, Release::default(), problems);
        let [old, new] = crds.each_ref().map(|crd| compiler.version(crd, &crd.versions[0]));
        let [was, is] = [old, new].map(|it| it.schema.property("spec").unwrap());
        assert!(was.rules[0].check.and(is.rules[0].check).is_ok(), "{rules:?}");
        edits += 1;
        let prover = Prover { release: Release::default(), steps: Rc::default() };
        if !prover.was_met(Demand::Rule(&is.rules[0]), Shift { old: was, new: is }, &[]) {
            continue;
        }
        proved += 1;
        for (object, before) in updates.iter().filter(|(object, _)| passes(old, object, None)) {
            assert!(passes(new, object, None), "{rules:#?}\n{object}");
            let is_broken = passes(old, before, None)
                && passes(old, object, Some(before))
                && !passes(new, object, Some(before));
            assert!(!is_broken, "{rules:#?}\n{object}\nafter {before}");
        }
    }
    println!("{proved} of {edits} edits were proved");
    assert!(proved * 4 > edits && proved * 4 < edits * 3, "{proved} of {edits}");
}
