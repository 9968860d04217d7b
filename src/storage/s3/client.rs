//! The SDK's settings, and its errors in our words.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use aws_config::{
    environment::EnvironmentVariableRegionProvider, meta::region::RegionProviderChain,
    profile::ProfileFileRegionProvider,
};
use aws_sdk_s3::{
    Client,
    config::{
        ConfigBag, Credentials, Intercept, RequestChecksumCalculation, ResponseChecksumValidation, RuntimeComponents,
        http::HttpRequest,
        interceptors::{AfterDeserializationInterceptorContextRef, BeforeDeserializationInterceptorContextRef},
        retry::RetryConfig,
        timeout::TimeoutConfig,
    },
    error::{BoxError, ProvideErrorMetadata, SdkError},
};
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore, rustls_provider::CryptoMode};
use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use md5::{Digest, Md5};

use super::{Account, S3};
use crate::storage::{Error, Result, error::causes, variable};

pub(super) async fn connect(last_reply: LastReply, account: Option<Account>) -> Result<Client> {
    for name in ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"] {
        if variable(name).is_some_and(|value| value.trim() != value) {
            return Err(Error::Settings(format!(
                "{name} starts or ends with a space or a line break; store it without, as `echo -n` does"
            )));
        }
    }
    let mut trusted = TrustStore::default();
    if let Some(path) = variable("AWS_CA_BUNDLE") {
        let problem = |cause: &dyn ToString| {
            Error::Settings(format!(
                "the CA bundle {path} is not usable: {}; it must hold PEM certificates",
                cause.to_string()
            ))
        };
        let pem = std::fs::read(&path).map_err(|error| problem(&error))?;
        // The SDK panics on a bundle that it cannot read, so reqwest reads it first.
        let certificates = reqwest::Certificate::from_pem_bundle(&pem).map_err(|error| problem(&error))?;
        reqwest::Client::builder().tls_certs_only(certificates).build().map_err(|error| problem(&error))?;
        trusted = trusted.with_pem_certificate(pem);
    }
    let tls =
        TlsContext::builder().with_trust_store(trusted).build().map_err(|error| Error::Settings(error.to_string()))?;
    let http =
        aws_smithy_http_client::Builder::new().tls_provider(Provider::Rustls(CryptoMode::AwsLc)).tls_context(tls);

    // The default chain would go on to ask the instance's metadata service.
    let region = RegionProviderChain::first_try(EnvironmentVariableRegionProvider::new())
        .or_else(ProfileFileRegionProvider::new());
    let shared = aws_config::from_env()
        .http_client(http.build_https())
        .region(region.or_else("us-east-1"))
        // Adaptive mode slows the whole client when the store throttles, which leaves room for queries.
        .retry_config(RetryConfig::adaptive().with_max_attempts(5).with_initial_backoff(Duration::from_millis(300)))
        .timeout_config(
            TimeoutConfig::builder()
                .connect_timeout(Duration::from_secs(3))
                .operation_attempt_timeout(Duration::from_secs(60))
                .build(),
        )
        .load()
        .await;
    let own_endpoint = shared.endpoint_url().is_some() || variable("AWS_ENDPOINT_URL_S3").is_some();
    let config = aws_sdk_s3::config::Builder::from(&shared)
        .force_path_style(
            variable("AWS_S3_FORCE_PATH_STYLE").map_or(own_endpoint, |value| value.eq_ignore_ascii_case("true")),
        )
        .request_checksum_calculation(RequestChecksumCalculation::WhenRequired)
        .response_checksum_validation(ResponseChecksumValidation::WhenRequired)
        .interceptor(last_reply)
        .interceptor(WholeDocuments);
    let config = match account {
        Some(Account { endpoint, id, secret }) => config
            .endpoint_url(endpoint)
            .force_path_style(true)
            .credentials_provider(Credentials::new(id, secret, None, None, "given")),
        None => config,
    };
    Ok(Client::from_conf(config.build()))
}

/// The SDK sends only CRC32 where a checksum is required, and many stores insist on this one.
pub(super) fn add_content_md5(request: &mut HttpRequest) {
    let digest = BASE64_STANDARD.encode(Md5::digest(request.body().bytes().unwrap_or_default()));
    request.headers_mut().insert("content-md5", digest);
}

/// What the headers of the store's last reply tell about it.
#[derive(Clone, Debug, Default)]
pub(super) struct LastReply(Arc<Mutex<Reply>>);

#[derive(Debug, Default)]
struct Reply {
    date: Option<Timestamp>,
    is_from_seaweedfs: bool,
}

impl LastReply {
    /// It lags the store's clock, which errs towards keeping files.
    pub fn date(&self) -> Option<Timestamp> {
        self.0.lock().ok()?.date
    }

    pub fn is_from_seaweedfs(&self) -> bool {
        self.0.lock().is_ok_and(|last| last.is_from_seaweedfs)
    }
}

impl Intercept for LastReply {
    fn name(&self) -> &'static str {
        "LastReply"
    }

    fn read_after_transmit(
        &self,
        context: &BeforeDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> std::result::Result<(), BoxError> {
        let [date, server] = ["date", "server"].map(|name| context.response().headers().get(name));
        let date = date.and_then(|date| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date).ok());
        if let Ok(mut last) = self.0.lock() {
            *last = Reply { date, is_from_seaweedfs: server.is_some_and(|server| server.starts_with("SeaweedFS")) };
        }
        Ok(())
    }
}

/// The SDK takes XML that ends early for a short listing, or for a delete with no errors.
#[derive(Debug)]
struct WholeDocuments;

impl Intercept for WholeDocuments {
    fn name(&self) -> &'static str {
        "WholeDocuments"
    }

    fn read_after_deserialization(
        &self,
        context: &AfterDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> std::result::Result<(), BoxError> {
        // An object's content is a stream, and has no bytes here.
        let body = context.response().body().bytes().filter(|_| context.response().status().is_success());
        let text = String::from_utf8_lossy(body.unwrap_or_default());
        let Some(root) = crate::api::pattern!(r"<([A-Za-z][^\s/>]*)[^>]*?(/?)>").captures(&text) else { return Ok(()) };
        let is_whole = &root[2] == "/" || text.trim_end().ends_with(&format!("</{}>", &root[1]));
        if is_whole { Ok(()) } else { Err("the store's reply ends early".into()) }
    }
}

pub(super) fn status<E>(error: &SdkError<E>) -> Option<u16> {
    error.raw_response().map(|response| response.status().as_u16())
}

/// Whether the store lacks an optional call, or our credentials may not make it.
pub(super) fn is_unavailable<E>(error: &SdkError<E>) -> bool {
    matches!(status(error), Some(403 | 405 | 501))
}

impl S3 {
    /// Keeps the error's code and drops its message, in which some stores repeat the access key.
    pub(super) fn explain<E>(&self, call: &str, error: SdkError<E>) -> Error
    where
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        match (status(&error), error.code()) {
            (None, _) => Error::Unreachable(causes(&error)),
            (Some(200), None) => Error::Other(format!("the reply to {call} is incomplete or unreadable")),
            (_, Some("NoSuchBucket")) => Error::Absent(format!("bucket {}", self.bucket())),
            (Some(301), _) | (_, Some("AuthorizationHeaderMalformed")) => {
                let region = error.raw_response().and_then(|response| response.headers().get("x-amz-bucket-region"));
                Error::Settings(format!(
                    "the bucket is in another region; set region to {}",
                    region.unwrap_or("its own")
                ))
            }
            (Some(status), code) => Error::from_status(
                status,
                format!("{call} got {status} {}", code.unwrap_or_default()).trim_end().into(),
            ),
        }
    }
}
