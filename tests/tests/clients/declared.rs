//! The methods that `[[subresource]]` declares.

use std::collections::BTreeMap;
use std::sync::mpsc;

use kube::api::AttachParams;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tungstenite::Message;
use tungstenite::handshake::server::{Request, Response};

use crate::crds::infra_example_com::v1alpha1::DatabaseCluster;
use crate::crds::prelude::*;
use crate::loopback::{Log, connect, serve};

const ORDERS: &str = "/apis/infra.example.com/v1alpha1/namespaces/shop/databaseclusters/orders";

fn answering(body: impl ToString) -> (kube::Api<DatabaseCluster>, Log) {
    let body = body.to_string();
    serve(move |_| (200, body.clone()))
}

/// The one request so far, as its line, media type and body, without the object's own path.
fn request(log: &Log) -> [String; 3] {
    let [seen] = log.take().try_into().unwrap();
    [seen.line.replace(ORDERS, ""), seen.content_type, seen.body]
}

#[tokio::test]
async fn text_goes_both_ways_and_a_query_is_escaped() {
    let (api, log) = answering("line\n");
    assert_eq!(api.logs("orders", None, None).await.unwrap(), "line\n");
    assert_eq!(request(&log), ["GET /logs", "", ""]);
    api.logs("orders", Some("a&b #c"), Some(10)).await.unwrap();
    assert_eq!(request(&log)[0], "GET /logs?container=a%26b+%23c&tailLines=10");
    assert_eq!(api.script("orders", "VACUUM;").await.unwrap(), "line\n");
    assert_eq!(request(&log), ["PUT /script", "text/plain; charset=utf-8", "VACUUM;"]);
}

#[tokio::test]
async fn json_has_the_declared_types() {
    let (api, log) = answering(json!({"name": "nightly"}));
    let backup = api.backup("orders", &BTreeMap::from([("full".to_owned(), true)])).await.unwrap();
    assert_eq!(backup.name.as_deref(), Some("nightly"));
    assert_eq!(request(&log), ["POST /backup", "application/json", r#"{"full":true}"#]);
    api.cancel_backup("orders").await.unwrap();
    assert_eq!(request(&log), ["DELETE /backup", "", ""]);

    let (api, log) = answering(json!({"metadata": {"name": "orders"}}));
    let cluster: DatabaseCluster = api.tuning_live("orders", &json!({"a": null})).await.unwrap();
    assert_eq!(cluster.metadata.name.as_deref(), Some("orders"));
    let media_type = "application/merge-patch+json";
    assert_eq!(request(&log), ["PATCH /tuning/live", media_type, r#"{"a":null}"#]);

    let (api, log) = answering("");
    assert_eq!(api.restart("orders").await.unwrap(), Value::Null);
    assert_eq!(request(&log), ["POST /restart", "", ""]);
}

#[tokio::test]
async fn errors_keep_their_causes_and_a_bad_name_is_not_sent() {
    let status = json!({"code": 422, "details": {"causes": [{"field": "full"}]}});
    let (api, log) = serve::<DatabaseCluster>(move |_| (422, status.to_string()));
    assert!(api.restart("../other").await.is_err());
    assert!(log.take().is_empty());
    let exec = api.console("orders", &["psql"], &AttachParams::default(), None).await;
    for error in [api.restart("orders").await.err(), exec.err()] {
        let Some(kube::Error::Api(error)) = error else { panic!("{error:?}") };
        assert_eq!(error.details.unwrap().causes[0].field, "full");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[allow(clippy::result_large_err)]
async fn exec_streams_under_any_name() {
    let (sender, targets) = mpsc::channel();
    let api = connect::<DatabaseCluster>(move |stream| {
        let accept = |request: &Request, mut response: Response| {
            sender.send(request.uri().to_string()).unwrap();
            let protocol = "v4.channel.k8s.io".parse().unwrap();
            response.headers_mut().insert("sec-websocket-protocol", protocol);
            Ok(response)
        };
        let mut socket = tungstenite::accept_hdr(stream, accept).unwrap();
        // The first byte names the channel: 0 is stdin, 1 is stdout and 3 is the outcome.
        let input = socket.read().unwrap().into_data();
        socket.send(Message::binary([&[1], &*input[1..].to_ascii_uppercase()].concat())).unwrap();
        socket.send(Message::binary(&b"\x03{\"status\":\"Success\"}"[..])).unwrap();
        while socket.read().is_ok() {}
    });
    let (command, params) = (["psql", "-c a"], AttachParams::default().stdin(true));
    for path in ["/exec?", "/console?database=shop&"] {
        let mut process = match path {
            "/exec?" => api.exec("orders", &command, &params).await.unwrap(),
            _ => api.console("orders", &command, &params, Some("shop")).await.unwrap(),
        };
        let target = targets.recv().unwrap();
        assert!(target.starts_with(&format!("{ORDERS}{path}")), "{target}");
        assert!(target.contains("stdin=true") && target.ends_with("command=psql&command=-c+a"));

        let (mut stdin, mut output) = (process.stdin().unwrap(), String::new());
        stdin.write_all(b"select").await.unwrap();
        process.stdout().unwrap().read_to_string(&mut output).await.unwrap();
        assert_eq!(output, "SELECT");
        let outcome = process.take_status().unwrap().await.unwrap();
        assert_eq!(outcome.status.as_deref(), Some("Success"));
    }
}
