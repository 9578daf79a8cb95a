//! The functions that rules may call, and what the interpreter calls each. `environment` says
//! which releases lack some.

use crdsmith_engine::cel::Function::{self, *};

use self::Callee::Call;
use super::ty::CelType;

/// What a call becomes.
#[derive(Clone, Copy)]
pub(super) enum Callee {
    Call(Function),
    /// These two do not always evaluate their argument, so each is an expression of its own.
    OrElse,
    OrValue,
}

/// The way a rule writes a call, what it becomes, and the overloads.
///
/// A call on a value starts with a dot, and that value is its first argument. Overloads are
/// separated by `|`. In them `T` is any one type, and a name in `GROUPS` is any one of its group.
type Signature = (&'static str, Callee, &'static str);

const GROUPS: [(&str, &[&str]); 4] = [
    ("Number", &["int", "uint", "double"]),
    ("Summable", &["int", "uint", "double", "duration"]),
    ("Ordered", &["int", "uint", "double", "duration", "timestamp", "string", "bytes", "bool"]),
    ("Time", &["timestamp", "duration"]),
];

const ORDER: &str = "Ordered Ordered > bool | int Number > bool | uint Number > bool \
                     | double Number > bool";
const SIZE: &str = "string > int | bytes > int | list:T > int | map:dyn > int";
const INDEX_OF: &str = "string string > int | list:T T > int";
const SETS: &str = "list:T list:T > bool";
const COMPARISON: &str = "quantity quantity > bool | semver semver > bool";

#[rustfmt::skip]
const SIGNATURES: &[Signature] = &[
    ("_==_", Call(Equal), "T T > bool"),
    ("_!=_", Call(NotEqual), "T T > bool"),
    ("_<_", Call(Less), ORDER),
    ("_<=_", Call(LessOrEqual), ORDER),
    ("_>_", Call(Greater), ORDER),
    ("_>=_", Call(GreaterOrEqual), ORDER),
    ("!_", Call(Not), "bool > bool"),
    ("@in", Call(In), "T list:T > bool | dyn map:dyn > bool"),
    ("size", Call(Size), SIZE),
    (".size", Call(Size), SIZE),

    ("_+_", Call(Add), "Summable Summable > Summable | string string > string | bytes bytes > bytes \
        | list:T list:T > list:T | timestamp duration > timestamp | duration timestamp > timestamp"),
    ("_-_", Call(Subtract), "Summable Summable > Summable | timestamp duration > timestamp \
        | timestamp timestamp > duration"),
    ("_*_", Call(Multiply), "Number Number > Number"),
    ("_/_", Call(Divide), "Number Number > Number"),
    ("_%_", Call(Remainder), "int int > int | uint uint > uint"),
    ("-_", Call(Negate), "int > int | double > double"),

    ("dyn", Call(Dyn), "T > dyn"),
    ("type", Call(TypeOf), "T > type"),
    ("int", Call(ToInt), "Number > int | Time > int | string > int"),
    ("uint", Call(ToUint), "Number > uint | string > uint"),
    ("double", Call(ToDouble), "Number > double | string > double"),
    ("bool", Call(ToBool), "bool > bool | string > bool"),
    ("bytes", Call(ToBytes), "bytes > bytes | string > bytes"),
    ("string", Call(ToString), "Ordered > string | ip > string | cidr > string"),

    ("duration", Call(ToDuration), "duration > duration | string > duration | int > duration"),

    ("timestamp", Call(ToTimestamp), "timestamp > timestamp | string > timestamp | int > timestamp"),

    (".getFullYear", Call(FullYear), "timestamp > int | timestamp string > int"),
    (".getMonth", Call(Month), "timestamp > int | timestamp string > int"),
    (".getDayOfYear", Call(DayOfYear), "timestamp > int | timestamp string > int"),
    (".getDayOfMonth", Call(DayOfMonth), "timestamp > int | timestamp string > int"),
    (".getDate", Call(Date), "timestamp > int | timestamp string > int"),
    (".getDayOfWeek", Call(DayOfWeek), "timestamp > int | timestamp string > int"),
    (".getHours", Call(Hours), "Time > int | timestamp string > int"),
    (".getMinutes", Call(Minutes), "Time > int | timestamp string > int"),
    (".getSeconds", Call(Seconds), "Time > int | timestamp string > int"),
    (".getMilliseconds", Call(Milliseconds), "Time > int | timestamp string > int"),

    (".startsWith", Call(StartsWith), "string string > bool"),
    (".endsWith", Call(EndsWith), "string string > bool"),
    (".contains", Call(Contains), "string string > bool"),

    (".charAt", Call(CharAt), "string int > string"),
    (".indexOf", Call(IndexOf), INDEX_OF),
    (".indexOf", Call(IndexOfFrom), "string string int > int"),
    (".lastIndexOf", Call(LastIndexOf), INDEX_OF),
    (".lastIndexOf", Call(LastIndexOfFrom), "string string int > int"),
    (".lowerAscii", Call(LowerAscii), "string > string"),
    (".upperAscii", Call(UpperAscii), "string > string"),
    (".trim", Call(Trim), "string > string"),
    (".substring", Call(SubstringFrom), "string int > string"),
    (".substring", Call(Substring), "string int int > string"),
    (".replace", Call(Replace), "string string string > string"),
    (".replace", Call(ReplaceN), "string string string int > string"),
    (".split", Call(Split), "string string > list:string"),
    (".split", Call(SplitN), "string string int > list:string"),
    (".join", Call(Join), "list:string > string"),
    (".join", Call(JoinWith), "list:string string > string"),
    ("strings.quote", Call(Quote), "string > string"),

    (".format", Call(Format), "string list:dyn > string"),
    (".matches", Call(Matches), "string string > bool"),
    ("matches", Call(MatchesGlobally), "string string > bool"),
    (".find", Call(Find), "string string > string"),
    (".findAll", Call(FindAll), "string string > list:string | string string int > list:string"),

    (".isSorted", Call(IsSorted), "list:Ordered > bool"),
    (".sum", Call(Sum), "list:Summable > Summable"),
    (".min", Call(Min), "list:Ordered > Ordered"),
    (".max", Call(Max), "list:Ordered > Ordered"),
    (".includes", Call(Includes), "dyn dyn > bool"),

    (".slice", Call(Slice), "list:T int int > list:T"),
    (".flatten", Call(Flatten), "list:list:T > list:T | list:dyn int > list:dyn"),
    (".reverse", Call(Reverse), "list:T > list:T"),
    ("lists.range", Call(Range), "int > list:int"),
    (".distinct", Call(Distinct), "list:T > list:T"),
    (".sort", Call(Sort), "list:Ordered > list:Ordered"),

    ("sets.contains", Call(SetsContains), SETS),
    ("sets.equivalent", Call(SetsEquivalent), SETS),
    ("sets.intersects", Call(SetsIntersects), SETS),

    ("optional.none", Call(OptionalNone), "> optional:open"),
    ("optional.of", Call(OptionalOf), "T > optional:T"),
    ("optional.ofNonZeroValue", Call(OptionalOfNonZero), "T > optional:T"),
    ("optional.unwrap", Call(UnwrapAll), "list:optional:T > list:T"),
    (".unwrapOpt", Call(UnwrapAll), "list:optional:T > list:T"),
    (".hasValue", Call(HasValue), "optional:T > bool"),
    (".value", Call(Value), "optional:T > T"),
    (".or", Callee::OrElse, "optional:T optional:T > optional:T"),
    (".orValue", Callee::OrValue, "optional:T T > T"),
    (".first", Call(First), "list:T > optional:T"),
    (".last", Call(Last), "list:T > optional:T"),

    ("isURL", Call(IsUrl), "string > bool"),
    ("url", Call(Url), "string > url"),
    (".getScheme", Call(Scheme), "url > string"),
    (".getHost", Call(Host), "url > string"),
    (".getHostname", Call(Hostname), "url > string"),
    (".getPort", Call(Port), "url > string"),
    (".getEscapedPath", Call(EscapedPath), "url > string"),
    (".getQuery", Call(Query), "url > map:list:string"),

    ("isIP", Call(IsIp), "string > bool"),
    ("ip", Call(Ip), "string > ip"),
    ("ip.isCanonical", Call(IsCanonical), "string > bool"),
    (".family", Call(Family), "ip > int"),
    (".isUnspecified", Call(IsUnspecified), "ip > bool"),
    (".isLoopback", Call(IsLoopback), "ip > bool"),
    (".isLinkLocalMulticast", Call(IsLinkLocalMulticast), "ip > bool"),
    (".isLinkLocalUnicast", Call(IsLinkLocalUnicast), "ip > bool"),
    (".isGlobalUnicast", Call(IsGlobalUnicast), "ip > bool"),
    ("isCIDR", Call(IsCidr), "string > bool"),
    ("cidr", Call(Cidr), "string > cidr"),
    (".containsIP", Call(ContainsIp), "cidr ip > bool | cidr string > bool"),
    (".containsCIDR", Call(ContainsCidr), "cidr cidr > bool | cidr string > bool"),
    (".ip", Call(CidrIp), "cidr > ip"),
    (".masked", Call(Masked), "cidr > cidr"),
    (".prefixLength", Call(PrefixLength), "cidr > int"),

    (".compareTo", Call(CompareTo), "quantity quantity > int | semver semver > int"),
    (".isLessThan", Call(IsLessThan), COMPARISON),
    (".isGreaterThan", Call(IsGreaterThan), COMPARISON),

    ("isQuantity", Call(IsQuantity), "string > bool"),
    ("quantity", Call(Quantity), "string > quantity"),
    ("sign", Call(Sign), "quantity > int"),
    (".isInteger", Call(IsInteger), "quantity > bool"),
    (".asInteger", Call(AsInteger), "quantity > int"),
    (".asApproximateFloat", Call(AsApproximateFloat), "quantity > double"),
    (".add", Call(QuantityAdd), "quantity quantity > quantity | quantity int > quantity"),
    (".sub", Call(QuantitySub), "quantity quantity > quantity | quantity int > quantity"),

    ("isSemver", Call(IsSemver), "string > bool | string bool > bool"),
    ("semver", Call(Semver), "string > semver | string bool > semver"),
    (".major", Call(Major), "semver > int"),
    (".minor", Call(Minor), "semver > int"),
    (".patch", Call(Patch), "semver > int"),

    ("format.named", Call(FormatNamed), "string > optional:format"),
    (".validate", Call(Validate), "format string > optional:list:string"),
    ("format.dns1123Label", Call(KnownFormat), "> format"),
    ("format.dns1123LabelPrefix", Call(KnownFormat), "> format"),
    ("format.dns1123Subdomain", Call(KnownFormat), "> format"),
    ("format.dns1123SubdomainPrefix", Call(KnownFormat), "> format"),
    ("format.dns1035Label", Call(KnownFormat), "> format"),
    ("format.dns1035LabelPrefix", Call(KnownFormat), "> format"),
    ("format.qualifiedName", Call(KnownFormat), "> format"),
    ("format.labelValue", Call(KnownFormat), "> format"),
    ("format.uri", Call(KnownFormat), "> format"),
    ("format.uuid", Call(KnownFormat), "> format"),
    ("format.byte", Call(KnownFormat), "> format"),
    ("format.date", Call(KnownFormat), "> format"),
    ("format.datetime", Call(KnownFormat), "> format"),
];

/// A function that takes the arguments of a call.
pub(super) struct ResolvedCall<'a> {
    /// The call as the table writes it.
    pub name: &'static str,
    pub callee: Callee,
    pub result: CelType<'a>,
}

pub(super) fn is_known(name: &str) -> bool {
    SIGNATURES.iter().any(|signature| signature.0 == name)
}

/// Where `dyn` arguments suit overloads with unequal results, the result is `dyn`.
pub(super) fn resolve<'a>(name: &str, arguments: &[CelType<'a>]) -> Option<ResolvedCall<'a>> {
    let named = SIGNATURES.iter().filter(|signature| signature.0 == name);
    named.into_iter().find_map(|&(name, callee, overloads)| {
        let results = overloads.split('|').filter_map(|overload| apply(overload, arguments));
        let result = results.reduce(|a, b| a.unify(&b).unwrap_or(CelType::Dyn))?;
        Some(ResolvedCall { name, callee, result })
    })
}

/// The result of one overload, if it takes these arguments.
fn apply<'a>(overload: &'static str, arguments: &[CelType<'a>]) -> Option<CelType<'a>> {
    let (parameters, result) = overload.split_once('>')?;
    let (mut parameters, mut variable) = (parameters.split_whitespace(), None);
    for argument in arguments {
        bind(parameters.next()?, argument, &mut variable)?;
    }
    parameters.next().is_none().then(|| instantiate(result.trim(), variable))
}

fn group(name: &str) -> Option<&'static [&'static str]> {
    GROUPS.iter().find(|group| group.0 == name).map(|group| group.1)
}

/// Matches an argument with a parameter. No overload has more than one type variable.
fn bind<'a>(
    parameter: &'static str,
    ty: &CelType<'a>,
    variable: &mut Option<CelType<'a>>,
) -> Option<()> {
    match (parameter.split_once(':'), ty) {
        (Some(("list", inner)), CelType::List(ty))
        | (Some(("map", inner)), CelType::Map(_, ty))
        | (Some(("optional", inner)), CelType::Optional(ty)) => bind(inner, ty, variable),
        (Some((_, inner)), CelType::Dyn | CelType::Open) => bind(inner, ty, variable),
        (Some(_), _) => None,
        (None, _) if parameter == "dyn" => Some(()),
        (None, _) if parameter.starts_with(char::is_lowercase) => {
            CelType::Named(parameter).unify(ty).map(drop)
        }
        (None, _) => {
            match (group(parameter), ty) {
                (None, _) => {}
                // The other arguments choose among the group.
                (_, CelType::Dyn) => return Some(()),
                // The server picks the first overload, so `[].min()` is an `int`.
                (Some(group), CelType::Open) => {
                    return bind(parameter, &CelType::Named(group[0]), variable);
                }
                (Some(group), CelType::Named(name)) if group.contains(name) => {}
                _ => return None,
            }
            *variable = Some(variable.as_ref().unwrap_or(ty).unify(ty)?);
            Some(())
        }
    }
}

fn instantiate<'a>(result: &'static str, variable: Option<CelType<'a>>) -> CelType<'a> {
    match result.split_once(':') {
        Some(("list", inner)) => CelType::list(instantiate(inner, variable)),
        Some(("map", inner)) => CelType::map(CelType::STRING, instantiate(inner, variable)),
        Some((_, inner)) => CelType::optional(instantiate(inner, variable)),
        None if result == "dyn" => CelType::Dyn,
        None if result == "open" => CelType::Open,
        None if result.starts_with(char::is_lowercase) => CelType::Named(result),
        None => variable.unwrap_or(CelType::Dyn),
    }
}
