//! Scalars, lists, maps and messages.

use cel::common::ast::{EntryExpr, IdedExpr, ListExpr, LiteralValue, MapExpr, StructExpr};

use crdsmith_engine::cel::{Expr, Function};
use crdsmith_engine::schema::Float;

use super::{TypeChecker, Typed};
use crate::cel::ty::CelType;

/// The zero of a scalar type.
pub(super) fn zero(ty: &CelType<'_>) -> Expr<'static> {
    match ty {
        CelType::Named("bool") => Expr::Bool(false),
        CelType::Named("uint") => Expr::Uint(0),
        CelType::Named("double") => Expr::Double(Float(0.0)),
        CelType::Named("duration") => Expr::ZeroDuration,
        CelType::Named("string") => Expr::Str(""),
        CelType::Named("bytes") => Expr::Bytes(&[]),
        _ => Expr::Int(0),
    }
}

impl<'a> TypeChecker<'a> {
    pub(super) fn scalar(&self, value: &LiteralValue) -> Typed<'a> {
        let (expr, ty) = match value {
            LiteralValue::Null => (Expr::Null, "null"),
            LiteralValue::Boolean(flag) => (Expr::Bool(**flag), "bool"),
            LiteralValue::Int(number) => (Expr::Int(**number), "int"),
            LiteralValue::UInt(number) => (Expr::Uint(**number), "uint"),
            LiteralValue::Double(number) if number.is_finite() => {
                (Expr::Double(Float(**number)), "double")
            }
            LiteralValue::Double(_) => return Err("a number is too large for a double".to_owned()),
            LiteralValue::String(text) => (Expr::Str(self.arena.text(text.inner())), "string"),
            LiteralValue::Bytes(bytes) => {
                (Expr::Bytes(self.arena.list(bytes.inner().iter().copied())), "bytes")
            }
        };
        Ok((expr, CelType::Named(ty)))
    }

    /// An item of a list or a value of a map, whose type is joined with those `so_far`.
    /// Where any is marked with `?`, all are given to the interpreter as optionals.
    fn entry(
        &mut self,
        source: &IdedExpr,
        (is_optional, any_optional): (bool, bool),
        so_far: &mut Option<CelType<'a>>,
    ) -> Result<Expr<'a>, String> {
        let (expr, ty) = match self.expr(source)? {
            (expr, CelType::Optional(ty)) if is_optional => (expr, *ty),
            (expr, CelType::Dyn) if is_optional => (expr, CelType::Dyn),
            (_, ty) if is_optional => return Err(format!("`?` needs an optional, not `{ty}`")),
            (expr, ty) if any_optional => (self.called(Function::Present, [expr]), ty),
            typed => typed,
        };
        *so_far = Some(
            so_far.take().map_or(ty.clone(), |known| known.unify(&ty).unwrap_or(CelType::Dyn)),
        );
        Ok(expr)
    }

    pub(super) fn list(&mut self, list: &ListExpr) -> Typed<'a> {
        let (mut items, mut ty) = (Vec::new(), None);
        let any_optional = !list.optional_indices.is_empty();
        for (index, item) in list.elements.iter().enumerate() {
            let is_optional = list.optional_indices.binary_search(&index).is_ok();
            items.push(self.entry(item, (is_optional, any_optional), &mut ty)?);
        }
        let list = Expr::List(self.arena.list(items));
        let expr = if any_optional { self.called(Function::PresentItems, [list]) } else { list };
        Ok((expr, CelType::list(ty.unwrap_or(CelType::Open))))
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
        let map = Expr::Map(self.arena.list(pairs));
        let expr = if any_optional { self.called(Function::PresentEntries, [map]) } else { map };
        Ok((expr, CelType::map(keys.unwrap_or(CelType::Open), values.unwrap_or(CelType::Open))))
    }

    /// `google.protobuf.Duration{seconds: 1}` and the other messages that stand for a scalar.
    pub(super) fn message(&mut self, message: &StructExpr) -> Typed<'a> {
        let name = message.type_name.trim_start_matches('.');
        let (ty, callee) = match name.strip_prefix("google.protobuf.").unwrap_or_default() {
            "Duration" => (CelType::Named("duration"), Some(Function::DurationMessage)),
            "Timestamp" => (CelType::Named("timestamp"), Some(Function::TimestampMessage)),
            "BoolValue" => (CelType::BOOL, None),
            "Int32Value" | "Int64Value" => (CelType::INT, None),
            "UInt32Value" | "UInt64Value" => (CelType::Named("uint"), None),
            "DoubleValue" => (CelType::Named("double"), None),
            "StringValue" => (CelType::STRING, None),
            "BytesValue" => (CelType::Named("bytes"), None),
            _ => return Err(format!("messages of type `{name}` are not supported")),
        };
        let (names, field_ty) = match callee {
            Some(_) => (&["seconds", "nanos"][..], &CelType::INT),
            None => (&["value"][..], &ty),
        };
        let mut fields = vec![zero(field_ty); names.len()];
        for entry in &message.entries {
            let EntryExpr::StructField(entry) = &entry.expr else { continue };
            let index = names.iter().position(|name| *name == entry.field);
            let index = index.ok_or_else(|| format!("`{name}` has no field `{}`", entry.field))?;
            fields[index] = if entry.optional {
                let value =
                    self.expect(&entry.value, &CelType::optional(field_ty.clone()), "a field")?;
                Expr::OrValue(self.arena.keep(value), self.arena.keep(zero(field_ty)))
            } else {
                self.expect(&entry.value, field_ty, "a field")?
            };
        }
        Ok(match callee {
            Some(callee) => (self.called(callee, fields), ty),
            None => (fields.remove(0), ty),
        })
    }
}
