//! Connects to the cluster that kubectl would.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, error::Error, fs, io, net::Ipv6Addr, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Response;
use http::header::{HeaderValue, USER_AGENT};
use kube::Client;
use kube::client::{ClientBuilder, retry::RetryPolicy};
use kube::config::{AuthInfo, Cluster, Config, Kubeconfig, KubeconfigError};
use tower::util::{MapResultLayer, option_layer};
use tower::{BoxError, buffer::BufferLayer, filter::FilterLayer, retry::RetryLayer};

use super::failure::{Redirected, unusable};
use super::proxy::{self, Proxy};
use super::{identity, plugin};
use crate::{Diagnostic, Place};

const AGENT: &str = concat!("crdsmith/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const READ_TIMEOUT: Duration = Duration::from_secs(60);
/// As many as client-go makes. kube's own policy would wait for minutes without a word.
const RETRIES: u32 = 10;
/// The first and the longest wait before a retry, unless the server asks for more.
const BACKOFF: [Duration; 2] = [Duration::from_millis(20), Duration::from_secs(2)];
/// How many requests may wait for the connection.
const QUEUE: usize = 1024;

/// Where a pod has its `token` and `ca.crt`, and the variable that names another folder.
const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const SERVICE_ACCOUNT_VARIABLE: &str = "CRDSMITH_SERVICE_ACCOUNT_DIR";

/// A client, and what messages say of its cluster.
pub(super) struct Connection {
    /// It retries a request that is answered with 429, 503 or 504.
    pub client: Client,
    /// The kubeconfig's context. There is none for a pod's service account.
    pub context: Option<String>,
    /// The host and port, without any user or password.
    pub address: String,
    pub proxy: Option<Proxy>,
}

/// A server, and who to be there.
struct ClusterAndUser {
    context: Option<String>,
    cluster: Cluster,
    user: AuthInfo,
    namespace: Option<String>,
}

/// Makes a client from the arguments `--kubeconfig` and `--context`. No request is sent, but a
/// credential plugin may run, and prompt.
pub(super) fn connect(
    file: Option<&Path>,
    context: Option<&str>,
) -> Result<Connection, Diagnostic> {
    let place = || file.map(Place::file).unwrap_or_default();
    let target = choose(file, context, place())?;
    let source = if target.context.is_some() { "kubeconfig" } else { "pod's service account" };
    let unusable = |error: Box<dyn Error>| unusable(source, place(), &*error, Some(&target.user));
    let mut config = config(&target).map_err(unusable)?;
    let stated = target.cluster.proxy_url.as_deref();
    let proxy = Proxy::choose(&config.cluster_url, stated, |name| env::var(name).ok())?;
    config.proxy_url = proxy.as_ref().map(|proxy| proxy.url.clone());
    let address = proxy::host_and_port(&config.cluster_url).to_owned();
    let client = client(config).map_err(unusable)?;
    Ok(Connection { client, context: target.context, address, proxy })
}

/// As with kubectl, a pod's service account is used only if nothing else names a cluster.
fn choose(
    file: Option<&Path>,
    context: Option<&str>,
    place: Place,
) -> Result<ClusterAndUser, Diagnostic> {
    let kubeconfig = read(file);
    let names_no_cluster = match &kubeconfig {
        Ok(kubeconfig) => kubeconfig.current_context.as_deref().is_none_or(str::is_empty),
        Err(KubeconfigError::ReadConfig(cause, _)) => cause.kind() == io::ErrorKind::NotFound,
        Err(error) => matches!(error, KubeconfigError::FindPath),
    };
    if names_no_cluster
        && file.is_none()
        && context.is_none()
        && let Some(target) = service_account()
    {
        return Ok(target);
    }
    let unusable = |error: KubeconfigError| unusable("kubeconfig", place.clone(), &error, None);
    let kubeconfig = kubeconfig.map_err(unusable)?;
    let name = context.or(kubeconfig.current_context.as_deref()).filter(|name| !name.is_empty());
    let Some(name) = name else {
        let error = place.error("the kubeconfig has no current context");
        return Err(error.help("name one with `--context`"));
    };
    let Some(named) = kubeconfig.contexts.iter().find(|known| known.name == name) else {
        let error = place.error(format!("the kubeconfig has no context `{name}`"));
        return Err(error.suggest(name, kubeconfig.contexts.iter().map(|known| &known.name)));
    };
    let context = named.context.clone().unwrap_or_default();
    let cluster = kubeconfig.clusters.iter().find(|known| known.name == context.cluster);
    let cluster = (cluster.and_then(|named| named.cluster.clone()))
        .ok_or_else(|| unusable(KubeconfigError::LoadClusterOfContext(context.cluster.clone())))?;
    let user = kubeconfig.auth_infos.iter().find(|it| Some(&it.name) == context.user.as_ref());
    let user = user.and_then(|named| named.auth_info.clone()).unwrap_or_default();
    if let Some(repeated) = repeated_name(&kubeconfig) {
        let error = place.error(format!("the kubeconfig defines the {repeated} twice"));
        return Err(error.help("remove one of them: kubectl refuses this too"));
    }
    Ok(ClusterAndUser {
        context: Some(name.to_owned()),
        cluster,
        user,
        namespace: context.namespace,
    })
}

/// Such as "user `admin`". A name in several files is no repeat, since merging keeps the first.
fn repeated_name(kubeconfig: &Kubeconfig) -> Option<String> {
    let contexts = kubeconfig.contexts.iter().map(|it| ("context", &it.name));
    let clusters = kubeconfig.clusters.iter().map(|it| ("cluster", &it.name));
    let users = kubeconfig.auth_infos.iter().map(|it| ("user", &it.name));
    let mut seen = BTreeSet::new();
    let (sort, name) = contexts.chain(clusters).chain(users).find(|it| !seen.insert(*it))?;
    Some(format!("{sort} `{name}`"))
}

/// The named file, or what kubectl would read. It passes over missing files in `$KUBECONFIG`.
fn read(named: Option<&Path>) -> Result<Kubeconfig, KubeconfigError> {
    if let Some(path) = named {
        return Kubeconfig::read_from(path);
    }
    let listed = env::var_os("KUBECONFIG").unwrap_or_default();
    // A file that may exist is read, and fails. To pass over it would let a later file name the user.
    let present = env::split_paths(&listed).filter(|path| path.try_exists().unwrap_or(true));
    let merged = present.map(Kubeconfig::read_from).reduce(|first, next| {
        let mut first = first?;
        // kubectl writes an empty one where there is none.
        first.current_context.take_if(|name| name.is_empty());
        first.merge(next?)
    });
    merged.unwrap_or_else(Kubeconfig::read)
}

/// The cluster that this program runs in, if it does. See client-go's `rest.InClusterConfig`.
fn service_account() -> Option<ClusterAndUser> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let (host, port) = (variable("KUBERNETES_SERVICE_HOST")?, variable("KUBERNETES_SERVICE_PORT")?);
    let host = if host.parse::<Ipv6Addr>().is_ok() { format!("[{host}]") } else { host };
    let folder = variable(SERVICE_ACCOUNT_VARIABLE).map_or(SERVICE_ACCOUNT.into(), PathBuf::from);
    let file = |name| Some(folder.join(name)).filter(|path| path.is_file());
    let text = |path: PathBuf| path.to_string_lossy().into_owned();
    let (mut cluster, mut user) = (Cluster::default(), AuthInfo::default());
    user.token_file = Some(text(file("token")?));
    cluster.server = Some(format!("https://{host}:{port}"));
    cluster.certificate_authority = file("ca.crt").map(text);
    Some(ClusterAndUser { context: None, cluster, user, namespace: None })
}

/// `Config::from_custom_kubeconfig` would do this, but it also chooses a proxy, and fails on a
/// `NO_PROXY` that kubectl takes.
fn config(
    ClusterAndUser { cluster, user, namespace, .. }: &ClusterAndUser,
) -> Result<Config, Box<dyn Error>> {
    let server = cluster.server.as_deref().ok_or(KubeconfigError::MissingClusterUrl)?;
    // Without a scheme, kubectl speaks plain HTTP and sends no credentials, which is seldom meant.
    if !server.contains("://") {
        return Err("the cluster's `server` starts with neither `https://` nor `http://`".into());
    }
    let mut config = Config::new(server.parse().map_err(KubeconfigError::ParseClusterUrl)?);
    // kubectl would log in with these, in the place of the user's credentials.
    if config.cluster_url.authority().is_some_and(|it| it.as_str().contains('@')) {
        return Err("the cluster's `server` has a user name in it".into());
    }
    config.root_cert = authorities(cluster)
        .map_err(|error| format!("failed to load the certificate authority: {error}"))?;
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify == Some(true);
    if config.accept_invalid_certs && config.root_cert.is_some() {
        return Err(
            "the cluster has both a certificate authority and `insecure-skip-tls-verify`".into()
        );
    }
    config.tls_server_name = cluster.tls_server_name.clone().filter(|name| !name.is_empty());
    config.auth_info =
        identity::of(user.clone(), config.cluster_url.scheme_str() == Some("https"))?;
    if let Some(exec) = config.auth_info.exec.as_mut().filter(|it| it.provide_cluster_info) {
        exec.cluster = Some(cluster.try_into()?);
    }
    if let Some(namespace) = namespace {
        config.default_namespace.clone_from(namespace);
    }
    config.headers.push((USER_AGENT, HeaderValue::from_static(AGENT)));
    (config.connect_timeout, config.read_timeout) = (Some(CONNECT_TIMEOUT), Some(READ_TIMEOUT));
    config.default_retry = false;
    Ok(config)
}

/// The certificates to trust, as DER, if they are not the system's.
fn authorities(cluster: &Cluster) -> Result<Option<Vec<Vec<u8>>>, Box<dyn Error>> {
    let stated = |field: &Option<String>| field.clone().filter(|text| !text.is_empty());
    let inline = stated(&cluster.certificate_authority_data);
    let bundle = match (inline, stated(&cluster.certificate_authority)) {
        (Some(_), _) if identity::is_file(&cluster.certificate_authority) => {
            return Err(
                "the cluster has both `certificate-authority` and `certificate-authority-data`"
                    .into(),
            );
        }
        (Some(data), _) => BASE64_STANDARD.decode(data.replace(['\r', '\n'], ""))?,
        (None, Some(path)) => fs::read(&path).map_err(|error| format!("{path}: {error}"))?,
        (None, None) => return Ok(None),
    };
    let blocks = pem::parse_many(bundle)?.into_iter().filter(|it| it.tag() == "CERTIFICATE");
    Ok(Some(blocks.map(pem::Pem::into_contents).collect()))
}

fn client(mut config: Config) -> Result<Client, Box<dyn Error>> {
    let retries = RetryLayer::new(RetryPolicy::new(BACKOFF[0], BACKOFF[1], RETRIES, true)?);
    let token = option_layer(plugin::take_token_layer(&mut config)?);
    // A retry needs a service that can be cloned, which the buffer gives.
    let builder = ClientBuilder::try_from(config)?.with_layer(&BufferLayer::new(QUEUE));
    let builder =
        builder.with_layer(&FilterLayer::new(plugin::refuse_empty_token)).with_layer(&token);
    Ok(builder.with_layer(&retries).with_layer(&MapResultLayer::new(refuse_redirect)).build())
}

/// kube follows no redirect, and takes one for a success.
fn refuse_redirect<B>(answer: Result<Response<B>, BoxError>) -> Result<Response<B>, BoxError> {
    match answer? {
        response if response.status().is_redirection() => Err(Redirected.into()),
        response => Ok(response),
    }
}
