//! Reads a PostgreSQL URL without ever quoting it. In a mistyped one the password can end up in
//! any part, and sqlx and the server both quote the parts that they don't know.

use sqlx::postgres::PgConnectOptions;

use crate::{DbError, Result};

/// Any other is refused, since to ignore a misspelt `sslmode` would be to go without it.
const PARAMETERS: &[&str] = &[
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
    "statement-cache-capacity",
];

const MALFORMED: &str = "expected postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE, with \
    the password percent-encoded, and a mode such as disable, require or verify-full";

pub(super) fn parse(url: &str) -> Result<PgConnectOptions> {
    let malformed = || DbError::Url(MALFORMED.into());
    let (_, rest) = url.split_once("://").ok_or_else(malformed)?;
    let tail = rest.find(['/', '?', '#']).map_or("", |end| &rest[end..]);
    let (path, query) = tail.split_once('?').unwrap_or((tail, ""));
    if tail.contains('@') || path.contains("password=") {
        return Err(malformed());
    }
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        if !PARAMETERS.contains(&name) {
            let known = PARAMETERS.join(", ");
            return Err(DbError::Url(format!("the URL has a parameter other than {known}")));
        }
        if value.contains("password=") {
            return Err(malformed());
        }
    }
    url.parse().map_err(|_| malformed())
}
