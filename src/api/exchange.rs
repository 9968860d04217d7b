//! Where queries spool.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{quantity::quantity_at, values::rule, *};

/// Where a volume's claim is mounted, in engine pods and Jobs alike.
pub const SPOOL_MOUNT: &str = "/spool";
pub const DEEP_STORAGE_MOUNT: &str = "/deep-storage";

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rule(
    "[has(self.s3), has(self.gcs), has(self.azure), has(self.hadoop), has(self.volume)].exists_one(given, given)",
    ONE_STORE,
)]))]
pub struct Exchange {
    /// Amazon S3, or a store with its API.
    pub s3: Option<S3>,
    /// Google Cloud Storage.
    pub gcs: Option<Gcs>,
    /// Azure Blob Storage, without a hierarchical namespace.
    pub azure: Option<Azure>,
    /// HDFS or Apache Ozone.
    pub hadoop: Option<Hadoop>,
    /// A persistent volume that every pod mounts.
    pub volume: Option<Volume>,
    /// Encrypts spooled data with a key that lasts for one query. Default: true.
    pub encryption: Option<bool>,
    /// Compresses exchanged data with LZ4. Default: true under the Task policy, else false.
    pub compression: Option<bool>,
    /// Entries of exchange-manager.properties, or of Druid's runtime.properties.
    #[schemars(extend("maxProperties" = 100))]
    pub properties: Properties,
    /// Delete also removes a bucket or claim that this cluster created, once it is out of use and empty. Default: Retain.
    pub deletion_policy: DeletionPolicy,
}

const ONE_STORE: &str = "set exactly one of s3, gcs, azure, hadoop and volume";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    rule("!self.bucket.endsWith('--x-s3')", "bucket is a directory bucket, which is not supported; use a general purpose one"),
    rule("has(self.region) || has(self.endpoint)", "set region for Amazon S3, or endpoint for another store"),
    rule(
        "!has(self.endpoint) || !self.endpoint.lowerAscii().contains('storage.googleapis.com')",
        "endpoint is Google Cloud Storage, where engines cannot delete through s3://; use exchange.gcs instead",
    ),
]))]
pub struct S3 {
    /// The bucket's name.
    pub bucket: Bucket,
    /// More buckets to spread requests over, with the same prefix, endpoint and credentials.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 15))]
    pub additional_buckets: Vec<Bucket>,
    /// The folder to use. A spool is under PREFIX/UID/. Default: the top of the bucket.
    #[serde(default)]
    pub prefix: Prefix,
    /// The bucket's region. Default with an endpoint: us-east-1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<Word>,
    /// The store's URL. Default: Amazon's https endpoint for the region.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<Endpoint>,
    /// Puts the bucket in the URL's path and not in its host. Default: true if endpoint is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path_style: Option<bool>,
    /// Certificates to trust beside the public ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_bundle: Option<CaBundle>,
    /// Creates the bucket if it is absent. Default: true.
    #[serde(default = "yes")]
    pub create: bool,
    /// A Secret with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Default: the pod's own identity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials_secret: Option<ObjectName>,
}

impl S3 {
    pub const ACCESS_KEY: &str = "AWS_ACCESS_KEY_ID";
    pub const SECRET_KEY: &str = "AWS_SECRET_ACCESS_KEY";

    pub fn region(&self) -> &str {
        self.region.as_deref().unwrap_or("us-east-1")
    }

    pub fn path_style(&self) -> bool {
        self.path_style.unwrap_or(self.endpoint.is_some())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rule("has(self.configMap) != has(self.secret)", "set exactly one of configMap and secret")]))]
pub struct CaBundle {
    /// A ConfigMap that holds the certificates, as PEM.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map: Option<ObjectName>,
    /// A Secret that holds the certificates, as PEM.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<ObjectName>,
    /// Their key in that object. Default: ca.crt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<DataKey>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rule(
    "!has(self.serviceAccountKey) || has(self.credentialsSecret)",
    "set credentialsSecret, of which serviceAccountKey is a key",
)]))]
pub struct Gcs {
    /// The bucket's name.
    pub bucket: Bucket,
    /// The folder to use. A spool is under PREFIX/UID/. Default: the top of the bucket.
    #[serde(default)]
    pub prefix: Prefix,
    /// The project to create the bucket in. Needed only if it is absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<Word>,
    /// Where to create the bucket, such as europe-west1. Default: US.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Word>,
    /// The service's URL. Default: Google's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<Endpoint>,
    /// Creates the bucket if it is absent. Default: true.
    #[serde(default = "yes")]
    pub create: bool,
    /// A Secret. For Trino, which writes with an HMAC key, it is required, with GCS_ACCESS_ID and GCS_SECRET.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials_secret: Option<ObjectName>,
    /// The key in that Secret of a service account's JSON key. Default: the pod's own identity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service_account_key: Option<DataKey>,
}

impl Gcs {
    pub const ACCESS_ID: &str = "GCS_ACCESS_ID";
    pub const SECRET: &str = "GCS_SECRET";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Azure {
    /// The storage account's name.
    pub account: Word,
    /// The container's name.
    pub container: Bucket,
    /// The folder to use. A spool is under PREFIX/UID/. Default: the top of the container.
    #[serde(default)]
    pub prefix: Prefix,
    /// Creates the container if it is absent. Default: true.
    #[serde(default = "yes")]
    pub create: bool,
    /// A Secret with the key AZURE_STORAGE_CONNECTION_STRING. Default, but for Trino before 471: the pod's own identity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials_secret: Option<ObjectName>,
}

impl Azure {
    pub const CONNECTION_STRING: &str = "AZURE_STORAGE_CONNECTION_STRING";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    rule("has(self.size) != has(self.claimName)", "set size to have a claim made, or claimName to use an existing one, but not both"),
    rule("!has(self.claimName) || !has(self.storageClassName)", "remove storageClassName: an existing claim has its class already"),
]))]
pub struct Volume {
    /// The size of the claim CLUSTER-spool or CLUSTER-deep-storage, such as 100Gi. It can grow, but not shrink.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<IntOrText>,
    /// The class of that claim. Default: the default class.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub storage_class_name: Option<ObjectName>,
    /// ReadWriteOnce keeps all pods and Jobs on one node. Default: ReadWriteMany, or an existing claim's mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access_mode: Option<AccessMode>,
    /// An existing claim to use. It is never changed or deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim_name: Option<ObjectName>,
}

impl Volume {
    pub(super) fn check(&self, field: &str) -> Result<(), Invalid> {
        let field = format!("{field}.size");
        match &self.size {
            Some(size) if quantity_at(&field, size.text())? < 1e6 => {
                Err(Invalid::new(field, "is under a megabyte; add a unit, as in 100Gi"))
            }
            _ => Ok(()),
        }
    }

    pub fn claim(&self, cluster_name: &str) -> String {
        self.claim_name.as_ref().map_or_else(|| format!("{cluster_name}-spool"), ToString::to_string)
    }
}

fn yes() -> bool {
    true
}

/// The one store of an [`Exchange`]. Status keeps copies, so its serialized form is a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Store {
    S3(S3),
    Gcs(Gcs),
    Azure(Azure),
    Hadoop(Hadoop),
    Volume(Volume),
}

/// Storage that is created and checked as a spool is, and never swept.
#[derive(Clone, Debug)]
pub struct DeepStore {
    pub store: Store,
    /// Where its settings are in the spec.
    pub field: String,
}

impl DeepStore {
    pub fn url(&self, folder: &str) -> String {
        match &self.store {
            Store::Volume(_) => format!("file://{DEEP_STORAGE_MOUNT}/{folder}"),
            store => store.roots(folder).swap_remove(0),
        }
    }
}

impl Exchange {
    /// `parent` is where these settings are in the spec.
    pub(super) fn store(&self, parent: &str) -> Result<Store, Invalid> {
        let given = [
            self.s3.clone().map(Store::S3),
            self.gcs.clone().map(Store::Gcs),
            self.azure.clone().map(Store::Azure),
            self.hadoop.clone().map(Store::Hadoop),
            self.volume.clone().map(Store::Volume),
        ];
        let store = given.into_iter().flatten().next().ok_or(Invalid::new(parent, ONE_STORE))?;
        let (field, folders): (_, Vec<&str>) = match &store {
            Store::S3(S3 { prefix, .. }) | Store::Gcs(Gcs { prefix, .. }) | Store::Azure(Azure { prefix, .. }) => {
                ("prefix", vec![prefix])
            }
            Store::Hadoop(hadoop) => ("paths", hadoop.paths.iter().map(|path| &**path).collect()),
            Store::Volume(_) => ("", vec![]),
        };
        if folders.iter().flat_map(|folder| folder.split('/')).any(|part| part == "." || part == "..") {
            return Err(Invalid::new(
                format!("{parent}.{}.{field}", store.name()),
                "write the path without . and .. parts",
            ));
        }
        if let Store::Volume(volume) = &store {
            volume.check(&format!("{parent}.volume"))?;
        }
        Ok(store)
    }
}

impl Store {
    /// The name of its field.
    pub fn name(&self) -> &'static str {
        match self {
            Self::S3(_) => "s3",
            Self::Gcs(_) => "gcs",
            Self::Azure(_) => "azure",
            Self::Hadoop(_) => "hadoop",
            Self::Volume(_) => "volume",
        }
    }

    /// The URLs of the spool roots of the cluster with this UID, each once.
    pub fn roots(&self, uid: &str) -> Vec<String> {
        let root = |base: &str, folder: &str| {
            let parts = folder.split('/').filter(|part| !part.is_empty());
            [base].into_iter().chain(parts).chain([uid]).collect::<Vec<_>>().join("/")
        };
        let mut roots = match self {
            Self::S3(s3) => {
                let buckets = [&s3.bucket].into_iter().chain(&s3.additional_buckets);
                buckets.map(|bucket| root(&format!("s3://{bucket}"), &s3.prefix)).collect()
            }
            Self::Gcs(gcs) => vec![root(&format!("gs://{}", gcs.bucket), &gcs.prefix)],
            Self::Azure(azure) => {
                vec![root(&format!("abfs://{}@{}.dfs.core.windows.net", azure.container, azure.account), &azure.prefix)]
            }
            Self::Hadoop(hadoop) => {
                hadoop.paths.iter().map(hadoop::split).map(|(base, folder)| root(base, folder)).collect()
            }
            Self::Volume(_) => vec![root("file://", SPOOL_MOUNT)],
        };
        roots.sort();
        roots.dedup();
        roots
    }

    /// Tells apart roots that have one URL: those on different servers, or in different claims.
    pub fn root_id(&self, url: &str) -> String {
        let place = match self {
            Self::S3(S3 { endpoint, .. }) | Self::Gcs(Gcs { endpoint, .. }) => endpoint.as_ref().map(Endpoint::url),
            Self::Volume(volume) => volume.claim_name.as_deref(),
            Self::Azure(_) | Self::Hadoop(_) => None,
        };
        fingerprint(&(url, place))
    }
}
