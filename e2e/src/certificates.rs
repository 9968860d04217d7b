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
        "-subj /CN=lab -keyout ca.key -out ca.crt",
        &format!("-subj /CN=server -keyout private.key -out public.crt {signed}"),
    ] {
        check(command(&format!("openssl req -x509 -newkey rsa:2048 -nodes {certificate}")).current_dir(&folder), "")
            .await?;
    }
    Ok(folder)
}
