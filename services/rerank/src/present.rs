//! The domain's rows as the API shows them.

use std::sync::Arc;

use foldhash::HashMap;
use tonic::Status;
use upthread_domain::{Ballot, CommentId, UserId, Vote};
use upthread_policy::Assignment;
use upthread_proto::{show, v1};
use upthread_scoring::Contender;
use upthread_store::BallotKey;

use crate::{attach::Node, batcher::Found, visit::Visit};

/// What is loaded only for the comments that are served.
struct Details {
    texts: HashMap<CommentId, Arc<str>>,
    ballots: Option<Found<BallotKey, Ballot>>,
}

impl Visit<'_> {
    pub async fn present(
        &self,
        page: Vec<Node>,
        include_text: bool,
    ) -> Result<Vec<v1::RankedComment>, Status> {
        let (mut all, mut open) = (Vec::new(), Vec::from_iter(&page));
        while let Some(node) = open.pop() {
            all.push(&node.contender);
            open.extend(&node.replies);
        }
        let with_text = all.iter().filter(|one| include_text && is_shown(one));
        let with_text: Vec<_> = with_text.map(|one| &one.candidate.comment).collect();
        let _room = self.rerank.texts.make_room(&with_text)?;

        let (rerank, topic) = (self.rerank, &self.view.topic.id);
        let ids: Vec<_> = all.iter().map(|one| &one.candidate.comment.id).collect();
        let (texts, ballots) = tokio::try_join!(
            rerank.texts.of(topic, &with_text),
            rerank.readers.ballots(&self.viewer, topic, &ids),
        )?;
        let details = Details { texts, ballots };
        Ok(page.into_iter().map(|node| self.comment(node, &details)).collect())
    }

    fn comment(&self, node: Node, details: &Details) -> v1::RankedComment {
        let (viewer, is_shown) = (&self.viewer, is_shown(&node.contender));
        let (candidate, comment) = (&node.contender.candidate, &node.contender.candidate.comment);
        let ballot =
            details.ballots.as_ref().zip(viewer.id.as_ref()).and_then(|(ballots, user)| {
                ballots.get(&(self.view.topic.id.clone(), Some(comment.id.clone()), user.clone()))
            });
        let Ballot { vote, void, .. } = ballot.copied().unwrap_or_default();
        // A banned reader's votes seem to count.
        let total = |total: u32, of| total.saturating_add((void && vote.value == of).into());
        let parent_author = match &comment.parent {
            Some(parent) if viewer.private.is_own(parent) => viewer.id.as_ref(),
            _ => candidate.parent_author.as_ref().filter(|by| !viewer.blocks(Some(by.key()))),
        };
        let (reply_count, thread_reply_count) = viewer.private.reply_counts(comment);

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
            text: details.texts.get(&comment.id).map_or("", |text| text).to_owned(),
            likes: total(comment.votes.likes(), Vote::Like),
            dislikes: total(comment.votes.dislikes(), Vote::Dislike),
            reply_count,
            score: node.score,
            pinned: is_shown && comment.pinned_at().is_some(),
            pending: viewer.private.is_pending(&comment.id),
            placeholder: !is_shown,
            thread_reply_count,
            viewer_vote: vote.value as i32,
            parent_author_id: parent_author.map_or("", UserId::as_str).to_owned(),
            replies_page_token: node.replies_token,
            replies: node.replies.into_iter().map(|reply| self.comment(reply, details)).collect(),
        }
    }
}

fn is_shown(contender: &Contender) -> bool {
    contender.candidate.comment.is_visible() && !contender.masked
}

pub(crate) fn assignment(assignment: Assignment) -> v1::Assignment {
    let Assignment { experiment, arm, bucket, rival } = assignment;
    v1::Assignment {
        experiment,
        arm: arm as i32,
        bucket: bucket.into(),
        interleaved_with: rival.unwrap_or_default(),
    }
}
