//! What goes when versions are removed from a kind.

use serde_json::Value;

use super::annotations::{self, annotations};
use super::pack::is_carried;
use super::place::ConversionSite;
use super::undo::{self, Undo, is_undo};
use super::{Change, ConversionError, Kind, KindVersion, Move, Problem, format2};
use crate::go::duration::go_nanoseconds;
use crate::path::Step;
use crate::schema::{Schema, Type};
use crate::{ENVELOPE, Location, Object, is_carried_key, validate};

/// An object's carried data, less what no remaining version needs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trimmed {
    /// All the annotations that the object is to have.
    pub annotations: Object,
    /// Each value that was taken out, with its path. What only served to undo a rule is left out,
    /// and so is another spelling of a value that stays, as `10m` is of 600 seconds.
    pub values: Vec<(String, Value)>,
    /// The version and path of those `values` that a rule was to convert, and for which it had no equal.
    pub unconverted: Vec<(String, String)>,
    /// Each value, with its path, that no version has a place for, so that nothing says who needs it.
    pub unplaced: Vec<(String, Value)>,
}

/// Stands in for the schema of a version that goes.
static NO_FIELDS: Schema = Schema { ty: Type::Object, is_root: true, ..Schema::ANY };

impl<'a> Kind<'a> {
    /// Takes out of an object's annotations what only serves versions whose names `stays` refuses.
    /// `None` means that there is nothing to take out.
    ///
    /// # Errors
    ///
    /// If this kind lacks the object's version, or the annotations describe another.
    pub fn trim_carried(
        &self,
        object: &Value,
        stays: &dyn Fn(&str) -> bool,
    ) -> Result<Option<Trimmed>, ConversionError> {
        if !annotations(object).any(|(key, _)| is_carried_key(key)) {
            return Ok(None);
        }
        let version = self.version_of(object)?;
        let root = ConversionSite::root(self, version);
        if let Some(other) = format2::version_of(object).filter(|it| it != root.version()) {
            let message = format!("its carried data is in terms of {other}");
            return Err(ConversionError::new(Problem::Malformed, message));
        }

        // The way to a version that stays can lead through one that goes, and need what that holds.
        let ends = (0..self.versions.len()).filter(|end| stays(self.versions[*end].table.name()));
        let hops = ends.filter_map(|end| self.route(version, end, end)).flatten();
        let on_the_way = Vec::from_iter(hops.map(|hop| hop.direction.target()));
        let is_reached = &|name: &str| stays(name) || on_the_way.contains(&name);

        let tables = self.versions.iter().map(|it| match is_reached(it.table.name()) {
            true => *it.table,
            false => validate::Version { schema: &NO_FIELDS, ..*it.table },
        });
        let tables = Vec::from_iter(tables);
        let versions =
            self.versions.iter().zip(&tables).map(|(it, table)| KindVersion { table, ..*it });
        let remaining = Kind { versions: &Vec::from_iter(versions), ..*self };

        let mut trimmer = Trimmer {
            kind: self,
            version,
            is_reached,
            trimmed: Trimmed::default(),
            has_removed: false,
        };
        let mut whole = object.clone();
        annotations::load(&mut whole, &root);
        trimmer.visit(
            &mut whole,
            &root,
            &ConversionSite::root(&remaining, version),
            &Location::Root,
        );
        annotations::store(&mut whole, &root)?;

        let left = annotations(&whole).map(|(key, text)| (key.clone(), text.clone()));
        let trimmed = Trimmed { annotations: left.collect(), ..trimmer.trimmed };
        // Annotations that are about nothing, since what held their data has gone, go too.
        let is_emptied = !trimmed.annotations.keys().any(|key| is_carried_key(key));
        Ok((trimmer.has_removed || is_emptied).then_some(trimmed))
    }

    /// The fields that rules give up, wholly or in part, on the way between two versions.
    /// `None` means that no rules lead that way, or that they leave a field undecided.
    pub fn given_up(&self, from: &str, to: &str) -> Option<Vec<Vec<Step<'a>>>> {
        let (from, to) = (self.index_of(from)?, self.index_of(to)?);
        let below = |scope: &[Step<'a>], keys: &[&'a str]| {
            scope.iter().copied().chain(keys.iter().map(|key| Step::Key(key))).collect()
        };
        let mut paths = Vec::new();
        for hop in self.route(from, to, to)? {
            let side = hop.direction.from;
            let link = self.links.iter().find(|link| link.versions == hop.link.versions)?;
            if !link.undecided[side].is_empty() {
                return None;
            }
            paths.extend(link.drops[side].iter().map(|field| below(field.holder, field.keys)));
            for group in link.groups {
                let lossy = group.moves.iter().filter(|rule| rule.is_lossy);
                let fields = lossy.flat_map(|rule| rule.fields[side]);
                paths.extend(fields.map(|keys| below(group.scopes[side], keys)));
            }
        }
        Some(paths)
    }
}

/// What the value that a rule has kept from before its change is to the value that the object holds.
#[derive(Clone, Copy, PartialEq)]
enum Original {
    /// It is another spelling, as `10m` is of 600 seconds, or it has been overwritten since.
    Redundant,
    /// The rule gave nothing for it, or cut a fraction off a duration.
    Unconverted,
    /// It may say more, as a list does of which the rule takes the first item.
    Distinct,
}

impl Original {
    /// Judges what is `kept` in an undo field of `holder` by the rule that left side `from`.
    fn of(kept: &Value, holder: &Value, rule: &Move<'_>, change: &Change<'_>, from: usize) -> Self {
        let present = rule.fields[1 - from].iter();
        let present =
            Vec::from_iter(present.map(|keys| keys.iter().fold(holder, |it, key| &it[key])));
        // The original of a rule with one field is kept as `[[value]]`.
        let original = &kept[0][0];
        let is_overwritten = || {
            let made = change.at_depth(from, original, 0, &Value::Null).ok().flatten();
            let is_plain = |it: &Value| it.is_string() || it.is_i64() || it.is_boolean();
            made.is_some_and(|made| is_plain(&made) && is_plain(present[0]) && made != *present[0])
        };
        let all = |test: fn(&str) -> bool| all_strings(original, test);
        match change {
            _ if present.iter().all(|it| it.is_null()) => Self::Unconverted,
            Change::Functions(_) | Change::KeyedList(_) => Self::Distinct,
            _ if rule.each == 0 && is_overwritten() => Self::Redundant,
            Change::Seconds(_) if !all(|it| !has_fraction(it)) => Self::Unconverted,
            Change::Seconds(text) if *text == from && all(|it| go_nanoseconds(it).is_some()) => {
                Self::Redundant
            }
            Change::Scalar(types) if types[from] == Type::String && all(is_exact_scalar) => {
                Self::Redundant
            }
            _ => Self::Distinct,
        }
    }
}

struct Trimmer<'s> {
    kind: &'s Kind<'s>,
    /// The object's.
    version: usize,
    /// Whether an object may still be converted to the version of this name.
    is_reached: &'s dyn Fn(&str) -> bool,
    trimmed: Trimmed,
    has_removed: bool,
}

impl Trimmer<'_> {
    /// `all` is the value's place among all versions, and `remaining` among those that stay.
    fn visit(
        &mut self,
        value: &mut Value,
        all: &ConversionSite<'_>,
        remaining: &ConversionSite<'_>,
        at: &Location<'_>,
    ) {
        let mut redundant = Vec::new();
        for key in value.as_object().into_iter().flat_map(Object::keys) {
            let is_going = undo::version_of(key).is_some_and(|name| !(self.is_reached)(name));
            match is_going.then(|| self.original(value, key)) {
                Some(Original::Redundant) => redundant.push(key.clone()),
                Some(Original::Unconverted) => {
                    let path = Location::Property(at, undo::field_of(key)).to_string();
                    let version = undo::version_of(key).unwrap_or_default();
                    self.trimmed.unconverted.push((version.to_owned(), path));
                }
                Some(Original::Distinct) | None => {}
            }
        }
        if let Value::Object(fields) = value {
            self.has_removed |= !redundant.is_empty();
            fields.retain(|key, _| !redundant.contains(key));
        }
        match value {
            Value::Array(items) if all.items_may_differ() => {
                let (all, remaining) = (all.item(), remaining.item());
                for (index, item) in items.iter_mut().enumerate() {
                    self.visit(item, &all, &remaining, &Location::Index(at, index));
                }
            }
            Value::Object(fields) => fields.retain(|key, value| {
                let is_envelope = matches!(at, Location::Root) && ENVELOPE.contains(&key.as_str());
                if is_envelope || !all.field_may_differ(key) {
                    return true;
                }
                if is_undo(key) {
                    return self.keeps_undo(key, value, at);
                }
                let (place, at) = (remaining.field(key), &Location::Property(at, key));
                if is_carried(all, key, value) && !(place.is_known() && place.allows(value)) {
                    self.has_removed = true;
                    self.trimmed.values.push((at.to_string(), value.take()));
                    return false;
                }
                self.visit(value, &all.field(key), &place, at);
                true
            }),
            _ => {}
        }
    }

    /// Judges the undo field `key` of `holder`. One that holds no rule's original is distinct.
    fn original(&self, holder: &Value, key: &str) -> Original {
        let sides = self.kind.links.iter().flat_map(|link| [(link, 0), (link, 1)]);
        let mut verdicts = Vec::new();
        for (link, from) in sides.filter(|(link, from)| link.versions[1 - from] == self.version) {
            let name = self.kind.versions[link.versions[from]].table.name();
            for rule in link.groups.iter().flat_map(|group| group.moves) {
                if let Some(change) = &rule.change
                    && key == Undo::Original.key(name, &rule.fields[from][0].join("."))
                {
                    verdicts.push(Original::of(&holder[key], holder, rule, change, from));
                }
            }
        }
        // Rules for different lists may name like fields, and any of them may be this one.
        verdicts.dedup();
        if let [verdict] = verdicts[..] { verdict } else { Original::Distinct }
    }

    fn keeps_undo(&mut self, key: &str, value: &mut Value, at: &Location<'_>) -> bool {
        let unplaced = undo::unplaced_path(key);
        if unplaced.is_none() && undo::version_of(key).is_some_and(self.is_reached) {
            return true;
        }
        self.has_removed = true;
        if let Some(path) = unplaced {
            self.trimmed.unplaced.push((path.to_owned(), value.take()));
        } else if !undo::is_bookkeeping(key) {
            // The original of a rule with one field is kept as `[[value]]`.
            let is_single = Undo::Original.has_key(key) && value.get(1).is_none();
            let value = if is_single { &value[0][0] } else { &*value };
            let path = Location::Property(at, undo::field_of(key)).to_string();
            self.trimmed.values.push((path, value.clone()));
        }
        false
    }
}

/// Whether every string in a value passes a test.
fn all_strings(value: &Value, test: fn(&str) -> bool) -> bool {
    match value {
        Value::Array(items) => items.iter().all(|item| all_strings(item, test)),
        Value::Object(entries) => entries.values().all(|entry| all_strings(entry, test)),
        _ => value.as_str().is_none_or(test),
    }
}

/// Whether text is a duration that is not a whole number of seconds.
fn has_fraction(text: &str) -> bool {
    go_nanoseconds(text).is_some_and(|it| it % 1_000_000_000 != 0)
}

/// Whether text is a number or a boolean that can be held without rounding.
fn is_exact_scalar(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    text.parse::<i64>().is_ok()
        || text.parse::<bool>().is_ok()
        || text.parse::<f64>().is_ok_and(f64::is_finite) && digits <= f64::DIGITS as usize
}
