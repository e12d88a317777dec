use std::time::Duration;

const MIB: usize = 1 << 20;

/// What one call of a plugin, or compiling it, may use. Sizes are in bytes.
#[derive(Clone, Copy, Debug)]
pub struct PluginLimits {
    /// Processor time, so that a busy machine does not use it up.
    pub run_time: Duration,
    /// Time spent waiting in WASI.
    pub sleep_time: Duration,
    /// All linear memories together.
    pub memory: usize,
    /// All tables together.
    pub table_elements: usize,
    /// Handles held at once.
    pub handles: usize,
    /// WASI handles held at once. Each can cost the host a file descriptor.
    pub wasi_handles: usize,
    /// A result, or the arguments of one call to the host.
    pub output: usize,
    /// Checks, findings or objections in a result.
    pub entries: usize,
    pub judge_calls: usize,
    pub component_size: usize,
    pub compile_memory: usize,
    /// Processor time, in whole seconds.
    pub compile_time: Duration,
}

impl Default for PluginLimits {
    fn default() -> Self {
        Self {
            run_time: Duration::from_secs(5),
            sleep_time: Duration::from_secs(5),
            memory: 256 * MIB,
            table_elements: 1_000_000,
            handles: 100_000,
            wasi_handles: 128,
            output: 16 * MIB,
            entries: 10_000,
            judge_calls: 16,
            component_size: skillwhet_core::plugin::MAX_COMPONENT_BYTES as usize,
            compile_memory: 4096 * MIB,
            compile_time: Duration::from_secs(300),
        }
    }
}

/// The native stack that a plugin may fill.
pub(crate) const STACK: usize = MIB;

pub(crate) fn size(bytes: usize) -> String {
    skillwhet_core::size::in_units(bytes as u64)
}

pub(crate) fn seconds(time: Duration) -> String {
    format!("{} s", time.as_secs_f64())
}
