//! The forms that manifests come in, and what lies beside them.

use crate::*;

#[test]
fn every_form_of_two_objects_gives_the_same_verdicts() {
    let [a, b] =
        [("a", 1), ("b", 11)].map(|(name, size)| json_widget(name, json!({ "size": size })));
    let bare = |object: &Value| json!({ "metadata": object["metadata"], "spec": object["spec"] });
    let yaml = format!("{}---\n{}", widget("a", "{size: 1}"), widget("b", "{size: 11}"));
    let forms = [
        format!("{a}\n{b}\n"),
        format!("{a:#}{b:#}"),
        format!("{a}\n---\n{b}"),
        json!([a, b]).to_string(),
        json!({ "apiVersion": "v1", "kind": "List", "items": [a, { "kind": "List", "items": [b] }] }).to_string(),
        json!({ "apiVersion": "example.com/v1", "kind": "WidgetList", "items": [bare(&a), bare(&b)] }).to_string(),
        format!("---\n# Source: a.yaml\n---\nnull\n--- {{}}\n---\n{yaml}...\n---\n"),
        format!("\u{feff}{}", yaml.replace('\n', "\r\n")),
        yaml.replace('\n', "\r"),
    ];
    let utf16 = format!("\u{feff}{yaml}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for form in forms.map(String::into_bytes).into_iter().chain([utf16]) {
        let (run, shown) = (Run::on(&form), String::from_utf8_lossy(&form));
        assert_eq!(
            run.results("kind name verdict"),
            ["Widget a valid", "Widget b invalid"],
            "{shown}"
        );
        assert_eq!(run.code, 1, "{shown}");
    }
}

#[test]
fn json_that_is_no_yaml_is_read() {
    let spec = json!({ "colour": "\u{7f}\u{fffe}\"\u{1f600}", "limits": { "k".repeat(1100): 1 } });
    let text = json_widget("w", spec).to_string();
    assert_eq!(Run::on(&text).results("verdict"), ["valid"]);
    assert_eq!(Run::on(text.replace('\u{1f600}', r"\ud83d\ude00")).code, 0);
    let half = Run::on(text.replace('\u{1f600}', r"\ud83d"));
    assert_eq!(half.errors("message"), ["this string has half of a surrogate pair"]);
}

#[test]
fn what_is_broken_hides_nothing_else() {
    let run = Run::on(
        [widget("a", "{}"), widget("b", "{size: ["), "hello\n".into(), widget("c", "{}")]
            .join("---\n"),
    );
    assert_eq!(run.results("name"), ["a", "c"]);
    assert_eq!((run.code, run.errors("line")), (2, vec!["11".into(), "13".into()]));

    let line = |name| json_widget(name, json!({})).to_string();
    let broken = || r#"{"kind": "Widget", "spec": {"#.to_owned();
    let run = Run::on([broken(), line("a"), broken(), line("b"), line("c"), broken()].join("\n"));
    assert_eq!(run.results("name line"), ["a 2", "b 4", "c 5"]);
    assert_eq!(run.errors("line"), ["1", "3", "6"]);

    let joined = Run::on(widget("a", "{size: 11}") + &widget("b", "{}"));
    assert_eq!(
        joined.errors("line message"),
        ["6 another resource starts here, in the same document"]
    );
}

#[test]
fn a_search_passes_over_what_is_no_manifest() {
    let scratch = with_crd();
    let kustomization = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n";
    scratch.write("app/a.yaml", widget("a", "{}"));
    scratch.write("app/chart/Chart.yaml", "apiVersion: v2\nname: chart\n");
    scratch.write("app/chart/templates/w.yaml", widget("{{ .Release.Name }}", "{}"));
    scratch.write("app/chart/values.yaml", "kind: Deployment\nsize: 1\n");
    scratch.write("app/latin-1.yaml", b"caf\xe9: 1\n");
    scratch.write(
        "app/prod/kustomization.yaml",
        format!("{kustomization}patches:\n- path: ./p.yaml\n"),
    );
    scratch.write("app/prod/p.yaml", widget("a", "{ports: [{number: 1}]}"));
    scratch.write("app/tsconfig.json", "{ // a comment\n \"a\" 1 }");
    let run = Run::new(&scratch, "app --crds crds.json");
    assert_eq!(run.results("verdict skipped"), ["valid null", "skipped local", "skipped patch"]);
    assert_eq!(
        (run.code, run.warnings("message")),
        (0, vec!["a chart's templates are left out".into()])
    );

    let named = |file| Run::new(&scratch, &format!("app/a.yaml app/{file} --crds crds.json"));
    assert_eq!(named("chart/values.yaml").code, 0);
    assert_eq!(named("latin-1.yaml").code, 2);
    assert!(named("chart/templates/w.yaml").errors("message")[0].contains("Helm template"));

    scratch.write("app/broken.yaml", widget("b", "["));
    assert_eq!(Run::new(&scratch, "app --crds crds.json").code, 2);
}

#[test]
fn long_inputs_keep_their_order_and_their_lines() {
    const COUNT: usize = 3000;
    let size = |index: usize| if index.is_multiple_of(7) { 11 } else { 1 };
    // Characters of several bytes fall across the ends of reads.
    let spec = |index| json!({ "size": size(index), "colour": "€".repeat(index % 50) });
    let objects =
        Vec::from_iter((0..COUNT).map(|it| json_widget(&format!("w{it}"), spec(it)).to_string()));
    let yaml = (0..COUNT).map(|it| widget(&format!("w{it}"), &spec(it).to_string()) + "---\n");
    let yaml = String::from_iter(yaml);
    let list = format!(r#"{{"kind":"List","items":[{}]}}"#, objects.join(",\n"));
    for (text, lines_each) in [
        (yaml.replace('\n', "\r"), 6),
        (yaml, 6),
        (objects.join("\n"), 1),
        (objects.concat(), 0),
        (list, 1),
    ] {
        let expected = (0..COUNT).map(|index| {
            let verdict = if size(index) > 10 { "invalid" } else { "valid" };
            format!("w{index} {} {verdict}", 1 + index * lines_each)
        });
        assert_eq!(Run::on(text).results("name line verdict"), Vec::from_iter(expected));
    }
}

#[test]
fn a_document_beyond_a_limit_is_refused_alone() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(10));
    let bomb = widget("bomb", "&a0 {}") + &String::from_iter((1..30).map(level));
    let run = Run::on(
        [bomb, widget("deep", &("[".repeat(200) + &"]".repeat(200))), widget("w", "{}")]
            .join("---\n"),
    );
    assert_eq!(run.results("name"), ["w"]);
    let errors = run.errors("message");
    assert!(
        errors[0].starts_with("aliases expand") && errors[1].contains("nested deeper"),
        "{errors:?}"
    );
}

#[test]
fn what_kubectl_cannot_read_is_an_error() {
    let tenfold = |name: &str| format!("[{}]", format!("*{name},").repeat(10));
    let copies = format!(
        "{{a: &a [0,0,0,0,0,0,0,0,0,0], b: &b {}, c: &c {}, d: {}}}",
        tenfold("a"),
        tenfold("b"),
        tenfold("c")
    );
    let huge = json_widget("w", json!({ "colour": 7 })).to_string().replace('7', "1e999");
    let list = "apiVersion: v1\nkind: List\nitems: {a: 1}\n".to_owned();
    let scratch = with_crd();
    for (text, said) in [
        (huge, "1 Kubernetes has no infinity and no NaN"),
        (widget("w", "{colour: !!int red}"), "5 this value is not of the type that its tag names"),
        (widget("w", "{size: !!null 1}"), "5 this value is not of the type that its tag names"),
        (widget("w", "{limits: {~: 1}}"), "5 the key `~` is read as null, which kubectl refuses"),
        (widget("w", &copies), "1 aliases expand this document over 100 times"),
        (list, "1 this `List` has no list of `items`"),
    ] {
        let path = scratch.write("in.yaml", &text);
        let run = Run::new(&scratch, "in.yaml --crds crds.json --unknown prune");
        assert_eq!((run.code, run.errors("line message")), (2, vec![said.to_owned()]));

        let Some(server) = crdsmith_tests::server::Server::shared() else { continue };
        let mut kubectl = server.kubectl(&["label", "--local", "a=b", "-o=json", "-f"]);
        assert!(!kubectl.arg(&path).output().unwrap().status.success(), "{text}");
        scratch.write("in.yaml", widget("w", "{limits: {a: &a 1, b: *a, '~': !!int 1}}"));
        assert!(kubectl.output().unwrap().status.success());
        assert_eq!(Run::new(&scratch, "in.yaml --crds crds.json").code, 0);
    }
}
