//! Says where a field of one version is in another, by following its path through the rules.
//!
//! | Rule | The field | Its places |
//! |---|---|---|
//! | `region` to `placement.region` | `region` | `placement.region` |
//! | `address` split into `host` and `port` | `address` | `host` and `port` |
//! | `endpoints` to `endpoint`, by `change = "list"` | `endpoints[0].url` | `endpoint.url` |
//! | The same | `endpoints[1]` | None |
//! | A keyed list `env` to a map | `env[2].value` | `env.PATH`, if that item's key is `PATH` |
//! | A Rust function from `disk` to `storage` | `disk.size` | All of `storage` |
//!
//! The field need not be set. Only a keyed list takes a look at the objects, for its items' keys.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use serde_json::Value;

use super::kind::{Hop, Originals};
use super::{Change, Group, KeyedList, Kind, Move};
use crate::path::Step;
use crate::retention::Retention;
use crate::schema::Schema;
use crate::{Pointer, Segment};

/// What the rules do to the value of a field. Of several on the way, the greatest counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Handling {
    /// At most, they move it.
    #[default]
    Moved,
    /// It stays the same, but a rule widens its type, or puts it into or takes it out of a list or map.
    Rewrapped,
    /// A rule makes one value of another.
    Converted,
    /// A rule joins the field with others.
    Joined,
    /// A rule makes several fields of it.
    Split,
}

/// Where one field is in another version.
#[derive(Debug, Default)]
pub struct FieldTrace {
    /// Empty if that version has no place for the field. An entry of a map that becomes an item has
    /// two: that of its value, and then that of its key.
    pub places: Vec<Pointer>,
    /// What happens to its value on the way.
    pub handling: Handling,
}

/// Traces the fields of one object from one version to another.
pub struct Tracer<'a> {
    route: Vec<Hop<'a>>,
    target: &'a Schema<'a>,
    /// The object in the first version and in the last.
    objects: [&'a Value; 2],
    /// The object after each hop but the last, once a keyed list has needed it.
    between: Vec<OnceCell<Value>>,
    /// The index of each key in a keyed list, by the hop that the list enters and the list's path.
    indexes: RefCell<HashMap<(usize, Pointer), HashMap<String, usize>>>,
}

/// A path that is part of the way across a link.
#[derive(Clone)]
struct Crossing<'a> {
    path: Vec<Segment>,
    /// For each [`BY_KEY`] in the path, innermost first, the rule for the list and the item's key.
    keys: Vec<(KeyedList<'a>, String)>,
}

/// Stands for an item that was an entry of a map. Its index can be looked up only once the rules
/// around the list have moved that to its place.
const BY_KEY: Segment = Segment::Index(usize::MAX);

impl<'a> Kind<'a> {
    /// A tracer from one `apiVersion` to another, if the kind has both. `objects` is one object in
    /// each version. With nulls for those, nothing inside a keyed list has a place.
    pub fn tracer(&'a self, versions: [&str; 2], objects: [&'a Value; 2]) -> Option<Tracer<'a>> {
        let (from, to) = (self.index_of(versions[0])?, self.index_of(versions[1])?);
        let route = self.route(from, to, to).unwrap_or_default();
        let between = vec![OnceCell::new(); route.len().saturating_sub(1)];
        let target = self.versions[to].table.schema;
        Some(Tracer { route, target, objects, between, indexes: RefCell::default() })
    }
}

impl<'a> Tracer<'a> {
    /// Where the last version has a field of the first.
    pub fn trace(&self, field: &Pointer) -> FieldTrace {
        let (mut places, mut handling) = (vec![field.clone()], Handling::Moved);
        for (number, hop) in self.route.iter().enumerate() {
            places.retain(|place| {
                let mut drops = hop.link.drops[hop.direction.from].iter();
                !drops.any(|it| {
                    after(&place.0, it.holder).and_then(|rest| after_keys(rest, it.keys)).is_some()
                })
            });
            let mut paths = Vec::from_iter(
                places.into_iter().map(|it| Crossing { path: it.0, keys: Vec::new() }),
            );
            for group in hop.link.groups {
                let moved =
                    paths.into_iter().flat_map(|it| self.apply(number, group, it, &mut handling));
                paths = moved.collect();
            }
            places = paths.into_iter().filter_map(|it| self.with_indexes(number, it)).collect();
        }
        places.retain(|place| {
            let below = |retention: Retention<'a>, segment: &Segment| match segment {
                Segment::Key(key) => retention.field(key),
                Segment::Index(_) => retention.item(),
            };
            // A field that neither version declares is not carried, and so does arrive.
            place.0.iter().fold(Retention::Declared(self.target), below).is_stored()
                || place.get(self.objects[1]).is_some()
        });
        FieldTrace { places, handling }
    }

    /// The places of a field, less those that its value has not arrived at. For an object that then
    /// has none, the places of the fields in it: if `placement.region` becomes `region`, that is all
    /// there is to show for `placement`.
    pub fn counterparts(&self, field: &Pointer) -> Vec<Pointer> {
        let mut places = self.trace(field).places;
        let Some(value) = field.get(self.objects[0]).filter(|it| !it.is_null()) else {
            return places;
        };
        places.retain(|place| place.get(self.objects[1]).is_some());
        if let Some(fields) = value.as_object().filter(|_| places.is_empty()) {
            places.extend(fields.keys().flat_map(|key| self.counterparts(&field.key(key))));
            places.dedup();
        }
        places
    }

    /// The innermost object or list around the `places` of a field, if the rules have made it for
    /// them alone, as they make `placement` where `region` becomes `placement.region`.
    pub fn wrapper(&self, field: &Pointer, places: &[Pointer]) -> Option<Pointer> {
        let outwards = |it: &Pointer| {
            std::iter::successors(it.split().map(|it| it.0), |it| Some(it.split()?.0))
        };
        let around = outwards(places.first()?)
            .find(|it| places.iter().all(|place| place.0.starts_with(&it.0)))?;
        let is_made = holds_only(&around, self.objects[1], places)
            && !outwards(field).any(|outer| self.trace(&outer).places.contains(&around));
        is_made.then_some(around)
    }

    /// The outermost value that the converted object has only because of a field. There are several
    /// if the field is split, and no object is made for the parts.
    pub fn outermost(&self, field: &Pointer) -> Vec<Pointer> {
        let mut places = self.counterparts(field);
        places.retain(|place| place.get(self.objects[1]).is_some());
        while let Some(wrapper) = self.wrapper(field, &places) {
            places = vec![wrapper];
        }
        places
    }

    /// Applies the moves of one group to a path, as [`super::moves::apply`] does to an object.
    fn apply(
        &self,
        hop: usize,
        group: &Group<'a>,
        crossing: Crossing<'a>,
        handling: &mut Handling,
    ) -> Vec<Crossing<'a>> {
        let direction = self.route[hop].direction;
        let Some(within) = after(&crossing.path, group.scopes[direction.from]) else {
            return vec![crossing];
        };
        let scope = &crossing.path[..crossing.path.len() - within.len()];
        // The innermost field of a rule that a path is at or below, and how many keys lead to it.
        let innermost = |side: usize, path: &[Segment]| {
            let fields = group
                .moves
                .iter()
                .flat_map(|rule| rule.fields[side].iter().map(move |keys| (rule, keys)));
            let fields = fields.filter(|(_, keys)| after_keys(path, keys).is_some());
            fields.map(|(rule, keys)| (rule, keys.len())).max_by_key(|(_, depth)| *depth)
        };
        let mut keys = crossing.keys.clone();
        let (targets, tails) = match innermost(direction.from, within) {
            None => (&[&[][..]][..], vec![within.to_vec()]),
            Some((rule, depth)) => {
                let path = crossing.path.split_at(scope.len() + depth);
                let (tails, own) = self.through_change(hop, rule, path, &mut keys);
                *handling = own.max(*handling);
                (rule.fields[direction.to()], tails)
            }
        };
        let mut moved = Vec::new();
        for (target, tail) in targets.iter().flat_map(|it| tails.iter().map(move |tail| (it, tail)))
        {
            let within = Pointer::from_iter(target.iter().copied()).join(tail).0;
            // A field that is in the way of another rule's field is set aside, and so is carried.
            if innermost(direction.to(), &within).is_none_or(|(_, depth)| depth <= target.len()) {
                moved.push(Crossing { path: [scope, &within].concat(), keys: keys.clone() });
            }
        }
        moved
    }

    /// What a rule makes of the `rest` of a path, which lies below the `field` that the rule takes.
    fn through_change(
        &self,
        hop: usize,
        rule: &Move<'a>,
        (field, rest): (&[Segment], &[Segment]),
        keys: &mut Vec<(KeyedList<'a>, String)>,
    ) -> (Vec<Vec<Segment>>, Handling) {
        let Some(change) = rule.change else { return (vec![rest.to_vec()], Handling::Moved) };
        let direction = self.route[hop].direction;
        let from = direction.from;
        let (outer, inner) = rest.split_at(rule.each.min(rest.len()));
        let to = |first: &[Segment], rest: &[Segment]| [outer, first, rest].concat();
        let key = |name: &str| Segment::Key(name.to_owned());
        let tails = match (change, inner) {
            _ if outer.len() < rule.each => return (vec![to(&[], &[])], Handling::Converted),
            (Change::Scalar(types), _) if types[direction.to()].includes(types[from]) => {
                vec![to(&[], inner)]
            }
            (Change::List(list), _) if list != from => vec![to(&[Segment::Index(0)], inner)],
            (Change::List(_), [Segment::Index(0), rest @ ..]) => vec![to(&[], rest)],
            (Change::KeyedList(keyed), [Segment::Key(entry), rest @ ..]) if keyed.list != from => {
                keys.push((keyed, entry.clone()));
                let value = Vec::from_iter([BY_KEY].into_iter().chain(keyed.value.map(key)));
                let has_key = rest.is_empty() && keyed.value.is_some();
                let own_key = has_key.then(|| to(&[BY_KEY, key(keyed.key)], &[]));
                [to(&value, rest)].into_iter().chain(own_key).collect()
            }
            (Change::KeyedList(keyed), [Segment::Index(index), rest @ ..]) => {
                let list = Pointer([field, outer].concat());
                let name =
                    list.get(self.object_before(hop)).and_then(|it| it[index][keyed.key].as_str());
                let name =
                    name.filter(|name| self.index_of(hop, list, keyed, name) == Some(*index));
                let entry = |rest| Vec::from_iter(name.map(|name| to(&[key(name)], rest)));
                match (rest, keyed.value) {
                    ([Segment::Key(own)], _) if own == keyed.key => {
                        return (entry(&[]), Handling::Converted);
                    }
                    ([], _) | (_, None) => entry(rest),
                    ([Segment::Key(own), rest @ ..], Some(value)) if own == value => entry(rest),
                    _ => Vec::new(),
                }
            }
            (Change::List(_) | Change::KeyedList(_), [_, ..]) => Vec::new(),
            _ => {
                let handling = match [from, direction.to()].map(|side| rule.fields[side].len()) {
                    [1, 1] => Handling::Converted,
                    [1, _] => Handling::Split,
                    _ => Handling::Joined,
                };
                return (vec![to(&[], &[])], handling);
            }
        };
        (tails, Handling::Rewrapped)
    }

    /// Puts an index in the place of each [`BY_KEY`], unless the list has no such item.
    fn with_indexes(
        &self,
        hop: usize,
        Crossing { mut path, mut keys }: Crossing<'_>,
    ) -> Option<Pointer> {
        while let Some(depth) = path.iter().position(|segment| *segment == BY_KEY) {
            let ((keyed, key), list) = (keys.pop()?, Pointer(path[..depth].to_vec()));
            path[depth] = Segment::Index(self.index_of(hop + 1, list, keyed, &key)?);
        }
        Some(Pointer(path))
    }

    /// The item that stands for a map's entry, in a list of the object that enters a hop. Of items
    /// with equal keys, that is the last.
    fn index_of(
        &self,
        hop: usize,
        list: Pointer,
        keyed: KeyedList<'_>,
        key: &str,
    ) -> Option<usize> {
        let items = list.get(self.object_before(hop))?.as_array()?.iter().enumerate();
        let all =
            items.filter_map(|(index, item)| Some((keyed.entry_key(item)?.to_owned(), index)));
        self.indexes
            .borrow_mut()
            .entry((hop, list))
            .or_insert_with(|| all.collect())
            .get(key)
            .copied()
    }

    /// The object as it enters a hop. It is null if it cannot be converted that far.
    fn object_before(&self, hop: usize) -> &Value {
        let Some(Hop { kind, .. }) = self.route.get(hop) else { return self.objects[1] };
        let Some(previous) = hop.checked_sub(1) else { return self.objects[0] };
        self.between[previous].get_or_init(|| {
            let [start, end] =
                [0, hop].map(|it| self.route[it].link.versions[self.route[it].direction.from]);
            let mut object = self.objects[0].clone();
            let is_converted = object.is_object()
                && kind.travel_unpacked(&mut object, start, end, Originals::WellTyped).is_ok();
            if is_converted { object } else { Value::Null }
        })
    }
}

/// What is left of a path after the steps that it starts with.
fn after<'p>(path: &'p [Segment], steps: &[Step<'_>]) -> Option<&'p [Segment]> {
    steps.iter().try_fold(path, |path, step| match step {
        Step::Key(key) => after_keys(path, &[key]),
        Step::Each => path.get(1..),
    })
}

fn after_keys<'p>(path: &'p [Segment], keys: &[&str]) -> Option<&'p [Segment]> {
    keys.iter().try_fold(path, |path, key| match path {
        [Segment::Key(own), rest @ ..] if own == key => Some(rest),
        _ => None,
    })
}

/// Whether all that `root` has at a pointer is in one of the `places`.
fn holds_only(at: &Pointer, root: &Value, places: &[Pointer]) -> bool {
    places.contains(at)
        || places.iter().any(|place| place.0.starts_with(&at.0))
            && match at.get(root) {
                Some(Value::Object(fields)) => {
                    fields.keys().all(|key| holds_only(&at.key(key), root, places))
                }
                Some(Value::Array(items)) => {
                    (0..items.len()).all(|it| holds_only(&at.index(it), root, places))
                }
                _ => true,
            }
}
