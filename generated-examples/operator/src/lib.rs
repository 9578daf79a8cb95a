//! An operator for `DatabaseCluster`s: a controller, and the webhooks that admit its objects.

pub mod admission;
pub mod crds;

mod reconcile;

pub use self::admission::hooks;
pub use self::reconcile::run;
