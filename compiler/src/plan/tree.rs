//! A schema whose fields can be moved, to see where the rules take them.
//!
//! The engine moves the fields of a [`Tree`] with the code that moves those of an object. A tree
//! stands for every object of its version at once, so it has each field that any of them may have.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::convert::Infallible;

use crdsmith_engine::ENVELOPE;
use crdsmith_engine::convert::moves::{self, Direction, Fields, Values};
use crdsmith_engine::convert::{Change, KeyedList, Move};
use crdsmith_engine::path::Step;

use super::{LinkPlan, SchemaPath};
use crate::arena::Arena;
use crate::schema::Schema;

/// A place in the schema of one version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SourceField<'a> {
    pub version: usize,
    pub path: SchemaPath<'a>,
}

impl<'a> SourceField<'a> {
    pub fn child(&self, step: Step<'a>) -> Self {
        Self { version: self.version, path: [&self.path[..], &[step]].concat() }
    }
}

pub(super) type Children<'a> = BTreeMap<Step<'a>, Tree<'a>>;

/// A field, with those inside it.
#[derive(Clone)]
pub(super) struct Tree<'a> {
    /// Where the field was before any rule moved it. Both are `None` for one that a rule makes.
    pub source: Option<SourceField<'a>>,
    pub schema: Option<&'a Schema>,
    /// For a field that a change makes, the paths in the source version that it is made from.
    inputs: Vec<SchemaPath<'a>>,
    /// Set once a rule reaches inside. Until then they are the schema's own, and most never differ.
    opened: Option<Children<'a>>,
    /// Whether a rule gives the field its new type.
    pub is_converted: bool,
    /// Whether it stands only for an empty object, whose fields are accounted for elsewhere.
    pub is_emptied: bool,
    /// For the keys of undo fields, which no schema has.
    arena: &'a Arena,
}

impl<'a> Tree<'a> {
    pub fn root(version: usize, schema: &'a Schema, arena: &'a Arena) -> Self {
        let source = Some(SourceField { version, path: Vec::new() });
        let mut root = Self { source, schema: Some(schema), ..Self::made(arena) };
        root.open().retain(|step, _| !step.key().is_some_and(|key| ENVELOPE.contains(&key)));
        root
    }

    /// A field that a rule makes.
    fn made(arena: &'a Arena) -> Self {
        Self {
            source: None,
            schema: None,
            inputs: Vec::new(),
            opened: None,
            is_converted: false,
            is_emptied: false,
            arena,
        }
    }

    /// The paths in the source version whose values become this field.
    pub fn made_from(&self) -> Vec<SchemaPath<'a>> {
        self.source.iter().map(|source| &source.path).chain(&self.inputs).cloned().collect()
    }

    pub fn is_opened(&self) -> bool {
        self.opened.is_some()
    }

    pub fn children(&self) -> Cow<'_, Children<'a>> {
        match (&self.opened, &self.source, self.schema) {
            (Some(children), ..) => Cow::Borrowed(children),
            (None, Some(source), Some(schema)) => {
                let fields = schema.properties.iter().map(|(key, field)| (Step::Key(key), field));
                let each = schema.items.as_deref().or(schema.values()).map(|it| (Step::Each, it));
                let child = |(step, schema)| {
                    let source = Some(source.child(step));
                    (step, Self { source, schema: Some(schema), ..Self::made(self.arena) })
                };
                Cow::Owned(fields.chain(each).map(child).collect())
            }
            _ => Cow::default(),
        }
    }

    fn open(&mut self) -> &mut Children<'a> {
        let children = self.opened.take().unwrap_or_else(|| self.children().into_owned());
        self.opened.insert(children)
    }

    pub fn find(&self, path: &[Step<'a>]) -> Option<Self> {
        match path.split_first() {
            Some((first, rest)) => self.children().get(first)?.find(rest),
            None => Some(self.clone()),
        }
    }

    /// The path of the field that came from `wanted`, unless a function has taken it.
    pub fn locate(&self, wanted: &SourceField<'a>) -> Option<SchemaPath<'a>> {
        match &self.opened {
            _ if self.is_emptied => None,
            Some(_) if self.source.as_ref() == Some(wanted) => Some(Vec::new()),
            Some(children) => children
                .iter()
                .find_map(|(step, child)| Some([vec![*step], child.locate(wanted)?].concat())),
            None => wanted.path.strip_prefix(&*self.source.as_ref()?.path).map(<[_]>::to_vec),
        }
    }

    fn reach(&mut self, path: &[Step<'a>]) -> Option<&mut Self> {
        path.iter().try_fold(self, |tree, step| tree.open().get_mut(step))
    }

    /// Puts each field where the rules of a link put its values.
    pub fn translate(mut self, link: &LinkPlan<'a>, direction: Direction<'_>) -> Self {
        // A supplied value has undo fields beside it, so conversion has to look there.
        let open_supplied = |tree: &mut Self, side: usize| {
            for supply in link.supplies[side] {
                tree.reach(supply.parent).map(Self::open);
            }
        };
        open_supplied(&mut self, direction.from);
        for group in link.groups {
            if let Some(scope) = self.reach(group.scopes[direction.from]) {
                let Ok(()) = moves::apply(scope, group.moves, direction, |scope, rule, taken| {
                    Ok::<_, Infallible>(scope.changed(rule, taken, direction))
                });
            }
        }
        open_supplied(&mut self, direction.to());
        self
    }

    /// What a move makes of the fields that it took.
    fn changed(
        &self,
        rule: &Move<'_>,
        taken: Values<Self>,
        direction: Direction<'_>,
    ) -> Values<Self> {
        match rule.change {
            None => taken,
            Some(change)
                if matches!(change, Change::Functions(_))
                    || rule.fields.iter().any(|it| it.len() > 1) =>
            {
                let inputs = taken.iter().flatten().flat_map(Self::made_from).collect();
                let result = Self { is_converted: true, inputs, ..Self::made(self.arena) };
                vec![Some(result); rule.fields[direction.to()].len()]
            }
            Some(change) => {
                let retype = |tree: Self| tree.retyped(change, direction.from, rule.each);
                taken.into_iter().map(|tree| tree.map(retype)).collect()
            }
        }
    }

    /// The field after a built-in change to the values that lie `each` lists or maps deep in it.
    fn retyped(mut self, change: Change<'_>, from: usize, each: usize) -> Self {
        if each > 0 {
            let children = self.open();
            let changed = children.remove(&Step::Each).map(|it| it.retyped(change, from, each - 1));
            children.extend(changed.map(|tree| (Step::Each, tree)));
            return self;
        }
        match change {
            Change::List(list) if list == from => self.open().remove(&Step::Each).unwrap_or(self),
            Change::List(_) => {
                let list = Self { inputs: self.made_from(), ..Self::made(self.arena) };
                Self { opened: Some([(Step::Each, self)].into()), ..list }
            }
            Change::KeyedList(keyed) => {
                let each = self.open().remove(&Step::Each).and_then(|it| it.rekeyed(keyed, from));
                let opened = Some(each.into_iter().map(|each| (Step::Each, each)).collect());
                Self { inputs: self.made_from(), opened, ..Self::made(self.arena) }
            }
            _ => Self { is_converted: true, ..self },
        }
    }

    /// The item of a keyed list as the value of a map, or the other way round.
    fn rekeyed(mut self, keyed: KeyedList<'_>, from: usize) -> Option<Self> {
        if keyed.list == from {
            self.take(keyed.key);
            return if let Some(field) = keyed.value { self.take(field) } else { Some(self) };
        }
        let made = Self { inputs: self.made_from(), ..Self::made(self.arena) };
        if let Some(field) = keyed.value {
            let value = std::mem::replace(&mut self, made.clone());
            self.put(field, value);
        }
        self.put(keyed.key, Self { is_converted: true, ..made });
        Some(self)
    }

    fn step(&self, key: &str) -> Step<'a> {
        Step::Key(self.arena.text(key))
    }
}

impl Fields for Tree<'_> {
    type Field = Self;

    fn has(&self, key: &str) -> bool {
        self.children().contains_key(&self.step(key))
    }

    fn take(&mut self, key: &str) -> Option<Self> {
        let step = self.step(key);
        self.open().remove(&step)
    }

    fn put(&mut self, key: &str, field: Self) {
        let step = self.step(key);
        self.open().insert(step, field);
    }

    /// An object that was empty from the start stays, so there is always one that may be here.
    fn is_empty(&self) -> bool {
        false
    }

    fn inner(&mut self, key: &str) -> Option<&mut Self> {
        let step = self.step(key);
        self.open().get_mut(&step)
    }

    /// The object that is there may be empty, and then it is set aside. So it is in both places.
    fn make_inner(&mut self, key: &str) -> (&mut Self, Option<Self>) {
        let (step, made) = (self.step(key), Self::made(self.arena));
        let emptied = self.open().get(&step).map(|Self { source, schema, .. }| Self {
            source: source.clone(),
            schema: *schema,
            is_emptied: true,
            ..made.clone()
        });
        (self.open().entry(step).or_insert(made), emptied)
    }
}
