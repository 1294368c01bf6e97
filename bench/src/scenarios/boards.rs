//! Leaderboards' pages.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use upthread_proto::v1::{ListEntriesRequest, ListEntriesResponse};

use super::reading::{IN_FLIGHT, Race};
use crate::{
    api::{Api, PAGE},
    bench::Bench,
    ceiling,
    check::PATIENCE,
    drive::{median, medians, milliseconds, saturate},
    events, load,
    options::Options,
    process::Process,
    report::{Report, Target},
};

const BOARDS: &str = r#"
    boards.large = { of = "users", actions = ["large"] }
    boards.small = { of = "users", actions = ["small"] }
    rules.large.points = "signal.points"
    rules.small.points = "signal.points"
"#;

/// Its members are numbered by their ranks, and arrive in a scrambled order.
#[derive(Clone, Copy)]
struct Board {
    name: &'static str,
    size: usize,
}

impl Board {
    fn member(self, rank: usize) -> String {
        format!("{:08x}-{}", (rank as u32).wrapping_mul(0x9e37_79b9), self.name)
    }

    async fn load(self, api: &Api) -> Result<()> {
        load::in_batches(api, self.size, 2000, move |number| {
            let rank = number * 1_000_003 % self.size + 1;
            [events::award(self.member(rank), self.name, (self.size + 1 - rank) as f64)].into_iter()
        })
        .await?;
        api.await_queues().await
    }

    async fn page(self, api: &Api, around: Option<usize>) -> Result<ListEntriesResponse> {
        let around_id = around.map(|rank| self.member(rank)).unwrap_or_default();
        let (board, page_size) = (self.name.into(), PAGE as i32);
        api.entries(ListEntriesRequest { board, around_id, page_size, ..Default::default() }).await
    }

    /// A long build may outlast its first reader's deadline.
    async fn await_build(self, api: &Api) -> Result<()> {
        for _ in 0..10 {
            if self.page(api, None).await.is_ok() {
                break;
            }
        }
        self.check(api, None).await
    }

    async fn check(self, api: &Api, around: Option<usize>) -> Result<()> {
        let page = self.page(api, around).await?;
        let first = around.unwrap_or(0).saturating_sub(PAGE / 2).clamp(1, self.size + 1 - PAGE);
        let expected = (first..first + PAGE)
            .map(|rank| (rank as i32, self.member(rank), (self.size + 1 - rank) as f64));
        let shown = page.entries.iter().map(|one| (one.rank, one.member_id.clone(), one.score));
        let is_right = shown.eq(expected) && page.total_size as usize == self.size;
        ensure!(is_right, "around {around:?}, got {page:?}");
        Ok(())
    }
}

pub async fn pages(bench: &mut Bench) -> Result<()> {
    let Bench { options, report, stores, .. } = bench;
    let row = async |flags: &[String]| {
        let mut server = Process::with_boards(&options.server_binary()?, flags, BOARDS).await?;
        let api = server.api.clone();
        let large = Board { name: "large", size: options.scaled(1_000_000, 1000) };
        let small = Board { name: "small", size: 1000 };
        // A new server goes through all its facts a second after it starts.
        tokio::time::sleep(Duration::from_millis(1500)).await;
        small.load(&api).await?;
        let loading = milliseconds(large.load(&api)).await?;
        let work = format!("Boards: awards to {} new users, until all count", large.size);
        report.figure(work, large.size as f64 / loading * 1e3, "/s");
        let work = format!("Boards: first read of a list of {}, with Redis cold", large.size);
        report.figure(work, milliseconds(large.await_build(&api)).await?, "ms");
        small.check(&api, None).await?;
        report.figure(
            "Boards: Redis memory per member",
            stores.redis_bytes_per_member().await?,
            "B",
        );
        first_pages(options, flags, [large, small], report).await?;

        for (work, is_around, least) in
            [("top page", false, 0.75), ("page around any member", true, 0.35)]
        {
            let mut races = Vec::new();
            for board in [large, small] {
                let around = move || is_around.then(|| fastrand::usize(1..=board.size));
                let ceiling = ceiling::start(&board.page(&api, around()).await?).await?;
                let read = async |api: &Api, until| {
                    let api = api.clone();
                    saturate(IN_FLIGHT, until, move |caller, _| {
                        let api = api.lane(caller);
                        async move { board.page(&api, around()).await.map(drop) }
                    })
                    .await
                };
                races.push(Race::between(options, [&server, &ceiling], read, None).await?);
                for _ in 0..100 {
                    board.check(&api, around()).await?;
                }
            }
            races[0].report(report, &format!("Board of {}: {work}", large.size), Some(least));
            let work = format!("Board of {}: server CPU for a {work}", large.size);
            let cpu = [races[0].cpu[0], races[1].cpu[0]];
            report.compare(work, cpu, "µs", "the same with 1,000", Some(Target::AtMost(1.5)));
        }

        let mut delays = Vec::new();
        for n in 1..=options.scaled(30, 3) {
            delays.push(milliseconds(take_the_lead(&api, large, n)).await?);
        }
        let worst = delays.iter().copied().fold(0.0, f64::max);
        report.limit("Boards: from an award to its showing, at worst", worst, "ms", 2000.0);
        report.figure("Boards: from an award to its showing, median", median(delays), "ms");
        report.figure("Boards: that server's peak memory", server.take_peak_megabytes()?, "MB");
        server.kill().await
    };
    stores.apart(row).await
}

/// What a new process needs for its first page of each board, while Redis has them both.
async fn first_pages(
    options: &Options,
    flags: &[String],
    boards: [Board; 2],
    report: &mut Report,
) -> Result<()> {
    let first_page = async |board: Board| {
        let flags = [flags, &["--roles=boards".to_owned()]].concat();
        let mut server = Process::with_boards(&options.server_binary()?, &flags, BOARDS).await?;
        let time = milliseconds(board.check(&server.api, None)).await?;
        for _ in 0..1000 {
            board.check(&server.api, Some(fastrand::usize(1..=board.size))).await?;
        }
        let memory = server.resident_megabytes()?;
        server.kill().await.map(|()| [time, memory])
    };
    let round = async || {
        let ([a, b], [c, d]) = (first_page(boards[0]).await?, first_page(boards[1]).await?);
        Ok([a, c, b, d])
    };
    let [times @ .., large, small] = medians(options.rounds * 3, round).await?;
    let (size, against) = (boards[0].size, "the same with 1,000");
    let work = format!("Board of {size}: a new process's first page, with Redis warm");
    report.compare(work, times, "ms", against, Some(Target::AtMost(2.0)));
    let work = format!("Board of {size}: that process's memory after 1,000 more");
    report.compare(work, [large, small], "MB", against, Some(Target::AtMost(1.1)));
    Ok(())
}

async fn take_the_lead(api: &Api, board: Board, n: usize) -> Result<()> {
    let (user, start) = (format!("leader-{n}"), Instant::now());
    api.publish(vec![events::award(user.clone(), board.name, (board.size + n) as f64)]).await?;
    while board.page(api, None).await?.entries.first().is_none_or(|first| first.member_id != user) {
        ensure!(start.elapsed() < PATIENCE, "an award never showed");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    Ok(())
}
