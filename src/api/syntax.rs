//! The forms that Kubernetes requires of single values. Each function gives the remedy for a value that lacks its form.

use serde_json::Value;

use super::{Invalid, parse_quantity, pattern};

pub(super) type Check = fn(&Value) -> Option<&'static str>;

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn unless(holds: bool, remedy: &'static str) -> Option<&'static str> {
    (!holds).then_some(remedy)
}

/// Runs each check on every value at its path. In a path, `*` is any item, `[]` any key, and `a|b` either field.
pub(super) fn check_all(field: &str, root: &Value, rules: &[(&str, Check)]) -> Result<(), Invalid> {
    /// The place of the first bad value, and its remedy. Nearly all values pass, so only that place is spelled out.
    fn visit(value: &Value, path: &str, check: Check) -> Option<(String, &'static str)> {
        let (step, rest) = path.split_once('.').unwrap_or((path, ""));
        let field = |name: &str, inner: &Value| {
            visit(inner, rest, check).map(|(place, remedy)| (format!(".{name}{place}"), remedy))
        };
        match (step, value) {
            (_, Value::Null) => None,
            ("", _) => check(value).map(|remedy| (String::new(), remedy)),
            ("*", Value::Array(items)) => items.iter().enumerate().find_map(|(index, item)| {
                visit(item, rest, check).map(|(place, remedy)| (format!("[{index}]{place}"), remedy))
            }),
            ("*", Value::Object(fields)) => fields.iter().find_map(|(name, inner)| field(name, inner)),
            ("[]", Value::Object(fields)) => fields.keys().find_map(|name| field(name, &name.as_str().into())),
            _ => step.split('|').find_map(|name| field(name, &value[name])),
        }
    }
    let bad = rules.iter().find_map(|(path, check)| visit(root, path, *check));
    bad.map_or(Ok(()), |(place, remedy)| Err(Invalid::new(format!("{field}{place}"), remedy)))
}

fn is_label(name: &str) -> bool {
    pattern!("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$").is_match(name)
}

fn is_subdomain(name: &str) -> bool {
    name.len() <= 253 && name.split('.').all(|part| pattern!("^[a-z0-9]([-a-z0-9]*[a-z0-9])?$").is_match(part))
}

pub(super) fn dns_label(value: &Value) -> Option<&'static str> {
    unless(is_label(text(value)), "use 1 to 63 lower-case letters, digits and dashes, with no dash at either end")
}

pub(super) fn object_name(value: &Value) -> Option<&'static str> {
    unless(is_subdomain(text(value)), "use lower-case letters, digits and dashes, in parts that single dots separate")
}

pub(super) fn data_key(value: &Value) -> Option<&'static str> {
    unless(
        pattern!("^[-._a-zA-Z0-9]+$").is_match(text(value)),
        "give a key of letters, digits and the characters - . _",
    )
}

pub(super) fn host(value: &Value) -> Option<&'static str> {
    let name = text(value);
    let is_host = is_subdomain(name.strip_prefix("*.").unwrap_or(name)) && ip(value).is_some();
    unless(is_host, "give a DNS name in lower case, such as sql.example.com or *.example.com, with no scheme or port")
}

pub(super) fn ip(value: &Value) -> Option<&'static str> {
    unless(text(value).parse::<std::net::IpAddr>().is_ok(), "give an IP address")
}

fn network(value: &Value) -> Option<ipnet::IpNet> {
    text(value).parse().ok()
}

/// The API server takes spaces around a load balancer's ranges, but not around a policy's.
pub(super) fn source_range(value: &Value) -> Option<&'static str> {
    cidr(&text(value).trim().into())
}

fn cidr(value: &Value) -> Option<&'static str> {
    unless(
        network(value).is_some(),
        "give a network with its length, such as 10.0.0.0/8, or 10.1.2.3/32 for one address",
    )
}

pub(super) fn label_value(value: &Value) -> Option<&'static str> {
    let written = value.as_str().map_or_else(|| value.to_string(), String::from);
    unless(
        pattern!("^([a-zA-Z0-9]([-._a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)?$").is_match(&written),
        "a label's value holds up to 63 letters, digits and the characters - . _, and starts and ends with a letter or a digit",
    )
}

pub(super) fn label_key(value: &Value) -> Option<&'static str> {
    let (prefix, name) = text(value).split_once('/').unwrap_or(("a", text(value)));
    unless(
        is_subdomain(prefix) && !name.is_empty() && label_value(&name.into()).is_none(),
        "write the key as NAME or DOMAIN/NAME; the name holds up to 63 letters, digits and the characters - . _",
    )
}

pub(super) fn annotation_key(value: &Value) -> Option<&'static str> {
    label_key(&text(value).to_lowercase().into())
}

pub(super) fn annotations(value: &Value) -> Option<&'static str> {
    unless(value.to_string().len() < 255 << 10, "are over Kubernetes' limit of 256 KiB; shorten them")
}

pub(super) fn port(value: &Value) -> Option<&'static str> {
    match value.as_str() {
        Some(name) => unless(
            name.len() <= 15 && is_label(name) && !name.contains("--") && name.contains(char::is_alphabetic),
            "a port's name holds up to 15 lower-case letters, digits and dashes; write a number without quotes",
        ),
        None => unless(matches!(value.as_i64(), Some(1..=65_535)), "give a port from 1 to 65535"),
    }
}

pub(super) fn quantity(value: &Value) -> Option<&'static str> {
    unless(parse_quantity(text(value)).is_some(), "is not a Kubernetes quantity; write it as in 4Gi, 512Mi or 500m")
}

pub(super) fn not_negative(value: &Value) -> Option<&'static str> {
    unless(value.as_i64() >= Some(0), "must not be negative")
}

pub(super) fn given(value: &Value) -> Option<&'static str> {
    unless(!text(value).is_empty(), "is required")
}

pub(super) fn relative_path(value: &Value) -> Option<&'static str> {
    unless(
        !text(value).starts_with('/') && text(value).split('/').all(|part| part != ".."),
        "give a relative path with no .. in it",
    )
}

pub(super) fn selector(value: &Value) -> Option<&'static str> {
    let mut labels = value["matchLabels"].as_object().into_iter().flatten();
    let labels = labels.find_map(|(key, value)| label_key(&key.as_str().into()).or(label_value(value)));
    labels.or_else(|| {
        value["matchExpressions"].as_array().into_iter().flatten().find_map(|it| {
            let is_numeric = matches!(text(&it["operator"]), "Gt" | "Lt");
            let values = || it["values"].as_array().into_iter().flatten().find_map(label_value);
            unless(!is_numeric, "use the operator In, NotIn, Exists or DoesNotExist")
                .or(requirement(it))
                .or_else(values)
        })
    })
}

/// One item of `matchExpressions`.
pub(super) fn requirement(value: &Value) -> Option<&'static str> {
    let count = value["values"].as_array().map_or(0, Vec::len);
    let values = value["values"].as_array().into_iter().flatten().find_map(label_value);
    label_key(&value["key"]).or(values).or(match text(&value["operator"]) {
        "In" | "NotIn" => unless(count > 0, "In and NotIn need values"),
        "Exists" | "DoesNotExist" => unless(count == 0, "Exists and DoesNotExist take no values"),
        "Gt" | "Lt" => unless(count == 1, "Gt and Lt take one value"),
        _ => Some("use the operator In, NotIn, Exists or DoesNotExist"),
    })
}

pub(super) fn peer(value: &Value) -> Option<&'static str> {
    let (block, selectors) = (&value["ipBlock"], ["podSelector", "namespaceSelector"].map(|name| &value[name]));
    if block.is_null() == selectors.iter().all(|selector| selector.is_null()) {
        return Some(
            "set podSelector, namespaceSelector or both, or else ipBlock alone; `namespaceSelector: {}` is every pod",
        );
    }
    let is_within = |inner: &Value| {
        network(&block["cidr"])
            .zip(network(inner))
            .is_some_and(|(outer, inner)| outer.contains(&inner) && outer.trunc() != inner.trunc())
    };
    let exceptions = unless(
        block["except"].as_array().into_iter().flatten().all(is_within),
        "each of except must be a smaller network within cidr",
    );
    selectors.into_iter().find_map(selector).or(cidr(&block["cidr"]).filter(|_| !block.is_null())).or(exceptions)
}
