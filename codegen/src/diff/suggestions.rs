//! The undecided fields of a kind, and rules that settle them all.

use std::collections::BTreeSet;

use super::{Report, UndecidedField};
use crate::plan::{self, KindPlan};
use crate::settings::path_text;
use crate::{ConversionRule, Diagnostics, Settings, schema::Crd};

pub(super) fn add(
    crd: &Crd,
    settings: &Settings,
    report: &mut Report,
    diagnostics: &mut Diagnostics,
) {
    if crd.versions.len() < 2 {
        return;
    }
    let plan = KindPlan::new(crd, crd.versions.iter().collect(), settings, diagnostics);
    report.undecided.extend(plan.undecided().map(|field| UndecidedField {
        group: crd.group.clone(),
        kind: crd.kind.clone(),
        version: field.version.name.clone(),
        path: path_text(&field.path),
        reason: field.reason.clone(),
    }));
    if diagnostics.has_errors() {
        return;
    }
    let mut draft = Draft { settings, plan, suggestions: Vec::new(), tried: BTreeSet::new() };
    // A rule that moves a field can bring differences inside it to light, so go on until none does.
    while draft.settle_all() || draft.settle_one() {}
    report.rules.extend(draft.suggestions.iter().flat_map(|suggestion| ["\n", &suggestion.text]));
}

/// Suggestions that are valid together, and the plan that they give.
struct Draft<'a> {
    settings: &'a Settings,
    plan: KindPlan<'a>,
    suggestions: Vec<Suggestion>,
    /// No rule is taken twice, which is what ends the search.
    tried: BTreeSet<String>,
}

impl Draft<'_> {
    /// Takes the plan's own suggestion for every undecided field, if they are valid together.
    fn settle_all(&mut self) -> bool {
        let mut distinct = BTreeSet::new();
        let texts = self.plan.undecided().map(|field| &field.suggestion);
        let fresh = texts.filter(|text| !self.tried.contains(*text) && distinct.insert(*text));
        self.take(fresh.cloned().collect())
    }

    /// Settles one field: by its own suggestion, or else by carrying it or what holds it.
    fn settle_one(&mut self) -> bool {
        let crd = self.plan.crd;
        let choices = self.plan.undecided().flat_map(|field| {
            let carried = (1..=field.path.len()).rev().map(|depth| carry(crd, field, depth));
            [field.suggestion.clone()].into_iter().chain(carried)
        });
        let choices: Vec<_> = choices.collect();
        choices.into_iter().any(|text| self.tried.insert(text.clone()) && self.take(vec![text]))
    }

    fn take(&mut self, texts: Vec<String>) -> bool {
        if texts.is_empty() {
            return false;
        }
        let fresh: Vec<_> = texts.iter().map(|text| Suggestion::new(text)).collect();
        // A field takes one rule, so one for the items of a list replaces the one that moved it.
        let named: BTreeSet<_> = fresh.iter().flat_map(Suggestion::fields).collect();
        let kept = self.suggestions.iter().filter(|it| !it.fields().any(|it| named.contains(&it)));
        let suggestions: Vec<_> = kept.chain(&fresh).cloned().collect();

        let (mut settings, mut faults) = (self.settings.clone(), Diagnostics::default());
        settings.conversion.rules.extend(suggestions.iter().map(|it| it.rule.clone()));
        let plan = KindPlan::new(self.plan.crd, self.plan.versions.clone(), &settings, &mut faults);
        if !faults.has_errors() {
            (self.plan, self.suggestions) = (plan, suggestions);
            self.tried.extend(texts);
        }
        !faults.has_errors()
    }
}

/// A rule that carries the first `depth` segments of a field's path.
fn carry(crd: &Crd, field: &plan::UndecidedField<'_>, depth: usize) -> String {
    let kind = format!("{}/{}", crd.group, crd.kind);
    let [kind, version, other, path] =
        [&kind, &field.version.name, &field.other.name, &path_text(&field.path[..depth])]
            .map(toml_edit::Value::from);
    format!(
        "[[conversion.rule]]\nkind = {kind}\nversions = [{version}, {other}]\nfrom = {path}\ncarry = true\n"
    )
}

#[derive(Clone)]
struct Suggestion {
    text: String,
    rule: ConversionRule,
}

impl Suggestion {
    fn new(text: &str) -> Self {
        let settings = Settings::from_toml("", text).ok();
        let rule = settings.and_then(|mut settings| settings.conversion.rules.pop());
        Self { text: text.to_owned(), rule: rule.expect("a suggestion is a rule's table") }
    }

    /// Each field that it names, as its version, the rule's other version, and its path.
    fn fields(&self) -> impl Iterator<Item = [&str; 3]> {
        let [first, second] = self.rule.versions.each_ref().map(|name| name.as_str());
        let sides = [(&self.rule.from, first, second), (&self.rule.to, second, first)];
        sides.into_iter().flat_map(|(paths, version, other)| {
            let paths = paths.iter().flat_map(|paths| paths.as_slice());
            paths.map(move |path| [version, other, path.trim_end_matches("[*]")])
        })
    }
}
