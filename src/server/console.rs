//! The console's files, compiled into the binary. They hold no data, and so need no key.

use axum::{
    Router,
    http::header::{
        CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY,
        X_CONTENT_TYPE_OPTIONS,
    },
    routing::get,
};
use include_dir::{Dir, include_dir};

static ASSETS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/console/assets");

/// Trusted types make it an error for a script to turn text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

pub fn routes() -> Router {
    with_files(Router::new(), &ASSETS)
}

fn with_files(mut routes: Router, folder: &'static Dir<'_>) -> Router {
    for file in folder.files() {
        let path = file.path().to_string_lossy();
        let (route, kind) = match path.rsplit('.').next() {
            Some("html") => ("/".to_owned(), "text/html; charset=utf-8"),
            Some("css") => (format!("/console/{path}"), "text/css; charset=utf-8"),
            Some("js") => (format!("/console/{path}"), "text/javascript; charset=utf-8"),
            Some("svg") => (format!("/console/{path}"), "image/svg+xml"),
            _ => continue,
        };
        let headers = [
            (CONTENT_TYPE, kind),
            (CONTENT_SECURITY_POLICY, POLICY),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (REFERRER_POLICY, "no-referrer"),
            (CACHE_CONTROL, "no-cache"),
        ];
        routes = routes.route(&route, get((headers, file.contents())));
    }
    folder.dirs().fold(routes, with_files)
}
