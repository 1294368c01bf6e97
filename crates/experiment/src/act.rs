//! What an event means to experiments.

use std::time::Duration;

use upthread_db::{Connection, Result};
use upthread_domain::{
    Event, TopicId, UserId,
    event::{About, Exposure, Kind, UserKind},
    experiment::Treatment,
};

use crate::ExperimentStore;

/// Something that a reader did, and that names a visitor or a page of an experiment.
pub struct Act<'a> {
    pub user: Option<&'a UserId>,
    pub topic: Option<&'a TopicId>,
    pub(crate) event: &'a Event,
    pub(crate) treatment: Option<&'a Treatment>,
}

impl<'a> Act<'a> {
    pub fn of(event: &'a Event) -> Option<Self> {
        let (user, topic, treatment) = match &event.about {
            About::Exposure(Exposure { topic, user, treatment, .. }) => {
                (user.as_ref(), Some(topic), treatment.as_deref())
            }
            About::View(view) => (view.user.as_ref(), Some(&view.topic), view.treatment.as_deref()),
            About::HotList { user, treatment } => (user.as_ref(), None, treatment.as_deref()),
            About::Topic(topic, Kind::Comment(post)) => (post.author.as_ref(), Some(topic), None),
            About::Topic(topic, Kind::Vote { user, .. } | Kind::Report { user, .. }) => {
                (Some(user), Some(topic), None)
            }
            About::User(user, UserKind::Award(key, _)) => (Some(user), key.topic.as_ref(), None),
            // No report counts the rest, and their visitor may be a moderator.
            About::Topic(..) | About::User(..) => return None,
        };
        // Enrolling the user in their visitor's stead would make two readers of one person.
        let treatment = treatment.filter(|one| !one.by_visitor || event.visitor.is_some());
        let act = Self { user, topic, event, treatment };
        (event.visitor.is_some() || treatment.is_some()).then_some(act)
    }

    /// How long before its arrival the reader was shown the page. A view with no time is sent as
    /// its visit ends, after the likes that the page led to.
    pub(crate) fn delay(&self) -> Duration {
        match (&self.event.about, self.event.time.stated(), self.treatment) {
            (About::View(view), None, Some(_)) => view.dwell,
            _ => Duration::ZERO,
        }
    }

    /// Whether the reader only looked, which happens far more often than anything else.
    pub(crate) fn is_reading(&self) -> bool {
        matches!(self.event.about, About::View(_) | About::HotList { .. } | About::Exposure(_))
    }
}

impl ExperimentStore {
    pub async fn record(&self, transaction: &mut Connection, acts: &[Act<'_>]) -> Result<()> {
        let acts: Vec<_> = acts.iter().map(|act| (act, self.pseudonym(act.event))).collect();
        self.enrol(transaction, &acts).await?;
        self.note_visitors(transaction, &acts).await
    }
}
