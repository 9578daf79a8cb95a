//! `crdsmith` and `cargo crdsmith`, run as programs.

mod cargo_subcommand;
mod cluster;
mod convert;
mod generate;
#[cfg(unix)]
mod identity;
mod kubeconfig;
mod mock;
mod network;
mod output;
#[cfg(unix)]
mod update;
