//! Gathers the differences of one comparison.

use std::cell::Cell;
use std::rc::Rc;

use crdsmith_compiler::Release;
use crdsmith_compiler::schema::{Crd, Version};
use serde_json::Value;

use super::proof::Prover;
use super::report::{Breaks, Category, Difference};

/// Below this, every integer is a double as well.
pub(super) const LARGEST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A version, with the CRD that it is from.
pub(super) type Side<'a> = (&'a Crd, &'a Version);

/// The differences so far, and the field that is being compared.
#[derive(Default)]
pub(super) struct DifferenceLog {
    pub differences: Vec<Difference>,
    pub path: Option<String>,
    /// The release whose server enforces the schemas.
    pub release: Release,
    /// Whether a webhook stands between the two schemas, so that the server itself drops nothing.
    pub has_webhook: bool,
    /// Whether the server would drop a null in this field and do no more, if the field were not nullable.
    pub drops_null: bool,
    /// What the proofs for these differences have cost.
    pub proof_steps: Rc<Cell<usize>>,
}

/// One key's value on each side. Null stands for none.
pub(super) struct KeywordValues {
    pub keyword: &'static str,
    pub old: Value,
    pub new: Value,
}

impl KeywordValues {
    pub fn new(keyword: &'static str, old: impl Into<Value>, new: impl Into<Value>) -> Self {
        Self { keyword, old: canonical(old.into()), new: canonical(new.into()) }
    }

    /// The pair, if its sides differ.
    pub fn changed(
        keyword: &'static str,
        old: impl Into<Value>,
        new: impl Into<Value>,
    ) -> Option<Self> {
        Some(Self::new(keyword, old, new)).filter(|pair| pair.old != pair.new)
    }

    /// As in `maxLength was 10, now 5`.
    pub fn describe(&self) -> String {
        match self {
            Self { keyword, old: Value::Null, new } => format!("{keyword} {new} is new"),
            Self { keyword, old, new: Value::Null } => format!("{keyword} {old} is gone"),
            Self { keyword, old, new } => format!("{keyword} was {old}, now {new}"),
        }
    }
}

impl DifferenceLog {
    /// Whether it is the whole object that is being compared.
    pub fn is_at_root(&self) -> bool {
        self.path.as_deref() == Some("")
    }

    pub fn prover(&self) -> Prover {
        Prover { release: self.release, steps: self.proof_steps.clone() }
    }

    /// Records a difference that its pair describes well enough.
    pub fn add(&mut self, change: Category, breaks: Breaks, pair: KeywordValues) {
        let message = pair.describe();
        self.explain(change, breaks, pair, message);
    }

    pub fn explain(
        &mut self,
        change: Category,
        breaks: Breaks,
        KeywordValues { keyword, old, new }: KeywordValues,
        message: impl Into<String>,
    ) {
        let (path, message) = (self.path.clone(), message.into());
        let witness = None;
        self.differences.push(Difference {
            path,
            change,
            keyword,
            old,
            new,
            breaks,
            message,
            witness,
            also_at: Vec::new(),
            allowed: None,
            is_unsearched: false,
        });
    }
}

/// Makes `1.0` equal to `1`, as it is once a server has written a CRD back.
pub(super) fn canonical(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(canonical).collect(),
        Value::Object(entries) => {
            entries.into_iter().map(|(key, it)| (key, canonical(it))).collect()
        }
        scalar => match scalar.as_f64() {
            Some(number) if number.fract() == 0.0 && number.abs() < LARGEST_EXACT => {
                (number as i64).into()
            }
            _ => scalar,
        },
    }
}
