//! Lists the sources of the runtime and the engine, and the templates, for the library to embed.
//!
//! They are reached through the links in `embed/`, which `cargo package` replaces with the files.
//! It leaves out any folder that holds a `Cargo.toml`, so the manifests are linked by other names.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let embed = Path::new(&env::var_os("CARGO_MANIFEST_DIR").expect("set by cargo")).join("embed");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("set by cargo"));
    let mut files = Vec::new();
    // Build scripts and the macro depend on the runtime itself, and so do without its sources.
    let sources = env::var_os("CARGO_FEATURE_RUNTIME_COPY").map(|_| ["engine", "runtime"]);
    let always = ["engine-manifest.toml", "runtime-manifest.toml", "templates"];
    for name in sources.into_iter().flatten().chain(always) {
        let path = follow(embed.join(name))?;
        println!("cargo::rerun-if-changed={}", path.display());
        list(name.to_owned(), &path, &mut files)?;
    }
    files.sort();
    let entries: String =
        files.iter().map(|(name, path)| format!("({name:?}, include_str!({path:?})),\n")).collect();
    fs::write(out.join("embedded.rs"), format!("&[\n{entries}]"))
}

/// Where links are not supported, git checks one out as a text file that holds its target.
fn follow(path: PathBuf) -> io::Result<PathBuf> {
    if path.is_file() {
        let text = fs::read_to_string(&path)?;
        if text.starts_with("../") {
            return Ok(path.with_file_name(text.trim_end()));
        }
    }
    Ok(path)
}

fn list(name: String, path: &Path, files: &mut Vec<(String, PathBuf)>) -> io::Result<()> {
    if !path.is_dir() {
        files.push((name, path.to_owned()));
        return Ok(());
    }
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let name = format!("{name}/{}", entry.file_name().to_string_lossy());
        list(name, &entry.path(), files)?;
    }
    Ok(())
}
