//! config.properties, catalogs and other files.

use serde_json::{Value, json};

use super::{
    Draft,
    properties::{Properties, properties},
    secrets::{has_reference, is_secret},
    stop,
    values::{is_empty, text},
};
use crate::{
    api::{Invalid, Role},
    engine::trino::{check_property, why_needless},
};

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
        // The chart lets a role's own file win over the one that it makes.
        for (map, role) in maps[1..].iter_mut().zip(["coordinator", "worker"]) {
            let own = ["node.properties", "config.properties"].map(|name| draft.values.take_file(role, name));
            map.extend(own.iter().flatten().flat_map(|file| properties(file)));
        }
        for map in &mut maps {
            map.retain(|key, value| {
                ![
                    ("http-server.http.port", "8080"),
                    ("http-server.http.enabled", "true"),
                    ("plugin.dir", "/usr/lib/trino/plugin"),
                ]
                .contains(&(key, value))
            });
        }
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
        for (own, map) in ["", "coordinator.", "workers."].into_iter().zip(self.0) {
            for (key, value) in map {
                if let Some(why) = why_needless(&key, release) {
                    draft.note(&key, &format!("not carried over; {why}"));
                    continue;
                }
                let is_for_login =
                    key.starts_with("http-server.authentication.") || key.starts_with("password-authenticator.");
                let fits = |role| check_property(&key, &key, &value, role, release).is_ok();
                let is_for_coordinator = is_for_login || !fits(Role::Worker) && fits(Role::Coordinator);
                let role = if own.is_empty() && is_for_coordinator { "coordinator." } else { own };
                // The coordinator's own map comes later, and wins.
                draft.at(&format!("{role}properties"))[&key] = draft.public(role, &key, &key, &value);
            }
        }
    }
}

/// A catalog or an event listener.
fn named(draft: &mut Draft, name: &str, file: &str) -> Value {
    let mut item = json!({"name": name, "properties": {}});
    for (key, value) in properties(file) {
        let label = format!("{name}.{key}");
        if is_secret(&key, &value) && !has_reference(&value) {
            item["secretProperties"][&key] = draft.hide(&label, &value);
        } else {
            item["properties"][&key] = draft.public("", &label, &key, &value);
        }
    }
    item
}

pub(super) fn catalogs(draft: &mut Draft, config: &mut Config) -> Result<(), Invalid> {
    let management = config.remove("catalog.management").filter(|kind| !kind.eq_ignore_ascii_case("static"));
    draft.set(
        "trino.catalogManagement",
        json!(management.map(|kind| kind.to_lowercase().replace("dynamic", "Dynamic"))),
    );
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
            None => return stop(&format!("catalogs.{name}"), "the chart takes a catalog as text"),
        }
    }
    let listener = draft.values.take_lines("eventListenerProperties");
    let listener = draft.values.take_file("coordinator", "event-listener.properties").unwrap_or(listener);
    if !listener.is_empty() {
        let listener = named(draft, "listener", &listener);
        draft.push("trino.eventListeners", listener);
    }
    Ok(())
}

pub(super) fn files(draft: &mut Draft) {
    resource_groups(draft);
    session_properties(draft);
    let level = draft.values.take_text("server.log.trino.level");
    let mut levels = draft.values.take_lines("additionalLogProperties");
    if !["", "INFO"].contains(&&*level) {
        levels.insert_str(0, &format!("io.trino={level}\n"));
    }
    let own =
        ["coordinator", "worker"].map(|role| draft.values.take_file(role, "log.properties").unwrap_or(levels.clone()));
    let by_pods =
        if own[0] == own[1] { vec![("All", &own[0])] } else { vec![("Coordinator", &own[0]), ("Workers", &own[1])] };
    for (pods, levels) in by_pods.into_iter().filter(|(_, levels)| !levels.is_empty()) {
        draft.add_file(pods, "log.properties", levels);
    }
    let tables = draft.values.take_map("kafka.tableDescriptions");
    draft.values.take_if("kafka.mountPath", |path| tables.is_empty() || path == "/etc/trino/schemas");
    tables.iter().for_each(|(name, content)| draft.add_file("All", &format!("schemas/{name}"), &text(content)));
    for (role, pods) in [("coordinator", "Coordinator"), ("worker", "Workers")] {
        let is_text = |files: &Value| {
            files.as_object().is_some_and(|files| files.values().all(|it| !it.is_object() && !it.is_array()))
        };
        let files = draft.values.take_if(&format!("{role}.additionalConfigFiles"), is_text);
        files.as_object().into_iter().flatten().for_each(|(name, content)| draft.add_file(pods, name, &text(content)));
    }
}

fn resource_groups(draft: &mut Draft) {
    if draft.values.take_text("resourceGroups.type") == "properties" {
        let file = draft.values.take_lines("resourceGroups.properties");
        return draft.add_file("Coordinator", "resource-groups.properties", &file);
    }
    let groups = draft.values.take_json("resourceGroups.resourceGroupsConfig");
    if draft.values.has_file("resource-groups.properties") && !groups.is_null() {
        draft.add_file("Coordinator", "resource-groups/resource-groups.json", &groups.to_string());
    } else {
        draft.set("trino.resourceGroups", groups);
    }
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
