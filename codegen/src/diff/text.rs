//! A report as text.

use std::fmt::{self, Display, Formatter};

use super::{Breaks, Category, Comparison, Report};
use crate::diagnostic::one_line;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for comparison in self.comparisons.iter().filter(|it| !it.differences.is_empty()) {
            writeln!(f, "{comparison}")?;
        }
        if !self.undecided.is_empty() {
            writeln!(f, "Undecided fields, which conversion needs a rule for")?;
            for field in &self.undecided {
                let line =
                    format!("{} {} {}: {}", field.kind, field.version, field.path, field.reason);
                writeln!(f, "  {}", one_line(&line))?;
            }
            writeln!(f, "\n# Check these rules, and add them to crdsmith.toml.{}", self.rules)?;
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
        }
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.kind, self.group)?;
        match (&self.from, &self.to) {
            (Some(from), Some(to)) if from != to => writeln!(f, " {from} -> {to}")?,
            (Some(version), _) => writeln!(f, " {version}")?,
            _ => writeln!(f)?,
        }
        for difference in &self.differences {
            let subject = match difference.path.as_deref() {
                None => String::new(),
                Some("") => "the object: ".to_owned(),
                Some(path) => format!("{path}: "),
            };
            let mark = match difference.breaks {
                Breaks { objects: true, clients: true } => "  [breaks objects and clients]",
                Breaks { objects: true, clients: false } => "  [breaks objects]",
                Breaks { objects: false, clients: true } => "  [breaks clients]",
                Breaks { objects: false, clients: false } => "",
            };
            let text = subject + &difference.message;
            writeln!(f, "  {:<9}  {}{mark}", difference.change, one_line(&text))?;
        }
        Ok(())
    }
}

impl Display for Category {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Retyped => "retyped",
            Self::Required => "required",
            Self::Optional => "optional",
            Self::Tightened => "tightened",
            Self::Loosened => "loosened",
            Self::Default => "default",
            Self::Changed => "changed",
        })
    }
}
