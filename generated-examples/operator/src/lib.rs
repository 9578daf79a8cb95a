//! An operator for `DatabaseCluster`s: a controller, and the webhooks that admit its objects.

pub mod crds;

mod admission;
mod reconcile;

pub use self::admission::hooks;
pub use self::reconcile::run;
