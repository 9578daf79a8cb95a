//! Parses valid JSON into a tape.
//!
//! YAML only nearly includes JSON: it has no U+007F or U+FFFE in a string, and no key longer than
//! 1,024 characters. Its parser is also several times slower. serde_json has checked the text by
//! now, but tells no offsets, so all that is left is to find where each token starts.

use std::borrow::Cow;

use super::limits::Budget;
use super::tape::{FaultAt, NodeKind, ParseFault, Recorder, Tape};

pub(super) fn parse(text: &str, budget: &Budget) -> Result<Tape, FaultAt> {
    let (mut recorder, mut at) = (Recorder::new(budget), 0);
    while let Some(byte) = text.as_bytes().get(at) {
        let (rest, mut length) = (&text[at..], 1);
        let recorded = match byte {
            b'{' => recorder.begin(NodeKind::Map, 0, at),
            b'[' => recorder.begin(NodeKind::List, 0, at),
            b'}' | b']' => Ok(recorder.end()?),
            b',' | b':' | b' ' | b'\t' | b'\r' | b'\n' => Ok(()),
            b'"' => string(rest).and_then(|(value, written)| {
                length = written;
                recorder.leaf(NodeKind::Quoted, &value, 0, at)
            }),
            _ => {
                length = rest.find([',', '}', ']', ' ', '\t', '\r', '\n']).unwrap_or(rest.len());
                // serde_json checked the form of a number, but not its size.
                match rest[..length].parse().is_ok_and(f64::is_infinite) {
                    true => Err(ParseFault::NotFinite),
                    false => recorder.leaf(NodeKind::Plain, &rest[..length], 0, at),
                }
            }
        };
        recorded.map_err(|fault| (fault, at))?;
        at += length;
    }
    recorder.into_tape()
}

/// The string that starts a text, and how many bytes it is written in.
fn string(text: &str) -> Result<(Cow<'_, str>, usize), ParseFault> {
    let end = text.bytes().skip(1).position(|byte| byte == b'"' || byte == b'\\');
    if let Some(end) = end.filter(|end| text.as_bytes()[end + 1] == b'"') {
        return Ok((text[1..=end].into(), end + 2));
    }
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<String>();
    let value = values.next().and_then(Result::ok).ok_or(ParseFault::HalfCharacter)?;
    Ok((value.into(), values.byte_offset()))
}
