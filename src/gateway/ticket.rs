//! All that the gateway knows of a query. It rides in the `nextUri`, sealed, so any replica can serve the next poll.

use std::time::Duration;

use aws_lc_rs::{
    aead::{AES_256_GCM_SIV, Aad, NONCE_LEN, Nonce, RandomizedNonceKey},
    digest::{SHA256, digest},
};
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use base64::prelude::*;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    auto::Choice,
    caller::{Caller, INTERNAL_TOKEN, text},
    read_only::{executed_name, is_read_only},
    transactions,
};

pub const PATH: &str = "/v1/statement/ticket/";
/// In base64, and with the rest of a ticket, this makes a URL of under 7 kB. nginx takes 8 kB by default.
const ROOM: usize = 4500;
/// Nothing longer would deflate to fit, but for what is made to.
const LONGEST: usize = 256 << 10;
/// Three times as long as Trino waits for a client's next poll.
const LIFETIME: Duration = Duration::from_mins(15);
const PREPARED: &str = "x-trino-prepared-statement";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ticket {
    /// The id that the client saw first, and may cancel by.
    pub first_id: String,
    pub owner: Owner,
    /// `None` if it does not fit, or may not be submitted again.
    statement: Option<Packed>,
    /// Whether it only reads, outside any transaction.
    pub is_read: bool,
    pub transaction: Option<String>,
    /// `None` while it waits for a coordinator.
    pub run: Option<Run>,
    /// A run to cancel at the next poll. Until then, the client may ask again with the ticket before this one.
    pub superseded: Option<Run>,
    /// How often its coordinator was lost.
    pub resubmissions: u8,
    is_run_again: bool,
    pub auto: Option<Choice>,
    /// A fingerprint of the columns that the client has been told.
    pub columns: Option<String>,
    /// These two are seconds since 1970.
    waiting_since: i64,
    sealed_at: i64,
}

/// One submission to one coordinator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub pod: String,
    pub id: String,
    /// The path of Trino's own `nextUri`.
    pub next: String,
}

/// Who a request says that it is from. Trino checks that; the gateway only compares.
#[derive(Clone, Debug, Hash, PartialEq, Serialize, Deserialize)]
pub struct Owner {
    login: Login,
    /// Digests of the session's user, and of the one who has switched to that user.
    session_users: Vec<[u8; 16]>,
}

#[derive(Clone, Debug, Hash, PartialEq, Serialize, Deserialize)]
enum Login {
    None,
    /// A digest of a user's name, or of a token's subject.
    Named([u8; 16]),
    /// A digest of a token that names nobody. A client may renew it.
    Opaque([u8; 16]),
}

/// What to POST. It has no credentials.
#[derive(Serialize, Deserialize)]
pub struct Statement {
    pub sql: Vec<u8>,
    session: Vec<(String, Vec<u8>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Packed {
    Plain(Vec<u8>),
    Deflated(Vec<u8>),
}

fn short_digest(bytes: &[u8]) -> [u8; 16] {
    *digest(&SHA256, bytes).as_ref().first_chunk().expect("a digest is longer")
}

impl Owner {
    pub fn of(headers: &HeaderMap) -> Self {
        let name = |scheme: &str, secret: &str| match &*scheme.to_ascii_lowercase() {
            "basic" => Some(BASE64_STANDARD.decode(secret).ok()?.split(|byte| *byte == b':').next()?.to_vec()),
            _ => {
                let claims = BASE64_URL_SAFE_NO_PAD.decode(secret.split('.').nth(1)?).ok()?;
                Some(serde_json::from_slice::<serde_json::Value>(&claims).ok()?["sub"].as_str()?.into())
            }
        };
        let login = headers.get("authorization").map_or(Login::None, |value| {
            let parts = value.to_str().ok().and_then(|value| value.split_once(' '));
            let name = parts.and_then(|(scheme, secret)| name(scheme, secret.trim()));
            name.map_or_else(|| Login::Opaque(short_digest(value.as_bytes())), |name| Login::Named(short_digest(&name)))
        });
        let users = ["x-trino-user", "x-trino-original-user"].into_iter().filter_map(|name| headers.get(name));
        Self {
            login,
            session_users: users.filter(|user| !user.is_empty()).map(|user| short_digest(user.as_bytes())).collect(),
        }
    }

    /// Whether `other` says that it is someone else. Trino asks no login for a poll, so saying nothing is allowed.
    pub fn is_contradicted_by(&self, other: &Self) -> bool {
        let logins = match (&self.login, &other.login) {
            (Login::None, _) | (_, Login::None) | (Login::Opaque(_), Login::Opaque(_)) => false,
            (own, other) => own != other,
        };
        let (own, others) = (&self.session_users, &other.session_users);
        logins || !own.is_empty() && !others.is_empty() && !own.iter().any(|user| others.contains(user))
    }

    /// A client that has not been asked to log in yet may do so while it waits.
    pub fn may_be_submitted_by(&self, other: &Self) -> bool {
        !self.is_contradicted_by(other) && (self.login == other.login || self.login == Login::None)
    }
}

/// The prepared statements among these headers that have this name, each as its header's item and as SQL.
fn prepared<'a>(headers: &'a HeaderMap, name: &str) -> Vec<(&'a str, String)> {
    let items = headers.get_all(PREPARED).iter().filter_map(|value| value.to_str().ok()).flat_map(|it| it.split(','));
    let named = |item: &'a str| {
        let (own, sql) = url::form_urlencoded::parse(item.trim().as_bytes()).next()?;
        own.eq_ignore_ascii_case(name).then(|| (item.trim(), sql.into()))
    };
    items.filter_map(named).collect()
}

impl Statement {
    /// `None` if it could not be submitted the same way again.
    fn of(caller: &Caller, sql: &str, executed: &[(&str, String)]) -> Option<Self> {
        let mut session = Vec::new();
        for (name, value) in &caller.headers {
            match name.as_str() {
                // Some clients send these only once, and a ticket holds no credentials.
                "x-trino-extra-credential" => return None,
                name if name.starts_with("x-presto-") => return None,
                // Of the prepared statements, only one is needed, unless the statement is about another.
                PREPARED
                    if !executed.is_empty()
                        || !crate::api::pattern!("(?i)execute|describe|deallocate").is_match(sql) => {}
                INTERNAL_TOKEN => {}
                name if name.starts_with("x-trino-") => session.push((name.into(), value.as_bytes().into())),
                _ => {}
            }
        }
        session.extend(executed.iter().map(|(item, _)| (PREPARED.into(), item.as_bytes().into())));
        Some(Self { sql: caller.body.to_vec(), session })
    }

    fn pack(&self) -> Option<Packed> {
        let plain = postcard::to_vec(self).ok().filter(|plain| plain.len() <= LONGEST)?;
        if plain.len() <= ROOM / 3 {
            return Some(Packed::Plain(plain));
        }
        Some(miniz_oxide::deflate::compress_to_vec(&plain, 6)).filter(|it| it.len() <= ROOM).map(Packed::Deflated)
    }

    /// Its SQL, and that of the prepared statement that it may name.
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        let prepared = self.session.iter().filter(|(name, _)| name == PREPARED).map(|(_, sql)| &**sql);
        std::iter::once(&*self.sql).chain(prepared)
    }

    /// The credentials of the request in hand, with the session of the first.
    pub fn headers(&self, in_hand: &HeaderMap) -> HeaderMap {
        let own = in_hand.iter().filter(|(name, _)| !name.as_str().starts_with("x-trino-"));
        let session = self
            .session
            .iter()
            .filter_map(|(name, value)| Some((HeaderName::try_from(name).ok()?, HeaderValue::from_bytes(value).ok()?)));
        own.map(|(name, value)| (name.clone(), value.clone())).chain(session).collect()
    }
}

fn now() -> i64 {
    Timestamp::now().as_second()
}

impl Ticket {
    pub fn new(caller: &Caller) -> Self {
        let sql = std::str::from_utf8(&caller.body).ok().filter(|sql| sql.len() <= LONGEST);
        let executed = sql.and_then(executed_name).map(|name| prepared(&caller.headers, &name)).unwrap_or_default();
        let only_one = if let [(_, inner)] = &executed[..] { Some(&**inner) } else { None };
        let transaction = transactions::of(&caller.headers).map(String::from);
        let is_utf8 = text(&caller.headers, "content-type").is_none_or(|it| !it.to_lowercase().contains("utf-16"));
        Self {
            first_id: String::new(),
            owner: Owner::of(&caller.headers),
            statement: sql.filter(|_| is_utf8).and_then(|sql| Statement::of(caller, sql, &executed)?.pack()),
            is_read: transaction.is_none() && sql.is_some_and(|sql| is_read_only(sql, only_one)),
            transaction,
            run: None,
            superseded: None,
            resubmissions: 0,
            is_run_again: false,
            auto: None,
            columns: None,
            waiting_since: now(),
            sealed_at: now(),
        }
    }

    pub fn is_pipelined(&self) -> bool {
        self.auto.as_ref().is_some_and(|choice| choice.is_pipelined)
    }

    pub fn has_statement(&self) -> bool {
        self.statement.is_some()
    }

    /// Once a write has a run, a poll may start it, so it can never be submitted again.
    pub fn forget_statement(&mut self) {
        self.statement = None;
    }

    pub fn statement(&self) -> Option<Statement> {
        match self.statement.as_ref()? {
            Packed::Plain(plain) => postcard::from_bytes(plain).ok(),
            Packed::Deflated(deflated) => {
                postcard::from_bytes(&miniz_oxide::inflate::decompress_to_vec_with_limit(deflated, LONGEST).ok()?).ok()
            }
        }
    }

    /// Whether a later run has other columns than the client was told.
    pub fn contradicts(&self, columns: Option<&str>) -> bool {
        self.is_run_again && self.columns.as_deref().is_some_and(|told| Some(told) != columns)
    }

    pub fn wait_again(&mut self) {
        (self.run, self.waiting_since, self.is_run_again) = (None, now(), true);
        self.auto = self.auto.take().map(Choice::with_task_retries);
    }

    pub fn has_waited(&self, time: Duration) -> bool {
        now() - self.waiting_since >= time.as_secs() as i64
    }
}

pub struct Key(RandomizedNonceKey);

impl Key {
    pub fn new(secret: &str) -> Self {
        // Its nonces are random, and with this cipher a repeat among billions does no harm.
        let key = RandomizedNonceKey::new(&AES_256_GCM_SIV, digest(&SHA256, secret.as_bytes()).as_ref());
        Self(key.expect("a digest is a key"))
    }

    pub fn seal(&self, ticket: Ticket) -> String {
        self.seal_as_of(ticket, now())
    }

    fn seal_as_of(&self, ticket: Ticket, sealed_at: i64) -> String {
        let mut bytes = postcard::to_vec(&Ticket { sealed_at, ..ticket }).expect("a ticket serializes");
        let nonce = self.0.seal_in_place_append_tag(Aad::from(PATH), &mut bytes).expect("a ticket is short");
        bytes.extend(nonce.as_ref());
        BASE64_URL_SAFE_NO_PAD.encode(bytes)
    }

    /// An expired ticket comes back with no statement, so it can run nothing. Its run is Trino's to expire.
    pub fn open(&self, sealed: &str) -> Option<Ticket> {
        let mut bytes = BASE64_URL_SAFE_NO_PAD.decode(sealed).ok()?;
        let (sealed, nonce) = bytes.split_last_chunk_mut::<NONCE_LEN>()?;
        let plain = self.0.open_in_place(Nonce::from(&*nonce), Aad::from(PATH), sealed).ok()?;
        let mut ticket: Ticket = postcard::from_bytes(plain).ok()?;
        ticket.statement.take_if(|_| now() - ticket.sealed_at > LIFETIME.as_secs() as i64);
        Some(ticket)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticket() -> Ticket {
        let statement = Statement { sql: b"SELECT 'plum'".repeat(500), session: Vec::new() }.pack();
        let (first_id, owner) = ("id".into(), Owner::of(&HeaderMap::new()));
        let (transaction, run, columns) = (None, None, None);
        Ticket {
            first_id,
            owner,
            statement,
            is_read: true,
            transaction,
            run,
            superseded: None,
            resubmissions: 0,
            is_run_again: false,
            auto: None,
            columns,
            waiting_since: 0,
            sealed_at: 0,
        }
    }

    #[test]
    fn only_a_fresh_one_under_the_same_key_has_its_statement() {
        let key = Key::new("one");
        assert_eq!(key.open(&key.seal(ticket())).unwrap().statement().unwrap().sql.len(), 6500);
        assert!(Key::new("other").open(&key.seal(ticket())).is_none());
        assert!(key.open(&key.seal_as_of(ticket(), now() - 901)).unwrap().statement().is_none());
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_changed_one_opens(start in 0usize..120, length in 1usize..40, noise in ".{0,40}") {
            let key = Key::new("one");
            let sealed = key.seal(ticket());
            let changed = format!("{}{noise}{}", &sealed[..start], &sealed[(start + length).min(sealed.len())..]);
            assert!(changed == sealed || key.open(&changed).is_none());
            assert!(key.open(&noise).is_none());
        }
    }
}
