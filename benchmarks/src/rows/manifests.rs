//! The row that times `crdsmith validate`.

use super::ROUNDS;
use crate::process::{self, Usage};
use crate::project::Project;
use crate::report::{Report, Target, Unit};
use crate::{Options, files, generator};
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

const OBJECTS: usize = 100_000;

/// Gateway API's valid examples as YAML, repeated: in many files, in one stream, and one alone.
pub fn validate(options: &Options, report: &Report) -> Result<()> {
    let project = Project::open(options.routes.as_ref().context("no routes were given")?)?;
    let examples = project.accepted()?.into_iter().map(|case| case.object);
    let examples: Vec<_> =
        examples.map(|it| serde_saphyr::to_string(&it)).collect::<Result<_, _>>()?;
    let route = examples.iter().find(|text| text.contains("kind: HTTPRoute\nmetadata"));

    let folder = options.work.join("manifests");
    files::remove(&folder)?;
    files::write(&folder.join("one.yaml"), route.context("the examples have no HTTPRoute")?)?;
    let mut stream = BufWriter::new(File::create(folder.join("stream.yaml"))?);
    for (index, text) in examples.iter().cycle().take(OBJECTS).enumerate() {
        files::write(&folder.join(format!("files/{}/{index}.yaml", index / 100)), text)?;
        write!(stream, "---\n{text}")?;
    }
    stream.flush()?;

    for (input, how) in [("files", "a file for each"), ("stream.yaml", "one stream")] {
        let usage = best(options, &project, &folder.join(input), OBJECTS)?;
        let measure = |what| format!("`validate`, {what}: {OBJECTS} objects, {how}");
        report.figure(&measure("CPU"), Unit::Seconds, usage.cpu, Target::Limit(5.0));
        report.figure(&measure("wall time"), Unit::Seconds, usage.wall, Target::None);
        report.figure(&measure("peak memory"), Unit::Bytes, usage.memory, Target::Limit(5e8));
    }
    let usage = best(options, &project, &folder.join("one.yaml"), 1)?;
    let measure = "`validate`, wall time: one HTTPRoute";
    report.figure(measure, Unit::Seconds, usage.wall, Target::Limit(0.05));
    files::remove(&folder)
}

/// The usage of the quickest round, each of which must find `count` objects valid.
fn best(options: &Options, project: &Project, input: &Path, count: usize) -> Result<Usage> {
    let round = |_| {
        let mut command = generator::program(options)?;
        let run =
            process::run(command.arg("validate").arg(input).arg("--crds").arg(project.crds()))?;
        ensure!(run.stderr.contains(&format!(": {count} valid")), "{}", run.stderr);
        Ok(run.usage)
    };
    let rounds: Vec<_> = (0..ROUNDS).map(round).collect::<Result<_>>()?;
    rounds.into_iter().min_by(|a, b| a.wall.total_cmp(&b.wall)).context("there was no round")
}
