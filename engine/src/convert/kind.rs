//! The versions of one kind, and the way from one to another.

use serde_json::Value;

use super::moves::Direction;
use super::place::ConversionSite;
use super::undo::is_undo;
use super::{
    Change, ConversionError, Differences, Function, Group, OwnField, Problem, Supply, Tie,
    annotations, rules,
};
use crate::path::{self, Step};
use crate::{type_of, validate};

/// The conversions of one kind.
#[derive(Clone, Copy, Debug)]
pub struct Kind<'a> {
    /// The versions. Everything else refers to them by index.
    pub versions: &'a [KindVersion<'a>],
    /// The one in which objects are stored.
    pub storage: usize,
    /// These join the versions into a tree.
    pub links: &'a [Link<'a>],
}

/// One version of a kind.
#[derive(Clone, Copy, Debug)]
pub struct KindVersion<'a> {
    /// Its name and schema.
    pub table: &'a validate::Version<'a>,
    /// Where it differs from any other version.
    pub differences: Differences<'a>,
}

/// Two versions that convert directly. In every pair, the first is of the first version.
#[derive(Clone, Copy, Debug)]
pub struct Link<'a> {
    /// The versions.
    pub versions: [usize; 2],
    /// The fields that must not be set on leaving each.
    pub undecided: [&'a [Undecided<'a>]; 2],
    /// The moves between them. Those inside the most lists and maps come first.
    pub groups: &'a [Group<'a>],
    /// The values for fields that only one of them has. Outer fields come first, so that a
    /// supplied object can be supplied with fields in turn.
    pub supplies: [&'a [Supply<'a>]; 2],
    /// The fields of each that the other lacks, and that go stale with their siblings.
    pub ties: [&'a [Tie<'a>]; 2],
    /// The fields of each that are not carried.
    pub drops: [&'a [OwnField<'a>]; 2],
}

impl Link<'_> {
    /// Whether one of its functions takes the whole object.
    pub(super) fn sees_object(&self) -> bool {
        let mut changes = self.groups.iter().flat_map(|it| it.moves).filter_map(|it| it.change);
        changes.any(|change| change.sees_object())
    }
}

/// A field that needs a rule and has none.
#[derive(Clone, Copy, Debug)]
pub struct Undecided<'a> {
    /// Where it is.
    pub path: &'a [Step<'a>],
    /// One sentence, with no full stop, that names the field and says why it needs a rule.
    pub message: &'a str,
    /// The rule to add.
    pub help: &'a str,
}

/// A field that stops an object on its way to another version.
#[derive(Clone, Debug)]
pub struct Obstacle<'a> {
    /// Where it is.
    pub path: Vec<Step<'a>>,
    /// One sentence, with no full stop, that names the field and says what it needs.
    pub message: String,
    /// The rule to add. There is none for a field whose function is not compiled in.
    pub help: Option<&'a str>,
}

/// One link of a route, in the direction that the object takes.
#[derive(Clone, Copy)]
pub(super) struct Hop<'a> {
    pub kind: &'a Kind<'a>,
    pub link: &'a Link<'a>,
    pub direction: Direction<'a>,
    pub originals: Originals,
}

/// Which of the values that rules have kept, from before they changed them, may come back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Originals {
    WellTyped,
    /// For an object that is only looked at, and that no server gets.
    Any,
}

impl<'a> Hop<'a> {
    /// The fields that this hop gives to a function with no body, each with a message that says so.
    fn uncompiled(self) -> Vec<Obstacle<'a>> {
        let (from, mut fields) = (self.direction.from, Vec::new());
        for group in self.link.groups {
            for rule in group.moves {
                let Some(Change::Functions(functions)) = rule.change else { continue };
                let Function { name, body: None, .. } = functions[from] else { continue };
                for keys in rule.fields[from] {
                    let keys = keys.iter().map(|key| Step::Key(key));
                    let at = Vec::from_iter(group.scopes[from].iter().copied().chain(keys));
                    let (field, version) = (path::text(&at), self.direction.source());
                    let message =
                        format!("`{field}` of {version} needs the Rust function `{name}`");
                    fields.push(Obstacle { path: at, message, help: None });
                }
            }
        }
        fields
    }
}

fn is_set(object: &mut Value, at: &[Step<'_>]) -> bool {
    path::select(object, at, is_undo).iter().any(|value| !value.is_null())
}

impl<'a> Kind<'a> {
    /// Converts an object, which may be partial, to `api_version`.
    ///
    /// # Errors
    ///
    /// For each of the reasons in [`Problem`].
    pub fn convert(&self, mut object: Value, api_version: &str) -> Result<Value, ConversionError> {
        let from = self.version_of(&object)?;
        let Some(to) = self.index_of(api_version) else {
            return Err(ConversionError::unknown_target(&object, api_version));
        };
        if from != to {
            if let Err(error) = self.travel(&mut object, from, to) {
                return Err(error.about(&object, api_version));
            }
            object["apiVersion"] = api_version.into();
        }
        Ok(object)
    }

    /// Moves the fields of a part of an object to where another version has them. Nothing is supplied.
    ///
    /// # Errors
    ///
    /// As for [`convert`](Self::convert).
    pub fn convert_unsupplied(
        &self,
        part: Value,
        api_version: &str,
    ) -> Result<Value, ConversionError> {
        let bare = |link: &Link<'a>| Link { supplies: [&[], &[]], ties: [&[], &[]], ..*link };
        let links = Vec::from_iter(self.links.iter().map(bare));
        Kind { links: &links, ..*self }.convert(part, api_version)
    }

    /// Each field that stops an object on its way to `api_version`.
    /// It is undecided, or its function is not compiled in. [`convert`](Self::convert) names only
    /// the first.
    pub fn obstacles(&self, object: &Value, api_version: &str) -> Vec<Obstacle<'_>> {
        let (Ok(from), Some(to)) = (self.version_of(object), self.index_of(api_version)) else {
            return Vec::new();
        };
        let mut object = object.clone();
        annotations::load(&mut object, &ConversionSite::root(self, from));
        for hop in self.route(from, to, to).unwrap_or_default() {
            let undecided = hop.link.undecided[hop.direction.from].iter();
            let undecided = undecided.map(|field| Obstacle {
                path: field.path.to_vec(),
                message: field.message.to_owned(),
                help: Some(field.help),
            });
            let set = undecided.chain(hop.uncompiled()).filter(|it| is_set(&mut object, &it.path));
            let found = Vec::from_iter(set);
            if !found.is_empty() || rules::apply(&mut object, hop).is_err() {
                return found;
            }
        }
        Vec::new()
    }

    pub(super) fn version_of(&self, object: &Value) -> Result<usize, ConversionError> {
        self.index_of(type_of(object).0).ok_or_else(|| ConversionError::unknown_type(object))
    }

    /// The table of the version with this `apiVersion`, if the kind has one.
    pub fn table(&self, api_version: &str) -> Option<&'a validate::Version<'a>> {
        Some(self.versions[self.index_of(api_version)?].table)
    }

    pub(super) fn index_of(&self, api_version: &str) -> Option<usize> {
        self.versions.iter().position(|version| version.table.api_version == api_version)
    }

    fn travel(&self, object: &mut Value, from: usize, to: usize) -> Result<(), ConversionError> {
        self.travel_unpacked(object, from, to, Originals::WellTyped)?;
        annotations::store(object, &ConversionSite::root(self, to))
    }

    /// Converts an object, but leaves in it what the last version cannot hold.
    pub(super) fn travel_unpacked(
        &self,
        object: &mut Value,
        from: usize,
        to: usize,
        originals: Originals,
    ) -> Result<(), ConversionError> {
        annotations::load(object, &ConversionSite::root(self, from));
        for hop in self.route(from, to, to).unwrap_or_default() {
            for field in hop.link.undecided[hop.direction.from] {
                if is_set(object, field.path) {
                    let message = format!("{}. {}", field.message, field.help);
                    return Err(ConversionError::new(Problem::Undecided, message));
                }
            }
            rules::apply(object, Hop { originals, ..hop })?;
        }
        Ok(())
    }

    /// The hops from `start` to `end`, searching back from `end` but not through `after`.
    pub(super) fn route(&'a self, start: usize, end: usize, after: usize) -> Option<Vec<Hop<'a>>> {
        if start == end {
            return Some(Vec::new());
        }
        self.links.iter().find_map(|link| {
            let from = 1 - link.versions.iter().position(|version| *version == end)?;
            let before = Some(link.versions[from]).filter(|before| *before != after)?;
            let names = link.versions.map(|version| self.versions[version].table.name());
            let mut route = self.route(start, before, end)?;
            let direction = Direction { from, names };
            route.push(Hop { kind: self, link, direction, originals: Originals::WellTyped });
            Some(route)
        })
    }
}
