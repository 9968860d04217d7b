//! Trino's container, on the layout of the official image.

use k8s_openapi::{api::core::v1::*, apimachinery::pkg::util::intstr::IntOrString};

use super::{
    PORT,
    config::{coordinator_url, shutdown_grace},
    secret::{SHARED_SECRET, Signing},
};
use crate::{
    api::{Cluster, Pool, Role},
    engine::{
        Process,
        pod::{internal_secret, mount, scratch_volume, secret_variable, variable},
    },
};

const CONFIG_DIR: &str = "/etc/trino";
pub(super) const DATA_DIR: &str = "/data/trino";
pub(super) const TRUST_STORE: &str = "/tmp/trust-store";
pub(super) const SHARED_SECRET_VARIABLE: &str = "INTERNAL_SHARED_SECRET";

pub(super) fn base(cluster: &Cluster, pool: &Pool, release: u32, image: String) -> Process {
    let secret = internal_secret(&cluster.id.name);
    let field_ref = Some(ObjectFieldSelector { field_path: "metadata.name".into(), api_version: Some("v1".into()) });
    let pod_name = EnvVar {
        name: "POD_NAME".into(),
        value: None,
        value_from: Some(EnvVarSource { field_ref, ..Default::default() }),
    };
    let mut env = vec![pod_name, secret_variable(SHARED_SECRET_VARIABLE, &secret, SHARED_SECRET)];
    let (mut lifecycle, mut grace_seconds) = (None, 30);
    if pool.role == Role::Worker {
        env.push(secret_variable("INTERNAL_TOKEN", &secret, Signing::of(release).token_key()));
        env.push(variable("COORDINATOR_URL", coordinator_url(cluster)));
        env.push(variable("SHUTDOWN_GRACE_SECONDS", shutdown_grace(cluster).0.as_secs()));
        let drain = LifecycleHandler { exec: bash(include_str!("drain.sh")), ..Default::default() };
        lifecycle = Some(Lifecycle { pre_stop: Some(drain), ..Default::default() });
        grace_seconds = pool.drain_timeout.0.as_secs() + 2 * shutdown_grace(cluster).0.as_secs();
    }
    let container = Container {
        name: cluster.spec.engine.name().into(),
        image: Some(image),
        command: Some(["/usr/lib/trino/bin/launcher", "run", "--etc-dir", CONFIG_DIR].map(String::from).into()),
        env: Some(env),
        ports: Some(vec![ContainerPort {
            name: Some("http".into()),
            container_port: PORT.into(),
            ..Default::default()
        }]),
        volume_mounts: Some(vec![mount("data", DATA_DIR), mount("tmp", "/tmp")]),
        startup_probe: Some(has_started()),
        // Patient, so that a pause of a minute takes no coordinator out of its Service.
        readiness_probe: Some(answers(6)),
        liveness_probe: Some(answers(18)),
        lifecycle,
        ..Default::default()
    };
    let volumes = vec![scratch_volume("data"), scratch_volume("tmp")];
    Process {
        files: Default::default(),
        config_dir: CONFIG_DIR,
        container,
        init_containers: Vec::new(),
        volumes,
        assumed_worker_heap: None,
        grace_seconds,
    }
}

fn bash(script: &str) -> Option<ExecAction> {
    Some(ExecAction { command: Some(vec!["bash".into(), "-c".into(), script.into()]) })
}

/// Trino answers 200 while it is still starting, and the image has no grep.
fn has_started() -> Probe {
    let script = format!(
        r#"[[ `curl --silent --noproxy '*' --max-time 4 http://localhost:{PORT}/v1/info` == *'"starting":false'* ]]"#
    );
    Probe {
        exec: bash(&script),
        period_seconds: Some(2),
        timeout_seconds: Some(5),
        failure_threshold: Some(300),
        ..Default::default()
    }
}

fn answers(failure_threshold: i32) -> Probe {
    let info =
        HTTPGetAction { path: Some("/v1/info".into()), port: IntOrString::String("http".into()), ..Default::default() };
    Probe {
        http_get: Some(info),
        period_seconds: Some(10),
        timeout_seconds: Some(5),
        failure_threshold: Some(failure_threshold),
        ..Default::default()
    }
}
