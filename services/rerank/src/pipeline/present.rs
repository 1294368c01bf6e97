//! The domain's rows as the API shows them.

use std::{borrow::Cow, collections, sync::Arc};

use foldhash::HashMap;
use prost::encoding::message::encoded_len;
use tonic::Status;
use upthread_api::show;
use upthread_domain::{CommentId, Topic, UserId, Vote};
use upthread_policy::Assignment;
use upthread_proto::v1;
use upthread_store::OwnVote;

use super::{attach::Node, filter::is_shown};
use crate::{
    cache::{Text, TopicLists},
    token::MAX_TOKEN_BYTES,
    viewer::Viewer,
};

/// A gRPC client refuses an answer over 4 MiB unless told otherwise. This leaves room for the
/// page's token and its other fields.
pub(super) const MAX_ENTRIES_BYTES: usize = (4 << 20) - MAX_TOKEN_BYTES - (64 << 10);

/// The longest text that `Publish` accepts.
pub(super) const MAX_TEXT_BYTES: usize = 256 << 10;

/// What is loaded only for the comments that are served.
struct Details<'a> {
    texts: HashMap<CommentId, Arc<Text>>,
    votes: Cow<'a, collections::HashMap<CommentId, OwnVote>>,
}

/// Returns as many of the entries as an answer can hold, and at least the first.
pub(super) async fn present(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    mut page: Vec<Node>,
    include_text: bool,
) -> Result<Vec<v1::RankedComment>, Status> {
    // A text has at least a byte for each character, so texts past this point need not be loaded.
    if include_text {
        page.truncate(count_fitting(page.iter().map(characters)));
    }
    let (mut all, mut open) = (Vec::new(), Vec::from_iter(&page));
    while let Some(node) = open.pop() {
        all.push(&node.candidate);
        open.extend(&node.replies);
    }
    let with_text = all.iter().filter(|one| include_text && is_shown(one));
    let with_text: Vec<_> = with_text.map(|one| &one.scored.comment).collect();
    let (texts, topic) = (&lists.caches.texts, &lists.snapshot.topic.id);
    let _room = texts.make_room(&with_text)?;

    let ids: Vec<_> = all.iter().map(|one| &one.scored.comment.id).collect();
    let (texts, votes) = tokio::try_join!(
        texts.of(topic, &with_text, lists.recency.wanted),
        viewer.votes(topic, &ids),
    )?;
    let details = Details { texts, votes };
    let mut page: Vec<_> =
        page.into_iter().map(|node| ranked_comment(viewer, node, &details)).collect();
    page.truncate(count_fitting(page.iter().map(|entry| encoded_len(1, entry))));
    Ok(page)
}

fn count_fitting(sizes: impl Iterator<Item = usize>) -> usize {
    let mut total = 0;
    let fits = |size: &usize| {
        total += size;
        total <= MAX_ENTRIES_BYTES
    };
    sizes.take_while(fits).count().max(1)
}

/// Counts the characters of an entry and of all that hangs under it.
fn characters(node: &Node) -> usize {
    let own =
        if is_shown(&node.candidate) { node.candidate.scored.comment.text.value.length } else { 0 };
    own as usize + node.replies.iter().map(characters).sum::<usize>()
}

fn ranked_comment(viewer: &Viewer, node: Node, details: &Details<'_>) -> v1::RankedComment {
    let is_shown = is_shown(&node.candidate);
    let (scored, comment) = (&node.candidate.scored, &node.candidate.scored.comment);
    let OwnVote { vote, void } = details.votes.get(&comment.id).copied().unwrap_or_default();
    // Only a banned reader's latest votes are in the rows already, but all must seem to count.
    let void = void && !viewer.private.adds_vote(&comment.id);
    let total = |total: u32, of| total.saturating_add((void && vote == of).into());
    let parent_author = match &comment.parent {
        Some(parent) if viewer.private.is_own(parent) => viewer.id.as_ref(),
        _ => scored.parent_author.as_ref().filter(|by| !viewer.blocks(Some(by.key()))),
    };

    v1::RankedComment {
        comment_id: comment.id.as_str().to_owned(),
        parent_id: CommentId::or_empty(&comment.parent).to_owned(),
        author_id: comment
            .author
            .as_ref()
            .filter(|_| is_shown)
            .map_or("", UserId::as_str)
            .to_owned(),
        create_time: show::time(comment.created),
        edit_time: show::time(comment.edited_at()).filter(|_| is_shown),
        text: details.texts.get(&comment.id).map_or("", |one| &one.text).to_owned(),
        likes: total(comment.votes.likes(), Vote::Like),
        dislikes: total(comment.votes.dislikes(), Vote::Dislike),
        reply_count: comment.replies,
        score: node.score,
        pinned: is_shown && comment.pinned_at().is_some(),
        pending: viewer.private.is_pending(&comment.id),
        placeholder: !is_shown,
        thread_reply_count: comment.thread_replies,
        viewer_vote: vote as i32,
        parent_author_id: parent_author.map_or("", UserId::as_str).to_owned(),
        replies_page_token: node.replies_token,
        replies: node
            .replies
            .into_iter()
            .map(|reply| ranked_comment(viewer, reply, details))
            .collect(),
    }
}

/// Unset unless the topic is pending or deleted.
pub(super) fn topic_status(topic: &Topic) -> i32 {
    topic.status.value.filter(|_| !topic.is_visible()).map_or(0, |status| status as i32)
}

pub(super) fn assignment(assignment: Assignment) -> v1::Assignment {
    let Assignment { experiment, arm, bucket, rival } = assignment;
    v1::Assignment {
        experiment,
        arm: arm as i32,
        bucket: bucket.into(),
        interleaved_with: rival.unwrap_or_default(),
    }
}
