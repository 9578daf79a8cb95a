// {{marker}}. Below these attributes, this is crdsmith's own source, with its modules joined into one file.
//
// In a workspace cargo makes this copy a member, but its tests, lints and formatting are not yours to check.
#![cfg_attr(rustfmt, rustfmt::skip)]
#![cfg(not(any(test, doctest)))]
#![allow(warnings, missing_docs, unreachable_pub, rustdoc::all)]
#![allow(clippy::all, clippy::cargo, clippy::nursery, clippy::pedantic, clippy::restriction)]
