//! The lists of comments that moderators work through.

use tokio::task::spawn_blocking;
use tonic::Status;
use upthread_api::{Error, Result, invalid, paging};
use upthread_domain::{CommentId, MAX_NAME_BYTES, TopicId, UserId, normalise, normalise_phrase};
use upthread_policy::REMOVAL_RISK;
use upthread_proto::v1::{self, find_comments_request::Filter};
use upthread_store::{CommentFilter, CommentList, Place};

use crate::{
    Moderation,
    describe::{Length, risk},
};

/// How much of a list is counted, searched or sorted. No index can hold texts or a model's opinions.
const SCANNED: u32 = 5000;

/// Texts may be long, so only this many are in memory at once.
const TEXTS_PER_READ: u32 = 200;

/// What needs the comments' texts.
#[derive(Clone, Debug)]
struct Scan {
    phrase: String,
    by_risk: bool,
}

/// A page, with one comment more if there is another.
struct Found {
    places: Vec<Place>,
    total: u32,
    is_partial: bool,
}

impl Moderation {
    pub async fn find_comments(
        &self,
        request: v1::FindCommentsRequest,
    ) -> Result<v1::FindCommentsResponse, Status> {
        let author = UserId::optional(&request.user_id).map_err(invalid("user_id"))?;
        let list = match request.filter() {
            Filter::Unspecified => return Err(invalid("filter")("is required")),
            Filter::One => return self.find_one(&request).await,
            _ if !request.comment_id.is_empty() => {
                return Err(invalid("comment_id")("is only for FILTER_ONE"));
            }
            Filter::ByUser if author.is_none() => return Err(invalid("user_id")("is required")),
            Filter::ByUser => CommentList::Posted,
            Filter::Pending => CommentList::Pending,
            Filter::Reported => CommentList::Reported,
            Filter::Deleted => CommentList::Deleted,
        };
        let topic = TopicId::optional(&request.topic_id).map_err(invalid("topic_id"))?;
        let (filter, scan) = (CommentFilter { list, topic, author }, self.scan_for(&request)?);
        let size = paging::page_size(request.page_size, 20, 100)?;
        let mut name = format!("{} {}", request.filter, request.user_id);
        if filter.topic.is_some() || scan.is_some() {
            name += &format!("\0{}\0{scan:?}", request.topic_id);
        }
        let after = paging::last_in::<Place>(&request.page_token, &name)?;

        let Found { mut places, total, is_partial } = match scan {
            Some(scan) => self.scan(&filter, scan, after, size + 1).await?,
            None => self.read(&filter, after, size + 1).await?,
        };
        let next_page_token = paging::cut(&mut places, size, &name, Place::clone);
        let keys = places.into_iter().map(|(_, topic, id)| (topic, id)).collect();
        Ok(v1::FindCommentsResponse {
            comments: self.comments(keys, Length::Start).await?,
            next_page_token,
            total_size: total as i32,
            partial: is_partial,
        })
    }

    async fn find_one(
        &self,
        request: &v1::FindCommentsRequest,
    ) -> Result<v1::FindCommentsResponse, Status> {
        let key = (
            TopicId::new(&request.topic_id).map_err(invalid("topic_id"))?,
            CommentId::new(&request.comment_id).map_err(invalid("comment_id"))?,
        );
        let comments = self.comments(vec![key], Length::Whole).await?;
        let total_size = comments.len() as i32;
        Ok(v1::FindCommentsResponse { comments, total_size, ..Default::default() })
    }

    fn scan_for(&self, request: &v1::FindCommentsRequest) -> Result<Option<Scan>, Status> {
        let (bytes, by_risk) = (request.query.len(), request.by_risk);
        if bytes > MAX_NAME_BYTES {
            return Err(invalid("query")(format!(
                "has {bytes} bytes; the limit is {MAX_NAME_BYTES}"
            )));
        }
        if by_risk && self.policy.current().policy.sources().weigher(REMOVAL_RISK).is_none() {
            return Err(Status::failed_precondition(
                "removal_risk is not trained yet: learn it in Formulas, or with `upthread learn`",
            ));
        }
        let phrase = normalise_phrase(&request.query);
        Ok((by_risk || !phrase.is_empty()).then_some(Scan { phrase, by_risk }))
    }

    async fn read(
        &self,
        filter: &CommentFilter,
        after: Option<Place>,
        size: usize,
    ) -> Result<Found> {
        let found = self.store.find_comments(filter, after.as_ref(), size as u32).await?;
        let count = self.store.count_found(filter, SCANNED + 1).await?;
        let places = found.into_iter().map(|(place, _)| place).collect();
        Ok(Found { places, total: count.min(SCANNED), is_partial: count > SCANNED })
    }

    async fn scan(
        &self,
        filter: &CommentFilter,
        scan: Scan,
        after: Option<Place>,
        size: usize,
    ) -> Result<Found> {
        let is_ascending = filter.list == CommentList::Pending && !scan.by_risk;
        let (mut places, mut last) = (Vec::new(), None);
        for _ in 0..SCANNED / TEXTS_PER_READ {
            let part = self.store.find_comments(filter, last.as_ref(), TEXTS_PER_READ).await?;
            let part: Vec<_> = part.into_iter().map(|(place, _)| place).collect();
            last = part.get(TEXTS_PER_READ as usize - 1).cloned();
            places.extend(self.sift(part, scan.clone()).await?);
            if last.is_none() {
                break;
            }
        }
        let total = places.len() as u32;
        let order = |a: &Place, b: &Place| if is_ascending { a.cmp(b) } else { b.cmp(a) };
        places.retain(|place| after.as_ref().is_none_or(|after| order(after, place).is_lt()));
        places.sort_by(order);
        places.truncate(size);
        let is_partial = self.store.count_found(filter, SCANNED + 1).await? > SCANNED;
        Ok(Found { places, total, is_partial })
    }

    /// The places of the comments that hold the phrase, in the scan's order.
    async fn sift(&self, places: Vec<Place>, scan: Scan) -> Result<Vec<Place>> {
        let wanted = places.iter().map(|(_, topic, id)| ((topic.clone(), id.clone()), true));
        let rows = self.store.comments_with_texts(&wanted.collect()).await?;
        let revision = self.policy.current();
        let sifted = spawn_blocking(move || {
            let model = revision.policy.sources().weigher(REMOVAL_RISK).filter(|_| scan.by_risk);
            let place = |(number, topic, id): Place| {
                let (comment, text) = rows.get(&(topic.clone(), id.clone()))?;
                let is_match = scan.phrase.is_empty() || normalise(text).contains(&scan.phrase);
                // A float that is not negative orders as its bits do.
                let risk = |model| risk(model, comment, text).to_bits().cast_signed();
                is_match.then(|| (model.map_or(number, risk), topic, id))
            };
            places.into_iter().filter_map(place).collect()
        });
        sifted.await.map_err(Error::from)
    }
}
