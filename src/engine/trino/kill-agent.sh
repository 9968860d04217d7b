#!/bin/bash
agent=/usr/lib/trino/bin/libjvmkill.so
if [[ -e $agent ]]; then export JDK_JAVA_OPTIONS="-agentpath:$agent ${JDK_JAVA_OPTIONS:-}"; fi
