//! Users' additions to pods.

use k8s_openapi::{DeepMerge, api::core::v1::PodTemplateSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FreeForm, Invalid, admission::read_strictly};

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
        Ok(template)
    }
}

/// Merges as `kubectl patch` would: containers, variables and volumes by name.
pub fn lay_over(base: &mut PodTemplateSpec, overlay: &PodTemplateSpec) {
    // A merged variable could end up with both a value and a source, so the overlay's replaces it.
    for container in base.spec.iter_mut().flat_map(|spec| &mut spec.containers) {
        let same_name =
            overlay.spec.iter().flat_map(|spec| &spec.containers).filter(|other| other.name == container.name);
        let replaced: Vec<_> =
            same_name.flat_map(|other| other.env.iter().flatten()).map(|variable| &variable.name).collect();
        container.env.iter_mut().for_each(|env| env.retain(|variable| !replaced.contains(&&variable.name)));
    }
    // So could a volume, with two sources.
    let replaced: Vec<_> =
        overlay.spec.iter().flat_map(|spec| spec.volumes.iter().flatten()).map(|volume| &volume.name).collect();
    for volumes in base.spec.iter_mut().flat_map(|spec| &mut spec.volumes) {
        volumes.retain(|volume| !replaced.contains(&&volume.name));
    }
    base.merge_from(overlay.clone());
}
