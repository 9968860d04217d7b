//! `kubectl querycluster status`

use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use serde_json::json;

use super::Target;
use crate::{
    api::status::{ConditionType, Reason, SweepRecord},
    cli::output,
    controller::Stored,
};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: Target,
}

impl Arguments {
    pub async fn run(self) -> anyhow::Result<()> {
        let remote = self.target.find().await?;
        let (cluster, next) = (&remote.cluster, next_steps(&remote.cluster));
        let all = json!({"name": cluster.name_any(), "namespace": cluster.namespace(), "status": cluster.status, "nextSteps": next});
        output::either(remote.format, &all, || screen(cluster, &next, Timestamp::now()))?;
        anyhow::ensure!(is_healthy(cluster), "{} is not healthy", cluster.name_any());
        Ok(())
    }
}

fn is_healthy(cluster: &Stored) -> bool {
    let holding = |kind| cluster.status.condition(kind).filter(|condition| condition.holds());
    Some(cluster.status.observed_generation) == cluster.metadata.generation
        && holding(ConditionType::Ready)
            .is_some_and(|ready| ready.is(Reason::Stopped) || holding(ConditionType::Available).is_some())
}

fn screen(cluster: &Stored, next_steps: &[String], now: Timestamp) -> String {
    let (status, cleaner) = (&cluster.status, &cluster.status.cleaner);
    let when = |time: Timestamp| {
        let apart = SignedDuration::from_secs(now.duration_since(time).as_secs());
        if apart.is_negative() { format!("in {:#}", apart.abs()) } else { format!("{apart:#} ago") }
    };
    let condition = |kind| status.condition(kind).map(|it| format!("{}: {}", it.reason, it.message));
    let sweep = |sweep: &SweepRecord| {
        let result = sweep.error.clone().or(sweep.files.map(|files| files.to_string())).unwrap_or("no report".into());
        format!("{}: {result}", when(sweep.time))
    };
    let version = cluster.spec["version"].to_string().replace('"', "");
    let id = cluster.identity();
    let revisions: Vec<_> = status.revisions.iter().map(|it| format!("{} {}", it.name, it.phase)).collect();
    let mut rows = vec![
        (
            "Cluster",
            Some(format!("{}/{}, {} {version}", id.namespace, id.name, status.engine.as_deref().unwrap_or("version"))),
        ),
        ("Health", condition(ConditionType::Ready)),
        ("Revisions", (revisions.len() > 1).then(|| revisions.join(", "))),
        ("Workers", status.workers.as_ref().map(|workers| format!("{workers} ready"))),
        (
            "Queries",
            Some(
                status
                    .queries
                    .map_or("not known".into(), |queries| format!("{queries} running or waiting, in the last minute")),
            ),
        ),
        ("Storage", condition(ConditionType::StorageReady)),
        ("Last sweep", cleaner.last_sweep.as_ref().map(sweep).or(condition(ConditionType::SpoolClean))),
        ("Last dry run", cleaner.last_dry_run.as_ref().map(sweep)),
        ("All sweeps", (cleaner.sweeps > 0).then(|| format!("{} have freed {}", cleaner.sweeps, cleaner.total_freed))),
        ("Next sweep", cleaner.next_sweep_time.map(when)),
    ];
    rows.extend(status.warnings.iter().map(|warning| ("Warning", Some(warning.clone()))));
    rows.extend(next_steps.iter().map(|step| ("Next step", Some(step.clone()))));
    rows.into_iter().filter_map(|(label, value)| Some(format!("{label:<14}{}\n", value?))).collect()
}

fn next_steps(cluster: &Stored) -> Vec<String> {
    let (status, id) = (&cluster.status, cluster.identity());
    if Some(status.observed_generation) != cluster.metadata.generation {
        return vec![format!("the operator has not seen this spec; check that it runs, and watches {}", id.namespace)];
    }
    let (this, pods) =
        (format!("-n {} {}", id.namespace, id.name), format!("-n {} -l querycluster.dev/uid={}", id.namespace, id.uid));
    let commands = [
        (Reason::InvalidSpec, format!("correct that field: kubectl edit qc {this}")),
        (Reason::ConfigRefused, format!("remove or move what the engine names: kubectl edit qc {this}")),
        (Reason::PodFailing, format!("look at the pods: kubectl describe pods {pods}")),
        (Reason::JobCannotStart, format!("look at the Job: kubectl describe jobs,pods {pods}")),
        (Reason::ClaimPending, format!("look at the claim: kubectl describe pvc {pods}")),
        (Reason::ReferenceMissing, "create what is missing; the cluster then goes on by itself".into()),
        (Reason::ProvisioningFailed, "mend the key, the policy or the address; the check is retried".into()),
        (Reason::RolloutHeld, format!("wait, or fail the running queries: kubectl querycluster restart --now {this}")),
        (Reason::NoRoom, format!("add room, or change it in place: kubectl querycluster restart --now {this}")),
        (Reason::Paused, format!("unset spec.reconcilePaused: kubectl edit qc {this}")),
        (Reason::SweepFailed, format!("mend the cause, then try again: kubectl querycluster clean {this}")),
    ];
    let applies = |reason: &Reason| status.conditions.iter().any(|condition| condition.is(*reason));
    let removal =
        |uid| format!("if cluster {uid} is gone for good: kubectl querycluster clean --abandoned {uid} {this}");
    let steps = commands.into_iter().filter(|(reason, _)| applies(reason)).map(|(_, step)| step);
    steps.chain(status.cleaner.abandoned_roots.iter().map(removal)).collect()
}
