use super::*;

fn druid() -> World {
    let deep_storage = json!({"s3": {"bucket": "deep", "region": "r", "credentialsSecret": "keys"}});
    let own = json!({
        "deepStorage": deep_storage,
        "metadataStore": {"url": "jdbc:postgresql://db/druid", "credentialsSecret": "keys"},
        "zookeeper": {"hosts": ["zk:2181"]},
    });
    World::running(json!({"engine": "Druid", "version": "36.0.0", "druid": own, "cleaner": {"suspend": true}}))
}

/// The roles that change at each step, until all have.
fn steps(world: &mut World, version: &str) -> Vec<String> {
    let (mut steps, mut done) = (Vec::new(), std::collections::BTreeSet::new());
    world.edit(json!({"version": version}));
    while world.reason(ConditionType::Ready) != "Running" {
        let new = world.objects.iter().filter(|live| live.annotation(labels::VERSION) == version && !live.is_canary());
        let mut roles: Vec<_> =
            new.map(|live| live.label(labels::COMPONENT).to_owned()).filter(|role| done.insert(role.clone())).collect();
        roles.sort();
        steps.push(roles.join(" "));
        // The order must hold while the coordinator restarts.
        world.coordinator().process = None;
        let early = world.settle();
        assert!(!early.iter().any(|action| action.starts_with("apply Deployment")), "{early:?}");
        world.roll_out();
    }
    steps.retain(|step| !step.is_empty());
    steps
}

#[test]
fn an_upgrade_takes_the_roles_in_order_and_a_downgrade_in_reverse() {
    let mut world = druid();
    assert_eq!(steps(&mut world, "37.0.0"), ["historical", "controller worker", "broker", "router", "coordinator"]);
    assert_eq!(steps(&mut world, "36.0.0"), ["coordinator", "router", "broker", "controller worker", "historical"]);
}

#[test]
fn only_a_change_for_the_coordinator_or_the_controllers_waits_for_queries() {
    for (role, is_held) in [("controller", true), ("broker", false), ("historical", false)] {
        let mut world = druid();
        world.load = Some(Load { unfinished: 1, submitted: 0, ..IDLE });
        world.edit(json!({"druid": {role: {"properties": {"a": "b"}}}}));
        assert_eq!(world.reason(ConditionType::Ready) == "RolloutHeld", is_held, "{role}");
    }
}

#[test]
fn workers_that_the_brokers_count_on_stay_through_a_hold() {
    let mut world = druid();
    world.load = Some(Load { unfinished: 1, submitted: 0, ..IDLE });
    assert_eq!(world.edit(json!({"version": "37.0.0", "workers": {"replicas": 1}})), NOTHING);
    assert_eq!(world.edit(json!({"workers": {"replicas": 3}})), [r#"patch Deployment a-worker with {"replicas":3}"#]);
}

#[test]
fn a_role_that_does_not_start_keeps_its_old_pods_and_stops_the_later_stages() {
    let mut world = druid();
    let done = [world.edit(json!({"properties": {"a": "b"}})), world.wait("2h")].concat();
    let applied: Vec<_> = done.iter().filter(|action| action.starts_with("apply Deployment")).collect();
    assert_eq!(applied, ["apply Deployment a-historical"]);
    assert_eq!(
        world.child(Kind::Deployment, "a-historical")["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"],
        "0%"
    );
}

#[test]
fn no_second_coordinator_starts_under_another_zookeeper() {
    let done = druid().edit(json!({"druid": {"zookeeper": {"hosts": ["other:2181"]}}}));
    assert!(done.contains(&"apply Deployment a-coordinator".into()) && !done.concat().contains("canary"));
}
