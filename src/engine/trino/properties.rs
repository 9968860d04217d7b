//! Java properties files.

use std::{collections::BTreeMap, fmt::Write};

use crate::api::Invalid;

#[derive(Debug, Default)]
pub(super) struct PropertiesFile(BTreeMap<String, String>);

/// Properties that the safety rules rest on, and what to do instead of setting them.
const RESERVED: &[(&str, &str)] = &[
    ("exchange.base-directories", "set the location in spec.exchange"),
    ("exchange.base-directory", "set the location in spec.exchange"),
    ("exchange-manager.name", "choose the store in spec.exchange"),
    ("exchange-manager.config-file", "use spec.exchange.properties"),
    ("exchange.s3.endpoint", "use spec.exchange.s3.endpoint"),
    ("exchange.s3.aws-access-key", "use spec.exchange.s3.credentialsSecret"),
    ("exchange.s3.aws-secret-key", "use spec.exchange.s3.credentialsSecret"),
    ("exchange.s3.iam-role", "give the role to spec.serviceAccount, so that the cleaner has it too"),
    ("exchange.gcs.json-key", "use spec.exchange.gcs.serviceAccountKey"),
    ("exchange.azure.connection-string", "use spec.exchange.azure.credentialsSecret"),
    ("exchange.azure.endpoint", "use spec.exchange.azure.account"),
    ("hdfs.config.resources", "use spec.exchange.hadoop.configMap"),
    ("retry-policy", "use spec.retry.policy"),
    ("node.environment", "remove it: it comes from metadata.uid, and tells the cleaner whose coordinator it asks"),
    ("node.id", "remove it: each pod's name is its id"),
    (
        "internal-communication.shared-secret",
        "remove it: the operator generates the secret, as the Secret CLUSTER-internal",
    ),
    ("coordinator", "remove it: spec.coordinator and spec.workers set the roles"),
    ("discovery.uri", "remove it: workers find the coordinator through the cluster's Service"),
    ("http-server.http.port", "remove it: probes, the drain and the cleaner use port 8080"),
    ("http-server.http.enabled", "remove it: probes, the drain and the cleaner use port 8080"),
];

pub(super) fn refuse_reserved(field: &str, key: &str) -> Result<(), Invalid> {
    match RESERVED.iter().find(|(reserved, _)| *reserved == key) {
        Some((_, remedy)) => Err(Invalid::new(field, format!("the operator sets {key}; {remedy}"))),
        None => Ok(()),
    }
}

impl PropertiesFile {
    pub fn set(&mut self, key: &str, value: impl ToString) {
        self.0.insert(key.into(), value.to_string());
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// Sets a property from the user's `map`, and returns its path.
    pub fn set_users(&mut self, map: &str, key: &str, value: &str) -> Result<String, Invalid> {
        let field = format!("{map}.{key}");
        if key.is_empty() || key.len() > 256 || key.contains(|c: char| c.is_whitespace() || c.is_control() || c == '=')
        {
            return Err(Invalid::new(
                field,
                "is not a property's name; write each as `name: value`, with no = or space in the name",
            ));
        }
        self.set(key, value);
        Ok(field)
    }

    pub fn render(&self) -> String {
        self.0.iter().map(|(key, value)| format!("{}={}\n", escape(key, true), escape(value, false))).collect()
    }
}

/// Trino reads the file as ISO-8859-1, so everything but printable ASCII is written as `\uXXXX`.
fn escape(text: &str, is_key: bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (index, unit) in text.encode_utf16().enumerate() {
        match char::from_u32(unit.into()) {
            Some('\\') => escaped.push_str("\\\\"),
            Some(c @ (' ' | ':' | '=' | '#' | '!')) if is_key || (index == 0 && c == ' ') => escaped.extend(['\\', c]),
            Some(c @ ' '..='~') => escaped.push(c),
            _ => write!(escaped, "\\u{unit:04x}").expect("a String takes any write"),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn text_stays_text() {
        let mut file = PropertiesFile::default();
        file.set("#a:b", " x\\y\ncoordinator=true é😀 ${ENV:A}");
        assert_eq!(file.render(), "\\#a\\:b=\\ x\\\\y\\u000acoordinator=true \\u00e9\\ud83d\\ude00 ${ENV:A}\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_value_is_one_line_that_reads_back(value in "(?s).{0,40}") {
            let escaped = escape(&value, false);
            prop_assert!(escaped.chars().all(|c| (' '..='~').contains(&c)));
            // But for these two, a value's escapes are JSON's.
            let json = escaped.strip_prefix("\\ ").map_or(escaped.clone(), |rest| format!(" {rest}")).replace('"', "\\u0022");
            prop_assert_eq!(serde_json::from_str::<String>(&format!("\"{json}\"")).unwrap(), value);
        }
    }
}
