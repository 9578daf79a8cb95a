//! IP addresses and CIDR ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::cel::{Eval, LibraryType, Val};
use crate::go::quote;
use crate::validate::formats::address::parse_address;

static IP: LibraryType = LibraryType { name: "net.IP", order: None };
static CIDR: LibraryType = LibraryType { name: "net.CIDR", order: None };

#[derive(Clone, Copy)]
struct Cidr {
    address: IpAddr,
    length: u32,
}

impl Cidr {
    fn masked(self) -> IpAddr {
        match self.address {
            IpAddr::V4(address) => {
                Ipv4Addr::from(address.to_bits() & !u32::MAX.unbounded_shr(self.length)).into()
            }
            IpAddr::V6(address) => {
                Ipv6Addr::from(address.to_bits() & !u128::MAX.unbounded_shr(self.length)).into()
            }
        }
    }

    fn contains(self, address: IpAddr) -> bool {
        self.masked() == Self { address, ..self }.masked()
    }

    /// The bytes of the prefix, from which costs are reckoned.
    fn size(self) -> usize {
        self.length.div_ceil(8) as usize
    }
}

impl<'a> Eval<'a> {
    /// `ip(text)`.
    pub fn ip(&self, text: Val<'a>) -> Val<'a> {
        match self.parsing("ip", text).map(parse_ip) {
            Ok(Ok(address)) => self.new_ip(address),
            Ok(Err(why)) => Val::Error(self.keep(&why)),
            Err(error) => error,
        }
    }

    fn new_ip(&self, address: IpAddr) -> Val<'a> {
        self.new_object(&IP, &address.to_string(), "", address)
    }

    /// `isIP(text)`.
    pub fn is_ip(&self, text: Val<'a>) -> Val<'a> {
        match self.parsing("isIP", text) {
            Ok(text) => Val::Bool(parse_ip(text).is_ok()),
            Err(error) => error,
        }
    }

    /// `ip.isCanonical(text)`.
    pub fn is_canonical(&self, text: Val<'a>) -> Val<'a> {
        self.charge(Self::traversal(2 * self.weight(text)));
        let Val::Str(text) = text else { return self.mismatch("ip.isCanonical", &[text]) };
        match parse_ip(text) {
            Ok(address) => Val::Bool(address.to_string() == text),
            Err(why) => Val::Error(self.keep(&why)),
        }
    }

    /// `address.family()`.
    pub fn family(&self, address: Val<'a>) -> Val<'a> {
        match self.classify("family", address, |address| address.is_ipv4()) {
            Val::Bool(is_v4) => Val::Int(if is_v4 { 4 } else { 6 }),
            error => error,
        }
    }

    /// `address.isUnspecified()`.
    pub fn is_unspecified(&self, address: Val<'a>) -> Val<'a> {
        self.classify("isUnspecified", address, |address| address.is_unspecified())
    }

    /// `address.isLoopback()`.
    pub fn is_loopback(&self, address: Val<'a>) -> Val<'a> {
        self.classify("isLoopback", address, |address| address.is_loopback())
    }

    /// `address.isLinkLocalMulticast()`.
    pub fn is_link_local_multicast(&self, address: Val<'a>) -> Val<'a> {
        self.classify("isLinkLocalMulticast", address, |address| match address {
            IpAddr::V4(address) => matches!(address.octets(), [224, 0, 0, _]),
            IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
        })
    }

    /// `address.isLinkLocalUnicast()`.
    pub fn is_link_local_unicast(&self, address: Val<'a>) -> Val<'a> {
        self.classify("isLinkLocalUnicast", address, is_link_local)
    }

    /// `address.isGlobalUnicast()`, which holds for private addresses too.
    pub fn is_global_unicast(&self, address: Val<'a>) -> Val<'a> {
        self.classify("isGlobalUnicast", address, |address| {
            !(address.is_unspecified()
                || address.is_loopback()
                || address.is_multicast()
                || is_link_local(address)
                || address == Ipv4Addr::BROADCAST)
        })
    }

    fn classify(&self, function: &str, address: Val<'a>, test: fn(IpAddr) -> bool) -> Val<'a> {
        self.at_unit_cost(match address.data() {
            Some(address) => Val::Bool(test(address)),
            None => self.mismatch(function, &[address]),
        })
    }

    /// `cidr(text)`.
    pub fn cidr(&self, text: Val<'a>) -> Val<'a> {
        match self.parsing("cidr", text).map(parse_cidr) {
            Ok(Ok(range)) => self.new_cidr(range),
            Ok(Err(why)) => self.error(format_args!("{CIDR_ERROR}{why}")),
            Err(error) => error,
        }
    }

    fn new_cidr(&self, range: Cidr) -> Val<'a> {
        self.new_object(&CIDR, &format!("{}/{}", range.address, range.length), "", range)
    }

    /// `isCIDR(text)`.
    pub fn is_cidr(&self, text: Val<'a>) -> Val<'a> {
        match self.parsing("isCIDR", text) {
            Ok(text) => Val::Bool(parse_cidr(text).is_ok()),
            Err(error) => error,
        }
    }

    /// `range.containsIP(address)`, for an address or its text.
    pub fn contains_ip(&self, range: Val<'a>, address: Val<'a>) -> Val<'a> {
        let parsed = if let Val::Str(_) = address { self.ip(address) } else { address };
        match (range.data::<Cidr>(), parsed.data()) {
            (Some(range), Some(address)) => {
                self.charge(Self::traversal(2 * range.size()));
                Val::Bool(range.contains(address))
            }
            (Some(_), None) if matches!(address, Val::Str(_)) => Val::NO_OVERLOAD,
            _ => self.mismatch("containsIP", &[range, address]),
        }
    }

    /// `range.containsCIDR(other)`, for a range or its text.
    pub fn contains_cidr(&self, range: Val<'a>, other: Val<'a>) -> Val<'a> {
        let other = if let Val::Str(_) = other { self.cidr(other) } else { other };
        let (Some(range), Some(other)) = (range.data::<Cidr>(), other.data::<Cidr>()) else {
            return self.mismatch("containsCIDR", &[range, other]);
        };
        self.charge(Self::traversal(2 * range.size()) + Self::traversal(range.size()) + 1);
        Val::Bool(range.length <= other.length && range.contains(other.address))
    }

    /// `range.ip()`.
    pub fn cidr_ip(&self, range: Val<'a>) -> Val<'a> {
        self.of_range("ip", range, &|range| self.new_ip(range.address))
    }

    /// `range.masked()`.
    pub fn masked(&self, range: Val<'a>) -> Val<'a> {
        self.of_range("masked", range, &|range| {
            self.new_cidr(Cidr { address: range.masked(), ..range })
        })
    }

    /// `range.prefixLength()`.
    pub fn prefix_length(&self, range: Val<'a>) -> Val<'a> {
        self.of_range("prefixLength", range, &|range| Val::Int(range.length.into()))
    }

    fn of_range(&self, function: &str, range: Val<'a>, get: &dyn Fn(Cidr) -> Val<'a>) -> Val<'a> {
        self.at_unit_cost(range.data().map_or_else(|| self.mismatch(function, &[range]), get))
    }
}

const CIDR_ERROR: &str = "network address parse error during conversion from string: ";

fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

fn parse_ip(text: &str) -> Result<IpAddr, String> {
    match parse_address(text) {
        Ok((_, true)) => Err(format!("IP address {} with zone value is not allowed", quote(text))),
        Ok((address, false)) => unmapped(address, text),
        Err(why) => Err(format!(
            "IP Address {} parse error during conversion from string: {why}",
            quote(text)
        )),
    }
}

fn unmapped(address: IpAddr, text: &str) -> Result<IpAddr, String> {
    if address.to_canonical() != address {
        return Err(format!("IPv4-mapped IPv6 address {} is not allowed", quote(text)));
    }
    Ok(address)
}

fn parse_cidr(text: &str) -> Result<Cidr, String> {
    let fail = |why: &str| format!("{CIDR_ERROR}netip.ParsePrefix({}): {why}", quote(text));
    let (address, bits) = text.rsplit_once('/').ok_or_else(|| fail("no '/'"))?;
    let (address, has_zone) = parse_address(address).map_err(|why| fail(&why))?;
    if has_zone {
        return Err(fail("IPv6 zones cannot be present in a prefix"));
    }
    let length = match bits.parse::<u64>() {
        Ok(length) if length.to_string() == bits => length,
        _ => return Err(fail(&format!("bad bits after slash: {}", quote(bits)))),
    };
    if length > if address.is_ipv4() { 32 } else { 128 } {
        return Err(fail("prefix length out of range"));
    }
    Ok(Cidr { address: unmapped(address, text)?, length: length as u32 })
}
