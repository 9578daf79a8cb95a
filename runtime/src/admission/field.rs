//! The field of a cause: its name, and what the client's own version calls it.
//!
//! A hook for `v1` also judges writes in `v1alpha1`, whose author has never heard of
//! `spec.storage.size`. Rules can rename, move and retype a field, so rather than follow them we
//! try them out:
//!
//! ```text
//! {spec: {storage: {size: 900Gi}}}   converts to   {spec: {storageGB: 900}}
//! {spec: {storage: {}}}              converts to   {spec: {}}
//! ```
//!
//! The results differ in one place, so that is the field: `spec.storageGB`. A field that is absent is
//! given a stand-in for the first of them.

use crdsmith_engine::convert::Kind;
use crdsmith_engine::managed::Structure;
use crdsmith_engine::validate::Subject;
use crdsmith_engine::{Pointer, Segment};
use crdsmith_engine::{schema::Type, type_of, validate::Version};

use crate::{Cause, Object, Reason, Value};

/// A place in one object. It need not hold anything.
pub(super) struct Field(pub Vec<Segment>);

impl Field {
    /// Words a cause here as the server would.
    pub fn cause(
        &self,
        table: &Version<'_>,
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
    fn name(&self, table: &Version<'_>) -> String {
        let (mut name, mut structure) = (String::new(), Structure(table.schema));
        for step in &self.0 {
            name += &match step {
                Segment::Index(index) => format!("[{index}]"),
                Segment::Key(key) if name.is_empty() => key.clone(),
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
        Some(Self { kind, judged, table, sent: without_metadata(kind, judged.clone(), table)? })
    }

    /// The cause at the client's name for a field, if it has exactly one such name.
    pub fn cause(&self, field: &Field, reason: Reason, detail: &str) -> Option<Cause> {
        Some(self.counterpart(field)?.cause(self.table, &self.sent, reason, detail))
    }

    fn counterpart(&self, Field(steps): &Field) -> Option<Field> {
        // To take an item away would move the others. So its list is found, and the index is kept.
        let last_key = steps.iter().rposition(|step| matches!(step, Segment::Key(_)))?;
        let (parents, [Segment::Key(key), indices @ ..]) = steps.split_at(last_key) else {
            return None;
        };
        let mut lacking = self.judged.clone();
        let own = self.kind.table(type_of(self.judged).0)?;
        let (parent, structure) = make_parents(&mut lacking, parents, Structure(own.schema))?;
        let removed = parent.remove(key).unwrap_or_else(|| stand_in(structure.field(key)));
        let is_object = removed.is_object();
        let mut having = lacking.clone();
        make_parents(&mut having, parents, Structure(own.schema))?.0.insert(key.clone(), removed);

        let having = without_metadata(self.kind, having, self.table)?;
        let lacking = without_metadata(self.kind, lacking, self.table)?;
        let differences = json_patch::diff(&having, &lacking);
        let [difference] = &differences[..] else { return None };

        let (mut found, mut value) = (Vec::new(), &having);
        for token in difference.path().tokens() {
            let step = match value {
                Value::Array(_) => Segment::Index(token.decoded().parse().ok()?),
                _ => Segment::Key(token.decoded().into_owned()),
            };
            value = step.get(value)?;
            found.push(step);
        }
        // An object that held nothing else has gone with the field, as `storage` does with `size`.
        while let Value::Object(fields) = value
            && !is_object
            && fields.len() == 1
            && let Some((key, inner)) = fields.iter().next()
        {
            found.push(Segment::Key(key.clone()));
            value = inner;
        }
        if value.is_array() {
            found.extend_from_slice(indices);
        }
        Some(Field(found))
    }
}

/// The object at the end of these steps, and its structure. Objects that are absent are made.
fn make_parents<'v, 's>(
    mut value: &'v mut Value,
    steps: &[Segment],
    mut structure: Structure<'s>,
) -> Option<(&'v mut Object, Structure<'s>)> {
    for step in steps {
        structure = structure_after(structure, step);
        value = match step {
            Segment::Key(key) => value.as_object_mut()?.entry(key).or_insert(Object::new().into()),
            Segment::Index(index) => value.get_mut(index)?,
        };
    }
    Some((value.as_object_mut()?, structure))
}

/// A value for a field that has none, so that there is something for the rules to move.
fn stand_in(Structure(schema): Structure<'_>) -> Value {
    match schema.ty {
        Type::Object => Object::new().into(),
        Type::Array => Value::Array(Vec::new()),
        Type::Boolean => true.into(),
        Type::Integer | Type::Number => 1.into(),
        Type::String | Type::IntOrString | Type::Any => "1".into(),
    }
}

/// Converts an object. Its metadata is left out, since what a version lacks is carried there.
fn without_metadata(kind: &Kind<'_>, object: Value, table: &Version<'_>) -> Option<Value> {
    let mut converted = kind.convert(object, table.api_version).ok()?;
    converted.as_object_mut()?.remove("metadata");
    Some(converted)
}
