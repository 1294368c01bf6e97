//! Reads spends. They are written in `accounts.rs`.

use upthread_db::{Cell, Connection, Result, Row, Statement, Value};
use upthread_domain::{EventId, Time, UserId};

use crate::{Amount, BoardStore, Spend};

pub(super) const KEY: &str = "user_id, request_id";
pub(super) const VALUES: &str =
    "at, serial, millionths, reason, recipient, refunded_at, refund_reason, void, orphaned";

const GIVEN: &str = "user_id <> '' AND user_id = $1";
const RECEIVED: &str = "recipient <> '' AND recipient = $1";

upthread_db::as_number! {
    Amount: |amount: Amount| amount.0, |millionths| Some(Amount(millionths));
}

/// Some of the spends that name a user.
#[derive(Clone, Copy)]
pub(crate) enum Selection {
    /// All that they made.
    All,
    /// The tips that they gave, which are void or are not.
    Tips {
        void: bool,
    },
    Received,
}

impl BoardStore {
    /// What a user spent and the tips that count for them, latest first, after a time and serial.
    pub async fn spends(
        &self,
        user: &UserId,
        after: Option<(Time, i64)>,
        limit: u32,
    ) -> Result<Vec<Spend>> {
        let part = |condition: &str| {
            format!(
                "SELECT * FROM (SELECT {KEY}, {VALUES} FROM spends WHERE {condition} AND (at, serial) < ($2, $3)
                 ORDER BY at DESC, serial DESC LIMIT $4) AS part"
            )
        };
        let (given, received) = (part(GIVEN), part(&format!("{RECEIVED} AND void = 0")));
        let sql = format!("{given} UNION ALL {received} ORDER BY at DESC, serial DESC LIMIT $4");
        let (at, serial) = after.unwrap_or((Time::END, 0));
        let values = [user.value(), at.value(), serial.value(), limit.value()];
        self.database.select(Statement::new(sql, values), read).await
    }

    pub(crate) async fn find_spend(
        &self,
        user: &UserId,
        request: &EventId,
    ) -> Result<Option<Spend>> {
        Ok(self.database.select(lookup(self, &[(user, request)]), read).await?.pop())
    }

    pub(crate) async fn some_spends(
        &self,
        user: &UserId,
        selection: Selection,
        limit: u32,
    ) -> Result<Vec<Spend>> {
        let condition = match selection {
            Selection::All => GIVEN,
            Selection::Tips { void: true } => "recipient <> '' AND user_id = $1 AND void = 1",
            Selection::Tips { void: false } => "recipient <> '' AND user_id = $1 AND void = 0",
            Selection::Received => RECEIVED,
        };
        let sql = format!("SELECT {KEY}, {VALUES} FROM spends WHERE {condition} LIMIT $2");
        self.database.select(Statement::new(sql, [user.value(), limit.value()]), read).await
    }
}

/// The sum of a banned giver's tips that the recipient will have if the ban is lifted.
pub(crate) async fn void_tips(
    transaction: &mut Connection,
    giver: &UserId,
    recipient: &UserId,
) -> Result<Amount> {
    let sql = "SELECT CAST(coalesce(sum(millionths), 0) AS BIGINT) FROM spends
        WHERE recipient <> '' AND user_id = $1 AND void = 1 AND recipient = $2 AND refunded_at < 0";
    transaction.one(Statement::new(sql, [giver.value(), recipient.value()]), |row| row.get()).await
}

pub(super) fn lookup<'a>(store: &BoardStore, keys: &[(&'a UserId, &'a EventId)]) -> Statement<'a> {
    let named = "user_id = column1 AND request_id = column2";
    let sql = store.database.lookup(&format!("{KEY}, {VALUES}"), "spends", named);
    Statement::batch(sql, keys.iter().map(|&(user, request)| vec![user.value(), request.value()]))
}

pub(super) fn row(spend: &Spend) -> Vec<Value<'_>> {
    vec![
        spend.user.value(),
        spend.request.value(),
        spend.at.value(),
        spend.serial.value(),
        spend.amount.value(),
        spend.reason.value(),
        spend.recipient.value(),
        spend.refunded.value(),
        spend.refund_reason.value(),
        spend.is_void.value(),
        spend.is_orphaned.value(),
    ]
}

pub(super) fn read(row: &mut Row<'_>) -> Result<Spend> {
    Ok(Spend {
        user: row.get()?,
        request: row.get()?,
        at: row.get()?,
        serial: row.get()?,
        amount: row.get()?,
        reason: row.get()?,
        recipient: row.get()?,
        refunded: row.get()?,
        refund_reason: row.get()?,
        is_void: row.get()?,
        is_orphaned: row.get()?,
    })
}

impl Spend {
    /// Reads a row of [`super::account_tables::SPENDS`]. `None` if no call could have made it.
    pub fn from_export(row: &[Value<'_>]) -> Option<Self> {
        use Value::{Bytes, Int, Text};
        let [
            Text(user),
            Text(request),
            Int(at),
            Int(serial),
            Int(amount),
            Bytes(reason),
            Text(recipient),
            Int(refunded),
            Bytes(refund_reason),
            Int(orphaned),
        ] = row
        else {
            return None;
        };
        let spend = Self {
            user: UserId::new(user).ok()?,
            request: EventId::new(request).ok()?,
            at: Time(*at),
            serial: *serial,
            amount: Amount(*amount),
            reason: String::from_utf8_lossy(reason).into_owned(),
            recipient: UserId::optional(recipient).ok()?,
            refunded: Time(*refunded),
            refund_reason: String::from_utf8_lossy(refund_reason).into_owned(),
            is_void: false,
            is_orphaned: *orphaned != 0,
        };
        (spend.amount.is_spendable() && spend.recipient.as_ref() != Some(&spend.user))
            .then_some(spend)
    }
}
