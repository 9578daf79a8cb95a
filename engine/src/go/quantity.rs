//! Resource quantities such as `500m` and `2Gi`, as `k8s.io/apimachinery/pkg/api/resource` has them.
//!
//! The server holds a quantity either in 64 bits or as a long decimal. Which it chose shows in
//! CEL's `isInteger` and in the rounding of `asApproximateFloat`, so [`Amount`] remembers it.
//!
//! ```
//! let amount = crdsmith_engine::go::quantity::parse("1.5Ki").unwrap().unwrap();
//! assert_eq!(amount.rounded(0), Some(1536));
//! ```

use std::cmp::Ordering;
use std::fmt;

const MALFORMED: &str = "quantities must match the regular expression \
                         '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";
/// The power of ten of the smallest amount.
const NANO: i64 = -9;

/// `digits` times ten to the `exponent`, with no zero at the end of `digits`.
#[derive(Clone, Copy, Debug)]
pub struct Amount {
    digits: i128,
    exponent: i64,
    /// The power of ten that the server counts this amount in.
    unit: i64,
    /// Whether the server holds that count in 64 bits.
    is_small: bool,
}

impl Amount {
    fn new(mut digits: i128, mut exponent: i64, unit: i64, is_small: bool) -> Self {
        while digits != 0 && digits % 10 == 0 {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        Self { digits, exponent: if digits == 0 { 0 } else { exponent }, unit, is_small }
    }

    /// How many times ten to the `unit` this is, if that is whole and fits.
    fn count(self, unit: i64) -> Option<i128> {
        if self.digits == 0 {
            return Some(0);
        }
        self.digits.checked_mul(10_i128.checked_pow(u32::try_from(self.exponent - unit).ok()?)?)
    }

    fn small_count(self, unit: i64) -> Option<i64> {
        i64::try_from(self.count(unit)?).ok().filter(|_| self.is_small)
    }

    /// The amount in units of ten to the `power`, rounded away from zero, if that fits 64 bits.
    pub fn rounded(self, power: i64) -> Option<i64> {
        let count = if self.exponent < power {
            self.count_away_from_zero(power)
        } else {
            self.count(power)?
        };
        i64::try_from(count).ok()
    }

    /// As `count`, for a unit that is too large for this to be a whole number of it.
    fn count_away_from_zero(self, unit: i64) -> i128 {
        let divisor = u32::try_from(unit - self.exponent).ok().and_then(|n| 10_i128.checked_pow(n));
        divisor.map_or(0, |divisor| self.digits / divisor) + self.digits.signum()
    }

    /// The nearest float.
    pub fn to_f64(self) -> f64 {
        float(self.digits, self.exponent)
    }

    /// -1, 0 or 1.
    pub fn sign(self) -> i64 {
        self.digits.signum() as i64
    }

    /// The amount with its sign turned, if that fits.
    pub fn negated(self) -> Option<Self> {
        Some(Self { digits: self.digits.checked_neg()?, ..self })
    }

    /// Compares the amounts, however each was written.
    pub fn compare(self, other: Self) -> Ordering {
        let unit = self.exponent.min(other.exponent);
        // The one that does not fit is the further from zero.
        match (self.count(unit), other.count(unit)) {
            (Some(a), Some(b)) => a.cmp(&b),
            (None, _) => self.digits.cmp(&0),
            (_, None) => 0.cmp(&other.digits),
        }
    }

    /// `Quantity.AsInt64`, which fails for `1.0` and for whatever is held as a long decimal.
    pub fn integer(self) -> Option<i64> {
        self.small_count(0).filter(|_| self.unit >= 0)
    }

    /// `Quantity.Add`, unless the sum has too many digits.
    pub fn plus(self, other: Self) -> Option<Self> {
        let unit = self.unit.min(other.unit);
        let both_small = self.is_small && other.is_small;
        match (self.digits, other.digits) {
            (_, 0) if both_small => return Some(self),
            (0, _) if both_small => return Some(other),
            _ => {}
        }
        let small = self.small_count(unit).zip(other.small_count(unit));
        let is_small = small.is_some_and(|(a, b)| a.checked_add(b).is_some());
        let exponent = self.exponent.min(other.exponent);
        let digits = self.count(exponent)?.checked_add(other.count(exponent)?)?;
        Some(Self::new(digits, exponent, unit, is_small))
    }

    /// `Quantity.AsApproximateFloat64`, with its rounding errors.
    pub fn approximate(self) -> f64 {
        let count = float(self.digits, self.exponent - self.unit);
        // Go makes a power of ten from a multiple of 32 and the rest.
        let (coarse, fine) = (float(1, self.unit / 32 * 32), float(1, (self.unit % 32).abs()));
        count * if self.unit < 0 { coarse / fine } else { coarse * fine }
    }
}

impl From<i64> for Amount {
    fn from(integer: i64) -> Self {
        Self::new(integer.into(), 0, 0, true)
    }
}

/// The same text for equal amounts, such as `15e2`.
impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}e{}", self.digits, self.exponent)
    }
}

fn float(digits: i128, exponent: i64) -> f64 {
    format!("{digits}e{exponent}").parse().unwrap_or(f64::NAN)
}

fn leading_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The powers of ten and of two that a suffix stands for.
fn powers(suffix: &str) -> Result<(i64, u32), &'static str> {
    let exponent = suffix.trim_start_matches(|c| "eEinumkKMGTP".contains(c));
    if !leading_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent)).1.is_empty() {
        return Err(MALFORMED);
    }
    let find = |units: &[&str]| units.iter().position(|unit| *unit == suffix);
    if let Some(index) = find(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
        Ok((index as i64 * 3 + NANO, 0))
    } else if let Some(index) = find(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
        Ok((0, index as u32 * 10 + 10))
    } else {
        let exponent = suffix.strip_prefix(['e', 'E']).and_then(|text| text.parse::<i64>().ok());
        Ok((i64::from(exponent.ok_or("unable to parse quantity's suffix")? as i32), 0))
    }
}

/// A quantity as it was written.
struct Spelling {
    /// `None` if it has more than 38 significant digits.
    exact: Option<Amount>,
    /// The server reads `Gi` alone as zero.
    has_digits: bool,
    /// Whether its suffix is a power of two.
    is_binary: bool,
}

/// `ParseQuantity`, which rounds to a billionth and caps a binary amount at 64 bits. It gives `None`
/// for a valid quantity of more than 38 significant digits.
///
/// # Errors
///
/// The server's words for text that is no quantity.
pub fn parse(text: &str) -> Result<Option<Amount>, &'static str> {
    let Spelling { exact, is_binary, .. } = read(text)?;
    let Some(mut amount) = exact.filter(|amount| !amount.is_small) else { return Ok(exact) };
    if amount.exponent < NANO {
        amount = Amount::new(amount.count_away_from_zero(NANO), NANO, NANO, false);
    }
    let most = i128::from(i64::MAX);
    if is_binary && amount.count(NANO).is_none_or(|nanos| nanos.abs() > most * 1_000_000_000) {
        amount = Amount::new(amount.digits.signum() * most, 0, 0, false);
    }
    Ok(Some(amount))
}

/// The amount that text states, for a program that would rather have an error than a guess.
pub fn exact(text: &str) -> Option<Amount> {
    read(text).ok().filter(|written| written.has_digits)?.exact
}

fn read(text: &str) -> Result<Spelling, &'static str> {
    if text.is_empty() {
        return Err(MALFORMED);
    }
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let (written, rest) = leading_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
    let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), leading_digits);
    let (decimal, binary) = powers(suffix)?;
    let whole = written.trim_start_matches('0');
    let (width, unit) = (whole.len().max(1) + fraction.len(), decimal - fraction.len() as i64);
    let is_small = match binary {
        0 => width <= 18 && unit >= NANO,
        _ => fraction.is_empty() && width + binary as usize * 3 / 10 <= 14,
    };
    let has_digits = !written.is_empty() || !fraction.is_empty();
    if !is_small && !has_digits {
        return Err("unable to parse numeric part of quantity");
    }
    let all = format!("{whole}{fraction}");
    let significant = all.trim_end_matches('0');
    let exponent = unit + (all.len() - significant.len()) as i64;
    let digits = if significant.is_empty() { Some(0) } else { significant.parse::<i128>().ok() };
    let unit = if is_small { unit } else { NANO };
    let digits = digits.and_then(|digits| digits.checked_mul(1 << binary));
    let exact = digits.map(|digits| Amount::new(sign * digits, exponent, unit, is_small));
    Ok(Spelling { exact, has_digits, is_binary: binary > 0 })
}
