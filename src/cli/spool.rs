//! What `provision` and `sweep` have in common.

use std::{collections::BTreeSet, ffi::OsStr, path::PathBuf};

use anyhow::Context;
use url::Url;

use crate::{
    storage,
    sweep::{Root, Summary},
};

#[derive(clap::Args)]
pub struct Spool {
    /// A spool root: s3://, gs://, abfs://, hdfs://, ofs:// or file://. Repeat it, or use commas, for several
    #[arg(long = "spool", value_name = "URL", required = true, value_delimiter = ',', value_parser = Unquoted(location))]
    urls: Vec<Url>,
    /// The UID of the QueryCluster that the roots belong to
    #[arg(long, value_name = "UID", help_heading = "For the operator's Jobs")]
    pub owner: Option<String>,
    /// Where to write a summary, as JSON
    #[arg(long, value_name = "FILE", help_heading = "For the operator's Jobs")]
    pub summary_file: Option<PathBuf>,
}

/// Parses a URL. Unlike clap's own parsers it does not quote a value that it refuses, which may hold a password.
#[derive(Clone)]
pub struct Unquoted(pub fn(&str) -> anyhow::Result<Url>);

impl clap::builder::TypedValueParser for Unquoted {
    type Value = Url;

    fn parse_ref(&self, command: &clap::Command, flag: Option<&clap::Arg>, value: &OsStr) -> Result<Url, clap::Error> {
        self.0(&value.to_string_lossy()).map_err(|error| {
            let flag = flag.and_then(clap::Arg::get_long).unwrap_or_default();
            command
                .clone()
                .error(clap::error::ErrorKind::ValueValidation, format!("invalid value for --{flag}: {error}"))
        })
    }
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
        let (mut roots, mut seen) = (Vec::new(), BTreeSet::new());
        for url in self.urls.iter().filter(|url| seen.insert(storage::canonical(url))) {
            roots.push(Root::open(url).await?);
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
