//! Converts objects between the versions of their kind, losing nothing.

// A conversion has three steps. `unpack` moves carried data from annotations into the object,
// whether or not its version has a place for it. The rules of each link on the way then move and
// change fields. Last, `pack` moves into annotations whatever the final version cannot hold.
// So an annotation always speaks of the version that its object is in, and never of a hub.

mod annotation;
mod change;
mod error;
mod identity;
mod kind;
mod pack;
mod place;
mod review;
mod rules;
mod transfer;
mod unpack;

pub use self::change::{Change, Failure, Function, call};
pub use self::error::{ConversionError, Problem};
pub use self::kind::{Bridge, Crossing, Kind, Link, Undecided, Version};
pub use self::place::{Node, Step, Step::Each, Step::Key};
pub use self::review::{review, unchanged};
pub use self::rules::{Group, Rule, Rules, Supply};

pub use super::validate::{Literal, Type};
pub use kube::core::conversion::ConversionReview;
