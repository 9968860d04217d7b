//! config.properties, catalogs and other files.

use serde_json::{Value, json};

use super::{
    Draft,
    text::{self, Properties, properties},
    values::{is_empty, text},
};
use crate::{api::Role, engine::trino::check_property};

/// The properties of all pods, of the coordinator, and of the workers.
pub(super) struct Config(pub [Properties; 3]);

impl Config {
    pub fn take(draft: &mut Draft) -> Self {
        let keys = ["additionalConfigProperties", "server.coordinatorExtraConfig", "server.workerExtraConfig"];
        let mut maps = keys.map(|key| properties(&draft.values.take_lines(key)));
        // A property of the same name wins over these, as in the chart. The last of each is its default.
        for (map, key, property, default) in [
            (0, "server.config.query.maxMemory", "query.max-memory", "4GB"),
            (1, "coordinator.config.query.maxMemoryPerNode", "query.max-memory-per-node", "1GB"),
            (2, "worker.config.query.maxMemoryPerNode", "query.max-memory-per-node", "1GB"),
            (1, "coordinator.config.memory.heapHeadroomPerNode", "memory.heap-headroom-per-node", ""),
            (2, "worker.config.memory.heapHeadroomPerNode", "memory.heap-headroom-per-node", ""),
            (1, "coordinator.config.nodeScheduler.includeCoordinator", "node-scheduler.include-coordinator", "false"),
        ] {
            let value = draft.values.take_text(key);
            let is_overridden = maps[0].contains_key(property) || maps[map].contains_key(property);
            if is_overridden && !value.is_empty() && value != default {
                draft.note(key, &format!("not carried over, since {property} is set as a property too"));
            } else if !is_overridden && !value.is_empty() {
                maps[map].insert(property.into(), value);
            }
        }
        maps[0].extend(properties(&draft.values.take_lines("additionalNodeProperties")));
        Self(maps)
    }

    /// Takes a property out of every map, and gives the coordinator's value.
    pub fn remove(&mut self, key: &str) -> Option<String> {
        let [all, coordinator, workers] = self.0.each_mut().map(|map| map.remove(key));
        coordinator.or(all).or(workers)
    }

    pub fn get(&self, key: &str) -> Option<&String> {
        self.0[1].get(key).or(self.0[0].get(key))
    }

    pub fn carry(self, draft: &mut Draft) {
        let release =
            text(&draft.spec["version"]).split('-').next().and_then(|number| number.parse().ok()).unwrap_or(0);
        for (mut role, map) in ["", "coordinator.", "workers."].into_iter().zip(self.0) {
            let own = role;
            for (key, value) in map {
                let check = |role| check_property(&key, &key, role, release);
                let is_for_login =
                    key.starts_with("http-server.authentication.") || key.starts_with("password-authenticator.");
                role =
                    if own.is_empty() && (is_for_login || check(Role::Worker).is_err()) { "coordinator." } else { own };
                match check(if role == "workers." { Role::Worker } else { Role::Coordinator }) {
                    Err(invalid) => draft.note(&key, &format!("not carried over; {}", invalid.problem)),
                    // The coordinator's own map comes later, and wins.
                    Ok(()) => draft.at(&format!("{role}properties"))[&key] = draft.public(role, &key, &value),
                }
            }
        }
    }
}

/// A catalog or an event listener.
fn named(draft: &mut Draft, name: &str, file: &str) -> Value {
    let mut item = json!({"name": name, "properties": {}});
    for (key, value) in properties(file) {
        if text::is_secret(&key, &value) {
            item["secretProperties"][&key] = draft.hide(&format!("{name}.{key}"), &value);
        } else {
            item["properties"][key] = json!(value);
        }
    }
    item
}

pub(super) fn catalogs(draft: &mut Draft) {
    // The chart has these two unless they are set to null.
    let defaults =
        ["tpch", "tpcds"].map(|name| (name.into(), json!(format!("connector.name={name}\n{name}.splits-per-node=4"))));
    let mut catalogs = draft.values.take_map("additionalCatalogs");
    if !draft.values.is_null("catalogs") {
        catalogs.extend(defaults);
    }
    catalogs.extend(draft.values.take_map("catalogs"));
    for (name, file) in catalogs.into_iter().filter(|(_, file)| !is_empty(file)) {
        match file.as_str() {
            Some(file) => {
                let catalog = named(draft, &name.to_lowercase(), file);
                draft.push("trino.catalogs", catalog);
            }
            None => draft.note(&format!("catalogs.{name}"), "not carried over; the chart takes a catalog as text"),
        }
    }
    let listener = draft.values.take_lines("eventListenerProperties");
    if !listener.is_empty() {
        let listener = named(draft, "listener", &listener);
        draft.push("trino.eventListeners", listener);
    }
}

/// Returns the names of the coordinator's own files.
pub(super) fn files(draft: &mut Draft) -> Vec<String> {
    let own = [("coordinator", "Coordinator"), ("worker", "Workers")].map(|(role, pods)| {
        let files = draft.values.take_map(&format!("{role}.additionalConfigFiles"));
        files.iter().for_each(|(name, content)| draft.add_file(pods, name, &text(content)));
        files.into_iter().map(|(name, _)| name).collect::<Vec<_>>()
    });
    let level = draft.values.take_text("server.log.trino.level");
    let mut levels = draft.values.take_lines("additionalLogProperties");
    if !["", "INFO"].contains(&&*level) {
        levels.insert_str(0, &format!("io.trino={level}\n"));
    }
    if !levels.is_empty() {
        draft.add_file("All", "log.properties", &levels);
    }
    draft.values.take_if("kafka.mountPath", |path| path == "/etc/trino/schemas");
    if draft.values.get("kafka.mountPath").is_null() {
        for (name, content) in draft.values.take_map("kafka.tableDescriptions") {
            draft.add_file("All", &format!("schemas/{name}"), &text(&content));
        }
    }
    resource_groups(draft);
    session_properties(draft);
    let [coordinators, _] = own;
    coordinators
}

fn resource_groups(draft: &mut Draft) {
    if draft.values.take_text("resourceGroups.type") == "properties" {
        let file = draft.values.take_lines("resourceGroups.properties");
        return draft.add_file("Coordinator", "resource-groups.properties", &file);
    }
    let groups = draft.values.take_json("resourceGroups.resourceGroupsConfig");
    draft.set("trino.resourceGroups", groups);
}

fn session_properties(draft: &mut Draft) {
    let file = match &*draft.values.take_text("sessionProperties.type") {
        "properties" => draft.values.take_lines("sessionProperties.properties"),
        "configmap" => {
            let rules = draft.values.take_lines("sessionProperties.sessionPropertiesConfig");
            draft.add_file("Coordinator", "session-property-config.json", &rules);
            "session-property-config.configuration-manager=file\n\
             session-property-manager.config-file=/etc/trino/session-property-config.json\n"
                .into()
        }
        _ => return,
    };
    draft.add_file("Coordinator", "session-property-config.properties", &file);
}
