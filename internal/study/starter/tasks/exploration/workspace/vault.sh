#!/bin/sh
# Usage: sh vault.sh PROFILE COMMAND
cd "$(dirname "$0")" || exit 1
. lib/config.sh
. lib/select.sh
. lib/commands.sh
. lib/plugins.sh

load_settings "${1:?name a profile}"
load_plugins
dispatch "${2:?name a command}"
