//! Changes spends together with the sums that count them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use upthread_db::{Cell, Result, Row, Statement, delete, insert, table::Values, upsert};
use upthread_domain::{EventId, Standing, Standings, UserId};
use upthread_store::Transaction;

use super::spends;
use crate::{BoardStore, Spend, Sums};

type SpendKey = (UserId, EventId);

/// Some spends and their users' sums, which no other transaction can change until this one ends.
pub(crate) struct Accounts {
    sums: BTreeMap<UserId, Sums>,
    standings: Standings,
    spends: HashMap<SpendKey, Spend>,
    changed: BTreeSet<SpendKey>,
}

impl Accounts {
    /// Locks the users whom these spends name, and loads what is stored under the spends' ids.
    pub async fn lock(
        store: &BoardStore,
        transaction: &mut Transaction,
        wanted: &[Spend],
    ) -> Result<Self> {
        // In the order of their ids, so that tips in both directions can't deadlock.
        let users = BTreeSet::from_iter(wanted.iter().flat_map(Spend::users));
        let lock = insert("accounts", "user_id", "spent, received")
            + " WHERE true ON CONFLICT (user_id) DO UPDATE SET spent = accounts.spent RETURNING user_id, spent, received";
        let rows = Vec::from_iter(users.iter().map(|user| vec![user.value(), 0.into(), 0.into()]));
        let read = |row: &mut Row<'_>| Ok((row.get()?, read_sums(row)?));
        let sums = transaction.connection().all(Statement::batch(lock, rows), read).await?;

        let keys = Vec::from_iter(wanted.iter().map(|spend| (&spend.user, &spend.request)));
        let found =
            transaction.connection().all(spends::lookup(store, &keys), spends::read).await?;
        Ok(Self {
            sums: sums.into_iter().collect(),
            standings: transaction.standings(&users).await?,
            spends: found.into_iter().map(|spend| (key(&spend), spend)).collect(),
            changed: BTreeSet::new(),
        })
    }

    pub fn sums(&self, user: &UserId) -> Sums {
        self.sums.get(user).copied().unwrap_or_default()
    }

    pub fn standing(&self, user: &UserId) -> Standing {
        self.standings.of(user)
    }

    /// Whether it is a tip that must give nothing.
    pub fn voids(&self, spend: &Spend) -> bool {
        spend.recipient.is_some() && self.standing(&spend.user) != Standing::Active
    }

    /// The spend that has the same user and request id.
    pub fn stored(&self, like: &Spend) -> Option<&Spend> {
        self.spends.get(&key(like))
    }

    /// Adds the spend, or replaces the one with its id. The users of both must be locked.
    pub fn put(&mut self, spend: Spend) {
        self.remove(&spend);
        self.count(&spend, 1);
        self.spends.insert(key(&spend), spend);
    }

    pub fn remove(&mut self, like: &Spend) {
        if let Some(old) = self.spends.remove(&key(like)) {
            self.count(&old, -1);
        }
        self.changed.insert(key(like));
    }

    fn count(&mut self, spend: &Spend, sign: i64) {
        for (user, effect) in spend.effects() {
            self.sums.entry(user.clone()).or_default().add(effect, sign);
        }
    }

    pub async fn save(self, transaction: &mut Transaction) -> Result<()> {
        let kept = self.changed.iter().filter_map(|key| self.spends.get(key));
        let gone = self.changed.iter().filter(|key| !self.spends.contains_key(key));
        // An empty account has no row, so locking one never brings an erased user's id back.
        let (empty, used): (Vec<_>, Vec<_>) =
            self.sums.iter().partition(|(_, sums)| **sums == Sums::default());
        let used = used
            .into_iter()
            .map(|(user, sums)| vec![user.value(), sums.spent.value(), sums.received.value()]);
        let statements = vec![
            Statement::batch(upsert("spends", spends::KEY, spends::VALUES), kept.map(spends::row)),
            Statement::batch(
                delete("spends", spends::KEY),
                gone.map(|(user, request)| vec![user.value(), request.value()]),
            ),
            Statement::batch(upsert("accounts", "user_id", "spent, received"), used),
            Statement::batch(
                delete("accounts", "user_id"),
                empty.into_iter().map(|(user, _)| vec![user.value()]),
            ),
        ];
        transaction.connection().execute_all(statements).await
    }
}

impl BoardStore {
    pub async fn account_sums(&self, user: &UserId) -> Result<Sums> {
        let sql = "SELECT spent, received FROM accounts WHERE user_id = $1";
        let found = self.database.select(Statement::new(sql, [user.value()]), read_sums).await?;
        Ok(found.into_iter().next().unwrap_or_default())
    }

    /// Takes an export's spends, which have passed [`Spend::from_export`]. One that is here already
    /// takes only a refund that it lacks.
    pub async fn import_spends(
        &self,
        transaction: &mut Transaction,
        rows: Vec<Values>,
    ) -> Result<()> {
        let imported = Vec::from_iter(rows.iter().filter_map(|row| Spend::from_export(row)));
        let mut accounts = Accounts::lock(self, transaction, &imported).await?;
        for spend in imported {
            match accounts.stored(&spend).cloned() {
                None => accounts.put(Spend { is_void: accounts.voids(&spend), ..spend }),
                Some(known) if known.refunded.has_happened() || !spend.refunded.has_happened() => {}
                // Another spend under the same id may name a user who is not locked.
                Some(known)
                    if known.serial != spend.serial || known.recipient != spend.recipient => {}
                Some(known) => accounts.put(Spend {
                    refunded: spend.refunded,
                    refund_reason: spend.refund_reason,
                    ..known
                }),
            }
        }
        accounts.save(transaction).await
    }
}

fn key(spend: &Spend) -> SpendKey {
    (spend.user.clone(), spend.request.clone())
}

fn read_sums(row: &mut Row<'_>) -> Result<Sums> {
    Ok(Sums { spent: row.get()?, received: row.get()? })
}
