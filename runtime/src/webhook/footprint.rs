//! Works out from a review's text, before any of it is parsed, how deep it is and how much memory
//! its objects will take.
//!
//! Length alone says little. A long string takes its own length as a `Value`, but `{"":{"":…}}` takes
//! a B-tree node of 640 bytes for every five. So each bracket, comma and quote is charged the most
//! that it can make serde_json allocate.

use super::http_error::HttpError;

/// The API server takes objects 10,000 levels deep, and a review puts three more around them.
/// serde_json's own limit of 128 would let one such object fail every list that holds it.
pub(super) const MAX_DEPTH: usize = 10_000 + OBJECTS_DEPTH;

/// The levels around each object of a ConversionReview: the review, its request and the list.
const OBJECTS_DEPTH: usize = 3;

/// A map's first node, which has room for eleven entries.
const MAP: u64 = 640;
/// A list's first allocation, which has room for four items.
const LIST: u64 = 144;
/// An entry in a node that is half full, which is more than an item of a list that has just grown.
const ENTRY: u64 = 128;
/// Half of the smallest allocation, for each of a string's two quotes.
const QUOTE: u64 = 16;

/// Carried data is JSON within strings, and is parsed too. Annotations hold at most 256 KiB, so no
/// more than this is charged for what is in an object's strings.
const MOST_IN_STRINGS: u64 = (256 << 10) * MAP / 5;

/// The trees that can exist of one object: itself, the form that would be stored, a copy of that which
/// is being converted, and what a rule or the annotations hold of the copy.
const COPIES: u64 = 4;

/// The most bytes that working on a review can take.
#[derive(Debug)]
pub(super) struct Footprint {
    /// If it is parsed whole.
    pub whole: u64,
    /// If it is a ConversionReview whose objects are parsed one at a time.
    pub largest_object: u64,
}

#[derive(Default)]
struct TokenCounts {
    text: u64,
    structure: u64,
    in_strings: u64,
}

impl Footprint {
    pub fn of(json: &[u8]) -> Result<Self, HttpError> {
        let mut footprint = Self { whole: 0, largest_object: 0 };
        let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
        let mut tally = TokenCounts::default();
        for byte in json {
            tally.text += 1;
            let cost = match byte {
                b'{' => MAP,
                b'[' => LIST,
                b',' => ENTRY,
                b'"' => QUOTE,
                _ => 0,
            };
            if in_string {
                tally.in_strings += cost;
                in_string = is_escaped || *byte != b'"';
                is_escaped = !is_escaped && *byte == b'\\';
                continue;
            }
            tally.structure += cost;
            match byte {
                b'"' => (in_string, tally.structure) = (true, tally.structure + QUOTE),
                b'[' | b'{' if depth == MAX_DEPTH => return Err(HttpError::TooDeep),
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth = depth.saturating_sub(1),
                b',' if depth <= OBJECTS_DEPTH => footprint.add(std::mem::take(&mut tally)),
                _ => {}
            }
        }
        footprint.add(tally);
        Ok(footprint)
    }

    fn add(&mut self, TokenCounts { text, structure, in_strings }: TokenCounts) {
        let bytes = COPIES * (text + structure + in_strings.min(MOST_IN_STRINGS));
        self.whole += bytes;
        self.largest_object = self.largest_object.max(bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn review(objects: &[&str]) -> Footprint {
        let text = format!(r#"{{"request":{{"objects":[{}]}}}}"#, objects.join(","));
        Footprint::of(text.as_bytes()).unwrap()
    }

    #[test]
    fn depth_is_counted_outside_strings() {
        let is_too_deep = |text: &str| Footprint::of(text.as_bytes()).is_err();
        let open = "[".repeat(MAX_DEPTH);
        assert!(!is_too_deep(&open));
        assert!(is_too_deep(&format!("{open}{{")));
        assert!(!is_too_deep(&format!(r#"{open}"\"[""#)));
        assert!(is_too_deep(&format!(r#"{open}"\\"["#)));
    }

    #[test]
    fn a_long_list_needs_no_more_than_its_largest_object() {
        let object = r#"{"a":[1,2,3],"b":"]]]],"}"#;
        let (short, long) = (review(&[object; 2]), review(&[object; 1000]));
        assert_eq!(short.largest_object, long.largest_object);
        assert!(long.whole > 100 * short.whole);
    }

    #[test]
    fn text_that_looks_like_json_is_charged_no_more_than_annotations_can_hold() {
        let braces = format!(r#"{{"a":"{}"}}"#, "{".repeat(1 << 20));
        assert!(review(&[&braces]).largest_object < COPIES * (MOST_IN_STRINGS + (2 << 20)));
    }
}
