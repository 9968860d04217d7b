//! Spooled results. Trino deletes them once they expire, but only while it runs with them at that place.
//!
//! A segment is named `[<n>-spooled/]<ULID>[<hash of the node>].<encoding>`, and the time in its ULID is when it expires.

use async_trait::async_trait;
use jiff::Timestamp;

use crate::{
    api::pattern,
    engine::{EngineError, ListedQuery, Verdict, Witness},
};

const DIGITS: &str = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
/// Segments are judged in groups, by this many of the ULID's ten digits of time. A group spans half a minute.
const GROUPED_BY: usize = 7;

pub struct Segments {
    /// Whether the one cluster that could serve them is gone for good.
    pub is_cluster_gone: bool,
}

#[async_trait]
impl Witness for Segments {
    fn query_of<'a>(&self, key: &'a str) -> Option<&'a str> {
        let name = pattern!(r"^(?:[0-9a-f]+-spooled/)?([0-7][0-9A-HJKMNP-TV-Z]{25})[0-9A-F]{0,16}\.[a-z0-9+-]+$")
            .captures(key)?;
        name.get(1)?.as_str().get(..GROUPED_BY)
    }

    async fn judge(&self, _: Option<&str>, listed: &[ListedQuery]) -> Result<Vec<Verdict>, EngineError> {
        let verdict = |group: &ListedQuery| match expiry(&group.query) {
            _ if self.is_cluster_gone => Verdict::Dead("results of a cluster that is being deleted".into()),
            time if time <= Timestamp::now() => Verdict::Dead(format!("results that expired by {time:.0}")),
            time => Verdict::Live(format!("results that stay until {time:.0}")),
        };
        Ok(listed.iter().map(verdict).collect())
    }
}

/// When the last segment of a group expires.
fn expiry(group: &str) -> Timestamp {
    let number = group.chars().fold(0, |number, digit| number * 32 + DIGITS.find(digit).unwrap_or(31) as i64);
    Timestamp::from_millisecond((number + 1) << (5 * (10 - GROUPED_BY))).unwrap_or(Timestamp::MAX)
}
