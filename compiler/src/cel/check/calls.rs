//! Operators and functions.

use cel::common::ast::{self, CallExpr, IdedExpr, LiteralValue, operators};

use crdsmith_engine::cel::{Expr, Function};

use super::literals::zero;
use super::{TypeChecker, Typed, field};
use crate::cel::library::{self, Callee, ResolvedCall};
use crate::cel::parse;
use crate::cel::ty::CelType;

impl<'a> TypeChecker<'a> {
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
            (operators::LOGICAL_AND, _) => Ok((Expr::And(self.chain(args, true)?), CelType::BOOL)),
            (operators::LOGICAL_OR, _) => Ok((Expr::Or(self.chain(args, false)?), CelType::BOOL)),
            (operators::CONDITIONAL, [condition, yes, no]) => self.conditional(condition, yes, no),
            (operators::INDEX, [parent, key]) => self.index(parent, key, false),
            (operators::OPT_INDEX, [parent, key]) => self.index(parent, key, true),
            (operators::OPT_SELECT, [parent, name]) => self.optional_field(parent, name),
            (name, _) => self.function(name.trim_start_matches('.'), args),
        }
    }

    /// The operands of `&&` or `||`, with those of the same operator inside them.
    fn chain(&mut self, operands: &[IdedExpr], is_and: bool) -> Result<&'a [Expr<'a>], String> {
        let mut terms = Vec::new();
        for operand in operands {
            match (self.expect(operand, &CelType::BOOL, "an operand of `&&` or `||`")?, is_and) {
                (Expr::And(inner), true) | (Expr::Or(inner), false) => terms.extend(inner),
                (term, _) => terms.push(term),
            }
        }
        Ok(self.arena.list(terms))
    }

    fn conditional(&mut self, condition: &IdedExpr, yes: &IdedExpr, no: &IdedExpr) -> Typed<'a> {
        let condition = self.expect(condition, &CelType::BOOL, "the condition of `? :`")?;
        let ((yes, yes_ty), (no, no_ty)) = (self.expr(yes)?, self.expr(no)?);
        let ty = yes_ty.unify(&no_ty);
        let ty = ty.ok_or_else(|| format!("the branches of `? :` are `{yes_ty}` and `{no_ty}`"))?;
        let [condition, yes, no] = [condition, yes, no].map(|part| self.arena.keep(part));
        Ok((Expr::If(condition, yes, no), ty))
    }

    fn index(&mut self, parent: &IdedExpr, key: &IdedExpr, is_optional: bool) -> Typed<'a> {
        let (parent, parent_ty) = self.expr(parent)?;
        let (container, in_optional) = match parent_ty {
            CelType::Optional(container) => (*container, true),
            container => (container, false),
        };
        let (key_ty, ty) = match container {
            CelType::List(items) => (CelType::INT, *items),
            CelType::Map(keys, values) => (*keys, *values),
            CelType::Dyn | CelType::Open => (CelType::Dyn, CelType::Dyn),
            _ => return Err(format!("a value of type `{container}` cannot be indexed")),
        };
        let key = self.expect(key, &key_ty, "the index")?;
        let ty = if is_optional || in_optional { CelType::optional(ty) } else { ty };
        let index = if is_optional { Expr::OptionalIndex } else { Expr::Index };
        Ok((index(self.arena.keep(parent), self.arena.keep(key)), ty))
    }

    fn optional_field(&mut self, parent: &IdedExpr, name: &IdedExpr) -> Typed<'a> {
        let ast::Expr::Literal(LiteralValue::String(name)) = &name.expr else {
            return Err("`.?` needs a name".to_owned());
        };
        let (parent, parent_ty) = self.expr(parent)?;
        let ty = field(&parent_ty, name.inner())?;
        let ty = if matches!(parent_ty, CelType::Optional(_)) { ty } else { CelType::optional(ty) };
        let key = Expr::Str(self.arena.text(name.inner()));
        Ok((Expr::OptionalIndex(self.arena.keep(parent), self.arena.keep(key)), ty))
    }

    fn function<'s>(
        &mut self,
        name: &str,
        sources: impl IntoIterator<Item = &'s IdedExpr>,
    ) -> Typed<'a> {
        let shown = name.trim_matches(['.', '_', '@']);
        self.environment.admit(name)?;
        if !library::is_known(name) {
            return Err(format!("Kubernetes has no function `{shown}` for a CRD's rules"));
        }
        let (mut arguments, mut types) = (Vec::new(), Vec::new());
        for source in sources {
            let (argument, ty) = self.expr(source)?;
            arguments.push(argument);
            types.push(ty);
        }
        let function = library::resolve(name, &types);
        let Some(function) = function.filter(|_| !self.environment.has_lost(name, &types)) else {
            let types: Vec<_> = types.iter().map(CelType::to_string).collect();
            return Err(format!("`{shown}` does not take `({})`", types.join(", ")));
        };
        Ok((self.lower(&function, arguments)?, function.result))
    }

    /// The call as the interpreter takes it, which has one number of arguments for each function.
    fn lower(
        &self,
        resolved: &ResolvedCall<'a>,
        mut arguments: Vec<Expr<'a>>,
    ) -> Result<Expr<'a>, String> {
        use Function::*;
        let part = |index: usize| self.arena.keep(arguments[index]);
        let function = match resolved.callee {
            Callee::OrElse => return Ok(Expr::OrElse(part(0), part(1))),
            Callee::OrValue => return Ok(Expr::OrValue(part(0), part(1))),
            Callee::Call(function) => function,
        };
        match (function, arguments.len()) {
            (Sum, _) => arguments.push(zero(&resolved.result)),
            (Semver | IsSemver, 1) => arguments.push(Expr::Bool(false)),
            (Flatten, 1) => arguments.push(Expr::Int(1)),
            (FindAll, 2) => arguments.push(Expr::Int(-1)),
            (KnownFormat, _) => arguments.push(Expr::Str(&resolved.name["format.".len()..])),
            (
                FullYear | Month | DayOfYear | DayOfMonth | Date | DayOfWeek | Hours | Minutes
                | Seconds | Milliseconds,
                2,
            ) => {
                arguments = vec![self.called(InZone, arguments)];
            }
            _ => {}
        }
        if let (Matches | MatchesGlobally | Find | FindAll, [_, pattern, ..]) =
            (function, &mut *arguments)
            && let Expr::Str(source) = *pattern
        {
            *pattern = Expr::Regex(self.arena.pattern(source)?);
        }
        Ok(self.called(function, arguments))
    }

    pub(super) fn called(
        &self,
        function: Function,
        arguments: impl IntoIterator<Item = Expr<'a>>,
    ) -> Expr<'a> {
        Expr::Call(function, self.arena.list(arguments))
    }
}
