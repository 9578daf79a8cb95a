//! Where the webhook runs, and how CRDs point to it.

use std::borrow::Cow;

use serde_json::{Value, json};

use crate::schema::Crd;
use crate::{Diagnostics, Layout, Located, Place, Settings};

/// The longest name of a Service or a namespace.
const MAX_LABEL: usize = 63;

/// The webhook's path that writes annotation format 2. Release 0.1 had only `/convert`.
const CONVERSION_PATH: &str = "/convert/format-2";

/// The checked `[webhook]` table. Only the restorers need escaping within YAML's double quotes.
pub struct Deployment {
    /// The name of the webhook's Service and Deployment.
    pub name: String,
    /// Their namespace.
    pub namespace: String,
    /// The container image.
    pub image: String,
    /// How many pods run.
    pub replicas: u16,
    /// The port that the program listens on.
    pub port: u16,
    /// The port of the Service.
    pub service_port: u16,
    /// The users whose writes of carried data are taken as they are.
    pub restorer_users: Vec<String>,
    /// The groups of such users.
    pub restorer_groups: Vec<String>,
}

impl Deployment {
    /// Returns nothing if the settings ask for no webhook.
    pub fn check(settings: &Settings, diagnostics: &mut Diagnostics) -> Option<Self> {
        let webhook = settings.webhook.as_ref()?;
        if settings.layout != Layout::Crate {
            let error = Place::default().error("a webhook needs a crate of its own");
            let help = "generate one with the command line. If your own program converts, remove \
                `[webhook]` and name that program's Service in the CRD's `conversion`";
            diagnostics.push(error.help(help));
        }
        let mut check = |value: &Located<String>, form: &Form| {
            if !(form.fits)(value) {
                let message = format!("{value:?} cannot be {}", form.what);
                diagnostics.push(value.place().error(message).help(form.help));
            }
            value.to_string()
        };
        let [restorer_users, restorer_groups] =
            [&webhook.restorers.users, &webhook.restorers.groups]
                .map(|names| names.iter().map(|name| check(name, &RESTORER)).collect());
        let mut checked =
            |value: &Option<Located<String>>, form| value.as_ref().map(|it| check(it, &form));
        let name = checked(&webhook.name, NAME).unwrap_or_else(|| name_for(settings.crate_name()));
        Some(Self {
            namespace: checked(&webhook.namespace, NAMESPACE).unwrap_or("default".to_owned()),
            image: checked(&webhook.image, IMAGE).unwrap_or_else(|| format!("{name}:dev")),
            replicas: webhook.replicas.map_or(2, u16::from),
            port: webhook.port.map_or(8443, u16::from),
            service_port: webhook.service_port.map_or(443, u16::from),
            name,
            restorer_users,
            restorer_groups,
        })
    }

    /// Whether the API server has to call this webhook for a CRD.
    pub fn converts(&self, crd: &Crd) -> bool {
        crd.versions.len() > 1
    }

    /// The CRD as it is installed beside this webhook.
    pub fn manifest_of<'a>(&self, crd: &'a Crd) -> Cow<'a, Value> {
        if !self.converts(crd) {
            return Cow::Borrowed(&crd.manifest);
        }
        let mut manifest = crd.manifest.clone();
        let Self { name, namespace, service_port: port, .. } = self;
        let service =
            json!({"name": name, "namespace": namespace, "path": CONVERSION_PATH, "port": port});
        manifest["spec"]["conversion"] = json!({
            "strategy": "Webhook",
            "webhook": {"clientConfig": {"service": service}, "conversionReviewVersions": ["v1"]},
        });
        manifest["metadata"]["annotations"]["cert-manager.io/inject-ca-from"] =
            format!("{namespace}/{name}").into();
        manifest.sort_all_objects();
        Cow::Owned(manifest)
    }
}

/// What one setting has to look like.
struct Form {
    what: &'static str,
    fits: fn(&str) -> bool,
    help: &'static str,
}

const NAME: Form = Form {
    what: "the name of a Service",
    fits: |name| is_label(name) && name.starts_with(|c: char| c.is_ascii_lowercase()),
    help: "use at most 63 lower-case letters, digits and inner hyphens, with a letter first",
};

const NAMESPACE: Form = Form {
    what: "the name of a namespace",
    fits: is_label,
    help: "use at most 63 lower-case letters, digits and inner hyphens",
};

const IMAGE: Form = Form {
    what: "the name of an image",
    fits: |image| {
        !image.is_empty()
            && image.chars().all(|c| c.is_ascii_alphanumeric() || "._-/:@[]".contains(c))
    },
    help: "write it as in `registry.example.com/team/webhook:1.0`",
};

const RESTORER: Form = Form {
    what: "the name of a user or a group",
    fits: |name| !name.is_empty(),
    help: "write it as `kubectl auth whoami` does, such as `system:serviceaccount:velero:velero`",
};

fn is_label(text: &str) -> bool {
    (1..=MAX_LABEL).contains(&text.len())
        && text.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'))
        && text.trim_matches('-') == text
}

/// The nearest to `<crate>-webhook` that a Service can be called.
fn name_for(crate_name: &str) -> String {
    const SUFFIX: &str = "webhook";
    let stem = heck::AsKebabCase(deunicode::deunicode(crate_name)).to_string();
    let stem = stem.trim_start_matches(|c: char| !c.is_ascii_lowercase());
    match stem[..stem.len().min(MAX_LABEL - 1 - SUFFIX.len())].trim_end_matches('-') {
        "" => SUFFIX.to_owned(),
        stem => format!("{stem}-{SUFFIX}"),
    }
}
