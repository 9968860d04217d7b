//! Trino's container, on the layout of the official image.

use k8s_openapi::api::core::v1::{Container, VolumeProjection};

use super::{
    Node, PORT,
    config::{coordinator_url, shutdown_grace},
    secret::{SHARED_SECRET, Signing},
};
use crate::{
    api::{Cluster, Pool, Role},
    engine::{Process, pod::*},
};

pub(super) const CONFIG_DIR: &str = "/etc/trino";
pub(super) const DATA_DIR: &str = "/data/trino";
pub(super) const PLUGIN_DIR: &str = "/usr/lib/trino/plugin";
const RELOADED_DIR: &str = "/etc/trino-reloaded";
pub(super) const SHARED_SECRET_VARIABLE: &str = "INTERNAL_SHARED_SECRET";

pub(super) fn base(cluster: &Cluster, pool: &Pool, release: u32, image: String) -> Process {
    let secret = internal_secret(&cluster.id.name);
    let env =
        [field_variable("POD_NAME", "metadata.name"), secret_variable(SHARED_SECRET_VARIABLE, &secret, SHARED_SECRET)];
    // Trino answers 200 while it is still starting, and the image has no grep.
    let has_started = format!(
        r#"[[ `curl --silent --noproxy '*' --max-time 4 http://localhost:{PORT}/v1/info` == *'"starting":false'* ]]"#
    );
    let container = Container {
        name: cluster.spec.engine.name().into(),
        image: Some(image),
        command: Some(["/usr/lib/trino/bin/launcher", "run", "--etc-dir", CONFIG_DIR].map(String::from).into()),
        env: Some(env.into()),
        ports: Some(vec![port("http", PORT)]),
        startup_probe: Some(started_when(&has_started)),
        // Patient, so that a pause of a minute takes no coordinator out of its Service.
        readiness_probe: Some(answers("http", "/v1/info", 6)),
        liveness_probe: Some(answers("http", "/v1/info", 18)),
        ..Default::default()
    };
    let mut process = Process { config_dir: CONFIG_DIR, container, grace_seconds: 30, ..Process::default() };
    process.mount(scratch_volume("data"), DATA_DIR);
    process.mount(scratch_volume("tmp"), "/tmp");
    // A canary has no tasks to drain.
    if pool.role == Role::Worker && !cluster.is_canary {
        let grace = shutdown_grace(cluster, pool).0.as_secs();
        process.set_variable(secret_variable("INTERNAL_TOKEN", &secret, Signing::of(release).token_key()));
        process.set_variable(variable("COORDINATOR_URL", coordinator_url(cluster)));
        process.set_variable(variable("SHUTDOWN_GRACE_SECONDS", grace));
        process.container.lifecycle = before_stop(concat!(include_str!("hooks.sh"), include_str!("drain.sh")));
        process.grace_seconds = pool.drain_timeout.0.as_secs() + 2 * grace;
    }
    process
}

impl Node<'_> {
    /// Runs a script in the container, just before Trino.
    pub(super) fn before_start(&mut self, script: &str) {
        let script = literal(&format!("{script}exec \"$@\""));
        let wrapper = ["bash".into(), "-ec".into(), script, "start".into()];
        self.process.container.command.get_or_insert_default().splice(..0, wrapper);
    }

    /// Adds a file whose changes restart nothing, and returns its path.
    pub(super) fn add_reloaded(&mut self, name: &str, file: impl FnOnce(&str) -> VolumeProjection) -> String {
        self.process.mount(files_volume(RELOADED, Vec::new()), RELOADED_DIR);
        let volume = self.process.volumes.iter_mut().find(|volume| volume.name == RELOADED);
        volume
            .and_then(|volume| volume.projected.as_mut()?.sources.as_mut())
            .expect("it was just made")
            .push(file(name));
        format!("{RELOADED_DIR}/{name}")
    }

    /// Adds a file from a Secret or a ConfigMap, and returns its path.
    pub(super) fn add_linked(&mut self, name: &str, file: impl FnOnce(&str) -> VolumeProjection) -> String {
        self.process.linked_files.push(file(name));
        format!("{CONFIG_DIR}/{name}")
    }
}
