//! Druid's container, on the layout of the official image. Its start script is not used, since it logs settings.

use k8s_openapi::{api::core::v1::*, apimachinery::pkg::api::resource::Quantity};
use serde_json::{Value, json};

use super::{Setup, runs_tasks, service, sizing::Size};
use crate::{
    api::Role,
    engine::{
        Process, all_coordinators,
        java::MIB,
        pod::{answers, before_stop, field_variable, literal, port, scratch_volume, started_when, variable},
    },
};

const CONFIG_DIR: &str = "/etc/druid";
pub(super) const VAR: &str = "/opt/druid/var";

pub(super) fn base(setup: &Setup, size: &Size, image: String) -> Process {
    let Setup { cluster, pool, .. } = *setup;
    let (name, number) = service(pool.role);
    let mut flags = size.flags.all.clone();
    if runs_tasks(pool.role) {
        // The sizes are its tasks'.
        flags.retain(|flag| !["-Xmx", "-Xms", "-XX:MaxDirectMemorySize"].iter().any(|size| flag.starts_with(size)));
        flags.extend(["-Xmx128M".into(), "-XX:MaxDirectMemorySize=128M".into()]);
    }
    let class_path = format!("{CONFIG_DIR}:/opt/druid/lib/*");
    let start = ["bash", "-c", include_str!("start.sh"), "start"];
    let main = ["-cp", &class_path, "org.apache.druid.cli.Main", "server", name];
    let disk = [("ephemeral-storage".into(), Quantity(format!("{}Mi", size.disk / MIB)))];
    let container = Container {
        name: cluster.spec.engine.name().into(),
        image: Some(image),
        command: Some(start.map(literal).into()),
        args: Some(flags.iter().map(String::as_str).chain(main).map(literal).collect()),
        env: Some(vec![field_variable("POD_IP", "status.podIP")]),
        ports: Some(vec![port("http", number)]),
        resources: size
            .needs_disk(pool)
            .then(|| ResourceRequirements { requests: Some(disk.into()), ..Default::default() }),
        startup_probe: Some(started_when(&has_started(pool.role, cluster.is_canary))),
        readiness_probe: Some(answers("http", "/status/health", 6)),
        liveness_probe: Some(answers("http", "/status/health", 18)),
        ..Default::default()
    };
    let mut process = Process { config_dir: CONFIG_DIR, container, grace_seconds: 60, ..Process::default() };
    process.mount(scratch_volume("var"), VAR);
    process.mount(scratch_volume("tmp"), "/tmp");
    let coordinator = format!("http://{}:{}", cluster.host(&all_coordinators(cluster)), service(Role::Coordinator).1);
    process.set_variable(variable("COORDINATOR_URL", coordinator));
    if runs_tasks(pool.role) {
        process.container.lifecycle = before_stop(include_str!("drain.sh"));
        process.grace_seconds = pool.drain_timeout.0.as_secs() + 10;
    }
    process
}

fn has_started(role: Role, is_canary: bool) -> String {
    let get = |path: &str| format!("timeout 4 wget -qO- -Y off http://127.0.0.1:{}/{path}", service(role).1);
    let discovered = get("status/selfDiscovered");
    match role {
        _ if is_canary => discovered,
        // Only the Overlord's API can keep controllers off the workers. A user's own strategy stays, if it places them.
        Role::Coordinator => format!(
            "{} && strategy=`{worker}` && {{ [[ $strategy == *query_controller* ]] || {worker} --header 'Content-Type: application/json' --post-data '{}'; }}",
            get("druid/indexer/v1/isLeader"),
            placement(),
            worker = get("druid/indexer/v1/worker"),
        ),
        Role::Broker => get("druid/broker/v1/readiness"),
        Role::Historical => {
            format!(
                "{discovered} && {} || exit\n{}",
                get("druid/historical/v1/readiness"),
                include_str!("has-segments.sh")
            )
        }
        _ => discovered,
    }
}

/// A type of task that is not named here may run anywhere.
fn placement() -> Value {
    let controllers = ["query_controller", "compact", "index_parallel"].map(|task| (task, Role::Controller));
    let workers = [
        "query_worker",
        "index",
        "index_kafka",
        "index_kinesis",
        "kill",
        "single_phase_sub_task",
        "partial_dimension_cardinality",
        "partial_dimension_distribution",
        "partial_index_generate",
        "partial_range_index_generate",
        "partial_index_generic_merge",
    ];
    let tasks = controllers.into_iter().chain(workers.map(|task| (task, Role::Worker)));
    let categories: Value = tasks.map(|(task, role)| (task, json!({"defaultCategory": role.name()}))).collect();
    let categories = json!({"strong": true, "categoryMap": categories});
    json!({"selectStrategy": {"type": "equalDistributionWithCategorySpec", "workerCategorySpec": categories}})
}
