//! Takes expressions apart and puts them together.

use std::slice;

use crdsmith_compiler::arena::Arena;
use crdsmith_engine::cel::{Expr, Function, Loop, Macro};

/// Stands for any expression that is sure to fail.
pub(super) const FAILS: Expr = Expr::Call(Function::Divide, &[Expr::Int(1), Expr::Int(0)]);

/// The direct parts of an expression, each with the variables that the expression binds for it.
pub(super) fn parts<'e, 'a>(expr: &'e Expr<'a>) -> Vec<(Expr<'a>, &'e [&'a str])> {
    let plain = |parts: &[Expr<'a>]| Vec::from_iter(parts.iter().map(|it| (*it, &[][..])));
    match expr {
        Expr::Field(parent, _) | Expr::Has(parent, _) => plain(&[**parent]),
        Expr::Index(a, b)
        | Expr::OptionalIndex(a, b)
        | Expr::OrElse(a, b)
        | Expr::OrValue(a, b) => plain(&[**a, **b]),
        Expr::List(all) | Expr::And(all) | Expr::Or(all) | Expr::Call(_, all) => plain(all),
        Expr::Map(entries) => entries.iter().flat_map(|it| plain(&[it.0, it.1])).collect(),
        Expr::If(test, yes, no) => plain(&[**test, **yes, **no]),
        Expr::FlatMap(optional, name, body) => {
            vec![(**optional, &[]), (**body, slice::from_ref(name))]
        }
        Expr::For(each) => {
            let (test, last) = match each.body {
                Macro::All(it) | Macro::Exists(it) | Macro::ExistsOne(it) | Macro::SortBy(it) => {
                    (None, it)
                }
                Macro::TransformList(test, make)
                | Macro::TransformMap(test, make)
                | Macro::TransformMapEntry(test, make) => (test, make),
            };
            let body = test.into_iter().chain([last]).map(|it| (it, each.variables));
            plain(&[each.range]).into_iter().chain(body).collect()
        }
        _ => Vec::new(),
    }
}

/// The expression with each of its direct [`parts`] changed.
pub(super) fn with_parts<'a>(
    expr: Expr<'a>,
    arena: &'a Arena,
    mut change: impl FnMut(Expr<'a>, &[&'a str]) -> Expr<'a>,
) -> Expr<'a> {
    let before = parts(&expr);
    let after = Vec::from_iter(before.iter().map(|(part, bound)| change(*part, bound)));
    if before.iter().map(|it| &it.0).eq(&after) {
        return expr;
    }
    let new = arena.list(after);
    match expr {
        Expr::Field(_, name) => Expr::Field(&new[0], name),
        Expr::Has(_, name) => Expr::Has(&new[0], name),
        Expr::Index(..) => Expr::Index(&new[0], &new[1]),
        Expr::OptionalIndex(..) => Expr::OptionalIndex(&new[0], &new[1]),
        Expr::OrElse(..) => Expr::OrElse(&new[0], &new[1]),
        Expr::OrValue(..) => Expr::OrValue(&new[0], &new[1]),
        Expr::List(_) => Expr::List(new),
        Expr::And(_) => Expr::And(new),
        Expr::Or(_) => Expr::Or(new),
        Expr::Call(function, _) => Expr::Call(function, new),
        Expr::Map(_) => Expr::Map(arena.list(new.chunks(2).map(|it| (it[0], it[1])))),
        Expr::If(..) => Expr::If(&new[0], &new[1], &new[2]),
        Expr::FlatMap(_, name, _) => Expr::FlatMap(&new[0], name, &new[1]),
        Expr::For(each) => {
            let (test, last) = ((new.len() == 3).then(|| new[1]), new[new.len() - 1]);
            let body = match each.body {
                Macro::All(_) => Macro::All(last),
                Macro::Exists(_) => Macro::Exists(last),
                Macro::ExistsOne(_) => Macro::ExistsOne(last),
                Macro::SortBy(_) => Macro::SortBy(last),
                Macro::TransformList(..) => Macro::TransformList(test, last),
                Macro::TransformMap(..) => Macro::TransformMap(test, last),
                Macro::TransformMapEntry(..) => Macro::TransformMapEntry(test, last),
            };
            looping(new[0], each.variables, body, arena)
        }
        _ => expr,
    }
}

/// Puts an expression in the place of `self`, `oldSelf` or a variable. The replacements must name no variable that a
/// macro could bind.
pub(super) fn substitute<'a>(
    expr: Expr<'a>,
    replacements: &[(Expr<'a>, Expr<'a>)],
    arena: &'a Arena,
) -> Expr<'a> {
    match replacements.iter().rfind(|(name, _)| *name == expr) {
        Some((_, replacement)) => *replacement,
        None => with_parts(expr, arena, |part, bound| {
            // An inner variable hides an outer one of its name.
            let hidden = bound.iter().map(|name| (Expr::Var(name), Expr::Var(name)));
            substitute(part, &Vec::from_iter(replacements.iter().copied().chain(hidden)), arena)
        }),
    }
}

/// Whether `inner` is anywhere in `expr`.
pub(super) fn contains<'a>(expr: Expr<'a>, inner: Expr<'a>) -> bool {
    expr == inner || parts(&expr).iter().any(|(part, _)| contains(*part, inner))
}

/// Whether an expression reads neither the object nor a variable from outside itself.
pub(super) fn is_constant(expr: Expr<'_>) -> bool {
    fn reads_only<'a>(expr: Expr<'a>, variables: &[&'a str]) -> bool {
        match expr {
            Expr::This | Expr::Old => false,
            Expr::Var(name) => variables.contains(&name),
            _ => parts(&expr).iter().all(|(it, own)| reads_only(*it, &[variables, own].concat())),
        }
    }
    reads_only(expr, &[])
}

/// The number of parts at every depth.
pub(super) fn size(expr: Expr<'_>) -> usize {
    1 + parts(&expr).iter().map(|(part, _)| size(*part)).sum::<usize>()
}

/// Whether an expression is `&&`, `||` or `!`.
pub(super) fn is_logic(expr: Expr<'_>) -> bool {
    matches!(expr, Expr::And(_) | Expr::Or(_) | Expr::Call(Function::Not, _))
}

/// Whether an expression's form shows that it gives a boolean, unless it fails.
pub(super) fn is_test(expr: Expr<'_>) -> bool {
    use Function::*;
    match expr {
        Expr::Bool(_) | Expr::Has(..) | Expr::And(_) | Expr::Or(_) => true,
        Expr::For(each) => matches!(each.body, Macro::All(_)),
        Expr::Call(function, _) => matches!(
            function,
            Not | Equal | NotEqual | LessOrEqual | In | Matches | StartsWith | EndsWith | Contains
        ),
        _ => false,
    }
}

/// If an expression is `value in ['a', 'b']`, the value and the strings.
pub(super) fn as_listed(expr: Expr<'_>) -> Option<(Expr<'_>, &[Expr<'_>])> {
    let Expr::Call(Function::In, [value, Expr::List(items)]) = expr else { return None };
    items.iter().all(|it| matches!(it, Expr::Str(_))).then_some((*value, items))
}

pub(super) fn call<'a>(function: Function, arguments: &[Expr<'a>], arena: &'a Arena) -> Expr<'a> {
    Expr::Call(function, arena.list(arguments.iter().copied()))
}

pub(super) fn not<'a>(test: Expr<'a>, arena: &'a Arena) -> Expr<'a> {
    call(Function::Not, &[test], arena)
}

pub(super) fn looping<'a>(
    range: Expr<'a>,
    variables: &'a [&'a str],
    body: Macro<'a>,
    arena: &'a Arena,
) -> Expr<'a> {
    Expr::For(arena.keep(Loop { range, variables, body }))
}
