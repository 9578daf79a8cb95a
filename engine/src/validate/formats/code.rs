//! Numbers that identify things, and colours.

const SPACES: [char; 5] = [' ', '\t', '\n', '\x0c', '\r'];

/// Either length of ISBN.
pub fn isbn(text: &str) -> bool {
    isbn10(text) || isbn13(text)
}

/// Nine digits and a check digit, with any spaces and hyphens.
pub fn isbn10(text: &str) -> bool {
    isbn_digits(text, 10).is_some_and(|digits| {
        (1..).zip(digits).map(|(weight, digit)| weight * digit).sum::<u32>().is_multiple_of(11)
    })
}

/// Twelve digits and a check digit, with any spaces and hyphens.
pub fn isbn13(text: &str) -> bool {
    isbn_digits(text, 13).is_some_and(|digits| {
        let weights = [1, 3].into_iter().cycle();
        weights.zip(digits).map(|(weight, digit)| weight * digit).sum::<u32>().is_multiple_of(10)
    })
}

fn isbn_digits(text: &str, count: usize) -> Option<Vec<u32>> {
    let mut digits = Vec::new();
    for c in text.chars().filter(|c| *c != '-' && !SPACES.contains(c)) {
        let is_ten = (c, digits.len(), count) == ('X', 9, 10);
        digits.push(if is_ten { 10 } else { c.to_digit(10)? });
    }
    (digits.len() == count).then_some(digits)
}

/// The digits of a known issuer's card, with a right check digit. Other characters are ignored.
pub fn creditcard(text: &str) -> bool {
    let digits: Vec<u32> = text.chars().filter_map(|c| c.to_digit(10)).collect();
    let has_issuer = matches!(
        (digits.len(), digits.as_slice()),
        (13 | 16, [4, ..])
            | (14, [3, 0, 0..=5, ..] | [3, 6 | 8, ..])
            | (15, [3, 4 | 7, ..] | [2, 1, 3, 1, ..] | [1, 8, 0, 0, ..])
            | (16, [5, 1..=5, ..] | [6, 0, 1, 1, ..] | [6, 5, ..] | [3, 5, ..])
    );
    let luhn = |(digit, weight): (&u32, u32)| digit * weight / 10 + digit * weight % 10;
    has_issuer
        && digits
            .iter()
            .rev()
            .zip([1, 2].into_iter().cycle())
            .map(luhn)
            .sum::<u32>()
            .is_multiple_of(10)
}

/// A United States social security number, with both of its separators.
pub fn ssn(text: &str) -> bool {
    text.len() == 11
        && text.bytes().enumerate().all(|(index, byte)| match index {
            3 | 6 => matches!(byte, b'-' | b' '),
            _ => byte.is_ascii_digit(),
        })
}

/// Three or six hexadecimal digits, perhaps after `#`.
pub fn hexcolor(text: &str) -> bool {
    let digits = text.strip_prefix('#').unwrap_or(text);
    matches!(digits.len(), 3 | 6) && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Such as `rgb(255, 0, 0)`.
pub fn rgbcolor(text: &str) -> bool {
    let is_level = |level: &str| {
        let level = level.trim_matches(SPACES);
        level.parse::<u8>().is_ok_and(|number| number.to_string() == level)
    };
    (text.strip_prefix("rgb(").and_then(|rest| rest.strip_suffix(')')))
        .is_some_and(|levels| levels.split(',').count() == 3 && levels.split(',').all(is_level))
}
