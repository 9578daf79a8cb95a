//! No object and no combination of calls makes the evaluator panic or run away.

use std::cell::RefCell;

use crdsmith_runtime::cel::{Eval, Node, Rule, Rules, Type, Val};
use crdsmith_runtime::validate::{Cause, Rules as _, Schema};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::crds::AnyResource;
use crate::{all_examples, mutate, object, rounds};

/// Calls one of the listed methods, at random.
macro_rules! one_of {
    ($c:ident, $random:ident, $arguments:tt: $($method:ident)*) => {{
        let names = [$(stringify!($method)),*];
        match names[$random.usize(..names.len())] {
            $(stringify!($method) => $c.$method $arguments,)*
            _ => unreachable!(),
        }
    }};
}

thread_local!(static RANDOM: RefCell<Rng> = const { RefCell::new(Rng::with_seed(7)) });

/// Stands in for every rule there could be, ill-typed ones too: it feeds results to random calls.
fn any_rule<'a>(c: &Eval<'a>, this: Val<'a>, _: Val<'a>) -> Val<'a> {
    let mut random = RANDOM.with_borrow_mut(Rng::fork);
    let mut values = vec![this, Val::Null, Val::Bool(true), Val::Bytes(b"\xff"), Val::List(&[])];
    values.extend([0, 1, -1, 3, i64::MIN, i64::MAX].map(Val::Int));
    values.extend([0, u64::MAX].map(Val::Uint));
    values.extend([0.0, -0.5, 1e308, f64::NAN].map(Val::Double));
    values.extend([i64::MIN, i64::MAX].map(Val::Duration));
    values.extend(["", "é", "%s %.300f", "Asia/Tokyo", "-2147483648:99", "uri"].map(Val::Str));
    values.extend(["set", "keyed", "texts"].map(|key| c.field(this, key)));
    values.extend((0..8).map(|index| c.index(c.field(this, "texts"), Val::Int(index))));
    for _ in 0..200 {
        let [x, y, z] = [(); 3].map(|()| values[random.usize(..values.len())]);
        let value = match random.u8(..12) {
            0..5 => one_of!(c, random, (x): not negate size type_of int uint double bool bytes
                string duration timestamp full_year month day_of_year day_of_week hours
                milliseconds lower_ascii trim join quote is_sorted min max optional_of
                optional_of_non_zero unwrap_all present_entries value first last url is_url host
                hostname port escaped_path query ip is_canonical family is_global_unicast cidr
                masked cidr_ip quantity sign as_integer as_approximate_float major format_named),
            5..9 => one_of!(c, random, (x, y): eq lt add subtract multiply divide remainder index
                optional_index is_in contains char_at index_of last_index_of substring_from split
                join_with format sum sets_equivalent sets_intersects or_value in_zone contains_ip
                contains_cidr compare_to quantity_add quantity_sub semver validate find_dynamic
                duration_message timestamp_message),
            9 => one_of!(c, random, (x, y, z): substring replace split_n index_of_from
                last_index_of_from find_all_dynamic),
            10 => one_of!(c, random, (x, None, &|turn| c.add(turn.value, y)): map transform_map
                transform_map_entry),
            _ if random.bool() => c.list(&[x, y]),
            _ => c.dictionary(&[(x, y), (z, x)]),
        };
        if !matches!(value, Val::Error(_) | Val::Bool(_)) {
            values.push(value);
        }
    }
    Val::Bool(false)
}

fn causes(root: &'static Node, object: &Value) -> Vec<Cause> {
    let mut causes = Vec::new();
    Rules { schema: &Schema::ANY, root, keeps_status: false }.check(object, None, &mut causes);
    causes
}

#[test]
fn random_calls_end_in_one_cause() {
    static SET: Type = Type::set(&Type::Plain);
    static KEYED: Type = Type::map_list(&Type::Plain, &["a"]);
    static ROOT: Node = Node {
        ty: &Type::Object(&[("set", &SET), ("keyed", &KEYED)]),
        rules: &[Rule::new(any_rule, "false")],
        ..Node::EMPTY
    };
    let examples: Vec<_> = all_examples().into_iter().map(|(_, _, value)| value).collect();
    let mut random = Rng::with_seed(5);
    for _ in 0..500 * rounds() {
        let mut pick = || {
            let mut value = examples[random.usize(..examples.len())].clone();
            (0..random.u8(..2)).for_each(|_| mutate(&mut value, &mut random));
            value
        };
        let texts = [(); 8].map(|()| pick());
        let object = json!({ "set": [pick(), pick()], "keyed": [pick(), pick()], "texts": texts });
        assert_eq!(causes(&ROOT, &object).len(), 1);
    }
}

#[test]
fn random_objects_get_the_same_verdict_twice() {
    let (examples, mut random) = (all_examples(), Rng::with_seed(6));
    for _ in 0..2000 * rounds() {
        let (kind, key, own) = &examples[random.usize(..examples.len())];
        let other = &examples[random.usize(..examples.len())].2;
        let mut value = if random.bool() { own.clone() } else { other.clone() };
        (0..random.u8(..6)).for_each(|_| mutate(&mut value, &mut random));
        let object = object(kind, json!({ key: value }));
        // Ratcheting lets an unchanged value of the wrong type reach the rules.
        let old = random.bool().then_some(&object);
        let verdict = || AnyResource::validate_value(&object, old).map_err(|e| e.to_string());
        assert_eq!(verdict(), verdict());
    }
}

#[test]
fn work_that_the_server_leaves_free_is_bounded() {
    fn doubled_list<'a>(c: &Eval<'a>, _: Val<'a>, _: Val<'a>) -> Val<'a> {
        c.size((0..60).fold(Val::List(&[Val::Null]), |list, _| c.add(list, list)))
    }
    fn nested_lists<'a>(c: &Eval<'a>, _: Val<'a>, _: Val<'a>) -> Val<'a> {
        let tree = (0..60).fold(Val::Str(""), |tree, _| c.list(&[tree, tree]));
        c.eq(tree, tree)
    }
    fn grown_text<'a>(c: &Eval<'a>, _: Val<'a>, _: Val<'a>) -> Val<'a> {
        c.size((0..60).fold(Val::Str("xx"), |text, _| c.replace(text, Val::Str("x"), text)))
    }
    static ROOTS: [Node; 3] = [
        Node { rules: &[Rule::new(doubled_list, "list")], ..Node::EMPTY },
        Node { rules: &[Rule::new(nested_lists, "lists")], ..Node::EMPTY },
        Node { rules: &[Rule::new(grown_text, "text")], ..Node::EMPTY },
    ];
    for root in &ROOTS {
        let causes = causes(root, &json!({}));
        assert!(causes[0].message.contains("actual cost limit exceeded"), "{causes:?}");
    }
}

#[test]
fn a_long_needle_is_not_read_for_each_short_text() {
    fn search<'a>(c: &Eval<'a>, this: Val<'a>, _: Val<'a>) -> Val<'a> {
        let (needle, zero) = (c.field(this, "needle"), Val::Int(0));
        c.all(c.field(this, "texts"), &|turn| {
            let text = c.join(c.split(c.replace(turn.each, needle, needle), needle));
            let first = c.add(c.index_of(text, needle), c.index_of_from(text, needle, zero));
            c.eq(c.add(first, c.last_index_of(text, needle)), Val::Int(-3))
        })
    }
    static ROOT: Node = Node { rules: &[Rule::new(search, "found")], ..Node::EMPTY };
    let object = json!({ "needle": "ab".repeat(1 << 19), "texts": vec!["a"; 30_000] });
    assert_eq!(causes(&ROOT, &object), []);
}

#[test]
fn a_rule_that_was_not_compiled_fails_even_an_unchanged_object() {
    static ROOT: Node = Node { rules: &[Rule::uncompiled("no such function")], ..Node::EMPTY };
    let mut causes = Vec::new();
    let rules = Rules { schema: &Schema::ANY, root: &ROOT, keeps_status: false };
    rules.check(&json!({}), Some(&json!({})), &mut causes);
    assert!(causes[0].message.ends_with("rule compile error: no such function"), "{causes:?}");
}
