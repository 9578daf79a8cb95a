//! The operators and functions that a rule can call, each with the method that does its work.

use super::{Eval, Val};

/// Declares [`Function`] and its dispatch from one list, so that they cannot disagree.
macro_rules! functions {
    ($($(#[$gate:meta])? $name:ident = $method:ident($($argument:ident),*), $docs:literal;)*) => {
        /// An operator or function. `a`, `b`, `c` and `d` are the arguments of the call, in order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Function {
            $($(#[$gate])? #[doc = $docs] $name,)*
        }

        /// Each function, with its number of arguments.
        #[cfg(test)]
        pub(super) const ALL: &[(Function, usize)] =
            &[$($(#[$gate])? (Function::$name, <[&str]>::len(&[$(stringify!($argument)),*])),)*];

        impl<'a> Eval<'a> {
            pub(super) fn call(&self, function: Function, arguments: &[Val<'a>]) -> Val<'a> {
                match (function, arguments) {
                    $($(#[$gate])? (Function::$name, &[$($argument),*]) => self.$method($($argument),*),)*
                    _ => Val::NO_OVERLOAD,
                }
            }
        }
    };
}

functions! {
    Equal = eq(a, b), "`a == b`.";
    NotEqual = ne(a, b), "`a != b`.";
    Less = lt(a, b), "`a < b`.";
    LessOrEqual = le(a, b), "`a <= b`.";
    Greater = gt(a, b), "`a > b`.";
    GreaterOrEqual = ge(a, b), "`a >= b`.";
    Not = not(a), "`!a`.";
    In = is_in(a, b), "`a in b`.";
    Size = size(a), "`size(a)`.";

    Add = add(a, b), "`a + b`.";
    Subtract = subtract(a, b), "`a - b`.";
    Multiply = multiply(a, b), "`a * b`.";
    Divide = divide(a, b), "`a / b`.";
    Remainder = remainder(a, b), "`a % b`.";
    Negate = negate(a), "`-a`.";

    Dyn = dynamic(a), "`dyn(a)`.";
    TypeOf = type_of(a), "`type(a)`.";
    ToInt = int(a), "`int(a)`.";
    ToUint = uint(a), "`uint(a)`.";
    ToDouble = double(a), "`double(a)`.";
    ToBool = bool(a), "`bool(a)`.";
    ToBytes = bytes(a), "`bytes(a)`.";
    ToString = string(a), "`string(a)`.";
    ToDuration = duration(a), "`duration(a)`.";
    ToTimestamp = timestamp(a), "`timestamp(a)`.";
    DurationMessage = duration_message(a, b), "`google.protobuf.Duration{seconds: a, nanos: b}`.";
    TimestampMessage = timestamp_message(a, b), "`google.protobuf.Timestamp{seconds: a, nanos: b}`.";

    FullYear = full_year(a), "`a.getFullYear()`.";
    Month = month(a), "`a.getMonth()`.";
    DayOfYear = day_of_year(a), "`a.getDayOfYear()`.";
    DayOfMonth = day_of_month(a), "`a.getDayOfMonth()`.";
    Date = date(a), "`a.getDate()`.";
    DayOfWeek = day_of_week(a), "`a.getDayOfWeek()`.";
    Hours = hours(a), "`a.getHours()`.";
    Minutes = minutes(a), "`a.getMinutes()`.";
    Seconds = seconds(a), "`a.getSeconds()`.";
    Milliseconds = milliseconds(a), "`a.getMilliseconds()`.";
    #[cfg(feature = "time-zones")]
    InZone = in_zone(a, b), "The timestamp `a` in the time zone `b`, for one of the accessors above.";

    StartsWith = starts_with(a, b), "`a.startsWith(b)`.";
    EndsWith = ends_with(a, b), "`a.endsWith(b)`.";
    Contains = contains(a, b), "`a.contains(b)`.";
    CharAt = char_at(a, b), "`a.charAt(b)`.";
    IndexOf = index_of(a, b), "`a.indexOf(b)`.";
    IndexOfFrom = index_of_from(a, b, c), "`a.indexOf(b, c)`.";
    LastIndexOf = last_index_of(a, b), "`a.lastIndexOf(b)`.";
    LastIndexOfFrom = last_index_of_from(a, b, c), "`a.lastIndexOf(b, c)`.";
    LowerAscii = lower_ascii(a), "`a.lowerAscii()`.";
    UpperAscii = upper_ascii(a), "`a.upperAscii()`.";
    Trim = trim(a), "`a.trim()`.";
    SubstringFrom = substring_from(a, b), "`a.substring(b)`.";
    Substring = substring(a, b, c), "`a.substring(b, c)`.";
    Replace = replace(a, b, c), "`a.replace(b, c)`.";
    ReplaceN = replace_n(a, b, c, d), "`a.replace(b, c, d)`.";
    Split = split(a, b), "`a.split(b)`.";
    SplitN = split_n(a, b, c), "`a.split(b, c)`.";
    Join = join(a), "`a.join()`.";
    JoinWith = join_with(a, b), "`a.join(b)`.";
    Quote = quote(a), "`strings.quote(a)`.";
    Format = format(a, b), "`a.format(b)`.";

    #[cfg(feature = "regex")]
    Matches = matches(a, b), "`a.matches(b)`.";
    #[cfg(feature = "regex")]
    MatchesGlobally = matches_globally(a, b), "`matches(a, b)`, which costs less before 1.37.";
    #[cfg(feature = "regex")]
    Find = find(a, b), "`a.find(b)`.";
    #[cfg(feature = "regex")]
    FindAll = find_all(a, b, c), "`a.findAll(b, c)`, where a negative `c` is no limit.";

    IsSorted = is_sorted(a), "`a.isSorted()`.";
    Sum = sum(a, b), "`a.sum()`, where `b` is the sum of no items.";
    Min = min(a), "`a.min()`.";
    Max = max(a), "`a.max()`.";
    Includes = includes(a, b), "`a.includes(b)`.";
    Slice = slice(a, b, c), "`a.slice(b, c)`.";
    Flatten = flatten(a, b), "`a.flatten(b)`, where `b` is 1 if the rule gives no depth.";
    Reverse = reverse(a), "`a.reverse()`.";
    Range = numbers_below(a), "`lists.range(a)`.";
    Distinct = distinct(a), "`a.distinct()`.";
    Sort = sort(a), "`a.sort()`.";
    SetsContains = sets_contains(a, b), "`sets.contains(a, b)`.";
    SetsEquivalent = sets_equivalent(a, b), "`sets.equivalent(a, b)`.";
    SetsIntersects = sets_intersects(a, b), "`sets.intersects(a, b)`.";

    OptionalNone = optional_none(), "`optional.none()`.";
    OptionalOf = optional_of(a), "`optional.of(a)`.";
    OptionalOfNonZero = optional_of_non_zero(a), "`optional.ofNonZeroValue(a)`.";
    UnwrapAll = unwrap_all(a), "`optional.unwrap(a)`.";
    HasValue = has_value(a), "`a.hasValue()`.";
    Value = value(a), "`a.value()`.";
    First = first(a), "`a.first()`.";
    Last = last(a), "`a.last()`.";
    PresentItems = present_items(a), "`[?x, y]`, made from the list `a` of optionals.";
    PresentEntries = present_entries(a), "`{?x: y}`, made from the map `a` of optionals.";
    Present = some(a), "`a` as an optional, for an entry of those that has no `?`.";

    IsUrl = is_url(a), "`isURL(a)`.";
    Url = url(a), "`url(a)`.";
    Scheme = scheme(a), "`a.getScheme()`.";
    Host = host(a), "`a.getHost()`.";
    Hostname = hostname(a), "`a.getHostname()`.";
    Port = port(a), "`a.getPort()`.";
    EscapedPath = escaped_path(a), "`a.getEscapedPath()`.";
    Query = query(a), "`a.getQuery()`.";

    IsIp = is_ip(a), "`isIP(a)`.";
    Ip = ip(a), "`ip(a)`.";
    IsCanonical = is_canonical(a), "`ip.isCanonical(a)`.";
    Family = family(a), "`a.family()`.";
    IsUnspecified = is_unspecified(a), "`a.isUnspecified()`.";
    IsLoopback = is_loopback(a), "`a.isLoopback()`.";
    IsLinkLocalMulticast = is_link_local_multicast(a), "`a.isLinkLocalMulticast()`.";
    IsLinkLocalUnicast = is_link_local_unicast(a), "`a.isLinkLocalUnicast()`.";
    IsGlobalUnicast = is_global_unicast(a), "`a.isGlobalUnicast()`.";
    IsCidr = is_cidr(a), "`isCIDR(a)`.";
    Cidr = cidr(a), "`cidr(a)`.";
    ContainsIp = contains_ip(a, b), "`a.containsIP(b)`.";
    ContainsCidr = contains_cidr(a, b), "`a.containsCIDR(b)`.";
    CidrIp = cidr_ip(a), "`a.ip()`.";
    Masked = masked(a), "`a.masked()`.";
    PrefixLength = prefix_length(a), "`a.prefixLength()`.";

    CompareTo = compare_to(a, b), "`a.compareTo(b)`.";
    IsLessThan = is_less_than(a, b), "`a.isLessThan(b)`.";
    IsGreaterThan = is_greater_than(a, b), "`a.isGreaterThan(b)`.";

    IsQuantity = is_quantity(a), "`isQuantity(a)`.";
    Quantity = quantity(a), "`quantity(a)`.";
    Sign = sign(a), "`sign(a)`.";
    IsInteger = is_integer(a), "`a.isInteger()`.";
    AsInteger = as_integer(a), "`a.asInteger()`.";
    AsApproximateFloat = as_approximate_float(a), "`a.asApproximateFloat()`.";
    QuantityAdd = quantity_add(a, b), "`a.add(b)`.";
    QuantitySub = quantity_sub(a, b), "`a.sub(b)`.";

    IsSemver = is_semver(a, b), "`isSemver(a, b)`.";
    Semver = semver(a, b), "`semver(a, b)`.";
    Major = major(a), "`a.major()`.";
    Minor = minor(a), "`a.minor()`.";
    Patch = patch(a), "`a.patch()`.";

    FormatNamed = format_named(a), "`format.named(a)`.";
    KnownFormat = known_format(a), "`format.uuid()` and its like, where `a` is the name.";
    Validate = validate(a, b), "`a.validate(b)`.";
}

impl Function {
    /// Whether it is one of the type conversions, which cel-go folds when given a constant.
    pub(super) fn is_conversion(self) -> bool {
        use Function::*;
        matches!(
            self,
            Dyn | TypeOf
                | ToInt
                | ToUint
                | ToDouble
                | ToBool
                | ToBytes
                | ToString
                | ToDuration
                | ToTimestamp
        )
    }
}
