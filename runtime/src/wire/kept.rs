//! What was read and could not be put in its type, kept so that it can be written back.
//!
//! Say that `limits` is a map of integers, and that a stored object has `{cpu: 0.5, disk: 9}`:
//!
//! 1. The field reads as `{disk: 9}`. Its struct keeps, under `limits` and then `cpu`, that the
//!    input had `0.5` and that this read as nothing.
//! 2. When the struct is written, `cpu` is still absent, so the program has not changed it and
//!    `0.5` is put back. That holds whatever has become of `disk`.
//! 3. Had the program set `cpu`, or emptied the map, its value would be written instead.
//!
//! An index does not outlast an edit as a key does. So a list is kept whole, and any change to it
//! lets go of the items that did not fit.

use crate::Value;
use crate::misfit::{MisfitCause, RawMisfit};

/// The input at one place in a field. `None` is absent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Kept {
    /// They lead from the field through maps.
    pub keys: Vec<String>,
    /// What the input had.
    pub original: Option<Value>,
    /// What the typed value made of it.
    pub as_read: Option<Value>,
    /// Whether the innermost of those maps had other entries, which did fit.
    pub had_siblings: bool,
    /// What is wrong, by paths from this place. A value that was only respelt has nothing wrong.
    pub raw_misfits: Vec<RawMisfit>,
}

impl Kept {
    /// A field, an item or a map's value as a whole.
    pub fn new(
        original: Option<Value>,
        as_read: Option<Value>,
        problem: Option<MisfitCause>,
    ) -> Self {
        let raw_misfits =
            Vec::from_iter(problem.map(|problem| RawMisfit { path: Vec::new(), problem }));
        Self { keys: Vec::new(), original, as_read, had_siblings: false, raw_misfits }
    }

    /// Whether the program has left this place alone, given the JSON of the typed field.
    pub fn is_current(&self, field: Option<&Value>) -> bool {
        let Some((last, parents)) = self.keys.split_last() else {
            return field == self.as_read.as_ref();
        };
        let parent = field.and_then(|field| parents.iter().try_fold(field, Value::get));
        parent.and_then(Value::as_object).is_some_and(|map| {
            map.get(last) == self.as_read.as_ref() && !(self.had_siblings && map.is_empty())
        })
    }
}

/// Turns the JSON of a typed field into what was read, wherever the program has not changed it.
pub(super) fn restore(mut field: Option<Value>, kept: &[Kept]) -> Option<Value> {
    let current = Vec::from_iter(kept.iter().filter(|kept| kept.is_current(field.as_ref())));
    for Kept { keys, original, .. } in current {
        let Some((last, parents)) = keys.split_last() else {
            field.clone_from(original);
            continue;
        };
        let parent =
            field.as_mut().and_then(|field| parents.iter().try_fold(field, Value::get_mut));
        if let (Some(Value::Object(map)), Some(original)) = (parent, original) {
            map.insert(last.clone(), original.clone());
        }
    }
    field
}
