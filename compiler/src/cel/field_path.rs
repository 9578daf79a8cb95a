//! A rule's `fieldPath`, in the server's own small grammar: `ValidFieldPath` in `schema/cel`.

use crdsmith_engine::cel::FieldStep;
use crdsmith_engine::schema::{Additional, Schema};

use crate::arena::Arena;

/// The steps of a path, from a value that has this schema.
pub(super) fn parse<'a>(
    path: &str,
    mut schema: &Schema<'_>,
    arena: &'a Arena,
) -> Result<&'a [FieldStep<'a>], String> {
    let (mut steps, mut rest) = (Vec::new(), path);
    while !rest.is_empty() {
        let name;
        (name, rest) = step(rest).ok_or("it is not made of `.name` and `['name']`")?;
        if let Some(property) = schema.property(&name) {
            steps.push(FieldStep::Property(arena.text(&name)));
            schema = property;
        } else {
            schema = match schema.additional {
                Additional::Schema(values) => values,
                Additional::Allowed | Additional::Forbidden if schema.properties.is_empty() => {
                    &Schema::ANY
                }
                _ => return Err(format!("there is no field `{name}`")),
            };
            steps.push(FieldStep::Key(arena.text(&name)));
        }
    }
    Ok(arena.list(steps))
}

/// The first name in a path, and the rest of the path.
fn step(path: &str) -> Option<(String, &str)> {
    if let Some(rest) = path.strip_prefix('.') {
        let (name, rest) = rest.split_at(rest.find(['.', '[', ']']).unwrap_or(rest.len()));
        return (!name.is_empty()).then(|| (name.to_owned(), rest));
    }
    let (mut name, mut rest) = (String::new(), path.strip_prefix("['")?.chars());
    loop {
        name.push(match rest.next()? {
            '\'' => return Some((name, rest.as_str().strip_prefix(']')?)),
            '\\' => match rest.next()? {
                literal @ ('\'' | '\\') => literal,
                letter => char::from(7 + "abtnvfr".find(letter)? as u8),
            },
            other => other,
        });
    }
}
