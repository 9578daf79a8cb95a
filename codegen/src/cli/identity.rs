//! Chooses among a kubeconfig user's credentials as kubectl does.
//!
//! kube has another order of precedence. So it is given only the credentials that client-go would
//! send, and a user that client-go refuses is refused. This mirrors `validateAuthInfo` and
//! `getUserIdentificationPartialConfig` in `tools/clientcmd`, and `HTTPWrappersForConfig` in `transport`.

use std::fs;
use std::io::{self, IsTerminal};

use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use secrecy::ExposeSecret;

use super::plugin::BAD_TOKEN;

/// What kube is to know of `user`, or why kubectl would not use it.
pub(super) fn of(mut user: AuthInfo, is_https: bool) -> Result<AuthInfo, String> {
    unset_empty_fields(&mut user);
    refuse_rivals(&user)?;
    refuse_nameless_impersonation(&user)?;
    if !is_https {
        // Credentials never travel in the clear. A proxy such as `kubectl proxy` has its own.
        (user.token, user.token_file, user.username, user.password) = Default::default();
        (user.client_certificate, user.client_certificate_data) = Default::default();
        (user.auth_provider, user.exec) = Default::default();
    }
    choose_token(&mut user)?;
    if user.username.is_some() {
        user.password.get_or_insert_default();
    }
    let has_header = user.token.is_some() || user.token_file.is_some() || user.username.is_some();
    let has_certificate =
        user.client_certificate.is_some() || user.client_certificate_data.is_some();
    if !has_certificate {
        (user.client_key, user.client_key_data) = Default::default();
    }
    // kubectl has dropped the other providers that kube still runs.
    if let Some(provider) = user.auth_provider.as_ref().filter(|it| it.name != "oidc") {
        return Err(format!("the `auth-provider` `{}` is not supported", provider.name));
    }
    user.auth_provider.take_if(|_| has_header);
    user.exec.take_if(|_| has_header || has_certificate);
    user.exec.as_mut().map(keep_from_piped_input).transpose()?;
    Ok(user)
}

fn unset_empty_fields(user: &mut AuthInfo) {
    let AuthInfo { username, client_certificate_data, impersonate, impersonate_uid, .. } = user;
    for text in [username, client_certificate_data, impersonate, impersonate_uid] {
        text.take_if(|text| text.is_empty());
    }
    for secret in [&mut user.token, &mut user.password, &mut user.client_key_data] {
        secret.take_if(|secret| secret.expose_secret().is_empty());
    }
}

/// Of each of these pairs, kube would choose one without a word.
fn refuse_rivals(user: &AuthInfo) -> Result<(), String> {
    let has_basic = user.username.is_some() || user.password.is_some();
    let rivals = [
        (user.token.is_some() && has_basic, "`token` and `username` or `password`"),
        (is_file(&user.token_file) && user.username.is_some(), "`tokenFile` and `username`"),
        (user.exec.is_some() && user.auth_provider.is_some(), "`exec` and `auth-provider`"),
        (
            is_file(&user.client_certificate) && user.client_certificate_data.is_some(),
            "`client-certificate` and `client-certificate-data`",
        ),
        (
            is_file(&user.client_key) && user.client_key_data.is_some(),
            "`client-key` and `client-key-data`",
        ),
    ];
    match rivals.into_iter().find(|(has_both, _)| *has_both) {
        Some((_, fields)) => Err(format!("its user has both {fields}")),
        None => Ok(()),
    }
}

/// Whether a path is set. kube has put the kubeconfig's folder before each, so an empty one names that folder.
pub(super) fn is_file(path: &Option<String>) -> bool {
    path.as_ref().is_some_and(|it| !it.is_empty() && !it.ends_with(std::path::is_separator))
}

fn refuse_nameless_impersonation(user: &AuthInfo) -> Result<(), String> {
    let details = [
        (user.impersonate_groups.as_ref().is_some_and(|it| !it.is_empty()), "as-groups"),
        (user.impersonate_uid.is_some(), "as-uid"),
        (user.impersonate_user_extra.as_ref().is_some_and(|it| !it.is_empty()), "as-user-extra"),
    ];
    match details.into_iter().find(|(is_set, _)| *is_set && user.impersonate.is_none()) {
        Some((_, field)) => Err(format!("its user has `{field}` without `as`")),
        None => Ok(()),
    }
}

/// The token in `tokenFile` wins, and `token` stands in only if that file gives none.
fn choose_token(user: &mut AuthInfo) -> Result<(), String> {
    match user.token_file.as_ref().map(fs::read_to_string) {
        Some(Ok(text)) if text.trim().is_empty() && user.token.is_none() => {
            return Err("the file that `tokenFile` names is empty".to_owned());
        }
        // kube reads the file again when its token is replaced, but does not trim what it reads.
        Some(Ok(text)) if !text.trim().is_empty() => {
            user.token = (text.trim() != text).then(|| text.trim().into());
        }
        // Without a `token`, kube reports a file that cannot be read.
        _ => {}
    }
    // Such a token cannot go into a header, at which kube would panic.
    match user.token.as_ref().is_some_and(|it| it.expose_secret().contains(char::is_control)) {
        true => Err(BAD_TOKEN.to_owned()),
        false => Ok(()),
    }
}

/// A plugin gets standard input only if that is a terminal. A pipe holds the user's manifests.
fn keep_from_piped_input(plugin: &mut ExecConfig) -> Result<(), String> {
    if io::stdin().is_terminal() {
        return Ok(());
    }
    match plugin.interactive_mode.replace(ExecInteractiveMode::Never) {
        Some(ExecInteractiveMode::Always) => Err("its credential plugin has \
            `interactiveMode: Always`, and standard input is not a terminal"
            .to_owned()),
        _ => Ok(()),
    }
}
