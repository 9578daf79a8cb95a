//! An HTTPS server for conversion, the admission that guards it, and a program's own hooks.
//! It holds no state, so it scales by replicas.
//!
//! [`main`] is a whole program. [`Server`] is for a program that has its own flags and logging.
//! Neither logs anything that an object holds.

mod buffers;
mod certificate;
mod error;
mod footprint;
mod handler;
#[cfg(feature = "admission")]
mod hooks;
mod http_error;
mod options;
mod parse;
mod program;
mod review;
mod routes;
mod server;
mod threads;
mod workers;

pub use self::error::StartError;
pub use self::handler::Handler;
pub use self::options::Options;
pub use self::program::main;
pub use self::server::Server;
