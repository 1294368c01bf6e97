//! A board's list in Redis. It is built in place, since it is only built when there is none.

use std::sync::LazyLock;

use async_trait::async_trait;
use redis::{FromRedisValue, Script, ScriptInvocation};
use upthread_domain::{Time, Version};

use super::{RedisIndexes, layout::parsed};
use crate::{
    Result,
    board::{
        BUILD_LEASE, BoardIndexes, BoardKey, Entry, Member, Page, Stamp, Start, Status, Update,
    },
};

macro_rules! script {
    ($file:literal) => {
        LazyLock::new(|| Script::new(concat!(include_str!("prelude.lua"), include_str!($file))))
    };
}

static STATUS: LazyLock<Script> = script!("status.lua");
static PAGE: LazyLock<Script> = script!("page.lua");
static BEGIN: LazyLock<Script> = script!("begin.lua");
static UPDATE: LazyLock<Script> = script!("update.lua");
static DISCARD: LazyLock<Script> = script!("discard.lua");

impl RedisIndexes {
    async fn on_board<T: FromRedisValue>(
        &self,
        script: &Script,
        key: BoardKey,
        add_arguments: impl FnOnce(&mut ScriptInvocation<'_>),
    ) -> Result<T> {
        let zset = self.keys.board(key);
        let mut call = script.key(&zset);
        for suffix in ["#stamp", "#ids", "#until"] {
            call.key([&zset, suffix].concat());
        }
        add_arguments(&mut call);
        self.connection.invoke(|| zset, &call).await
    }
}

#[async_trait]
impl BoardIndexes for RedisIndexes {
    async fn status(&self, key: BoardKey, is_read: bool) -> Result<Option<Status>> {
        let life = if is_read { self.idle_life.as_millis() as u64 } else { 0 };
        let reply: Option<(u64, u64, u32, Option<f64>)> =
            self.on_board(&STATUS, key, |call| _ = call.arg(life)).await?;
        Ok(reply.map(|(build, version, size, expiry)| Status {
            stamp: Stamp { build, version: Version(version) },
            size,
            next_expiry: expiry.map_or(Time::END, |micros| Version(micros as u64).time()),
        }))
    }

    async fn page(&self, key: BoardKey, start: Start<'_>, count: u32) -> Result<Option<Page>> {
        let reply = self.on_board(&PAGE, key, |call| {
            match start {
                Start::Top => call.arg((count, "top")),
                Start::Around(id) => call.arg((count, "around", id)),
                // A member goes on with NUL after its id, so it sorts just before this.
                Start::After(key, at, id) => {
                    call.arg((count, "after", key.stored(), tie_breaker(at, id) + "\u{1}"))
                }
            };
        });
        let Some((size, first, members)): Option<(_, _, Vec<u8>)> = reply.await? else {
            return Ok(None);
        };
        let members = members.split(|byte| *byte == 0xff).filter(|member| !member.is_empty());
        let members = members
            .map(|member| parse_member(&String::from_utf8_lossy(member)))
            .collect::<Result<_>>()?;
        Ok(Some(Page { size, first, members }))
    }

    async fn begin(&self, key: BoardKey) -> Result<Option<Stamp>> {
        let stamp = Stamp { build: fastrand::u64(..), version: Version::NONE };
        let arguments = (stamp.build, BUILD_LEASE.as_millis() as u64);
        let is_begun: bool = self.on_board(&BEGIN, key, |call| _ = call.arg(arguments)).await?;
        Ok(is_begun.then_some(stamp))
    }

    async fn update(&self, key: BoardKey, update: Update) -> Result<bool> {
        let Update { from, to, put, remove, as_of } = update;
        let life = if to == Version::NONE { BUILD_LEASE } else { self.idle_life };
        let done = self.on_board(&UPDATE, key, |call| {
            call.arg((from.build, from.version.0, to.0, life.as_millis() as u64));
            call.arg((Version::at(as_of).0, remove.len(), remove));
            for Entry { key, member, until } in put {
                // In microseconds, which a score holds exactly.
                let until = (until != Time::END).then(|| Version::at(until).0.to_string());
                call.arg((&member.id, key.stored(), text(&member), until.unwrap_or_default()));
            }
        });
        done.await
    }

    async fn discard(&self, key: BoardKey, build: u64) -> Result<()> {
        self.on_board(&DISCARD, key, |call| _ = call.arg(build)).await
    }
}

/// Redis breaks ties by these bytes. Flipping the sign makes them order as times do.
fn tie_breaker(at: Time, id: &str) -> String {
    format!("{:016x}{id}", at.0 ^ i64::MIN)
}

fn text(Member { at, id, title, score }: &Member) -> String {
    format!("{}\0{:016x}{title}", tie_breaker(*at, id), score.to_bits())
}

fn parse_member(text: &str) -> Result<Member> {
    let number = |text| {
        let (digits, rest) = str::split_at_checked(text, 16)?;
        Some((u64::from_str_radix(digits, 16).ok()?, rest))
    };
    parsed(text, || {
        let (at, rest) = number(text)?;
        let (id, rest) = rest.split_once('\0')?;
        let (score, title) = number(rest)?;
        let (at, score) = (Time(at.cast_signed() ^ i64::MIN), f64::from_bits(score));
        Some(Member { at, id: id.into(), title: title.into(), score })
    })
}
