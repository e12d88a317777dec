#!/usr/bin/env bash
# Passes the limits that take seconds to reach.
set -euo pipefail

cargo test --workspace --test e2e -- --ignored limits::
