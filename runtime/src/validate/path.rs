//! Where a value is in an object.

use std::fmt;

/// A path that lives on the stack of a walk, and is spelt out only for an error.
///
/// The server writes a map's key as `a.key` in schema errors and as `a[key]` in others. The first
/// is `{}`, and the second `{:#}`.
#[derive(Clone, Copy)]
pub enum Path<'a> {
    /// The whole object.
    Root,
    /// A declared property.
    Property(&'a Path<'a>, &'a str),
    /// An entry of a map.
    Key(&'a Path<'a>, &'a str),
    /// An item of a list.
    Index(&'a Path<'a>, usize),
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Property(parent, _) | Self::Key(parent, _) | Self::Index(parent, _)) = self
        else {
            return Ok(());
        };
        parent.fmt(f)?;
        match *self {
            Self::Root => Ok(()),
            Self::Index(_, index) => write!(f, "[{index}]"),
            Self::Key(_, key) if f.alternate() => write!(f, "[{key}]"),
            Self::Property(Self::Root, key) | Self::Key(Self::Root, key) => f.write_str(key),
            Self::Property(_, key) | Self::Key(_, key) => write!(f, ".{key}"),
        }
    }
}
