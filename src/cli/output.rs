//! Reports, for people and for programs.

use std::io::Write;

use indicatif::ProgressStyle;
use serde::Serialize;

use crate::{
    api::status::Outcome,
    sweep::{Progress, Report},
};

pub const FIRST_COLUMN: &str = "QUERY";

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
}

/// A reader such as `head` may have had enough. That neither stops the work nor changes the exit code.
pub fn print(text: &str) -> std::io::Result<()> {
    match std::io::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

pub fn documents(objects: &[serde_json::Value]) -> anyhow::Result<()> {
    let texts: Result<Vec<_>, _> = objects.iter().map(serde_saphyr::to_string).collect();
    Ok(print(&texts?.join("---\n"))?)
}

pub fn json(value: &impl Serialize) -> anyhow::Result<()> {
    Ok(print(&format!("{}\n", serde_json::to_string_pretty(value)?))?)
}

pub fn either(format: Format, value: &impl Serialize, text: impl FnOnce() -> String) -> anyhow::Result<()> {
    match format {
        Format::Json => json(value),
        Format::Table => Ok(print(&text())?),
    }
}

pub fn report(report: &Report, format: Format) -> anyhow::Result<()> {
    either(format, report, || table(report))?;
    report.errors.iter().for_each(|error| eprintln!("error: {error}"));
    Ok(())
}

fn table(report: &Report) -> String {
    let width = report.queries.iter().map(|query| query.query.len()).max().unwrap_or(0).max(27) + 2;
    let row = |[query, fate, files, size, grounds]: [&str; 5]| {
        format!("{query:<width$}{fate:<9}{files:>9}{size:>12}  {grounds}").trim_end().to_owned() + "\n"
    };
    let mut text = row([FIRST_COLUMN, "FATE", "FILES", "SIZE", "GROUNDS"]);
    let mut rows = |query: &str, files: &Outcome, grounds: &str| {
        let Outcome { deleted, dead, live, young, foreign, unknown } = files;
        let fates = [
            ("deleted", deleted),
            ("dead", dead),
            ("live", live),
            ("young", young),
            ("foreign", foreign),
            ("unknown", unknown),
        ];
        for (fate, tally) in
            fates.into_iter().filter(|(fate, tally)| tally.files > 0 || (*fate == "deleted" && query == "total"))
        {
            text +=
                &row([query, fate, &tally.files.to_string(), &bytesize::ByteSize(tally.bytes).to_string(), grounds]);
        }
    };
    for query in &report.queries {
        rows(&query.query, &query.files, query.verdict.grounds());
    }
    rows("total", &report.files, "");
    for uid in &report.abandoned_roots {
        text += &format!("A root beside this one belongs to no known cluster: {uid}\n");
    }
    if report.dry_run && report.files.dead.files > 0 {
        text += &format!("This was a report only. --delete would remove {}.\n", report.files.dead);
    }
    text
}

/// Draws on standard error, and only if that is a terminal.
pub struct ProgressBar(indicatif::ProgressBar);

impl Default for ProgressBar {
    fn default() -> Self {
        let bar = indicatif::ProgressBar::no_length().with_style(style("{spinner} listed {human_pos}"));
        Self(bar.with_finish(indicatif::ProgressFinish::AndClear))
    }
}

impl ProgressBar {
    pub fn show(&self, progress: Progress) {
        match progress {
            Progress::Listed(count) | Progress::Deleted(count) => self.0.inc(count),
            Progress::Deleting(total) => {
                self.0.reset();
                self.0.set_length(total);
                self.0.set_style(style("deleting {wide_bar} {human_pos}/{human_len}, {eta} left"));
            }
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}
