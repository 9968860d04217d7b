//! The ways to log in. Only the coordinator has them: workers take nothing but the nodes' own tokens.

use super::{Node, container::SHARED_SECRET_VARIABLE, validation::RESERVED};
use crate::{
    api::{Authentication, Invalid, Jwt, Ldap, OAuth2},
    engine::{
        java::PropertiesFile,
        pod::{ca_file, secret_file},
    },
};

pub(super) const TYPE: &str = "http-server.authentication.type";
pub(super) const ALLOW_INSECURE: &str = "http-server.authentication.allow-insecure-over-http";

/// Whether a config.properties that the operator wrote asks every client to log in.
pub(super) fn is_required(config: &str) -> bool {
    let value =
        |key: &str| config.lines().find_map(|line| Some(line.strip_prefix(key)?.strip_prefix('=')?.to_lowercase()));
    value(TYPE).is_some_and(|kinds| kinds.split(',').all(|kind| !["", "insecure"].contains(&kind.trim())))
        && value(ALLOW_INSECURE).is_none_or(|allowed| allowed.trim() == "false")
}

pub(super) fn add(node: &mut Node) -> Result<(), Invalid> {
    let (mut kinds, mut authenticators) = (Vec::new(), Vec::new());
    for (index, item) in node.cluster.spec.trino.authentication.iter().enumerate() {
        let kind = match item {
            Authentication { oauth2: Some(settings), .. } => oauth2(node, settings),
            Authentication { jwt: Some(settings), .. } => jwt(node, settings),
            Authentication { password_file, ldap: server, .. } => {
                let mut file = PropertiesFile::default();
                if let Some(source) = password_file {
                    let name = format!("passwords/{index}");
                    let path = node.add_reloaded(&name, |path| secret_file(&source.name, &source.key, path));
                    file.set("password-authenticator.name", "file");
                    file.set("file.password-file", path);
                }
                server.iter().try_for_each(|settings| ldap(node, &mut file, settings, index))?;
                authenticators.push(node.add_file(&format!("authentication/{index}.properties"), file.render()));
                "PASSWORD"
            }
        };
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }
    for (key, values) in [(TYPE, kinds.join(",")), ("password-authenticator.config-files", authenticators.join(","))] {
        node.config.set_if_given(key, &Some(values).filter(|values| !values.is_empty()));
    }
    Ok(())
}

fn ldap(node: &mut Node, file: &mut PropertiesFile, ldap: &Ldap, index: usize) -> Result<(), Invalid> {
    file.set("password-authenticator.name", "ldap");
    file.set("ldap.url", &ldap.url);
    file.set("ldap.allow-insecure", ldap.allow_insecure);
    file.set_if_given("ldap.user-bind-pattern", &ldap.user_bind_pattern);
    file.set_if_given("ldap.user-base-dn", &ldap.user_base_dn);
    file.set_if_given("ldap.group-auth-pattern", &ldap.user_filter);
    if let Some(secret) = &ldap.bind_secret {
        file.set("ldap.bind-dn", node.secret_value(secret, "username"));
        file.set("ldap.bind-password", node.secret_value(secret, "password"));
    }
    if let Some(bundle) = &ldap.ca_bundle {
        let path = node.add_linked(&format!("authentication/{index}.pem"), |path| ca_file(bundle, path));
        file.set("ldap.ssl.truststore.path", path);
    }
    file.set_all(&format!("spec.trino.authentication[{index}].ldap.properties"), &ldap.properties, RESERVED)
}

fn oauth2(node: &mut Node, oauth2: &OAuth2) -> &'static str {
    let property = |name: &str| format!("http-server.authentication.oauth2.{name}");
    for key in ["client-id", "client-secret"] {
        let value = node.secret_value(&oauth2.client_secret, key);
        node.config.set(&property(key), value);
    }
    let scopes = oauth2.scopes.iter().map(ToString::to_string).reduce(|all, scope| format!("{all},{scope}"));
    node.config.set(&property("issuer"), &oauth2.issuer);
    node.config.set_if_given(&property("scopes"), &scopes);
    node.config.set_if_given(&property("principal-field"), &oauth2.principal_field);
    // A login may begin on one coordinator and end on its successor. The prefix keeps it from signing a node's token.
    node.config.set(&property("state-key"), format!("oauth2-state-${{ENV:{SHARED_SECRET_VARIABLE}}}"));
    node.config.set("web-ui.authentication.type", "oauth2");
    "OAUTH2"
}

fn jwt(node: &mut Node, jwt: &Jwt) -> &'static str {
    let property = |name: &str| format!("http-server.authentication.jwt.{name}");
    let key = jwt.key_secret.as_ref();
    let file = key.map(|key| node.add_linked("authentication/jwt.key", |path| secret_file(&key.name, &key.key, path)));
    node.config.set_if_given(&property("key-file"), &file.as_deref().or(jwt.keys_url.as_deref()));
    node.config.set_if_given(&property("required-issuer"), &jwt.issuer);
    node.config.set_if_given(&property("required-audience"), &jwt.audience);
    node.config.set_if_given(&property("principal-field"), &jwt.principal_field);
    "JWT"
}
