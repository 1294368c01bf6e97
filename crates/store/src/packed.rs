//! A comment's row as one protobuf message. Forty columns would take several times longer to read
//! and write, and a large topic is read whole. Fields may be added, but never renumbered.

use prost::Message;
use upthread_db::{DbError, Result};
use upthread_domain::{
    Approval, ClassCounts, Comment, CommentId, Decider, Decision, Edit, Edits, Fact, Ordinal,
    Signals, Signature, Standing, Status, StoredFeature, StoredFeatures, Tally, Text,
    TextFingerprint, TextHash, Time, UserId, UserKey, Version, Votes, similarity::Similarity,
};

/// A time is kept as one more than its nanoseconds, so that "never" is 0 and takes no room.
#[derive(Message)]
struct Packed {
    #[prost(uint32, tag = "1")]
    ordinal: u32,
    #[prost(fixed64, tag = "2")]
    version: u64,
    #[prost(fixed64, tag = "3")]
    posted: u64,
    #[prost(fixed64, tag = "4")]
    created: u64,
    #[prost(string, tag = "5")]
    author: String,
    #[prost(sfixed64, tag = "6")]
    text_hash: i64,
    #[prost(sfixed64, tag = "7")]
    fingerprint: i64,
    #[prost(uint32, tag = "8")]
    length: u32,
    #[prost(fixed64, tag = "9")]
    text_at: u64,
    /// The source, basis and bits of the value of each.
    #[prost(fixed64, repeated, tag = "10")]
    features: Vec<u64>,
    #[prost(uint32, tag = "11")]
    thread: u32,
    #[prost(uint32, tag = "12")]
    voted_likes: u32,
    #[prost(uint32, tag = "13")]
    impressions: u32,
    #[prost(uint32, tag = "14")]
    standing: u32,
    #[prost(string, tag = "15")]
    parent: String,
    #[prost(uint32, tag = "16")]
    voted_dislikes: u32,
    #[prost(uint32, tag = "17")]
    tally_likes: u32,
    #[prost(uint32, tag = "18")]
    tally_dislikes: u32,
    #[prost(fixed64, tag = "19")]
    tally_at: u64,
    #[prost(uint32, tag = "20")]
    links: u32,
    #[prost(bool, tag = "21")]
    held: bool,
    #[prost(bool, tag = "22")]
    duplicate: bool,
    #[prost(uint32, tag = "23")]
    status: u32,
    #[prost(fixed64, tag = "24")]
    status_at: u64,
    #[prost(bool, tag = "25")]
    pin: bool,
    #[prost(fixed64, tag = "26")]
    pin_at: u64,
    #[prost(uint32, tag = "27")]
    reports: u32,
    #[prost(fixed64, tag = "28")]
    reports_dismissed: u64,
    #[prost(uint32, tag = "29")]
    replies: u32,
    #[prost(uint32, tag = "30")]
    listed_replies: u32,
    #[prost(uint32, tag = "31")]
    thread_replies: u32,
    #[prost(uint32, tag = "32")]
    descendants: u32,
    #[prost(message, repeated, tag = "33")]
    signals: Vec<Signal>,
    #[prost(message, repeated, tag = "34")]
    edits: Vec<PackedEdit>,
    #[prost(fixed64, tag = "35")]
    first_held: u64,
    #[prost(fixed64, tag = "36")]
    first_approved: u64,
    #[prost(bool, tag = "37")]
    posted_on_receipt: bool,
    #[prost(bool, tag = "38")]
    status_on_receipt: bool,
    #[prost(bool, tag = "39")]
    decided_by_author: bool,
    #[prost(fixed64, optional, tag = "40")]
    unresolved_decider: Option<u64>,
    #[prost(string, tag = "41")]
    reason: String,
    #[prost(double, tag = "42")]
    expected_likes: f64,
    #[prost(uint32, tag = "43")]
    live_likes: u32,
    #[prost(uint32, tag = "44")]
    live_in_tally: u32,
    #[prost(uint32, tag = "45")]
    own_likes: u32,
    #[prost(uint32, tag = "46")]
    suspect_likes: u32,
    #[prost(uint32, tag = "47")]
    suspect_dislikes: u32,
    #[prost(uint32, tag = "48")]
    suspect_reports: u32,
    #[prost(uint32, tag = "49")]
    imported_log: u32,
    #[prost(uint32, tag = "50")]
    words: u32,
    #[prost(uint32, tag = "51")]
    invisible: u32,
    #[prost(fixed64, tag = "52")]
    signature: u64,
    #[prost(uint32, tag = "53")]
    similarity: u32,
    #[prost(uint32, tag = "54")]
    tally_peak: u32,
    #[prost(bool, tag = "55")]
    imported: bool,
    #[prost(uint32, tag = "56")]
    before_deletion: u32,
    #[prost(fixed64, tag = "57")]
    before_deletion_at: u64,
}

#[derive(Message)]
struct PackedEdit {
    #[prost(fixed64, tag = "1")]
    at: u64,
    #[prost(sfixed64, tag = "2")]
    hash: i64,
    #[prost(sfixed64, tag = "3")]
    fingerprint: i64,
    #[prost(bool, tag = "4")]
    pending: bool,
    #[prost(fixed64, tag = "5")]
    written: u64,
    #[prost(fixed64, tag = "6")]
    signature: u64,
}

#[derive(Message)]
struct Signal {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(double, tag = "2")]
    value: f64,
    #[prost(fixed64, tag = "3")]
    at: u64,
}

pub(crate) fn pack(comment: &Comment) -> Vec<u8> {
    let time = |time: Time| time.0.cast_unsigned().wrapping_add(1);
    let Comment { text, status, pin, votes, .. } = comment;
    let signal = |(name, fact): (&String, &Fact<f64>)| Signal {
        name: name.clone(),
        value: fact.value,
        at: time(fact.at),
    };
    let edit = |edit: &Edit| PackedEdit {
        at: time(edit.at),
        written: time(edit.written),
        hash: edit.hash.0,
        fingerprint: edit.fingerprint.0,
        signature: edit.signature.0,
        pending: edit.pending,
    };
    Packed {
        ordinal: comment.ordinal.0,
        version: comment.version.0,
        posted: time(comment.posted),
        posted_on_receipt: comment.posted_on_receipt,
        status_on_receipt: comment.status_on_receipt,
        imported: comment.imported,
        created: time(comment.created),
        author: UserId::or_empty(&comment.author).into(),
        text_hash: text.value.hash.0,
        fingerprint: text.value.fingerprint.0,
        length: text.value.length,
        text_at: time(text.at),
        features: comment
            .features
            .0
            .iter()
            .flat_map(|r| [r.source, r.basis, r.value.to_bits()])
            .collect(),
        thread: comment.thread,
        voted_likes: votes.held.likes,
        expected_likes: comment.expected_likes,
        live_likes: comment.classes.live_likes,
        live_in_tally: comment.classes.live_in_tally,
        tally_peak: comment.classes.tally_peak,
        own_likes: comment.classes.own_likes,
        suspect_likes: comment.classes.suspect.likes,
        suspect_dislikes: comment.classes.suspect.dislikes,
        suspect_reports: comment.classes.suspect_reports,
        imported_log: comment.imported_log,
        impressions: comment.impressions,
        standing: comment.standing as u32,
        parent: CommentId::or_empty(&comment.parent).into(),
        voted_dislikes: votes.held.dislikes,
        tally_likes: votes.tally.value.likes,
        tally_dislikes: votes.tally.value.dislikes,
        tally_at: time(votes.tally.at),
        links: text.value.links,
        words: text.value.words,
        invisible: text.value.invisible,
        signature: text.value.signature.0,
        similarity: comment.similarity.0,
        held: comment.held,
        duplicate: comment.duplicate,
        status: status.value.map_or(0, |status| status as u32),
        status_at: time(status.at),
        before_deletion: comment.before_deletion.value.map_or(0, |status| status as u32),
        before_deletion_at: time(comment.before_deletion.at),
        decided_by_author: comment.decision.by == Decider::Author,
        unresolved_decider: match comment.decision.by {
            Decider::Unresolved(actor) => Some(actor.0),
            Decider::Author | Decider::Other => None,
        },
        reason: comment.decision.reason.clone(),
        pin: pin.value,
        pin_at: time(pin.at),
        reports: comment.reports,
        reports_dismissed: time(comment.reports_dismissed),
        replies: comment.replies,
        listed_replies: comment.listed_replies,
        thread_replies: comment.thread_replies,
        descendants: comment.descendants,
        signals: comment.signals.0.iter().map(signal).collect(),
        edits: comment.edits.0.iter().map(edit).collect(),
        first_held: time(comment.approval.first_held),
        first_approved: time(comment.approval.first_approved),
    }
    .encode_to_vec()
}

pub fn unpack(id: CommentId, bytes: &[u8]) -> Result<Comment> {
    let time = |stored: u64| Time(stored.wrapping_sub(1).cast_signed());
    let row = Packed::decode(bytes).map_err(DbError::corrupt)?;
    let feature = |&[source, basis, bits]: &[u64; 3]| StoredFeature {
        source,
        basis,
        value: f64::from_bits(bits),
    };
    let signal = |Signal { name, value, at }| (name, Fact { value, at: time(at) });
    let edit = |PackedEdit { at, written, hash, fingerprint, signature, pending }| Edit {
        written: time(written),
        at: time(at),
        hash: TextHash(hash),
        fingerprint: TextFingerprint(fingerprint),
        signature: Signature(signature),
        pending,
    };
    let text = Text {
        hash: TextHash(row.text_hash),
        fingerprint: TextFingerprint(row.fingerprint),
        length: row.length,
        invisible: row.invisible,
        links: row.links,
        words: row.words,
        signature: Signature(row.signature),
    };
    let tally = Tally { likes: row.tally_likes, dislikes: row.tally_dislikes };
    Ok(Comment {
        id,
        ordinal: Ordinal(row.ordinal),
        version: Version(row.version),
        posted: time(row.posted),
        posted_on_receipt: row.posted_on_receipt,
        status_on_receipt: row.status_on_receipt,
        imported: row.imported,
        parent: CommentId::optional(&row.parent).map_err(DbError::corrupt)?,
        author: UserId::optional(&row.author).map_err(DbError::corrupt)?,
        standing: Standing::from_number(row.standing.into())
            .ok_or_else(|| DbError::corrupt("a standing"))?,
        held: row.held,
        created: time(row.created),
        text: Fact { value: text, at: time(row.text_at) },
        edits: Edits(row.edits.into_iter().map(edit).collect()),
        features: StoredFeatures(row.features.as_chunks().0.iter().map(feature).collect()),
        duplicate: row.duplicate,
        similarity: Similarity(row.similarity),
        status: Fact { value: Status::from_number(row.status.into()), at: time(row.status_at) },
        before_deletion: Fact {
            value: Status::from_number(row.before_deletion.into()),
            at: time(row.before_deletion_at),
        },
        decision: Decision {
            by: match row.unresolved_decider {
                Some(actor) => Decider::Unresolved(UserKey(actor)),
                None if row.decided_by_author => Decider::Author,
                None => Decider::Other,
            },
            reason: row.reason,
        },
        approval: Approval {
            first_held: time(row.first_held),
            first_approved: time(row.first_approved),
        },
        pin: Fact { value: row.pin, at: time(row.pin_at) },
        votes: Votes {
            held: Tally { likes: row.voted_likes, dislikes: row.voted_dislikes },
            tally: Fact { value: tally, at: time(row.tally_at) },
        },
        classes: ClassCounts {
            live_likes: row.live_likes,
            live_in_tally: row.live_in_tally,
            tally_peak: row.tally_peak,
            own_likes: row.own_likes,
            suspect: Tally { likes: row.suspect_likes, dislikes: row.suspect_dislikes },
            suspect_reports: row.suspect_reports,
        },
        expected_likes: row.expected_likes,
        imported_log: row.imported_log,
        impressions: row.impressions,
        reports: row.reports,
        reports_dismissed: time(row.reports_dismissed),
        signals: Signals(row.signals.into_iter().map(signal).collect()),
        thread: row.thread,
        replies: row.replies,
        listed_replies: row.listed_replies,
        thread_replies: row.thread_replies,
        descendants: row.descendants,
    })
}
