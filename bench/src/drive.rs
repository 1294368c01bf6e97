//! Ways to apply load, and to time it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use hdrhistogram::Histogram;
use tokio::task::{JoinSet, spawn_blocking};

#[derive(Clone, Copy)]
pub enum Until {
    Elapsed(Duration),
    Calls(usize),
}

pub struct Run {
    pub calls: usize,
    /// The time from the start to the last answer.
    pub seconds: f64,
}

impl Run {
    pub fn rate(&self) -> f64 {
        self.calls as f64 / self.seconds
    }
}

/// Each caller calls again as soon as it is answered. `call` gets the caller's and the call's number.
pub async fn saturate<F>(
    callers: usize,
    until: Until,
    call: impl Fn(usize, usize) -> F + Send + Sync + 'static,
) -> Result<Run>
where
    F: Future<Output = Result<()>> + Send,
{
    let (shared, start) = (Arc::new((call, AtomicUsize::new(0))), Instant::now());
    let mut tasks = JoinSet::new();
    for caller in 0..callers {
        let shared = shared.clone();
        tasks.spawn(async move {
            let ((call, next), mut made) = (&*shared, 0);
            loop {
                let number = next.fetch_add(1, Ordering::Relaxed);
                let over = match until {
                    Until::Elapsed(span) => made > 0 && start.elapsed() >= span,
                    Until::Calls(calls) => number >= calls,
                };
                if over {
                    return anyhow::Ok(made);
                }
                call(caller, number).await?;
                made += 1;
            }
        });
    }
    let mut calls = 0;
    while let Some(made) = tasks.join_next().await {
        calls += made??;
    }
    Ok(Run { calls, seconds: start.elapsed().as_secs_f64() })
}

/// Calls on a schedule, however slow the answers are. Latencies are in microseconds from the
/// intended time, so that a stall counts against every call that it delays.
pub async fn at_rate<F>(
    per_second: f64,
    span: Duration,
    call: impl Fn(usize) -> F + Send + 'static,
) -> Result<(Run, Histogram<u64>)>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let (calls, start) = ((per_second * span.as_secs_f64()).ceil() as usize, Instant::now());
    // A thread keeps the pace, because Tokio's timers round to a millisecond.
    let pace = spawn_blocking(move || {
        let (mut tasks, mut latencies) = (JoinSet::new(), Histogram::new(3)?);
        for number in 0..calls {
            while let Some(latency) = tasks.try_join_next() {
                record(&mut latencies, latency?)?;
            }
            let due = start + Duration::from_secs_f64((number + 1) as f64 / per_second);
            thread::sleep(due.saturating_duration_since(Instant::now()));
            let answer = call(number);
            tasks.spawn(async move { answer.await.map(|()| due.elapsed()) });
        }
        anyhow::Ok((tasks, latencies))
    });
    let (mut tasks, mut latencies) = pace.await??;
    while let Some(latency) = tasks.join_next().await {
        record(&mut latencies, latency?)?;
    }
    Ok((Run { calls, seconds: start.elapsed().as_secs_f64() }, latencies))
}

fn record(latencies: &mut Histogram<u64>, latency: Result<Duration>) -> Result<()> {
    Ok(latencies.record(latency?.as_micros() as u64)?)
}

pub async fn milliseconds<T>(work: impl Future<Output = Result<T>>) -> Result<f64> {
    let start = Instant::now();
    work.await?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    let at = |index| values.get(index).copied().unwrap_or(f64::NAN);
    (at(values.len() / 2) + at(values.len().saturating_sub(1) / 2)) / 2.0
}

/// The median of each figure of a round. A round measures both sides, so noise falls on both.
pub async fn medians<const N: usize>(
    rounds: u16,
    mut round: impl AsyncFnMut() -> Result<[f64; N]>,
) -> Result<[f64; N]> {
    let mut all = Vec::new();
    for _ in 0..rounds {
        all.push(round().await?);
    }
    Ok(std::array::from_fn(|figure| median(all.iter().map(|round| round[figure]).collect())))
}
