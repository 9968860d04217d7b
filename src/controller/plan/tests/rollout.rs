use super::*;
use crate::api::request;

const BUSY: Option<Load> = Some(Load { unfinished: 2, submitted: 9, has_broken_rules: false });

fn held() -> World {
    let mut world = World::running(json!({"cleaner": {"suspend": true}}));
    world.load = BUSY;
    assert_eq!(world.edit(json!({"version": 485})), NOTHING);
    assert_eq!(world.reason(ConditionType::Ready), "RolloutHeld");
    world
}

fn restarts(actions: &[String]) -> bool {
    actions.contains(&"apply Deployment a-coordinator".into())
}

#[test]
fn what_ends_a_hold() {
    type Change = fn(&mut World) -> Vec<String>;
    let cases: [(&str, Change, bool); 8] = [
        ("time short of maxWait", |world| world.wait("59m"), false),
        ("maxWait", |world| world.wait("1h"), true),
        (
            "a further edit",
            |world| [world.wait("59m"), world.edit(json!({"version": 486})), world.wait("1m")].concat(),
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
    assert_eq!(world.edit(json!({"version": 486})), NOTHING);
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
    let actions = world.edit(json!({"workers": {"resources": {"limits": {"memory": "64Gi"}}}}));
    assert!(actions.contains(&"apply Deployment a-worker".into()) && !restarts(&actions));
    assert_eq!(world.child(Kind::Deployment, "a-worker")["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"], "25%");
    assert!(!actions.iter().any(|action| action.starts_with("delete")), "old pods still need their config");
    assert!(world.roll_out()[0].starts_with("delete ConfigMap a-worker-"));
}

#[test]
fn workers_go_all_at_once_with_their_coordinator() {
    let mut world = World::running(json!({}));
    let unavailable = |world: &World| {
        world.child(Kind::Deployment, "a-worker")["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"].clone()
    };
    world.edit(json!({"version": 485}));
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
    assert!(!restarts(&world.settle()));
    world.load = Some(Load::default());
    assert!(restarts(&world.settle()));
}

#[test]
fn a_new_way_in_waits_for_the_login_that_comes_with_it() {
    let mut world = held();
    assert_eq!(world.edit(json!({"ingress": {"host": "example.com"}, "service": {"type": "LoadBalancer"}})), NOTHING);
    assert!(world.annotate(request::ROLL_NOW, "x").contains(&"apply Ingress a".into()));
}
