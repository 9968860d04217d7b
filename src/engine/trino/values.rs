//! Sizes and times that Trino would refuse to start with.

use super::units;
use crate::api::{Duration, Invalid, parse_quantity};

/// From release 476, these may be a share of the heap.
pub(super) const OF_THE_HEAP: [&str; 2] = ["query.max-memory-per-node", "memory.heap-headroom-per-node"];
const SHARES_FROM: u32 = 476;

/// Refuses a value that is not of its property's type. `field` is its path.
pub(super) fn check(field: &str, key: &str, value: &str, release: u32) -> Result<(), Invalid> {
    let mut typed = include_str!("typed-properties.txt").lines().filter_map(|line| line.split_once(' '));
    let kind =
        typed.find(|(_, name)| *name == key || name.starts_with('.') && key.ends_with(name)).map(|(kind, _)| kind);
    let is_of_heap = OF_THE_HEAP.contains(&key);
    let problem = match kind {
        // Only Trino can fill it in.
        _ if value.contains("${") => return Ok(()),
        _ if is_of_heap && units::share(value).is_some() => match release {
            SHARES_FROM.. => return Ok(()),
            _ => format!("takes a percentage only from Trino {SHARES_FROM}; give a size, such as 2GB"),
        },
        _ if (is_of_heap || kind == Some("size")) && units::bytes(value).is_none() => {
            let meant = parse_quantity(value.trim())
                .filter(|bytes| *bytes >= 1e6)
                .map(|bytes| format!("{}MB", bytes as u64 >> 20));
            format!(
                "is not a size to Trino; write a number and one of B, kB, MB, GB and TB, as in {}",
                meant.as_deref().unwrap_or("2GB")
            )
        }
        Some("time") if units::seconds(value).is_none() => {
            let meant = value.trim().parse::<Duration>().map_or("90s".into(), |time| time.to_string());
            format!("is not a time to Trino; write one number and one of ms, s, m, h and d, as in {meant}")
        }
        _ => return Ok(()),
    };
    Err(Invalid::new(field, problem))
}
