use std::fmt;

/// A file is checked until it has shown more faults than this.
pub(crate) const MAX_FAULTS_PER_FILE: usize = 50;

/// Past this many, each further file gives only its first.
const MAX_FAULTS: usize = 200;

/// Why a policy was refused: a line for each fault, as `path:line: cause; advice`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .faults.iter().map(Fault::to_string).collect::<Vec<_>>().join("\n"))]
pub struct PolicyError {
    faults: Vec<Fault>,
}

impl PolicyError {
    pub(crate) fn new(mut faults: Vec<Fault>) -> Self {
        faults.sort();
        let mut kept = Vec::new();
        for of_file in faults.chunk_by(|a, b| a.path == b.path) {
            let room = MAX_FAULTS.saturating_sub(kept.len()).clamp(1, MAX_FAULTS_PER_FILE);
            kept.extend(of_file.iter().take(room).cloned());
            kept.extend(
                of_file.get(room).map(|next| {
                    Fault::new(&next.path, "it has more faults; fix these to see them")
                }),
            );
        }
        Self { faults: kept }
    }

    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }
}

/// One thing that is wrong with a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    pub path: String,
    pub line: Option<usize>,
    pub message: String,
}

impl Fault {
    pub(crate) fn new(path: &str, message: impl fmt::Display) -> Self {
        Self { path: path.to_owned(), line: None, message: message.to_string() }
    }

    /// Points at the line that holds the byte `offset` of the file's `text`.
    pub(crate) fn at(self, text: &str, offset: usize) -> Self {
        let breaks = text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        self.on_line(breaks + 1)
    }

    pub(crate) fn on_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        // A quoted name may hold a line break, and a fault takes one line.
        format!("{}{line}: {}", self.path, self.message).chars().try_for_each(|character| {
            if character.is_control() {
                write!(f, "{}", character.escape_default())
            } else {
                write!(f, "{character}")
            }
        })
    }
}
