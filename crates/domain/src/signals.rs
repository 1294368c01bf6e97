use std::collections::BTreeMap;

use crate::{EventTime, Fact, event::Rejection};

/// A site's own numbers. Each name is a fact of its own, so a cleared one stays, as 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signals(pub BTreeMap<String, Fact<f64>>);

impl Signals {
    /// They are loaded with every vote, so they may not grow without bound.
    const MAX_NAMES: usize = 1024;

    pub fn get(&self, name: &str) -> f64 {
        self.0.get(name).map_or(0.0, |fact| fact.value)
    }

    /// Returns false if any lost to a later value. A rejection sets none, and names `field`.
    pub(crate) fn set(
        &mut self,
        values: &[(String, f64)],
        time: EventTime,
        field: &'static str,
    ) -> Result<bool, Rejection> {
        let new = values.iter().filter(|(name, _)| !self.0.contains_key(name)).count();
        if self.0.len() + new > Self::MAX_NAMES {
            let cause = format!("would pass the limit of {} different names", Self::MAX_NAMES);
            return Err(Rejection::new(field, cause));
        }
        let mut all_hold = true;
        for (name, value) in values {
            all_hold &= self.0.entry(name.clone()).or_default().set(*value, time);
        }
        Ok(all_hold)
    }

    /// The names for which a formula would read another value. One may come twice.
    pub(crate) fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a String> {
        self.0.keys().chain(other.0.keys()).filter(|name| self.get(name) != other.get(name))
    }
}
