//! A CRD that has been found, and not yet made a value.

use std::sync::Arc;

use serde_json::Value;

use super::names::{CRD_KIND, CrdNames};
use super::tape::{Node, OddKey, SharedNode};
use super::{document::Document, explain, origin::Origin, secrets::KnownKinds, template};
use crate::diagnostic::{Diagnostic, Diagnostics};

/// A CRD as it was written, not yet checked.
pub struct Manifest {
    pub(crate) value: Value,
    pub(crate) origin: Origin,
}

/// How much of a CRD a run needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// The CRD is left out, and the settings may only name it.
    Names,
    /// The CRD is left out, but the settings name its fields. Its problems are not reported.
    Fields,
    /// The CRD is chosen, and so is checked in full.
    Whole,
}

/// A CRD that is still a node of a tape, which takes a tenth of the memory of its [`Manifest`].
///
/// Its problems are reported only when it is unpacked, so a CRD that a run does not need cannot stop that run.
pub struct Packed {
    /// What the CRD is called, even if it does not parse.
    pub names: CrdNames,
    pub(crate) need: Need,
    pub(crate) origin: Origin,
    pub(super) document: Arc<Document>,
    pub(super) content: Result<ParsedCrd, Diagnostic>,
}

/// The content of a CRD that could be parsed.
pub(super) struct ParsedCrd {
    pub node: SharedNode,
    /// The `apiVersion` of a `CustomResourceDefinitionList` around it.
    pub typed_list: Option<String>,
    pub action: Option<template::TemplateAction>,
}

impl Packed {
    /// A document that could not be parsed.
    pub(super) fn broken(document: Arc<Document>, error: Diagnostic) -> Self {
        let (names, origin) =
            (CrdNames::guess(document.text()), Origin::new(Arc::clone(&document)));
        Self { names, need: Need::Whole, origin, document, content: Err(error) }
    }

    /// Whether the CRD seems to be a Helm template.
    pub(super) fn is_template(&self) -> bool {
        self.content.as_ref().map_or_else(|error| error.is_about_template, |it| it.action.is_some())
    }

    /// Whether [`Packed::unpack`] returns anything.
    pub fn can_be_unpacked(&self) -> bool {
        self.content.as_ref().is_ok_and(|it| !it.action.as_ref().is_some_and(|it| it.is_refused))
    }

    /// Returns nothing if it could not be parsed, or is a template that has not been rendered.
    pub fn unpack(self, diagnostics: &mut Diagnostics) -> Option<Manifest> {
        let Self { content, document, origin, .. } = self;
        let ParsedCrd { node, typed_list, action } =
            content.map_err(|error| diagnostics.push(error)).ok()?;
        diagnostics.extend(action.as_ref().map(template::TemplateAction::problem));
        if action.is_some_and(|action| action.is_refused) {
            return None;
        }
        let mut value = node.get().to_value(&mut |key, oddity| {
            if oddity == OddKey::Respelt {
                diagnostics.push(explain::odd_key(&document, key, oddity));
            }
        });
        if let (Value::Object(fields), Some(version)) = (&mut value, typed_list) {
            fields.entry("apiVersion").or_insert(version.into());
            fields.entry("kind").or_insert(CRD_KIND.into());
        }
        Some(Manifest { value, origin })
    }
}

impl KnownKinds {
    /// The kinds of some CRDs, and those that are `built_in`.
    pub fn among<'a>(
        crds: impl IntoIterator<Item = &'a Packed>,
        built_in: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let defined = crds.into_iter().filter_map(|crd| {
            let is_safe = crd.content.as_ref().is_ok_and(|it| !has_password_format(it.node.get()));
            Some((crd.names.kind.as_deref()?, !is_safe))
        });
        Self::new(built_in.into_iter().map(|kind| (kind, false)).chain(defined))
    }
}

fn has_password_format(node: Node<'_>) -> bool {
    node.text_at(&["format"]) == Some("password") || node.items().any(has_password_format)
}
