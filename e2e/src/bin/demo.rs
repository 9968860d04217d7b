//! `make demo`

#[tokio::main]
async fn main() -> e2e::Result<()> {
    // The cluster stays, for those who keep the lab to look around.
    e2e::story::tell("minio", serde_json::json!({})).await.map(std::mem::forget)
}
