//! The retry policy `Auto`. A read first runs pipelined, which spools nothing, and moves to task retries if it has to.
//!
//! Under Trino's policy `QUERY`, no row is delivered before the query is complete, so a move is possible until then.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    num::NonZero,
    sync::Mutex,
    time::{Duration, Instant},
};

use axum::http::{HeaderMap, HeaderValue};
use lru::LruCache;
use serde::{Deserialize, Serialize};

use super::{
    caller::{Caller, text},
    lock,
    page::{Page, QueryError},
    read_only::is_about_the_session,
    ticket::{Owner, Ticket},
};

/// With the second between two polls, this wastes under 15% of a query that takes a minute.
const SHORT: Duration = Duration::from_secs(6);
const STATEMENT_EXEMPTION: Duration = Duration::from_hours(24);
/// Access rules may be mended meanwhile.
const USER_EXEMPTION: Duration = Duration::from_mins(10);
const EXEMPTIONS: NonZero<usize> = NonZero::new(10_000).unwrap();
const SESSION: &str = "x-trino-session";
/// A person or a limit has ended the query, and would end it under task retries too.
const FINAL_ERRORS: [&str; 5] = [
    "ADMINISTRATIVELY_PREEMPTED",
    "QUERY_QUEUE_FULL",
    "EXCEEDED_TIME_LIMIT",
    "EXCEEDED_CPU_LIMIT",
    "EXCEEDED_SCAN_LIMIT",
];

/// Each exemption has its expiry.
pub struct Auto(Mutex<LruCache<Exemption, Instant>>);

/// Reads that go straight to task retries, by the hash of their statement or their user.
#[derive(Clone, Copy, Hash, PartialEq, Eq)]
enum Exemption {
    Long(u64),
    OutOfMemory(u64),
    User(u64),
}

impl Default for Auto {
    fn default() -> Self {
        Self(Mutex::new(LruCache::sparse(EXEMPTIONS)))
    }
}

/// The policy that the gateway has chosen for a read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub is_pipelined: bool,
    statement: u64,
    /// Trino's elapsed milliseconds, when the run was first seen past its queue and its planning.
    running_since: Option<u64>,
}

/// Why a read moves to task retries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Move {
    Long,
    OutOfMemory,
    Failed,
    /// The user may not set the session property, or the cluster does not allow its value.
    Refused,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stats {
    state: String,
    elapsed_time_millis: u64,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Digits are left out, so that a report counts as one statement whichever day it is about.
fn hash_of_statement(caller: &Caller, ticket: &Ticket) -> Option<u64> {
    let statement = ticket.statement()?;
    let sql: Vec<u8> = statement.texts().flatten().copied().filter(|byte| !byte.is_ascii_digit()).collect();
    Some(hash((sql, ["x-trino-catalog", "x-trino-schema"].map(|name| text(&caller.headers, name)))))
}

fn has_own_policy(caller: &Caller) -> bool {
    let headers = caller.headers.get_all(SESSION).iter().filter_map(|value| value.to_str().ok());
    headers
        .flat_map(|header| header.split(','))
        .any(|item| item.split('=').next().map(str::trim) == Some("retry_policy"))
        || std::str::from_utf8(&caller.body).is_ok_and(is_about_the_session)
}

impl Choice {
    pub fn add_to(&self, headers: &mut HeaderMap) {
        if self.is_pipelined {
            headers.append(SESSION, HeaderValue::from_static("retry_policy=QUERY"));
        }
    }

    /// For a run that replaces the one before.
    pub fn with_task_retries(self) -> Self {
        Self { is_pipelined: false, running_since: None, ..self }
    }

    fn running_time(&mut self, page: &Page) -> Option<Duration> {
        const WAITING: [&str; 4] = ["QUEUED", "WAITING_FOR_RESOURCES", "DISPATCHING", "PLANNING"];
        let now = page.get::<Stats>("stats").filter(|stats| !WAITING.contains(&&*stats.state))?.elapsed_time_millis;
        Some(Duration::from_millis(now.saturating_sub(*self.running_since.get_or_insert(now))))
    }
}

impl Move {
    fn after(error: &QueryError) -> Option<Self> {
        match &*error.error_type {
            "USER_ERROR" => error.message.as_ref()?.contains("retry_policy").then_some(Self::Refused),
            _ if FINAL_ERRORS.contains(&&*error.error_name) => None,
            _ if error.error_name.contains("MEMORY") => Some(Self::OutOfMemory),
            _ => Some(Self::Failed),
        }
    }
}

impl Auto {
    /// `None` for what is not the gateway's to choose: it may write, could not be moved, or has a policy of its own.
    pub fn choose(&self, caller: &Caller, ticket: &Ticket) -> Option<Choice> {
        let statement = (ticket.is_read && !has_own_policy(caller)).then(|| hash_of_statement(caller, ticket))??;
        let exemptions =
            [Exemption::Long(statement), Exemption::OutOfMemory(statement), Exemption::User(hash(&ticket.owner))];
        let is_pipelined = !exemptions.iter().any(|it| lock(&self.0).get(it).is_some_and(|end| Instant::now() < *end));
        Some(Choice { is_pipelined, statement, running_since: None })
    }

    fn exempt(&self, exemption: Exemption) {
        let time = if let Exemption::User(_) = exemption { USER_EXEMPTION } else { STATEMENT_EXEMPTION };
        lock(&self.0).put(exemption, Instant::now() + time);
    }

    /// Learns from a page that the client has not seen yet, and tells whether the read is to move instead.
    pub fn judge(&self, caller: &Caller, ticket: &mut Ticket, page: &Page) -> Option<Move> {
        let choice = ticket.auto.as_mut()?;
        let (statement, error) = (choice.statement, page.get::<QueryError>("error"));
        let is_long = choice.running_time(page).is_some_and(|time| time >= SHORT);
        let is_complete = page.has_rows() || page.next().is_none();
        if !choice.is_pipelined {
            if is_complete && !is_long && error.is_none() {
                lock(&self.0).pop(&Exemption::Long(statement));
            }
            return None;
        }
        let reason = error.map_or((is_long && !is_complete).then_some(Move::Long), |error| Move::after(&error));
        // A client that leaves its login out of its polls gives the gateway none to submit with.
        let can_move = ticket.has_statement() && ticket.owner.may_be_submitted_by(&Owner::of(&caller.headers));
        match reason {
            Some(Move::Long) => self.exempt(Exemption::Long(statement)),
            Some(Move::OutOfMemory) => self.exempt(Exemption::OutOfMemory(statement)),
            _ if reason == Some(Move::Refused) || !can_move => self.exempt(Exemption::User(hash(&ticket.owner))),
            _ => {}
        }
        reason.filter(|_| can_move && ticket.is_read)
    }
}
