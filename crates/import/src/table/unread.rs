//! Stops at a column that is not read, where leaving it out would show or lose comments.

use serde_json::value::RawValue;
use upthread_proto::v1::Status;

use super::{Columns, Field, Schema, Value, key};
use crate::{cell, json::Object, sink::Problem};

const LISTS_OF_COMMENTS: [&str; 5] = ["comment", "comments", "replies", "children", "answers"];
const HOLDERS_OF_STATUS: [&str; 6] =
    ["moderation", "meta", "metadata", "flags", "attributes", "comment"];

/// These may also be a time that is only missing, so an empty one hides nothing.
const OFTEN_TIMES: [&str; 2] = ["published", "active"];

/// The field that would read a column with this key, if its name says that it can hide a comment.
pub(super) fn status_field(key: &str) -> Option<Field> {
    // An author's own status is not the comment's.
    let (holder, key) = key.rsplit_once('.').unwrap_or(("", key));
    if !holder.is_empty() && !HOLDERS_OF_STATUS.iter().any(|name| holder.ends_with(name)) {
        return None;
    }
    let name = ["is", "was", "comment"].iter().find_map(|start| key.strip_prefix(start));
    let name = name.unwrap_or(key);
    let stem = ["at", "on", "time", "date", "flag"].iter().find_map(|end| name.strip_suffix(end));
    [name].into_iter().chain(stem).find_map(|stem| match stem {
        "deleted" | "delete" | "deletion" | "del" | "removed" | "trashed" | "discarded"
        | "spam" | "hidden" | "rejected" | "已删除" | "是否删除" | "删除时间" => {
            Some(Field::Deleted)
        }
        "pending" | "unapproved" | "held" => Some(Field::Pending),
        "approved" | "visible" | "public" => Some(Field::Approved),
        _ if OFTEN_TIMES.contains(&name) => Some(Field::Approved),
        "deletedby" | "removedby" | "authorbanned" => Some(Field::Deleted),
        "status" | "state" | "moderation" | "moderationstatus" | "moderationstate"
        | "approvalstatus" | "visibility" => Some(Field::Status),
        _ => None,
    })
}

pub(super) fn check_status(
    columns: &Columns,
    values: &[Value<'_>],
    status: Option<Status>,
) -> Result<(), Problem> {
    if status.is_some_and(|status| status != Status::Visible) {
        return Ok(());
    }
    for &(field, place) in &columns.hiding {
        let Some(Ok(text)) = values.get(place).map(Value::text) else { continue };
        let text = Some(text.trim()).filter(|text| !cell::is_null(text)).unwrap_or_default();
        let column = columns.name(place);
        let advice = match (&*key(&column), cell::status_in(field, text)) {
            ("authorbanned", _) => {
                let cause = "this is the table of `upthread export --csv`, which would lose bans and change some texts; import an export without --csv, or add --ignore author_banned";
                return Err(Problem::Stop(cause.into()));
            }
            (name, _) if text.is_empty() && OFTEN_TIMES.contains(&name) => continue,
            (name, Err(_)) if name.ends_with("by") => format!("add a column `{}`", field.name()),
            (_, Ok(Status::Visible) | Err(_)) => continue,
            (_, Ok(_)) => format!("add --map {}={column}", field.name()),
        };
        return Err(Problem::Stop(format!(
            "the column `{column}` is not read, but `{text:.60}` in it would hide this comment; {advice}, or --ignore {column}"
        )));
    }
    Ok(())
}

/// Stops at a list of comments inside the row. If the row is no comment, any list of objects is one.
pub(super) fn check_lists(
    columns: &Columns,
    values: &[Value<'_>],
    schema: &Schema<'_>,
    is_no_comment: bool,
) -> Result<(), Problem> {
    if schema.has_preset() || (schema.options.examples && !is_no_comment) {
        return Ok(());
    }
    let lists = columns.unread.iter().filter_map(|place| {
        let rows: Vec<&RawValue> = serde_json::from_str(values.get(*place)?.list()?).ok()?;
        let first: Object<'_> = serde_json::from_str(rows.first()?.get()).ok()?;
        let has = |field| first.keys().any(|name| key(name) == key(schema.column(field)));
        let name = columns.name(*place);
        let last_key = key(name.rsplit('.').next().unwrap_or_default());
        let holds_comments = LISTS_OF_COMMENTS.contains(&last_key.as_str())
            || (has(Field::CommentId) && has(Field::Text));
        (holds_comments || is_no_comment).then_some((name, holds_comments))
    });
    let Some((name, _)) = lists.min_by_key(|(_, holds_comments)| !holds_comments) else {
        return Ok(());
    };
    let above = schema.options.rows.as_ref().map(|path| format!("{path}.")).unwrap_or_default();
    let advice = match is_no_comment {
        true => format!("add --rows {above}{name} if they are the comments"),
        false => format!(
            "add --rows {above}{name} if they are the comments, or --map replies={name} if they are replies"
        ),
    };
    let suggestion = schema.suggest_format(&columns.names);
    Err(Problem::Stop(format!(
        "the rows in `{name}` are not read; {advice}, or else --ignore {name}{suggestion}"
    )))
}
