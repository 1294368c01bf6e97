//! Who may call what.

use std::net::IpAddr;

use axum::http::{
    HeaderName, Request, Uri,
    header::{AUTHORIZATION, HOST, ORIGIN},
    uri::Authority,
};
use tonic::Status;
use upthread_api::{Trusted, refuse};
use upthread_proto::v1::ErrorReason;

use super::keys::{Keys, Scope};

const EVERY_SCOPE: &[Scope] = &[Scope::Read, Scope::Write, Scope::Moderate, Scope::Admin];

/// Every key may call it, but it tells a moderator more. No other call pays for marking them.
const EXPLAIN_ENTRY: &str = "/upthread.v1.BoardService/ExplainEntry";

#[derive(Clone)]
pub enum Access {
    Keys(Keys),
    /// No keys, on loopback. What must be kept out is a web page in the user's own browser.
    Local,
    /// No keys, by the operator's choice, under whatever name their network gives it.
    Open,
}

/// The scopes that may call a path, narrowest first, or `None` if it needs no key.
///
/// A moderator may not publish events, which would go round the audit log.
fn scopes_for(path: &str) -> Option<&'static [Scope]> {
    use Scope::*;
    let path = path.trim_start_matches('/');
    Some(match path.split_once('/').unwrap_or((path, "")) {
        ("healthz" | "readyz" | "grpc.health.v1.Health", _) => return None,
        ("metrics" | "upthread.v1.RerankService" | "upthread.v1.BoardService", _) => EVERY_SCOPE,
        (service, _) if service.starts_with("grpc.reflection.") => EVERY_SCOPE,
        ("upthread.v1.LedgerService", "GetLedger" | "GetAccount" | "ListSpends") => {
            &[Write, Moderate, Admin]
        }
        ("upthread.v1.RescoreService" | "upthread.v1.LedgerService", _) => &[Write, Admin],
        ("upthread.v1.ModerationService", _)
        | ("upthread.v1.AdminService", "FindTopics" | "FindUsers" | "FindComments" | "GetHealth")
        | ("upthread.v1.BoardAdminService", "ListReviews" | "Review" | "ListAudit")
        | ("upthread.v1.PolicyService", "GetPolicyStatus") => &[Moderate, Admin],
        _ => &[Admin],
    })
}

impl Access {
    /// Refuses a request that is not allowed, and otherwise records its caller in it.
    pub fn check<B>(&self, request: &mut Request<B>) -> Result<(), Status> {
        let Some(allowed) = scopes_for(request.uri().path()) else { return Ok(()) };
        let scope = match self {
            Self::Keys(keys) => Self::check_key(keys, allowed, request)?,
            Self::Local | Self::Open => self.check_origin(request).map(|()| Scope::Admin)?,
        };
        if matches!(scope, Scope::Moderate | Scope::Admin) && request.uri().path() == EXPLAIN_ENTRY
        {
            request.extensions_mut().insert(Trusted);
        }
        Ok(())
    }

    fn check_key<B>(
        keys: &Keys,
        allowed: &[Scope],
        request: &mut Request<B>,
    ) -> Result<Scope, Status> {
        let bearer = header(request, AUTHORIZATION).and_then(|value| value.split_once(' '));
        let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let (_, secret) = bearer.ok_or_else(|| {
            refuse(ErrorReason::KeyRequired, "send a key, as `authorization: Bearer SECRET`")
        })?;
        match keys.find(secret.trim()) {
            None => {
                Err(refuse(ErrorReason::KeyRequired, "the key is not one that this server knows"))
            }
            Some((scope, _)) if !allowed.contains(&scope) => {
                let names = Vec::from_iter(allowed.iter().map(|scope| format!("{scope:?}")));
                let message = format!(
                    "this needs a key with the scope {}, not {scope:?}",
                    names.join(" or ")
                );
                Err(refuse(ErrorReason::ScopeTooNarrow, message.to_lowercase()))
            }
            Some((scope, caller)) => {
                // Only these make changes that are recorded, and a page is spared the allocation.
                if scope != Scope::Read {
                    request.extensions_mut().insert(caller);
                }
                Ok(scope)
            }
        }
    }

    fn check_origin<B>(&self, request: &Request<B>) -> Result<(), Status> {
        let host =
            request.uri().authority().cloned().or_else(|| header(request, HOST)?.parse().ok());
        // Another site can point a name of its own at 127.0.0.1, and so be its own origin.
        if matches!(self, Self::Local) && host.as_ref().is_some_and(|host| !is_local(host)) {
            return Err(refuse(
                ErrorReason::ForeignOrigin,
                "without keys, call this server as localhost or by its address; see --keys and --allow-no-keys",
            ));
        }
        let Some(origin) = request.headers().get(ORIGIN) else { return Ok(()) };
        match Uri::try_from(origin.as_bytes()) {
            Ok(origin) if origin.scheme().is_some() && origin.authority() == host.as_ref() => {
                Ok(())
            }
            _ => Err(refuse(
                ErrorReason::ForeignOrigin,
                "without keys, a page of another origin may not call this server",
            )),
        }
    }
}

fn is_local(host: &Authority) -> bool {
    let name = host.host().trim_matches(['[', ']']);
    name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok()
}

fn header<B>(request: &Request<B>, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}
