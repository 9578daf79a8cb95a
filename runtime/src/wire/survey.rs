//! Lists the misfits that a value still has.

use std::collections::BTreeSet;
use std::fmt::Display;

use crdsmith_engine::Segment;

use super::write::{Sink, json_of};
use super::{Struct, View, Wire, Writer};
use crate::Value;
use crate::misfit::{Flaw, Misfit};

/// Each place where what was read did not fit, and the program has not changed it since.
pub fn misfits(value: &dyn Wire) -> Vec<Misfit> {
    flaws(value.view()).into_iter().map(Misfit::from).collect()
}

/// Reads JSON whether it fits or not, unless it is not of the type at all.
pub fn with_misfits<T: Wire>(json: &Value) -> Option<(T, Vec<Misfit>)> {
    let value: T = super::from_json(json).ok()?;
    let misfits = misfits(&value);
    Some((value, misfits))
}

/// As [`misfits`], by paths from `value`.
pub(crate) fn flaws(value: View<'_>) -> Vec<Flaw> {
    let mut survey = Survey { owner: None, flaws: Vec::new() };
    match value {
        View::List(list) => {
            for index in 0..list.count() {
                let inner = flaws(list.item(index)).into_iter();
                survey.flaws.extend(inner.map(|flaw| flaw.within([Segment::Index(index)])));
            }
        }
        View::Map(map) => map.write(&mut Writer::new(&mut survey)),
        View::Struct(fields) => {
            survey.owner = Some(fields).filter(|fields| !fields.unknown_fields().is_unused());
            fields.write(&mut Writer::with_absent(&mut survey));
        }
        _ => {}
    }
    survey.flaws
}

/// Is offered each entry of a struct or map as if it were being written.
struct Survey<'a> {
    /// The struct, if it may have kept something.
    owner: Option<&'a dyn Struct>,
    flaws: Vec<Flaw>,
}

impl Sink for Survey<'_> {
    fn entry(&mut self, key: &str, value: &View<'_>) {
        let mut found = flaws(*value);
        if let Some(kept) = self.owner.and_then(|owner| owner.unknown_fields().kept().get(key)) {
            let json = json_of(value);
            let current = kept.iter().filter(|kept| kept.is_current(json.as_ref()));
            let places = current
                .map(|kept| (Vec::from_iter(kept.keys.iter().cloned().map(Segment::Key)), kept));
            let places = Vec::from_iter(places);
            // What is kept is written in place of all that lies below it, and speaks for that too.
            let covered = BTreeSet::from_iter(places.iter().map(|(path, _)| path.as_slice()));
            found.retain(|flaw| {
                !(0..=flaw.path.len()).any(|end| covered.contains(&flaw.path[..end]))
            });
            for (path, kept) in &places {
                found.extend(kept.flaws.iter().map(|flaw| flaw.clone().within(path.clone())));
            }
        }
        self.flaws
            .extend(found.into_iter().map(|flaw| flaw.within([Segment::Key(key.to_owned())])));
    }

    fn fail(&mut self, _: &dyn Display) {}
}
