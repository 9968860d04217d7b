//! `querycluster render`: a reconcile without the I/O.

use std::path::PathBuf;

use anyhow::{Context, bail};
use serde_json::Value;

use super::{input, output};
use crate::{api::API_VERSION, resources::Blueprint};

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
        let mut objects = Vec::new();
        for file in &self.files {
            for document in input::documents(file)? {
                let items = document["items"].as_array().cloned().unwrap_or(vec![document]);
                objects.extend(items.into_iter().map(|object| (file, object)));
            }
        }
        let is_ours = |object: &Value| {
            let [kind, version] = ["kind", "apiVersion"].map(|field| object[field].as_str().unwrap_or_default());
            kind.eq_ignore_ascii_case("QueryCluster") || version.starts_with("querycluster.dev")
        };
        let config_map = |name: &str| {
            let mut others = objects.iter().map(|(_, other)| other);
            others.find(|other| other["kind"] == "ConfigMap" && other["metadata"]["name"] == name)
        };
        let mut children = Vec::new();
        for (file, object) in objects.iter().filter(|(_, object)| is_ours(object)) {
            let name = object["metadata"]["name"].as_str().unwrap_or("with no name");
            let checked = Blueprint::of_manifest(&mut object.clone(), &self.namespace, config_map);
            let blueprint = checked.with_context(|| format!("{}: QueryCluster {name}", file.display()))?;
            blueprint.warnings().iter().for_each(|warning| eprintln!("warning: QueryCluster {name}: {warning}"));
            children.extend(blueprint.children().into_iter().map(|child| child.body));
        }
        if children.is_empty() {
            bail!("found no QueryCluster; a manifest has `apiVersion: {API_VERSION}` and `kind: QueryCluster`");
        }
        output::documents(&children)
    }
}
