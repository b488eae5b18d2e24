# Manual pages, completions and the systemd unit.
