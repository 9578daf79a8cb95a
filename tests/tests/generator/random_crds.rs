//! Seeded CRDs whose names, shapes and descriptions are as awkward as the server allows.

use crdsmith_tests::crd::crd;
use fastrand::Rng;
use serde_json::{Map, Value, json};

const NAMES: &[&str] = &[
    "type",
    "self",
    "Self",
    "super",
    "crate",
    "gen",
    "async",
    "option",
    "Option",
    "string",
    "vec",
    "box",
    "result",
    "from",
    "into",
    "default",
    "some",
    "none",
    "ok",
    "err",
    "error",
    "rt",
    "std",
    "core",
    "str",
    "bool",
    "i64",
    "runtime",
    "serde",
    "tables",
    "s",
    "d",
    "spec",
    "status",
    "name",
    "new",
    "foo",
    "key",
    "out",
    "metadata",
    "kind",
    "unknownFields",
    "unknown_fields",
    "Unlisted",
    "aB",
    "a_b",
    "a-b",
    "AB",
    "a.b",
    "a1",
    "a_1",
    "1",
    "1.0",
    "",
    " ",
    "_",
    "-",
    "*",
    "größe",
    "名前",
    "a\"b",
    "a\\b",
    "a\nb",
    "`",
    "*/",
    "{}",
    "[x]",
    "<b>",
    "\u{202e}",
    "clone",
    "conditions",
    "replicas",
    "observedGeneration",
];

const KINDS: &[&str] = &[
    "Option",
    "Self",
    "Service",
    "String",
    "Vec",
    "Box",
    "Result",
    "From",
    "Into",
    "Default",
    "Some",
    "None",
    "Ok",
    "S",
    "D",
    "Rt",
    "Std",
    "V1",
    "Mod",
    "Type",
    "Try",
    "TryFrom",
    "AnyResource",
    "Value",
    "Error",
    "Status",
    "lower",
    "With-Dash",
    "Con",
    "Sized",
    "New",
];

const PROSE: &[&str] = &[
    "word",
    "word",
    "\n",
    "\n",
    "\n\n",
    "    ",
    "\t",
    "```",
    "```rust\n",
    "~~~",
    "`",
    "``",
    "- ",
    "* ",
    "1. ",
    "2) ",
    "> ",
    "# ",
    "===",
    "---",
    "[link]",
    "[a](b)",
    "[^1]",
    "[a]: b",
    "<tag>",
    "</p>",
    "http://example.com/a_(b)",
    "https://",
    "*/",
    "/*",
    "\\",
    "\r",
    "\u{202e}",
    "\u{200b}",
    "|",
    "&amp;",
    "_",
    "fn main() {}",
    "!",
    ":",
    "é",
];

fn pick<'a>(random: &mut Rng, words: &[&'a str]) -> &'a str {
    words[random.usize(..words.len())]
}

fn prose(random: &mut Rng) -> String {
    (0..random.usize(..14))
        .map(|_| format!("{}{}", pick(random, PROSE), pick(random, &["", " "])))
        .collect()
}

fn object(random: &mut Rng, depth: usize) -> Value {
    let properties: Map<_, _> = (0..random.usize(..7))
        .map(|_| (pick(random, NAMES).to_owned(), schema(random, depth + 1)))
        .collect();
    let required: Vec<_> = properties.keys().filter(|_| random.u8(..3) == 0).collect();
    json!({ "type": "object", "required": required, "properties": properties })
}

fn schema(random: &mut Rng, depth: usize) -> Value {
    let mut schema = match random.u8(if depth < 4 { 0..14 } else { 6..14 }) {
        0..=2 => object(random, depth),
        3 => json!({ "type": "array", "items": schema(random, depth + 1) }),
        4 => json!({ "type": "object", "additionalProperties": schema(random, depth + 1) }),
        5 => {
            json!({ "type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true })
        }
        6 | 7 => {
            json!({ "type": "string", "enum": Vec::from_iter((0..random.usize(1..8)).map(|_| pick(random, NAMES))) })
        }
        8 => {
            json!({ "type": "string", "format": pick(random, &["date", "date-time", "duration", "byte", "uri", "`"]) })
        }
        9 => json!({ "type": pick(random, &["integer", "number"]), "minimum": -1.5 }),
        10 => json!({ "type": "boolean" }),
        11 => json!({ "x-kubernetes-int-or-string": true }),
        12 => json!({ "x-kubernetes-preserve-unknown-fields": true }),
        _ => json!({ "type": "string", "default": prose(random) }),
    };
    schema["nullable"] = (random.u8(..5) == 0).into();
    schema["description"] = prose(random).into();
    schema
}

/// One CRD for each awkward kind.
pub fn crds(seed: u64) -> Vec<Value> {
    let random = &mut Rng::with_seed(seed);
    let one = |kind: &&str| {
        let mut root = object(random, 1);
        root["properties"]["spec"] = object(random, 1);
        root["properties"]["status"] = schema(random, 2);
        root["description"] = prose(random).into();
        let mut crd = crd(kind, root);
        crd["spec"]["group"] =
            pick(random, &["example.com", "a-b.io", "a.b.io", "any.resource", "1.io"]).into();
        let mut older = crd["spec"]["versions"][0].clone();
        crd["spec"]["versions"][0]["subresources"] = json!({ "status": {} });
        if random.bool() {
            older["name"] = pick(random, &["v1beta1", "type", "mod"]).into();
            older["storage"] = false.into();
            older["deprecated"] = true.into();
            older["deprecationWarning"] = prose(random).into();
            older["schema"]["openAPIV3Schema"]["properties"]["status"] = schema(random, 3);
            crd["spec"]["versions"].as_array_mut().unwrap().push(older);
        }
        crd
    };
    KINDS.iter().map(one).collect()
}
