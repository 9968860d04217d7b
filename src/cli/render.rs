//! `querycluster render`: a reconcile without the I/O.

use std::{io::Read, path::PathBuf};

use anyhow::{Context, bail};
use serde_json::Value;

use super::output;
use crate::{
    api::{Cluster, Hadoop, Identity, Invalid, Spec, admission, default_file_system},
    resources::Blueprint,
};

/// Stands in for the UID that the API server will give.
const NO_UID: &str = "00000000-0000-0000-0000-000000000000";
const API_VERSION: &str = "querycluster.dev/v1alpha1";
const MOST_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// A YAML or JSON file, or - for standard input. Objects of other kinds are passed over
    #[arg(short, long = "filename", value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The namespace of manifests that name none
    #[arg(short, long, default_value = "default")]
    namespace: String,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let mut documents = Vec::new();
        for file in &self.files {
            let found = read(file).with_context(|| file.display().to_string())?;
            documents.extend(found.into_iter().map(|document| (file, document)));
        }
        let is_ours = |document: &Value| {
            let [kind, version] = ["kind", "apiVersion"].map(|field| document[field].as_str().unwrap_or_default());
            kind.eq_ignore_ascii_case("QueryCluster") || version.starts_with("querycluster.dev")
        };
        let mut rendered = Vec::new();
        for (file, document) in documents.iter().filter(|(_, document)| is_ours(document)) {
            let name = document["metadata"]["name"].as_str().unwrap_or("with no name");
            let checked = self.check(document.clone(), documents.iter().map(|(_, other)| other));
            for child in checked.with_context(|| format!("{}: QueryCluster {name}", file.display()))?.children() {
                rendered.push(output::yaml(&child.body)?);
            }
        }
        if rendered.is_empty() {
            bail!("found no QueryCluster; a manifest has `apiVersion: {API_VERSION}` and `kind: QueryCluster`");
        }
        Ok(output::print(&rendered.join("---\n"))?)
    }

    fn check<'a>(
        &self,
        mut manifest: Value,
        mut others: impl Iterator<Item = &'a Value>,
    ) -> Result<Blueprint, Invalid> {
        for (field, expected) in [("apiVersion", API_VERSION), ("kind", "QueryCluster")] {
            if manifest[field] != expected {
                return Err(Invalid::new(field, format!("must be {expected}")));
            }
        }
        admission::admit(&mut manifest)?;
        let metadata = |field: &str, default: &str| manifest["metadata"][field].as_str().unwrap_or(default).to_owned();
        let id = Identity {
            name: metadata("name", ""),
            namespace: metadata("namespace", &self.namespace),
            uid: metadata("uid", NO_UID),
        };
        let hadoop = &manifest["spec"]["exchange"]["hadoop"];
        let config_map =
            others.find(|other| other["kind"] == "ConfigMap" && other["metadata"]["name"] == hadoop["configMap"]);
        let file_system =
            config_map.and_then(|map| map["data"][Hadoop::CORE_SITE].as_str()).and_then(default_file_system);
        Blueprint::new(Cluster::check(id, Spec::parse(&manifest["spec"])?, file_system.as_deref())?)
    }
}

fn read(file: &PathBuf) -> anyhow::Result<Vec<Value>> {
    let source: Box<dyn Read> =
        if file.as_os_str() == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(file)?) };
    let mut bytes = Vec::new();
    source.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MOST_BYTES {
        bail!("is over the limit of 16 MiB; split it");
    }
    // A snippet in an error could quote a Secret that is in the same file.
    let options = serde_saphyr::options! { with_snippet: false };
    let documents: Vec<Value> =
        serde_saphyr::read_with_options(&mut bytes.as_slice(), options).collect::<Result<_, _>>()?;
    let items = |document: Value| match document["items"].as_array() {
        Some(items) => items.clone(),
        None => vec![document],
    };
    Ok(documents.into_iter().flat_map(items).collect())
}
