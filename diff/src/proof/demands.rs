//! Writes what a schema asks of a field as a rule of an object around it, so that one proof serves for both.

use crdsmith_compiler::arena::Arena;
use crdsmith_compiler::rule_tokens;
use crdsmith_engine::cel::{Expr, Function, Macro, OldSelf, Rule, properties};
use crdsmith_engine::path::Step;
use crdsmith_engine::schema::{Check, Float, Literal, Schema, Type};

use super::case::{has_elements, is_plain, may_be_unreadable};
use super::tree;
use crate::branches;
use crate::findings::LARGEST_EXACT;

/// What a newer schema asks of a field.
#[derive(Clone, Copy)]
pub enum Demand<'a> {
    /// To be there wherever its object is.
    Present,
    /// Never to be there.
    Absent,
    /// To pass a keyword.
    Check(Check<'a>),
    /// To pass a rule.
    Rule(&'a Rule<'a>),
}

/// A rule for a value of `schema`, which is true if each field at `path` meets the demand.
pub(super) fn as_rule<'a>(
    demand: Demand<'a>,
    (value, schema): (Expr<'a>, &Schema<'a>),
    path: &[Step<'_>],
    arena: &'a Arena,
) -> Option<Expr<'a>> {
    // A rule takes a null for absent, and the server's other checks do not.
    if schema.nullable {
        return None;
    }
    let Some((step, rest)) = path.split_first() else {
        return match demand {
            Demand::Present => None,
            Demand::Absent => Some(Expr::Bool(false)),
            Demand::Check(check) => check_on(value, schema, check, arena),
            Demand::Rule(rule) => rule_on(value, rule, arena),
        };
    };
    match step {
        Step::Key(key) => {
            let inner = properties::property(schema, key)?;
            let (parent, name) = (arena.keep(value), arena.text(&properties::escape(key)));
            if rest.is_empty() && matches!(demand, Demand::Present) {
                return Some(Expr::Has(parent, name));
            }
            let inside = as_rule(demand, (Expr::Field(parent, name), inner), rest, arena)?;
            Some(Expr::Or(arena.list([tree::not(Expr::Has(parent, name), arena), inside])))
        }
        Step::Each => {
            // No rule can use this name, so none can hide it.
            let name = arena.text(&format!("#each{}", rest.len()));
            let inner = schema.items.or(properties::map_values(schema))?;
            let variables = if schema.items.is_some() { vec![name] } else { vec!["#key", name] };
            let inside = as_rule(demand, (Expr::Var(name), inner), rest, arena)?;
            Some(tree::looping(value, arena.list(variables), Macro::All(inside), arena))
        }
    }
}

/// One of a field's own rules, as an object around the field would write it.
///
/// There is none for a rule that uses `dyn`. Through that, a rule can compare values of different types, and see the
/// default of a field that it does not name.
pub(super) fn rule_on<'a>(field: Expr<'a>, rule: &Rule<'a>, arena: &'a Arena) -> Option<Expr<'a>> {
    let expr = *rule.check.ok().filter(|_| !rule_tokens(rule.text).contains(&"dyn"))?;
    match rule.old_self {
        _ if field == Expr::This => Some(expr),
        OldSelf::Unused => Some(tree::substitute(expr, &[(Expr::This, field)], arena)),
        OldSelf::Required if tree::contains(field, Expr::This) => {
            let old = tree::substitute(field, &[(Expr::This, Expr::Old)], arena);
            let names = [(Expr::This, field), (Expr::Old, old)];
            // The rule runs only if the object had the field before the update.
            let (mut ways_to_pass, mut path) = (vec![tree::substitute(expr, &names, arena)], old);
            while let Expr::Field(parent, name) = path {
                ways_to_pass.insert(0, tree::not(Expr::Has(parent, name), arena));
                path = *parent;
            }
            Some(Expr::Or(arena.list(ways_to_pass)))
        }
        _ => None,
    }
}

/// A test that gives the verdict of one of the keywords of `schema`.
pub(super) fn check_on<'a>(
    field: Expr<'a>,
    schema: &Schema<'_>,
    check: Check<'a>,
    arena: &'a Arena,
) -> Option<Expr<'a>> {
    use Function::{Greater, GreaterOrEqual, In, Less, LessOrEqual, Matches, Size};
    if branches::keyword(&check).is_some() {
        // A write to `/status` meets the rules of the whole object, but not its branches.
        return branches_on(field, schema, check, arena).filter(|_| !schema.is_root);
    }
    let ty = (has_elements(schema) || is_plain(schema)).then_some(schema.ty)?;
    let size = tree::call(Size, &[field], arena);
    // The server cuts the fraction off a limit to compare it with an integer, so only a whole limit is sure.
    let number = |Float(limit)| match ty {
        _ if limit.fract() != 0.0 || limit.abs() >= LARGEST_EXACT => None,
        Type::Integer => Some(Expr::Int(limit as i64)),
        Type::Number => Some(Expr::Double(Float(limit))),
        _ => None,
    };
    let text =
        |it: &Literal<'a>| if let Literal::Text(it) = it { Some(Expr::Str(it)) } else { None };
    let (function, left, right) = match (check, ty) {
        (Check::MinLength(least), Type::String)
        | (Check::MinItems(least), Type::Array)
        | (Check::MinProperties(least), Type::Object) => (GreaterOrEqual, size, Expr::Int(least)),
        (Check::MaxLength(most), Type::String)
        | (Check::MaxItems(most), Type::Array)
        | (Check::MaxProperties(most), Type::Object) => (LessOrEqual, size, Expr::Int(most)),
        (Check::Matches(pattern), Type::String) => (Matches, field, Expr::Regex(pattern)),
        (Check::Enum(entries), Type::String) => {
            let texts: Option<Vec<_>> = entries.iter().map(text).collect();
            (In, field, Expr::List(arena.list(texts?)))
        }
        (Check::AtLeast(limit), _) => (GreaterOrEqual, field, number(limit)?),
        (Check::Above(limit), _) => (Greater, field, number(limit)?),
        (Check::AtMost(limit), _) => (LessOrEqual, field, number(limit)?),
        (Check::Below(limit), _) => (Less, field, number(limit)?),
        _ => return None,
    };
    Some(tree::call(function, &[left, right], arena))
}

/// The same for `allOf`, `anyOf`, `oneOf` or `not`, if its branches ask only which fields an object has.
fn branches_on<'a>(
    object: Expr<'a>,
    schema: &Schema<'_>,
    check: Check<'a>,
    arena: &'a Arena,
) -> Option<Expr<'a>> {
    let has = |key: &&str| {
        // To `required` a null is there, and to `has` it is not.
        properties::property(schema, key).filter(|it| !it.nullable && !may_be_unreadable(it))?;
        Some(Expr::Has(arena.keep(object), arena.text(&properties::escape(key))))
    };
    let branch = |branch: &&Schema<'a>| {
        let Schema { required, checks, .. } = **branch;
        let inner = checks.iter().map(|check| branches_on(object, schema, *check, arena));
        let tests: Vec<_> = required.iter().map(has).chain(inner).collect::<Option<_>>()?;
        (**branch == Schema { required, checks, ..Schema::ANY })
            .then(|| Expr::And(arena.list(tests)))
    };
    let all = |branches: &[&Schema<'a>]| {
        Some(arena.list(branches.iter().map(branch).collect::<Option<Vec<_>>>()?))
    };
    Some(match check {
        Check::AllOf(branches) => Expr::And(all(branches)?),
        Check::AnyOf(branches) => Expr::Or(all(branches)?),
        Check::OneOf(branches) => {
            let passes = Macro::ExistsOne(Expr::Var("#branch"));
            tree::looping(Expr::List(all(branches)?), &["#branch"], passes, arena)
        }
        Check::Not(refused) => tree::not(branch(&refused)?, arena),
        _ => return None,
    })
}
