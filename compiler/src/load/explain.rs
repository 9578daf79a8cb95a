//! Says in plain words why a document could not be read.

use crdsmith_engine::validate::REDACTED;
use granit_parser::{ErrorKind, ScanError};

use super::limits::{MAX_DEPTH, Overdrawn};
use super::tape::{FaultAt, Node, OddKey, ParseFault};
use super::{document::Document, names::CRD_KIND, template};
use crate::diagnostic::Diagnostic;

/// The error for a fault, unless it is reported elsewhere or the document is not a CRD.
pub(super) fn fault(document: &Document, (fault, offset): FaultAt) -> Option<Diagnostic> {
    let is_limit = matches!(fault, ParseFault::Overdrawn(_) | ParseFault::TooDeep);
    if !is_limit && document.source.found_in_folder && !declares_crd(document.text()) {
        return None;
    }
    any_fault(document, (fault, offset))
}

/// The error for a fault in a document of any kind, unless it is reported elsewhere.
pub fn any_fault(document: &Document, (fault, offset): FaultAt) -> Option<Diagnostic> {
    let is_limit = matches!(fault, ParseFault::Overdrawn(_) | ParseFault::TooDeep);
    if !is_limit && let Some(action) = template::action_near(document.text(), offset) {
        return Some(template::unrendered(document.place(action)));
    }
    let blamed = match &fault {
        // The parser blames the value before the tab, which it takes to go on over that line.
        ParseFault::Syntax(error) if matches!(error.kind(), ErrorKind::TabInPlainScalar) => {
            offset + document.text().get(offset..).and_then(|rest| rest.find('\t')).unwrap_or(0)
        }
        _ => offset,
    };
    let place = document.place(blamed);
    let (message, help) = match fault {
        ParseFault::Overdrawn(Overdrawn::Here(limit)) => return Some(limit.error(place)),
        ParseFault::Overdrawn(Overdrawn::Elsewhere) => return None,
        ParseFault::Syntax(error) => {
            let is_json = document.text().trim_start().starts_with(['{', '[']);
            let (problem, help) = syntax(&error, document.is_confidential());
            (format!("invalid {}: {problem}", if is_json { "JSON" } else { "YAML" }), help)
        }
        ParseFault::TooDeep => (
            format!("the document is nested deeper than the limit of {MAX_DEPTH} levels"),
            "flatten it",
        ),
        ParseFault::Cycle => {
            ("this alias is inside the value that it names".into(), "a value cannot contain itself")
        }
        ParseFault::BadKey => ("a list or a map is used as a key".into(), "put the key in quotes"),
        ParseFault::BadMerge => {
            ("`<<` merges something that is not a map".into(), "give it a map or a list of maps")
        }
        ParseFault::NotFinite => (
            "Kubernetes has no infinity and no NaN".into(),
            "write a finite number, or put the text in quotes",
        ),
        ParseFault::HalfCharacter => (
            "this string has half of a surrogate pair".into(),
            "write both halves, or the character itself",
        ),
        ParseFault::WrongTag => {
            ("this value is not of the type that its tag names".into(), "remove the tag")
        }
        ParseFault::Binary => {
            ("the tag `!!binary` is not supported".into(), "write the text itself")
        }
        ParseFault::SecondDocument => {
            ("another document starts here".into(), "put `---` on a line of its own before it")
        }
    };
    let near =
        document.text().get(..crdsmith_engine::ceil_char_boundary(document.text(), offset + 1));
    let pasted = near
        .filter(|_| !is_limit)
        .and_then(|near| near.lines().rev().take(3).find_map(pasted_mark));
    let line = document.place_with_line(blamed).source_line;
    let help = line.as_deref().and_then(pasted_mark).or(pasted).unwrap_or(help);
    Some(place.error(message).help(help))
}

/// The warning for a key that is not read as its writer may think.
pub fn odd_key(document: &Document, key: Node<'_>, oddity: OddKey) -> Diagnostic {
    let (place, text) = (document.place(key.offset), key.text().unwrap_or_default());
    // A key with no value may be a piece of a password, as in `{token: abc,0123}`.
    let written = document.text().get(key.offset..).unwrap_or_default();
    let after = written.trim_start_matches(['"', '\'']).strip_prefix(text).unwrap_or_default();
    let is_piece =
        document.is_confidential() && !after.trim_start_matches(['"', '\'', ' ']).starts_with(':');
    let (text, read) = if is_piece { (REDACTED, REDACTED.into()) } else { (text, key.to_key()) };
    match oddity {
        OddKey::Respelt => place
            .warning(format!("the key `{text}` is read as `{read}`, as kubectl reads it"))
            .help(format!("to keep the name, write \"{text}\" in quotes")),
        OddKey::Repeated => place
            .warning(format!("the key `{text}` is given twice, and the earlier value is lost"))
            .help("remove one of them"),
        OddKey::Null => place
            .error(format!("the key `{text}` is read as null, which kubectl refuses"))
            .help(format!("to keep the name, write \"{text}\" in quotes")),
    }
}

/// Advice for a line with a mark of having been copied from a web page or from source code.
pub(crate) fn pasted_mark(line: &str) -> Option<&'static str> {
    if line.starts_with("```") {
        Some("remove the Markdown fence")
    } else if line.trim_start().starts_with("//") {
        Some("remove the `//` comment")
    } else if line.contains('\u{a0}') {
        Some("replace the no-break space (U+00A0) on or just before this line with a plain one")
    } else {
        None
    }
}

/// Whether a document that does not parse is a CRD, and not a role or a policy that names one.
fn declares_crd(text: &str) -> bool {
    let is_kind = |line: &str| line.starts_with("kind:") && line.contains(CRD_KIND);
    text.lines().any(is_kind) || (text.contains(CRD_KIND) && text.contains("plural"))
}

fn syntax(error: &ScanError, is_confidential: bool) -> (String, &'static str) {
    use ErrorKind::*;
    const ALIGN: &str = "indent it as far as its neighbours";
    const QUOTE: &str = "put the whole value in quotes";
    let (problem, help) = match error.kind() {
        TabNotAllowed
        | TabInBlockIndentation
        | TabInIndentation
        | TabInPlainScalar
        | TabAtBlockScalarStart => ("a tab is used for indentation", "indent with spaces"),
        ExpectedBlockMappingKey
        | InvalidIndentation
        | InvalidBlockScalarIndent
        | ExpectedDocumentStart => ("this does not line up with the keys before it", ALIGN),
        ExpectedBlockSequenceEntry => ("this does not line up with the list before it", ALIGN),
        BlockSequenceEntryNotAllowed => ("a list cannot start here", "start it on a new line"),
        MappingValueNotAllowed | InvalidColonPlacement => (
            "a key cannot end here",
            "check this line's indentation and the `:` of the line before; quote text that holds `: `",
        ),
        SimpleKeyExpected | InvalidSimpleKey => (
            "this is not a `key: value` pair",
            "add the `: `, or indent the line if it goes on with a value",
        ),
        UnclosedQuotedScalar | DocumentIndicatorInQuotedScalar | InvalidQuotedScalarIndent => {
            ("a quote is not closed", "close it")
        }
        InvalidTrailingSingleQuotedScalar | InvalidTrailingDoubleQuotedScalar => (
            "text follows a closing quote",
            "escape the quotes within the value, or close a quote that was left open before",
        ),
        UnknownQuotedScalarEscape => {
            ("a backslash starts no known escape", "double the backslash, or use single quotes")
        }
        UnclosedFlowCollection { .. }
        | UnexpectedEofFlowSequence
        | UnexpectedEofFlowMapping
        | UnexpectedEofImplicitFlowMapping => ("a bracket is not closed", "close it"),
        ExpectedFlowMappingSeparator | ExpectedFlowSequenceSeparator => {
            ("a comma or a closing bracket is missing", "add it here or on a line before")
        }
        UnknownAnchor => (
            "this alias names no anchor",
            "set the anchor with `&` earlier in this document, or quote text that starts with `*`",
        ),
        ExpectedNodeContent => ("a value is missing", "add one, or remove the stray mark"),
        // The parser's words for these two quote characters, which may be part of a secret.
        UnexpectedCharacter { .. } if is_confidential => ("unexpected character", QUOTE),
        MismatchedFlowCollectionEnd { .. } if is_confidential => ("brackets do not match", QUOTE),
        UnexpectedCharacter { .. } => return (error.info(), QUOTE),
        _ => return (error.info(), "correct this line"),
    };
    (problem.to_owned(), help)
}
