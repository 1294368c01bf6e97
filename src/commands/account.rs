//! `upthread account`: a user's balance, badges and spends.

use std::io::{Write, stdout};

use anyhow::Result;
use upthread_proto::{
    json,
    v1::{self, ledger_service_client::LedgerServiceClient},
};

use crate::{
    client::{Channel, Client, first_items, printable, refusal},
    table,
};

#[derive(clap::Args)]
pub struct Account {
    /// The user's id
    user: String,
    /// First spend this many of their points
    #[arg(long, value_name = "POINTS", group = "change", requires_all = ["reason", "request_id"])]
    spend: Option<f64>,
    /// Make the spend a tip to this user
    #[arg(long, value_name = "USER", value_parser = clap::builder::NonEmptyStringValueParser::new(), requires = "spend", conflicts_with = "refund")]
    to: Option<String>,
    /// Names the spend, so that running this again spends nothing more
    #[arg(long, value_name = "ID", requires = "spend", conflicts_with = "refund")]
    request_id: Option<String>,
    /// First refund the spend with this request id
    #[arg(long, value_name = "ID", group = "change", requires = "reason")]
    refund: Option<String>,
    /// Of the spend or the refund. The user can see it
    #[arg(long, value_name = "TEXT", requires = "change")]
    reason: Option<String>,
    /// How many spends and tips to print, latest first
    #[arg(long, env = "UPTHREAD_LIMIT", default_value_t = 20, value_parser = clap::value_parser!(i32).range(1..))]
    limit: i32,
    #[command(flatten)]
    client: Client,
}

impl Account {
    pub async fn run(self) -> Result<()> {
        let mut ledgers = LedgerServiceClient::new(self.client.connect().await?);
        let outcome = self.change(&mut ledgers).await?;
        let request = v1::GetAccountRequest { user_id: self.user.clone() };
        let account = ledgers.get_account(request).await.map_err(refusal)?.into_inner();
        let fetch = async |page_size, page_token| {
            let user_id = self.user.clone();
            ledgers.list_spends(v1::ListSpendsRequest { user_id, page_size, page_token }).await
        };
        let limit = self.limit as usize;
        let history =
            first_items(limit, fetch, |page| (&mut page.spends, &page.next_page_token)).await?;
        if self.client.json {
            let (account, history) = (json::to_string(&account)?, json::to_string(&history)?);
            return Ok(writeln!(stdout(), r#"{{"account":{account},"history":{history}}}"#)?);
        }

        if let Some(outcome) = outcome {
            writeln!(stdout(), "{outcome}")?;
        }
        print_account(&self.user, &account)?;
        if !history.spends.is_empty() {
            writeln!(stdout())?;
        }
        table::print(&Vec::from_iter(history.spends.iter().map(row)), "lrl")
    }

    /// Makes the spend or the refund, if one is asked for, and says what came of it.
    async fn change(
        &self,
        ledgers: &mut LedgerServiceClient<Channel>,
    ) -> Result<Option<&'static str>> {
        let (user_id, reason) = (self.user.clone(), self.reason.clone().unwrap_or_default());
        if let Some(points) = self.spend {
            let (request_id, recipient_id) =
                (self.request_id.clone().unwrap_or_default(), self.to.clone().unwrap_or_default());
            let request = v1::SpendRequest { user_id, points, reason, request_id, recipient_id };
            let done = ledgers.spend(request).await.map_err(refusal)?.into_inner();
            return Ok(Some(match done.spend.and_then(|spend| spend.refund_time) {
                Some(_) => "That was spent before, and has been refunded since.",
                None if done.repeated => "That was spent before.",
                None => "Spent.",
            }));
        }
        let Some(request_id) = self.refund.clone() else { return Ok(None) };
        let done = ledgers.refund(v1::RefundRequest { user_id, request_id, reason }).await;
        let is_repeat = done.map_err(refusal)?.into_inner().repeated;
        Ok(Some(if is_repeat { "That was refunded before." } else { "Refunded." }))
    }
}

fn print_account(user: &str, account: &v1::GetAccountResponse) -> Result<()> {
    let v1::GetAccountResponse { earned, spent, received, balance, .. } = account;
    let (mut out, user) = (stdout().lock(), printable(user));
    writeln!(out, "{user} has {balance}: earned {earned}, received {received}, spent {spent}")?;
    if let Some(level) = &account.level {
        writeln!(out, "Level {}: {}", level.number, printable(&level.title))?;
    }
    if let Some(next) = &account.next_level {
        writeln!(out, "Next level: {}, at {}", printable(&next.title), next.points)?;
    }
    if !account.badges.is_empty() {
        writeln!(out, "Badges: {}", Vec::from_iter(account.badges.iter().map(badge)).join(", "))?;
    }
    Ok(())
}

/// A leaderboard entry's name, and then its level and badges if it has any.
pub fn with_badges(entry: &v1::BoardEntry) -> String {
    let level = entry.level.iter().map(|level| printable(&level.title));
    let marks = level.chain(entry.badges.iter().map(badge)).map(|mark| format!("[{mark}]"));
    let name = Some(printable(&entry.title)).filter(|name| !name.is_empty());
    Vec::from_iter(name.into_iter().chain(marks)).join(" ")
}

fn badge(badge: &v1::Badge) -> String {
    let title = printable(&badge.title);
    if badge.count > 1 { format!("{title} ×{}", badge.count) } else { title }
}

fn row(spend: &v1::Spend) -> [String; 4] {
    let other = match (spend.received, spend.other_id.as_str()) {
        (true, "") => "(a tip) ".into(),
        (true, giver) => format!("(from {giver}) "),
        (false, "") => String::new(),
        (false, recipient) => format!("(to {recipient}) "),
    };
    let refunded = if spend.refund_time.is_some() { "(refunded) " } else { "" };
    [
        table::time(spend.time),
        format!("{:+}", if spend.received { spend.points } else { -spend.points }),
        printable(&spend.request_id),
        printable(&format!("{refunded}{other}{}", spend.reason)),
    ]
}
