//! Holds the actions of a shared device or a burst, and releases them if it no longer is one.

use std::{collections::HashMap, sync::LazyLock};

use upthread_api::Result;

use super::Step;
use crate::{BoardTask, BoardTaskKind, OriginGroup, credit::keyed};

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

        // An action may be in two groups.
        let (mut judged, mut room) = (HashMap::new(), ACTIONS_PER_STEP);
        for (group, is_past_limit) in self.store.misjudged(&limits).await? {
            let actions = if room > 0 {
                self.store.actions_in(group, !is_past_limit, room).await?
            } else {
                Vec::new()
            };
            room -= actions.len() as u32;
            if room == 0 {
                self.ask(BoardTask::OriginGroup(group));
                self.has_more = true;
            }
            for action in actions {
                let action = judged.entry(action.key.clone()).or_insert(action);
                match group {
                    OriginGroup::Device(_) => action.shared_device = is_past_limit,
                    OriginGroup::Burst(..) => action.network_burst = is_past_limit,
                }
            }
        }
        for action in judged.into_values() {
            self.ask_after(&action);
            self.save(action);
        }
        Ok(())
    }
}
