//! When each action can be taken, what undoes it, and the events that carry it out.

use std::time::Duration;

use upthread_domain::{Comment, Report, Standing, Status, Time, UserId, event::Kind};
pub(crate) use upthread_proto::v1::ModerationAction as Action;

/// Each action that lets a text stand, with its opposite.
const ON_COMMENTS: [(Action, Action); 4] = [
    (Action::Approve, Action::Hold),
    (Action::Restore, Action::Delete),
    (Action::DismissReports, Action::ReopenReports),
    (Action::Pin, Action::Unpin),
];

/// Such an action needs the whole text and every report to have been seen. A removal does not, or a
/// stream of reports would keep spam from being deleted.
pub(crate) fn endorses(action: Action) -> bool {
    ON_COMMENTS.iter().any(|(endorsing, _)| *endorsing == action)
}

pub(crate) fn opposite(action: Action) -> Option<Action> {
    let mut pairs = ON_COMMENTS.iter().flat_map(|&(one, other)| [(one, other), (other, one)]);
    pairs.find(|(one, _)| *one == action).map(|(_, other)| other)
}

/// The standing that it gives. `None` for an action on a comment.
pub(crate) fn standing_after(action: Action) -> Option<Standing> {
    match action {
        Action::Ban => Some(Standing::Banned),
        Action::LiftBan => Some(Standing::Active),
        _ => None,
    }
}

pub(crate) fn possible(comment: &Comment) -> Vec<Action> {
    let Some(status) = comment.moderation().filter(|_| comment.standing != Standing::Erased) else {
        return Vec::new();
    };
    let is_live = status != Status::Deleted;
    let conditions = [
        (Action::Approve, status == Status::Pending),
        (Action::Hold, status == Status::Visible),
        (Action::Delete, is_live),
        (Action::Restore, !is_live && !comment.is_withdrawn()),
        (Action::DismissReports, is_live && comment.reports > 0),
        (Action::ReopenReports, is_live && comment.reports_dismissed.has_happened()),
        (Action::Pin, status == Status::Visible && !comment.pin.value),
        (Action::Unpin, comment.pin.value),
    ];
    conditions.into_iter().filter(|(_, holds)| *holds).map(|(action, _)| action).collect()
}

pub(crate) fn needs_reports(action: Action) -> bool {
    matches!(action, Action::DismissReports | Action::ReopenReports)
}

/// Each event with its time, if it is not "now". Empty if there is nothing to do.
pub(crate) fn events<'a>(
    action: Action,
    comment: &Comment,
    reports: impl Iterator<Item = (&'a UserId, &'a Report)>,
    reason: &str,
    now: Time,
) -> Vec<(Option<Time>, Kind)> {
    let id = || comment.id.clone();
    let status = |status| {
        vec![(
            None,
            Kind::Status { comment: Some(id()), status, actor: None, reason: reason.into() },
        )]
    };
    match action {
        Action::Approve => status(Status::Visible),
        Action::Hold => status(Status::Pending),
        Action::Delete => status(Status::Deleted),
        Action::Restore => status(comment.restored_status()),
        Action::Pin | Action::Unpin => {
            vec![(None, Kind::Pin { comment: id(), pinned: action == Action::Pin })]
        }
        // It is dated just after the last report that was seen, so those still on their way count.
        Action::DismissReports => {
            let standing = reports.filter(|(_, report)| report.stands.value);
            let last = standing.map(|(_, report)| report.stands.at).max();
            let dismissal = |last| {
                // A time from a fast clock would also dismiss reports that are not yet made.
                let time = Some(last + Duration::from_nanos(1)).filter(|time| *time <= now);
                (time, Kind::DismissReports { comment: id() })
            };
            last.map(dismissal).into_iter().collect()
        }
        Action::ReopenReports => reports
            .filter(|(_, report)| !report.stands.value)
            .filter(|(_, report)| report.stands.at == comment.reports_dismissed)
            .map(|(user, _)| {
                (None, Kind::Report { comment: id(), user: user.clone(), withdrawn: false })
            })
            .collect(),
        Action::Ban | Action::LiftBan | Action::Unspecified => Vec::new(),
    }
}
