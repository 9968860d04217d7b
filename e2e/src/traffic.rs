//! A client that queries without pause, and checks every answer.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::{sync::watch, task::JoinHandle};

use crate::{Result, holds, pause, trino::Trino};

/// It needs a worker, and no table.
const SQL: &str = "SELECT count(*), sum(n) FROM TABLE(sequence(start => 1, stop => 1000)) t(n)";

pub struct Traffic {
    stop: watch::Sender<bool>,
    client: JoinHandle<Tally>,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub right: usize,
    pub failures: Vec<String>,
    /// The longest time between two right answers.
    pub longest_gap: Duration,
}

impl Traffic {
    pub fn start(trino: Trino) -> Self {
        Self::of(trino, SQL.into(), json!([1000, 500_500]))
    }

    /// Each right answer is one new row in the table, which has a column of numbers.
    pub fn writing(trino: Trino, table: &str) -> Self {
        Self::of(trino, format!("INSERT INTO {table} VALUES 1"), json!([1]))
    }

    fn of(trino: Trino, sql: String, row: Value) -> Self {
        let (stop, stopped) = watch::channel(false);
        let client = async move {
            let (mut tally, mut last) = (Tally::default(), Instant::now());
            while stopped.has_changed().is_ok_and(|changed| !changed) {
                match trino.query(&sql).await.and_then(|query| holds(query.rows == [row.clone()], query.rows)) {
                    Ok(()) => {
                        (tally.right, tally.longest_gap) = (tally.right + 1, tally.longest_gap.max(last.elapsed()));
                        last = Instant::now();
                    }
                    Err(error) => tally.failures.push(format!("{error:#}")),
                }
                // The engine's pods need the CPU to start.
                pause(0.2).await;
            }
            tally
        };
        Self { stop, client: tokio::spawn(client) }
    }

    pub async fn finish(self) -> Result<Tally> {
        self.stop.send(true)?;
        let tally = self.client.await?;
        println!(
            "{} right answers, {} failures, longest gap {:.1?}",
            tally.right,
            tally.failures.len(),
            tally.longest_gap
        );
        holds(tally.right > 0, &tally).map(|()| tally)
    }

    pub async fn expect_no_failure(self) -> Result<()> {
        let tally = self.finish().await?;
        holds(tally.failures.is_empty(), tally)
    }
}
