//! Memory and table limits for a component as a whole. wasmtime's own apply to each memory
//! and table apart, and a component may have many.

use wasmtime::{ResourceLimiter, Result};

use super::Abort;
use crate::{PluginLimits, limits::size};

pub struct Allowance {
    limits: PluginLimits,
    memory: usize,
    table_elements: usize,
}

impl Allowance {
    pub fn new(limits: PluginLimits) -> Self {
        Self { limits, memory: 0, table_elements: 0 }
    }
}

/// Past a limit the call is stopped. A plugin that was only told "no" might carry on and
/// return a wrong score.
impl ResourceLimiter for Allowance {
    fn memory_growing(&mut self, now: usize, wanted: usize, _: Option<usize>) -> Result<bool> {
        self.memory = self.memory.saturating_add(wanted - now);
        if self.memory > self.limits.memory {
            Err(Abort(format!("used more than {} of memory", size(self.limits.memory))))?;
        }
        Ok(true)
    }

    fn table_growing(&mut self, now: usize, wanted: usize, _: Option<usize>) -> Result<bool> {
        self.table_elements = self.table_elements.saturating_add(wanted - now);
        if self.table_elements > self.limits.table_elements {
            Err(Abort(format!("used more than {} table elements", self.limits.table_elements)))?;
        }
        Ok(true)
    }

    fn instances(&self) -> usize {
        1000
    }

    fn tables(&self) -> usize {
        1000
    }

    /// Even an empty memory reserves gigabytes of address space.
    fn memories(&self) -> usize {
        16
    }
}
