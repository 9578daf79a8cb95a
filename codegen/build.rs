//! Lists what the library embeds: the templates, and the runtime and the engine as one file each.
//!
//! They are reached through the links in `embed/`, which `cargo package` replaces with the files.
//! It leaves out any folder that holds a `Cargo.toml`, so the manifests are linked by other names.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let embed = Path::new(&env::var_os("CARGO_MANIFEST_DIR").expect("set by cargo")).join("embed");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("set by cargo"));
    let mut files = Vec::new();
    let found = |name: &str| {
        let path = follow(embed.join(name))?;
        println!("cargo::rerun-if-changed={}", path.display());
        io::Result::Ok(path)
    };
    for name in ["engine-manifest.toml", "runtime-manifest.toml", "templates"] {
        list(name.to_owned(), &found(name)?, &mut files)?;
    }
    // Build scripts and the macro depend on the runtime itself, and so do without its sources.
    if env::var_os("CARGO_FEATURE_RUNTIME_COPY").is_some() {
        for name in ["engine", "runtime"] {
            let (folder, file) = (found(name)?, format!("{name}.rs"));
            fs::write(out.join(&file), joined(&folder.join("lib.rs"), &folder)?)?;
            files.push((file.clone(), out.join(file)));
        }
    }
    files.sort();
    let entries: String =
        files.iter().map(|(name, path)| format!("({name:?}, include_str!({path:?})),\n")).collect();
    fs::write(out.join("embedded.rs"), format!("&[\n{entries}]"))
}

/// A source file in which each `mod name;` has the text of that module. Their files are in `folder`.
///
/// rustfmt leaves each such declaration on a line of its own. Nothing is indented, since that would
/// change a string of several lines. The tests are left out, as a copy never runs them.
fn joined(file: &Path, folder: &Path) -> io::Result<String> {
    let mut text = String::new();
    let source = fs::read_to_string(file)?;
    let mut lines = source.lines();
    while let Some(line) = lines.next() {
        if line == "#[cfg(test)]" {
            // The item ends on its own first line, or at a brace that is not indented.
            if lines.next().is_some_and(|item| item.ends_with('{')) {
                lines.find(|line| *line == "}");
            }
            continue;
        }
        let declaration = line.strip_suffix(';').filter(|_| line.starts_with(['m', 'p']));
        let words = Vec::from_iter(declaration.unwrap_or_default().split(' '));
        if let [.., "mod", name] = words[..] {
            let (own, inner) = (folder.join(format!("{name}.rs")), folder.join(name));
            let file = if own.exists() { own } else { inner.join("mod.rs") };
            text +=
                &format!("{} {{\n{}}} // mod {name}\n", words.join(" "), joined(&file, &inner)?);
        } else {
            text.extend([line, "\n"]);
        }
    }
    Ok(text)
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
