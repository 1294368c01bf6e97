# From the repository's root: docker build -f deploy/Dockerfile -t upthread .

# Not the slim image: SQLite and librdkafka need C and C++ compilers, make and the OpenSSL headers.
FROM rust:1.94-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked --features kafka-tls --bin upthread \
    && cp target/release/upthread /upthread

FROM debian:bookworm-slim
# curl is for the health check.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl libssl3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin upthread \
    && install --directory --owner upthread --group upthread /var/lib/upthread
COPY --from=build /upthread /usr/local/bin/upthread
COPY LICENSE /usr/share/doc/upthread/LICENSE

# A number, so that Kubernetes can tell that it isn't root.
USER 10001:10001
WORKDIR /var/lib/upthread
ENV UPTHREAD_LISTEN=0.0.0.0:7700 \
    UPTHREAD_DATA=/var/lib/upthread \
    UPTHREAD_LOG_FORMAT=json
EXPOSE 7700
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s \
    CMD ["curl", "--fail", "--silent", "http://127.0.0.1:7700/readyz"]
ENTRYPOINT ["upthread"]
CMD ["serve"]
