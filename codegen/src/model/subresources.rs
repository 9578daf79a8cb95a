//! Checks the subresources that the settings declare, and names their methods.

use std::collections::BTreeSet;

use crdsmith_compiler::schema::{Crd, Version};
use crdsmith_compiler::select::{selectors, selects};
use crdsmith_compiler::settings::{Exchange, Subresource, Verb};

use super::names::{Style, is_identifier};
use crate::{Diagnostic, Diagnostics, Settings};

/// The methods that `kube::Api` has for a generated kind, which would hide or clash with a new one.
const TAKEN: &str = "all all_with apply_status clone constrain constrain_default create \
    create_subresource delete delete_collection delete_opt entry get get_metadata get_metadata_opt \
    get_metadata_opt_with get_metadata_with get_opt get_scale get_status get_subresource get_with \
    into into_client list list_metadata namespace patch patch_metadata patch_scale patch_status \
    patch_status_fields patch_subresource replace replace_scale replace_status replace_subresource \
    replicas resource_url scale_if_unchanged scale_to unconstrain update_status watch \
    watch_metadata";

/// The subresources of one version, each with the name of its method.
pub(crate) fn declared<'a>(
    crd: &Crd,
    version: &Version,
    settings: &'a Settings,
) -> Vec<(String, &'a Subresource)> {
    let entries = settings.subresources.iter();
    let entries = entries.filter(|entry| selects(&entry.kind, crd, version));
    entries.map(|entry| (method(entry), entry)).collect()
}

fn method(entry: &Subresource) -> String {
    match &entry.method {
        Some(method) => method.to_string(),
        None => Style::Field.plain(&entry.name),
    }
}

pub(super) fn check(crds: &[Crd], settings: &Settings, diagnostics: &mut Diagnostics) {
    let versions = || crds.iter().flat_map(|crd| crd.versions.iter().map(move |it| (crd, it)));
    for entry in &settings.subresources {
        let kind = entry.kind.as_str();
        if !versions().any(|(crd, version)| selects(kind, crd, version)) {
            let message = format!("no kind or version matches `{kind}`");
            let error = entry.kind.place().error(message);
            diagnostics.push(error.suggest(kind, selectors(crds)));
        }
        let rules = [check_name, check_method, check_verb, check_types];
        diagnostics.extend(rules.iter().filter_map(|rule| rule(entry).err()));
    }
    for (crd, version) in versions() {
        let mut seen = BTreeSet::new();
        for (method, entry) in declared(crd, version, settings) {
            if let Some(method) = seen.replace(method) {
                let message =
                    format!("`{}` has two subresource methods named `{method}`", crd.kind);
                let error = entry.name.place().error(message);
                diagnostics.push(error.help("give one of them another name with `method`"));
            }
        }
    }
}

fn check_name(entry: &Subresource) -> Result<(), Diagnostic> {
    let (name, place) = (entry.name.as_str(), entry.name.place());
    let is_segment = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if name == "status" || name == "scale" {
        let error = place.error(format!("the CRD itself declares the {name} subresource"));
        return Err(error.help(format!("add `subresources.{name}` to the CRD's version instead")));
    }
    if !name.split('/').all(is_segment) {
        let error = place.error(format!("{name:?} cannot be the name of a subresource"));
        return Err(error.help("use letters, digits, `-`, `_` and `.`, with `/` between segments"));
    }
    Ok(())
}

fn check_method(entry: &Subresource) -> Result<(), Diagnostic> {
    let place = entry.method.as_ref().unwrap_or(&entry.name).place();
    let name = method(entry);
    if entry.method.is_some() && (!is_identifier(&name) || Style::Field.plain(&name) != name) {
        let error = place.error(format!("{name:?} cannot be the name of a method"));
        return Err(error.help("choose a snake_case name that is not a keyword"));
    }
    if TAKEN.split(' ').any(|taken| taken == name) {
        let error = place.error(format!("`kube::Api` already has a method `{name}`"));
        return Err(error.help("choose another name with `method`"));
    }
    Ok(())
}

fn check_verb(entry: &Subresource) -> Result<(), Diagnostic> {
    let Some(verb) = &entry.verb else { return Ok(()) };
    let (message, help) = match (entry.exchange, **verb) {
        // RBAC calls it `create`, although a WebSocket always opens with a GET.
        (Exchange::Exec, Verb::Update | Verb::Patch | Verb::Delete) => {
            ("an exec exchange opens a WebSocket, which this verb cannot", "remove `verb`")
        }
        (Exchange::Text, Verb::Patch) => ("a patch cannot be text", "write `exchange = \"json\"`"),
        _ => return Ok(()),
    };
    Err(verb.place().error(message).help(help))
}

fn check_types(entry: &Subresource) -> Result<(), Diagnostic> {
    for (key, ty) in [("request", &entry.request), ("response", &entry.response)] {
        let Some(ty) = ty else { continue };
        let (text, place) = (ty.as_str(), ty.place());
        let is_nothing = text == "()";
        if entry.exchange == Exchange::Exec || entry.exchange == Exchange::Text && !is_nothing {
            let error = place.error(format!("only a JSON exchange has a `{key}` type"));
            return Err(error.help("remove it, or write `exchange = \"json\"`"));
        }
        if key == "request" && !is_nothing && !entry.verb_or_default().has_body() {
            let error =
                place.error(format!("a {} has no body", entry.verb_or_default().http_method()));
            return Err(
                error.help("remove `request`, or set `verb` to `create`, `update` or `patch`")
            );
        }
        if !is_nothing && syn::parse_str::<syn::TypePath>(text).is_err() {
            let error = place.error(format!("`{text}` is not a Rust type"));
            return Err(
                error.help("write a path such as `my_types::Backup`, or `Self` for the kind")
            );
        }
    }
    Ok(())
}
