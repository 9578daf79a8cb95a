//! The attributes that let a derive of another crate see a type as it is in JSON.
//!
//! Such derives read serde's attributes, which Rust allows only on a type that has one of serde's own
//! derives. So these types derive `Deserialize`, as a call of the runtime's reader:
//!
//! ```text
//! #[derive(Clone, PartialEq, utoipa::ToSchema, rt::serde::Deserialize)]
//! #[serde(crate = "rt::serde", from = "rt::private::wire::Read<Self>")]
//! pub struct Limits {
//!     #[serde(rename = "maxSize")]
//!     pub max_size: Option<i64>,
//!     #[serde(skip)]
//!     pub unknown_fields: rt::UnknownFields,
//! }
//! ```

use proc_macro2::TokenStream;
use quote::quote;

use super::scope::{Scope, Std, checked_tokens, ident};
use crate::model::{Body, Field, Model, Presence, ShapeId, Ty, is_foreign_derive, is_utoipa};

/// A type that has a derive of another crate.
pub(super) struct ForeignDerives<'a> {
    model: &'a Model<'a>,
    id: ShapeId,
    has_utoipa: bool,
}

impl<'a> ForeignDerives<'a> {
    pub fn of(model: &'a Model<'a>, id: ShapeId) -> Option<Self> {
        let derives = &model.shape(id).derives;
        let has_utoipa = derives.iter().any(|path| is_utoipa(path));
        derives.iter().any(|path| is_foreign_derive(path)).then_some(Self { model, id, has_utoipa })
    }

    /// The attributes of the type itself.
    pub fn on_type(&self) -> TokenStream {
        // utoipa would take two types of one name for the same.
        let home = self.model.home(self.id);
        let path = home.module.iter().chain([&home.name]).map(|part| ident(part));
        let is_named = self
            .model
            .shape(self.id)
            .attributes
            .iter()
            .any(|text| text.replace(' ', "").contains("as="));
        let name = (self.has_utoipa && !is_named).then(|| quote!(#[schema(as = #(#path)::*)]));
        quote! {
            #[derive(rt::serde::Deserialize)]
            #[serde(crate = "rt::serde", from = "rt::private::wire::Read<Self>")]
            #name
        }
    }

    pub fn on_field(&self, field: &Field<'_>, scope: &Scope) -> TokenStream {
        let key = field.key;
        let is_renamed = key != field.names.field.trim_start_matches("r#");
        let rename = is_renamed.then(|| quote!(#[serde(rename = #key)]));
        // The user's own `field-attributes` have the last word.
        let is_described = field.attributes.iter().any(|text| text.contains("value_type"));
        let described = (self.has_utoipa && !is_described).then(|| self.json_type(field, scope));
        let described = described.flatten().into_iter();
        quote!(#rename #(#[schema(value_type = #described)])*)
    }

    /// The attributes of a root type's `metadata`.
    pub fn on_metadata(&self) -> Option<TokenStream> {
        self.has_utoipa.then(|| quote!(#[schema(value_type = Object)]))
    }

    /// The attributes of a struct's `unknown_fields`, or of an enum's `Unlisted`.
    pub fn on_catch_all(&self) -> TokenStream {
        let given = match self.model.shape(self.id).body {
            Body::Struct { .. } => &self.model.settings.unknown_fields_attributes,
            Body::Enum(_) => &self.model.settings.unlisted_attributes,
        };
        let given = given.iter().flatten().map(|attribute| checked_tokens(attribute));
        quote!(#[serde(skip)] #(#given)*)
    }

    /// Another name for a field's type, if utoipa would take its own for that of a well-known type.
    pub fn alias(&self, field: &Field<'_>) -> Option<String> {
        const WELL_KNOWN: &[&str] = &[
            "Box", "Date", "DateTime", "Decimal", "Duration", "Object", "Option", "String", "Ulid",
            "Url", "Uuid", "Value", "Vec",
        ];
        let name = &field.names.ty;
        (self.has_utoipa && WELL_KNOWN.contains(&name.as_str())).then(|| format!("_{name}"))
    }

    /// What utoipa is to take a field for, if its own type has one of the runtime's.
    fn json_type(&self, field: &Field<'_>, scope: &Scope) -> Option<TokenStream> {
        let stand_in = match field.ty.innermost() {
            Ty::Timestamp | Ty::Date | Ty::Duration | Ty::Bytes => Some("String"),
            Ty::Number => Some("f64"),
            Ty::Metadata | Ty::Object => Some("Object"),
            Ty::IntOrString | Ty::Quantity | Ty::Any => Some("Value"),
            _ => None,
        };
        let alias = self.alias(field);
        if stand_in.is_none() && alias.is_none() && field.presence != Presence::OptionalOrNull {
            return None;
        }
        let mut field = field.clone();
        field.names.ty = alias.unwrap_or(field.names.ty);
        let ty = stand_in.map_or(field.ty.clone(), |name| with_innermost(&field.ty, name));
        let value =
            super::spelling::value_type(self.model, self.id, &Field { ty, ..field.clone() }, scope);
        let option = scope.std(Std::Option);
        Some(if field.presence == Presence::Required { value } else { quote!(#option<#value>) })
    }
}

/// The same lists and maps around another type.
fn with_innermost(ty: &Ty, name: &str) -> Ty {
    match ty {
        Ty::List(inner) => Ty::List(Box::new(with_innermost(inner, name))),
        Ty::Map(inner) => Ty::Map(Box::new(with_innermost(inner, name))),
        Ty::OrNull(inner) => Ty::OrNull(Box::new(with_innermost(inner, name))),
        _ => Ty::Foreign(name.to_owned()),
    }
}
