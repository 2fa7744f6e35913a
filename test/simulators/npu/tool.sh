#!/bin/sh
# A vendor tool that prints prepared answers. It is run through a link, and reads the folder beside that link.
state="$0.state"
echo "$$ ${LC_ALL:-unset} $*" >>"$state/calls"
answer="$state/answer $*"
read -r fault only <"$state/fault"
[ -z "$only" ] || [ "$only" = "$1" ] || fault=

case "$fault" in
hang)
  # Deaf to SIGTERM, and with a child: only SIGKILL to the whole group ends both.
  trap '' TERM
  sleep 300 &
  echo "$!" >>"$state/children"
  wait
  ;;
exit)
  echo "failed to open the device: No such device" >&2
  exit 1
  ;;
crash) kill -s SEGV $$ ;;
flood) exec yes '{"devices": [' ;;
warning) echo '[WARN] firmware {3.0} is older than the driver []' ;;
empty) exit 0 ;;
esac

if [ ! -f "$answer" ]; then
  echo "error: unexpected argument '$*'" >&2
  exit 2
fi
if [ "$fault" = cut ]; then exec head -c "$(($(wc -c <"$answer") * 2 / 3))" "$answer"; fi
cat "$answer"
if [ "$1" = top ]; then exec sleep 300; fi
