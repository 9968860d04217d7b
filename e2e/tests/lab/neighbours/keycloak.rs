use std::path::Path;

use e2e::{
    Context, NODE, Result,
    bare::free_port,
    eventually,
    kubernetes::{Namespace, text},
    shell::{check, command, run},
    trino::PASSWORD,
};
use serde_json::{Value, json};
use tokio::process::Child;

use super::{installed, spawn};

pub struct Keycloak {
    issuer: String,
    _process: Child,
    home: tempfile::TempDir,
}

fn between<'a>(text: &'a str, start: &str, end: char) -> Result<&'a str> {
    text.split_once(start).and_then(|(_, rest)| rest.split(end).next()).with_context(|| format!("no {start} in {text}"))
}

impl Keycloak {
    /// With a person, a client for Trino at `url`, and one for jobs. Neither client's tokens pass for the other's.
    pub async fn start(url: &str) -> Result<Self> {
        let (home, port) = (tempfile::tempdir()?, free_port()?);
        let audience = json!({"included.custom.audience": "queries", "access.token.claim": "true"});
        let realm = json!({
            "realm": "lab", "enabled": true, "sslRequired": "none",
            "users": [{
                "username": "ada", "enabled": true, "email": "ada@example.com", "firstName": "A", "lastName": "B",
                "credentials": [{"type": "password", "value": PASSWORD}],
            }],
            "clients": [
                {"clientId": "trino", "secret": PASSWORD, "redirectUris": [format!("{url}/oauth2/callback")]},
                {
                    "clientId": "jobs", "secret": PASSWORD, "serviceAccountsEnabled": true,
                    "protocolMappers": [{"name": "audience", "protocol": "openid-connect", "protocolMapper": "oidc-audience-mapper", "config": audience}],
                },
            ],
        });
        // It writes into its own folder.
        run(&format!("cp -r {}/. {}", installed("keycloak").await?, home.path().display())).await?;
        std::fs::create_dir_all(home.path().join("data/import"))?;
        std::fs::write(home.path().join("data/import/lab-realm.json"), realm.to_string())?;
        let options = format!("--import-realm --http-host {NODE} --http-port {port}");
        let mut server = command(&format!("{}/bin/kc.sh start-dev {options}", home.path().display()));
        let _process = spawn(server.env("JAVA_OPTS_APPEND", "-XX:TieredStopAtLevel=1"))?;
        let keycloak = Self { issuer: format!("http://{NODE}:{port}/realms/lab"), _process, home };
        eventually(240, "Keycloak", async || keycloak.token_of_a_job().await).await?;
        Ok(keycloak)
    }

    /// Two items for `trino.authentication`.
    pub async fn authentication(&self, namespace: &Namespace) -> Result<[Value; 2]> {
        namespace.secret("client", json!({"client-id": "trino", "client-secret": PASSWORD})).await?;
        let (issuer, name) = (&self.issuer, "preferred_username");
        let keys = format!("{issuer}/protocol/openid-connect/certs");
        Ok([
            json!({"jwt": {"keysUrl": keys, "issuer": issuer, "audience": "queries", "principalField": name}}),
            json!({"oauth2": {"issuer": issuer, "clientSecret": "client", "principalField": name}}),
        ])
    }

    pub async fn token_of_a_job(&self) -> Result<String> {
        let grant = format!("--user jobs:{PASSWORD} --data grant_type=client_credentials");
        let reply = run(&format!("curl -fsS {grant} {}/protocol/openid-connect/token", self.issuer)).await?;
        Ok(text(&serde_json::from_str::<Value>(&reply)?["access_token"]))
    }

    /// Does what a client and its user's browser do, and gives the token that the client ends up with.
    pub async fn log_in(&self, url: &str, authority: &Path) -> Result<String> {
        let visit = async |arguments: &str| {
            let browser = format!("curl -sS -L -b cookies -c cookies --cacert {} {arguments}", authority.display());
            check(command(&browser).current_dir(&self.home), "").await
        };
        let refusal = visit(&format!("--include --data SELECT {url}/v1/statement")).await?;
        let form = visit(between(&refusal, "x_redirect_server=\"", '"')?).await?;
        let action = between(&form, "action=\"", '"')?.replace("&amp;", "&");
        visit(&format!("--fail-with-body --data username=ada&password={PASSWORD} {action}")).await?;
        let reply = visit(between(&refusal, "x_token_server=\"", '"')?).await?;
        // The same browser is let into the web UI.
        visit(&format!("--fail-with-body {url}/ui/")).await?;
        between(&visit(&format!("{url}/ui/api/stats")).await?, "activeWorkers", ',')?;
        between(&reply, "\"token\":\"", '"').map(String::from)
    }
}
