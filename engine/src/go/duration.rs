//! Lengths of time, in Go's syntax or in the looser one of format `duration`.

const SECOND: i64 = 1_000_000_000;

/// Reads text of format `duration`: Go's syntax, or else every number that has a known unit.
/// It mirrors `ParseDuration` in `k8s.io/kube-openapi/pkg/validation/strfmt`.
pub fn nanoseconds(text: &str) -> Option<i64> {
    go_nanoseconds(text).or_else(|| loose_nanoseconds(text))
}

/// Reads Go's syntax: a sign, then decimal numbers with units from `ns` to `h`. It mirrors
/// `time.ParseDuration`.
pub fn go_nanoseconds(text: &str) -> Option<i64> {
    let negative = text.starts_with('-');
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total = 0_i128;
    loop {
        let (number, after) = split_while(rest, |c| c.is_ascii_digit() || c == '.');
        let (unit, after) = split_while(after, |c| !c.is_ascii_digit() && c != '.');
        let unit = match unit {
            "ns" => 1,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => 60 * SECOND,
            "h" => 3600 * SECOND,
            _ => return None,
        };
        total = total.checked_add(scaled(number, unit)?)?;
        rest = after;
        if rest.is_empty() {
            return i64::try_from(if negative { -total } else { total }).ok();
        }
    }
}

/// Reads Go's syntax as whole seconds, rounded towards zero.
///
/// ```
/// assert_eq!(crdsmith_engine::go::duration::go_seconds("1m30.9s"), Some(90));
/// ```
pub fn go_seconds(text: &str) -> Option<i64> {
    Some(go_nanoseconds(text)? / SECOND)
}

/// Writes seconds as `time.Duration.String` does, unless a `Duration` cannot hold so many.
///
/// ```
/// assert_eq!(crdsmith_engine::go::duration::go_text(600).as_deref(), Some("10m0s"));
/// ```
pub fn go_text(seconds: i64) -> Option<String> {
    seconds.checked_mul(SECOND)?;
    let (sign, total) = (if seconds < 0 { "-" } else { "" }, seconds.abs());
    Some(match (total / 3600, total / 60 % 60, total % 60) {
        (0, 0, seconds) => format!("{sign}{seconds}s"),
        (0, minutes, seconds) => format!("{sign}{minutes}m{seconds}s"),
        (hours, minutes, seconds) => format!("{sign}{hours}h{minutes}m{seconds}s"),
    })
}

fn split_while(text: &str, keep: fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !keep(c)).unwrap_or(text.len()))
}

/// A decimal number of units, in whole nanoseconds.
fn scaled(number: &str, unit: i64) -> Option<i128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if fraction.contains('.') || (whole.is_empty() && fraction.is_empty()) {
        return None;
    }
    let digits = |text: &str| if text.is_empty() { Some(0) } else { text.parse::<u64>().ok() };
    let fraction = &fraction[..fraction.len().min(18)];
    let part =
        i128::from(digits(fraction)?) * i128::from(unit) / 10_i128.pow(fraction.len() as u32);
    Some(i128::from(digits(whole)?) * i128::from(unit) + part)
}

fn loose_nanoseconds(mut text: &str) -> Option<i64> {
    // A unit is one of the short spellings, or any word that starts with the long one.
    const UNITS: [(&[&str], &str, i64); 8] = [
        (&["ns"], "nano", 1),
        (&["us", "\u{b5}s"], "micro", 1_000),
        (&["ms"], "milli", 1_000_000),
        (&["s"], "sec", SECOND),
        (&["m"], "min", 60 * SECOND),
        (&["h", "hr"], "hour", 3600 * SECOND),
        (&["d"], "day", 86_400 * SECOND),
        (&["w", "wk"], "week", 604_800 * SECOND),
    ];
    let mut total = None;
    while let Some(start) = text.find(|c: char| c.is_ascii_digit()) {
        let (number, rest) = split_while(&text[start..], |c| c.is_ascii_digit());
        let (_, rest) = split_while(rest, |c| c.is_ascii_whitespace());
        let (word, rest) = split_while(rest, |c| c.is_ascii_alphabetic() || c == '\u{b5}');
        text = rest;
        if word.is_empty() {
            continue;
        }
        let (count, word) = (number.parse::<i64>().ok()?, word.to_ascii_lowercase());
        for (short, long, unit) in UNITS {
            if short.contains(&word.as_str()) || word.starts_with(long) {
                // The server's arithmetic wraps too.
                total = Some(count.wrapping_mul(unit).wrapping_add(total.unwrap_or(0)));
            }
        }
    }
    total
}
