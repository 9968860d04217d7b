//! One reply of Trino's client protocol: read from a coordinator, or made up here.

use std::collections::BTreeMap;

use axum::{
    body::Body,
    http::{
        HeaderMap, StatusCode,
        header::{CONTENT_LENGTH, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
};
use futures::{StreamExt, stream};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};

use super::upstream::Failure;
use crate::api::fingerprint;

/// Only rows make a reply longer, and those are streamed.
pub const LONGEST: usize = 512 << 10;

pub struct Page {
    pub headers: HeaderMap,
    fields: BTreeMap<String, Box<RawValue>>,
}

pub enum Reply {
    Page(Page),
    /// A page too long to hold, with the fingerprint of its columns if they come first.
    Long(Response, Option<String>),
    Other(Response),
}

/// Why the gateway fails a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    OutcomeUnknown,
    LostWithRows,
    LostTooOften,
    NotRepeatable,
    ColumnsChanged,
    WaitedTooLong,
}

impl Cause {
    fn message(self, id: &str) -> String {
        let lost = format!("The coordinator of query {id} was lost");
        match self {
            Self::OutcomeUnknown => format!(
                "{lost}, and its outcome is unknown. It was not run again, since it may write or is in a transaction. Check its effect before you repeat it"
            ),
            // With no ticket, nothing says what kind of statement it was.
            Self::LostWithRows => format!(
                "{lost}, so any rows that it delivered are incomplete. If it only reads, run it again. If it may write, its outcome is unknown, so check its effect first"
            ),
            Self::LostTooOften => format!("{lost} three times. The query may be the cause, so it was not run again"),
            Self::NotRepeatable => format!(
                "{lost}, and the gateway could not keep the statement: it is too long, has extra credentials, or its login has changed. Run it again"
            ),
            Self::ColumnsChanged => {
                format!("Query {id} had to be run again, and then had other columns. Run it once more")
            }
            Self::WaitedTooLong => {
                format!("Query {id} waited too long for a coordinator, and has not run. See the cluster's status")
            }
        }
    }
}

/// Of their names and types, at the start of `json`.
fn fingerprint_of_columns(json: &[u8]) -> Option<String> {
    #[derive(Deserialize, serde::Serialize)]
    struct Column {
        name: String,
        r#type: String,
    }
    Some(fingerprint(&Vec::<Column>::deserialize(&mut serde_json::Deserializer::from_slice(json)).ok()?))
}

impl Reply {
    pub async fn read(response: Response) -> Result<Self, Failure> {
        if response.status() != StatusCode::OK {
            return Ok(Self::Other(response));
        }
        let (mut head, body) = response.into_parts();
        let (mut chunks, mut all) = (body.into_data_stream(), Vec::new());
        while let Some(chunk) = chunks.next().await {
            all.extend_from_slice(&chunk.map_err(|_| Failure::NoAnswer)?);
            if all.len() > LONGEST {
                const FIELD: &[u8] = br#""columns":"#;
                let start = all.windows(FIELD.len()).position(|window| window == FIELD);
                let columns = start.and_then(|start| fingerprint_of_columns(&all[start + FIELD.len()..]));
                let body = Body::from_stream(stream::iter([Ok(all.into())]).chain(chunks));
                return Ok(Self::Long(Response::from_parts(head, body), columns));
            }
        }
        let Ok(fields) = serde_json::from_slice(&all) else {
            return Ok(Self::Other(Response::from_parts(head, all.into())));
        };
        head.headers.remove(CONTENT_LENGTH);
        Ok(Self::Page(Page { headers: head.headers, fields }))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct QueryError {
    pub error_name: String,
    pub error_type: String,
    pub message: Option<String>,
}

impl Page {
    /// For a query that has nothing to report. It has no columns, since JDBC would take them for the result's.
    pub fn made_up(id: &str, base_url: &str, state: &str) -> Self {
        let counters = "nodes totalSplits queuedSplits runningSplits completedSplits planningTimeMillis analysisTimeMillis \
            cpuTimeMillis wallTimeMillis queuedTimeMillis elapsedTimeMillis finishingTimeMillis physicalInputTimeMillis \
            processedRows processedBytes physicalInputBytes physicalWrittenBytes internalNetworkInputBytes peakMemoryBytes \
            spilledBytes";
        let mut stats: Value = counters.split(' ').map(|name| (name, 0)).collect();
        (stats["state"], stats["queued"], stats["scheduled"]) = (json!(state), json!(state == "QUEUED"), json!(false));
        let headers = [(CONTENT_TYPE, "application/json".parse().expect("it is a value"))].into_iter().collect();
        let mut page = Self { headers, fields: BTreeMap::new() };
        page.set("id", id);
        page.set("infoUri", format!("{base_url}/ui/query.html?{id}"));
        page.set("stats", stats);
        page.set("warnings", json!([]));
        page
    }

    pub fn failed(id: &str, base_url: &str, cause: Cause) -> Self {
        let (mut page, message) = (Self::made_up(id, base_url, "FAILED"), cause.message(id));
        let name = format!("GATEWAY_{}", <&str>::from(cause).to_uppercase());
        let info = json!({"type": "querycluster.Gateway", "message": message, "suppressed": [], "stack": []});
        // The code of GENERIC_INTERNAL_ERROR.
        let error = json!({"message": message, "errorCode": 65536, "errorName": name, "errorType": "INTERNAL_ERROR", "failureInfo": info});
        page.set("error", error);
        page
    }

    fn raw(&self, field: &str) -> Option<&str> {
        self.fields.get(field).map(|value| value.get()).filter(|value| *value != "null")
    }

    pub fn get<T: DeserializeOwned>(&self, field: &str) -> Option<T> {
        serde_json::from_str(self.raw(field)?).ok()
    }

    pub fn set(&mut self, field: &str, value: impl serde::Serialize) {
        self.fields.insert(field.into(), to_raw_value(&value).expect("it serializes"));
    }

    /// Trino's `nextUri`, as what comes before its path, and its path.
    pub fn next(&self) -> Option<(String, String)> {
        let mut uri: String = self.get("nextUri")?;
        let path = uri.split_off(uri.find("/v1/statement/")?);
        Some((uri, path))
    }

    /// Whether Trino's analysis has found that it changes something.
    pub fn is_update(&self) -> bool {
        self.raw("updateType").is_some()
    }

    pub fn has_rows(&self) -> bool {
        self.raw("data").is_some_and(|data| data != "[]")
    }

    pub fn columns(&self) -> Option<String> {
        // A query that fails in planning has an empty list.
        fingerprint_of_columns(self.raw("columns").filter(|columns| *columns != "[]")?.as_bytes())
    }

    pub fn rows_size(&self) -> usize {
        self.raw("data").map_or(0, str::len)
    }

    /// Puts this page's rows before those of the next. `None` if both have rows that are not plain arrays.
    pub fn joined_with(&self, mut next: Self) -> Option<Self> {
        let data = match (self.raw("data")?, next.raw("data").filter(|_| next.has_rows())) {
            (first, Some(second)) => format!("{},{}", first.strip_suffix(']')?, second.strip_prefix('[')?),
            (first, None) => first.into(),
        };
        next.fields.insert("data".into(), RawValue::from_string(data).ok()?);
        next.fields.insert("columns".into(), self.fields.get("columns")?.clone());
        Some(next)
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        let mut response = Response::new(serde_json::to_vec(&self.fields).expect("it was JSON").into());
        *response.headers_mut() = self.headers;
        response
    }
}
