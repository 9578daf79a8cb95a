//! The module of one unit's rules. Equal functions, patterns, types and nodes are written once.

mod function;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::Rules;
use super::expr::Pattern;
use super::tree::{Node, Program, Rule};
use super::view::View;
use crate::emit::{Module, Scope, ident};
use crate::model::{Model, Resource, Style, Unit, fingerprint};

const MODULE: &str = "rules";

/// The rules of one unit as Rust.
pub(crate) struct Emitted {
    /// Absent if the unit has no rules.
    pub module: Option<Module>,
    /// The name of each version's root node, by `Resource::variant`.
    roots: BTreeMap<String, Ident>,
}

impl Emitted {
    /// The runtime's `cel::Rules` for a version that has any, as a sibling module writes it.
    pub fn of(&self, resource: &Resource<'_>, schema: &impl ToTokens) -> Option<TokenStream> {
        let (module, root) = (ident(MODULE), self.roots.get(&resource.variant)?);
        let keeps_status = resource.version.status;
        Some(quote! {
            &rt::cel::Rules { schema: &#schema, root: &super::#module::#root, keeps_status: #keeps_status }
        })
    }
}

impl Rules {
    pub fn emit(
        &self,
        model: &Model<'_>,
        unit: &Unit<'_>,
        runtime_features: &mut BTreeSet<&'static str>,
    ) -> Emitted {
        let mut items = Items::default();
        let mut roots = BTreeMap::new();
        for kind in &unit.kinds {
            for resource in &kind.resources {
                if let Some(root) = self.roots.get(&resource.variant) {
                    roots.insert(resource.variant.clone(), items.node(root, &kind.module));
                }
            }
        }
        if roots.is_empty() {
            return Emitted { module: None, roots };
        }
        runtime_features.insert("cel");
        runtime_features.extend(items.parts);
        let path = [&unit.tables[..], &[MODULE.to_owned()]].concat();
        let runtime = Scope::new(model, &path).use_runtime();
        let functions = (!items.programs.is_empty()).then(|| quote!(, Eval, Val));
        let (nodes, others) = (items.nodes, items.others);
        let mut module = Module::private(MODULE, "The CEL rules, and where each applies.");
        // A rule may well compare with 3.14, or ask the same question twice.
        module.attributes = quote!(#[allow(clippy::approx_constant, clippy::nonminimal_bool)]);
        module.items = quote! {
            #runtime
            use rt::cel::{Node, Rule, Type #functions};
            #nodes
            #others
        };
        Emitted { module: Some(module), roots }
    }
}

#[derive(Default)]
struct Items {
    nodes: TokenStream,
    /// Functions, patterns and types.
    others: TokenStream,
    programs: HashMap<Program, Ident>,
    /// The name of each static, by its value.
    statics: HashMap<String, Ident>,
    names: BTreeSet<String>,
    parts: BTreeSet<&'static str>,
}

impl Items {
    /// A name from where an item was first met and what it holds, so that others do not move it.
    fn name(&mut self, hint: &str, sort: &str, content: &str) -> String {
        let stem =
            Style::Module.plain(&format!("{} {sort}", &hint[..hint.floor_char_boundary(40)]));
        let mut hash = fingerprint(content.as_bytes());
        loop {
            let name = format!("{stem}_{:04x}", hash >> 48);
            if self.names.insert(name.clone()) {
                return name;
            }
            hash = fingerprint(&hash.to_le_bytes());
        }
    }

    /// The static that holds `value`, and its definition if it is new.
    fn shared(
        &mut self,
        hint: &str,
        sort: &str,
        ty: TokenStream,
        value: TokenStream,
    ) -> (Ident, TokenStream) {
        let content = value.to_string();
        if let Some(name) = self.statics.get(&content) {
            return (name.clone(), TokenStream::new());
        }
        let name = ident(&self.name(hint, sort, &content).to_ascii_uppercase());
        self.statics.insert(content, name.clone());
        let definition = quote!(static #name: #ty = #value;);
        (name, definition)
    }

    fn node(&mut self, node: &Node, hint: &str) -> Ident {
        let mut fields = Vec::new();
        if let Some(view) = &node.view {
            let ty = self.view(view, hint);
            let rules: Vec<_> = node.rules.iter().map(|rule| self.rule(rule, hint)).collect();
            fields.extend([quote!(ty: &#ty), quote!(rules: &[#(#rules),*])]);
        }
        if !node.properties.is_empty() {
            let (keys, nodes): (Vec<_>, Vec<_>) =
                node.properties.iter().map(|(key, child)| (key, self.node(child, key))).unzip();
            fields.push(quote!(properties: &[#((#keys, &#nodes)),*]));
        }
        if let Some(elements) = &node.elements {
            let elements = self.node(elements, hint);
            fields.push(quote!(elements: Some(&#elements)));
        }
        let rest = (fields.len() < 4).then(|| quote!(..Node::EMPTY));
        let (name, definition) =
            self.shared(hint, "node", quote!(Node), quote!(Node { #(#fields,)* #rest }));
        if !definition.is_empty() {
            self.nodes.extend(quote!(pub #definition));
        }
        name
    }

    fn rule(&mut self, rule: &Rule, hint: &str) -> TokenStream {
        let program = match &rule.check {
            Ok(program) => program,
            Err(why) => return quote!(Rule::uncompiled(#why)),
        };
        let (check, text) = (self.program(program, hint, "rule"), &program.text);
        let mut tokens = match &rule.message {
            Some(message) => quote!(Rule::new(#check, #message)),
            None => quote!(Rule::quoting(#check, #text)),
        };
        if let Some(program) = &rule.message_expression {
            let (function, text) = (self.program(program, hint, "message"), &program.text);
            tokens.extend(quote!(.message_expression(#function, #text)));
        }
        if let Some(reason) = rule.reason.map(ident) {
            tokens.extend(quote!(.reason(rt::validate::Reason::#reason)));
        }
        if let Some(path) = Some(&rule.field_path).filter(|path| !path.is_empty()) {
            tokens.extend(quote!(.field_path(#path)));
        }
        if let Some(old_self) = rule.old_self.map(ident) {
            tokens.extend(quote!(.old_self(rt::cel::OldSelf::#old_self)));
        }
        tokens
    }

    fn program(&mut self, program: &Program, hint: &str, sort: &str) -> Ident {
        if let Some(name) = self.programs.get(program) {
            return name.clone();
        }
        let name = ident(&self.name(hint, sort, &program.text));
        let function = function::function(self, &name, hint, program);
        self.others.extend(function);
        self.programs.insert(program.clone(), name.clone());
        name
    }

    fn pattern(&mut self, Pattern { source, translation }: &Pattern, hint: &str) -> Ident {
        let ty = quote!(rt::pattern::Pattern);
        let value = if source == translation {
            quote!(#ty::new(#source))
        } else {
            quote!(#ty::translated(#source, #translation))
        };
        let (name, definition) = self.shared(hint, "pattern", ty, value);
        self.others.extend(definition);
        name
    }

    fn view(&mut self, view: &View, hint: &str) -> TokenStream {
        let (name, arguments) = match view {
            View::Simple(name) => (*name, None),
            View::Formatted(name, part) => {
                self.parts.insert(part);
                (*name, None)
            }
            View::List(items) => ("List", Some(self.view(items, hint))),
            View::Map(values) => ("Map", Some(self.view(values, hint))),
            View::Set(items) => ("set", Some(self.view(items, hint))),
            View::MapList(items, keys) => {
                let items = self.view(items, hint);
                ("map_list", Some(quote!(#items, &[#(#keys),*])))
            }
            View::Object { properties, is_open } => {
                let (keys, types): (Vec<_>, Vec<_>) =
                    properties.iter().map(|(key, view)| (key, self.view(view, key))).unzip();
                (if *is_open { "Open" } else { "Object" }, Some(quote!([#((#keys, &#types)),*])))
            }
        };
        if matches!(view, View::Set(_) | View::MapList(..)) {
            self.parts.insert("cel-unordered");
        }
        let (variant, arguments) = (ident(name), arguments.into_iter());
        let value = quote!(Type::#variant #((&#arguments))*);
        if !matches!(view, View::Object { properties, .. } if !properties.is_empty()) {
            return value;
        }
        let (name, definition) = self.shared(hint, "type", quote!(Type), value);
        self.others.extend(definition);
        quote!(#name)
    }
}
