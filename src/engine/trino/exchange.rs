//! exchange-manager.properties, and what each store needs in the pod.

use k8s_openapi::api::core::v1::Container;

use super::{
    container::TRUST_STORE,
    properties::{PropertiesFile, refuse_reserved},
};
use crate::{
    api::*,
    engine::{
        Process,
        pod::{CA_BUNDLE, HADOOP_CONF, literal, mount, scratch_volume, secret_variable, store_mounts, variable},
    },
};

const HDFS_PLUGIN: &str = "/usr/lib/trino/plugin/exchange-hdfs";

pub(super) fn add(process: &mut Process, cluster: &Cluster, release: u32) -> Result<(), Invalid> {
    let (Some(exchange), Some(store)) = (&cluster.spec.exchange, &cluster.store) else { return Ok(()) };
    let (volumes, mounts) = store_mounts(store, &cluster.id.name);
    process.volumes.extend(volumes);
    process.container.volume_mounts.get_or_insert_default().extend(mounts);

    let mut manager = Manager { file: PropertiesFile::default(), process, release };
    manager.file.set("exchange-manager.name", "filesystem");
    manager.file.set("exchange.base-directories", store.roots(&cluster.id.uid).join(","));
    match store {
        Store::S3(s3) => manager.s3(s3),
        Store::Gcs(gcs) => manager.gcs(gcs),
        Store::Azure(azure) => manager.azure(azure)?,
        Store::Hadoop(hadoop) => manager.hadoop(hadoop)?,
        Store::Volume(_) => {}
    }
    let mut file = manager.file;
    for (key, Scalar(value)) in &exchange.properties {
        refuse_reserved(&file.set_users("spec.exchange.properties", key, value)?, key)?;
    }
    process.files.insert("exchange-manager.properties".into(), file.render());
    Ok(())
}

struct Manager<'a> {
    file: PropertiesFile,
    process: &'a mut Process,
    release: u32,
}

impl Manager<'_> {
    /// The variable has a name of our own, so that catalogs do not take it for their credentials.
    fn set_from_secret(&mut self, property: &str, secret: &str, key: &str) {
        let name = property.to_uppercase().replace(['.', '-'], "_");
        self.file.set(property, format!("${{ENV:{name}}}"));
        self.process.container.env.get_or_insert_default().push(secret_variable(&name, secret, key));
    }

    /// Runs before Trino, with its mounts.
    fn add_init_container(&mut self, name: &str, image: Option<&Image>, script: &str) -> &mut Container {
        let main = &self.process.container;
        self.process.init_containers.push_mut(Container {
            name: name.into(),
            image: image.map(ToString::to_string).or(main.image.clone()),
            command: Some(vec!["sh".into(), "-euc".into(), literal(script)]),
            volume_mounts: main.volume_mounts.clone(),
            ..Container::default()
        })
    }

    fn s3(&mut self, s3: &S3) {
        // Left to itself, Trino would use plain HTTP.
        let suffix = if s3.region().starts_with("cn-") { ".cn" } else { "" };
        let amazon = format!("https://s3.{}.amazonaws.com{suffix}", s3.region());
        self.file.set("exchange.s3.endpoint", s3.endpoint.as_ref().map_or(&*amazon, Endpoint::url));
        self.file.set("exchange.s3.region", s3.region());
        self.file.set("exchange.s3.path-style-access", s3.path_style());
        if let Some(secret) = &s3.credentials_secret {
            self.set_from_secret("exchange.s3.aws-access-key", secret, S3::ACCESS_KEY);
            self.set_from_secret("exchange.s3.aws-secret-key", secret, S3::SECRET_KEY);
        }
        if s3.ca_bundle.is_some() {
            let env = vec![variable("BUNDLE", CA_BUNDLE), variable("STORE", TRUST_STORE)];
            self.add_init_container("trust-store", None, include_str!("trust-store.sh")).env = Some(env);
        }
    }

    fn gcs(&mut self, gcs: &Gcs) {
        self.file
            .set("exchange.s3.endpoint", gcs.endpoint.as_ref().map_or("https://storage.googleapis.com", Endpoint::url));
        // Google ignores the region, but Amazon's client wants one.
        self.file.set("exchange.s3.region", "us-east-1");
        self.file.set("exchange.s3.path-style-access", true);
        self.set_from_secret("exchange.s3.aws-access-key", &gcs.credentials_secret, Gcs::ACCESS_ID);
        self.set_from_secret("exchange.s3.aws-secret-key", &gcs.credentials_secret, Gcs::SECRET);
        if let Some(key) = &gcs.service_account_key {
            self.set_from_secret("exchange.gcs.json-key", &gcs.credentials_secret, key);
        }
    }

    fn azure(&mut self, azure: &Azure) -> Result<(), Invalid> {
        match &azure.credentials_secret {
            Some(secret) => self.set_from_secret("exchange.azure.connection-string", secret, Azure::CONNECTION_STRING),
            None if self.release >= 471 => {
                self.file.set("exchange.azure.endpoint", format!("https://{}.blob.core.windows.net", azure.account))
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

    fn hadoop(&mut self, hadoop: &Hadoop) -> Result<(), Invalid> {
        // The plugin writes to the default file system, whatever the paths say. The last file wins.
        let default = format!("<property><name>fs.defaultFS</name><value>{}</value></property>", hadoop.file_system());
        self.file.set("exchange-manager.name", "hdfs");
        self.file.set(
            "hdfs.config.resources",
            format!("{HADOOP_CONF}/{},{}/exchange-site.xml", Hadoop::CORE_SITE, self.process.config_dir),
        );
        // Hadoop looks for its other files on the class path, so exchange-site.xml includes them.
        let include = |name| format!("<xi:include href=\"{HADOOP_CONF}/{name}\"><xi:fallback/></xi:include>");
        let includes = ["hdfs-site.xml", "ozone-site.xml"].map(include).join("\n");
        let site = format!(
            "<configuration xmlns:xi=\"http://www.w3.org/2001/XInclude\">\n{includes}\n{default}\n</configuration>\n"
        );
        self.process.files.insert("exchange-site.xml".into(), site);
        self.process.container.env.get_or_insert_default().push(variable("HADOOP_USER_NAME", hadoop.user()));

        let Some(ozone) = &hadoop.ozone else { return Ok(()) };
        if self.release < 470 {
            return Err(Invalid::new(
                "spec.exchange.hadoop.paths",
                "ofs:// needs Trino 470 or later; raise version, or use Ozone's S3 gateway under exchange.s3",
            ));
        }
        self.file.set("exchange.hdfs.skip-directory-scheme-validation", true);
        if let Some(image) = &ozone.client_image {
            let directory = ozone.client_directory.as_deref().unwrap_or("/opt/hadoop/share/ozone/lib");
            // The image is read-only, so the plugin's folder is rebuilt in a volume. Jars load in the
            // order of their names, and Ozone's Hadoop may only fill the gaps in Trino's.
            let jars = "ozone-filesystem-hadoop3-[0-9]*.jar hadoop-common-[0-9]*.jar";
            let add_client = format!(r#"cd {directory}; for jar in {jars}; do cp "$jar" "/plugin/zz-$jar"; done"#);
            for (name, image, script) in [
                ("hdfs-plugin", None, format!("cp -RL {HDFS_PLUGIN}/* /plugin/")),
                ("ozone-client", Some(image), add_client),
            ] {
                self.add_init_container(name, image, &script).volume_mounts =
                    Some(vec![mount("hdfs-plugin", "/plugin")]);
            }
            self.process.volumes.push(scratch_volume("hdfs-plugin"));
            self.process.container.volume_mounts.get_or_insert_default().push(mount("hdfs-plugin", HDFS_PLUGIN));
        }
        Ok(())
    }
}
