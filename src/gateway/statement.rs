//! A statement from its POST to its first rows: waiting for a coordinator, and going on if that one is lost.
//!
//! In Trino a POST runs nothing. The first poll does, so a POST can be repeated and a write still runs once.

use std::{sync::Arc, time::Duration};

use axum::{
    Extension,
    extract::{Path, State},
    http::{HeaderMap, Method, StatusCode, header::ACCEPT_ENCODING},
    response::{IntoResponse, Response},
};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::{
    Gateway, Shared,
    backlog::Unrepeatable,
    caller::Caller,
    coordinator::Coordinator,
    later_runs::{self, FIRST_ID_TAG},
    page::{self, Cause, Page, QueryError, Reply},
    ticket::{self, Owner, Run, Ticket},
    transactions,
    upstream::{Call, Failure},
};

/// How long a poll is held when there is nothing to say, as Trino holds it.
const HOLD: Duration = Duration::from_secs(1);
/// How long a POST is held if its statement cannot wait in a ticket. Most clients give up after 30 s.
const LONG_HOLD: Duration = Duration::from_secs(25);
/// The least patient client gives a request 10 s.
const PATIENCE: Duration = Duration::from_secs(7);
/// The query may be what kills the coordinator.
const RESUBMISSIONS: u8 = 2;
/// A result up to this size is delivered whole or not at all.
const SMALL_RESULT: usize = 64 << 10;

/// One request about one statement.
struct Turn<'a> {
    gateway: &'a Gateway,
    caller: &'a Caller,
    ticket: Ticket,
}

pub async fn submit(State(gateway): Shared, mut caller: Caller) -> Response {
    later_runs::redirect_kill(&gateway, &mut caller).await;
    let mut ticket = Ticket::new(&caller);
    if gateway.settings.has_auto_retries {
        ticket.auto = gateway.auto.choose(&caller, &ticket);
    }
    Turn { gateway: &gateway, caller: &caller, ticket }.post(Call::of(&caller, PATIENCE)).await
}

pub async fn poll(State(gateway): Shared, Path(sealed): Path<String>, caller: Caller) -> Response {
    let Some(ticket) = gateway.key.open(&sealed) else {
        return (StatusCode::NOT_FOUND, "Query not found\n").into_response();
    };
    if ticket.owner.is_contradicted_by(&Owner::of(&caller.headers)) {
        return (StatusCode::FORBIDDEN, "This query is another user's\n").into_response();
    }
    let (run, mut turn) = (ticket.run.clone(), Turn { gateway: &gateway, caller: &caller, ticket });
    if let Some(old) = turn.ticket.superseded.take()
        && let Some(coordinator) = gateway.directory.named(&old.pod)
    {
        turn.cancel(&coordinator, &old).await;
    }
    let coordinator = run.as_ref().and_then(|run| gateway.directory.named(&run.pod));
    match (&caller.method, run, coordinator) {
        (&Method::GET, Some(run), Some(coordinator)) => turn.follow(&coordinator, &run).await,
        (&Method::GET, Some(run), None) => turn.recover(&run).await,
        (&Method::GET, None, _) => turn.post_again().await,
        (&Method::DELETE | &Method::HEAD, Some(run), Some(coordinator)) => {
            let sent =
                gateway.call(&coordinator, &caller, Call { target: run.next, ..Call::of(&caller, PATIENCE) }).await;
            match sent {
                Ok(response) if response.status() != StatusCode::NOT_FOUND => response,
                Err(Failure::NoAnswer) => StatusCode::SERVICE_UNAVAILABLE.into_response(),
                // After a 404, Java's client would send no more heartbeats.
                _ => StatusCode::NO_CONTENT.into_response(),
            }
        }
        (&Method::DELETE | &Method::HEAD, ..) => StatusCode::NO_CONTENT.into_response(),
        _ => StatusCode::METHOD_NOT_ALLOWED.into_response(),
    }
}

impl Turn<'_> {
    async fn ask(&self, coordinator: &Coordinator, mut call: Call) -> Result<Reply, Failure> {
        call.headers.remove(ACCEPT_ENCODING);
        let patience = call.patience;
        let reply = async { Reply::read(self.gateway.call(coordinator, self.caller, call).await?).await };
        timeout(patience, reply).await.unwrap_or(Err(Failure::NoAnswer))
    }

    async fn get(&self, coordinator: &Coordinator, path: &str, patience: Duration) -> Result<Reply, Failure> {
        // A client may add its own parameters, such as a page size.
        let target = format!("{path}{}", &self.caller.target[self.caller.path().len()..]);
        self.ask(coordinator, Call { target, ..Call::of(self.caller, patience) }).await
    }

    /// A transaction's own coordinator, even one that takes no new queries. Any other says that it has ended.
    fn choose(&self, pod: Option<&str>) -> Option<Arc<Coordinator>> {
        let directory = &self.gateway.directory;
        let own = match (pod, &self.ticket.transaction) {
            (Some(pod), _) => directory.named(pod),
            (None, Some(_)) => directory.coordinators().into_iter().find(|it| !it.has_generation()),
            (None, None) => None,
        };
        own.or_else(|| directory.active())
    }

    async fn post(mut self, mut call: Call) -> Response {
        let pod = transactions::take_pod(&mut call.headers);
        let deadline = Instant::now() + if self.ticket.has_statement() { HOLD } else { LONG_HOLD };
        let mut waiting = None;
        while Instant::now() < deadline {
            if let Some(coordinator) = self.choose(pod.as_deref()) {
                let mut own_call = call.clone();
                // A coordinator from before the gateway gives the client no ticket, so its queries cannot move.
                if let Some(choice) = self.ticket.auto.as_ref().filter(|_| coordinator.has_generation()) {
                    choice.add_to(&mut own_call.headers);
                }
                match self.ask(&coordinator, own_call).await {
                    Ok(Reply::Page(page)) => {
                        // It may have been asked to log in only now.
                        self.ticket.owner = Owner::of(&call.headers);
                        return self.deliver(&coordinator, page);
                    }
                    Ok(Reply::Other(response)) if response.status() != StatusCode::SERVICE_UNAVAILABLE => {
                        return response;
                    }
                    _ => {}
                }
            }
            waiting.get_or_insert_with(|| self.gateway.metrics.wait());
            sleep(HOLD / 10).await;
        }
        if !self.ticket.has_statement() {
            let why =
                "No coordinator is up, and this statement cannot wait at the gateway. It has not run; try again\n";
            return (StatusCode::SERVICE_UNAVAILABLE, why).into_response();
        }
        if self.ticket.first_id.is_empty() {
            self.ticket.first_id = made_up_id();
        }
        let id = self.ticket.first_id.clone();
        self.stall(&id, "QUEUED")
    }

    /// For a statement that waits in its ticket.
    async fn post_again(self) -> Response {
        let (ticket, id) = (&self.ticket, &self.ticket.first_id);
        let Some(statement) = ticket.statement().filter(|_| !ticket.has_waited(self.gateway.settings.max_wait)) else {
            return self.gateway.fail(self.caller, id, Cause::WaitedTooLong);
        };
        if !ticket.owner.may_be_submitted_by(&Owner::of(&self.caller.headers)) {
            return self.gateway.fail(self.caller, id, Cause::NotRepeatable);
        }
        let mut headers = statement.headers(&self.caller.headers);
        add_tag(&mut headers, &format!("{FIRST_ID_TAG}{id}"));
        let (target, body) = ("/v1/statement".into(), statement.sql.into());
        self.post(Call { method: Method::POST, target, headers, body, patience: PATIENCE }).await
    }

    async fn follow(mut self, coordinator: &Coordinator, run: &Run) -> Response {
        let began = Instant::now();
        let page = match self.get(coordinator, &run.next, PATIENCE).await {
            Ok(Reply::Page(page)) => page,
            Ok(Reply::Long(_, columns)) if self.ticket.contradicts(columns.as_deref()) => {
                return self.refuse_columns(coordinator, run).await;
            }
            Ok(Reply::Long(response, _)) => {
                coordinator.note_use(&run.id);
                return self.move_instead_of(None, run).await.unwrap_or(response);
            }
            Ok(Reply::Other(response)) => match response.status() {
                StatusCode::NOT_FOUND => return self.recover(run).await,
                // We read ahead, and the client never got what we read.
                StatusCode::GONE if self.ticket.has_statement() => {
                    self.cancel(coordinator, run).await;
                    return self.recover(run).await;
                }
                _ => return response,
            },
            Err(Failure::Refused) => return self.recover(run).await,
            // To ask for the same page again is harmless.
            Err(Failure::NoAnswer) => {
                sleep_until(began + HOLD / 4).await;
                return self.stall(&run.id, "RUNNING");
            }
        };
        if page.is_update() {
            self.ticket.is_read = false;
        }
        let columns = page.columns();
        if columns.is_some() && self.ticket.contradicts(columns.as_deref()) {
            return self.refuse_columns(coordinator, run).await;
        }
        let unrepeatable = self.reads_past(&page).then_some(Extension(Unrepeatable));
        let Some(page) = self.read_ahead(coordinator, page).await.filter(|page| !is_shutting_down(page)) else {
            return self.recover(run).await;
        };
        if let Some(moved) = self.move_instead_of(Some(&page), run).await {
            return moved;
        }
        self.ticket.columns = columns.or(self.ticket.columns.take());
        (unrepeatable, self.deliver(coordinator, page)).into_response()
    }

    /// Submits a pipelined read again with task retries, if this page calls for that.
    async fn move_instead_of(&mut self, page: Option<&Page>, run: &Run) -> Option<Response> {
        let reason = self.gateway.auto.judge(self.caller, &mut self.ticket, page)?;
        let mut ticket = self.ticket.clone();
        ticket.superseded = Some(run.clone());
        ticket.wait_again();
        // If Trino refuses it, as for a token that has expired, the first run is all that there is.
        self.ticket.auto = None;
        let response = Some(Turn { ticket, ..*self }.post_again().await).filter(|it| it.status().is_success())?;
        tracing::info!(query = run.id, ?reason, "it is submitted again, with task retries");
        self.gateway.metrics.count_move(reason);
        Some(response)
    }

    fn reads_past(&self, page: &Page) -> bool {
        let limit = if self.ticket.is_pipelined() { page::LONGEST } else { SMALL_RESULT };
        self.ticket.is_read && self.ticket.has_statement() && page.has_rows() && page.rows_size() < limit
    }

    /// Trino sends a short result, and only then says that it is complete. A crash in between would fail the
    /// query, so this waits for the end. `None` if the coordinator is lost meanwhile.
    async fn read_ahead(&mut self, coordinator: &Coordinator, mut page: Page) -> Option<Page> {
        // A pipelined read sends rows while it still runs.
        let pipelined = self.ticket.auto.as_mut().filter(|choice| choice.is_pipelined);
        let deadline = Instant::now() + pipelined.map_or(HOLD, |choice| choice.time_left(&page).max(HOLD));
        while self.reads_past(&page)
            && Instant::now() < deadline
            && let Some((_, path)) = page.next()
        {
            match self.get(coordinator, &path, 2 * HOLD).await {
                Ok(Reply::Page(next)) => match page.joined_with(next) {
                    Some(joined) => page = joined,
                    None => break,
                },
                Ok(Reply::Other(response)) if response.status() == StatusCode::NOT_FOUND => return None,
                Err(Failure::Refused) => return None,
                // A killed process resets its connections. Only a new one shows that it has gone.
                Err(Failure::NoAnswer) if Instant::now() < deadline => sleep(HOLD / 20).await,
                _ => break,
            }
        }
        Some(page)
    }

    async fn refuse_columns(&self, coordinator: &Coordinator, run: &Run) -> Response {
        self.cancel(coordinator, run).await;
        self.gateway.fail(self.caller, &self.ticket.first_id, Cause::ColumnsChanged)
    }

    async fn cancel(&self, coordinator: &Coordinator, run: &Run) {
        let call = Call { method: Method::DELETE, target: run.next.clone(), ..Call::of(self.caller, HOLD) };
        drop(self.gateway.call(coordinator, self.caller, call).await);
    }

    /// The run has gone with its coordinator.
    async fn recover(mut self, run: &Run) -> Response {
        let cause = match &self.ticket {
            Ticket { is_read: false, .. } => Cause::OutcomeUnknown,
            ticket if !ticket.has_statement() => Cause::NotRepeatable,
            Ticket { resubmissions: RESUBMISSIONS.., .. } => Cause::LostTooOften,
            _ => {
                tracing::info!(
                    query = run.id,
                    coordinator = run.pod,
                    "its coordinator is lost, so it is submitted again"
                );
                self.gateway.metrics.resubmissions.inc();
                self.ticket.resubmissions += 1;
                self.ticket.wait_again();
                return self.post_again().await;
            }
        };
        self.gateway.fail(self.caller, &run.id, cause)
    }

    /// Has the client ask again.
    fn stall(self, id: &str, state: &str) -> Response {
        let base_url = self.caller.base_url();
        self.with_ticket(Page::made_up(id, &base_url, state), &base_url)
    }

    fn with_ticket(self, mut page: Page, base_url: &str) -> Response {
        page.set("nextUri", format!("{base_url}{}{}", ticket::PATH, self.gateway.key.seal(self.ticket)));
        page.into_response()
    }

    fn deliver(mut self, coordinator: &Coordinator, mut page: Page) -> Response {
        let id: String = page.get("id").unwrap_or_default();
        coordinator.note_use(&id);
        // A client may still have connections straight to a coordinator from before the gateway, which knows no ticket.
        if !coordinator.has_generation() {
            self.gateway.transactions.note(
                &coordinator.pod,
                self.ticket.transaction.as_deref(),
                &mut page.headers.clone(),
            );
            return page.into_response();
        }
        self.gateway.transactions.note(&coordinator.pod, self.ticket.transaction.as_deref(), &mut page.headers);
        // From its first rows on, a query cannot be run again, so the client gets Trino's own URI.
        let Some((base_url, next)) = page.next().filter(|_| !page.has_rows() || page.is_update()) else {
            return page.into_response();
        };
        if self.ticket.first_id.is_empty() {
            self.ticket.first_id.clone_from(&id);
        }
        if !self.ticket.is_read {
            self.ticket.forget_statement();
        }
        self.ticket.run = Some(Run { pod: coordinator.pod.clone(), id, next });
        self.with_ticket(page, &base_url)
    }
}

impl Gateway {
    pub(super) fn fail(&self, caller: &Caller, id: &str, cause: Cause) -> Response {
        tracing::warn!(query = id, ?cause, "failed a query");
        self.metrics.count_failure(cause);
        Page::failed(id, &caller.base_url(), cause).into_response()
    }
}

fn is_shutting_down(page: &Page) -> bool {
    page.get::<QueryError>("error").is_some_and(|error| error.error_name == "SERVER_SHUTTING_DOWN")
}

/// Trino reads only one header of tags.
fn add_tag(headers: &mut HeaderMap, tag: &str) {
    const TAGS: &str = "x-trino-client-tags";
    let own = headers.get(TAGS).map(|tags| [tags.as_bytes(), b","].concat()).unwrap_or_default();
    if let Ok(tags) = [&own, tag.as_bytes()].concat().try_into() {
        headers.insert(TAGS, tags);
    }
}

/// In the form of Trino's own.
fn made_up_id() -> String {
    let random = crate::engine::random::<4>();
    let (number, suffix) = (u16::from_be_bytes([random[0], random[1]]), hex::encode(&random[2..]));
    format!("{}_{number:05}_0{suffix}", jiff::Timestamp::now().strftime("%Y%m%d_%H%M%S"))
}

/// Trino's suffixes have no zero.
pub fn is_made_up(id: &str) -> bool {
    id.rsplit('_').next().is_some_and(|suffix| suffix.starts_with('0'))
}
