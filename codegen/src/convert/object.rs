//! Converts one object, and reports all that does not simply arrive.
//!
//! In a cluster, what a version cannot hold is carried in annotations. A manifest cannot have those,
//! since the cluster refuses a write that adds them. So the object is taken back to its own version
//! twice, to learn what they hold in terms of what the person wrote:
//!
//! | Without the annotations | With them | The value |
//! |---|---|---|
//! | It returns | | has arrived |
//! | It is gone | It returns | would be carried, which is an error |
//! | It is gone | It is gone | is dropped by a rule |
//! | Another scalar returns | | has arrived as its nearest equal, as `10m` returns as `10m0s` |

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashSet;

use crdsmith_engine::convert::{ConversionError, Format};
use crdsmith_engine::validate::Unknown;
use serde_json::Value;

use super::Request;
use super::kinds::{Kind, Kinds};
use super::losses::{Loss, losses};
use crate::load::objects::{Object, Pointer, Segment};
use crate::validate::{advice, title};
use crate::{Diagnostic, Diagnostics, Place, Severity};

/// An object in both versions.
pub(super) struct Conversion<'a> {
    pub object: &'a Object<'a>,
    pub new: Value,
    old: Value,
    kind: Kind<'a>,
}

/// Returns nothing if the object stays as it is.
pub(super) fn convert<'a>(
    object: &'a Object<'a>,
    kinds: &Kinds<'a>,
    request: &Request,
    findings: &mut Diagnostics,
) -> Option<Conversion<'a>> {
    let kind = kinds.get(object.group(), object.kind)?;
    if object.api_version == kind.target.api_version {
        return None;
    }
    let mut found = Vec::new();
    let conversion = Conversion::new(object, kind, request, &mut found);
    let [namespace, name] = ["namespace", "name"].map(|key| object.text(&["metadata", key]));
    for mut finding in found {
        finding.place.kind = Some(title(object.kind, namespace, name));
        findings.push(finding);
    }
    conversion
}

impl<'a> Conversion<'a> {
    fn new(
        object: &'a Object<'a>,
        kind: Kind<'a>,
        request: &Request,
        found: &mut Vec<Diagnostic>,
    ) -> Option<Self> {
        let mut it = Self { object, kind, old: object.to_value(found), new: Value::Null };
        it.new = match it.convert(it.old.clone(), kind.target.api_version) {
            Ok(new) => new,
            Err(error) => {
                found.extend(it.obstacles(&error));
                return None;
            }
        };
        let bare = without_carried(it.new.clone());
        match it.losses(&bare, request) {
            Ok(losses) if losses.iter().any(|it| it.severity == Severity::Error) => {
                found.extend(losses);
            }
            Ok(losses) => {
                found.extend(losses);
                it.new = bare;
            }
            Err(error) => {
                let message = format!("cannot check that nothing is lost: {error}");
                found.push(object.place().error(message));
            }
        }
        // A patch is only a part, which no schema describes.
        if !object.is_patch {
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

    fn obstacles(&self, error: &ConversionError) -> Vec<Diagnostic> {
        let obstacles = self.kind.conversion.obstacles(&self.old, self.kind.target.api_version);
        if obstacles.is_empty() {
            return vec![self.object.place().error(error.to_string())];
        }
        let fields = self.object.fields();
        let report = |(path, why): (String, String)| {
            let help =
                "or else take the field out, and write it by hand once the rest is converted";
            let (message, rule) =
                why.split_once(". ").unwrap_or((&why, "convert this object in Rust,"));
            let error =
                fields.key_place(path.split("[*]").next().unwrap_or_default()).error(message);
            error.help(format!("{}\n{help}", rule.trim_end()))
        };
        obstacles.into_iter().map(report).collect()
    }

    /// What `bare`, the result with no carried data, lacks of the old object.
    fn losses(&self, bare: &Value, request: &Request) -> Result<Vec<Diagnostic>, ConversionError> {
        let (from, to) = (self.object.api_version, self.kind.target.name());
        let old = without_carried(self.old.clone());
        let back = self.convert(bare.clone(), from)?;
        let lost = losses(&old, &back);
        let was_carrying = old != self.old;
        if lost.is_empty() && !was_carrying {
            return Ok(Vec::new());
        }
        let whole = self.convert(self.new.clone(), from)?;
        let dropped =
            HashSet::<_>::from_iter(losses(&old, &whole).into_iter().map(|it| it.pointer));
        let carried = |place: Place, field: String| {
            let message = format!("{to} has no place for {field}");
            if request.drop_carried {
                return place.warning(message + ", so it is left out");
            }
            place.error(message + ", so it would be carried in an annotation").help(
                "a cluster refuses a manifest that has such annotations: \
                 add a rule or remove the field, or leave such fields out with `--drop-carried`",
            )
        };
        let fields = self.object.fields();
        let report = |Loss { pointer, instead }| {
            let place = fields.key_place(&pointer.to_string());
            match (instead, pointer.get(&old)) {
                (Some(instead), Some(was)) => {
                    place.warning(format!("{to} cannot tell {was} from {instead} in `{pointer}`"))
                }
                _ if dropped.contains(&pointer) => {
                    place.warning(format!("a rule drops `{pointer}`"))
                }
                _ => carried(place, format!("`{pointer}`")),
            }
        };
        let mut found = Vec::from_iter(lost.into_iter().map(report));

        // An object from a cluster may bring along the fields of a third version.
        let versions = self.kind.conversion.versions.iter().map(|version| version.table);
        for third in versions.filter(|it| was_carrying && it.api_version != from && it.name() != to)
        {
            let [with, plain, without] = [&self.old, &old, bare]
                .map(|it| self.convert(it.clone(), third.api_version).map(without_carried));
            let (with, plain, without) = (with?, plain?, without?);
            let brought = |it: &Loss<'_>| it.pointer.get(&with) != it.pointer.get(&plain);
            found.extend(losses(&with, &without).into_iter().filter(brought).map(|loss| {
                let field = format!("`{}` of {}", loss.pointer, third.name());
                carried(fields.key_place("metadata.annotations"), field)
            }));
        }
        Ok(found)
    }

    /// Why the server would refuse the result. Each is placed as near as the old text allows.
    fn refusals(&self, request: &Request) -> Vec<Diagnostic> {
        let verdict = self.kind.target.validate(Cow::Borrowed(&self.new), None, Unknown::Refuse);
        let fields = LazyCell::new(|| self.object.fields());
        let causes = verdict.err().into_iter().flat_map(|refusal| refusal.causes);
        let report = causes.map(|cause| {
            let place = fields.key_place(advice::path(&cause));
            let message = format!("the result is invalid in {}: {cause}", self.kind.target.name());
            match request.allow_invalid {
                true => place.warning(message),
                false => place.error(message).help("mend it, or pass `--allow-invalid`"),
            }
        });
        report.collect()
    }

    /// Where a value of the old object has gone. That is whatever the new one would lack without it.
    pub fn follow(&self, field: &Pointer) -> Option<Pointer> {
        let (parent, last) = field.split()?;
        let mut old = self.old.clone();
        match (parent.get_mut(&mut old)?, last) {
            (Value::Object(fields), Segment::Key(key)) => fields.remove(key)?,
            (Value::Array(items), Segment::Index(index)) if *index < items.len() => {
                items.remove(*index)
            }
            _ => return None,
        };
        let without = self.convert(old, self.kind.target.api_version).ok()?;
        let new = without_carried(self.new.clone());
        losses(&new, &without).into_iter().next().map(|loss| loss.pointer)
    }
}

/// Removes the annotations that carry data, and the maps that were there only for them.
fn without_carried(mut object: Value) -> Value {
    let Some(Value::Object(metadata)) = object.get_mut("metadata") else { return object };
    let Some(Value::Object(annotations)) = metadata.get_mut("annotations") else { return object };
    let count = annotations.len();
    annotations.retain(|key, _| Format::of(key).is_none());
    if count > 0 && annotations.is_empty() {
        metadata.remove("annotations");
    }
    object
}
