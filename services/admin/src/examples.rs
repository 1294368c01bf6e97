//! Which comments show what a site's moderators remove, and what they keep.

use tonic::Status;
use upthread_api::{Error, paging};
use upthread_domain::{CommentId, TopicId, normalise};
use upthread_learning::{Examples, Label};
use upthread_proto::v1;
use upthread_store::ScannedComment;

use crate::{Admin, turn};

const LIST: &str = "examples";
const SCANNED_PER_PAGE: usize = 500;

impl Admin {
    pub(crate) async fn examples(&self, token: &str) -> Result<v1::ListExamplesResponse, Status> {
        let after = paging::last_in::<(String, String)>(token, LIST)?
            .map(|(topic, id)| TopicId::new(&topic).and_then(|t| Ok((t, CommentId::new(&id)?))))
            .transpose()
            .map_err(|_| paging::foreign_token())?;
        let _turn = turn(&self.scans).await?;
        let total_size = match after {
            None => self.store.count_comments().await.map_err(Error::from)?,
            Some(_) => 0,
        };
        let page = self.store.scan_comments(after.as_ref(), SCANNED_PER_PAGE as u32 + 1).await;
        let mut page = page.map_err(Error::from)?;
        let next_page_token = paging::cut(&mut page, SCANNED_PER_PAGE, LIST, |last| {
            (last.topic.to_string(), last.id.to_string())
        });
        Ok(v1::ListExamplesResponse {
            scanned: page.len() as i32,
            examples: page.into_iter().filter_map(example).collect(),
            next_page_token,
            total_size,
        })
    }
}

/// Adds a page of the site's comments, less those that were removed for an ignored reason.
pub fn add_page(examples: &mut Examples, page: &v1::ListExamplesResponse, ignored: &[String]) {
    for v1::Example { text, removed, reason } in &page.examples {
        if !(*removed && ignored.iter().any(|ignored| ignored.eq_ignore_ascii_case(reason))) {
            add_example(examples, text, *removed);
        }
    }
}

pub fn add_example(examples: &mut Examples, text: &str, removed: bool) {
    examples.add(&normalise(text), if removed { Label::Removed } else { Label::Kept });
}

/// `None` if nobody has judged its text. A ban judges a person, a report or a hold is still open,
/// and what happens in a hidden topic may be only because of the topic.
fn example(scanned: ScannedComment) -> Option<v1::Example> {
    let ScannedComment { topic_is_visible, comment, text, .. } = scanned;
    let comment = comment?;
    let (removed, kept) = (comment.is_removed(), comment.is_visible() && comment.reports == 0);
    let is_example = topic_is_visible && (removed || kept) && !text.is_empty();
    is_example.then_some(v1::Example { text, removed, reason: comment.decision.reason })
}
