//! Signing a message with a shared key.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

/// The header that carries a [`hub_signature`], as GitHub names it.
pub(crate) const HUB_SIGNATURE: &str = "x-hub-signature-256";

pub(crate) fn hmac_sha256(key: &str, message: impl AsRef<[u8]>) -> Vec<u8> {
    let mac = Hmac::<Sha256>::new_from_slice(key.as_bytes()).expect("HMAC takes a key of any length");
    mac.chain_update(message).finalize().into_bytes().to_vec()
}

pub(crate) fn hub_signature(key: &str, body: impl AsRef<[u8]>) -> String {
    let digits: String = hmac_sha256(key, body).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256={digits}")
}
