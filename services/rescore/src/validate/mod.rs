//! Turns an event of the API into one of the domain, or says which field is at fault.

mod activity;
mod restored;
mod topic;
mod treatment;
mod user;

use std::{collections::BTreeMap, fmt::Display};

use upthread_domain::{
    Event, EventId, EventTime, MAX_NAME_BYTES, Time, VisitorId, board::Origin, event::Rejection,
};
use upthread_policy::Policy;
use upthread_proto::v1;

const MAX_SIGNALS: usize = 64;

type Checked<T> = Result<T, Rejection>;

pub(crate) fn event(event: v1::Event, received: Time, policy: &Policy) -> Checked<Event> {
    let (id, time) = (
        field("id", EventId::optional(&event.id))?,
        EventTime::new(time("time", event.time)?, received),
    );
    let time = match &event.kind {
        _ if !event.backfill => time,
        Some(v1::event::Kind::Tally(_) | v1::event::Kind::Status(_) | v1::event::Kind::Pin(_)) => {
            time.backfilled()
        }
        _ => return Err(Rejection::new("backfill", "is only for a tally, a status or a pin")),
    };
    let hash = |name, text| within(name, text, MAX_NAME_BYTES).map(|text| Origin::hash(&text));
    let origin =
        Origin { device: hash("device", event.device)?, network: hash("network", event.network)? };
    let visitor = field("visitor_id", VisitorId::optional(&event.visitor_id))?;
    let about =
        match field("kind", event.kind.ok_or("is missing, or not one that this server knows"))? {
            v1::event::Kind::User(user) => user::description(user)?,
            v1::event::Kind::Relation(relation) => user::relation(relation)?,
            v1::event::Kind::View(_) if id.is_none() => return Err(lacks_id()),
            v1::event::Kind::Exposure(_) if id.is_none() && event.restored.is_none() => {
                return Err(lacks_id());
            }
            v1::event::Kind::Exposure(exposure) => match activity::hot_list(&exposure)? {
                Some(about) => about,
                None => topic::event(
                    &event.topic_id,
                    v1::event::Kind::Exposure(exposure),
                    received,
                    policy,
                )?,
            },
            v1::event::Kind::View(view) => activity::view(&event.topic_id, view)?,
            v1::event::Kind::Award(award) => activity::award(&event.topic_id, award)?,
            kind => topic::event(&event.topic_id, kind, received, policy)?,
        };
    let about = match event.restored {
        Some(how) => restored::event(about, how, received)?,
        None => about,
    };
    Ok(Event { id, time, origin, visitor, about })
}

fn lacks_id() -> Rejection {
    Rejection::new("id", "is required, so that a retry counts once")
}

fn time(name: &'static str, time: Option<prost_types::Timestamp>) -> Checked<Option<Time>> {
    let Some(time) = time else { return Ok(None) };
    require(name, (0..1_000_000_000).contains(&time.nanos), "has nanos outside 0 to 999999999")?;
    field(name, Time::from_unix(time.seconds, time.nanos).ok_or("is before 1970")).map(Some)
}

fn signals(name: &'static str, values: BTreeMap<String, f64>) -> Checked<Vec<(String, f64)>> {
    let count = values.len();
    require(
        name,
        count <= MAX_SIGNALS,
        format_args!("has {count} signals; the limit is {MAX_SIGNALS}"),
    )?;
    for (signal, value) in &values {
        let short = (1..=MAX_NAME_BYTES).contains(&signal.len());
        require(
            name,
            short,
            format_args!("has a name that is empty or over {MAX_NAME_BYTES} bytes"),
        )?;
        let plain = signal.chars().all(|c| c.is_alphanumeric() || c == '_');
        require(
            name,
            plain,
            format_args!("has the name {signal:?}; use letters, digits and underscores"),
        )?;
        require(
            name,
            value.is_finite(),
            format_args!("has {value} for {signal:?}, which is not finite"),
        )?;
    }
    Ok(values.into_iter().collect())
}

fn within(name: &'static str, text: String, limit: usize) -> Checked<String> {
    let bytes = text.len();
    require(name, bytes <= limit, format_args!("has {bytes} bytes; the limit is {limit}"))?;
    Ok(text)
}

fn field<T>(name: &'static str, value: Result<T, impl Display>) -> Checked<T> {
    value.map_err(|cause| Rejection::new(name, cause))
}

fn require(name: &'static str, holds: bool, cause: impl Display) -> Checked<()> {
    field(name, holds.then_some(()).ok_or(cause))
}
