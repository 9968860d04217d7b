//! The part of the spec that only Trino has.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{values::rule, *};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    rule(
        "!has(self.authentication) || size(self.authentication) == 0 || (has(self.tls) && (has(self.tls.secret) || (has(self.tls.endedAtProxy) && self.tls.endedAtProxy)))",
        "authentication needs TLS; set tls.secret, or tls.endedAtProxy if an Ingress or a load balancer ends it",
    ),
    rule(
        "!has(self.authentication) || (size(self.authentication.filter(a, has(a.oauth2))) <= 1 && size(self.authentication.filter(a, has(a.jwt))) <= 1)",
        "Trino takes one oauth2 and one jwt in authentication; remove the others",
    ),
]))]
pub struct Trino {
    /// The data sources.
    #[schemars(length(max = 200), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub catalogs: Vec<Catalog>,
    /// Dynamic also allows CREATE CATALOG, and keeps those catalogs on the claim CLUSTER-catalogs. Default: Static.
    pub catalog_management: CatalogManagement,
    /// The claim for dynamic catalogs. It outlasts the cluster.
    pub catalog_claim: Claim,
    /// Encryption for clients, and between nodes.
    pub tls: Tls,
    /// The ways to log in, tried in order. Default: anyone is who they say.
    #[schemars(length(max = 8))]
    pub authentication: Vec<Authentication>,
    /// Who may do what. Every one of these must allow it.
    #[schemars(length(max = 8))]
    pub access_control: Vec<AccessControl>,
    /// Queues and limits: the content of Trino's resource groups file, with rootGroups and selectors.
    pub resource_groups: Option<FreeForm>,
    /// Listeners for the start and end of queries. Each has event-listener.name among its properties.
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub event_listeners: Vec<Catalog>,
    /// Plugins that the image lacks.
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub plugins: Vec<Plugin>,
    /// Further files in /etc/trino, such as keytabs or log.properties.
    #[schemars(length(max = 100))]
    pub files: Vec<File>,
    /// Clients fetch large results from the exchange's store, by the spooling protocol. From Trino 466.
    pub results: Option<TrinoResults>,
}

/// A named properties file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Catalog {
    /// Its name; for a catalog, the one in SQL.
    pub name: CatalogName,
    /// Its properties; for a catalog, connector.name among them.
    #[schemars(extend("maxProperties" = 500))]
    pub properties: Properties,
    /// Properties whose values come from Secrets.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 32))]
    pub secret_properties: BTreeMap<String, KeyIn>,
}

/// One value in a Secret or a ConfigMap.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct KeyIn {
    /// The object, in this namespace.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// The key in that object.
    #[schemars(length(min = 1, max = 253))]
    pub key: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Tls {
    /// A kubernetes.io/tls Secret. The coordinator serves it on port 8443, and takes a renewal with no restart.
    pub secret: Option<ObjectName>,
    /// Trusts the X-Forwarded headers of an Ingress or a load balancer that ends TLS.
    pub ended_at_proxy: bool,
    /// Encrypts traffic between nodes, with certificates that Trino makes from the shared secret.
    pub internal: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rule(
    "[has(self.passwordFile), has(self.ldap), has(self.oauth2), has(self.jwt)].exists_one(given, given)",
    "set exactly one of passwordFile, ldap, oauth2 and jwt in each item",
)]))]
pub struct Authentication {
    /// A Secret's key with lines of USER:BCRYPT, as htpasswd -B -C 10 writes them. A change needs no restart.
    pub password_file: Option<KeyIn>,
    /// Passwords that an LDAP server checks.
    pub ldap: Option<Ldap>,
    /// OAuth 2 with OpenID Connect, for clients and the web UI.
    pub oauth2: Option<OAuth2>,
    /// Bearer tokens.
    pub jwt: Option<Jwt>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    rule(
        "self.url.startsWith('ldaps://') || (self.url.startsWith('ldap://') && has(self.allowInsecure) && self.allowInsecure)",
        "start url with ldaps://, or with ldap:// and set allowInsecure",
    ),
    rule("has(self.userBindPattern) != has(self.bindSecret)", "set userBindPattern, or else bindSecret to search for users"),
    rule("!has(self.bindSecret) || has(self.userFilter)", "set userFilter, which bindSecret searches with"),
    rule("has(self.userBaseDn) == has(self.userFilter)", "set userBaseDn and userFilter together"),
]))]
pub struct Ldap {
    /// The server, such as ldaps://ldap.example.com.
    pub url: Line,
    /// Allows ldap://, which sends passwords in the clear.
    #[serde(default)]
    pub allow_insecure: bool,
    /// The certificates to trust for the server. Default: the public ones.
    pub ca_bundle: Option<CaBundle>,
    /// A user's DN, such as uid=${USER},ou=people,dc=example,dc=com. Separate several with colons.
    pub user_bind_pattern: Option<Line>,
    /// A Secret with the username, which is a DN, and the password of an account that searches for users.
    pub bind_secret: Option<ObjectName>,
    /// Where to search for users.
    pub user_base_dn: Option<Line>,
    /// What a user must match to log in, such as (&(uid=${USER})(memberOf=cn=trino,dc=example,dc=com)).
    pub user_filter: Option<Line>,
    /// Further properties of the authenticator.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 100))]
    pub properties: Properties,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OAuth2 {
    /// The provider's issuer. Trino reads its discovery document when it starts.
    pub issuer: HttpUrl,
    /// A Secret with the keys client-id and client-secret.
    pub client_secret: ObjectName,
    /// The scopes to ask for. Default: openid.
    #[serde(default)]
    #[schemars(length(max = 32))]
    pub scopes: Vec<Line>,
    /// The claim that holds the user's name. Default: sub.
    pub principal_field: Option<Line>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rule("has(self.keysUrl) != has(self.keySecret)", "set exactly one of keysUrl and keySecret")]))]
pub struct Jwt {
    /// The JWKS of the keys that sign tokens.
    pub keys_url: Option<HttpUrl>,
    /// A Secret's key with a public key as PEM, or an HMAC key in Base64.
    pub key_secret: Option<KeyIn>,
    /// The iss that a token must have.
    pub issuer: Option<Line>,
    /// The aud that a token must have.
    pub audience: Option<Line>,
    /// The claim that holds the user's name. Default: sub.
    pub principal_field: Option<Line>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AccessControl {
    /// The content of Trino's rules file. A change restarts the coordinator.
    pub rules: Option<FreeForm>,
    /// A ConfigMap's key with that file, as JSON. A change needs no restart.
    pub rules_config_map: Option<KeyIn>,
    /// Open Policy Agent. From Trino 438.
    pub opa: Option<Opa>,
    /// The properties of any other kind, access-control.name among them.
    #[schemars(extend("maxProperties" = 100))]
    pub properties: Option<Properties>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Opa {
    /// The policy that allows or denies, such as http://opa:8181/v1/data/trino/allow.
    pub url: HttpUrl,
    /// Further properties, such as opa.policy.batched-uri.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 100))]
    pub properties: Properties,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Plugin {
    /// Its folder in Trino's plugin directory. It hides the image's plugin of that name.
    pub name: PluginName,
    /// An image that holds its jars, and has sh and cp.
    pub image: Image,
    /// The folder of the jars in that image.
    pub path: Directory,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    rule(
        "[has(self.content), has(self.secret), has(self.configMap)].exists_one(given, given)",
        "set exactly one of content, secret and configMap in each item",
    ),
    rule("!has(self.content) || !has(self.reload) || !self.reload", "reload needs the file in a secret or a configMap"),
]))]
pub struct File {
    /// Its path under /etc/trino.
    pub name: FileName,
    /// Its text.
    #[schemars(length(max = 262_144))]
    pub content: Option<String>,
    /// The Secret's key that holds it.
    pub secret: Option<KeyIn>,
    /// The ConfigMap's key that holds it.
    pub config_map: Option<KeyIn>,
    /// For a file that Trino reads again by itself: it goes under /etc/trino-reloaded, and a change restarts nothing.
    #[serde(default)]
    pub reload: bool,
    /// Which pods get it. Default: All.
    #[serde(default)]
    pub pods: Pods,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TrinoResults {
    /// How long a client has to fetch a result, before Trino deletes it. Default: 12h.
    pub ttl: Option<Duration>,
    /// Sends results through the coordinator, for clients that cannot reach the store.
    pub proxy: bool,
    /// Entries of spooling-manager.properties.
    #[schemars(extend("maxProperties" = 100))]
    pub properties: Properties,
}
