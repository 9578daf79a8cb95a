//! The record that client-side `kubectl apply` keeps in an annotation.

use crdsmith_tests::command::assert_says;
use serde_json::{Value, json};

use super::support::{GROUP, Project, Stage, owned};

const RECORD: &str = "kubectl.kubernetes.io/last-applied-configuration";

#[tokio::test]
async fn after_a_drop_kubectl_removes_the_fields_that_a_converted_manifest_omits() {
    let Some(project) = Project::new("Brazier").await else { return };
    let apply = |version, name, spec: &Value, flags: &[&str]| {
        project.server.apply(&[json!(project.object(version, name, json!({"spec": spec})))], flags)
    };
    let old =
        json!({"size": 5, "soak": "10m", "litres": 40, "vents": [{"name": "top"}], "note": "n"});
    let new = json!({"capacity": 5, "soakSeconds": 600, "fuel": "40l", "ducts": [{"id": "top"}], "note": "n"});
    let names = ["client", "server", "tuned"];
    names.iter().for_each(|name| apply("v1", name, &old, &[]).unwrap());
    project.update("v1", "tuned", "tuner", json!({"spec": {"size": 6, "tick": 1}})).await.unwrap();
    project.advance(Stage::V2Stored);

    let said = project.migrate("--drop v1", 0);
    assert_says(&said, &["converted the last-applied annotation of 3 objects to v2"]);
    for name in names {
        let object = project.get(name).await;
        let record: Value =
            object["metadata"]["annotations"][RECORD].as_str().unwrap().parse().unwrap();
        // It has what was applied, and not what another manager has written since.
        assert_eq!((&record["apiVersion"], &record["spec"]), (&json!(format!("{GROUP}/v2")), &new));
        assert!(owned(&object, "kubectl-client-side-apply").to_string().contains(RECORD));
        assert!(!object.to_string().contains("crdsmith-migrate"), "{object}");
    }
    assert_says(&project.migrate("--drop v1", 0), &["Nothing to change"]);

    let (less, other) = (json!({"note": "n"}), json!({"capacity": 7}));
    apply("v2", "client", &less, &[]).unwrap();
    assert_eq!(project.get("client").await["spec"], less);
    // On the way to server-side apply, kubectl takes over what the record has, and only that.
    apply("v2", "server", &other, &["--server-side"]).unwrap();
    assert_eq!(project.get("server").await["spec"], other);
    assert_says(&apply("v2", "tuned", &other, &["--server-side"]).unwrap_err(), &["\"tuner\""]);
}
