//! A schema whose fields can be moved, to see where the rules take them.

use std::{borrow::Cow, collections::BTreeMap};

use super::rule::RuleField;
use super::{Action, KindPlan, Link, Path, Rule};
use crate::schema::Schema;
use crate::settings::Segment;

/// The keys at the root of an object that every version has.
pub(super) const ENVELOPE: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// A place in the schema of one version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Source {
    pub version: usize,
    pub path: Path,
}

impl Source {
    pub(super) fn child(&self, segment: &Segment) -> Self {
        let path = self.path.iter().chain([segment]).cloned().collect();
        Self { version: self.version, path }
    }
}

pub(super) type Children<'a> = BTreeMap<Segment, Tree<'a>>;

/// A field, with those inside it.
#[derive(Clone, Default)]
pub(super) struct Tree<'a> {
    /// Where the field was before any rule moved it. Both are `None` for one that a rule makes.
    pub source: Option<Source>,
    pub schema: Option<&'a Schema>,
    /// Set once a rule reaches inside. Until then, they are the schema's own.
    opened: Option<Children<'a>>,
    /// Whether a rule gives the field its new type.
    pub is_converted: bool,
    /// Whether it stands only for an empty object, whose fields are accounted for elsewhere.
    pub is_shell: bool,
}

/// The schemas inside one: its properties, and its items or other values.
pub(super) fn inner(schema: &Schema) -> impl Iterator<Item = (Segment, &Schema)> {
    let fields = schema.properties.iter().map(|(key, field)| (Segment::Key(key.clone()), field));
    fields.chain(schema.items.as_deref().or(schema.values()).map(|each| (Segment::Each, each)))
}

impl<'a> Tree<'a> {
    pub fn root(version: usize, schema: &'a Schema) -> Self {
        let mut root = Self::new(Source { version, path: Vec::new() }, schema);
        for key in ENVELOPE {
            root.open().remove(&Segment::Key(key.to_owned()));
        }
        root
    }

    fn new(source: Source, schema: &'a Schema) -> Self {
        Self { source: Some(source), schema: Some(schema), ..Self::default() }
    }

    pub fn is_opened(&self) -> bool {
        self.opened.is_some()
    }

    pub fn children(&self) -> Cow<'_, Children<'a>> {
        match (&self.opened, &self.source, self.schema) {
            (Some(children), ..) => Cow::Borrowed(children),
            (None, Some(source), Some(schema)) => {
                let child = |(segment, schema)| {
                    let tree = Self::new(source.child(&segment), schema);
                    (segment, tree)
                };
                Cow::Owned(inner(schema).map(child).collect())
            }
            _ => Cow::default(),
        }
    }

    fn open(&mut self) -> &mut Children<'a> {
        let children = self.opened.take().unwrap_or_else(|| self.children().into_owned());
        self.opened.insert(children)
    }

    pub fn find(&self, path: &[Segment]) -> Option<Self> {
        match path.split_first() {
            Some((first, rest)) => self.children().get(first)?.find(rest),
            None => Some(self.clone()),
        }
    }

    fn reach(&mut self, path: &[Segment]) -> Option<&mut Self> {
        path.iter().try_fold(self, |tree, segment| tree.open().get_mut(segment))
    }

    /// Does to the fields what the runtime does to their values, from one side of a link.
    pub fn translate(mut self, plan: &KindPlan<'_>, link: &Link<'_>, side: usize) -> Self {
        let version = &plan.versions[link.versions[side]].name;
        // Notes about supplied values lie beside them, so the runtime has to look there.
        let open_supplied = |tree: &mut Self, side: usize| {
            let supplies =
                link.rules.iter().filter(|rule| matches!(rule.action, Action::Supply(_)));
            for field in supplies.flat_map(|rule| &rule.fields[side]) {
                tree.reach(&field.path[..field.path.len() - 1]).map(Self::open);
            }
        };
        open_supplied(&mut self, side);
        let rules: Vec<_> = link.rules.iter().filter(|rule| rule.transfers()).collect();
        for rules in rules.chunk_by(|a, b| a.scopes() == b.scopes()) {
            if let Some(scope) = self.reach(rules[0].scopes()[side]) {
                scope.transfer(rules, side, version);
            }
        }
        open_supplied(&mut self, 1 - side);
        self
    }

    /// Takes every field that the rules name, innermost first, and then puts them, outermost first.
    fn transfer(&mut self, rules: &[&Rule<'_>], side: usize, version: &str) {
        let mut taken = vec![None; rules.len()];
        for (index, field) in outermost_first(rules, side).into_iter().rev() {
            let (parent, key) = split(field);
            taken[index] = self.reach(parent).and_then(|parent| parent.open().remove(key));
        }
        for (index, field) in outermost_first(rules, 1 - side) {
            let changed = match (&rules[index].action, taken[index].take()) {
                (Action::Functions(_), _) => Some(Self { is_converted: true, ..Self::default() }),
                (action, tree) => tree.map(|tree| tree.change(action, side, field.each)),
            };
            let (parent, key) = split(field);
            let mut tree = &mut *self;
            for segment in parent {
                let children = tree.open();
                if let Some(Self { source, schema, .. }) = children.get(segment) {
                    let (source, schema) = (source.clone(), *schema);
                    let shell = Self { source, schema, is_shell: true, ..Self::default() };
                    children.insert(note(version, "wrapper", segment), shell);
                }
                tree = children.entry(segment.clone()).or_default();
            }
            let children = tree.open();
            if let Some(occupant) = children.remove(key) {
                children.insert(note(version, "aside", key), occupant);
            }
            children.extend(changed.map(|tree| (key.clone(), tree)));
        }
    }

    fn change(mut self, action: &Action, side: usize, each: usize) -> Self {
        if each > 0 {
            let children = self.open();
            let changed = children.remove(&Segment::Each).map(|t| t.change(action, side, each - 1));
            children.extend(changed.map(|tree| (Segment::Each, tree)));
            return self;
        }
        match *action {
            Action::List(list) if list == side => {
                self.open().remove(&Segment::Each).unwrap_or(self)
            }
            Action::List(_) => {
                Self { opened: Some([(Segment::Each, self)].into()), ..Self::default() }
            }
            Action::Values(_) | Action::Scalar => Self { is_converted: true, ..self },
            _ => self,
        }
    }
}

/// The fields on one side of the rules, each with the index of its rule.
fn outermost_first<'r>(rules: &[&'r Rule<'r>], side: usize) -> Vec<(usize, &'r RuleField<'r>)> {
    let numbered = rules.iter().enumerate();
    let mut fields: Vec<_> = numbered
        .flat_map(|(index, rule)| rule.fields[side].iter().map(move |field| (index, field)))
        .collect();
    fields.sort_by_key(|(_, field)| field.path.len());
    fields
}

/// The path from a field's scope to its parent, and its key.
fn split<'f>(field: &'f RuleField<'_>) -> (&'f [Segment], &'f Segment) {
    let last = field.path.len() - 1;
    (&field.path[field.scope().len()..last], &field.path[last])
}

/// The key under which the runtime sets aside a field that is in a rule's way.
fn note(version: &str, sort: &str, segment: &Segment) -> Segment {
    match segment {
        Segment::Key(key) => Segment::Key(format!("x-crdsmith/{version}/{sort}/{key}")),
        Segment::Each => Segment::Each,
    }
}
