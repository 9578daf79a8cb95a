//! Finds the unknown fields that the server would drop.

use std::fmt::Display;

use super::{View, Writer, write::Sink};

/// The path of the first unknown field outside the structs that preserve them.
pub(crate) fn first_pruned(value: View<'_>) -> Option<String> {
    let mut search = PrunedFieldFinder(None);
    search.entry("", &value);
    let path = search.0?;
    Some(path.trim_start_matches('.').to_owned())
}

/// Is offered each entry as if it were being written. Once it has found a field, it builds the
/// path from the inside out: each level puts its own key in front as the search unwinds.
struct PrunedFieldFinder(Option<String>);

impl Sink for PrunedFieldFinder {
    fn entry(&mut self, key: &str, value: &View<'_>) {
        if self.0.is_some() {
            return;
        }
        match *value {
            View::List(list) => {
                for index in 0..list.count() {
                    self.entry(&format!("{key}[{index}]"), &list.item(index));
                }
                return;
            }
            View::Map(map) => map.write(&mut Writer::new(self)),
            View::Struct(fields) => match fields.unknown_fields().keys().next() {
                Some(unknown) if !fields.layout().open => self.0 = Some(format!(".{unknown}")),
                _ => fields.write(&mut Writer::new(self)),
            },
            _ => {}
        }
        if let Some(path) = &mut self.0 {
            *path = format!(".{key}{path}");
        }
    }

    fn fail(&mut self, _: &dyn Display) {}
}
