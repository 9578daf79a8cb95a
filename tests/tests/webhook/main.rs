//! The generated webhook program: its own guards, and a real API server calling it.

#![cfg(unix)]

mod api_server;
mod guards;
mod hook_policies;
mod hook_reviews;
mod hooks;
mod lifecycle;
mod manifests;
mod memory;
mod support;
