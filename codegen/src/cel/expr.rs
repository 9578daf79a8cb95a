//! A checked expression, in terms of what the runtime offers.

use super::library::Callee;

/// Types have done their work by now, so equal rules on unequal schemas are equal expressions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Expr {
    Literal(Literal),
    Variable(Variable),
    /// `parent.name`, with the name as the rule spells it.
    Field(Box<Expr>, String),
    Has(Box<Expr>, String),
    /// `parent[key]`, `parent[?key]` or `parent.?key`.
    Index {
        parent: Box<Expr>,
        key: Box<Expr>,
        is_optional: bool,
    },
    List(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    All(Vec<Expr>),
    Any(Vec<Expr>),
    Conditional(Box<[Expr; 3]>),
    Call(Callee, Vec<Argument>),
    /// What the server works out when it compiles the rule.
    Constant(Box<Expr>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Literal {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    /// The bits of a finite double.
    Double(u64),
    String(String),
    Bytes(Vec<u8>),
    ZeroDuration,
    Type(&'static str),
    List(Vec<Literal>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Variable {
    This,
    Old,
    /// What a closure is given. `depth` counts the closures with a parameter around that one.
    Bound {
        depth: usize,
        member: Option<&'static str>,
    },
}

/// An argument of a runtime method.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Argument {
    Value(Expr),
    /// An expression that the method evaluates only if it must.
    Lazy(Expr),
    Closure(Closure),
    Filter(Option<Closure>),
    Pattern(Pattern),
    Name(&'static str),
}

/// The body of a macro.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Closure {
    /// The variables as the rule names them.
    pub variables: String,
    pub body: Expr,
}

/// A constant regular expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Pattern {
    pub source: String,
    pub translation: String,
}

impl Expr {
    pub fn call(callee: Callee, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::Call(callee, arguments.into_iter().map(Argument::Value).collect())
    }

    pub fn string(text: &str) -> Self {
        Self::Literal(Literal::String(text.to_owned()))
    }

    pub fn is_constant(&self) -> bool {
        matches!(self, Self::Literal(_) | Self::Constant(_))
    }

    /// Marks this as worked out in advance, if it is.
    pub fn constant_if(self, is_constant: bool) -> Self {
        if is_constant { Self::Constant(Box::new(self)) } else { self }
    }
}
