//! TLS, logins, groups and access control.

use serde_json::{Value, json};

use super::{
    Draft,
    config::Config,
    properties::properties,
    stop,
    values::{is_empty, text},
};
use crate::api::Invalid;

const TYPE: &str = "http-server.authentication.type";
const HTTPS: &str = "http-server.https.enabled";

/// The chart lets the coordinator's own files win over those that it makes.
pub(super) fn carry(draft: &mut Draft, config: &mut Config) -> Result<(), Invalid> {
    tls(draft, config)?;
    let kinds = config
        .remove(TYPE)
        .unwrap_or_else(|| text(draft.values.get("server.config.authenticationType")))
        .to_uppercase();
    draft.values.take_text("server.config.authenticationType");
    let passwords = source(draft, "auth.passwordAuth", "auth.passwordAuthSecret", "password.db");
    let has_own = draft.values.has_file("password-authenticator.properties")
        || config.get("password-authenticator.config-files").is_some();
    let is_typed = kinds.contains("PASSWORD") && !has_own && !passwords.is_null();
    if is_typed {
        draft.push("trino.authentication", json!({"passwordFile": passwords}));
    } else if !passwords.is_null() {
        draft.push(
            "trino.files",
            json!({"name": "auth/password/password.db", "secret": passwords, "pods": "Coordinator"}),
        );
    }
    if kinds.contains("PASSWORD") && !has_own && !is_typed {
        let file = "password-authenticator.name=file\nfile.password-file=/etc/trino/auth/password/password.db\n";
        draft.add_file("Coordinator", "password-authenticator.properties", file);
    }
    if !(kinds.is_empty() || is_typed && kinds == "PASSWORD") {
        config.0[1].insert(TYPE.into(), kinds.clone());
    }
    let tls = &draft.spec["trino"]["tls"];
    // A keystore of the user's own is TLS that admission cannot see.
    if !kinds.is_empty()
        && tls["secret"].is_null()
        && tls["endedAtProxy"].is_null()
        && (is_typed || config.get(HTTPS).is_none())
    {
        draft.note(
            "server.config.authenticationType",
            "needs TLS, so trino.tls.endedAtProxy is set; or use trino.tls.secret",
        );
        draft.set("trino.tls.endedAtProxy", json!(true));
    }
    if kinds.contains("HEADER") && !draft.values.has_file("header-authenticator.properties") {
        let file = draft.values.take_lines("headerAuthenticator.properties");
        draft.add_file("Coordinator", "header-authenticator.properties", &file);
    }
    groups(draft, draft.values.has_file("group-provider.properties"));
    access_control(draft, config)
}

fn tls(draft: &mut Draft, config: &mut Config) -> Result<(), Invalid> {
    for (property, field) in
        [("http-server.process-forwarded", "endedAtProxy"), ("internal-communication.https.required", "internal")]
    {
        if config.get(property).is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            config.remove(property);
            draft.set(&format!("trino.tls.{field}"), json!(true));
        }
    }
    if draft.values.is_on("server.config.https") {
        if ["ingress.enabled", "gateway.enabled"].iter().any(|key| *draft.values.get(key) == true) {
            let why = "the release's Ingress or route leads to that port, and the cluster's leads to plain HTTP; turn one of them off";
            return stop("server.config.https", why);
        }
        config.0[1].insert(HTTPS.into(), "true".into());
        for (key, property) in [("port", "port"), ("keystore.path", "keystore.path")] {
            let value = draft.values.take_text(&format!("server.config.https.{key}"));
            config.0[1].extend((!value.is_empty()).then(|| (format!("http-server.https.{property}"), value)));
        }
        draft.note(
            "server.config.https",
            "is carried over as properties, but the Service has that port only with trino.tls.secret",
        );
    }
    Ok(())
}

/// A reference to a file that is either in the values, or in a Secret that they name.
fn source(draft: &mut Draft, inline: &str, secret: &str, key: &str) -> Value {
    let name = draft.values.take_text(secret);
    if !name.is_empty() {
        return json!({"name": name, "key": key});
    }
    let content = draft.values.take_lines(inline);
    if content.is_empty() { Value::Null } else { draft.hide(key, &content) }
}

fn groups(draft: &mut Draft, has_own_provider: bool) {
    let groups = source(draft, "auth.groups", "auth.groupsAuthSecret", "group.db");
    if groups.is_null() {
        return;
    }
    let file =
        json!({"name": "auth/group/group.db", "secret": groups, "pods": "Coordinator", "reload": !has_own_provider});
    draft.push("trino.files", file);
    if !has_own_provider {
        let mut provider =
            "group-provider.name=file\nfile.group-file=/etc/trino-reloaded/auth/group/group.db\n".to_owned();
        let period = draft.values.take_text("auth.refreshPeriod");
        provider.extend((!period.is_empty()).then(|| format!("file.refresh-period={period}\n")));
        draft.add_file("Coordinator", "group-provider.properties", &provider);
    }
}

fn access_control(draft: &mut Draft, config: &Config) -> Result<(), Invalid> {
    const OWN: &str = "access-control.properties";
    if is_empty(draft.values.get("accessControl")) {
        return Ok(());
    }
    let is_properties = draft.values.take_text("accessControl.type") == "properties";
    let chosen = Some(draft.values.take_text("accessControl.configFile")).filter(|name| !name.is_empty());
    let (chosen, files) = (chosen.unwrap_or("rules.json".into()), draft.values.take_map("accessControl.rules"));
    let given = draft.values.take_lines("accessControl.properties");
    let own = draft.values.take_file("coordinator", OWN).or(is_properties.then_some(given));
    // A catalog, or a file of the user's own, may point to any of them.
    let all = format!("{} {} {own:?} {:?}", draft.spec, draft.values.get("coordinator"), config.0);
    for (name, content) in &files {
        let path = format!("access-control/{name}");
        if own.is_some() || *name != chosen || all.contains(&path) {
            draft.add_file("All", &path, &text(content));
        }
    }
    // Trino passes over access-control.properties once it has a list of such files.
    if config.get("access-control.config-files").is_some_and(|listed| !listed.contains(OWN)) {
        draft.note("accessControl", "is not in force, since access-control.config-files names other files");
        return Ok(());
    }
    let item = match (own, files.get(&chosen).map(|rules| serde_json::from_str::<Value>(&text(rules)))) {
        (Some(own), _) => {
            let own = properties(&own);
            let public = own.iter().map(|(key, value)| (key.clone(), draft.public("coordinator.", key, key, value)));
            json!({"properties": public.collect::<Value>()})
        }
        (None, Some(Ok(rules))) => json!({"rules": rules}),
        (None, _) => return stop(&format!("accessControl.rules.{chosen}"), "it is missing, or is not JSON"),
    };
    draft.push("trino.accessControl", item);
    Ok(())
}
