//! The root of a repository: copies, templates, patches, ignored files and kinds that are not wanted.

use std::process::Command;

use crdsmith::{Diagnostics, Generated, Settings};
use crdsmith_tests::command::{assert_says, fail, small_crd, stderr};
use crdsmith_tests::crdsmith;
use crdsmith_tests::scratch::{Scratch, succeed};

use crate::{embedded_crd, files, generate, text};

const HEADING: &str = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n";

fn described(kind: &str) -> String {
    small_crd(kind) + "            description: What it is.\n"
}

fn other_schema(kind: &str) -> String {
    small_crd(kind).replace("integer", "string")
}

fn template(kind: &str) -> String {
    let labels = "metadata:\n  labels:\n    {{- include \"labels\" . | nindent 4 }}\n";
    format!(
        "{{{{- if .Values.crds }}}}\n{}{{{{- end }}}}\n",
        small_crd(kind).replace("metadata:\n", labels)
    )
}

fn xrd(kind: &str) -> String {
    small_crd(kind).replace("k8s.io", "crossplane.io").replace("Custom", "Composite")
}

/// Generates from the whole of a folder, with more lines for its config.
fn generate_in(root: &Scratch, config: &str) -> Result<Generated, Diagnostics> {
    let config = root.write("crdsmith.toml", format!("inputs = ['.']\n{config}"));
    crdsmith::generate(&Settings::from_file(&config)?)
}

/// It defines Widget and Gadget, and has everything short of a true conflict.
fn untidy() -> Scratch {
    let root = Scratch::default();
    let labelled = |crd: String, label| {
        crd.replace("metadata:\n", &format!("metadata:\n  labels: {{a: {label}}}\n"))
    };
    let patch = |name, rest| format!("{HEADING}metadata: {{name: {name}}}\n{rest}\n");
    let json = embedded_crd(&generate([text(&described("Gadget"))]).unwrap());
    // JSON may hold these as they are, and YAML may not.
    let mut odd = json.clone();
    odd["metadata"]["labels"]["packager"] = "json".into();
    let schema = &mut odd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    schema["properties"]["spec"]["example"]["a".repeat(1100)] = "\u{7f}\u{80}\u{fffe}".into();
    for (path, contents) in [
        ("config/bases/widget.yaml", described("Widget")),
        ("config/bases/gadget.json", json.to_string()),
        ("bundle/odd.json", odd.to_string()),
        ("bundle/slim.yaml", small_crd("Widget") + "---\n" + &small_crd("Gadget")),
        ("chart/Chart.yaml", "name: a\n".to_owned()),
        ("chart/crds/widget.yaml", labelled(described("Widget"), "b")),
        (
            "chart/crds/wrapped.yaml",
            described("Widget").replace("What it is.", "\"What\\nit is.\""),
        ),
        ("chart/templates/both.yaml", template("Widget") + "---\n" + &template("Gadget")),
        ("chart/templates/quoted.yaml", labelled(other_schema("Widget"), "'{{ .Values.a }}'")),
        ("chart/templates/group.yaml", small_crd("Gadget").replace("example.com", "{{ $group }}")),
        ("hack/header.yaml", format!("{{{{- if X }}}}\n{HEADING}metadata:\n  name: NAME\n")),
        ("config/patches/any.yaml", patch("any", "spec: {conversion: {strategy: None}}")),
        ("config/patches/delete.yaml", patch("gone.example.com", "$patch: delete")),
        (
            "config/patches/names.yaml",
            patch("widgets.example.com", "spec: {names: {shortNames: [w]}}"),
        ),
        ("config/patches/scope.yaml", patch("any", "spec: {scope: Cluster}")),
        ("config/patches/whole.yaml", other_schema("Widget")),
        (
            "config/kustomization.yaml",
            "patches: [{path: patches/scope.yaml}, {path: patches/whole.yaml}]".into(),
        ),
        ("config/fields.yaml", "- {kind: CustomResourceDefinition, path: spec/group}".into()),
        ("crossplane/cache.yaml", xrd("Cache")),
        (".gitignore", "/dist/\n*.old.yaml\n".to_owned()),
        ("dist/install.yaml", other_schema("Widget") + "---\n" + &small_crd("Built")),
        ("config/widget.old.yaml", other_schema("Widget")),
    ] {
        root.write(path, contents);
    }
    root
}

#[test]
fn an_untidy_repository_gives_the_crate_of_its_clean_crds() {
    let generated = generate_in(&untidy(), "").unwrap();
    let clean = generate([text(&described("Widget")), text(&described("Gadget"))]).unwrap();
    assert!(files(&generated) == files(&clean));
    let warnings = generated.warnings();
    assert_eq!(warnings.iter().count(), 3, "{warnings}");
    assert_says(
        &warnings.to_string(),
        &[
            "this is a patch",
            "nor are 4 more",
            "header.yaml:1: this template has only a part",
            "cache.yaml:1: this is a Crossplane",
            "--crd caches.example.com",
        ],
    );
}

#[test]
fn every_command_reads_such_a_repository() {
    let (root, elsewhere) = (untidy(), Scratch::default());
    root.write("releases/1.yaml", other_schema("Widget").replace("Namespaced", "Old"));
    let object = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec: {size: 1}";
    let object = elsewhere.write("w.yaml", object);
    let validate = format!("validate {} --crds .", object.display());
    for arguments in ["generate . --out out", "lint .", "diff .", "diff . --base .", &validate] {
        assert_says(&fail(&mut crdsmith!(root, arguments)), &["releases/1.yaml"]);
        succeed(crdsmith!(root, arguments).args(["--exclude-path", "releases"]));
    }
}

#[test]
fn nothing_in_a_kind_that_is_left_out_stops_a_run() {
    let fan = small_crd("Fan");
    for fault in [
        format!("{fan}---\n{}", other_schema("Fan")),
        template("Fan"),
        fan.replace("Namespaced", "Nowhere"),
        fan.replace("Namespaced", "'Namespaced"),
        fan.replace("CustomResourceDefinition", "CRD"),
        fan.replace("fans", "lamps").replace("name: lamps", "name: fans"),
        fan.replace("size:", "y:"),
        xrd("Fan"),
    ] {
        let root = Scratch::default();
        root.write("lamp.yaml", small_crd("Lamp"));
        root.write("fan.yaml", &fault);
        assert!(generate_in(&root, "deny-warnings = true").is_err(), "{fault}");
        let generated = generate_in(&root, "deny-warnings = true\ninclude = ['Lamp']");
        assert_eq!(generated.unwrap_or_else(|error| panic!("{fault}{error}")).kinds(), 1);
        if !fault.contains("crossplane") {
            for command in ["generate --out out", "lint", "diff"] {
                succeed(&mut crdsmith!(root, &format!("{command} . --exclude Fan/v1")));
            }
        }
    }
}

#[test]
fn settings_may_name_a_kind_that_is_left_out_and_are_still_checked() {
    let root = Scratch::default();
    root.write("lamp.yaml", small_crd("Lamp"));
    root.write("fan.yaml", small_crd("Fan").replace("example.com", "air.test"));
    let config = "exclude = ['Fan']\ngroups = {'air.test' = 'air'}\n\
        override = [{kind = 'Fan', path = 'spec.size', field-name = 'span'}]";
    assert_eq!(generate_in(&root, config).unwrap().kinds(), 1);
    for (from, to) in [("spec.size", "spec.sise"), ("['Fan']", "['Fan', 'Fan/v2']")] {
        assert!(generate_in(&root, &config.replace(from, to)).is_err(), "{to}");
    }
}

#[test]
fn a_conflict_is_one_error_that_lists_its_files() {
    let root = Scratch::default();
    root.write("a/widget.yaml", small_crd("Widget"));
    root.write("b/widget.yaml", described("Widget"));
    for release in 10..50 {
        let crd = small_crd("Widget").replace("size", &format!("size{release}"));
        root.write(&format!("releases/{release}.yaml"), crd + "            requried: []\n");
    }
    let error = fail(&mut crdsmith!(root, "generate . --out out"));
    assert_says(
        &error,
        &[
            "the 42 definitions of `widgets.example.com` disagree",
            "properties.spec.properties.size` of version `v1`",
            "- ./a/widget.yaml:1, ./b/widget.yaml:1\n",
            "- ./releases/10.yaml:1\n",
            "and 35 more",
            "with `--exclude-path releases` (",
        ],
    );
    assert!(error.lines().count() < 20, "{error}");
}

#[test]
fn only_the_keyword_is_a_description() {
    let field = small_crd("Widget").replace("size", "description");
    let default = |text| format!("{field}            default: {{description: {text}}}\n");
    for pair in [[field.clone(), field.replace("integer", "string")], [default("a"), default("b")]]
    {
        let error = generate(pair.map(|crd| text(&crd))).map(drop).unwrap_err();
        assert_says(&error.to_string(), &["disagree", ".description"]);
    }
}

#[test]
fn a_keyword_that_is_unset_is_no_difference_and_an_empty_one_may_be() {
    let plain = small_crd("Widget");
    let in_spec = |line| format!("{plain}            {line}\n");
    let in_version = |line| format!("{plain}    {line}\n");
    for (copy, agrees) in [
        (in_spec("nullable: false"), true),
        (in_spec("x-kubernetes-validations: []"), true),
        (in_version("subresources: {}"), true),
        (plain.replace("  names:\n", "  names:\n    shortNames: []\n"), true),
        (in_spec("nullable: true"), false),
        (in_spec("default: {}"), false),
        (in_spec("maxProperties: 0"), false),
        (in_spec("additionalProperties: false"), false),
        (in_version("subresources: {status: {}}"), false),
        (format!("{plain}  preserveUnknownFields: true\n"), false),
    ] {
        match generate([text(&plain), text(&copy)]) {
            Ok(_) => assert!(agrees, "{copy}"),
            Err(error) => assert!(!agrees && error.to_string().contains("disagree"), "{error}"),
        }
    }
}

#[test]
fn a_choice_between_conversion_webhooks_is_not_silent() {
    let converted = |client: &str| {
        let webhook = format!("{{conversionReviewVersions: [v1], clientConfig: {{{client}}}}}");
        text(&format!(
            "{}  conversion: {{strategy: Webhook, webhook: {webhook}}}\n",
            small_crd("W")
        ))
    };
    let warnings = |other| {
        let copies = [text(&small_crd("W")), converted("url: 'https://a.test'"), converted(other)];
        generate(copies).unwrap().warnings().to_string()
    };
    assert_says(&warnings("url: 'https://b.test'"), &["webhook is not that of the copy"]);
    assert!(!warnings("url: 'https://a.test', caBundle: Cg==").contains("of the copy"));
}

#[test]
fn a_template_is_an_error_unless_all_of_it_is_there_rendered() {
    for unrendered in [
        template("Gadget"),
        template("Widget").replace("example.com", "other.test"),
        template("Widget").replace("name: v1", "name: v2"),
    ] {
        let error =
            generate([text(&small_crd("Widget")), text(&unrendered)]).map(drop).unwrap_err();
        assert_says(&error.to_string(), &["has not been rendered"]);
    }
}

#[test]
fn an_xrd_is_not_mistaken_for_an_object_nor_mentioned_beside_its_crd() {
    let error = generate([text(&xrd("Cache"))]).map(drop).unwrap_err().to_string();
    assert_says(
        &error,
        &["error: in.yaml:1: this is a Crossplane", "kubectl get crd caches.example.com"],
    );
    let both = generate([text(&xrd("Cache")), text(&small_crd("Cache"))]).unwrap();
    assert_eq!(both.warnings().to_string(), "");
}

#[test]
fn excluded_paths_count_from_the_config_and_may_have_wildcards() {
    let root = Scratch::default();
    for (path, kind) in
        [("a", "Kept"), ("[old]/b", "B"), ("x/y/testdata/c", "C"), ("x/d-1", "D"), ("x/y/d-2", "E")]
    {
        root.write(&format!("{path}.yaml"), small_crd(kind));
    }
    let generated =
        generate_in(&root, "exclude-paths = ['[old]/', '**/testdata', './x/d-*.yaml']").unwrap();
    assert_eq!((generated.kinds(), generated.warnings().iter().count()), (2, 0));
    let misspelt = generate_in(&root, "exclude-paths = ['testdata']").unwrap();
    assert_says(&misspelt.warnings().to_string(), &["does not exist", "`**/name`"]);
    let error = generate_in(&root, "exclude-paths = ['a[']").map(drop).unwrap_err();
    assert_says(&error.to_string(), &["is not a pattern"]);
}

#[test]
fn a_search_reads_the_files_that_git_would_add() {
    let root = Scratch::default();
    root.write(".gitignore", "# a.yaml\r\n/top.yaml\nbuild/\n*.gen.yaml  \n!keep.gen.yaml\nd/*.yaml\n**/e/f\ng/**\n!g/h.yaml\n\\#i.yaml\nj[^0-4].yaml\nk**k.yaml\nl.yaml/\n");
    root.write("sub/.gitignore", "!b.gen.yaml\n/a.yaml\n");
    let names = "a top sub/top sub/a sub/x/a z/a build/a sub/build/keep.gen b.gen sub/b.gen keep.gen \
        d/a d/x/a sub/d/a e/f/a sub/e/f/a g/a g/h g/x/h #i j1 j7 kak l";
    for (index, name) in names.split_whitespace().enumerate() {
        root.write(&format!("{name}.yaml"), small_crd(&format!("Kind{index}")));
    }
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(root.path(""));
        String::from_utf8(succeed(git.args(arguments)).stdout).unwrap()
    };
    git(&["init", "--quiet"]);
    let theirs = git(&["ls-files", "--others", "--exclude-standard", "*.yaml"]);
    let generated = generate([root.path("").into()]).unwrap();
    let ours =
        generated.inputs_read().iter().filter(|it| it.extension().is_some_and(|it| it == "yaml"));
    assert_eq!(
        Vec::from_iter(ours.cloned()),
        Vec::from_iter(theirs.lines().map(|it| root.path(it)))
    );
}

#[test]
fn what_is_named_is_read_though_git_ignores_it() {
    let root = Scratch::default();
    root.write(".gitignore", "*.yaml\n/downloads\n");
    root.write("downloads/.gitignore", "*\n");
    root.write("downloads/widget.yaml", small_crd("Widget"));
    root.write("gadget.yaml", small_crd("Gadget"));
    let output = succeed(&mut crdsmith!(root, "generate downloads gadget.yaml --out out"));
    assert_says(&stderr(&output), &["2 kinds"]);
}

#[test]
fn folders_that_overlap_give_the_same_in_any_order() {
    let root = Scratch::default();
    root.write(".gitignore", "/dist\nlocal.yaml\n");
    root.write("config/widget.yaml", small_crd("Widget"));
    root.write("config/local.yaml", small_crd("Local"));
    root.write("dist/built.yaml", small_crd("Built"));
    for inputs in [["", "config"], ["config", ""]] {
        assert_eq!(generate(inputs.map(|it| root.path(it).into())).unwrap().kinds(), 2);
    }
}

#[test]
#[cfg(unix)]
fn a_link_does_not_rename_a_folder_and_is_excluded_only_by_its_own_path() {
    let root = Scratch::default();
    root.write("crds/widget.yaml", small_crd("Widget"));
    root.write("next/install/widget.yaml", other_schema("Widget"));
    root.write("next/lamp.yaml", small_crd("Lamp"));
    std::os::unix::fs::symlink("next/install", root.path("alias")).unwrap();
    std::os::unix::fs::symlink("../next/lamp.yaml", root.path("crds/lamp.yaml")).unwrap();
    let error = generate_in(&root, "").map(drop).unwrap_err().to_string();
    assert!(error.contains("next/install/widget.yaml") && !error.contains("alias"), "{error}");
    assert_eq!(generate_in(&root, "exclude-paths = ['next', 'alias']").unwrap().kinds(), 2);
}

#[test]
fn an_error_names_the_paths_whose_exclusion_would_settle_it() {
    let root = Scratch::default();
    root.write("crd/standard/widget.yaml", small_crd("Widget"));
    root.write("crd/trial/widget.yaml", other_schema("Widget"));
    root.write("design/notes/widget.yaml", small_crd("Widget").replace("Namespaced", "''"));
    assert_says(
        &fail(&mut crdsmith!(root, "generate . --out out")),
        &[
            "`--exclude-path crd/standard` or `--exclude-path crd/trial`",
            "defines this kind too: to use only that, add `--exclude-path design/notes`",
        ],
    );
}

#[test]
fn a_first_run_lists_the_groups_that_it_found_and_says_what_a_patch_would_add() {
    let root = Scratch::default();
    root.write("config/widget.yaml", small_crd("Widget"));
    root.write("e2e/lamp.yaml", small_crd("Lamp").replace("example.com", "other.test"));
    for (name, rest) in [("a", ""), ("b", "spec: {conversion: {strategy: Webhook}}")] {
        let patch = format!("{HEADING}metadata: {{name: widgets.example.com}}\n{rest}");
        root.write(&format!("patches/{name}.yaml"), patch);
    }
    assert_says(
        &stderr(&succeed(&mut crdsmith!(root, "generate . --out out"))),
        &[
            "Groups: example.com (1), other.test (1); to take only some",
            "nor is the one at ./patches/a.yaml:1",
            "it adds a conversion webhook",
        ],
    );
}
