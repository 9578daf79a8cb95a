//! Where one value is in a JSON document.

use std::fmt;

/// The way from the root of a document to one value. Compare [`crate::path`], whose paths lead
/// through a schema and so to many values.
///
/// Each step borrows the one before it, so a recursive walk keeps its location on the stack and
/// pays to spell it out only when it has something to report.
///
/// The server writes a map's key as `a.key` in schema errors and as `a[key]` in others. The first
/// is `{}`, and the second `{:#}`:
///
/// ```
/// use crdsmith_engine::Location;
///
/// let limits = Location::Property(&Location::Root, "limits");
/// let cpu = Location::Key(&limits, "cpu");
/// assert_eq!(format!("{cpu} {cpu:#}"), "limits.cpu limits[cpu]");
/// ```
#[derive(Clone, Copy, Debug)]
pub enum Location<'a> {
    /// The whole document.
    Root,
    /// A declared property.
    Property(&'a Location<'a>, &'a str),
    /// An entry of a map.
    Key(&'a Location<'a>, &'a str),
    /// An item of a list.
    Index(&'a Location<'a>, usize),
}

impl fmt::Display for Location<'_> {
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
