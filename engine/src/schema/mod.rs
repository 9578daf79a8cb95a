//! A compiled schema: all that the server knows of a version, without descriptions.

mod check;
mod literal;
mod ty;

pub use self::check::Check;
pub use self::literal::{Float, Literal};
pub use self::ty::Type;
pub use crate::validate::formats::Format;

/// One node of a schema, and through it the nodes below.
///
/// Two schemas are equal if they treat every value alike for the same stated reasons. That is the
/// one equality of schemas: generated code has one `static` for equal nodes, and `crdsmith diff`
/// compares branches by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Schema<'a> {
    /// `type`, or `x-kubernetes-int-or-string`.
    pub ty: Type,
    /// The `format` as the CRD spells it, if it is one that the server checks.
    pub format: Option<(&'a str, Format)>,
    /// Whether null is allowed, and kept.
    pub nullable: bool,
    /// `x-kubernetes-preserve-unknown-fields`.
    pub preserve_unknown: bool,
    /// `x-kubernetes-embedded-resource`.
    pub embedded: bool,
    /// `x-kubernetes-map-type: atomic`: one manager owns all of the object.
    pub atomic: bool,
    /// Whether this is the schema of a whole object.
    pub is_root: bool,
    /// What fills an absent value.
    pub default: Option<&'a Literal<'a>>,
    /// Sorted by key.
    pub properties: &'a [(&'a str, &'a Schema<'a>)],
    /// The keys that an object must have.
    pub required: &'a [&'a str],
    /// What other keys may hold.
    pub additional: Additional<'a>,
    /// The schema of a list's items.
    pub items: Option<&'a Schema<'a>>,
    /// What tells a list's items apart.
    pub list_type: ListType<'a>,
    /// The keywords that only judge a value, and say nothing of its structure.
    pub checks: &'a [Check<'a>],
    /// `x-kubernetes-validations`.
    #[cfg(feature = "cel")]
    pub rules: &'a [crate::cel::Rule<'a>],
    /// Whether a node below has rules. The walk that applies rules goes nowhere else.
    pub has_rules_below: bool,
}

impl<'a> Schema<'a> {
    /// The schema without keywords, from which the others take their unset fields.
    pub const ANY: Self = Self {
        ty: Type::Any,
        format: None,
        nullable: false,
        preserve_unknown: false,
        embedded: false,
        atomic: false,
        is_root: false,
        default: None,
        properties: &[],
        required: &[],
        additional: Additional::Unset,
        items: None,
        list_type: ListType::Atomic,
        checks: &[],
        #[cfg(feature = "cel")]
        rules: &[],
        has_rules_below: false,
    };

    /// The schema that `properties` gives for a key.
    #[inline]
    pub fn property(&self, key: &str) -> Option<&'a Self> {
        // Most keys differ in length, which makes a few quicker to scan than to bisect.
        const MOST_SCANNED: usize = 16;
        let mut rest = self.properties;
        while rest.len() > MOST_SCANNED {
            let (low, high) = rest.split_at(rest.len() / 2);
            rest = if key < high[0].0 { low } else { high };
        }
        rest.iter().find(|(name, _)| crate::same_text(name, key)).map(|(_, schema)| *schema)
    }

    /// The schema of a map's values.
    pub fn values(&self) -> Option<&'a Self> {
        match self.additional {
            Additional::Schema(values) => Some(values),
            Additional::Unset | Additional::Allowed | Additional::Forbidden => None,
        }
    }

    /// The schema of the value under a key: a property's, or else that of a map's values.
    pub fn child(&self, key: &str) -> Option<&'a Self> {
        self.property(key).or(self.values())
    }

    /// Whether its values have the keys in [`ENVELOPE`](crate::ENVELOPE).
    pub fn is_resource(&self) -> bool {
        self.is_root || self.embedded
    }
}

/// The value of `additionalProperties`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Additional<'a> {
    /// Other keys are pruned, unless the schema preserves unknown fields.
    Unset,
    /// `true`: other keys are kept, but the objects under them are emptied.
    Allowed,
    /// `false`: other keys are refused.
    Forbidden,
    /// Other keys hold values of this schema.
    Schema(&'a Schema<'a>),
}

/// `x-kubernetes-list-type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ListType<'a> {
    /// Items have no identity.
    Atomic,
    /// No two items are equal.
    Set,
    /// No two items have the same values under these keys.
    Map(&'a [&'a str]),
}
