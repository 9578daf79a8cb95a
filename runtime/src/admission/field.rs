//! The field of a cause: its name, and what the client's own version calls it.
//!
//! A hook for `v1` also judges writes in `v1alpha1`, whose author has never heard of
//! `spec.storage.size`. So the field is traced through the conversion rules, to `spec.storageGB`.

use crdsmith_engine::convert::Kind;
use crdsmith_engine::managed::Structure;
use crdsmith_engine::schema::Schema;
use crdsmith_engine::validate::Subject;
use crdsmith_engine::{Pointer, Segment};
use crdsmith_engine::{type_of, validate::Version};

use crate::{Cause, Reason, Value};

/// A place in one object. It need not hold anything.
pub(super) struct FaultPath(pub Vec<Segment>);

impl FaultPath {
    /// Words a cause here as the server would.
    pub fn cause(
        &self,
        table: Option<&Version<'_>>,
        object: &Value,
        reason: Reason,
        detail: &str,
    ) -> Cause {
        // As for a CEL rule, a value that may be very large is shown by its type.
        let shown = match self.0.iter().try_fold(object, |parent, step| step.get(parent)) {
            Some(Value::Object(_)) => "object".into(),
            Some(Value::Array(_)) => "array".into(),
            scalar => scalar.cloned().unwrap_or_default(),
        };
        let subject = Subject { path: Pointer(self.0.clone()), field: self.name(table) };
        Cause::new(reason, subject, &shown, detail)
    }

    /// As Go's `field.Path` prints it: `spec.users[0].limits[cpu]`.
    fn name(&self, table: Option<&Version<'_>>) -> String {
        let (mut name, mut structure) =
            (String::new(), Structure(table.map_or(&Schema::ANY, |it| it.schema)));
        for step in &self.0 {
            name += &match step {
                Segment::Index(index) => format!("[{index}]"),
                Segment::Key(key) if name.is_empty() => key.clone(),
                // Without a schema, only its spelling tells a map's key from a field.
                Segment::Key(key) if table.is_none() && key.chars().all(char::is_alphanumeric) => {
                    format!(".{key}")
                }
                Segment::Key(key) if structure.is_entry(key) => format!("[{key}]"),
                Segment::Key(key) => format!(".{key}"),
            };
            structure = structure_after(structure, step);
        }
        name
    }
}

fn structure_after<'s>(structure: Structure<'s>, step: &Segment) -> Structure<'s> {
    match step {
        Segment::Key(key) => structure.field(key),
        Segment::Index(_) => structure.item(),
    }
}

/// An object in the version that the client used, when that is not the hook's.
pub(super) struct AsSent<'a> {
    kind: &'static Kind<'static>,
    judged: &'a Value,
    table: &'static Version<'static>,
    sent: Value,
}

impl<'a> AsSent<'a> {
    pub fn new(kind: &'static Kind<'static>, judged: &'a Value, api_version: &str) -> Option<Self> {
        let table = kind.table(api_version)?;
        Some(Self { kind, judged, table, sent: kind.convert(judged.clone(), api_version).ok()? })
    }

    /// The cause at the client's name for a field, if it has exactly one such name.
    pub fn cause(&self, field: &FaultPath, reason: Reason, detail: &str) -> Option<Cause> {
        Some(self.counterpart(field)?.cause(Some(self.table), &self.sent, reason, detail))
    }

    fn counterpart(&self, FaultPath(steps): &FaultPath) -> Option<FaultPath> {
        let (objects, field) = ([self.judged, &self.sent], Pointer(steps.clone()));
        let tracer = self.kind.tracer(objects.map(|it| type_of(it).0), objects)?;
        let place = match &tracer.counterparts(&field)[..] {
            [place] if place.last_key().is_some() => place.clone(),
            // A value that becomes the only item of a list is known by that list.
            [item] => {
                tracer.wrapper(&field, std::slice::from_ref(item)).unwrap_or_else(|| item.clone())
            }
            places => tracer.wrapper(&field, places)?,
        };
        Some(FaultPath(place.0))
    }
}
