//! Takes a JSON list of valid objects and their schema. Prints the seconds that kube-cel needs to
//! check them all against precompiled rules.

mod timing;

use serde_json::{Value, json};
use std::hint::black_box;

fn main() -> std::io::Result<()> {
    let file = |position| std::fs::read(std::env::args().nth(position).expect("two files"));
    let objects: Vec<Value> = serde_json::from_slice(&file(1)?)?;
    let rules = kube_cel::compile_schema(&serde_json::from_slice(&file(2)?)?);
    let validator = kube_cel::Validator::new();
    for object in &objects {
        let verdict = validator.validate_compiled(&rules, object, None);
        assert!(verdict.is_ok(), "the server accepted it: {verdict:?}");
    }
    let seconds = timing::fastest(&mut || {
        for object in &objects {
            drop(black_box(validator.validate_compiled(
                &rules,
                black_box(object),
                None,
            )));
        }
    });
    println!("{}", json!([seconds]));
    Ok(())
}
