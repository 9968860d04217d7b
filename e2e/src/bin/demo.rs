//! `make demo`

#[tokio::main]
async fn main() -> e2e::Result<()> {
    if let [context, image] = &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        return e2e::guest::tell(context, image).await;
    }
    // The cluster stays, for those who keep the lab to look around.
    match &*e2e::setting("ENGINE").to_lowercase() {
        "" | "trino" => e2e::story::tell("minio", serde_json::json!({})).await.map(std::mem::forget),
        "druid" => e2e::druid::story::tell().await.map(std::mem::forget),
        _ => e2e::bail!("set ENGINE to trino or druid"),
    }
}
