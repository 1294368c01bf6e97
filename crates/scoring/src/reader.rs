use upthread_domain::{RelationKind, Signals, UserKey};

/// Who a page is for. The default is the anonymous reader.
#[derive(Debug, Default)]
pub struct Reader {
    pub key: Option<UserKey>,
    pub signals: Signals,
    /// For each kind of relation, the other users in sorted order.
    relations: [Vec<UserKey>; 3],
}

impl Reader {
    pub fn new(key: UserKey, signals: Signals, relations: &[(RelationKind, UserKey)]) -> Self {
        let [mut follows, mut contacts, blocks] =
            [RelationKind::Follow, RelationKind::Contact, RelationKind::Block].map(|kind| {
                let mut others: Vec<_> = relations
                    .iter()
                    .filter(|(its, _)| *its == kind)
                    .map(|(_, other)| *other)
                    .collect();
                others.sort_unstable();
                others.shrink_to_fit();
                others
            });
        for others in [&mut follows, &mut contacts] {
            others.retain(|other| blocks.binary_search(other).is_err());
        }
        Self { key: Some(key), signals, relations: [follows, contacts, blocks] }
    }

    pub fn others(&self, kind: RelationKind) -> &[UserKey] {
        &self.relations[kind as usize - 1]
    }

    pub fn has(&self, kind: RelationKind, other: UserKey) -> bool {
        self.others(kind).binary_search(&other).is_ok()
    }
}
