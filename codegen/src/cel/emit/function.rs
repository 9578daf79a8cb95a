//! A checked expression as a Rust function.

use proc_macro2::{Ident, Literal as Token, TokenStream};
use quote::quote;

use super::super::expr::{Argument, Closure, Expr, Literal, Variable};
use super::super::tree::Program;
use super::Items;
use crate::emit::ident;
use crate::markdown::code;
use crate::model::Style;

/// A name that a function's body can use, and whether it has.
struct Parameter {
    name: String,
    is_used: bool,
}

impl Parameter {
    fn new(name: &str) -> Self {
        Self { name: name.to_owned(), is_used: false }
    }

    fn mention(&mut self) -> Ident {
        self.is_used = true;
        ident(&self.name)
    }

    fn pattern(&self) -> TokenStream {
        let name = ident(&self.name);
        if self.is_used { quote!(#name) } else { quote!(_) }
    }
}

/// Who pays for the start of a chain of fields and indexes.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    Charged,
    /// The server reads an index or a branch of `? :` as part of the expression around it.
    Free,
}

struct Body<'i> {
    items: &'i mut Items,
    /// Where the rule was first met, for the names of its patterns.
    hint: &'i str,
    /// The evaluation, `self`, `oldSelf`, and then the parameter of each closure we are in.
    parameters: Vec<Parameter>,
}

const EVAL: usize = 0;
const THIS: usize = 1;
const OLD: usize = 2;
const FIRST_CLOSURE: usize = 3;

pub(super) fn function(
    items: &mut Items,
    name: &Ident,
    hint: &str,
    program: &Program,
) -> TokenStream {
    let parameters = ["c", "this", "old"].map(Parameter::new).into();
    let mut body = Body { items, hint, parameters };
    let result = body.expr(&program.expr);
    let [eval, this, old] = [EVAL, THIS, OLD].map(|index| body.parameters[index].pattern());
    let lines = program.text.lines().map(str::trim).filter(|line| !line.is_empty());
    let docs = lines.map(|line| format!(" {}", code(line)));
    quote! {
        #(#[doc = #docs])*
        fn #name<'a>(#eval: &Eval<'a>, #this: Val<'a>, #old: Val<'a>) -> Val<'a> {
            #result
        }
    }
}

impl Body<'_> {
    fn call(&mut self, method: &str, arguments: TokenStream) -> TokenStream {
        let (eval, method) = (self.parameters[EVAL].mention(), ident(method));
        quote!(#eval.#method(#arguments))
    }

    fn expr(&mut self, expr: &Expr) -> TokenStream {
        match expr {
            Expr::Literal(value) => literal(value),
            Expr::Variable(_) | Expr::Field(..) | Expr::Index { .. } => {
                self.chain(expr, Start::Charged)
            }
            Expr::Has(parent, name) => {
                self.fields(parent, name, ["has", "has_field"], Start::Charged)
            }
            Expr::List(items) => {
                let items: Vec<_> = items.iter().map(|item| self.expr(item)).collect();
                self.call("list", quote!(&[#(#items),*]))
            }
            Expr::Map(pairs) => {
                let (keys, values): (Vec<_>, Vec<_>) =
                    pairs.iter().map(|(key, value)| (self.expr(key), self.expr(value))).unzip();
                self.call("dictionary", quote!(&[#((#keys, #values)),*]))
            }
            Expr::All(terms) => {
                let (start, terms) = (self.call("and", quote!()), self.terms(terms));
                quote!(#start.of(#(#terms)&&*))
            }
            Expr::Any(terms) => {
                let (start, terms) = (self.call("or", quote!()), self.terms(terms));
                quote!(#start.of(#(#terms)||*))
            }
            Expr::Conditional(parts) => self.conditional(parts),
            Expr::Call(callee, arguments) => {
                self.items.parts.insert(callee.part);
                let arguments: Vec<_> = arguments.iter().map(|each| self.argument(each)).collect();
                self.call(callee.method, quote!(#(#arguments),*))
            }
            Expr::Constant(value) => {
                let (start, value) = (self.call("constant", quote!()), self.expr(value));
                quote!(#start.of(#value))
            }
        }
    }

    fn terms(&mut self, terms: &[Expr]) -> Vec<TokenStream> {
        let term = |term| {
            let term = self.expr(term);
            self.call("term", term)
        };
        terms.iter().map(term).collect()
    }

    fn conditional(&mut self, [condition, yes, no]: &[Expr; 3]) -> TokenStream {
        let condition = self.expr(condition);
        let (yes, no) = (self.chain(yes, Start::Free), self.chain(no, Start::Free));
        let undecided = self.call("undecided", quote!(other));
        quote! {
            match #condition {
                Val::Bool(true) => #yes,
                Val::Bool(false) => #no,
                other => #undecided,
            }
        }
    }

    /// Any expression, seen as a chain of fields and indexes that may be empty.
    fn chain(&mut self, expr: &Expr, start: Start) -> TokenStream {
        match expr {
            Expr::Field(parent, name) => self.fields(parent, name, ["get", "field"], start),
            Expr::Index { parent, key, is_optional } => {
                let (parent, key) = (self.chain(parent, start), self.chain(key, Start::Free));
                self.call(
                    if *is_optional { "optional_index" } else { "index" },
                    quote!(#parent, #key),
                )
            }
            _ if start == Start::Charged => {
                let root = self.chain(expr, Start::Free);
                self.call("var", root)
            }
            Expr::Variable(Variable::This) => self.parameter(THIS, None),
            Expr::Variable(Variable::Old) => self.parameter(OLD, None),
            Expr::Variable(Variable::Bound { depth, member }) => {
                self.parameter(FIRST_CLOSURE + depth, *member)
            }
            _ => self.expr(expr),
        }
    }

    /// `parent.name` by one of two methods: that for a whole path, or that for one more step.
    fn fields(
        &mut self,
        parent: &Expr,
        name: &str,
        methods: [&str; 2],
        start: Start,
    ) -> TokenStream {
        let (mut root, mut path) = (parent, vec![name]);
        while let Expr::Field(parent, name) = root {
            path.insert(0, name);
            root = parent;
        }
        if start == Start::Free || matches!(root, Expr::Index { .. }) {
            let parent = self.chain(parent, start);
            return self.call(methods[1], quote!(#parent, #name));
        }
        let root = self.chain(root, Start::Free);
        self.call(methods[0], quote!(#root, &[#(#path),*]))
    }

    fn parameter(&mut self, index: usize, member: Option<&str>) -> TokenStream {
        let (name, member) = (self.parameters[index].mention(), member.map(ident).into_iter());
        quote!(#name #(.#member)*)
    }

    fn argument(&mut self, argument: &Argument) -> TokenStream {
        match argument {
            Argument::Value(value) => self.expr(value),
            Argument::Lazy(value) => {
                let value = self.expr(value);
                quote!(&|| #value)
            }
            Argument::Closure(closure) => self.closure(closure),
            Argument::Filter(None) => quote!(None),
            Argument::Filter(Some(closure)) => {
                let closure = self.closure(closure);
                quote!(Some(#closure))
            }
            Argument::Pattern(pattern) => {
                let name = self.items.pattern(pattern, self.hint);
                quote!(&#name)
            }
            Argument::Name(name) => quote!(#name),
        }
    }

    fn closure(&mut self, closure: &Closure) -> TokenStream {
        let mut name = Style::Module.plain(&closure.variables);
        if self.parameters.iter().any(|outer| outer.name == name) {
            // Only a keyword ends in `_` otherwise, and none has a digit.
            name = format!("{}_{}_", name.trim_end_matches('_'), self.parameters.len());
        }
        self.parameters.push(Parameter::new(&name));
        let body = self.expr(&closure.body);
        let parameter = self.parameters.pop().map(|parameter| parameter.pattern());
        quote!(&|#parameter| #body)
    }
}

fn literal(value: &Literal) -> TokenStream {
    let (variant, token) = match value {
        Literal::Null => return quote!(Val::Null),
        Literal::Bool(flag) => return quote!(Val::Bool(#flag)),
        Literal::List(items) => {
            let items = items.iter().map(literal);
            return quote!(Val::List(&[#(#items),*]));
        }
        Literal::Int(number) => ("Int", Token::i64_unsuffixed(*number)),
        Literal::Uint(number) => ("Uint", Token::u64_unsuffixed(*number)),
        Literal::Double(bits) => ("Double", Token::f64_unsuffixed(f64::from_bits(*bits))),
        Literal::String(text) => ("Str", Token::string(text)),
        Literal::Bytes(bytes) => ("Bytes", Token::byte_string(bytes)),
        Literal::ZeroDuration => ("Duration", Token::i64_unsuffixed(0)),
        Literal::Type(name) => ("Type", Token::string(name)),
    };
    let variant = ident(variant);
    quote!(Val::#variant(#token))
}
