//! Sizes and times as Trino writes them: one decimal number and one unit.

const SIZES: [(&str, f64); 7] = [
    ("B", 1.0),
    ("kB", 1024.0),
    ("MB", (1u64 << 20) as f64),
    ("GB", (1u64 << 30) as f64),
    ("TB", (1u64 << 40) as f64),
    ("PB", (1u64 << 50) as f64),
    ("EB", (1u64 << 60) as f64),
];
const TIMES: [(&str, f64); 7] =
    [("ns", 1e-9), ("us", 1e-6), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86_400.0)];

fn split(text: &str, units: &[(&str, f64)]) -> Option<(f64, f64)> {
    let (_, [number, unit]) = crate::api::pattern!(r"^\s*(\d+(?:\.\d+)?)\s*([a-zA-Z]+)\s*$").captures(text)?.extract();
    Some((number.parse().ok()?, units.iter().find(|(name, _)| *name == unit)?.1))
}

/// The number, and its unit in seconds.
pub(super) fn time(text: &str) -> Option<(f64, f64)> {
    split(text, &TIMES)
}

pub(super) fn seconds(text: &str) -> Option<f64> {
    time(text).map(|(number, unit)| number * unit)
}

pub(super) fn bytes(text: &str) -> Option<u64> {
    split(text, &SIZES).map(|(number, unit)| (number * unit) as u64)
}

/// `30%` as 0.3.
pub(super) fn share(text: &str) -> Option<f64> {
    let percent: f64 = text.trim().strip_suffix('%')?.trim_end().parse().ok()?;
    (percent > 0.0 && percent <= 100.0).then_some(percent / 100.0)
}
