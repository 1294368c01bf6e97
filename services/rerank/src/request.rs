use std::fmt::Display;

use tonic::Status;
use upthread_api::{invalid, paging::page_size};
use upthread_domain::{CommentId, List, TopicId, UserId, VisitorId};
use upthread_proto::v1;

use crate::token::Walk;

pub(crate) const DEFAULT_PAGE_SIZE: usize = 20;
pub(crate) const MAX_PAGE_SIZE: usize = 200;
const MAX_REPLY_PREVIEW: usize = 10;
const MAX_IDS: usize = 200;

/// Who a request is for.
pub(crate) struct Identity {
    pub user: Option<UserId>,
    pub visitor: Option<VisitorId>,
}

impl Identity {
    pub fn new(viewer_id: &str, visitor_id: &str) -> Result<Self, Status> {
        Ok(Self {
            user: UserId::optional(viewer_id).map_err(invalid("viewer_id"))?,
            visitor: VisitorId::optional(visitor_id).map_err(invalid("visitor_id"))?,
        })
    }
}

/// A valid `ListCommentsRequest`.
pub(crate) struct PageRequest {
    pub topic: TopicId,
    pub parent: Option<CommentId>,
    pub viewer: Identity,
    pub strategy: Option<String>,
    pub options: PageOptions,
    /// `None` for the first page.
    pub walk: Option<Walk>,
    /// A permalink's comment. It is set only on the first page.
    pub focus: Option<CommentId>,
    pub fresh: bool,
    /// By the caller, and not only by a walk that began with private comments.
    pub asked_for_fresh: bool,
}

/// What a page is to hold.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct PageOptions {
    pub page_size: usize,
    pub reply_preview: usize,
    pub reply_strategy: Option<String>,
    pub include_text: bool,
}

impl PageRequest {
    pub fn new(request: v1::ListCommentsRequest) -> Result<Self, Status> {
        let list = List {
            topic: TopicId::new(&request.topic_id).map_err(invalid("topic_id"))?,
            parent: CommentId::optional(&request.parent_id).map_err(invalid("parent_id"))?,
            flat: None,
        };
        let page_size = page_size(request.page_size, DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)?;
        let reply_preview =
            usize::try_from(request.reply_preview).ok().filter(|n| *n <= MAX_REPLY_PREVIEW);
        let reply_preview = reply_preview.ok_or_else(|| {
            invalid("reply_preview")(format!("must be from 0 to {MAX_REPLY_PREVIEW}"))
        })?;
        let focus =
            CommentId::optional(&request.focus_comment_id).map_err(invalid("focus_comment_id"))?;
        let token = Some(request.page_token).filter(|token| !token.is_empty());
        let walk = token.map(|token| Walk::from_token(&token, &list)).transpose();
        let fresh = request.fresh || matches!(walk, Ok(Some(Walk { needs_fresh: true, .. })));
        Ok(Self {
            viewer: Identity::new(&request.viewer_id, &request.visitor_id)?,
            strategy: Some(request.strategy).filter(|name| !name.is_empty()),
            focus: focus.filter(|_| matches!(walk, Ok(None))),
            walk: walk.map_err(invalid("page_token"))?,
            topic: list.topic,
            parent: list.parent,
            options: PageOptions {
                page_size,
                reply_preview,
                reply_strategy: Some(request.reply_strategy).filter(|name| !name.is_empty()),
                include_text: request.include_text,
            },
            fresh,
            asked_for_fresh: request.fresh,
        })
    }
}

/// A valid `GetCommentsRequest`.
pub(crate) struct LookUpRequest {
    pub topic: TopicId,
    pub comments: Vec<CommentId>,
    pub viewer: Identity,
    pub strategy: Option<String>,
    pub include_text: bool,
}

impl LookUpRequest {
    pub fn new(request: v1::GetCommentsRequest) -> Result<Self, Status> {
        Ok(Self {
            topic: TopicId::new(&request.topic_id).map_err(invalid("topic_id"))?,
            comments: parse_ids("comment_ids", &request.comment_ids, CommentId::new)?,
            viewer: Identity::new(&request.viewer_id, &request.visitor_id)?,
            strategy: Some(request.strategy).filter(|name| !name.is_empty()),
            include_text: request.include_text,
        })
    }
}

pub(crate) fn parse_ids<T, E: Display>(
    field: &str,
    ids: &[String],
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<Vec<T>, Status> {
    if ids.len() > MAX_IDS {
        return Err(invalid(field)(format!("has {}; the limit is {MAX_IDS}", ids.len())));
    }
    let parse = |(place, id): (_, &String)| {
        parse(id).map_err(|cause| invalid(&format!("{field}[{place}]"))(cause))
    };
    ids.iter().enumerate().map(parse).collect()
}
