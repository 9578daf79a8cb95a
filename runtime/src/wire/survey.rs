//! Lists the misfits that a value still has.

use std::collections::BTreeSet;
use std::fmt::Display;

use crdsmith_engine::Segment;

use super::write::{Sink, json_of};
use super::{Struct, View, Wire, Writer};
use crate::Value;
use crate::misfit::{Misfit, RawMisfit};

/// Each place where what was read did not fit, and the program has not changed it since.
pub fn misfits(value: &dyn Wire) -> Vec<Misfit> {
    raw_misfits(value.view()).into_iter().map(Misfit::from).collect()
}

/// Reads JSON whether it fits or not, unless it is not of the type at all.
pub fn with_misfits<T: Wire>(json: &Value) -> Option<(T, Vec<Misfit>)> {
    let value: T = super::from_json(json).ok()?;
    let misfits = misfits(&value);
    Some((value, misfits))
}

/// As [`misfits`], by paths from `value`.
pub(crate) fn raw_misfits(value: View<'_>) -> Vec<RawMisfit> {
    let mut survey = MisfitCollector { owner: None, raw_misfits: Vec::new() };
    match value {
        View::List(list) => {
            for index in 0..list.count() {
                let inner = raw_misfits(list.item(index)).into_iter();
                survey
                    .raw_misfits
                    .extend(inner.map(|misfit| misfit.within([Segment::Index(index)])));
            }
        }
        View::Map(map) => map.write(&mut Writer::new(&mut survey)),
        View::Struct(fields) => {
            survey.owner = Some(fields).filter(|fields| !fields.unknown_fields().is_unused());
            fields.write(&mut Writer::with_absent(&mut survey));
        }
        _ => {}
    }
    survey.raw_misfits
}

/// Is offered each entry of a struct or map as if it were being written.
struct MisfitCollector<'a> {
    /// The struct, if it may have kept something.
    owner: Option<&'a dyn Struct>,
    raw_misfits: Vec<RawMisfit>,
}

impl Sink for MisfitCollector<'_> {
    fn entry(&mut self, key: &str, value: &View<'_>) {
        let mut found = raw_misfits(*value);
        if let Some(kept) = self.owner.and_then(|owner| owner.unknown_fields().kept().get(key)) {
            let json = json_of(value);
            let current = kept.iter().filter(|kept| kept.is_current(json.as_ref()));
            let places = current
                .map(|kept| (Vec::from_iter(kept.keys.iter().cloned().map(Segment::Key)), kept));
            let places = Vec::from_iter(places);
            // What is kept is written in place of all that lies below it, and speaks for that too.
            let covered = BTreeSet::from_iter(places.iter().map(|(path, _)| path.as_slice()));
            found.retain(|misfit| {
                !(0..=misfit.path.len()).any(|end| covered.contains(&misfit.path[..end]))
            });
            for (path, kept) in &places {
                found.extend(
                    kept.raw_misfits.iter().map(|misfit| misfit.clone().within(path.clone())),
                );
            }
        }
        self.raw_misfits
            .extend(found.into_iter().map(|misfit| misfit.within([Segment::Key(key.to_owned())])));
    }

    fn fail(&mut self, _: &dyn Display) {}
}
