//! exchange-manager.properties, and what each store needs in the pod.

use super::{Node, container::PLUGIN_DIR, misplaced, validation::RESERVED};
use crate::{
    api::*,
    engine::{
        java::{self, PropertiesFile},
        pod::{HADOOP_CONF, store_volume, variable},
    },
};

pub(super) fn add(node: &mut Node) -> Result<(), Invalid> {
    let cluster = node.cluster;
    let (Some(exchange), Some(store)) = (&cluster.spec.exchange, &cluster.store) else { return Ok(()) };
    if let Some((volume, path)) = store_volume(store, &cluster.id.name) {
        node.process.mount(volume, path);
    }
    java::add_trust_store(&mut node.process, cluster);

    let mut file = PropertiesFile::default();
    file.set("exchange-manager.name", "filesystem");
    file.set("exchange.base-directories", store.roots(&cluster.id.uid).join(","));
    match store {
        Store::S3(s3) => node.s3_client(&mut file, "exchange.s3", s3),
        Store::Gcs(settings) => gcs(node, &mut file, settings)?,
        Store::Azure(settings) => azure(node, &mut file, settings)?,
        Store::Hadoop(settings) => hadoop(node, &mut file, settings)?,
        Store::Volume(_) => {}
    }
    file.set_all("spec.exchange.properties", &exchange.properties, RESERVED)?;
    misplaced::check_all("spec.exchange.properties", &exchange.properties, misplaced::File::Exchange, node.release)?;
    // Trino reads only the properties of the store in use.
    let own = match store {
        Store::S3(_) => "s3",
        Store::Gcs(_) => "s3 gcs",
        Store::Azure(_) => "azure",
        Store::Hadoop(_) => "hdfs",
        Store::Volume(_) => "",
    };
    let is_of = |key: &str, other: &str| !own.contains(other) && key.starts_with(&format!("exchange.{other}."));
    if let Some(key) =
        exchange.properties.keys().find(|key| ["s3", "gcs", "azure", "hdfs"].iter().any(|other| is_of(key, other)))
    {
        return Err(Invalid::new(
            format!("spec.exchange.properties.{key}"),
            format!("is not used with exchange.{}; remove it", store.name()),
        ));
    }
    if let Some(key) = exchange.properties.keys().find(|key| key.starts_with("exchange.s3.sse.")) {
        node.needs_release(455, &format!("spec.exchange.properties.{key}"))?;
    }
    node.add_file("exchange-manager.properties", file.render());
    Ok(())
}

impl Node<'_> {
    pub(super) fn s3_client(&mut self, file: &mut PropertiesFile, prefix: &str, s3: &S3) {
        // Left to itself, Trino would use plain HTTP.
        let suffix = if s3.region().starts_with("cn-") { ".cn" } else { "" };
        let amazon = format!("https://s3.{}.amazonaws.com{suffix}", s3.region());
        file.set(&format!("{prefix}.endpoint"), s3.endpoint.as_ref().map_or(&*amazon, Endpoint::url));
        file.set(&format!("{prefix}.region"), s3.region());
        file.set(&format!("{prefix}.path-style-access"), s3.path_style());
        if let Some(secret) = &s3.credentials_secret {
            file.set(&format!("{prefix}.aws-access-key"), self.secret_value(secret, S3::ACCESS_KEY));
            file.set(&format!("{prefix}.aws-secret-key"), self.secret_value(secret, S3::SECRET_KEY));
        }
    }
}

fn gcs(node: &mut Node, file: &mut PropertiesFile, gcs: &Gcs) -> Result<(), Invalid> {
    let secret = gcs.credentials_secret.as_ref().ok_or_else(|| {
        let problem = format!("is required: Trino writes with an HMAC key, as {} and {}", Gcs::ACCESS_ID, Gcs::SECRET);
        Invalid::new("spec.exchange.gcs.credentialsSecret", problem)
    })?;
    file.set("exchange.s3.endpoint", gcs.endpoint.as_ref().map_or("https://storage.googleapis.com", Endpoint::url));
    // Google ignores the region, but Amazon's client wants one.
    file.set("exchange.s3.region", "us-east-1");
    file.set("exchange.s3.path-style-access", true);
    file.set("exchange.s3.aws-access-key", node.secret_value(secret, Gcs::ACCESS_ID));
    file.set("exchange.s3.aws-secret-key", node.secret_value(secret, Gcs::SECRET));
    let json_key = gcs.service_account_key.as_ref().map(|key| node.secret_value(secret, key));
    file.set_if_given("exchange.gcs.json-key", &json_key);
    Ok(())
}

fn azure(node: &mut Node, file: &mut PropertiesFile, azure: &Azure) -> Result<(), Invalid> {
    match &azure.credentials_secret {
        Some(secret) => {
            file.set("exchange.azure.connection-string", node.secret_value(secret, Azure::CONNECTION_STRING))
        }
        None if node.release >= 471 => {
            file.set("exchange.azure.endpoint", format!("https://{}.blob.core.windows.net", azure.account))
        }
        None => {
            return Err(Invalid::new(
                "spec.exchange.azure.credentialsSecret",
                "Trino before 471 needs a connection string; set this, or raise version",
            ));
        }
    }
    Ok(())
}

fn hadoop(node: &mut Node, file: &mut PropertiesFile, hadoop: &Hadoop) -> Result<(), Invalid> {
    // The plugin writes to the default file system, whatever the paths say. The last file wins.
    let default = format!("<property><name>fs.defaultFS</name><value>{}</value></property>", hadoop.file_system());
    // Hadoop looks for its other files on the class path, so exchange-site.xml includes them.
    let include = |name| format!("<xi:include href=\"{HADOOP_CONF}/{name}\"><xi:fallback/></xi:include>");
    let includes = ["hdfs-site.xml", "ozone-site.xml"].map(include).join("\n");
    let site = format!(
        "<configuration xmlns:xi=\"http://www.w3.org/2001/XInclude\">\n{includes}\n{default}\n</configuration>\n"
    );
    let site = node.add_file("exchange-site.xml", site);
    file.set("exchange-manager.name", "hdfs");
    file.set("hdfs.config.resources", format!("{HADOOP_CONF}/{},{site}", Hadoop::CORE_SITE));
    node.process.set_variable(variable("HADOOP_USER_NAME", hadoop.user()));

    let Some(ozone) = &hadoop.ozone else { return Ok(()) };
    if node.release < 470 {
        return Err(Invalid::new(
            "spec.exchange.hadoop.paths",
            "ofs:// needs Trino 470 or later; raise version, or use Ozone's S3 gateway under exchange.s3",
        ));
    }
    file.set("exchange.hdfs.skip-directory-scheme-validation", true);
    if let Some(image) = &ozone.client_image {
        let directory = ozone.client_directory.as_deref().unwrap_or("/opt/hadoop/share/ozone/lib");
        // Jars load in the order of their names, and Ozone's Hadoop may only fill the gaps in Trino's.
        let jars = "ozone-filesystem-hadoop3-[0-9]*.jar hadoop-common-[0-9]*.jar";
        let add_client = format!(r#"cd {directory}; for jar in {jars}; do cp "$jar" "/plugin/zz-$jar"; done"#);
        let own = ("hdfs-plugin".into(), None, format!("cp -RL {PLUGIN_DIR}/exchange-hdfs/* /plugin/"));
        node.add_plugin("exchange-hdfs", [own, ("ozone-client".into(), Some(&**image), add_client)]);
    }
    Ok(())
}
