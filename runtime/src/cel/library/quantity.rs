//! Resource quantities. The server holds one either in 64 bits or as a long decimal, and which
//! it chose shows in `isInteger` and in the rounding of `asApproximateFloat`.

use std::cmp::Ordering;

use super::super::{Eval, Library, LibraryType, Val};

static QUANTITY: LibraryType = LibraryType { name: "kubernetes.Quantity", order: Some(order) };

const MALFORMED: &str = "quantities must match the regular expression \
                         '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";
const TOO_PRECISE: &str = "quantities of more than 38 significant digits are not supported";
/// The power of ten of the smallest amount.
const NANO: i64 = -9;

/// `digits` times ten to the `exponent`, with no zero at the end of `digits`.
#[derive(Clone, Copy)]
struct Amount {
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

    fn integer(self) -> Option<i64> {
        self.small_count(0).filter(|_| self.unit >= 0)
    }

    fn plus(self, other: Self) -> Option<Self> {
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

    fn approximate(self) -> f64 {
        let float = |digits: i128, exponent: i64| {
            format!("{digits}e{exponent}").parse::<f64>().unwrap_or(f64::NAN)
        };
        let count = float(self.digits, self.exponent - self.unit);
        // Go makes a power of ten from a multiple of 32 and the rest.
        let (coarse, fine) = (float(1, self.unit / 32 * 32), float(1, (self.unit % 32).abs()));
        count * if self.unit < 0 { coarse / fine } else { coarse * fine }
    }
}

impl<'a> Eval<'a> {
    /// `quantity(text)`.
    pub fn quantity(&self, text: Val<'a>) -> Val<'a> {
        match self.parsing("quantity", text).map(parse) {
            Ok(Ok(amount)) => self.new_quantity(amount),
            Ok(Err(why)) => Val::Error(why),
            Err(error) => error,
        }
    }

    fn new_quantity(&self, amount: Option<Amount>) -> Val<'a> {
        let Some(amount) = amount else { return Val::Error(TOO_PRECISE) };
        self.new_object(&QUANTITY, &format!("{}e{}", amount.digits, amount.exponent), "", amount)
    }

    /// `isQuantity(text)`.
    pub fn is_quantity(&self, text: Val<'a>) -> Val<'a> {
        match self.parsing("isQuantity", text) {
            Ok(text) => Val::Bool(parse(text).is_ok()),
            Err(error) => error,
        }
    }

    /// `sign(quantity)`.
    pub fn sign(&self, quantity: Val<'a>) -> Val<'a> {
        self.of_amount("sign", quantity, |amount| Val::Int(amount.digits.signum() as i64))
    }

    /// `quantity.isInteger()`.
    pub fn is_integer(&self, quantity: Val<'a>) -> Val<'a> {
        self.of_amount("isInteger", quantity, |amount| Val::Bool(amount.integer().is_some()))
    }

    /// `quantity.asInteger()`.
    pub fn as_integer(&self, quantity: Val<'a>) -> Val<'a> {
        self.of_amount("asInteger", quantity, |amount| {
            amount.integer().map_or(Val::Error("cannot convert value to integer"), Val::Int)
        })
    }

    /// `quantity.asApproximateFloat()`.
    pub fn as_approximate_float(&self, quantity: Val<'a>) -> Val<'a> {
        self.of_amount("asApproximateFloat", quantity, |amount| Val::Double(amount.approximate()))
    }

    fn of_amount(&self, function: &str, quantity: Val<'a>, get: fn(Amount) -> Val<'a>) -> Val<'a> {
        self.var(quantity.data().map_or_else(|| self.mismatch(function, &[quantity]), get))
    }

    /// `quantity.add(other)`, for a quantity or an integer.
    pub fn quantity_add(&self, quantity: Val<'a>, other: Val<'a>) -> Val<'a> {
        self.combine("add", quantity, other, 1)
    }

    /// `quantity.sub(other)`, for a quantity or an integer.
    pub fn quantity_sub(&self, quantity: Val<'a>, other: Val<'a>) -> Val<'a> {
        self.combine("sub", quantity, other, -1)
    }

    fn combine(&self, function: &str, left: Val<'a>, right: Val<'a>, sign: i128) -> Val<'a> {
        let other = match right {
            Val::Int(number) => Some(Amount::new(number.into(), 0, 0, true)),
            _ => right.data(),
        };
        self.var(match (left.data::<Amount>(), other) {
            (Some(amount), Some(other)) => self.new_quantity(
                (other.digits.checked_mul(sign))
                    .and_then(|digits| amount.plus(Amount { digits, ..other })),
            ),
            _ => self.mismatch(function, &[left, right]),
        })
    }
}

fn order(a: &Library<'_>, b: &Library<'_>) -> Ordering {
    let (Some(a), Some(b)) = (a.data.downcast_ref::<Amount>(), b.data.downcast_ref::<Amount>())
    else {
        return Ordering::Equal;
    };
    let unit = a.exponent.min(b.exponent);
    // The one that does not fit is the further from zero.
    match (a.count(unit), b.count(unit)) {
        (Some(a), Some(b)) => a.cmp(&b),
        (None, _) => a.digits.cmp(&0),
        (_, None) => 0.cmp(&b.digits),
    }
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

/// A quantity, which is `None` if it is valid and has too many digits.
fn parse(text: &str) -> Result<Option<Amount>, &'static str> {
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
    if !is_small && written.is_empty() && fraction.is_empty() {
        return Err("unable to parse numeric part of quantity");
    }
    let all = format!("{whole}{fraction}");
    let significant = all.trim_end_matches('0');
    let exponent = unit + (all.len() - significant.len()) as i64;
    let digits = if significant.is_empty() { Some(0) } else { significant.parse::<i128>().ok() };
    let Some(digits) = digits.and_then(|digits| digits.checked_mul(1 << binary)) else {
        return Ok(None);
    };
    if is_small {
        return Ok(Some(Amount::new(sign * digits, exponent, unit, true)));
    }
    let mut size = Amount::new(digits, exponent, NANO, false);
    if size.exponent < NANO {
        // Anything finer is rounded away from zero.
        let divisor = u32::try_from(NANO - size.exponent).ok().and_then(|n| 10_i128.checked_pow(n));
        size = Amount::new(divisor.map_or(0, |by| size.digits / by) + 1, NANO, NANO, false);
    }
    let most = i128::from(i64::MAX);
    if binary > 0 && size.count(NANO).is_none_or(|nanos| nanos > most * 1_000_000_000) {
        size = Amount::new(most, 0, 0, false);
    }
    Ok(Some(Amount { digits: sign * size.digits, ..size }))
}
