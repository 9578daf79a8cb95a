//! Go's `time.Parse(time.RFC3339, …)`. It takes an hour of one digit and a comma for a point, and
//! is otherwise stricter than jiff.

use jiff::civil::DateTime;

/// The time on the clock, and the zone's offset in seconds.
pub(crate) fn parse(text: &str) -> Option<(DateTime, i32)> {
    let rest = &mut text.as_bytes();
    let time = civil(rest)?;
    let (lead, sign) = match *rest {
        b"Z" => return Some((time, 0)),
        [b'-', ..] => (b'-', -1),
        _ => (b'+', 1),
    };
    match (field(rest, lead, 2)?, field(rest, b':', 2)?, *rest) {
        (hours @ ..=24, minutes @ ..=60, []) => {
            Some((time, sign * (hours as i32 * 3600 + minutes as i32 * 60)))
        }
        _ => None,
    }
}

/// Takes a date and time without a zone from the start of the text. It takes only ASCII.
pub(crate) fn civil(rest: &mut &[u8]) -> Option<DateTime> {
    let (year, 4) = digits(rest, 4) else { return None };
    let (month, day) = (field(rest, b'-', 2)?, field(rest, b'-', 2)?);
    let hour = field(rest, b'T', 1)?;
    let (minute, second) = (field(rest, b':', 2)?, field(rest, b':', 2)?);
    let mut nanos = 0;
    if let [b'.' | b',', fraction @ ..] = *rest
        && let [b'0'..=b'9', ..] = fraction
    {
        *rest = fraction;
        let (number, count) = digits(rest, 9);
        nanos = number * 10_i32.pow(9 - count);
        while let [b'0'..=b'9', after @ ..] = *rest {
            *rest = after;
        }
    }
    DateTime::new(year as i16, month, day, hour, minute, second, nanos).ok()
}

/// Takes `lead` and from `fewest` to two digits.
fn field(rest: &mut &[u8], lead: u8, fewest: u32) -> Option<i8> {
    match *rest {
        [first, after @ ..] if *first == lead => *rest = after,
        _ => return None,
    }
    let (number, count) = digits(rest, 2);
    if count < fewest { None } else { Some(number as i8) }
}

/// Takes at most this many digits, and gives their value and their count.
fn digits(rest: &mut &[u8], most: u32) -> (i32, u32) {
    let (mut number, mut count) = (0, 0);
    while count < most
        && let [digit @ b'0'..=b'9', after @ ..] = *rest
    {
        (number, count, *rest) = (number * 10 + (digit - b'0') as i32, count + 1, after);
    }
    (number, count)
}
