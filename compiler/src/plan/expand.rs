//! Spells out the shorthand of rules, so that each entry is about one kind and one field.
//!
//! ```toml
//! [conversion.set]
//! timeouts = [{ rename = { drain = "drainSeconds", stop = "stopSeconds" }, change = "seconds" }]
//!
//! [[conversion.rule]]
//! kind = ["Pool", "Fleet"]
//! within = ["spec", "spec.template"]
//! to = "deletion"
//! use = "timeouts"
//! ```
//!
//! That is four entries for each kind. The last is from `spec.template.stop` to
//! `spec.template.deletion.stopSeconds`: `within` is a prefix for both sides, and beside `use` or
//! `rename`, `from` and `to` are a prefix for one.

use std::collections::BTreeSet;

use super::action::keys_given;
use crate::schema::{Crd, age};
use crate::{Conversion, ConversionRule, Diagnostic, Diagnostics, FieldPaths, Located, Place};

/// Sets that each use the next one twice would otherwise have no end in sight.
const MOST_ENTRIES: usize = 100_000;
const DEEPEST_USE: usize = 32;

/// A rule for one kind, with whole paths.
pub(super) struct ExpandedRule<'s> {
    pub versions: [Located<String>; 2],
    /// `from` and `to`.
    pub paths: [Option<Located<Vec<String>>>; 2],
    pub supply_from: Option<Located<String>>,
    pub place: Place,
    /// For all its other keys.
    pub rule: &'s ConversionRule,
}

/// Whether `selector` is the CRD's `[group/]Kind`.
pub(super) fn names(selector: &str, crd: &Crd) -> bool {
    match selector.split_once('/') {
        Some((group, kind)) => group == crd.group && kind == crd.kind,
        None => selector == crd.kind,
    }
}

/// The entries for one CRD. A rule with a mistake in its shorthand gives none.
pub(super) fn entries<'s>(
    conversion: &'s Conversion,
    crd: &Crd,
    diagnostics: &mut Diagnostics,
) -> Vec<ExpandedRule<'s>> {
    let mut entries = Vec::new();
    for rule in &conversion.rules {
        let Some(kind) = rule.kinds.iter().find(|kind| names(kind, crd)) else { continue };
        if let [only] = crd.versions.as_slice() {
            let message = format!(
                "{kind} has only the version `{}`, so the rule has nothing to convert",
                only.name
            );
            let help = match rule.kinds.len() {
                1 => "delete the rule".to_owned(),
                _ => format!("delete `{kind}` from the rule's `kind`"),
            };
            diagnostics.push(kind.place().error(message).help(help));
            continue;
        }
        let given = rule.versions.as_ref().or(conversion.versions.as_ref());
        let expanded =
            given.cloned().map_or_else(|| only_versions(kind, crd), Ok).and_then(|versions| {
                let mut expander = Expander {
                    conversion,
                    top: rule,
                    kind,
                    versions,
                    using: Vec::new(),
                    entries: Vec::new(),
                };
                expander.rule(rule, &Default::default()).map(|()| expander.entries)
            });
        match expanded {
            Ok(expanded) => entries.extend(expanded),
            Err(error) => diagnostics.push(error),
        }
    }
    entries
}

/// The older and the newer version of a kind that has just two.
fn only_versions(kind: &Located<String>, crd: &Crd) -> Result<[Located<String>; 2], Diagnostic> {
    let ages = crd.versions.iter().map(|version| Some((age(&version.name)?, &version.name)));
    let mut ages = ages.collect::<Option<Vec<_>>>().unwrap_or_default();
    ages.sort();
    if let [(_, older), (_, newer)] = ages[..] {
        return Ok([older, newer].map(|name| Located::new(name.clone(), kind.place())));
    }
    let error =
        kind.place().error(format!("the rule does not say which versions of {kind} it is for"));
    Err(error.help("add `versions = [\"…\", \"…\"]` to it, or for every rule to `[conversion]`"))
}

/// Reports what is wrong with the rules and sets whichever CRDs there are.
pub(super) fn check_shapes(conversion: &Conversion, diagnostics: &mut Diagnostics) {
    for rule in conversion.rules.iter().filter(|rule| rule.kinds.is_empty()) {
        let error = place_of(rule).unwrap_or_default().error("the rule has no `kind`");
        diagnostics.push(error.help("add one, or a list of them"));
    }
    let all = || conversion.rules.iter().chain(conversion.sets.values().flatten());
    let used: BTreeSet<_> = all().flat_map(|rule| &rule.uses).collect();
    for (name, rules) in &conversion.sets {
        if !used.contains(name) {
            let error = name.place().error(format!("no rule uses the set `{name}`"));
            diagnostics
                .push(error.help(format!("add `use = \"{name}\"` to a rule, or remove the set")));
        }
        for rule in rules {
            if let Some(given) = rule.kinds.iter().chain(rule.versions.iter().flatten()).next() {
                let error = given.place().error("a rule of a set has no `kind` or `versions`");
                diagnostics.push(error.help("they come from the rule that uses the set"));
            }
        }
    }
}

/// Where the part of a rule that names its fields was written.
fn place_of(rule: &ConversionRule) -> Option<Place> {
    let names = rule.rename.keys().chain(&rule.uses).chain(&rule.kinds).chain(&rule.within);
    let names = names.chain(rule.versions.iter().flatten());
    let paths = rule.from.iter().chain(&rule.to).map(Located::place);
    paths.chain(names.map(Located::place)).next()
}

fn join(prefix: &str, path: &str) -> String {
    let is_joined = prefix.is_empty() || path.is_empty() || path.starts_with('[');
    [prefix, if is_joined { "" } else { "." }, path].concat()
}

/// What goes before `from` and before `to`.
type Prefixes = [String; 2];

/// Expands one `[[conversion.rule]]` for one kind.
struct Expander<'s> {
    conversion: &'s Conversion,
    top: &'s ConversionRule,
    kind: &'s Located<String>,
    versions: [Located<String>; 2],
    /// The sets that are being expanded, outermost first.
    using: Vec<&'s Located<String>>,
    entries: Vec<ExpandedRule<'s>>,
}

impl<'s> Expander<'s> {
    fn rule(&mut self, rule: &'s ConversionRule, outer: &Prefixes) -> Result<(), Diagnostic> {
        let here = rule.within.is_empty().then_some("");
        for within in rule.within.iter().map(|it| it.as_str()).chain(here) {
            let prefixes = outer.each_ref().map(|prefix| join(prefix, within));
            if rule.uses.is_empty() && rule.rename.is_empty() {
                self.fields(rule, &prefixes)?;
                continue;
            }
            let prefixes = with_own_paths(rule, prefixes)?;
            for name in &rule.uses {
                self.set(rule, name, &prefixes)?;
            }
            for (from, to) in &rule.rename {
                let paths =
                    [from, to].map(|it| Some(Located::new(vec![it.to_string()], it.place())));
                self.add(rule, &prefixes, paths)?;
            }
        }
        Ok(())
    }

    fn set(
        &mut self,
        rule: &ConversionRule,
        name: &'s Located<String>,
        prefixes: &Prefixes,
    ) -> Result<(), Diagnostic> {
        let error = |message: String| name.place().error(message);
        let renames = (!rule.rename.is_empty()).then_some("rename");
        if let Some(key) = keys_given(rule).next().or(renames) {
            let error = error(format!("a rule cannot have both `use` and `{key}`"));
            return Err(error.help(format!("put `{key}` in a rule of its own, or in the set")));
        }
        let sets = &self.conversion.sets;
        let Some(rules) = sets.get(name) else {
            return Err(error(format!("there is no set `{name}`"))
                .suggest(name, sets.keys().map(|it| it.as_str())));
        };
        if self.using.contains(&name) {
            return Err(error(format!("the set `{name}` uses itself")).help("remove this `use`"));
        }
        if self.using.len() == DEEPEST_USE {
            let error = error(format!("sets are nested more than {DEEPEST_USE} deep"));
            return Err(error.help("join some of them"));
        }
        if rules.is_empty() {
            return Err(error(format!("the set `{name}` has no rules"))
                .help("add some, or remove this `use`"));
        }
        self.using.push(name);
        rules.iter().try_for_each(|rule| self.rule(rule, prefixes))?;
        self.using.pop();
        Ok(())
    }

    /// The entries of a rule that names its fields in `from` and `to`.
    fn fields(&mut self, rule: &'s ConversionRule, prefixes: &Prefixes) -> Result<(), Diagnostic> {
        let paths = [&rule.from, &rule.to].map(|paths| {
            paths.as_ref().map(|paths| Located::new(paths.as_slice().to_vec(), paths.place()))
        });
        // In these, no field depends on another.
        let is_for_each = (rule.carry || rule.drop || rule.tie.is_some())
            && paths.iter().flatten().any(|paths| paths.len() > 1);
        if !is_for_each {
            return self.add(rule, prefixes, paths);
        }
        for (side, paths) in paths.iter().enumerate() {
            let Some(paths) = paths else { continue };
            for path in paths.iter() {
                let mut one = [None, None];
                one[side] = Some(Located::new(vec![path.clone()], paths.place()));
                self.add(rule, prefixes, one)?;
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        rule: &'s ConversionRule,
        prefixes: &Prefixes,
        paths: [Option<Located<Vec<String>>>; 2],
    ) -> Result<(), Diagnostic> {
        if self.entries.len() == MOST_ENTRIES {
            let error = format!("the rule stands for more than {MOST_ENTRIES} others");
            return Err(self.kind.place().error(error).help("use fewer sets within sets"));
        }
        // One line may stand for many entries, and then an error has to say which it is about.
        let is_shared = self.top.kinds.len() > 1 || !self.using.is_empty() || rule.within.len() > 1;
        let paths = [0, 1].map(|side| {
            let (paths, prefix) = (paths[side].as_ref()?, &prefixes[side]);
            let (whole, mut place) =
                (Vec::from_iter(paths.iter().map(|it| join(prefix, it))), paths.place());
            if is_shared {
                (place.kind, place.path) = (Some(self.kind.to_string()), whole.first().cloned());
            }
            Some(Located::new(whole, place))
        });
        let supply_from = rule.supply_from.as_ref().map(|source| {
            let prefix = &prefixes[usize::from(paths[0].is_none())];
            let prefix = if source.starts_with("metadata.") { "" } else { prefix };
            Located::new(join(prefix, source), source.place())
        });
        let place = paths.iter().flatten().next().map(Located::place).or_else(|| place_of(rule));
        let place = place.unwrap_or_else(|| self.using.last().unwrap_or(&self.kind).place());
        self.entries.push(ExpandedRule {
            versions: self.versions.clone(),
            paths,
            supply_from,
            place,
            rule,
        });
        Ok(())
    }
}

/// Adds the `from` and `to` of a rule with `use` or `rename` to its prefixes.
fn with_own_paths(rule: &ConversionRule, mut prefixes: Prefixes) -> Result<Prefixes, Diagnostic> {
    for (prefix, paths) in prefixes.iter_mut().zip([&rule.from, &rule.to]) {
        let Some(paths) = paths else { continue };
        let FieldPaths::One(path) = &**paths else {
            let error = paths.place().error("beside `use` or `rename`, this is one path");
            return Err(error.help("it is a prefix for its side; `within` takes a list"));
        };
        *prefix = join(prefix, path);
    }
    Ok(prefixes)
}
