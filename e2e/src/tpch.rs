//! TPC-H's queries, and their reference answers at the scale `tiny`, from the artifact io.trino.tpch:tpch.

use serde_json::{Value, json};

use crate::{Result, clients::program, ensure, trino::Trino};

pub const TABLES: [&str; 8] = ["customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"];

pub struct Question {
    pub number: usize,
    pub sql: String,
    answer: Vec<Vec<String>>,
}

/// Has the column names that the queries use.
pub fn catalog() -> Value {
    json!({"name": "standard", "properties": {"connector.name": "tpch", "tpch.column-naming": "STANDARD"}})
}

/// The cluster must have [`catalog`]. This copies the tables, since a query on the tpch connector does not survive a lost worker.
pub async fn load(trino: &Trino, schema: &str) -> Result<()> {
    trino.query(&format!("CREATE SCHEMA IF NOT EXISTS {schema}")).await?;
    for table in TABLES {
        trino.query(&format!("CREATE TABLE IF NOT EXISTS {schema}.{table} AS TABLE standard.tiny.{table}")).await?;
    }
    Ok(())
}

pub async fn questions() -> Result<Vec<Question>> {
    let folder = program("tpch").await?;
    let lines = |number, kind: &str| {
        let text = std::fs::read_to_string(format!("{folder}/q{number}.{kind}"))?;
        Result::<Vec<_>>::Ok(
            text.lines().filter(|line| !line.is_empty() && !line.starts_with("--")).map(String::from).collect(),
        )
    };
    let question = |number| {
        let text = lines(number, "sql")?.join("\n");
        // Query 15 is written with a view.
        let sql = text
            .trim_end_matches([';', ' '])
            .replace("CREATE OR REPLACE VIEW revenue AS", "WITH revenue AS (")
            .replace(';', ")");
        let answer =
            lines(number, "result")?.iter().map(|row| row.split_terminator('|').map(String::from).collect()).collect();
        Ok(Question { number, sql, answer })
    };
    (1..=22).map(question).collect()
}

impl Question {
    pub fn check(&self, rows: &[Value]) -> Result<()> {
        let is_same = |(found, expected): (&Value, &String)| {
            let text = found.as_str().map_or(found.to_string(), String::from);
            match (text.parse::<f64>(), expected.parse::<f64>()) {
                (Ok(found), Ok(expected)) => (found - expected).abs() <= 0.01,
                _ => text.trim().eq_ignore_ascii_case(expected.trim()),
            }
        };
        let is_right = |(row, expected): (&Value, &Vec<String>)| {
            row.as_array().is_some_and(|row| row.len() == expected.len() && row.iter().zip(expected).all(is_same))
        };
        let (number, wrong) = (self.number, rows.iter().zip(&self.answer).find(|pair| !is_right(*pair)));
        ensure!(
            rows.len() == self.answer.len() && wrong.is_none(),
            "query {number} has {} rows, and {wrong:?}",
            rows.len()
        );
        Ok(())
    }
}
