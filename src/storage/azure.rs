//! Azure Blob Storage.

use async_trait::async_trait;
use object_store::{
    ClientOptions,
    azure::{AzureAuthorizer, AzureConfigKey, AzureCredentialProvider, MicrosoftAzureBuilder},
    client::{HttpClient, HttpConnector, HttpRequest, HttpRequestBody, HttpResponse, ReqwestConnector},
};
use reqwest::Method;

use super::{
    CREATED_BY, Creation, Error, Place, Result,
    blob::{Blobs, Bucket, BucketState, retries},
    error::causes,
    variable,
};

const CONNECTION_STRING: &str = "AZURE_STORAGE_CONNECTION_STRING";

pub(super) struct Container {
    name: String,
    account: String,
    endpoint: String,
    credentials: AzureCredentialProvider,
    http: HttpClient,
}

/// Takes a connection string, as Trino does, or else the usual `AZURE_*` variables and the pod's identity.
pub(super) fn open(container: &str, place: Place) -> Result<Blobs<Container>> {
    let (account, suffix) = place
        .host
        .split_once(".dfs.")
        .or(place.host.split_once(".blob."))
        .filter(|_| !container.is_empty())
        .ok_or_else(|| {
            Error::Settings("write an Azure URL as abfs://CONTAINER@ACCOUNT.dfs.core.windows.net/FOLDER".into())
        })?;
    let connection = variable(CONNECTION_STRING).unwrap_or_default();
    let part = |name: &str| {
        connection
            .split(';')
            .find_map(|part| part.trim().split_once('=').filter(|(key, _)| key.eq_ignore_ascii_case(name)))
            .map(|(_, value)| value)
    };
    if part("AccountName").is_some_and(|named| named != account) {
        return Err(Error::Settings(format!(
            "{CONNECTION_STRING} is for another account than {account}; correct one of them"
        )));
    }
    let usual = format!(
        "{}://{account}.blob.{}",
        part("DefaultEndpointsProtocol").unwrap_or("https"),
        part("EndpointSuffix").unwrap_or(suffix)
    );
    let endpoint = part("BlobEndpoint").map_or(usual, |endpoint| endpoint.trim_end_matches('/').into());
    let builder = match (part("AccountKey"), part("SharedAccessSignature")) {
        (Some(key), _) => MicrosoftAzureBuilder::new().with_access_key(key),
        (_, Some(signature)) => MicrosoftAzureBuilder::new().with_config(AzureConfigKey::SasKey, signature),
        _ if connection.is_empty() => MicrosoftAzureBuilder::from_env(),
        _ => {
            return Err(Error::Settings(format!(
                "{CONNECTION_STRING} has no AccountKey or SharedAccessSignature; copy it whole"
            )));
        }
    };
    let options = ClientOptions::new().with_allow_http(endpoint.starts_with("http:"));
    let builder = builder.with_account(account).with_container_name(container).with_endpoint(endpoint.clone());
    let objects = builder.with_client_options(options.clone()).with_retry(retries()).build()?;
    let (credentials, http) = (objects.credentials().clone(), ReqwestConnector::default().connect(&options)?);
    let bucket = Container { name: container.into(), account: account.into(), endpoint, credentials, http };
    Ok(Blobs { objects: Box::new(objects), writer: None, bucket, place })
}

fn creator_header() -> String {
    format!("x-ms-meta-{CREATED_BY}")
}

impl Container {
    /// Statuses in `expected` are answers, like those of success. Others are errors.
    async fn call(&self, method: Method, creator: Option<&str>, expected: &[u16]) -> Result<HttpResponse> {
        let url = format!("{}/{}?restype=container", self.endpoint, self.name);
        let mut request = http::Request::builder().method(&method).uri(url).header("content-length", 0);
        if let Some(creator) = creator {
            request = request.header(creator_header(), creator);
        }
        let mut request: HttpRequest =
            request.body(HttpRequestBody::empty()).map_err(|error| Error::Settings(error.to_string()))?;
        AzureAuthorizer::new(&*self.credentials.get_credential().await?, &self.account).try_authorize(&mut request)?;
        let response = self.http.execute(request).await.map_err(|error| Error::Unreachable(causes(&error)))?;
        match response.status() {
            status if status.is_success() || expected.contains(&status.as_u16()) => Ok(response),
            status => Err(Error::from_status(status.as_u16(), format!("{method} of {} got {status}", self.describe()))),
        }
    }
}

#[async_trait]
impl Bucket for Container {
    fn describe(&self) -> String {
        format!("container {}", self.name)
    }

    async fn state(&self) -> Result<BucketState> {
        let response = self.call(Method::GET, None, &[403, 404]).await?;
        let creator = response.headers().get(creator_header()).and_then(|value| value.to_str().ok()).map(String::from);
        Ok(if response.status() == 404 { BucketState::Absent } else { BucketState::Present { creator } })
    }

    async fn create(&self, creation: &Creation) -> Result<()> {
        self.call(Method::PUT, creation.creator.as_deref(), &[409]).await.map(drop)
    }

    async fn delete(&self) -> Result<()> {
        self.call(Method::DELETE, None, &[404]).await.map(drop)
    }
}
