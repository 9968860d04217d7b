//! The Service, the way in, the network policy, monitoring and the service account.

use serde_json::{Value, json};

use super::{
    Draft,
    values::{is_empty, text},
};

pub(super) fn carry(draft: &mut Draft) {
    draft.values.take_if("service.port", |port| port == 8080);
    draft.values.take_if("service.type", |kind| kind == "ClusterIP");
    draft.carry("service.type", "service.type");
    draft.carry("service.annotations", "service.annotations");
    if draft.values.take("serviceAccount.create") != true {
        draft.carry("serviceAccount.name", "serviceAccount.name");
    } else {
        draft.carry("serviceAccount.annotations", "serviceAccount.annotations");
        if !draft.spec["serviceAccount"].is_null() {
            let name = draft.name.clone();
            draft.note(
                "serviceAccount",
                &format!("the new account is named {name}; let your cloud's role trust that name"),
            );
        }
    }
    if draft.values.is_on("ingress") {
        ingress(draft);
    } else if draft.values.is_on("gateway") {
        let parent = first(draft, "gateway.parentRefs");
        let gateway = ["name", "namespace", "sectionName", "port"].map(|field| (field, parent[field].clone()));
        draft.set("ingress.gateway", gateway.into_iter().collect());
        let host = first(draft, "gateway.hostnames");
        draft.set("ingress.host", host);
        draft.carry("gateway.annotations", "ingress.annotations");
    }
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
        network_policy(draft);
    }
}

/// The first item of a list, where the spec has room for one.
fn first(draft: &mut Draft, key: &str) -> Value {
    let items = draft.values.take_list(key);
    (1..items.len()).for_each(|index| draft.note(&format!("{key}[{index}]"), "not carried over; the spec takes one"));
    items.into_iter().next().unwrap_or_default()
}

fn ingress(draft: &mut Draft) {
    let (rule, tls) = (first(draft, "ingress.hosts"), first(draft, "ingress.tls"));
    if rule["paths"].as_array().into_iter().flatten().any(|path| path["path"] != "/") {
        draft.note("ingress.hosts[0].paths", "not carried over; the Ingress takes every path");
    }
    if !tls.is_null() && is_empty(&tls["secretName"]) {
        draft.note("ingress.tls", "not carried over; give it a secretName");
    }
    draft.set("ingress.host", rule["host"].clone());
    draft.set("ingress.tlsSecret", tls["secretName"].clone());
    draft.carry("ingress.className", "ingress.className");
    draft.carry("ingress.annotations", "ingress.annotations");
}

fn network_policy(draft: &mut Draft) {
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
}
