//! Finds out what it takes to tell suspect voters and readers from the rest.

use std::{collections::BTreeSet, time::Duration};

use upthread_api::Result;
use upthread_db::HashKey;
use upthread_domain::{
    CommentId, Event, Standing, UserId, Voters,
    board::Origin,
    event::{About, Kind},
};
use upthread_policy::Policy;
use upthread_scoring::{NEED_ATTENTION, NEED_SUSPECTS};
use upthread_store::Transaction;

/// A household may share a device.
const MOST_ON_A_DEVICE: u32 = 3;
const DEVICE_MEMORY: Duration = Duration::from_secs(30 * 24 * 3600);
/// Thousands may share a carrier's network, so it counts only those who vote on the same comment.
const MOST_IN_A_BURST: u32 = 5;
const BURST: Duration = Duration::from_secs(10 * 60);

pub(super) async fn load(
    transaction: &mut Transaction,
    key: &HashKey,
    policy: &Policy,
    events: &[(usize, &Event)],
) -> Result<Voters> {
    let tracks_attention = policy.reads_any(&NEED_ATTENTION);
    let mut voters = Voters { tracks_attention, ..Voters::default() };
    if !tracks_attention && !policy.reads_any(&NEED_SUSPECTS) {
        return Ok(voters);
    }
    let fair_play = policy.boards().map(|boards| &boards.fair_play);
    let mut acts: Vec<_> = events.iter().filter_map(|(_, event)| Act::of(event)).collect();
    acts.retain(|act| {
        !fair_play.is_some_and(|rules| rules.allowed_users.contains(act.user.as_str()))
    });

    voters.joined = transaction.sign_ups(&acts.iter().map(|act| act.user).collect()).await?;
    if acts.iter().any(|act| voters.get(act.user, act.event.time).is_newcomer) {
        voters.newcomers_are_rare = transaction.newcomers_are_rare().await?;
    }

    acts.retain(|act| act.event.time.is_recent() && act.event.origin != Origin::default());
    let standings = transaction.standings(&acts.iter().map(|act| act.user).collect()).await?;
    acts.retain(|act| standings.of(act.user) != Standing::Erased);
    let allowed = |plain: Option<&BTreeSet<i64>>| -> BTreeSet<_> {
        plain.into_iter().flatten().map(|hash| key.hash(*hash)).chain([0]).collect()
    };
    let allowed_devices = allowed(fair_play.map(|rules| &rules.allowed_devices));
    let allowed_networks = allowed(fair_play.map(|rules| &rules.allowed_networks));
    let (mut devices, mut bursts) = (BTreeSet::new(), BTreeSet::new());
    for Act { event, user, target } in acts {
        let Origin { device, network } = event.origin;
        if !allowed_devices.contains(&device) {
            devices.insert((device, user));
        }
        if let Some((topic, comment)) = target.filter(|_| !allowed_networks.contains(&network)) {
            let parts =
                [&network.to_le_bytes(), topic.as_bytes(), b"\0", comment.as_str().as_bytes()];
            bursts.insert((key.number(&parts).cast_signed(), user));
        }
    }
    for (accounts, memory, most) in
        [(devices, DEVICE_MEMORY, MOST_ON_A_DEVICE), (bursts, BURST, MOST_IN_A_BURST)]
    {
        let crowded = transaction.note_origins(&accounts, memory, most).await?;
        for (origin, user) in accounts {
            if let Some(first) = crowded.get(&origin) {
                voters.crowded.entry(user.clone()).or_insert_with(|| first.clone());
            }
        }
    }
    Ok(voters)
}

/// An event by which a user bears on a comment's score.
struct Act<'a> {
    event: &'a Event,
    user: &'a UserId,
    /// The topic's id and the comment, for a vote or a report.
    target: Option<(&'a str, &'a CommentId)>,
}

impl<'a> Act<'a> {
    fn of(event: &'a Event) -> Option<Self> {
        match &event.about {
            About::Topic(
                topic,
                Kind::Vote { comment: Some(comment), user, .. }
                | Kind::Report { comment, user, .. },
            ) => Some(Self { event, user, target: Some((topic.as_str(), comment)) }),
            About::Exposure(seen) => Some(Self { event, user: seen.user.as_ref()?, target: None }),
            _ => None,
        }
    }
}
