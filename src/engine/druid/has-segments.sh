#!/bin/bash
# The end of a Historical's startup probe. Its cache starts empty, so the old pod must stay until it has been filled.
echo >>/tmp/probes
probes=$(wc -l </tmp/probes)
status=$(timeout 4 wget -qO- -Y off "$COORDINATOR_URL/druid/coordinator/v1/loadstatus?full&computeUsingClusterView") || exit 0
# The Coordinator takes some seconds to count this server. Data that does not fit must not fail the probe for good.
[[ $status != *\":[0-9]* ]] || ((probes > 240)) || { ((probes > 8)) && [[ $status != *\":[1-9]* ]]; }
