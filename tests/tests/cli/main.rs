//! `crdsmith` and `cargo crdsmith`, run as programs.

mod cargo_subcommand;
mod cluster;
mod convert;
mod generate;
mod kubeconfig;
mod network;
mod output;
