#!/bin/sh
# Checks accelens on this machine's accelerators, and writes the results to a new folder.
#
#   sh run.sh [FOLDER] [FLAGS OF ACCELENS, such as --nvml-library PATH]
#
# It uses only the shell's own commands, so that it works with any PATH.
case "$0" in
*/*) bundle=${0%/*} ;;
*) bundle=. ;;
esac
# Options that were meant for another Node could stop this one.
unset NODE_OPTIONS
exec "$bundle/node" "$bundle/dist/apps/doctor/bundle/main.js" "$@"
