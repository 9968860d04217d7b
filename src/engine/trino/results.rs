//! The spooling protocol, by which clients fetch results from the store. Trino deletes them itself.

use super::{Node, mistakes::RESERVED, secret::RESULTS_KEY};
use crate::{
    api::{Azure, Invalid, S3, Store},
    engine::{java::PropertiesFile, pod::internal_secret},
};

const FIELD: &str = "spec.trino.results";

pub(super) fn add(node: &mut Node) -> Result<(), Invalid> {
    let cluster = node.cluster;
    let Some(results) = &cluster.spec.trino.results else { return Ok(()) };
    node.needs_release(466, FIELD)?;
    let mut file = PropertiesFile::default();
    let store = match &cluster.store {
        Some(Store::S3(s3)) => {
            node.s3_client(&mut file, "s3", s3);
            // Keys that the client holds may not travel in the clear.
            let is_plain = s3.endpoint.as_ref().is_some_and(|endpoint| endpoint.starts_with("http:"));
            file.set("fs.segment.encryption", !is_plain);
            &Store::S3(S3 { additional_buckets: Vec::new(), ..s3.clone() })
        }
        Some(store @ Store::Gcs(gcs)) => {
            if let Some((secret, key)) = gcs.credentials_secret.as_ref().zip(gcs.service_account_key.as_ref()) {
                file.set("gcs.json-key", node.secret_value(secret, key));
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
    // Beside the spool's root, and the same for a cluster made again, which then prunes what this one left.
    let location = store.roots(&format!("results/{}/{}", cluster.id.namespace, cluster.id.name)).swap_remove(0);
    file.set("spooling-manager.name", "filesystem");
    file.set(&format!("fs.{}.enabled", store.name()), true);
    file.set("fs.location", location + "/");
    file.set_if_given("fs.segment.ttl", &results.ttl);
    file.set_all(&format!("{FIELD}.properties"), &results.properties, RESERVED)?;
    node.add_file("spooling-manager.properties", file.render());

    let key = node.secret_value(&internal_secret(&cluster.id.name), RESULTS_KEY);
    node.config.set("protocol.spooling.enabled", true);
    node.config.set("protocol.spooling.shared-secret-key", key);
    node.config.set("protocol.spooling.retrieval-mode", if results.proxy { "COORDINATOR_PROXY" } else { "STORAGE" });
    Ok(())
}
