//! Anyone can work out a checksum, so what lies behind it has to stand up to any bytes.

use upthread_domain::TopicId;
use upthread_fuzz::fuzz;

use super::*;

/// The edges of 16 and 32 bits and of varints, and roaring's two cookies.
const WORDS: [&[u8]; 8] = [
    b"\0\0",
    b"\x01\0",
    b"\xff\x0f",
    b"\xff\xff",
    b"\xff\xff\xff\xff",
    b"\xff\xff\xff\xff\x0f",
    b"\x3a\x30\0\0",
    b"\x3b\x30",
];

fn list() -> List {
    List::top_level(TopicId::new("t").unwrap())
}

fn forge(body: &[u8]) -> String {
    BASE64_URL_SAFE_NO_PAD.encode([body, &checksum(body, &list())].concat())
}

fn body(seen: &[u8]) -> Vec<u8> {
    let (strategy, seen) = ("best".into(), seen.to_vec());
    Encoded { strategy, topic_version: 1 << 50, cursor: 300, seen, ..Encoded::default() }
        .encode_to_vec()
}

fn serialized(mut seen: RoaringBitmap) -> Vec<u8> {
    let mut bytes = Vec::new();
    seen.optimize();
    seen.serialize_into(&mut bytes).unwrap();
    bytes
}

/// Roaring keeps each block of 65,536 as an array, as runs or as bits.
fn bitmaps() -> [Vec<u8>; 6] {
    [
        RoaringBitmap::new(),
        [1, 5, 70_000, u32::MAX].into(),
        (0..40).chain(50..90).collect(),
        (65_500..65_600).collect(),
        (0..5).flat_map(|block| (0..9).map(move |n| (block << 16) + n)).collect(),
        (0..8200).step_by(2).collect(),
    ]
    .map(serialized)
}

/// About what it takes on the group.
fn memory(seen: &RoaringBitmap) -> u64 {
    let of = seen.statistics();
    64 * u64::from(of.n_containers)
        + of.n_bytes_array_containers
        + of.n_bytes_run_containers
        + 8192 * u64::from(of.n_bitset_containers)
}

/// Does to the walk what a page does, and says whether the token was accepted.
fn turn_page(token: &str, served: &[u32]) -> bool {
    let Ok(mut walk) = Walk::from_token(token, &list()) else { return false };
    assert!(memory(&walk.seen) <= 8 * token.len() as u64, "{} bytes", memory(&walk.seen));
    let (before, mut new) = (walk.seen.len(), 0);
    for &ordinal in served {
        new += u64::from(!walk.seen.contains(ordinal));
        walk.seen.extend([ordinal]);
    }
    let next = Walk::from_token(&walk.clone().into_token(&list()), &list()).unwrap();
    assert!(served.iter().all(|ordinal| next.seen.contains(*ordinal)));
    assert_eq!((next.seen.len(), next.cursor), (before + new, walk.cursor));
    true
}

#[test]
fn a_mutated_body_is_refused_or_leads_to_a_good_token() {
    fuzz(5000, &bitmaps().map(|seen| body(&seen)), &WORDS, |body, random| {
        turn_page(&forge(body), &[random.u32(..100), random.u32(..)])
    });
}

/// Apart, because most changes to a bitmap's length would spoil the body around it.
#[test]
fn a_mutated_bitmap_is_refused_or_leads_to_a_good_token() {
    fuzz(5000, &bitmaps(), &WORDS, |seen, random| {
        turn_page(&forge(&body(seen)), &[0, 40, 65_535, random.u32(..100), random.u32(..)])
    });
}

#[test]
fn the_longest_tokens_take_under_2_mib() {
    let most_blocks = (0..19_600).map(|block| block << 16).collect();
    let mut most_ordinals = RoaringBitmap::new();
    most_ordinals.insert_range(0..13_900 << 16);
    for seen in [most_blocks, most_ordinals] {
        let token = forge(&body(&serialized(seen)));
        assert!(token.len() > MAX_TOKEN_BYTES - 1000, "only {} bytes", token.len());
        // It holds them to eight times their length.
        assert!(turn_page(&token, &[1, 65_537]));
    }
}

#[test]
fn a_bitmap_that_claims_more_blocks_than_it_has_is_refused() {
    for blocks in [1 << 16, u32::MAX] {
        let seen = [*b"\x3a\x30\0\0", blocks.to_le_bytes()].concat();
        assert_eq!(Walk::from_token(&forge(&body(&seen)), &list()), Err(TokenError::Foreign));
    }
}
