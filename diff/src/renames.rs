//! Puts the new names of fields into the constraints that name them.
//!
//! If a rule renames `size` to `capacity`, then `self.size > 0` in one version and
//! `self.capacity > 0` in the other are one constraint. So are list-map keys, branches and the paths
//! of `/scale`. What is not recognised keeps its old name, and so shows as a difference.

use std::collections::{BTreeMap, HashMap};

use crdsmith_compiler::plan::{FieldOutcome, SchemaPath};
use crdsmith_compiler::rule_tokens;
use crdsmith_compiler::schema::{Additional, ListType, Scale, Schema};
use crdsmith_engine::path::Step;

/// The macros whose first argument names each item of a list.
const LOOPS: [&str; 5] = ["all", "exists", "exists_one", "filter", "map"];

pub(super) struct Renames<'f>(pub &'f BTreeMap<SchemaPath<'f>, FieldOutcome<'f>>);

impl<'f> Renames<'f> {
    /// `schema` has each field where the rules put it, and `at` is its place in the newer version.
    pub fn apply(&self, schema: &mut Schema, at: &[Step<'_>]) {
        // What a change makes has the newer version's own schema.
        if self.0.values().any(|outcome| matches!(outcome, FieldOutcome::Converted(to) if to == at))
        {
            return;
        }
        let each = [at, &[Step::Each]].concat();
        if let ListType::Map(keys) = &mut schema.list_type {
            keys.iter_mut().for_each(|key| *key = self.key(&each, key).to_owned());
        }
        schema.rules.iter_mut().for_each(|it| it.rule = self.rule(&it.rule, at));
        self.branches(schema, at);
        for (key, field) in &mut schema.properties {
            self.apply(field, &[at, &[Step::Key(key)]].concat());
        }
        if let Some(item) = &mut schema.items {
            self.apply(item, &each);
        }
        if let Additional::Schema(value) = &mut schema.additional {
            self.apply(value, &each);
        }
    }

    /// Whether the newer subresource names just the fields that the older one's have become.
    pub fn keeps_scale(&self, old: &Scale, new: &Scale) -> bool {
        fn paths(scale: &Scale) -> Vec<SchemaPath<'_>> {
            let all = [&scale.spec_replicas, &scale.status_replicas];
            let all = all.into_iter().chain(&scale.label_selector);
            all.map(|keys| keys.iter().map(|key| Step::Key(key)).collect()).collect()
        }
        paths(old).iter().map(|path| self.follow(path, [0, 1])).eq(paths(new))
    }

    /// A path of one side as the other has it, by the innermost move that covers it.
    fn follow<'p>(&self, path: &[Step<'p>], [from, to]: [usize; 2]) -> SchemaPath<'p>
    where
        'f: 'p,
    {
        let moves = self.0.iter().filter_map(|(old, outcome)| match outcome {
            FieldOutcome::Moved(new) => Some([old, new]),
            _ => None,
        });
        match moves.filter(|it| path.starts_with(it[from])).max_by_key(|it| it[from].len()) {
            Some(ends) => [ends[to].as_slice(), &path[ends[from].len()..]].concat(),
            None => path.to_vec(),
        }
    }

    /// The new name of a field of the object at `at`, if it has stayed in that object.
    fn key<'k>(&self, at: &[Step<'k>], key: &'k str) -> &'k str
    where
        'f: 'k,
    {
        let old = [self.follow(at, [1, 0]), vec![Step::Key(key)]].concat();
        match self.follow(&old, [0, 1]).split_last() {
            Some((Step::Key(new), parent)) if parent == at => new,
            _ => key,
        }
    }

    fn branches(&self, schema: &mut Schema, at: &[Step<'_>]) {
        let Schema { all_of, any_of, one_of, not, .. } = schema;
        let all = [all_of, any_of, one_of].into_iter().flatten().chain(not.as_deref_mut());
        all.for_each(|branch| self.branch(branch, at));
    }

    fn branch(&self, branch: &mut Schema, at: &[Step<'_>]) {
        branch.required = branch.required.iter().map(|key| self.key(at, key).to_owned()).collect();
        for (key, mut inner) in std::mem::take(&mut branch.properties) {
            let key = self.key(at, &key);
            self.branch(&mut inner, &[at, &[Step::Key(key)]].concat());
            branch.properties.insert(key.to_owned(), inner);
        }
        if let Some(item) = &mut branch.items {
            self.branch(item, &[at, &[Step::Each]].concat());
        }
        self.branches(branch, at);
    }

    /// Follows each chain such as `self.a.?b`, from `self`, `oldSelf` or the variable of a loop.
    fn rule(&self, rule: &str, at: &[Step<'_>]) -> String {
        let mut variables = HashMap::from([("self", at.to_vec()), ("oldSelf", at.to_vec())]);
        let (tokens, mut chain) = (rule_tokens(rule), None::<SchemaPath<'_>>);
        let (mut renamed, mut copied) = (String::new(), 0);
        for (index, &token) in
            tokens.iter().enumerate().filter(|(_, it)| !matches!(**it, "." | "?"))
        {
            let is_selected = matches!(tokens[..index], [.., "."] | [.., ".", "?"]);
            chain = match (chain, &tokens[index + 1..]) {
                _ if !is_selected => variables.get(token).cloned(),
                (Some(list), ["(", variable, ",", ..]) if LOOPS.contains(&token) => {
                    variables.insert(*variable, [list, vec![Step::Each]].concat());
                    None
                }
                (None, _) | (_, ["(", ..]) => None,
                (Some(object), _) => {
                    let key = self.key(&object, token);
                    let start = token.as_ptr().addr() - rule.as_ptr().addr();
                    renamed.extend([&rule[copied..start], key]);
                    copied = start + token.len();
                    Some([object, vec![Step::Key(key)]].concat())
                }
            };
        }
        renamed + &rule[copied..]
    }
}
