//! Finds the field that a path in the settings names.

use crdsmith_engine::ENVELOPE;
use crdsmith_engine::path::{self, Step};

use super::{Crd, Schema, Version};
use crate::{Diagnostic, Place};

/// A field of a schema.
pub struct Resolved<'a> {
    /// The whole way there, with every `[*]` spelt out.
    pub path: Vec<Step<'a>>,
    pub schema: &'a Schema,
}

impl Resolved<'_> {
    /// How many `[*]` the path ends with.
    pub fn trailing_each(&self) -> usize {
        self.path.iter().rev().take_while(|step| **step == Step::Each).count()
    }
}

impl Crd {
    /// Follows a path that was written at `place`. A `[*]` before a key may be left out, so
    /// `spec.ports.name` is `spec.ports[*].name`.
    pub fn resolve<'a>(
        &self,
        version: &'a Version,
        text: &str,
        place: &Place,
    ) -> Result<Resolved<'a>, Diagnostic> {
        let error = |message: String| place.clone().error(message);
        let steps = path::parse(text).ok_or_else(|| {
            error(format!("`{text}` is not a path"))
                .help("write it like `spec.containers[*].resources`")
        })?;
        let owner = format!("{} {}", self.kind, version.name);
        let (mut path, mut schema) = (Vec::new(), &version.schema);
        for step in steps {
            // The root is a struct even if its schema makes a map of it.
            let element = |schema: &'a Schema, path: &[Step<'_>]| {
                schema.element().filter(|_| !path.is_empty())
            };
            let Step::Key(key) = step else {
                schema = element(schema, &path).ok_or_else(|| {
                    let message = format!("`{text}` has a `[*]` where {owner} has no list or map");
                    error(message).help("remove it")
                })?;
                path.push(Step::Each);
                continue;
            };
            while let Some(inner) = element(schema, &path) {
                schema = inner;
                path.push(Step::Each);
            }
            if path.is_empty() && ENVELOPE.contains(&key) {
                let message = format!("the `{key}` of a resource cannot be changed");
                return Err(error(message).help("remove this setting"));
            }
            let (key, property) = schema.properties.get_key_value(key).ok_or_else(|| {
                let missing = path::text(&[&path[..], &[step]].concat());
                error(format!("{owner} has no field `{missing}`"))
                    .suggest(key, schema.properties.keys())
            })?;
            schema = property;
            path.push(Step::Key(key));
        }
        Ok(Resolved { path, schema })
    }
}
