use super::*;

fn deleted(spec: Value) -> World {
    let mut world = World::running(json!({}));
    merge(&mut world.stored.spec, &spec);
    world.stored.metadata.deletion_timestamp = serde_json::from_value(json!(world.now)).unwrap();
    assert_eq!(world.settle(), ["delete Deployment a-worker", "delete Deployment a-coordinator"]);
    world
}

#[test]
fn sweeps_once_the_pods_are_gone() {
    let mut world = deleted(json!({}));
    assert_eq!(world.roll_out(), ["require EngineGone", "create Job a-sweep-1111-1"]);
    assert!(world.unfinished_job().unwrap().body["metadata"]["ownerReferences"].is_null());
    assert!(world.job().contains("--retire") && !world.job().contains("--release-bucket"));
    assert_eq!(
        world.finish_job(Summary { files: Some(Default::default()), ..Summary::default() }),
        ["delete Job a-sweep-1111-1"]
    );
    assert!(world.released && world.noticed("SpoolLeftBehind").is_none());
}

#[test]
fn an_invalid_spec_keeps_its_dry_run() {
    let mut world = deleted(json!({"cleaner": {"schedule": "never", "dryRun": true}, "podTemplate": {"typo": 1}}));
    world.roll_out();
    assert!(world.job().contains("--retire") && !world.job().contains("--delete"));
}

#[test]
fn always_lets_go_and_names_what_it_left() {
    type Trouble = fn(&mut World);
    let cases: [(Trouble, &str); 3] = [
        (|world| drop(world.wait("15m")), "the pods to stop"),
        (|world| drop((world.secrets.remove("keys"), world.roll_out())), "Secret keys does not exist"),
        (
            |world| {
                (0..3).for_each(|_| drop((world.roll_out(), world.wait("20s"), world.finish_job(failure("denied")))))
            },
            "denied",
        ),
    ];
    for (trouble, cause) in cases {
        let mut world = deleted(json!({}));
        trouble(&mut world);
        let notice = world.noticed("SpoolLeftBehind").unwrap();
        assert!(world.released && notice.contains(&format!("s3://one/{UID}")) && notice.contains(cause), "{notice}");
    }
}

#[test]
fn orphaned_pods_keep_their_spool() {
    let mut world = World::running(json!({}));
    world.stored.metadata.deletion_timestamp = serde_json::from_value(json!(world.now)).unwrap();
    world.stored.metadata.finalizers = Some(vec!["orphan".into()]);
    assert_eq!(world.settle(), NOTHING);
    assert!(world.released);
}
