//! A CEL rule and its expression tree as a constant.

use crdsmith_engine::cel::{Expr, FieldStep, Function, Loop, Macro, Rule};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, quote};

use super::statics::{Hint, Statics};
use crate::emit::constant::{Constant, changed, optional, slice, variant};
use crate::emit::scope::ident;

impl<'a> Statics<'a> {
    /// The name of the static for a rule, which is added if it is new.
    pub fn rule(&mut self, rule: &'a Rule<'a>, hint: Hint<'_>) -> Ident {
        if let Some(name) = self.rules.get(rule) {
            return name.clone();
        }
        self.features.insert("cel");
        let value = constant(rule, hint, self);
        let name = self.name(Hint { key: &format!("{} rule", hint.key), ..hint });
        self.items.push(quote!(static #name: Rule = #value;));
        self.rules.insert(rule, name.clone());
        name
    }
}

fn constant<'a>(rule: &Rule<'a>, hint: Hint<'_>, statics: &mut Statics<'a>) -> TokenStream {
    // Every field is named, so that a new one cannot be forgotten here.
    let Rule { text, check, message, message_expression, reason, field_path, old_self } = *rule;
    let mut printer = Printer { hint, statics };
    let start = match check.map(|check| printer.expr(check)) {
        Ok(check) => quote!(Rule::new(#text, &#check)),
        Err(why) => quote!(Rule::uncompiled(#text, #why)),
    };
    let base = Rule::uncompiled(text, "");
    let fields = [
        message.map(|message| quote!(message: Some(#message))),
        message_expression.map(|(text, expr)| {
            let expr = printer.expr(expr);
            quote!(message_expression: Some((#text, &#expr)))
        }),
        changed("reason", reason, base.reason, |reason| {
            let reason = variant(reason);
            quote!(rt::Reason::#reason)
        }),
        changed("field_path", field_path, base.field_path, |path| path.tokens()),
        changed("old_self", old_self, base.old_self, |old_self| {
            let old_self = variant(old_self);
            quote!(OldSelf::#old_self)
        }),
    ];
    match Vec::from_iter(fields.into_iter().flatten()).as_slice() {
        [] => start,
        fields => quote!(Rule { #(#fields,)* ..#start }),
    }
}

struct Printer<'p, 'a> {
    hint: Hint<'p>,
    statics: &'p mut Statics<'a>,
}

impl<'a> Printer<'_, 'a> {
    fn expr(&mut self, expr: &Expr<'a>) -> TokenStream {
        let (name, arguments) = match *expr {
            Expr::Null | Expr::ZeroDuration | Expr::This | Expr::Old => {
                return variant(expr).into_token_stream();
            }
            Expr::Bool(flag) => ("Bool", vec![flag.tokens()]),
            Expr::Int(number) => ("Int", vec![number.tokens()]),
            Expr::Uint(number) => {
                ("Uint", vec![Literal::u64_unsuffixed(number).into_token_stream()])
            }
            Expr::Double(number) => ("Double", vec![number.tokens()]),
            Expr::Str(text) => ("Str", vec![text.tokens()]),
            Expr::Bytes(bytes) => ("Bytes", vec![Literal::byte_string(bytes).into_token_stream()]),
            Expr::TypeName(name) => ("TypeName", vec![name.tokens()]),
            Expr::Regex(pattern) => {
                let pattern = self.statics.pattern(pattern, self.hint);
                ("Regex", vec![quote!(&#pattern)])
            }
            Expr::Var(name) => ("Var", vec![name.tokens()]),
            Expr::Field(parent, name) => ("Field", vec![self.inner(parent), name.tokens()]),
            Expr::Has(parent, name) => ("Has", vec![self.inner(parent), name.tokens()]),
            Expr::Index(parent, key) => ("Index", vec![self.inner(parent), self.inner(key)]),
            Expr::OptionalIndex(parent, key) => {
                ("OptionalIndex", vec![self.inner(parent), self.inner(key)])
            }
            Expr::List(items) => ("List", vec![self.all(items)]),
            Expr::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| {
                    let (key, value) = (self.expr(key), self.expr(value));
                    quote!((#key, #value))
                });
                ("Map", vec![slice(entries)])
            }
            Expr::And(terms) => ("And", vec![self.all(terms)]),
            Expr::Or(terms) => ("Or", vec![self.all(terms)]),
            Expr::If(test, yes, no) => ("If", [test, yes, no].map(|it| self.inner(it)).into()),
            Expr::Call(function, arguments) => {
                self.statics.features.extend(feature_of(function));
                let function = variant(function);
                ("Call", vec![quote!(Function::#function), self.all(arguments)])
            }
            Expr::OrElse(optional, other) => {
                ("OrElse", vec![self.inner(optional), self.inner(other)])
            }
            Expr::OrValue(optional, other) => {
                ("OrValue", vec![self.inner(optional), self.inner(other)])
            }
            Expr::FlatMap(optional, name, body) => {
                ("FlatMap", vec![self.inner(optional), name.tokens(), self.inner(body)])
            }
            Expr::For(looping) => ("For", vec![self.looping(looping)]),
        };
        let name = ident(name);
        quote!(#name(#(#arguments),*))
    }

    fn inner(&mut self, expr: &Expr<'a>) -> TokenStream {
        let expr = self.expr(expr);
        quote!(&#expr)
    }

    fn all(&mut self, exprs: &[Expr<'a>]) -> TokenStream {
        slice(exprs.iter().map(|expr| self.expr(expr)))
    }

    fn looping(&mut self, Loop { range, variables, body }: &Loop<'a>) -> TokenStream {
        let (range, variables) = (self.expr(range), variables.tokens());
        let (name, filter, body) = match body {
            Macro::All(test) => ("All", None, test),
            Macro::Exists(test) => ("Exists", None, test),
            Macro::ExistsOne(test) => ("ExistsOne", None, test),
            Macro::TransformList(test, make) => ("TransformList", Some(test), make),
            Macro::TransformMap(test, make) => ("TransformMap", Some(test), make),
            Macro::TransformMapEntry(test, make) => ("TransformMapEntry", Some(test), make),
            Macro::SortBy(key) => ("SortBy", None, key),
        };
        let filter = filter.map(|test| optional(test.as_ref().map(|it| self.expr(it)))).into_iter();
        let (name, body) = (ident(name), self.expr(body));
        quote!(&Loop { range: #range, variables: #variables, body: Macro::#name(#(#filter,)* #body) })
    }
}

/// The runtime's feature for a function that has a dependency of its own.
fn feature_of(function: Function) -> Option<&'static str> {
    match function {
        Function::Matches | Function::MatchesGlobally | Function::Find | Function::FindAll => {
            Some("regex")
        }
        Function::InZone => Some("time-zones"),
        _ => None,
    }
}

impl Constant for FieldStep<'_> {
    fn tokens(&self) -> TokenStream {
        match self {
            Self::Property(name) => quote!(FieldStep::Property(#name)),
            Self::Key(key) => quote!(FieldStep::Key(#key)),
        }
    }
}
