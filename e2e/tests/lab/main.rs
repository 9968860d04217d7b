//! Scenarios on the lab's real node. The Makefile picks them by module.

/// The operator against the API server, with real Jobs and stores but no engine.
mod api {
    mod admission;
    mod children;
    mod deletion;
    mod parity;
    mod platform;
    mod roots;
    mod storage;
}
/// Every backend, through the command line.
mod stores {
    pub mod backends;
    mod conformance;
    mod s3;
}
/// Queries on a real Trino, while things happen to it.
mod engine {
    mod drain;
    mod limits;
    pub mod locked;
    mod passing;
    mod rollout;
    mod safety;
    mod scale;
}
mod delivery;
/// Druid, on real PostgreSQL and ZooKeeper.
mod druid;
/// Clients behind the gateway, while things happen to the coordinator.
mod gateway;
mod iceberg;
/// Real programs beside a cluster.
mod neighbours;
/// Three nodes. It drains and silences them, so it runs alone.
mod nodes;
mod production;
/// The operator itself, on API servers of its own.
mod operator {
    mod access;
    mod changes;
    mod deadlines;
    mod faults;
    mod isolation;
    mod life;
    mod replicas;
    mod rights;
}
/// The soak. Tests start in the order of their names, so the others run beside it.
mod endurance;
mod spooling;
mod story;
/// From the last release to this build. It replaces the lab's operator, so it runs alone.
mod upgrade;
