//! A spec that has passed its checks, with its layers resolved.

use std::collections::BTreeMap;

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
    pub coordinator: Pool,
    /// The default pool, then the groups.
    pub workers: Vec<Pool>,
    pub store: Option<Store>,
    pub schedule: Schedule,
    /// The workers' heap that the coordinator is to plan for, if not the one that they have.
    pub assumed_worker_heap: Option<u64>,
    pub job_resources: ResourceRequirements,
    /// `spec.podTemplate` alone, which is all that reaches the Jobs.
    pub pod_template: PodTemplateSpec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Coordinator,
    Worker,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Coordinator => "coordinator",
            Self::Worker => "worker",
        }
    }
}

/// The pods of one Deployment.
#[derive(Clone, Debug)]
pub struct Pool {
    pub role: Role,
    /// `coordinator`, `worker` or `worker-GROUP`.
    pub name: String,
    /// Where its own settings are in the spec.
    pub field: String,
    pub replicas: i32,
    pub drain_timeout: Duration,
    pub resources: ResourceRequirements,
    /// The user's properties, each with the path of the map that it came from.
    pub properties: BTreeMap<String, (String, String)>,
    pub jvm_options: Vec<String>,
    pub pod_template: PodTemplateSpec,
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
        }
    }
}

impl Cluster {
    /// `default_file_system` is the one that the ConfigMap of a `hadoop` exchange names.
    pub fn check(id: Identity, spec: Spec, default_file_system: Option<&str>) -> Result<Self, Invalid> {
        let mut store = spec.exchange.as_ref().map(Exchange::store).transpose()?;
        if let Some(Store::Hadoop(hadoop)) = &mut store {
            hadoop.qualify(default_file_system)?;
        }
        let common = RoleSettings {
            properties: spec.properties.clone(),
            pod_template: spec.pod_template.clone(),
            ..Default::default()
        };
        let common = ("spec".to_owned(), &common);
        let base = ("spec.workers".to_owned(), &spec.workers.settings);
        let pool = |role, layers: &[_]| Pool::resolve(role, layers, &spec);

        let coordinator = pool(Role::Coordinator, &[common.clone(), ("spec.coordinator".into(), &spec.coordinator)])?;
        let mut workers =
            vec![Pool { replicas: spec.workers.replicas, ..pool(Role::Worker, &[common.clone(), base.clone()])? }];
        for (index, group) in spec.worker_groups.iter().enumerate() {
            let own = (format!("spec.workerGroups[{index}]"), &group.settings);
            workers.push(Pool {
                name: format!("worker-{}", group.name),
                replicas: group.replicas,
                drain_timeout: group.drain_timeout.unwrap_or(spec.workers.drain_timeout),
                ..pool(Role::Worker, &[common.clone(), base.clone(), own])?
            });
        }
        Ok(Self {
            schedule: Schedule::check(&spec.cleaner)?,
            job_resources: Resources::resolve(&[("spec.cleaner".into(), &spec.cleaner.resources)], Sizes::JOB)?,
            pod_template: spec.pod_template.check("spec", spec.engine.name())?,
            assumed_worker_heap: None,
            id,
            coordinator,
            workers,
            store,
            spec,
        })
    }

    /// What the Jobs of a deleted cluster need. Parts of the spec that are invalid are left out,
    /// and there is no store: status has the roots.
    pub fn salvage(id: Identity, written: &Value) -> Self {
        let check = |spec: &Value| Spec::parse(spec).and_then(|spec| Self::check(id.clone(), spec, None));
        let mut spec = json!({"version": 0, "cleaner": {}});
        for part in
            ["/engine", "/podTemplate", "/serviceAccount", "/cleaner/dryRun", "/cleaner/minAge", "/cleaner/resources"]
        {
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

    pub fn pools(&self) -> impl Iterator<Item = &Pool> {
        [&self.coordinator].into_iter().chain(&self.workers)
    }

    pub fn deletion_policy(&self) -> DeletionPolicy {
        self.spec.exchange.as_ref().map(|exchange| exchange.deletion_policy).unwrap_or_default()
    }
}

impl Pool {
    /// Later layers win. Each comes with its path in the spec.
    fn resolve(role: Role, layers: &[(String, &RoleSettings)], spec: &Spec) -> Result<Self, Invalid> {
        let resources: Vec<_> = layers.iter().map(|(field, layer)| (field.clone(), &layer.resources)).collect();
        let mut pool = Self {
            role,
            name: role.name().into(),
            field: String::new(),
            replicas: 1,
            drain_timeout: spec.workers.drain_timeout,
            resources: Resources::resolve(&resources, Sizes::ENGINE)?,
            properties: BTreeMap::new(),
            jvm_options: Vec::new(),
            pod_template: PodTemplateSpec::default(),
        };
        for (field, layer) in layers {
            pool.field.clone_from(field);
            for (key, Scalar(value)) in &layer.properties {
                pool.properties.insert(key.clone(), (value.clone(), format!("{field}.properties")));
            }
            for (index, option) in layer.jvm_options.iter().map(|option| option.trim()).enumerate() {
                if !option.starts_with('-') || option.contains(char::is_control) || option.contains(" -") {
                    return Err(Invalid::new(
                        format!("{field}.jvmOptions[{index}]"),
                        "give one flag an item, starting with a dash",
                    ));
                }
                pool.jvm_options.push(option.into());
            }
            lay_over(&mut pool.pod_template, &layer.pod_template.check(field, spec.engine.name())?);
        }
        Ok(pool)
    }

    pub fn is_default_workers(&self) -> bool {
        self.name == Role::Worker.name()
    }

    /// The memory limit in bytes, else the request.
    pub fn memory(&self) -> u64 {
        let amounts = [&self.resources.limits, &self.resources.requests];
        let memory = amounts.into_iter().flatten().find_map(|amounts| amounts.get("memory"));
        memory.and_then(|memory| parse_quantity(&memory.0)).unwrap_or_default() as u64
    }
}
