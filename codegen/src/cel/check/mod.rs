//! Checks a parsed rule against the types of `self` and `oldSelf`.
//!
//! The server's checker is the stricter in places, such as lists of mixed types. It has the last
//! word on whether a CRD is installed, so this one refuses only what it cannot give a meaning.

mod calls;
mod literals;
mod macros;

use cel::common::ast::{self, IdedExpr, SelectExpr};

use super::expr::{Expr, Literal, Variable};
use super::parse::{self, DEEPEST};
use super::ty::Ty;
use super::view::Uses;

/// The names that stand for types.
#[rustfmt::skip]
const TYPE_NAMES: [&str; 15] = [
    "bool", "int", "uint", "double", "string", "bytes", "list", "map", "null_type", "type",
    "optional_type", "google.protobuf.Duration", "google.protobuf.Timestamp", "net.IP", "net.CIDR",
];

/// A type of more parts than this is taken for `dyn`, since each macro can double a type's size.
const LARGEST_TYPE: usize = 256;

pub(super) struct Checked {
    pub expr: Expr,
    pub uses_old: bool,
}

/// An expression with its type, or what is wrong with it.
type Typed<'a> = Result<(Expr, Ty<'a>), String>;

struct Checker<'a, 'u> {
    /// From the outermost to the innermost.
    variables: Vec<(String, Variable, Ty<'a>)>,
    closures: usize,
    depth: usize,
    uses_old: bool,
    uses: &'u mut Uses,
}

/// Compiles an expression that must be of type `result`, and adds what it reads to `uses`.
pub(super) fn check<'a>(
    text: &str,
    this: &Ty<'a>,
    old: &Ty<'a>,
    result: &Ty<'a>,
    uses: &mut Uses,
) -> Result<Checked, String> {
    let variables = vec![
        ("self".to_owned(), Variable::This, this.clone()),
        ("oldSelf".to_owned(), Variable::Old, old.clone()),
    ];
    let mut checker = Checker { variables, closures: 0, depth: 0, uses_old: false, uses };
    let expr = checker.expect(&parse::parse(text)?, result, "the result")?;
    Ok(Checked { expr, uses_old: checker.uses_old })
}

impl<'a> Checker<'a, '_> {
    fn expect(&mut self, source: &IdedExpr, wanted: &Ty<'a>, what: &str) -> Result<Expr, String> {
        match self.expr(source)? {
            (expr, ty) if ty.unify(wanted).is_some() => Ok(expr),
            (_, ty) => Err(format!("{what} must be `{wanted}`, not `{ty}`")),
        }
    }

    fn expr(&mut self, source: &IdedExpr) -> Typed<'a> {
        if self.depth > DEEPEST {
            return Err(format!("it is nested more than {DEEPEST} deep"));
        }
        self.depth += 1;
        let (expr, ty) = match &source.expr {
            ast::Expr::Literal(value) => literals::scalar(value),
            ast::Expr::Ident(name) => self.name(name),
            ast::Expr::Select(select) => self.select(source, select),
            ast::Expr::Call(call) => self.call(call),
            ast::Expr::Comprehension(comprehension) => self.comprehension(comprehension),
            ast::Expr::List(list) => self.list(list),
            ast::Expr::Map(map) => self.map(map),
            ast::Expr::Struct(message) => self.message(message),
            ast::Expr::Unspecified => Err("syntax error".to_owned()),
        }?;
        self.depth -= 1;
        Ok((expr, if ty.size() > LARGEST_TYPE { self.forget([&ty]) } else { ty }))
    }

    /// Gives up following values of these types.
    fn forget<'t>(&mut self, types: impl IntoIterator<Item = &'t Ty<'a>>) -> Ty<'a>
    where
        'a: 't,
    {
        types.into_iter().for_each(|ty| self.uses.whole(ty));
        Ty::Dyn
    }

    /// The type of a value that may be of either.
    fn join(&mut self, a: &Ty<'a>, b: &Ty<'a>) -> Ty<'a> {
        let joined = a.unify(b).unwrap_or(Ty::Dyn);
        if joined.objects().len() < a.objects().len().max(b.objects().len()) {
            self.forget([a, b]);
        }
        joined
    }

    fn name(&mut self, name: &str) -> Typed<'a> {
        // A leading dot passes over the variables of macros.
        let visible = if name.starts_with('.') { &self.variables[..2] } else { &self.variables };
        let name = name.trim_start_matches('.');
        let Some((_, variable, ty)) = visible.iter().rfind(|known| known.0 == name) else {
            return builtin(name).ok_or_else(|| format!("there is no variable `{name}`"));
        };
        self.uses_old |= *variable == Variable::Old;
        Ok((Expr::Variable(*variable), ty.clone()))
    }

    fn select(&mut self, source: &IdedExpr, select: &SelectExpr) -> Typed<'a> {
        let dotted = parse::dotted_name(source);
        if let Some(typed) = dotted.and_then(|name| builtin(name.trim_start_matches('.'))) {
            return Ok(typed);
        }
        let (parent, ty) = self.expr(&select.operand)?;
        let (parent, name) = (Box::new(parent), select.field.clone());
        let ty = self.field(&ty, &name)?;
        Ok(if select.test {
            (Expr::Has(parent, name), Ty::BOOL)
        } else {
            (Expr::Field(parent, name), ty)
        })
    }

    /// The type of `parent.name`.
    fn field(&mut self, parent: &Ty<'a>, name: &str) -> Result<Ty<'a>, String> {
        match parent {
            Ty::Dyn => Ok(Ty::Dyn),
            Ty::Map(_, values) => Ok((**values).clone()),
            Ty::Optional(parent) => self.field(parent, name).map(Ty::optional),
            Ty::Object(object) => {
                let found = object.key_of(name).and_then(|key| Some((key, object.property(key)?)));
                let (key, schema) = found.ok_or_else(|| format!("there is no field `{name}`"))?;
                self.uses.read(*object, key);
                Ty::of(schema, false).ok_or_else(|| format!("the field `{name}` has no type"))
            }
            _ => Err(format!("a value of type `{parent}` has no field `{name}`")),
        }
    }
}

fn builtin<'a>(name: &str) -> Option<(Expr, Ty<'a>)> {
    if name == "google.protobuf.NullValue.NULL_VALUE" {
        return Some((Expr::Literal(Literal::Int(0)), Ty::INT));
    }
    let name = TYPE_NAMES.into_iter().find(|known| *known == name)?;
    Some((Expr::Literal(Literal::Type(name)), Ty::Named("type")))
}
