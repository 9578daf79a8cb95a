//! Takes a JSON list of valid HTTPRoutes. Prints the seconds needed to validate them all, as JSON
//! values and as typed objects.

mod timing;

use generated::{AnyResource, gateway_networking_k8s_io::v1::HTTPRoute};
use serde_json::{Value, json};
use std::hint::black_box;

fn main() -> std::io::Result<()> {
    let text = std::fs::read_to_string(std::env::args().nth(1).expect("a file of routes"))?;
    let values: Vec<Value> = serde_json::from_str(&text)?;
    let routes: Vec<HTTPRoute> = serde_json::from_str(&text)?;
    let untyped = timing::fastest(&mut || {
        for value in &values {
            AnyResource::validate_value(black_box(value), None).expect("the server accepted it");
        }
    });
    let typed = timing::fastest(&mut || {
        for route in &routes {
            black_box(route).validate().expect("the server accepted it");
        }
    });
    println!("{}", json!([untyped, typed]));
    Ok(())
}
