//! A spec that has passed its checks, with its layers resolved.

use k8s_openapi::api::core::v1::{PodTemplateSpec, ResourceRequirements};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{roles::Sizes, *};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub name: String,
    pub namespace: String,
    pub uid: String,
}

#[derive(Clone, Debug)]
pub struct Cluster {
    pub id: Identity,
    pub spec: Spec,
    /// The coordinator, the default workers, the groups, and then any other roles.
    pub pools: Vec<Pool>,
    pub store: Option<Store>,
    pub deep_store: Option<DeepStore>,
    pub schedule: Schedule,
    /// The workers' heap that the coordinator is to plan for, if not the one that they have.
    pub assumed_worker_heap: Option<u64>,
    /// Whether this is the copy that runs beside the cluster, out of its clients' reach, to prove a change.
    pub is_canary: bool,
    /// Whether it counts as stopped only because it has been idle. Its gateway then stays.
    pub is_suspended: bool,
    pub gateway: GatewayPods,
    pub job_resources: ResourceRequirements,
    /// `spec.podTemplate` alone, which is all that reaches the Jobs.
    pub pod_template: PodTemplateSpec,
}

/// The gateway's settings, whether or not the cluster has one.
#[derive(Clone, Debug)]
pub struct GatewayPods {
    pub is_enabled: bool,
    pub replicas: i32,
    pub resources: ResourceRequirements,
    pub pod_template: PodTemplateSpec,
}

impl GatewayPods {
    fn check(settings: &GatewaySettings) -> Result<Self, Invalid> {
        Ok(Self {
            is_enabled: settings.enabled,
            replicas: settings.replicas,
            resources: Resources::resolve(&[("spec.gateway".into(), &settings.resources)], Sizes::GATEWAY)?,
            pod_template: settings.pod_template.check("spec.gateway", "gateway")?,
        })
    }
}

impl Spec {
    pub fn parse(written: &Value) -> Result<Self, Invalid> {
        // Serde loses the path inside flattened structs, so the schema gets the first word.
        admission::check_shape(written)?;
        serde_path_to_error::deserialize(written)
            .map_err(|error| Invalid::new(format!("spec.{}", error.path()), error.inner()))
    }
}

impl Engine {
    /// Also the name of the engine's container.
    pub fn name(self) -> &'static str {
        match self {
            Self::Trino => "trino",
            Self::Druid => "druid",
        }
    }
}

impl Cluster {
    /// `default_file_system` is the one that the ConfigMap of a `hadoop` exchange names.
    pub fn check(id: Identity, spec: Spec, default_file_system: Option<&str>) -> Result<Self, Invalid> {
        let mut store = spec.exchange.as_ref().map(|exchange| exchange.store("spec.exchange")).transpose()?;
        if let Some(Store::Hadoop(hadoop)) = &mut store {
            hadoop.qualify(default_file_system)?;
        }
        spec.check_access()?;
        Ok(Self {
            schedule: Schedule::check(&spec.cleaner)?,
            job_resources: Resources::resolve(&[("spec.cleaner".into(), &spec.cleaner.resources)], Sizes::OWN)?,
            pod_template: spec.pod_template.check("spec", spec.engine.name())?,
            assumed_worker_heap: None,
            is_canary: false,
            is_suspended: false,
            gateway: GatewayPods::check(&spec.gateway.clone().unwrap_or_default())?,
            pools: Pool::all(&spec)?,
            deep_store: spec.druid.as_ref().map(|druid| druid.deep_storage.check(&id.name)).transpose()?,
            id,
            store,
            spec,
        })
    }

    /// As it is to run now: stopped, if status says that it has been idle for long enough.
    pub fn as_of(mut self, status: &status::Status) -> Self {
        let is_suspended = status.idle.as_ref().is_some_and(|idle| idle.suspended);
        self.is_suspended = is_suspended && self.spec.suspend_when_idle_for.is_some() && !self.spec.stopped;
        self.spec.stopped |= self.is_suspended;
        self
    }

    pub fn default_workers(&self) -> &Pool {
        self.pools.iter().find(|pool| pool.is_default_workers()).expect("every cluster has them")
    }

    /// The name of the canaries' Service. The UID keeps it apart from a cluster that is named so.
    pub fn canary_name(&self) -> String {
        self.child_name(&format!("canary-{:.4}", self.id.uid))
    }

    /// The name of a pool's Deployment.
    pub fn name_of(&self, pool: &Pool) -> String {
        if self.is_canary { format!("{}-{}", self.canary_name(), pool.name) } else { self.child_name(&pool.name) }
    }

    /// What the Jobs of a deleted cluster need. Parts of the spec that are invalid are left out,
    /// and there is no store: status has the roots.
    pub fn salvage(id: Identity, written: &Value) -> Self {
        let check = |spec: &Value| Spec::parse(spec).and_then(|spec| Self::check(id.clone(), spec, None));
        let mut spec = json!({"version": 0, "cleaner": {}});
        let identity = ["/engine", "/podTemplate", "/serviceAccount", "/imagePullSecrets", "/assignedUserIds"];
        for part in identity.into_iter().chain(["/cleaner/dryRun", "/cleaner/minAge", "/cleaner/resources"]) {
            let (Some(value), Some((parent, field))) = (written.pointer(part), part.rsplit_once('/')) else { continue };
            let mut with_part = spec.clone();
            with_part.pointer_mut(parent).expect("the parent is there")[field] = value.clone();
            if check(&with_part).is_ok() {
                spec = with_part;
            }
        }
        let mut cluster = check(&spec).expect("each part has passed");
        let deletion_policy = DeletionPolicy::deserialize(&written["exchange"]["deletionPolicy"]).unwrap_or_default();
        cluster.spec.exchange = Some(Exchange { deletion_policy, ..Exchange::default() });
        cluster
    }

    pub fn pools_of(&self, role: Role) -> impl Iterator<Item = &Pool> {
        self.pools.iter().filter(move |pool| pool.role == role)
    }

    /// The spool's, and deep storage's.
    pub fn stores(&self) -> impl Iterator<Item = &Store> {
        self.store.iter().chain(self.deep_store.iter().map(|deep_store| &deep_store.store))
    }

    /// The name of a child that there is one of for each role, or the like.
    pub fn child_name(&self, suffix: &str) -> String {
        format!("{}-{suffix}", self.id.name)
    }

    /// The name under which pods find one of the cluster's Services.
    pub fn host(&self, service: &str) -> String {
        format!("{service}.{}.svc", self.id.namespace)
    }

    /// The policy of the engine itself. All that `Auto` adds to `Task` is the gateway's work.
    pub fn retry_policy(&self) -> RetryPolicy {
        match self.spec.retry.policy {
            RetryPolicy::Auto => RetryPolicy::Task,
            policy => policy,
        }
    }

    pub fn deletion_policy(&self) -> DeletionPolicy {
        self.spec.exchange.as_ref().map(|exchange| exchange.deletion_policy).unwrap_or_default()
    }
}
