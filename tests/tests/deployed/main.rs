//! The generated deployment on a real API server: carried data cannot be forged or lost, and no
//! object stalls readers. Every test runs with each version as storage.

/// Makes two tests of each function, which takes a [`Case`](support::Case) of its own. The cases
/// are of the CRD in the named group of the fixture. Another type may stand in for `Case`.
macro_rules! with_either_storage {
    ($group:literal: $($test:ident),+ $(,)?) => {
        with_either_storage!($crate::support::Case, $group: $($test),+);
    };
    ($case:ty, $group:literal: $($test:ident),+ $(,)?) => {$(
        mod $test {
            async fn run(storage: &str) {
                let case = <$case>::new($group, storage, stringify!($test)).await;
                let Some(case) = case else { return };
                super::$test(case).await;
            }

            #[tokio::test]
            async fn stored_as_v1() {
                run("v1").await;
            }

            #[tokio::test]
            async fn stored_as_v2() {
                run("v2").await;
            }
        }
    )+};
}

mod defaulter;
mod edits;
mod forgery;
mod installing;
mod kilns;
mod migrate;
mod size;
mod support;
mod upgrade;

mod crds {
    crdsmith_tests::include_fixture!("carrying");
}
