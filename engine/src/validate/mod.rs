//! Judges objects as the API server does.
//!
//! [`Version::validate`] goes through the server's steps in its order:
//!
//! 1. `prepare` prunes unknown fields, drops stray nulls and fills in defaults.
//! 2. `metadata` checks the name, labels, annotations, finalizers and owners.
//! 3. `walk` holds each value against its schema, with the keywords in `checks` and the string
//!    formats in `formats`.
//! 4. `scale` checks what the scale subresource needs.
//! 5. The `cel` module applies the rules, unless an earlier cause makes that unsafe.
//!
//! For an update, `ratchet` pairs each value with its old self, and steps 3 and 5 forgive a fault
//! in one that has not changed.
//!
//! With the status subresource, the server takes only part of a request: `merged` joins that to the
//! stored object after step 1. [`Version::validate_status`] is the other endpoint, for which
//! `status` stands in for step 3. For a server-side apply, `apply` stands in for the pruning of step 1.

pub(crate) mod apply;
mod cause;
mod checks;
mod default;
pub(crate) mod formats;
mod merged;
mod metadata;
pub(crate) mod names;
mod owners;
pub(crate) mod passwords;
mod prepare;
pub(crate) mod ratchet;
mod scale;
mod status;
mod version;
mod walk;

pub use self::cause::{Cause, Reason, Sort, Subject};
#[cfg(feature = "cel")]
pub use self::formats::uri::Url;
#[cfg(feature = "cel")]
pub(crate) use self::merged::Merged;
pub use self::metadata::SCHEMA as METADATA;
pub use self::names::{is_dns_1035_label, is_subdomain};
pub use self::passwords::REDACTED;
pub use self::prepare::fill_defaults;
pub use self::scale::Scale;
pub use self::version::{Refusal, Unknown, Version};
