//! Apache Druid: its config files and spool layout, which are pure, and its client.

mod client;
mod config;
mod container;
mod layout;
mod sizing;
mod stand_ins;
mod storage;
mod validation;
mod witness;

use std::collections::BTreeMap;

use async_trait::async_trait;
pub use client::Login;
pub(super) use layout::query_of;
use url::Url;
pub use witness::Overlords;
pub(super) use witness::kept_results;

use super::{Driver, Encryption, EngineError, Entrance, Load, Process, http, image_and_release, java, random};
use crate::api::{self, Cluster, Duration, Invalid, Pool, Role, Store};

/// Also for results that a client sends to durable storage by its own context.
pub const RESULTS_TTL: Duration = Duration::seconds(24 * 3600);
const OLDEST_RELEASE: u32 = 27;

pub(super) struct Druid;

/// What every file of a pool's config is written from.
struct Setup<'a> {
    cluster: &'a Cluster,
    druid: &'a api::Druid,
    deep_storage: &'a api::DeepStore,
    pool: &'a Pool,
    release: u32,
}

/// Druid's name for a role, and its port.
fn service(role: Role) -> (&'static str, u16) {
    match role {
        Role::Coordinator => ("coordinator", 8081),
        Role::Broker => ("broker", 8082),
        Role::Historical => ("historical", 8083),
        Role::Router => ("router", 8888),
        Role::Worker | Role::Controller => ("middleManager", 8091),
        Role::Metadata => ("postgres", 5432),
        Role::ZooKeeper => ("zookeeper", 2181),
    }
}

fn runs_tasks(role: Role) -> bool {
    matches!(role, Role::Worker | Role::Controller)
}

#[async_trait]
impl Driver for Druid {
    fn process(&self, cluster: &Cluster, pool: &Pool) -> Result<Process, Invalid> {
        let (image, release) = image_and_release(cluster, "apache/druid", OLDEST_RELEASE, "37.0.0")?;
        let (Some(druid), Some(deep_storage)) = (&cluster.spec.druid, &cluster.deep_store) else {
            return Err(Invalid::new("spec.druid.deepStorage", "is required: it is where Druid keeps its data"));
        };
        let setup = Setup { cluster, druid, deep_storage, pool, release };
        validation::refuse(&setup)?;
        match pool.role {
            Role::Metadata => stand_ins::postgres(&setup),
            Role::ZooKeeper => stand_ins::zookeeper(&setup),
            _ => {
                let size = sizing::Size::of(cluster, pool)?;
                let mut process = container::base(&setup, &size, image);
                config::add(&mut process, &setup, &size)?;
                Ok(process)
            }
        }
    }

    fn entrance(&self, _: &Cluster) -> Entrance {
        Entrance { role: Role::Router, http: service(Role::Router).1, https: None }
    }

    fn coordinator_port(&self) -> u16 {
        service(Role::Coordinator).1
    }

    fn new_secret(&self) -> BTreeMap<String, String> {
        [(stand_ins::PASSWORD_KEY.into(), hex::encode(random::<32>()))].into()
    }

    /// Druid has one setting for both its stores.
    fn encryption(&self, cluster: &Cluster, _: &Store) -> Option<Encryption> {
        let property = |key: &str| Some(&*cluster.pools_of(Role::Worker).next()?.properties.get(key)?.0);
        Encryption::of(property("druid.storage.sse.type"), property("druid.storage.sse.kms.keyId"))
    }

    fn counts_on_replicas(&self) -> bool {
        true
    }

    /// A second coordinator stands by. Any other role would be given work.
    fn has_canary(&self, role: Role) -> bool {
        role == Role::Coordinator
    }

    fn membership(&self, cluster: &Cluster) -> String {
        let druid = cluster.spec.druid.as_ref();
        api::fingerprint(&druid.map(|druid| (&druid.zookeeper.hosts, &druid.metadata_store.url)))
    }

    fn upgrade_stage(&self, role: Role) -> Option<u8> {
        match role {
            Role::Historical => Some(0),
            Role::Worker | Role::Controller => Some(1),
            Role::Broker => Some(2),
            Role::Router => Some(3),
            Role::Coordinator => Some(4),
            Role::Metadata | Role::ZooKeeper => None,
        }
    }

    fn why_failed(&self, log: &str) -> Option<String> {
        java::last_error(log)
    }

    fn sweep_arguments(&self, cluster: &Cluster) -> Vec<String> {
        // A deleted cluster's spec has been stripped of this part, and nobody can fetch its results.
        let ttl = cluster.spec.druid.as_ref().map_or(Duration::seconds(0), |druid| {
            druid.results.as_ref().and_then(|results| results.ttl).unwrap_or(RESULTS_TTL)
        });
        vec![format!("--results-ttl={ttl}")]
    }

    async fn load(&self, http: &http::Client, url: &Url, _: String, environment: &str) -> Result<Load, EngineError> {
        let overlord = client::Overlord { http, url, login: None };
        overlord.settings(Some(environment)).await?;
        overlord.load().await
    }
}
