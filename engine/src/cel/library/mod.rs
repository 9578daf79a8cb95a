//! The functions that rules may call.
//!
//! Conversions, `calendar`, `search` and `regex`'s `matches` are CEL's own. `strings`, `interpolate`,
//! `sets`, `optional` and `list_extension` are cel-go's extensions. The rest are in
//! `k8s.io/apiserver/pkg/cel/library`.

mod bytes;
mod calendar;
mod convert;
mod duration;
mod formats;
mod interpolate;
mod list_extension;
mod lists;
mod network;
mod objects;
mod optional;
mod quantity;
#[cfg(feature = "regex")]
mod regex;
mod search;
mod semver;
mod sets;
mod strings;
mod timestamp;
mod url;
#[cfg(feature = "time-zones")]
mod zones;
