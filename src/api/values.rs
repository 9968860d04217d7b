//! Leaf values, taken as people type them.

use std::{borrow::Cow, collections::BTreeMap, fmt, str::FromStr};

use jiff::SignedDuration;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// One CEL rule, for `x-kubernetes-validations`.
pub(super) fn rule(holds: &str, message: &str) -> Value {
    json!({"rule": holds, "message": message})
}

fn text_schema(max_length: usize, pattern: &str, message: &str) -> Schema {
    json_schema!({
        "type": "string",
        "maxLength": max_length,
        "x-kubernetes-validations": [rule(&format!("self.matches('^({pattern})$')"), message)],
    })
}

/// Gives a type a hand-written schema.
macro_rules! schema {
    ($name:ident, $schema:expr) => {
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn inline_schema() -> bool {
                true
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

/// A string that admission holds to a length and a pattern.
macro_rules! text {
    ($name:ident, $max_length:expr, $pattern:expr, $message:expr) => {
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub struct $name(pub String);

        schema!($name, text_schema($max_length, $pattern, $message));

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

text!(
    ObjectName,
    253,
    "[a-z0-9]([-a-z0-9.]*[a-z0-9])?",
    "must name an object in this namespace: lower-case letters, digits, dashes and dots"
);
text!(
    DataKey,
    253,
    "[-._a-zA-Z0-9]+",
    "must be a key of the Secret or ConfigMap: letters, digits, dashes, dots and underscores"
);
text!(GroupName, 20, "[a-z0-9]([-a-z0-9]*[a-z0-9])?", "use lower-case letters, digits and dashes");
text!(
    CatalogName,
    63,
    "[a-z][-_a-z0-9]*",
    "start with a lower-case letter, and go on with those, digits, dashes and underscores"
);
text!(
    Bucket,
    63,
    "[a-z0-9][-._a-z0-9]+[a-z0-9]",
    "give the bare name, with no scheme or slash: 3 to 63 lower-case letters, digits, dashes and dots; folders go in prefix"
);
text!(Prefix, 256, "[-._=/a-zA-Z0-9]*", "use only letters, digits and the characters - . _ = /");
text!(Word, 63, "[a-zA-Z0-9_][-._a-zA-Z0-9]*", "use only letters, digits, dashes, dots and underscores");
text!(
    Endpoint,
    256,
    "https?://[^/@?#$ ]+/*",
    "give a scheme, a host and perhaps a port, such as https://store.example.com:9000"
);
text!(
    HadoopPath,
    256,
    "((hdfs|ofs)://[-._:a-zA-Z0-9]*)?/[-._=/a-zA-Z0-9]*",
    "give an absolute path, or an hdfs:// or ofs:// URL, of letters, digits and the characters - . _ = /"
);
text!(Directory, 256, "/[-._/a-zA-Z0-9]*", "give an absolute path of letters, digits and the characters - . _ /");
text!(Permissions, 4, "[01]?[0-7]{3}", "give octal digits in quotes, such as \"0750\"");
text!(Image, 512, "[a-zA-Z0-9][-._:/@a-zA-Z0-9]*", "must be an image reference, such as trinodb/trino:484");

text!(PluginName, 50, "[a-z0-9]([-a-z0-9]*[a-z0-9])?", "use lower-case letters, digits and dashes");
text!(
    FileName,
    200,
    "[a-zA-Z0-9]+([-._/][-_]*[a-zA-Z0-9]+)*",
    "give a relative path of letters and digits, with dashes, dots, underscores and slashes between them"
);
text!(HostPort, 260, "[-.a-zA-Z0-9]+(:[0-9]+)?", "give one host and its port, such as zookeeper-0.example.com:2181");
text!(HttpUrl, 1024, "https?://[!-~]+", "give a URL that starts with https:// or http://");

/// Any short text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line(pub String);

schema!(Line, json_schema!({"type": "string", "minLength": 1, "maxLength": 1024}));

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.trim())
    }
}

impl Endpoint {
    pub fn url(&self) -> &str {
        self.trim_end_matches('/')
    }
}

/// An enum that also takes its variants in upper and lower case.
macro_rules! choice {
    ($name:ident: $default:ident $(, $other:ident)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub enum $name {
            #[default]
            $default,
            $($other,)*
        }

        impl $name {
            const ALL: &[Self] = &[Self::$default, $(Self::$other,)*];
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                let named = |choice: &&Self| format!("{choice:?}").eq_ignore_ascii_case(&text);
                let found = Self::ALL.iter().find(named).copied();
                found.ok_or_else(|| format!("must be one of {:?}", Self::ALL))
            }
        }

        schema!($name, choice_schema(Self::ALL));
    };
}

fn choice_schema(choices: &[impl fmt::Debug]) -> Schema {
    let names = choices.iter().map(|choice| format!("{choice:?}"));
    let spellings: Vec<_> = names.flat_map(|name| [name.clone(), name.to_uppercase(), name.to_lowercase()]).collect();
    json_schema!({"type": "string", "enum": spellings})
}

choice!(Engine: Trino, Druid);
choice!(RetryPolicy: Auto, Task, Query, None);
choice!(DeletionPolicy: Retain, Delete);
choice!(AccessMode: ReadWriteMany, ReadWriteOnce);
choice!(CatalogManagement: Static, Dynamic);
choice!(Pods: All, Coordinator, Workers);
choice!(ServiceType: ClusterIP, NodePort, LoadBalancer);

/// A string, number or boolean, kept as text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Scalar(pub String);

schema!(Scalar, json_schema!({"x-kubernetes-preserve-unknown-fields": true}));

impl TryFrom<Value> for Scalar {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(text) if text.len() > 65_536 => Err("is over the limit of 64 KiB; move it to a file"),
            Value::String(text) => Ok(Self(text)),
            // Kubernetes stores 2.0 as 2, and `render` has to agree with it.
            Value::Number(number) if number.is_f64() => Ok(Self(number.as_f64().unwrap_or_default().to_string())),
            Value::Number(_) | Value::Bool(_) => Ok(Self(value.to_string())),
            _ => Err("must be one value; write a nested name with dots, and a list with commas"),
        }
    }
}

pub type Properties = BTreeMap<String, Scalar>;

/// A whole number or a string, kept as text. Unlike a bare [`Scalar`], CEL rules can see it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IntOrText(Scalar);

impl IntOrText {
    pub fn text(&self) -> &str {
        self.0.0.trim()
    }
}

impl From<&str> for IntOrText {
    fn from(text: &str) -> Self {
        Self(Scalar(text.into()))
    }
}

schema!(IntOrText, json_schema!({"x-kubernetes-int-or-string": true}));

/// A length of time in Go's syntax.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Duration(pub SignedDuration);

const DURATION_HELP: &str = "give a number and a unit, such as 90s, 5m or 1h30m; a day is 24h";

schema!(Duration, text_schema(32, "0|([0-9]+([.][0-9]+)?(ms|s|m|h))+", DURATION_HELP));

impl Duration {
    pub const fn seconds(seconds: i64) -> Self {
        Self(SignedDuration::from_secs(seconds))
    }

    pub const fn millis(millis: i64) -> Self {
        Self(SignedDuration::from_millis(millis))
    }
}

impl FromStr for Duration {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed =
            kube::core::Duration::from_str(text).ok().filter(|parsed| !parsed.is_negative() && !text.is_empty());
        let length = std::time::Duration::from(parsed.ok_or(DURATION_HELP)?);
        match SignedDuration::try_from(length) {
            Ok(length) if length.as_hours() <= 8760 => Ok(Self(length)),
            _ => Err("is over the limit of 8760h, a year"),
        }
    }
}

impl TryFrom<String> for Duration {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

/// A spelling that both Go and Trino read: one whole number and one unit.
impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let millis = self.0.as_millis();
        let units = [(3_600_000, "h"), (60_000, "m"), (1000, "s")];
        let fitting = units.into_iter().find(|(size, _)| millis >= *size && millis % size == 0);
        let (size, unit) = fitting.unwrap_or((1, "ms"));
        write!(f, "{}{unit}", millis / size)
    }
}

impl From<Duration> for String {
    fn from(duration: Duration) -> Self {
        duration.to_string()
    }
}

/// An object that the API server does not look inside: its schema is another's, and too large for the CRD.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FreeForm(pub Map<String, Value>);

schema!(FreeForm, json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}));

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_respelt_with_one_unit() {
        for (typed, spelt) in [("1m30s", "90s"), ("1.5h", "90m"), ("120m", "2h"), ("0", "0ms"), ("1s5ms", "1005ms")] {
            assert_eq!(typed.parse::<Duration>().unwrap().to_string(), spelt);
        }
    }

    #[test]
    fn other_durations_are_refused() {
        for typed in ["", "5", "1d", "-1s", "5 m", "9000h", "99999999999999999999999999h"] {
            assert!(typed.parse::<Duration>().is_err(), "{typed}");
        }
    }
}
