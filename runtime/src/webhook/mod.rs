//! An HTTPS server for a conversion webhook. It holds no state, so it scales by replicas.
//!
//! [`main`] is a whole program. [`Server`] is for a program that has its own flags and logging.
//! Neither logs anything that an object holds.

mod certificate;
mod error;
mod options;
mod program;
mod review;
mod routes;
mod server;

use kube::core::conversion::ConversionReview;

pub use self::error::StartError;
pub use self::options::Options;
pub use self::program::main;
pub use self::server::Server;

/// Answers a review, as a generated crate's `convert_review` does.
pub type Convert = fn(ConversionReview) -> ConversionReview;
