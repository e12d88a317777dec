#!/bin/bash
# A hundred runs that meet kills, server faults and a full disk. Prints how often each struck.
set -euo pipefail

cargo test --workspace --test e2e -- --ignored --nocapture soak::
