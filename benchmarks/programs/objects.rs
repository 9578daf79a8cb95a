//! Takes a command and a file with an object on each line, and prints a JSON list:
//!
//! - `readable`: whether each object can be read.
//! - `time`: the seconds needed to read them all, and to write them all.
//! - `hold`: the bytes that 10,000 of them take, and the seconds needed to clone one.
//! - `hold-untyped`: the same for `serde_json::Value`.

mod timing;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Result, Value, json};
use std::hint::black_box;

const HELD: usize = 10_000;

trait Object {
    fn write(&self) -> String;
    fn clone_and_drop(&self);
}

impl<K: Serialize + Clone> Object for K {
    fn write(&self) -> String {
        serde_json::to_string(self).expect("what was read can be written")
    }

    fn clone_and_drop(&self) {
        black_box(self.clone());
    }
}

type Reader = fn(&str) -> Result<Box<dyn Object>>;

fn read<K: DeserializeOwned + Object + 'static>(text: &str) -> Result<Box<dyn Object>> {
    Ok(Box::new(serde_json::from_str::<K>(text)?))
}

macro_rules! kinds {
    ($($api_version:literal $kind:literal $type:ty,)*) => {
        &[$(($api_version, $kind, read::<$type>)),*]
    };
}

const KINDS: &[(&str, &str, Reader)] = include!("kinds.rs");

fn reader(text: &str) -> Option<Reader> {
    let object: Value = serde_json::from_str(text).ok()?;
    let is_its = |(api_version, kind, _): &&(&str, &str, Reader)| {
        object["apiVersion"] == *api_version && object["kind"] == *kind
    };
    KINDS.iter().find(is_its).map(|(_, _, read)| *read)
}

fn read_all(lines: &[(Reader, &str)], count: usize) -> Vec<Box<dyn Object>> {
    let repeated = lines.iter().cycle().take(count);
    repeated.map(|(read, line)| read(line).expect("a readable object")).collect()
}

/// The heap and stack in use. Unlike a count of allocations, it has the allocator's own overhead.
fn resident_bytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("this is Linux");
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).expect("a size");
    line.trim_end_matches("kB").trim().parse::<f64>().expect("a number") * 1024.0
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let text = std::fs::read_to_string(&arguments[2]).expect("the file of objects exists");
    if arguments[1] == "readable" {
        let readable = |line| reader(line).is_some_and(|read| read(line).is_ok());
        println!("{}", json!(text.lines().map(readable).collect::<Vec<_>>()));
        return;
    }

    let mut lines: Vec<_> =
        text.lines().map(|line| (reader(line).expect("a known kind"), line)).collect();
    if arguments[1] == "hold-untyped" {
        lines.iter_mut().for_each(|(reader, _)| *reader = read::<Value>);
    }
    let figures = match arguments[1].as_str() {
        "time" => {
            let objects = read_all(&lines, lines.len());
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
            vec![reading, writing]
        }
        _ => {
            let before = resident_bytes();
            let cache = black_box(read_all(&lines, HELD));
            let bytes = resident_bytes() - before;
            let cloning =
                timing::fastest(&mut || cache.iter().for_each(|object| object.clone_and_drop()));
            vec![bytes, cloning / HELD as f64]
        }
    };
    println!("{}", json!(figures));
}
