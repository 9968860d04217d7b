use super::*;
use crate::api::request;

const BUSY: Option<Load> = Some(Load { unfinished: 2, submitted: 9, ..IDLE });

fn held() -> World {
    let mut world = World::running(json!({"cleaner": {"suspend": true}}));
    world.load = BUSY;
    world.edit(json!({"version": 485}));
    assert!(!restarts(&world.prove()));
    assert_eq!(world.reason(ConditionType::Ready), "RolloutHeld");
    world
}

fn restarts(actions: &[String]) -> bool {
    actions.contains(&"apply Deployment a-coordinator".into())
}

#[test]
fn what_ends_a_hold() {
    type Change = fn(&mut World) -> Vec<String>;
    let cases: [(&str, Change, bool); 9] = [
        ("time short of maxWait", |world| world.wait("59m"), false),
        (
            "an hour's pause",
            |world| {
                let pause = |paused: bool| json!({"reconcilePaused": paused});
                [world.edit(pause(true)), world.wait("1h"), world.edit(pause(false))].concat()
            },
            false,
        ),
        ("maxWait", |world| world.wait("1h"), true),
        (
            "a further edit",
            |world| [world.wait("59m"), world.edit(json!({"version": 486})), world.prove(), world.wait("1m")].concat(),
            true,
        ),
        ("the annotation", |world| world.annotate(request::ROLL_NOW, "x"), true),
        ("stopping", |world| world.edit(json!({"stopped": true})), true),
        ("no query", |world| (world.load = Some(Load::default()), world.settle()).1, true),
        ("a silent coordinator", |world| (world.load = None, world.settle()).1, false),
        ("a coordinator that is not running", |world| (world.coordinator().process = None, world.settle()).1, true),
    ];
    for (name, change, ends) in cases {
        assert_eq!(restarts(&change(&mut held())), ends, "{name}");
    }
}

#[test]
fn the_annotation_serves_once() {
    let mut world = held();
    world.annotate(request::ROLL_NOW, "x");
    world.roll_out();
    assert!(!restarts(&[world.edit(json!({"version": 486})), world.prove()].concat()));
}

#[test]
fn replicas_pass_a_hold() {
    assert_eq!(held().edit(json!({"workers": {"replicas": 5}})), [r#"patch Deployment a-worker with {"replicas":5}"#]);
}

#[test]
fn reverting_a_held_change_restarts_nothing() {
    let mut world = held();
    assert_eq!(world.edit(json!({"version": 484})), NOTHING);
    assert_eq!((world.reason(ConditionType::Ready), &world.status().rollout), ("Running", &None));
}

#[test]
fn workers_alone_roll_gradually_under_queries() {
    let mut world = World::running(json!({}));
    world.load = BUSY;
    world.edit(json!({"workers": {"resources": {"limits": {"memory": "64Gi"}}}}));
    let actions = world.prove();
    assert!(actions.contains(&"apply Deployment a-worker".into()) && !restarts(&actions));
    assert_eq!(world.child(Kind::Deployment, "a-worker")["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"], "25%");
    assert!(
        !actions.iter().any(|action| action.starts_with("delete ConfigMap a-worker")),
        "old pods still need their config"
    );
    assert!(world.roll_out()[0].starts_with("delete ConfigMap a-worker-"));
}

#[test]
fn workers_go_all_at_once_with_their_coordinator() {
    let mut world = World::running(json!({}));
    let unavailable = |world: &World| {
        world.child(Kind::Deployment, "a-worker")["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"].clone()
    };
    world.edit(json!({"version": 485}));
    world.prove();
    assert_eq!(unavailable(&world), "100%");
    world.roll_out();
    assert_eq!(unavailable(&world), "25%");
}

#[test]
fn a_changed_secret_is_held_and_a_deleted_one_rolls_nothing() {
    let mut world = World::running(json!({}));
    world.secrets.remove("keys");
    assert_eq!(world.settle(), NOTHING);
    assert_eq!(world.reason(ConditionType::Ready), "ReferenceMissing");
    world.load = BUSY;
    world.secrets.insert("keys".into(), "2".into());
    world.settle();
    world.finish_job(Summary::default());
    assert!(!restarts(&world.prove()));
    world.load = Some(Load::default());
    assert!(restarts(&world.settle()));
}

fn phases(world: &World) -> Vec<String> {
    world.status().revisions.iter().map(|revision| revision.phase.to_string()).collect()
}

fn touches_what_serves(actions: &[String]) -> bool {
    actions.iter().any(|action| !action.starts_with("dry-run") && !action.contains("canary") && !action.contains("Job"))
}

fn with_canaries(world: &mut World, change: impl Fn(&mut Pod)) -> Vec<String> {
    world.start_pods(true);
    for pod in world.pods.iter_mut().filter(|pod| pod.role.is_none() && !pod.is_of_job()) {
        pod.process = None;
        change(pod);
    }
    world.settle()
}

#[test]
fn a_change_passes_through_the_phases() {
    let mut world = World::running(json!({}));
    let first = world.edit(json!({"version": 485}));
    assert_eq!(first[..2], ["dry-run Deployment a-worker", "dry-run Deployment a-coordinator"]);
    assert_eq!(phases(&world), ["Serving", "Starting"]);
    assert!(restarts(&world.prove()));
    assert_eq!(phases(&world), ["Draining", "Starting"]);
    world.roll_out();
    assert_eq!(phases(&world), ["Serving"]);
    assert!(!world.objects.iter().any(Live::is_canary));
}

#[test]
fn a_revision_that_fails_is_never_forced_in() {
    let mut world = World::running(json!({"cleaner": {"suspend": true}}));
    let mut done = world.edit(json!({"version": 485}));
    done.extend(with_canaries(&mut world, |pod| pod.problem = Some("did not start: no such key".into())));
    assert_eq!(phases(&world), ["Serving", "Failed"]);
    assert_eq!([ConditionType::Ready, ConditionType::Available].map(|it| world.reason(it)), ["PodFailing", "Running"]);
    done.extend([world.wait("2h"), world.annotate(request::ROLL_NOW, "x")].concat());
    world.coordinator().process = None;
    done.extend(world.wait("1m"));

    // The old error says nothing of a mended spec.
    done.extend(world.edit(json!({"version": 486})));
    assert_eq!(world.reason(ConditionType::Ready), "Proving");
    done.extend(world.edit(json!({"version": 484})));
    assert!(!touches_what_serves(&done), "{done:?}");
}

#[test]
fn a_store_that_fails_its_check_replaces_nothing_under_either_strategy() {
    for strategy in ["SideBySide", "InPlace"] {
        let mut world = World::running(json!({"rollout": {"strategy": strategy}}));
        let done = [world.edit(json!({"exchange": {"s3": {"bucket": "two"}}})), world.finish_job(failure("denied"))];
        assert!(!touches_what_serves(&done.concat()));
        assert_eq!((phases(&world)[1].as_str(), world.reason(ConditionType::Available)), ("Failed", "Running"));
        world.wait("5s");
        assert_eq!(restarts(&world.finish_job(Summary::default())), strategy == "InPlace");
    }
}

#[test]
fn with_no_room_a_change_is_made_in_place_after_max_wait() {
    let mut world = World::running(json!({"cleaner": {"suspend": true}}));
    world.edit(json!({"version": 485}));
    let now = world.now;
    with_canaries(&mut world, |pod| (pod.problem, pod.no_room_since) = (Some("cannot be scheduled".into()), Some(now)));
    assert_eq!(world.reason(ConditionType::Ready), "NoRoom");
    assert!(!restarts(&world.wait("59m")) && restarts(&world.wait("1m")));
}

#[test]
fn without_retries_a_change_for_workers_waits_for_queries() {
    let mut world = World::running(json!({"retry": {"policy": "None"}}));
    world.load = BUSY;
    world.edit(json!({"workers": {"properties": {"a": "b"}}}));
    assert!(!world.prove().contains(&"apply Deployment a-worker".into()));
    assert_eq!(world.reason(ConditionType::Ready), "RolloutHeld");
}

#[test]
fn only_a_change_that_an_upgrade_of_the_operator_brought_waits_its_turn() {
    let mut world = World::running(json!({}));
    world.image = "newer";
    assert_eq!(world.settle(), NOTHING);
    // The same generation gives other pods, as it does under new defaults.
    world.stored.spec["properties"] = json!({"a": "b"});
    assert_eq!((world.settle(), phases(&world)), (Vec::new(), vec!["Serving".into(), "Pending".into()]));
    world.may_upgrade = true;
    world.settle();
    world.may_upgrade = false;
    assert!(restarts(&world.prove()));
    world.roll_out();
    world.image = "newest";
    assert_ne!(world.edit(json!({"version": 485})), NOTHING);
}

#[test]
fn a_coordinator_stuck_on_a_dead_node_blocks_only_the_sweep() {
    let mut world = World::running(json!({}));
    world.edit(json!({"version": 485}));
    world.prove();
    let now = world.now;
    let pod = world.coordinator();
    (pod.name, pod.node, pod.terminating, pod.stuck_from) = ("old".into(), "dead".into(), true, Some(now));
    let stuck = pod.clone();
    world.settle();
    assert_eq!(world.child(Kind::Deployment, "a-coordinator")["spec"]["strategy"]["type"], "RollingUpdate");
    // The second round is for the workers' Deployment, which goes back to its usual strategy.
    for _ in 0..2 {
        world.start_pods(false);
        world.pods.push(stuck.clone());
        world.settle();
    }
    world.annotate(request::SWEEP, "1");
    assert_eq!((world.reason(ConditionType::Ready), &*world.job()), ("Running", ""));
    let message = &world.status().condition(ConditionType::SpoolClean).unwrap().message;
    assert!(message.contains("pod old is stuck") && message.contains("kubectl delete node dead"), "{message}");
    world.edit(json!({"stopped": true}));
    world.start_pods(false);
    world.pods.push(stuck);
    world.settle();
    assert_eq!((world.reason(ConditionType::Ready), &*world.job()), ("Stopped", ""));
}

#[test]
fn a_worker_stuck_on_a_dead_node_holds_up_no_deletion() {
    let mut world = World::running(json!({}));
    world.stored.metadata.deletion_timestamp = world.stored.metadata.creation_timestamp.clone();
    world.pods.retain(|pod| pod.role == Some(Role::Worker));
    world.settle();
    assert_eq!(world.job(), "");
    let stuck_from = Some(world.now + SignedDuration::from_secs(90));
    world.pods.iter_mut().for_each(|pod| (pod.terminating, pod.stuck_from) = (true, stuck_from));
    assert_eq!(world.plan().wake, stuck_from);
    world.wait("90s");
    assert!(world.job().contains("--retire"));
}

#[test]
fn available_says_whether_queries_can_run() {
    let states = |world: &mut World| {
        world.settle();
        [ConditionType::Ready, ConditionType::Available].map(|kind| world.status().condition(kind).unwrap().holds())
    };
    let mut world = World::running(json!({"workers": {"replicas": 10}}));
    let workers = world.objects.iter_mut().find(|live| live.kind == Kind::Deployment && live.name() == "a-worker");
    workers.unwrap().body["status"]["readyReplicas"] = json!(9);
    assert_eq!(states(&mut world), [false, true]);
    world.roll_out();
    world.load = Some(Load { has_broken_rules: true, ..Load::default() });
    assert_eq!((states(&mut world), world.reason(ConditionType::Ready)), ([false, false], "RulesBroken"));
    world.load = Some(Load::default());
    world.edit(json!({"workers": {"replicas": 0}}));
    world.roll_out();
    assert_eq!((states(&mut world), world.reason(ConditionType::Ready)), ([true, false], "NoWorkers"));
}
