//! Reads a rule's text with the `cel` crate's parser, within limits.

use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, IdedExpr, LiteralValue, operators};
use cel::parser::PrattParser;

/// The longest rule, in characters. It is the server's limit too.
const LONGEST: usize = 100_000;
/// The deepest nesting. It is the server's limit too.
pub(super) const DEEPEST: usize = 250;
/// The most `?` characters. The parser recurses on a chain of conditionals without counting.
const MOST_QUESTION_MARKS: usize = 5_000;

pub(super) fn parse(text: &str) -> Result<IdedExpr, String> {
    if text.chars().count() > LONGEST {
        return Err(format!("it is longer than {LONGEST} characters"));
    }
    if text.matches('?').count() > MOST_QUESTION_MARKS {
        return Err(format!("it has more than {MOST_QUESTION_MARKS} question marks"));
    }
    let parser =
        PrattParser::new().enable_optional_syntax(true).max_recursion_depth(DEEPEST as u16);
    parser.parse(text).map_err(|errors| match errors.errors.first() {
        Some(error) if error.pos.0 > 0 => {
            format!("{} (line {}, column {} of the rule)", error.msg, error.pos.0, error.pos.1)
        }
        Some(error) => error.msg.clone(),
        None => "syntax error".to_owned(),
    })
}

/// A macro of one variable, as it was written.
pub(super) struct WrittenMacro<'a> {
    pub name: &'static str,
    /// The arguments after the variable.
    pub arguments: Vec<&'a IdedExpr>,
}

/// Undoes the parser's expansion of a macro, since the interpreter has the macros themselves.
pub(super) fn unexpand(comprehension: &ComprehensionExpr) -> Option<WrittenMacro<'_>> {
    let written = |name, arguments| Some(WrittenMacro { name, arguments });
    match (&comprehension.accu_init.expr, operation(&comprehension.loop_step)?) {
        (_, (operators::LOGICAL_AND, [_, test])) => written("all", vec![test]),
        (_, (operators::LOGICAL_OR, [_, test])) => written("exists", vec![test]),
        (Expr::Literal(LiteralValue::Int(_)), (_, [test, ..])) => written("exists_one", vec![test]),
        (_, (operators::CONDITIONAL, [test, step, _])) => match appended(step)? {
            IdedExpr { expr: Expr::Ident(name), .. } if *name == comprehension.iter_var => {
                written("filter", vec![test])
            }
            item => written("map", vec![test, item]),
        },
        _ => written("map", vec![appended(&comprehension.loop_step)?]),
    }
}

fn operation(expr: &IdedExpr) -> Option<(&str, &[IdedExpr])> {
    let Expr::Call(CallExpr { func_name, args, .. }) = &expr.expr else { return None };
    Some((func_name, args))
}

/// The item in `result + [item]`.
fn appended(step: &IdedExpr) -> Option<&IdedExpr> {
    let (_, [_, IdedExpr { expr: Expr::List(list), .. }]) = operation(step)? else { return None };
    list.elements.first()
}

/// `a.b.c`, if an expression is no more than that.
pub(super) fn dotted_name(mut expr: &IdedExpr) -> Option<String> {
    /// The most parts that a name of the language has.
    const MOST_PARTS: usize = 4;
    let mut parts = Vec::new();
    while parts.len() < MOST_PARTS {
        match &expr.expr {
            Expr::Select(select) if !select.test => {
                parts.insert(0, select.field.as_str());
                expr = &select.operand;
            }
            Expr::Ident(name) => {
                parts.insert(0, name);
                return Some(parts.join("."));
            }
            _ => break,
        }
    }
    None
}
