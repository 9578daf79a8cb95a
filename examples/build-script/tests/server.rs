//! Runs the example against a real API server.

#[test]
fn stores_a_backup() {
    crdsmith_tests::example::stores_a_backup(env!("CARGO_BIN_EXE_example-build-script"));
}
