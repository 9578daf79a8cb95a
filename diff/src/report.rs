//! What a diff finds. Serialised, these types are the output of `crdsmith diff --format json`.

use crdsmith_compiler::Diagnostics;
use serde::Serialize;
use serde_json::Value;

/// The result of [`diff`](crate::diff). `Display` gives it as text.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Everything that was compared, by group and kind.
    pub comparisons: Vec<Comparison>,
    /// The fields that conversion needs a rule for. Of two revisions, the newer one's.
    pub undecided: Vec<UndecidedField>,
    /// What is suggested for those fields, and for lists without keys, to append to `crdsmith.toml`.
    /// Only the rules that are certain take effect: guesses are comments.
    pub rules: String,
    /// The problems in the inputs that did not stop the comparison.
    #[serde(skip)]
    pub warnings: Diagnostics,
}

impl Report {
    /// Every difference of every comparison.
    pub fn differences(&self) -> impl Iterator<Item = &Difference> {
        self.comparisons.iter().flat_map(|comparison| &comparison.differences)
    }
}

/// Two versions of a kind, or two revisions of one version or of a CRD's own settings.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The API group.
    pub group: String,
    /// The kind.
    pub kind: String,
    /// The older side's version. A comparison of a CRD's own settings has none.
    pub from: Option<String>,
    /// The newer side's version, which for two revisions is the same.
    pub to: Option<String>,
    /// What takes an object from one version to the other, if they are two versions of one CRD.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversion: Option<Converter>,
    /// What differs, in the order of the fields.
    pub differences: Vec<Difference>,
}

/// What takes an object from one version to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Converter {
    /// There is no webhook. The server changes `apiVersion`, and prunes what does not fit.
    None,
    /// The conversion rules of the settings, which the differences take into account.
    Rules,
    /// A webhook that the settings say nothing of.
    Webhook,
}

/// One difference.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The field of an object, such as `spec.users[*].name`, which is empty for the whole object.
    /// A setting of the CRD or of the version has none.
    pub path: Option<String>,
    /// The other fields that have this same difference.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also_at: Vec<String>,
    /// The sort of difference.
    pub change: Category,
    /// The key of the CRD that differs, such as `maxLength` or `scope`.
    pub keyword: &'static str,
    /// The older side's value, or null.
    pub old: Value,
    /// The newer side's value, or null.
    pub new: Value,
    /// Whom it harms.
    pub breaks: Breaks,
    /// The difference in words.
    pub message: String,
    /// The reason of the `[[allow]]` entry that accepts it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowed: Option<String>,
    /// An object that it harms, if one was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub witness: Option<Witness>,
    /// Whether the search for witnesses reached its limit before this one had its turn.
    #[serde(skip)]
    pub(crate) is_unsearched: bool,
}

impl Difference {
    /// Whether it has a witness, or else breaks objects in a way that no search has cast doubt on: it is
    /// a setting such as `scope`, which harms every object, or there were too many to search them all.
    pub fn counts_as_witnessed(&self) -> bool {
        self.witness.is_some() || self.breaks.objects && (self.path.is_none() || self.is_unsearched)
    }
}

/// An object that is valid on the older side, and is refused or altered on the newer one.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Witness {
    /// The whole object, as the older side stores it.
    pub object: Value,
    /// What happens to it.
    pub effect: Effect,
    /// The server's cause, or the alteration in words.
    pub message: String,
    /// Whether the harm is to `apiVersion`, `kind` or `metadata`, which the text report otherwise leaves out.
    #[serde(skip)]
    pub(crate) is_about_envelope: bool,
}

/// What the newer side does to a [`Witness`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Effect {
    /// It is invalid.
    Refused,
    /// It loses a value, or reads as having one that it had not.
    Altered,
}

/// The sorts of difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Category {
    /// A field, version, subresource or kind is new.
    Added,
    /// One is gone.
    Removed,
    /// A conversion rule puts a field's values elsewhere, or changes them.
    Converted,
    /// A field has another type.
    Retyped,
    /// A field is newly required.
    Required,
    /// A field is no longer required.
    Optional,
    /// A constraint refuses values that it took.
    Tightened,
    /// A constraint takes values that it refused.
    Loosened,
    /// A default is new, gone or different.
    Default,
    /// Anything else, such as a pattern that may be either tighter or looser.
    Changed,
}

/// Whom a difference can harm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Breaks {
    /// A stored object may become invalid, lose data or read differently.
    pub objects: bool,
    /// A client may have a request refused or ignored, or get an answer that it does not expect.
    pub clients: bool,
}

impl Breaks {
    pub(super) const NOTHING: Self = Self { objects: false, clients: false };
    pub(super) const CLIENTS: Self = Self { objects: false, clients: true };
    pub(super) const BOTH: Self = Self { objects: true, clients: true };

    /// Whether it harms either.
    pub fn anything(self) -> bool {
        self.objects || self.clients
    }

    pub(super) fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::NOTHING }
    }
}

/// A field that conversion will not guess about.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct UndecidedField {
    /// The API group.
    pub group: String,
    /// The kind.
    pub kind: String,
    /// The version that has the field.
    pub version: String,
    /// The field.
    pub path: String,
    /// Why it needs a rule.
    pub reason: String,
}
