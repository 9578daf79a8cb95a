//! `x-kubernetes-validations`: rules as expression trees, and the one interpreter that runs them.
//!
//! The generator parses and type-checks a rule, and leaves an [`Expr`]. So this crate has no
//! parser. For `self.replicas <= 5` the tree is:
//!
//! ```
//! use crdsmith_engine::cel::{Expr::*, Function, Rule};
//! use crdsmith_engine::schema::{Schema, Type};
//! use crdsmith_engine::{Location, Release};
//! use serde_json::json;
//!
//! static SPEC: Schema = Schema {
//!     ty: Type::Object,
//!     properties: &[("replicas", &Schema { ty: Type::Integer, ..Schema::ANY })],
//!     rules: &[Rule::new(
//!         "self.replicas <= 5",
//!         &Call(Function::LessOrEqual, &[Field(&This, "replicas"), Int(5)]),
//!     )],
//!     ..Schema::ANY
//! };
//!
//! let causes = |spec| SPEC.validate(spec, &Location::Root, Release::default());
//! assert_eq!(causes(json!({ "replicas": 5 })), []);
//! assert!(causes(json!({ "replicas": 6 }))[0].message.ends_with("failed rule: self.replicas <= 5"));
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `walk` | Finds the values that rules apply to, pairs them with old ones, and words failures |
//! | `interpret` | Evaluates a tree, and says what its shape costs |
//! | `eval` | The state of one evaluation: its arena, its cost and its limits |
//! | `value`, `read` | CEL's values, and how JSON becomes one by its schema |
//! | `access`, `arithmetic`, `compare`, `macros`, `library` | The operations, each with its own cost |
//!
//! As in CEL, an error is a value that most operations pass on. Costs are those of cel-go's
//! `interpreter/runtimecost.go` and of `CostEstimator` in `k8s.io/apiserver/pkg/cel/library`,
//! because a rule that costs too much refuses the object.

mod access;
mod arithmetic;
mod compare;
mod eval;
mod expr;
mod function;
mod interpret;
mod library;
mod macros;
pub mod properties;
mod read;
mod rule;
#[cfg(test)]
mod tests;
mod unordered;
mod value;
mod walk;

pub use self::eval::COST_LIMIT;
use self::eval::Eval;
pub use self::expr::{Expr, Loop, Macro};
pub use self::function::Function;
pub use self::rule::{FieldStep, OldSelf, Rule};
use self::value::{Instant, Library, LibraryType, Val};
pub(crate) use self::walk::check;
