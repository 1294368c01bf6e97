use tonic::Status;
use upthread_domain::{CommentId, List, TopicId, UserId};
use upthread_proto::{field::invalid, v1};

use crate::token::Walk;

const DEFAULT_PAGE_SIZE: usize = 20;
const MAX_PAGE_SIZE: usize = 200;

/// A valid `ListCommentsRequest`.
pub(crate) struct Query {
    pub list: List,
    pub viewer: Option<UserId>,
    pub strategy: Option<String>,
    pub page_size: usize,
    /// `None` for the first page.
    pub walk: Option<Walk>,
    pub include_text: bool,
    pub fresh: bool,
}

impl Query {
    pub fn new(request: v1::ListCommentsRequest) -> Result<Self, Status> {
        let list = List {
            topic: TopicId::new(&request.topic_id).map_err(invalid("topic_id"))?,
            parent: CommentId::optional(&request.parent_id).map_err(invalid("parent_id"))?,
        };
        let page_size = match usize::try_from(request.page_size) {
            Ok(0) => DEFAULT_PAGE_SIZE,
            Ok(size) => size.min(MAX_PAGE_SIZE),
            Err(_) => return Err(invalid("page_size")("may not be negative")),
        };
        let token = Some(request.page_token).filter(|token| !token.is_empty());
        let walk = token.map(|token| Walk::from_token(&token, &list)).transpose();
        Ok(Self {
            viewer: UserId::optional(&request.viewer_id).map_err(invalid("viewer_id"))?,
            strategy: Some(request.strategy).filter(|name| !name.is_empty()),
            walk: walk.map_err(invalid("page_token"))?,
            list,
            page_size,
            include_text: request.include_text,
            fresh: request.fresh,
        })
    }
}
