//! Holds the unions of random constraints against the engine's validation.

use crdsmith_engine::cel::{Expr, Function, Rule};
use crdsmith_engine::schema::{Check, Literal, Schema, Type};
use crdsmith_engine::{Location, Release};
use fastrand::Rng;
use serde_json::Value;

use super::{Constraints, enforced};

const KEYS: [&str; 4] = ["a", "b", "c", "d"];
const TYPES: [&str; 3] = ["A", "B", "C"];

static TEXT: Schema = Schema { ty: Type::String, ..Schema::ANY };
static LONG: Schema = Schema { checks: &[Check::MinLength(2)], ..Schema::ANY };
static TYPE: Schema = Schema {
    checks: &[Check::Enum(&[Literal::Text("A"), Literal::Text("B"), Literal::Text("C")])],
    ..TEXT
};

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

fn call(function: Function, arguments: Vec<Expr<'static>>) -> Expr<'static> {
    Expr::Call(function, arguments.leak())
}

fn rule(rng: &mut Rng, depth: u8) -> Expr<'static> {
    let key = KEYS[rng.usize(..KEYS.len())];
    let is =
        |key, text| call(Function::Equal, vec![Expr::Field(&Expr::This, key), Expr::Str(text)]);
    match rng.u8(..if depth == 0 { 4 } else { 9 }) {
        0 | 1 => Expr::Has(&Expr::This, key),
        2 => is("type", TYPES[rng.usize(..TYPES.len())]),
        3 if rng.u8(..4) == 0 => Expr::And(vec![Expr::Has(&Expr::This, key), is(key, "x")].leak()),
        3 => call(Function::Not, vec![Expr::Has(&Expr::This, key)]),
        4 => call(Function::Not, vec![rule(rng, depth - 1)]),
        5 => Expr::And(vec![rule(rng, depth - 1), rule(rng, depth - 1)].leak()),
        6 => Expr::Or(vec![rule(rng, depth - 1), rule(rng, depth - 1)].leak()),
        _ => call(Function::Equal, vec![rule(rng, depth - 1), rule(rng, depth - 1)]),
    }
}

fn keyword(rng: &mut Rng, depth: u8) -> Check<'static> {
    let branch = |rng: &mut Rng| {
        let required =
            (0..rng.u8(1..3)).map(|_| KEYS[rng.usize(..KEYS.len())]).collect::<Vec<_>>().leak();
        let properties = Vec::from_iter((rng.u8(..5) == 0).then_some((required[0], &LONG))).leak();
        let checks =
            Vec::from_iter((depth > 0 && rng.u8(..3) == 0).then(|| keyword(rng, depth - 1))).leak();
        leak(Schema { required, properties, checks, ..Schema::ANY })
    };
    match rng.u8(..6) {
        0 => Check::AnyOf(vec![branch(rng), branch(rng)].leak()),
        1 | 2 => Check::Not(branch(rng)),
        3 => Check::MaxProperties(rng.i64(2..4)),
        _ => Check::OneOf(vec![branch(rng), branch(rng)].leak()),
    }
}

#[test]
fn no_valid_object_has_two_members_or_names_another() {
    let (mut found, mut with_discriminator) = (0, 0);
    for seed in 0..1500 * std::env::var("CRDSMITH_FUZZ").map_or(1, |it| it.parse().unwrap()) {
        let rng = &mut Rng::with_seed(seed);
        let properties = KEYS.map(|key| (key, &TEXT)).into_iter().chain([("type", &TYPE)]);
        let schema = leak(Schema {
            ty: Type::Object,
            properties: Vec::from_iter(properties).leak(),
            required: &["type"],
            checks: Vec::from_iter((0..rng.u8(..2)).map(|_| keyword(rng, 1))).leak(),
            rules: Vec::from_iter((0..rng.u8(..4)).map(|_| Rule::new("", leak(rule(rng, 2)))))
                .leak(),
            ..Schema::ANY
        });
        for union in enforced(&Constraints::of(schema, &KEYS), &KEYS) {
            found += 1;
            with_discriminator += usize::from(union.discriminator.is_some());
            // Each field is absent, short or long.
            for (pattern, name) in (0..81).flat_map(|pattern| TYPES.map(|name| (pattern, name))) {
                let text = |index: usize| {
                    [None, Some("x"), Some("long")][pattern / 3_usize.pow(index as u32) % 3]
                };
                let fields =
                    KEYS.iter().enumerate().filter_map(|(index, key)| Some((*key, text(index)?)));
                let object = Value::from_iter(fields.chain([("type", name)]));
                if !schema.validate(object.clone(), &Location::Root, Release::default()).is_empty()
                {
                    continue;
                }
                let set = Vec::from_iter(
                    (0..union.members.len()).filter(|it| object.get(union.members[*it]).is_some()),
                );
                assert!(set.len() < 2, "seed {seed}: {union:?} allows {object}");
                if let Some(((_, values), member)) = union.discriminator.as_ref().zip(set.first()) {
                    assert_eq!(values[*member], name, "seed {seed}: {union:?} allows {object}");
                }
            }
        }
    }
    assert!(
        found > 100 && with_discriminator > 0,
        "{found} unions, {with_discriminator} with a discriminator"
    );
}
