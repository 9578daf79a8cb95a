//! Compares two schemas field by field: what exists, its type, and whether it is required.

use std::{borrow::Cow, collections::BTreeSet, sync::LazyLock};

pub use crdsmith_compiler::schema::{Additional, Schema, Type};
use crdsmith_engine::path::{self, Step};
use serde_json::Value;

use super::findings::{DifferenceLog, KeywordValues};
use super::report::{Breaks, Category};
use super::{constraints, defaults};

/// What the server keeps, unchecked, below `x-kubernetes-preserve-unknown-fields`.
static ANYTHING: LazyLock<Schema> =
    LazyLock::new(|| Schema { preserve_unknown: true, nullable: true, ..Schema::default() });

/// What is said of a field that is no longer nullable, where the server does no more than drop a null.
pub(super) const DROPPED_NULL: &str =
    "no longer nullable; the server drops a null, but refuses an apply of one";

/// Compares the schemas of two whole objects.
pub(super) fn compare(old: &Schema, new: &Schema, findings: &mut DifferenceLog) {
    FieldWalk { findings, path: Vec::new() }.schema(old, new);
    findings.path = None;
}

struct FieldWalk<'a> {
    findings: &'a mut DifferenceLog,
    path: Vec<Step<'a>>,
}

impl FieldWalk<'_> {
    fn here(&mut self) -> &mut DifferenceLog {
        self.findings.path = Some(path::text(&self.path));
        self.findings
    }

    fn below(&mut self, step: Step<'_>, compare: impl FnOnce(&mut FieldWalk<'_>)) {
        compare(&mut FieldWalk {
            findings: self.findings,
            path: [&self.path[..], &[step]].concat(),
        });
    }

    fn schema(&mut self, old: &Schema, new: &Schema) {
        let (was, is, drops_null) = (old.ty, new.ty, std::mem::take(&mut self.findings.drops_null));
        if was != is && !self.path.is_empty() {
            let is_wider = is.includes(was);
            let breaks = if is_wider { Breaks::CLIENTS } else { Breaks::BOTH };
            let message = format!("was {}, now {}", type_name(old), type_name(new));
            let pair = KeywordValues::new("type", type_name(old), type_name(new));
            self.here().explain(Category::Retyped, breaks, pair, message);
            if !is_wider {
                return;
            }
        }
        self.findings.drops_null = drops_null;
        constraints::compare(old, new, self.here());
        self.findings.drops_null = false;

        let keys: BTreeSet<_> = [old, new]
            .into_iter()
            .flat_map(|schema| schema.properties.keys().chain(&schema.required))
            .collect();
        for key in keys {
            let is_resource =
                self.path.is_empty() || old.embedded_resource && new.embedded_resource;
            self.below(Step::Key(key), |walk| {
                match [old, new].map(|it| is_resource.then(|| envelope_field(it, key)).flatten()) {
                    [Some(old), Some(new)] => walk.schema(&old, &new),
                    _ => walk.property(key, old, new),
                }
            });
        }
        self.elements(old, new);
    }

    fn property(&mut self, key: &str, old_parent: &Schema, new_parent: &Schema) {
        let [was_required, is_required] =
            [old_parent, new_parent].map(|it| it.required.contains(key));
        let (old, new) = (old_parent.properties.get(key), new_parent.properties.get(key));
        let has_default = new.is_some_and(|new| new.default.is_some());
        match (old, new) {
            (Some(old), Some(new)) => {
                // Without its null, an object may lack a field that it needs.
                let Schema { min_properties, all_of, any_of, one_of, not, .. } = new_parent;
                let counts_fields = min_properties.is_some()
                    || not.is_some()
                    || [all_of, any_of, one_of].iter().any(|it| !it.is_empty());
                self.findings.drops_null = !is_required && !has_default && !counts_fields;
                self.schema(old, new);
            }
            (None, Some(new)) => {
                let pair = KeywordValues::new("properties", Value::Null, type_name(new));
                let mut message = format!("new {}", type_name(new));
                if let Some(default) = &new.default {
                    message += &format!(", default {default}");
                }
                let held = unnamed(old_parent);
                let may_clash = held.is_some_and(|held| harms_objects(held, new, self.findings));
                if may_clash {
                    message += "; objects may already hold something else here";
                }
                let is_refused = defaults::is_refused(new, self.findings.release);
                if is_refused {
                    message += "; the field refuses its own default";
                }
                let breaks = Breaks::BOTH.only_if(may_clash || is_refused);
                self.here().explain(Category::Added, breaks, pair, message);
            }
            (Some(old), None) => {
                let pair = KeywordValues::new("properties", type_name(old), Value::Null);
                let (breaks, outcome) = match unnamed(new_parent) {
                    None if self.findings.has_webhook => {
                        (Breaks::BOTH, "the conversion webhook has to keep its values")
                    }
                    None => (Breaks::BOTH, "the server drops its values"),
                    Some(_) if matches!(new_parent.additional, Additional::Allowed(false)) => {
                        (Breaks::BOTH, "the server refuses its values")
                    }
                    Some(_)
                        if matches!(new_parent.additional, Additional::Allowed(true))
                            && holds_objects(old) =>
                    {
                        (Breaks::BOTH, "the server keeps its values, but empties their objects")
                    }
                    Some(held) if harms_objects(old, held, self.findings) => {
                        (Breaks::BOTH, "its values may not suit the map")
                    }
                    Some(_) => (Breaks::CLIENTS, "its values are kept, but may be anything"),
                };
                let message = format!("{} is gone; {outcome}", type_name(old));
                self.here().explain(Category::Removed, breaks, pair, message);
                return;
            }
            (None, None) => {}
        }
        let Some(pair) = KeywordValues::changed("required", was_required, is_required) else {
            return;
        };
        let (change, breaks, message) = match (is_required, has_default) {
            (true, false) => (Category::Required, Breaks::BOTH, "now required"),
            (true, true) => (Category::Required, Breaks::NOTHING, "now required, with a default"),
            (false, false) => (Category::Optional, Breaks::CLIENTS, "readers may find it missing"),
            (false, true) => (Category::Optional, Breaks::NOTHING, "now optional, with a default"),
        };
        self.here().explain(change, breaks, pair, message);
    }

    /// The items of a list, and the values under keys that `properties` does not name.
    fn elements(&mut self, old: &Schema, new: &Schema) {
        if old.ty == Type::Array {
            let [old, new] = [old, new].map(item);
            return self.below(Step::Each, |walk| walk.schema(&old, &new));
        }
        let is_map = old.values().is_some() || new.values().is_some();
        let keyword =
            if is_map { "additionalProperties" } else { "x-kubernetes-preserve-unknown-fields" };
        match (unnamed(old), unnamed(new)) {
            (Some(old), Some(new)) if is_map => {
                self.below(Step::Each, |walk| walk.schema(old, new));
            }
            (Some(_), None) => {
                let message = "the server now drops keys that the schema does not name";
                let pair = KeywordValues::new(keyword, true, false);
                self.here().explain(Category::Tightened, Breaks::BOTH, pair, message);
            }
            (None, Some(_)) if old.ty == new.ty => {
                let message = "the server now keeps keys that the schema does not name";
                let pair = KeywordValues::new(keyword, false, true);
                self.here().explain(Category::Loosened, Breaks::NOTHING, pair, message);
            }
            _ => {}
        }
    }
}

/// The schema of a list's items, which preserve unknown fields if the list does.
fn item(list: &Schema) -> Cow<'_, Schema> {
    match list.items.as_deref() {
        Some(item) if list.preserve_unknown && !item.ty.is_scalar() => {
            Cow::Owned(Schema { preserve_unknown: true, ..item.clone() })
        }
        item => Cow::Borrowed(item.unwrap_or(&ANYTHING)),
    }
}

/// The schema of the keys that `properties` does not name, if the server keeps them.
fn unnamed(schema: &Schema) -> Option<&Schema> {
    schema.values().or_else(|| schema.keeps_unknown().then_some(&*ANYTHING))
}

/// A field that every resource has, whether or not its schema names it or its contents.
fn envelope_field(resource: &Schema, key: &str) -> Option<Schema> {
    let of = |ty| Schema { ty, ..Schema::default() };
    let stated = |ty| Schema { ty, ..resource.properties.get(key).cloned().unwrap_or_default() };
    match key {
        "apiVersion" | "kind" => Some(stated(Type::String)),
        "metadata" => {
            let mut metadata = Schema { preserve_unknown: true, ..stated(Type::Object) };
            for name in ["name", "generateName"] {
                metadata.properties.entry(name.to_owned()).or_insert_with(|| of(Type::String));
            }
            Some(metadata)
        }
        _ => None,
    }
}

fn holds_objects(schema: &Schema) -> bool {
    schema.items.as_deref().map_or(!schema.ty.is_scalar(), holds_objects)
}

fn harms_objects(old: &Schema, new: &Schema, outer: &DifferenceLog) -> bool {
    let (release, proof_steps) = (outer.release, outer.proof_steps.clone());
    let mut findings = DifferenceLog { release, proof_steps, ..DifferenceLog::default() };
    FieldWalk { findings: &mut findings, path: vec![Step::Each] }.schema(old, new);
    findings.differences.iter().any(|difference| difference.breaks.objects)
}

pub(super) fn type_name(schema: &Schema) -> String {
    match (schema.ty, schema.element()) {
        (Type::Array, Some(item)) => format!("list of {}", type_name(item)),
        (Type::Object, Some(value)) => format!("map of {}", type_name(value)),
        (Type::Any, _) => "any value".to_owned(),
        (Type::IntOrString, _) => "int-or-string".to_owned(),
        (ty, _) => ty.keyword().to_owned(),
    }
}
