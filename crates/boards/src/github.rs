//! Turns GitHub's webhook deliveries into awards. An award is a fact, so a redelivery counts once.

use hmac::{Hmac, KeyInit, Mac};
use serde::Deserialize;
use sha2::Sha256;
use tonic::Status;
use upthread_proto::v1;

use upthread_policy::boards::Boards;

pub struct Delivery<'a> {
    /// The header `X-GitHub-Event`.
    pub event: &'a str,
    /// The header `X-Hub-Signature-256`.
    pub signature: &'a str,
    /// The hook is set to send a form, and not JSON.
    pub is_form: bool,
    pub body: &'a [u8],
}

#[derive(Deserialize)]
struct Payload {
    action: String,
    repository: Repository,
    sender: Option<Account>,
    pull_request: Option<Item>,
    issue: Option<Item>,
    review: Option<Review>,
}

#[derive(Deserialize)]
struct Repository {
    /// Unlike its name, this outlives a transfer.
    id: u64,
}

#[derive(Clone, Deserialize)]
struct Account {
    login: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

impl Account {
    /// `ghost` stands for every deleted account, and a mannequin for an imported one that nobody
    /// has claimed.
    fn is_a_person(&self) -> bool {
        !matches!(self.kind.as_deref(), Some("Bot" | "Mannequin"))
            && !self.login.eq_ignore_ascii_case("ghost")
    }
}

/// A pull request or an issue.
#[derive(Deserialize)]
struct Item {
    number: u64,
    user: Option<Account>,
    assignee: Option<Account>,
    closed_at: Option<String>,
    state_reason: Option<String>,
    merged: Option<bool>,
    additions: Option<f64>,
    deletions: Option<f64>,
    changed_files: Option<f64>,
}

#[derive(Deserialize)]
struct Review {
    user: Option<Account>,
    submitted_at: Option<String>,
}

struct Earned {
    action: &'static str,
    by: Account,
    item: Item,
    time: Option<String>,
    repository: u64,
}

impl Delivery<'_> {
    /// The award that the delivery earns, if any, and the name of its action.
    pub fn award(
        &self,
        secret: &str,
        boards: Option<&Boards>,
    ) -> Result<Option<(&'static str, v1::Event)>, Status> {
        if !self.is_signed_with(secret) {
            return Err(Status::unauthenticated(
                "X-Hub-Signature-256 is missing, or not made with --github-secret",
            ));
        }
        let Some(Earned { action, by, item, time, repository }) = self.earned()? else {
            return Ok(None);
        };
        let login = by.login.to_lowercase();
        let known = boards.and_then(|boards| boards.github_users.get(&login));
        let signals = [
            ("additions", item.additions),
            ("deletions", item.deletions),
            ("changed_files", item.changed_files),
        ];
        let signals = signals.into_iter().filter_map(|(name, value)| Some((name.into(), value?)));
        let source_id = format!("github:{repository}#{}", item.number);
        // The login may be mapped to another user by the time of a redelivery.
        let id = format!("{source_id} {action} {login}");
        let award = v1::AwardEvent {
            user_id: known.map_or(by.login, |user| user.to_string()),
            action: action.into(),
            source_id,
            signals: signals.collect(),
            revoked: false,
        };
        let time = time.and_then(|time| time.parse().ok());
        let event =
            v1::Event { id, time, kind: Some(v1::event::Kind::Award(award)), ..Default::default() };
        Ok(Some((action, event)))
    }

    fn is_signed_with(&self, secret: &str) -> bool {
        let signature =
            self.signature.strip_prefix("sha256=").and_then(|digits| hex::decode(digits).ok());
        let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).ok();
        mac.zip(signature).is_some_and(|(mac, signature)| {
            mac.chain_update(self.body).verify_slice(&signature).is_ok()
        })
    }

    fn earned(&self) -> Result<Option<Earned>, Status> {
        if !["pull_request", "pull_request_review", "issues"].contains(&self.event) {
            return Ok(None);
        }
        let form = self.is_form.then(|| form_urlencoded::parse(self.body));
        let field = form.and_then(|mut fields| fields.find(|(name, _)| name == "payload"));
        let payload =
            serde_json::from_slice(field.as_ref().map_or(self.body, |(_, json)| json.as_bytes()));
        let Payload { action, repository, sender, pull_request, issue, review } =
            payload.map_err(|cause| {
                let cause = cause.to_string();
                Status::invalid_argument(format!(
                    "the payload is not as GitHub's are: {cause:.200}"
                ))
            })?;
        let Some(item) = pull_request.or(issue) else { return Ok(None) };

        let is_own =
            |by: &Account| item.user.as_ref().is_some_and(|author| author.login == by.login);
        let is_completed = item.state_reason.as_deref().is_none_or(|reason| reason == "completed");
        let (action, by, time) = match (self.event, action.as_str(), review) {
            ("pull_request", "closed", _) if item.merged == Some(true) => {
                ("pull_request_merged", item.user.clone(), item.closed_at.clone())
            }
            ("pull_request_review", "submitted", Some(review)) => {
                ("code_review", review.user.filter(|by| !is_own(by)), review.submitted_at)
            }
            ("issues", "closed", _) if is_completed => {
                let by = item.assignee.clone().or(sender).filter(|by| !is_own(by));
                ("issue_closed", by, item.closed_at.clone())
            }
            _ => return Ok(None),
        };
        let by = by.filter(Account::is_a_person);
        Ok(by.map(|by| Earned { action, by, item, time, repository: repository.id }))
    }
}
