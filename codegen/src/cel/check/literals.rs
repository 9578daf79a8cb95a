//! Scalars, lists, maps and messages.

use cel::common::ast::{EntryExpr, IdedExpr, ListExpr, LiteralValue, MapExpr, StructExpr};

use super::super::expr::{Expr, Literal};
use super::super::library::Callee;
use super::super::ty::Ty;
use super::{Checker, Typed};

pub(super) fn scalar<'a>(value: &LiteralValue) -> Typed<'a> {
    let (literal, ty) = match value {
        LiteralValue::Null => (Literal::Null, "null"),
        LiteralValue::Boolean(flag) => (Literal::Bool(**flag), "bool"),
        LiteralValue::Int(number) => (Literal::Int(**number), "int"),
        LiteralValue::UInt(number) => (Literal::Uint(**number), "uint"),
        LiteralValue::Double(number) if number.is_finite() => {
            (Literal::Double(number.to_bits()), "double")
        }
        LiteralValue::Double(_) => return Err("a number is too large for a double".to_owned()),
        LiteralValue::String(text) => (Literal::String(text.inner().to_owned()), "string"),
        LiteralValue::Bytes(bytes) => (Literal::Bytes(bytes.inner().to_vec()), "bytes"),
    };
    Ok((Expr::Literal(literal), Ty::Named(ty)))
}

/// The zero of a scalar type.
pub(super) fn zero(ty: &Ty<'_>) -> Expr {
    Expr::Literal(match ty {
        Ty::Named("bool") => Literal::Bool(false),
        Ty::Named("uint") => Literal::Uint(0),
        Ty::Named("double") => Literal::Double(0),
        Ty::Named("duration") => Literal::ZeroDuration,
        Ty::Named("string") => Literal::String(String::new()),
        Ty::Named("bytes") => Literal::Bytes(Vec::new()),
        _ => Literal::Int(0),
    })
}

fn optional_call(method: &'static str, argument: Expr) -> Expr {
    Expr::call(Callee { method, part: "cel-optional" }, [argument])
}

impl<'a> Checker<'a, '_> {
    /// An item of a list or a value of a map, whose type is joined with those `so_far`.
    /// Where any is marked with `?`, all are given to the runtime as optionals.
    fn entry(
        &mut self,
        source: &IdedExpr,
        (is_optional, any_optional): (bool, bool),
        so_far: &mut Option<Ty<'a>>,
    ) -> Result<Expr, String> {
        let (expr, ty) = match self.expr(source)? {
            (expr, Ty::Optional(ty)) if is_optional => (expr, *ty),
            (expr, Ty::Dyn) if is_optional => (expr, Ty::Dyn),
            (_, ty) if is_optional => return Err(format!("`?` needs an optional, not `{ty}`")),
            (expr, ty) if any_optional => (optional_call("present", expr), ty),
            typed => typed,
        };
        *so_far = Some(so_far.take().map_or(ty.clone(), |known| self.join(&known, &ty)));
        Ok(expr)
    }

    pub(super) fn list(&mut self, list: &ListExpr) -> Typed<'a> {
        let (mut items, mut ty) = (Vec::new(), None);
        let any_optional = !list.optional_indices.is_empty();
        for (index, item) in list.elements.iter().enumerate() {
            let is_optional = list.optional_indices.binary_search(&index).is_ok();
            items.push(self.entry(item, (is_optional, any_optional), &mut ty)?);
        }
        let literal = |item: &Expr| match item {
            Expr::Literal(literal) => Some(literal.clone()),
            _ => None,
        };
        let is_constant = items.iter().all(Expr::is_constant);
        let expr = match items.iter().map(literal).collect() {
            _ if any_optional => optional_call("present_items", Expr::List(items)),
            Some(literals) => Expr::Literal(Literal::List(literals)),
            None => Expr::List(items).constant_if(is_constant),
        };
        Ok((expr, Ty::list(ty.unwrap_or(Ty::Dyn))))
    }

    pub(super) fn map(&mut self, map: &MapExpr) -> Typed<'a> {
        let entries = || {
            map.entries.iter().filter_map(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => Some(entry),
                EntryExpr::StructField(_) => None,
            })
        };
        let any_optional = entries().any(|entry| entry.optional);
        let (mut pairs, mut keys, mut values) = (Vec::new(), None, None);
        for entry in entries() {
            let key = self.entry(&entry.key, (false, false), &mut keys)?;
            pairs.push((
                key,
                self.entry(&entry.value, (entry.optional, any_optional), &mut values)?,
            ));
        }
        let is_constant = pairs.iter().all(|(key, value)| key.is_constant() && value.is_constant());
        let expr = match Expr::Map(pairs) {
            map if any_optional => optional_call("present_entries", map),
            map => map.constant_if(is_constant),
        };
        Ok((expr, Ty::map(keys.unwrap_or(Ty::Dyn), values.unwrap_or(Ty::Dyn))))
    }

    /// `google.protobuf.Duration{seconds: 1}` and the other messages that stand for a scalar.
    pub(super) fn message(&mut self, message: &StructExpr) -> Typed<'a> {
        let name = message.type_name.trim_start_matches('.');
        let time = |ty, method, part| (Ty::Named(ty), Some(Callee { method, part }));
        let (ty, callee) = match name.strip_prefix("google.protobuf.").unwrap_or_default() {
            "Duration" => time("duration", "duration_message", "cel-duration"),
            "Timestamp" => time("timestamp", "timestamp_message", "cel-timestamp"),
            "BoolValue" => (Ty::BOOL, None),
            "Int32Value" | "Int64Value" => (Ty::INT, None),
            "UInt32Value" | "UInt64Value" => (Ty::Named("uint"), None),
            "DoubleValue" => (Ty::Named("double"), None),
            "StringValue" => (Ty::STRING, None),
            "BytesValue" => (Ty::Named("bytes"), None),
            _ => return Err(format!("messages of type `{name}` are not supported")),
        };
        let (names, field_ty) = match callee {
            Some(_) => (&["seconds", "nanos"][..], &Ty::INT),
            None => (&["value"][..], &ty),
        };
        let mut fields = vec![zero(field_ty); names.len()];
        for entry in &message.entries {
            let EntryExpr::StructField(entry) = &entry.expr else { continue };
            let index = names.iter().position(|name| *name == entry.field);
            let index = index.ok_or_else(|| format!("`{name}` has no field `{}`", entry.field))?;
            fields[index] = if entry.optional {
                let value =
                    self.expect(&entry.value, &Ty::optional(field_ty.clone()), "a field")?;
                let or_value = Callee { method: "or_value", part: "cel-optional" };
                Expr::call(or_value, [value, zero(field_ty)])
            } else {
                self.expect(&entry.value, field_ty, "a field")?
            };
        }
        Ok(match callee {
            Some(callee) => (Expr::call(callee, fields), ty),
            None => (fields.remove(0), ty),
        })
    }
}
