//! Generates `<name>/crds.rs` in `OUT_DIR` for each `fixtures/<name>.toml`, for tests to include.

use std::{env, error::Error, fs, path::Path};

use crdsmith::{Layout, Settings};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=fixtures");
    for entry in fs::read_dir("fixtures")? {
        let config = entry?.path();
        let Some(name) = config.file_name().and_then(|name| name.to_str()?.strip_suffix(".toml"))
        else {
            continue;
        };
        let mut settings = Settings::from_file(&config)?;
        settings.layout = Layout::Inline;
        crdsmith::generate(&settings)?.write(&Path::new(&env::var("OUT_DIR")?).join(name))?;
    }
    Ok(())
}
