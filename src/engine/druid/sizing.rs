//! Heaps, task slots and disk, from the size of a pod. docs/druid.md has the same figures as a table.

use super::{runs_tasks, validation::RESERVED};
use crate::{
    api::{Cluster, Invalid, Pool, Role},
    engine::java::{Flags, MIB},
};

const GIB: u64 = 1 << 30;
/// What a MiddleManager keeps for itself. Its tasks share the rest.
const MANAGER_MEMORY: u64 = 512 * MIB;
const LEAST_MEMORY: u64 = GIB;
/// With less, a task fails with `NotEnoughTemporaryStorageFault`.
const LEAST_DISK: u64 = 2_250_000_000;
const DEFAULT_DISK: u64 = 5 * GIB;
pub(super) const SLOTS: &str = "druid.worker.capacity";

const FLAGS: &[&str] = &[
    "-Duser.timezone=UTC",
    "-Djava.io.tmpdir=/tmp",
    "-Djava.util.logging.manager=org.apache.logging.log4j.jul.LogManager",
    "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED",
    "--add-exports=java.base/jdk.internal.ref=ALL-UNNAMED",
    "--add-opens=java.base/java.io=ALL-UNNAMED",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
    "--add-opens=java.base/java.nio=ALL-UNNAMED",
    "--add-opens=java.base/jdk.internal.ref=ALL-UNNAMED",
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
    "--add-opens=jdk.management/com.sun.management.internal=ALL-UNNAMED",
];

/// On a MiddleManager, all but `slots` and `disk` are those of one task.
pub(super) struct Size {
    pub slots: u64,
    pub flags: Flags,
    pub threads: u64,
    pub merge_buffers: u64,
    pub buffer: u64,
    /// The pod's ephemeral storage.
    pub disk: u64,
}

impl Size {
    pub fn of(cluster: &Cluster, pool: &Pool) -> Result<Self, Invalid> {
        let cores = (pool.amount("cpu").unwrap_or(1.0).ceil() as u64).clamp(1, 1024);
        let (slots, memory) = if runs_tasks(pool.role) {
            let shared = Flags::memory(pool, MANAGER_MEMORY + LEAST_MEMORY)? - MANAGER_MEMORY;
            let slots = slots(pool, shared, cores)?;
            (slots, shared / slots)
        } else {
            (1, Flags::memory(pool, LEAST_MEMORY)?)
        };
        let (heap, direct) = (memory / 2, memory / 5);
        let sizes = [format!("-Xmx{}M", heap / MIB), format!("-XX:MaxDirectMemorySize={}M", direct / MIB)];
        let own = FLAGS.iter().map(ToString::to_string).chain(sizes).collect();
        let flags = Flags::new(cluster, pool, own, memory, RESERVED)?;
        // Each thread takes a share of the heap, and too small a share is a `NotEnoughMemoryFault`.
        let threads = (cores / slots).clamp(1, flags.heap / (256 * MIB));
        let merge_buffers = (threads / 4).max(2);
        // The network's buffers need the other half.
        let buffer = (direct / 2 / (threads + merge_buffers + 1)).min(GIB);
        let default_disk = DEFAULT_DISK * slots.max(2);
        let disk = pool.amount("ephemeral-storage").map_or(default_disk, |disk| disk as u64);
        let size = Self { slots, flags, threads, merge_buffers, buffer, disk };
        if size.needs_disk(pool) && size.usable_disk() < LEAST_DISK * slots {
            let least = (LEAST_DISK * slots * 10).div_ceil(9).div_ceil(GIB);
            let problem =
                format!("ephemeral-storage must be at least {least}Gi, for {slots} task slots or segment caches");
            return Err(Invalid::new(format!("{}.resources", pool.field), problem));
        }
        Ok(size)
    }

    pub fn needs_disk(&self, pool: &Pool) -> bool {
        runs_tasks(pool.role) || pool.role == Role::Historical
    }

    /// Logs and /tmp count as ephemeral storage too.
    pub fn usable_disk(&self) -> u64 {
        self.disk / 10 * 9
    }
}

fn slots(pool: &Pool, memory: u64, cores: u64) -> Result<u64, Invalid> {
    let most = memory / LEAST_MEMORY;
    let Some((given, map)) = pool.properties.get(SLOTS) else { return Ok(most.min(cores.max(2))) };
    given.trim().parse().ok().filter(|slots| (1..=most).contains(slots)).ok_or_else(|| {
        let problem =
            format!("must be from 1 to {most} on the {}: each slot needs 1Gi, and the pod 512Mi more", pool.name);
        Invalid::new(format!("{map}.{SLOTS}"), problem)
    })
}

/// How many worker tasks a query may have.
///
/// A query does nothing until all of its tasks run. If every controller could hold all but one of
/// its tasks with no slot to spare, they would wait for one another until they failed.
pub(super) fn tasks_per_query(cluster: &Cluster) -> Result<u64, Invalid> {
    let autoscaling = cluster.spec.workers.autoscaling.as_ref();
    let (mut slots, mut controllers, mut most) = (0, 0, 1000);
    for pool in cluster.pools.iter().filter(|pool| runs_tasks(pool.role)) {
        let size = Size::of(cluster, pool)?;
        if pool.role == Role::Controller {
            controllers += size.slots * pool.replicas as u64;
            continue;
        }
        // A task keeps a megabyte for each task that it reads from, in each input of a join.
        most = most.min(size.flags.heap / (size.threads + 1) / (6 * MIB));
        match autoscaling.filter(|_| pool.is_default_workers()) {
            Some(scaling) => slots += size.slots * scaling.max_replicas as u64,
            None => slots += size.slots * pool.replicas as u64,
        }
    }
    let tasks = slots.saturating_sub(1) / controllers.max(1) + 1;
    let Some(scaling) = autoscaling else { return Ok(tasks.min(most)) };
    // A query can count only on the workers that it brings.
    let brought = scaling.workers_per_query.unwrap_or(1.0) * Size::of(cluster, cluster.default_workers())?.slots as f64;
    Ok(tasks.min(most).min(brought as u64).max(1))
}
