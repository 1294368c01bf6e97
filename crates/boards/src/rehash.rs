//! Replaces the plain hashes that earlier versions stored. It runs once, before any role starts.

use std::collections::BTreeMap;

use upthread_api::Result;
use upthread_domain::{
    board::PeriodLabel,
    calendar::{Period, Unit},
};
use upthread_policy::boards::Boards;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    BoardStore, Rehash, RehashStage, Sketch, TEMPORARY_VISITOR, VisitorKeys,
    credit::{Pass, judge},
    visitors::{REGISTERS, Visitors, labels_within},
};

/// Bounds the work for a damaged sketch.
const MOST_STAND_INS: u64 = 1 << 30;

/// Returns once no plain hash is left, whichever process did the work.
pub async fn rehash(store: &BoardStore, boards: Option<&Boards>) -> Result<()> {
    let mut logged = None;
    while let Some(progress) = store.rehash_progress().await? {
        let stage = progress.stage;
        if logged.replace(stage) != Some(stage) {
            tracing::info!(?stage, "replacing plain hashes with keyed ones");
        }
        match stage {
            RehashStage::Actions => store.rehash_actions(progress).await?,
            RehashStage::Devices => store.rehash_devices(progress).await?,
            RehashStage::Changes => store.rehash_changes(progress).await?,
            RehashStage::Tasks => store.rehash_tasks(progress).await?,
            RehashStage::Networks => store.rehash_networks(progress).await?,
            RehashStage::Credits => credit_views(store, boards, progress).await?,
            RehashStage::LargeSketches => rebuild_large(store, progress).await?,
            RehashStage::SmallSketches => rehash_small(store, progress).await?,
        }
    }
    Ok(())
}

/// Records what old views added. Without boards their thresholds are unknown, so they get no
/// credit.
async fn credit_views(store: &BoardStore, boards: Option<&Boards>, progress: Rehash) -> Result<()> {
    let (progress, mut views) = store.uncredited_views(progress).await?;
    let Some(boards) = boards else {
        return Ok(store.credit_views(progress, &[], &VisitorKeys::default()).await?);
    };
    views.sort_by_key(|stored| stored.at);
    let keys = judge(store, boards, &mut views, Pass::Replay).await?;
    Ok(store.credit_views(progress, &views, &keys).await?)
}

async fn rehash_small(store: &BoardStore, progress: Rehash) -> Result<()> {
    let (progress, mut sketches) =
        store.plain_sketches(progress, |length| length != REGISTERS).await?;
    let ids = sketches.iter().flat_map(|sketch| Visitors::listed(&sketch.bytes));
    let keys = store.visitor_keys(&ids.map(|id| (id, true)).collect()).await?;
    for sketch in &mut sketches {
        let keyed = Visitors::listed(&sketch.bytes).filter_map(|id| keys.hash(id, &sketch.topic));
        sketch.bytes = Visitors::Few(keyed.collect()).to_bytes();
    }
    Ok(store.replace_sketches(progress, &sketches, &keys).await?)
}

/// Registers can't be hashed again. So the sketch is rebuilt from the visitors who are known from
/// views and from small hours, and stand-ins make up the number.
async fn rebuild_large(store: &BoardStore, progress: Rehash) -> Result<()> {
    let (progress, mut sketches) =
        store.plain_sketches(progress, |length| length == REGISTERS).await?;
    let temporary = store.visitor_keys(&BTreeMap::from([(TEMPORARY_VISITOR, true)])).await?;
    for sketch in &mut sketches {
        let old = Visitors::from_bytes(std::mem::take(&mut sketch.bytes));
        let Some((plain, mut keyed)) = known_visitors(store, &progress, sketch, &old).await? else {
            return Ok(());
        };
        // A register's stand-in is the same in each of a topic's periods, so they merge as before.
        let seed = temporary.hash(TEMPORARY_VISITOR, &sketch.topic).unwrap_or_default();
        let (old_registers, known_registers) = (old.registers(), plain.registers());
        let unexplained = (0_u32..).zip(old_registers.into_iter().zip(known_registers));
        let stand_ins = unexplained
            .filter(|(_, (old, known))| old > known)
            .map(|(at, (rank, _))| {
                xxh3_64_with_seed(&(at << 8 | u32::from(rank)).to_le_bytes(), seed)
            })
            .chain(std::iter::repeat_with(|| fastrand::u64(..)));
        let unknown = old.count().saturating_sub(plain.count()).min(MOST_STAND_INS);
        stand_ins.take(unknown as usize).for_each(|hash| keyed.add(hash));
        sketch.bytes = keyed.to_bytes();
    }
    Ok(store.replace_sketches(progress, &sketches, &temporary).await?)
}

/// Finds as many of the old sketch's visitors as it can, and returns their plain hashes and their
/// keyed ones. `None` if another process has done this part.
async fn known_visitors(
    store: &BoardStore,
    progress: &Rehash,
    sketch: &Sketch,
    old: &Visitors,
) -> Result<Option<(Visitors, Visitors)>> {
    let unit = Unit::ALL.into_iter().find(|unit| unit.name() == sketch.unit);
    let period = unit.and_then(|unit| unit.parse(&sketch.period)).unwrap_or_else(Period::all);
    let (first, last) = labels_within(&period, Unit::Hour);
    let (mut plain, mut keyed) = (Visitors::many(), Visitors::many());
    let mut add = |id, hash| {
        if old.may_contain(id) {
            plain.add(id);
            keyed.add(hash);
        }
    };

    let mut after = None;
    loop {
        let mut known =
            store.known_visitors(&sketch.topic, (&first, &last), after.as_ref()).await?;
        known.iter().for_each(|one| add(one.plain, one.keyed));
        after = known.pop();
        if after.is_none() {
            break;
        }
    }

    let mut after = PeriodLabel::default();
    loop {
        let mut hours =
            store.small_hours(&sketch.topic, (&first, &last), &after, REGISTERS).await?;
        let ids = hours.iter().flat_map(|(_, bytes)| Visitors::listed(bytes));
        let ids: BTreeMap<_, _> = ids.map(|id| (id, true)).collect();
        if !store.keep_visitor_keys(progress, &store.visitor_keys(&ids).await?).await? {
            return Ok(None);
        }
        // Read again, since another process on the same part may have saved its own first.
        let keys = store.visitor_keys(&ids).await?;
        ids.into_keys()
            .for_each(|id| keys.hash(id, &sketch.topic).into_iter().for_each(|hash| add(id, hash)));
        match hours.pop() {
            Some((hour, _)) => after = hour,
            None => return Ok(Some((plain, keyed))),
        }
    }
}
