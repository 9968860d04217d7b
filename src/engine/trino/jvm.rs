//! jvm.config.

use super::{access_control, authentication, mistakes::RESERVED, tls};
use crate::{
    api::{Cluster, Invalid, Pool},
    engine::java::{Flags, MIB},
};

const LEAST_MEMORY: u64 = 1024 * MIB;
/// Code, classes, threads and network buffers need this much, however small the pod is.
const OUTSIDE_HEAP: u64 = 896 * MIB;

const FLAGS: &[&str] = &[
    "-XX:G1HeapRegionSize=32M",
    "-XX:+ExplicitGCInvokesConcurrent",
    "-XX:-OmitStackTraceInFastThrow",
    "-XX:ReservedCodeCacheSize=256M",
    "-XX:PerMethodRecompilationCutoff=10000",
    "-XX:PerBytecodeRecompilationCutoff=10000",
    "-Djdk.attach.allowAttachSelf=true",
    "-Djdk.nio.maxCachedBufferSize=2000000",
];

pub(super) fn flags(cluster: &Cluster, pool: &Pool, release: u32) -> Result<Flags, Invalid> {
    let memory = Flags::memory(pool, LEAST_MEMORY)?;
    let mut flags: Vec<String> = FLAGS.iter().map(ToString::to_string).collect();
    flags.push(format!("-Xmx{}M", (memory - OUTSIDE_HEAP).clamp(memory * 2 / 5, memory / 5 * 4) / MIB));
    if release >= 436 {
        flags.push("-XX:+EnableDynamicAgentLoading".into());
    }
    if (447..464).contains(&release) {
        // JDK 22 can run out of memory while regions are pinned (JDK-8329528).
        flags.extend(["-XX:+UnlockDiagnosticVMOptions".into(), "-XX:G1NumCollectionsKeepPinned=10000000".into()]);
    }
    // A flag would win over the file, unseen by the checks that keep the door shut.
    for key in [authentication::TYPE, access_control::FILES, tls::HTTPS, tls::FORWARDED] {
        if pool.jvm_options.iter().any(|option| option.starts_with(&format!("-D{key}"))) {
            return Err(Invalid::new(format!("{}.jvmOptions", pool.field), format!("move {key} to properties")));
        }
    }
    Flags::new(cluster, pool, flags, memory, RESERVED)
}
