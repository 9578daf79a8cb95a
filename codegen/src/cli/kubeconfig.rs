//! Connects to the cluster that kubectl would, and keeps credentials out of messages.

use std::path::{Path, PathBuf};
use std::{env, error::Error, fs, iter, net::Ipv6Addr, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{HeaderValue, USER_AGENT};
use kube::Client;
use kube::client::{AuthError, ClientBuilder, retry::RetryPolicy};
use kube::config::{AuthInfo, Cluster, Config, Kubeconfig, KubeconfigError};
use kube::core::Status;
use secrecy::ExposeSecret;
use tower::{buffer::BufferLayer, retry::RetryLayer};

use super::proxy::{self, Proxy};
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
    address: String,
    proxy: Option<Proxy>,
}

/// A server, and who to be there.
struct Target {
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
    let unusable = |error: Box<dyn Error>| {
        let problem = unusable(source, place(), &*error);
        match credentials_help(&target.user, &*error) {
            Some(help) => problem.help(help),
            None => problem,
        }
    };
    let mut config = config(&target).map_err(unusable)?;
    let token = config.auth_info.token.as_ref();
    // Such a token cannot go into a header, at which the client would panic.
    if token.is_some_and(|token| token.expose_secret().contains(char::is_control)) {
        let context = target.context.unwrap_or_default();
        let message =
            format!("the token of context `{context}` has a line break or a control character");
        return Err(place().error(message).help("write the token on one line, without `|`"));
    }
    let stated = target.cluster.proxy_url.as_deref();
    let proxy = Proxy::choose(&config.cluster_url, stated, |name| env::var(name).ok())?;
    config.proxy_url = proxy.as_ref().map(|proxy| proxy.url.clone());
    let address = proxy::host_and_port(&config.cluster_url).to_owned();
    let client = client(config).map_err(unusable)?;
    Ok(Connection { client, context: target.context, address, proxy })
}

impl Connection {
    /// Such as "the cluster of context `staging`".
    pub fn cluster(&self) -> String {
        match &self.context {
            Some(context) => format!("the cluster of context `{context}`"),
            None => "the cluster of this pod".to_owned(),
        }
    }

    /// Says why a request failed. `attempt` is such as "read from", and `right` is what the request
    /// needs, such as "list customresourcedefinitions".
    pub fn explain(&self, error: &kube::Error, attempt: &str, right: &str) -> Diagnostic {
        let mut route = String::new();
        let (reason, help) = match error {
            kube::Error::Api(status) if status.code == 401 => {
                ("it did not accept the credentials".to_owned(), "log in again".to_owned())
            }
            kube::Error::Api(status) if status.code == 403 => (
                refusal(status),
                format!("ask for the right to {right}, or use another `--context`"),
            ),
            kube::Error::Api(status) if matches!(status.code, 400 | 404) => {
                (refusal(status), "check the cluster's `server` in the kubeconfig".to_owned())
            }
            kube::Error::Api(status) => (refusal(status), "try again".to_owned()),
            _ => {
                let is_auth = causes(error).any(|cause| cause.is::<AuthError>());
                let reason = root_cause_without_secrets(error);
                let proxy = self.proxy.as_ref().filter(|_| !is_auth);
                let through = proxy.map(|proxy| format!(" through {proxy}")).unwrap_or_default();
                route = format!(" at {}{through}", self.address);
                let help = match proxy {
                    _ if reason.starts_with("invalid peer certificate") => {
                        "check the cluster's `certificate-authority` and `tls-server-name` in the kubeconfig"
                    }
                    Some(proxy) => proxy.help(),
                    None => "check that it is running and in reach, as with `kubectl get crd`",
                };
                (reason, help.to_owned())
            }
        };
        let message = format!("cannot {attempt} {}{route}: {reason}", self.cluster());
        Place::default().error(message).help(help)
    }
}

/// What a server said. A gateway in front of it may answer with nothing, or with a whole web page.
fn refusal(status: &Status) -> String {
    match status.message.trim() {
        said if said.is_empty() || said.starts_with('<') => {
            format!("it answered with HTTP status {}", status.code)
        }
        said => said.to_owned(),
    }
}

/// As with kubectl, a pod's service account is used only if nothing else names a cluster.
fn choose(file: Option<&Path>, context: Option<&str>, place: Place) -> Result<Target, Diagnostic> {
    let kubeconfig = read(file);
    let names_no_cluster = match &kubeconfig {
        Ok(kubeconfig) => kubeconfig.current_context.as_deref().is_none_or(str::is_empty),
        Err(KubeconfigError::ReadConfig(_, path)) => !path.exists(),
        Err(error) => matches!(error, KubeconfigError::FindPath),
    };
    if names_no_cluster
        && file.is_none()
        && context.is_none()
        && let Some(target) = service_account()
    {
        return Ok(target);
    }
    let unusable = |error: KubeconfigError| unusable("kubeconfig", place.clone(), &error);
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
    Ok(Target { context: Some(name.to_owned()), cluster, user, namespace: context.namespace })
}

/// The named file, or what kubectl would read. It passes over missing files in `$KUBECONFIG`.
fn read(named: Option<&Path>) -> Result<Kubeconfig, KubeconfigError> {
    if let Some(path) = named {
        return Kubeconfig::read_from(path);
    }
    let listed = env::var_os("KUBECONFIG").unwrap_or_default();
    let present = env::split_paths(&listed).filter(|path| path.exists());
    let merged = present.map(Kubeconfig::read_from).reduce(|first, next| {
        let mut first = first?;
        // kubectl writes an empty one where there is none.
        first.current_context.take_if(|name| name.is_empty());
        first.merge(next?)
    });
    merged.unwrap_or_else(Kubeconfig::read)
}

/// The cluster that this program runs in, if it does. See client-go's `rest.InClusterConfig`.
fn service_account() -> Option<Target> {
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
    Some(Target { context: None, cluster, user, namespace: None })
}

/// `Config::from_custom_kubeconfig` would do this, but it also chooses a proxy, and fails on a
/// `NO_PROXY` that kubectl takes.
fn config(Target { cluster, user, namespace, .. }: &Target) -> Result<Config, Box<dyn Error>> {
    let server = cluster.server.as_deref().ok_or(KubeconfigError::MissingClusterUrl)?;
    let scheme = if server.contains("://") { "" } else { "https://" };
    let url = format!("{scheme}{server}").parse().map_err(KubeconfigError::ParseClusterUrl)?;
    let mut config = Config::new(url);
    config.root_cert = authorities(cluster)
        .map_err(|error| format!("failed to load the certificate authority: {error}"))?;
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify == Some(true);
    config.tls_server_name = cluster.tls_server_name.clone().filter(|name| !name.is_empty());
    config.auth_info = credentials(user.clone());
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

/// A user as client-go reads one, where kube differs: an empty field is not set, and a token's file
/// may end with a line break.
fn credentials(mut user: AuthInfo) -> AuthInfo {
    for text in [&mut user.username, &mut user.client_certificate_data, &mut user.impersonate] {
        text.take_if(|text| text.is_empty());
    }
    for secret in [&mut user.token, &mut user.client_key_data] {
        secret.take_if(|secret| secret.expose_secret().is_empty());
    }
    let in_file = user.token_file.as_ref().and_then(|path| fs::read_to_string(path).ok());
    // Any other file is left to kube, which reads it again when its token is replaced.
    if let Some(token) = in_file.filter(|token| token.trim() != token) {
        user.token.get_or_insert_with(|| token.trim().into());
    }
    user
}

/// The certificates to trust, as DER, if they are not the system's.
fn authorities(cluster: &Cluster) -> Result<Option<Vec<Vec<u8>>>, Box<dyn Error>> {
    let stated = |field: &Option<String>| field.clone().filter(|text| !text.is_empty());
    let inline = stated(&cluster.certificate_authority_data);
    let bundle = match (inline, stated(&cluster.certificate_authority)) {
        (Some(data), _) => BASE64_STANDARD.decode(data.replace(['\r', '\n'], ""))?,
        (None, Some(path)) => fs::read(&path).map_err(|error| format!("{path}: {error}"))?,
        (None, None) => return Ok(None),
    };
    let blocks = pem::parse_many(bundle)?.into_iter().filter(|it| it.tag() == "CERTIFICATE");
    Ok(Some(blocks.map(pem::Pem::into_contents).collect()))
}

fn client(config: Config) -> Result<Client, Box<dyn Error>> {
    let retries = RetryLayer::new(RetryPolicy::new(BACKOFF[0], BACKOFF[1], RETRIES, true)?);
    // A retry needs a service that can be cloned, which the buffer gives.
    let builder = ClientBuilder::try_from(config)?.with_layer(&BufferLayer::new(QUEUE));
    Ok(builder.with_layer(&retries).build())
}

fn unusable(source: &str, place: Place, error: &(dyn Error + 'static)) -> Diagnostic {
    let error = place.error(format!("cannot use the {source}: {}", without_secrets(error)));
    error.help("check that kubectl works with it, or name another with `--kubeconfig`")
}

/// What to do about credentials that cannot be used, where there is more to say than to try kubectl.
fn credentials_help(user: &AuthInfo, error: &(dyn Error + 'static)) -> Option<String> {
    causes(error).find_map(|cause| match (cause.downcast_ref(), &user.exec) {
        (Some(AuthError::AuthExecStart(_)), Some(exec)) => {
            let command = exec.command.as_deref().unwrap_or_default();
            let hint = exec.install_hint.as_deref().unwrap_or_default();
            Some(format!("install `{command}`\n{hint}").trim_end().to_owned())
        }
        _ => cause.to_string().contains("UnsupportedCertVersion").then(|| {
            "the client certificate is X.509 v1, which only kubectl takes: have it issued as v3, or use a token".to_owned()
        }),
    })
}

/// What an error says, less any credentials.
fn without_secrets(error: &(dyn Error + 'static)) -> String {
    causes(error).find_map(reworded).unwrap_or_else(|| first_line(error))
}

/// As [`without_secrets`], for an error whose outer layers say nothing of use.
fn root_cause_without_secrets(error: &(dyn Error + 'static)) -> String {
    causes(error)
        .find_map(reworded)
        .unwrap_or_else(|| first_line(causes(error).last().unwrap_or(error)))
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    iter::successors(Some(error), |error| (*error).source())
}

/// A parser's message goes on to quote what it read.
fn first_line(error: &dyn Error) -> String {
    error.to_string().lines().next().unwrap_or_default().to_owned()
}

/// Our words for the errors that quote a plugin's output, or garble a path.
fn reworded(error: &(dyn Error + 'static)) -> Option<String> {
    if let Some(KubeconfigError::ReadConfig(cause, path)) = error.downcast_ref() {
        return Some(format!("cannot read {}: {cause}", path.display()));
    }
    match error.downcast_ref()? {
        AuthError::AuthExecRun { cmd, out } => {
            let said = String::from_utf8_lossy(&out.stderr);
            let text =
                format!("the credential plugin `{cmd}` failed ({}) {}", out.status, said.trim());
            Some(text.trim_end().to_owned())
        }
        AuthError::AuthExecStart(cause) => {
            Some(format!("the credential plugin under `exec` cannot be started: {cause}"))
        }
        AuthError::AuthExecParse(_) => {
            Some("the credential plugin did not print an ExecCredential".to_owned())
        }
        _ => None,
    }
}
