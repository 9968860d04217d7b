//! The pods of one Deployment, with the spec's layers resolved.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{PodTemplateSpec, ResourceRequirements};

use super::{roles::Sizes, *};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Coordinator,
    Worker,
    Controller,
    Broker,
    Historical,
    Router,
    Metadata,
    ZooKeeper,
}

impl Role {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether two of its pods must never run at once.
    pub fn is_single(self) -> bool {
        matches!(self, Self::Coordinator | Self::Metadata | Self::ZooKeeper)
    }

    /// Whether running queries can fail when its pods restart.
    pub fn holds_queries(self) -> bool {
        self.is_single() || self == Self::Controller
    }

    fn sizes(self) -> Sizes {
        match self {
            Self::Router => Sizes::ROUTER,
            Self::Metadata | Self::ZooKeeper => Sizes::STAND_IN,
            _ => Sizes::ENGINE,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Pool {
    pub role: Role,
    /// The role's name, or `worker-GROUP`.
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

/// Settings, with their path in the spec.
type Layer<'a> = (String, &'a RoleSettings);

impl Pool {
    /// The coordinator, the default workers, the groups, and then the roles that only this engine has.
    pub(super) fn all(spec: &Spec) -> Result<Vec<Self>, Invalid> {
        let common = RoleSettings {
            properties: spec.properties.clone(),
            pod_template: spec.pod_template.clone(),
            ..Default::default()
        };
        let pool = |role, layers: &[Layer]| Self::resolve(role, &[&[("spec".into(), &common)], layers].concat(), spec);
        let base = ("spec.workers".to_owned(), &spec.workers.settings);
        let mut pools = vec![
            pool(Role::Coordinator, &[("spec.coordinator".into(), &spec.coordinator)])?,
            Self { replicas: spec.workers.replicas, ..pool(Role::Worker, std::slice::from_ref(&base))? },
        ];
        for (index, group) in spec.worker_groups.iter().enumerate() {
            pools.push(Self {
                name: format!("worker-{}", group.name),
                replicas: group.replicas,
                drain_timeout: group.drain_timeout.unwrap_or(spec.workers.drain_timeout),
                ..pool(Role::Worker, &[base.clone(), (format!("spec.workerGroups[{index}]"), &group.settings)])?
            });
        }
        let Some(druid) = &spec.druid else { return Ok(pools) };
        for (role, Replicated { replicas, settings }) in [
            (Role::Controller, &druid.controller),
            (Role::Broker, &druid.broker),
            (Role::Historical, &druid.historical),
            (Role::Router, &druid.router),
        ] {
            let own = (format!("spec.druid.{}", role.name()), settings);
            pools.push(Self { replicas: replicas.unwrap_or(1), ..pool(role, &[own])? });
        }
        for (role, field, stand_in, is_wanted) in [
            (Role::Metadata, "metadataStore", &druid.metadata_store.stand_in, druid.metadata_store.url.is_none()),
            (Role::ZooKeeper, "zookeeper", &druid.zookeeper.stand_in, druid.zookeeper.hosts.is_empty()),
        ] {
            let settings = RoleSettings { resources: stand_in.resources.clone(), ..Default::default() };
            if is_wanted {
                pools.push(pool(role, &[(format!("spec.druid.{field}.standIn"), &settings)])?);
            }
        }
        Ok(pools)
    }

    /// Later layers win.
    fn resolve(role: Role, layers: &[Layer], spec: &Spec) -> Result<Self, Invalid> {
        let resources: Vec<_> = layers.iter().map(|(field, layer)| (field.clone(), &layer.resources)).collect();
        let mut pool = Self {
            role,
            name: role.name().into(),
            field: String::new(),
            replicas: 1,
            drain_timeout: spec.workers.drain_timeout,
            resources: Resources::resolve(&resources, role.sizes())?,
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

    /// The limit of a resource, else the request.
    pub fn amount(&self, resource: &str) -> Option<f64> {
        let amounts = [&self.resources.limits, &self.resources.requests];
        parse_quantity(&amounts.into_iter().flatten().find_map(|amounts| amounts.get(resource))?.0)
    }

    /// In bytes.
    pub fn memory(&self) -> u64 {
        self.amount("memory").unwrap_or_default() as u64
    }
}
