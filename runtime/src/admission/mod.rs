//! Your own mutating and validating webhooks, as functions of generated types, of your own, or of any kube resource.
//!
//! Register them in [`Hooks`], and give that to a [`webhook::Server`](crate::webhook::Server) or to a
//! test cluster. The same value writes their [configurations](Hooks::configurations).
//!
//! ```
//! use crdsmith_runtime::CustomObject;
//! use crdsmith_runtime::admission::{Hooks, Request, Result, Verdict};
//!
//! async fn note_the_author<K: CustomObject>(object: &mut K, request: &Request<K>) -> Result {
//!     if request.old.is_none() {
//!         let annotations = object.meta_mut().annotations.get_or_insert_default();
//!         annotations.extend(request.user.username.clone().map(|it| ("author".into(), it)));
//!     }
//!     Ok(())
//! }
//!
//! async fn keep_the_author<K: CustomObject>(object: &K, request: &Request<K>) -> Result<Verdict> {
//!     let author = |it: &K| it.meta().annotations.as_ref()?.get("author").cloned();
//!     let mut verdict = Verdict::new();
//!     if request.old.as_ref().is_some_and(|old| author(old) != author(object)) {
//!         verdict.forbidden(request.path(), "the author cannot be changed");
//!     }
//!     Ok(verdict)
//! }
//!
//! fn hooks<K: CustomObject>() -> Hooks {
//!     Hooks::new().mutate(note_the_author::<K>).validate(keep_the_author::<K>)
//! }
//! ```
//!
//! Each call has a thread of its own. So a hook may block, and its future need not be `Send`.

mod answer;
mod call;
mod configuration;
mod field;
mod hook;
mod hooks;
mod kinds;
mod mutation;
mod request;
mod verdict;

pub(crate) use self::answer::Answer;
pub use self::configuration::{Configurations, Service};
pub use self::hook::{FailurePolicy, Hook, ReinvocationPolicy};
pub use self::hooks::Hooks;
pub use self::kinds::{AnyKind, BuiltIn, FromCrd, Hookable};
pub use self::request::{Operation, Request};
pub use self::verdict::Verdict;
pub use crate::partial::paths::fill;

/// What a hook returns. An error refuses the write: the client gets its text, and the log does not.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
