//! The way to one value in a JSON document, as a value that can be kept.

use std::fmt;

use serde_json::Value;

use crate::Location;
use crate::schema::Schema;

/// The keys and indices from the root of a document to one value. It is a [`Location`] that owns its steps.
///
/// ```
/// use crdsmith_engine::Pointer;
///
/// let name = Pointer::from_iter(["spec", "ports"]).index(0).key("name");
/// assert_eq!(name.to_string(), "spec.ports[0].name");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pointer(pub Vec<Segment>);

/// One step of a [`Pointer`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Segment {
    /// A field of an object, or an entry of a map.
    Key(String),
    /// An item of a list.
    Index(usize),
}

impl Segment {
    /// The value one step below `parent`.
    pub fn get<'v>(&self, parent: &'v Value) -> Option<&'v Value> {
        match self {
            Self::Key(key) => parent.get(key),
            Self::Index(index) => parent.get(index),
        }
    }
}

impl Pointer {
    /// The pointer to a value further down.
    #[must_use]
    pub fn join(&self, rest: &[Segment]) -> Self {
        Self([&self.0, rest].concat())
    }

    /// The pointer to a field of the object here.
    #[must_use]
    pub fn key(&self, key: &str) -> Self {
        self.join(&[Segment::Key(key.to_owned())])
    }

    /// The pointer to an item of the list here.
    #[must_use]
    pub fn index(&self, index: usize) -> Self {
        self.join(&[Segment::Index(index)])
    }

    /// The key of one step, unless that step is an index or there is none.
    pub fn key_at(&self, depth: usize) -> Option<&str> {
        if let Segment::Key(key) = self.0.get(depth)? { Some(key) } else { None }
    }

    /// The key of the last step, likewise.
    pub fn last_key(&self) -> Option<&str> {
        self.key_at(self.0.len().checked_sub(1)?)
    }

    /// What holds the value, and the last step.
    pub fn split(&self) -> Option<(Self, &Segment)> {
        self.0.split_last().map(|(last, parent)| (Self(parent.to_vec()), last))
    }

    /// The value in a document.
    pub fn get<'v>(&self, root: &'v Value) -> Option<&'v Value> {
        self.0.iter().try_fold(root, |value, segment| segment.get(value))
    }

    /// The value in a document, to be changed.
    pub fn get_mut<'v>(&self, root: &'v mut Value) -> Option<&'v mut Value> {
        self.0.iter().try_fold(root, |value, segment| match segment {
            Segment::Key(key) => value.get_mut(key),
            Segment::Index(index) => value.get_mut(index),
        })
    }

    /// The schema of the value, if `root` declares it.
    pub fn schema<'s>(&self, root: &'s Schema<'s>) -> Option<&'s Schema<'s>> {
        self.0.iter().try_fold(root, |schema, segment| match segment {
            Segment::Key(key) => schema.child(key),
            Segment::Index(_) => schema.items,
        })
    }
}

impl From<&Location<'_>> for Pointer {
    fn from(mut at: &Location<'_>) -> Self {
        let mut segments = Vec::new();
        loop {
            let segment;
            (at, segment) = match *at {
                // An empty name at the root stands only for a leading dot in the server's text.
                Location::Root | Location::Property(Location::Root, "") => break,
                Location::Property(parent, key) | Location::Key(parent, key) => {
                    (parent, Segment::Key(key.to_owned()))
                }
                Location::Index(parent, index) => (parent, Segment::Index(index)),
            };
            segments.push(segment);
        }
        segments.reverse();
        Self(segments)
    }
}

/// The pointer through objects that has these keys.
impl<'a> FromIterator<&'a str> for Pointer {
    fn from_iter<I: IntoIterator<Item = &'a str>>(keys: I) -> Self {
        Self(keys.into_iter().map(|key| Segment::Key(key.to_owned())).collect())
    }
}

/// As the server writes it: `spec.ports[0].name`.
impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(depth, segment)| match segment {
            Segment::Key(key) if depth == 0 => f.write_str(key),
            Segment::Key(key) => write!(f, ".{key}"),
            Segment::Index(index) => write!(f, "[{index}]"),
        })
    }
}
