//! The named formats.

use crate::Release;
use crate::cel::{Eval, LibraryType, Val};
use crate::validate::formats::{Format, uri::check_request};
use crate::validate::names::{self, DNS_1035_LABEL, Report};

static FORMAT: LibraryType = LibraryType { name: "kubernetes.NamedFormat", order: None };

#[derive(Clone, Copy)]
struct Named {
    check: fn(&str, Release, Report<'_>),
    /// Whether more will be appended to the text, so that it may end in a dash.
    is_prefix: bool,
    /// The server charges as for a pattern of this length.
    pattern_size: usize,
}

fn named(name: &str) -> Option<Named> {
    let stem = name.strip_suffix("Prefix").filter(|stem| stem.starts_with("dns"));
    let (pattern_size, check): (_, fn(&str, Release, Report<'_>)) = match stem.unwrap_or(name) {
        "dns1123Label" => (30, |text, _, report| names::check_namespace(text, report)),
        "dns1123Subdomain" => (60, |text, _, report| names::check_subdomain(text, report)),
        "dns1035Label" => (30, |text, _, report| DNS_1035_LABEL.check(text, "", report)),
        "qualifiedName" => (60, names::check_qualified),
        "labelValue" => (40, names::check_label_value),
        "uri" => (1103, |text, _, report| check_request(text).unwrap_or_else(|why| report(&why))),
        "uuid" => (70, |text, _, report| {
            require(Format::Uuid.accepts(text), "does not match the UUID format", report);
        }),
        "byte" => {
            (84, |text, _, report| require(Format::Byte.accepts(text), "invalid base64", report))
        }
        "date" => {
            (71, |text, _, report| require(Format::Date.accepts(text), "invalid date", report))
        }
        "datetime" => (71, |text, _, report| {
            require(Format::DateTime.accepts(text), "invalid datetime", report);
        }),
        _ => return None,
    };
    Some(Named { check, is_prefix: stem.is_some(), pattern_size })
}

fn require(holds: bool, fault: &str, report: Report<'_>) {
    if !holds {
        report(fault);
    }
}

impl<'a> Eval<'a> {
    /// `format.named(name)`.
    pub fn format_named(&self, name: Val<'a>) -> Val<'a> {
        let Val::Str(_) = name else { return self.mismatch("format.named", &[name]) };
        match self.known_format(name) {
            Val::Error(_) => Val::Optional(None),
            format => self.some(format),
        }
    }

    /// `format.dns1123Label()` and its like.
    pub fn known_format(&self, name: Val<'a>) -> Val<'a> {
        let Val::Str(name) = name else { return name.refused() };
        self.at_unit_cost(match named(name) {
            Some(format) => self.new_object(&FORMAT, name, name, format),
            None => Val::NO_OVERLOAD,
        })
    }

    /// `format.validate(text)`: the faults, if there are any.
    pub fn validate(&self, format: Val<'a>, text: Val<'a>) -> Val<'a> {
        let (Some(Named { check, is_prefix, pattern_size }), Val::Str(string)) =
            (format.data(), text)
        else {
            return self.mismatch("validate", &[format, text]);
        };
        self.charge(Self::traversal(1 + self.weight(text)) * pattern_size.div_ceil(4));
        let mut faults = Vec::new();
        let report = &mut |fault: &str| faults.push(self.new_text(fault));
        let check = |text: &str, report: Report<'_>| check(text, self.release, report);
        if is_prefix {
            names::check_prefix(string, check, report);
        } else {
            check(string, report);
        }
        if faults.is_empty() {
            return Val::Optional(None);
        }
        self.some(Val::List(self.keep_items(&faults)))
    }
}
