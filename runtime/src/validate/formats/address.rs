//! Network addresses.

use std::net::{IpAddr, Ipv6Addr};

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
