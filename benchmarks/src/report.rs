//! Prints the table, a line at a time, so that an interrupted run keeps what it measured.

use crate::{Side, kopium, process};
use anyhow::Result;
use std::collections::BTreeMap;
use std::process::Command;

/// A cost on each side that was measured. Less is better.
pub type Costs = BTreeMap<Side, f64>;

/// The costs of one measure for each project, by where it came from and its name.
pub type ByProject = Vec<(Origin, String, Costs)>;

/// How a project was chosen. Each sort has its own median, since code is tuned to projects by name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The command line named it or its folder.
    Named,
    /// It is in the sample of the catalogue.
    Sampled,
}

/// The ratios that a measure is held to over several projects.
#[derive(Clone, Copy)]
pub struct Goal {
    /// The least for the median project.
    pub median: Option<f64>,
    /// The least for every project.
    pub each: Option<f64>,
}

impl Goal {
    /// The figures are for information.
    pub const NONE: Self = Self { median: None, each: None };

    /// A goal for the median and for the worst.
    pub const fn of(median: f64, each: f64) -> Self {
        Self { median: Some(median), each: Some(each) }
    }

    /// A goal for the median alone.
    pub const fn median(median: f64) -> Self {
        Self { median: Some(median), each: None }
    }
}

/// What a figure counts.
#[derive(Clone, Copy)]
pub enum Unit {
    /// A duration.
    Seconds,
    /// An amount of memory.
    Bytes,
    /// A multiple.
    Times,
}

impl Unit {
    fn show(self, figure: f64) -> String {
        match self {
            Self::Seconds if figure < 1e-6 => format!("{:.0} ns", figure * 1e9),
            Self::Seconds if figure < 1e-3 => format!("{:.1} µs", figure * 1e6),
            Self::Seconds if figure < 1.0 => format!("{:.1} ms", figure * 1e3),
            Self::Seconds => format!("{figure:.2} s"),
            Self::Bytes if figure < 1e6 => format!("{:.0} kB", figure / 1e3),
            Self::Bytes if figure < 1e8 => format!("{:.1} MB", figure / 1e6),
            Self::Bytes => format!("{:.0} MB", figure / 1e6),
            Self::Times => format!("{figure:.2}x"),
        }
    }
}

/// What crdsmith's figure is held to.
#[derive(Clone, Copy)]
pub enum Target {
    /// Nothing: the figure is for information.
    None,
    /// The baseline's cost is at least this multiple of crdsmith's.
    Ratio(f64),
    /// crdsmith's figure is at most this.
    Limit(f64),
}

/// The table, and the notes that follow it.
pub struct Report {
    notes: Vec<String>,
}

impl Report {
    /// Prints the machine's size and the table's head.
    pub fn start() -> Result<Self> {
        let rustc = process::run(Command::new("rustc").arg("--version"))?.stdout;
        println!("{}; {}; kopium {}.\n", machine()?, rustc.trim(), kopium::VERSION);
        println!("| Measure | crdsmith | Baseline | Baseline / crdsmith | Target | Met |");
        println!("|---|--:|--:|--:|---|---|");
        Ok(Self { notes: Vec::new() })
    }

    /// Prints a line that compares the sides.
    pub fn compare(&self, measure: &str, unit: Unit, costs: &Costs, target: Target) {
        println!("{}", line(measure, unit, costs, target));
    }

    /// Prints a line for each project, and after those of each origin the spread of their ratios.
    pub fn spread(&self, measure: &str, unit: Unit, projects: &ByProject, goal: Goal) {
        for (origin, adjective) in [(Origin::Named, "named"), (Origin::Sampled, "sampled")] {
            let mut ratios = Vec::new();
            for (_, name, costs) in projects.iter().filter(|(its, ..)| *its == origin) {
                self.compare(&format!("{measure}: {name}"), unit, costs, Target::None);
                ratios.extend(ratio(costs));
            }
            ratios.sort_by(f64::total_cmp);
            let (Some(&worst), Some(&best)) = (ratios.first(), ratios.last()) else { continue };
            for (what, ratio, least) in [
                ("median", median(&ratios), goal.median),
                ("worst", worst, goal.each),
                ("best", best, None),
            ] {
                let measure = format!("**{measure}: {what} of {} {adjective}**", ratios.len());
                let target = least.map_or(Target::None, Target::Ratio);
                println!("{}", cells(&measure, unit, [None, None], Some(ratio), target));
            }
        }
    }

    /// Prints a line for a figure that has no baseline.
    pub fn figure(&self, measure: &str, unit: Unit, figure: f64, target: Target) {
        self.compare(measure, unit, &Costs::from([(Side::Crdsmith, figure)]), target);
    }

    /// Adds a sentence below the table, unless it is there already.
    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Prints the notes.
    pub fn finish(self) {
        println!();
        for note in self.notes {
            println!("- {note}");
        }
    }
}

fn ratio(costs: &Costs) -> Option<f64> {
    Some(costs.get(&Side::Baseline)? / costs.get(&Side::Crdsmith)?)
}

fn median(sorted: &[f64]) -> f64 {
    f64::midpoint(sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2])
}

fn line(measure: &str, unit: Unit, costs: &Costs, target: Target) -> String {
    let sides = [Side::Crdsmith, Side::Baseline].map(|side| costs.get(&side).copied());
    cells(measure, unit, sides, ratio(costs), target)
}

fn cells(
    measure: &str,
    unit: Unit,
    [ours, theirs]: [Option<f64>; 2],
    ratio: Option<f64>,
    target: Target,
) -> String {
    let (target, met) = match target {
        Target::None => (None, None),
        Target::Ratio(least) => {
            let shown = (least * 100.0).round() / 100.0;
            (Some(format!("≥ {shown}x")), ratio.map(|ratio| ratio >= least))
        }
        Target::Limit(most) => {
            (Some(format!("≤ {}", unit.show(most))), ours.map(|ours| ours <= most))
        }
    };
    let cells = [
        ours.map(|figure| unit.show(figure)),
        theirs.map(|figure| unit.show(figure)),
        ratio.map(|ratio| Unit::Times.show(ratio)),
        target,
        met.map(|met| if met { "yes" } else { "**no**" }.to_owned()),
    ];
    format!("| {measure} | {} |", cells.map(Option::unwrap_or_default).join(" | "))
}

fn machine() -> Result<String> {
    let field = |file, name| {
        let text = std::fs::read_to_string(file).ok()?;
        let (_, value) = text.lines().find(|line| line.starts_with(name))?.split_once(':')?;
        Some(value.trim().to_owned())
    };
    let cores = std::thread::available_parallelism()?;
    let model =
        field("/proc/cpuinfo", "model name").unwrap_or_else(|| std::env::consts::ARCH.to_owned());
    let memory = field("/proc/meminfo", "MemTotal")
        .and_then(|total| total.strip_suffix(" kB")?.parse::<f64>().ok())
        .map(|kibibytes| format!(", {:.0} GiB of memory", kibibytes / 1024.0 / 1024.0));
    Ok(format!("{cores} cores ({model}){}", memory.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_is_the_baseline_over_crdsmith() {
        let costs = Costs::from([(Side::Crdsmith, 2.0), (Side::Baseline, 8.0)]);
        let against = |least| line("Build", Unit::Seconds, &costs, Target::Ratio(least));
        assert_eq!(against(3.0), "| Build | 2.00 s | 8.00 s | 4.00x | ≥ 3x | yes |");
        assert_eq!(against(5.0), "| Build | 2.00 s | 8.00 s | 4.00x | ≥ 5x | **no** |");
    }

    #[test]
    fn the_median_of_an_even_count_lies_between_the_middle_two() {
        assert_eq!([median(&[1.0, 2.0, 9.0]), median(&[1.0, 2.0, 4.0, 9.0])], [2.0, 3.0]);
    }

    #[test]
    fn one_side_can_miss_a_limit_but_has_no_ratio() {
        let costs = Costs::from([(Side::Crdsmith, 2e9)]);
        let against = |target| line("Memory", Unit::Bytes, &costs, target);
        assert_eq!(against(Target::Limit(1e9)), "| Memory | 2000 MB |  |  | ≤ 1000 MB | **no** |");
        assert_eq!(against(Target::Ratio(3.0)), "| Memory | 2000 MB |  |  | ≥ 3x |  |");
    }
}
