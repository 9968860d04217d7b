//! A bound on the memory that large requests take together. Small ones cost nothing, so large ones cannot starve them.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const FREE: usize = 16 << 10;
const ALL: usize = 64 << 20;

#[derive(Clone)]
pub struct Budget(Arc<Semaphore>);

/// What one head or one body has taken, until it is dropped.
pub struct Share {
    budget: Budget,
    bytes: usize,
    permit: Option<OwnedSemaphorePermit>,
}

impl Default for Budget {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(ALL)))
    }
}

impl Budget {
    pub fn share(&self) -> Share {
        Share { budget: self.clone(), bytes: 0, permit: None }
    }
}

impl Share {
    /// Tells whether there was room.
    pub fn grow(&mut self, bytes: usize) -> bool {
        self.bytes += bytes;
        if self.is_large() {
            let Ok(more) = self.budget.0.clone().try_acquire_many_owned(bytes as u32) else { return false };
            match &mut self.permit {
                Some(held) => held.merge(more),
                none => *none = Some(more),
            }
        }
        true
    }

    pub fn is_large(&self) -> bool {
        self.bytes > FREE
    }
}

#[test]
fn a_small_request_passes_when_large_ones_have_taken_all() {
    let budget = Budget::default();
    let mut large = budget.share();
    assert!(large.grow(ALL) && !budget.share().grow(FREE + 1) && budget.share().grow(FREE));
    drop(large);
    assert!(budget.share().grow(FREE + 1));
}
