//! Dates and times.

use jiff::civil::Date;

/// A day of the calendar, such as `2024-02-29`.
pub fn date(text: &str) -> bool {
    is_date(text.as_bytes())
}

/// RFC 3339 in either case, with any zone offset, and with anything after a second `T`.
pub fn datetime(text: &str) -> bool {
    let Some((day, [b'T' | b't', time @ ..])) = text.as_bytes().split_at_checked(10) else {
        return false;
    };
    let end = time.iter().position(|byte| matches!(byte, b'T' | b't')).unwrap_or(time.len());
    let [h1, h2, b':', m1, m2, b':', s1, s2, rest @ ..] = &time[..end] else { return false };
    let fraction = match rest {
        [fraction @ .., b'Z' | b'z'] => fraction,
        [fraction @ .., b'+' | b'-', b'0'..=b'9', b'0'..=b'9', b':', b'0'..=b'9', b'0'..=b'9'] => {
            fraction
        }
        _ => return false,
    };
    is_date(day)
        && matches!(
            (pair(*h1, *h2), pair(*m1, *m2), pair(*s1, *s2)),
            (Some(..24), Some(..60), Some(..60))
        )
        && is_fraction(fraction)
}

/// The server takes any character but a line feed for the decimal point.
fn is_fraction(bytes: &[u8]) -> bool {
    let [point, rest @ ..] = bytes else { return true };
    let digits = &rest[(point.leading_ones().saturating_sub(1) as usize).min(rest.len())..];
    *point != b'\n' && !digits.is_empty() && digits.iter().all(u8::is_ascii_digit)
}

fn is_date(bytes: &[u8]) -> bool {
    let &[c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2] = bytes else { return false };
    match (pair(c1, c2), pair(y1, y2), pair(m1, m2), pair(d1, d2)) {
        (Some(century), Some(year), Some(month), Some(day)) => {
            Date::new(i16::from(century) * 100 + i16::from(year), month, day).is_ok()
        }
        _ => false,
    }
}

fn pair(tens: u8, ones: u8) -> Option<i8> {
    (tens.is_ascii_digit() && ones.is_ascii_digit())
        .then(|| ((tens - b'0') * 10 + (ones - b'0')) as i8)
}
