//! What a server makes of an expression in a CRD that it is sent: the rest of `compileRule`, in
//! apiextensions-apiserver's `pkg/apiserver/schema/cel`.

use crdsmith_engine::schema as engine;

use super::cost::{self, Declared, Estimate};
use super::{Environment, Expression, RuleCompiler, strict, ty::CelType};
use crate::schema::Validation;

/// An expression that the server would take, if it is cheap enough.
pub struct ReviewedExpression {
    pub uses_old: bool,
    /// For one run of it.
    pub estimate: Estimate,
}

/// Why an expression has no [`ReviewedExpression`].
pub enum Rejection {
    /// It cannot be run either, which compiling it has reported.
    Uncompiled,
    /// It could be run, but the server refuses it.
    Refused { why: String, help: &'static str },
}

impl<'a> RuleCompiler<'a> {
    /// Reviews an expression of `rule`, which is on the node `schema`. `declared` is that node as
    /// the estimate sees it.
    pub fn review(
        &mut self,
        expression: Expression<'a>,
        rule: &Validation,
        schema: &'a engine::Schema<'a>,
        declared: Declared<'a>,
    ) -> Result<ReviewedExpression, Rejection> {
        let release = self.release;
        let checked = match self.check(expression, rule, schema, Environment::New(release)) {
            Ok(checked) => checked,
            Err(why) => {
                let stored = self.check(expression, rule, schema, Environment::Stored(release));
                let help = "do without it, or choose a later release with `--kubernetes`";
                return Err(
                    stored.map_or(Rejection::Uncompiled, |_| Rejection::Refused { why, help })
                );
            }
        };
        let (text, result) = expression.parts();
        let Some(Ok(source)) = self.parsed.get(text) else { return Err(Rejection::Uncompiled) };
        if matches!(checked.typing.of(source), CelType::Dyn) {
            let why = format!("the result must be known to be `{result}`, and this one is `dyn`");
            let help = "compare the value with something, or convert it";
            return Err(Rejection::Refused { why, help });
        }
        strict::Pass { typing: &checked.typing, arena: self.arena, release }.run(source)?;
        let estimate = cost::estimate(source, &checked.typing, declared);
        Ok(ReviewedExpression { uses_old: checked.uses_old, estimate })
    }
}
