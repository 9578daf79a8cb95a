//! What the server refuses in a rule that has a meaning, and so passes our checker.
//!
//! These are cel-go's `ASTValidators`, its folding of constant conversions
//! (`maybeOptimizeConstUnary`), and the types that its `internalIsAssignable` keeps apart.

use std::ptr;

use cel::common::ast::{EntryExpr, Expr, IdedExpr, LiteralValue, operators};
use crdsmith_engine::cel::{self as engine, Function, Rule};
use crdsmith_engine::schema::Schema;
use crdsmith_engine::{Location, Release};

use super::ty::CelType;
use super::typing::{Typing, WrittenCall};
use super::{Environment, Rejection, check};
use crate::arena::Arena;

const CONVERSIONS: [&str; 10] =
    ["bool", "bytes", "double", "duration", "dyn", "int", "string", "timestamp", "type", "uint"];

type CheckResult = Result<(), Rejection>;

fn refuse(why: String, help: &'static str) -> CheckResult {
    Err(Rejection::Refused { why, help })
}

pub(super) struct Pass<'t, 'a> {
    pub typing: &'t Typing<'a>,
    pub arena: &'a Arena,
    pub release: Release,
}

impl<'a> Pass<'_, 'a> {
    pub fn run(&self, source: &IdedExpr) -> CheckResult {
        self.visit(source, false)
    }

    /// Literals `may_mix` their types anywhere within a call of `format`.
    fn visit(&self, source: &IdedExpr, may_mix: bool) -> CheckResult {
        if let Some(written) = self.typing.written(source) {
            let may_mix = may_mix || written.name == ".format";
            written.arguments.iter().try_for_each(|inner| self.visit(inner, may_mix))?;
            return self.call(source, &written);
        }
        for parts in parts(source) {
            parts.iter().try_for_each(|(part, _)| self.visit(part, may_mix))?;
            if !may_mix && !matches!(source.expr, Expr::Struct(_)) {
                self.homogeneous(&parts)?;
            }
        }
        Ok(())
    }

    /// `homogeneousAggregateLiteralValidator`.
    fn homogeneous(&self, parts: &[(&IdedExpr, bool)]) -> CheckResult {
        let ty = |&(part, is_optional): &(&IdedExpr, bool)| match self.typing.of(part) {
            CelType::Optional(inner) if is_optional => &**inner,
            ty => ty,
        };
        let Some((first, rest)) = parts.split_first() else { return Ok(()) };
        for part in rest {
            let names = match (ty(first), &first.0.expr, &part.0.expr) {
                // To the server `int` is a `type(int)`, and `string` a `type(string)`.
                (CelType::Named("type"), Expr::Ident(a), Expr::Ident(b)) if a != b => {
                    format!("`type({a})` and `type({b})`")
                }
                _ if is_same(ty(first), ty(part), false) => continue,
                _ => format!("`{}` and `{}`", ty(first), ty(part)),
            };
            let help = "give its entries one type, if need be with `dyn(…)` around each";
            return refuse(format!("a list or map in it mixes {names}"), help);
        }
        Ok(())
    }

    fn call(
        &self,
        source: &IdedExpr,
        WrittenCall { name, arguments, .. }: &WrittenCall<'_>,
    ) -> CheckResult {
        let ty = |index: usize| self.typing.of(arguments[index]);
        let pair = match (name.as_str(), arguments.len()) {
            (operators::EQUALS | operators::NOT_EQUALS | ".or", 2)
            | ("sets.contains" | "sets.equivalent" | "sets.intersects", 2) => (ty(0), ty(1)),
            (operators::ADD, 2) if matches!(ty(0), CelType::List(_)) => (ty(0), ty(1)),
            (operators::CONDITIONAL, 3) => (ty(1), ty(2)),
            (operators::IN, 2) => (ty(0), member(ty(1))),
            (".orValue", 2) => (member(ty(0)), ty(1)),
            (".indexOf" | ".lastIndexOf", 2) => (member(ty(0)), ty(1)),
            (".format", 2) => return self.format(arguments[0], arguments[1]),
            _ => return self.conversion(source, name),
        };
        let shown = name.trim_matches(['.', '_', '@']).replace('_', " ");
        match pair {
            (a, b) if is_same(a, b, true) => Ok(()),
            (a, b) if a.to_string() == b.to_string() => refuse(
                format!("`{shown}` is given objects of two schemas, which are two types"),
                "use their fields, or put `dyn(…)` around one",
            ),
            (a, b) => refuse(
                format!("`{shown}` is given `{a}` and `{b}`"),
                "give both one type; `has(…)` tells whether a field is set",
            ),
        }
    }

    /// The server works out the conversion of a constant at once, and refuses one that fails.
    fn conversion(&self, source: &IdedExpr, name: &str) -> CheckResult {
        if !is_constant(source) {
            return Ok(());
        }
        let stored = Environment::Stored(self.release);
        let Ok(checked) =
            check::check(source, [CelType::Dyn, CelType::Dyn], &CelType::Dyn, stored, self.arena)
        else {
            return Ok(());
        };
        // `type(c) == type(c)` holds unless `c` fails.
        let ty = [checked.expr];
        let sides = [engine::Expr::Call(Function::TypeOf, &ty); 2];
        let test = engine::Expr::Call(Function::Equal, &sides);
        let ty = crdsmith_engine::schema::Type::Boolean;
        let probe = Schema { ty, rules: &[Rule::new("", &test)], ..Schema::ANY };
        if probe.validate(true.into(), &Location::Root, self.release).is_empty() {
            return Ok(());
        }
        let help = match name {
            "duration" => "write it like `1h30m`; the largest unit is the hour",
            "timestamp" => "write it like `2030-01-31T12:00:00Z`",
            _ => "correct the constant",
        };
        refuse(format!("`{name}` is given a constant that it cannot convert"), help)
    }

    /// `stringFormatValidator`, in cel-go's `ext`.
    fn format(&self, text: &IdedExpr, values: &IdedExpr) -> CheckResult {
        const HELP: &str =
            "give one value for each clause: `%s` takes most, `%d` integers, `%f` doubles";
        let (Expr::Literal(LiteralValue::String(text)), Expr::List(values)) =
            (&text.expr, &values.expr)
        else {
            return Ok(());
        };
        let (mut rest, mut values) = (text.inner(), values.elements.iter());
        while let Some((_, clause)) = rest.split_once('%') {
            if let Some(after) = clause.strip_prefix('%') {
                rest = after;
                continue;
            }
            let precision = clause.strip_prefix('.').filter(|it| it.starts_with(char::is_numeric));
            let skip_digits = |text| str::trim_start_matches(text, |c: char| c.is_ascii_digit());
            let mut after = precision.map_or(clause, skip_digits).chars();
            let letter = after.next().unwrap_or(' ');
            rest = after.as_str();
            let types: &[&str] = match letter {
                's' => &[],
                'd' | 'o' => &["int", "uint"],
                'f' | 'e' => &["double", "string"],
                'b' => &["int", "uint", "bool"],
                'x' | 'X' => &["int", "uint", "string", "bytes"],
                _ => return refuse(format!("`format` has no clause `%{letter}`"), HELP),
            };
            let Some(value) = values.next() else {
                return refuse("`format` has more clauses than values".to_owned(), HELP);
            };
            let fits = match self.typing.of(value) {
                _ if letter == 's' => self.is_printable(value),
                CelType::Named(name) => types.contains(name),
                ty => matches!(ty, CelType::Dyn),
            };
            if !fits {
                let ty = self.typing.of(value);
                return refuse(format!("`%{letter}` does not take this `{ty}`"), HELP);
            }
        }
        match values.next() {
            Some(_) => refuse("`format` has more values than clauses".to_owned(), HELP),
            None => Ok(()),
        }
    }

    fn is_printable(&self, value: &IdedExpr) -> bool {
        match (self.typing.of(value), &value.expr) {
            (CelType::Object(_) | CelType::Optional(_), _) => false,
            (CelType::Named(name), _) => !is_library_type(name),
            (_, Expr::List(_) | Expr::Map(_)) => {
                parts(value).iter().flatten().all(|(part, _)| self.is_printable(part))
            }
            _ => true,
        }
    }
}

/// What is inside an expression that is no call, in groups that should each have one type. A part
/// comes with whether it is marked with `?`.
fn parts(source: &IdedExpr) -> [Vec<(&IdedExpr, bool)>; 2] {
    let (mut keys, mut values) = (Vec::new(), Vec::new());
    let entries = match &source.expr {
        Expr::Map(map) => &map.entries[..],
        Expr::Struct(message) => &message.entries,
        Expr::Select(select) => return [keys, vec![(&select.operand, false)]],
        Expr::List(list) => {
            let is_optional = |index| list.optional_indices.binary_search(&index).is_ok();
            values.extend(list.elements.iter().enumerate().map(|(at, it)| (it, is_optional(at))));
            &[]
        }
        _ => &[],
    };
    for entry in entries {
        match &entry.expr {
            EntryExpr::StructField(field) => values.push((&field.value, field.optional)),
            EntryExpr::MapEntry(entry) => {
                keys.push((&entry.key, false));
                values.push((&entry.value, entry.optional));
            }
        }
    }
    [keys, values]
}

fn is_library_type(name: &str) -> bool {
    ["cidr", "format", "ip", "quantity", "semver", "url"].contains(&name)
}

fn is_constant(source: &IdedExpr) -> bool {
    match &source.expr {
        Expr::Literal(_) => true,
        Expr::Call(call) if call.target.is_none() => {
            CONVERSIONS.contains(&&*call.func_name) && call.args.iter().all(is_constant)
        }
        _ => false,
    }
}

/// The type of a list's items, of a map's keys, or of an optional's value.
fn member<'t, 'a>(ty: &'t CelType<'a>) -> &'t CelType<'a> {
    match ty {
        CelType::List(inner) | CelType::Map(inner, _) | CelType::Optional(inner) => inner,
        _ => &CelType::Dyn,
    }
}

/// Whether two types are one. If it is enough that they `agree`, `dyn` suits any type, and null
/// suits some.
fn is_same<'a>(a: &CelType<'a>, b: &CelType<'a>, agree: bool) -> bool {
    match (a, b) {
        (CelType::Open, _) | (_, CelType::Open) | (CelType::Dyn, CelType::Dyn) => true,
        (CelType::Dyn, _) | (_, CelType::Dyn) => agree,
        (CelType::Named(a), CelType::Named(b)) if a == b => true,
        (CelType::Named("null"), ty) | (ty, CelType::Named("null")) => match ty {
            CelType::Named(name) => {
                agree && (is_library_type(name) || matches!(*name, "duration" | "timestamp"))
            }
            _ => agree && matches!(ty, CelType::Object(_) | CelType::Optional(_)),
        },
        (CelType::List(a), CelType::List(b)) | (CelType::Optional(a), CelType::Optional(b)) => {
            is_same(a, b, agree)
        }
        (CelType::Map(a, x), CelType::Map(b, y)) => is_same(a, b, agree) && is_same(x, y, agree),
        (CelType::Object(a), CelType::Object(b)) => ptr::eq(*a, *b),
        _ => false,
    }
}
