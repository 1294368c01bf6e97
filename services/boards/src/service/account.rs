//! A user's balance, and what they spend it on.

use tonic::Status;
use upthread_api::{Error, invalid, note, paging, refuse, show};
use upthread_boards::{Amount, Refusal, Spend, Total};
use upthread_db::now;
use upthread_domain::{EventId, Time, UserId};
use upthread_proto::v1::{self, ErrorReason};

use super::badges::level;
use crate::BoardKeeper;

impl BoardKeeper {
    pub(super) async fn account(
        &self,
        request: v1::GetAccountRequest,
    ) -> Result<v1::GetAccountResponse, Status> {
        let (boards, store) = (self.boards()?, &self.store);
        let user = UserId::new(&request.user_id).map_err(invalid("user_id"))?;
        let earned = store.earned(&user).await.map_err(Error::from)?;
        let sums = store.account_sums(&user).await.map_err(Error::from)?;
        let reached = boards.badges.level_at(earned.points());
        Ok(v1::GetAccountResponse {
            earned: earned.points(),
            spent: sums.spent.points(),
            received: sums.received.points(),
            balance: sums.balance(earned).points(),
            badges: self.badges_of(&boards.badges, &user).await?,
            level: level(&boards.badges, reached),
            next_level: level(&boards.badges, reached + 1),
        })
    }

    pub(super) async fn spend_points(
        &self,
        request: v1::SpendRequest,
    ) -> Result<v1::SpendResponse, Status> {
        // Without boards nothing keeps earned points up to date.
        self.boards()?;
        let done = self.store.database().unless_hung(self.store.spend(asked(request)?)).await;
        let receipt = done.map_err(Error::from)?.map_err(explain)?;
        Ok(v1::SpendResponse {
            spend: Some(given(receipt.spend)),
            balance: receipt.balance.points(),
            repeated: receipt.is_repeat,
        })
    }

    pub(super) async fn refund_points(
        &self,
        request: v1::RefundRequest,
    ) -> Result<v1::RefundResponse, Status> {
        self.boards()?;
        let user = UserId::new(&request.user_id).map_err(invalid("user_id"))?;
        let id = EventId::new(&request.request_id).map_err(invalid("request_id"))?;
        let refund = self.store.refund(&user, &id, reason(&request.reason)?);
        let done = self.store.database().unless_hung(refund).await;
        let receipt = done.map_err(Error::from)?.map_err(explain)?;
        Ok(v1::RefundResponse {
            spend: Some(given(receipt.spend)),
            balance: receipt.balance.points(),
            repeated: receipt.is_repeat,
        })
    }

    pub(super) async fn spends(
        &self,
        request: v1::ListSpendsRequest,
    ) -> Result<v1::ListSpendsResponse, Status> {
        let user = UserId::new(&request.user_id).map_err(invalid("user_id"))?;
        let (size, list) =
            (paging::page_size(request.page_size, 50, 200)?, format!("spends of {user}"));
        let after = paging::last_in(&request.page_token, &list)?;
        let mut spends =
            self.store.spends(&user, after, size as u32 + 1).await.map_err(Error::from)?;
        let next_page_token = paging::cut(&mut spends, size, &list, |last| (last.at, last.serial));

        let givers = spends.iter().filter(|spend| spend.user != user);
        let (givers, facts) =
            (Vec::from_iter(givers.map(|spend| spend.user.as_str())), &self.store.facts);
        let blocked = facts.blocked_among(&user, &givers).await.map_err(Error::from)?;
        // A ban or an erasure hides the giver at once, before its job has voided the tip.
        let listings = facts.user_listings(&givers).await.map_err(Error::from)?;
        let show = |spend: Spend| {
            if spend.user == user {
                return given(spend);
            }
            let giver = spend.user.to_string();
            let is_shown =
                !blocked.contains(&giver) && listings.get(&giver).is_none_or(|one| one.is_active);
            let anonymous = v1::Spend { received: true, ..common(&spend) };
            if is_shown {
                v1::Spend { other_id: giver, reason: spend.reason, ..anonymous }
            } else {
                anonymous
            }
        };
        Ok(v1::ListSpendsResponse {
            spends: spends.into_iter().map(show).collect(),
            next_page_token,
        })
    }
}

fn asked(request: v1::SpendRequest) -> Result<Spend, Status> {
    let user = UserId::new(&request.user_id).map_err(invalid("user_id"))?;
    let amount = Amount::of(request.points);
    if !amount.is_spendable() {
        return Err(invalid("points")(format!("must be from 0.000001 to {}", Total::MOST)));
    }
    let recipient = UserId::optional(&request.recipient_id).map_err(invalid("recipient_id"))?;
    if recipient.as_ref() == Some(&user) {
        return Err(invalid("recipient_id")("must be another user"));
    }
    let id = EventId::optional(&request.request_id).map_err(invalid("request_id"))?;
    Ok(Spend {
        user,
        request: id
            .ok_or_else(|| invalid("request_id")("is required, so that a retry counts once"))?,
        at: now(),
        serial: fastrand::i64(..),
        amount,
        reason: reason(&request.reason)?,
        recipient,
        refunded: Time::NEVER,
        refund_reason: String::new(),
        is_void: false,
        is_orphaned: false,
    })
}

fn reason(text: &str) -> Result<String, Status> {
    if text.trim().is_empty() {
        return Err(invalid("reason")("is required, for the user's history"));
    }
    note("reason", text)
}

fn explain(refusal: Refusal) -> Status {
    match refusal {
        Refusal::Balance(balance) => {
            refuse(ErrorReason::BalanceTooLow, format!("the user's balance is only {balance}"))
        }
        Refusal::TipIsSpent => refuse(
            ErrorReason::BalanceTooLow,
            "the tip can't be refunded, since its recipient no longer has that many points",
        ),
        Refusal::Differs(field) => Status::already_exists(format!(
            "this request_id names an earlier spend of the user's, and a repeat can't change its {field}"
        )),
        Refusal::NoSuchSpend => Status::not_found("the user has no spend with this request_id"),
        Refusal::UserIsErased => Status::failed_precondition("the user is erased"),
        Refusal::RecipientIsErased => Status::failed_precondition("the recipient is erased"),
        Refusal::Full => Status::failed_precondition(
            "an account can't spend or receive more than 9 trillion points in all",
        ),
    }
}

/// As its own user sees it. Whether it is void would show them their ban.
fn given(spend: Spend) -> v1::Spend {
    let common = common(&spend);
    v1::Spend {
        request_id: spend.request.to_string(),
        other_id: UserId::or_empty(&spend.recipient).into(),
        reason: spend.reason,
        refund_reason: spend.refund_reason,
        ..common
    }
}

/// What both users of a tip may always see.
fn common(spend: &Spend) -> v1::Spend {
    v1::Spend {
        time: show::time(spend.at),
        points: spend.amount.points(),
        refund_time: show::time(spend.refunded),
        recipient_erased: spend.is_orphaned,
        ..Default::default()
    }
}
