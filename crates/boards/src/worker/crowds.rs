//! Holds the deeds of a shared device or a burst, and releases them if it no longer is one.

use std::{collections::HashMap, sync::LazyLock};

use upthread_api::Result;

use super::Step;
use crate::{Chore, ChoreKind, Crowd, credit::keyed};

const CROWDS_PER_STEP: u32 = 2000;
const DEEDS_PER_STEP: u32 = 2000;

impl Step<'_> {
    pub async fn judge_crowds(&mut self) -> Result<()> {
        let (store, fair_play, mut limits) = (self.store, &self.boards.fair_play, Vec::new());
        let [devices, networks] = [&fair_play.allowed_devices, &fair_play.allowed_networks]
            .map(|plain| LazyLock::new(|| keyed(store, plain)));
        for due in self.claim(ChoreKind::Crowd, CROWDS_PER_STEP).await? {
            self.finish(&due);
            let Chore::Crowd(crowd) = due.chore else { continue };
            limits.push((
                crowd,
                match crowd {
                    Crowd::Device(device) => {
                        fair_play.accounts_per_device.filter(|_| !devices.contains(&device))
                    }
                    Crowd::Burst(network, _) => fair_play
                        .network_actions_per_minute
                        .filter(|_| !networks.contains(&network)),
                },
            ));
        }

        // A deed may be in two crowds.
        let (mut judged, mut room) = (HashMap::new(), DEEDS_PER_STEP);
        for (crowd, is_past_limit) in self.store.misjudged(&limits).await? {
            let deeds = if room > 0 {
                self.store.deeds_in(crowd, !is_past_limit, room).await?
            } else {
                Vec::new()
            };
            room -= deeds.len() as u32;
            if room == 0 {
                self.ask(Chore::Crowd(crowd));
                self.has_more = true;
            }
            for deed in deeds {
                let deed = judged.entry(deed.key.clone()).or_insert(deed);
                match crowd {
                    Crowd::Device(_) => deed.shared_device = is_past_limit,
                    Crowd::Burst(..) => deed.network_burst = is_past_limit,
                }
            }
        }
        for deed in judged.into_values() {
            self.ask_after(&deed);
            self.save(deed);
        }
        Ok(())
    }
}
