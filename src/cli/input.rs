//! Files that people write.

use std::{io::Read, path::Path};

use anyhow::{Context, anyhow, bail};
use serde_json::Value;

const MOST_BYTES: u64 = 16 << 20;

/// The documents of a YAML or JSON file, or of standard input for `-`.
pub fn documents(file: &Path) -> anyhow::Result<Vec<Value>> {
    read(file).with_context(|| file.display().to_string())
}

fn read(file: &Path) -> anyhow::Result<Vec<Value>> {
    let source: Box<dyn Read> =
        if file.as_os_str() == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(file)?) };
    let mut bytes = Vec::new();
    source.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MOST_BYTES {
        bail!("is over the limit of 16 MiB; split it");
    }
    // A snippet in an error could quote a Secret that is in the same file. To kubectl and Helm, 0440 is octal.
    let options = serde_saphyr::options! { with_snippet: false, legacy_octal_numbers: true };
    let documents: Result<_, _> = serde_saphyr::read_with_options(&mut bytes.as_slice(), options).collect();
    documents.map_err(|error| match error {
        serde_saphyr::Error::DuplicateMappingKey { key, location } => {
            anyhow!(
                "line {}: {} is set twice in one map; merge the two, or remove one",
                location.line(),
                key.as_deref().unwrap_or("a key")
            )
        }
        other => anyhow!(other.render_with_formatter(&serde_saphyr::UserMessageFormatter)),
    })
}
