//! Whatever goes wrong on the way, a cluster ends as it does when nothing does.

use e2e::{
    Result,
    bare::{
        Bare,
        layer::{Supervisor, Trouble},
        path,
    },
    eventually, holds,
    kubernetes::{merge, text},
};
use futures::{StreamExt, TryStreamExt, stream};
use querycluster::resources::Kind;
use serde_json::{Value, json};

use super::life::{Life, elaborate};

/// Creates a cluster, updates its workers, and takes it through a held rollout.
async fn grow(life: &Life) -> Result<()> {
    let mut spec = json!({"serviceAccount": {"annotations": {"role": "a"}}});
    life.apply(&spec).await?;
    life.until("Running").await?;
    merge(&mut spec, &json!({"workers": {"replicas": 3, "properties": {"a": "b"}}, "networkPolicy": {}}));
    life.apply(&spec).await?;
    life.until("Running").await?;
    merge(
        &mut spec,
        &json!({"version": "485", "rollout": {"strategy": "InPlace"}, "networkPolicy": null, "allowAnonymous": true, "ingress": {"host": "example.com"}}),
    );
    life.apply(&spec).await?;
    life.until("RolloutHeld").await?;
    life.annotate("roll-now", "go").await
}

async fn undisturbed(bare: &Bare) -> Result<String> {
    let life = Life::new(&bare.admin, "undisturbed").await?;
    let _operator = Supervisor::start(bare, &life.namespace, Trouble::None);
    grow(&life).await?;
    life.snapshot().await
}

/// Returns how many faults there were.
async fn disturbed(bare: &Bare, namespace: &str, trouble: Trouble, expected: &str) -> Result<usize> {
    let life = Life::new(&bare.admin, namespace).await?;
    let operator = Supervisor::start(bare, namespace, trouble);
    grow(&life).await?;
    life.expect(expected).await?;
    life.delete().await?;
    for kind in [Kind::Deployment, Kind::Job, Kind::ServiceAccount] {
        assert_eq!(bare.admin.list(&path(kind, namespace)).await?, [Value::Null; 0], "{trouble:?}");
    }
    Ok(operator.faults())
}

fn expect_secrets_made_once_and_a_last_sweep(bare: &Bare, runs: &[String]) -> Result<()> {
    let requests = bare.requests()?;
    for namespace in runs {
        let made = || requests.iter().filter(|request| request.namespace == *namespace && request.code == 201);
        assert_eq!(made().filter(|request| request.resource == "secrets").count(), 2, "{namespace}");
        assert!(made().any(|request| request.name.contains("-sweep-")), "{namespace}");
        // A root is in status before any pod can use it.
        let mut stored = requests.iter().filter(|it| it.namespace == *namespace && it.is_write() && it.code < 300);
        let first = stored.find(|it| ["queryclusters/status", "deployments", "jobs"].contains(&&*it.resource));
        assert_eq!(first.map(|it| &*it.resource), Some("queryclusters/status"), "{namespace}");
    }
    Ok(())
}

#[tokio::test]
async fn a_crash_before_or_after_every_write() -> Result<()> {
    let bare = Bare::start("").await?;
    let (expected, mut runs) = (undisturbed(&bare).await?, Vec::new());
    for first in (1..).step_by(3) {
        let points = (first..first + 3)
            .flat_map(|write| [false, true].map(|after| (format!("crash-{write}-{after}"), write, after)));
        runs.extend(points.clone().map(|(namespace, ..)| namespace));
        let run = async |(namespace, write, after): (String, usize, bool)| {
            disturbed(&bare, &namespace, Trouble::Crash { write, after }, &expected).await
        };
        let crashes: Vec<_> = stream::iter(points).map(run).buffered(6).try_collect().await?;
        if !crashes.contains(&1) {
            println!("a life has about {first} writes");
            assert!(first > 30);
            break;
        }
    }
    expect_secrets_made_once_and_a_last_sweep(&bare, &runs)
}

#[tokio::test]
async fn stale_caches_lost_events_and_refusals() -> Result<()> {
    let bare = Bare::start("").await?;
    let expected = undisturbed(&bare).await?;
    let runs: Vec<_> = (1..=4).map(|seed| format!("noise-{seed}")).collect();
    let run =
        runs.iter().zip(1..).map(|(namespace, seed)| disturbed(&bare, namespace, Trouble::Noise { seed }, &expected));
    let faults = futures::future::try_join_all(run).await?;
    assert!(faults.iter().all(|faults| *faults > 10), "{faults:?}");
    expect_secrets_made_once_and_a_last_sweep(&bare, &runs)
}

#[tokio::test]
async fn a_name_used_again_at_once_and_a_restart_of_the_api_server() -> Result<()> {
    let mut bare = Bare::start("").await?;
    let life = Life::new(&bare.admin, "again").await?;
    let _operator = Supervisor::start(&bare, "again", Trouble::Noise { seed: 7 });
    life.apply(&json!({})).await?;
    let (expected, old) = (life.snapshot().await?, text(&life.until("Running").await?["metadata"]["uid"]));

    // A person who will not wait takes the finalizer off, so the old one's clean-up is under way.
    life.admin.delete(&life.path()).await?;
    let stopping =
        async || holds(life.admin.list(&path(Kind::Deployment, "again")).await?.len() < 3, "every Deployment");
    eventually(120, "the clean-up to begin", stopping).await?;
    life.admin.patch(&life.path(), json!({"metadata": {"finalizers": null}})).await?;
    life.apply(&json!({})).await?;
    life.until("NameTaken").await?;
    life.admin.collect_garbage("again").await?;
    for job in
        life.admin.list(&format!("{}?labelSelector=querycluster.dev/uid={old}", path(Kind::Job, "again"))).await?
    {
        assert!(job.to_string().contains(&format!("--spool=s3://acme-spool/{old}")), "{job}");
        life.admin.delete(&e2e::bare::node::path_of(Kind::Job, &job)).await?;
    }
    let deletes = |bare: &Bare| {
        let requests = bare.requests()?.into_iter();
        e2e::Result::<_>::Ok(
            requests.filter(|it| it.verb == "delete" && it.code < 300 && it.resource != "jobs").count(),
        )
    };
    let before = deletes(&bare)?;
    life.expect(&expected).await?;
    assert_eq!(deletes(&bare)?, before, "something of the new cluster was deleted");

    bare.restart().await?;
    life.admin.delete(&format!("{}/analytics", path(Kind::Service, "again"))).await?;
    life.expect(&expected).await
}

#[tokio::test]
async fn one_spec_after_another_ends_as_the_other_alone() -> Result<()> {
    let bare = Bare::start("").await?;
    bare.admin.add_optional_kinds().await?;
    let mut routed = elaborate();
    merge(
        &mut routed,
        &json!({"ingress": {"gateway": {"name": "public"}}, "trino": {"tls": {"internal": true}}, "monitoring": null}),
    );
    let specs = [elaborate(), json!({"rollout": {"maxWait": "0s"}}), routed];
    let changing = Life::new(&bare.admin, "changing").await?;
    let _operator = Supervisor::start(&bare, "changing", Trouble::None);
    for (index, spec) in specs.iter().chain([&specs[0]]).enumerate() {
        let fresh = Life::new(&bare.admin, &format!("fresh-{index}")).await?;
        let _operator = Supervisor::start(&bare, &fresh.namespace, Trouble::None);
        fresh.apply(spec).await?;
        changing.apply(&json!({"properties": {"node.environment": "mine"}})).await?;
        changing.until("InvalidSpec").await?;
        changing.apply(spec).await?;
        changing.expect(&fresh.snapshot().await?).await?;
    }
    Ok(())
}
