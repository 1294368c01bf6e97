//! Errors, with the `google.rpc` details that let a program act on them.

use std::{collections::HashMap, fmt::Display, time::Duration};

use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::v1::ErrorReason;

const DOMAIN: &str = "upthread";
const RETRY_DELAY: Duration = Duration::from_secs(1);

/// For `map_err`, where the cause is the rest of a sentence, such as "is required".
pub fn invalid<E: Display>(field: &str) -> impl FnOnce(E) -> Status {
    move |cause| {
        let details = ErrorDetails::with_bad_request_violation(field, cause.to_string());
        Status::with_error_details(Code::InvalidArgument, format!("{field} {cause}"), details)
    }
}

impl ErrorReason {
    pub fn status(self, message: impl Into<String>) -> Status {
        let (code, may_pass) = match self {
            Self::KeyRequired => (Code::Unauthenticated, false),
            Self::ScopeTooNarrow | Self::ForeignOrigin => (Code::PermissionDenied, false),
            Self::TooLarge => (Code::ResourceExhausted, false),
            Self::Overloaded => (Code::ResourceExhausted, true),
            Self::StoreUnavailable | Self::IndexUnavailable | Self::ModelUnavailable => {
                (Code::Unavailable, true)
            }
            Self::Unspecified => (Code::Internal, false),
        };
        let mut details = ErrorDetails::with_error_info(self.as_str_name(), DOMAIN, HashMap::new());
        if may_pass {
            details.set_retry_info(Some(RETRY_DELAY));
        }
        Status::with_error_details(code, message, details)
    }
}
