//! `make bench`. Progress goes to standard error. The last line of output is the result, as JSON.

mod recovery;
mod sweep;

#[tokio::main]
async fn main() -> e2e::Result<()> {
    let result = match std::env::args().nth(1).as_deref() {
        Some("sweep") => sweep::run().await?,
        Some("recovery") => recovery::run().await?,
        _ => e2e::bail!("set BENCH to sweep or recovery"),
    };
    println!("{result}");
    Ok(())
}

fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    rounded(samples[samples.len() / 2])
}

fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}
