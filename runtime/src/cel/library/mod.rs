//! The functions that rules may call. Each library is a part of its own.

#[cfg(feature = "cel-bytes")]
mod bytes;
#[cfg(feature = "cel-calendar")]
mod calendar;
#[cfg(feature = "cel-convert")]
mod convert;
#[cfg(feature = "cel-duration")]
mod duration;
#[cfg(feature = "cel-formats")]
mod formats;
#[cfg(feature = "cel-interpolate")]
mod interpolate;
#[cfg(feature = "cel-lists")]
mod lists;
#[cfg(feature = "cel-network")]
mod network;
#[cfg(feature = "cel-objects")]
mod objects;
#[cfg(feature = "cel-optional")]
mod optional;
#[cfg(feature = "cel-quantity")]
mod quantity;
#[cfg(feature = "cel-regex")]
mod regex;
#[cfg(feature = "cel-regex-dynamic")]
mod regex_dynamic;
#[cfg(feature = "cel-search")]
mod search;
#[cfg(feature = "cel-semver")]
mod semver;
#[cfg(feature = "cel-sets")]
mod sets;
#[cfg(feature = "cel-strings")]
mod strings;
#[cfg(feature = "cel-timestamp")]
mod timestamp;
#[cfg(feature = "cel-url")]
mod url;
#[cfg(feature = "cel-zones")]
mod zones;
