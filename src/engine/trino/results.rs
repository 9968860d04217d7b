//! The spooling protocol, by which clients fetch results from the store.

use super::{Node, misplaced, secret::RESULTS_KEY, validation::RESERVED};
use crate::{
    api::{Azure, Cluster, Endpoint, Invalid, S3, Scalar, Store},
    engine::{java::PropertiesFile, pod::internal_secret},
};

const FIELD: &str = "spec.trino.results";

/// Beside the spool's root, and the same for a cluster made again, which then prunes what this one left.
pub(super) fn folder(cluster: &Cluster) -> String {
    format!("results/{}/{}", cluster.id.namespace, cluster.id.name)
}

pub(super) fn add(node: &mut Node) -> Result<(), Invalid> {
    let cluster = node.cluster;
    let Some(results) = &cluster.spec.trino.results else { return Ok(()) };
    node.needs_release(466, FIELD)?;
    let mut file = PropertiesFile::default();
    let store = match &cluster.store {
        Some(Store::S3(s3)) => {
            node.s3_client(&mut file, "s3", s3);
            let exchange = cluster.spec.exchange.iter().flat_map(|exchange| &exchange.properties);
            for (key, Scalar(value)) in exchange.filter(|(key, _)| key.starts_with("exchange.s3.sse.")) {
                file.set(key.trim_start_matches("exchange."), value);
            }
            // This is SSE-C, which new buckets on Amazon block, and whose keys may not travel in the clear.
            let takes_keys = |url: &Endpoint| {
                url.starts_with("https:") && ![".amazonaws.com", ".api.aws"].iter().any(|own| url.contains(own))
            };
            let has_own = file.get("s3.sse.type").is_some_and(|kind| !kind.eq_ignore_ascii_case("NONE"));
            file.set("fs.segment.encryption", s3.endpoint.as_ref().is_some_and(takes_keys) && !has_own);
            &Store::S3(S3 { additional_buckets: Vec::new(), ..s3.clone() })
        }
        Some(store @ Store::Gcs(gcs)) => {
            if let Some((secret, key)) = gcs.credentials_secret.as_ref().zip(gcs.service_account_key.as_ref()) {
                file.set("gcs.json-key", node.secret_value(secret, key));
            } else if node.release >= 479 {
                file.set("gcs.auth-type", "APPLICATION_DEFAULT");
            } else if node.release >= 477 {
                let problem =
                    "Trino 477 and 478 reach GCS only with a key; set exchange.gcs.serviceAccountKey, or raise version";
                return Err(Invalid::new(FIELD, problem));
            }
            store
        }
        Some(store @ Store::Azure(Azure { credentials_secret: None, .. })) => store,
        _ => {
            return Err(Invalid::new(
                FIELD,
                "needs exchange.s3, exchange.gcs, or exchange.azure with the pod's own identity",
            ));
        }
    };
    let location = store.roots(&folder(cluster)).swap_remove(0);
    file.set("spooling-manager.name", "filesystem");
    file.set(&format!("fs.{}.enabled", store.name()), true);
    file.set("fs.location", location + "/");
    file.set_if_given("fs.segment.ttl", &results.ttl);
    file.set_all(&format!("{FIELD}.properties"), &results.properties, RESERVED)?;
    misplaced::check_all(&format!("{FIELD}.properties"), &results.properties, misplaced::File::Results, node.release)?;
    node.add_file("spooling-manager.properties", file.render());

    let key = node.secret_value(&internal_secret(&cluster.id.name), RESULTS_KEY);
    node.config.set("protocol.spooling.enabled", true);
    node.config.set("protocol.spooling.shared-secret-key", key);
    node.config.set("protocol.spooling.retrieval-mode", if results.proxy { "COORDINATOR_PROXY" } else { "STORAGE" });
    Ok(())
}
