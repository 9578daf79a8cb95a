//! The conversions of one kind as a constant.

use crdsmith_engine::convert::{
    Affixes, Change, Differences, Function, Group, KeyedList, Kind, Link, Move, OwnField, Parts,
    Sibling, Split, Supplied, Supply, Tie, Undecided,
};
use proc_macro2::TokenStream;
use quote::quote;

use crate::emit::constant::{Constant, optional, slice, variant};
use crate::emit::scope::{Scope, checked_tokens};
use crate::model::{FunctionPath, Model, USER_MODULE};

/// `versions` are the paths to the statics that validate each version.
pub(super) fn kind(
    kind: &Kind<'_>,
    versions: impl Iterator<Item = TokenStream>,
    model: &Model<'_>,
    scope: &Scope,
) -> TokenStream {
    let versions = slice(kind.versions.iter().zip(versions).map(|(version, table)| {
        let differences = version.differences.tokens();
        quote!(KindVersion { table: &#table, differences: #differences })
    }));
    let links = slice(kind.links.iter().map(|link| Printer { model, scope }.link(link)));
    let storage = kind.storage.tokens();
    quote!(Kind { versions: #versions, storage: #storage, links: #links })
}

/// Prints what may name one of the user's functions.
struct Printer<'p> {
    model: &'p Model<'p>,
    scope: &'p Scope,
}

impl Printer<'_> {
    fn link(
        &self,
        Link { versions, undecided, groups, supplies, ties, drops }: &Link<'_>,
    ) -> TokenStream {
        let (versions, undecided, supplies) =
            (versions.tokens(), undecided.tokens(), supplies.tokens());
        let (ties, drops) = (ties.tokens(), drops.tokens());
        let groups = slice(groups.iter().map(|group| self.group(group)));
        quote! {
            Link {
                versions: #versions,
                undecided: #undecided,
                groups: #groups,
                supplies: #supplies,
                ties: #ties,
                drops: #drops,
            }
        }
    }

    fn group(&self, Group { scopes, moves }: &Group<'_>) -> TokenStream {
        let moves = slice(moves.iter().map(|Move { fields, each, change, is_lossy }| {
            let (fields, each) = (fields.tokens(), each.tokens());
            let change = optional(change.map(|change| self.change(change)));
            quote!(Move { fields: #fields, each: #each, change: #change, is_lossy: #is_lossy })
        }));
        let scopes = scopes.tokens();
        quote!(Group { scopes: #scopes, moves: #moves })
    }

    fn change(&self, change: Change<'_>) -> TokenStream {
        match change {
            Change::Values(tables) => {
                let tables = tables.tokens();
                quote!(Change::Values(#tables))
            }
            Change::Scalar(types) => {
                let types = types.map(variant);
                quote!(Change::Scalar([#(Type::#types),*]))
            }
            Change::List(side) => {
                let side = side.tokens();
                quote!(Change::List(#side))
            }
            Change::Seconds(side) => {
                let side = side.tokens();
                quote!(Change::Seconds(#side))
            }
            Change::KeyedList(KeyedList { list, key, value }) => {
                let (list, value) = (list.tokens(), value.tokens());
                quote!(Change::KeyedList(KeyedList { list: #list, key: #key, value: #value }))
            }
            Change::Affixes(sides) => {
                let sides = sides.map(|Affixes { prefix, suffix, ty }| {
                    let ty = variant(ty);
                    quote!(Affixes { prefix: #prefix, suffix: #suffix, ty: Type::#ty })
                });
                quote!(Change::Affixes([#(#sides),*]))
            }
            Change::Split(Split { joined, separator, parts }) => {
                let parts = match parts {
                    Parts::List(ty) => {
                        let ty = variant(ty);
                        quote!(Parts::List(Type::#ty))
                    }
                    Parts::Fields { types, rest } => {
                        let (types, rest) = (types.iter().copied().map(variant), rest.tokens());
                        quote!(Parts::Fields { types: &[#(Type::#types),*], rest: #rest })
                    }
                };
                let joined = joined.tokens();
                quote!(Change::Split(Split { joined: #joined, separator: #separator, parts: #parts }))
            }
            Change::Functions(functions) => {
                let functions = functions.map(|function| self.function(function));
                quote!(Change::Functions([#(#functions),*]))
            }
        }
    }

    fn function(&self, Function { name, sees_object, .. }: Function<'_>) -> TokenStream {
        let path = match &self.model.function_paths[name] {
            FunctionPath::Local(name) => self.scope.item(&[USER_MODULE.to_owned()], name),
            FunctionPath::Absolute(path) => checked_tokens(path),
        };
        let body = if sees_object {
            quote!(|value, object| call(|argument| #path(argument, object), value))
        } else {
            quote!(|value, _| call(#path, value))
        };
        quote!(Function { name: #name, sees_object: #sees_object, body: Some(#body) })
    }
}

impl Constant for Undecided<'_> {
    fn tokens(&self) -> TokenStream {
        let (path, message, help) = (self.path.tokens(), self.message, self.help);
        quote!(Undecided { path: #path, message: #message, help: #help })
    }
}

impl Constant for Supply<'_> {
    fn tokens(&self) -> TokenStream {
        let (parent, key, value) = (self.parent.tokens(), self.key, self.value.tokens());
        let is_shared = self.is_shared;
        quote!(Supply { parent: #parent, key: #key, value: #value, is_shared: #is_shared })
    }
}

impl Constant for Supplied<'_> {
    fn tokens(&self) -> TokenStream {
        match self {
            Self::Value(literal) => {
                let literal = literal.tokens();
                quote!(Supplied::Value(&#literal))
            }
            Self::Field { depth, keys } => {
                let (depth, keys) = (depth.tokens(), keys.tokens());
                quote!(Supplied::Field { depth: #depth, keys: #keys })
            }
        }
    }
}

impl Constant for OwnField<'_> {
    fn tokens(&self) -> TokenStream {
        let (holder, keys) = (self.holder.tokens(), self.keys.tokens());
        quote!(OwnField { holder: #holder, keys: #keys })
    }
}

impl Constant for Tie<'_> {
    fn tokens(&self) -> TokenStream {
        let (field, owner, siblings) = (self.field.tokens(), self.owner, self.siblings.tokens());
        quote!(Tie { field: #field, owner: #owner, siblings: #siblings })
    }
}

impl Constant for Sibling<'_> {
    fn tokens(&self) -> TokenStream {
        let Self { key, noted_as, is_group, default, other_defaults } = *self;
        let default = optional(default.map(|it| it.tokens()).map(|it| quote!(&#it)));
        let other_defaults = other_defaults.tokens();
        quote! {
            Sibling {
                key: #key,
                noted_as: #noted_as,
                is_group: #is_group,
                default: #default,
                other_defaults: #other_defaults,
            }
        }
    }
}

impl Constant for Differences<'_> {
    fn tokens(&self) -> TokenStream {
        let Self { differs, sources, keys, declared_keys, fields, each } = *self;
        let parts = [
            sources.map(|it| it.tokens()).map(|sources| quote!(sources: Some(#sources))),
            keys.map(|it| it.tokens()).map(|keys| quote!(keys: Some(#keys))),
            declared_keys.map(|it| it.tokens()).map(|keys| quote!(declared_keys: Some(#keys))),
            (!fields.is_empty()).then(|| fields.tokens()).map(|fields| quote!(fields: #fields)),
            each.map(Self::tokens).map(|each| quote!(each: Some(&#each))),
        ];
        let base = if differs { quote!(Differences::DIFFERS) } else { quote!(Differences::SAME) };
        match Vec::from_iter(parts.into_iter().flatten()).as_slice() {
            [] => base,
            parts => quote!(Differences { #(#parts,)* ..#base }),
        }
    }
}
