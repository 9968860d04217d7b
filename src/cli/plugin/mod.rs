//! The commands for a live cluster, which are those of `kubectl querycluster`.
//!
//! They only read it and set its annotations. The operator does the work.

pub mod clean;
pub mod restart;
pub mod status;

use anyhow::{Context, bail};
use kube::{
    Api, Client, ResourceExt,
    api::{ListParams, Patch, PatchParams},
};
use serde_json::{Value, json};

use super::{connection::Connection, output::Format};
use crate::controller::Stored;

#[derive(clap::Args)]
pub struct Target {
    /// The QueryCluster. Default: the only one in the namespace
    name: Option<String>,
    /// How to print the result
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    #[command(flatten)]
    connection: Connection,
}

struct Remote {
    client: Client,
    api: Api<Stored>,
    /// As it was last read.
    cluster: Stored,
    format: Format,
}

impl Target {
    async fn find(self) -> anyhow::Result<Remote> {
        let client = self.connection.open(Some(std::time::Duration::from_secs(20))).await?;
        let (api, namespace) = (Api::<Stored>::default_namespaced(client.clone()), client.default_namespace());
        let cluster = match self.name {
            Some(name) => {
                let name = name.rsplit('/').next().unwrap_or_default();
                let found = api.get_opt(name).await.map_err(plain)?;
                found.with_context(|| {
                    format!("there is no QueryCluster {name} in the namespace {namespace}; check -n")
                })?
            }
            None => match <[_; 1]>::try_from(api.list(&ListParams::default()).await.map_err(plain)?.items) {
                Ok([only]) => only,
                Err(none) if none.is_empty() => {
                    bail!("there is no QueryCluster in the namespace {namespace}; check -n")
                }
                Err(all) => bail!("name one of these: {}", Vec::from_iter(all.iter().map(Stored::name_any)).join(", ")),
            },
        };
        Ok(Remote { client, api, cluster, format: self.output })
    }
}

impl Remote {
    async fn annotate(&self, annotations: Value) -> anyhow::Result<()> {
        let patch = Patch::Merge(json!({"metadata": {"uid": self.cluster.uid(), "annotations": annotations}}));
        self.api.patch(&self.cluster.name_any(), &PatchParams::default(), &patch).await.map_err(plain).map(drop)
    }

    /// The operator would leave a request unserved.
    fn refuse_if_unattended(&self) -> anyhow::Result<()> {
        use crate::api::status::{ConditionType, Reason};
        match self.cluster.status.condition(ConditionType::Ready) {
            Some(ready)
                if [Reason::Paused, Reason::InvalidSpec, Reason::Deleting]
                    .into_iter()
                    .any(|reason| ready.is(reason)) =>
            {
                bail!("{} is {}: {}", self.cluster.name_any(), ready.reason, ready.message)
            }
            _ => Ok(()),
        }
    }
}

/// A value that no earlier request had.
fn new_request() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

/// The API server's own words.
fn plain(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) if status.code == 404 => {
            anyhow::anyhow!("{}; is the operator installed?", status.message.trim())
        }
        kube::Error::Api(status) => anyhow::anyhow!(status.message),
        other => other.into(),
    }
}
