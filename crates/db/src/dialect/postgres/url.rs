//! Reads a PostgreSQL URL without ever quoting it. In a mistyped one the password can end up in
//! any part, and sqlx and the server both quote the parts that they don't know.

use std::time::Duration;

use sqlx::{ConnectOptions, postgres::PgConnectOptions};

use crate::{DbError, Result};

/// Those that sqlx reads.
const PASSED_ON: &[&str] = &[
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

/// Upthread finds the primary, a pooler and a dead connection by itself.
const NEEDLESS: &[&str] = &[
    "target_session_attrs",
    "load_balance_hosts",
    "pgbouncer",
    "keepalives",
    "keepalives_idle",
    "keepalives_interval",
    "keepalives_count",
    "tcp_user_timeout",
];

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// One connection may come to run every statement that there is.
const PREPARED_STATEMENTS: usize = 500;

const MALFORMED: &str = "expected postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE, with \
    the password percent-encoded, and a mode such as disable, require or verify-full";

pub(super) struct Address {
    pub hosts: Vec<PgConnectOptions>,
    pub connect_timeout: Duration,
}

pub(super) fn parse(url: &str) -> Result<Address> {
    let malformed = || DbError::Url(MALFORMED.into());
    let (scheme, rest) = url.split_once("://").ok_or_else(malformed)?;
    if !["postgres", "postgresql"].contains(&scheme) {
        return Err(malformed());
    }
    let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let (path, query) = tail.split_once('?').unwrap_or((tail, ""));
    if tail.contains('@') || path.contains("password=") {
        return Err(malformed());
    }
    let (query, connect_timeout) = parameters(query)?;
    let (login, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    let host = |host| {
        let url = format!("{scheme}://{login}{host}{path}?{query}");
        let options: PgConnectOptions = url.parse().map_err(|_| malformed())?;
        // PgBouncer refuses `extra_float_digits`, and no column is a float.
        let options = options.extra_float_digits(None).disable_statement_logging();
        Ok(options.statement_cache_capacity(PREPARED_STATEMENTS))
    };
    Ok(Address { hosts: hosts.split(',').map(host).collect::<Result<_>>()?, connect_timeout })
}

/// Returns the query for sqlx. An unknown parameter is refused, since to ignore a misspelt `sslmode`
/// would be to go without it.
fn parameters(query: &str) -> Result<(String, Duration)> {
    let refuse = |advice: &str| Err(DbError::Url(advice.into()));
    let (mut kept, mut connect_timeout) = (Vec::new(), CONNECT_TIMEOUT);
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        match parameter.split_once('=').unwrap_or((parameter, "")) {
            (_, value) if value.contains("password=") => return refuse(MALFORMED),
            ("connect_timeout", seconds) => match seconds.parse::<u16>() {
                Ok(0) => {}
                Ok(seconds) => connect_timeout = Duration::from_secs(seconds.into()),
                Err(_) => return refuse("connect_timeout must be a whole number of seconds"),
            },
            ("channel_binding" | "gssencmode", "disable" | "prefer") => {}
            (name @ ("channel_binding" | "gssencmode"), _) => {
                return refuse(&format!(
                    "{name} can't be required. Take it out of the URL, and write sslmode=verify-full, \
                     which also proves who the server is"
                ));
            }
            // The system's roots are always trusted. As in libpq, to name them is to verify.
            ("sslrootcert", "system") => {}
            ("host" | "hostaddr" | "port", value) if value.contains(',') => {
                return refuse(
                    "write several hosts as postgres://USER@HOST:PORT,HOST:PORT/DATABASE",
                );
            }
            (name, _) if NEEDLESS.contains(&name) => {}
            (name, _) if PASSED_ON.contains(&name) => kept.push(parameter),
            _ => {
                let known = [PASSED_ON, &["connect_timeout", "channel_binding"], NEEDLESS].concat();
                return refuse(&format!("the URL has a parameter other than {}", known.join(", ")));
            }
        }
    }
    if query.split('&').any(|parameter| parameter == "sslrootcert=system") {
        kept.push("sslmode=verify-full");
    }
    Ok((kept.join("&"), connect_timeout))
}

#[cfg(test)]
mod tests {
    use sqlx::postgres::PgSslMode;

    use super::*;

    #[test]
    fn a_providers_url_is_read() {
        let url = "postgresql://u:p%40ss@a:5433,[::1],c.example:6432/site?sslmode=require\
            &sslrootcert=system&connect_timeout=3&target_session_attrs=read-write&channel_binding=prefer";
        let Address { hosts, connect_timeout } = parse(url).unwrap();
        assert_eq!(connect_timeout.as_secs(), 3);
        let places = Vec::from_iter(hosts.iter().map(|host| (host.get_host(), host.get_port())));
        assert_eq!(places, [("a", 5433), ("[::1]", 5432), ("c.example", 6432)]);
        for host in &hosts {
            assert_eq!((host.get_username(), host.get_database()), ("u", Some("site")));
            assert!(matches!(host.get_ssl_mode(), PgSslMode::VerifyFull));
        }
    }

    #[test]
    fn a_refusal_says_what_to_write() {
        for (query, advice) in [
            ("channel_binding=require", "write sslmode=verify-full"),
            ("host=a,b", "HOST:PORT,HOST:PORT"),
            ("connect_timeout=3s", "whole number of seconds"),
            ("ssl=true", "other than sslmode"),
        ] {
            let error = parse(&format!("postgres://u@h/d?{query}")).err().unwrap().to_string();
            assert!(error.contains(advice), "{error}");
        }
    }
}
