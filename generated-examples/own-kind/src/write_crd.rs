//! Writes the CRD of `Site` to the file that the code is generated from.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let json = serde_json::to_string_pretty(&site_operator::site::crd())?;
    Ok(std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/crds/site.json"), json + "\n")?)
}
