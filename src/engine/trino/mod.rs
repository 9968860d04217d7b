//! Trino: its config files and spool layout, which are pure, and its client.

mod access_control;
mod authentication;
mod catalogs;
mod client;
mod config;
mod container;
mod exchange;
mod extras;
mod gateway;
mod jvm;
mod layout;
mod misplaced;
mod recovery;
mod results;
mod rivals;
mod secret;
mod segments;
mod tasks;
mod tls;
mod units;
mod validation;
mod values;
mod witness;
mod writable;

use std::collections::BTreeMap;

use async_trait::async_trait;
pub use client::Login;
pub use jvm::FOLLOWED;
pub(super) use layout::query_of;
pub use rivals::Rivals;
pub use segments::Segments;
pub use tasks::abort_tasks;
use url::Url;
pub use validation::{check_property, why_needless};
pub use witness::Coordinators;

use super::{
    Driver, Encryption, EngineError, Entrance, Load, Process, http, image_and_release,
    java::{self, PropertiesFile},
    pod::secret_variable,
};
use crate::api::{
    Cluster, Invalid, Pool, RetryPolicy, Role, Store, TRINO_PORT as PORT, TRINO_TLS_PORT as TLS_PORT, fingerprint,
};

const OLDEST_RELEASE: u32 = 434;

pub(super) struct Trino;

/// One pool's process and config.properties, while each feature adds its part.
struct Node<'a> {
    cluster: &'a Cluster,
    pool: &'a Pool,
    release: u32,
    process: Process,
    config: PropertiesFile,
}

impl Node<'_> {
    fn is_coordinator(&self) -> bool {
        self.pool.role == Role::Coordinator
    }

    /// Returns the file's path.
    fn add_file(&mut self, name: &str, content: String) -> String {
        self.process.files.insert(name.into(), content);
        format!("{}/{name}", self.process.config_dir)
    }

    /// What to write in a property whose value is in a Secret. The variable has a name of our own,
    /// so that no library takes it for its credentials.
    fn secret_value(&mut self, secret: &str, key: &str) -> String {
        let name = format!("SECRET_{}", fingerprint(&(secret, key)).to_uppercase());
        if self.process.container.env.iter().flatten().all(|variable| variable.name != name) {
            self.process.set_variable(secret_variable(&name, secret, key));
        }
        format!("${{ENV:{name}}}")
    }

    fn needs_release(&self, release: u32, field: &str) -> Result<(), Invalid> {
        let problem = format!("needs Trino {release} or later; raise version, or remove it");
        if self.release < release { Err(Invalid::new(field, problem)) } else { Ok(()) }
    }
}

#[async_trait]
impl Driver for Trino {
    fn process(&self, cluster: &Cluster, pool: &Pool) -> Result<Process, Invalid> {
        let (image, release) = image_and_release(cluster, "trinodb/trino", OLDEST_RELEASE, "484")?;
        let flags = jvm::flags(cluster, pool, release)?;
        let process = container::base(cluster, pool, release, image);
        let mut node = Node { cluster, pool, release, process, config: PropertiesFile::default() };
        if node.is_coordinator() && cluster.retry_policy() == RetryPolicy::Task {
            let workers = jvm::flags(cluster, cluster.default_workers(), release)?;
            node.process.assumed_worker_heap = cluster.assumed_worker_heap.or(Some(workers.heap));
        }
        node.add_file("jvm.config", flags.all.join("\n") + "\n");
        node.add_file("node.properties", config::node(cluster));
        jvm::add_kill_agent(&mut node);
        config::generate(&mut node, flags.heap);
        recovery::add(&mut node)?;
        exchange::add(&mut node)?;
        catalogs::add(&mut node)?;
        results::add(&mut node)?;
        gateway::add(&mut node)?;
        tls::add(&mut node);
        if node.is_coordinator() {
            authentication::add(&mut node)?;
            access_control::add(&mut node)?;
        }
        extras::add(&mut node)?;
        extras::add_files(&mut node)?;
        config::finish(&mut node, flags.heap)?;
        writable::add(&mut node)?;
        Ok(node.process)
    }

    fn entrance(&self, cluster: &Cluster) -> Entrance {
        let https = cluster.spec.trino.tls.secret.as_ref().map(|_| TLS_PORT);
        Entrance { role: Role::Coordinator, http: PORT, https }
    }

    fn gateway(&self, cluster: &Cluster) -> Option<super::Gateway> {
        gateway::of(cluster)
    }

    fn coordinator_port(&self) -> u16 {
        PORT
    }

    fn new_secret(&self) -> BTreeMap<String, String> {
        secret::new_secret()
    }

    fn warnings(&self, cluster: &Cluster) -> Vec<String> {
        let is_scraped = cluster.spec.monitoring.is_none() || self.metrics_login(cluster).is_some();
        let unscraped = "spec.monitoring: the coordinator asks for a login, so only workers are scraped; \
                         set monitoring.loginSecret and trino.tls.secret";
        catalogs::unwritable(cluster)
            .chain(gateway::obstacle(cluster))
            .chain((!is_scraped).then(|| unscraped.into()))
            .collect()
    }

    fn asks_for_login(&self, files: &BTreeMap<String, String>) -> bool {
        files.get("config.properties").is_some_and(|config| authentication::is_required(config))
    }

    fn encryption(&self, cluster: &Cluster, store: &Store) -> Option<Encryption> {
        // The settings are those of the store in use.
        let properties = &cluster.spec.exchange.as_ref().filter(|_| cluster.store.as_ref() == Some(store))?.properties;
        let property = |key: &str| properties.get(key).map(|value| &*value.0);
        Encryption::of(property("exchange.s3.sse.type"), property("exchange.s3.sse.kms-key-id"))
    }

    fn metrics_login(&self, cluster: &Cluster) -> Option<super::MetricsLogin> {
        let trino = &cluster.spec.trino;
        let coordinator = cluster.pools_of(Role::Coordinator).next()?;
        if trino.authentication.is_empty() && !coordinator.properties.contains_key(authentication::TYPE) {
            return Some(super::MetricsLogin::Name);
        }
        let secret = cluster.spec.monitoring.as_ref()?.login_secret.clone();
        secret.filter(|_| trino.tls.secret.is_some()).map(super::MetricsLogin::Password)
    }

    fn has_canary(&self, _: Role) -> bool {
        true
    }

    fn why_failed(&self, log: &str) -> Option<String> {
        java::last_error(log)
    }

    fn blames_config(&self, why: &str) -> bool {
        ["was not used", "Defunct property", "No factory for connector"].iter().any(|words| why.contains(words))
    }

    fn login(&self) -> Option<(&'static str, &'static str)> {
        Some(("TRINO_SHARED_SECRET", secret::SHARED_SECRET))
    }

    fn results_folder(&self, cluster: &Cluster, store: &Store) -> Option<String> {
        matches!(store, Store::S3(_) | Store::Gcs(_) | Store::Azure(_)).then(|| results::folder(cluster))
    }

    async fn load(
        &self,
        http: &http::Client,
        url: &Url,
        login: String,
        environment: &str,
    ) -> Result<Load, EngineError> {
        client::Session::greet(http, url, &Login::SharedSecret(login), Some(environment)).await?.load().await
    }
}
