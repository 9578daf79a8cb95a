//! Converts one object, and reports all that does not simply arrive.
//!
//! In a cluster, what a version cannot hold is carried in annotations. A manifest should not have those,
//! since the guard refuses an update that changes them. So the object is taken back to its own version
//! twice, to learn what they hold in terms of what the person wrote:
//!
//! | Without the annotations | With them | The value |
//! |---|---|---|
//! | It returns | | has arrived |
//! | It is gone | It returns | would be carried, which is an error |
//! | It is gone | It is gone | is dropped by a rule |
//! | Another scalar returns | | has arrived as its nearest equal, as `"007"` returns as `"7"` |
//!
//! Durations can be compared: `10m0s` for `10m` is no change, and `1s` for `1500ms` is a loss.
//! The order of a list counts as a value, since `env` and its like give it a meaning.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};

use crdsmith_compiler::load::limits::Limit;
use crdsmith_compiler::plan::type_words;
use crdsmith_compiler::{Diagnostic, Diagnostics, Place, Severity};
use crdsmith_engine::convert::{ConversionError, Handling, Loss, Losses, Obstacle, Tracer, losses};
use crdsmith_engine::path;
use crdsmith_engine::schema::Schema;
use crdsmith_engine::validate::{REDACTED, Unknown, Version};
use crdsmith_engine::{Pointer, is_carried_key};
use serde_json::Value;

use super::changes;
use super::kinds::{TargetKind, TargetKinds};
use super::misfits::{self, MistypedValue};
use super::{ConvertRequest, defaults, patches};
use crate::objects::ManifestObject;
use crate::validate::password_keys::{self, PasswordKeys};
use crate::validate::title;

const BY_HAND: &str = "or else take the field out, and write it by hand once the rest is converted";

/// An object in both versions.
pub(super) struct ConvertedObject<'a> {
    pub object: &'a ManifestObject<'a>,
    /// What the manifest is to say.
    pub new: Value,
    /// The object as it was written, with a stand-in for each misfit.
    old: Value,
    /// What the rules alone make of `old`, with no carried data.
    bare: Value,
    kind: TargetKind<'a>,
    /// The keys of the old object that no message may name.
    withheld: PasswordKeys,
}

/// Returns nothing if the object stays as it is. `may_be_patch` is for a file that is not known to
/// be a patch, and not known to be none.
pub(super) fn convert<'a>(
    object: &'a ManifestObject<'a>,
    kinds: &TargetKinds<'a>,
    request: &ConvertRequest,
    may_be_patch: bool,
    findings: &mut Diagnostics,
) -> Option<ConvertedObject<'a>> {
    let kind = kinds.get(object.group(), object.kind)?;
    if object.api_version == kind.target.api_version {
        return None;
    }
    let mut found = Vec::new();
    let conversion = ConvertedObject::new(object, kind, request, may_be_patch, &mut found);
    let [namespace, name] = ["namespace", "name"].map(|key| object.text(&["metadata", key]));
    for mut finding in found {
        finding.place.kind = Some(title(object.kind, namespace, name));
        findings.push(finding);
    }
    conversion
}

impl<'a> ConvertedObject<'a> {
    fn new(
        object: &'a ManifestObject<'a>,
        kind: TargetKind<'a>,
        request: &ConvertRequest,
        may_be_patch: bool,
        found: &mut Vec<Diagnostic>,
    ) -> Option<Self> {
        let source = kind.version(object).map_err(|error| found.push(error)).ok()?;
        if object.count_values() > Limit::RewrittenValues.most() {
            found.push(Limit::RewrittenValues.error(object.place()));
            return None;
        }
        let mut old = object.to_value(found);
        let withheld = PasswordKeys::of(&old, source.schema);
        let misfits = misfits::replace(&mut old, source.schema);
        let mut it = Self { object, kind, old, new: Value::Null, bare: Value::Null, withheld };
        it.new = match it.convert(it.old.clone(), kind.target.api_version) {
            Ok(new) => new,
            Err(error) => {
                found.extend(it.obstacles(&error));
                return None;
            }
        };
        it.bare = without_carried(it.new.clone());
        let landings = it.landings(misfits).map_err(|errors| found.extend(errors)).ok()?;
        match it.losses(source, request) {
            Ok(losses) if losses.iter().any(|it| it.severity == Severity::Error) => {
                found.extend(losses);
            }
            Ok(losses) => {
                found.extend(losses);
                it.new = it.bare.clone();
            }
            Err(error) => {
                let message = format!("cannot check that nothing is lost: {error}");
                found.push(object.place().error(message));
            }
        }
        // A patch is only a part, which takes no defaults and which no schema describes.
        found.extend(match (object.is_patch, may_be_patch) {
            (true, _) => it.effects(source),
            (false, true) => it.withhold_additions(source),
            (false, false) => it.keep_defaults(source),
        });
        for (pointer, written) in landings {
            *pointer.get_mut(&mut it.new).expect("a stand-in landed there") = written;
        }
        if !object.is_patch {
            it.withheld = it.withheld.and(&it.new, kind.target.schema);
            found.extend(it.refusals(request));
        }
        Some(it)
    }

    /// A patch must not be supplied with fields, since they would replace those of its base.
    fn convert(&self, object: Value, api_version: &str) -> Result<Value, ConversionError> {
        let conversion = &self.kind.conversion;
        match self.object.is_patch {
            true => conversion.convert_unsupplied(object, api_version),
            false => conversion.convert(object, api_version),
        }
    }

    /// Converts an object to the target version, and removes the carried data.
    fn convert_bare(&self, object: Value) -> Option<Value> {
        self.convert(object, self.kind.target.api_version).ok().map(without_carried)
    }

    /// Each misfit's place in the new object, with its value, or else an error for each that has none.
    fn landings(
        &self,
        misfits: Vec<MistypedValue>,
    ) -> Result<Vec<(Pointer, Value)>, Vec<Diagnostic>> {
        let (mut landings, mut errors) = (Vec::new(), Vec::new());
        if misfits.is_empty() {
            return Ok(landings);
        }
        let mut filled = misfits::filled_in(&self.old, &misfits);
        while !self.kind.unset_obstacles(&mut filled).is_empty() {}
        let filled = self.convert_bare(filled).unwrap_or_default();
        let (fields, tracer) = (LazyCell::new(|| self.object.fields()), self.tracer());
        for misfit in misfits {
            match misfit.place_in(&self.bare, &filled, &tracer) {
                Some(place) => landings.push((place, misfit.written)),
                None => {
                    let (field, ty) = (&misfit.pointer, type_words(misfit.ty));
                    let shown = self.withheld.shown(field);
                    let message = format!("`{shown}` is not {ty}, so the rules cannot convert it");
                    errors.push(
                        fields.place(field).error(message).help(format!("mend it, {BY_HAND}")),
                    );
                }
            }
        }
        if errors.is_empty() { Ok(landings) } else { Err(errors) }
    }

    /// Writes out each default that the object takes in `source`, and would not take in the target.
    fn keep_defaults(&mut self, source: &Version<'_>) -> Vec<Diagnostic> {
        let Some(mut filled) = defaults::filled(&self.old, source) else { return Vec::new() };
        let (from, target, mut found) = (source.name(), self.kind.target, Vec::new());
        let (to, place) = (target.name(), self.object.place());
        // The object itself converts, so only a default can be in the way.
        for field in self.kind.unset_obstacles(&mut filled) {
            let field = path::text(&field);
            let message = format!("the default of `{field}` in {from} cannot be converted here");
            let help = format!("it needs a rule or a Rust function: check that {to} has its equal");
            found.push(place.clone().warning(message).help(help));
        }
        let Some(meant) = self.convert_bare(filled) else {
            let message = format!("cannot check that {to} has the defaults of {from}");
            found.push(place.warning(message));
            return found;
        };
        for pointer in defaults::write_out(&mut self.new, &meant, target) {
            let value = pointer.get(&meant).unwrap_or(&Value::Null);
            found.push(place.clone().warning(format!(
                "`{pointer}` is written out as {value}, which is the default in {from} but not in {to}"
            )));
        }
        found
    }

    /// As [`Self::keep_defaults`], for what may be a patch. A whole object needs its defaults and the
    /// values that rules supply, and in a patch they would replace those of its base. So each is an error.
    fn withhold_additions(&mut self, source: &Version<'_>) -> Vec<Diagnostic> {
        let mut whole = self.bare.clone();
        if let Some(meant) = defaults::meant(&self.old, self.kind, source) {
            defaults::write_out(&mut whole, &meant, self.kind.target);
        }
        let part =
            self.kind.conversion.convert_unsupplied(self.old.clone(), self.kind.target.api_version);
        let part = part.map(without_carried).unwrap_or_default();
        let report = |Loss { pointer, .. }| {
            let message =
                format!("`{pointer}` would be written out, but this file may be a kustomize patch");
            self.object.place().error(message).help(
                "list the file in a kustomization, under `resources` or `patches`, \
                 or convert it as a whole object with `crdsmith convert - < FILE`",
            )
        };
        let errors = Vec::from_iter(losses(&whole, &part).values.into_iter().map(report));
        if errors.is_empty() { self.keep_defaults(source) } else { errors }
    }

    /// Each way in which this patch would act otherwise than it did in `source`.
    fn effects(&self, source: &Version<'_>) -> Vec<Diagnostic> {
        let (to, place) = (self.kind.target.name(), self.object.place());
        let mut base = patches::base(&self.old, source.schema);
        let mut fields = self.kind.unset_obstacles(&mut base);
        fields.retain(|field| patches::removes_around(&self.old, field));
        let patches = [&self.old, &self.bare];
        let Some(changed) = patches::changed_effects(base, patches, |it| self.convert_bare(it))
        else {
            return vec![
                place.warning(format!("cannot check that this patch does the same in {to}")),
            ];
        };
        let report = |(field, is_together)| {
            let why = match is_together {
                true => changes::TOGETHER,
                false => {
                    "kustomize merges a map but replaces a list, and a null removes only what is under it"
                }
            };
            let message = format!("in {to}, this patch would not do the same to `{field}`");
            place.clone().error(message).help(format!("{why}: convert this patch by hand"))
        };
        let back = [self.kind.target, source];
        let changed = changed.iter().map(|it| {
            (self.withheld.shown(it), changes::is_joined_or_split(self.kind.conversion, back, it))
        });
        fields.iter().map(|field| (path::text(field), false)).chain(changed).map(report).collect()
    }

    fn obstacles(&self, error: &ConversionError) -> Vec<Diagnostic> {
        let obstacles = self.kind.conversion.obstacles(&self.old, self.kind.target.api_version);
        if obstacles.is_empty() {
            return vec![self.object.place().error(error.to_string())];
        }
        let fields = self.object.fields();
        let report = |Obstacle { path, message, help }| {
            let place = fields.key_place(&path.iter().map_while(|step| step.key()).collect());
            let help = help.map_or("convert this object in Rust,", str::trim_end);
            place.error(message).help(format!("{help}\n{BY_HAND}"))
        };
        obstacles.into_iter().map(report).collect()
    }

    /// What the result with no carried data lacks of the old object.
    fn losses(
        &self,
        source: &Version<'_>,
        request: &ConvertRequest,
    ) -> Result<Vec<Diagnostic>, ConversionError> {
        let (from, to, bare) = (self.object.api_version, self.kind.target.name(), &self.bare);
        let old = without_carried(self.old.clone());
        let back = self.convert(bare.clone(), from)?;
        let Losses { values: lost, orders } = losses(&old, &back);
        let was_carrying = old != self.old;
        if lost.is_empty() && orders.is_empty() && !was_carrying {
            return Ok(Vec::new());
        }
        let whole = self.convert(self.new.clone(), from)?;
        let dropped =
            HashSet::<_>::from_iter(losses(&old, &whole).values.into_iter().map(|it| it.pointer));
        let left_behind = |place: Place, message: String, remedy: &str| {
            if request.drop_carried {
                return place.warning(message + ", so it is left out");
            }
            place.error(message + ", so it would be carried in an annotation").help(format!(
                "a cluster refuses an update that changes such annotations: \
                 {remedy}, or remove the field; `--drop-carried` leaves such fields out"
            ))
        };
        let carried = |place: Place, field: String| {
            let remedy = "add a rule, write a value that its rule can convert";
            left_behind(place, format!("{to} has no place for {field}"), remedy)
        };
        let (fields, tracer) = (self.object.fields(), self.tracer());
        let report = |loss: Loss<'_>| {
            let is_same_duration = loss.is_same_duration();
            let Loss { pointer, was, instead } = loss;
            let place = fields.key_place(&pointer);
            let field = self.withheld.shown(&pointer);
            let is_password = pointer.schema(source.schema).is_some_and(Schema::holds_password);
            let shown = |it: &Value| if is_password { REDACTED.to_owned() } else { it.to_string() };
            Some(match (instead, is_same_duration) {
                (_, Some(true)) => return None,
                (Some(instead), Some(_)) if !dropped.contains(&pointer) => carried(
                    place,
                    format!(
                        "the difference between {} and {} in `{field}`",
                        shown(was),
                        shown(instead)
                    ),
                ),
                (Some(instead), _) => {
                    let (was, instead) = (shown(was), shown(instead));
                    place.warning(format!("{to} cannot tell {was} from {instead} in `{field}`"))
                }
                _ if dropped.contains(&pointer) => place.warning(format!("a rule drops `{field}`")),
                _ => match changes::of_value(&tracer, &pointer, was) {
                    Handling::Moved | Handling::Rewrapped => carried(place, format!("`{field}`")),
                    Handling::Converted | Handling::Split => left_behind(
                        place,
                        format!("the rule for `{field}` cannot convert this value to {to}"),
                        "write a value that the rule can convert, change the rule",
                    ),
                    Handling::Joined => left_behind(
                        place,
                        format!(
                            "a rule converts `{field}` together with other fields, \
                             and cannot convert this value to {to} with what they have here"
                        ),
                        "give each of those fields a value that the rule can convert",
                    ),
                },
            })
        };
        let mut found = Vec::from_iter(lost.into_iter().filter_map(report));

        // Where a rule drops or supplies a field in every item, only `whole` has items like those of `back`.
        let carried_orders = losses(&whole, &back).orders;
        let orders = orders.iter().chain(&carried_orders).map(|it| &it.pointer);
        let unkept =
            HashSet::<_>::from_iter(losses(&old, &whole).orders.into_iter().map(|it| it.pointer));
        for list in BTreeSet::from_iter(orders) {
            let (place, field) = (fields.key_place(list), self.withheld.shown(list));
            found.push(match unkept.contains(list) {
                true => place.warning(format!("a rule drops the order of `{field}`")),
                false => left_behind(
                    place,
                    format!("{to} has no place for the order of `{field}`"),
                    "if the order means nothing, sort the items by their key, make the rule `lossy`",
                ),
            });
        }

        // An object from a cluster may bring along the fields of a third version.
        let versions = self.kind.conversion.versions.iter().map(|version| version.table);
        for third in versions.filter(|it| was_carrying && it.api_version != from && it.name() != to)
        {
            let [with, plain, without] = [&self.old, &old, bare]
                .map(|it| self.convert(it.clone(), third.api_version).map(without_carried));
            let (with, plain, without) = (with?, plain?, without?);
            let brought = |it: &Loss<'_>| Some(it.was) != it.pointer.get(&plain);
            found.extend(changes::lost(&with, &without).filter(brought).map(|loss| {
                let field = format!("`{}` of {}", self.withheld.shown(&loss.pointer), third.name());
                carried(fields.key_place(&Pointer::from_iter(["metadata", "annotations"])), field)
            }));
        }
        Ok(found)
    }

    /// Why the server would refuse the result. Each is placed as near as the old text allows.
    fn refusals(&self, request: &ConvertRequest) -> Vec<Diagnostic> {
        let verdict = self.kind.target.validate(Cow::Borrowed(&self.new), None, Unknown::Refuse);
        let fields = LazyCell::new(|| self.object.fields());
        let causes = verdict.err().into_iter().flat_map(|refusal| refusal.causes);
        let report = causes.map(|mut cause| {
            let place = fields.key_place(&cause.path);
            let mut help = "mend it, or pass `--allow-invalid`";
            if let Some(field) = self.withheld.redact(&cause.path) {
                (cause.field, help) = (field, password_keys::HELP);
            }
            let message = format!("the result is invalid in {}: {cause}", self.kind.target.name());
            match request.allow_invalid {
                true => place.warning(message),
                false => place.error(message).help(help),
            }
        });
        report.collect()
    }

    /// Says where each field of the old object is in the new one.
    pub fn tracer(&self) -> Tracer<'_> {
        let versions = [self.object.api_version, self.kind.target.api_version];
        let tracer = self.kind.conversion.tracer(versions, [&self.old, &self.bare]);
        tracer.expect("the object has been converted between these versions")
    }
}

/// Removes the annotations that carry data, and the maps that were there only for them.
pub(super) fn without_carried(mut object: Value) -> Value {
    let Some(Value::Object(metadata)) = object.get_mut("metadata") else { return object };
    let Some(Value::Object(annotations)) = metadata.get_mut("annotations") else { return object };
    let count = annotations.len();
    annotations.retain(|key, _| !is_carried_key(key));
    if count > 0 && annotations.is_empty() {
        metadata.remove("annotations");
    }
    object
}
