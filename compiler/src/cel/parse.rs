//! Reads a rule's text with the `cel` crate's parser, within limits.

use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, IdedExpr, LiteralValue, operators};
use cel::parser::PrattParser;

use super::tokens::tokens;
use crate::Release;

/// The longest rule, in characters. It is the server's limit too.
const LONGEST: usize = 100_000;
/// The deepest nesting. It is the server's limit too.
pub(super) const DEEPEST: usize = 250;
/// The most `?` characters. The parser recurses on a chain of conditionals without counting.
const MOST_QUESTION_MARKS: usize = 5_000;

pub(super) fn parse(text: &str, release: Release) -> Result<IdedExpr, String> {
    if text.chars().count() > LONGEST {
        return Err(format!("it is longer than {LONGEST} characters"));
    }
    if text.matches('?').count() > MOST_QUESTION_MARKS {
        return Err(format!("it has more than {MOST_QUESTION_MARKS} question marks"));
    }
    if nesting(text) > DEEPEST {
        return Err(format!("it is nested deeper than {DEEPEST} levels"));
    }
    let parser = PrattParser::new()
        .enable_optional_syntax(true)
        .enable_ident_escape_syntax(release >= Release::V1_37)
        .max_recursion_depth(DEEPEST as u16);
    parser.parse(text).map_err(|errors| match errors.errors.first() {
        Some(error) if error.pos.0 > 0 => {
            format!("{} (line {}, column {} of the rule)", error.msg, error.pos.0, error.pos.1)
        }
        Some(error) => error.msg.clone(),
        None => "syntax error".to_owned(),
    })
}

/// How deep the server's parser goes, which has a level for the rule, for each pair of brackets with
/// something in it, and for the last branch of each conditional. Ours does not count all of those.
fn nesting(text: &str) -> usize {
    /// The inside of one pair of brackets.
    #[derive(Default)]
    struct Inside {
        /// The conditionals whose `:` is still to come.
        unanswered: usize,
        /// Those whose last branch has begun.
        last_branches: usize,
    }
    let (mut around, mut inside) = (Vec::new(), Inside::default());
    let (mut depth, mut deepest, mut previous) = (1, 1, "");
    for token in tokens(text) {
        match token {
            ")" | "]" | "}" => {
                let Some(outer) = around.pop() else { break };
                depth -= 1 + std::mem::replace(&mut inside, outer).last_branches;
            }
            "," => depth -= std::mem::take(&mut inside).last_branches,
            // After these, a question mark is that of an optional.
            "?" if ![".", "[", "{", ","].contains(&previous) => inside.unanswered += 1,
            ":" if inside.unanswered > 0 => {
                (inside.unanswered, inside.last_branches) =
                    (inside.unanswered - 1, inside.last_branches + 1);
                depth += 1;
            }
            _ => deepest = deepest.max(depth),
        }
        if matches!(token, "(" | "[" | "{") {
            around.push(std::mem::take(&mut inside));
            depth += 1;
        }
        previous = token;
    }
    deepest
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
