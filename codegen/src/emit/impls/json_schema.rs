//! `schemars::JsonSchema`, answered with the CRD's own schema.

use proc_macro2::TokenStream;
use quote::quote;
use serde_json::{Value, json};

use super::subject::ImplTarget;
use crate::model::Ty;

/// Each impl holds its own level of the schema and asks its fields' types for theirs, so the
/// output grows with the number of shapes and not with their depth.
pub(super) fn implementation(
    ImplTarget { model, id, shape, ty: name, scope, .. }: &ImplTarget<'_>,
) -> TokenStream {
    let home = model.home(*id);
    let mut own = shape.json_schema.clone().unwrap_or_default();
    let mut inner = Vec::new();
    for field in shape.fields() {
        let Some(inner_id) = field.ty.shape() else { continue };
        let Some(Value::Object(supplied)) = &model.shape(inner_id).json_schema else { continue };
        let pointer = format!(
            "/properties/{}{}",
            field.key.replace('~', "~0").replace('/', "~1"),
            elements(&field.ty)
        );
        if let Some(Value::Object(keywords)) = own.pointer_mut(&pointer) {
            keywords.retain(|keyword, _| !supplied.contains_key(keyword));
            let ty = scope.item(&home.inner, &field.names.ty);
            inner.push(quote!((#pointer, #ty::json_schema(generator))));
        }
    }
    drop_redundant_any_of(&mut own);
    let generator = if inner.is_empty() { quote!(_) } else { quote!(generator) };
    let json = own.to_string();
    let full_name = format!("{}.{}", home.module.join("."), home.name);
    quote! {
        impl rt::schemars::JsonSchema for #name {
            fn inline_schema() -> bool {
                true
            }
            fn schema_name() -> std::borrow::Cow<'static, str> {
                #full_name.into()
            }
            fn json_schema(#generator: &mut rt::schemars::SchemaGenerator) -> rt::schemars::Schema {
                rt::private::assemble_schema(#json, &[#(#inner),*])
            }
        }
    }
}

/// The JSON pointer from a field's schema to that of the struct or enum inside it.
fn elements(ty: &Ty) -> String {
    match ty {
        Ty::List(item) => format!("/items{}", elements(item)),
        Ty::Map(value) => format!("/additionalProperties{}", elements(value)),
        Ty::OrNull(value) => elements(value),
        _ => String::new(),
    }
}

/// kube's derive would empty these branches, and `x-kubernetes-int-or-string` says the same.
fn drop_redundant_any_of(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    if keywords.contains_key("x-kubernetes-int-or-string")
        && keywords.get("anyOf") == Some(&json!([{ "type": "integer" }, { "type": "string" }]))
    {
        keywords.retain(|keyword, _| keyword != "anyOf");
    }
    keywords.values_mut().for_each(drop_redundant_any_of);
}
