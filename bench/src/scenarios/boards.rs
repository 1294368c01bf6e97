//! Leaderboards' pages, and what keeping boards costs the comments.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use upthread_proto::v1::{ListEntriesRequest, ListEntriesResponse};

use super::{
    likes::{IN_BATCHES, like_the_leader},
    reading::{IN_FLIGHT, Race, Voters, always},
};
use crate::{
    api::{Api, PAGE, first_page},
    bench::Bench,
    ceiling,
    check::PATIENCE,
    corpus::Corpus,
    drive::{median, medians, milliseconds, saturate},
    events, load,
    options::Options,
    process::Process,
    report::{Report, Target},
    topic::Topic,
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
        api.await_queue("boards").await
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
        let mut server =
            Process::with_boards(&options.server_binary()?, flags, |_| BOARDS.into()).await?;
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
        let mut server =
            Process::with_boards(&options.server_binary()?, &flags, |_| BOARDS.into()).await?;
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

/// Measures a topic of its own, first without boards and then with the built-in ones.
pub async fn cost_to_comments(bench: &mut Bench) -> Result<()> {
    let Bench { options, report, stores, .. } = bench;
    for (has_boards, how) in [(false, "no boards"), (true, "the built-in boards")] {
        let row = async |flags: &[String]| {
            let boards = |built_in| if has_boards { built_in } else { String::new() };
            let mut server = Process::with_boards(&options.server_binary()?, flags, boards).await?;
            let api = server.api.clone();
            let topic = Topic::new("thread".into(), options.scaled(10_000, 100), stores.epoch);
            let catch_up =
                async || if has_boards { api.await_queue("boards").await } else { Ok(()) };
            load::comments(&api, Corpus::of(vec![topic.clone()])).await?;
            catch_up().await?;

            let voters = Some(Voters::on(&api, &topic).await?);
            let race = Race::run(options, &server, &always(first_page(&topic)), voters).await?;
            race.report(report, &format!("With {how}: first page, under 1,000 votes/s"), None);
            catch_up().await?;
            let start = Instant::now();
            let [rate, _] = like_the_leader(&server, &topic, IN_BATCHES, options.span()).await?;
            report.figure(format!("With {how}: likes on one comment, 1,000 a call"), rate, "/s");
            if has_boards {
                let likes = rate * start.elapsed().as_secs_f64();
                catch_up().await?;
                let work = format!("With {how}: the same, until the boards have them all");
                report.figure(work, likes / start.elapsed().as_secs_f64(), "/s");
            }
            server.kill().await
        };
        stores.apart(row).await?;
    }
    Ok(())
}
