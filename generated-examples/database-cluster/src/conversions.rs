//! The functions that conversion rules name. This file is yours: crdsmith never changes it.

use std::convert::Infallible;

/// The least that `v1alpha1` allows. Less would make every write by an old client invalid.
const LEAST_GB: i64 = 10;

/// From `spec.storageGB` in `v1alpha1` to `spec.storage.size` in `v1beta1`.
pub fn size_from_gb(gb: i64) -> Result<String, Infallible> {
    Ok(format!("{gb}Gi"))
}

/// The way back, rounded up. The exact size is carried, and returns unless `storageGB` is edited.
pub fn gb_from_size(size: String) -> Result<Option<i64>, Infallible> {
    let units = [("Mi", 1.0 / 1024.0), ("Gi", 1.0), ("Ti", 1024.0)];
    let gb = units.into_iter().find_map(|(unit, gb_per_unit)| {
        Some(size.strip_suffix(unit)?.parse::<f64>().ok()? * gb_per_unit)
    });
    Ok(gb.map(|gb| (gb.ceil() as i64).max(LEAST_GB)))
}
