//! What is said about input that cannot be used.

use crdsmith_tests::command::{assert_says, small_crd};
use crdsmith_tests::scratch::Scratch;

use crate::{generate, text};

const UNRENDERED: &str = "this is a Helm template that has not been rendered";

#[track_caller]
fn only_error(input: &str) -> String {
    let errors = generate([text(input)]).map(drop).unwrap_err();
    assert_eq!(errors.iter().count(), 1, "{errors}");
    errors.iter().map(ToString::to_string).collect()
}

#[test]
fn a_yaml_error_names_its_line_in_the_file_once() {
    let (good, bad) = (small_crd("Widget"), small_crd("Gadget"));
    for (from, to, expected) in [
        ("  scope:", "\tscope:", "in.yaml:31: invalid YAML: a tab is used"),
        ("  names:", " names:", "in.yaml:32: invalid YAML: this does not line up"),
        ("Namespaced", "a: b", "in.yaml:31: invalid YAML: a key cannot end here"),
        ("Namespaced", "'Namespaced", "in.yaml:31: invalid YAML: a quote is not closed"),
        ("Namespaced", "*scope", "in.yaml:31: invalid YAML: this alias names no anchor"),
        ("Namespaced", "&a [*a]", "in.yaml:31: this alias is inside the value"),
        ("Namespaced", ".inf", "in.yaml:31: Kubernetes has no infinity"),
        ("scope: Namespaced", "<<: 1", "in.yaml:31: `<<` merges something"),
        ("Namespaced", "Namspaced", "in.yaml:31: unknown scope"),
        ("CustomResourceDefinition", "CRD", "in.yaml:26: the `kind` of this CRD is `CRD`"),
    ] {
        let error = only_error(&format!("{good}---\n{}---\n{good}", bad.replace(from, to)));
        assert!(error.starts_with(expected), "{error}");
        assert!(!error.contains("column") && error.contains("help: "), "{error}");
    }
}

#[test]
fn marks_of_pasted_text_are_named() {
    let crd = small_crd("Widget");
    assert_says(&only_error(&format!("```yaml\n{crd}```\n")), &["remove the Markdown fence"]);
    assert_says(&only_error(&crd.replace("scope: ", "scope:\u{a0}")), &["no-break space"]);
    assert_says(&only_error("// A CRD.\n{\n  \"kind\": \"a\"\n}"), &["remove the `//` comment"]);
    let config = crdsmith::Settings::from_toml("c.toml", "name\u{a0}= 'a'").unwrap_err();
    assert_says(&config.to_string(), &["c.toml:1: ", "no-break space"]);
}

#[test]
fn a_misspelt_keyword_is_a_warning() {
    let generated =
        generate([text(&(small_crd("Widget") + "            requried: [size]\n"))]).unwrap();
    let warning = "in.yaml:24: the API server knows no keyword `requried`";
    assert_says(&generated.warnings().to_string(), &[warning]);
}

#[test]
fn each_broken_document_is_reported() {
    let errors = generate([text("a: 'b\n---\né: é\n---\né: *c\n")]).map(drop).unwrap_err();
    let places: Vec<_> = errors.iter().map(|it| (it.place.line, it.place.column)).collect();
    assert_eq!(places, [(Some(1), Some(4)), (Some(5), Some(4))]);
}

#[test]
fn files_joined_without_a_separator_lose_no_crd() {
    let error = only_error(&(small_crd("Widget") + &small_crd("Gadget")));
    assert_says(&error, &["in.yaml:24: another resource starts here", "`---`"]);
}

#[test]
fn an_unrendered_template() {
    let crd = small_crd("Widget");
    let guarded = format!("{{{{- if .Values.crds }}}}\n{crd}---\n{crd}{{{{- end }}}}\n");
    for (template, line) in [
        (guarded, 1),
        (
            crd.replace(
                "metadata:\n",
                "metadata:\n  labels:\n    {{- include \"a\" . | nindent 4 }}\n",
            ),
            5,
        ),
        (crd.replace("Namespaced", "{{ .Values.scope }}"), 7),
        (crd.replace("Namespaced", "{{ $scope }}"), 7),
        // These two are valid YAML.
        (crd.replace("group: example.com", "group: \"{{ .Values.group }}\""), 6),
        (crd.replace("widgets.example.com", "widgets.{{ $group }}"), 4),
    ] {
        assert_says(
            &only_error(&template),
            &[&format!("in.yaml:{line}: {UNRENDERED}"), "helm template"],
        );
        let chart = Scratch::default();
        chart.write("crds/gadget.yaml", small_crd("Gadget"));
        chart.write("templates/widget.yaml", template);
        let errors = generate([chart.path("").into()]).map(drop).unwrap_err();
        assert_says(&errors.to_string(), &[&format!("widget.yaml:{line}: {UNRENDERED}")]);
    }
}

#[test]
fn a_crd_may_speak_of_templates() {
    let crd = small_crd("Widget")
        + "            description: |\n              Such as\n              {{ .Name }} or 'x {{ .Values.a }}'.\n"
        + "          format:\n            type: string\n            default: '{{ .Name }}'\n";
    assert_eq!(generate([text(&crd)]).unwrap().warnings().to_string(), "");
    assert_says(&only_error(&crd.replace("  scope:", "\tscope:")), &["a tab is used"]);

    let annotated =
        crd.replace("metadata:\n", "metadata:\n  annotations:\n    a: x-{{ .Release.Name }}\n");
    let warnings = generate([text(&annotated)]).unwrap().warnings().to_string();
    assert_says(&warnings, &["in.yaml:5: this looks like a Helm template"]);
}

#[test]
fn input_without_a_crd() {
    assert_says(
        &only_error("\n"),
        &["no CustomResourceDefinition was found in in.yaml, which is empty"],
    );
    let objects = only_error("kind: Widget\n---\nkind: Service\n");
    assert_says(&objects, &["in.yaml, only Service, Widget", "kubectl get crd"]);

    let chart = Scratch::default();
    chart.write("Chart.yaml", "name: a\n");
    let errors = generate([chart.path("").into()]).map(drop).unwrap_err();
    assert_says(&errors.to_string(), &["which is a Helm chart", "helm template --include-crds"]);
}

#[test]
fn bytes_that_are_not_text() {
    let scratch = Scratch::default();
    for tail in [&b"# Ren\xe9\n"[..], b"\0---\n"] {
        let file = scratch.write("a.yaml", [small_crd("Widget").as_bytes(), tail].concat());
        let errors = generate([file.into()]).map(drop).unwrap_err();
        assert_says(&errors.to_string(), &["a.yaml:24: this is not UTF-8 text"]);
    }
}

#[test]
fn a_key_that_reads_as_a_boolean_is_a_warning() {
    let generated = generate([text(&small_crd("Widget").replace("size:", "y:"))]).unwrap();
    assert_says(&generated.warnings().to_string(), &["in.yaml:21: the key `y` is read as `true`"]);
}

#[test]
fn no_damage_to_a_file_causes_a_panic() {
    const MARKS: [&str; 16] = [
        "\n", " ", "\t", ": ", "- ", "[", "}", "'", "\"", "&a ", "*a", "<<: ", "---\n", "é", "{{",
        "|",
    ];
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..crdsmith_tests::cases(300) {
        let mut crd = small_crd("Widget");
        for _ in 0..random.usize(1..4) {
            let start = crd.floor_char_boundary(random.usize(..crd.len()));
            let end = crd.floor_char_boundary(start + random.usize(..6));
            crd.replace_range(start..end, MARKS[random.usize(..MARKS.len())]);
        }
        for error in generate([text(&crd)]).err().into_iter().flatten() {
            assert!(
                error.place.line.is_none_or(|line| line <= crd.lines().count()),
                "{error}\n{crd}"
            );
        }
    }
}
