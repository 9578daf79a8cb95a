//! The versions of one kind, and the way from one to another.

use super::super::wire::{self, Wire};
use super::super::{Value, resource, validate};
use super::place::{Node, Place, Step, visit};
use super::{ConversionError, Problem, pack, unpack};

/// The conversions of one kind.
pub struct Kind {
    /// The generated versions. Everything else refers to them by index.
    pub versions: &'static [Version],
    /// These join the versions into a tree.
    pub links: &'static [Link],
}

/// One version of a kind.
pub struct Version {
    /// Its name and schema.
    pub table: &'static validate::Version,
    /// Where it differs from any other version.
    pub differences: Node,
}

impl Version {
    pub(super) fn name(&self) -> &'static str {
        self.table.api_version.rsplit('/').next().unwrap_or_default()
    }
}

/// Two versions that convert directly. In every pair, the first is of the first version.
pub struct Link {
    /// The versions.
    pub versions: [usize; 2],
    /// The fields that must not be set on leaving each.
    pub undecided: [&'static [Undecided]; 2],
    /// The rules between them.
    pub rules: Option<&'static dyn Bridge>,
}

/// A field that needs a rule and has none.
pub struct Undecided {
    /// Where it is.
    pub path: &'static [Step],
    /// Why it needs one, and the rule to add.
    pub message: &'static str,
}

/// The rules of a link. Only a crate that has some compiles what applies them.
pub trait Bridge: Sync {
    /// Moves and changes the fields of an object.
    ///
    /// # Errors
    ///
    /// If one of the user's functions fails.
    fn cross(&self, object: &mut Value, crossing: Crossing) -> Result<(), ConversionError>;
}

/// A link in one direction.
#[derive(Clone, Copy)]
pub struct Crossing {
    pub(super) kind: &'static Kind,
    pub(super) link: &'static Link,
    /// The side of the link that the object leaves.
    pub(super) from: usize,
}

impl Kind {
    /// Converts an object, which may be partial, to `api_version`.
    ///
    /// # Errors
    ///
    /// For each of the reasons in [`Problem`].
    pub fn convert(
        &'static self,
        mut object: Value,
        api_version: &str,
    ) -> Result<Value, ConversionError> {
        let Some(from) = self.index_of(resource::type_of(&object).0) else {
            return Err(ConversionError::unknown_type(&object));
        };
        let Some(to) = self.index_of(api_version) else {
            return Err(ConversionError::unknown_target(&object, api_version));
        };
        if from != to {
            if let Err(error) = self.travel(&mut object, from, to) {
                return Err(error.about(&object, api_version));
            }
            object["apiVersion"] = api_version.into();
        }
        Ok(object)
    }

    /// Converts one generated root type to another of the same kind.
    ///
    /// # Errors
    ///
    /// As for [`Kind::convert`], or if the result lacks a field that `T` requires.
    pub fn convert_typed<T: Wire + k8s_openapi::Resource>(
        &'static self,
        object: &dyn Wire,
    ) -> Result<T, ConversionError> {
        let malformed = |message| ConversionError::new(Problem::Malformed, message);
        let object = wire::to_value(object).map_err(|error| malformed(error.to_string()))?;
        wire::deserialize(&self.convert(object, T::API_VERSION)?).map_err(|error| {
            malformed(format!("cannot convert {} to {}: {error}", T::KIND, T::API_VERSION))
        })
    }

    fn index_of(&self, api_version: &str) -> Option<usize> {
        self.versions.iter().position(|version| version.table.api_version == api_version)
    }

    fn travel(
        &'static self,
        object: &mut Value,
        from: usize,
        to: usize,
    ) -> Result<(), ConversionError> {
        unpack::unpack(object, self, from);
        let mut route = Vec::new();
        self.find_route(from, to, to, &mut route);
        for crossing in route {
            for field in crossing.link.undecided[crossing.from] {
                visit(object, field.path, &mut |value| match value {
                    Value::Null => Ok(()),
                    _ => Err(ConversionError::new(Problem::Undecided, field.message.to_owned())),
                })?;
            }
            if let Some(rules) = crossing.link.rules {
                rules.cross(object, crossing)?;
            }
        }
        pack::pack(object, &Place::root(self, to), self.versions[to].name())
    }

    /// Adds the crossings from `start` to `end`, searching back from `end` but not through `after`.
    fn find_route(
        &'static self,
        start: usize,
        end: usize,
        after: usize,
        route: &mut Vec<Crossing>,
    ) -> bool {
        if start == end {
            return true;
        }
        for link in self.links {
            let from = usize::from(link.versions[0] == end);
            let before = link.versions[from];
            if link.versions[1 - from] == end
                && before != after
                && self.find_route(start, before, end, route)
            {
                route.push(Crossing { kind: self, link, from });
                return true;
            }
        }
        false
    }
}
