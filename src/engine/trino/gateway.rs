//! Trino behind the gateway.

use super::{Node, PORT, authentication, secret::Signing, tls};
use crate::{
    api::{CatalogManagement, Cluster, GATEWAY_INTERNAL_PORT, Invalid, Pods, RetryPolicy, Role, fingerprint},
    engine::{
        Gateway,
        pod::{GENERATION, before_stop, field_variable, internal_secret, secret_variable, variable},
    },
};

/// The user's value of a property of the coordinator, and its field.
fn property(cluster: &Cluster, key: &str) -> Option<(String, String)> {
    let (value, map) = cluster.pools_of(Role::Coordinator).next()?.properties.get(key)?;
    Some((value.trim().to_lowercase(), format!("{map}.{key}")))
}

/// Why the cluster runs without the gateway that it would have.
pub(super) fn obstacle(cluster: &Cluster) -> Option<String> {
    type Applies = fn(&str) -> bool;
    let rests_on_connection = |kinds: &str| kinds.contains("certificate") || kinds.contains("kerberos");
    let obstacles: [(&str, Applies, &str); 5] = [
        (authentication::TYPE, rests_on_connection, "client certificates and Kerberos need a direct connection"),
        (
            "web-ui.authentication.type",
            rests_on_connection,
            "client certificates and Kerberos need a direct connection",
        ),
        ("http-server.https.keystore.path", |_| true, "it can end TLS only with spec.trino.tls.secret"),
        ("http-server.https.port", |_| true, "it can end TLS only with spec.trino.tls.secret"),
        (tls::FORWARDED, |value| !["true", "accept"].contains(&value), "it forwards each client's address"),
    ];
    obstacles.into_iter().filter(|_| cluster.gateway.is_enabled).find_map(|(key, applies, why)| {
        let (_, field) = property(cluster, key).filter(|(value, _)| applies(value))?;
        Some(format!("{field}: there is no gateway, since {why}; to accept that, set spec.gateway.enabled to false"))
    })
}

pub(super) fn of(cluster: &Cluster) -> Option<Gateway> {
    let (spec, trino) = (&cluster.spec, &cluster.spec.trino);
    let files: Vec<_> =
        trino.files.iter().filter(|file| ![Pods::Workers, Pods::Coordinator].contains(&file.pods)).collect();
    // What becomes of a store afterwards is nothing to the pods.
    let exchange = spec.exchange.as_ref().map(|it| (&it.properties, it.compression, it.encryption));
    let roots =
        cluster.store.as_ref().map(|store| store.roots("").iter().map(|url| store.root_id(url)).collect::<Vec<_>>());
    let of_trino =
        (&trino.catalogs, trino.catalog_management, &trino.plugins, &trino.results, trino.tls.internal, files);
    let common =
        (spec.version.text(), &spec.image, &spec.properties, cluster.retry_policy(), exchange, roots, of_trino);
    (cluster.gateway.is_enabled && obstacle(cluster).is_none()).then(|| Gateway {
        tls_secret: trino.tls.secret.clone(),
        trusts_proxy: trino.tls.ended_at_proxy || spec.ingress.is_some() || property(cluster, tls::FORWARDED).is_some(),
        // Dynamic catalogs are on one claim, and with internal TLS workers can announce only to a coordinator itself.
        allows_overlap: trino.catalog_management != CatalogManagement::Dynamic && !trino.tls.internal,
        // The gateway's session property would override the defaults of a session property manager.
        has_auto_retries: spec.retry.policy == RetryPolicy::Auto
            && !trino.files.iter().filter_map(|file| file.content.as_ref()).any(|text| text.contains("retry_policy")),
        common_settings: fingerprint(&common),
    })
}

pub(super) fn add(node: &mut Node) -> Result<(), Invalid> {
    let cluster = node.cluster;
    if of(cluster).is_none() && cluster.spec.suspend_when_idle_for.is_some() {
        return Err(Invalid::new(
            "spec.suspendWhenIdleFor",
            "needs the gateway to wake the cluster; enable that, or remove this",
        ));
    }
    if of(cluster).is_none() || cluster.is_canary {
        return Ok(());
    }
    let url = format!("http://{}:{GATEWAY_INTERNAL_PORT}", cluster.host(&cluster.child_name("gateway")));
    if !node.is_coordinator() {
        node.process.set_variable(field_variable("GENERATION", &format!("metadata.labels['{GENERATION}']")));
        node.config.set("discovery.uri", format!("{url}/discovery/${{ENV:GENERATION}}"));
        return Ok(());
    }
    node.config.set("discovery.uri", format!("http://localhost:{PORT}"));
    let (process, token) = (&mut node.process, Signing::of(node.release).token_key());
    process.set_variable(secret_variable("INTERNAL_TOKEN", &internal_secret(&cluster.id.name), token));
    process.set_variable(variable("GATEWAY_URL", url));
    process.container.lifecycle = before_stop(concat!(include_str!("hooks.sh"), include_str!("handover.sh")));
    // A coordinator that fails its probes has no queries to wait for.
    for probe in [&mut process.container.liveness_probe, &mut process.container.startup_probe].into_iter().flatten() {
        probe.termination_grace_period_seconds = Some(process.grace_seconds);
    }
    process.grace_seconds += cluster.spec.rollout.max_wait.0.as_secs();
    Ok(())
}
