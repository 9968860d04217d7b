//! runtime.properties.

use serde_json::json;

use super::{
    Setup,
    container::VAR,
    runs_tasks, service,
    sizing::{SLOTS, Size, tasks_per_query},
    stand_ins, storage,
    validation::{RESERVED, RESERVED_CONTEXT},
};
use crate::{
    api::{Duration, Invalid, RetryPolicy, Role, Scalar},
    engine::{
        Process, environment,
        java::PropertiesFile,
        pod::{internal_secret, secret_variable},
    },
};

/// Ours, and not Druid's. The cleaner reads it back to tell whose Overlord it asks.
pub(super) const ENVIRONMENT: &str = "druid.querycluster.environment";
pub(super) const TASK_STORAGE: &str = "druid.indexer.storage.type";
const CONTEXT: &str = "druid.query.default.context";

pub(super) fn add(process: &mut Process, setup: &Setup, size: &Size) -> Result<(), Invalid> {
    let Setup { cluster, pool, .. } = *setup;
    let mut file = PropertiesFile::default();
    let (name, port) = service(pool.role);
    file.set("druid.service", format!("druid/{name}"));
    file.set("druid.host", "${ENV:POD_IP}");
    file.set("druid.plaintextPort", port);
    file.set(ENVIRONMENT, environment(&cluster.id.uid));
    file.set(TASK_STORAGE, "metadata");
    file.set("druid.processing.numThreads", size.threads);
    file.set("druid.processing.numMergeBuffers", size.merge_buffers);
    file.set("druid.processing.buffer.sizeBytes", size.buffer);
    file.set("druid.processing.tmpDir", format!("{VAR}/processing"));
    extensions_and_stores(process, &mut file, setup);
    metadata_store(process, &mut file, setup);
    discovery(&mut file, setup)?;
    match pool.role {
        Role::Coordinator => coordinator(&mut file),
        Role::Broker => broker(&mut file, setup)?,
        Role::Historical => {
            let cache = json!([{"path": format!("{VAR}/segment-cache"), "maxSize": size.usable_disk()}]);
            file.set("druid.segmentCache.locations", cache);
        }
        Role::Router => file.set("druid.router.managementProxy.enabled", true),
        _ => middle_manager(&mut file, setup, size),
    }
    if !runs_tasks(pool.role) && pool.role != Role::Coordinator {
        // Others need a moment to stop sending it queries, and those that it has must finish.
        file.set("druid.server.http.unannouncePropagationDelay", "PT5S");
        file.set("druid.server.http.gracefulShutdownTimeout", "PT45S");
    }
    if let Some(exchange) = &cluster.spec.exchange {
        file.set_all("spec.exchange.properties", &exchange.properties, RESERVED)?;
    }
    for (key, (value, map)) in &pool.properties {
        RESERVED.refuse(&file.set_users(map, key, value)?, key.trim_start_matches("druid.indexer.fork.property."))?;
    }
    process.files.insert("runtime.properties".into(), file.render());
    process.files.insert("log4j2.xml".into(), include_str!("log4j2.xml").into());
    Ok(())
}

fn extensions_and_stores(process: &mut Process, file: &mut PropertiesFile, setup: &Setup) {
    let mut extensions: std::collections::BTreeSet<&str> = storage::add(process, file, setup);
    extensions.insert("postgresql-metadata-storage");
    extensions.extend(setup.druid.extensions.iter().map(|name| &**name));
    // It is part of the core from release 35, and later ones refuse to load it.
    const MSQ: &str = "druid-multi-stage-query";
    extensions.remove(MSQ);
    extensions.extend((setup.release < 35).then_some(MSQ));
    file.set("druid.extensions.loadList", json!(extensions));
    file.set("druid.extensions.directory", "/opt/druid/extensions");
}

/// Tasks run code that users send, and only the coordinator needs the database.
fn metadata_store(process: &mut Process, file: &mut PropertiesFile, setup: &Setup) {
    let (cluster, store) = (setup.cluster, &setup.druid.metadata_store);
    file.set("druid.metadata.storage.type", "postgresql");
    if setup.pool.role != Role::Coordinator {
        return;
    }
    let (url, user) = match store.url.as_ref().zip(store.credentials_secret.as_ref()) {
        Some((url, secret)) => {
            process.set_variable(secret_variable("METADATA_USER", secret, "username"));
            process.set_variable(secret_variable("METADATA_PASSWORD", secret, "password"));
            (url.to_string(), "${env:METADATA_USER}")
        }
        None => {
            let secret = internal_secret(&cluster.id.name);
            process.set_variable(secret_variable("METADATA_PASSWORD", &secret, stand_ins::PASSWORD_KEY));
            let address = stand_ins::address(cluster, Role::Metadata);
            (format!("jdbc:postgresql://{address}/{}", stand_ins::USER), stand_ins::USER)
        }
    };
    file.set("druid.metadata.storage.connector.connectURI", url);
    file.set("druid.metadata.storage.connector.user", user);
    // Unlike ${env:}, a provider does not expand what the password holds.
    file.set(
        "druid.metadata.storage.connector.password",
        json!({"type": "environment", "variable": "METADATA_PASSWORD"}),
    );
}

/// A worker is lost once its session has expired, and the Overlord has waited for it to come back.
fn discovery(file: &mut PropertiesFile, setup: &Setup) -> Result<(), Invalid> {
    let (cluster, hosts) = (setup.cluster, &setup.druid.zookeeper.hosts);
    let ensemble = hosts.iter().map(ToString::to_string).reduce(|all, host| format!("{all},{host}"));
    file.set("druid.zk.service.host", ensemble.unwrap_or_else(|| stand_ins::address(cluster, Role::ZooKeeper)));
    file.set("druid.zk.paths.base", format!("/druid/{}/{}", cluster.id.namespace, cluster.id.name));
    if cluster.retry_policy() == RetryPolicy::None {
        return Ok(());
    }
    let lost_after = cluster.spec.retry.worker_lost_after.unwrap_or(Duration::seconds(30));
    if lost_after < Duration::seconds(10) {
        return Err(Invalid::new(
            "spec.retry.workerLostAfter",
            "must be at least 10s on Druid, for ZooKeeper's sessions",
        ));
    }
    let session = (lost_after.0.as_secs() / 2).min(30);
    file.set("druid.zk.service.sessionTimeoutMs", session * 1000);
    file.set("druid.zk.service.connectionTimeoutMs", session.min(15) * 1000);
    if setup.pool.role == Role::Coordinator {
        file.set("druid.indexer.runner.taskCleanupTimeout", format!("PT{}S", lost_after.0.as_secs() - session));
    }
    Ok(())
}

fn coordinator(file: &mut PropertiesFile) {
    file.set("druid.coordinator.asOverlord.enabled", true);
    file.set("druid.coordinator.asOverlord.overlordService", "druid/overlord");
    file.set("druid.indexer.runner.type", "httpRemote");
    // With Druid's own, a start takes five minutes, and new data two more to show.
    file.set("druid.indexer.queue.startDelay", "PT5S");
    file.set("druid.coordinator.startDelay", "PT10S");
    file.set("druid.coordinator.period", "PT10S");
    file.set("druid.manager.segments.pollDuration", "PT10S");
}

fn broker(file: &mut PropertiesFile, setup: &Setup) -> Result<(), Invalid> {
    let Setup { cluster, druid, .. } = *setup;
    // The controller counts as one.
    file.set(&format!("{CONTEXT}.maxNumTasks"), tasks_per_query(cluster)? + 1);
    match cluster.retry_policy() {
        // It implies durable shuffles, which a client that turns it off is then spared.
        RetryPolicy::Task => file.set(&format!("{CONTEXT}.faultTolerance"), true),
        _ => file.set(&format!("{CONTEXT}.durableShuffleStorage"), druid.durable_shuffle_storage),
    }
    if druid.results.is_some() {
        file.set(&format!("{CONTEXT}.selectDestination"), "durableStorage");
    }
    for (key, Scalar(value)) in &druid.context {
        RESERVED_CONTEXT.refuse(&format!("spec.druid.context.{key}"), key)?;
        file.set(&format!("{CONTEXT}.{key}"), value);
    }
    Ok(())
}

fn middle_manager(file: &mut PropertiesFile, setup: &Setup, size: &Size) {
    file.set("druid.worker.category", setup.pool.role.name());
    file.set(SLOTS, size.slots);
    file.set("druid.worker.baseTaskDirs", json!([format!("{VAR}/task")]));
    file.set("druid.worker.baseTaskDirSize", size.usable_disk());
    file.set("druid.indexer.task.baseTaskDir", format!("{VAR}/task"));
    file.set("druid.indexer.runner.javaOptsArray", json!(size.flags.all));
    // From release 38, a worker would otherwise stay drained after a restart.
    file.set("druid.worker.startAlwaysEnabled", true);
}
