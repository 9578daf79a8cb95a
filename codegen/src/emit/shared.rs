//! The module for the structs and enums that several positions have.

use quote::quote;

use super::scope::{Scope, feature_gate};
use super::{docs, impls, module::Module, types};
use crate::Layout;
use crate::markdown::code;
use crate::model::{Kind, Model, SHARED};

/// The definitions that several kinds have, and a module for each kind that has its own.
pub(super) fn module(model: &Model<'_>) -> Option<Module> {
    let docs =
        "One definition for each shape that several fields have. Each field's position exports it.";
    let mut module = filled(Module::private(SHARED, docs), model, &[SHARED.to_owned()]);
    for unit in &model.units {
        for kind in unit.kinds.iter().filter(|kind| !model.defined_in(&path(kind)).is_empty()) {
            let mut own = match model.settings.layout == Layout::Inline {
                true => kind_module(model, kind)?,
                false => Module::apart(&kind.shared_module),
            };
            own.attributes = feature_gate(unit.feature.as_ref());
            if kind.shared_module == SHARED {
                own.attributes.extend(quote!(#[allow(clippy::module_inception)]));
            }
            module.children.push(own);
        }
    }
    module.is_minor = module.items.is_empty();
    (!module.children.is_empty()).then_some(module)
}

fn path(kind: &Kind<'_>) -> [String; 2] {
    [SHARED.to_owned(), kind.shared_module.clone()]
}

/// The definitions that only one kind has, in several versions or fields.
pub(crate) fn kind_module(model: &Model<'_>, kind: &Kind<'_>) -> Option<Module> {
    let docs =
        format!("The shapes that several fields or versions of {} have.", code(&kind.crd.kind));
    let module = filled(Module::public(&kind.shared_module, &docs), model, &path(kind));
    (!module.children.is_empty()).then_some(module)
}

fn filled(mut module: Module, model: &Model<'_>, path: &[String]) -> Module {
    let shapes = model.defined_in(path).iter().filter(|id| model.home(**id).shared.is_some());
    let mut shapes = Vec::from_iter(shapes.copied());
    shapes.sort_by_key(|id| &model.home(*id).name);
    let scope = Scope::new(model, path).declaring(shapes.iter().map(|id| &model.home(*id).name));
    if shapes.iter().any(|id| types::needs_runtime(model, *id)) {
        module.items = scope.use_runtime();
    }
    for id in shapes {
        let docs = model.home(id).shared.as_ref().map(docs::of_shared).unwrap_or_default();
        module.items.extend(types::definition(model, id, docs, &scope));
    }
    module.children.extend(impls::module(model, path, None));
    module
}
