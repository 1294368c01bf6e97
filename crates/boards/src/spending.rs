//! When a spend or a refund is allowed, and what a ban or an erasure does to tips.

use std::slice;

use upthread_db::{Result, now};
use upthread_domain::{EventId, Standing, UserId};

use crate::{
    Amount, BoardStore, Spend,
    store::{
        accounts::Accounts,
        spends::{Selection, void_tips},
    },
};

/// Few enough that no account stays locked for long.
const SPENDS_PER_WRITE: u32 = 200;

pub struct Receipt {
    pub spend: Spend,
    pub balance: Amount,
    /// An earlier call had done it.
    pub is_repeat: bool,
}

/// Why nothing was done.
#[derive(Debug, PartialEq)]
pub enum Refusal {
    /// The balance, which is less than the spend.
    Balance(Amount),
    /// The tip's recipient no longer has that many points.
    TipIsSpent,
    /// The request's id names a spend that differs in this field.
    Differs(&'static str),
    NoSuchSpend,
    UserIsErased,
    RecipientIsErased,
    /// A sum would pass the largest number that is stored.
    Full,
}

impl BoardStore {
    pub async fn earned(&self, user: &UserId) -> Result<Amount> {
        Ok(Amount::of(self.earnings(&[user]).await?.get(user).map_or(0.0, |earned| earned.points)))
    }

    pub async fn spend(&self, mut asked: Spend) -> Result<Result<Receipt, Refusal>> {
        // No lock covers this. Points that are taken back meanwhile leave a debt, as they would a
        // moment later.
        let earned = self.earned(&asked.user).await?;
        let mut transaction = self.facts.begin().await?;
        let mut accounts = Accounts::lock(self, &mut transaction, slice::from_ref(&asked)).await?;
        let is_erased = |user| accounts.standing(user) == Standing::Erased;
        if is_erased(&asked.user) {
            return Ok(Err(Refusal::UserIsErased));
        }
        let lacks_recipient = asked.recipient.as_ref().is_some_and(is_erased);
        let balance = accounts.sums(&asked.user).balance(earned);
        if let Some(spend) = accounts.stored(&asked).cloned() {
            let fields = [
                ("points", asked.amount != spend.amount),
                ("reason", asked.reason != spend.reason),
                (
                    "recipient_id",
                    asked.recipient != spend.recipient
                        && !(lacks_recipient && spend.recipient.is_none()),
                ),
            ];
            return Ok(match fields.into_iter().find(|(_, differs)| *differs) {
                Some((field, _)) => Err(Refusal::Differs(field)),
                None => Ok(Receipt { spend, balance, is_repeat: true }),
            });
        }
        if lacks_recipient {
            return Ok(Err(Refusal::RecipientIsErased));
        }
        if balance < asked.amount {
            return Ok(Err(Refusal::Balance(balance)));
        }

        asked.is_void = accounts.voids(&asked);
        accounts.put(asked.clone());
        if asked.users().any(|user| accounts.sums(user).is_full()) {
            return Ok(Err(Refusal::Full));
        }
        let balance = accounts.sums(&asked.user).balance(earned);
        accounts.save(&mut transaction).await?;
        transaction.commit().await?;
        Ok(Ok(Receipt { spend: asked, balance, is_repeat: false }))
    }

    pub async fn refund(
        &self,
        user: &UserId,
        request: &EventId,
        reason: String,
    ) -> Result<Result<Receipt, Refusal>> {
        let Some(seen) = self.find_spend(user, request).await? else {
            return Ok(Err(Refusal::NoSuchSpend));
        };
        let earnings = self.earnings(&Vec::from_iter(seen.users())).await?;
        let balance = |accounts: &Accounts, user: &UserId| {
            accounts
                .sums(user)
                .balance(Amount::of(earnings.get(user).map_or(0.0, |one| one.points)))
        };
        let mut transaction = self.facts.begin().await?;
        let mut accounts = Accounts::lock(self, &mut transaction, slice::from_ref(&seen)).await?;
        let Some(mut spend) = accounts.stored(&seen).cloned() else {
            return Ok(Err(Refusal::NoSuchSpend));
        };
        if spend.refunded.has_happened() {
            return Ok(Ok(Receipt { spend, balance: balance(&accounts, user), is_repeat: true }));
        }
        // Otherwise two friends could spend the same points twice.
        if spend.is_orphaned {
            return Ok(Err(Refusal::RecipientIsErased));
        } else if let Some(recipient) = &spend.recipient {
            // As without a ban of the giver, which would otherwise show.
            let withheld = void_tips(transaction.connection(), user, recipient).await?;
            if balance(&accounts, recipient).0.saturating_add(withheld.0) < spend.amount.0 {
                return Ok(Err(Refusal::TipIsSpent));
            }
        }

        (spend.refunded, spend.refund_reason) = (now(), reason);
        accounts.put(spend.clone());
        let balance = balance(&accounts, user);
        accounts.save(&mut transaction).await?;
        transaction.commit().await?;
        Ok(Ok(Receipt { spend, balance, is_repeat: false }))
    }

    /// Carries a change of a user's standing to their tips and their places. The transactions that
    /// may have read the old standing must have ended.
    pub async fn apply_standing_to_account(&self, user: &UserId) -> Result<()> {
        self.doubt_places_of(user).await?;
        // If the standing changes again meanwhile, its job runs again.
        let standing =
            self.facts.users(slice::from_ref(user)).await?.pop().map(|user| user.standing.value);
        let should_be_void = standing.unwrap_or_default() != Standing::Active;
        let wrong = Selection::Tips { void: !should_be_void };
        self.revise_spends(user, wrong, |spend| Some(Spend { is_void: should_be_void, ..spend }))
            .await
    }

    /// An erased user's tips go with them, as their likes do. The tips that they got stay spent.
    pub(crate) async fn purge_account(&self, user: &UserId) -> Result<()> {
        self.revise_spends(user, Selection::All, |_| None).await?;
        let anonymous =
            |spend| Some(Spend { recipient: None, is_void: false, is_orphaned: true, ..spend });
        self.revise_spends(user, Selection::Received, anonymous).await?;
        self.database().purge_rows("accounts", "user_id", "user_id", user.as_str()).await?;
        self.database()
            .purge_rows("badges", "user_id, badge, period", "user_id", user.as_str())
            .await
    }

    /// Replaces or deletes each selected spend. `revise` must take it out of the selection.
    async fn revise_spends(
        &self,
        user: &UserId,
        selection: Selection,
        revise: impl Fn(Spend) -> Option<Spend>,
    ) -> Result<()> {
        loop {
            let seen = self.some_spends(user, selection, SPENDS_PER_WRITE).await?;
            if seen.is_empty() {
                return Ok(());
            }
            let mut transaction = self.facts.begin().await?;
            let mut accounts = Accounts::lock(self, &mut transaction, &seen).await?;
            for spend in &seen {
                match accounts.stored(spend).cloned().and_then(&revise) {
                    Some(revised) => accounts.put(revised),
                    None => accounts.remove(spend),
                }
            }
            accounts.save(&mut transaction).await?;
            transaction.commit().await?;
        }
    }
}
