//! How to reach each of the lab's stores.

use e2e::{
    NODE, Result,
    proxy::{Call, Proxy},
    setting,
    shell::{check, command, output, run},
    spool::{MINIO, s3_environment},
    trino::fake_coordinator,
};
use serde_json::{Value, json};

/// Azurite's own, published, development account.
pub const AZURITE: &str = "DefaultEndpointsProtocol=http;AccountName=devstoreaccount1;\
    AccountKey=Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==;\
    BlobEndpoint=http://10.244.0.1:10000/devstoreaccount1;";
pub const UID: &str = "aaaaaaaa-0000-0000-0000-000000000001";

/// Starts a store, unless it runs already.
pub async fn start(store: &str) -> Result<()> {
    run(&format!("lab store {store}")).await.map(drop)
}

pub struct Backend {
    /// A folder in a bucket that does not exist yet.
    pub base: String,
    pub environment: Vec<(&'static str, String)>,
    pub coordinator: Proxy,
    _shim: Option<Proxy>,
}

impl Backend {
    pub async fn new(name: &str) -> Result<Self> {
        let bucket = format!("b{:08x}", rand::random::<u32>());
        let (user, mut shim) = (("HADOOP_USER_NAME", "trino".to_owned()), None);
        if !["minio", "folder"].contains(&name) {
            start(name).await?;
        }
        let (base, environment) = match name {
            // MinIO lists the uploads of all buckets as one's, so no two tests share a prefix.
            "minio" => (format!("s3://{bucket}/a/{bucket}"), s3_environment(MINIO)),
            "seaweedfs" => (format!("s3://{bucket}/a/b"), s3_environment(&format!("http://{NODE}:8333"))),
            "folder" => (format!("file://{}/{bucket}", setting("LAB_STATE")), Vec::new()),
            "azurite" => (
                format!("abfs://{bucket}@devstoreaccount1.dfs.core.windows.net/a/b"),
                vec![("AZURE_STORAGE_CONNECTION_STRING", AZURITE.into())],
            ),
            "hdfs" => (format!("hdfs://{NODE}:8020/tmp/{bucket}/a"), vec![user]),
            "ozone" => (
                format!("ofs://{NODE}:9862/lab/{bucket}/a"),
                vec![user, ("OZONE_HTTPFS_URL", format!("http://{NODE}:14000"))],
            ),
            _ => (format!("gs://{bucket}/a/b"), gcs_environment(&shim.insert(gcs_shim().await?).url)),
        };
        Ok(Self {
            base,
            environment,
            coordinator: fake_coordinator(&querycluster::engine::environment(UID)).await?,
            _shim: shim,
        })
    }

    pub fn root(&self) -> String {
        format!("{}/{UID}", self.base)
    }

    pub fn root_in_bucket(&self) -> String {
        self.root().splitn(4, '/').last().unwrap().into()
    }

    /// Sends its requests through a proxy from now on.
    pub fn reach_at(&mut self, endpoint: &str) {
        self.environment = s3_environment(endpoint);
    }

    pub async fn provision(&self, uid: &str) -> Result<()> {
        let provision = format!(
            "querycluster provision --spool {}/{uid} --owner {uid} --project lab --permissions 0770",
            self.base
        );
        check(command(&provision).envs(self.environment.clone()), "").await.map(drop)
    }

    /// Writes these keys under `url`, and returns all that are there, in order.
    pub async fn files(&self, url: &str, keys: &[String]) -> Result<Vec<String>> {
        let mut tool = tokio::process::Command::new(env!("CARGO_BIN_EXE_spool-files"));
        let mut keys: Vec<_> = check(tool.arg(url).envs(self.environment.clone()), &keys.join("\n"))
            .await?
            .lines()
            .map(String::from)
            .collect();
        keys.sort();
        Ok(keys)
    }

    pub fn sweep_command(&self, flags: &str) -> tokio::process::Command {
        let mut sweep = command(&format!(
            "querycluster sweep --spool {} --owner {UID} --trino {} -o json {flags}",
            self.root(),
            self.coordinator.url
        ));
        sweep.envs(self.environment.clone());
        sweep
    }

    /// Returns the report, whether the sweep was complete or not.
    pub async fn sweep(&self, flags: &str) -> Result<Value> {
        let output = output(&mut self.sweep_command(flags), "").await?;
        let report: Value = serde_json::from_slice(&output.stdout)
            .map_err(|_| anyhow::anyhow!("{}", String::from_utf8_lossy(&output.stderr)))?;
        assert_eq!(output.status.success(), report["errors"] == json!([]), "{report}");
        Ok(report)
    }
}

pub fn gcs_key() -> String {
    json!({"disable_oauth": true, "client_email": "", "private_key": "", "private_key_id": ""}).to_string()
}

fn gcs_environment(endpoint: &str) -> Vec<(&'static str, String)> {
    vec![
        ("GOOGLE_BASE_URL", endpoint.into()),
        ("GOOGLE_SERVICE_ACCOUNT_KEY", gcs_key()),
        ("GCS_ACCESS_ID", "id".into()),
        ("GCS_SECRET", "secret".into()),
    ]
}

/// The emulator takes uploads only through the JSON API.
async fn gcs_shim() -> Result<Proxy> {
    Proxy::start(&format!("http://{NODE}:4443"), async |mut call: Call| {
        call.headers.remove("host");
        if call.method == http::Method::PUT {
            let (bucket, key) = call.target[1..].split('?').next().unwrap().split_once('/').unwrap();
            (call.method, call.target) =
                (http::Method::POST, format!("/upload/storage/v1/b/{bucket}/o?uploadType=media&name={key}"));
        }
        call.forward().await
    })
    .await
}
