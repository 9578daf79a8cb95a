//! Generates `crds.rs` in `OUT_DIR`, and again whenever the folder's contents change.

fn main() {
    crdsmith::Builder::new().input("crds").generate();
}
