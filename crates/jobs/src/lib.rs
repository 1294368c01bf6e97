//! Background jobs: what they are, the table that queues them, and the workers that run them.

mod pool;
mod queue;
mod task;

pub use pool::Pool;
pub use queue::{Job, Queue, QueueDepth, Ticket};
pub use task::{Lane, Task};
