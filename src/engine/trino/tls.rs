//! TLS for clients, and between nodes.

use super::{Node, TLS_PORT};
use crate::engine::{
    all_coordinators,
    pod::{port, secret_file},
};

pub(super) const HTTPS: &str = "http-server.https.enabled";
pub(super) const FORWARDED: &str = "http-server.process-forwarded";

pub(super) fn add(node: &mut Node) {
    let (cluster, tls) = (node.cluster, &node.cluster.spec.trino.tls);
    let secret = tls.secret.as_ref().filter(|_| node.is_coordinator());
    if secret.is_some() || tls.internal {
        node.config.set(HTTPS, true);
        node.config.set("http-server.https.port", TLS_PORT);
        node.process.container.ports.get_or_insert_default().push(port("https", TLS_PORT));
    }
    if let Some(secret) = secret {
        for key in ["tls.key", "tls.crt"] {
            node.add_reloaded(&format!("tls/{key}"), |path| secret_file(secret, key, path));
        }
        node.before_start(include_str!("key-store.sh"));
        node.config.set("http-server.https.keystore.path", "/tmp/tls.pem");
        node.config.set("http-server.https.ssl-context.refresh-time", "10s");
    }
    if tls.internal {
        node.config.set("internal-communication.https.required", true);
        // A node's certificate names its own address, which only the headless Service gives.
        node.config.set("discovery.uri", format!("https://{}:{TLS_PORT}", cluster.host(&all_coordinators(cluster))));
    }
    // Later releases refuse any request that has been through a proxy, unless they trust it.
    if node.is_coordinator() && (tls.ended_at_proxy || cluster.spec.ingress.is_some()) {
        node.config.set(FORWARDED, true);
    }
}
