//! Telling which values are secret, and moving them to the Secret.

use serde_json::{Value, json};

use super::{Draft, properties::properties, secret_name, values::text};
use crate::api::pattern;

/// Trino's references to secrets, and Kubernetes' to variables.
fn references() -> &'static regex::Regex {
    pattern!(r"\$\{\w+:[^}]+\}|\$\([-.\w]+\)")
}

/// For a property or a variable. What a value only refers to is not in it.
pub(super) fn is_secret(name: &str, value: &str) -> bool {
    let (name, value) = (name.to_lowercase().replace(['_', '.'], "-"), references().replace_all(value, "\0"));
    let is_place = pattern!("(files?|path|url|uri|type|name|enabled|dir|endpoint|location|provider)$").is_match(&name);
    let by_name = pattern!("password|passwd|passphrase|secret|access-key").is_match(&name) && !is_place
        || pattern!(r"((^|-)(pass|pw|sas|pat)|pwd|token|key|credentials?|connection-string)$").is_match(&name);
    let by_look = pattern!(
        r#"(?ix) (password|passwd|passphrase|pwd|token|secret|key|credentials?|\bsig|signature|\bpass|\bpw) \s*=\s* ["']? [^\x00;&\s"']
        | authorization: \s* (\w+\s+)? [^\x00\s]+ (\s*$|,) | private\ key | \$2[aby]\$
        | :// [^/@\s]* : [^\x00/@\s][^/@\s]* @ | ^jdbc:[^@]*[^/]/[^\x00/@]+@"#
    );
    by_name && value.contains(char::is_alphanumeric)
        || by_name && !value.is_empty() && !value.contains('\0')
        || by_look.is_match(&value)
}

pub(super) fn holds_secret(file: &str) -> bool {
    let is_marked_up = file.trim_start().starts_with(['<', '{']);
    is_marked_up && pattern!("(?i)password|secret|private_key").is_match(file)
        || file.lines().any(|line| is_secret("", line))
        || properties(file).iter().any(|(name, value)| is_secret(name, value))
}

pub(super) fn has_reference(value: &str) -> bool {
    value.contains("${") && references().is_match(value)
}

impl Draft {
    /// Puts a value in the Secret, and returns a reference to it.
    pub(super) fn hide(&mut self, label: &str, value: &str) -> Value {
        let mut key = label.replace(|c: char| !c.is_ascii_alphanumeric() && !"-._".contains(c), "_");
        while self.secret.get(&key).is_some_and(|other| other != value) {
            key.push('_');
        }
        self.secret.insert(key.clone(), value.into());
        json!({"name": secret_name(&self.name), "key": key})
    }

    /// A property's value as it may stand in the spec. `role` is as for [`Draft::add_to_container`].
    pub(super) fn public(&mut self, role: &str, label: &str, key: &str, value: &str) -> Value {
        if !is_secret(key, value) {
            return json!(value);
        }
        let (public, variables) =
            self.split(label, value, pattern!(r"\$\{\w+:[^}]+\}"), |name| format!("${{ENV:{name}}}"));
        variables.into_iter().for_each(|variable| self.add_to_container(role, "env", variable));
        json!(public)
    }

    /// A container's variable as it may stand in the spec, after any that it now refers to.
    pub(super) fn public_variable(&mut self, mut variable: Value) -> Vec<Value> {
        let (name, value) = (text(&variable["name"]), text(&variable["value"]));
        // Kubernetes reads `$$` as `$` in a value, and nothing in a Secret.
        let expands = pattern!(r"\$\$|\$\([-.\w]+\)");
        if !is_secret(&name, &value) {
            variable
                .get_mut("value")
                .filter(|_| !value.is_empty())
                .into_iter()
                .for_each(|written| *written = json!(value));
            vec![variable]
        } else if expands.is_match(&value) {
            let (public, mut variables) =
                self.split(&format!("{name}.part"), &value, expands, |name| format!("$({name})"));
            variables.push(json!({"name": name, "value": public}));
            variables
        } else {
            vec![json!({"name": name, "valueFrom": {"secretKeyRef": self.hide(&name, &value)}})]
        }
    }

    /// Nothing expands in a Secret's value, so only the text between a value's references goes there, as variables.
    fn split(
        &mut self,
        label: &str,
        value: &str,
        kept: &regex::Regex,
        refer: fn(&str) -> String,
    ) -> (String, Vec<Value>) {
        let (mut public, mut variables, mut references) = (String::new(), Vec::new(), kept.find_iter(value));
        for part in kept.split(value) {
            if part.contains(char::is_alphanumeric) || part == value {
                let source = self.hide(label, part);
                let name = text(&source["key"]).to_uppercase().replace(['.', '-'], "_");
                public += &refer(&name);
                variables.push(json!({"name": name, "valueFrom": {"secretKeyRef": source}}));
            } else {
                public += part;
            }
            public.extend(references.next().map(|reference| reference.as_str()));
        }
        (public, variables)
    }

    /// Fills in Trino's references to the variables whose values stand in the chart's. `None` if any is left.
    pub(super) fn resolve(&self, value: &str) -> Option<String> {
        let variables = self.values.get("env").as_array().into_iter().flatten();
        let known = variables.filter(|it| !it["value"].is_null() && !references().is_match(&text(&it["value"])));
        let filled = known.fold(value.to_owned(), |value, it| {
            value.replace(&format!("${{ENV:{}}}", text(&it["name"])), &text(&it["value"]))
        });
        Some(filled).filter(|filled| !filled.contains("${"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_by_name_or_by_look() {
        for line in [
            "DB_PASS=a",
            "DB_PW=a",
            "KEY_PASSPHRASE=a",
            "SECRET_KEY_BASE=a",
            "url=jdbc:x;user=${ENV:U};password=a",
            "url=jdbc:x;UID=u;PWD=a",
            "url=https://h/c?sv=1&sig=a",
            "url=jdbc:oracle:thin:u/a@h",
            "url=https://u:a@h",
            "headers=Authorization: Bearer a",
            "ada=$2y$10$a",
            "KafkaClient {\n  Module required\n  username = \"u\" password = \"a\";\n};",
        ] {
            assert!(holds_secret(line), "{line}");
        }
        for line in [
            "password=${env:A}",
            "password=${keystore:a}",
            "password=$(WORD)",
            "credential=${ENV:WHO}:${ENV:WORD}",
            "url=jdbc:x;password=${ENV:A};a=b",
            "url=https://${ENV:U}:${ENV:P}@h",
            "file.password-file=/a",
            "url=abfs://c@h/a",
        ] {
            assert!(!holds_secret(line), "{line}");
        }
    }
}
