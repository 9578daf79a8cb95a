//! The check that the programs in `examples/` share.

use std::process::Command;

use crate::{scratch::succeed, server::Server};

/// Runs an example against a server of its own, and checks what it prints and what it stores.
pub fn stores_a_backup(program: &str) {
    let Some(server) = Server::start() else { return };
    let output = succeed(Command::new(program).env_clear().env("KUBECONFIG", server.kubeconfig()));
    assert_eq!(String::from_utf8_lossy(&output.stdout), "orders is kept for 7 days\n");
    let stored = succeed(&mut server.kubectl(&["get", "backup/nightly", "-o=jsonpath={.spec}"]));
    assert_eq!(String::from_utf8_lossy(&stored.stdout), r#"{"database":"orders","keepDays":7}"#);
}
