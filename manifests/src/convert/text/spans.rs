//! Says at which bytes of a document the parser's nodes are written.

use std::ops::Range;

use yaml_edit::{Mapping, YamlFile, YamlNode};

/// One key of a map, with its value.
pub(super) struct WrittenEntry {
    /// The key as YAML 1.2 reads it.
    pub name: String,
    /// The bytes of the key.
    pub key: Range<usize>,
    pub value: YamlNode,
    /// The byte after the value, or after the colon if no value is written.
    pub end: usize,
}

/// The list or map that is the value of a document.
pub(super) fn root(text: &str) -> Option<YamlNode> {
    let document = text.parse::<YamlFile>().ok()?.document()?;
    let mapping = document.as_mapping().map(YamlNode::Mapping);
    mapping.or_else(|| document.as_sequence().map(YamlNode::Sequence))
}

/// The bytes of a node, without the space before it and the line breaks after it.
pub(super) fn span(text: &str, node: &YamlNode) -> Range<usize> {
    let bytes = node.byte_range();
    let written = text[bytes.start as usize..bytes.end as usize].trim_start_matches([' ', '\n']);
    let (start, length) =
        (bytes.end as usize - written.len(), written.trim_end_matches([' ', '\n']).len());
    // Spaces at the end of a `|` block's last line are a part of its value.
    start..start + length + written[length..].find('\n').unwrap_or(0)
}

/// The entries of a map, in the order of the text.
pub(super) fn entries(text: &str, mapping: &Mapping) -> Vec<WrittenEntry> {
    let entry = |(key, value): (YamlNode, YamlNode)| {
        let (name, key, bytes) =
            (key.as_scalar()?.as_string(), span(text, &key), span(text, &value));
        let end = match text[key.end..].trim_start_matches(' ').strip_prefix(':') {
            _ if !bytes.is_empty() => bytes.end,
            Some(rest) => text.len() - rest.len(),
            None => key.end,
        };
        Some(WrittenEntry { name, key, value, end })
    };
    mapping.iter().filter_map(entry).collect()
}

/// The column of the keys or dashes of a map or list, unless it is in brackets.
pub(super) fn block_column(text: &str, node: &YamlNode) -> Option<usize> {
    let is_block = match node {
        YamlNode::Mapping(mapping) => !mapping.is_flow_style(),
        YamlNode::Sequence(sequence) => !sequence.is_flow_style(),
        _ => false,
    };
    is_block.then(|| text[..span(text, node).start].rsplit('\n').next().map_or(0, str::len))
}
