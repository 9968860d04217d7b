//! Memory, and the JVM's flags. The chart sets a heap and may give the pod no memory. The operator starts from the memory.

use serde_json::{Value, json};

use super::{Draft, config::Config, secrets::is_secret, stop, values::text};
use crate::{
    api::{Invalid, parse_quantity},
    engine::{java::bytes, trino::FOLLOWED},
};

const MIB: f64 = 1_048_576.0;
const CHARTS_HEAP: f64 = 8192.0 * MIB;
/// A flag that sets one of these is a property, which the rest of the import must see.
const PROPERTIES: [&str; 7] = [
    "http-server.",
    "internal-communication.",
    "password-authenticator.",
    "protocol.",
    "catalog.",
    "node.",
    "retry-policy",
];

pub(super) fn carry(draft: &mut Draft, config: &mut Config) -> Result<(), Invalid> {
    for ((theirs, ours), properties) in
        [("coordinator", "coordinator."), ("worker", "workers.")].into_iter().zip(&mut config.0[1..])
    {
        let mut flags = Vec::new();
        for flag in take_flags(draft, theirs) {
            match flag.strip_prefix("-D").and_then(|property| property.split_once('=')) {
                Some((key, value))
                    if FOLLOWED.contains(&key) || PROPERTIES.iter().any(|start| key.starts_with(start)) =>
                {
                    properties.insert(key.into(), value.into());
                }
                // Every JDK's trust store has this password.
                Some((key, value)) if is_secret(key, value) && value != "changeit" => {
                    let why = format!(
                        "the flag -D{key} holds a secret, which would stand in the spec; give it in a file, or as a property"
                    );
                    return stop(&format!("{theirs}.additionalJVMConfig"), &why);
                }
                _ => flags.push(flag),
            }
        }
        let heap = flags
            .iter()
            .rev()
            .find_map(|flag| bytes(flag.strip_prefix("-Xmx").or(flag.strip_prefix("-XX:MaxHeapSize="))?));
        // The JVM lets a size win over a percentage, in whatever order.
        flags.retain(|flag| heap.is_none() || !flag.starts_with("-XX:MaxRAMPercentage"));
        let is_share = flags.iter().any(|flag| flag.starts_with("-XX:MaxRAMPercentage"));

        let mut resources = Value::Object(draft.values.take_map(&format!("{theirs}.resources")));
        let [limit, request] = ["limits", "requests"].map(|kind| parse_quantity(&text(&resources[kind]["memory"])));
        let needed = heap.map_or(CHARTS_HEAP, |heap| heap as f64);
        let fitting = (needed * 1.25).max(needed + 896.0 * MIB);
        let is_unlimited =
            resources["limits"].is_null() || resources["limits"].is_object() && resources["limits"]["memory"].is_null();
        if is_unlimited && request.is_none_or(|request| request < fitting && !is_share) {
            resources["limits"]["memory"] = json!(format!("{}Mi", (fitting / MIB).ceil()));
            draft.note(&format!("{theirs}.resources"), "has no limit of memory, so one is set that fits the heap");
        } else if heap.is_some() && limit.is_some_and(|limit| needed >= limit) {
            return stop(
                &format!("{theirs}.jvm.maxHeapSize"),
                "it does not fit in the pod's memory; lower it, or raise the limit",
            );
        }
        if heap.is_none() && !is_share && limit.is_some() {
            draft.note(
                &format!("{theirs}.jvm.maxHeapSize"),
                "is not set, so the heap follows the limit of memory, in place of the chart's 8G",
            );
        }
        draft.set(&format!("{ours}resources"), resources);
        draft.set(&format!("{ours}jvmOptions"), json!(flags));
    }
    Ok(())
}

fn take_flags(draft: &mut Draft, role: &str) -> Vec<String> {
    let mut lines = String::new();
    for (key, flag, usual) in [
        ("maxHeapPercent", "-XX:MaxRAMPercentage=", ""),
        ("initialHeapPercent", "-XX:InitialRAMPercentage=", ""),
        ("maxHeapSize", "-Xmx", ""),
        ("minHeapSize", "-Xms", ""),
        ("gcMethod.type", "-XX:+", "UseG1GC"),
        ("gcMethod.g1.heapRegionSize", "-XX:G1HeapRegionSize=", "32M"),
    ] {
        let value = draft.values.take_text(&format!("{role}.jvm.{key}"));
        lines.extend((!value.is_empty() && value != usual).then(|| format!("{flag}{value}\n")));
    }
    lines += &draft.values.take_lines(&format!("{role}.additionalJVMConfig"));
    let lines = draft.values.take_file(role, "jvm.config").unwrap_or(lines);
    lines.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')).map(String::from).collect()
}
