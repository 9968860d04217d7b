//! The names that Trino gives to spool files:
//!
//! ```text
//! <6 hex>.<query id>.<exchange id>.<partition>/<attempt>/<partition>_<n>.data
//! <6 hex>.<query id>.<exchange id>.<partition>/<attempt>/committed
//! ```

/// The query that owns a file, or one of the two folders above it.
pub fn query_of(key: &str) -> Option<&str> {
    let (folder, rest) = key.split_once('/')?;
    let mut parts = folder.split('.');
    let (random, query, exchange, partition) = (parts.next()?, parts.next()?, parts.next()?, parts.next()?);
    let is_task = parts.next().is_none()
        && random.len() == 6
        && made_of(random, |c| matches!(c, b'0'..=b'9' | b'a'..=b'f'))
        && is_query_id(query)
        && made_of(exchange, |c| c.is_ascii_alphanumeric() || c == b'-' || c == b'_')
        && is_number(partition);
    let is_inside =
        rest.is_empty() || rest.split_once('/').is_some_and(|(attempt, file)| is_number(attempt) && is_file(file));
    (is_task && is_inside).then_some(query)
}

fn is_file(name: &str) -> bool {
    let data = name.strip_suffix(".data").and_then(|stem| stem.split_once('_'));
    name.is_empty()
        || name == "committed"
        || data.is_some_and(|(partition, part)| is_number(partition) && is_number(part))
}

fn is_query_id(id: &str) -> bool {
    let fits = |(c, shape): (u8, &u8)| match shape {
        b'9' => c.is_ascii_digit(),
        b'a' => c.is_ascii_digit() || c.is_ascii_lowercase(),
        _ => c == *shape,
    };
    let shape = b"99999999_999999_99999_aaaaa";
    id.len() == shape.len() && id.bytes().zip(shape).all(fits)
}

/// The end of a query's id, which is new for every coordinator process.
pub(super) fn coordinator_of(query: &str) -> &str {
    query.rsplit('_').next().unwrap_or_default()
}

/// When a query was submitted, by its coordinator's clock.
pub(super) fn created(query: &str) -> Option<jiff::civil::DateTime> {
    jiff::civil::DateTime::strptime("%Y%m%d_%H%M%S", query.get(..15)?).ok()
}

fn is_number(text: &str) -> bool {
    made_of(text, |c| c.is_ascii_digit())
}

fn made_of(text: &str, allowed: impl Fn(u8) -> bool) -> bool {
    !text.is_empty() && text.bytes().all(allowed)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const QUERY: &str = "20270102_070010_00013_fy7jf";

    #[test]
    fn knows_files_and_their_folders() {
        for rest in ["", "0/", "0/0_0.data", "12/49_3.data", "0/committed"] {
            assert_eq!(query_of(&format!("744870.{QUERY}.external-exchange-3.0/{rest}")), Some(QUERY), "{rest}");
        }
    }

    #[test]
    fn near_misses_are_not_spool() {
        let task = format!("744870.{QUERY}.external-exchange-3.0");
        for key in [
            task.clone(),
            format!("backup/{task}/0/committed"),
            format!("{task}.bak/0/committed"),
            format!("{task}/notes.txt"),
            format!("{task}/0"),
            format!("{task}/0/0_0.data.bak"),
            format!("{task}/0/0_0.data/"),
            format!("{task}/../committed"),
            format!("{task}//committed"),
            format!("{task}/0/committed\n"),
            format!("74487G.{QUERY}.external-exchange-3.0/0/committed"),
        ] {
            assert_eq!(query_of(&key), None, "{key}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn one_stray_character_spoils_a_key(
            key in "[0-9a-f]{6}\\.[0-9]{8}_[0-9]{6}_[0-9]{5}_[a-z2-9]{5}\\.[a-z-]{1,9}\\.[0-9]{1,3}/[0-9]/(committed|[0-9]_[0-9]\\.data)",
            at in any::<prop::sample::Index>(),
            stray in "[ ./?%é\n]",
        ) {
            prop_assert_eq!(query_of(&key), Some(&key[7..34]));
            let mut spoiled = key.clone();
            spoiled.insert_str(at.index(key.len() + 1), &stray);
            prop_assert_eq!(query_of(&spoiled), None);
        }
    }
}
