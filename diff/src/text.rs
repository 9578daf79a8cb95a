//! A report as text.

use std::fmt::{self, Display, Formatter};

use crdsmith_compiler::diagnostic::{one_line, printable_json};
use crdsmith_engine::ENVELOPE;

use super::report::{Breaks, Category, Comparison, Converter, Effect, Report, Witness};

/// The most characters of a witness or its message that are shown. The JSON report has them whole.
const LONGEST_WITNESS: usize = 400;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for comparison in self.comparisons.iter().filter(|it| !it.differences.is_empty()) {
            writeln!(f, "{comparison}")?;
        }
        // A gate runs on every merge, and has nothing to say of CRDs that are as they were.
        let has_changed = self.differences().next().is_some();
        if has_changed && !self.undecided.is_empty() {
            writeln!(f, "Undecided fields, which conversion needs a rule for")?;
            for field in &self.undecided {
                let line =
                    format!("{} {} {}: {}", field.kind, field.version, field.path, field.reason);
                writeln!(f, "  {}", one_line(&line))?;
            }
            writeln!(f)?;
        }
        if has_changed && !self.rules.is_empty() {
            writeln!(
                f,
                "## For crdsmith.toml. To accept a guess, take one `#` off each of its lines.\n{}",
                self.rules
            )?;
        }
        let count = |applies: fn(Breaks) -> bool| {
            self.differences().filter(|difference| applies(difference.breaks)).count()
        };
        match count(|_| true) {
            0 if self.comparisons.is_empty() => {
                f.write_str("Nothing to compare: no kind has more than one version.")
            }
            0 => f.write_str("No differences."),
            all => write!(
                f,
                "Differences: {all}. Breaking objects: {}. Breaking clients: {}.",
                count(|breaks| breaks.objects),
                count(|breaks| breaks.clients),
            ),
        }?;
        match self.differences().filter(|it| it.allowed.is_some()).count() {
            0 => Ok(()),
            allowed => write!(f, " Allowed: {allowed}."),
        }
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let versions = match (&self.from, &self.to) {
            (Some(from), Some(to)) if from != to => format!(" {from} -> {to}"),
            (Some(version), _) => format!(" {version}"),
            _ => String::new(),
        };
        let conversion = match self.conversion {
            Some(Converter::None) => ", with no conversion webhook",
            Some(Converter::Rules) => ", by the conversion rules",
            Some(Converter::Webhook) => ", through a conversion webhook",
            None => "",
        };
        let title = format!("{}.{}{versions}{conversion}", self.kind, self.group);
        writeln!(f, "{}", one_line(&title))?;
        for difference in &self.differences {
            let subject = match difference.path.as_deref() {
                None => String::new(),
                Some("") => "the object: ".to_owned(),
                Some(path) if difference.also_at.is_empty() => format!("{path}: "),
                Some(path) => format!("{path} and {} more: ", difference.also_at.len()),
            };
            let mark = match difference.breaks {
                Breaks { objects: true, clients: true } => "  [breaks objects and clients]",
                Breaks { objects: true, clients: false } => "  [breaks objects]",
                Breaks { objects: false, clients: true } => "  [breaks clients]",
                Breaks { objects: false, clients: false } => "",
            };
            let text = subject + &difference.message;
            let allowed =
                difference.allowed.as_ref().map(|why| format!("  [allowed: {}]", one_line(why)));
            writeln!(
                f,
                "  {:<9}  {}{mark}{}",
                difference.change,
                one_line(&text),
                allowed.unwrap_or_default()
            )?;
            if let Some(witness) = &difference.witness {
                write!(f, "{witness}")?;
            }
            for (index, place) in difference.also_at.iter().enumerate() {
                writeln!(
                    f,
                    "{:13}{:<10}  {}",
                    "",
                    if index == 0 { "also at" } else { "" },
                    one_line(place)
                )?;
            }
        }
        Ok(())
    }
}

impl Display for Witness {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut object = self.object.clone();
        // The envelope is the same in every witness, unless that is what it shows.
        if let Some(fields) = object.as_object_mut().filter(|_| !self.is_about_envelope) {
            fields.retain(|key, _| !ENVELOPE.contains(&key.as_str()));
        }
        let effect = match self.effect {
            Effect::Refused => "refused",
            Effect::Altered => "altered",
        };
        let lines = [
            ("was valid".to_owned(), printable_json(&object.to_string())),
            (format!("is {effect}"), one_line(&self.message)),
        ];
        for (label, mut text) in lines {
            if let Some((end, _)) = text.char_indices().nth(LONGEST_WITNESS) {
                text.replace_range(end.., "…");
            }
            writeln!(f, "{:13}{label:<10}  {text}", "")?;
        }
        Ok(())
    }
}

impl Display for Category {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Category {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Converted => "converted",
            Self::Retyped => "retyped",
            Self::Required => "required",
            Self::Optional => "optional",
            Self::Tightened => "tightened",
            Self::Loosened => "loosened",
            Self::Default => "default",
            Self::Changed => "changed",
        }
    }
}
