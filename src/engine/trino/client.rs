//! Questions for one coordinator.

use jiff::SignedDuration;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use url::Url;

use super::secret::Signing;
use crate::engine::{
    Doubt, Load, Verdict,
    http::{Client, fetch, json, send, text},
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
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Info {
    pub environment: String,
    coordinator: bool,
    starting: bool,
    node_version: NodeVersion,
    uptime: Option<String>,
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
        let text = self.uptime.as_deref()?;
        let number = text.trim_end_matches(char::is_alphabetic);
        let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86_400.0)];
        let (_, unit) = units.into_iter().find(|(name, _)| *name == &text[number.len()..])?;
        let bound =
            |rounding: f64| SignedDuration::try_from_secs_f64((number.parse::<f64>().ok()? + rounding) * unit).ok();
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
    ) -> Result<Self, Doubt> {
        let info: Info = fetch(url, http.request(Method::GET, url, "v1/info")).await?;
        let problem = match environment {
            Some(expected) if info.environment != expected => {
                format!(
                    "belongs to another cluster: its environment is {:.64}, and the spool's is {expected}",
                    info.environment
                )
            }
            _ if !info.coordinator => "is a worker; give the coordinator's address".into(),
            _ if info.starting => "is still starting; try again later".into(),
            _ => return Ok(Self { http, url, login, info }),
        };
        Err(Doubt(format!("{url} {problem}")))
    }

    pub async fn load(&self) -> Result<Load, Doubt> {
        const COUNTERS: [&str; 2] = [
            "trino_execution_name_QueryManager_SubmittedQueries",
            "trino_execution_name_QueryManager_CompletedQueries",
        ];
        let (url, request) = (self.url, self.get("metrics").query(&COUNTERS.map(|name| ("name[]", name))));
        let metrics = text(url, send(url, request).await?).await?;
        let counter = |name: &str| {
            let mut lines = metrics.lines().filter_map(|line| line.strip_prefix(name));
            lines
                .find(|rest| rest.starts_with([' ', '{']))?
                .rsplit(' ')
                .next()?
                .parse::<f64>()
                .ok()
                .map(|count| count as u64)
        };
        match COUNTERS.map(counter) {
            [Some(submitted), Some(completed)] => {
                Ok(Load { unfinished: submitted.saturating_sub(completed), submitted })
            }
            _ => Err(Doubt(format!("{url} has no counts of queries among its metrics"))),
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

    /// Asks by id, since a list leaves out what access control hides. Also tells if the id is known.
    pub async fn ask(&self, query: &str) -> Result<(Verdict, bool), Doubt> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Query {
            query_id: String,
            state: String,
        }
        let url = self.url;
        let response = send(url, self.get(&format!("v1/query/{query}")).query(&[("pruned", true)])).await?;
        Ok(match response.status() {
            // Trino says so before it consults access control.
            StatusCode::GONE => (Verdict::Dead(format!("{url} does not know it (410)")), false),
            StatusCode::OK => match json::<Query>(url, response).await? {
                Query { query_id, .. } if query_id != query => {
                    return Err(Doubt(format!("{url} answered about another query")));
                }
                Query { state, .. } if state == "FINISHED" || state == "FAILED" => {
                    (Verdict::Dead(format!("{url} says {state}")), true)
                }
                Query { state, .. } => (Verdict::Live(format!("{url} says {state:.32}")), true),
            },
            StatusCode::FORBIDDEN => {
                (Verdict::Unknown(format!("{url} hides it (403), until it leaves the history")), false)
            }
            status => (Verdict::Unknown(format!("{url} answered {status}")), false),
        })
    }

    /// The id of any query that this coordinator shows.
    pub async fn any_query(&self) -> Result<Option<String>, Doubt> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Query {
            query_id: String,
        }
        let queries: Vec<Query> = fetch(self.url, self.get("v1/query")).await?;
        Ok(queries.into_iter().next().map(|query| query.query_id))
    }
}
