//! No tree, however ill-typed, makes the interpreter panic or run away.

use bumpalo::Bump;
use fastrand::Rng;
use serde_json::{Value, json};

use super::Expr::{self, *};
use super::Function::{self, *};
use super::interpret::Variables;
use super::{Eval, Loop, Macro, Rule, Val, check, function};
use crate::Release;
use crate::schema::{Additional, ListType, Schema, Type};
use crate::validate::Cause;

static TEXT: Schema = Schema { ty: Type::String, ..Schema::ANY };
static TEXTS: Schema = Schema { ty: Type::Array, items: Some(&TEXT), ..Schema::ANY };
static LABELS: Schema =
    Schema { ty: Type::Object, additional: Additional::Schema(&TEXT), ..Schema::ANY };
static OBJECT: Schema = Schema {
    ty: Type::Object,
    properties: &[
        ("keyed", &Schema { items: Some(&LABELS), list_type: ListType::Map(&["a"]), ..TEXTS }),
        ("needle", &TEXT),
        ("set", &Schema { list_type: ListType::Set, ..TEXTS }),
        ("texts", &TEXTS),
    ],
    ..Schema::ANY
};

fn causes(rule: Rule<'_>, object: &Value, old: Option<&Value>) -> Vec<Cause> {
    let mut causes = Vec::new();
    check(
        &Schema { rules: &[rule], ..OBJECT },
        crate::validate::Merged::of(object),
        old,
        &crate::Location::Root,
        Release::default(),
        &mut causes,
    );
    causes
}

fn cost(expr: &Expr<'_>) -> u64 {
    let (arena, object) = (Bump::new(), json!({ "needle": "b", "texts": ["a", "b", "c"] }));
    let eval = Eval::new(&arena, Release::default(), 0);
    let result =
        eval.expr(expr, &Variables::Rule { this: &eval.read(&object, &OBJECT), old: &Val::Null });
    assert!(!result.is_error());
    eval.cost.get()
}

#[test]
fn the_shape_of_an_expression_costs_what_it_does_on_the_server() {
    const NEEDLE: Expr = Field(&This, "needle");
    assert_eq!(cost(&NEEDLE), 2);
    assert_eq!(cost(&Has(&This, "needle")), 1);
    assert_eq!(cost(&If(&Bool(true), &NEEDLE, &Null)), 1);
    assert_eq!(cost(&List(&[Call(ToDuration, &[Str("1h")])])), 0);
    assert_eq!(cost(&List(&[NEEDLE])), 12);
    assert_eq!(cost(&Call(In, &[NEEDLE, List(&[Str("a"), Str("b")])])), 2);
    assert_eq!(cost(&Call(In, &[NEEDLE, List(&[Str("a"), Null])])), 4);
}

#[test]
fn random_calls_never_panic() {
    const TEXTS: &str = "|é|%s %.300f|%e %x|Asia/Tokyo|-2147483648:99|uri|1.5Gi|1e-99|9e2147483647|\
        10.0.0.0/8|::ffff:1.2.3.4|fe80::1%a|https://u@[::1]:80/a b?c=%zz#d|1.2.3-a.1+b|v1|1h1.5s|\
        9999-12-31T23:59:59.999999999-24:00|0001-01-01T00:00:00Z|(a|[0-9]+|0x1p-2|-9223372036854775808";
    let texts = Vec::from_iter(TEXTS.split('|'));
    let object = json!({ "set": ["a", 1, []], "keyed": [{ "a": "x" }, null, {}], "texts": texts });
    let mut random = Rng::with_seed(7);
    let mut worked = std::collections::HashSet::<Function>::new();
    for _ in 0..400 * std::env::var("CRDSMITH_FUZZ").map_or(1, |it| it.parse().unwrap()) {
        let arena = Bump::new();
        let eval = Eval::new(&arena, random.choice(Release::ALL).unwrap(), 0);
        let this = eval.read(&object, &OBJECT);
        let mut values =
            vec![this, Val::Null, Val::Bool(true), Val::Bytes(b"\xff"), Val::List(&[])];
        values.extend([0, 1, -1, 3, i64::MIN, i64::MAX].map(Val::Int));
        values.extend([0, u64::MAX].map(Val::Uint));
        values.extend([0.0, -0.5, 1e308, f64::NAN].map(Val::Double));
        values.extend([i64::MIN, i64::MAX].map(Val::Duration));
        values.extend(texts.iter().map(|text| Val::Str(text)));
        values.extend(["set", "keyed", "texts"].map(|key| eval.index(this, Val::Str(key))));
        // Chance seldom pairs a parser with its text, and the libraries need such values.
        for parser in [Url, Ip, Cidr, Quantity, ToTimestamp, FormatNamed, KnownFormat] {
            let parsed = texts.iter().map(|text| eval.call(parser, &[Val::Str(text)]));
            values.extend(parsed.filter(|value| !value.is_error()).take(3));
        }
        values.push(eval.call(Semver, &[Val::Str("1.2.3-a.1+b"), Val::Bool(false)]));
        for _ in 0..1000 {
            let arguments = [(); 4].map(|()| values[random.usize(..values.len())]);
            let [x, y, z, _] = arguments;
            let (function, count) = function::ALL[random.usize(..function::ALL.len())];
            let value = match random.u8(..40) {
                0 => eval.list(&[x, y]),
                1 => eval.map(&[(x, y), (z, x)]),
                2 => eval.index(x, y),
                3 => eval.optional_index(x, y),
                4 => eval.expr(
                    &LOOPS[random.usize(..LOOPS.len())],
                    &Variables::Rule { this: &x, old: &y },
                ),
                _ => {
                    let value = eval.call(function, &arguments[..count]);
                    worked.extend((!value.is_error()).then_some(function));
                    value
                }
            };
            if !matches!(value, Val::Error(_) | Val::Bool(_)) {
                values.push(value);
            }
        }
    }
    let idle = Vec::from_iter(function::ALL.iter().filter(|(it, _)| !worked.contains(it)));
    assert!(idle.len() < function::ALL.len() / 10, "these never gave a value: {idle:?}");
}

static LOOPS: [Expr; 4] = {
    const BODY: Expr = Call(Add, &[Var("v"), Old]);
    const LOOP: Loop =
        Loop { range: This, variables: &["k", "v"], body: Macro::TransformList(None, BODY) };
    [
        For(&LOOP),
        For(&Loop { variables: &["v"], body: Macro::SortBy(Var("v")), ..LOOP }),
        For(&Loop { body: Macro::TransformMap(None, BODY), ..LOOP }),
        For(&Loop { body: Macro::TransformMapEntry(None, Var("v")), ..LOOP }),
    ]
};

#[test]
fn work_that_the_server_leaves_free_is_bounded() {
    const X: Expr = Var("x");
    let arena = Bump::new();
    for (start, step) in [
        (List(&[Null]), Call(Add, &[X, X])),
        (Str(""), List(&[X, X])),
        (List(&[Null]), Call(Flatten, &[List(&[X, X]), Int(1)])),
        (Str("xx"), Call(Replace, &[X, Str("x"), X])),
    ] {
        // `[start].map(x, step).map(x, step)….all(x, x == x)`
        let over = |range, body| For(arena.alloc(Loop { range, variables: &["x"], body }));
        let start = List(arena.alloc([start]));
        let grown = (0..60).fold(start, |range, _| over(range, Macro::TransformList(None, step)));
        let rule = over(grown, Macro::All(Call(Equal, &[X, X])));
        let causes = causes(Rule::new("", &rule), &json!({}), None);
        assert!(causes[0].message.contains("actual cost limit exceeded"), "{causes:?}");
    }
}

#[test]
fn a_long_needle_is_not_read_for_each_short_text() {
    const NEEDLE: Expr = Field(&This, "needle");
    const REPLACED: Expr = Call(Replace, &[Var("x"), NEEDLE, NEEDLE]);
    const TEXT: Expr = Call(Join, &[Call(Split, &[REPLACED, NEEDLE])]);
    const FOUND: Expr =
        Call(Add, &[Call(IndexOf, &[TEXT, NEEDLE]), Call(LastIndexOf, &[Var("x"), NEEDLE])]);
    const FROM: Expr = Call(IndexOfFrom, &[Var("x"), NEEDLE, Int(0)]);
    let body = Macro::All(Call(Equal, &[Call(Add, &[FOUND, FROM]), Int(-3)]));
    let rule = For(&Loop { range: Field(&This, "texts"), variables: &["x"], body });
    let object = json!({ "needle": "ab".repeat(1 << 19), "texts": vec!["a"; 20_000] });
    assert_eq!(causes(Rule::new("", &rule), &object, None), []);
}

#[test]
fn a_constant_list_is_not_made_again_for_each_turn() {
    let constants = vec![Null; 2_000];
    let body = Macro::All(Call(Equal, &[Call(Size, &[List(&constants)]), Int(2_000)]));
    let rule = For(&Loop { range: Field(&This, "texts"), variables: &["x"], body });
    assert_eq!(causes(Rule::new("", &rule), &json!({ "texts": vec![""; 10_000] }), None), []);
}

#[test]
fn a_rule_that_was_not_compiled_fails_even_an_unchanged_object() {
    let causes = causes(Rule::uncompiled("", "no such function"), &json!({}), Some(&json!({})));
    assert!(causes[0].message.ends_with("rule compile error: no such function"), "{causes:?}");
}
