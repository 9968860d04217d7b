//! jvm.config, and the heap from which Trino's memory settings follow.

use super::{container::TRUST_STORE, properties::refuse_reserved};
use crate::api::{Cluster, Invalid, Pool, S3, Store};

pub(super) const MIB: u64 = 1 << 20;
const MEMORY: std::ops::RangeInclusive<u64> = 1 << 30..=1 << 46;
const LEAST_HEAP: u64 = 256 * MIB;
/// Code, classes, threads and network buffers need this much, however small the pod is.
const OUTSIDE_HEAP: u64 = 896 * MIB;

const FLAGS: &[&str] = &[
    "-server",
    "-XX:+UseG1GC",
    "-XX:G1HeapRegionSize=32M",
    "-XX:+ExplicitGCInvokesConcurrent",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-OmitStackTraceInFastThrow",
    "-XX:ReservedCodeCacheSize=256M",
    "-XX:PerMethodRecompilationCutoff=10000",
    "-XX:PerBytecodeRecompilationCutoff=10000",
    // Unpatched JDKs overwrite the heap on malformed Base64, which Trino decodes before login (JDK-8392044).
    "-XX:-UseBASE64Intrinsics",
    "-Djdk.attach.allowAttachSelf=true",
    "-Djdk.nio.maxCachedBufferSize=2000000",
    "-Dfile.encoding=UTF-8",
];

pub(super) struct Jvm {
    pub config: String,
    pub heap: u64,
}

impl Jvm {
    pub fn of(cluster: &Cluster, pool: &Pool, release: u32) -> Result<Self, Invalid> {
        let (memory, field) = (pool.memory(), format!("{}.jvmOptions", pool.field));
        if !MEMORY.contains(&memory) {
            return Err(Invalid::new(
                format!("{}.resources", pool.field),
                "memory must be from 1Gi to 64Ti; check its unit",
            ));
        }
        let mut flags: Vec<String> = FLAGS.iter().map(ToString::to_string).collect();
        flags.push(format!("-Xmx{}M", (memory - OUTSIDE_HEAP).clamp(memory * 2 / 5, memory / 5 * 4) / MIB));
        if release >= 436 {
            flags.push("-XX:+EnableDynamicAgentLoading".into());
        }
        if (447..464).contains(&release) {
            // JDK 22 can run out of memory while regions are pinned (JDK-8329528).
            flags.extend(["-XX:+UnlockDiagnosticVMOptions".into(), "-XX:G1NumCollectionsKeepPinned=10000000".into()]);
        }
        if let Some(Store::S3(S3 { ca_bundle: Some(_), .. })) = &cluster.store {
            flags.push(format!("-Djavax.net.ssl.trustStore={TRUST_STORE}"));
        }
        for option in &pool.jvm_options {
            if let Some(property) = option.strip_prefix("-D") {
                refuse_reserved(&field, property.split('=').next().unwrap_or_default())?;
            }
            flags.retain(|flag| setting(flag) != setting(option));
            flags.push(option.clone());
        }
        let heap = flags.iter().find(|flag| setting(flag) == "heap").and_then(|flag| heap(flag, memory));
        let heap = heap.filter(|heap| (LEAST_HEAP..memory).contains(heap)).ok_or_else(|| {
            Invalid::new(
                &field,
                format!(
                    "set a heap of at least 256M and under the pod's {}M, as in -Xmx3G, or leave it out",
                    memory / MIB
                ),
            )
        })?;
        if flags.iter().filter_map(|flag| bytes(flag.strip_prefix("-Xms")?)).any(|initial| initial > heap) {
            return Err(Invalid::new(
                field,
                format!("-Xms is above the heap of {}M; lower it, or set -Xmx too", heap / MIB),
            ));
        }
        Ok(Self { config: flags.join("\n") + "\n", heap })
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

/// A whole size as the JVM writes it, or Trino once its `B` is off.
pub(super) fn bytes(size: &str) -> Option<u64> {
    let size = size.to_ascii_lowercase();
    let number = size.trim_end_matches(['k', 'm', 'g', 't']);
    let power = ["", "k", "m", "g", "t"].iter().position(|unit| *unit == &size[number.len()..])?;
    number.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
}
