//! Network addresses, as Go's `net` and `net/netip` read them.

use std::net::{IpAddr, Ipv6Addr};

use crate::go::quote;

/// Any address with a dot, so also `::ffff:1.2.3.4`. Leading zeros are allowed.
pub fn ipv4(text: &str) -> bool {
    text.contains('.') && lenient_address(text).is_some()
}

/// An IPv6 address without a zone.
pub fn ipv6(text: &str) -> bool {
    text.parse::<Ipv6Addr>().is_ok()
}

/// An address of either family and a prefix length. Leading zeros are allowed.
pub fn cidr(text: &str) -> bool {
    let Some((address, length)) = text.split_once('/') else { return false };
    match (lenient_address(address), length.parse::<u8>()) {
        (Some(IpAddr::V4(_)), Ok(..=32)) | (Some(IpAddr::V6(_)), Ok(..=128)) => {
            !length.starts_with('+')
        }
        _ => false,
    }
}

/// 6, 8 or 20 bytes: in pairs of digits between `:` or `-`, or in fours between dots.
pub fn mac(text: &str) -> bool {
    let (separator, width) = match text.as_bytes() {
        [_, _, separator @ (b':' | b'-'), ..] => (char::from(*separator), 2),
        _ => ('.', 4),
    };
    let is_group =
        |group: &str| group.len() == width && group.bytes().all(|c| c.is_ascii_hexdigit());
    text.split(separator).all(is_group)
        && matches!((text.len() + 1) / (width + 1) * width / 2, 6 | 8 | 20)
}

fn lenient_address(text: &str) -> Option<IpAddr> {
    let mut trimmed = String::new();
    for mut group in text.split_inclusive(['.', ':']) {
        while let [b'0', next, ..] = group.as_bytes()
            && next.is_ascii_hexdigit()
        {
            group = &group[1..];
        }
        trimmed += group;
    }
    trimmed.parse().ok()
}

/// An address, and whether it has a zone. std decides, and the rest only words the error.
pub(crate) fn parse_address(text: &str) -> Result<(IpAddr, bool), String> {
    if let Ok(address) = text.parse() {
        return Ok((address, false));
    }
    if let Some((address, zone)) = text.split_once('%')
        && let (Ok(address), false) = (address.parse::<Ipv6Addr>(), zone.is_empty())
    {
        return Ok((address.into(), true));
    }
    let why = match text.matches(['.', ':', '%']).next() {
        Some(".") => ipv4_problem(text),
        Some(":") => "invalid IPv6 address".to_owned(),
        Some(_) => "missing IPv6 address".to_owned(),
        None => "unable to parse IP".to_owned(),
    };
    Err(format!("ParseAddr({}): {why}", quote(text)))
}

fn ipv4_problem(text: &str) -> String {
    let mut start = 0;
    for (index, field) in text.split('.').enumerate() {
        let digits = field.bytes().take_while(u8::is_ascii_digit).count();
        let at = |offset: usize| quote(&text[offset..]);
        if field.is_empty() {
            let offset = if start == text.len() { start - 1 } else { start };
            return format!("IPv4 field must have at least one digit (at {})", at(offset));
        } else if index == 4 {
            return "IPv4 address too long".to_owned();
        } else if digits > 1 && field.starts_with('0') {
            return "IPv4 field has octet with leading zero".to_owned();
        } else if digits > 0 && field[..digits].parse::<u8>().is_err() {
            return "IPv4 field has value >255".to_owned();
        } else if digits < field.len() {
            return format!("unexpected character (at {})", at(start + digits));
        }
        start += field.len() + 1;
    }
    "IPv4 address too short".to_owned()
}
