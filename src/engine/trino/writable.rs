//! Volumes for the folders that the user has Trino write to. The image itself is read-only.

use std::path::{Component, Path};

use super::{Node, container::CONFIG_DIR};
use crate::{
    api::{Invalid, fingerprint, pattern},
    engine::pod::scratch_volume,
};

/// Each takes a list of folders.
const FOLDERS: [&str; 7] = [
    "spiller-spill-path",
    "experimental.spiller-spill-path",
    "fs.cache.directories",
    "hive.cache.location",
    "hive.s3.staging-directory",
    "iceberg.sorted-writing.local-staging-path",
    "java.io.tmpdir",
];
/// A volume at or above one of these would hide what the image has there.
const OF_THE_IMAGE: [&str; 10] =
    ["/bin", "/dev", "/etc/ssl", "/lib", "/lib64", "/proc", "/sys", "/usr/bin", "/usr/lib/jvm", "/usr/lib/trino"];

pub(super) fn add(node: &mut Node) -> Result<(), Invalid> {
    let (cluster, pool) = (node.cluster, node.pool);
    let mut wanted: Vec<(String, &Path)> = Vec::new();
    for (key, (value, map)) in &pool.properties {
        wanted.extend(folders(key, value).into_iter().map(|folder| (format!("{map}.{key}"), folder)));
    }
    for (index, catalog) in cluster.spec.trino.catalogs.iter().enumerate() {
        for (key, value) in &catalog.properties {
            let field = format!("spec.trino.catalogs[{index}].properties.{key}");
            wanted.extend(folders(key, &value.0).into_iter().map(|folder| (field.clone(), folder)));
        }
    }
    for option in &pool.jvm_options {
        let property = option.strip_prefix("-D").and_then(|property| property.split_once('='));
        let file = pattern!(r"^-(?:Xlog:[^:]*:(?:file=)?|Xloggc:|XX:(?:HeapDumpPath|ErrorFile|LogFile)=)(/[^:]*)")
            .captures(option);
        let path = file.and_then(|found| found.get(1)).map(|path| Path::new(path.as_str()));
        // A heap dump's path may be a folder.
        let of_flag = path.and_then(|path| {
            if path.extension().is_none() && option.contains("HeapDump") { Some(path) } else { path.parent() }
        });
        let all = property.into_iter().flat_map(|(key, value)| folders(key, value)).chain(of_flag);
        wanted.extend(all.map(|folder| (format!("{}.jvmOptions", pool.field), folder)));
    }
    // Outer folders first, so that one volume serves those within it.
    wanted.sort_by_key(|(_, folder)| folder.components().count());
    for (field, folder) in wanted.into_iter().filter(|(_, folder)| folder.is_absolute()) {
        let engine = pool
            .pod_template
            .spec
            .iter()
            .flat_map(|spec| &spec.containers)
            .filter(|it| it.name == node.process.container.name);
        let mounts = engine.chain([&node.process.container]).flat_map(|it| it.volume_mounts.iter().flatten());
        let innermost = mounts.filter(|it| folder.starts_with(&it.mount_path)).max_by_key(|it| it.mount_path.len());
        let is_plain = folder.components().all(|part| part != Component::ParentDir);
        if folder.to_string_lossy().contains("${") || is_plain && innermost.is_some_and(|it| it.read_only != Some(true))
        {
            continue;
        }
        let hides = |own: &&str| Path::new(own).starts_with(folder) || folder.starts_with(own);
        if !is_plain || innermost.is_some() || OF_THE_IMAGE.iter().chain([&CONFIG_DIR]).any(hides) {
            return Err(Invalid::new(
                field,
                format!("Trino cannot write in {}; use a folder under /data/trino", folder.display()),
            ));
        }
        node.process.mount(scratch_volume(&format!("writable-{}", fingerprint(&folder))), &folder.to_string_lossy());
    }
    Ok(())
}

fn folders<'a>(key: &str, value: &'a str) -> Vec<&'a Path> {
    match key {
        _ if FOLDERS.contains(&key) => value.split(',').map(|folder| Path::new(folder.trim())).collect(),
        _ if key == "log.path" || key.ends_with(".log.path") => Path::new(value.trim()).parent().into_iter().collect(),
        _ => Vec::new(),
    }
}
