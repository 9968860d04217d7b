//! Every request that has no ticket. Replies are streamed, and never parsed.

use std::time::Duration;

use axum::{
    extract::State,
    http::{Method, StatusCode},
    response::{IntoResponse, Response},
};

use super::{
    Gateway, Shared,
    caller::Caller,
    discovery, later_runs,
    page::Cause,
    statement::is_made_up,
    upstream::{Call, Failure},
};
use crate::api::pattern;

const PATIENCE: Duration = Duration::from_secs(25);

fn unavailable() -> Response {
    (StatusCode::SERVICE_UNAVAILABLE, "No coordinator answers; try again\n").into_response()
}

pub async fn forward(State(gateway): Shared, mut caller: Caller) -> Response {
    if caller.method == Method::PUT {
        later_runs::redirect_kill(&gateway, &mut caller).await;
    }
    if discovery::is_announcement(caller.path()) {
        // Workers that were made with no gateway announce themselves at the clients' address.
        return match gateway.directory.coordinators().iter().all(|it| it.has_generation()) {
            true => StatusCode::NOT_FOUND.into_response(),
            false => discovery::to_generation(gateway, String::new(), Call::of(&caller, PATIENCE)).await,
        };
    }
    let about = pattern!(r"^/(?:v1/statement/(?:queued|executing)(?:/partialCancel)?|v1/query|ui/api/query)/(\d\w+)");
    let Some(query) = about.captures(caller.path()).and_then(|found| found.get(1)).map(|id| id.as_str()) else {
        let Some(coordinator) = gateway.directory.any() else { return unavailable() };
        return gateway
            .call(&coordinator, &caller, Call::of(&caller, PATIENCE))
            .await
            .unwrap_or_else(|_| unavailable());
    };
    match caller.method == Method::DELETE && caller.path() == format!("/v1/query/{query}") {
        true => cancel(&gateway, &caller, query).await,
        false => to_its_coordinator(&gateway, &caller, query).await,
    }
}

/// Asks each coordinator until one knows the query, which has no effect on the others.
async fn to_its_coordinator(gateway: &Gateway, caller: &Caller, query: &str) -> Response {
    let is_poll = caller.path().starts_with("/v1/statement/");
    let mut coordinators = gateway.directory.coordinators();
    if let Some(own) = coordinators.iter().find(|it| it.gave_out(query)) {
        coordinators = vec![own.clone()];
    }
    coordinators.sort_by_key(|it| it.state().silent_since);
    let (mut denial, mut is_in_doubt) = (None, false);
    for coordinator in coordinators {
        match gateway.call(&coordinator, caller, Call::of(caller, PATIENCE)).await {
            Ok(response) if response.status() == StatusCode::NOT_FOUND => denial = Some(response),
            Ok(response) if response.status() == StatusCode::GONE && !is_poll => denial = Some(response),
            Ok(response) => {
                if is_poll && response.status() == StatusCode::OK {
                    coordinator.note_use(query);
                }
                return response;
            }
            Err(failure) => is_in_doubt |= failure == Failure::NoAnswer,
        }
    }
    match denial {
        // A sweep takes a 410 for proof that the query is dead, so every coordinator must have said it.
        _ if is_in_doubt => unavailable(),
        _ if is_poll && caller.method == Method::GET => gateway.fail(caller, query, Cause::LostWithRows),
        denial => denial.unwrap_or_else(unavailable),
    }
}

/// Trino reports success for a query that it does not know. So each coordinator is told, and also about later runs.
async fn cancel(gateway: &Gateway, caller: &Caller, query: &str) -> Response {
    let mut runs = Vec::new();
    for coordinator in gateway.directory.coordinators() {
        let later = later_runs::on(gateway, caller, &coordinator, query).await;
        runs.extend(
            later.into_iter().chain((!is_made_up(query)).then(|| query.into())).map(|id| (coordinator.clone(), id)),
        );
    }
    if runs.is_empty() && is_made_up(query) {
        let why =
            "This statement waits for a coordinator, and is not cancelled. It never runs if its client stops polling\n";
        return (StatusCode::SERVICE_UNAVAILABLE, why).into_response();
    }
    let mut answer = StatusCode::NO_CONTENT.into_response();
    for (coordinator, id) in runs {
        let call = Call { target: format!("/v1/query/{id}"), ..Call::of(caller, PATIENCE) };
        match gateway.call(&coordinator, caller, call).await {
            Ok(response) if !response.status().is_success() => answer = response,
            Err(Failure::NoAnswer) => answer = unavailable(),
            _ => {}
        }
    }
    answer
}
