//! Where the webhook runs, and how CRDs point to it.

use std::borrow::Cow;

use serde_json::{Value, json};

use crate::schema::Crd;
use crate::{Diagnostics, Layout, Located, Place, Settings};

/// The longest name of a Service or a namespace.
const MAX_LABEL: usize = 63;

/// The checked `[webhook]` table. No text in it needs escaping within YAML's double quotes.
pub(crate) struct Deployment {
    pub name: String,
    pub namespace: String,
    pub image: String,
    pub replicas: u16,
}

impl Deployment {
    /// Returns nothing if the settings ask for no webhook.
    pub fn check(settings: &Settings, diagnostics: &mut Diagnostics) -> Option<Self> {
        let webhook = settings.webhook.as_ref()?;
        if settings.layout != Layout::Crate {
            let error = Place::default().error("a webhook needs a crate of its own");
            diagnostics
                .push(error.help("generate one with the command line, or remove `[webhook]`"));
        }
        let mut checked = |value: &Option<Located<String>>, form: Form| {
            let value = value.as_ref()?;
            if !(form.fits)(value) {
                let message = format!("{value:?} cannot be {}", form.what);
                diagnostics.push(value.place().error(message).help(form.help));
            }
            Some(value.to_string())
        };
        let name = checked(&webhook.name, NAME).unwrap_or_else(|| name_for(settings.crate_name()));
        Some(Self {
            namespace: checked(&webhook.namespace, NAMESPACE).unwrap_or("default".to_owned()),
            image: checked(&webhook.image, IMAGE).unwrap_or_else(|| format!("{name}:dev")),
            replicas: webhook.replicas.map_or(2, u16::from),
            name,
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
        let Self { name, namespace, .. } = self;
        let service =
            json!({"name": name, "namespace": namespace, "path": "/convert", "port": 443});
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
