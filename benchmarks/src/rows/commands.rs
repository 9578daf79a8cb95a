//! The row that times the commands which have no peer, on a small input and on ten times that.

use super::provider;
use crate::cluster::{Cluster, collection_url};
use crate::project::Project;
use crate::report::{Report, Target, Unit};
use crate::{Options, files, generator, process};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

/// Prepares an input of some size in a folder, runs a command on it, and returns the wall time.
type Timed = fn(&Options, &Path, usize) -> Result<f64>;

pub fn measure(options: &Options, report: &Report) -> Result<()> {
    let commands: [(&str, &str, usize, Timed); 5] = [
        ("update", "CRDs", 60, update),
        ("diff --rust", "CRDs", 60, diff_rust),
        ("validate --server-side", "objects", 1000, validate),
        ("convert", "objects", 1000, convert),
        ("migrate", "objects", 100, migrate),
    ];
    let folder = options.work.join("commands");
    for (name, unit, size, time) in commands {
        let mut seconds = [0.0; 2];
        for (seconds, size) in seconds.iter_mut().zip([size, 10 * size]) {
            files::remove(&folder)?;
            *seconds = time(options, &folder, size)?;
            report.figure(
                &format!("`{name}`: {size} {unit}"),
                Unit::Seconds,
                *seconds,
                Target::None,
            );
        }
        let measure = format!("`{name}`: time for ten times the input");
        report.figure(&measure, Unit::Times, seconds[1] / seconds[0], Target::Limit(12.0));
    }
    files::remove(&folder)
}

fn run(options: &Options, folder: &Path, arguments: &[&str]) -> Result<f64> {
    Ok(process::run(generator::program(options)?.current_dir(folder).args(arguments))?.usage.wall)
}

/// Copies some of the provider's CRDs to a folder. Those of a later release each have one more field.
fn copy_crds(options: &Options, folder: &Path, count: usize, is_later: bool) -> Result<()> {
    const FIELD: &str = "              forProvider:\n";
    let added =
        if is_later { "              addedLater:\n                type: string\n" } else { "" };
    provider::crds(options)?.iter().take(count).enumerate().try_for_each(|(index, crd)| {
        let text = files::read(crd)?.replace(&format!("\n{FIELD}"), &format!("\n{added}{FIELD}"));
        files::write(&folder.join(format!("{index}.yaml")), &text)
    })
}

/// From one commit of a local repository to the next: fetching, generating and both comparisons.
fn update(options: &Options, folder: &Path, size: usize) -> Result<f64> {
    let source =
        "[[source]]\nname = 'provider'\ngit = 'upstream'\nbranch = 'main'\npaths = ['crds']";
    let config = format!("out = 'out'\nconversion.undecided = 'carry'\n{source}\n");
    files::write(&folder.join("crdsmith.toml"), &config)?;
    let git = |arguments: &[&str]| {
        let author = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"];
        process::run(
            Command::new("git").current_dir(folder.join("upstream")).args(author).args(arguments),
        )
    };
    let mut seconds = 0.0;
    for is_later in [false, true] {
        copy_crds(options, &folder.join("upstream/crds"), size, is_later)?;
        git(&["init", "--initial-branch=main"])?;
        git(&["add", "."])?;
        git(&["commit", "--no-gpg-sign", "--message=Release"])?;
        seconds = run(options, folder, &["update", "--config", "crdsmith.toml"])?;
    }
    Ok(seconds)
}

fn diff_rust(options: &Options, folder: &Path, size: usize) -> Result<f64> {
    copy_crds(options, &folder.join("old"), size, false)?;
    copy_crds(options, &folder.join("new"), size, true)?;
    run(options, folder, &["diff", "new", "--base", "old", "--rust", "--fail-on", "never"])
}

/// Writes objects of the project with several versions as one YAML stream, and its config. Returns them.
fn write_objects(options: &Options, folder: &Path, count: usize) -> Result<Vec<Value>> {
    let project = Project::open(&options.versions)?;
    let stored = project.stored()?;
    let first = stored.first().context("the project has no object")?;
    let alike = stored.iter().filter(|it| it["apiVersion"] == first["apiVersion"]);
    let objects = Vec::from_iter(alike.cycle().take(count).enumerate().map(|(index, object)| {
        let mut object = object.clone();
        object["metadata"] = json!({"name": format!("object-{index}")});
        object
    }));
    let documents = objects.iter().map(serde_saphyr::to_string).collect::<Result<Vec<_>, _>>()?;
    files::write(&folder.join("objects.yaml"), &documents.join("---\n"))?;
    files::write(&folder.join("crds.yaml"), &files::read(&project.crds())?)?;
    let config = "inputs = ['crds.yaml']\nconversion.undecided = 'carry'\n";
    files::write(&folder.join("crdsmith.toml"), config)?;
    Ok(objects)
}

fn validate(options: &Options, folder: &Path, size: usize) -> Result<f64> {
    write_objects(options, folder, size)?;
    run(options, folder, &["validate", "objects.yaml", "--crds", "crds.yaml", "--server-side"])
}

fn convert(options: &Options, folder: &Path, size: usize) -> Result<f64> {
    let objects = write_objects(options, folder, size)?;
    let kinds = Project::open(&options.versions)?.kinds()?;
    let other = kinds.iter().find(|kind| !kind.describes(&objects[0]));
    let to = &other.context("the project has one version")?.version;
    let flags = ["--config", "crdsmith.toml", "--allow-invalid", "--drop-carried"];
    run(options, folder, &[&["convert", "objects.yaml", "--to", to], &flags[..]].concat())
}

/// To a new storage version with the same schema, and with no limit on the rate.
fn migrate(options: &Options, folder: &Path, size: usize) -> Result<f64> {
    let objects = write_objects(options, folder, size)?;
    let kinds = Project::open(&options.versions)?.kinds()?;
    let kind = kinds.iter().find(|kind| kind.describes(&objects[0])).context("there is no CRD")?;
    let mut crd = kind.crd_alone()?;
    let (cluster, url) = (Cluster::start(std::slice::from_ref(&crd))?, collection_url(kind, &crd));
    objects.iter().try_for_each(|object| cluster.apply(&url, None, "kubectl", object).map(drop))?;

    let (mut old, mut new) =
        (crd["spec"]["versions"][0].clone(), crd["spec"]["versions"][0].clone());
    (old["storage"], new["name"]) = (false.into(), "v9".into());
    crd["spec"]["versions"] = json!([old, new]);
    cluster.apply(
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
        None,
        "kubectl",
        &crd,
    )?;
    files::write(&folder.join("crds.yaml"), &crd.to_string())?;
    let (name, kubeconfig) =
        (crd["metadata"]["name"].as_str().unwrap_or_default(), cluster.kubeconfig());
    let flags = ["--config", "crdsmith.toml", "--rate", "100000", "--yes", "--drop", &kind.version];
    let target = ["migrate", "--crd", name, "--kubeconfig", &kubeconfig.to_string_lossy()];
    run(options, folder, &[&target[..], &flags].concat())
}
