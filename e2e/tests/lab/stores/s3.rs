//! The corners of S3. A proxy in front of MinIO makes the faults that MinIO will not.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use axum::response::IntoResponse;
use e2e::{
    Result, eventually,
    proxy::{Call, Proxy},
    spool::{ACCESS_KEY, MARKER, MINIO, SECRET_KEY, Spool, dead_query, s3_call, spool_key},
    trino::LIVE_QUERY,
};
use http::StatusCode;
use serde_json::json;

use super::backends::{Backend, UID};

const DELETE: &str = "--min-age 0s --delete";

fn dead_keys(count: usize) -> Vec<String> {
    (0..count).map(|task| spool_key(&dead_query(1), task, 0)).collect()
}

/// Also returns the URL of its bucket.
async fn provisioned(name: &str) -> Result<(Backend, String)> {
    let backend = Backend::new(name).await?;
    backend.provision(UID).await?;
    let endpoint = &backend.environment.iter().find(|(name, _)| *name == "AWS_ENDPOINT_URL").unwrap().1;
    let bucket = format!("{endpoint}/{}", backend.base.split('/').nth(2).unwrap());
    Ok((backend, bucket))
}

async fn littered(count: usize) -> Result<Backend> {
    let (backend, _) = provisioned("minio").await?;
    backend.files(&backend.root(), &dead_keys(count)).await?;
    Ok(backend)
}

#[tokio::test]
async fn versions_and_delete_markers_go_too() -> Result<()> {
    for store in ["minio", "seaweedfs"] {
        let (backend, bucket) = provisioned(store).await?;
        s3_call(
            "PUT",
            &format!("{bucket}?versioning="),
            "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>",
        )
        .await?;
        let keys = [dead_keys(600), vec![spool_key(LIVE_QUERY, 0, 0)]].concat();
        backend.files(&backend.root(), &keys).await?;
        // As Trino deletes: with no version, which leaves the data behind a marker.
        s3_call("DELETE", &format!("{bucket}/{}/{}", backend.root_in_bucket(), keys[0]), "").await?;
        backend.files(&backend.root(), &keys[1..]).await?;

        let report = backend.sweep(DELETE).await?;
        assert_eq!(
            (&report["files"]["deleted"]["files"], &report["files"]["live"]["files"]),
            (&json!(1200), &json!(2)),
            "{store}: {}",
            report["errors"]
        );
        let versions = s3_call("GET", &format!("{bucket}?versions="), "").await?;
        assert!(!versions.contains(&dead_query(1)) && versions.contains(LIVE_QUERY), "{store}");
    }
    Ok(())
}

#[tokio::test]
async fn unfinished_uploads_of_dead_queries_are_aborted() -> Result<()> {
    for store in ["minio", "seaweedfs"] {
        let (backend, bucket) = provisioned(store).await?;
        let (dead, live) = (&dead_keys(1)[0], spool_key(LIVE_QUERY, 0, 0));
        let root = backend.root_in_bucket();
        for key in [format!("{root}/{dead}"), format!("{root}/{live}"), format!("elsewhere/{dead}")] {
            s3_call("POST", &format!("{bucket}/{key}?uploads="), "").await?;
        }
        let report = backend.sweep(DELETE).await?;
        assert_eq!(report["files"]["deleted"]["files"], 1, "{store}: {report}");
        let uploads = s3_call("GET", &format!("{bucket}?uploads="), "").await?;
        assert!(
            !uploads.contains(&format!("{root}/{dead}")) && uploads.contains(&live) && uploads.contains("elsewhere"),
            "{store}: {uploads}"
        );
    }
    Ok(())
}

#[tokio::test]
async fn a_key_that_fails_inside_a_200_is_retried_or_reported() -> Result<()> {
    let (mut backend, replies) = (littered(3).await?, Arc::new(AtomicUsize::new(0)));
    let root = backend.root_in_bucket();
    let proxy = Proxy::start(MINIO, move |call: Call| {
        let root = root.clone();
        let is_first = call.is_bulk_delete() && replies.fetch_add(1, SeqCst) == 0;
        async move {
            if !is_first {
                return call.forward().await;
            }
            let error = |(key, code)| format!("<Error><Key>{root}/{key}</Key><Code>{code}</Code></Error>");
            let errors: String =
                dead_keys(3).into_iter().zip(["SlowDown", "AccessDenied", "InternalError"]).map(error).collect();
            format!("<DeleteResult>{errors}</DeleteResult>").into_response()
        }
    })
    .await?;
    backend.reach_at(&proxy.url);
    let report = backend.sweep(DELETE).await?;
    assert!(report["files"]["deleted"]["files"] == 2 && report["files"]["dead"]["files"] == 1, "{report}");
    assert!(report["errors"][0].to_string().contains("AccessDenied"));
    Spool::at(&backend.root()).wait_for_keys(0, &[MARKER, &dead_keys(3)[1]]).await
}

#[tokio::test]
async fn a_store_that_throttles_and_wants_content_md5_is_served() -> Result<()> {
    let (mut backend, arrivals) = (littered(3).await?, Arc::new(std::sync::Mutex::new(Vec::new())));
    let log = arrivals.clone();
    let proxy = Proxy::start(MINIO, move |call: Call| {
        let mut log = log.lock().unwrap();
        log.extend(call.is_bulk_delete().then(std::time::Instant::now));
        let throttled = log.len() <= 3;
        async move {
            match call.is_bulk_delete() {
                true if !call.headers.contains_key("content-md5") => {
                    (StatusCode::BAD_REQUEST, "<Error><Code>MissingContentMD5</Code></Error>").into_response()
                }
                true if throttled => {
                    (StatusCode::SERVICE_UNAVAILABLE, "<Error><Code>SlowDown</Code></Error>").into_response()
                }
                _ => call.forward().await,
            }
        }
    })
    .await?;
    backend.reach_at(&proxy.url);
    assert_eq!(backend.sweep(DELETE).await?["files"]["deleted"]["files"], 3);
    let arrivals = arrivals.lock().unwrap();
    assert!(arrivals.len() == 4 && (arrivals[3] - arrivals[0]).as_millis() > 200, "it did not back off: {arrivals:?}");
    Ok(())
}

#[tokio::test]
async fn age_goes_by_the_clock_of_the_store() -> Result<()> {
    let mut backend = littered(1).await?;
    for (date, fate) in [("Wed, 01 Jan 2020 00:00:00 GMT", "young"), ("Fri, 01 Jan 2100 00:00:00 GMT", "deleted")] {
        let proxy = Proxy::start(MINIO, move |call: Call| async move {
            let is_marker = call.target.contains(MARKER);
            let mut reply = call.forward().await;
            if is_marker {
                reply.headers_mut().insert("date", date.parse().unwrap());
            }
            reply
        })
        .await?;
        backend.reach_at(&proxy.url);
        let report =
            backend.sweep(if fate == "young" { "--min-age 1ms --delete" } else { "--min-age 1h --delete" }).await?;
        assert_eq!(report["files"][fate]["files"], 1, "{report}");
    }
    Ok(())
}

#[tokio::test]
async fn a_sweep_killed_half_way_is_finished_by_the_next() -> Result<()> {
    let (mut backend, deletes) = (littered(1500).await?, Arc::new(AtomicUsize::new(0)));
    let live = spool_key(LIVE_QUERY, 0, 0);
    backend.files(&backend.root(), std::slice::from_ref(&live)).await?;
    let proxy = Proxy::start(MINIO, move |call: Call| {
        let hangs = call.is_bulk_delete() && deletes.fetch_add(1, SeqCst) > 0;
        async move { if hangs { std::future::pending().await } else { call.forward().await } }
    })
    .await?;
    backend.reach_at(&proxy.url);
    let (mut sweep, spool) = (backend.sweep_command(DELETE).spawn()?, Spool::at(&backend.root()));
    eventually(60, "a batch to go", async || {
        spool.keys().await.and_then(|keys| e2e::holds(keys.len() <= 1002, keys.len()))
    })
    .await?;
    sweep.kill().await?;
    assert!(spool.keys().await?.len() > 2, "the kill came too late");
    backend.reach_at(MINIO);
    backend.sweep(DELETE).await?;
    spool.wait_for_keys(0, &[MARKER, &live]).await
}

/// EKS Pod Identity hands out credentials this way.
#[tokio::test]
async fn credentials_come_from_the_agent_of_the_pod() -> Result<()> {
    let mut backend = littered(1).await?;
    let keys = json!({"AccessKeyId": ACCESS_KEY, "SecretAccessKey": SECRET_KEY, "Token": "", "Expiration": "2100-01-01T00:00:00Z"});
    let agent = Proxy::start("", move |_| std::future::ready(keys.to_string().into_response())).await?;
    backend.environment.retain(|(name, _)| !name.contains("ACCESS_KEY"));
    backend.environment.push(("AWS_CONTAINER_CREDENTIALS_FULL_URI", agent.url.clone()));
    let report = backend.sweep(DELETE).await?;
    assert!(report["files"]["deleted"]["files"] == 1 && !agent.take_calls().is_empty(), "{report}");
    Ok(())
}

/// SeaweedFS deletes a bucket whatever it holds, and its flat listing hides what follows many empty folders.
#[tokio::test]
async fn a_bucket_with_a_file_behind_empty_folders_stays() -> Result<()> {
    let (backend, bucket) = provisioned("seaweedfs").await?;
    let (folder, theirs) = (format!("{}/theirs", backend.base), "zebra".to_owned());
    backend.files(&folder, &[dead_keys(1100), vec![theirs.clone()]].concat()).await?;
    let empty_them = format!(
        "querycluster sweep --spool {folder} --trino {} --sole-owner --former-coordinator dead2 {DELETE}",
        backend.coordinator.url
    );
    e2e::shell::check(e2e::shell::command(&empty_them).envs(backend.environment.clone()), "").await?;
    backend.sweep(&format!("{DELETE} --retire --release-bucket")).await?;
    assert_eq!(
        s3_call("GET", &format!("{bucket}/{}/{theirs}", backend.root_in_bucket().replace(UID, "theirs")), "").await?,
        "data"
    );
    Ok(())
}

#[tokio::test]
async fn a_listing_that_is_cut_short_is_not_taken_for_the_whole() -> Result<()> {
    type Spoil = fn(String) -> String;
    let cases: [(Spoil, bool); 3] = [
        (|page| page[..page.rfind("<Contents>").unwrap_or(page.len())].into(), false),
        (|page| page.replace("<IsTruncated>true</IsTruncated>", ""), true),
        (|page| page.replace("NextContinuationToken", "Ignored"), true),
    ];
    for (spoil, is_usable) in cases {
        let mut backend = littered(1100).await?;
        let proxy = Proxy::start(MINIO, move |call: Call| async move {
            let is_listing = call.target.contains("list-type=2");
            let reply = call.forward().await;
            if !is_listing {
                return reply;
            }
            let page = axum::body::to_bytes(reply.into_body(), usize::MAX).await.unwrap();
            spoil(String::from_utf8_lossy(&page).into()).into_response()
        })
        .await?;
        backend.reach_at(&proxy.url);
        let sweep = format!("querycluster sweep --spool {} --abandoned {UID} {DELETE}", backend.root());
        let swept = e2e::shell::output(e2e::shell::command(&sweep).envs(backend.environment.clone()), "").await?;
        let left = Spool::at(&backend.root()).keys().await?.len();
        assert_eq!((swept.status.success(), left), if is_usable { (true, 0) } else { (false, 1101) }, "{swept:?}");
    }
    Ok(())
}

#[tokio::test]
async fn a_refused_batch_leaves_the_others_counted() -> Result<()> {
    let (mut backend, batches) = (littered(3000).await?, Arc::new(AtomicUsize::new(0)));
    let proxy = Proxy::start(MINIO, move |call: Call| {
        let is_first = call.is_bulk_delete() && batches.fetch_add(1, SeqCst) == 0;
        async move { if is_first { StatusCode::FORBIDDEN.into_response() } else { call.forward().await } }
    })
    .await?;
    backend.reach_at(&proxy.url);
    let report = backend.sweep(DELETE).await?;
    assert!(report["files"]["deleted"]["files"] == 2000 && report["errors"][0].is_string(), "{}", report["files"]);
    assert_eq!(Spool::at(&backend.root()).keys().await?.len(), 1001);
    Ok(())
}
