//! What engines on a JVM have in common.

mod flags;
mod properties;

pub(super) use flags::Flags;
pub use flags::bytes;
pub(super) use properties::{PropertiesFile, Reserved};

use super::{
    Process,
    pod::{CA_BUNDLE, variable},
};
use crate::api::{Cluster, S3, Store};

pub(super) const MIB: u64 = 1 << 20;
const TRUST_STORE: &str = "/tmp/trust-store";

fn has_private_authority(cluster: &Cluster) -> bool {
    cluster.stores().any(|store| matches!(store, Store::S3(S3 { ca_bundle: Some(_), .. })))
}

/// Has the JVM trust a store's own certificates. The store's volume must be mounted first.
pub(super) fn add_trust_store(process: &mut Process, cluster: &Cluster) {
    if has_private_authority(cluster) {
        let env = vec![variable("BUNDLE", CA_BUNDLE), variable("STORE", TRUST_STORE)];
        process.add_init_container("trust-store", None, include_str!("trust-store.sh")).env = Some(env);
    }
}

/// The exception at the end of a log and its causes, without their frames.
pub(super) fn last_error(log: &str) -> Option<String> {
    let starts_error = |line: &&str| line.contains("ERROR") || line.starts_with("Exception in thread");
    let lines: Vec<_> = log.lines().collect();
    // A JVM that refuses its flags says so in its first lines.
    let refusal = || lines.iter().position(|line| line.starts_with("Error")).map(|at| at.saturating_sub(1));
    let start = lines.iter().rposition(starts_error).or_else(refusal)?;
    let mut told: Vec<&str> = Vec::new();
    for (index, line) in lines[start..].iter().enumerate() {
        let is_entry = line.starts_with(|c: char| c.is_ascii_digit()) && line.get(4..5) == Some("-");
        if is_entry && index > 0 {
            break;
        }
        // An entry's message follows its time, level, thread and logger.
        let line = if is_entry { line.rsplit('\t').next().unwrap_or(line) } else { line }.trim();
        let is_noise = ["at ", "...", "==", "while locating", "for "].iter().any(|start| line.starts_with(start));
        if !line.is_empty() && !is_noise && !told.contains(&line) {
            told.push(line);
        }
    }
    Some(told.join(" ")).filter(|told| !told.is_empty())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_error_loses_its_frames_and_what_came_before_and_after() {
        let log = "2027-01-02T10:00:00Z\tINFO\tmain\tx\tLoading\n2027-01-02T10:00:01Z\tERROR\tmain\tServer\tInvalid\n\n\
                   1) Property 'a' was not used\n\tat a.B.c(B.java:1)\nCaused by: x\n\t... 3 more\n2027-01-02T10:00:02Z\tINFO\tbye";
        assert_eq!(last_error(log).unwrap(), "Invalid 1) Property 'a' was not used Caused by: x");
        assert_eq!(last_error("2027-01-02T10:00:00Z\tINFO\tfine"), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_log_gives_one_line(log in "(ERROR|Error|\n|\t|20é7-|at |.){0,60}") {
            prop_assert!(last_error(&log).is_none_or(|error| !error.contains('\n')));
        }
    }
}
