//! Binary values as text.

/// Padded standard base64, and not empty.
pub fn byte(text: &str) -> bool {
    let ([digits @ .., b'=', b'='] | [digits @ .., b'='] | digits) = text.as_bytes();
    !text.is_empty()
        && text.len().is_multiple_of(4)
        && digits.iter().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/'))
}

/// 24 hexadecimal digits.
pub fn bsonobjectid(text: &str) -> bool {
    text.len() == 24 && text.as_bytes().iter().all(u8::is_ascii_hexdigit)
}

/// A UUID of any version. Each hyphen is optional.
pub fn uuid(text: &str) -> bool {
    version_and_variant(text).is_some()
}

/// A UUID of version 3.
pub fn uuid3(text: &str) -> bool {
    matches!(version_and_variant(text), Some((3, _)))
}

/// A UUID of version 4.
pub fn uuid4(text: &str) -> bool {
    matches!(version_and_variant(text), Some((4, 8..=11)))
}

/// A UUID of version 5.
pub fn uuid5(text: &str) -> bool {
    matches!(version_and_variant(text), Some((5, 8..=11)))
}

fn version_and_variant(text: &str) -> Option<(u32, u32)> {
    let (mut digits, mut rest) = ([0; 32], text.as_bytes());
    for (index, digit) in digits.iter_mut().enumerate() {
        if let (8 | 12 | 16 | 20, [b'-', after @ ..]) = (index, rest) {
            rest = after;
        }
        *digit = char::from(*rest.split_off_first()?).to_digit(16)?;
    }
    rest.is_empty().then_some((digits[12], digits[16]))
}
