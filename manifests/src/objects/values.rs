//! Reads documents as plain values, for files such as a kustomization, which hold no objects.

use std::{ops::Range, sync::Arc};

use crdsmith_compiler::load::{KnownKinds, Origin};
use crdsmith_compiler::{Diagnostic, Place};
use crdsmith_engine::{Pointer, Segment};
use serde_json::Value;

use super::{parse, pieces::Piece};

/// One document's value, and where it is written.
pub(crate) struct ValueDocument {
    pub value: Value,
    /// Its bytes in the text.
    pub range: Range<usize>,
    pub is_json: bool,
    origin: Origin,
}

impl ValueDocument {
    /// Every document of a text, or the error of the first that does not parse.
    pub fn all(
        name: &str,
        text: &str,
        known_kinds: &KnownKinds,
    ) -> Result<Vec<Self>, Option<Diagnostic>> {
        let piece = Piece::whole(name, text);
        let read = piece.documents(known_kinds).map(|document| {
            let tape = parse(&document)?;
            let value = tape.root().map(|root| root.to_value(&mut |_, _| {})).unwrap_or_default();
            let (range, is_json) = (document.span.range.clone(), document.span.is_json);
            Ok(Self { value, range, is_json, origin: Origin::new(Arc::new(document)) })
        });
        read.collect()
    }

    /// The place of a value, or of the nearest around it that is written.
    pub fn place(&self, pointer: &Pointer) -> Place {
        let below = |origin: Origin, segment: &Segment| match segment {
            Segment::Key(key) => origin.key(key),
            Segment::Index(index) => origin.index(*index),
        };
        pointer.0.iter().fold(self.origin.clone(), below).place()
    }
}
