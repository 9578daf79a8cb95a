//! Moves what a field manager owns from one version's paths to another's.
//!
//! An entry of `managedFields` spells its paths as the version in which it was written does. Say
//! that v2 renames `nodes` to `members` and their key `host` to `address`, and that a controller
//! has set one node's `port` in v1:
//!
//! | Step | Result |
//! |---|---|
//! | The entry | `f:nodes` / `k:{"host":"a"}` / `f:port` |
//! | As a [`share`] of the object, which knows keys that it does not own | `nodes: [{host: a, port: 80 (owned)}]` |
//! | The rules move it, by the code that moves values ([`cross`]) | `members: [{address: a, port: 80 (owned)}]` |
//! | Held against the object in v2 and its schema ([`spell`]) | `f:members` / `k:{"address":"a"}` / `f:port` |
//!
//! Converting the owned values alone would not do. The controller would come to own the key and the
//! item too, and the item would then stay when whoever applied it leaves it out.

mod cross;
mod manifest;
mod share;
mod spell;

use serde_json::Value;

pub use self::manifest::MovedManifest;
use self::share::Share;
use super::{Change, Function, Group, Kind, Link, Move};
use crate::managed::{FieldSet, Structure};
use crate::type_of;

/// What a manager owns, in another version.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MovedFields {
    /// The same fields, as that version spells them.
    pub fields: FieldSet,
    /// The paths of the fields which, by the rules, that version does not have.
    pub lacking: Vec<String>,
    /// The paths of the fields which that version may have somewhere. That takes a rule, or a function
    /// that only compiled code has.
    pub untraced: Vec<String>,
    /// The paths of the items that the object does not have under their keys, where no rules say how
    /// the versions convert. Each has been removed, unless a webhook has given it other keys.
    pub missing_items: Vec<String>,
}

impl Kind<'_> {
    /// Finds the `fields` that a manager wrote in the version `written` in a whole `object` of any
    /// version. `None` means that this kind does not have the object's version.
    ///
    /// Where no links lead from `written`, each path is taken to mean the same in both versions.
    pub fn move_fields(
        &self,
        fields: &FieldSet,
        written: &str,
        object: &Value,
    ) -> Option<MovedFields> {
        let to = self.index_of(type_of(object).0)?;
        let from = self.index_of(written);
        let structure = |version: usize| Structure(self.versions[version].table.schema);
        let route = from.and_then(|from| self.route(from, to, to));
        let is_decided = route.as_ref().is_some_and(|route| {
            route.iter().all(|hop| hop.link.undecided[hop.direction.from].is_empty())
        });

        let there = route.as_ref().map(|_| self.partly_converted(object, written));
        let source = there.as_ref().unwrap_or(object);
        let mut share = Share::new(fields, Some(source), structure(from.unwrap_or(to)));
        for hop in route.unwrap_or_default() {
            let left = self.versions[hop.link.versions[hop.direction.from]].table.api_version;
            let view = hop.link.sees_object().then(|| self.partly_converted(object, left));
            cross::cross(&mut share, hop, &view.unwrap_or_default());
        }
        Some(spell::spell(&share, object, structure(to).0, is_decided))
    }

    /// As much of an object in another version as can be worked out here. It lacks what a function
    /// that is not compiled in would give, and is null if a function fails.
    fn partly_converted(&self, object: &Value, api_version: &str) -> Value {
        self.with_runnable_rules(|kind| kind.convert(object.clone(), api_version))
            .unwrap_or_default()
    }

    /// Calls `work` with this kind, changed so that no field stops a conversion: none is undecided,
    /// and a function that is not compiled in gives nothing.
    fn with_runnable_rules<T>(&self, work: impl FnOnce(&Kind<'_>) -> T) -> T {
        fn runnable<'a>(rule: &Move<'a>) -> Move<'a> {
            let Some(Change::Functions(functions)) = rule.change else { return *rule };
            let or_nothing = |it: Function<'a>| Function {
                body: Some(it.body.unwrap_or(|_, _| Ok(Value::Null))),
                ..it
            };
            Move { change: Some(Change::Functions(functions.map(or_nothing))), ..*rule }
        }
        let all_groups = || self.links.iter().flat_map(|link| link.groups);
        let moves = all_groups().map(|group| Vec::from_iter(group.moves.iter().map(runnable)));
        let moves = Vec::from_iter(moves);
        let groups = all_groups().zip(&moves).map(|(group, moves)| Group { moves, ..*group });
        let groups = Vec::from_iter(groups);
        let mut rest = groups.as_slice();
        let links = Vec::from_iter(self.links.iter().map(|link| {
            let groups = rest.split_off(..link.groups.len()).unwrap_or_default();
            Link { groups, undecided: [&[], &[]], ..*link }
        }));
        work(&Kind { links: &links, ..*self })
    }
}
