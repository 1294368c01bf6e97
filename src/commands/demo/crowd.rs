//! Simulated readers for the demo. They use the public API, on topics that say they are simulated.

use std::time::{Duration, SystemTime};

use anyhow::Result;
use fastrand::Rng;
use upthread_proto::v1::{
    self, Event, event::Kind, rerank_service_client::RerankServiceClient,
    rescore_service_client::RescoreServiceClient,
};

use crate::client::Channel;

/// Added to the demo's `traffic.toml`.
pub const EXPERIMENTS: &str = r#"
# The demo's simulated readers visit only this channel.
[[experiments]]
key = "simulated-best-vs-top"
coverage = 0.8
channels = ["simulated"]
arms = [{ strategy = "top", weight = 0.5 }, { strategy = "best", weight = 0.5 }]

[[experiments]]
key = "simulated-interleaving"
kind = "interleaving"
channels = ["simulated"]
arms = [{ strategy = "top" }, { strategy = "best" }]
"#;

const TOPICS: [(&str, &str); 4] = [
    ("simulated-dumplings", "Simulated: twelve ways to fold a dumpling"),
    ("simulated-sourdough", "Simulated: a first sourdough loaf"),
    ("simulated-wok", "Simulated: seasoning a new wok"),
    ("simulated-broth", "Simulated: clear broth in one afternoon"),
];

/// A remark, and how often a reader likes it. The weakest come first, as they do on real threads.
const REMARKS: [(&str, f64); 12] = [
    ("First!", 0.01),
    ("Who else is watching this instead of cooking?", 0.03),
    ("Great video", 0.02),
    ("沙发！", 0.01),
    ("Mine never looks like that.", 0.04),
    ("Subscribe to my channel for more recipes", 0.0),
    ("What pan is that?", 0.05),
    ("Weigh everything. Cups were my whole problem.", 0.22),
    ("火别太大，中小火多等两分钟就对了。", 0.25),
    ("Made it twice: the second time I halved the salt, and it was better.", 0.18),
    ("For anyone at altitude, add ten minutes and keep the lid on.", 0.3),
    ("照着做成功了，家里人都说好。", 0.12),
];
const SPAM: usize = 5;

const AUTHORS: u32 = 40;
const FIRST_COMMENTS: usize = 24;

/// A rush at first, so that the report soon has something to say, and then a trickle that ends.
const PACES: [(u32, Duration); 2] =
    [(4000, Duration::from_millis(10)), (50_000, Duration::from_millis(250))];

pub struct Crowd {
    rerank: RerankServiceClient<Channel>,
    rescore: RescoreServiceClient<Channel>,
    random: Rng,
    comments: usize,
}

impl Crowd {
    pub async fn gather(channel: Channel) -> Result<Self> {
        let (rerank, rescore) =
            (RerankServiceClient::new(channel.clone()), RescoreServiceClient::new(channel));
        let mut crowd = Self { rerank, rescore, random: Rng::with_seed(1), comments: 0 };
        let mut events = Vec::new();
        for (hours, (topic, title)) in (3..).zip(TOPICS) {
            let about = v1::TopicEvent {
                author_id: Some(crowd.author()),
                title: Some(title.into()),
                channel: Some("simulated".into()),
                ..Default::default()
            };
            let mut kinds = vec![Kind::Topic(about)];
            for n in 0..FIRST_COMMENTS {
                let comment =
                    crowd.comment(n * REMARKS.len() / FIRST_COMMENTS, n == FIRST_COMMENTS - 1);
                // Early comments get a head start in likes, which is all that keeps them on top.
                let likes = 4 * (FIRST_COMMENTS / 2).saturating_sub(n) as u32;
                let comment_id = comment.comment_id.clone();
                let tally =
                    v1::TallyEvent { comment_id, likes, dislikes: likes / 4, ..Default::default() };
                kinds.extend([Kind::Comment(comment), Kind::Tally(tally)]);
            }
            let published = SystemTime::now() - Duration::from_secs(3600 * hours);
            let dated = (0..).zip(kinds).map(|(n, kind)| Event {
                time: Some((published + Duration::from_secs(180 * n)).into()),
                ..event(topic, kind)
            });
            events.extend(dated);
        }
        events.extend(cheats());
        crowd.rescore.publish(v1::PublishRequest { events }).await?;
        Ok(crowd)
    }

    pub async fn browse(mut self) {
        let pauses =
            PACES.into_iter().flat_map(|(readers, pause)| (0..readers).map(move |_| pause));
        for (reader, pause) in pauses.enumerate() {
            if let Err(status) = self.visit(format!("simulated-reader-{reader}")).await {
                tracing::debug!(%status, "a simulated reader gave up");
            }
            tokio::time::sleep(pause).await;
        }
    }

    async fn visit(&mut self, user_id: String) -> Result<(), tonic::Status> {
        let (topic, _) =
            TOPICS[self.random.usize(..TOPICS.len()).min(self.random.usize(..TOPICS.len()))];
        let visitor_id = format!("cookie-of-{user_id}");
        let request = v1::ListCommentsRequest {
            topic_id: topic.into(),
            viewer_id: user_id.clone(),
            visitor_id: visitor_id.clone(),
            page_size: self.random.i32(2..9),
            ..Default::default()
        };
        let page = self.rerank.list_comments(request).await?.into_inner();
        let comment_ids: Vec<_> =
            page.comments.into_iter().map(|comment| comment.comment_id).collect();

        let mut kinds = vec![Kind::Exposure(v1::ExposureEvent {
            user_id: user_id.clone(),
            comment_ids: comment_ids.clone(),
            serving_id: page.serving_id,
        })];
        let mut dwell_seconds = 40.0 * self.random.f64();
        for comment_id in comment_ids {
            let remark = comment_id.rsplit('-').next().and_then(|number| number.parse().ok());
            let appeal = remark
                .and_then(|remark| REMARKS.get::<usize>(remark))
                .map_or(0.1, |remark| remark.1);
            let (luck, user_id) = (self.random.f64(), user_id.clone());
            dwell_seconds += 30.0 * appeal;
            if luck < appeal || luck > 0.98 {
                let value = if luck < appeal { 1 } else { -1 };
                kinds.push(Kind::Vote(v1::VoteEvent { comment_id, user_id, value }));
            } else if remark == Some(SPAM) && luck < 0.05 {
                kinds.push(Kind::Report(v1::ReportEvent { comment_id, user_id, withdrawn: false }));
            }
        }
        match self.random.u32(..200) {
            0 => {
                let (remark, pending) =
                    (self.random.usize(..REMARKS.len()), self.random.u32(..4) == 0);
                kinds.push(Kind::Comment(self.comment(remark, pending)));
            }
            1 => kinds.push(Kind::Comment(v1::CommentEvent {
                author_id: user_id.clone(),
                ..self.comment(REMARKS.len() - 1, false)
            })),
            2..12 => kinds.push(Kind::Award(v1::AwardEvent {
                user_id: user_id.clone(),
                action: "collect".into(),
                ..Default::default()
            })),
            _ => {}
        }
        kinds.push(Kind::View(v1::ViewEvent {
            user_id: user_id.clone(),
            session_id: user_id.clone(),
            dwell_seconds,
            ..Default::default()
        }));
        let events = (0..).zip(kinds).map(|(n, kind)| Event {
            id: format!("{user_id}-{n}"),
            visitor_id: visitor_id.clone(),
            ..event(topic, kind)
        });
        self.rescore.publish(v1::PublishRequest { events: events.collect() }).await.map(drop)
    }

    /// Its id ends in the remark's number, which is how a reader knows its appeal.
    fn comment(&mut self, remark: usize, pending: bool) -> v1::CommentEvent {
        self.comments += 1;
        let text = REMARKS.get(remark).map_or("", |remark| remark.0);
        v1::CommentEvent {
            comment_id: format!("s{}-{remark}", self.comments),
            author_id: self.author(),
            text: format!("{text} (simulated, no. {})", self.comments),
            pending,
            ..Default::default()
        }
    }

    fn author(&mut self) -> String {
        format!("simulated-author-{}", self.random.u32(1..=AUTHORS))
    }
}

/// Four accounts on one phone that like each other's comments, for the review queue.
fn cheats() -> impl Iterator<Item = Event> {
    let account = |n: u32| format!("simulated-cheat-{}", n % 4 + 1);
    (0..4).flat_map(move |n| {
        let (comment_id, text) =
            (format!("cheat{n}"), format!("So true! (simulated, cheat {})", n + 1));
        let like =
            v1::VoteEvent { comment_id: comment_id.clone(), user_id: account(n + 1), value: 1 };
        let comment =
            v1::CommentEvent { comment_id, author_id: account(n), text, ..Default::default() };
        [Kind::Comment(comment), Kind::Vote(like)]
            .map(|kind| Event { device: "simulated-phone".into(), ..event(TOPICS[3].0, kind) })
    })
}

fn event(topic: &str, kind: Kind) -> Event {
    Event { topic_id: topic.into(), kind: Some(kind), ..Event::default() }
}
