//! Partial objects.

use kube::Api;
use kube::api::{DeleteParams, ListParams, Patch, PatchParams};
use serde_json::json;

use crate::live::live_example_com::v1::Station;
use crate::live::live_example_com::v1::station::spec::{Mode, ports::Protocol};
use crate::live::prelude::*;
use crate::live::reports_example_com::v1::{Pump, PumpSpec};
use crate::{create, refusal, server, status_of};

#[tokio::test]
async fn a_second_manager_says_only_what_it_has_to_say() {
    let Some(server) = server().await else { return };
    let api = Api::<Pump>::default_namespaced(server.client().await);
    let mut whole = Partial::from(&Pump::new("north", PumpSpec::new("m9", 40)));
    whole.status().ready().set(true);
    whole.status().workers().set(3);
    api.apply(&PatchParams::apply("owner"), &whole).await.unwrap();
    api.apply_to_status(&PatchParams::apply("main"), &whole).await.unwrap();

    let (mut pump, me) = (Pump::partial("north"), PatchParams::apply("me"));
    pump.spec().paused().set(true);
    pump.status().last_backup().set("noon");
    api.apply(&me, &pump).await.unwrap();
    let live = api.apply_to_status(&me, &pump).await.unwrap();
    assert_eq!(json!(live.spec), json!({"model": "m9", "rate": 40, "paused": true}));
    assert_eq!(status_of(&live), json!({"ready": true, "workers": 3, "lastBackup": "noon"}));

    assert_eq!(live.extract("nobody").unwrap(), Pump::partial("north"));
    assert_eq!(
        live.extract_status("me").unwrap().as_json()["status"],
        json!({"lastBackup": "noon"})
    );
    let mut mine = live.extract("me").unwrap();
    assert_eq!(mine.spec().paused().get(), Some(true));
    mine.spec().paused().unset();
    assert_eq!(api.apply(&me, &mine).await.unwrap().spec, PumpSpec::new("m9", 40));

    pump.spec().rate().set(41);
    let conflicts = api.apply(&me, &pump).await.unwrap_err().field_conflicts();
    let [conflict] = &conflicts[..] else { panic!("{conflicts:?}") };
    assert_eq!(
        (&*conflict.field, &*conflict.manager, conflict.is_from_apply),
        ("spec.rate", "owner", true)
    );
}

#[tokio::test]
async fn one_that_is_tied_to_an_object_neither_creates_nor_touches_another() {
    let Some(api) = create::<Station>("tied", json!({})).await else { return };
    let (mut partial, me) =
        (Partial::of(&api.get("tied").await.unwrap()), PatchParams::apply("me"));
    partial.spec().size().set(1);
    api.delete("tied", &DeleteParams::default()).await.unwrap();
    refusal(api.apply(&me, &partial).await);
    assert!(api.get_opt("tied").await.unwrap().is_none());
    create::<Station>("tied", json!({})).await;
    refusal(api.apply(&me, &partial).await);
    assert_eq!(api.apply(&me, &partial.without_uid()).await.unwrap().spec.unwrap().size, Some(1));
}

#[tokio::test]
async fn the_last_member_can_be_taken_from_what_another_owns_even_inside_an_item() {
    let theirs = json!({"limits": {}, "ports": [{"port": 1}, {"port": 80, "options": {}}]});
    let Some(api) = create::<Station>("last", theirs).await else { return };
    let (before, me) = (api.get("last").await.unwrap(), PatchParams::apply("me"));
    let mut partial = Station::partial("last");
    partial.spec().limits().entry("cpu").set(1);
    partial.spec().ports().item(80, Protocol::Tcp).options().entry("idle").set(5);
    api.apply(&me, &partial).await.unwrap();
    assert_eq!(api.apply(&me, &Station::partial("last")).await.unwrap().spec, before.spec);
}

#[tokio::test]
async fn what_is_refused_offline_is_refused_by_the_server() {
    let Some(api) = create::<Station>("judged", json!({})).await else { return };
    type Edit = fn(&mut Partial<Station>);
    let edits: [(&str, Edit); 6] = [
        ("", |it| it.spec().ports().item(1, Protocol::Udp).name().set("a")),
        ("spec.title", |it| it.spec().title().set("far too long")),
        ("spec.mode", |it| it.spec().mode().set("Brisk")),
        ("spec.owner.name", |it| it.spec().owner().team().set("atomic, so whole")),
        ("spec.tags", |it| (0..10).for_each(|tag| it.spec().tags().insert(tag.to_string()))),
        ("metadata.labels", |it| it.metadata().labels().entry("a").set("no spaces")),
    ];
    for (field, edit) in edits {
        let mut partial = Station::partial("judged");
        edit(&mut partial);
        let ours = partial.validate().err().map(|errors| errors.causes()[0].field.clone());
        let answer = api.apply(&PatchParams::apply("me").dry_run(), &partial).await;
        let theirs =
            answer.is_err().then(|| refusal(answer).details.unwrap().causes[0].field.clone());
        // The server checks `selectableFields` too, and puts a dot before their paths.
        let theirs = theirs.map(|path| path.trim_start_matches('.').to_owned());
        assert_eq!((ours.as_deref().unwrap_or_default(), &theirs), (field, &ours));
    }
}

#[tokio::test]
async fn selectable_fields_filter_a_list() {
    let Some(api) = create::<Station>("picked", json!({"title": r"a,b=\", "size": 71})).await
    else {
        return;
    };
    create::<Station>("passed", json!({"title": r"a,b=\", "size": 71})).await;
    let fast = Patch::Merge(json!({"spec": {"mode": "Fast"}}));
    api.patch("passed", &PatchParams::default(), &fast).await.unwrap();
    let selector = Station::SPEC_TITLE.equals(r"a,b=\").and(Station::SPEC_SIZE.equals(71));
    let selector = selector.and(Station::SPEC_MODE.differs_from(Mode::Fast));
    let found = api.list(&ListParams::default().fields(&selector)).await.unwrap().items;
    assert_eq!(Vec::from_iter(found.iter().map(kube::ResourceExt::name_any)), ["picked"]);
}

#[tokio::test]
async fn fields_whose_owners_were_lost_are_taken_over_only_in_the_status() {
    let Some(api) = create::<Station>("orphan", json!({"size": 1})).await else { return };
    let (mut partial, me) = (Station::partial("orphan"), PatchParams::apply("me"));
    partial.status().phase().set("Old");
    api.apply_to_status(&me, &partial).await.unwrap();
    let forget = Patch::Merge(json!({"metadata": {"managedFields": [{}]}}));
    let orphan = api.patch("orphan", &PatchParams::default(), &forget).await.unwrap();
    assert_eq!(orphan.metadata.managed_fields, None);

    partial.spec().size().set(2);
    partial.status().phase().set("New");
    let conflicts = api.apply(&me, &partial).await.unwrap_err().field_conflicts();
    assert_eq!(conflicts[0].manager, "before-first-apply");
    assert_eq!(status_of(&api.apply_to_status(&me, &partial).await.unwrap())["phase"], "New");
}

#[tokio::test]
async fn the_last_item_can_be_given_up_though_an_update_has_set_a_field_in_it() {
    let Some(api) = create::<Station>("dangling", json!({})).await else { return };
    let (mut partial, me) = (Station::partial("dangling"), PatchParams::apply("me"));
    partial.status().ports().item(80, "TCP").edit(|port| {
        port.name().set("web");
        port.hosts().insert("a");
    });
    let live = api.apply_to_status(&me, &partial).await.unwrap();
    let live = api.update_status_of(&live, |it| {
        it.ports.as_mut().unwrap()[0].options = Some([("a".into(), 1)].into())
    });
    let mut mine = live.await.unwrap().extract_status("me").unwrap();
    mine.status().ports().item(80, "TCP").unset();
    let status = api.apply_to_status(&me, &mine).await.unwrap().status.unwrap_or_default();
    assert_eq!(status.ports.unwrap_or_default(), []);
}

#[tokio::test]
async fn a_whole_object_is_applied_with_all_its_fields() {
    let Some(server) = server().await else { return };
    let api = Api::<Pump>::default_namespaced(server.client().await);
    let whole = Pump::new("whole", PumpSpec::new("m9", 40).with_paused(true));
    let live = api.apply(&PatchParams::apply("owner"), &whole).await.unwrap();
    assert_eq!(live.spec, whole.spec);
    assert_eq!(live.extract("owner").unwrap().as_json()["spec"], json!(whole.spec));
}
