//! `querycluster sweep` on a real folder. The coordinator is a fake, so that it can misbehave.

use std::{
    fs,
    os::unix::fs::symlink,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use axum::{
    Router,
    extract::Path,
    http::{HeaderMap, StatusCode},
    routing::get,
};
use serde_json::{Value, json};

use crate::{querycluster, serve, text};

/// The fake answers by a query's number.
pub const GONE: &str = "20270101_000000_00410_older";
pub const RUNNING: &str = "20270101_000000_00200_today";
pub const HIDDEN: &str = "20270101_000000_00403_today";

pub struct Fixture {
    folder: tempfile::TempDir,
    pub trino: String,
    _runtime: tokio::runtime::Runtime,
}

impl Fixture {
    pub fn new(changes: Value) -> Self {
        let mut info = json!({"environment": "lab", "coordinator": true, "starting": false, "nodeVersion": {"version": "434"}, "uptime": "30.00m"});
        info.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let query = async |Path(id): Path<String>, headers: HeaderMap| {
            let status = if headers.contains_key("x-trino-user") { id[16..21].parse().unwrap() } else { 401 };
            (StatusCode::from_u16(status).unwrap(), json!({"queryId": id, "state": "RUNNING"}).to_string())
        };
        let routes = Router::new()
            .route("/v1/info", get(async move || info.to_string()))
            .route("/v1/query", get(async || "[]"))
            .route("/v1/query/{id}", get(query));
        Self::behind(routes)
    }

    pub fn behind(routes: Router) -> Self {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let fixture = Self {
            folder: tempfile::tempdir().unwrap(),
            trino: runtime.block_on(serve(routes)).into(),
            _runtime: runtime,
        };
        fs::create_dir(fixture.root()).unwrap();
        fixture
    }

    pub fn root(&self) -> PathBuf {
        self.folder.path().join("my spool")
    }

    pub fn plant(&self, query: &str, task: u32, minutes_old: u64) -> PathBuf {
        let path = self.root().join(format!("abc123.{query}.external-exchange-1.{task}/0/0_0.data"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, "data").unwrap();
        fs::File::open(&path).unwrap().set_modified(SystemTime::now() - Duration::from_mins(minutes_old)).unwrap();
        path
    }

    fn provision(&self, environment: &str) {
        assert!(
            querycluster(&["provision", "--spool", self.root().to_str().unwrap(), "--environment", environment], "")
                .status
                .success()
        );
    }

    /// The exit code, the report, and standard error.
    pub fn sweep(&self, flags: &str) -> (i32, Value, String) {
        let url = url::Url::from_directory_path(self.root()).unwrap();
        let mut arguments = vec!["sweep", "--spool", url.as_str(), "--trino", &self.trino, "-o", "json"];
        arguments.extend(flags.split_whitespace());
        let output = querycluster(&arguments, "");
        (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap(), text(&output.stderr).into())
    }
}

#[test]
fn deletes_only_the_dead_and_says_why_the_rest_stayed() {
    let fixture = Fixture::new(json!({}));
    let (dead, young) = (fixture.plant(GONE, 1, 90), fixture.plant(GONE, 2, 40));
    let kept = [young, fixture.plant(RUNNING, 1, 90), fixture.plant(HIDDEN, 1, 90), fixture.root().join("notes.txt")];
    fs::write(&kept[3], "data").unwrap();

    let (_, report, _) = fixture.sweep("--min-age 1h");
    assert!(dead.exists() && report["files"]["dead"]["files"] == 1);
    let (code, report, _) = fixture.sweep("--min-age 1h --delete --sole-owner");
    for fate in ["deleted", "young", "live", "unknown", "foreign"] {
        assert_eq!(report["files"][fate], json!({"files": 1, "bytes": 4}), "{fate}");
    }
    assert!(
        report["queries"]
            .as_array()
            .unwrap()
            .iter()
            .any(|query| query["query"] == GONE && query["grounds"].to_string().contains("410"))
    );
    assert!(!dead.parent().unwrap().parent().unwrap().exists() && kept.iter().all(|path| path.exists()));
    assert_eq!(code, 3, "a query could not be judged");
}

#[test]
fn deleting_needs_a_marker_that_matches_the_coordinator() {
    for (marker, flags, refusal) in [
        (None, "--delete", "has no marker"),
        (Some("other"), "--delete", "another cluster"),
        (Some("other"), "--delete --sole-owner", "another cluster"),
        (Some("lab"), "--delete --owner 1234", "is not the root of"),
        (Some("lab"), "--delete", ""),
    ] {
        let fixture = Fixture::new(json!({}));
        let dead = fixture.plant(GONE, 1, 90);
        marker.into_iter().for_each(|environment| fixture.provision(environment));
        let (code, _, error) = fixture.sweep(flags);
        assert!(error.contains(refusal), "{error}");
        assert_eq!((code, dead.exists()), if refusal.is_empty() { (0, false) } else { (1, true) });
    }
}

#[test]
fn a_coordinator_that_cannot_know_proves_nothing() {
    for (info, refusal) in [
        (json!({"starting": true}), "still starting"),
        (json!({"coordinator": false}), "is a worker"),
        (json!({"starting": null}), "as the engine"),
    ] {
        let fixture = Fixture::new(info);
        let dead = fixture.plant(GONE, 1, 90);
        let (code, report, error) = fixture.sweep("--delete --sole-owner");
        assert!(
            code == 1 && dead.exists() && error.contains(refusal) && report["files"]["unknown"]["files"] == 1,
            "{error}"
        );
    }
}

#[test]
fn stops_if_another_coordinator_has_written_since_this_one_started() {
    let fixture = Fixture::new(json!({}));
    let old = fixture.plant(GONE, 1, 90);
    fixture.plant(GONE, 2, 10);
    fixture.plant(RUNNING, 1, 10);
    let (code, _, error) = fixture.sweep("--delete --sole-owner");
    assert!(code == 1 && old.exists() && error.contains("--former-coordinator older"), "{error}");
    assert!(fixture.sweep("--delete --sole-owner --former-coordinator older").0 == 0 && !old.exists());
}

#[test]
fn follows_no_link() {
    let fixture = Fixture::new(json!({}));
    let outside = fixture.folder.path().join("outside");
    let file = fixture.plant(GONE, 1, 90);
    let task = file.parent().unwrap().parent().unwrap();
    fs::rename(task, &outside).unwrap();
    symlink(&outside, task).unwrap();
    let link = fixture.plant(GONE, 2, 90).with_file_name("committed");
    symlink(outside.join("0/0_0.data"), &link).unwrap();

    let (_, report, _) = fixture.sweep("--delete --sole-owner --min-age 0s");
    assert_eq!((&report["files"]["deleted"]["files"], &report["files"]["foreign"]["files"]), (&json!(1), &json!(2)));
    assert!(file.exists() && link.exists());
}

#[tokio::test]
async fn follows_no_link_that_appears_after_the_listing() {
    use futures::TryStreamExt;
    let folder = tempfile::tempdir().unwrap();
    let (root, outside) = (folder.path().join("root"), folder.path().join("outside"));
    fs::create_dir_all(root.join("task")).unwrap();
    fs::write(root.join("task/file"), "").unwrap();
    let store = querycluster::storage::open(&url::Url::from_file_path(&root).unwrap()).await.unwrap();
    let listed = store.list("task/").try_concat().await.unwrap();
    fs::rename(root.join("task"), &outside).unwrap();
    symlink(&outside, root.join("task")).unwrap();
    assert_eq!(store.delete(&listed).await.unwrap().len(), 1);
    assert!(outside.join("file").exists());
}

#[test]
fn the_word_that_a_cluster_is_stopped_runs_out() {
    let fixture = Fixture::new(json!({}));
    let (root, dead) = (fixture.folder.path().join("uid"), fixture.plant(GONE, 1, 90));
    let dead = root.join(dead.strip_prefix(fixture.root()).unwrap());
    fs::rename(fixture.root(), &root).unwrap();
    let sweep = |until| {
        querycluster(
            &["sweep", "--spool", root.to_str().unwrap(), "--owner=uid", "--delete", "--stopped-until", until],
            "",
        )
    };
    for (until, says) in [("2999-01-01T00:00:00Z", "marker was missing"), ("2020-01-01T00:00:00Z", "ran out")] {
        assert!(text(&sweep(until).stderr).contains(says) && dead.exists(), "{says}");
    }
    assert!(sweep("2999-01-01T00:00:00Z").status.success() && !dead.exists());
}

#[test]
fn a_root_that_is_still_written_to_is_not_abandoned() {
    let fixture = Fixture::new(json!({}));
    let (root, old) = (fixture.root().to_str().unwrap().to_owned(), fixture.plant(GONE, 1, 90));
    fixture.plant(RUNNING, 1, 1);
    let output = querycluster(&["sweep", "--spool", &root, "--abandoned=my%20spool", "--delete"], "");
    assert!(text(&output.stderr).contains("has no marker"));
    querycluster(&["provision", "--spool", &root, "--owner=my%20spool"], "");
    let output = querycluster(&["sweep", "--spool", &root, "--abandoned=my%20spool", "--delete"], "");
    assert!(text(&output.stderr).contains("may be running elsewhere") && old.exists());
}

#[test]
fn follows_no_link_when_it_writes() {
    let fixture = Fixture::new(json!({}));
    let outside = fixture.folder.path().join("outside");
    fs::write(&outside, "mine").unwrap();
    symlink(&outside, fixture.root().join(".querycluster-probe-draft")).unwrap();
    fixture.provision("lab");
    assert_eq!(fs::read_to_string(outside).unwrap(), "mine");
}

#[test]
fn a_root_counts_once_however_it_is_spelt() {
    let fixture = Fixture::new(json!({}));
    fixture.plant(GONE, 1, 90);
    let (folder, link) = (fixture.folder.path().display(), fixture.folder.path().join("link"));
    symlink(fixture.root(), &link).unwrap();
    let (_, report, _) = fixture.sweep(&format!("--spool {} --spool file://{folder}//my%20spool/.", link.display()));
    assert_eq!(report["files"]["dead"]["files"], 1);
    let same = ["s3://a/b/c", "s3://A//b/%63/"].map(|url| querycluster::storage::canonical(&url.parse().unwrap()));
    assert_eq!(same[0], same[1]);
}

fn start(arguments: &[&str]) -> std::process::Child {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_querycluster"));
    let piped = std::process::Stdio::piped;
    command.args(arguments).stdout(piped()).stderr(piped()).spawn().unwrap()
}

#[test]
fn a_failed_sweep_fails_with_nobody_reading_its_report() {
    let fixture = Fixture::new(json!({}));
    let mut sweep =
        start(&["sweep", "--spool", fixture.root().to_str().unwrap(), "--trino", &fixture.trino, "--delete"]);
    drop(sweep.stdout.take());
    let output = sweep.wait_with_output().unwrap();
    assert!(output.status.code() == Some(1) && text(&output.stderr).contains("has no marker"), "{output:?}");
}

#[test]
fn sigterm_stops_it_with_a_report() {
    let (asked, is_asked) = std::sync::mpsc::channel();
    let fixture = Fixture::behind(Router::new().fallback(async move || {
        asked.send(()).unwrap();
        std::future::pending::<()>().await
    }));
    let (root, summary) = (fixture.root(), fixture.folder.path().join("summary"));
    let sweep = start(&[
        "sweep",
        "--spool",
        root.to_str().unwrap(),
        "--trino",
        &fixture.trino,
        "--summary-file",
        summary.to_str().unwrap(),
    ]);
    is_asked.recv().unwrap();
    assert!(std::process::Command::new("kill").arg(sweep.id().to_string()).status().unwrap().success());
    assert_eq!(sweep.wait_with_output().unwrap().status.code(), Some(1));
    assert!(fs::read_to_string(summary).unwrap().contains("stopped by a signal"));
}

#[test]
fn no_error_repeats_a_password() {
    for (spool, trino) in [
        ("/tmp", "http://bob:hunter2@host"),
        ("/tmp", "bob:hunter2@host"),
        ("/tmp", "http://bob:hunter2@host:port"),
        ("/tmp", "http://host?password=hunter2"),
        ("s3://id:hunter2@bucket/a", "http://host"),
        ("s3://id:hunter2/x@bucket/a", "http://host"),
    ] {
        let output = querycluster(&["sweep", "--spool", spool, "--trino", trino], "");
        assert!(!output.status.success() && !format!("{output:?}").contains("hunter2"), "{output:?}");
    }
}

#[test]
fn results_go_once_they_expire_or_with_their_only_cluster() {
    const OURS: &str = "aaaaaaaa-0000-0000-0000-000000000001";
    const TWIN: &str = "aaaaaaaa-0000-0000-0000-000000000002";
    let folder = tempfile::tempdir().unwrap();
    let place = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    for uid in [OURS, TWIN] {
        assert!(querycluster(&["provision", "--spool", &place(uid), "--owner", uid], "").status.success());
    }
    let names = [
        "01ARZ3NDEKTSV4RRFFQ69G5FAV.json+zstd",
        "100-spooled/01ARZ3NDEKTSV4RRFFQ69G5FAV0123456789ABCDEF.json",
        "0ZARZ3NDEKTSV4RRFFQ69G5FAV.json",
        "notes.txt",
    ];
    let files = names.map(|name| folder.path().join("results/n/a").join(name));
    fs::create_dir_all(files[1].parent().unwrap()).unwrap();
    files.iter().for_each(|file| fs::write(file, "data").unwrap());
    let left_after = |flags: &str| {
        let line = format!(
            "sweep --spool {} --owner {OURS} --delete --min-age 0s --stopped-until 2999-01-01T00:00:00Z --results results/n/a {flags}",
            place(OURS)
        );
        assert!(querycluster(&Vec::from_iter(line.split_whitespace()), "").status.success());
        files.each_ref().map(|file| file.exists())
    };
    assert_eq!(left_after(""), [false, false, true, true]);
    assert_eq!(left_after("--all-results --neighbours="), [false, false, true, true], "a twin may have written them");
    assert_eq!(left_after(&format!("--all-results --neighbours={TWIN}")), [false, false, false, true]);
}
