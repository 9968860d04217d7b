//! Any write may fail, any pod may be slow, lost or stuck, and the spec may change at any step.

use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::*;
use crate::resources::Replacement;

/// No pod with this image starts.
const BROKEN: &str = "registry.test/broken:1";

struct Harsh {
    world: World,
    random: StdRng,
    /// How often things go wrong.
    trouble: f64,
    /// The revisions that cannot start, and the ConfigMaps that ask for a login.
    broken: BTreeSet<String>,
    logins: BTreeSet<String>,
}

impl Harsh {
    fn goes_wrong(&mut self) -> bool {
        self.random.random_bool(self.trouble)
    }

    fn edit(&mut self, may_be_broken: bool) {
        let mut pick = |choices: &[Value]| choices[self.random.random_range(0..choices.len())].clone();
        let exposures =
            [json!({}), json!({"ingress": {"host": "a.test"}}), json!({"service": {"type": "LoadBalancer"}})];
        let (login, exposure) = (pick(&[access::login(), Value::Null]), pick(&exposures));
        let mut change = json!({
            "version": pick(&[json!(484), json!(485)]),
            "image": pick(&[Value::Null, Value::Null, json!(may_be_broken.then_some(BROKEN))]),
            "workers": {"replicas": pick(&[json!(1), json!(4)]), "properties": pick(&[Value::Null, json!({"a": "b"})])},
            "trino": login, "ingress": null, "service": null,
        });
        if may_be_broken || !change["trino"].is_null() {
            merge(&mut change, &exposure);
        }
        merge(&mut self.world.stored.spec, &change);
        self.world.stored.metadata.generation = self.world.stored.metadata.generation.map(|it| it + 1);
    }

    fn pass(&mut self) {
        let mut plan = self.world.plan();
        if plan.records_first {
            self.world.stored.status = plan.status.clone();
        }
        let mut failed = Vec::new();
        for (group, actions) in plan.chains() {
            for action in actions {
                // A write may land and still be reported as failed.
                let (is_lost, is_reported) = (self.goes_wrong(), !self.goes_wrong());
                if !is_lost {
                    self.world.execute(action);
                    self.check();
                }
                if is_lost || !is_reported {
                    failed.push(group);
                    break;
                }
            }
        }
        failed.into_iter().for_each(|group| plan.refused(group, Reason::ApiError.with("refused")));
        if !self.goes_wrong() {
            self.world.stored.status = plan.status;
        }
    }

    /// One step of Kubernetes' controllers and kubelets.
    fn tick(&mut self) {
        let mut pods = std::mem::take(&mut self.world.pods);
        pods.retain(|pod| !pod.terminating || self.random.random_bool((self.trouble * 4.0).min(0.9)));
        for pod in pods.iter_mut().filter(|pod| !pod.is_of_job() && !pod.terminating) {
            let is_canary = pod.role.is_none();
            let mut owners = self.world.objects.iter().filter(|live| live.kind == Kind::Deployment);
            pod.terminating = self.random.random_bool(self.trouble / 20.0)
                || !owners.any(|live| live.is_canary() == is_canary && live.label(labels::POOL) == pod.pool);
            if self.broken.contains(&pod.revision) {
                pod.problem = Some("cannot start".into());
            } else if !self.random.random_bool(self.trouble * 2.0) {
                (pod.process, pod.unready_since) = (Some(pod.name.clone()), None);
            }
        }
        let serving =
            pods.iter().filter(|pod| pod.role == Some(Role::Coordinator) && pod.process.is_some() && !pod.terminating);
        let served = serving.count() > 0;
        for live in self.world.objects.iter_mut().filter(|live| live.kind == Kind::Deployment && !live.is_of_gateway())
        {
            if !self.random.random_bool(self.trouble) {
                roll(live, &mut pods, self.world.now);
            }
        }
        // Without a gateway, a good change has a gap.
        let serves =
            pods.iter().any(|pod| pod.role == Some(Role::Coordinator) && pod.process.is_some() && !pod.terminating);
        assert!(
            serves || !served || self.world.stored.spec["gateway"]["enabled"] == false,
            "a rollout left no coordinator"
        );
        for pod in pods.iter_mut().filter(|pod| pod.terminating) {
            pod.stuck_from.get_or_insert(self.world.now + SignedDuration::from_secs(90));
        }
        self.world.pods = pods;
        self.world.now += SignedDuration::from_secs(20);
        self.world.load = Some(Load { unfinished: self.goes_wrong().into(), ..Load::default() });
    }

    fn check(&mut self) {
        let objects = &self.world.objects;
        self.logins.extend(objects.iter().filter(|live| live.has_login()).map(|live| live.name().to_owned()));
        for live in objects.iter().filter(|live| live.kind == Kind::Deployment && !live.is_of_gateway()) {
            if live.body.to_string().contains(BROKEN) {
                assert!(live.is_canary(), "{} was given a revision that cannot start", live.name());
                self.broken.insert(live.template().revision);
            }
            let config = live.template().config;
            assert!(live.is_canary() || objects.iter().any(|live| live.name() == config), "{config} was pruned");
        }
        let is_exposed =
            objects.iter().any(|live| live.kind == Kind::Ingress || live.body["spec"]["type"] == "LoadBalancer");
        let reachable = |pod: &&Pod| pod.role == Some(Role::Coordinator) && !pod.is_stuck(self.world.now);
        let is_open = self.world.pods.iter().filter(reachable).any(|pod| !self.logins.contains(&pod.config));
        assert!(!(is_exposed && is_open), "a coordinator with no login is exposed");
    }
}

/// Takes a Deployment one step towards its spec.
fn roll(live: &mut Live, pods: &mut Vec<Pod>, now: Timestamp) {
    let (template, wanted) = (live.template(), live.replicas() as usize);
    let is_own = |pod: &Pod| (&pod.pool, pod.role) == (&template.pool, template.role);
    let is_new = |pod: &Pod| is_own(pod) && !pod.terminating && pod.revision == template.revision;
    let is = |way: Replacement| live.body["spec"]["strategy"] == json!(way.strategy());
    let makes_way = !is(Replacement::Gradual) && !is(Replacement::Surge)
        || pods.iter().any(|pod| is_new(pod) && pod.process.is_some());
    let makes_way = makes_way && live.body["spec"]["progressDeadlineSeconds"].is_null();
    let mut kept = 0;
    for pod in pods.iter_mut().filter(|pod| is_own(pod)) {
        kept += usize::from(is_new(pod));
        pod.terminating |= if is_new(pod) { kept > wanted } else { makes_way };
    }
    if kept < wanted
        && !(is(Replacement::Recreate) && pods.iter().any(|pod| is_own(pod) && pod.revision != template.revision))
    {
        let name = format!("{}-{}", live.name(), now.as_second());
        pods.push(Pod { name, address: Some([10, 0, 0, 1].into()), unready_since: Some(now), ..template.clone() });
    }
    let count =
        |test: &dyn Fn(&Pod) -> bool| pods.iter().filter(|pod| is_own(pod) && !pod.terminating && test(pod)).count();
    let ready = count(&|pod| pod.process.is_some());
    live.body["status"] = json!({
        "observedGeneration": live.body["metadata"]["generation"], "replicas": count(&|_| true),
        "updatedReplicas": count(&is_new), "readyReplicas": ready, "availableReplicas": ready,
    });
}

#[test]
fn no_broken_revision_gets_in_no_open_coordinator_is_exposed_and_it_converges() {
    let mut broken = 0;
    for seed in 0..16 {
        let has_gateway = seed % 2 == 0;
        let world = World::running(
            json!({"cleaner": {"suspend": true}, "rollout": {"maxWait": "2m"}, "gateway": {"enabled": has_gateway}}),
        );
        let random = StdRng::seed_from_u64(seed);
        let mut harsh = Harsh { world, random, trouble: 0.2, broken: BTreeSet::new(), logins: BTreeSet::new() };
        for step in 0..130 {
            if step == 100 {
                harsh.trouble = 0.0;
                harsh.edit(false);
            } else if step < 100 && harsh.random.random_bool(0.12) {
                harsh.edit(true);
            }
            harsh.pass();
            harsh.tick();
            harsh.check();
        }
        let world = &mut harsh.world;
        assert_eq!((world.pass(), world.reason(ConditionType::Ready)), (Vec::new(), "Running"), "seed {seed}");
        let count = |kind| world.objects.iter().filter(|live| live.kind == kind).count();
        assert_eq!(
            [count(Kind::Deployment), count(Kind::ConfigMap), world.status().revisions.len()],
            [2 + usize::from(has_gateway), 2, 1]
        );
        broken += harsh.broken.len();
    }
    assert!(broken > 16, "only {broken} broken revisions were tried");
}
