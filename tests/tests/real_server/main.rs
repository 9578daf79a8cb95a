//! Generated types and clients against a real API server, which these tests share.

mod harness;

mod crds {
    crdsmith_tests::include_fixture!("clients");
}
