//! The links between the pages, and from them into the repository.

use std::{fs, path::Path};

use crdsmith_tests::{manual, repository};
use regex::Regex;

/// Whether a page has a heading to which GitHub gives this anchor.
fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    text.lines().filter(|line| line.starts_with("##")).any(|line| {
        let heading = line.trim_start_matches(['#', ' ']).replace(' ', "-");
        heading.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).eq(anchor.chars())
    })
}

#[test]
fn each_link_leads_to_a_file_and_its_heading() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let mut broken = Vec::new();
    for name in manual::pages(repository()) {
        let page = repository().join(&name);
        for link in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let file =
                if link[1].is_empty() { page.clone() } else { page.with_file_name(&link[1]) };
            if !file.exists() || link.get(2).is_some_and(|it| !has_heading(&file, it.as_str())) {
                broken.push(format!("{name}: {}", &link[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_or_the_index_of_the_reference_lists_each_page() {
    let [readme, index] = ["README.md", "docs/reference/README.md"]
        .map(|page| fs::read_to_string(repository().join(page)).unwrap());
    for page in manual::pages(repository()) {
        let is_listed = match page.strip_prefix("docs/reference/") {
            Some(name) if name != "README.md" => index.contains(&format!("]({name})")),
            _ => page == "README.md" || readme.contains(&format!("]({page})")),
        };
        assert!(is_listed, "{page}");
    }
}
