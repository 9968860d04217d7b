//! A statement that is submitted again gets a new id, but its client may go on using the first.

use std::time::Duration;

use axum::http::{Method, header::ACCEPT_ENCODING};
use serde::Deserialize;

use super::{Gateway, caller::Caller, coordinator::Coordinator, upstream::Call};
use crate::api::pattern;

/// The start of the client tag that a later run has, with the id that the client knows.
pub const FIRST_ID_TAG: &str = "querycluster-first-id=";
const PATIENCE: Duration = Duration::from_secs(25);

/// Among the queries that this caller may see.
pub async fn on(gateway: &Gateway, caller: &Caller, coordinator: &Coordinator, first_id: &str) -> Vec<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Query {
        query_id: String,
        session: Session,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Session {
        client_tags: Vec<String>,
    }
    let list = async {
        let mut call = Call { method: Method::GET, target: "/v1/query".into(), ..Call::of(caller, PATIENCE) };
        call.headers.remove(ACCEPT_ENCODING);
        let body = gateway.call(coordinator, caller, call).await.ok()?.into_body();
        crate::engine::http::parse_stream::<Vec<Query>>(body.into_data_stream()).await.ok()
    };
    let tag = format!("{FIRST_ID_TAG}{first_id}");
    list.await.into_iter().flatten().filter(|it| it.session.client_tags.contains(&tag)).map(|it| it.query_id).collect()
}

/// Points `kill_query`, or its endpoint, at the last run of the query that it names.
pub async fn redirect_kill(gateway: &Gateway, caller: &mut Caller) -> Option<()> {
    let is_sql = caller.method == Method::POST;
    let text = if is_sql { std::str::from_utf8(&caller.body).ok()? } else { &caller.target };
    let kill = match is_sql {
        true => pattern!(r#"(?i)^\s*CALL\s[\w."]*kill_query"?\s*\([^?]{0,1000}?'(\d{8}_\d{6}_\d{5}_\w{5})'"#),
        false => pattern!(r"^/v1/query/(\w+)/(?:killed|preempted)"),
    };
    let first = kill.captures(text)?.get(1)?;
    let last = on(gateway, caller, &*gateway.directory.any()?, first.as_str()).await.into_iter().max()?;
    let text = [&text[..first.start()], &last, &text[first.end()..]].concat();
    match is_sql {
        true => caller.body = text.into(),
        false => caller.target = text,
    }
    Some(())
}
