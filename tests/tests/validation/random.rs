//! Random objects that mostly fit a schema, and random changes to them.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const WORDS: &[&str] =
    &["", "a", "b", "ab", "abc", "a.b", "é", "x y", "A_1", "abcdef", "<\"\u{7}\u{a0}>"];
const CHARACTERS: &str = "0012359afgtzAXTZ  --..::/@%+=,;#?*()[]<>\"\\_$é☃\u{301}\n\t";

pub struct Random {
    pub rng: Rng,
    /// The chance, in percent, that any one value is made without regard to its schema.
    pub faults: u8,
}

impl Random {
    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn is_faulty(&mut self) -> bool {
        self.chance(self.faults)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// An object of a CRD's first version.
    pub fn object(&mut self, crd: &Value) -> Value {
        self.faults = self.pick(&[0, 0, 3, 10, 30]);
        let (spec, version) = (&crd["spec"], &crd["spec"]["versions"][0]);
        let mut object = self.entries(&version["schema"]["openAPIV3Schema"]);
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        object["apiVersion"] =
            format!("{}/{}", text(&spec["group"]), text(&version["name"])).into();
        object["kind"] = spec["names"]["kind"].clone();
        object["metadata"] = self.metadata();
        object
    }

    pub fn value(&mut self, schema: &Value) -> Value {
        if self.is_faulty() {
            return self.anything(2);
        }
        if schema["nullable"] == true && self.chance(20) {
            return Value::Null;
        }
        for keyword in ["example", "enum"] {
            if let Some(listed) = schema[keyword].as_array().filter(|_| self.chance(80)) {
                return match self.pick(listed) {
                    Value::String(text) if self.chance(60) => self.misspelt(&text).into(),
                    value => value,
                };
            }
        }
        match schema["type"].as_str() {
            Some("object") => self.entries(schema),
            Some("array") => (0..self.rng.u8(..4)).map(|_| self.value(&schema["items"])).collect(),
            Some("string") => self.pick(WORDS).into(),
            Some("integer") if self.chance(85) => self.rng.i64(-1..7).into(),
            Some("integer" | "number") => self.number(),
            Some("boolean") => self.rng.bool().into(),
            _ => self.anything(1),
        }
    }

    fn entries(&mut self, schema: &Value) -> Value {
        let mut entries = Map::new();
        let properties = schema["properties"].as_object().cloned().unwrap_or_default();
        let share = (250 / (properties.len() + 1)).min(75) as u8;
        for (key, property) in &properties {
            let is_required = key == "spec"
                || schema["required"].as_array().is_some_and(|keys| keys.contains(&json!(key)));
            if if is_required { !self.is_faulty() } else { self.chance(share) } {
                entries.insert(key.clone(), self.value(property));
            }
        }
        if schema.get("additionalProperties").is_some()
            || schema["x-kubernetes-preserve-unknown-fields"] == true
            || self.is_faulty()
        {
            for _ in 0..self.rng.u8(..4) {
                let value = self.value(&schema["additionalProperties"]);
                entries.entry(self.pick(&WORDS[1..])).or_insert(value);
            }
        }
        if schema["x-kubernetes-embedded-resource"] == true {
            for (key, usual) in [("apiVersion", "apps/v1"), ("kind", "Pod")] {
                if !self.is_faulty() {
                    entries.insert(key.to_owned(), self.name(usual));
                }
            }
            let mut metadata = self.metadata();
            let namespace = self.pick(&["", "a", "a", "a.b"]);
            metadata["namespace"] = self.name(namespace);
            if self.is_faulty() {
                let manager = json!({"operation": self.name("Apply"), "manager": self.name("me"), "fieldsType": self.name("")});
                metadata["managedFields"] = json!([manager]);
                metadata["generation"] = self.rng.i64(-1..2).into();
            }
            entries.insert("metadata".to_owned(), metadata);
        }
        entries.into()
    }

    pub fn metadata(&mut self) -> Value {
        let mut metadata = json!({ "name": self.name("a-1") });
        if !self.chance(30) {
            return metadata;
        }
        let key = self.name("example.com/Key").as_str().unwrap_or("").to_owned();
        match self.rng.u8(..8) {
            0 => metadata = json!({ "generateName": self.name("web-") }),
            1 => metadata["generateName"] = self.name("a.b-"),
            2 => metadata["labels"] = json!({ key: self.name("v_1") }),
            3 => metadata["annotations"] = json!({ key: self.name("any text") }),
            4 => {
                let usual = ["orphan", "foregroundDeletion", "example.com/a"];
                metadata["finalizers"] =
                    usual.map(|name| self.name(name))[self.rng.usize(..3)..].into();
            }
            5 => {
                metadata["ownerReferences"] =
                    (0..self.rng.u8(..3)).map(|id| self.owner(id)).collect()
            }
            6 => metadata["creationTimestamp"] = self.name("2024-01-01T00:00:00Z"),
            _ => metadata[self.pick(&["labels", "finalizers", "other"])] = self.anything(1),
        }
        metadata
    }

    fn owner(&mut self, id: u8) -> Value {
        let kind = self.pick(&["Pod", "Pod", "Event"]);
        json!({
            "apiVersion": self.name("v1"),
            "kind": self.name(kind),
            "name": self.name("owner"),
            "uid": self.name(&format!("uid{id}")),
            "controller": self.rng.bool(),
        })
    }

    fn name(&mut self, usual: &str) -> Value {
        if !self.is_faulty() {
            return usual.into();
        }
        match self.rng.u8(..8) {
            0 => format!("{}{usual}{}", "a".repeat(self.pick(&[0, 254])), "b".repeat(64)).into(),
            1 => self.pick(&[json!(""), json!(".."), json!("a/b/c"), json!("/"), Value::Null]),
            _ => self.misspelt(usual).into(),
        }
    }

    /// The text with a few characters added, removed or replaced.
    pub fn misspelt(&mut self, text: &str) -> String {
        let mut characters: Vec<_> = text.chars().collect();
        for _ in 0..self.pick(&[1, 1, 1, 2, 3]) {
            let start = self.rng.usize(..=characters.len());
            let end = characters.len().min(start + self.rng.usize(..2));
            let added = self.pick(&Vec::from_iter(CHARACTERS.chars()));
            characters.splice(start..end, self.chance(75).then_some(added));
        }
        characters.into_iter().collect()
    }

    fn number(&mut self) -> Value {
        match self.rng.u8(..10) {
            0 => {
                self.pick(&[json!(i64::MAX), json!(i64::MIN), json!(u64::MAX), json!(1_i64 << 31)])
            }
            1 => self
                .pick(&[
                    1e17,
                    1e21,
                    -1e300,
                    1e-7,
                    1e12 + 0.5,
                    -1e12 - 0.5,
                    0.999_999_999_999,
                    1234567.5,
                ])
                .into(),
            2..6 => (f64::from(self.rng.i8(-6..12)) / 2.0).into(),
            _ => self.rng.i64(-3..12).into(),
        }
    }

    pub fn anything(&mut self, depth: u8) -> Value {
        let count = self.rng.u8(..3);
        match self.rng.u8(..if depth == 0 { 4 } else { 6 }) {
            0 => Value::Null,
            1 => self.rng.bool().into(),
            2 => self.number(),
            3 => self.pick(WORDS).into(),
            4 => (0..count).map(|_| self.anything(depth - 1)).collect(),
            _ => (0..count).map(|_| (self.pick(&WORDS[1..4]), self.anything(depth - 1))).collect(),
        }
    }

    /// Changes one place in a value, so that an update has both changed and unchanged parts.
    pub fn change(&mut self, schema: &Value, value: &mut Value) {
        let goes_deeper = self.chance(70);
        match value {
            Value::Object(entries) if !entries.is_empty() => {
                let key = self.pick(&Vec::from_iter(entries.keys())).clone();
                if goes_deeper {
                    let child =
                        schema["properties"].get(&key).unwrap_or(&schema["additionalProperties"]);
                    self.change(child, &mut entries[&key]);
                } else if let (true, Value::Object(more)) = (self.chance(70), self.value(schema)) {
                    more.into_iter()
                        .for_each(|(key, value)| _ = entries.entry(key).or_insert(value));
                } else {
                    entries.remove(&key);
                }
            }
            Value::Array(items) if !items.is_empty() => {
                let index = self.rng.usize(..items.len());
                match self.rng.u8(..6) {
                    0 => items.reverse(),
                    1 => items.push(items[index].clone()),
                    2 => items.insert(index, self.value(&schema["items"])),
                    3 => drop(items.remove(index)),
                    _ => self.change(&schema["items"], &mut items[index]),
                }
            }
            _ => *value = self.value(schema),
        }
    }
}
