use super::*;
use crate::api::{Admission, request};

const BUSY: Option<Load> = Some(Load { unfinished: 2, submitted: 9, ..IDLE });

fn busy(mut spec: Value) -> World {
    merge(&mut spec, &json!({"gateway": {"enabled": true}, "cleaner": {"suspend": true}}));
    World { load: BUSY, ..World::running(spec) }
}

#[test]
fn a_new_cluster_gets_one_write_of_status() {
    let mut world = World::new(json!({"gateway": {"enabled": true}}));
    world.pass();
    world.pass();
    let first = world.status().clone();
    world.settle();
    assert_eq!(*world.status(), first);
}

/// How many old pods may go, and after how many seconds the rest do.
fn pace(world: &World, pool: &str) -> (String, i64) {
    let spec = &world.child(Kind::Deployment, &format!("a-{pool}"))["spec"];
    let unavailable = spec["strategy"]["rollingUpdate"]["maxUnavailable"].as_str().unwrap_or("Recreate");
    (unavailable.into(), spec["minReadySeconds"].as_i64().unwrap())
}

fn admission(world: &World) -> &str {
    let label = world.child(Kind::Service, "a-coordinators")["metadata"]["labels"][labels::ADMISSION].as_str();
    match label.and_then(Admission::of_label) {
        Some(Admission::Hurry) => "hurry",
        Some(admission) if admission.queues(world.now) => "queue",
        _ => "open",
    }
}

fn selected(world: &World) -> &Value {
    &world.child(Kind::Service, "a")["spec"]["selector"][labels::COMPONENT]
}

/// Starts the new pods beside the old ones.
fn surge(world: &mut World) {
    let old = world.pods.clone();
    world.now += SignedDuration::from_secs(1);
    world.start_pods(false);
    world.pods.iter_mut().for_each(|pod| pod.created = world.now);
    world.pods.extend(old);
    world.settle();
}

#[test]
fn a_busy_cluster_hands_over_at_once_and_the_old_generation_keeps_workers() {
    let mut world = busy(json!({}));
    world.edit(json!({"version": 485}));
    world.prove();
    assert_eq!([pace(&world, "coordinator"), pace(&world, "worker")], [("0%".into(), 3), ("25%".into(), 3610)]);
    surge(&mut world);
    assert_eq!((pace(&world, "worker"), admission(&world)), (("75%".into(), 3610), "open"));
    assert_eq!(world.objects.iter().filter(|it| it.label(labels::COMPONENT) == labels::DISCOVERY).count(), 2);

    let further = [world.edit(json!({"version": 486})), world.prove()].concat();
    assert!(!further.contains(&"apply Deployment a-worker".into()), "{further:?}");
    world.annotate(request::ROLL_NOW, "x");
    assert_eq!((pace(&world, "worker").1, admission(&world)), (10, "hurry"));
    world.roll_out();
    assert_eq!(admission(&world), "open");
}

#[test]
fn a_change_for_the_coordinator_alone_keeps_the_workers() {
    let mut world = busy(json!({}));
    let done = [world.edit(json!({"coordinator": {"properties": {"a": "b"}}})), world.prove()].concat();
    assert!(
        done.contains(&"apply Deployment a-coordinator".into()) && !done.contains(&"apply Deployment a-worker".into())
    );
}

#[test]
fn with_no_retries_workers_are_replaced_with_their_coordinator() {
    let mut world = busy(json!({"retry": {"policy": "None"}}));
    world.edit(json!({"workers": {"properties": {"a": "b"}}}));
    assert!(world.prove().contains(&"apply Deployment a-coordinator".into()));
    assert_eq!(pace(&world, "worker").1, 3610);
}

#[test]
fn in_place_new_queries_wait_until_the_old_coordinator_has_gone() {
    let mut world = World { load: Some(Load::default()), ..busy(json!({"rollout": {"strategy": "InPlace"}})) };
    assert_eq!(world.edit(json!({"version": 485})), ["apply Service a-coordinators"]);
    world.now += SignedDuration::from_mins(2);
    assert_eq!(admission(&world), "open", "queries wait while the operator is down");
    world.is_released = true;
    assert!(world.settle().contains(&"apply Deployment a-coordinator".into()));
    assert_eq!((admission(&world), &*pace(&world, "coordinator").0), ("queue", "Recreate"));
    world.coordinator().terminating = true;
    world.settle();
    assert_eq!(admission(&world), "hurry");
    world.roll_out();
    assert_eq!(admission(&world), "open");
}

#[test]
fn with_no_room_it_empties_the_old_coordinator_and_then_replaces_it() {
    let mut world = busy(json!({}));
    world.edit(json!({"version": 485}));
    world.start_pods(true);
    let canaries = world.pods.iter_mut().filter(|pod| pod.role.is_none() && !pod.is_of_job());
    canaries.for_each(|pod| {
        (pod.process, pod.problem, pod.no_room_since) = (None, Some("no room".into()), Some(world.now))
    });
    world.settle();
    world.wait("1h");
    assert_eq!((admission(&world), world.reason(ConditionType::Ready)), ("queue", "RolloutHeld"));
    (world.load, world.is_released) = (Some(Load::default()), true);
    world.settle();
    assert_eq!([pace(&world, "coordinator").0, pace(&world, "worker").0], ["25%", "100%"]);
}

#[test]
fn clients_move_only_behind_a_ready_gateway_and_the_first_coordinator_stays_until_it_is_idle() {
    let mut world = World { load: BUSY, ..World::running(json!({"cleaner": {"suspend": true}})) };
    let done = [world.edit(json!({"gateway": {"enabled": true}})), world.wait("2h")].concat();
    assert!(done.iter().all(|action| action.ends_with("a-gateway")) && selected(&world) == "coordinator", "{done:?}");
    world.roll_out();
    assert_eq!(selected(&world), "gateway");
    world.prove();
    surge(&mut world);
    world.load = Some(Load::default());
    world.settle();
    assert_eq!(pace(&world, "coordinator").1, 3603);
    world.is_released = true;
    world.settle();
    assert_eq!(pace(&world, "coordinator").1, 3);
}

#[test]
fn an_idle_cluster_shrinks_to_its_gateway_is_swept_and_wakes() {
    let replicas = |world: &World| {
        ["gateway", "coordinator"]
            .map(|it| world.child(Kind::Deployment, &format!("a-{it}"))["spec"]["replicas"].clone())
    };
    let mut world = busy(json!({"suspendWhenIdleFor": "10m"}));
    world.wait("1h");
    world.load = Some(Load { submitted: 10, ..Load::default() });
    world.settle();
    world.wait("9m");
    assert_eq!(replicas(&world), [2, 1]);
    world.wait("1m");
    world.roll_out();
    assert_eq!((replicas(&world), world.reason(ConditionType::Available)), ([json!(2), json!(0)], "Suspended"));
    world.annotate(request::SWEEP, "1");
    assert!(world.job().contains("--stopped-until"));
    world.has_demand = true;
    world.settle();
    assert_eq!(replicas(&world), [2, 0]);
    world.finish_job(Summary::default());
    assert_eq!((replicas(&world), admission(&world)), ([json!(2), json!(1)], "open"));
}
