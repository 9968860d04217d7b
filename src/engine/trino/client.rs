//! Questions for one coordinator.

use std::time::Instant;

use jiff::SignedDuration;
use reqwest::{Method, RequestBuilder, StatusCode, header::CONNECTION};
use serde::Deserialize;
use url::Url;

use super::{secret::Signing, units};
use crate::engine::{
    EngineError, Load, Tasks,
    http::{Client, attempt, expect_login, fetch, json, send, text},
    parse_release,
};

#[derive(Clone)]
pub enum Login {
    User {
        name: String,
        password: Option<String>,
    },
    Bearer(String),
    /// The secret that the nodes share. It works under any authentication.
    SharedSecret(String),
}

/// A coordinator that has shown that it is ours, and has finished starting.
pub(super) struct Session<'a> {
    http: &'a Client,
    pub url: &'a Url,
    login: &'a Login,
    pub info: Info,
    /// Just before `info` was fetched.
    greeted: Instant,
}

/// What a coordinator says about one query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    /// 410, which Trino gives before it consults access control.
    Gone,
    State(String),
    /// 403: it knows the query, and access control hides it.
    Hidden,
    /// Why there is no answer.
    Failed(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Query {
    pub query_id: String,
    #[serde(default)]
    state: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Info {
    pub environment: String,
    coordinator: bool,
    starting: bool,
    node_version: NodeVersion,
    uptime: Option<String>,
    node_id: Option<String>,
    /// From release 477.
    pub coordinator_id: Option<String>,
}

#[derive(Deserialize)]
struct NodeVersion {
    version: String,
}

impl Info {
    /// Trino rounds it to hundredths of its unit, so this gives the least and the most it can be.
    pub fn uptime(&self) -> Option<(SignedDuration, SignedDuration)> {
        let (number, unit) = units::time(self.uptime.as_deref()?)?;
        let bound = |rounding: f64| SignedDuration::try_from_secs_f64((number + rounding) * unit).ok();
        bound(-0.005).zip(bound(0.005))
    }
}

impl<'a> Session<'a> {
    /// Sends no credentials until the server has passed these checks: pod addresses are reused.
    pub async fn greet(
        http: &'a Client,
        url: &'a Url,
        login: &'a Login,
        environment: Option<&str>,
    ) -> Result<Self, EngineError> {
        let greeted = Instant::now();
        let info: Info = fetch(url, http.request(Method::GET, url, "v1/info").header(CONNECTION, "close")).await?;
        let problem = match environment {
            Some(expected) if info.environment != expected => {
                format!(
                    "belongs to another cluster: its environment is {:.64}, and the spool's is {expected}",
                    info.environment
                )
            }
            _ if !info.coordinator => "is a worker; give the coordinator's address".into(),
            _ if info.starting => "is still starting; try again later".into(),
            _ => return Ok(Self { http, url, login, info, greeted }),
        };
        Err(EngineError(format!("{url} {problem}")))
    }

    /// Greets the address again, on another connection, and tells whether the same process can have answered.
    pub async fn is_unchanged(&self) -> Result<bool, EngineError> {
        let again = Self::greet(self.http, self.url, self.login, Some(&self.info.environment)).await?;
        let (first, second) = (&self.info, &again.info);
        let longest = SignedDuration::try_from(self.greeted.elapsed()).unwrap_or(SignedDuration::MAX);
        let has_aged_alike = first.uptime().zip(second.uptime()).is_none_or(|(before, now)| {
            now.1 >= before.0 && now.0 <= before.1.saturating_add(longest + SignedDuration::from_secs(1))
        });
        Ok(has_aged_alike && (&first.coordinator_id, &first.node_id) == (&second.coordinator_id, &second.node_id))
    }

    pub async fn load(&self) -> Result<Load, EngineError> {
        const METRICS: [&str; 5] = [
            "trino_execution_name_QueryManager_SubmittedQueries",
            "trino_execution_name_QueryManager_CompletedQueries",
            "trino_execution_name_QueryManager_QueuedQueries",
            // These two are there from release 451.
            "trino_execution_scheduler_faulttolerant_name_BinPackingNodeAllocatorService_Stats_FulfilledStandard",
            "trino_execution_scheduler_faulttolerant_name_BinPackingNodeAllocatorService_Stats_PendingStandardNotEnoughResources",
        ];
        // Even an empty list is put to access control, which reads its rules again when they are stale.
        let listed = send(self.url, self.get("v1/query").query(&[("state", "FINISHING")])).await?.status();
        let has_broken_rules = listed == StatusCode::INTERNAL_SERVER_ERROR;
        let (url, request) = (self.url, self.get("metrics").query(&METRICS.map(|name| ("name[]", name))));
        let metrics = text(url, send(url, request).await?).await?;
        let value = |name: &str| {
            let mut lines = metrics.lines().filter_map(|line| line.strip_prefix(name));
            lines
                .find(|rest| rest.starts_with([' ', '{']))?
                .rsplit(' ')
                .next()?
                .parse::<f64>()
                .ok()
                .map(|count| count as u64)
        };
        match METRICS.map(value) {
            [Some(submitted), Some(completed), held_back, placed, waiting] => Ok(Load {
                has_broken_rules,
                unfinished: submitted.saturating_sub(completed),
                submitted,
                held_back: held_back.unwrap_or(0),
                tasks: placed.zip(waiting).map(|(placed, waiting)| Tasks { placed, waiting }),
            }),
            _ => Err(EngineError(format!("{url} has no counts of queries among its metrics"))),
        }
    }

    fn get(&self, path: &str) -> RequestBuilder {
        let request = self.http.request(Method::GET, self.url, path);
        match self.login {
            Login::User { name, password: None } => request.header("X-Trino-User", name),
            Login::User { name, password } => request.basic_auth(name, password.as_ref()),
            Login::Bearer(token) => request.bearer_auth(token),
            Login::SharedSecret(secret) => {
                let signing = Signing::of(parse_release(&self.info.node_version.version).unwrap_or(u32::MAX));
                request.header("X-Trino-Internal-Bearer", signing.token(secret, SignedDuration::from_mins(5)))
            }
        }
    }

    /// Asks by id, since a list leaves out what access control hides. Only a refused login is an error, since that
    /// is no trouble of one query's.
    pub async fn ask(&self, query: &str) -> Result<Answer, EngineError> {
        let response = match attempt(self.url, self.question(query)).await {
            Ok(response) => expect_login(self.url, response)?,
            Err(error) => return Ok(Answer::Failed(error.0)),
        };
        Ok(match response.status() {
            StatusCode::GONE => Answer::Gone,
            StatusCode::FORBIDDEN => Answer::Hidden,
            _ => match json::<Query>(self.url, response).await {
                Ok(Query { query_id, state }) if query_id == query && !state.is_empty() => Answer::State(state),
                Ok(_) => Answer::Failed(format!("{} answered about another query", self.url)),
                Err(error) => Answer::Failed(error.0),
            },
        })
    }

    /// Closes the connection afterwards, so that a load balancer has to choose again.
    pub async fn ask_again(&self, query: &str) -> Result<StatusCode, EngineError> {
        Ok(send(self.url, self.question(query).header(CONNECTION, "close")).await?.status())
    }

    fn question(&self, query: &str) -> RequestBuilder {
        self.get(&format!("v1/query/{query}")).query(&[("pruned", true)])
    }

    /// The queries that it shows to this login.
    pub async fn list(&self) -> Result<Vec<Query>, EngineError> {
        fetch(self.url, self.get("v1/query")).await
    }
}
