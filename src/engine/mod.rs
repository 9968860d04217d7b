//! What the rest of the operator needs to know of a query engine: [`Driver`] to run one, and [`Witness`] to clean up after it.

pub mod druid;
pub mod http;
pub mod java;
pub mod pod;
mod stopped;
pub mod trino;
mod witness;

use std::collections::BTreeMap;

use async_trait::async_trait;
use k8s_openapi::api::core::v1::{Container, EnvVar, Volume, VolumeProjection};
pub use stopped::Stopped;
use url::Url;
pub use witness::{EngineError, ListedQuery, Verdict, Witness};

use crate::api::{Cluster, Engine, Invalid, ObjectName, Pool, Role, Store, WantedClaim};

pub fn driver(engine: Engine) -> &'static dyn Driver {
    match engine {
        Engine::Trino => &trino::Trino,
        Engine::Druid => &druid::Druid,
    }
}

/// All that differs between engines. It is pure, but for [`Driver::load`].
#[async_trait]
pub trait Driver: Sync {
    /// Checks what only the engine can judge, and writes a pool's config.
    fn process(&self, cluster: &Cluster, pool: &Pool) -> Result<Process, Invalid>;

    /// Where clients come in.
    fn entrance(&self, cluster: &Cluster) -> Entrance;

    /// What a gateway must know, if the cluster has one.
    fn gateway(&self, _cluster: &Cluster) -> Option<Gateway> {
        None
    }

    /// Where a coordinator answers the operator and the cleaner.
    fn coordinator_port(&self) -> u16;

    /// The contents of a new cluster's Secret.
    fn new_secret(&self) -> BTreeMap<String, String>;

    /// What works less well than the spec suggests.
    fn warnings(&self, _cluster: &Cluster) -> Vec<String> {
        Vec::new()
    }

    /// Whether pods with these config files ask every client to log in.
    fn asks_for_login(&self, _files: &BTreeMap<String, String>) -> bool {
        false
    }

    /// The server-side encryption that the engine asks of this S3 store.
    fn encryption(&self, cluster: &Cluster, store: &Store) -> Option<Encryption>;

    /// How Prometheus gets in to the coordinator, if it can.
    fn metrics_login(&self, _cluster: &Cluster) -> Option<MetricsLogin> {
        None
    }

    /// Whether its config holds the number of workers.
    fn counts_on_replicas(&self) -> bool {
        false
    }

    /// Whether a pod of this role can run beside the cluster and take none of its work.
    fn has_canary(&self, role: Role) -> bool;

    /// Names the services through which the engine's pods find each other and elect a leader. Pods that
    /// differ in this must not run side by side.
    fn membership(&self, _cluster: &Cluster) -> String {
        String::new()
    }

    /// In a rollout, a role waits for those with lower numbers. `None` waits for nothing.
    fn upgrade_stage(&self, _role: Role) -> Option<u8> {
        None
    }

    /// The engine's reason for not starting, from the end of its log.
    fn why_failed(&self, log: &str) -> Option<String>;

    /// Whether that reason is one that only an edit of the spec can mend.
    fn blames_config(&self, _why: &str) -> bool {
        false
    }

    /// The variable from which `querycluster sweep` takes its login, and that login's key in the cluster's Secret.
    fn login(&self) -> Option<(&'static str, &'static str)> {
        None
    }

    /// Where the engine may have left results in this store, beside the spool's root.
    fn results_folder(&self, _cluster: &Cluster, _store: &Store) -> Option<String> {
        None
    }

    /// Further arguments for `querycluster sweep`.
    fn sweep_arguments(&self, _cluster: &Cluster) -> Vec<String> {
        Vec::new()
    }

    /// `login` is the value that [`Driver::login`] names.
    async fn load(&self, http: &http::Client, url: &Url, login: String, environment: &str)
    -> Result<Load, EngineError>;
}

/// How to run the engine in the pods of one pool.
#[derive(Clone, Debug, Default)]
pub struct Process {
    /// Config files, by their path under `config_dir`.
    pub files: BTreeMap<String, String>,
    /// More files there, from Secrets and ConfigMaps.
    pub linked_files: Vec<VolumeProjection>,
    pub config_dir: &'static str,
    /// Its resources are defaults, under the pool's.
    pub container: Container,
    pub init_containers: Vec<Container>,
    pub volumes: Vec<Volume>,
    /// A claim of its own, which one of `volumes` names.
    pub claim: Option<WantedClaim>,
    /// The port of a Service with the Deployment's name, if other pods need one.
    pub service_port: Option<u16>,
    /// The workers' heap that the config plans for, if it does.
    pub assumed_worker_heap: Option<u64>,
    /// How long the pod may take to leave.
    pub grace_seconds: i64,
}

impl Process {
    fn set_variable(&mut self, variable: EnvVar) {
        self.container.env.get_or_insert_default().push(variable);
    }

    /// Mounts a volume, unless it has it already.
    fn mount(&mut self, volume: Volume, path: &str) {
        if self.volumes.iter().all(|other| other.name != volume.name) {
            self.container.volume_mounts.get_or_insert_default().push(pod::mount(&volume.name, path));
            self.volumes.push(volume);
        }
    }

    /// Runs before the engine, with its mounts, and by default its image.
    fn add_init_container(&mut self, name: &str, image: Option<&str>, script: &str) -> &mut Container {
        self.init_containers.push_mut(Container {
            name: name.into(),
            image: image.map(String::from).or(self.container.image.clone()),
            command: Some(vec!["sh".into(), "-euc".into(), pod::literal(script)]),
            volume_mounts: self.container.volume_mounts.clone(),
            ..Container::default()
        })
    }
}

/// The role that serves clients, and its ports.
#[derive(Clone, Copy, Debug)]
pub struct Entrance {
    pub role: Role,
    pub http: u16,
    pub https: Option<u16>,
}

pub struct Gateway {
    pub tls_secret: Option<ObjectName>,
    /// Whether a proxy in front may say who the client is.
    pub trusts_proxy: bool,
    /// Whether a coordinator and its successor can both take queries.
    pub allows_overlap: bool,
    /// Whether it runs short reads without spooling.
    pub has_auto_retries: bool,
    /// A fingerprint of the settings that a coordinator and its workers must agree on.
    pub common_settings: String,
}

pub struct Encryption {
    /// As in S3's header.
    pub algorithm: &'static str,
    pub kms_key: Option<String>,
}

impl Encryption {
    /// From the values of an engine's two properties.
    fn of(kind: Option<&str>, kms_key: Option<&str>) -> Option<Self> {
        match &*kind?.trim().to_lowercase() {
            "s3" => Some(Self { algorithm: "AES256", kms_key: None }),
            "kms" => Some(Self { algorithm: "aws:kms", kms_key: kms_key.map(|key| key.trim().into()) }),
            _ => None,
        }
    }
}

pub enum MetricsLogin {
    /// Any name, over plain HTTP.
    Name,
    /// The username and password in this Secret, over TLS.
    Password(ObjectName),
}

/// The name by which a cluster's coordinator shows whose it is.
pub fn environment(uid: &str) -> String {
    format!("qc_{}", uid.replace('-', ""))
}

/// The Service that has an address for every coordinator pod, unready and terminating ones too.
pub fn all_coordinators(cluster: &Cluster) -> String {
    if cluster.is_canary { cluster.canary_name() } else { cluster.child_name("coordinators") }
}

/// A coordinator's count of its queries, which no access control can hide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Load {
    /// Whether its access control fails, so that it refuses every query.
    pub has_broken_rules: bool,
    /// Running, queued or waiting for workers.
    pub unfinished: u64,
    /// Since the coordinator started, where queries can come and go between two looks.
    pub submitted: u64,
    /// Those of the unfinished that a resource group holds back, so that more workers would not start them.
    pub held_back: u64,
    /// `None` if the engine does not tell.
    pub tasks: Option<Tasks>,
}

/// The tasks of queries with task retries, which are placed one by one, and so can use a worker that comes later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tasks {
    pub placed: u64,
    /// For a worker with enough free memory.
    pub waiting: u64,
}

/// The spec's image, or the official one in full, since CRI-O refuses a short name.
/// Also gives the first number of the version, if it is `oldest` or later.
fn image_and_release(cluster: &Cluster, official: &str, oldest: u32, example: &str) -> Result<(String, u32), Invalid> {
    let version = cluster.spec.version.text();
    let is_tag = version.len() < 64 && version.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    let release = parse_release(version).filter(|release| is_tag && *release >= oldest).ok_or_else(|| {
        let engine = cluster.spec.engine;
        let problem = format!(
            "give a {engine:?} release from {oldest} on, such as \"{example}\"; a tag of your own goes in image"
        );
        Invalid::new("spec.version", problem)
    })?;
    // People write 37 for 37.0.0.
    let zeros = ".0".repeat(example.matches('.').count().saturating_sub(version.matches('.').count()));
    let image = cluster
        .spec
        .image
        .as_ref()
        .map_or_else(|| format!("docker.io/{official}:{version}{zeros}"), ToString::to_string);
    Ok((image, release))
}

/// The first number in `484`, a vendor's `484-e.1`, or `37.0.0`.
fn parse_release(version: &str) -> Option<u32> {
    version.split(['-', '.']).next()?.parse().ok()
}

pub fn random<const BYTES: usize>() -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    aws_lc_rs::rand::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}
