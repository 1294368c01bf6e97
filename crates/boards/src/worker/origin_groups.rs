//! Holds the actions of a shared device or a burst, and releases them if it no longer is one.

use std::sync::LazyLock;

use upthread_api::Result;

use super::Step;
use crate::{BoardTask, BoardTaskKind, Change, OriginGroup, credit::keyed};

const GROUPS_PER_STEP: u32 = 2000;
const ACTIONS_PER_STEP: u32 = 2000;

impl Step<'_> {
    pub async fn judge_origin_groups(&mut self) -> Result<()> {
        let (store, fair_play, mut limits) = (self.store, &self.boards.fair_play, Vec::new());
        let [devices, networks] = [&fair_play.allowed_devices, &fair_play.allowed_networks]
            .map(|plain| LazyLock::new(|| keyed(store, plain)));
        for due in self.claim(BoardTaskKind::OriginGroup, GROUPS_PER_STEP).await? {
            self.finish(&due);
            let BoardTask::OriginGroup(group) = due.task else { continue };
            let limit = match group {
                OriginGroup::Device(device) if devices.contains(&device) => None,
                OriginGroup::Device(_) => fair_play.accounts_per_device,
                OriginGroup::Burst(network, _) if networks.contains(&network) => None,
                OriginGroup::Burst(..) => fair_play.network_actions_per_minute,
            };
            limits.push((group, limit));
        }

        // Each action that changes asks for its groups again, so the rest are not forgotten.
        let (mut flags, mut room) = (Vec::new(), ACTIONS_PER_STEP);
        for (group, is_past_limit) in self.store.misjudged(&limits).await? {
            self.has_more = true;
            if room == 0 {
                self.ask(BoardTask::OriginGroup(group));
                continue;
            }
            let actions = self.store.actions_in(group, !is_past_limit, room).await?;
            room -= actions.len() as u32;
            flags
                .extend(actions.into_iter().map(|one| Change::Flag(one.key, group, is_past_limit)));
        }
        self.act_on(flags).await
    }
}
