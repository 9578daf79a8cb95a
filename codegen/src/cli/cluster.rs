//! Reads CRDs from a cluster, through the user's kubeconfig.

use std::path::PathBuf;
use std::{collections::BTreeSet, error::Error, time::Duration};

use clap::Args;
use indicatif::ProgressBar;
use kube::api::{GetParams, ListParams};
use kube::config::KubeConfigOptions;
use kube::core::Request;
use kube::{Client, Config};
use serde_json::Value;

use super::{Terminal, kubeconfig, summary::count};
use crate::{Diagnostic, Diagnostics, Input, Place};

const API_VERSION: &str = "apiextensions.k8s.io/v1";
/// One CRD can be a megabyte.
const PAGE_SIZE: u32 = 50;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const READ_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Args)]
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
fn dns_name(name: &str) -> Result<String, &'static str> {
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
            let connection = self.connect().await?;
            self.choose(&connection, &terminal.progress("Reading CRDs from the cluster")).await
        })
    }

    async fn connect(&self) -> Result<Connection, Diagnostic> {
        let place = || self.kubeconfig.as_ref().map(Place::file).unwrap_or_default();
        let unusable = |error: &(dyn Error + 'static)| {
            let reason = kubeconfig::without_secrets(error);
            let error = place().error(format!("cannot use the kubeconfig: {reason}"));
            error.help("check that kubectl works with it, or name another with `--kubeconfig`")
        };
        let kubeconfig =
            kubeconfig::read(self.kubeconfig.as_deref()).map_err(|error| unusable(&error))?;

        let context = self.context.clone().or(kubeconfig.current_context.clone());
        let context = context.filter(|name| !name.is_empty()).ok_or_else(|| {
            place().error("the kubeconfig has no current context").help("name one with `--context`")
        })?;
        let known: Vec<_> = kubeconfig.contexts.iter().map(|known| &known.name).collect();
        if !known.contains(&&context) {
            let error = place().error(format!("the kubeconfig has no context `{context}`"));
            return Err(error.suggest(&context, known));
        }

        let options = KubeConfigOptions { context: Some(context.clone()), ..Default::default() };
        let config = Config::from_custom_kubeconfig(kubeconfig, &options).await;
        let mut config = config.map_err(|error| unusable(&error))?;
        if kubeconfig::has_broken_token(&config) {
            let message =
                format!("the token of context `{context}` has a line break or a control character");
            return Err(place().error(message).help("write the token on one line, without `|`"));
        }
        (config.connect_timeout, config.read_timeout) = (Some(CONNECT_TIMEOUT), Some(READ_TIMEOUT));
        config.default_retry = false;
        let client = Client::try_from(config).map_err(|error| unusable(&error))?;
        let request = Request::new(format!("/apis/{API_VERSION}/customresourcedefinitions"));
        Ok(Connection { client, request, context })
    }

    async fn choose(
        &self,
        connection: &Connection,
        progress: &ProgressBar,
    ) -> Result<Vec<Input>, Diagnostics> {
        let (mut inputs, mut problems) = (Vec::new(), Diagnostics::default());
        let (mut seen, mut absent) = (BTreeSet::new(), Vec::new());
        // A named CRD is fetched alone, which needs no right to list.
        for name in &self.names {
            match connection.get(name).await? {
                Some(crd) => inputs.push(connection.input(crd)),
                None => absent.push(name),
            }
        }
        let must_list = self.all_crds || !self.groups.is_empty();
        if must_list || !absent.is_empty() {
            let listed = connection.list(|crd| {
                let [name, group] = [&crd["metadata"]["name"], &crd["spec"]["group"]]
                    .map(|text| text.as_str().unwrap_or_default().to_owned());
                if self.all_crds || self.groups.contains(&group) {
                    inputs.push(connection.input(crd));
                }
                seen.insert((name, group));
                progress.set_message(format!("Read {} from the cluster", count(seen.len(), "CRD")));
            });
            // Otherwise the list is only for suggestions.
            problems.extend(listed.await.err().filter(|_| must_list));
            problems.stop_on_error()?;
        }

        let lacks = |what: String| {
            let error = format!("the cluster of context `{}` has no {what}", connection.context);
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

/// CRDs are read as plain JSON, since typed ones would drop keywords that are newer than we are.
struct Connection {
    client: Client,
    request: Request,
    context: String,
}

impl Connection {
    async fn get(&self, name: &str) -> Result<Option<Value>, Diagnostic> {
        let request = self.request.get(name, &GetParams::default());
        let response =
            async { self.client.request(request.map_err(kube::Error::BuildRequest)?).await };
        match response.await {
            Ok(crd) => Ok(Some(crd)),
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
            Err(error) => Err(self.explain(&error, "get")),
        }
    }

    async fn list(&self, mut visit: impl FnMut(Value)) -> Result<(), Diagnostic> {
        let mut params = ListParams::default().limit(PAGE_SIZE);
        loop {
            let request = self.request.list(&params).map_err(kube::Error::BuildRequest);
            let page = async { self.client.request::<Value>(request?).await };
            let mut page = page.await.map_err(|error| self.explain(&error, "list"))?;
            if let Some(Value::Array(items)) = page.get_mut("items").map(Value::take) {
                items.into_iter().for_each(&mut visit);
            }
            match page["metadata"]["continue"].as_str() {
                None | Some("") => return Ok(()),
                Some(token) => params = params.continue_token(token),
            }
        }
    }

    fn input(&self, crd: Value) -> Input {
        let name = crd["metadata"]["name"].as_str().unwrap_or_default();
        let name = format!("<{name} in {}>", self.context);
        let mut manifest = serde_json::Map::new();
        manifest.insert("apiVersion".into(), API_VERSION.into());
        manifest.insert("kind".into(), "CustomResourceDefinition".into());
        if let Value::Object(fields) = crd {
            manifest.extend(fields);
        }
        Input::Text { name, text: Value::Object(manifest).to_string() }
    }

    fn explain(&self, error: &kube::Error, verb: &str) -> Diagnostic {
        let (reason, help) = match error {
            kube::Error::Api(status) if status.code == 401 => {
                ("it did not accept the credentials".to_owned(), "log in again".to_owned())
            }
            kube::Error::Api(status) if status.code == 403 => (
                status.message.clone(),
                format!(
                    "ask for the right to {verb} customresourcedefinitions, or use another `--context`"
                ),
            ),
            kube::Error::Api(status) => (status.message.clone(), "try again".to_owned()),
            _ => (
                kubeconfig::root_cause_without_secrets(error),
                "check that it is running and in reach, as with `kubectl get crd`".to_owned(),
            ),
        };
        let message =
            format!("cannot read from the cluster of context `{}`: {reason}", self.context);
        Place::default().error(message).help(help)
    }
}
