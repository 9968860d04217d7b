//! The part of the spec that only Druid has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{values::rule, *};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Druid {
    /// Where segments and task logs live. Nothing here is ever deleted.
    pub deep_storage: DeepStorage,
    /// PostgreSQL. Default: a single node, on the claim CLUSTER-metadata.
    #[serde(default)]
    pub metadata_store: MetadataStore,
    /// ZooKeeper. Default: a single node, on the claim CLUSTER-zookeeper.
    #[serde(default)]
    pub zookeeper: ZooKeeper,
    /// Shuffles through the exchange even with no retries. The Task policy always does.
    #[serde(default)]
    pub durable_shuffle_storage: bool,
    /// Sends the results of SELECT tasks to the exchange.
    pub results: Option<DruidResults>,
    /// Extensions to load beside those of the stores.
    #[serde(default)]
    #[schemars(length(max = 64))]
    pub extensions: Vec<Word>,
    /// Defaults for the context of every query.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 100))]
    pub context: Properties,
    /// The MiddleManager for controller tasks, which are never retried. Its slots are the queries that can run at once.
    #[serde(default)]
    pub controller: Replicated,
    /// The Brokers.
    #[serde(default)]
    pub broker: Replicated,
    /// The Historicals. Their segment cache is 90% of their ephemeral-storage.
    #[serde(default)]
    pub historical: Replicated,
    /// The Routers, behind the cluster's Service. Default size: 250m CPU and 1Gi.
    #[serde(default)]
    pub router: Replicated,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Replicated {
    /// How many pods to run. Default: 1.
    #[schemars(range(min = 1, max = 1000))]
    pub replicas: Option<i32>,
    #[serde(flatten)]
    pub settings: RoleSettings,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("x-kubernetes-validations" = [
    rule(
        "[has(self.s3), has(self.gcs), has(self.azure), has(self.volume)].exists_one(given, given)",
        "set exactly one of s3, gcs, azure and volume",
    ),
    rule(
        "has(self.s3) == has(oldSelf.s3) && has(self.gcs) == has(oldSelf.gcs) && has(self.azure) == has(oldSelf.azure) && \
         (has(self.volume) && has(self.volume.claimName) ? self.volume.claimName : '') == \
         (has(oldSelf.volume) && has(oldSelf.volume.claimName) ? oldSelf.volume.claimName : '')",
        "the kind of store and its claim cannot change, or Druid would lose its segments; migrate them to a new cluster",
    ),
]))]
pub struct DeepStorage {
    /// Amazon S3, or a store with its API.
    pub s3: Option<S3>,
    /// Google Cloud Storage.
    pub gcs: Option<Gcs>,
    /// Azure Blob Storage.
    pub azure: Option<Azure>,
    /// A persistent volume that every pod mounts.
    pub volume: Option<Volume>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    rule("has(self.url) == has(self.credentialsSecret)", "set url and credentialsSecret together"),
    rule("!has(self.url) || self.url.startsWith('jdbc:postgresql://')", "write url as jdbc:postgresql://HOST:5432/DATABASE"),
    rule("!has(self.url) || !self.url.contains('password=')", "move the password in url to credentialsSecret; Druid shows url to every client"),
    rule("!has(self.url) || !has(self.standIn)", "remove standIn: with url, none is run"),
]))]
pub struct MetadataStore {
    /// Your own database, as jdbc:postgresql://HOST:5432/DATABASE.
    pub url: Option<Line>,
    /// A Secret with its username and password.
    pub credentials_secret: Option<ObjectName>,
    /// The single node that runs if url is not set. Default image: postgres:17.
    pub stand_in: StandIn,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rule("!has(self.hosts) || !has(self.standIn)", "remove standIn: with hosts, none is run")]))]
pub struct ZooKeeper {
    /// Your own ensemble, each as HOST:PORT. The cluster uses the path /druid/NAMESPACE/NAME.
    #[schemars(length(min = 1, max = 16))]
    pub hosts: Vec<HostPort>,
    /// The single node that runs if hosts is not set. Default image: zookeeper:3.9.
    pub stand_in: StandIn,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StandIn {
    /// An image that behaves as the official one does.
    pub image: Option<Image>,
    /// The size of its pod. Default: 100m CPU and 512Mi.
    pub resources: Resources,
    /// Its claim, which outlasts the cluster.
    pub claim: Claim,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DruidResults {
    /// How long results stay after their query has finished. Default: 24h.
    pub ttl: Option<Duration>,
}

impl DeepStorage {
    const FIELD: &str = "spec.druid.deepStorage";

    pub(super) fn check(&self, cluster_name: &str) -> Result<DeepStore, Invalid> {
        let Self { s3, gcs, azure, volume } = self.clone();
        let mut store = Exchange { s3, gcs, azure, volume, ..Exchange::default() }.store(Self::FIELD)?;
        if let Store::Volume(volume) = &mut store {
            volume.claim_name.get_or_insert(ObjectName(format!("{cluster_name}-deep-storage")));
        }
        Ok(DeepStore { field: format!("{}.{}", Self::FIELD, store.name()), store })
    }
}
