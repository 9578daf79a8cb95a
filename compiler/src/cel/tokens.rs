//! Splits the text of a rule, without parsing it.

/// A rule's words, signs and strings, so that laying it out or commenting it anew is no change.
pub fn tokens(rule: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    let mut rest = rule.trim();
    while let Some(first) = rest.chars().next() {
        if rest.starts_with("//") {
            rest = rest.split_once('\n').map_or("", |(_comment, rest)| rest.trim_start());
            continue;
        }
        let length = match first {
            _ if rest.starts_with("'''") || rest.starts_with("\"\"\"") => {
                rest[3..].find(&rest[..3]).map_or(rest.len(), |end| end + 6)
            }
            '"' | '\'' => {
                let mut escaped = true;
                rest.find(|c| {
                    let closes = c == first && !escaped;
                    escaped = c == '\\' && !escaped;
                    closes
                })
                .map_or(rest.len(), |end| end + 1)
            }
            _ if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    tokens
}
