//! `querycluster operator`

use super::{LogFormat, connection::Connection, signals};
use crate::controller;

#[derive(clap::Args)]
pub struct Arguments {
    /// The image of the Jobs that provision and sweep: this program's own
    #[arg(long, env = "QUERYCLUSTER_IMAGE")]
    image: String,
    /// Watch only these, which needs no cluster-wide rights. Default: all
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    namespaces: Vec<String>,
    /// Act only while holding this Lease, in the operator's own namespace. Needed for more than one replica
    #[arg(long, value_name = "NAME")]
    lease: Option<String>,
    /// This replica's name in the Lease. Default: a random one
    #[arg(long, env = "POD_NAME", value_name = "NAME")]
    identity: Option<String>,
    /// How many provisioning Jobs may run at once, and how many sweeps; with --namespaces, in each
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    max_jobs: u16,
    /// How many clusters may roll at once because an upgrade of the operator changed their pods
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    max_upgrades: u16,
    /// How many clusters may be reconciled at once
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..))]
    concurrency: u16,
    /// Where to serve /healthz, /readyz and /metrics. 0.0.0.0 stands for IPv6 too. Default: nowhere
    #[arg(long, value_name = "ADDRESS:PORT")]
    listen: Option<std::net::SocketAddr>,
    /// How to write the log. RUST_LOG sets its levels
    #[arg(long, value_enum, default_value_t)]
    pub log_format: LogFormat,
    #[command(flatten)]
    connection: Connection,
}

impl Arguments {
    pub async fn run(self) -> anyhow::Result<()> {
        let identity =
            self.identity.unwrap_or_else(|| crate::api::fingerprint(&(std::process::id(), jiff::Timestamp::now())));
        let settings = controller::Settings {
            image: self.image,
            max_jobs: self.max_jobs.into(),
            max_upgrades: self.max_upgrades.into(),
            concurrency: self.concurrency.into(),
            listen: self.listen,
            namespaces: self.namespaces,
            lease: self.lease.map(|name| (name, identity)),
        };
        let stop = signals::stop()?;
        controller::run(self.connection.open(None).await?, settings, stop.cancelled()).await
    }
}
