//! The functions that Kubernetes 1.34 accepts in a CRD, and the runtime method of each.

use super::ty::Ty;

/// A method of the runtime's `Eval`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Callee {
    pub method: &'static str,
    /// The runtime part that has it.
    pub part: &'static str,
}

/// The way a rule writes a call, the runtime method, and the overloads.
///
/// A call on a value starts with a dot, and that value is its first argument. Overloads are
/// separated by `|`. In them `T` is any one type, and a name in `GROUPS` is any one of its group.
type Function = (&'static str, &'static str, &'static str);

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
const PARTS: &[(&str, &[Function])] = &[
    ("cel", &[
        ("_==_", "eq", "T T > bool"),
        ("_!=_", "ne", "T T > bool"),
        ("_<_", "lt", ORDER),
        ("_<=_", "le", ORDER),
        ("_>_", "gt", ORDER),
        ("_>=_", "ge", ORDER),
        ("!_", "not", "bool > bool"),
        ("@in", "is_in", "T list:T > bool | dyn map:dyn > bool"),
        ("size", "size", SIZE),
        (".size", "size", SIZE),
    ]),
    ("cel-arithmetic", &[
        ("_+_", "add", "Summable Summable > Summable | string string > string | bytes bytes > bytes \
            | list:T list:T > list:T | timestamp duration > timestamp | duration timestamp > timestamp"),
        ("_-_", "subtract", "Summable Summable > Summable | timestamp duration > timestamp \
            | timestamp timestamp > duration"),
        ("_*_", "multiply", "Number Number > Number"),
        ("_/_", "divide", "Number Number > Number"),
        ("_%_", "remainder", "int int > int | uint uint > uint"),
        ("-_", "negate", "int > int | double > double"),
    ]),
    ("cel-convert", &[
        ("dyn", "dynamic", "T > dyn"),
        ("type", "type_of", "T > type"),
        ("int", "int", "Number > int | Time > int | string > int"),
        ("uint", "uint", "Number > uint | string > uint"),
        ("double", "double", "Number > double | string > double"),
        ("bool", "bool", "bool > bool | string > bool"),
        ("bytes", "bytes", "bytes > bytes | string > bytes"),
        ("string", "string", "Ordered > string | ip > string | cidr > string"),
    ]),
    ("cel-duration", &[
        ("duration", "duration", "duration > duration | string > duration | int > duration"),
    ]),
    ("cel-timestamp", &[
        ("timestamp", "timestamp", "timestamp > timestamp | string > timestamp | int > timestamp"),
    ]),
    ("cel-calendar", &[
        (".getFullYear", "full_year", "timestamp > int | timestamp string > int"),
        (".getMonth", "month", "timestamp > int | timestamp string > int"),
        (".getDayOfYear", "day_of_year", "timestamp > int | timestamp string > int"),
        (".getDayOfMonth", "day_of_month", "timestamp > int | timestamp string > int"),
        (".getDate", "date", "timestamp > int | timestamp string > int"),
        (".getDayOfWeek", "day_of_week", "timestamp > int | timestamp string > int"),
        (".getHours", "hours", "Time > int | timestamp string > int"),
        (".getMinutes", "minutes", "Time > int | timestamp string > int"),
        (".getSeconds", "seconds", "Time > int | timestamp string > int"),
        (".getMilliseconds", "milliseconds", "Time > int | timestamp string > int"),
    ]),
    ("cel-search", &[
        (".startsWith", "starts_with", "string string > bool"),
        (".endsWith", "ends_with", "string string > bool"),
        (".contains", "contains", "string string > bool"),
    ]),
    ("cel-strings", &[
        (".charAt", "char_at", "string int > string"),
        (".indexOf", "index_of", INDEX_OF),
        (".indexOf", "index_of_from", "string string int > int"),
        (".lastIndexOf", "last_index_of", INDEX_OF),
        (".lastIndexOf", "last_index_of_from", "string string int > int"),
        (".lowerAscii", "lower_ascii", "string > string"),
        (".upperAscii", "upper_ascii", "string > string"),
        (".trim", "trim", "string > string"),
        (".substring", "substring_from", "string int > string"),
        (".substring", "substring", "string int int > string"),
        (".replace", "replace", "string string string > string"),
        (".replace", "replace_n", "string string string int > string"),
        (".split", "split", "string string > list:string"),
        (".split", "split_n", "string string int > list:string"),
        (".join", "join", "list:string > string"),
        (".join", "join_with", "list:string string > string"),
        ("strings.quote", "quote", "string > string"),
    ]),
    ("cel-interpolate", &[(".format", "format", "string list:dyn > string")]),
    ("cel-regex-dynamic", &[
        (".matches", "matches_dynamic", "string string > bool"),
        ("matches", "matches_globally_dynamic", "string string > bool"),
        (".find", "find_dynamic", "string string > string"),
        (".findAll", "find_all_dynamic", "string string > list:string | string string int > list:string"),
    ]),
    ("cel-lists", &[
        (".isSorted", "is_sorted", "list:Ordered > bool"),
        (".sum", "sum", "list:Summable > Summable"),
        (".min", "min", "list:Ordered > Ordered"),
        (".max", "max", "list:Ordered > Ordered"),
    ]),
    ("cel-sets", &[
        ("sets.contains", "sets_contains", SETS),
        ("sets.equivalent", "sets_equivalent", SETS),
        ("sets.intersects", "sets_intersects", SETS),
    ]),
    ("cel-optional", &[
        ("optional.none", "optional_none", "> optional:dyn"),
        ("optional.of", "optional_of", "T > optional:T"),
        ("optional.ofNonZeroValue", "optional_of_non_zero", "T > optional:T"),
        ("optional.unwrap", "unwrap_all", "list:optional:T > list:T"),
        (".unwrapOpt", "unwrap_all", "list:optional:T > list:T"),
        (".hasValue", "has_value", "optional:T > bool"),
        (".value", "value", "optional:T > T"),
        (".or", "or_else", "optional:T optional:T > optional:T"),
        (".orValue", "or_value", "optional:T T > T"),
        (".first", "first", "list:T > optional:T"),
        (".last", "last", "list:T > optional:T"),
    ]),
    ("cel-url", &[
        ("isURL", "is_url", "string > bool"),
        ("url", "url", "string > url"),
        (".getScheme", "scheme", "url > string"),
        (".getHost", "host", "url > string"),
        (".getHostname", "hostname", "url > string"),
        (".getPort", "port", "url > string"),
        (".getEscapedPath", "escaped_path", "url > string"),
        (".getQuery", "query", "url > map:list:string"),
    ]),
    ("cel-network", &[
        ("isIP", "is_ip", "string > bool"),
        ("ip", "ip", "string > ip"),
        ("ip.isCanonical", "is_canonical", "string > bool"),
        (".family", "family", "ip > int"),
        (".isUnspecified", "is_unspecified", "ip > bool"),
        (".isLoopback", "is_loopback", "ip > bool"),
        (".isLinkLocalMulticast", "is_link_local_multicast", "ip > bool"),
        (".isLinkLocalUnicast", "is_link_local_unicast", "ip > bool"),
        (".isGlobalUnicast", "is_global_unicast", "ip > bool"),
        ("isCIDR", "is_cidr", "string > bool"),
        ("cidr", "cidr", "string > cidr"),
        (".containsIP", "contains_ip", "cidr ip > bool | cidr string > bool"),
        (".containsCIDR", "contains_cidr", "cidr cidr > bool | cidr string > bool"),
        (".ip", "cidr_ip", "cidr > ip"),
        (".masked", "masked", "cidr > cidr"),
        (".prefixLength", "prefix_length", "cidr > int"),
    ]),
    ("cel-objects", &[
        (".compareTo", "compare_to", "quantity quantity > int | semver semver > int"),
        (".isLessThan", "is_less_than", COMPARISON),
        (".isGreaterThan", "is_greater_than", COMPARISON),
    ]),
    ("cel-quantity", &[
        ("isQuantity", "is_quantity", "string > bool"),
        ("quantity", "quantity", "string > quantity"),
        ("sign", "sign", "quantity > int"),
        (".isInteger", "is_integer", "quantity > bool"),
        (".asInteger", "as_integer", "quantity > int"),
        (".asApproximateFloat", "as_approximate_float", "quantity > double"),
        (".add", "quantity_add", "quantity quantity > quantity | quantity int > quantity"),
        (".sub", "quantity_sub", "quantity quantity > quantity | quantity int > quantity"),
    ]),
    ("cel-semver", &[
        ("isSemver", "is_semver", "string > bool | string bool > bool"),
        ("semver", "semver", "string > semver | string bool > semver"),
        (".major", "major", "semver > int"),
        (".minor", "minor", "semver > int"),
        (".patch", "patch", "semver > int"),
    ]),
    ("cel-formats", &[
        ("format.named", "format_named", "string > optional:format"),
        (".validate", "validate", "format string > optional:list:string"),
        ("format.dns1123Label", "known_format", "> format"),
        ("format.dns1123LabelPrefix", "known_format", "> format"),
        ("format.dns1123Subdomain", "known_format", "> format"),
        ("format.dns1123SubdomainPrefix", "known_format", "> format"),
        ("format.dns1035Label", "known_format", "> format"),
        ("format.dns1035LabelPrefix", "known_format", "> format"),
        ("format.qualifiedName", "known_format", "> format"),
        ("format.labelValue", "known_format", "> format"),
        ("format.uri", "known_format", "> format"),
        ("format.uuid", "known_format", "> format"),
        ("format.byte", "known_format", "> format"),
        ("format.date", "known_format", "> format"),
        ("format.datetime", "known_format", "> format"),
    ]),
];

/// A function that takes the arguments of a call.
pub(super) struct Resolved<'a> {
    /// The call as the table writes it.
    pub name: &'static str,
    pub callee: Callee,
    pub result: Ty<'a>,
}

fn functions() -> impl Iterator<Item = (&'static str, &'static Function)> {
    PARTS.iter().flat_map(|(part, functions)| functions.iter().map(|function| (*part, function)))
}

pub(super) fn is_known(name: &str) -> bool {
    functions().any(|(_, function)| function.0 == name)
}

/// Where `dyn` arguments suit overloads with unequal results, the result is `dyn`.
pub(super) fn resolve<'a>(name: &str, arguments: &[Ty<'a>]) -> Option<Resolved<'a>> {
    let named = functions().filter(|(_, function)| function.0 == name);
    named.into_iter().find_map(|(part, &(name, method, overloads))| {
        let results = overloads.split('|').filter_map(|overload| apply(overload, arguments));
        let result = results.reduce(|a, b| a.unify(&b).unwrap_or(Ty::Dyn))?;
        Some(Resolved { name, callee: Callee { method, part }, result })
    })
}

/// The result of one overload, if it takes these arguments.
fn apply<'a>(overload: &'static str, arguments: &[Ty<'a>]) -> Option<Ty<'a>> {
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
fn bind<'a>(parameter: &'static str, ty: &Ty<'a>, variable: &mut Option<Ty<'a>>) -> Option<()> {
    match (parameter.split_once(':'), ty) {
        (Some(("list", inner)), Ty::List(ty))
        | (Some(("map", inner)), Ty::Map(_, ty))
        | (Some(("optional", inner)), Ty::Optional(ty)) => bind(inner, ty, variable),
        (Some((_, inner)), Ty::Dyn) => bind(inner, ty, variable),
        (Some(_), _) => None,
        (None, _) if parameter == "dyn" => Some(()),
        (None, _) if parameter.starts_with(char::is_lowercase) => {
            Ty::Named(parameter).unify(ty).map(drop)
        }
        (None, _) => {
            match (group(parameter), ty) {
                (None, _) | (_, Ty::Dyn) => {}
                (Some(group), Ty::Named(name)) if group.contains(name) => {}
                _ => return None,
            }
            *variable = Some(variable.as_ref().unwrap_or(ty).unify(ty)?);
            Some(())
        }
    }
}

fn instantiate<'a>(result: &'static str, variable: Option<Ty<'a>>) -> Ty<'a> {
    match result.split_once(':') {
        Some(("list", inner)) => Ty::list(instantiate(inner, variable)),
        Some(("map", inner)) => Ty::map(Ty::STRING, instantiate(inner, variable)),
        Some((_, inner)) => Ty::optional(instantiate(inner, variable)),
        None if result == "dyn" => Ty::Dyn,
        None if result.starts_with(char::is_lowercase) => Ty::Named(result),
        None => variable.unwrap_or(Ty::Dyn),
    }
}
