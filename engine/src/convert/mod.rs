//! Converts objects between the versions of their kind, losing nothing.
//!
//! A conversion has three steps. Say that v2 renames `size` to `capacity` and adds `zone`, and
//! that this v2 object is read as v1, edited and converted back:
//!
//! | Step | v2 to v1 | v1 to v2 |
//! |---|---|---|
//! | Start | `{capacity: 5, zone: a}` | `{size: 6}`, and `zone` in an annotation |
//! | `unpack` moves carried data from annotations into the object, whether or not its version has a place for it | Nothing to do | `{size: 6, zone: a}` |
//! | The `rules` of each link on the way move and change fields | `{size: 5, zone: a}` | `{capacity: 6, zone: a}` |
//! | `pack` moves into annotations whatever the last version cannot hold | `{size: 5}`, and `zone` in an annotation | Nothing to do |
//!
//! So an annotation always speaks of the version that its object is in, and never of a hub.
//!
//! A rule that would destroy something leaves it in an [`undo`] field, which is carried like any
//! other that the version lacks.
//!
//! Anyone who may update an object may edit its annotations, so a cluster also calls
//! [`Kind::check_types`], [`Kind::guard`] and [`Kind::check_servable`] on each write.

mod admission;
mod annotations;
mod canonical;
mod carried;
mod change;
mod follow;
mod format1;
mod format2;
mod identity;
mod keyed;
mod kind;
mod losses;
mod matching;
mod mistyped;
pub mod moves;
mod ownership;
mod pack;
mod place;
mod retire;
mod rules;
mod supply;
mod text;
mod ties;
mod trace;
mod transfer;
pub mod undo;
mod unpack;

pub use self::admission::{Endpoint, Guards};
pub use self::change::{Change, Failure, Function, call};
pub use self::identity::conventional_key;
pub use self::keyed::KeyedList;
pub use self::kind::{Kind, KindVersion, Link, Obstacle, Undecided};
pub use self::losses::{Loss, Losses, losses};
pub use self::ownership::{MovedFields, MovedManifest};
pub use self::place::Differences;
pub use self::retire::Trimmed;
pub use self::rules::{Group, Move, OwnField};
pub use self::supply::{Supplied, Supply};
pub use self::text::{Affixes, Parts, Split};
pub use self::ties::{Sibling, Tie};
pub use self::trace::{FieldTrace, Handling, Tracer};
pub use crate::conversion_error::{ConversionError, Problem};
