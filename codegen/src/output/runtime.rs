//! The copy of the runtime and the engine.

use toml_edit::{DocumentMut, value};

use super::{File, Ownership, embedded};

/// The copy's folder in the output.
pub(super) const FOLDER: &str = "crdsmith-runtime";

/// The real manifest of `runtime` or `engine`.
pub(super) fn manifest(name: &str) -> DocumentMut {
    let text = embedded::file(&format!("{name}-manifest.toml")).unwrap_or_default();
    text.parse().expect("cargo has read this manifest")
}

/// Both crates, with package names that begin with `owner`.
pub(super) fn copy(owner: &str) -> Vec<File> {
    let mut files = Vec::new();
    for (name, folder) in [("runtime", FOLDER.to_owned()), ("engine", format!("{FOLDER}/engine"))] {
        let (mut real, mut copy) = (manifest(name), DocumentMut::new());
        copy["package"] = toml_edit::table();
        copy["package"]["name"] = value(format!("{owner}-crdsmith-{name}"));
        copy["package"]["version"] = value(env!("CARGO_PKG_VERSION"));
        copy["package"]["edition"] = value("2024");
        if name == "runtime" {
            let engine = &mut real["dependencies"]["crdsmith-engine"];
            engine["path"] = value("engine");
            engine["package"] = value(format!("{owner}-crdsmith-engine"));
        }
        for section in ["features", "dependencies"] {
            copy[section] = real[section].clone();
        }
        let sources = embedded::folder(name).map(|(path, text)| (format!("src/{path}"), text));
        let all = sources.chain([("Cargo.toml".to_owned(), copy.to_string())]);
        files.extend(all.map(|(path, text)| File {
            path: format!("{folder}/{path}"),
            text,
            ownership: Ownership::Copied,
        }));
    }
    files
}
