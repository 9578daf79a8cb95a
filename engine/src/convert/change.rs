//! What a rule can do to a value. In every pair, the first converts from the first version.

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::canonical::canonical;
use super::keyed::KeyedList;
use super::text::{Affixes, Split};
use super::transfer::Values;
use crate::Object;
use crate::go::duration;
use crate::schema::{Literal, Type};

/// A change of value. It may lose information, which is then carried.
#[derive(Clone, Copy, Debug)]
pub enum Change<'a> {
    /// Pairs of a value and its replacement. Other values stay as they are.
    Values([&'a [(Literal<'a>, Literal<'a>)]; 2]),
    /// The type in each version. A value with no equal in the other type stays as it is.
    Scalar([Type; 2]),
    /// The side that has a list, where the other has its first item.
    List(usize),
    /// The side that has a duration in Go's syntax, where the other has whole seconds.
    Seconds(usize),
    /// Between a map and a list of its entries.
    KeyedList(KeyedList<'a>),
    /// What each version puts around the value.
    Affixes([Affixes<'a>; 2]),
    /// Between a string and its parts.
    Split(Split<'a>),
    /// The user's functions.
    Functions([Function<'a>; 2]),
}

/// One of the user's functions.
#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    /// Its name in the settings.
    pub name: &'a str,
    /// Whether it takes the whole object too, in the version that it converts from.
    pub sees_object: bool,
    /// The function, wrapped by [`call`]. Only compiled code has it, and the generator has not.
    pub body: Option<FunctionBody>,
}

/// It takes the value, and the whole object or else null.
type FunctionBody = fn(&Value, &Value) -> Result<Value, Failure>;

impl Function<'_> {
    fn call(&self, value: &Value, object: &Value) -> Result<Value, Failure> {
        let lacking = || format!("the function `{}` runs only in compiled code", self.name);
        self.body.ok_or_else(|| Failure::Refused(lacking()))?(value, object)
    }
}

/// Why a function gave no value.
#[derive(Debug)]
pub enum Failure {
    /// The value is not of the type that the function takes.
    Unreadable(String),
    /// The function returned an error.
    Refused(String),
}

/// Calls one of the user's functions on a JSON value.
///
/// # Errors
///
/// If the function cannot take the value, or fails.
pub fn call<A: DeserializeOwned, B: Serialize, E: Display>(
    function: impl Fn(A) -> Result<B, E>,
    value: &Value,
) -> Result<Value, Failure> {
    let argument = A::deserialize(value).map_err(|error| Failure::Unreadable(error.to_string()))?;
    let result = function(argument).map_err(|error| Failure::Refused(error.to_string()))?;
    serde_json::to_value(result).map_err(|error| Failure::Refused(error.to_string()))
}

impl Change<'_> {
    /// Whether the result depends on more than the value.
    pub fn sees_object(&self) -> bool {
        matches!(self, Self::Functions([function, _]) if function.sees_object)
    }

    /// Turns the fields of one side into the `count` fields of the other.
    /// Several fields are one list to a function or a split, with null for each that is not set.
    ///
    /// # Errors
    ///
    /// If a function fails.
    pub fn apply(
        &self,
        from: usize,
        values: &Values,
        count: usize,
        each: usize,
        object: &Value,
    ) -> Result<Values, Failure> {
        let result = match values.as_slice() {
            [Some(value)] if count == 1 => {
                return Ok(vec![self.at_depth(from, value, each, object)?]);
            }
            _ if values.iter().flatten().all(Value::is_null) => None,
            [Some(value)] => self.at_depth(from, value, 0, object)?,
            _ => {
                let list = values.iter().map(|value| value.clone().unwrap_or_default());
                self.at_depth(from, &Value::Array(list.collect()), 0, object)?
            }
        };
        match result {
            None => Ok(vec![None; count]),
            Some(value) if count == 1 => Ok(vec![Some(value)]),
            Some(Value::Array(results)) if results.len() == count => {
                Ok(results.into_iter().map(|value| (!value.is_null()).then_some(value)).collect())
            }
            Some(_) => Err(Failure::Refused(format!("the function must return {count} values"))),
        }
    }

    /// Changes the values that lie `depth` lists or maps deep. Those with no result are left out.
    pub(super) fn at_depth(
        &self,
        from: usize,
        value: &Value,
        depth: usize,
        object: &Value,
    ) -> Result<Option<Value>, Failure> {
        Ok(match (value, self) {
            (Value::Array(items), _) if depth > 0 => {
                let mut changed = Vec::new();
                for item in items {
                    changed.extend(self.at_depth(from, item, depth - 1, object)?);
                }
                Some(Value::Array(changed))
            }
            (Value::Object(map), _) if depth > 0 => {
                let mut changed = Object::new();
                for (key, item) in map {
                    if let Some(item) = self.at_depth(from, item, depth - 1, object)? {
                        changed.insert(key.clone(), item);
                    }
                }
                Some(Value::Object(changed))
            }
            _ if depth > 0 || value.is_null() => Some(value.clone()),
            (_, Self::Values(tables)) => {
                let pair = tables[from].iter().find(|(old, _)| old.to_value() == *value);
                Some(pair.map_or_else(|| value.clone(), |(_, new)| new.to_value()))
            }
            (_, Self::Scalar(types)) => {
                cast(value, types[1 - from]).or_else(|| Some(value.clone()))
            }
            (_, Self::List(list)) if *list == from => value.get(0).cloned(),
            (_, Self::List(_)) => Some(Value::Array(vec![value.clone()])),
            (_, Self::Seconds(text)) if *text == from => {
                value.as_str().and_then(duration::go_seconds).map(Value::from)
            }
            (_, Self::Seconds(_)) => {
                let seconds = cast(value, Type::Integer).filter(|_| value.is_number());
                seconds.and_then(|it| duration::go_text(it.as_i64()?)).map(Value::from)
            }
            (_, Self::KeyedList(keyed)) => keyed.apply(from, value),
            (_, Self::Affixes(sides)) => sides[from].replace(value, &sides[1 - from]),
            (_, Self::Split(split)) => split.apply(from, value),
            (_, Self::Functions(functions)) => {
                Some(functions[from].call(value, object)?).filter(|result| !result.is_null())
            }
        })
    }
}

/// The value of another type that means the same, if it is not of that type and there is one.
pub(super) fn cast(value: &Value, ty: Type) -> Option<Value> {
    const LARGEST_EXACT: f64 = (1_u64 << 53) as f64;
    let whole = || {
        let float = value.as_f64().filter(|f| f.fract() == 0.0 && f.abs() <= LARGEST_EXACT);
        value.as_i64().or(float.map(|float| float as i64))
    };
    Some(match (value, ty) {
        (Value::String(text), Type::Boolean) => text.parse::<bool>().ok()?.into(),
        (Value::String(text), Type::Integer | Type::Number) => match text.parse::<i64>() {
            Ok(integer) => integer.into(),
            Err(_) if ty == Type::Integer => return None,
            Err(_) => serde_json::Number::from_f64(text.parse().ok()?)?.into(),
        },
        (Value::Bool(flag), Type::Integer | Type::Number) => i64::from(*flag).into(),
        (Value::Bool(flag), Type::String | Type::IntOrString) => flag.to_string().into(),
        (Value::Number(_), Type::Boolean) => (whole().filter(|n| matches!(n, 0 | 1))? == 1).into(),
        (Value::Number(_), Type::Integer) => whole()?.into(),
        (Value::Number(_), Type::IntOrString) => {
            whole().map_or(canonical(value).into(), Value::from)
        }
        (Value::Number(_), Type::String) => {
            whole().map_or(canonical(value), |n| n.to_string()).into()
        }
        _ => return None,
    })
}
