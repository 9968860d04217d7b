//! Questions for one Overlord, or for a Router that passes them on to the leader.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use url::Url;

use super::config::{ENVIRONMENT, TASK_STORAGE};
use crate::engine::{
    EngineError, Load,
    http::{Client, fetch, send},
};

/// For Druid's basic authentication.
pub struct Login {
    pub user: String,
    pub password: String,
}

#[derive(Clone, Copy)]
pub(super) struct Overlord<'a> {
    pub http: &'a Client,
    pub url: &'a Url,
    pub login: Option<&'a Login>,
}

pub(super) type Settings = BTreeMap<String, String>;

#[derive(Deserialize)]
pub(super) struct TaskStatus {
    /// RUNNING also stands for waiting and pending.
    pub status: String,
}

impl Overlord<'_> {
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, self.url, path);
        match self.login {
            Some(Login { user, password }) => request.basic_auth(user, Some(password)),
            None => request,
        }
    }

    fn get(&self, path: &str) -> RequestBuilder {
        self.request(Method::GET, &format!("druid/indexer/v1/{path}"))
    }

    pub async fn is_leader(&self) -> Result<bool, EngineError> {
        Ok(send(self.url, self.get("isLeader")).await?.status() == StatusCode::OK)
    }

    pub async fn expect_leader(&self) -> Result<(), EngineError> {
        if self.is_leader().await? {
            Ok(())
        } else {
            Err(EngineError(format!("{} has lost the lead; try again", self.url)))
        }
    }

    /// Its properties, if it is the cluster with this `environment`.
    pub async fn settings(&self, environment: Option<&str>) -> Result<Settings, EngineError> {
        let url = self.url;
        let mut settings: Settings = fetch(url, self.request(Method::GET, "status/properties")).await?;
        if settings.get("druid.router.managementProxy.enabled").is_some_and(|enabled| enabled == "true")
            && !settings.contains_key(TASK_STORAGE)
        {
            settings = fetch(url, self.request(Method::GET, "proxy/overlord/status/properties")).await?;
        }
        let own = settings.get(ENVIRONMENT).map_or("not set", String::as_str);
        match environment {
            Some(expected) if own != expected => Err(EngineError(format!(
                "{url} belongs to another cluster: its {ENVIRONMENT} is {own:.64}, and the spool's is {expected}"
            ))),
            _ => Ok(settings),
        }
    }

    /// Asks by id, since lists leave out old tasks and hidden datasources. Unknown ids are left out.
    pub async fn statuses(&self, tasks: &[&str]) -> Result<BTreeMap<String, TaskStatus>, EngineError> {
        fetch(self.url, self.request(Method::POST, "druid/indexer/v1/taskStatus").json(tasks)).await
    }

    /// No later than the task ended: its wait for a slot is not counted.
    pub async fn end_of(&self, task: &str) -> Result<Timestamp, EngineError> {
        #[derive(Deserialize)]
        struct Reply {
            status: Times,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Times {
            created_time: Timestamp,
            duration: Option<i64>,
        }
        let path = format!("task/{}/status", utf8_percent_encode(task, NON_ALPHANUMERIC));
        let Reply { status } = fetch(self.url, self.get(&path)).await?;
        let duration = SignedDuration::from_millis(status.duration.unwrap_or(0).max(0));
        Ok(status.created_time.saturating_add(duration).unwrap_or(Timestamp::MAX))
    }

    /// A query is a group of tasks. None starts and ends between two looks.
    pub async fn load(&self) -> Result<Load, EngineError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Task {
            id: String,
            group_id: Option<String>,
            status_code: Option<String>,
        }
        let tasks: Vec<Task> = fetch(self.url, self.get("tasks?max=0")).await?;
        // An Overlord that loses the lead answers with an empty list.
        self.expect_leader().await?;
        let active = tasks.into_iter().filter(|task| !task.status_code.as_deref().is_some_and(is_over));
        let groups: BTreeSet<_> = active.map(|task| task.group_id.unwrap_or(task.id)).collect();
        Ok(Load { unfinished: groups.len() as u64, ..Load::default() })
    }
}

pub(super) fn is_over(status: &str) -> bool {
    matches!(status, "SUCCESS" | "FAILED")
}
