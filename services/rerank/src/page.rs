//! The steps of `ListComments`: assign, gather, select, present.

use std::{collections::HashMap, time::SystemTime};

use tonic::Status;
use upthread_proto::v1;

use crate::{
    Rerank,
    assign::assign,
    head::Recency,
    present,
    query::Query,
    select::select,
    token::{Cursor, Walk},
};

impl Rerank {
    pub(crate) async fn page(&self, query: Query) -> Result<v1::ListCommentsResponse, Status> {
        let recency = Recency::new(query.fresh, query.walk.as_ref().map_or(0, |w| w.topic_version));
        let view = self.heads.view(&query.list.topic, recency).await?;
        let choice = assign(&self.indexer.policy.current().policy, &query, &view.topic)?;
        let head = self.heads.head(&query.list, &choice.strategy, recency).await?;
        let strategy = &head.strategy;

        let so_far = query.walk.unwrap_or_default();
        let mut walk = Walk {
            cursor: match so_far.cursor {
                // A place under one formula says nothing about another's order.
                Cursor::Place(_) if so_far.strategy_version != strategy.version => Cursor::Place(0),
                cursor => cursor,
            },
            strategy: strategy.name.clone(),
            strategy_version: strategy.version.clone(),
            chosen: choice.chosen,
            topic_version: head.view.topic.version,
            seen: so_far.seen,
        };
        let selection = select(&self.indexer, &head, &mut walk, query.page_size).await?;

        let mut texts = HashMap::new();
        if query.include_text {
            let comments: Vec<_> = selection.page.iter().map(|pick| &pick.comment).collect();
            texts = self.texts.of(&query.list.topic, &comments).await?;
        }
        let now = SystemTime::now().into();
        let comments = selection.page.iter().map(|pick| {
            present::comment(pick, &head, texts.get(&pick.comment.id).map_or("", |text| text), now)
        });
        Ok(v1::ListCommentsResponse {
            comments: comments.collect(),
            next_page_token: if selection.is_last {
                String::new()
            } else {
                walk.into_token(&query.list)
            },
            total_size: head.size as i32,
            strategy: strategy.name.clone(),
            strategy_version: strategy.version.clone(),
            assignment: choice.assignment.map(present::assignment),
            degraded: selection.degraded.then(|| "index".to_owned()).into_iter().collect(),
        })
    }
}
