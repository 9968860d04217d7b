//! `querycluster import`

use std::path::PathBuf;

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use super::{input, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// Values of Trino's official chart, or - for standard input. Later files win, as in Helm
    #[arg(short, long = "values", value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The cluster's name. It must differ from that of the release's Service, while both exist
    #[arg(long, default_value = "analytics")]
    name: String,
    /// The namespace to put in the manifests
    #[arg(short, long)]
    namespace: Option<String>,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let mut values = json!({});
        for file in &self.files {
            let documents = input::documents(file)?;
            // That is also what a `helm get values` that has failed gives.
            ensure!(!documents.is_empty(), "{}: has no values; for the chart's defaults, write {{}}", file.display());
            for document in documents.into_iter().filter(|document| !document.is_null()) {
                let is_values = document.is_object() && document["apiVersion"].is_null();
                ensure!(
                    is_values,
                    "{}: is not a values file; `helm get values RELEASE -o yaml` prints one",
                    file.display()
                );
                lay_over(&mut values, document);
            }
        }
        let import = crate::import::import(values, &self.name, self.namespace.as_deref())
            .context("nothing was imported; change the values, or remove that part of them and add it by hand")?;
        import.notes.iter().for_each(|note| eprintln!("{note}"));
        output::documents(&import.manifests)
    }
}

/// Unlike a merge patch it keeps a null, which removes one of the chart's defaults.
fn lay_over(base: &mut Value, later: Value) {
    match later {
        Value::Object(fields) if base.is_object() => {
            fields.into_iter().for_each(|(key, field)| lay_over(&mut base[key], field))
        }
        later => *base = later,
    }
}
