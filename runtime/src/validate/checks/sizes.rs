//! Limits on the sizes of strings, lists and objects.

use super::super::super::Value;
use super::super::{Check, Node, Reason, Walk};

/// A limit on a size. It passes a value of any other type.
pub enum Size {
    /// `minLength`, in code points.
    MinLength(i64),
    /// `maxLength`, in code points, although the server's message speaks of bytes.
    MaxLength(i64),
    /// `minItems`.
    MinItems(i64),
    /// `maxItems`.
    MaxItems(i64),
    /// `minProperties`.
    MinProperties(i64),
    /// `maxProperties`.
    MaxProperties(i64),
}

impl Check for Size {
    fn check(&self, &Node { value, path, .. }: &Node<'_>, walk: &mut Walk) {
        let size = match (self, value) {
            // No string has more code points than bytes.
            (&Self::MaxLength(most), Value::String(text)) if text.len() as i64 <= most => return,
            (Self::MinLength(_) | Self::MaxLength(_), Value::String(text)) => text.chars().count(),
            (Self::MinItems(_) | Self::MaxItems(_), Value::Array(items)) => items.len(),
            (Self::MinProperties(_) | Self::MaxProperties(_), Value::Object(map)) => map.len(),
            _ => return,
        } as i64;
        let plural = |count| if count == 1 { "" } else { "s" };
        match *self {
            Self::MinLength(least) if size < least => {
                walk.should(path, value, format_args!("be at least {least} chars long"));
            }
            Self::MinItems(least) if size < least => {
                walk.should(path, &size.into(), format_args!("have at least {least} items"));
            }
            Self::MinProperties(least) if size < least => {
                walk.should(path, &size.into(), format_args!("have at least {least} properties"));
            }
            Self::MaxLength(most) if size > most => {
                let why = format_args!("may not be more than {most} byte{}", plural(most));
                walk.fail(Reason::TooLong, path, value, why);
            }
            Self::MaxItems(most) | Self::MaxProperties(most) if size > most => {
                let why = format_args!("must have at most {most} item{}", plural(most));
                walk.fail(Reason::TooMany, path, &size.into(), why);
            }
            _ => {}
        }
    }
}

/// Stops at the first check that fails, as the server does with a string's lengths and pattern.
pub struct FirstOf(pub &'static [&'static dyn Check]);

impl Check for FirstOf {
    #[inline]
    fn check(&self, node: &Node<'_>, walk: &mut Walk) {
        let failures = walk.failures;
        for check in self.0 {
            if walk.failures == failures {
                check.check(node, walk);
            }
        }
    }
}
