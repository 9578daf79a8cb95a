//! A new crate outside the workspace, made of nothing but the files that `docs/testing.md` shows.

use std::fs;

use crdsmith_tests::scratch::{Scratch, cargo, succeed};
use crdsmith_tests::{repository, server::Server};

/// Each code block whose first line is a comment that names a file, with that name.
fn files(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| {
        let (_language, text) = block.split_once('\n')?;
        let name = text.lines().next()?.split_once(' ').filter(|it| ["#", "//"].contains(&it.0))?.1;
        (name.contains('.') && !name.contains(' ')).then_some((name, text))
    })
}

#[test]
fn the_crate_on_the_testing_page_passes_its_test() {
    let Some(_) = Server::shared() else { return };
    let page = fs::read_to_string(repository().join("docs/testing.md")).unwrap();
    let (package, checkout) = (Scratch::default(), format!("{}/", repository().display()));
    for (name, text) in files(&page) {
        package.write(name, text.replace("../crdsmith/", &checkout));
    }
    let mut test = cargo(&package.path(""), &["test", "--test=backups"]);
    if let Some(folder) = std::env::var_os("KUBEBUILDER_ASSETS").filter(|it| !it.is_empty()) {
        test.env("KUBEBUILDER_ASSETS", repository().join(folder));
    }
    let report = String::from_utf8(succeed(&mut test).stdout).unwrap();
    assert!(report.contains("test result: ok. 1 passed"), "{report}");

    // The program itself gets nothing of the test cluster.
    let tree = succeed(&mut cargo(&package.path(""), &["tree", "--edges=normal"])).stdout;
    let tree = String::from_utf8(tree).unwrap();
    assert!(tree.contains("json-patch") && !tree.contains("rcgen"), "{tree}");
}
