//! Sets aside what a repository holds that looks like a CRD and is not one to use.
//!
//! | Found | It is passed over if | With |
//! |---|---|---|
//! | A Helm template | A rendered copy of its CRD is there too | No message |
//! | A kustomize patch | It says `$patch`, a kustomization names it, or it is only a part | A warning |
//! | A Crossplane XRD | Always | A warning, unless its CRD is there too |
//!
//! Anything else stays, to be refused when it is checked. So no kind is left out silently.

use std::collections::BTreeMap;

use super::packed::{Need, Packed};
use super::tape::Node;
use super::{kustomize::Patches, names::CrdNames, patterns::Excluded, template};
use crate::diagnostic::{Diagnostic, Diagnostics};

/// Which paths a run reads, and how much it needs of each CRD.
pub struct LoadScope<'a> {
    /// The paths that are not to be read.
    pub excluded: Excluded,
    /// How much is needed of the CRD with these names.
    pub need: &'a dyn Fn(&CrdNames) -> Need,
}

/// Reads every path, and needs every CRD whole.
impl Default for LoadScope<'_> {
    fn default() -> Self {
        Self { excluded: Excluded::default(), need: &|_| Need::Whole }
    }
}

/// Whether a document is a whole CRD, or only a part of one.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Whole,
    /// It lacks something that every CRD has. It is a patch, or a CRD with a mistake.
    Incomplete,
    /// It has none of `group`, `names` and `scope`.
    Fragment,
    /// It has kustomize's `$patch`.
    Directive,
}

/// The CRDs to use, each marked with how much of it is needed.
pub fn usable_crds(
    found: Vec<Packed>,
    patches: &Patches,
    scope: &LoadScope<'_>,
    diagnostics: &mut Diagnostics,
) -> Vec<Packed> {
    let found = Vec::from_iter(found.into_iter().map(|crd| (extent(&crd), crd)));
    let is_named_patch = |crd: &Packed| patches.has(&crd.document.source.name);
    let whole =
        found.iter().filter(|(extent, crd)| *extent == Extent::Whole && !is_named_patch(crd));
    let all = NameIndex::of(whole.clone().map(|(_, crd)| crd));
    let rendered = whole.map(|(_, crd)| crd).filter(|it| it.content.is_ok() && !it.is_template());
    let rendered = NameIndex::of(rendered);

    let (mut crds, mut set_aside) = (Vec::new(), Vec::new());
    for (extent, mut crd) in found {
        let target = all.by_name(&crd.names).first();
        let is_found = crd.document.source.found_in_folder;
        let is_patch = match extent {
            Extent::Whole => is_named_patch(&crd) && target.is_some(),
            Extent::Incomplete => is_named_patch(&crd) || (is_found && target.is_some()),
            Extent::Fragment => is_found || target.is_some(),
            Extent::Directive => true,
        };
        crd.need = (scope.need)(target.filter(|_| is_patch).unwrap_or(&crd.names));
        if crd.is_template() && rendered.has_copy_of(&crd.names) {
            continue;
        }
        if is_patch { set_aside.push(crd) } else { crds.push(crd) }
    }
    if crds.is_empty() {
        // With nothing to patch they were meant as CRDs, and the checks say what they lack.
        crds = std::mem::take(&mut set_aside);
    }
    set_aside.retain(|patch| patch.need == Need::Whole);
    for part in set_aside.extract_if(.., |part| part.content.is_err() && part.is_template()) {
        let warning =
            part.origin.warning("this template has only a part of a CRD, and is left out");
        diagnostics.push(warning.help(template::HELP));
    }
    diagnostics.extend(unapplied(&set_aside));
    report_templates_once(&mut crds);
    crds
}

/// The one warning for all patches. One that sets up conversion matters most: without it, the server
/// would drop fields, as other warnings then say.
fn unapplied(patches: &[Packed]) -> Option<Diagnostic> {
    const HELP: &str = "to apply it, give the output of `kustomize build`";
    let converts = |patch: &&Packed| {
        let spec = patch.content.as_ref().ok().and_then(|it| it.node.get().get("spec"));
        spec.and_then(|spec| spec.text_at(&["conversion", "strategy"])) == Some("Webhook")
    };
    let converting = patches.iter().find(converts);
    let first = converting.or(patches.first())?;
    let message = format!("this is a patch to a CRD, and is not applied{}", nor(patches, first));
    Some(first.origin.warning(message).help(match converting {
        Some(_) => format!(
            "it adds a conversion webhook, which `crd()` and other warnings may not know of; {HELP}"
        ),
        None => HELP.to_owned(),
    }))
}

/// Says that XRDs were passed over, unless their CRDs are there or are not needed.
pub(super) fn composites(
    mut xrds: Vec<Packed>,
    crds: &[Packed],
    scope: &LoadScope<'_>,
) -> Option<Diagnostic> {
    let present = NameIndex::of(crds.iter());
    let is_chosen = |xrd: &Packed| crds.is_empty() || (scope.need)(&xrd.names) == Need::Whole;
    xrds.retain(|xrd| is_chosen(xrd) && present.by_name(&xrd.names).is_empty());
    let first = xrds.first()?;
    let message = format!(
        "this is a Crossplane CompositeResourceDefinition, which is not a CRD and is not read{}",
        nor(&xrds, first)
    );
    let problem =
        if crds.is_empty() { first.origin.error(message) } else { first.origin.warning(message) };
    Some(problem.help(format!(
        "Crossplane makes the CRD from it: apply it to a cluster that runs Crossplane, and read \
         the CRD from there with `--crd {0}` or `kubectl get crd {0} -o yaml`",
        first.names.name.as_deref().unwrap_or("<NAME>")
    )))
}

/// The end of a message about `shown` that mentions the rest of `all`, such as "; nor are 3 more".
fn nor(all: &[Packed], shown: &Packed) -> String {
    match Vec::from_iter(all.iter().filter(|it| !std::ptr::eq(*it, shown)))[..] {
        [] => String::new(),
        [other] => format!("; nor is the one at {}", other.origin),
        ref others => format!("; nor are {} more", others.len()),
    }
}

fn extent(crd: &Packed) -> Extent {
    let Ok(parsed) = &crd.content else {
        // Some charts keep a CRD's `metadata` in a file of its own, which a script joins to the rest.
        let is_header = crd.is_template() && !crd.document.text().contains("spec");
        return if is_header { Extent::Fragment } else { Extent::Whole };
    };
    let root = parsed.node.get();
    let has = |keys: &[&str]| {
        keys.iter().try_fold(root, |node, key| node.get(key)).is_some_and(|it| !Node::is_null(it))
    };
    // Such a key beside `spec`, and not in it, is a mistake in indentation.
    let has_anywhere = |key: &&str| has(&["spec", key]) || has(&[key]);
    let is_legacy = root.text_at(&["apiVersion"]).is_some_and(|it| it.ends_with("v1beta1"));
    if has(&["$patch"]) || has(&["spec", "$patch"]) {
        Extent::Directive
    } else if !["group", "names", "scope"].iter().any(has_anywhere) {
        Extent::Fragment
    } else if has(&["spec", "group"])
        && has(&["spec", "names", "kind"])
        && (has(&["spec", "versions"]) || has(&["spec", "version"]))
        && (has(&["spec", "scope"]) || is_legacy)
    {
        Extent::Whole
    } else {
        Extent::Incomplete
    }
}

/// A template is one mistake, however many documents it has. So each gets the error of the first,
/// and equal errors are reported once.
fn report_templates_once(crds: &mut [Packed]) {
    let mut firsts = BTreeMap::new();
    for crd in crds.iter_mut().filter(|crd| crd.need == Need::Whole) {
        if let Err(error) = &mut crd.content
            && error.is_about_template
        {
            *error = firsts.entry(error.place.file.clone()).or_insert(error.clone()).clone();
        }
    }
}

/// The names of some CRDs, by `metadata.name` and by kind.
#[derive(Default)]
struct NameIndex {
    names: BTreeMap<String, Vec<CrdNames>>,
    kinds: BTreeMap<String, Vec<CrdNames>>,
}

impl NameIndex {
    fn of<'a>(crds: impl Iterator<Item = &'a Packed>) -> Self {
        let mut index = Self::default();
        for Packed { names, .. } in crds {
            for (map, key) in [(&mut index.names, &names.name), (&mut index.kinds, &names.kind)] {
                if let Some(key) = key {
                    map.entry(key.clone()).or_default().push(names.clone());
                }
            }
        }
        index
    }

    fn by_name(&self, names: &CrdNames) -> &[CrdNames] {
        names.name.as_ref().and_then(|name| self.names.get(name)).map_or(&[], Vec::as_slice)
    }

    /// Whether these have a template's kind with all its versions, as far as its names are known.
    fn has_copy_of(&self, template: &CrdNames) -> bool {
        let copies = match &template.kind {
            Some(kind) => self.kinds.get(kind).map_or(&[][..], Vec::as_slice),
            None => self.by_name(template),
        };
        let copies =
            || copies.iter().filter(|it| template.group.is_none() || it.group == template.group);
        let has = |version| copies().any(|copy| copy.versions.contains(version));
        copies().next().is_some() && template.versions.iter().all(has)
    }
}
