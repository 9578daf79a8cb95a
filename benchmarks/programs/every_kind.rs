//! Reads an object of any kind from each line of stdin and writes it back. Only its build is timed.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Result, Value};

fn rewrite<K: DeserializeOwned + Serialize>(text: &str) -> Result<String> {
    serde_json::to_string(&serde_json::from_str::<K>(text)?)
}

macro_rules! kinds {
    ($($api_version:literal $kind:literal $type:ty,)*) => {
        &[$(($api_version, $kind, rewrite::<$type>)),*]
    };
}

fn main() -> std::io::Result<()> {
    let kinds: &[(&str, &str, fn(&str) -> Result<String>)] = include!("kinds.rs");
    for line in std::io::stdin().lines() {
        let line = line?;
        let object: Value = serde_json::from_str(&line)?;
        let known = kinds.iter().find(|it| object["apiVersion"] == it.0 && object["kind"] == it.1);
        // With this on every side, a program without generated types links as much as one with them.
        let untyped = rewrite::<kube::core::DynamicObject>;
        println!("{}", known.map_or_else(|| untyped(&line), |it| it.2(&line))?);
    }
    Ok(())
}
