//! Choosing kinds, and mistakes in `crdsmith.toml`. `types/overrides.rs` compiles its effects.

use crdsmith::{Conversion, ConversionRule, Exchange, Options, Override, QueryType, Settings};
use crdsmith::{Subresource, TypeChange, Undecided, Verb, Webhook};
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
        (on_widget("field-name = 'a'"), 2, "add a `path`"),
        (on_widget("replace = 'other::Widget'"), 3, "not a path in your own crate"),
        (on_widget("replace = 'crate::W'"), 3, "layout = \"module\""),
        (on_widget("replace = 'crate::W'\nderives = ['Eq']"), 2, "cannot be put on your own type"),
        (
            on_widget("replace = 'crate::W'\n") + &on_widget("path = 'spec'\ntype-name = 'A'"),
            5,
            "no other override applies",
        ),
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

#[test]
fn a_value_of_the_wrong_shape_is_shown_where_it_stands() {
    for (config, position, words) in [
        ("include = ['Widget', 3]", (1, 22), "expected a string"),
        ("name = 'é'\nkind-features = 'yes'", (2, 17), "expected a boolean"),
        ("runtime = 'git'", (1, 11), "this choice takes a value"),
        ("runtime = { gti = 'x' }", (1, 13), "unknown value `gti`"),
        ("layout = 3", (1, 10), "expected one of `crate`, `module`"),
        ("\n[[override]]\npath = 'spec'", (2, 1), "missing field `kind`"),
        ("[override]\nkind = 'Widget'", (1, 1), "write `[[name]]` above each"),
        ("[webhook]\nreplicas = 0", (2, 12), "expected a nonzero u16"),
        ("[webhook]\nreplicas = 99999999999999999999", (2, 12), "does not fit in 64 bits"),
        ("[[conversion.rule]]\nfrom = 1", (2, 8), "expected a path such as"),
        ("\nname = ", (2, 8), "quoted"),
    ] {
        let errors = Settings::from_toml("crdsmith.toml", config).unwrap_err();
        let place = &errors.iter().next().unwrap().place;
        assert_eq!(place.line.zip(place.column), Some(position), "{config}\n{errors}");
        assert!(errors.to_string().contains(words), "{config}\n{errors}");
    }
}

#[test]
fn a_later_layer_adds_to_lists_and_tables_and_replaces_other_values() {
    let earlier = "name = 'a'\nderives = ['Eq']\ngroups = { x = 'old', y = 'kept' }";
    let later = "\nname = 'b'\nderives = ['Hash']\ngroups = { x = 'new' }";
    let mut options = Options::from_toml("earlier", earlier).unwrap();
    options.add_all(Options::from_toml("later", later).unwrap());
    let settings = Settings::from_layers(None, options).unwrap();

    let joined = "name = 'b'\nderives = ['Eq', 'Hash']\ngroups = { x = 'new', y = 'kept' }";
    assert_eq!(settings, Settings::from_toml("joined", joined).unwrap());
    let places = settings.derives.iter().chain(settings.groups.values()).map(|it| it.place());
    assert_eq!(
        Vec::from_iter(places.map(|it| format!("{}:{}", it.file.unwrap(), it.line.unwrap()))),
        ["earlier:2", "later:3", "later:4", "earlier:3"]
    );
}

#[test]
fn the_constructors_reach_every_key() {
    let mut settings = Settings::default();
    let field = Override::new("K").path("p").field_name("f").type_name("T").replace("R");
    settings.overrides.push(field.derive("D").attribute("a").field_attribute("b"));
    let backup = Subresource::new("K", "n").verb(Verb::Create).exchange(Exchange::Text);
    let backup = backup.method("m").request("Q").response("A").query("q", QueryType::Boolean);
    settings.subresources.push(backup);
    let webhook = Webhook::new().name("n").namespace("s").image("i");
    let webhook = webhook.port(1.try_into().unwrap()).service_port(2.try_into().unwrap());
    let webhook = webhook.restorer_user("u").restorer_group("g");
    settings.webhook = Some(webhook.replicas(3.try_into().unwrap()));
    let rule = ConversionRule::new("K", ["v1", "v2"]).from("a").to(["b", "c"]).carry();
    let rule = rule.value("x", 1).value("y", "z").change(TypeChange::List).supply(0.5);
    let conversion = Conversion::new().undecided(Undecided::Carry).hub("K", "v2").module("m");
    let member = ConversionRule::default().within("w").rename("r", "s").drop().tie(["t"]).lossy();
    let member = member.key_field("k").value_field("v").supply_from("u").whole_object();
    let conversion = conversion.versions(["v3", "v4"]).set("x", [member]);
    settings.conversion = conversion.rule(rule.functions("f", "g").kind("L").use_set("x"));

    let config = "
        webhook = { name = 'n', namespace = 's', image = 'i', replicas = 3, port = 1, service-port = 2, restorers = { users = ['u'], groups = ['g'] } }
        [[override]]
        kind = 'K'
        path = 'p'
        field-name = 'f'
        type-name = 'T'
        replace = 'R'
        derives = ['D']
        attributes = ['a']
        field-attributes = ['b']
        [[subresource]]
        kind = 'K'
        name = 'n'
        verb = 'create'
        exchange = 'text'
        method = 'm'
        request = 'Q'
        response = 'A'
        query = { q = 'boolean' }
        [conversion]
        undecided = 'carry'
        hubs = { K = 'v2' }
        module = 'm'
        versions = ['v3', 'v4']
        [[conversion.set.x]]
        within = 'w'
        rename = { r = 's' }
        drop = true
        tie = ['t']
        lossy = true
        key-field = 'k'
        value-field = 'v'
        supply-from = 'u'
        whole-object = true
        [[conversion.rule]]
        kind = ['K', 'L']
        use = 'x'
        versions = ['v1', 'v2']
        from = 'a'
        to = ['b', 'c']
        carry = true
        values = { x = 1, y = 'z' }
        change = 'list'
        supply = 0.5
        functions = ['f', 'g']";
    assert_eq!(settings, Settings::from_toml("crdsmith.toml", config).unwrap());
}

#[test]
fn settings_deserialize_from_other_formats_without_places() {
    let settings: Settings = serde_json::from_value(json!({ "include": ["Widget"] })).unwrap();
    assert_eq!(settings.include, ["Widget".into()]);
    assert_eq!(settings.include[0].place(), crdsmith::Place::default());
}
