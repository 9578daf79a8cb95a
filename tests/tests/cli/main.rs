//! `crdsmith` and `cargo crdsmith`, run as programs.

mod cargo_subcommand;
mod cluster;
mod convert;
mod generate;
#[cfg(unix)]
#[cfg(unix)]
mod guides;
mod identity;
mod kubeconfig;
mod mock;
mod network;
mod output;
#[cfg(unix)]
mod update;
