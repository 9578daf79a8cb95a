//! Gathers the manual's Rust examples into `OUT_DIR`, with the generated code that they use.

#[path = "../src/manual.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod manual;

use std::{env, error::Error, fmt::Write, fs, path::Path};

use crdsmith::Builder;

use self::manual::Block;

/// Any other word after a fence is refused, so that no spelling of Rust escapes the compiler.
const LANGUAGES: [&str; 7] = ["console", "json", "rust", "sh", "text", "toml", "yaml"];

fn main() -> Result<(), Box<dyn Error>> {
    // What the example of a build script would write.
    Builder::new().input("crds").generate();
    Builder::new().config("my-crds.toml").file("my_crds.rs").generate();

    let (repository, out) = (Path::new("../.."), env::var("OUT_DIR")?);
    let (out, mut includes) = (Path::new(&out), String::new());
    println!("cargo::rerun-if-changed=../../docs");
    for page in manual::pages(repository) {
        println!("cargo::rerun-if-changed=../../{page}");
        let blocks = manual::blocks(&fs::read_to_string(repository.join(&page))?);
        if let Some(block) = blocks.iter().find(|it| !LANGUAGES.contains(&it.language.as_str())) {
            return Err(format!("{page}:{}: write one of {LANGUAGES:?}", block.line).into());
        }
        // The tutorial is a whole package, which `tests/real_server/tutorial.rs` builds.
        if page != manual::TUTORIAL {
            let file = page.replace('/', "-") + ".rs";
            fs::write(out.join(&file), functions(&blocks))?;
            writeln!(includes, "include!({file:?});")?;
        }
    }
    Ok(fs::write(out.join("examples.rs"), includes)?)
}

/// Each example as the body of a function, so that it may have items, statements, `?` and `.await`.
///
/// It gets no imports but its own. It keeps its line numbers, so an error gives its place in the page.
fn functions(blocks: &[Block]) -> String {
    let mut code = String::new();
    for block in blocks.iter().filter(|block| block.language == "rust") {
        code += &"\n".repeat(block.line - 1 - code.lines().count());
        code +=
            "const _: () = { async fn example() -> Result<(), Box<dyn std::error::Error>> { {\n";
        code += &block.text;
        code += "} Ok(()) } };\n";
    }
    code
}
