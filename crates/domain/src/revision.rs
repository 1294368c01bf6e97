use crate::Time;

/// Tells one revision of the policy from all others. Its number does not, since a promotion or a
/// restore may lose a revision, and the next one then gets that number. The default is no revision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RevisionId {
    /// The first is 1.
    pub number: u32,
    pub accepted: Time,
}
