//! A page token with a valid checksum and any contents gets a page or a refusal, never a failure.

use std::collections::HashSet;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use tokio::{runtime::Handle, task::block_in_place};
use tonic::Code;
use upthread_fuzz::fuzz;
use xxhash_rust::xxh3::xxh3_64;

use crate::harness::*;

on_both!(a_forged_token_gets_a_page_or_a_refusal);

/// Protobuf fields, each of which overrides an earlier one of its number.
const FIELDS: [&[u8]; 7] = [
    b"\x20\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", // The last version of the topic.
    b"\x28\xff\xff\xff\xff\x0f",                     // The last place.
    b"\x28\xff\xff\xff\xff\x0f\x30\x01",             // A sweep from the last ordinal.
    b"\x28\x80\x80\x80\x80\x08\x30\x01",             // A sweep from 2^31.
    b"\x40\x01\x48\x01",                             // Flat, and fresh.
    b"\x0a\x01\0",                                   // No such strategy.
    b"\x3a\x0f\x3b\x30\0\0\x01\0\0\xff\xff\x01\0\0\0\xff\xff", // All are seen.
];

async fn a_forged_token_gets_a_page_or_a_refusal(site: Site) {
    site.publish(thread(260, |n| n)).await;
    let mut bodies = Vec::new();
    for strategy in ["top", "best"] {
        // Near the end of the head, so that the next page needs the cursor.
        let token =
            site.page(Request { page_size: 200, ..request(strategy) }).await.next_page_token;
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(token).unwrap();
        bodies.extend(FIELDS.map(|field| [&bytes[..bytes.len() - 8], field].concat()));
    }

    let is_served = async |body: &[u8]| {
        let checksum = xxh3_64(&[TOPIC.as_bytes(), b"\0\0", body].concat()).to_le_bytes();
        let page_token = BASE64_URL_SAFE_NO_PAD.encode([body, &checksum].concat());
        match site.server.rerank().list_comments(Request { page_token, ..request("") }).await {
            Ok(page) => {
                let ids = ids(&page.get_ref().comments);
                assert_eq!(HashSet::<_>::from_iter(&ids).len(), ids.len());
                true
            }
            Err(status) => {
                assert_eq!(status.code(), Code::InvalidArgument, "{status}: {body:x?}");
                false
            }
        }
    };
    for body in &bodies {
        is_served(body).await;
    }
    let runtime = Handle::current();
    block_in_place(|| fuzz(300, &bodies, &FIELDS, |body, _| runtime.block_on(is_served(body))));
}
