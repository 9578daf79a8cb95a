//! Applies rules to an object, pairing its values with the old object's as the server does.

use std::cell::Cell;

use bumpalo::Bump;

use super::super::Value;
use super::super::validate::ratchet::{OldItems, is_unchanged};
use super::super::validate::{self, Cause, Path, Reason, Schema, go};
use super::eval::COST_LIMIT;
use super::{Eval, Node, OldSelf, Program, Rule, Type, Val};

/// What all the rules on one object may cost together.
const BUDGET: u64 = 10 * COST_LIMIT;
/// The longest result of a `messageExpression` that the server shows, in bytes.
const LONGEST_MESSAGE: usize = 5 * 1024;

const OUT_OF_BUDGET: &str =
    "failed due to running out of cost budget, no further validation rules will be run";
const TOO_COSTLY: &str = "no further validation rules will be run due to call cost exceeds limit";

/// The rules of one version.
pub struct Rules {
    /// The version's schema, which says how old and new values pair up.
    pub schema: &'static Schema,
    /// The part of it that leads to rules.
    pub root: &'static Node,
    /// Whether the version has the status subresource, so that an update keeps the stored status.
    pub keeps_status: bool,
}

impl validate::Rules for Rules {
    fn check(&self, object: &Value, old: Option<&Value>, causes: &mut Vec<Cause>) {
        self.walk(self.root, object, old, causes);
        // Only a rule on the root can hold the rest of an update against the stored status.
        if self.keeps_status
            && !self.root.rules.is_empty()
            && let Some(old) = old
            && let Some(update) = with_stored_status(object, old)
        {
            self.walk(&Node { properties: &[], ..*self.root }, &update, Some(old), causes);
        }
    }
}

impl Rules {
    fn walk(&self, root: &Node, object: &Value, old: Option<&Value>, causes: &mut Vec<Cause>) {
        let mut walk = Walk { causes, arena: Bump::new(), budget: Some(BUDGET), effort: 0 };
        walk.enter(root, &Path::Root, object, old.map(|old| (old, self.schema)), None);
    }
}

/// What the server makes of an update that changes both the status and something else.
fn with_stored_status(object: &Value, old: &Value) -> Option<Value> {
    if object["status"] == old["status"] {
        return None;
    }
    let mut update = object.as_object()?.clone();
    match old.get("status") {
        Some(status) => update.insert("status".to_owned(), status.clone()),
        None => update.remove("status"),
    };
    let update = Value::Object(update);
    (update != *old).then_some(update)
}

/// An old value, with its schema.
type Old<'a> = Option<(&'a Value, &'static Schema)>;

/// A value and its old self.
struct Pair<'a> {
    new: &'a Value,
    old: &'a Value,
    schema: &'static Schema,
    unchanged: Cell<Option<bool>>,
}

impl Pair<'_> {
    fn is_unchanged(&self) -> bool {
        let unchanged = match self.unchanged.get() {
            Some(known) => known,
            None => is_unchanged(self.schema, self.new, self.old),
        };
        self.unchanged.set(Some(unchanged));
        unchanged
    }
}

/// A value that rules apply to.
struct Site<'a> {
    ty: &'static Type,
    path: &'a Path<'a>,
    value: &'a Value,
    old: Option<&'a Value>,
    /// The value itself if it has an old self, or else the nearest one around it that has.
    nearest: Option<&'a Pair<'a>>,
}

/// What came of running an expression.
enum Outcome {
    True,
    Text(String),
    Other,
    Error(String),
    TooCostly,
    OutOfBudget,
}

struct Walk<'c> {
    causes: &'c mut Vec<Cause>,
    arena: Bump,
    /// None once a limit has ended the walk.
    budget: Option<u64>,
    effort: usize,
}

impl Walk<'_> {
    fn enter(
        &mut self,
        node: &Node,
        path: &Path<'_>,
        value: &Value,
        old: Old<'_>,
        outer: Option<&Pair<'_>>,
    ) {
        if value.is_null() || self.budget.is_none() {
            return;
        }
        let pair;
        let mut site = Site { ty: node.ty, path, value, old: None, nearest: outer };
        if let Some((old, schema)) = old {
            pair = Pair { new: value, old, schema, unchanged: Cell::new(None) };
            site.nearest = Some(&pair);
            site.old = if old.is_null() { None } else { Some(old) };
        }
        if self.budget == Some(0) && !node.rules.is_empty() {
            self.stop(&site);
        }
        for rule in node.rules {
            if self.budget.is_some() {
                self.apply(rule, &site);
            }
        }
        for &(key, child) in node.properties {
            if let Some(value) = value.get(key) {
                let path = Path::Property(path, key);
                self.enter(child, &path, value, old_entry(old, key), site.nearest);
            }
        }
        match (node.elements, value) {
            (Some(child), Value::Object(entries)) => {
                for (key, value) in entries {
                    let path = Path::Key(path, key);
                    self.enter(child, &path, value, old_entry(old, key), site.nearest);
                }
            }
            (Some(child), Value::Array(items)) => self.enter_items(child, &site, items, old),
            _ => {}
        }
    }

    fn enter_items(&mut self, node: &Node, list: &Site<'_>, items: &[Value], old: Old<'_>) {
        let (old_items, schema) = match old {
            Some((old, schema)) => (OldItems::of(schema, Some(old)), schema.items),
            None => (None, None),
        };
        let mut index = 0;
        while let Some(item) = items.get(index) {
            let old = if let Some(old) = &old_items { old.pair(item).zip(schema) } else { None };
            self.enter(node, &Path::Index(list.path, index), item, old, list.nearest);
            index += 1;
        }
    }

    fn apply(&mut self, rule: &Rule, site: &Site<'_>) {
        let label = rule.label;
        let detail = match (rule.check, rule.old_self, site.old) {
            (_, OldSelf::Required, None) => return,
            (Err(why), ..) => format!("rule compile error: {why}"),
            (Ok(check), old_self, _) => match self.run(check, site, old_self) {
                Outcome::True => return,
                Outcome::Text(_) | Outcome::Other => return self.fail(rule, site),
                Outcome::OutOfBudget => return self.stop(site),
                Outcome::TooCostly => format!(
                    "'operation cancelled: actual cost limit exceeded': {TOO_COSTLY} for rule: {label}"
                ),
                Outcome::Error(error) if error.starts_with("no such overload") => format!(
                    "'{error}': call arguments did not match a supported operator, function or \
                     macro signature for rule: {label}"
                ),
                Outcome::Error(error) => format!("{error} evaluating rule: {label}"),
            },
        };
        self.report(Reason::Invalid, site, "", &detail);
    }

    /// Reports a rule that is false, unless the update leaves its value as it was.
    fn fail(&mut self, rule: &Rule, site: &Site<'_>) {
        let prefix = if rule.has_message { "" } else { "failed rule: " };
        let (mut reason, mut detail) = (rule.reason, format!("{prefix}{}", rule.label));
        if let Some((program, text)) = rule.message_expression {
            // Here the server passes `oldSelf` as it is, even with `optionalOldSelf`.
            match self.run(program, site, OldSelf::Required) {
                Outcome::Text(message) => detail = message,
                Outcome::OutOfBudget => {
                    reason = Reason::Invalid;
                    detail = format!("messageExpression evaluation {OUT_OF_BUDGET}");
                }
                Outcome::TooCostly => {
                    reason = Reason::Invalid;
                    detail = format!("{TOO_COSTLY} for messageExpression: {}", go::quote(text));
                }
                Outcome::True | Outcome::Other | Outcome::Error(_) => {}
            }
        }
        match (rule.old_self, site.nearest) {
            (OldSelf::Unused, Some(pair)) if pair.is_unchanged() => {}
            _ if matches!(reason, Reason::Duplicate) => {
                self.report(reason, site, rule.field_path, "");
            }
            _ => self.report(reason, site, rule.field_path, &detail),
        }
    }

    fn stop(&mut self, site: &Site<'_>) {
        self.budget = None;
        self.report(Reason::Invalid, site, "", &format!("validation {OUT_OF_BUDGET}"));
    }

    fn report(&mut self, reason: Reason, site: &Site<'_>, child: &str, detail: &str) {
        let dot = if child.is_empty() || matches!(site.path, Path::Root) { "" } else { "." };
        let field = format!("{:#}{dot}{child}", site.path);
        self.causes.push(Cause::new(reason, &field, &site.ty.name().into(), detail));
    }

    /// Runs an expression and takes its cost from the budget.
    fn run(&mut self, program: Program, site: &Site<'_>, old_self: OldSelf) -> Outcome {
        self.arena.reset();
        let eval = Eval::new(&self.arena, self.effort);
        let old = match (old_self, site.old) {
            (OldSelf::Optional, Some(old)) => eval.some(eval.read(old, site.ty)),
            (OldSelf::Optional, None) => Val::Optional(None),
            (OldSelf::Required, Some(old)) => eval.read(old, site.ty),
            _ => Val::Error("no such attribute(s): oldSelf"),
        };
        let result = program(&eval, eval.read(site.value, site.ty), old);
        self.effort = eval.effort.get();
        // The server stops at the step that passes the limit, where we may go a little further.
        let cost = eval.cost.get().min(COST_LIMIT + 1);
        self.budget = self.budget.unwrap_or(0).checked_sub(cost);
        match result {
            _ if self.budget.is_none() => Outcome::OutOfBudget,
            _ if eval.halted() => {
                self.budget = None;
                Outcome::TooCostly
            }
            Val::Bool(true) => Outcome::True,
            Val::Error(error) => Outcome::Error(error.to_owned()),
            Val::Str(text) => match text.trim() {
                text if text.is_empty() || text.len() > LONGEST_MESSAGE => Outcome::Other,
                text if text.as_bytes().contains(&b'\n') => Outcome::Other,
                text => Outcome::Text(text.to_owned()),
            },
            _ => Outcome::Other,
        }
    }
}

fn old_entry<'a>(old: Old<'a>, key: &str) -> Old<'a> {
    let (old, schema) = old?;
    Some((old.get(key)?, schema.child(key)?))
}
