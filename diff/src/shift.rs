//! What is known of the objects that an older schema let in, once a newer one reads them.
//!
//! The server prunes what a schema does not name. So no such object has a field that is new,
//! unless the field has a default, and then every one of them has it.

use crdsmith_compiler::arena::Arena;
use crdsmith_compiler::compile::Compiler;
use crdsmith_compiler::{Diagnostics, Release, schema};
use crdsmith_engine::path::Step;
use crdsmith_engine::retention::Retention;
use crdsmith_engine::schema::{Schema, Type};
use crdsmith_engine::validate::fill_defaults;
use serde_json::Value;

/// One place in an object, as each schema has it. The value there is not null.
#[derive(Clone, Copy)]
pub(super) struct Shift<'a> {
    pub old: &'a Schema<'a>,
    pub new: &'a Schema<'a>,
}

/// What the objects hold under one key.
pub(super) enum KeyContents<'a> {
    /// Nothing: the field is new.
    Never,
    /// This value, of this schema: the field is new, and has a default.
    Default(Value, &'a Schema<'a>),
    Always(Shift<'a>),
    Sometimes(Shift<'a>),
    Unknown,
}

impl<'a> Shift<'a> {
    /// Compiles an older and a newer schema, which may be those of whole objects.
    pub fn compile(
        [old, new]: [&'a schema::Schema; 2],
        is_root: bool,
        release: Release,
        arena: &'a Arena,
    ) -> Self {
        let mut warnings = Diagnostics::default();
        let mut compiler = Compiler::new(arena, release, &mut warnings);
        let compile = if is_root { Compiler::root } else { Compiler::schema };
        Self { old: compile(&mut compiler, old), new: compile(&mut compiler, new) }
    }

    /// The same place, read by the older schema alone.
    pub fn as_stored(self) -> Self {
        Self { new: self.old, ..self }
    }

    /// The place that a path leads to, if both schemas name it and give it one type.
    pub fn at(self, path: &[Step<'_>]) -> Option<Self> {
        path.iter().try_fold(self, |shift, step| match step {
            Step::Key(key) => Self::of(shift.old.property(key)?, shift.new.property(key)?),
            Step::Each => shift.item().or(shift.value()),
        })
    }

    fn of(old: &'a Schema<'a>, new: &'a Schema<'a>) -> Option<Self> {
        (old.ty == new.ty && !old.nullable && !new.nullable).then_some(Self { old, new })
    }

    pub fn field(self, key: &str) -> KeyContents<'a> {
        let Some(new) = self.new.property(key).filter(|_| self.old.ty == Type::Object) else {
            return KeyContents::Unknown;
        };
        // With the subresource, a create loses its status, even one that came from a default.
        if self.old.is_root && key == "status" && new.default.is_some() {
            return KeyContents::Unknown;
        }
        match (Retention::Declared(self.old).field(key), new.default) {
            (Retention::Dropped, None) => KeyContents::Never,
            (Retention::Dropped, Some(default)) => {
                let mut value = default.to_value();
                fill_defaults(new, &mut value);
                KeyContents::Default(value, new)
            }
            (Retention::Declared(old), default) => match Self::of(old, new) {
                Some(shift) if self.old.required.contains(&key) => KeyContents::Always(shift),
                Some(shift) if old.default.is_some() && default.is_some() => {
                    KeyContents::Always(shift)
                }
                Some(shift) if default.is_none() => KeyContents::Sometimes(shift),
                _ => KeyContents::Unknown,
            },
            _ => KeyContents::Unknown,
        }
    }

    /// Each item of a list.
    pub fn item(self) -> Option<Self> {
        // The items of a list that preserves unknown fields do so too, without saying it.
        Self::of(self.old.items.filter(|_| !self.old.preserve_unknown)?, self.new.items?)
    }

    /// Each value of a map.
    pub fn value(self) -> Option<Self> {
        Self::of(self.old.values()?, self.new.values()?)
    }
}
