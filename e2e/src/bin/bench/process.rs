//! What a running process has cost.

use e2e::{Context, Result};
use tokio::process::Child;

fn read(process: &Child, file: &str) -> Result<String> {
    Ok(std::fs::read_to_string(format!("/proc/{}/{file}", process.id().context("the process has ended")?))?)
}

pub fn cpu_seconds(process: &Child) -> Result<f64> {
    let ticks = read(process, "stat")?.split(' ').skip(13).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()?;
    Ok(ticks / 100.0)
}

pub fn peak_mebibytes(process: &Child) -> Result<f64> {
    let status = read(process, "status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(crate::rounded(peak.context("there is no peak")?.trim().parse::<f64>()? / 1024.0))
}
