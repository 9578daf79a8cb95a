//! Says what an `[[allow]]` entry can select a finding by. The finding has a place in the CRD, such as
//! `….properties.spec.properties.size.maximum`, and the entry has the field `spec.size` and the sort `maximum`.

use crdsmith_engine::path::Step;

use crate::Diagnostic;
use crate::allow::FindingKey;
use crate::schema::{Crd, Schema};

pub(super) fn key<'a>(finding: &'a Diagnostic, crd: &'a Crd) -> FindingKey<'a> {
    let place = &finding.place;
    let written = place.path.as_deref().unwrap_or_default();
    // What follows the place of a node, if the finding is in that node.
    let within = |schema: &Schema| {
        let rest = written.strip_prefix(&schema.origin.path().to_string())?;
        (rest.is_empty() || rest.starts_with(['.', '['])).then_some(rest)
    };
    let (mut path, mut rest) = (Vec::new(), None);
    let mut node = crd.versions.iter().map(|it| &it.schema).find(|it| within(it).is_some());
    while let Some(schema) = node {
        rest = within(schema);
        let fields = schema.properties.iter().map(|(key, field)| (Step::Key(key), field));
        let below = fields.chain(schema.element().map(|it| (Step::Each, it)));
        let nearest = below
            .filter_map(|(step, it)| Some((within(it)?.len(), step, it)))
            .min_by_key(|it| it.0);
        path.extend(nearest.map(|(_, step, _)| step));
        node = nearest.map(|(.., child)| child);
    }
    let keywords =
        rest.unwrap_or(written).rsplit('.').map(|key| key.split('[').next().unwrap_or(key));
    let keyword = keywords.into_iter().find(|key| !key.is_empty());
    FindingKey {
        group: &crd.group,
        kind: &crd.kind,
        versions: [place.version.as_deref().unwrap_or_default(), ""],
        path,
        sorts: [keyword.unwrap_or(if rest.is_some() { "schema" } else { "crd" }), ""],
        message: &finding.message,
        file: place.file.as_deref().unwrap_or_default(),
        ..FindingKey::default()
    }
}
