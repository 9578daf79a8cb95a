//! All that the command prints: results on standard output, and the rest on standard error.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fmt::Display, time::Duration};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstream::AutoStream;
use clap::builder::styling::{AnsiColor, Style};
use clap::{Args, ColorChoice};
use crdsmith_compiler::diagnostic::{one_line, printable};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::{Diagnostic, Diagnostics, Place, Severity};

/// Past this many errors or warnings, the rest are only counted.
const MOST_SHOWN: usize = 200;

#[derive(Args)]
#[command(next_help_heading = "Messages")]
pub(super) struct Terminal {
    /// Print only errors and results
    #[arg(short, long, global = true)]
    quiet: bool,
    /// When to use colour; `auto` honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
    #[arg(skip)]
    has_lost_results: AtomicBool,
}

impl Terminal {
    /// Prints a result, which `--quiet` does not hide.
    pub fn print(&self, text: impl Display) {
        self.check_written(writeln!(AutoStream::new(io::stdout(), self.color()), "{text}"));
    }

    /// Prints `[[allow]]` entries, each once. A blank line comes first, so that they can be appended to any config.
    pub fn print_entries(&self, entries: impl IntoIterator<Item = String>) {
        for entry in std::collections::BTreeSet::from_iter(entries) {
            self.print(format_args!("\n{}", entry.trim_end()));
        }
    }

    /// Reports the first failure to write results.
    pub fn check_written(&self, written: io::Result<()>) {
        // A reader such as `head` may have gone, which is no failure of ours.
        if let Some(error) = written.err().filter(|it| it.kind() != ErrorKind::BrokenPipe)
            && !self.has_lost_results.swap(true, Relaxed)
        {
            let error = Place::default().error(format!("cannot write the results: {error}"));
            self.report(&error.into());
        }
    }

    /// Whether there was such a failure, which fails any command.
    pub fn has_lost_results(&self) -> bool {
        self.has_lost_results.load(Relaxed)
    }

    /// Standard output, for results that come a few at a time.
    pub fn results(&self) -> Results {
        let stream = AutoStream::new(io::stdout(), self.color());
        let is_plain = stream.current_choice() == anstream::ColorChoice::Never;
        let out: Box<dyn Write> = match is_plain {
            true => Box::new(BufWriter::with_capacity(64 << 10, io::stdout())),
            false => Box::new(BufWriter::new(stream)),
        };
        Results { out, renderer: if is_plain { Renderer::plain() } else { Renderer::styled() } }
    }

    /// Says what was done, as in `Generated 3 kinds`.
    pub fn status(&self, verb: &str, text: impl Display) {
        const VERB: Style = AnsiColor::Green.on_default().bold();
        if !self.quiet {
            self.print_aside(format_args!("{VERB}{verb}{VERB:#} {text}"));
        }
    }

    /// Shows each problem against its line of source.
    pub fn report(&self, diagnostics: &Diagnostics) {
        for (severity, noun) in [(Severity::Warning, "warnings"), (Severity::Error, "errors")] {
            if self.quiet && severity == Severity::Warning {
                continue;
            }
            let mut problems = diagnostics.iter().filter(|problem| problem.severity == severity);
            for problem in problems.by_ref().take(MOST_SHOWN) {
                self.print_aside(Renderer::styled().render(&[snippet(problem)]) + "\n");
            }
            if let rest @ 1.. = problems.count() {
                self.print_aside(format_args!("… and {rest} more {noun}"));
            }
        }
    }

    /// A spinner, which shows at a terminal only and until it is dropped.
    pub fn progress(&self, activity: &'static str) -> ProgressBar {
        let bar = if self.quiet { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
        let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}")
            .expect("the template is valid");
        let bar =
            bar.with_style(style).with_message(activity).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        bar
    }

    /// Likewise a bar, for work whose size becomes known.
    pub fn counter(&self) -> ProgressBar {
        let style = ProgressStyle::with_template("{spinner} {msg} {wide_bar} {pos}/{len} {eta}");
        self.progress("Starting").with_style(style.expect("the template is valid"))
    }

    /// Likewise a count of the bytes of a download.
    pub fn received_bytes(&self) -> ProgressBar {
        let style = ProgressStyle::with_template("{spinner} {msg} {binary_bytes} {elapsed}");
        self.progress("Received").with_style(style.expect("the template is valid"))
    }

    /// Asks a question, even under `--quiet`. Only `y` and `yes` agree.
    pub fn confirm(&self, question: &str) -> bool {
        drop(write!(io::stderr(), "{question} [y/N] "));
        let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
    }

    fn print_aside(&self, text: impl Display) {
        drop(writeln!(AutoStream::new(io::stderr(), self.color()), "{text}"));
    }

    fn color(&self) -> anstream::ColorChoice {
        match self.color {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        }
    }
}

/// Buffered standard output.
pub(super) struct Results {
    pub out: Box<dyn Write>,
    renderer: Renderer,
}

impl Results {
    /// Shows a finding against its line of source.
    pub fn show(&mut self, finding: &Diagnostic) -> io::Result<()> {
        writeln!(self.out, "{}\n", self.renderer.render(&[snippet(finding)]))
    }
}

fn snippet(diagnostic: &Diagnostic) -> Group<'_> {
    let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let place = &diagnostic.place;
    let mut group = Group::with_title(level.primary_title(one_line(&diagnostic.message)));
    let file = place.file.as_deref().map(one_line);
    group = match (file, place.line, &place.source_line) {
        (Some(file), Some(line), Some(text)) => {
            // One character stands for each, so that the column holds.
            let text = text.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}");
            let mark = AnnotationKind::Primary.span(word_at(&text, place.column.unwrap_or(1)));
            group.element(Snippet::source(text).path(file).line_start(line).annotation(mark))
        }
        (Some(file), Some(line), None) => {
            group.element(Origin::path(file).line(line).char_column(place.column.unwrap_or(1)))
        }
        (Some(file), None, _) => group.element(Origin::path(file)),
        (None, ..) => group,
    };
    let subject = place.subject().map(|subject| format!("in {}", one_line(&subject)));
    group
        .elements(subject.map(|subject| Level::NOTE.message(subject)))
        .elements(diagnostic.help.as_deref().map(|help| Level::HELP.message(printable(help))))
}

/// The bytes of the word that starts at a column.
fn word_at(line: &str, column: usize) -> std::ops::Range<usize> {
    let start = line.char_indices().nth(column.saturating_sub(1)).map_or(line.len(), |(at, _)| at);
    let word = line[start..].split([' ', '\t', ':', ',', ']', '}']).next().unwrap_or_default();
    start..start + word.len()
}
