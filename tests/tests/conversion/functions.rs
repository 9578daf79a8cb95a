//! The functions that the fixture's rules name.

use std::convert::Infallible;

type Endpoint = (Option<String>, Option<i64>);

pub fn weight_from_kg(kg: i64) -> Result<String, &'static str> {
    if kg < 0 { Err("a weight cannot be negative") } else { Ok(format!("{kg}kg")) }
}

pub fn kg_from_weight(weight: String) -> Result<Option<i64>, Infallible> {
    let number = |unit| weight.strip_suffix(unit)?.parse::<i64>().ok();
    Ok(number("kg").or(number("t").map(|tonnes| tonnes * 1000)))
}

pub fn split_address(address: String) -> Result<Endpoint, Infallible> {
    let split = address.split_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
    Ok(match split {
        Some((host, port)) => (Some(host.to_owned()), Some(port)),
        None => (Some(address), None),
    })
}

pub fn join_address((host, port): Endpoint) -> Result<Option<String>, Infallible> {
    Ok(host.map(|host| port.map_or(host.clone(), |port| format!("{host}:{port}"))))
}

pub fn water_from_litres(litres: u8) -> Result<String, Infallible> {
    Ok(format!("{litres}l"))
}

pub fn litres_from_water(water: String) -> Result<Option<u8>, Infallible> {
    Ok(water.strip_suffix('l').and_then(|litres| litres.parse().ok()))
}
