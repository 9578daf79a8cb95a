//! The rules between two versions. In every pair, the first is of the first version.

use super::super::validate::Literal;
use super::super::{Object, Value};
use super::annotation::note;
use super::place::{Step, visit};
use super::{Bridge, Change, ConversionError, Crossing, transfer};

/// All the rules of one link.
pub struct Rules {
    /// Those inside the most lists and maps come first.
    pub groups: &'static [Group],
    /// The values for fields that only one of the versions has.
    pub supplies: [&'static [Supply]; 2],
}

/// The rules that work within one object: the root, or each item of a list or value of a map.
pub struct Group {
    /// The path of that object.
    pub scopes: [&'static [Step]; 2],
    /// They apply all at once, so two fields can swap names.
    pub rules: &'static [Rule],
}

/// Takes fields from one version and puts fields in the other.
pub struct Rule {
    /// The keys that lead from the scope to each field. Only functions have several fields.
    pub fields: [&'static [&'static [&'static str]]; 2],
    /// How many lists or maps deep in the field are the values to change.
    pub each: usize,
    /// Without one, the value only moves.
    pub change: Option<Change>,
}

/// The value for a field that an object arrives without.
pub struct Supply {
    /// The path of the object that holds the field.
    pub parent: &'static [Step],
    /// The field's key.
    pub key: &'static str,
    /// The value.
    pub value: &'static Literal,
}

impl Crossing {
    /// The name of the version on one side.
    pub(super) fn name(self, side: usize) -> &'static str {
        self.kind.versions[self.link.versions[side]].name()
    }

    /// The side of the link that the object arrives at.
    pub(super) fn to(self) -> usize {
        1 - self.from
    }
}

impl Bridge for Rules {
    fn cross(&self, object: &mut Value, crossing: Crossing) -> Result<(), ConversionError> {
        let (from, to) = (crossing.name(crossing.from), crossing.name(crossing.to()));
        for supply in self.supplies[crossing.from].iter().rev() {
            objects_at(object, supply.parent, &mut |fields| {
                supply.withdraw(fields, from, to);
                Ok(())
            })?;
        }
        for group in self.groups {
            objects_at(object, group.scopes[crossing.from], &mut |fields| {
                transfer::transfer(fields, group, crossing)
            })?;
        }
        for supply in self.supplies[crossing.to()] {
            objects_at(object, supply.parent, &mut |fields| {
                supply.fill(fields, from, to);
                Ok(())
            })?;
        }
        Ok(())
    }
}

fn objects_at(
    object: &mut Value,
    path: &[Step],
    action: &mut dyn FnMut(&mut Object) -> Result<(), ConversionError>,
) -> Result<(), ConversionError> {
    visit(object, path, &mut |value| value.as_object_mut().map_or(Ok(()), &mut *action))
}

impl Supply {
    fn fill(&self, fields: &mut Object, from: &str, to: &str) {
        let was_unset = fields.remove(&note(to, "unset", self.key)).is_some();
        let value = self.value.to_value();
        match fields.get(self.key) {
            None if !was_unset => drop(fields.insert(self.key.to_owned(), value)),
            // It came from a third version, and must return there.
            Some(given) if *given == value => {
                fields.insert(note(from, "set", self.key), true.into());
            }
            _ => {}
        }
    }

    /// A value that the way back supplies again need not be carried.
    fn withdraw(&self, fields: &mut Object, from: &str, to: &str) {
        let was_set = fields.remove(&note(to, "set", self.key)).is_some();
        match fields.get(self.key) {
            None => drop(fields.insert(note(from, "unset", self.key), true.into())),
            Some(given) if !was_set && *given == self.value.to_value() => {
                fields.remove(self.key);
            }
            Some(_) => {}
        }
    }
}
