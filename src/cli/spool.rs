//! What `provision` and `sweep` have in common.

use std::path::PathBuf;

use anyhow::Context;
use url::Url;

use crate::sweep::{Root, Summary};

#[derive(clap::Args)]
pub struct Spool {
    /// A spool root: s3://, gs://, abfs://, hdfs://, ofs:// or file://. Repeat it, or use commas, for several
    #[arg(long = "spool", value_name = "URL", required = true, value_delimiter = ',', value_parser = location)]
    urls: Vec<Url>,
    /// The UID of the QueryCluster that the roots belong to
    #[arg(long, value_name = "UID", help_heading = "For the operator's Jobs")]
    pub owner: Option<String>,
    /// Where to write a summary, as JSON
    #[arg(long, value_name = "FILE", help_heading = "For the operator's Jobs")]
    pub summary_file: Option<PathBuf>,
}

/// Trino takes a bare path for a folder, and so do we.
fn location(text: &str) -> anyhow::Result<Url> {
    match Url::parse(text.trim()) {
        Err(url::ParseError::RelativeUrlWithoutBase) => {
            Url::from_file_path(std::path::absolute(text)?).ok().context("is not a path")
        }
        parsed => Ok(parsed?),
    }
}

impl Spool {
    pub async fn open(&self) -> anyhow::Result<Vec<Root>> {
        let mut roots: Vec<Root> = Vec::new();
        for url in &self.urls {
            if !roots.iter().any(|root| root.url.as_str().trim_end_matches('/') == url.as_str().trim_end_matches('/')) {
                roots.push(Root::open(url).await?);
            }
        }
        Ok(roots)
    }

    pub fn write_summary(&self, summary: &Summary) -> anyhow::Result<()> {
        let Some(file) = &self.summary_file else { return Ok(()) };
        std::fs::write(file, serde_json::to_vec(summary)?).with_context(|| format!("cannot write {}", file.display()))
    }

    /// Passes a failure on, after putting it in the summary.
    pub fn report_failure(&self, error: anyhow::Error) -> anyhow::Error {
        self.write_summary(&Summary::default().with_error(Some(format!("{error:#}")))).err().unwrap_or(error)
    }
}
