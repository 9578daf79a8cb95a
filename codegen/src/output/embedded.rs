//! The runtime's sources and the templates, as the build script listed them.

use std::borrow::Cow;

static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// An embedded file, with the same line endings however git checked it out. Our own files have no
/// carriage return but those that git adds.
pub(super) fn file(path: &str) -> Option<Cow<'static, str>> {
    let &(_, text) = FILES.iter().find(|(name, _)| *name == path)?;
    Some(if text.contains('\r') { text.replace('\r', "").into() } else { text.into() })
}

/// A file of `templates/`, with each `{{name}}` replaced. Values are never searched for names.
pub(super) fn template(name: &str, values: &[(&str, &str)]) -> String {
    let text = file(&format!("templates/{name}")).expect("every template is embedded");
    let mut pieces = text.split("{{");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once("}}").expect("every placeholder is closed");
        let (_, value) =
            values.iter().find(|(key, _)| *key == name).expect("every placeholder has a value");
        filled.extend([value, rest]);
    }
    filled
}
