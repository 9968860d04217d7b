//! Files for Druid to ingest, from a server that can keep a task waiting for as long as a scenario needs.

use std::{collections::BTreeMap, net::SocketAddr};

use axum::{
    Router,
    extract::{ConnectInfo, Path, State},
    routing::get,
};
use serde_json::json;
use tokio::{sync::watch, task::JoinHandle};

use crate::{Context, NODE, Result, eventually};

const FILES: usize = 4;
const PER_FILE: usize = 50_000;
pub const ROWS: usize = FILES * PER_FILE;

/// The tables that are held, each with the address of a task that waits for it.
type Held = watch::Sender<BTreeMap<String, Option<String>>>;

pub struct Source {
    url: String,
    held: Held,
    server: JoinHandle<std::io::Result<()>>,
}

impl Drop for Source {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn serve(
    State(held): State<Held>,
    ConnectInfo(task): ConnectInfo<SocketAddr>,
    Path((table, file)): Path<(String, usize)>,
) -> String {
    held.send_modify(|held| {
        held.get_mut(&table).into_iter().for_each(|waiting| *waiting = Some(task.ip().to_string()))
    });
    let _ = held.subscribe().wait_for(|held| !held.contains_key(&table)).await;
    (file * PER_FILE..(file + 1) * PER_FILE).map(|id| format!("{id},{}\n", id % 10)).collect()
}

impl Source {
    pub async fn start() -> Result<Self> {
        let (listener, held) = (tokio::net::TcpListener::bind((NODE, 0)).await?, Held::default());
        let url = format!("http://{}", listener.local_addr()?);
        let routes = Router::new().route("/{table}/{file}", get(serve)).with_state(held.clone());
        let server = tokio::spawn(
            axum::serve(listener, routes.into_make_service_with_connect_info::<SocketAddr>()).into_future(),
        );
        Ok(Self { url, held, server })
    }

    /// Its first stage has written to the spool by the time that its second reads the table's files.
    pub fn insert(&self, table: &str) -> String {
        let files: Vec<_> = (0..FILES).map(|file| format!("{}/{table}/{file}", self.url)).collect();
        let digits: String = (0..10).map(|digit| format!("{digit},{digit}\n")).collect();
        let read = |source: serde_json::Value| {
            let format = json!({"type": "csv", "columns": ["id", "digit"]});
            format!("TABLE(EXTERN('{source}', '{format}')) EXTEND (id BIGINT, digit BIGINT)")
        };
        let (rows, digits) =
            (read(json!({"type": "http", "uris": files})), read(json!({"type": "inline", "data": digits})));
        format!(
            "INSERT INTO {table} WITH r AS (SELECT * FROM {rows}), d AS (SELECT digit FROM {digits} GROUP BY 1) \
             SELECT r.id, r.digit FROM r JOIN d ON r.digit = d.digit PARTITIONED BY ALL CLUSTERED BY id"
        )
    }

    pub fn hold(&self, table: &str) {
        self.held.send_modify(|held| drop(held.insert(table.into(), None)));
    }

    pub fn release(&self, table: &str) {
        self.held.send_modify(|held| drop(held.remove(table)));
    }

    /// Waits for a task to ask for a table that is held, and returns its address.
    pub async fn reader_of(&self, table: &str) -> Result<String> {
        let asked = async || self.held.borrow().get(table).cloned().flatten().context("none has");
        eventually(300, &format!("a task to read {table}"), asked).await
    }
}
