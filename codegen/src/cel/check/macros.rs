//! The macros that bind variables.

use cel::common::ast::{self, ComprehensionExpr, IdedExpr};

use super::super::expr::{Argument, Closure, Expr, Variable};
use super::super::library::Callee;
use super::super::parse;
use super::super::ty::Ty;
use super::{Checker, Typed};

/// A macro's variable: its name, the member of the closure's parameter that it is, and its type.
type Binding<'n, 'a> = (&'n str, Option<&'static str>, Ty<'a>);

impl<'a> Checker<'a, '_> {
    /// A macro of one variable, which the parser has expanded.
    pub(super) fn comprehension(&mut self, source: &ComprehensionExpr) -> Typed<'a> {
        let written = parse::unexpand(source).ok_or("a macro is not supported")?;
        self.looping(written.name, &source.iter_range, &[&source.iter_var], &written.arguments)
    }

    /// Any other macro, which the parser takes for a call. `None` if it is a call.
    pub(super) fn called_macro(
        &mut self,
        name: &str,
        target: &IdedExpr,
        arguments: &[IdedExpr],
    ) -> Option<Typed<'a>> {
        let count = match (name, arguments.len()) {
            ("optMap" | "optFlatMap", 2) => 1,
            ("all" | "exists" | "exists_one" | "existsOne", 3)
            | ("transformList" | "transformMap" | "transformMapEntry", 3 | 4) => 2,
            _ => return None,
        };
        let (names, rest) = arguments.split_at(count);
        let names: Option<Vec<_>> = (names.iter())
            .map(|name| match &name.expr {
                ast::Expr::Ident(name) => Some(name.as_str()),
                _ => None,
            })
            .collect();
        Some(match names.as_deref() {
            Some([variable]) => self.mapping_optional(name, target, variable, &rest[0]),
            Some(names @ [first, second]) if first != second => {
                self.looping(name, target, names, &Vec::from_iter(rest))
            }
            _ => Err(format!("the variables of `{name}` must be distinct names")),
        })
    }

    fn closure(
        &mut self,
        bindings: &[Binding<'_, 'a>],
        body: &IdedExpr,
    ) -> Result<(Closure, Ty<'a>), String> {
        let (outer, depth) = (self.variables.len(), self.closures);
        self.variables.extend(bindings.iter().map(|(name, member, ty)| {
            ((*name).to_owned(), Variable::Bound { depth, member: *member }, ty.clone())
        }));
        self.closures += 1;
        let (body, ty) = self.expr(body)?;
        self.closures = depth;
        self.variables.truncate(outer);
        let names: Vec<_> = bindings.iter().map(|binding| binding.0).collect();
        Ok((Closure { variables: names.join("_"), body }, ty))
    }

    fn looping(
        &mut self,
        name: &str,
        range: &IdedExpr,
        variables: &[&str],
        arguments: &[&IdedExpr],
    ) -> Typed<'a> {
        let (range, ty) = self.expr(range)?;
        let (each, key, value) = match ty {
            Ty::List(items) => ((*items).clone(), Ty::INT, *items),
            Ty::Map(keys, values) => ((*keys).clone(), *keys, *values),
            Ty::Dyn => (Ty::Dyn, Ty::Dyn, Ty::Dyn),
            _ => return Err(format!("`{name}` needs a list or map, not `{ty}`")),
        };
        let bindings = match *variables {
            [first, second] => {
                vec![(first, Some("key"), key.clone()), (second, Some("value"), value)]
            }
            _ => vec![(variables[0], Some("each"), each.clone())],
        };
        let mut closures = Vec::new();
        for argument in arguments {
            closures.push(self.closure(&bindings, argument)?);
        }
        let makes = name == "map" || name.starts_with("transform");
        let (made, made_ty) = closures.pop_if(|_| makes).unzip();
        let (test, test_ty) = closures.pop().unzip();
        if let Some(ty) = test_ty.filter(|ty| ty.unify(&Ty::BOOL).is_none()) {
            return Err(format!("the condition of `{name}` must be `bool`, not `{ty}`"));
        }
        let (method, ty) = match (name, made_ty) {
            ("all", _) => ("all", Ty::BOOL),
            ("exists", _) => ("exists", Ty::BOOL),
            ("filter", _) => ("filter", Ty::list(each)),
            (_, None) => ("exists_one", Ty::BOOL),
            ("map" | "transformList", Some(ty)) => ("map", Ty::list(ty)),
            ("transformMap", Some(ty)) => ("transform_map", Ty::map(key, ty)),
            (_, Some(ty @ (Ty::Map(..) | Ty::Dyn))) => ("transform_map_entry", ty),
            (_, Some(ty)) => return Err(format!("`{name}` must make a map, not `{ty}`")),
        };
        let mut arguments = vec![Argument::Value(range)];
        match made {
            Some(made) => arguments.extend([Argument::Filter(test), Argument::Closure(made)]),
            None => arguments.extend(test.map(Argument::Closure)),
        }
        Ok((Expr::Call(Callee { method, part: "cel-macros" }, arguments), ty))
    }

    fn mapping_optional(
        &mut self,
        name: &str,
        optional: &IdedExpr,
        variable: &str,
        body: &IdedExpr,
    ) -> Typed<'a> {
        let (optional, value) = match self.expr(optional)? {
            (optional, Ty::Optional(value)) => (optional, *value),
            (optional, Ty::Dyn) => (optional, Ty::Dyn),
            (_, ty) => return Err(format!("`{name}` needs an optional, not `{ty}`")),
        };
        let (closure, ty) = self.closure(&[(variable, None, value)], body)?;
        let (method, ty) = match ty {
            _ if name == "optMap" => ("opt_map", Ty::optional(ty)),
            Ty::Optional(_) | Ty::Dyn => ("opt_flat_map", ty),
            _ => return Err(format!("`{name}` must make an optional, not `{ty}`")),
        };
        let arguments = vec![Argument::Lazy(optional), Argument::Closure(closure)];
        Ok((Expr::Call(Callee { method, part: "cel-optional" }, arguments), ty))
    }
}
