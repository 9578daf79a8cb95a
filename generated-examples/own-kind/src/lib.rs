//! An operator for `Site`, a kind that is written with kube-derive.

pub mod crds;
pub mod site;

use k8s_openapi::api::core::v1::Pod;
use kube::api::PatchParams;
use kube::{Api, Client, Resource, ResourceExt};

use self::crds::net_example_com::v1::Route;
use self::crds::prelude::*;
use self::crds::runtime::admission::{self, Hook, Hooks, Operation, Request, Verdict};
use self::site::{Content, v1::Site};

/// Gives a site its route, and says so in its status.
pub async fn reconcile(site: &Site, client: Client) -> kube::Result<Site> {
    let (name, namespace) = (site.name_any(), site.namespace().unwrap_or_default());
    let mut route = Route::partial(&name);
    route.metadata().owner_references().set(Vec::from_iter(site.controller_owner_ref(&())));
    route.spec().host().set(&site.spec.host);
    route.spec().service().set(&name);
    let routes = Api::<Route>::namespaced(client.clone(), &namespace);
    routes.apply(&PatchParams::apply("site-operator").force(), &route).await?;

    let sites = Api::<Site>::namespaced(client, &namespace);
    let written = sites.update_status_of(site, |status| {
        status.url = Some(format!("https://{}", site.spec.host));
        status.set_condition(StatusCondition::new("Ready", true, "Routed").observing(site));
        status.observe(site);
    });
    written.await
}

/// All that the operator's webhook server serves.
pub fn hooks() -> Hooks {
    let on_pods = Hook::mutating(tell_the_site).operations([Operation::Create]);
    Hooks::new()
        .mutate(lower_the_host)
        .validate(check_the_content)
        .with(on_pods)
        .convert(crds::CONVERSIONS)
}

async fn lower_the_host(site: &mut Site, _: &Request<Site>) -> admission::Result {
    site.spec.host.make_ascii_lowercase();
    Ok(())
}

async fn check_the_content(site: &Site, request: &Request<Site>) -> admission::Result<Verdict> {
    let mut verdict = Verdict::new();
    if matches!(&site.spec.content, Content::Git { url } if !url.starts_with("https://")) {
        verdict.invalid(request.path().spec().content().git().url(), "must use HTTPS");
    }
    Ok(verdict)
}

/// Gives each container of a pod with the label `site` that label as a variable.
async fn tell_the_site(pod: &mut Pod, _: &Request<Pod>) -> admission::Result {
    let Some(site) = pod.labels().get("site").cloned() else { return Ok(()) };
    let variable = k8s_openapi::api::core::v1::EnvVar {
        name: "SITE".into(),
        value: Some(site),
        value_from: None,
    };
    for container in pod.spec.iter_mut().flat_map(|spec| &mut spec.containers) {
        container.env.get_or_insert_default().push(variable.clone());
    }
    Ok(())
}
