//! Actions that a site reports by name, such as a share or a merged pull request.

use crate::{EventTime, Fact, Time, TopicId, UserId, board::ActionKind, experiment::metric};

const MAX_ACTION_CHARACTERS: usize = 64;

/// Identifies an award. Events with the same key update the same award.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AwardKey {
    pub user: UserId,
    pub action: ActionKind,
    pub topic: Option<TopicId>,
    pub source: String,
}

impl ActionKind {
    /// Checks an award's name. The error continues a sentence that starts with the field's name.
    pub fn award(name: &str) -> Result<Self, String> {
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || c == '_');
        if !is_plain || !(1..=MAX_ACTION_CHARACTERS).contains(&name.chars().count()) {
            return Err(format!(
                "must be 1 to {MAX_ACTION_CHARACTERS} letters, digits and underscores"
            ));
        }
        if metric::BUILT_IN.contains(&name) || Self::BUILT_IN.contains(&name.into()) {
            return Err(format!("may not be {name:?}, which Upthread counts itself"));
        }
        Ok(Self::Award(name.into()))
    }
}

/// What one award event says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grant {
    pub revoked: bool,
    pub signals: Vec<(String, f64)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Award {
    /// The time of the earliest grant, at which it counts.
    pub earned: Time,
    pub latest: Fact<Grant>,
}

impl Award {
    /// Returns false if the event lost to a later one.
    pub fn absorb(&mut self, grant: &Grant, time: EventTime) -> bool {
        if !grant.revoked {
            self.earned = self.earned.or_earlier(time.at());
        }
        self.latest.set(grant.clone(), time)
    }
}
