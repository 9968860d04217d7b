//! A private certificate authority, and one server's certificate from it.

use tempfile::TempDir;

use crate::{
    Result,
    shell::{check, command},
};

/// Returns a folder with `ca.crt`, `public.crt` and `private.key`. `name` is as in `IP:10.0.0.1`.
pub async fn issue(name: &str) -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    let signed = format!("-CA ca.crt -CAkey ca.key -addext subjectAltName={name} -addext basicConstraints=CA:FALSE");
    for certificate in [
        "-subj /CN=lab -keyout ca.key -out ca.crt -addext keyUsage=critical,keyCertSign",
        &format!("-subj /CN=server -keyout private.key -out public.crt {signed}"),
    ] {
        check(command(&format!("openssl req -x509 -newkey rsa:2048 -nodes {certificate}")).current_dir(&folder), "")
            .await?;
    }
    check(command("openssl rsa -traditional -in private.key -out private.key").current_dir(&folder), "").await?;
    Ok(folder)
}

/// A Secret as cert-manager writes one: its key is in the PKCS #1 form.
pub fn secret(name: &str, issued: &TempDir) -> Result<serde_json::Value> {
    let read = |file| std::fs::read_to_string(issued.path().join(file));
    let data =
        serde_json::json!({"tls.crt": read("public.crt")?, "tls.key": read("private.key")?, "ca.crt": read("ca.crt")?});
    Ok(
        serde_json::json!({"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls", "metadata": {"name": name}, "stringData": data}),
    )
}
