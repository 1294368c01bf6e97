use std::{env, fs, path::PathBuf};

use tempfile::TempDir;

/// A process's wall clock, which a test can step. It is libfaketime's.
pub struct Clock(TempDir);

impl Clock {
    pub fn new() -> Self {
        let clock = Self(TempDir::new().unwrap());
        clock.set_ahead(0);
        clock
    }

    pub fn set_ahead(&self, seconds: i64) {
        // Renamed into place, because the process reads it whenever it asks for the time.
        let next = self.0.path().join("next");
        fs::write(&next, format!("{seconds:+}\n")).unwrap();
        fs::rename(next, self.file()).unwrap();
    }

    pub(super) fn variables(&self) -> Vec<(&'static str, String)> {
        let library = env::var("UPTHREAD_TEST_FAKETIME").expect("libfaketime; use tests/run");
        vec![
            ("LD_PRELOAD", library),
            ("FAKETIME_TIMESTAMP_FILE", self.file().display().to_string()),
            ("FAKETIME_NO_CACHE", "1".into()),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1".into()),
        ]
    }

    fn file(&self) -> PathBuf {
        self.0.path().join("offset")
    }
}
