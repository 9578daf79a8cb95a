//! An output folder is safe: for the inputs, for another config's code, and when runs overlap or stop.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, process::Stdio};

use crdsmith_tests::command::{assert_says, fail, small_crd, stderr};
use crdsmith_tests::crdsmith;
use crdsmith_tests::scratch::{Scratch, succeed};

/// The pattern of `gadget.yaml` needs one more feature in the manifest.
fn with_crds() -> Scratch {
    let scratch = Scratch::default();
    scratch.write("widget.yaml", small_crd("Widget"));
    scratch.write(
        "gadget.yaml",
        small_crd("Gadget").replace("type: integer", "{type: string, pattern: ^(a|b)+c}"),
    );
    scratch
}

/// Every file below a folder.
fn contents(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        match path.is_dir() {
            true => found.extend(contents(&path)),
            false => drop(found.insert(path.clone(), fs::read_to_string(&path).unwrap())),
        }
    }
    found
}

#[test]
fn an_input_in_the_output_folder_is_neither_removed_nor_overwritten() {
    let scratch = with_crds();
    succeed(&mut crdsmith!(scratch, "generate widget.yaml gadget.yaml --out o --webhook"));
    let before = contents(&scratch.path("o"));
    for (arguments, verb) in [("", "remove"), ("--webhook --include Widget", "overwrite")] {
        let error = fail(&mut crdsmith!(
            scratch,
            &format!("generate ./o/deploy/crds.yaml --out o {arguments}")
        ));
        assert_says(
            &error,
            &["o/deploy/crds.yaml", &format!("an input, and the run would {verb} it")],
        );
        assert!(contents(&scratch.path("o")) == before);
    }
}

#[test]
fn a_search_still_finds_crds_in_a_folder_that_has_become_the_output() {
    let scratch = with_crds();
    scratch.write("crds/lamp.yaml", small_crd("Lamp"));
    succeed(&mut crdsmith!(scratch, "generate . --out crds --webhook"));
    succeed(&mut crdsmith!(scratch, "generate . --out crds --webhook --check"));

    // A deployment file that the user has taken over is no input.
    scratch.write("crds/deploy/webhook.yaml", small_crd("Stale"));
    succeed(&mut crdsmith!(scratch, "generate . --out crds --webhook --check"));
}

#[test]
fn an_output_within_another_or_around_it_takes_none_of_its_files() {
    for outs in [["o", "o/example_com"], ["o/example_com", "o"]] {
        let scratch = with_crds();
        let [mut first, mut second] = outs.map(|out| {
            crdsmith!(scratch, &format!("generate widget.yaml --layout module --out {out}"))
        });
        succeed(&mut first);
        let before = contents(&scratch.path("o"));
        assert_says(&fail(&mut second), &[&format!("belongs to the output in {}\n", outs[0])]);
        assert!(contents(&scratch.path("o")) == before);
    }
}

#[test]
fn a_copy_of_the_runtime_that_is_named_by_its_path_stays() {
    let scratch = with_crds();
    succeed(&mut crdsmith!(scratch, "generate widget.yaml --out o"));
    let before = contents(&scratch.path("o/crdsmith-runtime"));
    succeed(&mut crdsmith!(
        scratch,
        "generate widget.yaml --out o --runtime-path o/crdsmith-runtime"
    ));
    assert!(contents(&scratch.path("o/crdsmith-runtime")) == before);
}

#[test]
fn a_folder_belongs_to_one_config_for_as_long_as_that_names_it() {
    let scratch = with_crds();
    scratch.write("Cargo.toml", "[workspace]\n");
    scratch.write("a/crdsmith.toml", "inputs = ['../widget.yaml']\nout = '../o'");
    scratch.write("b/crdsmith.toml", "inputs = ['../gadget.yaml']\nout = '../b/../o'");
    let shared = ["also that of a/crdsmith.toml"];
    assert_says(&fail(&mut crdsmith!(scratch, "generate")), &shared);
    assert!(!scratch.path("o").exists());

    succeed(&mut crdsmith!(scratch, "generate -c a/crdsmith.toml"));
    succeed(&mut crdsmith!(scratch, "generate widget.yaml --out o --check"));
    assert_says(&fail(&mut crdsmith!(scratch, "generate -c b/crdsmith.toml")), &shared);
    let error = fail(&mut crdsmith!(scratch, "generate gadget.yaml --out o"));
    assert_says(&error, &["add `--config a/crdsmith.toml`"]);
    assert!(scratch.path("o/src/example_com/v1/widget.rs").exists());

    scratch.write("a/crdsmith.toml", "inputs = ['../widget.yaml']\nout = '../p'");
    succeed(&mut crdsmith!(scratch, "generate"));
}

#[test]
#[cfg(unix)]
fn a_link_stays_a_link() {
    let scratch = with_crds();
    succeed(&mut crdsmith!(scratch, "generate widget.yaml --out o"));
    fs::rename(scratch.path("o/Cargo.toml"), scratch.path("kept.toml")).unwrap();
    std::os::unix::fs::symlink("../kept.toml", scratch.path("o/Cargo.toml")).unwrap();
    succeed(&mut crdsmith!(scratch, "generate gadget.yaml --out o"));
    assert!(scratch.path("o/Cargo.toml").is_symlink());
    assert_says(&scratch.read("kept.toml"), &["regex"]);

    fs::remove_file(scratch.path("kept.toml")).unwrap();
    let error = fail(&mut crdsmith!(scratch, "generate gadget.yaml --out o"));
    assert_says(&error, &["a link to a file that does not exist"]);
}

#[test]
fn drafts_that_an_interrupted_run_left_are_removed() {
    let scratch = with_crds();
    succeed(&mut crdsmith!(scratch, "generate widget.yaml --out o"));
    scratch.write("o/notes.crdsmith-ideas", "Mine.");
    scratch.write("o/notes.crdsmith-2", "Mine too.");
    let before = contents(&scratch.path("o"));
    for draft in ["Cargo.toml.crdsmith-draft", "src/new/a.rs.crdsmith-draft"] {
        scratch.write(&format!("o/{draft}"), "");
    }
    fail(&mut crdsmith!(scratch, "generate widget.yaml --out o --check"));
    succeed(&mut crdsmith!(scratch, "generate widget.yaml --out o"));
    assert!(contents(&scratch.path("o")) == before);
}

#[test]
fn the_next_run_mends_one_that_was_killed_at_any_point() {
    let scratch = with_crds();
    succeed(&mut crdsmith!(scratch, "generate widget.yaml --out o"));
    let expected = contents(&scratch.path("o"));
    // The run is killed as soon as one of these changes, which is early, midway and late.
    for watched in
        ["src/lib.rs.crdsmith-draft", ".crdsmith", "src/example_com/v1/gadget.rs", "Cargo.toml"]
    {
        let read = || fs::read(scratch.path(&format!("o/{watched}"))).ok();
        let before = read();
        let mut run =
            crdsmith!(scratch, "generate gadget.yaml --out o --webhook -q").spawn().unwrap();
        while read() == before && run.try_wait().unwrap().is_none() {}
        run.kill().unwrap();
        run.wait().unwrap();
        succeed(&mut crdsmith!(scratch, "generate widget.yaml --out o"));
        assert!(contents(&scratch.path("o")) == expected, "{watched}");
    }
}

#[test]
fn stale_files_are_found_without_the_record() {
    for (layout, inner) in [("crate", "src/inner"), ("module", "inner")] {
        let scratch = with_crds();
        let generate = |rest| {
            crdsmith!(scratch, &format!("generate widget.yaml --out o --layout {layout} {rest}"))
        };
        succeed(&mut generate("gadget.yaml"));
        succeed(&mut crdsmith!(
            scratch,
            &format!("generate gadget.yaml --out o/{inner} --layout module --runtime crate")
        ));
        for record in ["o/.crdsmith", &format!("o/{inner}/.crdsmith")] {
            fs::remove_file(scratch.path(record)).unwrap();
        }
        succeed(&mut generate(""));
        let files = contents(&scratch.path("o")).into_keys();
        let gadgets = Vec::from_iter(files.filter(|path| path.ends_with("v1/gadget.rs")));
        assert_eq!(gadgets, [scratch.path(&format!("o/{inner}/example_com/v1/gadget.rs"))]);
    }
}

#[test]
fn without_the_record_the_users_modules_stay_and_what_is_removed_is_named() {
    let scratch = with_crds();
    succeed(&mut crdsmith!(scratch, "generate widget.yaml gadget.yaml --out o"));
    let mine = scratch.write("o/src/handwritten/mine.rs", scratch.read("o/src/prelude.rs"));
    fs::remove_file(scratch.path("o/.crdsmith")).unwrap();
    let said = stderr(&succeed(&mut crdsmith!(scratch, "generate widget.yaml --out o")));
    assert_says(&said, &["Regenerated 1 kind", "Removed o/src/example_com/v1/gadget.rs"]);
    assert!(mine.exists());
}

#[test]
fn an_edit_to_the_root_of_the_runtime_is_kept_and_a_lost_first_line_is_explained() {
    let scratch = with_crds();
    succeed(&mut crdsmith!(scratch, "generate widget.yaml --out o"));
    let root = "o/crdsmith-runtime/src/lib.rs";
    let edited = scratch.read(root) + "// My fix.\n";
    scratch.write(root, &edited);
    scratch.write("o/src/prelude.rs", "// Mine.\n");
    let error = fail(&mut crdsmith!(scratch, "generate widget.yaml --out o"));
    assert_says(&error, &[root, "has been edited", "has lost crdsmith's first line"]);

    fs::remove_file(scratch.path("o/src/prelude.rs")).unwrap();
    succeed(&mut crdsmith!(scratch, "generate widget.yaml --out o --runtime crate"));
    assert_eq!(scratch.read(root), edited);
}

#[test]
fn runs_at_once_take_turns() {
    for (manifest, outs) in
        [(None, ["o"; 4]), (Some("[workspace]\nmembers = ['o*']"), ["o", "o", "o1", "o2"])]
    {
        let scratch = with_crds();
        manifest.map(|manifest| scratch.write("Cargo.toml", manifest));
        let generate = |out| crdsmith!(scratch, &format!("generate widget.yaml --out {out}"));
        let runs = outs.map(|out| generate(out).stderr(Stdio::piped()).spawn().unwrap());
        for output in runs.map(|run| run.wait_with_output().unwrap()) {
            assert!(output.status.success(), "{}", stderr(&output));
        }
        outs.iter().for_each(|out| drop(succeed(generate(out).arg("--check"))));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn results_that_cannot_be_written_fail_the_command_unless_the_reader_has_gone() {
    let scratch = with_crds();
    let renamed = small_crd("Widget").replace("name: v1", "name: v2").replace("size", "sizes");
    scratch.write("v2.yaml", renamed);
    for arguments in [
        "diff widget.yaml v2.yaml --versions --format rules --fail-on never",
        "diff widget.yaml --format json",
        "validate widget.yaml --format json --allow-empty",
        "completions bash",
        "--help",
    ] {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let output = crdsmith!(scratch, arguments).stdout(full).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{arguments}");
        let (_, closed) = std::io::pipe().unwrap();
        succeed(crdsmith!(scratch, arguments).stdout(closed));
    }
}

#[test]
fn no_path_is_one_that_windows_reserves() {
    let scratch = Scratch::default();
    let crd =
        |kind| small_crd(kind).replace("name: v1", "name: lpt1").replace("example.com", "com9");
    scratch.write("in.yaml", ["Com1", "LPT9", "Nul", "Aux"].map(crd).join("---\n"));
    succeed(&mut crdsmith!(scratch, "generate in.yaml --out o"));
    assert!(scratch.path("o/src/com9_/lpt1_/com1_.rs").exists());
    let reserved = regex::Regex::new(r"(?i)/(con|prn|aux|nul|com\d|lpt\d)([./]|$)").unwrap();
    for path in contents(&scratch.path("o")).into_keys() {
        assert!(!reserved.is_match(&path.to_string_lossy()), "{}", path.display());
    }
}
