//! Resource groups, event listeners, plugins and the user's own files.

use std::collections::BTreeSet;

use super::{Node, container::PLUGIN_DIR};
use crate::{
    api::{File, Invalid, Pods},
    engine::{
        java::PropertiesFile,
        pod::{config_map_files, mount, scratch_volume, secret_file},
    },
};

pub(super) fn add(node: &mut Node) -> Result<(), Invalid> {
    let trino = &node.cluster.spec.trino;
    for plugin in &trino.plugins {
        let script = format!("cp -RL {}/* /plugin/", plugin.path);
        node.add_plugin(&plugin.name, [(format!("plugin-{}", plugin.name), Some(&*plugin.image), script)]);
    }
    if !node.is_coordinator() {
        return Ok(());
    }
    if let Some(groups) = &trino.resource_groups {
        if !groups.0.contains_key("rootGroups") {
            return Err(Invalid::new("spec.trino.resourceGroups", "set rootGroups and selectors, as in Trino's file"));
        }
        let mut file = PropertiesFile::default();
        file.set("resource-groups.configuration-manager", "file");
        let path = node.add_file("resource-groups.json", serde_json::json!(groups).to_string());
        file.set("resource-groups.config-file", path);
        node.add_file("resource-groups.properties", file.render());
    }
    let mut paths = Vec::new();
    for (index, listener) in trino.event_listeners.iter().enumerate() {
        let field = format!("spec.trino.eventListeners[{index}]");
        let file = node.properties_of(listener, &field, ("event-listener.name", "http"))?;
        paths.push(node.add_file(&format!("event-listener/{}.properties", listener.name), file));
    }
    if !paths.is_empty() {
        node.config.set("event-listener.config-files", paths.join(","));
    }
    Ok(())
}

impl Node<'_> {
    /// The image is read-only, so a plugin's folder is a volume. Each step is a name, an image, and a script that fills /plugin.
    pub(super) fn add_plugin<'s>(
        &mut self,
        name: &str,
        steps: impl IntoIterator<Item = (String, Option<&'s str>, String)>,
    ) {
        let volume = format!("plugin-{name}");
        for (step, image, script) in steps {
            self.process.add_init_container(&step, image, &script).volume_mounts =
                Some(vec![mount(&volume, "/plugin")]);
        }
        self.process.mount(scratch_volume(&volume), &format!("{PLUGIN_DIR}/{name}"));
    }
}

/// They come last, so that a clash with any generated file shows.
pub(super) fn add_files(node: &mut Node) -> Result<(), Invalid> {
    let other_pods = if node.is_coordinator() { Pods::Workers } else { Pods::Coordinator };
    let ours = [
        "catalog",
        "spec-catalog",
        "authentication",
        "passwords",
        "tls",
        "config.properties",
        "exchange-manager.properties",
    ];
    let mut taken: BTreeSet<String> = node.process.files.keys().cloned().chain(ours.map(String::from)).collect();
    // Trino passes over each of these, once it has a list of such files.
    let listed = ["access-control", "event-listener", "password-authenticator"].into_iter();
    let listed = listed.filter(|kind| node.config.get(&format!("{kind}.config-files")).is_some());
    taken.extend(listed.map(|kind| format!("{kind}.properties")));
    let files = node.cluster.spec.trino.files.iter().enumerate();
    for (index, file) in files.filter(|(_, file)| file.pods != other_pods) {
        let (field, name) = (format!("spec.trino.files[{index}]"), &*file.name);
        let is_within = |inner: &str, outer: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        if let Some(other) = taken.iter().find(|other| is_within(name, other) || is_within(other, name)) {
            let problem = format!(
                "clashes with {other}, which the operator or another item writes; use that field, or rename this"
            );
            return Err(Invalid::new(field + ".name", problem));
        }
        taken.insert(name.into());
        let source = |path: &str| match file {
            File { secret: Some(source), .. } => secret_file(&source.name, &source.key, path),
            File { config_map: Some(source), .. } => config_map_files(&source.name, &[(&source.key, path)]),
            _ => Default::default(),
        };
        match &file.content {
            Some(content) => node.add_file(name, content.clone()),
            None if file.reload => node.add_reloaded(name, source),
            None => node.add_linked(name, source),
        };
    }
    Ok(())
}
