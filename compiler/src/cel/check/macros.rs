//! The macros that bind variables.

use cel::common::ast::{self, ComprehensionExpr, IdedExpr};

use crdsmith_engine::cel::{Expr, Function, Loop, Macro};

use super::{TypeChecker, Typed};
use crate::cel::ty::CelType;
use crate::cel::{library, parse};

impl<'a> TypeChecker<'a> {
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
            ("optMap" | "optFlatMap" | "sortBy", 2) => 1,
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
            Some([variable]) if name == "sortBy" => self.sorting(target, variable, &rest[0]),
            Some([variable]) => self.mapping_optional(name, target, variable, &rest[0]),
            Some(names @ [first, second]) if first != second => {
                self.looping(name, target, names, &Vec::from_iter(rest))
            }
            _ => Err(format!("the variables of `{name}` must be distinct names")),
        })
    }

    /// Checks an argument of a macro, which sees these variables too.
    fn body(&mut self, bindings: &[(&'a str, CelType<'a>)], body: &IdedExpr) -> Typed<'a> {
        let outer = self.variables.len();
        self.variables
            .extend(bindings.iter().map(|(name, ty)| (*name, Expr::Var(name), ty.clone())));
        let typed = self.expr(body);
        self.variables.truncate(outer);
        typed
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
            CelType::List(items) => ((*items).clone(), CelType::INT, *items),
            CelType::Map(keys, values) => ((*keys).clone(), *keys, *values),
            CelType::Dyn => (CelType::Dyn, CelType::Dyn, CelType::Dyn),
            _ => return Err(format!("`{name}` needs a list or map, not `{ty}`")),
        };
        let variables = self.arena.list(variables.iter().map(|name| self.arena.text(name)));
        let bindings = match *variables {
            [first, second] => vec![(first, key.clone()), (second, value)],
            _ => vec![(variables[0], each.clone())],
        };
        let bodies = arguments.iter().map(|argument| self.body(&bindings, argument));
        let mut bodies = bodies.collect::<Result<Vec<_>, _>>()?;

        let makes = name == "map" || name.starts_with("transform");
        let made = bodies.pop_if(|_| makes);
        let (test, test_ty) = bodies.pop().unzip();
        if let Some(ty) = test_ty.filter(|ty| ty.unify(&CelType::BOOL).is_none()) {
            return Err(format!("the condition of `{name}` must be `bool`, not `{ty}`"));
        }
        let (body, ty) = match (name, test, made) {
            ("all", Some(test), _) => (Macro::All(test), CelType::BOOL),
            ("exists", Some(test), _) => (Macro::Exists(test), CelType::BOOL),
            ("filter", ..) => {
                (Macro::TransformList(test, Expr::Var(variables[0])), CelType::list(each))
            }
            (_, Some(test), None) => (Macro::ExistsOne(test), CelType::BOOL),
            ("map" | "transformList", _, Some((made, ty))) => {
                (Macro::TransformList(test, made), CelType::list(ty))
            }
            ("transformMap", _, Some((made, ty))) => {
                (Macro::TransformMap(test, made), CelType::map(key, ty))
            }
            (_, _, Some((made, ty @ (CelType::Map(..) | CelType::Dyn)))) => {
                (Macro::TransformMapEntry(test, made), ty)
            }
            (_, _, Some((_, ty))) => return Err(format!("`{name}` must make a map, not `{ty}`")),
            (_, None, None) => {
                return Err(format!("`{name}` needs an expression after its variables"));
            }
        };
        Ok((Expr::For(self.arena.keep(Loop { range, variables, body })), ty))
    }

    fn sorting(&mut self, list: &IdedExpr, variable: &str, key: &IdedExpr) -> Typed<'a> {
        self.environment.admit(".sortBy")?;
        let (range, item) = match self.expr(list)? {
            (range, CelType::List(item)) => (range, *item),
            (range, CelType::Dyn) => (range, CelType::Dyn),
            (_, ty) => return Err(format!("`sortBy` needs a list, not `{ty}`")),
        };
        let variables = self.arena.list([self.arena.text(variable)]);
        let (key, key_ty) = self.body(&[(variables[0], item.clone())], key)?;
        if library::resolve(".sort", &[CelType::list(key_ty.clone())]).is_none() {
            return Err(format!("`sortBy` needs a key that has an order, not `{key_ty}`"));
        }
        let sorting = Loop { range, variables, body: Macro::SortBy(key) };
        Ok((Expr::For(self.arena.keep(sorting)), CelType::list(item)))
    }

    fn mapping_optional(
        &mut self,
        name: &str,
        optional: &IdedExpr,
        variable: &str,
        body: &IdedExpr,
    ) -> Typed<'a> {
        let (optional, value) = match self.expr(optional)? {
            (optional, CelType::Optional(value)) => (optional, *value),
            (optional, CelType::Dyn) => (optional, CelType::Dyn),
            (_, ty) => return Err(format!("`{name}` needs an optional, not `{ty}`")),
        };
        let variable = self.arena.text(variable);
        let (body, ty) = match self.body(&[(variable, value)], body)? {
            (body, ty) if name == "optMap" => {
                (self.called(Function::OptionalOf, [body]), CelType::optional(ty))
            }
            (body, ty @ (CelType::Optional(_) | CelType::Dyn)) => (body, ty),
            (_, ty) => return Err(format!("`{name}` must make an optional, not `{ty}`")),
        };
        Ok((Expr::FlatMap(self.arena.keep(optional), variable, self.arena.keep(body)), ty))
    }
}
