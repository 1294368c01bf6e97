//! Makes a page. [`serve`] decides which one a request gets, and [`build`] runs the stages.

mod assign;
mod attach;
mod explain;
mod filter;
mod focus;
mod gather;
mod interleave;
mod look_up;
mod present;
mod select;

use std::sync::Arc;

use assign::{Choice, assign, named};
use attach::{Replies, attach};
use focus::path_to;
use futures_util::future::BoxFuture;
use interleave::interleave;
use present::present;
use select::{Credits, select};
use tonic::Status;
use tracing::{Instrument, debug_span};
use upthread_api::Serving;
use upthread_domain::{CommentId, Version};
use upthread_policy::Strategy;
use upthread_proto::{Page, v1};

use crate::{
    cache::{FirstPages, PageKey, TopicLists},
    request::{PageOptions, PageRequest},
    token::Walk,
    viewer::Viewer,
};

pub(crate) use explain::explain;
pub(crate) use look_up::look_up;

/// Which page to build, whoever it is for.
struct Plan<'a> {
    parent: Option<&'a CommentId>,
    strategy: &'a Arc<Strategy>,
    /// The strategy to interleave with.
    rival: Option<&'a Arc<Strategy>>,
    /// The reader chose the strategy.
    chosen: bool,
    options: &'a PageOptions,
    walk: Option<&'a Walk>,
    focus: Option<&'a CommentId>,
}

pub(crate) async fn serve(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    first_pages: &FirstPages,
    request: &PageRequest,
) -> Result<Page, Status> {
    let (policy, topic) = (&lists.revision.policy, &lists.snapshot.topic);
    let (parent, walk) = (request.parent.as_ref(), request.walk.as_ref());
    let choice = debug_span!("assign")
        .in_scope(|| assign(policy, topic, viewer, request.strategy.as_deref(), walk))?;
    let rival = choice.rival(policy, parent);
    let Choice { strategy, assignment, chosen } = choice;

    let mut serving = Serving { strategy: strategy.name.to_string(), ..Serving::default() };
    let is_plain = !request.fresh && rival.is_none() && walk.is_none() && request.focus.is_none();
    let (mut page, mut shared_lacks) = (Page::default(), Vec::new());
    if !viewer.may_read(topic) {
        page.own.strategy = strategy.name.to_string();
        page.own.strategy_version = strategy.version.to_string();
    } else if is_plain && viewer.is_like_anyone() && topic.version > Version::NONE {
        let head = lists.head_key(parent, false, &strategy);
        let key = PageKey { head, chosen, options: request.options.clone() };
        let shared = first_pages.get(lists, &key).await?;
        (page.shared, shared_lacks) = (shared.encoded.clone(), shared.degraded.clone());
    } else {
        let (options, focus) = (&request.options, request.focus.as_ref());
        let plan = Plan { parent, strategy: &strategy, rival, chosen, options, walk, focus };
        let (own, credits) = Box::pin(build(lists, viewer, plan)).await?;
        [serving.control_picks, serving.challenger_picks] = credits.marks;
        (page.own, serving.pick_ordinals) = (own, credits.ordinals);
    }

    // Someone who is shown nothing is in no experiment.
    let assignment = assignment.filter(|_| viewer.may_read(topic));
    if let Some(assignment) = &assignment {
        serving.experiment.clone_from(&assignment.experiment);
        serving.interleaved = assignment.rival.is_some();
        serving.by_visitor = viewer.visitor.is_some();
        (serving.arm, serving.revision) = (assignment.arm as u32, lists.revision.id.number);
    }
    page.own.serving_id = serving.id();
    page.own.assignment = assignment.map(present::assignment);
    page.own.topic_status = present::topic_status(topic);
    page.own.degraded.extend(lists.recency.lacks_primary.then(|| "primary".to_owned()));
    page.own.degraded.extend(lists.recency.lacks_store().then(|| "store".to_owned()));
    for part in page.own.degraded.iter().chain(&shared_lacks) {
        metrics::counter!("upthread_degraded_answers_total", "part" => part.clone()).increment(1);
    }
    Ok(page)
}

/// The first page that [`FirstPages`] keeps for everyone.
pub(crate) fn build_shared<'a>(
    lists: &'a TopicLists<'a>,
    PageKey { head, chosen, options }: &'a PageKey,
) -> BoxFuture<'a, Result<v1::ListCommentsResponse, Status>> {
    Box::pin(async move {
        let plan = Plan {
            parent: head.parent.as_ref(),
            strategy: named(&lists.revision.policy, &head.strategy)?,
            rival: None,
            chosen: *chosen,
            options,
            walk: None,
            focus: None,
        };
        Ok(build(lists, &Viewer::default(), plan).await?.0)
    })
}

async fn build(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    Plan { parent, strategy, rival, chosen, options, walk, focus }: Plan<'_>,
) -> Result<(v1::ListCommentsResponse, Credits), Status> {
    let flat = walk.map_or(strategy.flat, |walk| walk.flat);
    let reply_strategy = options.reply_strategy.as_deref();
    let replies = Replies {
        strategy: reply_strategy
            .map_or(Ok(strategy), |name| named(&lists.revision.policy, name))?,
        chosen: chosen || reply_strategy.is_some(),
        flat,
        preview: options.reply_preview,
    };

    // Load the top of the list.
    let head = lists.head(parent, flat, strategy).await?;
    let mut walk = Walk { chosen, flat, ..walk.cloned().unwrap_or_default() };
    walk.needs_fresh |= viewer.presence.has_private;
    walk.turn_to(&head.strategy, head.snapshot.topic.version);

    // Find the way down to a permalink's comment.
    let path = match focus {
        Some(focus) => Box::pin(path_to(lists, viewer, &head, focus, options)).await?,
        None => Vec::new(),
    };

    // Gather candidates, filter them, rerank them, and take a page.
    let (first, size) = (path.first().cloned(), options.page_size);
    let selection = match rival {
        None => select(lists, viewer, &head, &mut walk, first, size).await?,
        Some(rival) => {
            Box::pin(async {
                let rival = lists.head(None, flat, rival).await?;
                interleave(lists, viewer, [&head, &rival], &mut walk, first, size).await
            })
            .await?
        }
    };

    // Hang previews and the permalink's path under its entries.
    let entries = attach(lists, viewer, &head, &selection.page, &path, &replies)
        .instrument(debug_span!("attach"))
        .await?;

    // Load texts and votes, for as many entries as an answer can hold.
    let comments = present(lists, viewer, entries, options.include_text)
        .instrument(debug_span!("present"))
        .await?;

    // Move the walk on past those entries alone.
    let credits = selection.credits(comments.len());
    let has_more = selection.advance(&mut walk, comments.len());
    let topic = &head.snapshot.topic;
    let page = v1::ListCommentsResponse {
        comments,
        next_page_token: if has_more {
            walk.begun(topic).into_token(&head.list)
        } else {
            String::new()
        },
        total_size: head.size.saturating_add(viewer.private.lost_to_ban(&head.list)) as i32,
        strategy: head.strategy.name.to_string(),
        strategy_version: head.strategy.version.to_string(),
        degraded: lists.degraded(),
        ..Default::default()
    };
    Ok((page, credits))
}
