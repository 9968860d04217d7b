//! The names that Druid gives to spool files:
//!
//! ```text
//! [query-results/]controller_<task>/stage_<n>/worker_<n>/taskId_<worker task>/<any name>
//! [query-results/]controller_<task>/stage_<n>/worker_<n>/__success
//! ```
//!
//! A task's shuffle files and its results have different lives, so each counts as a query of its own.

const RESULTS: &str = "query-results/";
const CONTROLLER: &str = "controller_";

/// The folder of the controller that owns a file, or one of the folders above it.
pub fn query_of(key: &str) -> Option<&str> {
    let (folder, rest) = key.strip_prefix(RESULTS).unwrap_or(key).split_once('/')?;
    folder.strip_prefix(CONTROLLER).filter(|task| !task.is_empty() && !task.starts_with('.'))?;
    let numbered = |part: &str, stem: &str| {
        part.strip_prefix(stem).is_some_and(|number| !number.is_empty() && number.bytes().all(|c| c.is_ascii_digit()))
    };
    let is_inside = match rest.splitn(4, '/').collect::<Vec<_>>()[..] {
        [""] => true,
        [stage, ""] => numbered(stage, "stage_"),
        [stage, worker, "" | "__success"] => numbered(stage, "stage_") && numbered(worker, "worker_"),
        [stage, worker, task, _] => {
            numbered(stage, "stage_") && numbered(worker, "worker_") && task.starts_with("taskId_")
        }
        _ => false,
    };
    is_inside.then(|| &key[..key.len() - rest.len() - 1])
}

pub(super) fn is_results(query: &str) -> bool {
    query.starts_with(RESULTS)
}

pub(super) fn task_of(query: &str) -> &str {
    let folder = query.strip_prefix(RESULTS).unwrap_or(query);
    folder.strip_prefix(CONTROLLER).unwrap_or(folder)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn other_files_are_foreign() {
        for key in [
            "controller_a",
            "controller_/stage_0/",
            "controller_a/notes.txt",
            "controller_a/stage_0/notes.txt",
            "controller_a/stage_x/worker_0/__success",
            "controller_a/stage_0/worker_0/notes.txt",
            "controller_a/stage_0/worker_0/backup/part_0",
            "backup/controller_a/stage_0/worker_0/__success",
            "query-results/",
            "query-results/query-results/controller_a/stage_0/worker_0/__success",
        ] {
            assert_eq!(query_of(key), None, "{key}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_file_and_folder_of_a_task_is_its_own(
            task in "(query-|compact_|controller_)[-:. _a-zé0-9]{1,20}",
            results in any::<bool>(),
            rest in "(stage_[0-9]{1,2}/(worker_[0-9]{1,2}/(__success|taskId_[a-z]{1,5}/(part_0|sort/a)?)?)?)?",
        ) {
            let key = format!("{}controller_{task}/{rest}", if results { RESULTS } else { "" });
            let query = query_of(&key).unwrap();
            prop_assert_eq!((task_of(query), is_results(query)), (&*task, results));
        }

        #[test]
        fn a_query_is_a_folder_of_its_key(key in "(query-results/|controller_|stage_0/|worker_1/|/|.){0,8}") {
            prop_assert!(query_of(&key).is_none_or(|query| key[query.len()..].starts_with('/')));
        }
    }
}
