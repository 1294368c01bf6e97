use std::collections::BTreeMap;

use crate::{Fact, Time, event::Rejection};

/// A site's own numbers. Each name is a fact of its own, so a cleared one stays, as 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signals(pub BTreeMap<String, Fact<f64>>);

impl Signals {
    /// They are loaded with every vote, so they may not grow without bound.
    const MAX_NAMES: usize = 1024;

    pub fn get(&self, name: &str) -> f64 {
        self.0.get(name).map_or(0.0, |fact| fact.value)
    }

    /// Sets all or none. `field` is the event's, for the rejection.
    pub(crate) fn set(
        &mut self,
        values: &[(String, f64)],
        at: Time,
        field: &'static str,
    ) -> Result<(), Rejection> {
        let new = values.iter().filter(|(name, _)| !self.0.contains_key(name)).count();
        if self.0.len() + new > Self::MAX_NAMES {
            let cause = format!("would pass the limit of {} different names", Self::MAX_NAMES);
            return Err(Rejection::new(field, cause));
        }
        for (name, value) in values {
            self.0.entry(name.clone()).or_default().set(*value, at);
        }
        Ok(())
    }

    /// Whether a formula could tell the two apart.
    pub(crate) fn reads_like(&self, other: &Self) -> bool {
        self.0.keys().chain(other.0.keys()).all(|name| self.get(name) == other.get(name))
    }
}
