//! The functions that rules may call.

mod bytes;
mod calendar;
mod convert;
mod duration;
mod formats;
mod interpolate;
mod lists;
mod network;
mod objects;
mod optional;
mod quantity;
#[cfg(feature = "regex")]
mod regex;
#[cfg(feature = "regex")]
mod regex_dynamic;
mod search;
mod semver;
mod sets;
mod strings;
mod timestamp;
mod url;
#[cfg(feature = "time-zones")]
mod zones;
