//! Parses one YAML document into a flat list of nodes.
//!
//! A tape is a tenth of the size of the same JSON values, and leaves aliases unexpanded. So limits
//! are checked before memory is spent, and only what is needed ever becomes a value.

use std::{cell::LazyCell, ops::Range, sync::Arc};

use crdsmith_engine::Segment;
use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, Tag};
use serde_json::{Map, Value};

use super::limits::{Budget, Limit, MAX_DEPTH, Overdrawn};
use super::scalar::PlainScalar;

/// How many nodes are charged to the shared budget at a time.
const BATCH: usize = 1024;

/// Why a document could not be read.
#[derive(Debug)]
pub enum ParseFault {
    /// The text is not YAML.
    Syntax(ScanError),
    /// A limit on the size of the input has been passed.
    Overdrawn(Overdrawn),
    /// Lists and maps are nested beyond the limit.
    TooDeep,
    /// An alias within the node that it names.
    Cycle,
    /// A list, map or null where a key belongs.
    BadKey,
    /// A value of `<<` that is neither a map nor a list of maps.
    BadMerge,
    /// A number is infinite or NaN, which JSON cannot hold.
    NotFinite,
    /// A value is tagged `!!binary`.
    Binary,
    /// A scalar that is not of the type that its tag names.
    WrongTag,
    /// Another document starts where only one was expected.
    SecondDocument,
    /// An escape in JSON for half of a surrogate pair.
    HalfCharacter,
}

/// A fault, and its byte offset in the document.
pub(super) type FaultAt = (ParseFault, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NodeKind {
    /// A scalar whose text decides its type.
    Plain,
    /// A scalar that is a string whatever it says.
    Quoted,
    List,
    Map,
    Alias,
}

/// One node as the tape stores it. The limit on bytes keeps every index within 32 bits.
#[derive(Clone, Copy)]
struct TapeEntry {
    kind: NodeKind,
    offset: u32,
    /// A scalar's place in `text`, or the entries within a list or map. An alias has its target.
    start: u32,
    end: u32,
}

/// A parsed document: its keys, values, lists and maps in one flat list, each with its offset in the text.
#[derive(Default)]
pub struct Tape {
    entries: Vec<TapeEntry>,
    text: String,
    /// How many nodes it has with its aliases expanded.
    expanded: usize,
    /// Whether `1.0` stays a float, as when JSON reaches the server unchanged. kubectl sends `1`.
    pub keeps_floats: bool,
}

/// The size of a node with its aliases expanded.
#[derive(Clone, Copy, Default)]
struct ExpandedSize {
    nodes: u32,
    bytes: u32,
    height: u32,
}

/// A list or map that has not ended yet.
struct Open {
    index: usize,
    anchor: usize,
    weight: ExpandedSize,
    children: usize,
    /// Whether the key just read is `<<`.
    merges: bool,
}

/// Writes a tape, as a parser reports what it finds.
pub(super) struct Recorder<'a> {
    tape: Tape,
    budget: &'a Budget,
    open: Vec<Open>,
    /// The index and size of each anchor's node, by the parser's id for the anchor. An anchor is set once its node has ended.
    anchors: Vec<Option<(u32, ExpandedSize)>>,
}

impl Tape {
    pub(crate) fn parse(text: &str, budget: &Budget) -> Result<Self, FaultAt> {
        let mut recorder = Recorder::new(budget);
        let offset = |marker: &Marker| marker.byte_offset().unwrap_or(marker.index());
        for event in Parser::new_from_str(text) {
            let (event, span) = event.map_err(|error| {
                let at = offset(error.marker());
                let too_deep = matches!(error.kind(), ErrorKind::RecursionLimitExceeded);
                (if too_deep { ParseFault::TooDeep } else { ParseFault::Syntax(error) }, at)
            })?;
            recorder.record(event, offset(&span.start))?;
        }
        recorder.into_tape()
    }

    /// The outermost value, unless the document is empty.
    pub fn root(&self) -> Option<Node<'_>> {
        (!self.entries.is_empty()).then(|| self.node(0))
    }

    /// Whether kubectl refuses it for "excessive aliasing": over 99 in 100 nodes are copies.
    pub fn is_mostly_copies(&self) -> bool {
        self.expanded > 1000.max(100 * (self.entries.len() + 1))
    }

    pub(super) fn node(&self, index: usize) -> Node<'_> {
        let written = self.entries[index];
        let entry = if written.kind == NodeKind::Alias {
            self.entries[written.start as usize]
        } else {
            written
        };
        Node { tape: self, index: index as u32, entry, offset: written.offset as usize }
    }
}

impl<'a> Recorder<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Self { tape: Tape::default(), budget, open: Vec::new(), anchors: Vec::new() }
    }

    pub fn into_tape(self) -> Result<Tape, FaultAt> {
        let uncharged = self.tape.entries.len() % BATCH;
        self.spend(self.budget.nodes, uncharged).map_err(|fault| (fault, 0))?;
        Ok(self.tape)
    }

    fn record(&mut self, event: Event<'_>, offset: usize) -> Result<(), FaultAt> {
        let recorded = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                self.scalar(&value, style, tag.as_deref(), anchor_id, offset)
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, offset),
            Event::SequenceStart { anchor_id, .. } => self.begin(NodeKind::List, anchor_id, offset),
            Event::MappingStart { anchor_id, .. } => self.begin(NodeKind::Map, anchor_id, offset),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return self.end(),
            Event::DocumentStart { .. } if self.tape.root().is_some() => {
                Err(ParseFault::SecondDocument)
            }
            _ => Ok(()),
        };
        recorded.map_err(|fault| (fault, offset))
    }

    fn scalar(
        &mut self,
        text: &str,
        style: ScalarStyle,
        tag: Option<&Tag>,
        anchor: usize,
        offset: usize,
    ) -> Result<(), ParseFault> {
        let is_plain = match tag.map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:")) {
            None => matches!(style, ScalarStyle::Plain { .. }),
            Some(Some(name)) if name == "binary" => return Err(ParseFault::Binary),
            Some(name) => match (name.as_deref(), PlainScalar::resolve(text)) {
                (Some("int"), PlainScalar::Number(it)) if it.is_i64() || !text.contains('.') => {
                    true
                }
                (Some("null"), PlainScalar::Null)
                | (Some("bool"), PlainScalar::Bool(_))
                | (Some("float"), PlainScalar::Number(_) | PlainScalar::NotFinite)
                | (Some("merge"), _) => true,
                (Some("null" | "bool" | "int" | "float"), _) => return Err(ParseFault::WrongTag),
                _ => false,
            },
        };
        if is_plain
            && text.len() <= "-.inf".len()
            && PlainScalar::resolve(text) == PlainScalar::NotFinite
        {
            return Err(ParseFault::NotFinite);
        }
        self.leaf(if is_plain { NodeKind::Plain } else { NodeKind::Quoted }, text, anchor, offset)
    }

    /// Adds a scalar. An `anchor` of 0 is none.
    pub fn leaf(
        &mut self,
        kind: NodeKind,
        text: &str,
        anchor: usize,
        offset: usize,
    ) -> Result<(), ParseFault> {
        let start = self.tape.text.len();
        self.tape.text += text;
        let index = self.push(kind, offset, start..start + text.len())?;
        self.finish(index, anchor, ExpandedSize { nodes: 1, bytes: text.len() as u32, height: 0 })
    }

    fn alias(&mut self, anchor: usize, offset: usize) -> Result<(), ParseFault> {
        let (target, weight) =
            self.anchors.get(anchor).copied().flatten().ok_or(ParseFault::Cycle)?;
        self.spend(Limit::AliasedNodes, weight.nodes as usize)?;
        self.spend(Limit::AliasedBytes, weight.bytes as usize)?;
        if self.open.len() + weight.height as usize > MAX_DEPTH {
            return Err(ParseFault::TooDeep);
        }
        let index = self.push(NodeKind::Alias, offset, target as usize..0)?;
        self.finish(index, 0, weight)
    }

    /// Starts a list or a map.
    pub fn begin(
        &mut self,
        kind: NodeKind,
        anchor: usize,
        offset: usize,
    ) -> Result<(), ParseFault> {
        if self.open.len() == MAX_DEPTH {
            return Err(ParseFault::TooDeep);
        }
        let first = self.tape.entries.len() + 1;
        let index = self.push(kind, offset, first..first)?;
        let weight = ExpandedSize { nodes: 1, ..ExpandedSize::default() };
        self.open.push(Open { index, anchor, weight, children: 0, merges: false });
        Ok(())
    }

    /// Ends the innermost list or map.
    pub fn end(&mut self) -> Result<(), FaultAt> {
        let Some(Open { index, anchor, mut weight, .. }) = self.open.pop() else { return Ok(()) };
        self.tape.entries[index].end = self.tape.entries.len() as u32;
        weight.height += 1;
        let start = self.tape.entries[index].offset as usize;
        self.finish(index, anchor, weight).map_err(|fault| (fault, start))
    }

    fn push(
        &mut self,
        kind: NodeKind,
        offset: usize,
        range: Range<usize>,
    ) -> Result<usize, ParseFault> {
        let (start, end) = (range.start as u32, range.end as u32);
        self.tape.entries.push(TapeEntry { kind, offset: offset as u32, start, end });
        if self.tape.entries.len().is_multiple_of(BATCH) {
            self.spend(self.budget.nodes, BATCH)?;
        }
        Ok(self.tape.entries.len() - 1)
    }

    /// Adds a node that has ended to its parent.
    fn finish(
        &mut self,
        index: usize,
        anchor: usize,
        weight: ExpandedSize,
    ) -> Result<(), ParseFault> {
        if anchor != 0 {
            // The parser keeps each anchor's name, so an anchor costs as much as a copy does.
            self.spend(Limit::AliasedNodes, 1)?;
            self.anchors.resize(self.anchors.len().max(anchor + 1), None);
            self.anchors[anchor] = Some((index as u32, weight));
        }
        let Some(parent) = self.open.last_mut() else {
            self.tape.expanded = weight.nodes as usize;
            return Ok(());
        };
        parent.weight.nodes += weight.nodes;
        parent.weight.bytes += weight.bytes;
        parent.weight.height = parent.weight.height.max(weight.height);
        parent.children += 1;
        let node = self.tape.node(index);
        if self.tape.entries[parent.index].kind == NodeKind::List {
            Ok(())
        } else if parent.children % 2 == 1 {
            parent.merges = node.is_merge_key();
            if node.text().is_some() { Ok(()) } else { Err(ParseFault::BadKey) }
        } else if parent.merges
            && !node.is_map()
            && !(node.is_list() && node.items().all(Node::is_map))
        {
            Err(ParseFault::BadMerge)
        } else {
            Ok(())
        }
    }

    fn spend(&self, limit: Limit, amount: usize) -> Result<(), ParseFault> {
        self.budget.spend(limit, amount).map_err(ParseFault::Overdrawn)
    }
}

/// A key that is not read as its writer may think.
#[derive(Clone, Copy, PartialEq)]
pub enum OddKey {
    /// The field's name differs from the key's text, as `on` is read as `true`.
    Respelt,
    /// The map has the same key earlier, and this value replaces that one.
    Repeated,
    /// The key is null, which kubectl refuses.
    Null,
}

/// A node of a tape. An alias is seen as what it names.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(super) tape: &'a Tape,
    /// The index of the entry as it is written, which for an alias is not `entry`.
    pub(super) index: u32,
    entry: TapeEntry,
    /// Where it is written in the document, in bytes.
    pub offset: usize,
}

/// A node that keeps its tape alive.
pub(super) struct SharedNode {
    tape: Arc<Tape>,
    index: u32,
}

impl SharedNode {
    /// `node` must belong to `tape`.
    pub fn new(tape: &Arc<Tape>, node: Node<'_>) -> Self {
        Self { tape: Arc::clone(tape), index: node.index }
    }

    pub fn get(&self) -> Node<'_> {
        self.tape.node(self.index as usize)
    }
}

impl<'a> Node<'a> {
    /// Whether this is a null, in any spelling of YAML's.
    pub fn is_null(self) -> bool {
        self.entry.kind == NodeKind::Plain && self.text().is_some_and(PlainScalar::is_null)
    }

    /// Whether this is a map.
    pub fn is_map(self) -> bool {
        self.entry.kind == NodeKind::Map
    }

    /// Whether this is a list.
    pub fn is_list(self) -> bool {
        self.entry.kind == NodeKind::List
    }

    fn is_merge_key(self) -> bool {
        self.entry.kind == NodeKind::Plain && self.text() == Some("<<")
    }

    /// A scalar as it is written, without its quotes.
    pub fn text(self) -> Option<&'a str> {
        let TapeEntry { kind, start, end, .. } = self.entry;
        matches!(kind, NodeKind::Plain | NodeKind::Quoted)
            .then(|| &self.tape.text[start as usize..end as usize])
    }

    /// A list's items, or a map's keys and values in turn.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let is_collection = self.is_map() || self.is_list();
        let mut rest = if is_collection { self.entry.start..self.entry.end } else { 0..0 };
        std::iter::from_fn(move || {
            let index = rest.next()? as usize;
            if let TapeEntry { kind: NodeKind::List | NodeKind::Map, end, .. } =
                self.tape.entries[index]
            {
                rest.start = end;
            }
            Some(self.tape.node(index))
        })
    }

    /// Visits a map's keys and values, with `<<` merged. Of two equal keys, the later one counts.
    ///
    /// As in kubectl, that holds for merged keys too, although YAML says that they give way.
    pub fn for_each_entry(self, visit: &mut dyn FnMut(Self, Self)) {
        let mut items = self.items().take_while(|_| self.is_map());
        while let (Some(key), Some(value)) = (items.next(), items.next()) {
            if !key.is_merge_key() {
                visit(key, value);
            } else if value.is_map() {
                value.for_each_entry(visit);
            } else {
                Vec::from_iter(value.items())
                    .iter()
                    .rev()
                    .for_each(|map| map.for_each_entry(visit));
            }
        }
    }

    /// Visits the values of a map or the items of a list, each with the step to it and the byte at
    /// which its key starts, or else the item.
    pub fn for_each_child(self, visit: &mut dyn FnMut(Segment, usize, Self)) {
        self.for_each_entry(&mut |key, value| visit(Segment::Key(key.to_key()), key.offset, value));
        for (index, item) in self.items().take_while(|_| self.is_list()).enumerate() {
            visit(Segment::Index(index), item.offset, item);
        }
    }

    /// The value under a key of this map.
    pub fn get(self, name: &str) -> Option<Self> {
        let mut found = None;
        self.for_each_entry(&mut |key, value| {
            if key.text() == Some(name) {
                found = Some(value);
            }
        });
        found
    }

    /// The text of the scalar at a path of keys, unless it is null.
    pub fn text_at(self, keys: &[&str]) -> Option<&'a str> {
        keys.iter().try_fold(self, |node, key| node.get(key)).filter(|it| !it.is_null())?.text()
    }

    /// A scalar as the name of a field: `on` is `true`, and `0x10` is `16`.
    pub fn to_key(self) -> String {
        match self.to_value(&mut |_, _| {}) {
            Value::String(text) => text,
            // kubectl refuses such a key, so there is only the plain meaning to go by.
            Value::Null => self.text().unwrap_or_default().to_owned(),
            other => other.to_string(),
        }
    }

    /// The node as JSON, with its aliases expanded.
    pub fn to_value(self, on_odd_key: &mut dyn FnMut(Self, OddKey)) -> Value {
        let text = self.text().unwrap_or_default();
        match self.entry.kind {
            NodeKind::Plain if self.tape.keeps_floats && text.contains(['.', 'e', 'E']) => {
                serde_json::from_str(text).unwrap_or_else(|_| text.into())
            }
            NodeKind::Plain => PlainScalar::resolve(text).into_value(text),
            NodeKind::Quoted | NodeKind::Alias => text.into(),
            NodeKind::List => {
                let mut items = Vec::with_capacity(self.items().count());
                items.extend(self.items().map(|item| item.to_value(on_odd_key)));
                Value::Array(items)
            }
            NodeKind::Map => {
                let mut map = Map::new();
                // To override a key is what `<<` is for.
                let merges = LazyCell::new(|| self.items().step_by(2).any(Self::is_merge_key));
                self.for_each_entry(&mut |key, value| {
                    let name = key.to_key();
                    if key.text() != Some(&name) {
                        on_odd_key(key, OddKey::Respelt);
                    } else if key.is_null() {
                        on_odd_key(key, OddKey::Null);
                    }
                    let replaced = map.insert(name, value.to_value(on_odd_key));
                    if replaced.is_some() && !*merges {
                        on_odd_key(key, OddKey::Repeated);
                    }
                });
                // Another crate in the build can make serde_json keep the input's order.
                map.sort_keys();
                Value::Object(map)
            }
        }
    }
}
