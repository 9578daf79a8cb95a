//! Generated types in use.

mod by_hand;
mod k8s;
mod lossless;
mod misfits;
mod overrides;
mod packed;
mod partial;
mod unions;

mod live {
    crdsmith_tests::include_fixture!("live");
}

mod workload {
    crdsmith_tests::include_fixture!("workload");
}
