//! The checked-in output in `generated-examples/` and `examples/` is what the generator writes today.

use std::fs;

use crdsmith::Settings;
use crdsmith_tests::repository;

#[test]
fn checked_in_output_is_current() {
    let folders = ["generated-examples", "examples"].into_iter();
    let folders = folders.flat_map(|parent| fs::read_dir(repository().join(parent)).unwrap());
    let configs = folders.map(|folder| folder.unwrap().path().join("crdsmith.toml"));
    let configs: Vec<_> = configs.filter(|config| config.exists()).collect();
    assert!(!configs.is_empty());
    for config in configs {
        let settings = Settings::from_file(&config).unwrap();
        let generated = crdsmith::generate(&settings).unwrap();
        let out = settings.out.unwrap();
        let stale = generated.check(&out).unwrap();
        assert_eq!(
            stale,
            [],
            "{} is stale; run `cargo run --bin cargo-crdsmith -- crdsmith`",
            out.display()
        );
    }
}
