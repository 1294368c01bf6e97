use crate::Time;

/// A value that events set. The latest time wins, so the order of arrival does not matter.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fact<T> {
    pub value: T,
    pub at: Time,
}

impl<T> Fact<T> {
    /// Returns the value that was replaced, or `None` if a later one stands.
    /// At equal times the later arrival wins.
    pub fn set(&mut self, value: T, at: Time) -> Option<T> {
        (at >= self.at).then(|| std::mem::replace(self, Self { value, at }).value)
    }
}
