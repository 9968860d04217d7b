//! The files of a release, on an API server that has never seen the operator.

use e2e::{
    Result,
    bare::Bare,
    kubernetes::{OPERATOR, released},
    repository,
    shell::{command, output},
};

use super::checker;

const CRD: &str = "crd/queryclusters.querycluster.dev";

#[tokio::test]
async fn the_chart_installs_upgrades_and_leaves_the_crd_and_install_yaml_shows_no_diff() -> Result<()> {
    let (bare, (_folder, chart)) = (Bare::empty().await?, released(".tgz")?);
    let short_names = async || bare.run(&format!("kubectl get {CRD} -o jsonpath={{.spec.names.shortNames}}")).await;
    let older = tempfile::tempdir()?;
    bare.run(&format!("tar -xf {chart} -C {} --strip-components 1", older.path().display())).await?;
    let older_crd = older.path().join("files/queryclusters.yaml");
    std::fs::write(&older_crd, std::fs::read_to_string(&older_crd)?.replace("- qc\n", "- older\n"))?;

    for helm in [checker("helm3").await?, "helm".into()] {
        bare.run(&format!("{helm} install {OPERATOR} {}", older.path().display())).await?;
        assert_eq!(short_names().await?, r#"["older"]"#);
        bare.run(&format!("kubectl wait --for condition=Established {CRD}")).await?;
        bare.run(&format!("kubectl apply -f {}", repository("examples/s3.yaml"))).await?;
        let typo = bare.run(&format!("{helm} upgrade {OPERATOR} {chart} --set replica=2")).await;
        assert!(typo.unwrap_err().to_string().contains("replica"));
        bare.run(&format!("{helm} upgrade {OPERATOR} {chart} --set replicas=2")).await?;
        assert_eq!(short_names().await?, r#"["qc"]"#);
        bare.run(&format!("{helm} uninstall {OPERATOR}")).await?;
        assert_eq!(
            bare.run("kubectl get deployments,queryclusters -o name").await?.trim(),
            "querycluster.querycluster.dev/analytics"
        );
        bare.run(&format!("kubectl delete {CRD}")).await?;
    }

    let (_folder, manifests) = released("install.yaml")?;
    for file in [manifests, repository("examples/production.yaml")] {
        bare.run(&format!("kubectl apply -f {file}")).await?;
        bare.run(&format!("kubectl wait --for condition=Established {CRD}")).await?;
        assert_eq!(bare.run(&format!("kubectl diff -f {file}")).await?, "");
    }
    Ok(())
}

#[tokio::test]
async fn kubeconform_takes_every_example_and_refuses_a_typo() -> Result<()> {
    let (_folder, schema) = released(".schema.json")?;
    let kubeconform =
        format!("{} -schema-location {schema} -summary -skip ConfigMap,Secret", checker("kubeconform").await?);
    for file in std::fs::read_dir(repository("examples"))?.flatten().filter(|entry| entry.path().is_file()) {
        let manifest = std::fs::read_to_string(file.path())?;
        let verdict = async |manifest: &str| {
            Result::<_>::Ok(String::from_utf8(output(&mut command(&kubeconform), manifest).await?.stdout)?)
        };
        assert!(verdict(&manifest).await?.contains("Valid: 1, Invalid: 0"), "{file:?}: {}", verdict(&manifest).await?);
        assert!(verdict(&manifest.replace("  exchange:", "  exchang:")).await?.contains("Invalid: 1"));
    }
    Ok(())
}
