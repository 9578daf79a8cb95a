//! Random edits to lists through v1. Each write is refused, or leaves every surviving item with its
//! own `auth` and no other's.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Kiln, without_auth};

with_either_storage!(crate::kilns::Kiln, "guarded": each_item_keeps_its_own_data_or_the_write_is_refused);

const SEEDS: u64 = 16;

/// Each list, with the field that an item has first, and whether that identifies the item.
const LISTS: [(&str, &str, bool); 5] = [
    ("spec.rules", "host", false),
    ("spec.keyed", "host", true),
    ("spec.named", "name", true),
    ("status.nodes", "host", false),
    ("status.conditions", "type", true),
];

/// Edits a list as v2 should show it, so that each `auth` stays with its item.
///
/// Every value that it makes is new. Otherwise one edit could have the very result of another, such
/// as a swap of two hosts and a swap of their items, and no rule could be right about both.
struct Editor {
    rng: Rng,
    serial: u32,
    key: &'static str,
    is_keyed: bool,
}

impl Editor {
    fn number(&mut self) -> Value {
        self.serial += 1;
        self.serial.into()
    }

    fn text(&mut self) -> Value {
        format!("t{}", self.number()).into()
    }

    fn item(&mut self) -> Value {
        json!({self.key: self.text(), "path": "/", "port": 80})
    }

    /// An item with the strings of another.
    fn look_alike(&mut self, items: &[Value]) -> Value {
        let Some(mut item) = self.rng.choice(items).cloned() else { return self.item() };
        item["port"] = self.number();
        item.as_object_mut().unwrap().remove("auth");
        item
    }

    /// A list in which most items have data. One of over 64 has prints for only some of its items.
    fn list(&mut self, length: usize) -> Vec<Value> {
        let mut items = Vec::new();
        for _ in 0..length {
            let mut item =
                if self.rng.u8(..6) == 0 { self.look_alike(&items) } else { self.item() };
            if self.rng.usize(..length.max(8)) < 6 {
                item["auth"] = self.text();
            }
            items.push(item);
        }
        items
    }

    /// Makes one edit, and says whether it only added or removed an item.
    fn edit(&mut self, items: &mut Vec<Value>) -> bool {
        let at = self.rng.usize(..items.len().max(1));
        match if items.is_empty() { 0 } else { self.rng.u8(..8) } {
            0 => {
                items.insert(at, self.item());
                return true;
            }
            1 => {
                items.remove(at);
                return true;
            }
            2 => items[at] = self.item(),
            3 => items[at]["port"] = self.number(),
            4 => items[at]["path"] = self.text(),
            5 => items[at]["aliases"] = json!([self.text()]),
            6 => {
                items[at][self.key] = self.text();
                if self.is_keyed {
                    // A new key makes a new item.
                    items[at].as_object_mut().unwrap().remove("auth");
                }
            }
            _ => self.rng.shuffle(items),
        }
        false
    }

    /// The list after one write, and whether that must be admitted.
    fn write(&mut self, before: &[Value]) -> (Vec<Value>, bool) {
        let (mut items, edits) = (before.to_vec(), self.rng.usize(1..4));
        let mut is_plain = edits == 1;
        for _ in 0..edits {
            is_plain &= self.edit(&mut items);
        }
        if self.rng.u8(..6) == 0 {
            items.push(self.look_alike(&items));
            is_plain = false;
        }
        (items, is_plain)
    }
}

async fn each_item_keeps_its_own_data_or_the_write_is_refused(kiln: Kiln) {
    kiln.create("v1", json!({"spec": {}})).await.unwrap();
    for (list, key, is_keyed) in LISTS {
        let (mut admitted, mut refused) = (0, 0);
        for seed in 0..crdsmith_tests::cases(SEEDS) {
            let mut editor = Editor { rng: Rng::with_seed(seed), serial: 100, key, is_keyed };
            let mut items = editor.list(if seed % 8 == 7 { 70 } else { 1 + seed as usize % 6 });
            kiln.set("v2", list, json!(items)).await.unwrap();
            for step in 0..5 {
                let (wanted, is_plain) = editor.write(&items);
                let about = format!("{list}, seed {seed}, step {step}: {}", json!([items, wanted]));
                match kiln.set("v1", list, without_auth(&json!(wanted))).await {
                    Ok(_) => (items, admitted) = (wanted, admitted + 1),
                    Err(kube::Error::Api(status)) if status.code == 403 => {
                        // Stale annotations in storage can stand in the way of a write to `/status`.
                        let may_be_stale =
                            step > 0 && kiln.storage == "v1" && list.starts_with("status");
                        assert!(!is_plain || may_be_stale, "{about}\n{}", status.message);
                        refused += 1;
                    }
                    Err(error) => panic!("{about}\n{error}"),
                }
                assert_eq!(kiln.read("v2", list).await, json!(items), "{about}");
            }
        }
        println!("{list}: {admitted} admitted, {refused} refused");
        assert!(admitted > SEEDS && (is_keyed || refused > 0), "{list}: {admitted}, {refused}");
        kiln.set("v2", list, Value::Null).await.unwrap();
    }
}
