use upthread_domain::{Signals, Tie, UserKey};

/// Who a page is for. The default is the anonymous reader.
#[derive(Debug, Default)]
pub struct Reader {
    pub key: Option<UserKey>,
    pub signals: Signals,
    /// Sorted, for each kind of tie.
    ties: [Vec<UserKey>; 3],
}

impl Reader {
    pub fn new(key: UserKey, signals: Signals, ties: &[(Tie, UserKey)]) -> Self {
        let [mut follows, mut contacts, blocks] =
            [Tie::Follow, Tie::Contact, Tie::Block].map(|kind| {
                let mut others: Vec<_> =
                    ties.iter().filter(|(tie, _)| *tie == kind).map(|(_, other)| *other).collect();
                others.sort_unstable();
                others.shrink_to_fit();
                others
            });
        for others in [&mut follows, &mut contacts] {
            others.retain(|other| blocks.binary_search(other).is_err());
        }
        Self { key: Some(key), signals, ties: [follows, contacts, blocks] }
    }

    pub fn others(&self, tie: Tie) -> &[UserKey] {
        &self.ties[tie as usize - 1]
    }

    pub fn has(&self, tie: Tie, other: UserKey) -> bool {
        self.others(tie).binary_search(&other).is_ok()
    }
}
