//! `querycluster gateway`

use std::{net::SocketAddr, path::PathBuf};

use anyhow::Context;

use super::signals;
use crate::{
    api::Duration,
    gateway::{self, Settings, Source},
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true).args(["cluster_uid", "coordinator"]))]
pub struct Arguments {
    /// Find the coordinators of the QueryCluster with this UID, in the pod's own namespace
    #[arg(long, value_name = "UID")]
    cluster_uid: Option<String>,
    /// Use this coordinator, with no Kubernetes. It needs http-server.process-forwarded=true
    #[arg(long, value_name = "ADDRESS:PORT")]
    coordinator: Vec<SocketAddr>,
    /// Where to serve clients
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "0.0.0.0:8080")]
    listen: SocketAddr,
    /// Where to serve workers, probes and metrics
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "0.0.0.0:8081")]
    listen_internal: SocketAddr,
    /// Where to serve clients over TLS, if --certificates is given
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "0.0.0.0:8443")]
    listen_tls: SocketAddr,
    /// A folder with tls.crt and tls.key. The coordinator must show the same certificate
    #[arg(long, value_name = "FOLDER")]
    certificates: Option<PathBuf>,
    /// Pass on the Forwarded and X-Forwarded headers of requests
    #[arg(long)]
    trust_proxy: bool,
    /// Run short reads without spooling. The coordinator must have retry-policy=TASK
    #[arg(long)]
    auto_retries: bool,
    /// How long a statement may wait for a coordinator
    #[arg(long, value_name = "DURATION", default_value = "15m")]
    max_wait: Duration,
}

impl Arguments {
    pub async fn run(self) -> anyhow::Result<()> {
        let key = std::env::var("QUERYCLUSTER_TICKET_KEY").ok().filter(|key| key.len() >= 32);
        let key =
            key.context("set QUERYCLUSTER_TICKET_KEY to 32 or more random characters, the same for all replicas")?;
        let source = match self.cluster_uid {
            Some(uid) => Source::Kubernetes { client: kube::Client::try_default().await?, uid },
            None => Source::Fixed(self.coordinator),
        };
        let settings = Settings {
            source,
            key,
            listen: self.listen,
            listen_internal: self.listen_internal,
            tls: self.certificates.map(|folder| (self.listen_tls, folder)),
            trusts_proxy: self.trust_proxy,
            has_auto_retries: self.auto_retries,
            max_wait: self.max_wait.0.unsigned_abs(),
        };
        gateway::run(settings, signals::stop()?).await
    }
}
