//! Runs the command line as a user does.

use std::process::{Command, Output};

use crate::scratch::Scratch;

/// A command for `crdsmith`, or for `cargo crdsmith` if its first argument is `crdsmith`.
///
/// It runs in a [`Scratch`] folder, which is also its home, with none of the user's environment.
#[macro_export]
macro_rules! crdsmith {
    ($scratch:expr, $arguments:expr) => {
        $crate::command::isolated(env!("CARGO_BIN_EXE_crdsmith-under-test"), &$scratch, $arguments)
    };
}

/// A command in a scratch folder. `arguments` is split at spaces.
pub fn isolated(program: &str, scratch: &Scratch, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("HOME", scratch.path("")).current_dir(scratch.path(""));
    command.args(arguments.split_whitespace());
    command
}

/// Runs a command that must fail without a crash, and returns its standard error.
#[track_caller]
pub fn fail(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let stderr = stderr(&output);
    assert!(output.status.code().is_some_and(|code| code != 0), "{}: {stderr}", output.status);
    assert!(!stderr.contains("panicked at"), "{stderr}");
    stderr
}

/// What a command wrote to standard error.
pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// Checks that text has each of some phrases.
#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "expected {phrase:?} in:\n{text}");
    }
}

/// A small CRD in the group `example.com`, whose `spec` has the field `size` on line 21.
pub fn small_crd(kind: &str) -> String {
    let plural = kind.to_lowercase() + "s";
    format!(
        "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {plural}.example.com
spec:
  group: example.com
  scope: Namespaced
  names:
    kind: {kind}
    plural: {plural}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            properties:
              size:
                type: integer
            type: object
"
    )
}
