//! Reads who owns what out of a refused apply.

use kube::core::response::StatusCause;

/// A field that an apply would change, and that another manager owns.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldConflict {
    /// Its path as the server gives it, less the leading dot: `spec.ports[port=80].name`.
    pub field: String,
    /// The other manager.
    pub manager: String,
    /// The subresource through which that manager wrote, such as `status` or `scale`.
    pub subresource: Option<String>,
    /// Whether it wrote by an apply, and not by an update or another patch.
    pub is_from_apply: bool,
}

/// As in `spec.replicas is owned by "autoscaler"`.
impl std::fmt::Display for FieldConflict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} is owned by {:?}", self.field, self.manager)
    }
}

/// Says which fields made an apply fail, and whose they are.
///
/// ```
/// use crdsmith_runtime::prelude::*;
///
/// fn is_held_by_the_autoscaler(error: &kube::Error) -> bool {
///     error.field_conflicts().iter().any(|conflict| conflict.manager == "kube-controller-manager")
/// }
/// ```
pub trait FieldConflicts {
    /// One for each field and owner. There is none if the error is of another sort.
    fn field_conflicts(&self) -> Vec<FieldConflict>;
}

impl FieldConflicts for kube::Error {
    fn field_conflicts(&self) -> Vec<FieldConflict> {
        let Self::Api(status) = self else { return Vec::new() };
        let causes = status.details.iter().flat_map(|details| &details.causes);
        causes.filter(|cause| cause.reason == "FieldManagerConflict").map(conflict).collect()
    }
}

/// The owner is only in the message, which `printManager` in apimachinery's
/// `pkg/util/managedfields/internal` words as `"me" with subresource "status" using example.com/v1`.
fn conflict(cause: &StatusCause) -> FieldConflict {
    let owner = cause.message.trim_start_matches("conflict with ");
    let (manager, rest) = quoted(owner).unwrap_or((owner.to_owned(), ""));
    let subresource = rest.strip_prefix(" with subresource ").and_then(quoted);
    let rest = subresource.as_ref().map_or(rest, |(_, rest)| rest);
    FieldConflict {
        field: cause.field.strip_prefix('.').unwrap_or(&cause.field).to_owned(),
        manager,
        is_from_apply: !rest.starts_with(" using "),
        subresource: subresource.map(|(name, _)| name),
    }
}

/// The quoted text at the start, and what follows it. A manager's name is printable, and for such
/// text Go quotes as JSON does.
fn quoted(text: &str) -> Option<(String, &str)> {
    let mut strings = serde_json::Deserializer::from_str(text).into_iter();
    Some((strings.next()?.ok()?, &text[strings.byte_offset()..]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixture::read;

    #[test]
    fn a_managers_name_can_look_like_the_rest_of_the_message() {
        let message = r#"conflict with "a\" using \"b" with subresource "status""#;
        let found = conflict(&read(json!({"field": ".status.a", "message": message})));
        assert_eq!((&*found.field, &*found.manager), ("status.a", r#"a" using "b"#));
        assert_eq!((found.subresource.as_deref(), found.is_from_apply), (Some("status"), true));
        assert!(
            !conflict(&read(json!({"message": r#"conflict with "a" using v1"#}))).is_from_apply
        );
    }
}
