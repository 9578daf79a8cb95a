//! Checks a parsed rule against the types of `self` and `oldSelf`.
//!
//! The server's checker is the stricter in places, such as lists of mixed types. Those are left
//! to `strict`, so that this one refuses only what it cannot give a meaning.

mod calls;
mod literals;
mod macros;

use cel::common::ast::{self, IdedExpr, SelectExpr};
use crdsmith_engine::cel::{Expr, properties};

use super::Environment;
use super::parse::{self, DEEPEST};
use super::ty::CelType;
use super::typing::Typing;
use crate::arena::Arena;

/// The names that stand for types.
#[rustfmt::skip]
const TYPE_NAMES: [&str; 15] = [
    "bool", "int", "uint", "double", "string", "bytes", "list", "map", "null_type", "type",
    "optional_type", "google.protobuf.Duration", "google.protobuf.Timestamp", "net.IP", "net.CIDR",
];

/// A type of more parts than this is taken for `dyn`, since each macro can double a type's size.
const LARGEST_TYPE: usize = 256;

/// An expression that has passed.
pub(super) struct Checked<'a> {
    pub expr: Expr<'a>,
    pub uses_old: bool,
    /// Empty unless the environment is that of a new CRD.
    pub typing: Typing<'a>,
}

/// An expression with its type, or what is wrong with it.
type Typed<'a> = Result<(Expr<'a>, CelType<'a>), String>;

struct TypeChecker<'a> {
    arena: &'a Arena,
    environment: Environment,
    /// The name, expression and type of each, from the outermost to the innermost.
    variables: Vec<(&'a str, Expr<'a>, CelType<'a>)>,
    depth: usize,
    uses_old: bool,
    typing: Typing<'a>,
}

/// Compiles an expression that must be of type `result`, given the types of `self` and `oldSelf`.
pub(super) fn check<'a>(
    source: &IdedExpr,
    [this, old]: [CelType<'a>; 2],
    result: &CelType<'a>,
    environment: Environment,
    arena: &'a Arena,
) -> Result<Checked<'a>, String> {
    let variables = vec![("self", Expr::This, this), ("oldSelf", Expr::Old, old)];
    let typing = Typing::default();
    let mut checker =
        TypeChecker { arena, environment, variables, depth: 0, uses_old: false, typing };
    let expr = checker.expect(source, result, "the result")?;
    Ok(Checked { expr, uses_old: checker.uses_old, typing: checker.typing })
}

impl<'a> TypeChecker<'a> {
    fn expect(
        &mut self,
        source: &IdedExpr,
        wanted: &CelType<'a>,
        what: &str,
    ) -> Result<Expr<'a>, String> {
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
            ast::Expr::Literal(value) => self.scalar(value),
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
        let ty =
            if matches!(ty, CelType::Open) || ty.size() > LARGEST_TYPE { CelType::Dyn } else { ty };
        if let Environment::New(_) = self.environment {
            self.typing.record(source, ty.clone());
        }
        Ok((expr, ty))
    }

    fn name(&mut self, name: &str) -> Typed<'a> {
        // A leading dot passes over the variables of macros.
        let visible = if name.starts_with('.') { &self.variables[..2] } else { &self.variables };
        let name = name.trim_start_matches('.');
        let Some((_, variable, ty)) = visible.iter().rfind(|known| known.0 == name) else {
            return builtin(name).ok_or_else(|| format!("there is no variable `{name}`"));
        };
        self.uses_old |= *variable == Expr::Old;
        Ok((*variable, ty.clone()))
    }

    fn select(&mut self, source: &IdedExpr, select: &SelectExpr) -> Typed<'a> {
        let dotted = parse::dotted_name(source);
        if let Some(typed) = dotted.and_then(|name| builtin(name.trim_start_matches('.'))) {
            return Ok(typed);
        }
        let (parent, ty) = self.expr(&select.operand)?;
        let (parent, name) = (self.arena.keep(parent), self.arena.text(&select.field));
        let ty = field(&ty, name)?;
        Ok(if select.test {
            (Expr::Has(parent, name), CelType::BOOL)
        } else {
            (Expr::Field(parent, name), ty)
        })
    }
}

/// The type of `parent.name`.
fn field<'a>(parent: &CelType<'a>, name: &str) -> Result<CelType<'a>, String> {
    match parent {
        CelType::Dyn | CelType::Open => Ok(CelType::Dyn),
        CelType::Map(_, values) => Ok((**values).clone()),
        CelType::Optional(parent) => field(parent, name).map(CelType::optional),
        CelType::Object(object) => {
            // A name with `__` in it counts only if it is some key's escaped form. So does one that needs backticks.
            let key = properties::unescape(name);
            let is_plain = !name.contains("__") && !name.contains(['.', '-', '/']);
            let is_spelt_right =
                !name.contains(' ') && (is_plain || properties::escape(&key) == name);
            let schema = properties::property(object, &key).filter(|_| is_spelt_right);
            let schema = schema.ok_or_else(|| format!("there is no field `{name}`"))?;
            CelType::of(schema).ok_or_else(|| format!("the field `{name}` has no type"))
        }
        _ => Err(format!("a value of type `{parent}` has no field `{name}`")),
    }
}

fn builtin<'a>(name: &str) -> Option<(Expr<'a>, CelType<'a>)> {
    if name == "google.protobuf.NullValue.NULL_VALUE" {
        return Some((Expr::Int(0), CelType::INT));
    }
    let name = TYPE_NAMES.into_iter().find(|known| *known == name)?;
    Some((Expr::TypeName(name), CelType::Named("type")))
}
