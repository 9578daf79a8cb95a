//! A new package outside the workspace, made of nothing but the tutorial's files and commands.

use std::fs;

use crdsmith_tests::scratch::{Scratch, cargo, succeed};
use crdsmith_tests::{crdsmith, manual, repository, server::Server};

#[test]
fn its_steps_give_a_package_whose_tests_pass() {
    let package = Scratch::default();
    for block in manual::blocks(&fs::read_to_string(repository().join(manual::TUTORIAL)).unwrap()) {
        if let Some((file, _)) = block.file() {
            package.write(file, &block.text);
            continue;
        }
        assert_eq!(block.language, "sh", "the block at line {} names no file", block.line);
        for arguments in block.text.lines().filter_map(|line| line.strip_prefix("crdsmith ")) {
            succeed(&mut crdsmith!(package, arguments));
        }
    }

    let [program, tests] = ["--edges=normal", "--edges=normal,dev"].map(|edges| {
        String::from_utf8(succeed(&mut cargo(&package.path(""), &["tree", edges])).stdout).unwrap()
    });
    assert!(program.contains("kube-runtime") && !program.contains("rcgen"), "{program}");
    assert!(tests.contains("rcgen"), "{tests}");

    let mut test = cargo(&package.path(""), &["test", "--test=banners"]);
    if Server::shared().is_none() {
        succeed(test.arg("--no-run"));
        return;
    }
    if let Some(folder) = std::env::var_os("KUBEBUILDER_ASSETS").filter(|it| !it.is_empty()) {
        test.env("KUBEBUILDER_ASSETS", repository().join(folder));
    }
    let report = String::from_utf8(succeed(&mut test).stdout).unwrap();
    assert!(report.contains("test result: ok. 2 passed"), "{report}");
}
