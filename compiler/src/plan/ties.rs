//! Works out the ties of every link, from the rules and from the defaults of [`reference`].
//!
//! A tie costs an annotation for each sibling, so it keeps only those that someone can edit while
//! the field is carried. That takes a [`Waypoint`] for each version on the way, up to any that has the
//! field again. Such a version is an heir: it checks the notes in the owner's stead and uses them
//! up, or else they would outlast an edit to the field itself.

use crdsmith_engine::convert::{OwnField, Sibling, Tie};
use crdsmith_engine::path::{self, Step};

use super::compare::{conflict, type_words};
use super::waypoint::{FieldSlot, Waypoint};
use super::{KindPlan, LinkPlan, RuleAction, RuleField, SchemaPath, both_sides, reference};
use crate::schema::{Schema, Version};
use crate::{Diagnostic, Diagnostics, Located, Place};

/// The keys of the siblings that a rule names.
pub(super) fn check_siblings<'a>(
    names: &[Located<String>],
    field: &RuleField<'a>,
    version: &'a Version,
) -> Result<Vec<&'a str>, Diagnostic> {
    let (own, parent) = field.path.split_last().map_or((None, &[][..]), |(a, b)| (a.key(), b));
    let parent = version.schema.at(parent).into_iter().flat_map(|parent| &parent.properties);
    let siblings = parent.filter(|(key, _)| Some(key.as_str()) != own);
    let check = |name: &Located<String>| match siblings.clone().find(|(key, _)| **key == **name) {
        Some((key, schema)) if schema.ty.is_scalar() => Ok(key.as_str()),
        Some((_, schema)) => Err(name
            .place()
            .error(format!("`{name}` is {}", type_words(schema.ty)))
            .help("a field can be tied only to strings, numbers and booleans")),
        None => Err(name
            .place()
            .error(format!(
                "`{}` of {} has no sibling `{name}`",
                path::text(&field.path),
                version.name
            ))
            .suggest(name, siblings.clone().map(|(key, _)| key))),
    };
    names.iter().map(check).collect()
}

/// Gives each link its ties.
pub(super) fn add(plan: &mut KindPlan<'_>, diagnostics: &mut Diagnostics) {
    for (link, side) in both_sides(0..plan.links.len()) {
        let version = plan.versions[plan.links[link].versions[side]];
        let wanted = wanted(&plan.links[link], side, &version.schema);
        if wanted.is_empty() {
            continue;
        }
        let first = Waypoint::first(plan, link, side);
        for wish in wanted {
            let Some(mut tracker) = Tracker::new(plan, &wish, version) else { continue };
            tracker.visit(&first, None, vec![false; wish.siblings.len()]);
            match tracker.ties(&first) {
                Ok(ties) => {
                    ties.into_iter().for_each(|(at, side, tie)| plan.links[at].ties[side].push(tie))
                }
                Err(error) => diagnostics.push(error),
            }
        }
    }
}

/// A field, and the siblings that it should be tied to.
struct Wish<'a> {
    path: SchemaPath<'a>,
    siblings: Vec<&'a str>,
    /// Where the rule that asks for the tie is written. A default tie has no rule.
    place: Option<Place>,
}

fn wanted<'a>(link: &LinkPlan<'a>, side: usize, root: &'a Schema) -> Vec<Wish<'a>> {
    let mut wishes = Vec::from_iter(link.rules.iter().filter_map(|rule| {
        let (siblings, path) = (rule.tie.clone()?, rule.fields[side].first()?.path.clone());
        Some(Wish { path, siblings, place: Some(rule.place.clone()) })
    }));
    // A reference that the next version lacks altogether may be back in the one after.
    let mut pending = link.lacking[side].clone();
    while let Some(path) = pending.pop() {
        let (Some((last, above)), Some(schema)) = (path.split_last(), root.at(&path)) else {
            continue;
        };
        let keys = schema.properties.keys().map(|key| Step::Key(key));
        pending.extend(keys.chain(schema.element().map(|_| Step::Each)).map(|it| child(&path, it)));
        let Some((key, parent)) = last.key().zip(root.at(above)) else { continue };
        let siblings = reference::default_siblings(above, parent, key, |sibling| {
            link.lacks(side, &child(above, Step::Key(sibling)))
        });
        if !siblings.is_empty() && !wishes.iter().any(|wish| wish.path == path) {
            wishes.push(Wish { path, siblings, place: None });
        }
    }
    let is_dropped = |wish: &Wish<'a>| link.dropped(side).any(|it| wish.path.starts_with(it));
    wishes.retain(|wish| !wish.siblings.is_empty() && !is_dropped(wish));
    wishes
}

fn child<'a>(path: &[Step<'a>], step: Step<'a>) -> SchemaPath<'a> {
    [path, &[step]].concat()
}

/// What can happen to one sibling while the field is carried.
struct Watch<'a> {
    key: &'a str,
    path: SchemaPath<'a>,
    schema: &'a Schema,
    is_editable: bool,
    /// Whether a rule may give it another value with no edit at all.
    is_lossy: bool,
    /// As for [`Sibling::other_defaults`].
    defaults: Option<Vec<&'a serde_json::Value>>,
}

impl Watch<'_> {
    /// Whether the tie keeps this sibling.
    fn counts(&self) -> bool {
        self.is_editable && !self.is_lossy
    }
}

/// A further version that has the field.
struct Heir<'a> {
    link: usize,
    side: usize,
    position: SchemaPath<'a>,
    /// That version's place for each sibling that arrives beside the field with the same value.
    siblings: Vec<Option<FieldSlot<'a>>>,
}

/// Follows one field and its siblings.
struct Tracker<'p, 'a> {
    plan: &'p KindPlan<'a>,
    wish: &'p Wish<'a>,
    owner: &'a Version,
    schema: &'a Schema,
    watches: Vec<Watch<'a>>,
    heirs: Vec<Heir<'a>>,
}

impl<'p, 'a> Tracker<'p, 'a> {
    fn new(plan: &'p KindPlan<'a>, wish: &'p Wish<'a>, owner: &'a Version) -> Option<Self> {
        let (_, parent) = wish.path.split_last()?;
        let watch = |&key| {
            let path = child(parent, Step::Key(key));
            let schema = owner.schema.at(&path)?;
            Some(Watch {
                key,
                path,
                schema,
                is_editable: false,
                is_lossy: false,
                defaults: Some(Vec::new()),
            })
        };
        let watches = wish.siblings.iter().map(watch).collect::<Option<_>>()?;
        let schema = owner.schema.at(&wish.path)?;
        Some(Self { plan, wish, owner, schema, watches, heirs: Vec::new() })
    }

    /// `changed` says of each sibling whether a rule has changed its value on the way to `before`.
    fn visit(
        &mut self,
        stop: &Waypoint<'a>,
        before: Option<&Waypoint<'a>>,
        mut changed: Vec<bool>,
    ) {
        for (watch, is_changed) in self.watches.iter_mut().zip(&mut changed) {
            let at = before.map_or(Some(watch.path.clone()), |it| it.position(&watch.path));
            let rules = self.plan.links[stop.link].rules.iter().filter(|rule| {
                matches!(rule.action, RuleAction::Move(Some(_)))
                    && rule.fields[1 - stop.side].iter().any(|it| Some(&it.path) == at.as_ref())
            });
            for rule in rules {
                watch.is_lossy |= rule.is_lossy;
                (*is_changed, watch.is_editable, watch.defaults) = (true, true, None);
            }
        }
        let has_its_type =
            |held: &FieldSlot<'_>| held.schema.is_none_or(|it| !conflict(it, self.schema));
        if let Some(FieldSlot { position, .. }) = stop.held(&self.wish.path).filter(has_its_type) {
            let parent =
                |path: &SchemaPath<'a>| path.split_last().map(|(_, parent)| parent.to_vec());
            let siblings = self.watches.iter().zip(changed).map(|(watch, is_changed)| {
                let held = stop.held(&watch.path)?;
                (!is_changed && parent(&held.position) == parent(&position)).then_some(held)
            });
            let siblings = siblings.collect();
            return self.heirs.push(Heir { link: stop.link, side: stop.side, position, siblings });
        }
        for watch in &mut self.watches {
            let Some(held) = stop.held(&watch.path) else { continue };
            watch.is_editable = true;
            if let Some(defaults) = &mut watch.defaults {
                defaults.extend(held.schema.and_then(|schema| schema.default.as_ref()));
            }
        }
        for next in &stop.next {
            self.visit(next, Some(stop), changed.clone());
        }
    }

    /// The owner's tie and those of the heirs, each with its link and side.
    fn ties(self, first: &Waypoint<'a>) -> Result<Vec<(usize, usize, Tie<'a>)>, Diagnostic> {
        let (arena, owner) = (self.plan.arena, self.owner.name.as_str());
        if let Some((place, watch)) =
            self.wish.place.clone().zip(self.watches.iter().find(|it| it.is_lossy))
        {
            let error = place
                .error(format!("`{}` has a lossy rule, so it may change with no edit", watch.key));
            return Err(error.help("remove `lossy` from that rule, or the sibling from `tie`"));
        }
        if !self.watches.iter().any(Watch::counts) {
            let Some(place) = self.wish.place.clone() else { return Ok(Vec::new()) };
            let path = path::text(&self.wish.path);
            let error = place.error(format!("no version that lacks `{path}` has those siblings"));
            return Err(error.help("remove `tie`: they are carried together"));
        }
        let sibling = |watch: &Watch<'a>, key, schema: Option<&'a Schema>| {
            let default = schema.and_then(|schema| schema.default.as_ref());
            let others = watch.defaults.as_ref().map(|all| all.iter().map(|it| arena.literal(it)));
            watch.counts().then(|| Sibling {
                key,
                noted_as: watch.key,
                is_group: self.wish.place.is_none() && watch.key == "apiVersion",
                default: default.map(|value| arena.keep(arena.literal(value))),
                other_defaults: others.map(|all| arena.list(all)),
            })
        };
        let own = self.watches.iter().filter_map(|it| sibling(it, it.key, Some(it.schema)));
        let field = first.own_field(&self.wish.path, arena);
        let mut ties =
            vec![(first.link, 1 - first.side, Tie { field, owner, siblings: arena.list(own) })];
        for heir in &self.heirs {
            let Some((Step::Key(key), parent)) = heir.position.split_last() else { continue };
            let field =
                OwnField { holder: arena.list(parent.iter().copied()), keys: arena.list([*key]) };
            let siblings = self.watches.iter().zip(&heir.siblings).filter_map(|(watch, held)| {
                let held = held.as_ref()?;
                sibling(watch, held.position.last()?.key()?, held.schema)
            });
            ties.push((heir.link, heir.side, Tie { field, owner, siblings: arena.list(siblings) }));
        }
        Ok(ties)
    }
}
