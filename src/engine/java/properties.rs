//! Java properties files.

use std::{collections::BTreeMap, fmt::Write};

use crate::api::{Invalid, Properties, Scalar};

#[derive(Debug, Default)]
pub struct PropertiesFile(BTreeMap<String, String>);

/// Properties that the safety rules rest on, and what to do instead of setting them. One that ends with a dot is a prefix.
#[derive(Clone, Copy)]
pub struct Reserved(pub &'static [(&'static str, &'static str)]);

impl Reserved {
    pub fn refuse(self, field: &str, key: &str) -> Result<(), Invalid> {
        match self.0.iter().find(|(name, _)| *name == key || name.ends_with('.') && key.starts_with(name)) {
            Some((_, remedy)) => Err(Invalid::new(field, format!("the operator sets {key}; {remedy}"))),
            None => Ok(()),
        }
    }
}

impl PropertiesFile {
    pub fn set(&mut self, key: &str, value: impl ToString) {
        self.0.insert(key.into(), value.to_string());
    }

    pub fn set_if_given(&mut self, key: &str, value: &Option<impl ToString>) {
        self.0.extend(value.as_ref().map(|value| (key.into(), value.to_string())));
    }

    /// Sets every property of the user's `map`.
    pub fn set_all(&mut self, map: &str, properties: &Properties, reserved: Reserved) -> Result<(), Invalid> {
        properties.iter().try_for_each(|(key, Scalar(value))| reserved.refuse(&self.set_users(map, key, value)?, key))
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
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn text_stays_text() {
        let mut file = PropertiesFile::default();
        file.set("#a:b", " x\\y\ncoordinator=true é😀 ${ENV:A}");
        assert_eq!(file.render(), "\\#a\\:b=\\ x\\\\y\\u000acoordinator=true \\u00e9\\ud83d\\ude00 ${ENV:A}\n");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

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
