//! A JVM's flags, and the heap from which an engine's memory settings follow.

use super::{MIB, Reserved, TRUST_STORE, has_private_authority};
use crate::api::{Cluster, Invalid, Pool};

const MOST_MEMORY: u64 = 1 << 46;
const LEAST_HEAP: u64 = 256 * MIB;

const COMMON: &[&str] = &[
    "-server",
    "-XX:+UseG1GC",
    "-XX:+ExitOnOutOfMemoryError",
    // Unpatched JDKs overwrite the heap on malformed Base64, which engines decode before login (JDK-8392044).
    "-XX:-UseBASE64Intrinsics",
    "-Dfile.encoding=UTF-8",
];

pub struct Flags {
    pub all: Vec<String>,
    pub heap: u64,
}

impl Flags {
    /// The pool's memory in bytes, unless it is under `least`.
    pub fn memory(pool: &Pool, least: u64) -> Result<u64, Invalid> {
        let problem = format!("memory must be from {}Mi to 64Ti; check its unit", least / MIB);
        Some(pool.memory())
            .filter(|memory| (least..=MOST_MEMORY).contains(memory))
            .ok_or_else(|| Invalid::new(format!("{}.resources", pool.field), problem))
    }

    /// Lays the pool's flags over `own`, which set a heap. `memory` is all that this JVM may use.
    pub fn new(
        cluster: &Cluster,
        pool: &Pool,
        own: Vec<String>,
        memory: u64,
        reserved: Reserved,
    ) -> Result<Self, Invalid> {
        let field = format!("{}.jvmOptions", pool.field);
        let mut all: Vec<String> = COMMON.iter().map(ToString::to_string).chain(own).collect();
        all.extend(has_private_authority(cluster).then(|| format!("-Djavax.net.ssl.trustStore={TRUST_STORE}")));
        // With no limit the JVM counts the whole node's cores. A few more than the request leave room to burst.
        if pool.resources.limits.iter().all(|limits| !limits.contains_key("cpu")) {
            let cores = (pool.amount("cpu").unwrap_or(1.0).ceil() as u64).clamp(1, 1024);
            all.push(format!("-XX:ActiveProcessorCount={}", cores + cores.min(4)));
        }
        for option in &pool.jvm_options {
            if let Some(property) = option.strip_prefix("-D") {
                reserved.refuse(&field, property.split('=').next().unwrap_or_default())?;
            }
            all.retain(|flag| setting(flag) != setting(option));
            all.push(option.clone());
        }
        let given = all.iter_mut().find(|flag| setting(flag) == "heap");
        let heap = given.and_then(|flag| {
            let heap = heap(flag, memory).filter(|heap| (LEAST_HEAP..memory).contains(heap))?;
            // The JVM would take a percentage of the whole pod, which it may share.
            *flag = format!("-Xmx{}M", heap / MIB);
            Some(heap)
        });
        let heap = heap.ok_or_else(|| {
            let most = memory / MIB;
            Invalid::new(
                &field,
                format!("set a heap of at least 256M and under the process's {most}M, as in -Xmx3G, or leave it out"),
            )
        })?;
        if all.iter().filter_map(|flag| bytes(flag.strip_prefix("-Xms")?)).any(|initial| initial > heap) {
            return Err(Invalid::new(
                field,
                format!("-Xms is above the heap of {}M; lower it, or set -Xmx too", heap / MIB),
            ));
        }
        Ok(Self { all, heap })
    }
}

/// What a flag sets. Two flags that set the same thing cannot both stand.
fn setting(flag: &str) -> &str {
    if let Some(option) = flag.strip_prefix("-XX:") {
        return match option.trim_start_matches(['+', '-']).split('=').next().unwrap_or_default() {
            "MaxRAMPercentage" | "MaxHeapSize" => "heap",
            "UseG1GC" | "UseZGC" | "UseParallelGC" | "UseSerialGC" | "UseShenandoahGC" => "collector",
            name => name,
        };
    }
    match flag.get(..4) {
        Some("-Xmx") => "heap",
        Some(size @ ("-Xms" | "-Xss" | "-Xmn")) => size,
        _ if flag.starts_with("-D") => flag.split('=').next().unwrap_or_default(),
        _ => flag,
    }
}

fn heap(flag: &str, memory: u64) -> Option<u64> {
    if let Some(percent) = flag.strip_prefix("-XX:MaxRAMPercentage=") {
        return Some((memory as f64 * percent.parse::<f64>().ok()? / 100.0) as u64);
    }
    bytes(flag.strip_prefix("-Xmx").or(flag.strip_prefix("-XX:MaxHeapSize="))?)
}

/// A size as the JVM writes it.
pub fn bytes(size: &str) -> Option<u64> {
    let size = size.to_ascii_lowercase();
    let number = size.trim_end_matches(['k', 'm', 'g', 't']);
    let power = ["", "k", "m", "g", "t"].iter().position(|unit| *unit == &size[number.len()..])?;
    number.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_size_is_its_number_times_its_unit(number in any::<u64>(), power in 0..5usize) {
            let exact = u128::from(number) << (10 * power);
            prop_assert_eq!(bytes(&format!("{number}{}", ["", "k", "M", "g", "T"][power])), u64::try_from(exact).ok());
        }

        #[test]
        fn any_flag_is_its_own_setting_or_a_part_of_it(flag in "-(XX:|Xm|D|é).{0,8}") {
            prop_assert!(flag.contains(setting(&flag)) || ["heap", "collector"].contains(&setting(&flag)));
            prop_assert!(heap(&flag, 1 << 30).is_none() || setting(&flag) == "heap");
        }
    }
}
