//! `make bench`. Progress goes to standard error. The last line of output is the result, as JSON.

mod druid;
mod fleet;
mod gateway;
mod overhead;
mod process;
mod sweep;
mod trino;

use serde_json::{Value, json};

#[tokio::main]
async fn main() -> e2e::Result<()> {
    let result = match std::env::args().nth(1).as_deref() {
        Some("sweep") => sweep::run().await?,
        Some("recovery") => recovery(&e2e::setting("ENGINE")).await?,
        Some("fleet") => fleet::run().await?,
        Some("gateway") => gateway::run().await?,
        Some("overhead") => overhead::run().await?,
        _ => e2e::bail!("set BENCH to sweep, recovery, fleet, gateway or overhead"),
    };
    println!("{result}");
    Ok(())
}

/// Of one engine, or with none named, of both.
async fn recovery(engine: &str) -> e2e::Result<Value> {
    let mut result = json!({});
    if engine != "druid" {
        result["trino"] = trino::run().await?;
    }
    if engine != "trino" {
        result["druid"] = druid::run().await?;
    }
    result["met"] = json!(["trino", "druid"].iter().all(|engine| result[engine]["met"] != false));
    Ok(result)
}

fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    rounded(samples[samples.len() / 2])
}

fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}
