//! A mutator leaves each item with the carried data that it had.
//!
//! The server may convert a mutator's result before any other webhook sees it, so the guard cannot
//! check this. The rule is stricter than for a client: a mutator that turns the key `A` into `a`
//! has not meant to make a new item, and the client would never learn that the data had gone.

use serde_json::Value;

use super::status::difference;
use super::{Endpoint, STATUS, carries_data, with_field_of, without_field};
use crate::Location;
use crate::convert::follow::{Editor, follow};
use crate::convert::pack::pack;
use crate::convert::place::ConversionSite;
use crate::convert::unpack::unpack;
use crate::convert::{ConversionError, Kind, Problem, annotations, undo};

impl Kind<'_> {
    /// Checks what a mutator has made of an object. `old` is the stored object, in the same version.
    ///
    /// # Errors
    ///
    /// [`Problem::Ambiguous`] if an item that may still be there would lose its data, or get another's.
    pub fn check_mutation(
        &self,
        [before, after]: [&Value; 2],
        old: Option<&Value>,
        endpoint: Endpoint,
    ) -> Result<(), ConversionError> {
        let root = ConversionSite::root(self, self.version_of(before)?);
        // The server discards any change to a part that the endpoint does not write.
        let after = match endpoint {
            Endpoint::Status => with_field_of(before, after, STATUS),
            Endpoint::Main if root.has_status() => with_field_of(after, before, STATUS),
            Endpoint::Main => after.clone(),
        };
        // At `/status` the server keeps the stored annotations, which the client need not have sent.
        let stored = old.filter(|_| endpoint == Endpoint::Status);
        for carrier in [before].into_iter().chain(stored).filter(|it| carries_data(it)) {
            let states = [before, &after].map(|it| with_field_of(it, carrier, "metadata"));
            check_data_follows(states, &root)?;
        }
        Ok(())
    }
}

/// Checks an edit to an object whose annotations stay as they are.
fn check_data_follows(
    [mut before, mut after]: [Value; 2],
    root: &ConversionSite<'_>,
) -> Result<(), ConversionError> {
    let refusal = |message| Err(ConversionError::new(Problem::Ambiguous, message));
    let advice = "Write the hook for a version that has those fields";
    // A value that does not fit is for validation to refuse, and is no carried data.
    pack(&mut before, root);
    pack(&mut after, root);
    annotations::load(&mut before, root);
    let carried = pack(&mut before, root);
    let carried = follow(carried, [&before, &after], "", root, Editor::Mutator);
    if let Some(list) = carried.lists_in_doubt().values().next() {
        return refusal(format!(
            "it changed what identifies an item of `{}`, which holds fields that {} does not show. \
             {advice}",
            list.path,
            root.version(),
        ));
    }

    // The annotations know less of an item than `follow` does, and may hold stale data.
    let mut expected = after.clone();
    unpack(&mut expected, carried, root);
    annotations::load(&mut after, root);
    let [read, expected] = [after, expected].map(|mut whole| {
        undo::remove_where(&mut whole, |key| undo::is_bookkeeping(key) || undo::is_in_doubt(key));
        without_field(&whole, "metadata")
    });
    match difference(Some(&read), Some(&expected), |a, b| a != b, &Location::Root) {
        Some(path) => refusal(format!(
            "its edit would give `{path}`, which {} does not show, a stale value or none. {advice}",
            root.version(),
        )),
        None => Ok(()),
    }
}
