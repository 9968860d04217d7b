//! Users' additions to pods.

use k8s_openapi::{
    DeepMerge,
    api::core::v1::{Container, PodTemplateSpec, Probe},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FreeForm, Invalid, admission::read_strictly, pod_rules};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct PodTemplate(FreeForm);

impl PodTemplate {
    /// `engine` is the name of the one container that needs no image.
    pub(super) fn check(&self, parent: &str, engine: &str) -> Result<PodTemplateSpec, Invalid> {
        let field = format!("{parent}.podTemplate");
        let if_unknown = "is not a field of a pod template, which has metadata and spec; see `kubectl explain pod`";
        let template: PodTemplateSpec = read_strictly(&field, &serde_json::json!(self), if_unknown)?;
        for (index, container) in template.spec.iter().flat_map(|spec| &spec.containers).enumerate() {
            let field = format!("{field}.spec.containers[{index}]");
            if container.name != engine && container.image.is_none() {
                let problem =
                    format!("name it {engine} to change the engine's container, or give it an image to add a sidecar");
                return Err(Invalid::new(field, problem));
            }
            if container.name == engine && container.resources.is_some() {
                return Err(Invalid::new(
                    field + ".resources",
                    "use the role's own resources field, from which the heap is sized",
                ));
            }
        }
        pod_rules::check_layer(&field, &serde_json::json!(template))?;
        Ok(template)
    }
}

/// Merges as `kubectl patch` would: containers, variables and volumes by name.
pub fn lay_over(base: &mut PodTemplateSpec, overlay: &PodTemplateSpec) {
    for container in base.spec.iter_mut().flat_map(|spec| &mut spec.containers) {
        if let Some(other) =
            overlay.spec.iter().flat_map(|spec| &spec.containers).find(|other| other.name == container.name)
        {
            make_way(container, other);
        }
    }
    // A merged volume could end up with two sources.
    let replaced: Vec<_> =
        overlay.spec.iter().flat_map(|spec| spec.volumes.iter().flatten()).map(|volume| &volume.name).collect();
    for volumes in base.spec.iter_mut().flat_map(|spec| &mut spec.volumes) {
        volumes.retain(|volume| !replaced.contains(&&volume.name));
    }
    base.merge_from(overlay.clone());
    // Asking for root is asking not to be kept from it.
    let asked = overlay.spec.as_ref().and_then(|spec| spec.security_context.as_ref());
    let Some(spec) = &mut base.spec else { return };
    if asked.is_some_and(|asked| asked.run_as_user == Some(0) && asked.run_as_non_root.is_none()) {
        spec.security_context.get_or_insert_default().run_as_non_root = Some(false);
    }
    let containers = spec.containers.iter_mut().chain(spec.init_containers.iter_mut().flatten());
    for context in
        containers.filter_map(|container| container.security_context.as_mut()).filter(|it| it.run_as_user == Some(0))
    {
        context.run_as_non_root.get_or_insert(false);
    }
}

/// Removes what cannot be merged with the overlay's: a variable has one source, and a probe or a hook one action.
fn make_way(container: &mut Container, overlay: &Container) {
    let is_replaced = |name: &String| overlay.env.iter().flatten().any(|variable| variable.name == *name);
    container.env.iter_mut().for_each(|env| env.retain(|variable| !is_replaced(&variable.name)));
    let acts = |probe: &&Probe| {
        probe.exec.is_some() || probe.http_get.is_some() || probe.tcp_socket.is_some() || probe.grpc.is_some()
    };
    for (own, other) in [
        (&mut container.startup_probe, &overlay.startup_probe),
        (&mut container.readiness_probe, &overlay.readiness_probe),
        (&mut container.liveness_probe, &overlay.liveness_probe),
    ] {
        if let Some((own, _)) = own.as_mut().zip(other.as_ref().filter(acts)) {
            (own.exec, own.http_get, own.tcp_socket, own.grpc) = (None, None, None, None);
        }
    }
    if let Some((own, other)) = container.lifecycle.as_mut().zip(overlay.lifecycle.as_ref()) {
        own.pre_stop.take_if(|_| other.pre_stop.is_some());
        own.post_start.take_if(|_| other.post_start.is_some());
    }
}
