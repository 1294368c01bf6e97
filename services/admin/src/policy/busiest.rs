//! What unsaved edits would do to the busiest topics, in figures.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use tonic::Status;
use upthread_api::Error;
use upthread_db::now;
use upthread_domain::Version;
use upthread_policy::Policy;
use upthread_proto::v1;

use super::comparison::{Comparison, FIRST_PAGE, warnings};
use crate::{Admin, turn};

const TOPICS: u32 = 10;
const RECENT: Duration = Duration::from_secs(7 * 86_400);

/// No further topic is begun after this.
const LONGEST_PREVIEW: Duration = Duration::from_secs(10);

impl Admin {
    pub(super) async fn preview_busiest(
        &self,
        request: v1::PreviewBusiestTopicsRequest,
        edited: Policy,
    ) -> Result<v1::PreviewBusiestTopicsResponse, Status> {
        let busiest = {
            let _turn = turn(&self.scans).await?;
            self.store.busiest_topics(Version::at(now() - RECENT), TOPICS).await
        };
        let (start, mut non_finite) = (Instant::now(), BTreeMap::new());
        let mut response = v1::PreviewBusiestTopicsResponse::default();
        for topic in busiest.map_err(Error::from)? {
            if start.elapsed() > LONGEST_PREVIEW {
                response.skipped += 1;
                continue;
            }
            let topic = Arc::new(topic);
            let orders =
                self.compare(&topic, &edited, &request.strategy, &request.baseline).await?;
            let (Comparison { after, before }, (moved, mean_shift)) = (&orders, orders.shift());
            response.topics.push(v1::TopicPreview {
                topic_id: topic.id.to_string(),
                title: topic.title.value.clone(),
                total_size: after.members.len() as i32,
                moved,
                mean_shift,
                new_on_first_page: orders.dropped(FIRST_PAGE).len() as i32,
                new_leader: after.members.first() != before.members.first(),
            });
            // Each channel may have a default of its own.
            let entry = non_finite.entry(after.strategy.name.clone());
            let (_, sums) = entry.or_insert((after.strategy.clone(), [0; 2]));
            *sums = [0, 1].map(|formula| sums[formula] + after.non_finite[formula]);
        }
        for (strategy, sums) in non_finite.into_values() {
            response.warnings.extend(warnings(&strategy, sums, "the busiest topics"));
        }
        Ok(response)
    }
}
