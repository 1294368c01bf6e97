/// What a word list or a model made of a comment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// The list's version, or the model's fingerprint.
    pub source: u64,
    /// A hash of the inputs that a model was given, which tells when to ask it again.
    pub basis: u64,
    pub value: f64,
}

/// A comment's readings, oldest first. An edit of its text clears them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Readings(pub Vec<Reading>);

impl Readings {
    /// More than one policy can use. The rest are of lists and models that have been replaced.
    const MOST: usize = 64;

    pub fn of(&self, source: u64) -> Option<&Reading> {
        self.0.iter().find(|reading| reading.source == source)
    }

    pub(crate) fn set(&mut self, new: Reading) {
        match self.0.iter_mut().find(|reading| reading.source == new.source) {
            Some(old) => *old = new,
            None => self.0.push(new),
        }
        self.0.drain(..self.0.len().saturating_sub(Self::MOST));
    }
}
