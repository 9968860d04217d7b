use super::*;
use crate::api::{
    request,
    status::{Outcome, Tally},
};

fn swept(files: Outcome) -> Summary {
    Summary { files: Some(files), ..Summary::default() }
}

const SOME: Tally = Tally { files: 3, bytes: 30 };

#[test]
fn sweeps_on_schedule_and_catches_up_once() {
    let mut world = World::running(json!({}));
    let next = world.status().cleaner.next_sweep_time.unwrap();
    assert!(("2027-01-02T11:00:00Z".."2027-01-02T11:05:00Z").contains(&&*next.to_string()));
    assert_eq!(world.wait("49m"), NOTHING);
    assert_eq!(world.wait("100h"), ["create Job a-sweep-1111-1"]);
    world.finish_job(swept(Outcome { deleted: SOME, ..Outcome::default() }));
    assert_eq!((&*world.job(), world.status().cleaner.total_freed), ("", SOME));
    assert!(world.status().cleaner.next_sweep_time > Some(world.now));
}

#[test]
fn never_runs_two_at_once() {
    let mut world = World::running(json!({}));
    world.annotate(request::SWEEP, "1");
    let job_uid = world.unfinished_job().unwrap().uid().into();
    world.pods.push(Pod { job_uid, running: true, ..Pod::default() });
    assert_eq!([world.wait("90m"), world.annotate(request::SWEEP, "2")].concat(), NOTHING);
    world.pods.pop();
    assert_eq!(world.finish_job(Summary::default()), ["create Job a-sweep-1111-2"]);
}

#[test]
fn suspend_stops_all_but_requests() {
    let mut world = World::running(json!({"cleaner": {"suspend": true, "dryRun": true}}));
    assert_eq!(world.wait("100h"), NOTHING);
    world.annotate(request::SWEEP, "1");
    assert!(world.job().contains("sweep") && !world.job().contains("--delete"));
    world.finish_job(swept(Outcome { dead: SOME, ..Outcome::default() }));
    assert_eq!((world.reason(ConditionType::SpoolClean), &*world.job()), ("DryRun", ""));
}

#[test]
fn sweeps_min_age_after_a_restart_and_again_for_young_files() {
    let mut world = World::running(json!({}));
    world.coordinator().process = Some("another".into());
    world.settle();
    for young in [SOME, Tally::default()] {
        assert_eq!(world.wait("5m"), NOTHING);
        world.wait("5s");
        world.finish_job(swept(Outcome { young, ..Outcome::default() }));
    }
    assert_eq!(world.wait("20m"), NOTHING);
}

#[test]
fn asks_every_coordinator_and_waits_for_one_that_is_starting() {
    let mut world = World::running(json!({}));
    let leaving =
        Pod { terminating: true, address: Some([10, 0, 0, 2].into()), process: None, ..world.coordinator().clone() };
    world.pods.push(leaving);
    assert_eq!(world.annotate(request::SWEEP, "1"), NOTHING);
    assert_eq!(world.reason(ConditionType::SpoolClean), "WaitingForCoordinator");
    world.pods.last_mut().unwrap().process = Some("old".into());
    world.settle();
    assert!(world.job().contains("10.0.0.1:8080") && world.job().contains("10.0.0.2:8080"));
}

#[test]
fn a_sweep_that_asks_nobody_never_meets_a_coordinator() {
    let mut world = World::running(json!({}));
    world.edit(json!({"stopped": true}));
    assert_eq!(world.annotate(request::SWEEP, "1"), NOTHING, "pods are still there");
    assert_eq!(world.roll_out(), ["require EngineGone", "create Job a-sweep-1111-1"]);
    assert!(world.job().contains("--stopped-until"));
    assert_eq!(world.edit(json!({"stopped": false})), NOTHING);
    assert_eq!(world.finish_job(Summary::default())[..2], ["require NoUnattendedSweep", "apply Deployment a-worker"]);
}

#[test]
fn a_job_that_cannot_start_is_reported_and_replaced() {
    let mut world = World::running(json!({}));
    world.annotate(request::SWEEP, "1");
    let job_uid = world.unfinished_job().unwrap().uid().into();
    world.pods.push(Pod { job_uid, problem: Some("cannot be scheduled".into()), ..Pod::default() });
    world.settle();
    assert_eq!(world.reason(ConditionType::SpoolClean), "JobCannotStart");
    assert_eq!(
        [world.wait("3m"), world.wait("15s")].concat(),
        ["delete Job a-sweep-1111-1", "create Job a-sweep-1111-2"]
    );
}

fn moved(s3: Value) -> World {
    let mut world = World::running(json!({"exchange": {"deletionPolicy": "Delete"}, "cleaner": {"minAge": "1h"}}));
    world.edit(json!({"exchange": {"s3": s3}}));
    world.finish_job(Summary::default());
    assert_eq!(world.job(), "", "old pods still use the old root");
    world.prove();
    // The second time is for the workers' strategy, which goes back to gradual.
    world.roll_out();
    world.roll_out();
    world
}

#[test]
fn an_old_root_stays_on_record_until_it_is_empty() {
    let mut world = moved(json!({"bucket": "two"}));
    assert!(["s3://one/", "--retire", "--release-bucket"].iter().all(|part| world.job().contains(part)));
    for _ in 0..5 {
        world.finish_job(failure("unreachable"));
        assert_eq!((world.status().roots.len(), world.reason(ConditionType::SpoolClean)), (2, "SweepFailed"));
        world.wait("81s");
    }
    world.finish_job(swept(Outcome { deleted: SOME, ..Outcome::default() }));
    assert_eq!(world.status().roots.iter().map(|root| &root.url).collect::<Vec<_>>(), [&format!("s3://two/{UID}")]);
}

#[test]
fn a_new_endpoint_may_be_the_same_bucket_so_that_stays() {
    let world = moved(json!({"endpoint": "https://other-name"}));
    assert!(world.job().contains("s3://one/") && !world.job().contains("--re"));
}

#[test]
fn a_restored_status_gives_no_claim_to_the_original_root() {
    let mut world = World::new(json!({"exchange": {"s3": {"bucket": "two"}}}));
    world.stored.status = World::running(json!({})).stored.status;
    world.stored.status.roots[0].url = "s3://one/original".into();
    world.settle();
    assert_eq!(world.status().roots.len(), 1);
    assert!(world.noticed("ForeignRoot").unwrap().contains("s3://one/original"));
}

#[test]
fn removes_only_a_reported_root_that_a_person_names() {
    let mut world = World::running(json!({}));
    assert_eq!(world.annotate(request::REMOVE_ROOT, "../other"), NOTHING);
    assert!(world.noticed("RootNotRemoved").is_some());
    world.annotate(request::SWEEP, "1");
    assert_eq!(world.finish_job(Summary { abandoned_roots: vec!["gone".into()], ..Summary::default() }), NOTHING);
    world.annotate(request::REMOVE_ROOT, "gone");
    assert!(world.job().contains("s3://one/gone") && world.job().contains("--abandoned=gone"));
}

#[test]
fn an_old_root_that_cannot_be_emptied_can_be_given_up() {
    let mut world = moved(json!({"bucket": "two"}));
    world.finish_job(failure("unreachable"));
    world.annotate(request::FORGET_ROOT, &format!("s3://one/{UID}"));
    assert!(world.status().roots.len() == 1 && world.noticed("SpoolLeftBehind").is_some());
}

#[test]
fn a_store_that_has_gone_is_provisioned_again() {
    let mut world = World::running(json!({}));
    world.annotate(request::SWEEP, "1");
    world.finish_job(Summary { store_failed: true, ..failure("no bucket") });
    assert!(world.job().contains("provision"));
}
