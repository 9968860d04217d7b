//! Listening, for the operator and the gateway.

use std::net::{Ipv6Addr, SocketAddr};

use anyhow::Context;
use tokio::net::TcpListener;

/// The unspecified address means both families, where the kernel has IPv6.
pub async fn listen(address: SocketAddr) -> anyhow::Result<TcpListener> {
    let both = address.ip().is_unspecified().then(|| SocketAddr::from((Ipv6Addr::UNSPECIFIED, address.port())));
    let addresses: Vec<_> = both.into_iter().chain([address]).collect();
    TcpListener::bind(&*addresses).await.with_context(|| format!("cannot listen on {address}"))
}

#[tokio::test]
async fn every_address_includes_ipv6() {
    let listener = listen(([0, 0, 0, 0], 0).into()).await.unwrap();
    let address = listener.local_addr().unwrap();
    assert_eq!(address.is_ipv6(), TcpListener::bind("[::]:0").await.is_ok());
    tokio::net::TcpStream::connect(("127.0.0.1", address.port())).await.unwrap();
}
