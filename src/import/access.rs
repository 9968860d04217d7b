//! The Service, the Ingress or route, the network policy, monitoring and the service account.

use serde_json::{Value, json};

use super::{
    Draft, stop,
    values::{is_empty, text},
};
use crate::api::Invalid;

pub(super) fn carry(draft: &mut Draft) -> Result<(), Invalid> {
    service_account(draft);
    if draft.values.is_on("ingress") {
        ingress(draft)?;
    } else if draft.values.is_on("gateway") {
        route(draft)?;
    }
    service(draft)?;
    if draft.values.is_on("serviceMonitor") {
        *draft.at("monitoring") = json!({"labels": {"prometheus": "kube-prometheus"}});
        draft
            .values
            .take_map("serviceMonitor.labels")
            .into_iter()
            .for_each(|(key, value)| draft.at("monitoring.labels")[key] = value);
        draft.carry("serviceMonitor.interval", "monitoring.interval");
    }
    if draft.values.is_on("networkPolicy") {
        network_policy(draft)?;
    }
    Ok(())
}

fn service(draft: &mut Draft) -> Result<(), Invalid> {
    if !["", "8080"].contains(&&*draft.values.take_text("service.port")) {
        return stop("service.port", "the cluster's Service has port 8080; remove it, and move the clients");
    }
    let kind = draft.values.take_text("service.type");
    let is_exposed = !["", "ClusterIP"].contains(&&*kind);
    draft.carry("service.annotations", "service.annotations");
    if is_exposed {
        draft.set("service.type", json!(kind));
        draft.carry("service.loadBalancerSourceRanges", "service.loadBalancerSourceRanges");
        let port = draft.values.take_if("service.nodePort", |port| text(port).parse::<u16>().is_ok());
        draft.set("service.nodePort", json!(text(&port).parse::<u16>().ok()));
        // A private class or address is what keeps a load balancer off the internet.
        ["service.loadBalancerClass", "service.loadBalancerIP"]
            .into_iter()
            .for_each(|key| drop(draft.values.take_if(key, is_empty)));
    }
    let has_way_in = is_exposed || !draft.spec["ingress"].is_null();
    let has_sidecar = !is_empty(draft.values.get("sidecarContainers.coordinator"));
    if !is_empty(draft.values.get("coordinator.additionalExposedPorts")) && (has_way_in || has_sidecar) {
        let why = "the cluster's Service leads only to Trino, past any proxy on these ports; remove them, and make a Service of your own";
        return stop("coordinator.additionalExposedPorts", why);
    }
    Ok(())
}

fn service_account(draft: &mut Draft) {
    let (creates, name) =
        (draft.values.take_text("serviceAccount.create") == "true", draft.values.take_text("serviceAccount.name"));
    if creates && name.is_empty() {
        *draft.at("serviceAccount") = json!({});
        draft.carry("serviceAccount.annotations", "serviceAccount.annotations");
        let note =
            format!("the new account is named {}; let your cloud's role and your RBAC trust that name", draft.name);
        return draft.note("serviceAccount", &note);
    }
    if creates {
        let annotations = draft.values.take_map("serviceAccount.annotations");
        let annotations: Value = annotations.iter().map(|(key, value)| (key, text(value))).collect();
        draft.account = Some(json!({"name": name, "annotations": annotations}));
        draft.note(
            "serviceAccount",
            &format!("`helm uninstall` deletes {name}; apply these manifests again right after it"),
        );
    }
    draft.set("serviceAccount.name", json!(name));
}

/// The first item of a list, where the spec has room for one.
fn first(draft: &mut Draft, key: &str) -> Value {
    let items = draft.values.take_list(key);
    (1..items.len()).for_each(|index| draft.note(&format!("{key}[{index}]"), "not carried over; the spec takes one"));
    items.into_iter().next().unwrap_or_default()
}

fn is_everything(kind: &Value, path: &Value) -> bool {
    kind != "Exact" && ["", "/", "/*", "/(.*)", "/.*"].contains(&&*text(path))
}

fn ingress(draft: &mut Draft) -> Result<(), Invalid> {
    let (rule, entries) = (first(draft, "ingress.hosts"), draft.values.take_list("ingress.tls"));
    let paths = rule["paths"].as_array();
    if paths.is_some_and(|paths| !paths.iter().any(|path| is_everything(&path["pathType"], &path["path"]))) {
        return stop(
            "ingress.hosts[0].paths",
            "the cluster's Ingress takes every path; turn it off, and write your own",
        );
    }
    let covers = |entry: &&Value| entry["hosts"].as_array().is_some_and(|hosts| hosts.contains(&rule["host"]));
    let tls = entries.iter().find(covers).or(entries.first());
    if tls.is_some_and(|tls| is_empty(&tls["secretName"])) {
        return stop("ingress.tls", "give it a secretName");
    }
    if is_empty(&rule["host"]) {
        return stop("ingress.hosts", "give it a host");
    }
    draft.set("ingress.host", rule["host"].clone());
    draft.set("ingress.tlsSecret", json!(tls.map(|tls| &tls["secretName"])));
    draft.carry("ingress.className", "ingress.className");
    draft.carry("ingress.annotations", "ingress.annotations");
    Ok(())
}

fn route(draft: &mut Draft) -> Result<(), Invalid> {
    let matches_all = |it: &Value| {
        it.as_object().is_some_and(|it| it.keys().all(|key| key == "path"))
            && is_everything(&it["path"]["type"], &it["path"]["value"])
    };
    let is_plain = |rule: &Value| match rule["matches"].as_array() {
        _ if !is_empty(&rule["filters"]) => false,
        Some(matches) if !matches.is_empty() => matches.iter().any(matches_all),
        _ => is_everything(&rule["path"]["type"], &rule["path"]["value"]),
    };
    if !draft.values.take_list("gateway.rules").iter().all(is_plain) {
        return stop(
            "gateway.rules",
            "the cluster's route has no filter and takes every request; turn it off, and write your own",
        );
    }
    let parent = first(draft, "gateway.parentRefs");
    let gateway = ["name", "namespace", "sectionName", "port"].map(|field| (field, parent[field].clone()));
    draft.set("ingress.gateway", gateway.into_iter().collect());
    let host = first(draft, "gateway.hostnames");
    draft.set("ingress.host", host);
    draft.carry("gateway.annotations", "ingress.annotations");
    Ok(())
}

fn network_policy(draft: &mut Draft) -> Result<(), Invalid> {
    if !is_empty(draft.values.get("networkPolicy.egress")) {
        return stop(
            "networkPolicy.egress",
            "the cluster's policies limit only what comes in; move it to a NetworkPolicy of your own",
        );
    }
    let mut rules = Vec::new();
    for (index, rule) in draft.values.take_list("networkPolicy.ingress").into_iter().enumerate() {
        let is_for_clients = |port: &Value| ["", "8080", "8443", "http", "https"].contains(&&*text(&port["port"]));
        if is_empty(&rule["ports"]) || rule["ports"].as_array().into_iter().flatten().any(is_for_clients) {
            rules.push(rule);
        } else {
            draft.note(&format!("networkPolicy.ingress[{index}]"), "not carried over; it is not for Trino's own port");
        }
    }
    let peers =
        |rule: &Value| rule["from"].as_array().cloned().unwrap_or(vec![json!({"ipBlock": {"cidr": "0.0.0.0/0"}})]);
    let mut clients: Vec<_> = rules.iter().flat_map(peers).collect();
    // With no rule, the chart lets in only its own pods.
    clients.extend(
        clients.is_empty().then(|| json!({"podSelector": {"matchLabels": {"app.kubernetes.io/instance": draft.name}}})),
    );
    draft.set("networkPolicy.clients", json!(clients));
    Ok(())
}
