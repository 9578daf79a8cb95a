//! `format`, as version 2 of the server's string library has it.

use crate::cel::{Eval, Val};
use crate::go;

/// Go's number formatter keeps a precision in a byte, and a double has no more to show.
const MOST_DIGITS: usize = 255;

impl<'a> Eval<'a> {
    /// `template.format(arguments)`.
    pub fn format(&self, template: Val<'a>, arguments: Val<'a>) -> Val<'a> {
        self.charge_traversal(template);
        let (Val::Str(mut rest), Some(items)) = (template, arguments.items()) else {
            return self.mismatch("format", &[template, arguments]);
        };
        let (mut out, mut used) = (String::new(), 0);
        while let Some((text, clause)) = rest.split_once('%') {
            out += text;
            if let Some(after) = clause.strip_prefix('%') {
                out.push('%');
                rest = after;
                continue;
            }
            if used == items.len() {
                return self.error(format_args!("index {used} out of range"));
            }
            if clause.is_empty() {
                return Val::Error("unexpected end of string");
            }
            let (precision, verb);
            (precision, verb, rest) = match parse_clause(clause) {
                Ok(parsed) => parsed,
                Err(why) => {
                    return self.error(format_args!("could not parse formatting clause: {why}"));
                }
            };
            match self.clause(verb, precision, self.item(items, used)) {
                Ok(text) if self.exert(text.len()) => out += &text,
                Ok(_) => return Val::HALTED,
                Err(why) => return self.error(format_args!("error during formatting: {why}")),
            }
            used += 1;
        }
        self.new_text(&(out + rest))
    }

    fn clause(&self, verb: char, precision: usize, value: Val<'a>) -> Result<String, String> {
        let integer = match value {
            Val::Int(number) => Some(number as i128),
            Val::Uint(number) => Some(number as i128),
            Val::Bool(flag) if verb == 'b' => Some(flag as i128),
            _ => None,
        };
        let double = match value {
            Val::Double(number) => Some(number),
            Val::Str("NaN") => Some(f64::NAN),
            Val::Str("Infinity") => Some(f64::INFINITY),
            Val::Str("-Infinity") => Some(f64::NEG_INFINITY),
            _ => None,
        };
        let sign = if integer.is_some_and(|number| number < 0) { "-" } else { "" };
        let refusal = match (verb, integer.map(i128::unsigned_abs), double, value) {
            ('s', ..) => return self.plainly(value),
            ('d', Some(size), ..) => return Ok(format!("{sign}{size}")),
            ('b', Some(size), ..) => return Ok(format!("{sign}{size:b}")),
            ('o', Some(size), ..) => return Ok(format!("{sign}{size:o}")),
            ('x', Some(size), ..) => return Ok(format!("{sign}{size:x}")),
            ('x', .., Val::Str(text)) => return Ok(hexadecimal(text.as_bytes())),
            ('x', .., Val::Bytes(bytes)) => return Ok(hexadecimal(bytes)),
            ('X', ..) => return Ok(self.clause('x', precision, value)?.to_ascii_uppercase()),
            ('f' | 'e', _, Some(number), _) => return Ok(localised(number, verb, precision)),
            ('d', ..) => "decimal clause can only be used on integers",
            ('b', ..) => "only integers and bools can be formatted as binary",
            ('o', ..) => "octal clause can only be used on integers",
            ('x', ..) => "only integers, byte buffers, and strings can be formatted as hex",
            ('f', ..) => "fixed-point clause can only be used on doubles",
            _ => "scientific clause can only be used on doubles",
        };
        Err(format!("{refusal}, was given {}", value.type_name()))
    }

    /// `%s`.
    fn plainly(&self, value: Val<'a>) -> Result<String, String> {
        if let Some(items) = value.items() {
            let parts: Result<Vec<_>, _> = self.each(items).map(|item| self.nested(item)).collect();
            return Ok(format!("[{}]", parts?.join(", ")));
        }
        if let Some(entries) = self.entries(value) {
            let pair = |(key, value)| Ok((self.nested(key)?, self.nested(value)?));
            let mut pairs = entries.into_iter().map(pair).collect::<Result<Vec<_>, String>>()?;
            pairs.sort();
            let parts = Vec::from_iter(pairs.iter().map(|(key, value)| format!("{key}:{value}")));
            return Ok(format!("{{{}}}", parts.join(", ")));
        }
        match (value, self.spelt(value)) {
            (Val::Null, _) => Ok("null".to_owned()),
            (Val::Type(name), _) => Ok(name.to_owned()),
            (Val::Library(_) | Val::Optional(_) | Val::Opaque(_), _) => Err(format!(
                "string clause can only be used on strings, bools, bytes, ints, doubles, maps, \
                 lists, types, durations, and timestamps, was given {}",
                value.type_name()
            )),
            (_, Val::Str(text)) => Ok(text.to_owned()),
            (_, Val::Error(why)) => Err(why.to_owned()),
            _ => Ok(String::new()),
        }
    }

    /// A value within a list or map, which is written much as a literal.
    fn nested(&self, value: Val<'a>) -> Result<String, String> {
        if !self.exert(size_of::<String>()) {
            return Err(String::new());
        }
        let text = self.plainly(value)?;
        self.exert(text.len());
        Ok(match value {
            Val::Str(_) => go::quote(&text),
            Val::Bytes(_) => format!("b{}", go::quote(&text)),
            Val::Double(number) if number.is_finite() => format!("{number:.6}"),
            Val::Double(_) => format!("\"{text}\""),
            Val::Duration(_) => format!("duration(\"{text}\")"),
            Val::Timestamp(_) => format!("timestamp(\"{text}\")"),
            _ => text,
        })
    }
}

/// The precision and verb after a `%`, and the text after those.
fn parse_clause(mut clause: &str) -> Result<(usize, char, &str), String> {
    let mut precision = 6;
    if let Some(after) = clause.strip_prefix('.') {
        clause = after.trim_start_matches(|c: char| c.is_ascii_digit());
        if clause.is_empty() {
            let why = "error while parsing precision: could not find end of precision specifier";
            return Err(why.to_owned());
        }
        let digits = &after[..after.len() - clause.len()];
        precision = digits.parse().map_err(|_| {
            format!(
                "error while parsing precision: error while converting precision to integer: \
                 strconv.Atoi: parsing \"{digits}\": invalid syntax"
            )
        })?;
    }
    match clause.bytes().next().map_or('%', char::from) {
        verb @ ('s' | 'd' | 'f' | 'e' | 'b' | 'x' | 'X' | 'o') => {
            Ok((precision.min(MOST_DIGITS), verb, &clause[1..]))
        }
        verb => Err(format!("unrecognized formatting clause \"{verb}\"")),
    }
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// `%f` and `%e` in the server's American English. `%e` takes its precision for a width.
fn localised(number: f64, verb: char, precision: usize) -> String {
    let (sign, size) = (if number < 0.0 { "-" } else { "" }, number.abs());
    let text = if number.is_nan() {
        "NaN".to_owned()
    } else if number.is_infinite() {
        format!("{sign}∞")
    } else if verb == 'f' {
        let mut digits = format!("{size:.precision$}");
        let mut at = digits.find('.').unwrap_or(digits.len());
        while at > 3 {
            at -= 3;
            digits.insert(at, ',');
        }
        format!("{sign}{digits}")
    } else {
        let digits = format!("{size:.6e}");
        let (mantissa, exponent) = digits.split_once('e').unwrap_or_default();
        let minus = if exponent.starts_with('-') { "⁻" } else { "" };
        let mut text = format!("{sign}{mantissa}×10{minus}");
        for digit in format!("{:0>2}", exponent.trim_start_matches('-')).bytes() {
            text.extend("⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(usize::from(digit - b'0')));
        }
        text
    };
    if verb == 'e' { format!("{text:>precision$}") } else { text }
}
