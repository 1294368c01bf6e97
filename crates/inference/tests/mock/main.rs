//! The client against a mock server on loopback.
#![cfg(test)]

mod answers;
mod failures;
mod requests;
mod server;
#[path = "../../src/wire.rs"]
#[allow(dead_code)]
mod wire;
