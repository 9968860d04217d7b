//! `make demo`

#[tokio::main]
async fn main() -> e2e::Result<()> {
    e2e::story::tell("minio", serde_json::json!({})).await.map(drop)
}
