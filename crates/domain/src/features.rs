/// A word list's weight or a model's output for a comment, kept in its row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StoredFeature {
    /// The list's version, or the model's fingerprint.
    pub source: u64,
    /// A hash of the inputs that a model was given, which tells when to ask it again.
    pub basis: u64,
    pub value: f64,
}

/// A comment's features, oldest first. An edit of its text clears them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StoredFeatures(pub Vec<StoredFeature>);

impl StoredFeatures {
    /// More than one policy can use. The rest are of lists and models that have been replaced.
    const MOST: usize = 64;

    pub fn of(&self, source: u64) -> Option<&StoredFeature> {
        self.0.iter().find(|feature| feature.source == source)
    }

    /// Replaces those that came from the text alone, which have no basis. Models' outputs stay.
    pub(crate) fn reread(&mut self, new: &[StoredFeature]) {
        self.0.retain(|feature| feature.basis != 0);
        new.iter().for_each(|feature| self.set(*feature));
    }

    pub(crate) fn set(&mut self, new: StoredFeature) {
        match self.0.iter_mut().find(|feature| feature.source == new.source) {
            Some(old) => *old = new,
            None => self.0.push(new),
        }
        self.0.drain(..self.0.len().saturating_sub(Self::MOST));
    }
}
