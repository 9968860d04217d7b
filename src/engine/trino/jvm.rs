//! jvm.config.

use super::{Node, access_control, authentication, config, recovery, tls, validation::RESERVED, values};
use crate::{
    api::{Cluster, Invalid, Pool},
    engine::java::{Flags, MIB},
};

const LEAST_MEMORY: u64 = 1024 * MIB;
/// Code, classes, threads and network buffers need this much, however small the pod is.
const OUTSIDE_HEAP: u64 = 896 * MIB;

/// As a flag, each of these would win over the file, unseen by the checks and timings that follow it.
pub const FOLLOWED: [&str; 8] = [
    authentication::TYPE,
    authentication::ALLOW_INSECURE,
    access_control::FILES,
    tls::HTTPS,
    tls::FORWARDED,
    config::GRACE,
    recovery::LONG_POLL,
    "management.user",
];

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

/// The official image's agent, which ends a JVM that can start no more threads. Other images may lack it.
pub(super) fn add_kill_agent(node: &mut Node) {
    if !node.pool.jvm_options.iter().any(|option| option.contains("libjvmkill")) {
        node.before_start(include_str!("kill-agent.sh"));
    }
}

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
    for (key, value) in pool.jvm_options.iter().filter_map(|option| option.strip_prefix("-D")?.split_once('=')) {
        let field = format!("{}.jvmOptions", pool.field);
        values::check(&field, key, value, release)?;
        if FOLLOWED.contains(&key) {
            return Err(Invalid::new(field, format!("move {key} to properties")));
        }
    }
    Flags::new(cluster, pool, flags, memory, RESERVED)
}
