//! `x-kubernetes-embedded-resource`: `Validate` in apiextensions-apiserver's `schema/objectmeta`.

use serde_json::Value;

use crate::schema::Schema;
use crate::validate::metadata::Checker;
use crate::validate::names::{self, DNS_1035_LABEL};
use crate::validate::walk::{Site, Validator};
use crate::validate::{Cause, Reason, Subject};
use crate::{Location, Release, go};

/// Checks an object that needs an `apiVersion` and a `kind`, and may have metadata.
pub(super) fn check(site: &Site<'_>, walk: &mut Validator) {
    let Value::Object(entries) = site.value else { return };
    let causes = &mut walk.lasting;
    for key in ["apiVersion", "kind"] {
        let (reason, shown, why) = match entries.get(key) {
            None if walk.release >= Release::V1_34 => {
                (Reason::Required, &Value::Null, String::new())
            }
            None => (Reason::Required, &Value::Null, "must not be empty".to_owned()),
            Some(value) => match type_fault(key, value) {
                Some(why) => (Reason::Invalid, value, why),
                None => continue,
            },
        };
        let field = Subject::bracketed(&Location::Property(site.at, key));
        causes.push(Cause::new(reason, field, shown, &why));
    }
    let Some(metadata) = entries.get("metadata") else { return };
    let at = &Location::Property(site.at, "metadata");
    let mut checker = Checker { metadata, at, release: walk.release, causes };
    if checker.is_well_typed() {
        checker.path_segment_names();
        checker.field("namespace", names::check_namespace);
        checker.collections();
        check_records(&mut checker);
    }
}

/// Adds a cause for each resource within a value that the server cannot read, and so answers with
/// a 400 even where it would then drop the value: `Coerce` in the same package.
pub(in crate::validate) fn find_malformed(
    schema: &Schema<'_>,
    value: &Value,
    at: &Location<'_>,
    release: Release,
    causes: &mut Vec<Cause>,
) {
    if let (Value::Array(items), Some(schema)) = (value, schema.items) {
        for (index, item) in items.iter().enumerate() {
            find_malformed(schema, item, &Location::Index(at, index), release, causes);
        }
    }
    for (key, value) in value.as_object().into_iter().flatten() {
        let property = Location::Property(at, key);
        match key.as_str() {
            "apiVersion" | "kind" if schema.embedded && !value.is_string() => {
                let field = Subject::bracketed(&property);
                causes.push(Cause::new(Reason::Invalid, field, value, "must be a string"));
            }
            "metadata" if schema.embedded => {
                Checker { metadata: value, at: &property, release, causes }.is_well_typed();
            }
            _ if !value.is_object() && !value.is_array() => {}
            _ => match (schema.property(key), schema.values()) {
                (Some(schema), _) => find_malformed(schema, value, &property, release, causes),
                (None, Some(schema)) => {
                    find_malformed(schema, value, &Location::Key(at, key), release, causes);
                }
                (None, None) => {}
            },
        }
    }
}

/// What is wrong with an `apiVersion` or a `kind`.
fn type_fault(key: &str, value: &Value) -> Option<String> {
    match (key, value.as_str()) {
        (_, None) => Some("must be a string".to_owned()),
        (_, Some("")) => Some("must not be empty".to_owned()),
        ("kind", Some(kind)) => {
            let mut faults = Vec::new();
            DNS_1035_LABEL.check(&kind.to_lowercase(), "", &mut |why| faults.push(why.to_owned()));
            let start = "may have mixed case, but should otherwise match";
            (!faults.is_empty()).then(|| format!("{start}: {}", faults.join(",")))
        }
        (_, Some(text)) => (text.matches('/').count() > 1)
            .then(|| format!("unexpected GroupVersion string: {text}")),
    }
}

/// The fields that the server overwrites in a whole object's metadata, but takes as given here.
fn check_records(checker: &mut Checker<'_>) {
    let generation = &checker.metadata["generation"];
    if generation.as_f64().is_some_and(|generation| generation < 0.0) {
        let why = "must be greater than or equal to 0";
        checker.fail(Reason::Invalid, "generation", generation, why);
    }
    let Value::Array(managers) = &checker.metadata["managedFields"] else { return };
    let (release, list) = (checker.release, &Location::Property(checker.at, "managedFields"));
    for (index, entry) in managers.iter().enumerate() {
        let text = |key: &str| entry[key].as_str().unwrap_or_default();
        let mut fail = |reason, key: &str, why: &str| {
            let field = Subject::bracketed(&Location::Property(&Location::Index(list, index), key));
            checker.fail_at(reason, field, &text(key).into(), why);
        };
        match text("operation") {
            "Apply" | "Update" => {}
            _ if release < Release::V1_37 => {
                fail(Reason::Invalid, "operation", "must be `Apply` or `Update`")
            }
            "" => fail(Reason::Required, "operation", "must not be empty"),
            _ => fail(Reason::NotSupported, "operation", r#"supported values: "Apply", "Update""#),
        }
        if !matches!(text("fieldsType"), "" | "FieldsV1") {
            fail(Reason::Invalid, "fieldsType", "must be `FieldsV1`");
        }
        for (key, most) in [("manager", 128), ("subresource", 256)] {
            if text(key).len() > most {
                fail(Reason::TooLong, key, &format!("may not be more than {most} bytes"));
            }
        }
        for (at, c) in text("manager").char_indices().filter(|(_, c)| !go::is_printable(*c)) {
            let why = format!("invalid character U+{:04X} (at position {at})", c as u32);
            fail(Reason::Invalid, "manager", &why);
        }
    }
}
