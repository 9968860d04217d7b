//! The ways in that users have: Helm, plain manifests, GitOps and the kubectl plugin.

mod gitops;
mod install;

/// The path of a tool that is not on the lab's own.
async fn checker(name: &str) -> e2e::Result<String> {
    Ok(format!("{}/{name}", e2e::shell::run("lab checkers").await?.trim()))
}
