use std::collections::{BTreeSet, HashMap};

use upthread_domain::Comment;

use super::{Definition, Fetch, Supply};
use crate::Result;

pub(super) const FAMILY: &str = "author.";

pub(super) const FACTORS: &[Definition] = &[Definition::new(
    FAMILY,
    "Your own number for its author. 0 if never sent",
    Supply::Fetched(|fetch| Box::pin(signals(fetch))),
)];

async fn signals(Fetch { scorer, batch, members, .. }: Fetch<'_>) -> Result<Vec<Vec<f64>>> {
    let ids: BTreeSet<_> =
        batch.comments.iter().filter_map(Comment::shown_author).cloned().collect();
    let users = scorer.store.users(&Vec::from_iter(ids)).await?;
    let signals: HashMap<_, _> = users.iter().map(|user| (&user.id, &user.signals)).collect();
    let value = |comment: &Comment, name| Some(signals.get(comment.shown_author()?)?.get(name));
    let column = |name| batch.comments.iter().map(|c| value(c, name).unwrap_or(0.0)).collect();
    Ok(members.into_iter().map(column).collect())
}
