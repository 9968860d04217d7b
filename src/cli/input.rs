//! Files that people write.

use std::{io::Read, path::Path};

use anyhow::{Context, bail};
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
    // A snippet in an error could quote a Secret that is in the same file.
    let options = serde_saphyr::options! { with_snippet: false };
    Ok(serde_saphyr::read_with_options(&mut bytes.as_slice(), options).collect::<Result<_, _>>()?)
}
