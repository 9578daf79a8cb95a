//! Remembers where a value came from, and finds its line when a message needs it.

use std::{collections::BTreeMap, fmt, sync::Arc};

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{Location, Spanned};

use super::yaml::Document;
use crate::{Diagnostic, Place};

/// One step of a path within a document.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Step {
    Key(String),
    Index(usize),
}

/// A position in an input document, with the kind and version that it belongs to.
#[derive(Clone)]
pub(crate) struct Origin {
    document: Arc<Document>,
    steps: Vec<Step>,
    kind: Option<String>,
    version: Option<String>,
}

impl Origin {
    pub(super) fn new(document: Arc<Document>) -> Self {
        Self { document, steps: Vec::new(), kind: None, version: None }
    }

    /// A position below this one. It need not exist: its line is that of the nearest that does.
    pub fn join(&self, steps: impl IntoIterator<Item = Step>) -> Self {
        let mut origin = self.clone();
        origin.steps.extend(steps);
        origin
    }

    pub fn key(&self, key: &str) -> Self {
        self.join([Step::Key(key.to_owned())])
    }

    pub fn index(&self, index: usize) -> Self {
        self.join([Step::Index(index)])
    }

    pub fn of_kind(mut self, kind: &str) -> Self {
        self.kind = Some(kind.to_owned());
        self
    }

    pub fn of_version(mut self, version: &str) -> Self {
        self.version = Some(version.to_owned());
        self
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.place().error(message)
    }

    pub fn warning(&self, message: impl Into<String>) -> Diagnostic {
        self.place().warning(message)
    }

    pub fn place(&self) -> Place {
        let mut outline = self.document.outline();
        let mut position =
            outline.0.values().map(|(position, _)| *position).min().unwrap_or((1, 1));
        for step in &self.steps {
            let Some((found, inner)) = outline.0.get(step) else { break };
            (position, outline) = (*found, inner);
        }
        let mut place = self.document.place(position.0, position.1);
        let path: String = (self.steps.iter())
            .map(|step| match step {
                Step::Key(key) => format!(".{key}"),
                Step::Index(index) => format!("[{index}]"),
            })
            .collect();
        place.path = (!path.is_empty()).then(|| path.trim_start_matches('.').to_owned());
        place.kind.clone_from(&self.kind);
        place.version.clone_from(&self.version);
        place
    }
}

/// `file:line`.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.document.source.name, self.place().line.unwrap_or(1))
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.fmt(f)
    }
}

/// The line and column of every key and item below a value.
#[derive(Default)]
pub(super) struct Outline(BTreeMap<Step, ((usize, usize), Outline)>);

fn position(location: Location) -> (usize, usize) {
    (location.line() as usize, location.column() as usize)
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! skip_scalars {
    ($($visit:ident($($type:ty)?)),*) => {$(
        fn $visit<E: Error>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for Outline {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    skip_scalars!(
        visit_unit(),
        visit_none(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<Spanned<Self>>()? {
            self.0.insert(Step::Index(self.0.len()), (position(item.defined), item.value));
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = entries.next_entry::<Spanned<String>, Self>()? {
            self.0.insert(Step::Key(key.value), (position(key.defined), value));
        }
        Ok(self)
    }
}
