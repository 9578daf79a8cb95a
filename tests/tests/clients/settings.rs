//! What the generator says about `[[subresource]]`, and what each client costs a crate.

use crdsmith::{Diagnostics, Generated, Settings};
use crdsmith_tests::fixture;

fn generate(case: &str, config: &str) -> Result<Generated, Diagnostics> {
    let mut settings = Settings::from_toml("crdsmith.toml", config)?;
    settings.inputs.push(fixture(&format!("cases/{case}/crds.yaml")).into());
    crdsmith::generate(&settings)
}

fn entry(keys: &str) -> String {
    format!("[[subresource]]\nkind = 'DatabaseCluster'\n{keys}\n")
}

#[test]
fn each_mistake_has_its_line_and_a_way_out() {
    let twice = entry("name = 'a'") + &entry("name = 'a'\nverb = 'delete'");
    let mistakes = [
        (entry("name = 'a'").replace("Cluster", "Clustre"), 2, "did you mean `DatabaseCluster`?"),
        (entry("name = 'a'\nverb = 'craete'"), 4, "did you mean `create`?"),
        (entry("name = 'a'\nexchange = 'txt'"), 4, "did you mean `text`?"),
        (entry("name = 'a'\nrespons = 'A'"), 4, "did you mean `response`?"),
        (entry("name = 'a'\nquery = { b = 'int' }"), 4, "did you mean `integer`?"),
        (entry("name = 'status'"), 3, "the CRD itself declares"),
        (entry("name = '../secrets'"), 3, "cannot be the name of a subresource"),
        (entry("name = ''"), 3, "cannot be the name of a subresource"),
        (entry("name = 'watch'"), 3, "already has a method `watch`"),
        (entry("name = 'a'\nmethod = 'fn'"), 4, "cannot be the name of a method"),
        (entry("name = 'a'\nrequest = 'A'"), 4, "a GET has no body"),
        (entry("name = 'a'\nresponse = '1 +'"), 4, "is not a Rust type"),
        (entry("name = 'a'\nresponse = 'A'\nexchange = 'text'"), 4, "only a JSON exchange"),
        (entry("name = 'a'\nverb = 'delete'\nexchange = 'exec'"), 4, "WebSocket"),
        (twice, 6, "two subresource methods named `a`"),
    ];
    for (config, line, words) in mistakes {
        let error = generate("database-cluster", &config).expect_err(&config).to_string();
        let has_line = error.contains(&format!("crdsmith.toml:{line}: "));
        assert!(has_line && error.contains(words), "{config}{error}");
    }
}

#[test]
fn a_crate_gets_only_the_clients_that_it_needs() {
    let has = |case, config: &str| {
        let dependencies = generate(case, config).unwrap().dependencies().to_owned();
        let is_on = |feature: &&str| dependencies.contains(&format!("\"{feature}\""));
        Vec::from_iter(["client", "exec"].into_iter().filter(is_on))
    };
    assert_eq!(has("status-without-subresource", ""), ["client"]);
    assert_eq!(has("database-cluster", ""), ["client"]);
    assert_eq!(has("scale-on-other-fields", ""), ["client"]);
    assert_eq!(has("database-cluster", &entry("name = 'a'")), ["client"]);
    let exec = entry("name = 'a'\nexchange = 'exec'");
    assert_eq!(has("database-cluster", &exec), ["client", "exec"]);
}
