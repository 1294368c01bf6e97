//! Errors that name the field of a request.

use std::fmt::Display;

use tonic::Status;

/// For `map_err`, where the cause is the rest of a sentence, such as "is required".
pub fn invalid<E: Display>(field: &str) -> impl FnOnce(E) -> Status {
    move |cause| Status::invalid_argument(format!("{field} {cause}"))
}
