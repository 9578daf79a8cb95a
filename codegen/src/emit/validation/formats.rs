//! The formats that the server knows.

/// Each part of the runtime, and its functions in `validate::formats`.
const PARTS: [(&str, &[&str]); 8] = [
    ("format-address", &["cidr", "ipv4", "ipv6", "mac"]),
    ("format-code", &["creditcard", "hexcolor", "isbn", "isbn10", "isbn13", "rgbcolor", "ssn"]),
    ("format-duration", &["duration"]),
    ("format-email", &["email"]),
    ("format-encoding", &["bsonobjectid", "byte", "password", "uuid", "uuid3", "uuid4", "uuid5"]),
    ("format-hostname", &["hostname"]),
    ("format-time", &["date", "datetime"]),
    ("format-uri", &["uri"]),
];

/// The part and the function that check a format. The server ignores hyphens, but not case.
pub(crate) fn find(format: &str) -> Option<(&'static str, &'static str)> {
    let name = format.replace('-', "");
    PARTS.into_iter().find_map(|(part, functions)| {
        Some((part, *functions.iter().find(|function| **function == name)?))
    })
}
