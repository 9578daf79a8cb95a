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
        for &(api_version, kind, rewrite) in kinds {
            if object["apiVersion"] == api_version && object["kind"] == kind {
                println!("{}", rewrite(&line)?);
            }
        }
    }
    Ok(())
}
