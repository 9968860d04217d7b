//! The retry policy `Auto`. A read first runs pipelined, which spools nothing, and moves to task retries if it has to.
//!
//! The client gets a pipelined read's whole result in one reply, or none of it, so a move is possible until the end.
//! Trino's policy `QUERY` would hold the rows back for us, but it spools large results without encrypting them.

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
use crate::api::pattern;

/// With the second between two polls, this wastes under 15% of a query that takes a minute.
const SHORT: Duration = Duration::from_secs(6);
const FACTS: NonZero<usize> = NonZero::new(10_000).unwrap();
const SESSION: &str = "x-trino-session";
/// A person or a limit has ended the query, and would end it under task retries too.
const FINAL_ERRORS: [&str; 5] = [
    "ADMINISTRATIVELY_PREEMPTED",
    "QUERY_QUEUE_FULL",
    "EXCEEDED_TIME_LIMIT",
    "EXCEEDED_CPU_LIMIT",
    "EXCEEDED_SCAN_LIMIT",
];

/// What this replica has learned, and until when each fact holds.
pub struct Auto(Mutex<LruCache<Fact, Instant>>);

impl Default for Auto {
    fn default() -> Self {
        Self(Mutex::new(LruCache::sparse(FACTS)))
    }
}

/// Each is about the hash of a statement, or of a client.
#[derive(Clone, Copy, Hash, PartialEq, Eq)]
enum Fact {
    IsLongOrLarge(u64),
    NeedsMemory(u64),
    IsRefused(u64),
    /// Trino asks no login for a poll, but the gateway needs one to submit the statement again.
    LogsInWhenPolling(u64),
}

/// The policy that the gateway has chosen for a read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub is_pipelined: bool,
    statement: u64,
    client: u64,
    /// Trino's elapsed milliseconds, when the run was first seen past its queue and its planning.
    running_since: Option<u64>,
}

/// Why a read moves to task retries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Move {
    Long,
    LargeResult,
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
    let mut headers = caller.headers.get_all(SESSION).iter().filter_map(|value| value.to_str().ok());
    headers.any(|header| pattern!(r"(^|,)\s*retry_policy\s*=").is_match(header))
        || std::str::from_utf8(&caller.body).is_ok_and(is_about_the_session)
}

impl Choice {
    pub fn add_to(&self, headers: &mut HeaderMap) {
        if self.is_pipelined {
            headers.append(SESSION, HeaderValue::from_static("retry_policy=NONE"));
        }
    }

    /// For a run that replaces the one before.
    pub fn with_task_retries(self) -> Self {
        Self { is_pipelined: false, running_since: None, ..self }
    }

    /// How much longer the run may take, and still count as short.
    pub fn time_left(&mut self, page: &Page) -> Duration {
        const WAITING: [&str; 4] = ["QUEUED", "WAITING_FOR_RESOURCES", "DISPATCHING", "PLANNING"];
        let Some(stats) = page.get::<Stats>("stats").filter(|stats| !WAITING.contains(&&*stats.state)) else {
            return SHORT;
        };
        let since = *self.running_since.get_or_insert(stats.elapsed_time_millis);
        SHORT.saturating_sub(Duration::from_millis(stats.elapsed_time_millis.saturating_sub(since)))
    }
}

impl Move {
    fn after(error: &QueryError) -> Option<Self> {
        match &*error.error_type {
            "USER_ERROR" => pattern!("(?i)retry.policy").is_match(error.message.as_ref()?).then_some(Self::Refused),
            _ if FINAL_ERRORS.contains(&&*error.error_name) => None,
            _ if error.error_name.contains("MEMORY") => Some(Self::OutOfMemory),
            _ => Some(Self::Failed),
        }
    }
}

impl Auto {
    fn knows(&self, fact: Fact) -> bool {
        lock(&self.0).get(&fact).is_some_and(|expiry| Instant::now() < *expiry)
    }

    fn learn(&self, fact: Fact) {
        // Access rules may be mended meanwhile.
        let time = if let Fact::IsRefused(_) = fact { Duration::from_mins(10) } else { Duration::from_hours(24) };
        lock(&self.0).put(fact, Instant::now() + time);
    }

    /// `None` for what is not the gateway's to choose: it may write, could not be moved, or has a policy of its own.
    pub fn choose(&self, caller: &Caller, ticket: &Ticket) -> Option<Choice> {
        let statement = (ticket.is_read && !has_own_policy(caller)).then(|| hash_of_statement(caller, ticket))??;
        let client = hash((&ticket.owner, text(&caller.headers, "user-agent")));
        let can_move = !caller.headers.contains_key("authorization") || self.knows(Fact::LogsInWhenPolling(client));
        let obstacles = [Fact::IsLongOrLarge(statement), Fact::NeedsMemory(statement), Fact::IsRefused(client)];
        let is_pipelined = can_move && !obstacles.into_iter().any(|fact| self.knows(fact));
        Some(Choice { is_pipelined, statement, client, running_since: None })
    }

    /// Tells whether the read is to move, in place of a page that the client has not seen yet.
    /// There is no `page` if it is too long to hold.
    pub fn judge(&self, caller: &Caller, ticket: &mut Ticket, page: Option<&Page>) -> Option<Move> {
        let has_login = ticket.owner.may_be_submitted_by(&Owner::of(&caller.headers));
        let choice = ticket.auto.as_mut()?;
        let (statement, error) = (choice.statement, page.and_then(|page| page.get::<QueryError>("error")));
        let reason = match page {
            _ if let Some(error) = &error => Move::after(error),
            Some(page) if page.next().is_none() => None,
            Some(page) if choice.time_left(page).is_zero() => Some(Move::Long),
            Some(page) if !page.has_rows() => None,
            _ => Some(Move::LargeResult),
        };
        if has_login && caller.headers.contains_key("authorization") {
            self.learn(Fact::LogsInWhenPolling(choice.client));
        }
        if !choice.is_pipelined {
            let is_short = page.is_some_and(|page| page.next().is_none() && !choice.time_left(page).is_zero());
            if is_short && error.is_none() {
                lock(&self.0).pop(&Fact::IsLongOrLarge(statement));
            }
            return None;
        }
        match reason? {
            Move::Long | Move::LargeResult => self.learn(Fact::IsLongOrLarge(statement)),
            Move::OutOfMemory => self.learn(Fact::NeedsMemory(statement)),
            Move::Refused => self.learn(Fact::IsRefused(choice.client)),
            Move::Failed => {}
        }
        reason.filter(|_| has_login && ticket.has_statement() && ticket.is_read)
    }
}
