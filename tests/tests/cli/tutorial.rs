//! The tutorial's commands and manifest. Its Rust is built and run by `tests/manual`, which has
//! the dependencies compiled already.

use std::fs;

use crdsmith_tests::scratch::{Scratch, cargo, succeed};
use crdsmith_tests::{crdsmith, manual, repository};

#[test]
fn its_steps_give_a_package_in_which_only_tests_get_the_test_cluster() {
    let package = Scratch::default();
    for block in manual::blocks(&fs::read_to_string(repository().join(manual::TUTORIAL)).unwrap()) {
        if let Some(file) = block.file() {
            package.write(file, &block.text);
            continue;
        }
        for arguments in block.text.lines().filter_map(|line| line.strip_prefix("crdsmith ")) {
            succeed(&mut crdsmith!(package, arguments));
        }
    }

    let [program, tests] = ["--edges=normal", "--edges=normal,dev"].map(|edges| {
        String::from_utf8(succeed(&mut cargo(&package.path(""), &["tree", edges])).stdout).unwrap()
    });
    assert!(program.contains("kube-runtime") && !program.contains("rcgen"), "{program}");
    assert!(tests.contains("rcgen"), "{tests}");
}
