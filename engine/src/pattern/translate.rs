//! Rewrites a pattern from Go's syntax (RE2) to that of the `regex` crate.
//!
//! The two mostly agree. But `\d` is ASCII to Go and any digit to `regex`, and `{` or `&&` can be
//! plain text to one and an operator to the other. So the pattern is read once, by the grammar of
//! Go's `regexp/syntax`, and each piece is written in a form that has only one meaning:
//!
//! ```
//! use crdsmith_engine::pattern::translate;
//!
//! assert_eq!(translate(r"\d{x}").unwrap(), r"[0-9]\{x\}");
//! ```

use std::fmt;

/// The most copies that Go lets counted repetitions make, nested ones multiplied.
const MOST_COPIES: u32 = 1000;

const MOST_WRAPS: u32 = 1000;

const NOTHING: &str = r"[^\x00-\x{10FFFF}]";

const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
    "space", "upper", "word", "xdigit",
];

/// Why Go refuses a pattern. It prints as Go's error does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    problem: &'static str,
    text: String,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error parsing regexp: {}: `{}`", self.problem, self.text)
    }
}

impl std::error::Error for SyntaxError {}

type Parsed<T = ()> = Result<T, SyntaxError>;

/// The pattern that means to `regex` what `pattern` means to Go.
///
/// `regex` can still refuse the result: for an unknown Unicode class, or for its depth or size.
pub fn translate(pattern: &str) -> Result<String, SyntaxError> {
    let mut translator = Translator {
        rest: pattern,
        out: String::new(),
        flags: String::new(),
        operand: None,
        group: OpenGroup { start: 0, copies: 1 },
        outer: Vec::new(),
        wraps: 0,
        posix_tail: pattern.rfind(":]").map_or(usize::MAX, |at| pattern.len() - at),
    };
    let mut repetition = None;
    while let Some(c) = translator.rest.chars().next() {
        let start = translator.rest;
        if let Some((min, max)) = translator.counts() {
            translator.repeat(min, max, start, repetition)?;
            repetition = Some(start);
            continue;
        }
        repetition = None;
        translator.rest = &start[c.len_utf8()..];
        match c {
            '(' => translator.open(start)?,
            ')' if translator.outer.is_empty() => return Err(error("unexpected )", pattern)),
            ')' => translator.close(),
            '|' => {
                translator.atom("|");
                translator.operand = None;
            }
            '^' | '$' | '.' => translator.atom(&start[..1]),
            '[' => translator.class(start)?,
            '\\' => translator.escape(start)?,
            _ => translator.literal(c as u32),
        }
    }
    match translator.outer.is_empty() {
        true => Ok(translator.out),
        false => Err(error("missing closing )", pattern)),
    }
}

fn error(problem: &'static str, text: &str) -> SyntaxError {
    SyntaxError { problem, text: text.to_owned() }
}

/// A group, or anything else that can be repeated.
#[derive(Clone, Copy)]
struct OpenGroup {
    /// Where it starts in the output.
    start: usize,
    /// The most copies that are made of anything inside it.
    copies: u32,
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    /// Changes of flags that wait for the next atom, since Go lets a repetition reach past them.
    flags: String,
    /// What a repetition would apply to, and whether that already ends with one.
    operand: Option<(OpenGroup, bool)>,
    group: OpenGroup,
    outer: Vec<OpenGroup>,
    /// How many repetitions have been repeated. Each moves the output along, so they are limited.
    wraps: u32,
    /// The length of the pattern from its last `:]` on. No search for one need start after that.
    posix_tail: usize,
}

impl<'a> Translator<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        let rest = self.rest.strip_prefix(prefix);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    /// What has been read since `start` was the rest.
    fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    /// Reads up to `end`, and passes over that too.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (text, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(text)
    }

    fn atom(&mut self, text: &str) {
        self.out += &std::mem::take(&mut self.flags);
        self.operand = Some((OpenGroup { start: self.out.len(), copies: 1 }, false));
        self.out += text;
    }

    fn literal(&mut self, code: u32) {
        match char::from_u32(code) {
            Some(c) => self.atom(&escaped(c, r"\.+*?()|[]{}^$")),
            None => self.atom(NOTHING),
        }
    }

    /// Reads a repetition operator, if one is next. A `{` that starts no count is a literal.
    fn counts(&mut self) -> Option<(u32, Option<u32>)> {
        let start = self.rest;
        let counts = match self.next() {
            Some('*') => Some((0, None)),
            Some('+') => Some((1, None)),
            Some('?') => Some((0, Some(1))),
            Some('{') => self.braced_counts(),
            _ => None,
        };
        if counts.is_none() {
            self.rest = start;
        }
        counts
    }

    fn braced_counts(&mut self) -> Option<(u32, Option<u32>)> {
        let min = self.count()?;
        if self.eat(",}") {
            return Some((min, None));
        }
        let max = if self.eat(",") { self.count()? } else { min };
        self.eat("}").then_some((min, Some(max)))
    }

    fn count(&mut self) -> Option<u32> {
        let start = self.rest;
        self.rest = start.trim_start_matches(|c: char| c.is_ascii_digit());
        match self.since(start) {
            digits if digits.is_empty() || (digits.len() > 1 && digits.starts_with('0')) => None,
            digits => Some(digits.parse().unwrap_or(u32::MAX)),
        }
    }

    /// `previous` is where the last token began, if that was a repetition too.
    fn repeat(
        &mut self,
        min: u32,
        max: Option<u32>,
        start: &'a str,
        previous: Option<&'a str>,
    ) -> Parsed {
        let most = max.unwrap_or(min);
        if min > most || most > MOST_COPIES {
            return Err(error("invalid repeat count", self.since(start)));
        }
        self.eat("?");
        if let Some(previous) = previous {
            return Err(error("invalid nested repetition operator", self.since(previous)));
        }
        let Some((mut operand, is_repeated)) = self.operand else {
            return Err(error("missing argument to repetition operator", self.since(start)));
        };
        operand.copies = if max == Some(0) { 1 } else { operand.copies * most.max(1) };
        if operand.copies > MOST_COPIES {
            return Err(error("invalid repeat count", self.since(start)));
        }
        if is_repeated {
            self.wraps += 1;
            if self.wraps > MOST_WRAPS {
                return Err(error("expression nests too deeply", self.since(start)));
            }
            self.out.insert_str(operand.start, "(?:");
            self.out.push(')');
        }
        self.out += self.since(start);
        self.group.copies = self.group.copies.max(operand.copies);
        self.operand = Some((operand, true));
        Ok(())
    }

    fn open(&mut self, start: &'a str) -> Parsed {
        let mut opening = "(".to_owned();
        if self.eat("?P<") || self.eat("?<") {
            let name = self.until(">").ok_or_else(|| error("invalid named capture", start))?;
            if name.is_empty() || !name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_') {
                return Err(error("invalid named capture", self.since(start)));
            }
        } else if self.eat("?") {
            let flags = self.flag_changes(start)?;
            if self.since(start).ends_with(')') {
                if !flags.is_empty() {
                    self.flags += &format!("(?{flags})");
                }
                return Ok(());
            }
            opening = format!("(?{flags}:");
        }
        self.atom(&opening);
        self.outer.push(self.group);
        self.group = OpenGroup { start: self.out.len() - opening.len(), copies: 1 };
        self.operand = None;
        Ok(())
    }

    /// Reads flags up to `:` or `)`. Go allows a flag twice, so each is kept once.
    fn flag_changes(&mut self, start: &'a str) -> Parsed<String> {
        let (mut on, mut off) = (String::new(), String::new());
        loop {
            match self.next() {
                Some(flag @ ('i' | 'm' | 's' | 'U')) => {
                    on.retain(|other| other != flag);
                    off.retain(|other| other != flag);
                    if off.is_empty() { &mut on } else { &mut off }.push(flag);
                }
                Some('-') if off.is_empty() => off.push('-'),
                Some(':' | ')') if off != "-" => return Ok(on + &off),
                _ => return Err(error("invalid or unsupported Perl syntax", self.since(start))),
            }
        }
    }

    fn close(&mut self) {
        let closed = self.group;
        self.flags.clear();
        self.out.push(')');
        self.group = self.outer.pop().unwrap_or(closed);
        self.group.copies = self.group.copies.max(closed.copies);
        self.operand = Some((closed, false));
    }

    /// Reads what follows a backslash outside a class.
    fn escape(&mut self, start: &'a str) -> Parsed {
        if self.eat("A") || self.eat("z") {
            self.atom(self.since(start));
        } else if self.eat("b") || self.eat("B") {
            self.atom(&format!("(?-u:{})", self.since(start)));
        } else if self.eat("Q") {
            let text = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
            for c in text.chars() {
                self.literal(c as u32);
            }
        } else if let Some(class) = self.named_class(start)? {
            self.atom(&class);
        } else {
            let code = self.escaped_code(start)?;
            self.literal(code);
        }
        Ok(())
    }

    /// Reads a class such as `\d` or `\pL`, after its backslash.
    fn named_class(&mut self, start: &'a str) -> Parsed<Option<String>> {
        let Some(letter @ ('d' | 'D' | 's' | 'S' | 'w' | 'W' | 'p' | 'P')) =
            self.rest.chars().next()
        else {
            return Ok(None);
        };
        self.next();
        let mut negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9".to_owned(),
            's' => r"\t\n\f\r ".to_owned(),
            'w' => "0-9A-Za-z_".to_owned(),
            _ => {
                let after = self.rest;
                let name = match self.next() {
                    Some('{') => self.until("}"),
                    _ => Some(self.since(after)),
                };
                let name = name.ok_or_else(|| error("invalid character class range", start))?;
                negated ^= name.starts_with('^');
                unicode_members(name.strip_prefix('^').unwrap_or(name))
                    .ok_or_else(|| error("invalid character class range", self.since(start)))?
            }
        };
        Ok(Some(format!("[{}{members}]", if negated { "^" } else { "" })))
    }

    /// Reads an escape that stands for one character, after its backslash.
    fn escaped_code(&mut self, start: &'a str) -> Parsed<u32> {
        let code = match self.next() {
            None => return Err(error("trailing backslash at end of expression", "")),
            Some(first @ '0'..='7') => {
                // A lone digit other than 0 would be a backreference.
                let (rest, count) = self.digits(8, 2);
                (first == '0' || count > 0).then(|| (first as u32 - 48) * 8_u32.pow(count) + rest)
            }
            Some('x') if self.eat("{") => {
                let (code, count) = self.digits(16, u32::MAX);
                (self.next() == Some('}') && count > 0 && code <= char::MAX as u32).then_some(code)
            }
            Some('x') => {
                let (code, count) = self.digits(16, 2);
                (count == 2).then_some(code)
            }
            Some('a') => Some(7),
            Some('t') => Some(9),
            Some('n') => Some(10),
            Some('v') => Some(11),
            Some('f') => Some(12),
            Some('r') => Some(13),
            Some(c) => (c.is_ascii() && !c.is_ascii_alphanumeric()).then_some(c as u32),
        };
        code.ok_or_else(|| error("invalid escape sequence", self.since(start)))
    }

    /// Reads up to `most` digits, and returns their value and their count.
    fn digits(&mut self, radix: u32, most: u32) -> (u32, u32) {
        let (mut value, mut count) = (0_u32, 0);
        while count < most {
            let Some(digit) = self.rest.chars().next().and_then(|c| c.to_digit(radix)) else {
                break;
            };
            self.next();
            (value, count) = (value.saturating_mul(radix).saturating_add(digit), count + 1);
        }
        (value, count)
    }

    fn class(&mut self, start: &'a str) -> Parsed {
        let mut class = if self.eat("^") { "[^" } else { "[" }.to_owned();
        // The first member may be a `]`.
        loop {
            class += &self.member(start)?;
            if self.eat("]") {
                self.atom(&(class + "]"));
                return Ok(());
            }
        }
    }

    fn member(&mut self, class: &'a str) -> Parsed<String> {
        let start = self.rest;
        if self.eat("[:")
            && self.rest.len() >= self.posix_tail
            && let Some(name) = self.until(":]")
        {
            return match POSIX_CLASSES.contains(&name.strip_prefix('^').unwrap_or(name)) {
                true => Ok(self.since(start).to_owned()),
                false => Err(error("invalid character class range", self.since(start))),
            };
        }
        self.rest = start;
        if self.eat("\\")
            && let Some(members) = self.named_class(start)?
        {
            return Ok(members);
        }
        self.rest = start;
        let low = self.member_code(class)?;
        let is_range = self.rest.len() > 1 && !self.rest.starts_with("-]") && self.eat("-");
        let high = if is_range { self.member_code(class)? } else { low };
        if high < low {
            return Err(error("invalid character class range", self.since(start)));
        }
        // Go can name a surrogate, although no text holds one.
        let low = char::from_u32(low).unwrap_or('\u{e000}');
        let high = char::from_u32(high).unwrap_or('\u{d7ff}');
        let member = |c| escaped(c, r"\[]^-&~");
        Ok(match low.cmp(&high) {
            std::cmp::Ordering::Less => format!("{}-{}", member(low), member(high)),
            std::cmp::Ordering::Equal => member(low),
            std::cmp::Ordering::Greater => NOTHING.to_owned(),
        })
    }

    fn member_code(&mut self, class: &'a str) -> Parsed<u32> {
        let start = self.rest;
        match self.next() {
            None => Err(error("missing closing ]", class)),
            Some('\\') => self.escaped_code(start),
            Some(c) => Ok(c as u32),
        }
    }
}

fn escaped(c: char, special: &str) -> String {
    match c {
        _ if special.contains(c) => format!("\\{c}"),
        _ if c.is_control() => format!("\\x{:02X}", c as u32),
        _ => c.to_string(),
    }
}

/// Go knows the general categories and the scripts, each by one exact name.
fn unicode_members(name: &str) -> Option<String> {
    let is_name = name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.bytes().all(|c| c.is_ascii_alphabetic() || c == b'_');
    Some(match name {
        "Any" => r"\x00-\x{10FFFF}".to_owned(),
        // To Go, this leaves out what is unassigned.
        "C" => r"\p{Cc}\p{Cf}\p{Co}".to_owned(),
        "Cs" => NOTHING.to_owned(),
        _ if !is_name => return None,
        _ if name.len() <= 2 && name != "Yi" => format!(r"\p{{gc={name}}}"),
        _ => format!(r"\p{{sc={name}}}"),
    })
}
