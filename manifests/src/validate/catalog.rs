//! The CRDs of a run. A kind is unpacked, checked and compiled when it is first asked for, so one
//! that no object has costs little, and its mistakes do not matter.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use crdsmith_compiler::arena::Arena;
use crdsmith_compiler::compile::Compiler;
use crdsmith_compiler::load::Packed;
use crdsmith_compiler::schema::{self, Crd};
use crdsmith_compiler::{Diagnostic, Diagnostics, Settings, lint};
use crdsmith_engine::validate;

use super::ValidateRequest;

/// Owns what a [`Catalog`] makes, by group and kind.
pub(super) struct Definitions(BTreeMap<(String, String), KindDefinitions>);

#[derive(Default)]
struct KindDefinitions {
    packed: Vec<Packed>,
    crd: Option<Crd>,
    arena: Arena,
}

impl Definitions {
    /// A kind that is `included` with the objects replaces one that is `given` apart, as it would
    /// in a cluster.
    pub fn new(given: Vec<Packed>, included: Vec<Packed>, problems: &mut Diagnostics) -> Self {
        let (mut kinds, nameless) = by_kind(given);
        // No object can ask for these, so now is the time to say what they lack.
        schema::check(nameless, problems);
        kinds.extend(by_kind(included).0);
        Self(kinds)
    }
}

/// Sorts CRDs by group and kind, and returns apart those that lack either, or leave it to Helm.
fn by_kind(crds: Vec<Packed>) -> (BTreeMap<(String, String), KindDefinitions>, Vec<Packed>) {
    let (mut kinds, mut nameless) = (BTreeMap::<_, KindDefinitions>::new(), Vec::new());
    for crd in crds {
        match crd.names.key() {
            Some(key) => kinds.entry(key).or_default().packed.push(crd),
            None => nameless.push(crd),
        }
    }
    (kinds, nameless)
}

/// Compiles kinds on demand, for any thread.
pub(super) struct Catalog<'a> {
    kinds: BTreeMap<(&'a str, &'a str), CatalogEntry<'a>>,
    settings: Settings,
}

struct CatalogEntry<'a> {
    /// Threads cannot share an arena, so the one that compiles the kind takes this.
    definition: Mutex<Option<&'a mut KindDefinitions>>,
    compiled: OnceLock<(Option<CatalogKind<'a>>, Diagnostics)>,
}

/// A compiled kind.
pub(super) struct CatalogKind<'a> {
    /// Without its `manifest`.
    pub crd: &'a Crd,
    /// Whether a webhook converts between its versions.
    pub has_webhook: bool,
    /// In the order of the CRD's versions.
    pub tables: Vec<&'a validate::Version<'a>>,
}

/// A kind whose CRD has errors.
pub(super) struct Broken;

impl<'a> Catalog<'a> {
    pub fn new(definitions: &'a mut Definitions, request: &ValidateRequest) -> Self {
        let kinds = definitions.0.iter_mut().map(|((group, kind), definition)| {
            let entry = CatalogEntry {
                definition: Mutex::new(Some(definition)),
                compiled: OnceLock::new(),
            };
            ((group.as_str(), kind.as_str()), entry)
        });
        let mut settings = Settings::default();
        (settings.kubernetes, settings.allow) = (request.release, request.allow.clone());
        Self { kinds: kinds.collect(), settings }
    }

    /// The group and the name of every kind.
    pub fn names(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.kinds.keys().copied()
    }

    pub fn has(&self, group: &str, kind: &str) -> bool {
        self.entry(group, kind).is_some()
    }

    /// A kind, if there is a CRD for it.
    pub fn get<'s>(
        &'s self,
        group: &'s str,
        kind: &'s str,
    ) -> Option<Result<&'s CatalogKind<'a>, Broken>> {
        let entry = self.entry(group, kind)?;
        let (kind, _) = entry.compiled.get_or_init(|| {
            let mut problems = Diagnostics::default();
            let definition = entry.definition.lock().ok().and_then(|mut it| it.take());
            (definition.and_then(|it| compile(it, &self.settings, &mut problems)), problems)
        });
        Some(kind.as_ref().ok_or(Broken))
    }

    fn entry<'s>(&'s self, group: &'s str, kind: &'s str) -> Option<&'s CatalogEntry<'a>> {
        let kinds: &BTreeMap<(&str, &str), _> = &self.kinds;
        kinds.get(&(group, kind))
    }

    /// What is wrong with the kinds that were asked for.
    pub fn problems(&self) -> impl Iterator<Item = Diagnostic> {
        let compiled = self.kinds.values().filter_map(|entry| entry.compiled.get());
        compiled.flat_map(|(_, problems)| problems.iter().cloned())
    }
}

fn compile<'a>(
    KindDefinitions { packed, crd, arena }: &'a mut KindDefinitions,
    settings: &Settings,
    problems: &mut Diagnostics,
) -> Option<CatalogKind<'a>> {
    let checked = lint::definitions(std::mem::take(packed), settings, problems).pop();
    let crd = crd.insert(checked.filter(|_| !problems.has_errors())?);
    // The JSON is much of a CRD's memory, and this is all that is needed of it.
    let has_webhook = crd.manifest.take()["spec"]["conversion"]["strategy"] == "Webhook";
    let crd = &*crd;
    let mut compiler = Compiler::new(arena, settings.kubernetes, problems);
    let tables = crd.versions.iter().map(|version| compiler.version(crd, version)).collect();
    Some(CatalogKind { crd, has_webhook, tables })
}
