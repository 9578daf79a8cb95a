//! Random schemas, changes to them, and values for them.
//!
//! Names and values come from small pools, so that a rule, a limit and a value often meet.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const KEYS: [&str; 5] = ["a", "b", "c", "d", "e"];
const TEXTS: [&str; 6] = ["", "x", "y", "xy", "xyz", "2000-01-01"];
use super::RULES;

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn keys(schema: &Value) -> Vec<String> {
    schema["properties"].as_object().into_iter().flat_map(|it| it.keys().cloned()).collect()
}

/// The schema of an object, with up to `depth` more levels of objects, lists and maps inside it.
pub fn object(rng: &mut Rng, depth: u8) -> Value {
    let mut schema = json!({"type": "object", "properties": {}});
    for key in &KEYS[..rng.usize(1..4)] {
        schema["properties"][key] = field(rng, depth);
    }
    constrained(schema, rng)
}

fn field(rng: &mut Rng, depth: u8) -> Value {
    let schema = match rng.u8(..if depth == 0 { 6 } else { 11 }) {
        0 | 1 => json!({"type": "string"}),
        2 => json!({"type": "integer"}),
        3 => json!({"type": "number"}),
        4 => json!({"type": "boolean"}),
        5 => json!({"x-kubernetes-int-or-string": true}),
        6 | 7 => json!({"type": "array", "maxItems": 4, "items": field(rng, depth - 1)}),
        8 => {
            json!({"type": "object", "maxProperties": 4, "additionalProperties": field(rng, depth - 1)})
        }
        _ => return object(rng, depth - 1),
    };
    constrained(schema, rng)
}

fn constrained(mut schema: Value, rng: &mut Rng) -> Value {
    for _ in 0..rng.u8(..3) {
        constrain(&mut schema, rng);
    }
    schema
}

/// Sets one keyword. The server may refuse the result.
fn constrain(schema: &mut Value, rng: &mut Rng) {
    let (size, number) = (json!(rng.u8(..4)), json!(f64::from(rng.i8(-3..8)) / 2.0));
    let mut choices = vec![("nullable", json!(true)), ("default", value(schema, rng))];
    choices.push(("enum", (0..3).map(|_| value(schema, rng)).collect()));
    if schema["type"] == "string" {
        choices.push(("format", pick(rng, &["date", "password"]).into()));
    }
    match schema["type"].as_str() {
        Some("string") | None => choices.extend([
            ("minLength", size.clone()),
            ("maxLength", size),
            ("pattern", pick(rng, &["^x", "y$", "^[a-z]*$"]).into()),
        ]),
        Some("integer" | "number") => choices.extend([
            (pick(rng, &["minimum", "maximum"]), number.clone()),
            (pick(rng, &["minimum", "maximum"]), number),
            (pick(rng, &["exclusiveMinimum", "exclusiveMaximum"]), true.into()),
            ("multipleOf", pick(rng, &[0.5, 1.0, 1.5, 2.0, 3.0]).into()),
        ]),
        Some("array") => choices.extend([
            (pick(rng, &["minItems", "maxItems"]), size),
            ("x-kubernetes-list-type", "set".into()),
            ("x-kubernetes-preserve-unknown-fields", true.into()),
        ]),
        Some("object") if keys(schema).is_empty() => choices.push(("minProperties", size)),
        Some("object") => {
            let junctor = pick(rng, &["allOf", "anyOf", "oneOf", "oneOf"]);
            choices.extend([
                (pick(rng, &["minProperties", "maxProperties", "maxProperties"]), size),
                ("required", json!([pick(rng, &keys(schema))])),
                ("x-kubernetes-preserve-unknown-fields", true.into()),
                ("additionalProperties", true.into()),
                (junctor, json!([branch(schema, rng), branch(schema, rng)])),
                ("not", branch(schema, rng)),
                (RULES, json!([{"rule": rule("self", schema, rng, 2)}])),
                (RULES, json!([{"rule": rule("self", schema, rng, 1)}])),
            ]);
        }
        _ => {}
    }
    let (keyword, value) = pick(rng, &choices);
    schema[keyword] = value;
}

fn branch(object: &Value, rng: &mut Rng) -> Value {
    let key = pick(rng, &keys(object));
    let inner = &object["properties"][&key];
    match rng.u8(..8) {
        0 => json!({"not": branch(object, rng)}),
        1 => json!({"anyOf": [branch(object, rng), branch(object, rng)]}),
        2 if !keys(inner).is_empty() => json!({"properties": {key: branch(inner, rng)}}),
        2 | 3 => json!({"properties": {key: {"enum": [value(inner, rng)]}}}),
        4 => json!({"maxProperties": rng.u8(1..3)}),
        _ => json!({"required": [key]}),
    }
}

/// A rule about the object that `this` names.
fn rule(this: &str, object: &Value, rng: &mut Rng, depth: u8) -> String {
    if depth > 0 && rng.u8(..4) > 0 {
        let [a, b, c] = [(); 3].map(|()| rule(this, object, rng, depth - 1));
        return match rng.u8(..7) {
            0 => format!("({a} && {b})"),
            1 => format!("({a} ? {b} : {c})"),
            2 => format!("({a} != {b})"),
            3 => format!("[{a}, {b}, {c}].filter(x, x).size() <= 1"),
            _ => format!("({a} || {b})"),
        };
    }
    let key = pick(rng, &keys(object));
    let (inner, path) = (&object["properties"][&key], format!("{this}.{key}"));
    let test = match (inner["type"].as_str(), rng.u8(..5)) {
        (Some("string" | "integer" | "boolean"), 0) => {
            format!("({path} == {})", value(inner, rng))
        }
        (Some("string" | "integer" | "boolean"), 1) => {
            format!("({this}.?{key}.orValue({}) != {})", value(inner, rng), value(inner, rng))
        }
        (Some("object"), ..3) if !keys(inner).is_empty() => {
            format!("(!has({path}) || {})", rule(&path, inner, rng, 0))
        }
        (Some("array"), ..3) if !keys(&inner["items"]).is_empty() => {
            let (name, test) = (pick(rng, &["all", "exists"]), rule("x", &inner["items"], rng, 1));
            format!("(!has({path}) || {path}.{name}(x, {test}))")
        }
        _ => format!("has({path})"),
    };
    if rng.bool() { format!("!{test}") } else { test }
}

/// Changes one place in a schema, as a new revision might.
pub fn change(schema: &mut Value, rng: &mut Rng) {
    let mut inner = Vec::from_iter(keys(schema).iter().map(|key| format!("/properties/{key}")));
    let elements = ["items", "additionalProperties"].into_iter();
    inner.extend(elements.filter(|key| schema[key].is_object()).map(|key| format!("/{key}")));
    let fresh = KEYS.into_iter().find(|key| schema["properties"][key].is_null());
    let goes_on = !inner.is_empty() && rng.bool();
    if goes_on {
        change(schema.pointer_mut(&pick(rng, &inner)).unwrap(), rng);
    }
    let is_struct = !keys(schema).is_empty();
    match (rng.u8(..10), fresh) {
        // Logic often comes with a new field, at its own level or further out.
        (..2, _) if goes_on && is_struct => extend_logic(schema, rng),
        _ if goes_on => {}
        (..6, Some(key)) if is_struct => {
            let mut field = field(rng, 1);
            if rng.bool() {
                field["default"] = value(&field, rng);
            }
            schema["properties"][key] = field;
            if rng.u8(..3) > 0 {
                extend_logic(schema, rng);
            }
        }
        (6, _) if is_struct => {
            let key = pick(rng, &keys(schema));
            schema["properties"].as_object_mut().unwrap().remove(&key);
        }
        (6, _) => *schema = field(rng, 0),
        (7 | 8, _) => {
            let keywords = schema.as_object_mut().unwrap();
            let keyword = rng.choice(keywords.keys().cloned().collect::<Vec<_>>());
            keywords.remove(&keyword.unwrap_or_default());
        }
        _ => constrain(schema, rng),
    }
}

fn extend_logic(object: &mut Value, rng: &mut Rng) {
    let present = ["allOf", "anyOf", "oneOf"].into_iter().find(|key| object[key].is_array());
    let (keyword, entry) = match (present, object[RULES][0]["rule"].as_str(), rng.u8(..4)) {
        (Some(junctor), _, 1..) => (junctor, branch(object, rng)),
        (None, _, 0) => (pick(rng, &["allOf", "anyOf", "oneOf"]), branch(object, rng)),
        (_, Some(old), 1) => {
            let (sign, more) = (pick(rng, &["&&", "||", "!="]), rule("self", object, rng, 1));
            object[RULES][0]["rule"] = format!("({old}) {sign} {more}").into();
            return;
        }
        _ => (RULES, json!({"rule": rule("self", object, rng, 2)})),
    };
    match object[keyword].as_array_mut() {
        Some(entries) => entries.push(entry),
        None => object[keyword] = json!([entry]),
    }
}

/// A value of the right shape, which the schema's constraints may well refuse.
pub fn value(schema: &Value, rng: &mut Rng) -> Value {
    if schema["nullable"] == true && rng.u8(..5) == 0 {
        return Value::Null;
    } else if let Some(entries) = schema["enum"].as_array().filter(|_| rng.u8(..8) > 0) {
        return pick(rng, entries);
    }
    match schema["type"].as_str() {
        Some("object") => {
            let is_open = ["additionalProperties", "x-kubernetes-preserve-unknown-fields"]
                .iter()
                .any(|keyword| !schema[keyword].is_null());
            let mut fields = Map::new();
            for key in KEYS {
                let declared = [&schema["properties"][key], &schema["additionalProperties"]];
                match declared.into_iter().find(|it| it.is_object()) {
                    Some(inner) if rng.bool() => fields.insert(key.into(), value(inner, rng)),
                    None if is_open && rng.u8(..4) == 0 => {
                        let any = pick(rng, &[json!("x"), json!(1), json!({"a": 1}), Value::Null]);
                        fields.insert(key.into(), any)
                    }
                    _ => None,
                };
            }
            fields.into()
        }
        Some("array") => (0..rng.u8(..4)).map(|_| value(&schema["items"], rng)).collect(),
        Some("boolean") => rng.bool().into(),
        Some("number") if rng.bool() => (f64::from(rng.i8(-6..16)) / 4.0).into(),
        Some("string") => pick(rng, &TEXTS).into(),
        None if rng.bool() => pick(rng, &TEXTS).into(),
        _ => rng.i8(-2..5).into(),
    }
}
