//! What a hook is told of a write, besides the object.

use k8s_openapi::api::authentication::v1::UserInfo;
use serde::{Deserialize, Serialize};

use crate::CustomObject;
use crate::partial::{Cursor, Untyped, paths};

/// What a client asks for. An apply or a patch is one of the first two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum Operation {
    /// A new object.
    Create,
    /// A change to one that is stored.
    Update,
    /// Its deletion. Only a hook that [asks](super::Hook::operations) is called for this.
    Delete,
}

/// A write to an object of the type `K`.
///
/// ```
/// use crdsmith_runtime::{CustomObject, admission::Request};
///
/// fn is_by_an_administrator<K: CustomObject>(request: &Request<K>) -> bool {
///     request.user.groups.iter().flatten().any(|group| group == "system:masters")
/// }
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request<K> {
    /// What the client asks for.
    pub operation: Operation,
    /// The stored object, unless this is its creation.
    pub old: Option<K>,
    /// Who asks.
    pub user: UserInfo,
    /// Whether nothing will be stored. A hook must then change nothing outside the object.
    pub dry_run: bool,
    /// Whether it was sent to `/status`. Only a hook that [asks](super::Hook::status) sees those.
    pub is_status: bool,
}

impl<K> Request<K> {
    /// A creation by nobody in particular, to call a hook with in a unit test.
    pub fn create() -> Self {
        let (operation, user) = (Operation::Create, UserInfo::default());
        Self { operation, old: None, user, dry_run: false, is_status: false }
    }

    /// The same for an update of `old`.
    pub fn update(old: K) -> Self {
        Self { operation: Operation::Update, old: Some(old), ..Self::create() }
    }

    /// The start of a path for a [`Verdict`](super::Verdict), as in `request.path().spec().replicas()`.
    ///
    /// It only names a place, and holds none of the object's values.
    pub fn path(&self) -> Cursor<'static, K>
    where
        K: CustomObject,
    {
        paths::root(crate::Value::Null)
    }

    /// The start of a path by JSON keys, for a kind such as `Pod` that has no cursors:
    /// `request.field("spec").field("containers").nth(0).field("image")`.
    pub fn field(&self, key: &str) -> Cursor<'static, Untyped> {
        paths::top_field(key)
    }
}
