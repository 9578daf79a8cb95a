//! How many characters, items or keys a value can have: cel-go's `SizeEstimate`.

#[derive(Clone, Copy)]
pub(super) struct Size {
    pub min: u64,
    pub max: u64,
}

impl Size {
    pub const ONE: Self = Self { min: 1, max: 1 };
    pub const UNKNOWN: Self = Self::at_most(u64::MAX);

    pub const fn at_most(max: u64) -> Self {
        Self { min: 0, max }
    }

    pub fn exactly(size: usize) -> Self {
        Self { min: size as u64, max: size as u64 }
    }

    /// The size of one value or the other.
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The size of both, joined.
    pub fn plus(self, other: Self) -> Self {
        Self { min: self.min.saturating_add(other.min), max: self.max.saturating_add(other.max) }
    }
}

/// The sizes of what is in a list or map that the rule itself makes.
#[derive(Clone, Copy)]
pub(super) struct ElementSizes {
    pub keys: Size,
    pub values: Size,
}

impl ElementSizes {
    /// Nothing is known of the entries of two unless it is known of each.
    pub fn union(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        let (a, b) = (a?, b?);
        Some(Self { keys: a.keys.union(b.keys), values: a.values.union(b.values) })
    }
}

/// `multiplyByCostFactor`. It rounds up in floating point, so a tenth of 30 is 3, and of 3 is 1.
pub(super) fn scale(count: u64, factor: f64) -> u64 {
    (count as f64 * factor).ceil() as u64
}

/// The cost of reading this many characters once.
pub(super) fn traversal(characters: u64) -> u64 {
    scale(characters, 0.1)
}
