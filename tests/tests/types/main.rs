//! Generated types in use.

mod k8s;
mod lossless;
mod overrides;

mod workload {
    crdsmith_tests::include_fixture!("workload");
}
