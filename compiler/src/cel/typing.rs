//! The type that the checker gave each part of a parsed rule, for the passes that come after it.

use cel::common::ast::{CallExpr, Expr, IdedExpr};
use foldhash::HashMap;

use super::parse;
use super::ty::CelType;

/// Types by the parser's id of each expression.
///
/// What is no value has none: a macro's variables, and the `sets` of `sets.contains(a, b)`.
#[derive(Default)]
pub(super) struct Typing<'a>(HashMap<u64, CelType<'a>>);

/// A call or a macro as it was written, whichever way the parser holds it.
pub(super) struct WrittenCall<'s> {
    /// As in the table of signatures, so `.size` for a call on a value. So too for a macro.
    pub name: String,
    /// The variables of a macro. A function has none.
    pub variables: Vec<&'s str>,
    /// The other arguments, after the value that it is called on, if there is one.
    pub arguments: Vec<&'s IdedExpr>,
}

impl<'a> Typing<'a> {
    pub fn record(&mut self, expr: &IdedExpr, ty: CelType<'a>) {
        self.0.insert(expr.id, ty);
    }

    pub fn of(&self, expr: &IdedExpr) -> &CelType<'a> {
        self.0.get(&expr.id).unwrap_or(&CelType::Dyn)
    }

    pub fn is_value(&self, expr: &IdedExpr) -> bool {
        self.0.contains_key(&expr.id)
    }

    /// The call or macro that an expression is, if it is one.
    pub fn written<'s>(&self, expr: &'s IdedExpr) -> Option<WrittenCall<'s>> {
        match &expr.expr {
            Expr::Call(call) => Some(self.call(call)),
            Expr::Comprehension(source) => parse::unexpand(source).map(|written| WrittenCall {
                name: format!(".{}", written.name),
                variables: vec![&source.iter_var],
                arguments: [&source.iter_range].into_iter().chain(written.arguments).collect(),
            }),
            _ => None,
        }
    }

    fn call<'s>(
        &self,
        CallExpr { func_name: name, target, args }: &'s CallExpr,
    ) -> WrittenCall<'s> {
        let (mut variables, mut arguments) = (Vec::new(), Vec::new());
        let name = match target.as_deref() {
            None => name.trim_start_matches('.').to_owned(),
            Some(target) if self.is_value(target) => {
                arguments.push(target);
                format!(".{name}")
            }
            Some(prefix) => {
                let prefix = parse::dotted_name(prefix).unwrap_or_default();
                format!("{}.{name}", prefix.trim_start_matches('.'))
            }
        };
        for argument in args {
            match &argument.expr {
                Expr::Ident(variable) if !self.is_value(argument) => variables.push(&**variable),
                _ => arguments.push(argument),
            }
        }
        WrittenCall { name, variables, arguments }
    }
}
