// {{marker}}. Below these attributes, this is crdsmith's own source, unchanged.
//
// In a workspace cargo makes this copy a member, but its tests and lints are not yours to run.
#![cfg(not(any(test, doctest)))]
#![allow(warnings, missing_docs, unreachable_pub, rustdoc::all)]
#![allow(clippy::all, clippy::cargo, clippy::nursery, clippy::pedantic, clippy::restriction)]
