//! What moderators and operators look at.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use tonic::{Request, Response, Status};
use upthread_api::{Error, invalid, paging, show};
use upthread_domain::{Comment, CommentId, Decider, TopicId, UserId, normalise};
use upthread_proto::v1::{self, admin_service_server::AdminService, find_comments_request::Filter};
use upthread_store::{CommentFilter, Place};

use crate::{Admin, excerpt, turn};

const TOPICS_FOUND: usize = 20;
const TOPICS_PER_READ: u32 = 2000;
const TOPICS_SEARCHED: u32 = 100_000;
const EXCERPT_CHARACTERS: usize = 5000;

#[tonic::async_trait]
impl AdminService for Admin {
    async fn find_topics(
        &self,
        request: Request<v1::FindTopicsRequest>,
    ) -> Result<Response<v1::FindTopicsResponse>, Status> {
        let query = request.into_inner().query;
        TopicId::optional(&query).map_err(invalid("query"))?;
        Ok(Response::new(self.search(&query).await?))
    }

    async fn find_comments(
        &self,
        request: Request<v1::FindCommentsRequest>,
    ) -> Result<Response<v1::FindCommentsResponse>, Status> {
        let request = request.into_inner();
        let filter = match request.filter() {
            Filter::Unspecified => return Err(invalid("filter")("is required")),
            Filter::ByUser => {
                CommentFilter::By(UserId::new(&request.user_id).map_err(invalid("user_id"))?)
            }
            _ if !request.user_id.is_empty() => {
                return Err(invalid("user_id")("is only for FILTER_BY_USER"));
            }
            Filter::Pending => CommentFilter::Pending,
            Filter::Reported => CommentFilter::Reported,
        };
        let (list, size) = (
            format!("{} {}", request.filter, request.user_id),
            paging::page_size(request.page_size, 20, 100)?,
        );
        let after = paging::last_in::<(i64, String, String)>(&request.page_token, &list)?
            .map(|(number, topic, comment)| {
                let ids = TopicId::new(&topic)
                    .and_then(|topic| Ok((number, topic, CommentId::new(&comment)?)));
                ids.map_err(|_| paging::foreign_token())
            })
            .transpose()?;

        let found = self.store.find_comments(&filter, after.as_ref(), size as u32 + 1).await;
        let mut found = found.map_err(Error::from)?;
        let next_page_token =
            paging::cut(&mut found, size, &list, |((number, topic, comment), _)| {
                (*number, topic.to_string(), comment.to_string())
            });
        Ok(Response::new(v1::FindCommentsResponse {
            comments: self.describe(found).await?,
            next_page_token,
        }))
    }

    async fn list_examples(
        &self,
        request: Request<v1::ListExamplesRequest>,
    ) -> Result<Response<v1::ListExamplesResponse>, Status> {
        self.examples(&request.get_ref().page_token).await.map(Response::new)
    }

    async fn get_health(
        &self,
        _: Request<v1::GetHealthRequest>,
    ) -> Result<Response<v1::GetHealthResponse>, Status> {
        Ok(Response::new(self.health().await))
    }
}

impl Admin {
    async fn search(&self, query: &str) -> Result<v1::FindTopicsResponse, Error> {
        let (store, words, _turn) = (&self.store, normalise(query), turn(&self.scans).await?);
        let mut found = store.topic_headings(query, TOPICS_FOUND as u32).await?;
        found.retain(|topic| topic.id.as_str().starts_with(query));
        let (mut from, mut partial) = (String::new(), true);
        for _ in 0..TOPICS_SEARCHED / TOPICS_PER_READ {
            let headings = store.topic_headings(&from, TOPICS_PER_READ).await?;
            let last = headings.get(TOPICS_PER_READ as usize - 1).map(|last| last.id.to_string());
            found.extend(headings.into_iter().filter(|topic| {
                topic.id.as_str().starts_with(query) || normalise(&topic.title).contains(&words)
            }));
            found.sort_by_key(|topic| {
                (topic.id.as_str() != query, Reverse(topic.version), topic.id.clone())
            });
            found.dedup_by(|a, b| a.id == b.id);
            found.truncate(TOPICS_FOUND);
            let Some(last) = last else {
                partial = false;
                break;
            };
            from = last;
        }
        let ids: Vec<_> = found.into_iter().map(|topic| topic.id).collect();
        let mut topics = store.topics(&ids).await?;
        topics.sort_by_key(|topic| ids.iter().position(|id| *id == topic.id));
        Ok(v1::FindTopicsResponse { topics: topics.iter().map(show::topic).collect(), partial })
    }

    async fn describe(&self, found: Vec<(Place, Comment)>) -> Result<Vec<v1::FoundComment>, Error> {
        let (store, mut by_topic, mut texts) =
            (&self.store, BTreeMap::<_, Vec<_>>::new(), HashMap::new());
        for ((_, topic, comment), _) in &found {
            by_topic.entry(topic.clone()).or_default().push(comment.clone());
        }
        for (topic, ids) in &by_topic {
            let of_topic = store.texts(topic, ids).await?.into_iter();
            texts.extend(
                of_topic
                    .map(|(id, text)| ((topic.clone(), id), excerpt(&text, EXCERPT_CHARACTERS))),
            );
        }
        let topics = store.topics(&Vec::from_iter(by_topic.into_keys())).await?;
        let titles: HashMap<_, _> =
            topics.into_iter().map(|topic| (topic.id, topic.title.value)).collect();
        let describe = |((_, topic, id), comment): (Place, Comment)| v1::FoundComment {
            topic_id: topic.to_string(),
            topic_title: titles.get(&topic).cloned().unwrap_or_default(),
            comment_id: id.to_string(),
            author_id: UserId::or_empty(&comment.author).into(),
            author_standing: comment.standing as i32,
            create_time: show::time(comment.created),
            text: texts.remove(&(topic, id)).unwrap_or_default(),
            status: comment.moderation().map_or(0, |status| status as i32),
            likes: comment.votes.likes(),
            dislikes: comment.votes.dislikes(),
            reports: comment.reports,
            deleted_by_author: comment.moderation() == Some(upthread_domain::Status::Deleted)
                && comment.decision.by == Decider::Author,
            status_reason: comment.decision.reason,
        };
        Ok(found.into_iter().map(describe).collect())
    }
}
