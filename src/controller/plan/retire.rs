//! The record of spool roots: each is in status before its first use, and until it is empty.

use jiff::{SignedDuration, Timestamp};

use super::{
    super::views::Live, Action, FIRST_RETRY, LAST_RETRY, Plan, RECHECK, Situation, action::left_behind, backoff,
    jobs::Work,
};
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
const ATTEMPTS: i32 = 3;

/// What is to be done about a root.
enum Step {
    /// Pods use it, or may.
    Keep,
    WaitUntil(Timestamp),
    /// Something is missing that a Job would need.
    Blocked(String),
    Empty,
    /// Its volume has gone, was never bound or is someone else's, so it holds no file of ours.
    Forget,
    /// With why files may remain.
    GiveUp(String),
}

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
    let others: Vec<_> = plan.status.roots.extract_if(.., |root| !is_own(situation, root)).collect();
    for root in others {
        plan.notify(true, "ForeignRoot", format!("{} is another cluster's root, and is left alone", root.url));
        (plan.status.cleaner, plan.status.storage) = Default::default();
    }
}

fn is_own(situation: &Situation, root: &Root) -> bool {
    root.url.ends_with(&format!("/{}", situation.cluster.id.uid))
}

fn is_current(situation: &Situation, root: &Root) -> bool {
    let store = situation.cluster.store.as_ref();
    store.is_some_and(|store| store.roots(&situation.cluster.id.uid).iter().any(|url| store.root_id(url) == root.id()))
}

/// Two endpoints can be names of one server, and `claimName` can name the claim that `size` made.
fn may_be_in_use(situation: &Situation, store: &Store, url: &String) -> bool {
    let id = &situation.cluster.id;
    match (store, &situation.cluster.store) {
        (Store::Volume(old), Some(Store::Volume(current))) => old.claim(&id.name) == current.claim(&id.name),
        (_, current) => current.as_ref().is_some_and(|current| current.roots(&id.uid).contains(url)),
    }
}

/// When the cluster is being deleted, its pods must have gone.
fn next_step(situation: &Situation, root: &Root) -> Step {
    let Situation { stored, cluster, observed, now, .. } = *situation;
    let (id, is_deleting) = (root.id(), situation.is_deleting());
    let is_in_use = observed.deployments().any(|live| !live.is_rolled_out() || live.template().roots.contains(&id))
        || observed.engine_pods().any(|pod| pod.roots.contains(&id) && pod.may_have_queries(now));
    // A root that was failing before deletion does not get to wait out its backoff.
    let must_wait =
        |retry: &Timestamp| now < *retry && (!is_deleting || root.attempts < ATTEMPTS && root.error.is_some());
    match observed.missing(job::references(cluster, &root.store)) {
        _ if is_current(situation, root) => Step::Keep,
        _ if root.error.is_some() && stored.request(request::FORGET_ROOT) == Some(&root.url) => {
            Step::GiveUp("a person gave it up".into())
        }
        _ if is_in_use && !is_deleting => Step::Keep,
        _ if has_no_volume(situation, root) => Step::Forget,
        Some(missing) if is_deleting || !root.provisioned => {
            Step::GiveUp(missing.split(';').next().unwrap_or_default().into())
        }
        Some(missing) => Step::Blocked(missing),
        None => root.retry_time.filter(must_wait).map_or(Step::Empty, Step::WaitUntil),
    }
}

fn has_no_volume(situation: &Situation, root: &Root) -> bool {
    let Store::Volume(volume) = &root.store else { return false };
    let claim = situation.observed.found(Kind::PersistentVolumeClaim, &volume.claim(&situation.cluster.id.name));
    let is_ours = |claim: &Live| volume.claim_name.is_some() || claim.was_made_for(&situation.cluster.id.name);
    !claim.is_some_and(|claim| claim.object.is_bound() && !claim.object.is_terminating() && is_ours(&claim.object))
}

/// Takes each root's next step, up to the first that needs a Job.
pub(super) fn next<'a>(situation: &Situation<'a>, plan: &mut Plan) -> Option<Work<'a>> {
    let last = situation.is_deleting();
    for root in situation.stored.status.roots.iter().filter(|root| is_own(situation, root)) {
        let id = root.id();
        match next_step(situation, root) {
            Step::Keep => {}
            Step::WaitUntil(time) => plan.wake_at(time),
            Step::Blocked(missing) => update(&id, plan, |root| root.error = Some(missing)),
            Step::GiveUp(why) => forget(&id, Some(&why), plan),
            Step::Forget => {
                release_claim(situation, root, plan);
                forget(&id, None, plan);
            }
            Step::Empty => {
                update(&id, plan, |root| root.retiring = true);
                let (store, keep_root) = (&root.store, may_be_in_use(situation, &root.store, &root.url));
                return Some(Work {
                    task: Task::Retire { root: id, last },
                    store,
                    urls: vec![root.url.clone()],
                    keep_root,
                });
            }
        }
    }
    None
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
        None if last && files.live.files > 0 => {
            forget(
                id,
                Some(&format!("{left} stayed, among them results that a cluster of this name may still serve")),
                plan,
            );
        }
        None if last => forget(id, Some(&format!("{left} stayed, for spec.cleaner's minAge or dryRun")), plan),
        Some(error) if attempts >= patience => forget(id, Some(error), plan),
        error => {
            let pause = if error.is_some() {
                backoff(attempts, FIRST_RETRY, LAST_RETRY)
            } else if files.live.files > 0 {
                // Results wait out their time to live.
                SignedDuration::from_mins(15)
            } else {
                situation.cluster.spec.cleaner.min_age.0.max(RECHECK)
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
fn forget(id: &str, problem: Option<&str>, plan: &mut Plan) {
    let forgotten: Vec<_> = plan.status.roots.extract_if(.., |root| root.id() == id).collect();
    for (root, problem) in forgotten.iter().zip(problem) {
        plan.notify(true, "SpoolLeftBehind", left_behind(&root.url, problem));
    }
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
        return Some(Work::on(store, uid, Task::Remove { uid: uid.clone() }));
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
