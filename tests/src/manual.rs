//! Reads the manual. `tests/manual/build.rs` has this file as a module too, so it uses only `std`.

use std::{fs, path::Path};

/// The page whose blocks are the files of a package.
pub const TUTORIAL: &str = "docs/guides/operator.md";

/// A fenced block of code.
pub struct Block {
    /// What follows the opening fence, such as `rust`.
    pub language: String,
    /// The line of that fence, from 1.
    pub line: usize,
    /// The code, without the fence's indentation.
    pub text: String,
}

impl Block {
    /// The file that the block is, if its first line is a comment with only a path. The flag says that
    /// the path is followed by `(add)`, so that the block goes at the end of the file.
    pub fn file(&self) -> Option<(&str, bool)> {
        let (comment, rest) = self.text.lines().next()?.split_once(' ')?;
        let path = rest.strip_suffix(" (add)").unwrap_or(rest);
        (["#", "//"].contains(&comment) && !path.contains(' ')).then_some((path, path != rest))
    }
}

/// The path of each page, from the root of the repository.
pub fn pages(repository: &Path) -> Vec<String> {
    let mut pages = Vec::from(["CHANGELOG.md", "CONTRIBUTING.md", "README.md"].map(String::from));
    for folder in ["docs", "docs/guides", "docs/reference"] {
        let entries = fs::read_dir(repository.join(folder)).expect("a folder of the manual");
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        pages.extend(names.filter(|it| it.ends_with(".md")).map(|name| format!("{folder}/{name}")));
    }
    pages.sort();
    pages
}

/// The blocks of a page, those within list items included.
pub fn blocks(page: &str) -> Vec<Block> {
    let (mut blocks, mut lines) = (Vec::new(), (1..).zip(page.lines()));
    while let Some((line, fence)) = lines.next() {
        assert!(!fence.trim_start().starts_with("~~~"), "line {line} is no fence of backticks");
        let Some((indent, language)) = fence.split_once("```") else { continue };
        assert!(indent.trim().is_empty(), "line {line} has text before a fence");
        let code = lines.by_ref().map(|(_, code)| code).take_while(|code| code.trim() != "```");
        let text = code.flat_map(|code| [code.strip_prefix(indent).unwrap_or(code), "\n"]);
        blocks.push(Block { language: language.to_owned(), line, text: text.collect() });
    }
    blocks
}
