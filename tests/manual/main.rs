//! This test builds only if each Rust example of the manual does: see `build.rs`.

// Examples name the generated code as `my_crds`, or as `crate` if they are a part of it.
extern crate self as my_crds;

include!(concat!(env!("OUT_DIR"), "/my_crds.rs"));

#[allow(dead_code, missing_docs, non_local_definitions, unnameable_test_items, unused_variables)]
mod examples {
    include!(concat!(env!("OUT_DIR"), "/examples.rs"));
}

mod links;
