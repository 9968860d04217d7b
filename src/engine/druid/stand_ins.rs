//! A single PostgreSQL and a single ZooKeeper on their official images, for a cluster that names none.

use k8s_openapi::{api::core::v1::*, apimachinery::pkg::util::intstr::IntOrString};

use super::{Setup, service};
use crate::{
    api::{Cluster, Invalid, Role, StandIn},
    engine::{
        Process,
        java::{Flags, MIB},
        pod::{
            before_stop, claim_volume, internal_secret, port, scratch_volume, secret_variable, started_when, variable,
        },
    },
};

/// Also the name of the database.
pub(super) const USER: &str = "druid";
pub(super) const PASSWORD_KEY: &str = "metadata-password";
const DATA: &str = "/data";

pub(super) fn address(cluster: &Cluster, role: Role) -> String {
    format!("{}:{}", cluster.host(&cluster.child_name(role.name())), service(role).1)
}

pub(super) fn postgres(setup: &Setup) -> Result<Process, Invalid> {
    let mut process = base(setup, &setup.druid.metadata_store.stand_in, "docker.io/library/postgres:17", "10Gi")?;
    let secret = internal_secret(&setup.cluster.id.name);
    process.container.env = Some(vec![
        // The server must own its folder, and the top of a volume is root's.
        variable("PGDATA", format!("{DATA}/postgres")),
        variable("POSTGRES_USER", USER),
        secret_variable("POSTGRES_PASSWORD", &secret, PASSWORD_KEY),
    ]);
    // After an eviction, the new pod can start beside the old one, and PostgreSQL's own lock does not see across pods.
    let locked = ["flock", "--no-fork", &format!("{DATA}/lock"), "docker-entrypoint.sh", "postgres"].map(String::from);
    process.container.command = Some(locked.into());
    // The claim outlasts the cluster and its password, so each start sets the present one.
    process.container.startup_probe = Some(started_when(&format!(
        r#"pg_isready -h 127.0.0.1 -U {USER} && psql -U {USER} -v ON_ERROR_STOP=1 <<<"ALTER USER {USER} PASSWORD '$POSTGRES_PASSWORD'""#
    )));
    process.container.security_context = Some(SecurityContext { run_as_user: Some(999), ..Default::default() });
    process.mount(scratch_volume("socket"), "/var/run/postgresql");
    Ok(process)
}

pub(super) fn zookeeper(setup: &Setup) -> Result<Process, Invalid> {
    let mut process = base(setup, &setup.druid.zookeeper.stand_in, "docker.io/library/zookeeper:3.9", "1Gi")?;
    let heap = Flags::memory(setup.pool, 256 * MIB)? / 2 / MIB;
    process.config_dir = "/etc/zookeeper";
    process.files.insert("logback.xml".into(), include_str!("logback.xml").into());
    process.container.env = Some(vec![
        variable("ZOO_DATA_DIR", DATA),
        variable("ZOO_DATA_LOG_DIR", DATA),
        variable("ZOO_AUTOPURGE_PURGEINTERVAL", 1),
        variable("ZOO_ADMINSERVER_ENABLED", false),
        variable("JVMFLAGS", format!("-Xmx{heap}M -Dlogback.configurationFile={}/logback.xml", process.config_dir)),
    ]);
    let listens = TCPSocketAction { port: IntOrString::String("client".into()), host: None };
    process.container.startup_probe = Some(Probe { exec: None, tcp_socket: Some(listens), ..started_when("") });
    // When the whole cluster stops, Druid's processes need it to sign off.
    process.container.lifecycle = before_stop("sleep 15");
    process.mount(scratch_volume("conf"), "/conf");
    process.mount(scratch_volume("logs"), "/logs");
    Ok(process)
}

fn base(setup: &Setup, stand_in: &StandIn, image: &str, size: &str) -> Result<Process, Invalid> {
    let Setup { cluster, pool, .. } = *setup;
    let claim = stand_in.claim.named(cluster.child_name(&pool.name), &format!("{}.claim", pool.field), size)?;
    let container = Container {
        name: cluster.spec.engine.name().into(),
        image: Some(stand_in.image.as_deref().unwrap_or(image).into()),
        ports: Some(vec![port("client", service(pool.role).1)]),
        ..Default::default()
    };
    let mut process =
        Process { container, service_port: Some(service(pool.role).1), grace_seconds: 30, ..Process::default() };
    process.mount(claim_volume("data", &claim.name), DATA);
    process.mount(scratch_volume("tmp"), "/tmp");
    Ok(Process { claim: Some(claim), ..process })
}
