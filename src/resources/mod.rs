//! A checked spec in, Kubernetes objects out. Pure.

mod budget;
mod claim;
mod config_map;
mod deployment;
pub mod gateway;
mod identity;
mod ingress;
pub mod job;
pub mod labels;
mod manifest;
mod monitor;
mod network_policy;
mod pod;
mod reference;
mod service;
mod store_access;

use std::collections::{BTreeMap, BTreeSet};

pub use budget::budget;
pub use claim::claim;
pub use deployment::Replacement;
pub use identity::secret;
pub use ingress::ingress;
use k8s_openapi::api::core::v1::PodTemplateSpec;
pub use manifest::{Kind, Manifest};
pub use monitor::{metrics_secret, monitor};
pub use network_policy::network_policies;
pub use reference::{Reference, references_of};
use serde_json::Value;
pub use service::{client_service, coordinators_service, discovery_service, endpoint, unexposed_client_service};

use crate::{
    api::{
        Admission, Cluster, Engine, Hadoop, Identity, Invalid, Pool, RetryPolicy, Role, Spec, WantedClaim, admission,
        default_file_system, fingerprint,
    },
    engine,
};

pub const NO_WORKERS: &str =
    "there is no worker, so no query can run; raise spec.workers.replicas, or set spec.workers.autoscaling";

/// What shapes the children besides the spec. `render` has none of it.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// A digest of each value that pods read from Secrets and ConfigMaps.
    pub digests: BTreeMap<Reference, String>,
    /// Claims that only one node can mount.
    pub single_node_claims: BTreeSet<String>,
    /// The last request to restart.
    pub restart: Option<String>,
    pub operator_namespace: String,
}

/// A cluster that its engine has accepted too.
pub struct Blueprint {
    pub cluster: Cluster,
    /// One for each of the cluster's pools, in their order.
    pub workloads: Vec<Workload>,
    pub gateway: Option<engine::Gateway>,
}

/// One Deployment and its config.
pub struct Workload {
    pub name: String,
    pub pool: Pool,
    pub config: Manifest,
    /// Whether running queries can fail when its pods restart.
    pub holds_queries: bool,
    /// Whether its pods ask every client to log in.
    pub has_login: bool,
    /// For a coordinator: the workers' heap that its config plans for.
    pub assumed_worker_heap: Option<u64>,
    claim: Option<WantedClaim>,
    service_port: Option<u16>,
    pod: PodTemplateSpec,
    /// All that its pods need in the namespace, but for `config`.
    references: BTreeSet<Reference>,
    /// Behind a gateway: a fingerprint of the settings that all pools must agree on, and what they all read.
    common: Option<(String, BTreeSet<Reference>)>,
}

impl Workload {
    fn new(cluster: &Cluster, pool: &Pool) -> Result<Self, Invalid> {
        let mut process = engine::driver(cluster.spec.engine).process(cluster, pool)?;
        let config = config_map::config_map(cluster, pool, &process)?;
        let (assumed_worker_heap, service_port) = (process.assumed_worker_heap, process.service_port);
        let claim = process.claim.take();
        let has_login = engine::driver(cluster.spec.engine).asks_for_login(&process.files);
        let pod = pod::engine_pod(cluster, pool, process, config.name())?;
        let mut references = references_of(&pod);
        references.retain(|reference| (reference.kind, &*reference.name) != (Kind::ConfigMap, config.name()));
        references.insert(Reference::salt(cluster));
        let name = cluster.name_of(pool);
        Ok(Self {
            name,
            pool: pool.clone(),
            config,
            // With no retries, a task that outlasts the drain takes its query along.
            holds_queries: pool.role.holds_queries()
                || pool.role == Role::Worker && cluster.retry_policy() == RetryPolicy::None,
            has_login,
            assumed_worker_heap,
            claim,
            service_port,
            pod,
            references,
            common: None,
        })
    }
}

impl Blueprint {
    pub fn new(cluster: Cluster) -> Result<Self, Invalid> {
        let mut workloads: Vec<_> =
            cluster.pools.iter().map(|pool| Workload::new(&cluster, pool)).collect::<Result<_, _>>()?;
        let gateway = engine::driver(cluster.spec.engine).gateway(&cluster).filter(|_| !cluster.is_canary);
        if let Some(gateway) = &gateway {
            gateway::check(&cluster, gateway)?;
            // Where queries rest on workers too, those are replaced only together with their coordinator.
            let bound: Vec<_> =
                workloads.iter().filter(|it| it.holds_queries && it.pool.role == Role::Worker).collect();
            let settings = fingerprint(&(&gateway.common_settings, Vec::from_iter(bound.iter().map(|it| &it.pod))));
            let of_all = workloads.iter().map(|it| it.references.clone()).reduce(|all, own| &all & &own);
            let references = bound.iter().flat_map(|it| it.references.clone()).chain(of_all.unwrap_or_default());
            let common = Some((settings, references.collect()));
            workloads.iter_mut().for_each(|workload| workload.common.clone_from(&common));
        }
        Ok(Self { workloads, cluster, gateway })
    }

    /// Checks a manifest as the API server and then the operator would. `namespace` is for one that names none.
    pub fn of_manifest<'a>(
        manifest: &mut Value,
        namespace: &str,
        config_map: impl FnOnce(&str) -> Option<&'a Value>,
    ) -> Result<Self, Invalid> {
        const NO_UID: &str = "00000000-0000-0000-0000-000000000000";
        admission::admit(manifest)?;
        let metadata = |field: &str, default: &str| manifest["metadata"][field].as_str().unwrap_or(default).to_owned();
        let id = Identity {
            name: metadata("name", ""),
            namespace: metadata("namespace", namespace),
            uid: metadata("uid", NO_UID),
        };
        let hadoop = manifest["spec"]["exchange"]["hadoop"]["configMap"].as_str().and_then(config_map);
        let file_system = hadoop.and_then(|map| map["data"][Hadoop::CORE_SITE].as_str()).and_then(default_file_system);
        let blueprint = Self::new(Cluster::check(id, Spec::parse(&manifest["spec"])?, file_system.as_deref())?)?;
        blueprint.open_door().map_or(Ok(blueprint), Err)
    }

    /// The workload that serves clients.
    pub fn entrance(&self) -> &Workload {
        let role = service::entrance(&self.cluster).role;
        self.workloads.iter().find(|workload| workload.pool.role == role).expect("every engine has its entrance")
    }

    /// What is wrong, if the spec exposes a cluster that has no login. The operator lets one that is open already go on.
    pub fn open_door(&self) -> Option<Invalid> {
        let spec = &self.cluster.spec;
        let login =
            if spec.engine == Engine::Trino { "set spec.trino.authentication" } else { "keep it inside Kubernetes" };
        let problem = format!(
            "lets anyone who reaches it use the cluster with no login; {login}, or accept that with spec.allowAnonymous: true"
        );
        spec.exposed_by()
            .filter(|_| !spec.allow_anonymous && !self.entrance().has_login)
            .map(|field| Invalid::new(field, problem))
    }

    /// What works less well than the spec suggests.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = engine::driver(self.cluster.spec.engine).warnings(&self.cluster);
        warnings.extend(self.open_door().map(|invalid| invalid.to_string()));
        warnings.extend(self.lacks_workers().then(|| NO_WORKERS.into()));
        warnings
    }

    /// Whether no query could ever run, until someone changes the spec.
    pub fn lacks_workers(&self) -> bool {
        let works = |pool: &Pool| match pool.role {
            Role::Worker => pool.replicas > 0,
            _ => pool.properties.get("node-scheduler.include-coordinator").is_some_and(|(value, _)| value == "true"),
        };
        let spec = &self.cluster.spec;
        !spec.stopped && spec.workers.autoscaling.is_none() && !self.cluster.pools.iter().any(works)
    }

    /// Everything in the namespace that the engine's pods need.
    pub fn references(&self) -> BTreeSet<Reference> {
        self.workloads.iter().flat_map(|workload| workload.references.clone()).collect()
    }

    /// Those, and the objects that the operator makes once and never watches by their labels.
    pub fn lookups(&self) -> BTreeSet<Reference> {
        let names = metrics_secret(&self.cluster).map(|secret| secret.name().to_owned()).into_iter();
        let names = names.chain(self.gateway.as_ref().map(|_| gateway::name(&self.cluster)));
        let secrets = names.map(|name| Reference { name, ..Reference::salt(&self.cluster) });
        self.references().into_iter().chain(secrets).collect()
    }

    pub fn claims(&self) -> impl Iterator<Item = WantedClaim> {
        claim::of_stores(&self.cluster).chain(self.workloads.iter().filter_map(|workload| workload.claim.clone()))
    }

    /// The copy of this cluster whose pods prove a change.
    pub fn canary(&self) -> Result<Self, Invalid> {
        Self::new(Cluster { is_canary: true, ..self.cluster.clone() })
    }

    /// What the pods need, to start and to find each other.
    pub fn internals(&self, admission: Admission) -> Vec<Manifest> {
        let cluster = &self.cluster;
        let of_pool = |workload: &Workload| Some(service::of_pool(cluster, &workload.pool, workload.service_port?));
        let account = identity::service_account(cluster).into_iter();
        account
            .chain([coordinators_service(cluster, admission)])
            .chain(self.workloads.iter().filter_map(of_pool))
            .collect()
    }

    /// The children of a new cluster, but for its Jobs. The generated Secrets have no data.
    pub fn children(&self) -> Vec<Manifest> {
        let (cluster, inputs) =
            (&self.cluster, Inputs { operator_namespace: "querycluster".into(), ..Inputs::default() });
        let mut children = vec![secret(cluster, BTreeMap::new())];
        children.extend(metrics_secret(cluster));
        children.extend(self.claims().map(|wanted| claim(cluster, &wanted)));
        children.extend(network_policies(cluster, &inputs, self.gateway.is_some()));
        children.extend(self.internals(Admission::Open));
        children.extend(self.entrance().generation(&inputs).map(|generation| discovery_service(cluster, &generation)));
        if let Some(settings) = &self.gateway {
            children.push(identity::named_secret(cluster, labels::GATEWAY, BTreeMap::new()));
            children.extend(gateway::supports(cluster));
            children.push(gateway::deployment(cluster, settings, concat!("querycluster:", env!("CARGO_PKG_VERSION"))));
        }
        children.push(client_service(cluster, self.gateway.is_some()));
        children.extend(ingress(cluster));
        children.extend(monitor(cluster));
        for workload in &self.workloads {
            let replicas = match &cluster.spec.workers.autoscaling {
                _ if cluster.spec.stopped => 0,
                Some(autoscaling) if workload.pool.is_default_workers() => autoscaling.min_replicas,
                _ => workload.pool.replicas,
            };
            children.push(workload.config.clone());
            children.push(workload.deployment(cluster, &inputs, replicas, workload.usual_replacement(cluster)));
        }
        children.push(budget(cluster, &inputs, false));
        children
    }
}
