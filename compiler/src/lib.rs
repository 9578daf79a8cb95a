//! CRD files to the engine's data. Nothing here knows of Rust.
//!
//! Each stage takes the value of the one before it:
//!
//! | Stage | Gives |
//! |---|---|
//! | [`sources`] | Settings in which the locked files of each `[[source]]` are inputs |
//! | [`load`] | Manifests, with a line for every value |
//! | [`schema`] | One v1 form for each kind |
//! | [`select`] | The kinds and versions that the [`settings`] choose |
//! | [`compile`] | The engine's `Schema`, with an expression tree for each CEL rule |
//! | [`lint`] | What the server would refuse, and what users would regret |
//! | [`plan`] | The engine's `convert::Kind` |
//! | [`compiled`] | All of that for each kind |
//!
//! Programs do not depend on this crate, and it may change in any release. The package `crdsmith`
//! exports the part that they use.

pub mod allow;
pub mod arena;
mod cel;
pub mod compile;
pub mod compiled;
pub mod diagnostic;
pub mod lint;
pub mod load;
pub mod marker;
pub mod parallel;
pub mod plan;
pub mod schema;
pub mod select;
pub mod settings;
pub mod sources;
pub mod webhook;

pub use crdsmith_engine::{Release, UnknownRelease};

pub use self::cel::tokens::tokens as rule_tokens;
pub use self::diagnostic::{Diagnostic, Diagnostics, Place, Severity};
pub use self::load::Input;
pub use self::settings::{Allow, Gate};
pub use self::settings::{Conversion, ConversionRule, FieldPaths, TypeChange, Undecided};
pub use self::settings::{Exchange, QueryType, Subresource, Verb};
pub use self::settings::{Kube, ManagedFields, Split, UnknownKube};
pub use self::settings::{
    Layout, Located, OptionValue, Options, Override, Restorers, Runtime, Settings, Source, Webhook,
};
