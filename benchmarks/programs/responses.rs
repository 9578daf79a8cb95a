//! Takes a command and a file with one of the server's responses on each line, and prints a JSON list:
//!
//! - `readable`: whether each object can be read.
//! - `time`: the seconds needed to read one object through `Api::list`, and to write one.
//! - `hold`: the bytes that a cache of 10,000 objects takes.

mod timing;

use kube::{Api, Client, api::ListParams};
use serde_json::json;
use std::{convert::Infallible, hint::black_box, sync::Arc};

/// kube's watcher lists this many objects at a time.
const PAGE: usize = 500;

const HELD: usize = 10_000;

macro_rules! kinds {
    ($api_version:literal $kind:literal $type:ty,) => {
        type Kind = $type;
    };
}

include!("kinds.rs");

/// An `Api` that is answered from memory, always with one page of these objects.
fn api(objects: &str) -> Api<Kind> {
    let items = Vec::from_iter(objects.lines().cycle().take(PAGE)).join(",");
    let page: &str = format!(r#"{{"items":[{items}],"metadata":{{}}}}"#).leak();
    let answer = move |_: http::Request<kube::client::Body>| async move {
        Ok::<_, Infallible>(http::Response::new(http_body_util::Full::new(page.as_bytes().into())))
    };
    Api::all(Client::new::<_, http_body_util::Full<bytes::Bytes>, _>(tower::service_fn(answer), "default"))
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
    let runtime = tokio::runtime::Builder::new_current_thread().build().expect("a runtime");
    let _context = runtime.enter();
    let api = api(&text);
    let list = || runtime.block_on(api.list(&ListParams::default())).expect("a readable page").items;
    let figures = match arguments[1].as_str() {
        "readable" => {
            json!(Vec::from_iter(text.lines().map(|line| serde_json::from_str::<Kind>(line).is_ok())))
        }
        "time" => {
            let objects = list();
            let reading = timing::fastest(&mut || drop(black_box(list())));
            // This is how `Api::replace` and `Api::create` make their request's body.
            let write = |object| drop(black_box(serde_json::to_vec(black_box(object))));
            let writing = timing::fastest(&mut || objects.iter().for_each(write));
            json!([reading / PAGE as f64, writing / PAGE as f64])
        }
        _ => {
            let before = resident_bytes();
            // A reflector's store holds each object in an `Arc`.
            let cache = Vec::from_iter((0..HELD / PAGE).flat_map(|_| list()).map(Arc::new));
            let bytes = resident_bytes() - before;
            black_box(cache);
            json!([bytes])
        }
    };
    println!("{figures}");
}
