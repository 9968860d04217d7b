//! HDFS and Ozone, which the paths or the user's core-site.xml tell apart.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hadoop {
    /// A ConfigMap with core-site.xml, and perhaps hdfs-site.xml and ozone-site.xml.
    pub config_map: ObjectName,
    /// The cluster spools under PATH/UID/ in each. A path with no scheme is on fs.defaultFS.
    #[schemars(length(min = 1, max = 16))]
    pub paths: Vec<HadoopPath>,
    /// The mode of the directories that are created on HDFS. Default: "0750".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permissions: Option<Permissions>,
    /// The Hadoop user that the engine and the Jobs act as. Default: trino.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<Word>,
    /// What Ozone needs beyond that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ozone: Option<Ozone>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ozone {
    /// The URL of Ozone's HttpFS gateway, through which the Jobs reach it.
    pub httpfs: Endpoint,
    /// An image with sh, cp and Ozone's client jars, such as apache/ozone. Omit it if the engine's image has the jars.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_image: Option<Image>,
    /// Where ozone-filesystem-hadoop3-VERSION.jar and hadoop-common-VERSION.jar are in that image. Default: /opt/hadoop/share/ozone/lib.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_directory: Option<Directory>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HadoopFlavor {
    Hdfs,
    Ozone,
}

impl Hadoop {
    pub const CORE_SITE: &str = "core-site.xml";

    pub fn user(&self) -> &str {
        self.user.as_deref().unwrap_or("trino")
    }

    /// The file system that every path is on, once `qualify` has run.
    pub fn file_system(&self) -> &str {
        self.paths.first().map_or("", |path| split(path).0)
    }

    pub fn flavor(&self) -> HadoopFlavor {
        if self.file_system().starts_with("ofs:") { HadoopFlavor::Ozone } else { HadoopFlavor::Hdfs }
    }

    /// Turns every path into a full URL, and checks that they are all on one file system.
    pub(super) fn qualify(&mut self, default_file_system: Option<&str>) -> Result<(), Invalid> {
        let mut first = None;
        for (index, path) in self.paths.iter_mut().enumerate() {
            let invalid = |problem: String| Invalid::new(format!("spec.exchange.hadoop.paths[{index}]"), problem);
            let (named, folder) = split(path);
            let default = default_file_system.map(|url| url.trim_end_matches('/'));
            let base = match default {
                _ if !named.is_empty() && !named.ends_with("://") => named,
                Some(default) if default.starts_with(named) && is_file_system(default) => default,
                _ => {
                    let map = &self.config_map;
                    return Err(invalid(format!(
                        "names no file system, and no fitting fs.defaultFS was found in the core-site.xml of ConfigMap {map}; \
                         set that, or write the path in full, as hdfs://HOST:PORT{folder} or ofs://HOST{folder}"
                    )));
                }
            };
            let first = first.get_or_insert_with(|| base.to_owned());
            if first != base {
                return Err(invalid(format!(
                    "is on {base}, but the first path is on {first}; keep all paths on one HDFS or one Ozone"
                )));
            }
            if base.starts_with("ofs:") && folder.split('/').filter(|part| !part.is_empty()).count() < 2 {
                return Err(invalid(
                    "an Ozone path starts with a volume and a bucket, as in /VOLUME/BUCKET/spool".into(),
                ));
            }
            *path = HadoopPath(format!("{base}{folder}"));
        }
        let problem = match (self.flavor(), &self.ozone) {
            (HadoopFlavor::Ozone, None) => "the paths are on Ozone; set ozone.httpfs to the URL of its HttpFS gateway",
            (HadoopFlavor::Ozone, _) if self.permissions.is_some() => {
                return Err(Invalid::new(
                    "spec.exchange.hadoop.permissions",
                    "Ozone has no modes; remove this, and use Ozone's ACLs",
                ));
            }
            (HadoopFlavor::Hdfs, Some(_)) => "the paths are on HDFS; remove this, or use ofs:// paths",
            _ => return Ok(()),
        };
        Err(Invalid::new("spec.exchange.hadoop.ozone", problem))
    }
}

fn is_file_system(url: &str) -> bool {
    let host = url.strip_prefix("hdfs://").or(url.strip_prefix("ofs://"));
    host.is_some_and(|host| !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._:".contains(c)))
}

/// `hdfs://host/a` as `hdfs://host` and `/a`. The first part is empty for a bare path.
pub(super) fn split(path: &HadoopPath) -> (&str, &str) {
    let host = path.find("://").map_or(0, |at| at + 3);
    path.split_at(path[host..].find('/').map_or(path.len(), |at| host + at))
}

/// The value of `fs.defaultFS` in a core-site.xml.
pub fn default_file_system(core_site: &str) -> Option<String> {
    let document = roxmltree::Document::parse(core_site.trim_start()).ok()?;
    let text = |property: roxmltree::Node, tag: &str| {
        property.children().find(|child| child.has_tag_name(tag))?.text().map(|text| text.trim().to_owned())
    };
    let mut properties = document.root_element().children();
    let property = properties.rfind(|property| text(*property, "name").as_deref() == Some("fs.defaultFS"))?;
    text(property, "value")
}
