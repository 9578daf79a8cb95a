//! What a program can name in the generated code, as plain data that two revisions can be compared by.
//!
//! Fields and variants come from the model. Methods, constants and traits are read off the tokens that
//! [`impls`] makes, so that no list of them has to be kept in step.

use std::collections::BTreeMap;

use crdsmith_compiler::parallel;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use super::impls::{self, ImplTarget};
use super::{groups, kopium, root::Root, scope::Scope, spelling, types, union};
use crate::model::{Body, KOPIUM, Model, ShapeId};

/// The public items of one output.
pub(crate) struct Api {
    /// Each root type, by the module of its kind.
    pub roots: BTreeMap<String, RootApi>,
    /// Each definition, by its shape's index.
    pub types: Vec<TypeApi>,
    /// The path of a type, by each other path at which it is exported.
    pub aliases: BTreeMap<String, String>,
}

/// One version of one kind.
pub(crate) struct RootApi {
    pub name: String,
    pub shape: ShapeId,
    pub is_deprecated: bool,
}

/// A struct or an enum.
#[derive(Default)]
pub(crate) struct TypeApi {
    pub is_non_exhaustive: bool,
    /// Its members, by their sort and name.
    pub members: BTreeMap<(Sort, String), Member>,
    /// The struct or enum within each field that has one, by the field's name.
    pub inner: BTreeMap<String, InnerType>,
    /// The enum of each union, by its name.
    pub views: BTreeMap<String, TypeApi>,
}

/// The type within a field.
pub(crate) struct InnerType {
    pub name: String,
    /// The module of its own inner types, if it has any.
    pub module: Option<String>,
    pub shape: ShapeId,
}

/// The sorts of member.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sort {
    Field,
    Variant,
    Function,
    Constant,
    Trait,
    Cursor,
    /// A root type's variant of `AnyResource`, or its cargo feature.
    Other,
}

/// Something that a program can use of a type.
pub(crate) struct Member {
    /// Such as ``field `size: Option<i64>` ``. Two revisions with the same text are used in the same way.
    pub text: String,
    /// The field that this is a setter, a getter, a cursor or a constant for.
    pub field: Option<String>,
}

pub(crate) fn of(model: &Model<'_>) -> Api {
    let mut versions = BTreeMap::<_, Vec<_>>::new();
    for unit in &model.units {
        for kind in &unit.kinds {
            for resource in &kind.resources {
                let root =
                    Root { scope: Scope::bare(model), ..Root::new(model, unit, kind, resource) };
                versions.entry(resource.module[..2].join("::")).or_default().push(root);
            }
        }
    }
    let by_shape =
        BTreeMap::from_iter(versions.values().flatten().map(|root| (root.resource.root, root)));
    let shapes = Vec::from_iter((0..model.shapes().len()).map(ShapeId));
    let types = parallel::map(shapes, |id| type_api(model, id, by_shape.get(&id).copied()));

    let (mut roots, mut aliases) = (BTreeMap::new(), BTreeMap::new());
    for (version, kinds) in &versions {
        for (Root { resource, .. }, exports) in kinds.iter().zip(groups::exports(kinds)) {
            let module = resource.module.join("::");
            aliases.extend(
                exports
                    .iter()
                    .map(|name| (format!("{version}::{name}"), format!("{module}::{name}"))),
            );
            let is_deprecated = resource.version.deprecation.is_some();
            roots.insert(
                module,
                RootApi { name: resource.name.clone(), shape: resource.root, is_deprecated },
            );
        }
        for alias in kopium::aliases(kinds).into_iter().flatten() {
            aliases.insert(
                format!("{version}::{KOPIUM}::{}", alias.name),
                format!("{version}::{}", alias.path.join("::")),
            );
        }
    }
    Api { roots, types, aliases }
}

fn type_api(model: &Model<'_>, id: ShapeId, root: Option<&Root<'_>>) -> TypeApi {
    let (shape, scope) = (model.shape(id), &Scope::bare(model));
    let is_non_exhaustive =
        model.settings.non_exhaustive || types::is_given_non_exhaustive(model, id);
    let mut api = TypeApi { is_non_exhaustive, ..TypeApi::default() };
    match &shape.body {
        Body::Enum(values) => {
            types::variants(values).for_each(|name| api.add(Sort::Variant, &name, quote!(#name)));
        }
        Body::Struct { .. } if types::has_default(shape) => {
            api.add(Sort::Trait, &"Default", quote!(Default))
        }
        Body::Struct { .. } => {}
    }
    for field in shape.fields() {
        let (name, ty) =
            (super::ident(&field.names.field), spelling::field_type(model, id, field, scope));
        api.add(Sort::Field, &name, quote!(#name: #ty));
        if let Some(shape) = field.ty.shape() {
            let module = model.shape(shape).has_inner_types().then(|| field.names.module.clone());
            api.inner.insert(
                name.to_string(),
                InnerType { name: field.names.ty.clone(), module, shape },
            );
        }
    }
    for union in union::of(shape) {
        let mut view =
            TypeApi { is_non_exhaustive: model.settings.non_exhaustive, ..TypeApi::default() };
        // A change of a member's type is reported at its field.
        union.members.iter().for_each(|(_, name)| view.add(Sort::Variant, name, quote!(#name)));
        api.views.insert(union.view, view);
    }
    if let Some(Root { resource, .. }) = root {
        let feature =
            resource.feature.iter().map(|name| ("feature", format!("cargo feature `{name}`")));
        for (name, text) in
            feature.chain([("variant", format!("variant `AnyResource::{}`", resource.variant))])
        {
            api.members.insert((Sort::Other, name.to_owned()), Member { text, field: None });
        }
    }
    let tokens = impls::items(&ImplTarget { model, id, shape, ty: quote!(Self), root, scope });
    let file: syn::File = syn::parse2(tokens).expect("the emitters make items");
    file.items.iter().for_each(|item| api.add_item(item));
    api.tie_to_fields();
    api
}

impl TypeApi {
    fn add(&mut self, sort: Sort, name: &dyn ToString, declaration: TokenStream) {
        let noun = match sort {
            Sort::Field => "field",
            Sort::Variant | Sort::Other => "variant",
            Sort::Function => "function",
            Sort::Constant => "constant",
            Sort::Trait => "trait",
            Sort::Cursor => "cursor",
        };
        let text = format!("{noun} `{}`", tidy(&declaration));
        self.members.insert((sort, name.to_string()), Member { text, field: None });
    }

    fn add_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Impl(syn::ItemImpl { trait_: Some((path, _)), .. }) => {
                if let Some(name) = path.segments.last() {
                    self.add(Sort::Trait, &name.ident, name.to_token_stream());
                }
            }
            syn::Item::Impl(block) => block.items.iter().for_each(|item| self.add_associated(item)),
            syn::Item::Macro(call) => self.add_rows(&call.mac),
            _ => {}
        }
    }

    fn add_associated(&mut self, item: &syn::ImplItem) {
        match item {
            syn::ImplItem::Fn(syn::ImplItemFn { vis: syn::Visibility::Public(_), sig, .. }) => {
                // A caller does not see the names of the parameters.
                let parameters = sig.inputs.iter().map(|input| match input {
                    syn::FnArg::Typed(parameter) => parameter.ty.to_token_stream(),
                    syn::FnArg::Receiver(receiver) => receiver
                        .to_token_stream()
                        .into_iter()
                        .skip_while(|it| it.to_string() == "mut")
                        .collect(),
                });
                let (name, output) = (&sig.ident, &sig.output);
                self.add(Sort::Function, name, quote!(#name(#(#parameters),*) #output));
            }
            syn::ImplItem::Const(syn::ImplItemConst { ident, ty, .. }) => {
                self.add(Sort::Constant, ident, quote!(#ident: #ty));
            }
            _ => {}
        }
    }

    /// Adds what a macro of the runtime makes of its rows. Each row after the first begins with a method's name.
    fn add_rows(&mut self, call: &syn::Macro) {
        let tokens = Vec::from_iter(call.tokens.clone());
        let is = |token: &TokenTree, text: &str| {
            !matches!(token, TokenTree::Group(_)) && token.to_string() == text
        };
        let rows = tokens.split(|token| is(token, ";")).skip(1).filter_map(<[_]>::split_first);
        match call.path.segments.last().map(|it| it.ident.to_string()).as_deref() {
            Some("setters") => {
                for (name, rest) in rows {
                    if let Some(TokenTree::Group(parameter)) = rest.last() {
                        let ty = parameter.stream();
                        self.add(Sort::Function, name, quote!(#name(self, #ty) -> Self));
                    }
                }
            }
            Some("builder") => {
                let names = rows.map(|(name, _)| name);
                self.add(Sort::Function, &"builder", quote!(builder() #(.#names(_))* .build()));
            }
            Some("cursors") => {
                for (name, rest) in rows {
                    // After the type come the key and a union's other members, which a caller does not see.
                    let is_list = |it: &TokenTree| matches!(it, TokenTree::Group(it) if it.delimiter() == Delimiter::Bracket);
                    let ty = rest
                        .split(|token| is(token, "as") || is_list(token))
                        .next()
                        .unwrap_or_default();
                    let ty =
                        ty.split_last().filter(|(last, _)| is(last, ",")).map_or(ty, |(_, ty)| ty);
                    self.add(Sort::Cursor, name, quote!(#name #(#ty)*));
                }
            }
            _ => {}
        }
    }

    /// Notes which members come and go with a field, so that a report names only the field.
    fn tie_to_fields(&mut self) {
        let fields = self.members.keys().filter(|(sort, _)| *sort == Sort::Field);
        for field in Vec::from_iter(fields.map(|(_, name)| name.clone())) {
            let plain = field.trim_start_matches("r#");
            let stem = plain.trim_end_matches('_');
            for key in [
                (Sort::Function, format!("with_{stem}")),
                (Sort::Function, format!("{stem}_or_default")),
                (Sort::Constant, plain.to_uppercase()),
                (Sort::Cursor, field.clone()),
                (Sort::Cursor, format!("{field}_")),
            ] {
                self.members.entry(key).and_modify(|member| member.field = Some(field.clone()));
            }
        }
    }
}

/// Tokens as a person would write them, without the paths of the runtime and the standard library.
fn tidy(tokens: &TokenStream) -> String {
    let mut text = tokens.to_string().replace(" :: ", "::");
    for module in
        ["rt::partial::", "rt::client::", "rt::private::resource::", "rt::", "std::collections::"]
    {
        text = text.replace(&format!(" {module}"), " ").replace(&format!("({module}"), "(");
    }
    let closer = [
        (" <", "<"),
        ("< ", "<"),
        (" >", ">"),
        (" ,", ","),
        (" :", ":"),
        ("& ", "&"),
        (" . ", "."),
        (" (", "("),
        (",(", ", ("),
        ("->(", "-> ("),
    ];
    closer.iter().fold(text, |text, (spaced, close)| text.replace(spaced, close))
}
