//! Errors, with the `google.rpc` details that let a program act on them.

use std::{collections::HashMap, fmt::Display, time::Duration};

use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};
use upthread_proto::v1::ErrorReason;

const DOMAIN: &str = "upthread";
const RETRY_DELAY: Duration = Duration::from_secs(1);

/// For `map_err`, where the cause is the rest of a sentence, such as "is required".
pub fn invalid<E: Display>(field: &str) -> impl FnOnce(E) -> Status {
    move |cause| {
        let details = ErrorDetails::with_bad_request_violation(field, cause.to_string());
        Status::with_error_details(Code::InvalidArgument, format!("{field} {cause}"), details)
    }
}

pub fn refuse(reason: ErrorReason, message: impl Into<String>) -> Status {
    use ErrorReason::*;
    let (code, may_pass) = match reason {
        KeyRequired => (Code::Unauthenticated, false),
        ScopeTooNarrow | ForeignOrigin => (Code::PermissionDenied, false),
        TooLarge => (Code::ResourceExhausted, false),
        Overloaded => (Code::ResourceExhausted, true),
        StoreUnavailable | IndexUnavailable | ModelUnavailable => (Code::Unavailable, true),
        CursorExpired | BalanceTooLow => (Code::FailedPrecondition, false),
        Unspecified => (Code::Internal, false),
    };
    let mut details = ErrorDetails::with_error_info(reason.as_str_name(), DOMAIN, HashMap::new());
    if may_pass {
        details.set_retry_info(Some(RETRY_DELAY));
    }
    Status::with_error_details(code, message, details)
}
