//! The secret that Trino's nodes share, and the tokens made from it.
//!
//! A token is how the drain and the cleaner get in under any authentication. It is Trino's private
//! interface, and is worth as much as the secret.

use std::collections::BTreeMap;

use aws_lc_rs::{digest, hkdf};
use base64::prelude::*;
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{EncodingKey, Header};

use crate::engine::random;

/// The key of the secret itself, in the generated Secret.
pub(super) const SHARED_SECRET: &str = "shared-secret";
/// The key of what encrypts the names of spooled results.
pub(super) const RESULTS_KEY: &str = "results-key";

/// How a release turns the secret into a signing key.
#[derive(Clone, Copy)]
pub(super) enum Signing {
    Sha256,
    Hkdf,
}

impl Signing {
    pub fn of(release: u32) -> Self {
        if release < 480 { Self::Sha256 } else { Self::Hkdf }
    }

    /// The key of a lasting token in the generated Secret. The image has no tool to sign one with.
    pub fn token_key(self) -> &'static str {
        match self {
            Self::Sha256 => "token-sha256",
            Self::Hkdf => "token-hkdf",
        }
    }

    pub fn token(self, secret: &str, lifetime: SignedDuration) -> String {
        let mut key = [0; 32];
        match self {
            Self::Sha256 => key.copy_from_slice(digest::digest(&digest::SHA256, secret.as_bytes()).as_ref()),
            Self::Hkdf => {
                let extracted = hkdf::Salt::new(hkdf::HKDF_SHA256, &[]).extract(secret.as_bytes());
                let expanded = extracted.expand(&[b"internal-communication"], hkdf::HKDF_SHA256);
                expanded.and_then(|output| output.fill(&mut key)).expect("32 bytes is one block");
            }
        }
        let claims = serde_json::json!({"sub": "querycluster", "exp": (Timestamp::now() + lifetime).as_second()});
        let token =
            EncodingKey::from_secret(&key).and_then(|key| jsonwebtoken::encode(&Header::default(), &claims, &key));
        token.expect("32 bytes is a key for HS256")
    }
}

/// The contents of a new cluster's Secret.
pub(super) fn new_secret() -> BTreeMap<String, String> {
    let (secret, results_key) = (hex::encode(random::<64>()), BASE64_STANDARD.encode(random::<32>()));
    let century = SignedDuration::from_hours(100 * 365 * 24);
    let tokens =
        [Signing::Sha256, Signing::Hkdf].map(|signing| (signing.token_key().into(), signing.token(&secret, century)));
    let others = [(SHARED_SECRET, secret), (RESULTS_KEY, results_key)];
    tokens.into_iter().chain(others.map(|(key, value)| (key.into(), value))).collect()
}
