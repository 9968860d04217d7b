//! `spool-files URL` writes a file for each key on standard input, then prints every key in the root.
//! It is a process of its own since each store takes its settings from the environment.

use futures::{StreamExt, TryStreamExt, stream};
use querycluster::storage::{self, Kind};

#[tokio::main]
async fn main() -> e2e::Result<()> {
    let url: reqwest::Url = std::env::args().nth(1).unwrap_or_default().parse()?;
    let keys: Vec<String> = std::io::stdin().lines().collect::<Result<_, _>>()?;
    // A write makes no root.
    if url.scheme() == "file" && !keys.is_empty() {
        std::fs::create_dir_all(url.path())?;
    }
    let store = storage::open(&url).await?;
    stream::iter(&keys).map(|key| store.write(key, b"data".to_vec())).buffer_unordered(8).try_collect::<()>().await?;
    let entries = match store.list("").try_concat().await {
        Err(storage::Error::Absent(_)) => Vec::new(),
        listed => listed?,
    };
    for entry in entries.iter().filter(|entry| entry.kind != Kind::Folder) {
        println!("{}", entry.key);
    }
    Ok(())
}
