//! Looking into a spool root, and planting files there, with tools that are not ours.

use std::path::Path;

use crate::{
    Result, ensure, eventually,
    shell::{check, command, output},
};

pub const MINIO: &str = "http://10.244.0.1:9000";
pub const ACCESS_KEY: &str = "labadmin";
pub const SECRET_KEY: &str = "labadmin123";
pub const MARKER: &str = ".querycluster-marker.json";

pub fn s3_environment(endpoint: &str) -> Vec<(&'static str, String)> {
    let keys = [("AWS_ACCESS_KEY_ID", ACCESS_KEY), ("AWS_SECRET_ACCESS_KEY", SECRET_KEY), ("AWS_REGION", "us-east-1")];
    let endpoints = [("AWS_ENDPOINT_URL", endpoint), ("S3_ENDPOINT_URL", endpoint), ("AWS_CA_BUNDLE", "")];
    keys.into_iter().chain(endpoints).map(|(name, value)| (name, value.into())).collect()
}

pub async fn s5cmd(arguments: &str, input: &str) -> Result<String> {
    check(command(&format!("s5cmd {arguments}")).envs(s3_environment(MINIO)), input).await
}

/// Any S3 call, signed by curl.
pub async fn s3_call(method: &str, url: &str, body: &str) -> Result<String> {
    let curl = format!(
        "curl -sS --fail-with-body --aws-sigv4 aws:amz:us-east-1:s3 -u {ACCESS_KEY}:{SECRET_KEY} -X {method} {url}"
    );
    let mut curl = command(&curl);
    check(
        curl.args([
            "-H",
            "x-amz-content-sha256: UNSIGNED-PAYLOAD",
            "-H",
            "Content-Type: application/xml",
            "--data-binary",
            body,
        ]),
        "",
    )
    .await
}

/// The id of a query of a coordinator that never was.
pub fn dead_query(number: usize) -> String {
    format!("20260101_000000_{number:05}_dead2")
}

/// A key as Trino would make it.
pub fn spool_key(query: &str, task: usize, file: usize) -> String {
    format!(
        "{:06x}.{query}.external-exchange-1.{task}/0/{file}_0.data",
        task.wrapping_mul(0x9e37_79b1) >> 8 & 0xff_ffff
    )
}

/// A root on MinIO or in a folder.
pub struct Spool {
    pub url: String,
}

impl Spool {
    pub fn at(url: &str) -> Self {
        Self { url: url.into() }
    }

    /// Every file, the marker too, in order.
    pub async fn keys(&self) -> Result<Vec<String>> {
        let listing = match self.url.strip_prefix("file://") {
            Some(folder) => output(command("find").args([folder, "-type", "f", "-printf", "%P\n"]), "").await?,
            None => output(command(&format!("s5cmd ls {}/*", self.url)).envs(s3_environment(MINIO)), "").await?,
        };
        let errors = String::from_utf8(listing.stderr)?;
        let is_absence =
            |line: &str| ["no object found", "NoSuchBucket", "No such file"].iter().any(|words| line.contains(words));
        ensure!(errors.lines().all(is_absence), "{errors}");
        let mut keys: Vec<_> = String::from_utf8(listing.stdout)?
            .lines()
            .filter_map(|line| line.split(' ').next_back().map(String::from))
            .collect();
        keys.sort();
        Ok(keys)
    }

    pub async fn of_query(&self, id: &str) -> Result<Vec<String>> {
        Ok(self.keys().await?.into_iter().filter(|key| key.contains(id)).collect())
    }

    pub async fn plant(&self, key: &str) -> Result<()> {
        let Some(folder) = self.url.strip_prefix("file://") else {
            return s5cmd(&format!("pipe {}/{key}", self.url), "planted").await.map(drop);
        };
        let path = Path::new(folder).join(key);
        std::fs::create_dir_all(path.parent().unwrap_or(&path))?;
        std::fs::write(path, "planted")?;
        // As the engine's user would have written it.
        check(command("chown -R 1000:1000").arg(folder), "").await.map(drop)
    }

    pub async fn wait_for_keys(&self, seconds: u64, expected: &[&str]) -> Result<()> {
        let matches = async || {
            let keys = self.keys().await?;
            ensure!(keys == expected, "it holds {} files: {:?}", keys.len(), &keys[..keys.len().min(10)]);
            Ok(())
        };
        eventually(seconds, &format!("{} to hold {expected:?}", self.url), matches).await
    }
}
