//! `[[source]]` tables with mistakes. None of them reaches git.

use crdsmith_tests::command::assert_says;

use super::Project;

#[test]
fn no_value_becomes_an_option_a_command_or_another_folder() {
    let project = Project::new();
    let good = project.0.read("app/crdsmith.toml");
    for (old, new, message) in [
        ("../upstream", "--upload-pack=touch ran", "begins with `-`"),
        ("../upstream", "ssh://-oProxyCommand=x/a", "begins with `-`"),
        ("../upstream", "ext::touch ran", "not the address of a git repository"),
        ("../upstream", "helper://127.0.0.1/a", "not the address of a git repository"),
        ("v1.0.0", "--upload-pack=x", "cannot be the name of a tag"),
        ("v1.0.0", "v1.0.0:refs/heads/x", "cannot be the name of a tag"),
        ("v1.0.0", "*", "cannot be the name of a tag"),
        ("tag = 'v1.0.0'", "rev = 'abc123'", "whole hash"),
        ("tag = 'v1.0.0'", "", "exactly one of `tag`"),
        ("tag = 'v1.0.0'", "tag = 'a'\nbranch = 'b'", "exactly one of `tag`"),
        ("'crds'", "'../private'", "not a path inside"),
        ("'crds'", "'/crds'", "not a path inside"),
        ("'crds'", "'--output=x'", "nothing at"),
        ("'crds'", "", "needs `paths`"),
        ("'up'", "'../up'", "needs another name"),
        ("git =", "url =", "no use for `tag`"),
        ("git = '../upstream'", "", "exactly one of `git` and `url`"),
        (
            "[[source]]",
            "[[source]]\nname = 'up'\nurl = 'file:///a'\n[[source]]",
            "two sources are named",
        ),
    ] {
        project.0.write("app/crdsmith.toml", good.replace(old, new));
        assert_says(&project.refused("update"), &[message, "crdsmith.toml:"]);
    }
    project.0.write("app/crdsmith.toml", good);
    assert_says(&project.refused("update upp"), &["did you mean `up`"]);
}

#[test]
fn a_mistake_beside_credentials_does_not_show_them() {
    let project = Project::new();
    for config in [
        "[[source]]\nname = 'up'\nurl = 'URL",
        "[[source]]\nname = 'up'\nuri = 'URL'",
        "source = [{ name = 'Up', url = 'URL' }]",
        "source = ['URL']",
        "[[source]]\nname = 'up'\nurl = '127.0.0.1/a?token=hunter2'",
        "[[source]]\nname = 'up'\ngit = 'me:hunter2@127.0.0.1/a'\ntag = 'a'\npaths = ['.']",
        "[[source]]\nname = 'up'\nurl = 'http://me:a/hunter2@127.0.0.1/a'",
    ] {
        project
            .0
            .write("app/crdsmith.toml", config.replace("URL", "http://me:hunter2@127.0.0.1/a"));
        let error = project.refused("update");
        assert!(error.contains("crdsmith.toml:") && !error.contains("hunter2"), "{error}");
    }
}
