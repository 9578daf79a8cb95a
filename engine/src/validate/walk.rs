//! Holds a value against a schema: kube-openapi's `SchemaValidator`, with the server's ratcheting.

use std::fmt::Arguments;

use serde_json::Value;

use super::merged::Merged;
use super::{Cause, Reason, Sort, Subject, checks, passwords, ratchet};
use crate::schema::{Additional, Schema, Type};
use crate::{Location, Object, Release, entry, go};

/// A value with its schema and its location.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub schema: &'a Schema<'a>,
    pub value: &'a Value,
    pub at: &'a Location<'a>,
    /// The value's schema outside `allOf`, `anyOf`, `oneOf` and `not`. Within one of those, `schema`
    /// is a branch, which does not repeat that the value is a password.
    pub declared: &'a Schema<'a>,
}

impl<'a> Site<'a> {
    pub fn new(schema: &'a Schema<'a>, value: &'a Value, at: &'a Location<'a>) -> Self {
        Self { schema, value, at, declared: schema }
    }

    /// The site of an entry or an item of this value. `step` finds its schema in the parent's.
    #[inline(always)]
    fn below(
        &self,
        child: Self,
        step: impl FnOnce(&'a Schema<'a>) -> Option<&'a Schema<'a>>,
    ) -> Self {
        match std::ptr::eq(self.schema, self.declared) {
            true => child,
            false => Self { declared: step(self.declared).unwrap_or(child.schema), ..child },
        }
    }

    /// Whether a cause must not show the value.
    pub fn holds_password(&self) -> bool {
        self.declared.holds_password() || self.schema.holds_password()
    }

    /// The value as a cause may show it.
    pub fn shown(&self) -> &'a Value {
        if self.holds_password() { passwords::redacted() } else { self.value }
    }

    /// The number of items, if the value is a list.
    pub fn items(&self) -> Option<usize> {
        self.value.as_array().map(Vec::len)
    }

    /// The number of keys, if the value is an object.
    pub fn keys(&self) -> Option<usize> {
        self.value.as_object().map(Object::len)
    }
}

/// What a walk has found so far.
#[derive(Default)]
pub(super) struct Validator {
    /// The release whose words the causes have.
    pub release: Release,
    /// Counts failures without wording them.
    pub quiet: bool,
    pub failures: usize,
    /// The server's measure of how much of a schema applied. It chooses which failed branch of an
    /// `anyOf` or `oneOf` gets to explain itself.
    pub score: usize,
    /// From schema keywords. An update is forgiven those on a value that it leaves as it was.
    pub causes: Vec<Cause>,
    /// From list types. An update is forgiven them all if the old object has any.
    pub duplicates: Vec<Cause>,
    /// From embedded resources. These are never forgiven.
    pub lasting: Vec<Cause>,
}

impl Validator {
    pub fn new(release: Release, quiet: bool) -> Self {
        Self { release, quiet, ..Self::default() }
    }

    /// Walks a whole value, only to count what is wrong with it.
    pub fn quietly(site: &Site<'_>, release: Release) -> Self {
        let mut walk = Self::new(release, true);
        walk.visit(site, None);
        walk
    }

    /// Drops the causes from list types if the stored object `old` already has any.
    pub fn forgive_duplicates(&mut self, root: &Schema<'_>, old: &Value) {
        let stored = Site::new(root, old, &Location::Root);
        if !self.duplicates.is_empty()
            && !Self::quietly(&stored, self.release).duplicates.is_empty()
        {
            self.duplicates.clear();
        }
    }

    /// Every cause, once nothing is left to forgive.
    pub fn into_causes(self) -> impl Iterator<Item = Cause> {
        self.causes.into_iter().chain(self.lasting).chain(self.duplicates)
    }

    /// Notes a failure of a schema keyword.
    pub fn fail(&mut self, reason: Reason, at: &Location<'_>, shown: &Value, why: Arguments<'_>) {
        self.note(Sort::Other, reason, &|| at.into(), shown, why);
    }

    /// The same for one that the server gives no field. `why` has to name the value at `at`.
    pub fn fail_unnamed(&mut self, at: &Location<'_>, why: Arguments<'_>) {
        self.note(Sort::Other, Reason::Invalid, &|| Subject::unnamed(at), &"".into(), why);
    }

    /// Counts a failure. Only a walk that is not quiet pays to spell out its subject and its message.
    pub fn note(
        &mut self,
        sort: Sort,
        reason: Reason,
        subject: &dyn Fn() -> Subject,
        shown: &Value,
        why: Arguments<'_>,
    ) {
        self.failures += 1;
        if !self.quiet {
            let why = std::fmt::format(why);
            let cause = Cause::worded(self.release, reason, subject(), shown, &why);
            self.causes.push(cause.of_sort(sort));
        }
    }

    /// Notes a failure that the server words as `<path> in body should …`.
    pub fn should(&mut self, at: &Location<'_>, shown: &Value, what: Arguments<'_>) {
        self.fail(Reason::Invalid, at, shown, format_args!("{at} in body should {what}"));
    }

    /// As [`Validator::visit`], for the value at which a walk starts. That is never forgiven as a whole:
    /// on the server an object never equals its old self, as no schema describes its metadata.
    pub fn visit_root(
        &mut self,
        schema: &Schema<'_>,
        root: Merged<'_>,
        at: &Location<'_>,
        old: Option<&Value>,
    ) {
        let site = &Site::new(schema, root.rest, at);
        if !root.rest.is_object() {
            return self.visit(site, None);
        }
        self.check_type(site);
        checks::run(site, self);
        root.entries().for_each(|(key, value)| self.visit_entry(site, key, value, old));
        self.check_required(site, |key| root.get(key).is_some());
    }

    /// `old` is the value that the server pairs with this one.
    pub fn visit(&mut self, site: &Site<'_>, old: Option<&Value>) {
        let Site { schema, value, at, .. } = *site;
        let (failures, causes) = (self.failures, self.causes.len());
        self.check_type(site);
        checks::run(site, self);
        // One point for each of the server's validators that applies to a value of this type.
        self.score += match value {
            Value::Null => 0,
            Value::Bool(_) => 4,
            Value::String(_) | Value::Object(_) => 5,
            Value::Number(_) | Value::Array(_) => 6,
        };
        match (value, schema.items) {
            (Value::Object(entries), _) => {
                entries.iter().for_each(|(key, value)| self.visit_entry(site, key, value, old));
                self.check_required(site, |key| entry(entries, key).is_some());
            }
            (Value::Array(items), Some(item_schema)) => {
                let old_items = ratchet::OldItems::of(schema, old);
                for (index, value) in items.iter().enumerate() {
                    let at = &Location::Index(at, index);
                    let item = site.below(Site::new(item_schema, value, at), |list| list.items);
                    self.visit(&item, old_items.as_ref().and_then(|items| items.pair(value)));
                }
            }
            _ => {}
        }
        if let Some(old) = old
            && self.failures > failures
            && ratchet::is_unchanged(schema, value, old)
        {
            self.failures = failures;
            self.causes.truncate(causes);
        }
    }

    /// `site` is an object that has this entry, and `old` is that object's old self.
    #[inline(always)]
    fn visit_entry(&mut self, site: &Site<'_>, key: &str, value: &Value, old: Option<&Value>) {
        let is_top = matches!(site.at, Location::Root);
        let (schema, at) = match (site.schema.property(key), site.schema.additional) {
            (Some(schema), _) => (schema, Location::Property(site.at, key)),
            // The server puts a dot before a map's key even where nothing comes before that.
            (None, Additional::Schema(schema)) if is_top => {
                (schema, Location::Key(&Location::Property(&Location::Root, ""), key))
            }
            (None, Additional::Schema(schema)) => (schema, Location::Key(site.at, key)),
            (None, Additional::Forbidden) => {
                return self.fail(
                    Reason::Invalid,
                    site.at,
                    &key.into(),
                    format_args!("{}.{key} in body is a forbidden property", site.at),
                );
            }
            (None, Additional::Unset | Additional::Allowed) => return,
        };
        let old = old.filter(|_| !(is_top && matches!(key, "apiVersion" | "kind")));
        let entry = site.below(Site::new(schema, value, &at), |object| object.child(key));
        self.visit(&entry, old.and_then(|old| old.get(key)));
    }

    fn check_required(&mut self, site: &Site<'_>, is_present: impl Fn(&str) -> bool) {
        for key in site.schema.required.iter().filter(|key| !is_present(key)) {
            let at = Location::Property(site.at, key);
            self.fail(Reason::Required, &at, &Value::Null, format_args!(""));
        }
    }

    fn check_type(&mut self, site: &Site<'_>) {
        let Site { schema, value, .. } = *site;
        let (ty, failures) = (schema.ty, self.failures);
        let expected = ty.expected();
        match (value, schema.format) {
            (Value::Null, _) if schema.nullable || ty == Type::Any => {}
            (Value::Null, _) => self.wrong_type(site, expected, "null"),
            (_, None) if ty == Type::Any => return,
            _ if ty != Type::Any && ty.admits(value) => {}
            // The server takes a format to settle the type of any string or list.
            (Value::String(_) | Value::Array(_), Some(_))
                if !matches!(ty, Type::Integer | Type::Number | Type::IntOrString) => {}
            (Value::Number(number), Some((name, _))) => {
                self.wrong_type(site, name, if number.is_i64() { "int64" } else { "float64" });
            }
            (Value::Bool(_) | Value::Object(_), Some((name, _))) => {
                self.wrong_type(site, name, "");
            }
            _ => self.wrong_type(site, expected, Type::of(value).keyword()),
        }
        self.score += usize::from(self.failures == failures) + usize::from(!value.is_null());
        if let (Value::String(text), Some((name, format))) = (value, schema.format) {
            self.score += 1;
            if !format.accepts(text) {
                let shown = if site.holds_password() { passwords::REDACTED } else { text };
                self.wrong_type(site, name, shown);
            }
        }
    }

    pub fn wrong_type(&mut self, site: &Site<'_>, expected: &str, found: &str) {
        let Site { schema, value, at, .. } = *site;
        // A string of the wrong format gets the same words.
        let sort = match schema.ty.admits(value) {
            true => Sort::Other,
            false => Sort::WrongType {
                expected: schema.ty,
                found: (!value.is_null()).then(|| Type::of(value)),
            },
        };
        self.note(
            sort,
            Reason::TypeInvalid,
            &|| at.into(),
            &found.into(),
            format_args!("{at} in body must be of type {expected}: {}", go::quote(found)),
        );
    }
}

impl Schema<'_> {
    /// Whether a value, as it stands, passes every keyword of this node and those below it.
    /// Rules are not run, and nothing is pruned or defaulted first.
    pub fn accepts(&self, value: &Value) -> bool {
        let walk = Validator::quietly(&Site::new(self, value, &Location::Root), Release::default());
        walk.failures == 0 && walk.duplicates.is_empty() && walk.lasting.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::schema::Check;

    #[test]
    fn nested_branches_are_not_tried_twice_at_each_level() {
        fn nest(schema: &Schema<'_>, levels: usize) {
            if levels == 0 {
                return assert!(schema.accepts(&json!("a")) && !schema.accepts(&json!(1)));
            }
            nest(&Schema { checks: &[Check::AnyOf(&[schema])], ..Schema::ANY }, levels - 1);
        }
        nest(&Schema { ty: Type::String, ..Schema::ANY }, 100);
    }
}
