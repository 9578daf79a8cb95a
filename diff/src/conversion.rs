//! Compares the versions of one CRD, given what converts between them.

use std::collections::{BTreeMap, HashSet};

use crdsmith_compiler::plan::{FieldOutcome, KindPlan};
use crdsmith_compiler::schema::{Crd, Schema, Version};
use crdsmith_compiler::{Diagnostics, Release, Settings, Undecided};
use crdsmith_engine::path::{self, Step};
use serde_json::Value;

use super::fields::type_name;
use super::findings::{DifferenceLog, KeywordValues};
use super::renames::Renames;
use super::report::{Breaks, Category, Comparison, Converter, Difference};
use super::{versions, witness};

/// The plan of each CRD that has several versions, by the CRD's name.
pub(super) type Plans<'a> = BTreeMap<String, KindPlan<'a>>;

/// Whether the CRD itself asks for a conversion webhook.
pub(super) fn names_webhook(crd: &Crd) -> bool {
    crd.manifest["spec"]["conversion"]["strategy"] == "Webhook"
}

/// The storage version, unless the settings leave it out.
pub(super) fn storage_version(crd: &Crd) -> Option<&Version> {
    crd.versions.iter().find(|version| version.storage)
}

/// Each version against the one that came before it. Where rules convert, also what harms an object on the way back.
pub(super) fn in_turn(
    plan: &KindPlan<'_>,
    settings: &Settings,
    diagnostics: &mut Diagnostics,
) -> Vec<Comparison> {
    let (crd, release) = (plan.crd, settings.kubernetes);
    let has_rules = plan.has_rules() || settings.conversion.undecided == Undecided::Carry;
    if has_rules && settings.webhook.is_none() && !names_webhook(crd) {
        let warning = format!("{} has conversion rules, but no webhook to run them", crd.kind);
        let help = "a cluster follows the rules only with one: add `[webhook]` to the config";
        diagnostics.push(crd.origin.warning(warning).help(help));
    }
    let compare = |old: &Version, new: &Version| {
        let (sides, findings) =
            ([(crd, old), (crd, new)], DifferenceLog { release, ..DifferenceLog::default() });
        if (has_rules || settings.webhook.is_some())
            && let Some(comparison) = by_rules(plan, [old, new], release)
        {
            comparison
        } else if names_webhook(crd) {
            versions::with_schema(
                sides[0],
                &old.schema,
                sides[1],
                Some(Converter::Webhook),
                findings,
            )
        } else {
            let comparison = versions::compare(sides[0], sides[1], release);
            Comparison { conversion: Some(Converter::None), ..comparison }
        }
    };
    let mut comparisons = Vec::new();
    let all = versions::oldest_first(crd);
    for (index, &new) in all.iter().enumerate().skip(1) {
        // A version that is out of use is passed over, so that those on either side of it meet.
        let in_use = all[..index].iter().rfind(|old| crd.uses(old) && crd.uses(new));
        let mut comparison = compare(in_use.unwrap_or(&all[index - 1]), new);
        let is_by_rules = comparison.conversion == Some(Converter::Rules);
        if in_use.is_none() {
            for difference in &mut comparison.differences {
                (difference.breaks, difference.witness) = (Breaks::NOTHING, None);
            }
        }
        comparisons.push(comparison);
        let back =
            in_use.filter(|_| is_by_rules).and_then(|old| by_rules(plan, [new, old], release));
        comparisons.extend(back.map(to_heed).filter(|it| !it.differences.is_empty()));
    }
    comparisons
}

/// Says what the rules do with each field, and then what still differs once they have.
fn by_rules(
    plan: &KindPlan<'_>,
    [old, new]: [&Version; 2],
    release: Release,
) -> Option<Comparison> {
    let mut arrival = plan.arrival(old, new)?;
    let mut findings = DifferenceLog { release, ..DifferenceLog::default() };
    for (field, outcome) in &arrival.outcomes {
        let text = path::text(field);
        findings.path = Some(text.clone());
        let (breaks, outcome) = match outcome {
            FieldOutcome::Moved(to) | FieldOutcome::Converted(to) => {
                let message = match (outcome, path::text(to)) {
                    (FieldOutcome::Moved(_), to) => format!("a rule moves its values to {to}"),
                    _ if to == field => "a rule changes its values".to_owned(),
                    (_, to) => format!("a rule makes {to} from its values"),
                };
                let pair = KeywordValues::new("properties", text, path::text(to));
                findings.explain(Category::Converted, Breaks::NOTHING, pair, message);
                continue;
            }
            FieldOutcome::Carried => (
                Breaks::NOTHING,
                format!("conversion carries its values, which readers of {} do not see", new.name),
            ),
            FieldOutcome::Dropped => (Breaks::BOTH, "a rule drops its values".to_owned()),
            FieldOutcome::Undecided => (Breaks::BOTH, "conversion needs a rule for it".to_owned()),
        };
        let ty = old.schema.at(field).map(type_name).unwrap_or_default();
        let message = format!("{ty} is gone; {outcome}");
        findings.explain(
            Category::Removed,
            breaks,
            KeywordValues::new("properties", ty, Value::Null),
            message,
        );
    }
    for spoiled in arrival.spoiled {
        let field = path::text(&spoiled.field);
        findings.path = Some(field.clone());
        let pair = KeywordValues::new("properties", field, Value::Null);
        findings.explain(Category::Converted, Breaks::BOTH, pair, spoiled.message);
    }
    findings.path = None;
    let renames = Renames(&arrival.outcomes);
    renames.apply(&mut arrival.schema, &[]);
    let scales = old.scale.as_ref().zip(new.scale.as_ref());
    let keeps_scale = scales.is_some_and(|(old, new)| renames.keeps_scale(old, new));
    let (old, new) = ((plan.crd, old), (plan.crd, new));
    let mut comparison =
        versions::with_schema(old, &arrival.schema, new, Some(Converter::Rules), findings);
    comparison.differences.retain(|it| !keeps_scale || it.keyword != "subresources.scale");
    Some(comparison)
}

/// What harms objects on their way, by the rules, to a version that comes into use and back from it.
///
/// The server does not validate what a webhook gives. So such an object is served as it is, and the
/// first manifest or update that says the same is refused.
pub(super) fn new_arrivals(old: &Crd, plan: &KindPlan<'_>, release: Release) -> Vec<Comparison> {
    let was_in_use = |name: &str| old.versions.iter().any(|it| it.name == name && old.uses(it));
    let is_stored = |version: &Version| old.written.stored_versions.contains(&version.name);
    let mut in_use = versions::oldest_first(plan.crd);
    in_use.retain(|version| plan.crd.uses(version) || is_stored(version));
    let ways = in_use.iter().flat_map(|&from| in_use.iter().map(move |&to| [from, to]));
    let is_new = |[from, to]: &[&Version; 2]| {
        from.name != to.name
            && plan.crd.uses(to)
            && !(was_in_use(&from.name) && was_in_use(&to.name))
    };
    let comparisons = ways.filter(is_new).filter_map(|way| by_rules(plan, way, release));
    comparisons.map(to_heed).filter(|it| !it.differences.is_empty()).collect()
}

/// Leaves the differences of fields that harm an object, and the carried fields outside `status`.
fn to_heed(mut comparison: Comparison) -> Comparison {
    let is_in_status =
        |field: &str| path::parse(field).is_some_and(|it| it.first() == Some(&Step::Key("status")));
    comparison.differences.retain(|it| {
        let is_unseen = |field: &str| it.change == Category::Removed && !is_in_status(field);
        it.path.as_deref().is_some_and(|field| it.breaks.objects || is_unseen(field))
    });
    comparison
}

/// Leaves only the differences of fields that harm an object.
fn harms(mut comparison: Comparison) -> Comparison {
    comparison.differences.retain(|it| it.path.is_some() && it.breaks.objects);
    comparison
}

/// What the newer revision loses or spoils between its versions for want of a webhook, and the older
/// one did not. `webhooks` says whether each has one.
///
/// Without a webhook the server converts by changing `apiVersion`, and prunes what does not fit. A
/// write goes from a served version to the storage version, and a read comes back. What a read
/// prunes is lost as well, as soon as that client updates the object.
pub(super) fn new_gaps(
    [old, new]: [&Crd; 2],
    [had_webhook, has_webhook]: [bool; 2],
    release: Release,
) -> Vec<Comparison> {
    if has_webhook {
        return Vec::new();
    }
    let stored = &old.written.stored_versions;
    let may_hold_objects = |version: &Version| {
        let mut before = old.versions.iter().filter(|it| it.name == version.name);
        stored.contains(&version.name) || before.any(|it| it.storage || stored.is_empty())
    };
    let key = |from: &Version, to: &Version, it: &Difference| {
        (from.name.clone(), to.name.clone(), it.path.clone(), it.message.clone())
    };
    let mut known = HashSet::new();
    for [from, to] in crossings(old, may_hold_objects).into_iter().filter(|_| !had_webhook) {
        known.extend(gaps(old, [from, to], release).differences.iter().map(|it| key(from, to, it)));
    }
    // A version that is neither served nor known to hold objects matters only if it needed the webhook.
    let matters = |version: &Version| {
        may_hold_objects(version) && (had_webhook || stored.contains(&version.name))
    };
    let comparisons = crossings(new, matters).into_iter().map(|[from, to]| {
        let mut comparison = gaps(new, [from, to], release);
        comparison.differences.retain(|it| !known.contains(&key(from, to, it)));
        comparison.differences.iter_mut().for_each(|it| describe_new_field(it, old, [from, to]));
        witness::add(&mut comparison, (new, from), (new, to), release);
        comparison
    });
    comparisons.filter(|it| !it.differences.is_empty()).collect()
}

/// A field that `to` lacks has not been removed if no version of the `old` revision had it. No stored object has
/// one that is optional, so that does harm only if it can never be stored.
fn describe_new_field(difference: &mut Difference, old: &Crd, [from, to]: [&Version; 2]) {
    let is_field = difference.change == Category::Removed && difference.keyword == "properties";
    let Some(field) = difference.path.as_deref().and_then(path::parse).filter(|_| is_field) else {
        return;
    };
    let Some((Step::Key(key), parent)) = field.split_last() else { return };
    if old.versions.iter().any(|it| {
        it.schema.at(&field).is_some() || it.schema.at(parent).is_some_and(Schema::keeps_unknown)
    }) {
        return;
    }
    let is_required = from.schema.at(parent).is_some_and(|it| it.required.contains(*key));
    difference.message = match to.storage {
        true => format!(
            "new in {}, but the storage version {} lacks it, so every write drops its value",
            from.name, to.name
        ),
        false => format!(
            "new in {}; {} lacks it, so an update in that version drops its value",
            from.name, to.name
        ),
    };
    (difference.change, difference.breaks) =
        (Category::Added, difference.breaks.only_if(to.storage || is_required));
    std::mem::swap(&mut difference.old, &mut difference.new);
}

/// The ways that objects take between the storage version and each other one.
fn crossings(crd: &Crd, holds_objects: impl Fn(&Version) -> bool) -> Vec<[&Version; 2]> {
    let Some(storage) = storage_version(crd) else { return Vec::new() };
    let mut crossings = Vec::new();
    for version in versions::oldest_first(crd).into_iter().filter(|it| !it.storage) {
        crossings.extend((version.served || holds_objects(version)).then_some([version, storage]));
        crossings.extend(version.served.then_some([storage, version]));
    }
    crossings
}

/// The differences of fields that harm an object on one of those ways.
fn gaps(crd: &Crd, [from, to]: [&Version; 2], release: Release) -> Comparison {
    let comparison = harms(versions::differences((crd, from), (crd, to), release));
    Comparison { conversion: Some(Converter::None), ..comparison }
}
