use super::*;

pub(super) fn login() -> Value {
    json!({"tls": {"endedAtProxy": true}, "authentication": [{"jwt": {"keysUrl": "https://id.test/keys"}}]})
}

fn service(world: &World) -> (&Value, &Value) {
    let spec = &world.child(Kind::Service, "a")["spec"];
    (&spec["type"], &spec["loadBalancerSourceRanges"])
}

#[test]
fn a_cluster_with_no_login_is_not_exposed() {
    for exposure in [json!({"ingress": {"host": "a.test"}}), json!({"service": {"type": "NodePort"}})] {
        let mut new = World::new(exposure.clone());
        assert_eq!((new.settle(), new.reason(ConditionType::Stalled)), (Vec::new(), "InvalidSpec"));
        assert_eq!(World::running(json!({})).edit(exposure.clone()), NOTHING);

        let mut locked = World::running(json!({"trino": login()}));
        assert_ne!(locked.edit(exposure), NOTHING);
        assert_eq!(
            (locked.edit(json!({"trino": null})), locked.reason(ConditionType::Stalled)),
            (Vec::new(), "InvalidSpec")
        );
    }
}

#[test]
fn one_that_is_open_already_goes_on_and_says_what_to_add() {
    let mut world = World::running(json!({"ingress": {"host": "a.test"}, "allowAnonymous": true}));
    assert_eq!(
        (world.edit(json!({"allowAnonymous": null})), world.reason(ConditionType::Ready)),
        (Vec::new(), "Running")
    );
    assert!(world.status().warnings[0].contains("allowAnonymous: true"));
    world.annotate(crate::api::request::SWEEP, "1");
    assert!(world.job().contains("sweep"));
    assert_eq!(world.edit(json!({"service": {"type": "LoadBalancer"}})), NOTHING);
}

#[test]
fn access_widens_only_when_the_old_coordinator_has_gone() {
    let mut world = World::running(json!({}));
    let spec = json!({"trino": login(), "ingress": {"host": "a.test"}, "service": {"type": "LoadBalancer"}});
    let before = [world.edit(spec), world.prove()].concat();
    assert!(before.contains(&"apply Deployment a-coordinator".into()) && !before.contains(&"apply Ingress a".into()));
    assert_eq!(
        (service(&world).0, world.reason(ConditionType::AccessReady)),
        (&json!("ClusterIP"), "WaitingForRollout")
    );
    assert!(world.roll_out().contains(&"apply Ingress a".into()));
    assert_eq!(service(&world).0, "LoadBalancer");
}

#[test]
fn access_narrows_while_a_change_waits() {
    let ranges = |ranges: &[&str]| json!({"service": {"type": "LoadBalancer", "loadBalancerSourceRanges": ranges}});
    let mut world =
        World::running(json!({"trino": login(), "ingress": {"host": "a.test"}, "service": {"type": "LoadBalancer"}}));
    assert!(world.edit(json!({"version": 485, "ingress": null})).contains(&"delete Ingress a".into()));
    world.edit(ranges(&["10.0.0.0/8"]));
    assert_eq!(*service(&world).1, json!(["10.0.0.0/8"]));
    world.edit(ranges(&["10.1.0.0/16", "192.168.0.0/16"]));
    assert_eq!(*service(&world).1, json!(["10.1.0.0/16"]));
    assert_eq!(world.edit(ranges(&[])), NOTHING);
    world.edit(json!({"service": null}));
    assert_eq!(service(&world), (&json!("ClusterIP"), &Value::Null));
}
