//! `crdsmith migrate`. The work is the runtime's, on data that is compiled here from the config.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::process::{self, ExitCode};
use std::{num::NonZeroU32, path::PathBuf};

use clap::Args;
use crdsmith_compiler::diagnostic::{one_line, printable};
use crdsmith_compiler::schema::{self, Crd};
use crdsmith_compiler::{arena::Arena, compiled, select};
use crdsmith_engine::path;
use crdsmith_runtime::migrate::{Error, Event, Migration, Obstacle, Refusal, Stage};
use indicatif::ProgressBar;

use super::kubeconfig::{self, Connection};
use super::{Terminal, cluster, inputs, summary::count, workspace};
use crate::{Diagnostic, Diagnostics, Input, Place, Settings};

const EXAMPLES: &str = "\
Examples:
  crdsmith migrate --crd kilns.example.com --dry-run   See what would happen
  crdsmith migrate --crd kilns.example.com             Store each object in the storage version
  crdsmith migrate --crd kilns.example.com --drop v1   Also make v1 safe to remove";

const EXIT_CODES: &str = "\
Exit codes:
  0  every object was migrated
  1  some were refused, or you did not confirm
  2  the arguments or settings have an error, or the run could not finish";

/// The most objects that one message names.
const MOST_NAMED: usize = 10;

#[derive(Args)]
#[command(before_help = EXAMPLES, after_help = EXIT_CODES)]
pub(super) struct Migrate {
    /// The CRD whose objects to migrate, as `plural.group`
    #[arg(long, value_name = "NAME", value_parser = cluster::dns_name)]
    crd: String,
    /// Make this version safe to remove from the CRD; may be repeated
    #[arg(long, value_name = "VERSION")]
    drop: Vec<String>,
    /// Agree to lose the values at this path, and who owns them; may be repeated
    #[arg(long, value_name = "PATH", value_parser = field_path)]
    discard: Vec<String>,
    /// Have the server judge each write, and store none
    #[arg(long)]
    dry_run: bool,
    /// Do not ask for confirmation; without a terminal, a run that discards values needs this
    #[arg(short, long)]
    yes: bool,
    /// The most objects to check or write in a second
    #[arg(long, value_name = "N", default_value_t = Migration::DEFAULT_RATE)]
    rate: NonZeroU32,
    /// A crdsmith.toml with the conversion rules [default: the one in this workspace, if any]
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Files or folders of the CRDs that those rules are for [default: from the config]
    #[arg(long, value_name = "INPUT", num_args = 1..)]
    crds: Vec<PathBuf>,
    /// The kubeconfig [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context in the kubeconfig [default: its current context]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

fn field_path(text: &str) -> Result<String, &'static str> {
    let is_path = path::parse(text).is_some();
    is_path.then(|| text.to_owned()).ok_or("write a path such as `spec.ports[*].name`")
}

impl Migrate {
    pub fn run(self, terminal: &Terminal) -> ExitCode {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Place::default().error(error.to_string()).into());
        match runtime.and_then(|runtime| runtime.block_on(self.prepare(terminal))) {
            Ok(is_complete) => ExitCode::from(u8::from(!is_complete)),
            Err(problems) => {
                terminal.report(&problems);
                ExitCode::from(2)
            }
        }
    }

    /// Compiles the kind, from the config if that has it and otherwise from the cluster.
    async fn prepare(&self, terminal: &Terminal) -> Result<bool, Diagnostics> {
        let configured = self.configured()?;
        let connection = kubeconfig::connect(self.kubeconfig.as_deref(), self.context.as_deref())?;
        let live = cluster::fetch_one(&connection, &self.crd).await?;
        let has_rules = configured.is_some();
        let (mut settings, crds) = match configured {
            Some(configured) => configured,
            None => (Settings::default(), read(&live, &Settings::default())?),
        };
        let own = crds.iter().filter(|crd| crd.name() == self.crd);
        settings.include =
            own.map(|crd| format!("{}/{}", crd.group, crd.kind).as_str().into()).collect();
        settings.exclude.clear();
        let (arena, mut problems) = (Arena::default(), Diagnostics::default());
        let kinds = compiled::kinds(&crds, &settings, &arena, &mut problems);
        stop_on_error(problems)?;
        let kind = kinds.iter().find(|kind| kind.crd.name() == self.crd);
        let kind = kind.ok_or_else(|| self.not_among_the_inputs())?;

        let (client, name) = (connection.client.clone(), self.crd.clone());
        let migration = match kind.conversion().filter(|_| has_rules) {
            Some(conversion) => Migration::with_rules(client, name, &conversion),
            None => Migration::without_rules(client, name, &kind.tables),
        };
        terminal
            .status("Migrating", one_line(&format!("{} in {}", self.crd, connection.cluster())));
        self.migrate(migration, terminal)
            .await
            .map_err(|error| self.explain(error, &connection).into())
    }

    /// The settings and their CRDs, unless there is no config, or it was not named and is for other kinds.
    fn configured(&self) -> Result<Option<(Settings, Vec<Crd>)>, Diagnostics> {
        let config = self.config.clone().or_else(workspace::nearest_config);
        let mut settings =
            config.as_deref().map_or(Ok(Settings::default()), Settings::from_file)?;
        if !self.crds.is_empty() {
            settings.replace_inputs(inputs::named(&self.crds)?);
        }
        let settings = inputs::with_sources(settings)?;
        let is_named = self.config.is_some() || !self.crds.is_empty();
        let crds = if settings.inputs.is_empty() {
            Vec::new()
        } else {
            read(&settings.inputs, &settings)?
        };
        let is_chosen =
            |crd: &Crd| crd.versions.iter().any(|it| select::is_chosen(&settings, crd, it));
        match crds.iter().any(|crd| crd.name() == self.crd && is_chosen(crd)) {
            true => Ok(Some((settings, crds))),
            false if is_named => Err(self
                .not_among_the_inputs()
                .suggest(&self.crd, crds.iter().map(Crd::name))
                .into()),
            false => Ok(None),
        }
    }

    fn not_among_the_inputs(&self) -> Diagnostic {
        let error = Place::default().error(format!("the inputs have no CRD `{}`", self.crd));
        error.help("name its file with `--crds`")
    }

    /// Returns whether every object was migrated.
    async fn migrate(&self, migration: Migration<'_>, terminal: &Terminal) -> Result<bool, Error> {
        let bar = terminal.counter();
        let migration = self.drop.iter().fold(migration, Migration::drop_version);
        let migration = self.discard.iter().fold(migration, Migration::discard);
        let migration = migration.rate(self.rate).dry_run(self.dry_run);
        let plan = migration.on_event(|event| self.show(event, &bar, terminal)).plan().await?;
        if plan.has_work() {
            bar.suspend(|| terminal.print(printable(&plan.to_string())));
        }
        let can_ask = io::stdin().is_terminal();
        if plan.has_work() && !self.dry_run && !self.yes && (can_ask || plan.discards()) {
            let is_confirmed = bar.suspend(|| {
                terminal.report(&refusals(plan.refused()));
                if !can_ask {
                    terminal.report(&unconfirmed().into());
                }
                can_ask && terminal.confirm("Go ahead?")
            });
            if !is_confirmed {
                bar.finish_and_clear();
                terminal.status("Stopped", "before any change");
                return Ok(false);
            }
        }
        let report = plan.run().await?;
        bar.finish_and_clear();
        terminal.report(&refusals(report.refused()));
        terminal.print(printable(&report.to_string()));
        Ok(report.refused().is_empty())
    }

    fn show(&self, event: Event<'_>, bar: &ProgressBar, terminal: &Terminal) {
        match event {
            Event::Waiting(time) => bar.suspend(|| {
                let seconds = time.as_secs();
                terminal.status(
                    "Waiting",
                    format!("{seconds} s for the API servers to follow the CRD"),
                );
            }),
            Event::Progress { stage, done, total } => {
                bar.set_message(match stage {
                    Stage::Writing if !self.dry_run => "Writing",
                    Stage::Planning => "Planning",
                    Stage::Searching => "Searching",
                    _ => "Checking",
                });
                if done <= bar.position() {
                    bar.reset();
                }
                bar.set_length(total);
                bar.set_position(done);
            }
            Event::Discarded { object, path, value } => {
                let verb = if self.dry_run { "Would discard" } else { "Discarding" };
                let line = format!("{verb} {object} {path}: {value}");
                // That line is the last copy of the value, so the write must not go ahead without it.
                // A migration may be cut short at any point.
                if let Err(error) = bar.suspend(|| writeln!(io::stdout(), "{}", one_line(&line))) {
                    bar.finish_and_clear();
                    let message =
                        format!("stopped, since values to discard cannot be printed: {error}");
                    terminal.report(&Place::default().error(message).into());
                    process::exit(2);
                }
            }
            _ => {}
        }
    }

    fn explain(&self, error: Error, connection: &Connection) -> Diagnostic {
        match error {
            Error::Request(error) => {
                let rights =
                    format!("get, list and patch {} and its CRD, with their `/status`", self.crd);
                connection.explain(&error, "migrate in", &rights)
            }
            Error::Webhook(_) => Place::default().error(error.to_string()).help(
                "get that webhook to answer, and run this again; what has been migrated stays so",
            ),
            Error::OwnersLost { .. } => Place::default().error(error.to_string()).help(
                "check the conversion webhook and the object's size, and then put those entries \
                 back with `kubectl patch --type=merge`",
            ),
            error => Place::default().error(error.to_string()),
        }
    }
}

fn read(inputs: &[Input], settings: &Settings) -> Result<Vec<Crd>, Diagnostics> {
    let mut problems = Diagnostics::default();
    let crds = schema::check(select::load(inputs, settings, &mut problems).crds, &mut problems);
    stop_on_error(problems).map(|()| crds)
}

/// Warnings about a CRD are for `generate` and `lint` to give.
fn stop_on_error(problems: Diagnostics) -> Result<(), Diagnostics> {
    problems.into_errors_and_warnings().0.stop_on_error()
}

fn unconfirmed() -> Diagnostic {
    let error = "this run would lose what the plan names, and there is no terminal to ask at";
    Place::default().error(error).help("see the values with `--dry-run`, and agree with `--yes`")
}

/// One error for each obstacle, which names the objects that meet it.
fn refusals(refused: &[Refusal]) -> Diagnostics {
    let mut objects = BTreeMap::<_, Vec<_>>::new();
    refused.iter().for_each(|it| objects.entry(&it.obstacle).or_default().push(it.object.as_str()));
    let mut errors = Diagnostics::default();
    for (obstacle, mut names) in objects {
        names.sort_unstable();
        // Each such object has to be mended by hand, and no other command finds them.
        let most = if matches!(obstacle, Obstacle::Unconvertible { .. }) {
            names.len()
        } else {
            MOST_NAMED
        };
        let rest = names.len().saturating_sub(most);
        let rest =
            if rest > 0 { format!(" and {}", count(rest, "more object")) } else { String::new() };
        let named = names[..names.len().min(most)].join(", ");
        let error = Place::default().error(format!("cannot migrate {named}{rest}: {obstacle}"));
        let flags = |fields: &[String]| {
            Vec::from_iter(fields.iter().map(|field| format!("--discard '{field}'"))).join(" ")
        };
        errors.push(error.help(match obstacle {
            Obstacle::Loss { fields } => format!(
                "convert with a webhook that keeps the values, or give them up with `{}`",
                flags(fields)
            ),
            Obstacle::Unconvertible { version, is_served, fields } => {
                let first = if *is_served { String::new() } else { format!("serve {version} again and ") };
                format!("{first}mend the value through {version}, or give it up with `{}`", flags(fields))
            }
            Obstacle::Unmigrated { crd, .. } => {
                format!("run `crdsmith migrate --crd {crd}` first, and then run this again")
            }
            Obstacle::Owner { fields, .. } => format!(
                "name a `--config` that has both versions and the rules between them, or give up \
                 the ownership with `{}`\nif a Rust function changes a list's keys, only \
                 `runtime::migrate` in a program of your own can trace its items",
                flags(fields)
            ),
            Obstacle::TooLarge => "make the object smaller, and run this again".to_owned(),
            Obstacle::Reference => {
                "move the controller that writes it to the storage version, and run this again".to_owned()
            }
            _ => "remove that cause or delete the object, and run this again".to_owned(),
        }));
    }
    errors
}
