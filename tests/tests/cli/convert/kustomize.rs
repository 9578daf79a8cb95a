//! After every `convert` that exits with 0, `kubectl kustomize` builds the converted objects. After any
//! other, it builds what it did before.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crdsmith_tests::command::{assert_says, fail};
use crdsmith_tests::scratch::{Scratch, succeed};
use crdsmith_tests::server::Server;
use crdsmith_tests::{crdsmith, fixture};
use serde::Deserialize;
use serde_json::Value;

use super::run;

const JAR: &str = "apiVersion: example.com/v1, kind: Jar, metadata: {name: j}";
const BASE: &str = "\
apiVersion: example.com/v1
kind: Jar
metadata: {name: j}
spec:
  size: 1
  colour: green
  ownerName: a
  timeout: 10s
  configName: m
  lid: {a: x, b: z}
  ports: [{name: web, port: 80}, {name: tls, port: 443}]
  menu: {tea: 2}
  containers: [{image: main}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {word: hello, time: 3s}}
";

/// An entry of `fixtures/kustomize/shapes.yaml`.
#[derive(Deserialize)]
struct Shape {
    overlay: String,
    #[serde(default)]
    files: BTreeMap<String, String>,
    refused: Option<String>,
}

fn shapes() -> BTreeMap<String, Shape> {
    serde_saphyr::from_str(&fs::read_to_string(fixture("kustomize/shapes.yaml")).unwrap()).unwrap()
}

fn with_base() -> Scratch {
    let scratch = Scratch::default();
    for name in ["crd.yaml", "crdsmith.toml"] {
        scratch.write(name, fs::read(fixture(&format!("kustomize/{name}"))).unwrap());
    }
    scratch.write("app/base/kustomization.yaml", "resources: [jar.yaml]\n");
    scratch.write("app/base/jar.yaml", BASE);
    scratch
}

/// Writes a shape into `app/<folder>`, as an overlay on `app/<below>`.
fn write(scratch: &Scratch, shape: &Shape, folder: &str, below: &str) {
    let mut overlay = shape.overlay.trim_end().to_owned() + "\n";
    if !overlay.contains("resources:") {
        overlay += &format!("resources: [../{below}]\n");
    }
    let files = shape.files.iter().map(|(name, text)| (name.as_str(), text));
    for (name, text) in [("kustomization.yaml", &overlay)].into_iter().chain(files) {
        scratch.write(&format!("app/{folder}/{name}"), text.replace("JAR", JAR));
    }
}

fn project(name: &str) -> Scratch {
    let scratch = with_base();
    write(&scratch, &shapes()[name], "prod", "base");
    scratch
}

fn files(folder: &Path) -> BTreeMap<PathBuf, String> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| match path.is_dir() {
        true => files(&path),
        false => [(path.clone(), fs::read_to_string(path).unwrap())].into(),
    };
    entries.flat_map(read).collect()
}

fn objects(text: &str) -> Vec<Value> {
    let mut objects: Vec<Value> = serde_saphyr::from_multiple(text).unwrap();
    objects.sort_by_key(|it| (it["kind"].to_string(), it["metadata"]["name"].to_string()));
    objects
}

/// Converts some inputs in place, and holds the build of `app/prod` against the one before. Returns
/// the messages as the error if `convert` refused.
#[track_caller]
fn convert(server: &Server, scratch: &Scratch, inputs: &str, title: &str) -> Result<(), String> {
    let build = || {
        let built = succeed(server.kubectl(&["kustomize"]).arg(scratch.path("app/prod")));
        String::from_utf8(built.stdout).unwrap()
    };
    let (old_files, old_build) = (files(&scratch.path("app")), build());
    let (code, _, messages) = run(scratch, &format!("{inputs} --to v2 --in-place"));
    if code != 0 {
        assert_eq!(code, 1, "{title}: {messages}");
        assert_eq!(files(&scratch.path("app")), old_files, "{title}: {messages}");
        return Err(messages);
    }
    let new_files = files(&scratch.path("app"));
    scratch.write("built.yaml", old_build);
    let (code, expected, messages) = run(scratch, "built.yaml --to v2 --allow-invalid");
    assert_eq!(code, 0, "{title}: {messages}");
    assert_eq!(objects(&build()), objects(&expected), "{title}: {new_files:#?}");

    let (code, _, messages) = run(scratch, &format!("{inputs} --to v2 --in-place"));
    assert_eq!((code, files(&scratch.path("app"))), (0, new_files), "{title}, again: {messages}");
    Ok(())
}

#[test]
fn each_shape_is_converted_or_refused_at_its_place() {
    let Some(server) = Server::shared() else { return };
    for (name, shape) in shapes() {
        match (convert(server, &project(&name), "app", &name), shape.refused) {
            (Ok(()), None) => {}
            (Err(messages), Some(place)) => assert_says(&messages, &[&format!("app/{place}:")]),
            (outcome, _) => panic!("{name}: {}", outcome.err().as_deref().unwrap_or("converted")),
        }
    }
}

#[test]
fn overlays_on_overlays_build_the_converted_objects() {
    let Some(server) = Server::shared() else { return };
    let mut shapes = Vec::from_iter(shapes());
    shapes.retain(|(_, it)| it.refused.is_none() && !it.overlay.contains("resources:"));
    let (mut rng, mut converted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..crdsmith_tests::cases(40) {
        let (scratch, mut title) = (with_base(), String::new());
        for (folder, below) in [("low", "base"), ("high", "low"), ("prod", "high")] {
            let (name, shape) = rng.choice(&shapes).unwrap();
            write(&scratch, shape, folder, below);
            title += &format!("{name}; ");
        }
        // One overlay may remove what the next needs.
        let built = server.kubectl(&["kustomize"]).arg(scratch.path("app/prod")).output();
        if built.unwrap().status.success() {
            converted += usize::from(convert(server, &scratch, "app", &title).is_ok());
        }
    }
    assert!(converted >= 20, "{converted}");
}

#[test]
fn a_part_of_a_tree_is_converted_only_if_the_rest_need_not_be() {
    let Some(server) = Server::shared() else { return };
    let named = "app/base/jar.yaml app/prod/p.yaml";
    assert_eq!(convert(server, &project("a patch file"), named, named), Ok(()));
    for (shape, inputs, left_out) in [
        ("a patch file", "app/base", "app/prod/p.yaml"),
        ("a patch file", "app/prod", "app/base/jar.yaml"),
        ("a patch file", "app --exclude-path app/prod/p.yaml", "app/prod/p.yaml"),
        ("a target with the version", named, "app/prod/kustomization.yaml"),
    ] {
        let messages = convert(server, &project(shape), inputs, inputs).unwrap_err();
        assert_says(&messages, &["must be converted with them", left_out]);
    }
}

#[test]
fn an_overlay_is_found_from_the_folder_of_its_base() {
    let scratch = project("a patch file");
    let refusal = || {
        let mut command = crdsmith!(scratch, "convert . --to v2 -i --config ../../crdsmith.toml");
        fail(command.current_dir(scratch.path("app/base")))
    };
    assert_says(&refusal(), &["../prod/p.yaml"]);

    // In a repository it may lie anywhere.
    scratch.write(".git/HEAD", "");
    fs::rename(scratch.path("app/prod"), scratch.path("prod")).unwrap();
    scratch.write("prod/kustomization.yaml", "resources: [../app/base]\npatches: [{path: p.yaml}]");
    assert_says(&refusal(), &["../../prod/p.yaml"]);
}

#[test]
fn an_overlay_is_found_outside_the_repository_of_its_base() {
    for repositories in [&["app", "app/base"][..], &[".", "app", "app/base"], &["app/base"]] {
        let scratch = project("a patch file");
        for folder in repositories {
            scratch.write(&format!("{folder}/.git"), "gitdir: elsewhere");
        }
        let (code, _, messages) = run(&scratch, "app/base --to v2 -i");
        assert_says(&messages, &["must be converted with them", "app/prod/p.yaml"]);
        assert_eq!((code, scratch.read("app/base/jar.yaml")), (1, BASE.to_owned()));
    }
}

#[test]
fn each_old_resource_of_an_input_kustomization_must_be_an_input() {
    let Some(server) = Server::shared() else { return };
    for (listed, inputs, left_out) in [
        ("jar.yaml.tpl", "app", "app/prod/jar.yaml.tpl"),
        ("extra", "app", "app/prod/extra"),
        (".hidden.yaml", "app", "app/prod/.hidden.yaml"),
        ("own.yaml", "app/prod", "app/base/jar.yaml"),
    ] {
        let scratch = with_base();
        let overlay = format!("resources: [../base, {listed}, other]");
        scratch.write("app/prod/kustomization.yaml", overlay);
        scratch.write(
            &format!("app/prod/{listed}"),
            BASE.replace("{name: j}", "{name: k}").replace("{name: m}", "{name: o}"),
        );
        scratch.write("app/prod/other", "{apiVersion: v1, kind: Secret, metadata: {name: s}}");
        let messages = convert(server, &scratch, inputs, listed).unwrap_err();
        assert_says(&messages, &["add it to the inputs", left_out]);
        assert!(!messages.contains("prod/other"), "{messages}");
        assert_eq!(convert(server, &scratch, &format!("{inputs} {left_out}"), listed), Ok(()));
    }
}

#[test]
fn a_step_that_was_refused_can_be_converted_by_hand() {
    let Some(server) = Server::shared() else { return };
    let scratch = project("a JSON patch of an entry that becomes an item");
    let overlay = scratch.read("app/prod/kustomization.yaml");
    scratch.write("app/prod/kustomization.yaml", overlay.replace("Jar", "Jar, version: v2"));
    scratch.write("app/prod/ops.yaml", "- {op: add, path: /spec/menu/-, value: {name: jam}}");
    assert_eq!(run(&scratch, "app --to v2 -i").0, 0);
    let built = succeed(server.kubectl(&["kustomize"]).arg(scratch.path("app/prod")));
    assert_eq!(
        objects(&String::from_utf8_lossy(&built.stdout))[1]["spec"]["menu"][1]["name"],
        "jam"
    );
}

#[test]
fn what_cannot_be_read_is_not_guessed_at() {
    let patch =
        "patches: [{target: {kind: Jar}, patch: '- {op: add, path: /spec/size, value: 5}'}]";
    let plugin = "transformers: ['{apiVersion: example.com/v1, kind: Tweak, metadata: {name: a}}']";
    for (overlay, phrase) in [
        (format!("{patch}\nresources: [../base, generated.yaml]"), "may apply to objects from"),
        (
            format!("{plugin}\nresources: [../base]"),
            "this plugin may depend on the fields of Jar v1",
        ),
        ("resources:\n\t- ../base".to_owned(), "app/prod/kustomization.yaml:2:"),
        ("patches: [{path: ../base/jar.yaml}]".to_owned(), "both as a resource and as a patch"),
    ] {
        let scratch = with_base();
        scratch.write("app/prod/kustomization.yaml", overlay);
        let (code, _, messages) = run(&scratch, "app --to v2 -i");
        assert_says(&messages, &[phrase]);
        assert_eq!((code, scratch.read("app/base/jar.yaml")), (1, BASE.to_owned()));
    }
}

#[test]
fn kustomizations_that_include_each_other_come_to_an_end() {
    let scratch = with_base();
    let overlay = "resources: [., ../base]\ncomponents: [.]\ntransformers: [., ../prod]";
    scratch.write("app/prod/kustomization.yaml", overlay);
    assert_says(&run(&scratch, "app --to v2 -i").2, &["this transformer may depend"]);
}

#[test]
fn no_default_is_written_into_a_file_that_may_be_a_patch() {
    let text = format!("{{{JAR}, spec: {{size: 5}}}}");
    for file in ["app/base/unlisted.yaml", "size-patch.yaml"] {
        let scratch = with_base();
        scratch.write(file, &text);
        let (code, _, messages) = run(&scratch, &format!("{file} --to v2 -i"));
        assert_says(&messages, &["`spec.colour` would be written out", &format!("{file}:1:")]);
        assert_eq!((code, scratch.read(file)), (1, text.clone()));
    }
}

#[test]
fn a_kustomization_keeps_its_layout_and_its_comments() {
    let overlay = |version, size, name| {
        format!(
            "\
# Production
resources:
  - ../base
patches:
  - target:
      kind: Jar # all of them
      version: {version}
    patch: |-
      # Larger
      - op: replace
        path: /spec/{size}
        value: 5

  - patch: |
      apiVersion: example.com/{version}
      kind: Jar
      metadata:
        name: j
      spec:
        {name}: 'other' # see the wiki
"
        )
    };
    let scratch = with_base();
    scratch.write("app/prod/kustomization.yaml", overlay("v1", "size", "configName"));
    let (code, _, messages) = run(&scratch, "app --to v2 -i");
    assert_eq!(code, 0, "{messages}");
    assert_eq!(scratch.read("app/prod/kustomization.yaml"), overlay("v2", "litres", "config"));
}

#[test]
fn a_file_that_cannot_be_written_leaves_the_others_as_they_were() {
    let scratch = project("a target with the version");
    let (patch, before) = (scratch.path("app/prod/p.yaml"), files(&scratch.path("app")));
    let mut permissions = fs::metadata(&patch).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&patch, permissions).unwrap();
    assert_eq!(run(&scratch, "app --to v2 -i").0, 2);
    assert_eq!(files(&scratch.path("app")), before);
}

#[test]
fn a_patch_in_an_object_of_flux_or_argo_cd_is_refused_and_holds_every_file() {
    let flux = "kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nspec: STEPS";
    let helm =
        "helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec: {postRenderers: [{kustomize: STEPS}]}";
    let argo = "argoproj.io/v1alpha1\nkind: Application\nspec: {sources: [{kustomize: STEPS}]}";
    let size = "patch: '[{op: replace, path: /spec/size, value: 5}]'";
    let label = "patch: '[{op: add, path: /metadata/labels/a, value: b}]'";
    let merge = format!("{{{JAR}, spec: {{size: 5}}}}");
    for (steps, is_refused) in [
        (format!("patches: [{{target: {{kind: Jar}}, {size}}}]"), true),
        (format!("patches: [{{target: {{kind: 'J.*', group: example.com}}, {size}}}]"), true),
        (format!("patches: [{{target: {{name: j}}, {size}}}]"), true),
        (format!("patches: [{{target: {{kind: Jar, version: v1}}, {label}}}]"), true),
        (format!("patches: [{{patch: '{merge}'}}]"), true),
        (format!("patchesStrategicMerge: [{merge}]"), true),
        (format!("patchesJson6902: [{{target: {{kind: Jar}}, {}}}]", size.replace('\'', "")), true),
        (format!("patches: [{{target: {{kind: Jar}}, {label}}}]"), false),
        (format!("patches: [{{target: {{kind: Jar, version: v2}}, {size}}}]"), false),
        (format!("patches: [{{target: {{kind: Deployment}}, {size}}}]"), false),
        (format!("patches: [{{patch: '{}'}}]", merge.replace("/v1", "/v2")), false),
    ] {
        for deployer in [flux, helm, argo] {
            let scratch = with_base();
            let text = deployer.replace("STEPS", &format!("{{{steps}}}"));
            scratch.write("app/sync.yaml", format!("apiVersion: {text}\nmetadata: {{name: a}}\n"));
            for arguments in ["app --to v2", "app --to v2 --in-place"] {
                let (code, _, messages) = run(&scratch, arguments);
                assert_eq!(code, i32::from(is_refused), "{text}: {messages}");
                assert_eq!(messages.contains("sync.yaml:3:"), is_refused, "{text}: {messages}");
            }
            assert_eq!(scratch.read("app/base/jar.yaml") == BASE, is_refused, "{text}");
        }
    }
}
