//! Converts objects between the versions of their kind, losing nothing.

// A conversion has three steps. `unpack` moves carried data from annotations into the object,
// whether or not its version has a place for it. The rules of each link on the way then move and
// change fields. Last, `pack` moves into annotations whatever the final version cannot hold.
// So an annotation always speaks of the version that its object is in, and never of a hub.

#[cfg(feature = "convert")]
mod annotation;
#[cfg(feature = "convert-rules")]
mod change;
mod error;
#[cfg(feature = "convert")]
mod identity;
#[cfg(feature = "convert")]
mod kind;
#[cfg(feature = "convert")]
mod pack;
#[cfg(feature = "convert")]
mod place;
mod review;
#[cfg(feature = "convert-rules")]
mod rules;
#[cfg(feature = "convert-rules")]
mod transfer;
#[cfg(feature = "convert")]
mod unpack;

#[cfg(feature = "convert-rules")]
pub use self::change::{Change, Failure, Function, call};
pub use self::error::{ConversionError, Problem};
#[cfg(feature = "convert")]
pub use self::kind::{Bridge, Crossing, Kind, Link, Undecided, Version};
#[cfg(feature = "convert")]
pub use self::place::{Node, Step, Step::Each, Step::Key};
pub use self::review::{review, unchanged};
#[cfg(feature = "convert-rules")]
pub use self::rules::{Group, Rule, Rules, Supply};

#[cfg(feature = "convert-rules")]
pub use super::validate::{Literal, Type};
pub use kube::core::conversion::ConversionReview;
