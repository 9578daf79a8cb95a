//! Choosing kinds, and mistakes in `crdsmith.toml`. `types/overrides.rs` compiles its effects.

use crdsmith_tests::crd::{crd, generate, object};
use serde_json::{Value, json};

fn crds() -> [Value; 2] {
    let spec = object(
        json!({ "size": { "type": "integer" }, "parts": { "type": "array", "items": object(json!({})) } }),
    );
    let mut widget = crd("Widget", object(json!({ "spec": spec })));
    let mut older = widget["spec"]["versions"][0].clone();
    (older["name"], older["storage"]) = ("v1beta1".into(), false.into());
    widget["spec"]["versions"].as_array_mut().unwrap().push(older);
    [widget, crd("Gadget", object(json!({})))]
}

#[test]
fn kinds_and_versions_can_be_chosen() {
    for (config, counts) in [
        ("", (2, 3)),
        ("include = ['Widget']", (1, 2)),
        ("include = ['example.com/v1']", (2, 2)),
        ("include = ['Widget/v1beta1']", (1, 1)),
        ("include = ['Widget']\nexclude = ['v1']", (1, 1)),
    ] {
        let generated = generate(&crds(), config).unwrap();
        assert_eq!((generated.kinds(), generated.versions()), counts, "{config}");
    }
}

#[test]
fn each_mistake_names_its_line_and_a_remedy() {
    let on_widget = |rest| format!("[[override]]\nkind = 'Widget'\n{rest}");
    for (config, line, words) in [
        ("\nincldue = []".to_owned(), 2, "did you mean `include`?"),
        ("layout = 'modul'".to_owned(), 1, "did you mean `module`?"),
        ("include = ['Widgit']".to_owned(), 1, "did you mean `Widget`?"),
        ("[groups]\n'exmple.com' = 'ex'".to_owned(), 2, "did you mean `example.com`?"),
        ("[groups]\n'example.com' = '../up'".to_owned(), 2, "snake_case"),
        ("derives = ['serde::Serialize']".to_owned(), 1, "implemented already"),
        ("attributes = ['fn main() {}']".to_owned(), 1, "not an attribute"),
        ("[[override]]\nkind = 'Gadgt'".to_owned(), 2, "did you mean `Gadget`?"),
        (on_widget("path = 'spec.sise'\nfield-name = 'n'"), 3, "did you mean `size`?"),
        (on_widget("path = 'spec.size[*]'\nreplace = 'u8'"), 3, "no list or map"),
        (on_widget("path = 'spec.size'\ntype-name = 'Size'"), 3, "no struct or enum"),
        (on_widget("path = 'spec.size'\nfield-name = 'type'"), 4, "not a Rust name"),
        (on_widget("path = 'spec.size'\nfieldname = 'n'"), 4, "did you mean `field-name`?"),
        (on_widget("replace = 'u8'"), 2, "add a `path`"),
    ] {
        let errors = generate(&crds(), &config).unwrap_err().to_string();
        assert!(
            errors.contains(&format!("crdsmith.toml:{line}:")) && errors.contains(words),
            "{config}\n{errors}"
        );
    }
}

#[test]
fn a_name_cannot_be_given_twice() {
    let rename =
        |path| format!("[[override]]\nkind = 'Widget'\npath = '{path}'\nfield-name = 'same'\n");
    let errors = generate(&crds(), &(rename("spec.size") + &rename("spec.parts"))).unwrap_err();
    assert!(errors.to_string().contains("`same` to two things"), "{errors}");
}
