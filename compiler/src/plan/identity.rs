//! What identifies the items of each list that carries data: the `keys` rule, and its absence.
//!
//! Say that only v2 has `spec.rules[*].auth`. In v1 each item's `auth` is carried, and has to find
//! its item again after a client of v1 has edited the list. `keys = ["host"]` says how. The rule
//! names the list in one version, and holds in each version to which the rules move that list.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_engine::convert::{Change, conventional_key};
use crdsmith_engine::path::{self, Step};

use super::action::keys_given;
use super::compare::{self, type_words};
use super::expand::{self, ExpandedRule};
use super::suggestion::{Proposal, ProposedAction, Suggestion};
use super::{KindPlan, SchemaPath, SourceField, Tree};
use crate::schema::{ListType, Schema, Type, Version};
use crate::{Diagnostic, Diagnostics, Located, Place, Settings};

/// The fields that most often name an item, likeliest first.
const USUAL_KEYS: [&str; 7] = ["id", "key", "host", "hostname", "address", "type", "path"];

/// The keys of one list, as one version names them.
pub(super) struct ListKeys<'a> {
    list: SourceField<'a>,
    /// Empty where the user accepts that items are known by their strings.
    keys: Vec<&'a str>,
    place: Place,
}

/// A list in which one version carries data, and whose items have no keys and no `name`.
struct Unidentified<'a> {
    list: SourceField<'a>,
    schema: &'a Schema,
    /// One of the fields that are carried in its items.
    example: SchemaPath<'a>,
}

/// Checks the `keys` rules of a kind whose links are complete.
pub(super) fn declared<'a>(
    plan: &KindPlan<'a>,
    settings: &Settings,
    diagnostics: &mut Diagnostics,
) -> Vec<ListKeys<'a>> {
    // `check_selectors` has reported the mistakes in shorthand.
    let entries = expand::entries(&settings.conversion, plan.crd, &mut Diagnostics::default());
    let mut all = Vec::<ListKeys<'a>>::new();
    for entry in &entries {
        let Some(names) = &entry.rule.keys else { continue };
        match check(entry, names, plan) {
            Ok(Some(rule)) if all.iter().any(|earlier| earlier.list == rule.list) => {
                let message = format!("`{}` is given keys twice", path::text(&rule.list.path));
                diagnostics.push(rule.place.error(message).help("keep one `keys` rule for it"));
            }
            Ok(rule) => all.extend(rule),
            Err(error) => diagnostics.push(error),
        }
    }
    all
}

/// There is nothing to check if the rule's version is left out.
fn check<'a>(
    entry: &ExpandedRule<'_>,
    names: &[Located<String>],
    plan: &KindPlan<'a>,
) -> Result<Option<ListKeys<'a>>, Diagnostic> {
    let error = |message: String, help: &str| Err(entry.place.clone().error(message).help(help));
    if let Some(other) = keys_given(entry.rule).find(|key| *key != "keys") {
        let message = format!("a rule cannot have both `keys` and `{other}`");
        return error(message, "put `keys` in a rule of its own");
    }
    let (side, paths) = match &entry.paths {
        [Some(paths), None] if paths.len() == 1 => (0, paths),
        [None, Some(paths)] if paths.len() == 1 => (1, paths),
        _ => {
            let help = "name it in either `from` or `to`; the keys hold in the other versions too";
            return error("`keys` is for one list of one version".to_owned(), help);
        }
    };
    let is_named = |version: &&Version| version.name == *entry.versions[side];
    let Some(version) = plan.versions.iter().position(is_named) else { return Ok(None) };
    let field = plan.crd.resolve(plan.versions[version], &paths[0], &paths.place())?;
    let text = path::text(&field.path);
    let Some(item) = item_of(field.schema) else {
        let help = "name the list itself, without a final `[*]`";
        return error(format!("`{text}` is not a list of objects"), help);
    };
    if matches!(field.schema.list_type, ListType::Map(_)) {
        return error(format!("`{text}` has list-map keys in the CRD"), "remove this rule");
    }
    let mut keys = Vec::new();
    for name in names {
        let Some((key, schema)) = item.properties.get_key_value(name.as_str()) else {
            let error = name.place().error(format!("the items of `{text}` have no `{name}`"));
            return Err(error.suggest(name, item.properties.keys()));
        };
        if !schema.ty.is_scalar() {
            let error = name.place().error(format!("`{name}` is {}", type_words(schema.ty)));
            return Err(error.help("a key is a string, a number or a boolean"));
        }
        if keys.contains(&key.as_str()) {
            return Err(name.place().error(format!("`{name}` is named twice")).help("remove one"));
        }
        keys.push(key.as_str());
    }
    let list = SourceField { version, path: field.path };
    Ok(Some(ListKeys { list, keys, place: entry.place.clone() }))
}

/// The items of a list of objects.
fn item_of(list: &Schema) -> Option<&Schema> {
    list.items.as_deref().filter(|item| list.ty == Type::Array && item.ty == Type::Object)
}

/// The fields of every version, where the rules put them in one version.
struct VersionView<'p, 'a> {
    plan: &'p KindPlan<'a>,
    version: usize,
    /// The version's own tree is first.
    trees: Vec<Tree<'a>>,
}

impl<'p, 'a> VersionView<'p, 'a> {
    fn new(plan: &'p KindPlan<'a>, version: usize) -> Self {
        let trees = [plan.tree(version)].into_iter().chain(plan.others_as(version)).collect();
        Self { plan, version, trees }
    }

    fn schema_at(&self, path: &[Step<'a>]) -> Option<&'a Schema> {
        self.plan.versions[self.version].schema.at(path)
    }

    /// Where a field of any version is in this one.
    fn position(&self, field: &SourceField<'a>) -> Option<SchemaPath<'a>> {
        let is_its_own =
            |tree: &&Tree<'a>| tree.source.as_ref().is_some_and(|it| it.version == field.version);
        self.trees.iter().find(is_its_own)?.locate(field)
    }

    /// This version's names for the keys of a list, if its items have them all.
    fn held_keys(&self, list: &SourceField<'a>, keys: &[&'a str]) -> Option<Vec<&'a str>> {
        let item = [self.position(list)?, vec![Step::Each]].concat();
        let held = |key: &&'a str| {
            let position = self.position(&list.child(Step::Each).child(Step::Key(key)))?;
            let [Step::Key(name)] = position.strip_prefix(&*item)? else { return None };
            self.schema_at(&position).map(|_| *name)
        };
        keys.iter().map(held).collect()
    }

    /// The declared keys of each list. A rule that names this version comes before the others.
    fn declared(&self) -> BTreeMap<SchemaPath<'a>, Vec<&'a str>> {
        let mut rules = Vec::from_iter(&self.plan.keys);
        rules.sort_by_key(|rule| rule.list.version == self.version);
        let held = |rule: &ListKeys<'a>| {
            Some((self.position(&rule.list)?, self.held_keys(&rule.list, &rule.keys)?))
        };
        rules.into_iter().filter_map(held).collect()
    }

    /// Each list whose items can carry data in this version, with one field that they carry.
    fn carrying_lists(&self) -> BTreeMap<SchemaPath<'a>, SchemaPath<'a>> {
        self.lists_around(&[self.lacked_fields(), self.fields_with_originals()].concat())
    }

    /// The fields of other versions that this one has to carry.
    fn lacked_fields(&self) -> Vec<SchemaPath<'a>> {
        let mut carried = Vec::new();
        for other in &self.trees[1..] {
            let mismatches = compare::mismatches(other, &self.trees[0]);
            let retyped = mismatches.retyped.iter().filter(|pair| !pair.widens);
            let fields = mismatches.unmatched[0].iter().chain(retyped.map(|pair| &pair.fields[0]));
            let kept = fields.filter(|field| !self.plan.is_dropped(&field.source));
            carried.extend(kept.map(|field| field.position.clone()));
        }
        carried
    }

    /// Each list of this version whose items hold one of these fields, with the first such field.
    fn lists_around(&self, fields: &[SchemaPath<'a>]) -> BTreeMap<SchemaPath<'a>, SchemaPath<'a>> {
        let mut lists = BTreeMap::new();
        for field in fields {
            for end in (0..field.len() - 1).filter(|end| field[*end] == Step::Each) {
                if self.schema_at(&field[..end]).and_then(item_of).is_some() {
                    lists.entry(field[..end].to_vec()).or_insert_with(|| field.clone());
                }
            }
        }
        lists
    }

    /// The fields that a change makes, and beside which it may leave the original.
    fn fields_with_originals(&self) -> Vec<SchemaPath<'a>> {
        let mut fields = Vec::new();
        for (link, side) in self.plan.sides_of(self.version) {
            for group in link.groups {
                // A table of enum values nearly always has a way back.
                let changes = group.moves.iter().filter(|rule| {
                    !rule.is_lossy && !matches!(rule.change, None | Some(Change::Values(_)))
                });
                fields.extend(changes.map(|rule| {
                    let keys = rule.fields[side][0].iter().map(|key| Step::Key(key));
                    Vec::from_iter(group.scopes[side].iter().copied().chain(keys))
                }));
            }
        }
        fields
    }

    /// The same list in every version that has it.
    fn sources(&self, list: &[Step<'a>]) -> Vec<(SourceField<'a>, &'a Schema)> {
        let found = self.trees.iter().filter_map(|tree| tree.find(list));
        found.filter_map(|tree| tree.source.zip(tree.schema)).collect()
    }

    /// Whether the CRD says what identifies the items of a list, by list-map keys or by a `name`.
    fn has_identity(&self, list: &[Step<'a>]) -> bool {
        let has_keys = |(source, schema): &(SourceField<'a>, &'a Schema)| {
            let ListType::Map(keys) = &schema.list_type else { return false };
            self.held_keys(source, &Vec::from_iter(keys.iter().map(String::as_str))).is_some()
        };
        let item = self.schema_at(list).and_then(item_of);
        let has_string = |key: &str| {
            item.and_then(|item| item.properties.get(key)).is_some_and(|it| it.ty == Type::String)
        };
        let list_key = list.last().and_then(|step| step.key()).unwrap_or_default();
        self.sources(list).iter().any(has_keys) || conventional_key(list_key, has_string).is_some()
    }
}

impl<'a> KindPlan<'a> {
    /// The keys that rules declare for the lists of one version, by the path of each list.
    pub(super) fn declared_keys(&self, version: usize) -> BTreeMap<SchemaPath<'a>, Vec<&'a str>> {
        if self.keys.is_empty() {
            return BTreeMap::new();
        }
        let mut declared = VersionView::new(self, version).declared();
        declared.retain(|_, keys| !keys.is_empty());
        declared
    }

    /// Reports each rule whose keys are missing from a version that carries data in the list.
    pub(super) fn check_keys_are_held(&self, diagnostics: &mut Diagnostics) {
        for version in (0..self.versions.len()).filter(|_| !self.keys.is_empty()) {
            let view = VersionView::new(self, version);
            let (declared, carrying) = (view.declared(), view.carrying_lists());
            for rule in &self.keys {
                let Some(list) = view.position(&rule.list) else { continue };
                if carrying.contains_key(&list) && !declared.contains_key(&list) {
                    let (name, list) = (&self.versions[version].name, path::text(&list));
                    let message = format!("the items of `{list}` in {name} lack one of the keys");
                    let help = format!("choose fields that the items have in {name} too");
                    diagnostics.push(rule.place.clone().error(message).help(help));
                }
            }
        }
    }

    /// Each such list once, in the oldest version that carries data in it.
    fn unidentified(&self) -> Vec<Unidentified<'a>> {
        let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
        let is_in_use = |index: &usize| self.crd.uses(self.versions[*index]);
        for version in (0..self.versions.len()).rev().filter(is_in_use) {
            let view = VersionView::new(self, version);
            let declared = view.declared();
            for (path, example) in view.carrying_lists() {
                let list = SourceField { version, path };
                if seen.contains(&list)
                    || declared.contains_key(&list.path)
                    || view.has_identity(&list.path)
                {
                    continue;
                }
                seen.extend(view.sources(&list.path).into_iter().map(|(source, _)| source));
                let schema = view.schema_at(&list.path);
                found.extend(schema.map(|schema| Unidentified { list, schema, example }));
            }
        }
        found
    }

    /// Warns of each list that carries data and whose items have no identity.
    pub fn warn_of_unidentified(&self, diagnostics: &mut Diagnostics) {
        for found in self.unidentified() {
            let warning = found.schema.origin.warning(format!(
                "the items of `{}` have no keys, and in {} they carry data such as `{}`",
                path::text(&found.list.path),
                self.versions[found.list.version].name,
                path::text(&found.example),
            ));
            diagnostics.push(warning.help(format!(
                "a write that changes a string in such an item is refused, as is any change to an \
                 item without strings. Write `keys = []` to accept that, or add this rule with the \
                 fields that identify an item. Changing a key then drops the item's carried data:\n{}",
                self.keys_rule(&found)
            )));
        }
    }

    /// Warns of each list in the status whose items lack a field in the storage version.
    ///
    /// A write to `/status` cannot update annotations, so a removed item's data stays in them.
    pub fn warn_of_status_lists(&self, diagnostics: &mut Diagnostics) {
        let is_written = |it: &&Version| it.storage && it.served && it.status;
        let Some(storage) = self.versions.iter().position(is_written) else { return };
        let (view, name) = (VersionView::new(self, storage), &self.versions[storage].name);
        let mut fields = view.lacked_fields();
        fields.retain(|field| field.first() == Some(&Step::Key("status")));
        for (list, field) in view.lists_around(&fields) {
            let Some(schema) = view.schema_at(&list) else { continue };
            let (list, field) = (path::text(&list), path::text(&field));
            let warning = schema.origin.warning(format!(
                "a controller of {name} that removes an item of `{list}` and adds it back can be \
                 refused until another write to the object, because {name} is stored and lacks `{field}`"
            ));
            diagnostics.push(warning.help(format!("store the version that has `{field}`")));
        }
    }

    /// A guess at the keys of each list that [`warn_of_unidentified`](Self::warn_of_unidentified) names.
    pub fn suggested_keys(&self) -> Vec<Suggestion> {
        let suggest = |found: &Unidentified<'a>| {
            let why = format!(
                "the items of `{}` carry data and have no keys; an item loses that data when a key changes",
                path::text(&found.list.path)
            );
            Suggestion::Guess(self.keys_rule(found), why)
        };
        self.unidentified().iter().map(suggest).collect()
    }

    fn keys_rule(&self, found: &Unidentified<'a>) -> Proposal {
        let SourceField { version, path } = &found.list;
        let (link, _) = self.sides_of(*version).next().expect("every version has a link");
        let ends = link.versions;
        let paths = ends.map(|end| (end == *version).then_some(path.as_slice()));
        let keys = item_of(found.schema).map(likely_keys).unwrap_or_default();
        Proposal::new(
            self.crd,
            ends.map(|end| self.versions[end]),
            paths,
            ProposedAction::Keys(keys),
        )
    }
}

/// A field with a usual name, or else an item's required strings and integers, or else its first string.
fn likely_keys(item: &Schema) -> Vec<String> {
    let strings = item.properties.iter().filter(|(_, field)| field.ty == Type::String);
    let strings = Vec::from_iter(strings.map(|(key, _)| key.as_str()));
    let required = item.properties.iter().filter(|(key, field)| {
        matches!(field.ty, Type::String | Type::Integer) && item.required.contains(key.as_str())
    });
    let required = Vec::from_iter(required.map(|(key, _)| key.as_str()));
    let candidates = if required.is_empty() { &strings } else { &required };
    let keys = match USUAL_KEYS.into_iter().find(|usual| candidates.contains(usual)) {
        Some(usual) => vec![usual],
        None if required.is_empty() => Vec::from_iter(strings.first().copied()),
        None => required,
    };
    keys.into_iter().map(str::to_owned).collect()
}
