//! Who may call what.

use std::net::IpAddr;

use axum::http::{
    HeaderName, Request, Uri,
    header::{AUTHORIZATION, HOST, ORIGIN},
    uri::Authority,
};
use tonic::Status;
use upthread_api::refuse;
use upthread_proto::v1::ErrorReason;

use super::keys::{Keys, Scope};

#[derive(Clone)]
pub enum Access {
    Keys(Keys),
    /// No keys, on loopback. What must be kept out is a web page in the user's own browser.
    Local,
    /// No keys, by the operator's choice, under whatever name their network gives it.
    Open,
}

/// The scope that a path needs, or `None` if it needs no key. Unlisted paths need the widest.
pub fn scope_for(path: &str) -> Option<Scope> {
    match path.trim_start_matches('/').split('/').next().unwrap_or_default() {
        "healthz" | "readyz" | "grpc.health.v1.Health" => None,
        "metrics" | "upthread.v1.RerankService" | "upthread.v1.BoardService" => Some(Scope::Read),
        service if service.starts_with("grpc.reflection.") => Some(Scope::Read),
        "upthread.v1.RescoreService" | "upthread.v1.LedgerService" => Some(Scope::Write),
        _ => Some(Scope::Admin),
    }
}

impl Access {
    /// Refuses a request that is not allowed, and otherwise records its caller in it.
    pub fn check<B>(&self, request: &mut Request<B>) -> Result<(), Status> {
        let Some(needed) = scope_for(request.uri().path()) else { return Ok(()) };
        let Self::Keys(keys) = self else { return self.check_origin(request) };

        let bearer = header(request, AUTHORIZATION).and_then(|value| value.split_once(' '));
        let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let (_, secret) = bearer.ok_or_else(|| {
            refuse(ErrorReason::KeyRequired, "send a key, as `authorization: Bearer SECRET`")
        })?;
        match keys.find(secret.trim()) {
            None => {
                Err(refuse(ErrorReason::KeyRequired, "the key is not one that this server knows"))
            }
            Some((scope, _)) if scope < needed => Err(refuse(
                ErrorReason::ScopeTooNarrow,
                format!("this needs a key with the scope {needed:?}, not {scope:?}").to_lowercase(),
            )),
            Some((scope, caller)) => {
                // Only these make changes that are recorded, and a page is spared the allocation.
                if scope > Scope::Read {
                    request.extensions_mut().insert(caller);
                }
                Ok(())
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
