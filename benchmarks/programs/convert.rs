//! Takes a JSON list of `[object, apiVersion]` pairs, and a ConversionReview. Prints the seconds needed
//! to convert the pairs, with the copy that each conversion consumes, and to answer the review.

mod timing;

use generated::{AnyResource, convert_review};
use serde_json::{Value, json};
use std::hint::black_box;

fn main() -> std::io::Result<()> {
    let file = |position| std::fs::read(std::env::args().nth(position).expect("two files"));
    let conversions: Vec<(Value, String)> = serde_json::from_slice(&file(1)?)?;
    let converting = timing::fastest(&mut || {
        for (object, target) in &conversions {
            let converted = AnyResource::convert_value(object.clone(), target);
            black_box(converted.expect("undecided fields are carried"));
        }
    });

    let request = file(2)?;
    let answer = || {
        let review = serde_json::from_slice(black_box(&request)).expect("a review");
        serde_json::to_vec(&convert_review(review)).expect("a review can be written")
    };
    let response: Value = serde_json::from_slice(&answer())?;
    assert_eq!(response["response"]["result"]["status"], "Success");
    let reviewing = timing::fastest(&mut || drop(black_box(answer())));
    println!("{}", json!([converting, reviewing]));
    Ok(())
}
