//! Takes a file with an object on each line. `readable FILE` prints whether each can be read, and
//! `time FILE` prints the seconds needed to read them all and to write them all.

mod timing;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Result, Value, json};
use std::hint::black_box;

trait Object {
    fn write(&self) -> String;
}

impl<K: Serialize> Object for K {
    fn write(&self) -> String {
        serde_json::to_string(self).expect("what was read can be written")
    }
}

type Reader = fn(&str) -> Result<Box<dyn Object>>;

fn read<K: DeserializeOwned + Serialize + 'static>(text: &str) -> Result<Box<dyn Object>> {
    Ok(Box::new(serde_json::from_str::<K>(text)?))
}

macro_rules! kinds {
    ($($api_version:literal $kind:literal $type:ty,)*) => {
        [$(($api_version, $kind, read::<$type> as Reader)),*]
    };
}

fn reader(text: &str) -> Option<Reader> {
    let object: Value = serde_json::from_str(text).ok()?;
    include!("kinds.rs")
        .into_iter()
        .find(|(api_version, kind, _)| {
            object["apiVersion"] == *api_version && object["kind"] == *kind
        })
        .map(|(_, _, read)| read)
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let text = std::fs::read_to_string(&arguments[2]).expect("the file of objects exists");
    if arguments[1] == "readable" {
        let readable = |line| reader(line).is_some_and(|read| read(line).is_ok());
        println!("{}", json!(text.lines().map(readable).collect::<Vec<_>>()));
        return;
    }

    let lines: Vec<_> = text
        .lines()
        .map(|line| (reader(line).expect("a known kind"), line))
        .collect();
    let objects: Vec<_> = lines
        .iter()
        .map(|(read, line)| read(line).expect("a readable object"))
        .collect();
    let reading = timing::fastest(&mut || {
        for (read, line) in &lines {
            drop(black_box(read(black_box(line))));
        }
    });
    let writing = timing::fastest(&mut || {
        for object in &objects {
            black_box(black_box(object).write());
        }
    });
    println!("{}", json!([reading, writing]));
}
