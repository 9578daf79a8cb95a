//! Sets a field that an object arrives without, and takes it away again on the way back.
//!
//! Say that v2 is supplied with `policy: Retain`. What the way back could not tell from the value
//! alone goes into an undo field:
//!
//! | The object starts as | If v1 lacks the field | If v1 has it too |
//! |---|---|---|
//! | v1 `{}` | v2 `{policy: Retain}` | The same, and `supplied` |
//! | v2 `{policy: Retain}` | v1 `{}` | v1 `{policy: Retain}` |
//! | v2 `{policy: Delete}` | v1 `{}`, and `policy` is carried | v1 `{policy: Delete}` |
//! | v2 `{}` | v1 `{}`, and `unset` | Likewise |
//!
//! So a value that someone wrote is never hidden from a version that has a place for it.

use serde_json::Value;

use super::canonical::canonical;
use super::moves::{Direction, Fields};
use super::rules::objects_at;
use super::undo::{Undo, is_undo};
use super::{ConversionError, Problem};
use crate::Object;
use crate::path::{self, Step};
use crate::schema::Literal;

/// The API server's limit on a request. A long source and a long list each fit in a small object,
/// while a copy of the one for each item of the other would take all the webhook's memory.
const MOST_COPIED_BYTES: usize = 3 << 20;

/// The value for a field that an object arrives without.
#[derive(Clone, Copy, Debug)]
pub struct Supply<'a> {
    /// The path of the object that holds the field.
    pub parent: &'a [Step<'a>],
    /// The field's key.
    pub key: &'a str,
    /// Where its value comes from.
    pub value: Supplied<'a>,
    /// Whether the other version has a place for the field too.
    pub is_shared: bool,
}

/// Where a supplied value comes from.
#[derive(Clone, Copy, Debug)]
pub enum Supplied<'a> {
    /// From the rule.
    Value(&'a Literal<'a>),
    /// From another field of the same version. Nothing is supplied while that is unset.
    Field {
        /// How many steps of [`Supply::parent`] lead to an object that holds both fields.
        depth: usize,
        /// The keys that lead from there to the source.
        keys: &'a [&'a str],
    },
}

impl Supply<'_> {
    /// Sets the field wherever its parent exists, unless it was absent when the object left.
    pub(super) fn fill(
        &self,
        object: &mut Value,
        direction: Direction<'_>,
    ) -> Result<(), ConversionError> {
        let mut copied = 0;
        let unset = Undo::Unset.key(direction.target(), self.key);
        let mark = self.mark().key(direction.source(), self.key);
        self.for_each_parent(object, |fields, value| {
            let was_unset = fields.take(&unset).is_some();
            let Some(value) = value else { return };
            let needs_mark = match fields.get(self.key) {
                None if was_unset => false,
                None if copied > MOST_COPIED_BYTES => false,
                None => {
                    if matches!(self.value, Supplied::Field { .. }) {
                        copied += canonical(value).len();
                    }
                    fields.put(self.key, value.clone());
                    self.is_shared
                }
                // It came from a third version, and must return there.
                Some(given) => !self.is_shared && given == value,
            };
            if needs_mark {
                fields.put(&mark, true.into());
            }
        });
        if copied <= MOST_COPIED_BYTES {
            return Ok(());
        }
        let field = path::text(&[self.parent, &[Step::Key(self.key)]].concat());
        let message = format!(
            "supplying `{field}` would take the object past the API server's limit of 3 MiB; \
             make the object smaller"
        );
        Err(ConversionError::new(Problem::TooLarge, message))
    }

    /// A value that the way back supplies again need not be carried.
    pub(super) fn withdraw(&self, object: &mut Value, direction: Direction<'_>) {
        let unset = Undo::Unset.key(direction.source(), self.key);
        let mark = self.mark().key(direction.target(), self.key);
        self.for_each_parent(object, |fields, value| {
            let is_marked = fields.take(&mark).is_some();
            let Some(value) = value else { return };
            match fields.get(self.key) {
                None => fields.put(&unset, true.into()),
                Some(given) if given == value && is_marked == self.is_shared => {
                    fields.take(self.key);
                }
                Some(_) => {}
            }
        });
    }

    /// What marks the exception: a shared field stays as a rule, and any other is withdrawn.
    fn mark(&self) -> Undo {
        if self.is_shared { Undo::Supplied } else { Undo::Set }
    }

    /// Visits each object that has a place for the field, with the value to supply there.
    fn for_each_parent(
        &self,
        object: &mut Value,
        mut visit: impl FnMut(&mut Object, Option<&Value>),
    ) {
        let depth = match self.value {
            Supplied::Value(_) => 0,
            Supplied::Field { depth, .. } => depth,
        };
        let (shared, below) = self.parent.split_at(depth);
        for holder in path::select(object, shared, is_undo) {
            let value = match self.value {
                Supplied::Value(literal) => Some(literal.to_value()),
                Supplied::Field { keys, .. } => {
                    let source = keys.iter().try_fold(&*holder, |value, key| value.get(key));
                    source.filter(|value| !value.is_null()).cloned()
                }
            };
            objects_at(holder, below).for_each(|fields| visit(fields, value.as_ref()));
        }
    }
}
