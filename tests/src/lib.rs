//! crdsmith.
