//! Sources at URLs, credentials, and servers that go wrong.

use std::net::TcpListener;
use std::process::{Command, Stdio};

use crdsmith_tests::command::{assert_says, small_crd};
use crdsmith_tests::scratch::succeed;

use super::{Project, SECRET, grown_widget};
use crate::mock::{Mock, response, tls};

fn manifest(text: &str) -> String {
    response(200, "content-type: application/yaml", &format!("{SECRET}---\n{text}"))
}

fn redirect(to: &Mock) -> String {
    response(302, &format!("location: http://{}/file?signature=hunter2", to.address), "")
}

#[test]
fn a_manifest_is_fetched_with_credentials_that_are_kept_nowhere() {
    let storage =
        Mock::answering(None, vec![manifest(&small_crd("Widget")), manifest(&grown_widget())]);
    let (project, server) = (Project::new(), Mock::answering(None, vec![redirect(&storage); 2]));
    let url = |secret: &str| {
        format!("url = 'http://me:{secret}@{}/crds.yaml?ref=v1&token={secret}'", server.address)
    };
    project.source(&url("hunter2"));
    let said = project.run("update") + &project.run("update");
    assert_says(&said, &["Updated up from sha256:", "spec.colour: new string"]);
    assert_says(&server.requests()[0], &["token=hunter2", "authorization: basic"]);
    assert!(!storage.requests()[0].contains("authorization"));
    assert!(!said.contains("hunter2") && !project.has_saved("hunter2"), "{said}");
    assert_says(&project.0.read("app/types/README.md"), &["/crds.yaml?ref=v1` at `sha256:"]);

    project.source(&url("renewed"));
    project.run("generate --check");
}

#[test]
fn only_generate_takes_a_url_as_an_argument() {
    let (project, server) =
        (Project::new(), Mock::answering(None, vec![manifest(&small_crd("Widget"))]));
    let url = format!("http://hunter2@{}/crds.yaml", server.address);
    project.0.write("app/url.toml", format!("inputs = ['{url}']"));
    for command in [
        format!("lint {url}"),
        format!("diff {url}"),
        "generate --config url.toml --out try".to_owned(),
    ] {
        let error = project.refused(&command);
        assert_says(&error, &["[[source]]"]);
        assert!(!error.contains("hunter2") && server.requests().is_empty(), "{error}");
    }
    assert_says(&project.run(&format!("generate {url} --out try")), &["Generated 1 kind"]);
    assert!(project.0.read("app/try/README.md").contains(&url.replace("hunter2@", "")));
}

#[test]
fn a_bad_answer_changes_nothing() {
    let project = Project::locked();
    let cut = manifest(&small_crd("Widget")).replace("            type: object\n", "");
    for (answer, message) in [
        (response(404, "a: b", ""), "status 404"),
        (response(200, "a: b", "\n<!DOCTYPE html>"), "is a web page"),
        (manifest(""), "has no CustomResourceDefinition"),
        (manifest("a: {hunter2"), "error"),
        (cut, "cannot fetch"),
        ("HTTP/1.1 200 OK\r\ncontent-length: 999999999\r\n\r\n".to_owned(), "limit of 160 MiB"),
    ] {
        let server = Mock::answering(None, vec![answer]);
        project.source(&format!("url = 'http://hunter2@{}/crds.yaml'", server.address));
        let error = project.refused("update");
        assert_says(&error, &[message]);
        assert!(!error.contains("hunter2"), "{error}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn https_needs_a_trusted_certificate_and_never_falls_back_to_http() {
    let issue = || rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (project, own, plain) =
        (Project::new(), issue(), Mock::answering(None, vec![manifest("")]));
    let answers = vec![String::new(), redirect(&plain), manifest(&small_crd("Widget"))];
    let server = Mock::answering(tls(&own.cert, &own.signing_key), answers);
    project.source(&format!("url = 'https://{}/crds.yaml'", server.address));
    for (trusted, is_fetched) in
        [(issue().cert.pem(), false), (own.cert.pem(), false), (own.cert.pem(), true)]
    {
        let output = project
            .command("update")
            .env("SSL_CERT_FILE", project.0.write("roots", trusted))
            .output()
            .unwrap();
        assert_eq!(output.status.success(), is_fetched, "{output:?}");
    }
    assert_eq!((server.requests().len(), plain.requests().len()), (2, 0));
}

#[test]
fn a_silent_server_or_an_interruption_changes_nothing() {
    let project = Project::locked();
    for lines in ["url = 'URL'", "git = 'URL'\ntag = 'v1'\npaths = ['.']"] {
        let listen = || {
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            project.source(
                &lines.replace("URL", &format!("http://{}/a", listener.local_addr().unwrap())),
            );
            listener
        };
        let _silent = listen();
        assert_says(&project.refused("update --timeout 1"), &["longer than the limit of 1 s"]);

        let (listener, before) = (listen(), project.files());
        let mut update = project.command("update").stderr(Stdio::null()).spawn().unwrap();
        let _connection = listener.accept().unwrap();
        succeed(Command::new("sh").args(["-c", &format!("kill {}", update.id())]));
        assert_eq!(update.wait().unwrap().code(), None);
        assert!(project.files() == before);
    }
}

#[test]
fn gits_own_messages_show_no_credentials() {
    let project = Project::new();
    for code in [401, 404, 500] {
        let server = Mock::answering(
            None,
            vec![response(code, "www-authenticate: Basic realm=\"a\"", ""); 3],
        );
        project.source(&format!(
            "git = 'http://hunter2@{}/a?key=hunter2'\ntag = 'v1'\npaths = ['.']",
            server.address
        ));
        let error = project.refused("update");
        assert!(error.contains("git says") && !error.contains("hunter2"), "{error}");
    }
}
