//! The record of spool roots: each is in status before its first use, and until it is empty.

use super::{Action, Plan, Situation, backoff};
use crate::{
    api::{
        DeletionPolicy, Store, request,
        status::{Finding, Reason, Root, Status},
    },
    resources::{
        Kind,
        job::{self, Task},
        labels,
    },
    sweep::Summary,
};

/// After this many failures, deletion gives a root up, and one that never worked is taken for a typing mistake.
pub(super) const ATTEMPTS: i32 = 3;

type Work<'a> = (Task, &'a Store, Vec<String>);

/// Tells whether status held the spec's roots already.
pub(super) fn record_roots(situation: &Situation, plan: &mut Plan) -> bool {
    disown_others(situation, plan);
    let Some(store) = &situation.cluster.store else { return true };
    let mut all_known = true;
    for url in store.roots(&situation.cluster.id.uid) {
        let new = Root {
            url,
            store: store.clone(),
            provisioned: false,
            retiring: false,
            attempts: 0,
            retry_time: None,
            error: None,
        };
        match plan.status.roots.iter_mut().find(|root| root.id() == new.id()) {
            Some(root) => *root = Root { provisioned: root.provisioned, ..new },
            None => {
                plan.status.roots.push(new);
                all_known = false;
            }
        }
    }
    all_known
}

/// A status restored from a backup is that of the original, which may still be running.
pub(super) fn disown_others(situation: &Situation, plan: &mut Plan) {
    let suffix = format!("/{}", situation.cluster.id.uid);
    let others: Vec<_> = plan.status.roots.extract_if(.., |root| !root.url.ends_with(&suffix)).collect();
    for root in others {
        plan.notify(true, "ForeignRoot", format!("{} is another cluster's root, and is left alone", root.url));
        (plan.status.cleaner, plan.status.storage) = Default::default();
    }
}

fn is_current(situation: &Situation, root: &Root) -> bool {
    let store = situation.cluster.store.as_ref();
    store.is_some_and(|store| store.roots(&situation.cluster.id.uid).iter().any(|url| store.root_id(url) == root.id()))
}

/// Two endpoints can be names of one server, and `claimName` can name the claim that `size` made.
pub(super) fn may_be_in_use(situation: &Situation, store: &Store, url: &String) -> bool {
    let id = &situation.cluster.id;
    match (store, &situation.cluster.store) {
        (Store::Volume(old), Some(Store::Volume(current))) => old.claim(&id.name) == current.claim(&id.name),
        (_, current) => current.as_ref().is_some_and(|current| current.roots(&id.uid).contains(url)),
    }
}

/// The next old root that no pod uses any more.
pub(super) fn next<'a>(situation: &Situation<'a>, plan: &mut Plan) -> Option<Work<'a>> {
    let Situation { stored, cluster, observed, now, .. } = *situation;
    if cluster.spec.cleaner.suspend || cluster.spec.cleaner.dry_run {
        return None;
    }
    for root in stored.status.roots.iter().filter(|root| !is_current(situation, root)) {
        let id = root.id();
        if root.error.is_some() && stored.request(request::FORGET_ROOT) == Some(&root.url) {
            forget(&id, Some("a person gave it up"), plan);
            continue;
        }
        let in_template = observed.deployments().any(|live| {
            let roots = live.body["spec"]["template"]["metadata"]["annotations"][labels::ROOTS].as_str();
            !live.is_rolled_out() || roots.is_some_and(|roots| roots.contains(&id))
        });
        if in_template
            || observed.engine_pods().any(|pod| pod.roots.contains(&id))
            || is_without_files(situation, root, plan)
        {
            continue;
        }
        match (observed.missing(job::references(cluster, &root.store)), root.retry_time) {
            (Some(missing), _) if !root.provisioned => forget(&id, Some(&missing), plan),
            (Some(missing), _) => update(&id, plan, |root| root.error = Some(missing)),
            (None, Some(retry)) if now < retry => plan.wake_at(retry),
            (None, _) => {
                update(&id, plan, |root| root.retiring = true);
                return Some((Task::Retire { root: id, last: false }, &root.store, vec![root.url.clone()]));
            }
        }
    }
    None
}

/// Forgets a root on a claim that has gone or was never bound, and tells whether it did.
pub(super) fn is_without_files(situation: &Situation, root: &Root, plan: &mut Plan) -> bool {
    let Store::Volume(volume) = &root.store else { return false };
    let claim = situation.observed.found(Kind::PersistentVolumeClaim, &volume.claim(&situation.cluster.id.name));
    if claim.is_some_and(|claim| claim.object.body["status"]["phase"] == "Bound" && !claim.object.is_going()) {
        return false;
    }
    release_claim(situation, root, plan);
    forget(&root.id(), None, plan);
    true
}

pub(super) fn record(situation: &Situation, id: &str, last: bool, summary: &Summary, plan: &mut Plan) {
    let Some(root) = plan.status.roots.iter().find(|root| root.id() == id).cloned() else { return };
    // The spec may have put the root to use again while the Job ran.
    if !last && !root.retiring {
        plan.status.storage = None;
        return;
    }
    let files = summary.files.unwrap_or_default();
    let left = files.spool_left();
    let error = summary.error.clone().or(summary.files.is_none().then(|| "the Job left no report".into()));
    let attempts = root.attempts + i32::from(error.is_some());
    let patience = match (last, root.provisioned) {
        (true, false) => 1,
        (false, true) => i32::MAX,
        _ => ATTEMPTS,
    };
    match &error {
        None if left.files == 0 => {
            if summary.released {
                release_claim(situation, &root, plan);
            }
            let foreign =
                if files.foreign.files > 0 { format!(", and left {} not ours", files.foreign) } else { String::new() };
            plan.notify(false, "RootRetired", format!("deleted {} in {}{foreign}", files.deleted, root.url));
            forget(id, None, plan);
        }
        None if last => forget(id, Some(&format!("{left} stayed, for spec.cleaner's minAge or dryRun")), plan),
        Some(error) if attempts >= patience => forget(id, Some(error), plan),
        error => {
            let pause = if error.is_some() {
                backoff(attempts, 5, 3600)
            } else if files.live.files > 0 {
                // Results wait out their time to live.
                jiff::SignedDuration::from_mins(15)
            } else {
                situation.cluster.spec.cleaner.min_age.0.max(backoff(1, 15, 15))
            };
            update(id, plan, |root| {
                (root.attempts, root.retry_time, root.error) = (attempts, Some(situation.now + pause), error.clone())
            });
        }
    }
}

fn release_claim(situation: &Situation, root: &Root, plan: &mut Plan) {
    let Situation { cluster, observed, .. } = *situation;

    if let Store::Volume(volume) = &root.store
        && volume.claim_name.is_none()
        && cluster.deletion_policy() == DeletionPolicy::Delete
        && let Some(claim) = observed.found(Kind::PersistentVolumeClaim, &volume.claim(&cluster.id.name))
        && claim.object.label(labels::CLUSTER_UID) == cluster.id.uid
        && !may_be_in_use(situation, &root.store, &root.url)
    {
        plan.cleaner_actions.push(Action::Delete((&claim.object).into()));
    }
}

fn update(id: &str, plan: &mut Plan, change: impl FnOnce(&mut Root)) {
    if let Some(root) = plan.status.roots.iter_mut().find(|root| root.id() == id) {
        change(root);
    }
}

/// `problem` is why files may remain.
pub(super) fn forget(id: &str, problem: Option<&str>, plan: &mut Plan) {
    let forgotten: Vec<_> = plan.status.roots.extract_if(.., |root| root.id() == id).collect();
    for (root, problem) in forgotten.iter().zip(problem) {
        plan.notify(true, "SpoolLeftBehind", left_behind(&root.url, problem));
    }
}

pub(super) fn left_behind(url: &str, why: &str) -> String {
    let uid = url.rsplit('/').next().unwrap_or_default();
    format!(
        "files may remain in {url}; `querycluster sweep --spool {url} --abandoned {uid} --delete` removes them. The cause: {why}"
    )
}

pub(super) fn stuck(status: &Status) -> Option<Finding> {
    let (url, error) = status.roots.iter().find_map(|root| Some((&root.url, root.error.as_ref()?)))?;
    Some(Reason::SweepFailed.with(format!(
        "cannot empty {url}, which is out of use: {error}. To give it up, set the annotation {} to that URL",
        request::FORGET_ROOT
    )))
}

/// The roots of a vanished cluster, if a person has named one that the last sweep reported.
pub(super) fn removal<'a>(situation: &Situation, store: &'a Store, plan: &mut Plan) -> Option<Work<'a>> {
    let status = &mut plan.status.cleaner;
    let named = situation.stored.request(request::REMOVE_ROOT);
    // Taking the annotation off makes way for naming the same root again.
    status.last_removal = status.last_removal.take().filter(|_| named.is_some());
    let uid = named.filter(|uid| Some(*uid) != status.last_removal.as_ref())?;
    if status.abandoned_roots.contains(uid)
        && !situation.observed.neighbours.contains(uid)
        && *uid != situation.cluster.id.uid
    {
        return Some((Task::Remove { uid: uid.clone() }, store, store.roots(uid)));
    }
    status.last_removal = Some(uid.clone());
    plan.notify(
        true,
        "RootNotRemoved",
        format!("{uid:.64} is not among status.cleaner.abandonedRoots, so nothing was removed"),
    );
    None
}

pub(super) fn record_removal(uid: &str, summary: &Summary, plan: &mut Plan) {
    plan.status.cleaner.last_removal = Some(uid.into());
    let files = summary.files.unwrap_or_default();
    let left = (files.spool_left().files > 0)
        .then(|| format!("{} stayed, for spec.cleaner's minAge or dryRun", files.spool_left()));
    match summary.error.clone().or(left) {
        Some(why) => plan.notify(true, "RootNotRemoved", format!("the root of {uid} is not empty: {why}")),
        None => {
            plan.status.cleaner.abandoned_roots.retain(|abandoned| abandoned != uid);
            plan.notify(false, "RootRemoved", format!("deleted {} in the root of {uid}", files.deleted));
        }
    }
}
