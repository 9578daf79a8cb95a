//! The forms of Kubernetes' names, with the server's words for each fault.
//!
//! They mirror `k8s.io/apimachinery/pkg/util/validation`.

use crate::Release;

/// A form of name: letters and digits at both ends, and a few more characters between.
pub(crate) struct NameForm {
    pub longest: usize,
    pub allows: fn(&str) -> bool,
    pub rule: &'static str,
}

pub(crate) const SUBDOMAIN: NameForm = NameForm {
    longest: 253,
    allows: is_subdomain,
    rule: r"a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character (e.g. 'example.com', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')",
};

pub(crate) const DNS_LABEL: NameForm = NameForm {
    longest: 63,
    allows: is_dns_label,
    rule: "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and must start and end with an alphanumeric character (e.g. 'my-name',  or '123-abc', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?')",
};

pub(crate) const DNS_1035_LABEL: NameForm = NameForm {
    longest: 63,
    allows: |text| is_dns_label(text) && text.as_bytes()[0].is_ascii_lowercase(),
    rule: "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character (e.g. 'my-name',  or 'abc-123', regex used for validation is '[a-z]([-a-z0-9]*[a-z0-9])?')",
};

const DOTTED_DNS_LABEL: NameForm = NameForm { rule: "must not contain dots", ..DNS_LABEL };

const LABEL_VALUE: NameForm = NameForm {
    longest: 63,
    allows: |text| text.is_empty() || is_name_part(text),
    rule: "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character (e.g. 'MyValue',  or 'my_value',  or '12345', regex used for validation is '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')",
};

const NAME_PART: NameForm = NameForm {
    longest: 63,
    allows: is_name_part,
    rule: "must consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character (e.g. 'MyName',  or 'my.name',  or '123-abc', regex used for validation is '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]')",
};

/// Takes the words for one fault.
pub(crate) type Report<'a> = &'a mut dyn FnMut(&str);

impl NameForm {
    /// Whether [`NameForm::check`] would find nothing.
    pub fn accepts(&self, text: &str) -> bool {
        text.len() <= self.longest && (self.allows)(text)
    }

    /// `subject` starts each message.
    pub fn check(&self, text: &str, subject: &str, report: Report<'_>) {
        self.check_counting("characters", text, subject, report);
    }

    /// As [`NameForm::check`], for a part of a label. From 1.35 the server gives their limits in bytes.
    fn check_label(&self, text: &str, subject: &str, release: Release, report: Report<'_>) {
        let units = if release >= Release::V1_35 { "bytes" } else { "characters" };
        self.check_counting(units, text, subject, report);
    }

    fn check_counting(&self, units: &str, text: &str, subject: &str, report: Report<'_>) {
        if text.len() > self.longest {
            report(&format!("{subject}must be no more than {} {units}", self.longest));
        }
        if !(self.allows)(text) {
            report(&format!("{subject}{}", self.rule));
        }
    }
}

pub(crate) fn check_namespace(text: &str, report: Report<'_>) {
    let form = if is_subdomain(text) { &DOTTED_DNS_LABEL } else { &DNS_LABEL };
    form.check(text, "", report);
}

/// The start of a name. To allow a final dash, the server swaps it and the byte before it for a
/// letter.
pub(crate) fn check_prefix(text: &str, check: impl Fn(&str, Report<'_>), report: Report<'_>) {
    match text.as_bytes() {
        [.., before, b'-'] if before.is_ascii() => {
            check(&format!("{}a", &text[..text.len() - 2]), report);
        }
        _ => check(text, report),
    }
}

pub(crate) fn check_subdomain(text: &str, report: Report<'_>) {
    SUBDOMAIN.check(text, "", report);
}

/// The key of a label or an annotation, or a finalizer: a name, perhaps after `subdomain/`.
pub(crate) fn check_qualified(text: &str, release: Release, report: Report<'_>) {
    let name = match text.split_once('/') {
        None => text,
        Some((_, name)) if name.contains('/') => {
            let prefix =
                "with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')";
            let subject =
                if release >= Release::V1_35 { "valid label key" } else { "qualified name" };
            return report(&format!("a {subject} {} {prefix}", NAME_PART.rule));
        }
        Some(("", name)) => {
            report("prefix part must be non-empty");
            name
        }
        Some((prefix, name)) => {
            SUBDOMAIN.check_label(prefix, "prefix part ", release, report);
            name
        }
    };
    if name.is_empty() {
        report("name part must be non-empty");
    }
    NAME_PART.check_label(name, "name part ", release, report);
}

pub(crate) fn check_label_value(text: &str, release: Release, report: Report<'_>) {
    LABEL_VALUE.check_label(text, "", release, report);
}

/// A name, or the start of one, that only has to fit in a URL.
pub(super) fn check_path_segment(text: &str, is_whole: bool, report: Report<'_>) {
    if is_whole && matches!(text, "." | "..") {
        report(&format!("may not be '{text}'"));
    }
    for forbidden in ['/', '%'] {
        if text.contains(forbidden) {
            report(&format!("may not contain '{forbidden}'"));
        }
    }
}

/// Whether text is a DNS-1035 label, as the plural of a kind and the name of a version must be.
pub fn is_dns_1035_label(text: &str) -> bool {
    text.len() <= DNS_1035_LABEL.longest && (DNS_1035_LABEL.allows)(text)
}

/// Whether text has the form of a lower-case DNS subdomain, whatever its length.
pub fn is_subdomain(text: &str) -> bool {
    text.split('.').all(is_dns_label)
}

fn is_dns_label(text: &str) -> bool {
    is_word(text, |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn is_name_part(text: &str) -> bool {
    is_word(text, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.'))
}

/// Whether every byte is allowed, and the first and the last are letters or digits.
fn is_word(text: &str, allows: impl Fn(u8) -> bool) -> bool {
    let is_end = |c: char| c.is_ascii_alphanumeric();
    text.bytes().all(allows) && text.starts_with(is_end) && text.ends_with(is_end)
}
