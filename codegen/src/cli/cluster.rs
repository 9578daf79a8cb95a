//! Reads CRDs from a cluster.

use std::{collections::BTreeSet, path::PathBuf};

use clap::Args;
use indicatif::ProgressBar;
use kube::api::{GetParams, ListParams};
use kube::core::{Request, Status};
use serde_json::Value;

use super::kubeconfig::{self, Connection};
use super::{Terminal, summary::count};
use crate::{Diagnostic, Diagnostics, Input, Place};

const API_VERSION: &str = "apiextensions.k8s.io/v1";
/// One CRD can be a megabyte.
const PAGE_SIZE: u32 = 50;
/// A list whose page token expires starts again. After so many times it is asked for in one piece,
/// which needs no token.
const PAGED_ATTEMPTS: usize = 3;

#[derive(Args, Default)]
#[command(next_help_heading = "From a cluster")]
#[group(skip)]
#[command(group = clap::ArgGroup::new("from-cluster").multiple(true))]
pub(super) struct Cluster {
    /// Read this CRD, named as `plural.group`; may be repeated
    #[arg(long = "crd", value_name = "NAME", group = "from-cluster", value_parser = dns_name)]
    names: Vec<String>,
    /// Read every CRD of this API group; may be repeated
    #[arg(long = "group", value_name = "GROUP", group = "from-cluster", value_parser = dns_name)]
    groups: Vec<String>,
    /// Read every CRD
    #[arg(long, group = "from-cluster")]
    all_crds: bool,
    /// The kubeconfig [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE", requires = "from-cluster")]
    kubeconfig: Option<PathBuf>,
    /// The context in the kubeconfig [default: its current context]
    #[arg(long, value_name = "NAME", requires = "from-cluster")]
    context: Option<String>,
}

/// A name goes into a URL, and so may hold nothing else.
pub(super) fn dns_name(name: &str) -> Result<String, &'static str> {
    let is_label = |label: &str| {
        !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let is_valid = name.split('.').all(is_label);
    is_valid.then(|| name.to_owned()).ok_or("a name has only letters, digits, `-` and `.`")
}

impl Cluster {
    /// Whether any CRD is to come from a cluster. Otherwise no kubeconfig is ever read.
    pub fn is_chosen(&self) -> bool {
        self.all_crds || !self.names.is_empty() || !self.groups.is_empty()
    }

    /// One input for each chosen CRD.
    pub fn fetch(&self, terminal: &Terminal) -> Result<Vec<Input>, Diagnostics> {
        if !self.is_chosen() {
            return Ok(Vec::new());
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Place::default().error(error.to_string()))?;
        runtime.block_on(async {
            // A credential plugin may prompt while this connects, so the spinner comes after.
            let connection =
                kubeconfig::connect(self.kubeconfig.as_deref(), self.context.as_deref())?;
            self.choose(
                &Crds::new(&connection),
                &terminal.progress("Reading CRDs from the cluster"),
            )
            .await
        })
    }

    async fn choose(
        &self,
        crds: &Crds<'_>,
        progress: &ProgressBar,
    ) -> Result<Vec<Input>, Diagnostics> {
        let (mut inputs, mut problems) = (Vec::new(), Diagnostics::default());
        let (mut seen, mut absent) = (BTreeSet::new(), Vec::new());
        // A named CRD is fetched alone, which needs no right to list.
        for name in &self.names {
            match crds.get(name).await? {
                Some(crd) => inputs.push(crds.input(crd)),
                None => absent.push(name),
            }
        }
        let must_list = self.all_crds || !self.groups.is_empty();
        if must_list || !absent.is_empty() {
            let listed = crds.list(progress, |crd| {
                let [name, group] = [&crd["metadata"]["name"], &crd["spec"]["group"]]
                    .map(|text| text.as_str().unwrap_or_default().to_owned());
                let is_chosen = self.all_crds || self.groups.contains(&group);
                ((name, group), is_chosen.then(|| crds.input(crd)))
            });
            // Unless it must be had, the list is only for suggestions.
            let listed = listed.await.or_else(|it| if must_list { Err(it) } else { Ok(vec![]) })?;
            for (names, input) in listed {
                seen.insert(names);
                inputs.extend(input);
            }
        }

        let lacks = |what: String| {
            let error = format!("{} has no {what}", crds.connection.cluster());
            Place::default().error(error).help("see what it has with `kubectl get crd`")
        };
        let suggest = |error: Diagnostic, word, known: Vec<&String>| {
            if known.is_empty() { error } else { error.suggest(word, known) }
        };
        let (names, groups): (Vec<_>, Vec<_>) = seen.iter().map(|(a, b)| (a, b)).unzip();
        for name in absent {
            problems.push(suggest(lacks(format!("CRD `{name}`")), name, names.clone()));
        }
        for group in self.groups.iter().filter(|group| !groups.contains(group)) {
            problems.push(suggest(
                lacks(format!("CRD in the group `{group}`")),
                group,
                groups.clone(),
            ));
        }
        problems.extend((self.all_crds && seen.is_empty()).then(|| lacks("CRDs".to_owned())));
        problems.stop_on_error().map(|()| inputs)
    }
}

/// The input for one CRD.
pub(super) async fn fetch_one(
    connection: &Connection,
    name: &str,
) -> Result<Vec<Input>, Diagnostics> {
    let cluster = Cluster { names: vec![name.to_owned()], ..Cluster::default() };
    cluster.choose(&Crds::new(connection), &ProgressBar::hidden()).await
}

/// CRDs are read as plain JSON, since typed ones would drop keywords that are newer than we are.
struct Crds<'a> {
    connection: &'a Connection,
    request: Request,
}

impl<'a> Crds<'a> {
    fn new(connection: &'a Connection) -> Self {
        let request = Request::new(format!("/apis/{API_VERSION}/customresourcedefinitions"));
        Self { connection, request }
    }

    async fn get(&self, name: &str) -> Result<Option<Value>, Diagnostic> {
        let request = self.request.get(name, &GetParams::default());
        let response = async {
            self.connection
                .client
                .request::<Value>(request.map_err(kube::Error::BuildRequest)?)
                .await
        };
        // A gateway, or a wrong path in `server`, gives a 404 too, but that one names no object.
        let names_it = |status: &Status| status.details.as_ref().is_some_and(|it| it.name == name);
        match response.await {
            Ok(crd) if crd["metadata"]["name"] == name => Ok(Some(crd)),
            Ok(_) => Err(self.unexpected("that CRD")),
            Err(kube::Error::Api(status)) if status.code == 404 && names_it(&status) => Ok(None),
            Err(error) => Err(self.explain(&error, "get")),
        }
    }

    /// What `keep` makes of each CRD, all of one moment.
    async fn list<T>(
        &self,
        progress: &ProgressBar,
        keep: impl Fn(Value) -> T,
    ) -> Result<Vec<T>, Diagnostic> {
        let (mut kept, mut attempts) = (Vec::new(), 1);
        let mut params = ListParams::default().limit(PAGE_SIZE);
        loop {
            let request = self.request.list(&params).map_err(kube::Error::BuildRequest);
            let mut page =
                match async { self.connection.client.request::<Value>(request?).await }.await {
                    Ok(page) => page,
                    Err(kube::Error::Api(status))
                        if status.code == 410 && params.continue_token.is_some() =>
                    {
                        kept.clear();
                        params.continue_token = None;
                        params.limit = params.limit.filter(|_| attempts < PAGED_ATTEMPTS);
                        attempts += 1;
                        continue;
                    }
                    Err(error) => return Err(self.explain(&error, "list")),
                };
            let Some(Value::Array(items)) = page.get_mut("items").map(Value::take) else {
                return Err(self.unexpected("a list of CRDs"));
            };
            kept.extend(items.into_iter().map(&keep));
            progress.set_message(format!("Read {} from the cluster", count(kept.len(), "CRD")));
            match page["metadata"]["continue"].as_str() {
                None | Some("") => return Ok(kept),
                Some(token) => params = params.continue_token(token),
            }
        }
    }

    fn input(&self, crd: Value) -> Input {
        let name = crd["metadata"]["name"].as_str().unwrap_or_default();
        let name =
            format!("<{name} in {}>", self.connection.context.as_deref().unwrap_or("the cluster"));
        let mut manifest = serde_json::Map::new();
        manifest.insert("apiVersion".into(), API_VERSION.into());
        manifest.insert("kind".into(), "CustomResourceDefinition".into());
        if let Value::Object(fields) = crd {
            manifest.extend(fields);
        }
        Input::Text { name, text: Value::Object(manifest).to_string() }
    }

    /// For a success with another body, such as a gateway's request to log in.
    fn unexpected(&self, wanted: &str) -> Diagnostic {
        let cluster = self.connection.cluster();
        let message = format!("cannot read from {cluster}: its answer is not {wanted}");
        Place::default().error(message).help("check the cluster's `server` in the kubeconfig")
    }

    fn explain(&self, error: &kube::Error, verb: &str) -> Diagnostic {
        self.connection.explain(error, "read from", &format!("{verb} customresourcedefinitions"))
    }
}
