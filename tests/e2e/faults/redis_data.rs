//! What Redis itself may do to its data.

use fastrand::Rng;

use crate::harness::Site;

/// A script, so that all keys are of one moment, as in a real snapshot.
const DUMP_ALL: &str = "
    local all = {}
    for _, key in ipairs(redis.call('KEYS', '*')) do
      table.insert(all, { key, math.max(redis.call('PTTL', key), 0), redis.call('DUMP', key) })
    end
    return all";

/// Each key, its life in milliseconds, and its value.
pub struct Snapshot(Vec<(String, u64, Vec<u8>)>);

impl Snapshot {
    pub async fn take(site: &Site) -> Self {
        Self(site.stores.as_ref().unwrap().command(&["EVAL", DUMP_ALL, "0"]).await)
    }

    pub async fn restore(&self, site: &Site) {
        let mut restore = redis::pipe();
        restore.atomic().cmd("FLUSHDB");
        for (key, life, value) in &self.0 {
            restore.cmd("RESTORE").arg(key).arg(life).arg(&value[..]);
        }
        restore.exec_async(&mut site.stores.as_ref().unwrap().redis.clone()).await.unwrap();
    }
}

pub async fn evict(site: &Site, random: &mut Rng) {
    let stores = site.stores.as_ref().unwrap();
    for key in stores.command::<Vec<String>>(&["KEYS", "*"]).await {
        if random.u32(..4) == 0 {
            stores.command::<()>(&["DEL", &key]).await;
        }
    }
}
