//! Operators and functions.

use cel::common::ast::{self, CallExpr, IdedExpr, LiteralValue, operators};

use super::super::expr::{Argument, Expr, Literal, Pattern};
use super::super::library::{self, Callee, Resolved};
use super::super::parse;
use super::super::ty::Ty;
use super::literals::zero;
use super::{Checker, Typed};

/// The most operands in one chain of `&&` or `||`, which is as deep as it is long to a Rust parser.
const LONGEST_CHAIN: usize = 32;

/// The methods that pass a value on, or look at no more than its outside.
const SHALLOW: [&str; 11] = [
    "size",
    "optional_of",
    "optional_of_non_zero",
    "unwrap_all",
    "has_value",
    "value",
    "first",
    "last",
    "or_else",
    "or_value",
    "type_of",
];

impl<'a> Checker<'a, '_> {
    pub(super) fn call(&mut self, call: &CallExpr) -> Typed<'a> {
        let CallExpr { func_name: name, target, args } = call;
        if let Some(target) = target {
            let qualified = parse::dotted_name(target).map(|prefix| format!("{prefix}.{name}"));
            return match qualified.as_deref().map(|name| name.trim_start_matches('.')) {
                Some(name) if library::is_known(name) => self.function(name, args),
                _ => self.called_macro(name, target, args).unwrap_or_else(|| {
                    self.function(&format!(".{name}"), [&**target].into_iter().chain(args))
                }),
            };
        }
        match (name.as_str(), args.as_slice()) {
            (operators::LOGICAL_AND, _) => Ok((Expr::All(self.chain(args, true)?), Ty::BOOL)),
            (operators::LOGICAL_OR, _) => Ok((Expr::Any(self.chain(args, false)?), Ty::BOOL)),
            (operators::CONDITIONAL, [condition, yes, no]) => self.conditional(condition, yes, no),
            (operators::INDEX, [parent, key]) => self.index(parent, key, false),
            (operators::OPT_INDEX, [parent, key]) => self.index(parent, key, true),
            (operators::OPT_SELECT, [parent, name]) => self.optional_field(parent, name),
            (name, _) => self.function(name.trim_start_matches('.'), args),
        }
    }

    fn chain(&mut self, operands: &[IdedExpr], is_and: bool) -> Result<Vec<Expr>, String> {
        let mut terms = Vec::new();
        for operand in operands {
            match (self.expect(operand, &Ty::BOOL, "an operand of `&&` or `||`")?, is_and) {
                (Expr::All(inner), true) | (Expr::Any(inner), false)
                    if inner.len() <= LONGEST_CHAIN / 2 =>
                {
                    terms.extend(inner);
                }
                (term, _) => terms.push(term),
            }
        }
        Ok(terms)
    }

    fn conditional(&mut self, condition: &IdedExpr, yes: &IdedExpr, no: &IdedExpr) -> Typed<'a> {
        let condition = self.expect(condition, &Ty::BOOL, "the condition of `? :`")?;
        let ((yes, yes_ty), (no, no_ty)) = (self.expr(yes)?, self.expr(no)?);
        if yes_ty.unify(&no_ty).is_none() {
            return Err(format!("the branches of `? :` are `{yes_ty}` and `{no_ty}`"));
        }
        Ok((Expr::Conditional(Box::new([condition, yes, no])), self.join(&yes_ty, &no_ty)))
    }

    fn index(&mut self, parent: &IdedExpr, key: &IdedExpr, is_optional: bool) -> Typed<'a> {
        let (parent, parent_ty) = self.expr(parent)?;
        let (container, in_optional) = match parent_ty {
            Ty::Optional(container) => (*container, true),
            container => (container, false),
        };
        let (key_ty, ty) = match container {
            Ty::List(items) => (Ty::INT, *items),
            Ty::Map(keys, values) => (*keys, *values),
            Ty::Dyn => (Ty::Dyn, Ty::Dyn),
            _ => return Err(format!("a value of type `{container}` cannot be indexed")),
        };
        let key = Box::new(self.expect(key, &key_ty, "the index")?);
        let ty = if is_optional || in_optional { Ty::optional(ty) } else { ty };
        Ok((Expr::Index { parent: Box::new(parent), key, is_optional }, ty))
    }

    fn optional_field(&mut self, parent: &IdedExpr, name: &IdedExpr) -> Typed<'a> {
        let ast::Expr::Literal(LiteralValue::String(name)) = &name.expr else {
            return Err("`.?` needs a name".to_owned());
        };
        let (parent, parent_ty) = self.expr(parent)?;
        let ty = self.field(&parent_ty, name.inner())?;
        let ty = if matches!(parent_ty, Ty::Optional(_)) { ty } else { Ty::optional(ty) };
        let (parent, key) = (Box::new(parent), Box::new(Expr::string(name.inner())));
        Ok((Expr::Index { parent, key, is_optional: true }, ty))
    }

    fn function<'s>(
        &mut self,
        name: &str,
        sources: impl IntoIterator<Item = &'s IdedExpr>,
    ) -> Typed<'a> {
        let shown = name.trim_matches(['.', '_', '@']);
        if !library::is_known(name) {
            return Err(format!("Kubernetes 1.34 has no function `{shown}` for a CRD's rules"));
        }
        let (mut arguments, mut types) = (Vec::new(), Vec::new());
        for source in sources {
            let (argument, ty) = self.expr(source)?;
            arguments.push(argument);
            types.push(ty);
        }
        let Some(function) = library::resolve(name, &types) else {
            let types: Vec<_> = types.iter().map(Ty::to_string).collect();
            return Err(format!("`{shown}` does not take `({})`", types.join(", ")));
        };
        let loses_objects = types.len() > 1 && function.result.objects().is_empty();
        if loses_objects || !SHALLOW.contains(&function.callee.method) {
            self.forget(&types);
        }
        Ok((lower(&function, arguments)?, function.result))
    }
}

/// The call of the runtime, where that is more than the method with the same arguments.
fn lower(function: &Resolved<'_>, mut arguments: Vec<Expr>) -> Result<Expr, String> {
    let Callee { mut method, mut part } = function.callee;
    match (method, arguments.as_slice()) {
        ("sum", _) => arguments.push(zero(&function.result)),
        ("semver" | "is_semver", [_]) => arguments.push(zero(&Ty::BOOL)),
        ("find_all_dynamic", [_, _]) => arguments.push(Expr::Literal(Literal::Int(-1))),
        ("or_value", [_, other]) if !other.is_constant() => method = "or_else_value",
        ("is_in", [_, Expr::Literal(Literal::List(items))]) if items.iter().all(is_hashable) => {
            method = "is_among";
        }
        (_, [_, _]) if part == "cel-calendar" => {
            arguments =
                vec![Expr::call(Callee { method: "in_zone", part: "cel-zones" }, arguments)];
        }
        _ => {}
    }
    let is_conversion = matches!(part, "cel-convert" | "cel-duration" | "cel-timestamp");
    let is_constant = is_conversion && arguments.iter().all(Expr::is_constant);
    let mut arguments: Vec<_> = arguments.into_iter().map(Argument::Value).collect();
    match (method, arguments.as_mut_slice()) {
        ("or_else" | "or_else_value", _) => {
            if let Some(Argument::Value(other)) = arguments.pop() {
                arguments.push(Argument::Lazy(other));
            }
        }
        ("known_format", _) => arguments.push(Argument::Name(&function.name["format.".len()..])),
        (_, [_, pattern, ..]) if part == "cel-regex-dynamic" => {
            if let Argument::Value(Expr::Literal(Literal::String(source))) = pattern {
                let translation = crate::pattern::translate(source)?;
                *pattern = Argument::Pattern(Pattern { source: source.clone(), translation });
                (method, part) = (method.trim_end_matches("_dynamic"), "cel-regex");
            }
        }
        _ => {}
    }
    Ok(Expr::Call(Callee { method, part }, arguments).constant_if(is_constant))
}

/// Whether the server would turn a list of such items into a set when it compiles the rule.
fn is_hashable(item: &Literal) -> bool {
    use Literal::{Bool, Double, Int, String, Uint};
    matches!(item, Bool(_) | Int(_) | Uint(_) | Double(_) | String(_))
}
