//! Real DSH with only the model faked: a scripted model server, a launcher, and an HTTP API that drives both.
//! Also the real servers that workers need.

pub mod control;
pub mod dsh;
pub mod model;
pub mod servers;

use axum::{Router, extract::DefaultBodyLimit, serve::ListenerExt};
use tokio::net::TcpListener;

/// Serves `routes` on a free loopback port for as long as the runtime lives, and returns the base URL.
async fn serve(routes: Router) -> anyhow::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    // Nagle's algorithm would add tens of milliseconds to the turns that benchmarks time.
    let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
    tokio::spawn(axum::serve(listener, routes.layer(DefaultBodyLimit::disable())).into_future());
    Ok(url)
}
